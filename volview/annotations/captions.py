"""Placing the captions of markups beside them, clear of each other and inside the picture."""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from volview.annotations.markup_shapes import Shape
from volview.annotations.markup_text import measure_text
from volview.annotations.sight import Floats
from volview.scene.markups import Markup, Note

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
    _taken: list[Floats] = field(default_factory=list)  # the top left and bottom right corners of each caption

    def keep_clear(self, left: float, top: float, width: float, height: float) -> None:
        """Note a rectangle that captions should not cover."""
        self._taken.append(np.array([(left, top), (left + width, top + height)], float))

    def extent(self, rows: list[str]) -> Floats:
        """Return the width and the height of a caption."""
        return np.array([max(map(self.width_of, rows), default=0), self.pitch * len(rows)], float)

    def place(self, markup: Markup, shape: Shape, rows: list[str]) -> list[tuple[float, float, str]]:
        """Return the top left corner and the text of each row of a caption. A note's is centred on its point."""
        is_note = isinstance(markup, Note)
        if not (rows and len(shape.anchors)) or (len(self._taken) >= MOST_CAPTIONS and not is_note):
            return []
        extent = self.extent(rows)
        offsets = (0 if is_note else _SIDES * (extent / 2 + 0.4 * self.pitch)) - extent / 2
        wanted = (shape.anchors[:, None] + offsets).reshape(-1, 2)
        corners = np.maximum(np.minimum(wanted, self.size - extent), 0)
        costs = self._covered(corners, extent, shape) + abs(corners - wanted).sum(axis=1) * self.pitch
        left, top = corners[costs.argmin()].tolist()
        self.keep_clear(left, top, *extent)
        return [(left, top + number * self.pitch, row) for number, row in enumerate(rows)]

    def _covered(self, corners: Floats, extent: Floats, shape: Shape) -> Floats:
        """Return the area of other captions, and of the markup's own lines, that a caption covers at each corner."""
        low, taken = corners[:, None], np.reshape(self._taken, (-1, 2, 2))
        areas = (np.minimum(low + extent, taken[:, 1]) - np.maximum(low, taken[:, 0])).clip(0).prod(axis=2).sum(axis=1)
        for line in shape.lines[:4]:
            along = np.linspace(0, len(line) - 1, 48)
            points = np.column_stack([np.interp(along, np.arange(len(line)), axis) for axis in line.T])
            areas += ((points > low) & (points < low + extent)).all(axis=2).sum(axis=1) * self.pitch
            if np.allclose(line[0], line[-1]):  # a region's inside should stay in view
                areas += (np.minimum(corners + extent, line.max(0)) - np.maximum(corners, line.min(0))).clip(0).prod(
                    1
                ) / 8
        return np.asarray(areas)
