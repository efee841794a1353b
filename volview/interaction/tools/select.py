"""The tool that selects a structure."""

from typing import TYPE_CHECKING

import numpy as np
from psygnal import Signal

from volview.interaction.state import Point, as_point
from volview.interaction.tools.handles import view_direction
from volview.interaction.tools.tool import Tool

if TYPE_CHECKING:
    from volview.interaction.viewports.viewport import Viewport


class Select(Tool):
    """The tool whose click is the seed of a `Selection`.

    Attributes:
        seeded: Emitted with the arguments of `Selection.click`.
    """

    name, icon, key = "Select", "auto-fix", "P"
    needs_layers = True
    hint = "Click a structure in a slice or in 3D, set its range, then keep it, remove it or make it a label."
    cursor = "pointer"
    seeded = Signal(object, object)

    def click(self, viewport: "Viewport", point: Point) -> None:
        inward = None if viewport.sight.voxel else as_point(view_direction(viewport.camera, np.array(point)))
        viewport.document.move_crosshair(point)  # so that every slice shows what was selected
        self.seeded.emit(point, inward)
