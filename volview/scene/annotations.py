"""What is written on a picture."""

from typing import Annotated

from pydantic import Field

from volview.scene.model import Part


class Annotations(Part):
    letters: bool = False
    """R, L, A, P, S and I at the edges, where the volume's anatomical frame is known."""
    marker: bool = False
    """Small axes that turn with the camera."""
    scale_bar: bool = False
    """True at the depth of the camera's target."""
    color_bar: bool = False
    """Of the window in the projections and slices, else of the transfer function."""
    legend: bool = False
    """The names and colours of labels."""
    title: Annotated[str, Field(max_length=1000)] = ""
