"""The turn of the three slices away from the patient's axes."""

from typing import Annotated

from volview.scene.fields import Doc
from volview.scene.model import Part, Point
from volview.scene.regions import Axes


class Oblique(Part):
    """The orientation of axial, coronal and sagittal slices that have been turned together."""

    axes: Annotated[
        Axes,
        Doc(
            "The unit normals of the sagittal, coronal and axial slices, at right angles. "
            "They take the places of right, anterior and superior."
        ),
    ]
    rolls: Annotated[
        Point,
        Doc(
            "How far the camera of each slice is turned about its normal, in the same order. "
            "At 0, the other two slices cross its picture level and upright.",
            "degrees",
        ),
    ] = (0, 0, 0)
