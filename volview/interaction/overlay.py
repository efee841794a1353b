"""The viewer's colours, and the primitives that it draws. Lengths are logical pixels, and colours `#rrggbb`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from volview.interaction.pointer import Pixel

TEXT, ACCENT, WARNING, BLACK = "#dde1e7", "#5aa2f0", "#e8b455", "#000000"
BACKDROP, PANEL, RAISED, LINE = "#131519", "#1e2127", "#2b2f37", "#3a3f49"
QUIET, DISABLED, ERROR, HIGHLIGHT = "#98a0ac", "#5d6470", "#f0786e", "#3d74b5"
PLANE_COLORS = {"axial": "#ee6a5f", "coronal": "#6cc070", "sagittal": "#e8cb55"}
HALO_WIDTH = 1.0


@dataclass(frozen=True)
class Line:
    """A polyline.

    Attributes:
        points: Its vertices, in order.
        color: Its colour.
        width: Its width.
        opacity: Its opacity, from 0 to 1.
        halo: The opacity of a black border of `HALO_WIDTH` on each side, which keeps it visible on any picture.
    """

    points: tuple[Pixel, ...]
    color: str
    width: float = 1.5
    opacity: float = 1.0
    halo: float = 0.0


@dataclass(frozen=True)
class Dot:
    """A circle with an outline.

    Attributes:
        center: Its centre.
        radius: Its radius, to the middle of the outline.
        fill: The colour inside it, or None for a ring.
        outline: The colour of the outline.
        width: The width of the outline.
    """

    center: Pixel
    radius: float
    fill: str | None
    outline: str
    width: float = 1.5


@dataclass(frozen=True)
class Text:
    """One line of text on a dark box, which the front end moves as far as needed to keep it inside the viewport.

    Attributes:
        position: The box's top left corner, or its centre if `is_centered`.
        text: Plain text.
        is_centered: Whether `position` is the box's centre.
        color: The colour of the letters.
    """

    position: Pixel
    text: str
    is_centered: bool = False
    color: str = TEXT


@dataclass(frozen=True)
class Label:
    """One line of text with no box.

    Attributes:
        position: The point beside or around which it stands, at half of its height.
        text: Plain text.
        align: Whether `position` is its middle or its right end.
        color: The colour of the letters.
        opacity: Their opacity, from 0 to 1.
    """

    position: Pixel
    text: str
    align: Literal["center", "right"]
    color: str
    opacity: float = 1.0


@dataclass(frozen=True)
class Area:
    """A filled polygon.

    Attributes:
        points: Its vertices, in order.
        colors: One colour, or several that are spread evenly from its left end to its right.
        opacity: Its opacity, from 0 to 1.
    """

    points: tuple[Pixel, ...]
    colors: tuple[str, ...]
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class Raster:
    """A small picture that is stretched over a rectangle.

    Attributes:
        corner: The rectangle's top left corner.
        size: Its width and height.
        rgba: The picture's straight RGBA.
    """

    corner: Pixel
    size: Pixel
    rgba: NDArray[np.uint8]


Primitive = Line | Dot | Text | Label | Area | Raster


def color_name(rgb: Iterable[float]) -> str:
    """Return the `#rrggbb` of a colour whose channels run from 0 to 1."""
    return "#" + "".join(f"{round(255 * min(max(channel, 0), 1)):02x}" for channel in rgb)
