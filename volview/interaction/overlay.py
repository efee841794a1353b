"""The primitives that a front end draws over a frame. Lengths are logical pixels, and colours are `#rrggbb`."""

from dataclasses import dataclass

from volview.interaction.pointer import Pixel

TEXT, ACCENT, WARNING, BLACK = "#dde1e7", "#5aa2f0", "#e8b455", "#000000"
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


Primitive = Line | Dot | Text
