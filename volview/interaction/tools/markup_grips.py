"""Finding the part of a markup that is under the pointer, and changing the markup by it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from volview.annotations.captions import caption_rows
from volview.annotations.markup_shapes import Shape, shape_of
from volview.annotations.sight import Floats, Sight, nearest_on
from volview.interaction.markup_overlay import EM, HANDLE_GAP, MANY_POINTS, captions_in, handles_in
from volview.interaction.pointer import Pixel
from volview.interaction.state import State
from volview.scene.markups import Circle, Curve, Markup, Note, Polygon, Sphere
from volview.volume.paths import arc_lengths

HANDLE_REACH, LINE_REACH = 8, 5  # pixels within which the pointer finds them
_Part = Literal["handle", "line", "inside"]
_RANKS: tuple[_Part, ...] = ("handle", "line", "inside")


@dataclass(frozen=True, eq=False)
class Grip:
    """A part of a markup that can be dragged.

    Attributes:
        number: The markup's number in the scene.
        markup: The markup.
        part: A handle, a line, or the inside of the selected region.
        point: The world point that is held.
        handle: The number of the handle, if it is one.
    """

    number: int
    markup: Markup
    part: _Part
    point: Floats
    handle: int = 0

    def dragged_to(self, point: Floats, pixel: float) -> Markup:
        """Return the markup with the held part at a world point. `pixel` is the side of a pixel there."""
        markup = self.markup
        if self.part == "line" and isinstance(markup, Circle | Sphere):
            return resized(markup, point, pixel)
        if self.part != "handle":
            return markup.moved(point - self.point)
        if len(handles := markup.handles) <= MANY_POINTS:
            return markup.with_handle(self.handle, point)
        away = abs(arc_lengths(handles) - arc_lengths(handles)[self.handle]) / (2 * HANDLE_GAP * pixel)
        shares = np.cos(np.minimum(away, 1) * np.pi / 2) ** 2
        return markup.replace(points=handles + shares[:, None] * (point - self.point))

    def with_point_toggled(self) -> Markup:
        """Return a curve or a polygon without the held handle, or with a new one on the held line."""
        markup, points = self.markup, self.markup.handles
        if not isinstance(markup, Curve | Polygon) or self.part == "inside":
            return markup
        if self.part == "handle":
            return markup.replace(points=np.delete(points, self.handle, axis=0))
        path = markup.path()
        step = int(nearest_on(self.point, path[:-1], path[1:])[0].argmin())
        if isinstance(markup, Curve) and markup.is_smooth:  # it has equally many steps between its distinct points
            distinct = np.unique(arc_lengths(points), return_index=True)[1]
            step = distinct[min(step * (len(distinct) - 1) // (len(path) - 1) + 1, len(distinct) - 1)] - 1
        return markup.replace(points=np.insert(points, step + 1, self.point, axis=0))


def resized(markup: Circle | Sphere, point: Floats, least: float) -> Markup:
    """Return a circle or a sphere whose outline passes a world point, with a radius of at least `least`."""
    arm = point - markup.center
    if isinstance(markup, Circle):
        arm = np.cross(arm, markup.normal) / math.hypot(*markup.normal)
    return markup.replace(radius=max(float(np.linalg.norm(arm)), least))


def grip_at(state: State, sight: Sight, position: Pixel) -> Grip | None:
    """Return the grip at a position. Handles come before lines, and those of the selected markup before others."""
    at = np.array([position.x, position.y])
    found = [
        ((_RANKS.index(grip.part), number != state.markup, distance), grip)
        for number, markup in enumerate(state.scene.markups)
        if (shape := shape_of(markup, sight, EM))
        for distance, grip in _grips(number, markup, shape, sight, at)
        if grip.part != "inside" or number == state.markup
    ]
    return min(found, key=lambda each: each[0])[1] if found else None


def _grips(number: int, markup: Markup, shape: Shape, sight: Sight, at: Floats) -> Iterator[tuple[float, Grip]]:
    """Yield the parts of a markup that are within reach of a pixel, each with its distance."""
    numbers, places = handles_in(markup, shape, sight)
    reach = np.full(2, HANDLE_REACH)
    if isinstance(markup, Note):
        reach = np.maximum(captions_in(sight).extent(caption_rows(markup, "")) / 2, reach)
    for near in np.flatnonzero((abs(places - at) <= reach).all(axis=1)):
        grip = Grip(number, markup, "handle", markup.handles[numbers[near]], numbers[near])
        yield math.dist(places[near], at), grip
    for piece in shape.pieces:
        line = sight.project(piece)
        distances, along = nearest_on(at, line[:-1], line[1:])
        if distances[step := distances.argmin()] <= LINE_REACH:
            # In perspective, equal steps on the screen are longer in the world where they are farther away.
            weights = np.divide([1 - along[step], along[step]], [sight.pixel_at(end) for end in piece[step : step + 2]])
            yield distances[step], Grip(number, markup, "line", weights @ piece[step : step + 2] / weights.sum())
    if isinstance(markup, Circle | Sphere | Polygon) and shape.lines and _is_inside(at, np.vstack(shape.lines)):
        yield 0, Grip(number, markup, "inside", np.array(markup.center))


def _is_inside(point: Floats, outline: Floats) -> bool:
    turns = np.unwrap(np.arctan2(*(np.vstack([outline, outline[0]]) - point).T))
    return bool(abs(turns[-1] - turns[0]) > np.pi)
