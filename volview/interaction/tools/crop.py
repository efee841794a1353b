"""The crop tool, whose handles move the crop box and the clip planes in the 3D view."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from volview.interaction.document import Document
from volview.interaction.overlay import ACCENT, TEXT, WARNING, Line, Primitive
from volview.interaction.pointer import Cursor, Drag, Pixel
from volview.interaction.poses import Array
from volview.interaction.tools.cut_settings import CutSettings
from volview.interaction.tools.handles import (
    END_ON,
    GRIP,
    Handle,
    box_handles,
    dots_of,
    dragging,
    edges,
    handle_at,
    unit,
    view_direction,
)
from volview.interaction.tools.tool import Tool
from volview.scene.camera import Camera
from volview.scene.regions import Box, Plane

if TYPE_CHECKING:
    from volview.interaction.viewports.volume import VolumeViewport

RING = 14  # pixels
ARROW, SHEET = 0.16, 0.3  # of the picture's height
MOST_STEPS_BACK = 20


class Crop(Tool):
    """The tool that drags the faces of the crop box, and slides and tilts clip planes."""

    name, icon, key = "Crop", "crop", "B"
    hint = "Drag a dot to move a face of the box or a plane, and an arrow's tip to tilt it. Drag elsewhere to orbit."
    has_overlay = True

    def __init__(self, settings: CutSettings) -> None:
        self._settings = settings

    def handles(self, viewport: "VolumeViewport") -> list[Handle]:
        """Return the handles of the planes, then those of the box. Where two overlap, the first is gripped."""
        camera, planes = viewport.camera, self._settings.target(viewport.document).clip
        found = [handle for number in range(len(planes)) for handle in _plane_handles(planes, number, camera)]
        return (
            [*found, *box_handles(box, camera, lambda moved: {"crop": moved})]
            if (box := self._box(viewport.document))
            else found
        )

    def activate(self, viewport: "VolumeViewport") -> None:
        """Zoom out until every handle can be reached."""

        def is_inside(at: Pixel | None) -> bool:
            return at is not None and min(at.x, at.y, viewport.width - at.x, viewport.height - at.y) >= GRIP

        handles = self.handles(viewport)
        for steps in range(MOST_STEPS_BACK):
            wider = viewport.camera.zoomed(0.9**steps)
            if all(is_inside(viewport.project(handle.point, wider)) for handle in handles):
                if steps:
                    viewport.set_camera(wider, True)
                return

    def drag_in_volume(self, viewport: "VolumeViewport", start: Pixel) -> Drag | None:
        if (handle := handle_at(viewport, self.handles(viewport), start)) is None:
            return super().drag_in_volume(viewport, start)
        return dragging(
            viewport,
            handle,
            start,
            lambda changes, is_final: self._settings.edit(viewport.document, is_final, **changes),
        )

    def cursor_in_volume(self, viewport: "VolumeViewport", position: Pixel) -> Cursor:
        return "grab" if handle_at(viewport, self.handles(viewport), position) else self.cursor

    def overlay_in_volume(self, viewport: "VolumeViewport", camera: Camera) -> list[Primitive]:
        primitives: list[Primitive] = []
        for start, end, color in self._wireframe(viewport.document, camera):
            if (first := viewport.project(start, camera)) and (second := viewport.project(end, camera)):
                primitives.append(Line((first, second), color, 1.2, halo=0.35))
        return [*primitives, *dots_of(viewport, self.handles(viewport), camera)]

    def _wireframe(self, document: Document, camera: Camera) -> Iterator[tuple[Array, Array, str]]:
        """Yield the world ends and the colour of the box's edges, and of each plane's square and arrow."""
        if box := self._box(document):
            for start, end in edges(np.array(box.center), np.array(box.axes) * np.c_[list(box.size)] / 2):
                yield start, end, ACCENT
        for plane in self._settings.target(document).clip:
            point, normal = np.array(plane.point), unit(np.array(plane.normal))
            side = unit(np.cross(normal, np.eye(3)[abs(normal).argmin()]))
            for start, end in edges(point, np.array([side, np.cross(normal, side)]) * SHEET * camera.height_at_target):
                yield start, end, WARNING
            yield point, _tip(plane, camera), WARNING

    def _box(self, document: Document) -> Box | None:
        """Return the box to show. With no crop box and no plane to drag, it is one around everything."""
        target = self._settings.target(document)
        return target.crop if target.clip else self._settings.box(document)


def _plane_handles(planes: tuple[Plane, ...], number: int, camera: Camera) -> Iterator[Handle]:
    plane, length = planes[number], ARROW * camera.height_at_target
    point, normal = np.array(plane.point), unit(np.array(plane.normal))

    def changed(**changes: Any) -> dict[str, Any]:
        return {"clip": [*planes[:number], plane.replace(**changes), *planes[number + 1 :]]}

    def tilted(tip: Array) -> dict[str, Any]:
        """Return the change that moves the arrow's tip over a sphere, in the hemisphere where it was."""
        sight = view_direction(camera, point)
        across = (point - tip) - sight * (sight @ (point - tip))
        depth = np.sqrt(max(length**2 - across @ across, 0))
        return changed(normal=unit(across + sight * np.copysign(depth, sight @ normal)))

    yield Handle(point, WARNING, lambda to: changed(point=to), normal)
    # Seen end-on, the tip would hide behind the dot, so it becomes a ring around it.
    yield Handle(
        _tip(plane, camera), TEXT, tilted, ring=RING if abs(normal @ view_direction(camera, point)) >= END_ON else 0
    )


def _tip(plane: Plane, camera: Camera) -> Array:
    """Return the tip of a plane's arrow, which points at the side that is cut away."""
    return np.asarray(plane.point - unit(np.array(plane.normal)) * ARROW * camera.height_at_target)
