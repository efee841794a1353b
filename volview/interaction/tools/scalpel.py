"""The scalpel, which erases or keeps what is inside a drawn shape."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from volview.interaction.document import Document
from volview.interaction.overlay import ACCENT, Line, Primitive
from volview.interaction.pointer import Cursor, Drag, Pixel
from volview.interaction.state import Point, as_point
from volview.interaction.tools.cut_settings import CutSettings
from volview.interaction.tools.cut_shapes import Plane, Shape, handles_of, outlines_of
from volview.interaction.tools.handles import Handle, dots_of, dragging, handle_at
from volview.interaction.tools.tool import Tool
from volview.scene.camera import Camera
from volview.scene.regions import MAX_LASSO_POINTS, Box, Cut, Ellipsoid, Lasso
from volview.scene.scene import AnyLayer

if TYPE_CHECKING:
    from volview.interaction.viewports.viewport import Viewport

LASSO_STEP = 3  # pixels between its points
LEAST_AREA = 16  # in pixels; anything less is a slip of the hand
_SQUARE = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
_CIRCLE = [(math.cos(step * math.tau / 96), math.sin(step * math.tau / 96)) for step in range(96)]
_SetCut = Callable[[Shape | None, bool], None]


class Scalpel(Tool):
    """The tool that draws a lasso, an ellipsoid or a box, and moves those that were drawn.

    A cut is a draft until the button is released.
    """

    name, icon, key = "Scalpel", "content-cut", "X"
    needs_layers = True
    hint = (
        "Draw around what to erase or keep, in 3D or a slice. Drag a white dot to move a shape, another to resize it."
    )
    cursor = "crosshair"
    has_overlay = True

    def __init__(self, settings: CutSettings) -> None:
        self._settings = settings
        self._gripped: Shape | None = None  # the shape that was last moved

    def drag_in_slice(self, viewport: "Viewport", start: Pixel) -> Drag:
        handles = self._handles(viewport)
        if handle := handle_at(viewport, handles, start):
            return dragging(viewport, handle, start, self._cut_mover(viewport.document, handles[handle]))
        set_cut, shape, self._gripped = self._cut_setter(viewport.document), self._settings.shape, None
        return (
            _lasso(viewport, start, set_cut) if shape == "lasso" else _solid(viewport, start, shape == "box", set_cut)
        )

    def drag_in_volume(self, viewport: "Viewport", start: Pixel) -> Drag:
        return self.drag_in_slice(viewport, start)

    def hover(self, viewport: "Viewport", position: Pixel) -> None:
        viewport.set_cursor(self.cursor_in_volume(viewport, position))

    def cursor_in_volume(self, viewport: "Viewport", position: Pixel) -> Cursor:
        return "grab" if handle_at(viewport, self._handles(viewport), position) else self.cursor

    def overlay_in_slice(self, viewport: "Viewport", camera: Camera) -> list[Primitive]:
        primitives: list[Primitive] = []
        for cut in self._cuts(viewport.document)[:1]:
            for outline in outlines_of(cut.shape, _plane_of(viewport)):
                pixels = camera.project(outline, (viewport.width, viewport.height))
                if np.isfinite(pixels).all():
                    primitives.append(Line(tuple(Pixel(*each) for each in pixels.tolist()), ACCENT, 1.2, halo=0.35))
        return [*primitives, *dots_of(viewport, list(self._handles(viewport)), camera)]

    def overlay_in_volume(self, viewport: "Viewport", camera: Camera) -> list[Primitive]:
        return self.overlay_in_slice(viewport, camera)

    def _cuts(self, document: Document) -> list[Cut]:
        """Return the cuts that can be gripped. The first is the one that was last moved or drawn."""
        cuts = dict.fromkeys(cut for layer in document.scene.layers for cut in layer.cuts)
        made = [cut for cut in reversed(cuts) if not cut.is_draft or cut.shape == self._gripped]
        return sorted(made, key=lambda cut: cut.shape != self._gripped)

    def _handles(self, viewport: "Viewport") -> dict[Handle, Cut]:
        """Return the handles that move each cut, and those that resize the first."""
        camera, plane, cuts = viewport.camera, _plane_of(viewport), self._cuts(viewport.document)
        return {
            handle: cut
            for cut in cuts
            for handle in handles_of(cut.shape, camera, plane)[::-1][: None if cut is cuts[0] else 1]
        }

    def _cut_mover(self, document: Document, cut: Cut) -> Callable[[dict[str, Any], bool], None]:
        """Return a function that changes a cut in every layer that has it."""

        def change(changes: dict[str, Any], is_final: bool) -> None:
            nonlocal cut
            before, cut = cut, cut.replace(**changes, is_draft=not is_final)
            self._gripped = cut.shape
            layers = [
                layer.replace(cuts=[cut if each == before else each for each in layer.cuts])
                for layer in document.scene.layers
            ]
            document.edit_scene(is_final, layers=layers)

        return change

    def _cut_setter(self, document: Document) -> _SetCut:
        """Return a function that replaces the draft cut with a shape, or removes it."""
        keeps, only = self._settings.keeps, document.active_layer if self._settings.one_layer else None

        def set_cut(shape: Shape | None, is_final: bool) -> None:
            new = [Cut(shape=shape, keeps=keeps, is_draft=not is_final)] if shape else []

            def with_cut(number: int, layer: AnyLayer) -> AnyLayer:
                made = [each for each in layer.cuts if not each.is_draft]
                return layer.replace(cuts=[*made, *new]) if only in (None, number) else layer

            document.revise(
                lambda scene: scene.replace(layers=[with_cut(*each) for each in enumerate(scene.layers)]), is_final
            )

        return set_cut


def _plane_of(viewport: "Viewport") -> Plane | None:
    """Return the plane that a viewport shows, if it shows a slice."""
    if not viewport.sight.voxel:
        return None
    return np.array(viewport.camera.target), viewport.camera.axes[2]


def _outline(corners: list[Pixel]) -> Line:
    return Line((*corners, corners[0]), ACCENT, halo=0.63)


def _lasso(viewport: "Viewport", start: Pixel, set_cut: _SetCut) -> Drag:
    camera, size, corners = viewport.camera, (viewport.width, viewport.height), [start]

    def drag(position: Pixel, is_final: bool) -> None:
        if (position - corners[-1]).manhattan_length >= LASSO_STEP and len(corners) < MAX_LASSO_POINTS:
            corners.append(position)
        viewport.show_outline(None if is_final else _outline(corners))
        pixels = np.array([(each.x, each.y) for each in corners], float)
        x, y = (pixels - pixels[0]).T
        swept = abs(x[:-1] * y[1:] - x[1:] * y[:-1]).sum() / 2
        set_cut(Lasso.from_pixels(camera, size, pixels) if swept >= LEAST_AREA else None, is_final)

    return drag


def _solid(viewport: "Viewport", start: Pixel, is_box: bool, set_cut: _SetCut) -> Drag:
    """Return the drag of a box or ellipsoid around what is seen at `start`. Its depth is its mean width and height."""
    camera = viewport.camera
    centre: Point | None = None
    latest: tuple[Pixel, bool] | None = None

    def drag(position: Pixel, is_final: bool) -> None:
        nonlocal latest
        reach = Pixel(max(abs((position - start).x), 2), max(abs((position - start).y), 2))
        corners = [start + Pixel(x * reach.x, y * reach.y) for x, y in (_SQUARE if is_box else _CIRCLE)]
        viewport.show_outline(None if is_final else _outline(corners))
        is_first, latest = latest is None, (reach, is_final)
        if is_first:  # not at the press, which may yet be a click
            viewport.pick(start, take_centre)
        elif centre:
            cut_around(centre, reach, is_final)

    def take_centre(point: Point | None) -> None:
        nonlocal centre
        assert latest
        centre = point or as_point(viewport.unproject(start))
        cut_around(centre, *latest)

    def cut_around(point: Point, reach: Pixel, is_final: bool) -> None:
        depth = 1 if camera.height else camera.axes[2] @ np.subtract(camera.position, point) / camera.distance
        pixel = depth * camera.height_at_target / viewport.height
        radii, axes = np.array([reach.x, reach.y, (reach.x + reach.y) / 2]) * pixel, camera.axes
        shape = (
            Box(center=point, size=2 * radii, axes=axes) if is_box else Ellipsoid(center=point, radii=radii, axes=axes)
        )
        set_cut(shape, is_final)

    return drag
