"""Placing the captions of markups beside them, clear of each other and inside the picture."""

import math
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from volview.annotations.markup_shapes import Shape
from volview.annotations.markup_text import measure_text
from volview.annotations.sight import Floats
from volview.scene.markups import Markup, Note
from volview.volume.paths import arc_lengths

COLUMNS = 36  # letters in a row
MOST_CAPTIONS = 200  # in one picture; more could not be read
LEAST_LIGHTNESS = 0.55  # of text, which stands on a dark ground
_SIDES = np.array([(1, 0), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1), (0, 1), (0, -1)])


def caption_rows(markup: Markup, unit: str, remark: str = "") -> list[str]:
    """Return the rows of a markup's caption: its name, its own measure in a unit of length, and a remark."""
    most = None if isinstance(markup, Note) else 2
    name = [row for line in markup.name.splitlines() for row in textwrap.wrap(line, COLUMNS, max_lines=most)]
    return [row for row in (*name, measure_text(markup, unit), *remark.splitlines()) if row]


def caption_color(markup: Markup) -> Floats:
    """Return a markup's colour, mixed with as much white as text needs to be read."""
    lightness = float(np.dot(markup.color, (0.3, 0.6, 0.1)))
    white = max(LEAST_LIGHTNESS - lightness, 0) / max(1 - lightness, 1 - LEAST_LIGHTNESS)
    return np.asarray(markup.color + white * np.subtract(1, markup.color))


@dataclass
class Captions:
    """The room for captions in one picture.

    Attributes:
        size: The picture's width and height in pixels.
        pitch: The height of a row of text.
        width_of: Returns the width of a row of text.
    """

    size: tuple[int, int]
    pitch: float
    width_of: Callable[[str], float]
    _taken: Floats = field(default_factory=lambda: np.empty(0))  # the left, top, right and bottom of each caption

    def keep_clear(self, left: float, top: float, width: float, height: float) -> None:
        """Note a rectangle that captions should not cover."""
        self._taken = np.append(self._taken, (left, top, left + width, top + height))

    def extent(self, rows: list[str]) -> Floats:
        """Return the width and the height of a caption."""
        return np.array([max(map(self.width_of, rows), default=0), self.pitch * len(rows)], float)

    def place(self, captions: Sequence[tuple[Markup, Shape, list[str]]]) -> Iterator[tuple[Markup, float, float, str]]:
        """Yield the markup, the top left corner and the text of each row of some captions.

        A note is centred on its point. The others stand where they cover the least of captions and markups.
        """
        notes = [each for each in captions if isinstance(each[0], Note)]
        others = [each for each in captions if each[2] and len(each[1].anchors) and not isinstance(each[0], Note)]
        ink = np.vstack([np.empty((0, 2)), *(_samples(shape) for _, shape, _ in captions[:MOST_CAPTIONS])])
        for markup, shape, rows in (*notes, *others[:MOST_CAPTIONS]):
            extent = self.extent(rows)
            offsets = (0 if isinstance(markup, Note) else _SIDES * (extent / 2 + 0.4 * self.pitch)) - extent / 2
            wanted = (shape.anchors[:, None] + offsets).reshape(-1, 2)
            corners = np.maximum(np.minimum(wanted, self.size - extent), 0)
            near = ink[((ink > corners.min(axis=0)) & (ink < corners.max(axis=0) + extent)).all(axis=1)]
            crossed = ((near > corners[:, None]) & (near < corners[:, None] + extent)).all(axis=2).sum(axis=1)
            costs = _overlaps(corners, extent, self._taken) + (crossed + abs(corners - wanted).sum(axis=1)) * self.pitch
            regions = [(line.min(axis=0), line.max(axis=0)) for line in shape.lines if math.dist(line[0], line[-1]) < 1]
            left, top = corners[(costs + _overlaps(corners, extent, regions) / 4).argmin()].tolist()
            self.keep_clear(left, top, *extent)
            yield from ((markup, left, top + number * self.pitch, row) for number, row in enumerate(rows))


def _samples(shape: Shape) -> Floats:
    """Return pixels all along a shape's lines, and those of its dots."""
    samples = [shape.dots[:, :2]]
    for line in shape.lines:
        along = arc_lengths(line)
        places = np.linspace(0, along[-1], min(int(along[-1] / 4) + 2, 100))
        samples.append(np.column_stack([np.interp(places, along, axis) for axis in line.T]))
    return np.vstack(samples)


def _overlaps(corners: Floats, extent: Floats, rectangles: ArrayLike) -> Floats:
    """Return the area that a caption at each of its corners shares with rectangles, each of which is two corners."""
    low, others = corners[:, None], np.reshape(rectangles, (-1, 2, 2))
    sides = np.minimum(low + extent, others[:, 1]) - np.maximum(low, others[:, 0])
    return np.asarray(sides.clip(0).prod(axis=2).sum(axis=1))
