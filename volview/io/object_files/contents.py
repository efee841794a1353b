"""What a reader finds in an object's file."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.choices import Space
from volview.scene.objects import AnyObject


@dataclass
class Contents:
    """An object as its file has it.

    Attributes:
        kind: The object's class.
        points: Its vertices, centres or points.
        fields: Its other fields.
        space: The space of the points, if the file or its format states it.
        usual_space: The space that is assumed otherwise.
        notes: What the user should know.
    """

    kind: type[AnyObject]
    points: NDArray[Any]
    fields: dict[str, Any]
    space: Space | None
    usual_space: Space = "RAS"
    notes: list[str] = field(default_factory=list)


def radius_among(points: NDArray[Any]) -> float:
    """Return a radius at which points that lie evenly on a surface are seen, and do not merge."""
    extent = float(np.ptp(points, axis=0).max())
    return float(f"{extent * min(0.5 / len(points) ** 0.5, 0.015):.2g}") if 0 < extent < np.inf else 1.0


def space_in(header: bytes) -> Space | None:
    """Return the space that a mesh's header states, in the words of 3D Slicer."""
    return "RAS" if b"SPACE=RAS" in header else "LPS" if b"SPACE=LPS" in header else None
