"""The kinds of markup that the Measure tool places, and how each is made from the points that are clicked."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from volview.annotations.sight import Floats, Sight
from volview.interaction.tools.markup_grips import resized
from volview.scene.markups import (
    MAX_POINTS,
    Angle,
    Arrow,
    Circle,
    Curve,
    Landmark,
    Markup,
    Note,
    Polygon,
    Ruler,
    Sphere,
)


@dataclass(frozen=True)
class Kind:
    """One kind of markup.

    Attributes:
        type: Its class.
        icon: The name of a Material Design icon.
        least: The fewest points that make one.
        most: The number of points that finishes one.
        hint: A line that tells how to place it.
    """

    type: type[Markup]
    icon: str
    least: int
    most: int
    hint: str

    @property
    def is_open_ended(self) -> bool:
        """Whether the user says when it is finished."""
        return self.most > self.least

    @property
    def ends_anywhere(self) -> bool:
        """Whether its second point is at the depth of its first in 3D, and need not lie on tissue."""
        return self.type in (Arrow, Circle, Sphere)

    def made_of(self, points: Sequence[Floats], sight: Sight) -> Markup:
        """Return the markup of some points that were placed in a view, or if they are too few, a draft of them."""
        if len(points) < self.least:
            return Landmark(points=points) if len(points) == 1 else Ruler(points=points)
        if self.type is Note:
            return Note(points=points, name="Text")
        if self.type not in (Circle, Sphere):
            return self.type.model_validate({"points": np.array(points)})
        centre, pixel = points[0], sight.pixel_at(points[0])
        if self.type is Sphere:
            return resized(Sphere(center=centre, radius=pixel), points[1], pixel)
        return resized(Circle(center=centre, radius=pixel, normal=sight.axes[2] + 0.0), points[1], pixel)


_LINES = "Double-click or press Enter to finish. Later, a double click adds or removes a point."
_ROUND = "Drag outward from the centre in a slice, or click the centre and the outline."
KINDS = {
    "point": Kind(Landmark, "circle-medium", 1, 1, "Click in a slice, or on tissue in 3D."),
    "ruler": Kind(Ruler, "ruler", 2, 2, "Drag in a slice, or click both ends, also in different slices or in 3D."),
    "angle": Kind(Angle, "angle-acute", 3, 3, "Click one arm, the vertex and the other arm."),
    "curve": Kind(Curve, "vector-curve", 2, MAX_POINTS, f"Click or draw along the curve. {_LINES}"),
    "circle": Kind(Circle, "circle-outline", 2, 2, _ROUND),
    "polygon": Kind(Polygon, "vector-polygon", 3, MAX_POINTS, f"Click the corners, or draw around. {_LINES}"),
    "sphere": Kind(Sphere, "sphere", 2, 2, _ROUND),
    "arrow": Kind(Arrow, "arrow-bottom-left", 2, 2, "Drag from the tip to the tail in a slice, or click both."),
    "text": Kind(Note, "format-text", 1, 1, "Click where the text is to stand, and type it."),
}
