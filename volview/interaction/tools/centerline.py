"""The tool that finds a vessel's centre line between two clicks."""

from typing import TYPE_CHECKING

import numpy as np
from psygnal import Signal

from volview.interaction.state import Point, as_point
from volview.interaction.tools.handles import view_direction
from volview.interaction.tools.tool import Tool

if TYPE_CHECKING:
    from volview.interaction.viewports.viewport import Viewport

DEPTH_VOXELS = 2  # below the surface that a click in 3D meets


class CenterLine(Tool):
    """The tool that gathers the two ends of a centre line.

    Attributes:
        started: Emitted after the first click.
        chosen: Emitted after the second, with both world points.
    """

    name, icon, key = "Centre line", "pipe", "V"
    needs_layers = True
    hint = "Click inside a vessel or an airway at one end, then at the other. You may change the slice in between."
    cursor, is_in_bar = "crosshair", False
    started = Signal()
    chosen = Signal(object, object)

    def __init__(self) -> None:
        self._start: tuple[Point, int] | None = None  # with the document's `openings`

    def deactivate(self, viewport: "Viewport") -> None:
        self._start = None

    def click(self, viewport: "Viewport", point: Point) -> None:
        document = viewport.document
        if not viewport.sight.voxel:
            inward = view_direction(viewport.camera, np.array(point))
            point = as_point(point + inward * DEPTH_VOXELS * document.layer.volume.spacing.min())
        document.move_crosshair(point)
        start, self._start = self._start, None
        if start and start[1] == document.openings:
            self.chosen.emit(start[0], point)
        else:
            self._start = point, document.openings
            self.started.emit()
