"""What is written on a picture."""

from typing import Annotated

from pydantic import Field

from volview.scene.fields import Doc
from volview.scene.model import Part


class Annotations(Part):
    """The text and marks that are drawn over a picture."""

    letters: Annotated[
        bool, Doc("Whether R, L, A, P, S and I stand at the edges, where the volume's anatomical frame is known.")
    ] = False
    marker: Annotated[bool, Doc("Whether small axes that turn with the camera are drawn.")] = False
    box: Annotated[bool, Doc("Whether the edges of the first layer's box are drawn. A slice has none.")] = False
    axes: Annotated[
        bool, Doc("Whether axes with ticks in the data's units stand on the first layer's box, or along a slice.")
    ] = False
    scale_bar: Annotated[bool, Doc("Whether a scale bar is drawn. It is true at the depth of the camera's target.")] = (
        False
    )
    color_bar: Annotated[
        bool,
        Doc("Whether a colour bar is drawn: of the window in slices and projections, else of the transfer function."),
    ] = False
    legend: Annotated[bool, Doc("Whether the names and colours of labels are listed.")] = False
    window: Annotated[bool, Doc("Whether a slice or a projection has the figures of its windows in a corner.")] = False
    title: Annotated[str, Field(max_length=1000), Doc("The title of the picture.")] = ""

    @property
    def is_bare(self) -> bool:
        """Whether there is a title, a box or axes but nothing else, so that a sheet or the window may add its own."""
        return self != Annotations() and self == Annotations(title=self.title, box=self.box, axes=self.axes)

    @property
    def needs_box(self) -> bool:
        """Whether something is drawn on the first layer's box, so that all of that is framed."""
        return self.box or self.axes
