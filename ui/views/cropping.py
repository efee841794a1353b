"""The crop box and the clip planes in the 3D view, with handles to drag."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from qtpy.QtCore import QPointF, QRectF, Qt
from qtpy.QtGui import QColor, QPainter, QPen

from volview.scene.camera import Camera
from volview.scene.regions import Box, Plane

from ..document import Document
from ..facts import corners_of
from ..poses import Array
from ..state import as_point
from ..theme import ACCENT, PLANE_COLORS, TEXT, WARNING
from .cutting import Cutting
from .tools import Drag, Tool
from .volume_view import VolumeView

GRIP, RADIUS, RING = 11, 5, 14  # pixels
END_ON = 0.97  # the cosine beyond which a line points too nearly at the eye to be dragged along
ARROW, SHEET = 0.16, 0.3  # of the picture's height
MOST_STEPS_BACK = 20
THINNEST = 1e-3  # of a box's size when the drag began
_AXIS_COLORS = [PLANE_COLORS[plane] for plane in ("sagittal", "coronal", "axial")]


@dataclass(frozen=True, eq=False)
class Handle:
    point: Array
    color: str
    moved_to: Callable[[Array], dict[str, Any]]  # the changes to the scene or layer
    along: Array | None = None  # else it moves across the view
    ring: float = 0  # the radius in pixels at which it is gripped


class Crop(Tool):
    name, icon, key = "Crop", "crop", "B"
    hint = "Drag a dot to move a face of the box or a plane, and an arrow's tip to tilt it. Drag elsewhere to orbit."
    has_marks = True

    def __init__(self, cutting: Cutting) -> None:
        self._cutting = cutting

    def handles(self, view: VolumeView) -> list[Handle]:
        camera, planes = view.camera, self._cutting.holder(view.document).clip
        found = [handle for number in range(len(planes)) for handle in _plane_handles(planes, number, camera)]
        return [*found, *_box_handles(box, camera)] if (box := self._box(view.document)) else found

    def bring_into_view(self, view: VolumeView) -> None:
        """Step back until every handle can be reached."""
        camera, room = view.camera, QRectF(view.rect()).adjusted(GRIP, GRIP, -GRIP, -GRIP)
        points = [as_point(handle.point) for handle in self.handles(view)]
        for steps in range(MOST_STEPS_BACK):
            wider = camera.zoomed(0.9**steps)
            if all((place := view.place_of(point, wider)) is not None and room.contains(place) for point in points):
                if steps:
                    view.set_camera(wider, True)
                return

    def drag_in_volume(self, view: VolumeView, start: QPointF) -> Drag | None:
        if (handle := self._handle_at(view, start)) is None:
            return super().drag_in_volume(view, start)
        grabbed = _under(view, start, handle)
        return lambda place, is_final: self._cutting.edit(
            view.document, is_final, **handle.moved_to(handle.point + _under(view, place, handle) - grabbed)
        )

    def hover_in_volume(self, view: VolumeView, place: QPointF) -> None:
        view.setCursor(Qt.CursorShape.OpenHandCursor if self._handle_at(view, place) else self.cursor)

    def paint_in_volume(self, view: VolumeView, painter: QPainter, camera: Camera) -> None:
        def line(start: Array, end: Array, color: str) -> None:
            first, second = (view.place_of(as_point(point), camera) for point in (start, end))
            if first is not None and second is not None:
                for pen in (QPen(QColor(0, 0, 0, 90), 3), QPen(QColor(color), 1.2)):
                    painter.setPen(pen)
                    painter.drawLine(first, second)

        if box := self._box(view.document):
            for start, end in _edges(np.array(box.center), np.array(box.axes) * np.c_[list(box.size)] / 2):
                line(start, end, ACCENT)
        for plane in self._cutting.holder(view.document).clip:
            point, normal = np.array(plane.point), _unit(np.array(plane.normal))
            side = _unit(np.cross(normal, np.eye(3)[abs(normal).argmin()]))
            for start, end in _edges(point, np.array([side, np.cross(normal, side)]) * SHEET * camera.height_at_target):
                line(start, end, WARNING)
            line(point, _tip(plane, camera), WARNING)
        for handle in reversed(self.handles(view)):
            if (place := view.place_of(as_point(handle.point), camera)) is not None:
                painter.setPen(QPen(QColor(handle.color), 2.5) if handle.ring else QPen(QColor("black"), 1.5))
                painter.setBrush(QColor(Qt.GlobalColor.transparent if handle.ring else handle.color))
                painter.drawEllipse(place, handle.ring or RADIUS, handle.ring or RADIUS)

    def _box(self, document: Document) -> Box | None:
        """With nothing else to drag, a box around everything offers itself."""
        holder = self._cutting.holder(document)
        return holder.crop or (None if holder.clip else box_around(document, self._cutting))

    def _handle_at(self, view: VolumeView, place: QPointF) -> Handle | None:
        def distance(handle: Handle) -> float:
            seen = view.place_of(as_point(handle.point), view.camera)
            return (
                np.inf if seen is None else round(abs(np.hypot((seen - place).x(), (seen - place).y()) - handle.ring))
            )

        return min((handle for handle in self.handles(view) if distance(handle) <= GRIP), key=distance, default=None)


def box_around(document: Document, cutting: Cutting) -> Box:
    corners = corners_of(*([document.layer] if cutting.one_layer else document.scene.layers), margin=0.5)
    return Box(center=(corners.min(axis=0) + corners.max(axis=0)) / 2, size=np.ptp(corners, axis=0))


def _box_handles(box: Box, camera: Camera) -> Iterator[Handle]:
    centre = np.array(box.center)

    def with_face(axis: int, outward: Array, point: Array) -> dict[str, Any]:
        size, opposite = np.array(box.size), centre - outward * box.size[axis] / 2
        size[axis] = max(outward @ (point - opposite), THINNEST * size[axis])
        return {"crop": box.replace(center=opposite + outward * size[axis] / 2, size=size)}

    for axis, side in itertools.product(range(3), (1, -1)):
        outward = side * np.array(box.axes[axis])
        point = centre + outward * box.size[axis] / 2
        if abs(outward @ _sight(camera, point)) < END_ON:
            yield Handle(point, _AXIS_COLORS[axis], partial(with_face, axis, outward), outward)
    yield Handle(centre, TEXT, lambda point: {"crop": box.replace(center=point)})


def _plane_handles(planes: tuple[Plane, ...], number: int, camera: Camera) -> Iterator[Handle]:
    plane, length = planes[number], ARROW * camera.height_at_target
    point, normal = np.array(plane.point), _unit(np.array(plane.normal))

    def changed(**changes: Any) -> dict[str, Any]:
        return {"clip": [*planes[:number], plane.replace(**changes), *planes[number + 1 :]]}

    def tilted(tip: Array) -> dict[str, Any]:
        """The tip rolls over a ball, on the side where it was."""
        sight = _sight(camera, point)
        across = (point - tip) - sight * (sight @ (point - tip))
        depth = np.sqrt(max(length**2 - across @ across, 0))
        return changed(normal=_unit(across + sight * np.copysign(depth, sight @ normal)))

    yield Handle(point, WARNING, lambda to: changed(point=to), normal)
    # Seen end-on, the tip would hide behind the dot, so it becomes a ring around it.
    yield Handle(_tip(plane, camera), TEXT, tilted, ring=RING if abs(normal @ _sight(camera, point)) >= END_ON else 0)


def _tip(plane: Plane, camera: Camera) -> Array:
    """Of the arrow, which stands on the cut face."""
    return np.asarray(plane.point - _unit(np.array(plane.normal)) * ARROW * camera.height_at_target)


def _under(view: VolumeView, place: QPointF, handle: Handle) -> Array:
    """The point that the mouse means, of those to which a handle can go."""
    camera, aim = view.camera, view.world_at(place)
    ray, back = _sight(camera, aim), camera.axes[2]
    if handle.along is None:
        return np.asarray(aim + ray * (back @ (handle.point - aim)) / (back @ ray))
    along, offset = handle.along, aim - handle.point
    if abs(facing := along @ _sight(camera, handle.point)) >= END_ON:  # then up is away
        return np.asarray(handle.point + along * np.sign(facing) * (offset @ camera.axes[1]))
    slant = along @ ray
    return np.asarray(
        handle.point + along * (offset @ along - slant * (offset @ ray)) / max(1 - float(slant) ** 2, 1e-3)
    )


def _edges(centre: Array, half_sides: Array) -> Iterator[tuple[Array, Array]]:
    signs = np.array(list(itertools.product((-1, 1), repeat=len(half_sides))))
    for first, second in itertools.combinations(signs, 2):
        if (first != second).sum() == 1:
            yield centre + first @ half_sides, centre + second @ half_sides


def _sight(camera: Camera, point: Array) -> Array:
    return -camera.axes[2] if camera.height else _unit(point - camera.position)


def _unit(vector: Array) -> Array:
    return np.asarray(vector / (float(np.linalg.norm(vector)) or 1))
