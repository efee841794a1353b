"""The scalpel, and the settings that it shares with the crop tool."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from qtpy.QtCore import QPointF, QRectF, Qt
from qtpy.QtGui import QPainterPath, QPolygonF

from volview.scene.regions import MAX_LASSO_POINTS, Box, Cut, Ellipsoid, Lasso
from volview.scene.scene import AnyLayer, Scene

from ..document import Document
from ..state import Point, as_point
from .tools import Drag, Tool
from .view import View

LASSO_STEP = 3  # pixels between its points
LEAST_AREA = 16  # in pixels; anything less is a slip of the hand
Shape = Box | Ellipsoid | Lasso


@dataclass
class Cutting:
    one_layer: bool = False
    """Whether the tools work on the active layer alone, or on the whole scene."""
    shape: Literal["lasso", "ellipsoid", "box"] = "lasso"
    keeps: bool = False

    def holder(self, document: Document) -> Scene | AnyLayer:
        """Of the crop box and the clip planes that the tools show."""
        return document.layer if self.one_layer else document.scene

    def edit(self, document: Document, is_final: bool = True, **changes: Any) -> None:
        (document.edit_layer if self.one_layer else document.edit_scene)(is_final, **changes)


class Scalpel(Tool):
    name, icon, key = "Scalpel", "content-cut", "X"
    hint = "Draw around what to erase or keep, in 3D or a slice. Ellipsoids and boxes grow from their centre."
    cursor = Qt.CursorShape.CrossCursor

    def __init__(self, cutting: Cutting) -> None:
        self._cutting = cutting

    def drag_in_slice(self, view: View, start: QPointF) -> Drag:
        cut = self._cutter(view.document)
        return _lasso(view, start, cut) if self._cutting.shape == "lasso" else _solid(view, start, self._cutting, cut)

    def drag_in_volume(self, view: View, start: QPointF) -> Drag:
        return self.drag_in_slice(view, start)

    def _cutter(self, document: Document) -> Callable[[Shape | None, bool], None]:
        keeps, only = self._cutting.keeps, document.active_layer if self._cutting.one_layer else None

        def cut(shape: Shape | None, is_final: bool) -> None:
            new = [Cut(shape=shape, keeps=keeps, is_draft=not is_final)] if shape else []

            def with_cut(number: int, layer: AnyLayer) -> AnyLayer:
                made = [each for each in layer.cuts if not each.is_draft]
                return layer.replace(cuts=[*made, *new]) if only in (None, number) else layer

            document.revise(
                lambda scene: scene.replace(layers=[with_cut(*each) for each in enumerate(scene.layers)]), is_final
            )

        return cut


def _lasso(view: View, start: QPointF, cut: Callable[[Shape | None, bool], None]) -> Drag:
    camera, size, places = view.camera, (view.width(), view.height()), [start]

    def drag(place: QPointF, is_final: bool) -> None:
        if (place - places[-1]).manhattanLength() >= LASSO_STEP and len(places) < MAX_LASSO_POINTS:
            places.append(place)
        outline = QPainterPath()
        outline.addPolygon(QPolygonF([*places, start]))
        view.show_sketch(None if is_final else outline)
        pixels = np.array([(each.x(), each.y()) for each in places])
        x, y = (pixels - pixels[0]).T
        swept = abs(x[:-1] * y[1:] - x[1:] * y[:-1]).sum() / 2
        cut(Lasso.from_pixels(camera, size, pixels) if swept >= LEAST_AREA else None, is_final)

    return drag


def _solid(view: View, start: QPointF, cutting: Cutting, cut: Callable[[Shape | None, bool], None]) -> Drag:
    """Around what is seen where the drag starts, and as deep as the mean of its width and height."""
    camera, is_box = view.camera, cutting.shape == "box"
    centres: list[Point] = []
    latest: list[tuple[QPointF, bool]] = []

    def drag(place: QPointF, is_final: bool) -> None:
        reach = QPointF(max(abs((place - start).x()), 2), max(abs((place - start).y()), 2))
        outline = QPainterPath()
        (outline.addRect if is_box else outline.addEllipse)(QRectF(start - reach, start + reach))
        view.show_sketch(None if is_final else outline)
        is_first, latest[:] = not latest, [(reach, is_final)]
        if is_first:  # only now, as a mere click picks for itself
            view.find_point(start, found)
        elif centres:
            cut_around(centres[0], reach, is_final)

    def found(point: Point | None) -> None:
        centres.append(point or as_point(view.world_at(start)))
        cut_around(centres[0], *latest[0])

    def cut_around(centre: Point, reach: QPointF, is_final: bool) -> None:
        depth = 1 if camera.height else camera.axes[2] @ np.subtract(camera.position, centre) / camera.distance
        pixel = depth * camera.height_at_target / view.height()
        radii, axes = np.array([reach.x(), reach.y(), (reach.x() + reach.y()) / 2]) * pixel, camera.axes
        shape = (
            Box(center=centre, size=2 * radii, axes=axes)
            if is_box
            else Ellipsoid(center=centre, radii=radii, axes=axes)
        )
        cut(shape, is_final)

    return drag
