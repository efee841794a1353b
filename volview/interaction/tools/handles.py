"""Points that are dragged to move and resize shapes, in the 3D view or in a slice."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from volview.interaction.overlay import BLACK, PLANE_COLORS, TEXT, Dot
from volview.interaction.pointer import Drag, Pixel
from volview.interaction.poses import Array
from volview.scene.camera import Camera
from volview.scene.regions import Box

if TYPE_CHECKING:
    from volview.interaction.viewports.viewport import Viewport

GRIP, RADIUS = 11, 5  # pixels
END_ON = 0.97  # the cosine beyond which a line points too nearly at the eye to be dragged along
THINNEST = 1e-3  # of a box's size when the drag began
_AXIS_COLORS = [PLANE_COLORS[plane] for plane in ("sagittal", "coronal", "axial")]


@dataclass(frozen=True, eq=False)
class Handle:
    """A point that can be dragged.

    Attributes:
        point: Where it is in the world.
        color: Its colour.
        moved_to: Returns the changes to its owner's fields that put it at another world point.
        along: The direction in which it slides, or None if it moves across the view.
        ring: The radius in pixels of the ring by which it is gripped, or 0 for a dot.
    """

    point: Array
    color: str
    moved_to: Callable[[Array], dict[str, Any]]
    along: Array | None = None
    ring: float = 0


def handle_at(viewport: "Viewport", handles: Iterable[Handle], position: Pixel) -> Handle | None:
    """Return the handle that a press at a position grips. Of two that overlap, it is the first."""

    def distance(handle: Handle) -> float:
        seen = viewport.project(handle.point)
        return np.inf if seen is None else round(abs((seen - position).length - handle.ring))

    return min((handle for handle in handles if distance(handle) <= GRIP), key=distance, default=None)


def dragging(
    viewport: "Viewport", handle: Handle, start: Pixel, edit: Callable[[dict[str, Any], bool], object]
) -> Drag:
    """Return the drag of a handle, which calls `edit` with its changes and whether they are final."""
    grabbed = _under(viewport, start, handle)

    def drag(position: Pixel, is_final: bool) -> None:
        edit(handle.moved_to(handle.point + _under(viewport, position, handle) - grabbed), is_final)

    return drag


def dots_of(viewport: "Viewport", handles: Sequence[Handle], camera: Camera) -> Iterator[Dot]:
    """Yield the dots and rings that show handles, with the first on top."""
    for handle in reversed(handles):
        if at := viewport.project(handle.point, camera):
            yield Dot(at, handle.ring, None, handle.color, 2.5) if handle.ring else Dot(at, RADIUS, handle.color, BLACK)


def box_handles(box: Box, camera: Camera, changes: Callable[[Box], dict[str, Any]]) -> Iterator[Handle]:
    """Yield the handles of a box's faces, then that of its centre. `changes` makes their answers of a new box."""
    centre = np.array(box.center)

    def with_face(axis: int, outward: Array, point: Array) -> dict[str, Any]:
        size, opposite = np.array(box.size), centre - outward * box.size[axis] / 2
        size[axis] = max(outward @ (point - opposite), THINNEST * size[axis])
        return changes(box.replace(center=opposite + outward * size[axis] / 2, size=size))

    for axis, side in itertools.product(range(3), (1, -1)):
        outward = side * np.array(box.axes[axis])
        point = centre + outward * box.size[axis] / 2
        if abs(outward @ view_direction(camera, point)) < END_ON:
            yield Handle(point, _AXIS_COLORS[axis], partial(with_face, axis, outward), outward)
    yield Handle(centre, TEXT, lambda point: changes(box.replace(center=point)))


def _under(viewport: "Viewport", position: Pixel, handle: Handle) -> Array:
    """Return the world point nearest to the pointer's ray, of those to which a handle can go."""
    camera, aim = viewport.camera, viewport.unproject(position)
    ray, back = view_direction(camera, aim), camera.axes[2]
    if handle.along is None:
        return np.asarray(aim + ray * (back @ (handle.point - aim)) / (back @ ray))
    along, offset = handle.along, aim - handle.point
    if abs(facing := along @ view_direction(camera, handle.point)) >= END_ON:  # seen end-on, dragging up moves it away
        return np.asarray(handle.point + along * np.sign(facing) * (offset @ camera.axes[1]))
    slant = along @ ray
    return np.asarray(
        handle.point + along * (offset @ along - slant * (offset @ ray)) / max(1 - float(slant) ** 2, 1e-3)
    )


def edges(centre: Array, half_sides: Array) -> Iterator[tuple[Array, Array]]:
    """Yield the ends of the edges of a box or a rectangle."""
    signs = np.array(list(itertools.product((-1, 1), repeat=len(half_sides))))
    for first, second in itertools.combinations(signs, 2):
        if (first != second).sum() == 1:
            yield centre + first @ half_sides, centre + second @ half_sides


def view_direction(camera: Camera, point: Array) -> Array:
    """Return the direction in which a camera sees a point."""
    return -camera.axes[2] if camera.height else unit(point - camera.position)


def unit(vector: Array) -> Array:
    """Return a vector at a length of 1, unless it has none."""
    return np.asarray(vector / (float(np.linalg.norm(vector)) or 1))
