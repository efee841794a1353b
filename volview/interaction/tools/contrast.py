"""The contrast tool."""

from typing import TYPE_CHECKING

from volview.interaction.facts import Span
from volview.interaction.pointer import Drag, Pixel
from volview.interaction.tools.tool import Tool
from volview.modes import MODES
from volview.volume.scales import Scale

if TYPE_CHECKING:
    from volview.interaction.viewports.slice import SliceViewport
    from volview.interaction.viewports.viewport import Viewport
    from volview.interaction.viewports.volume import VolumeViewport

WIDENING_PER_SIDE = 8.0


class Contrast(Tool):
    """The tool that drags the window of a slice or a projection, and otherwise the transfer function."""

    name, icon, key = "Contrast", "contrast-circle", "W"
    needs_layers = True
    hint = "Drag a slice across for width, down for level. Drag in 3D to shift and stretch the function."
    cursor = "move"

    def drag_in_slice(self, viewport: "SliceViewport", start: Pixel) -> Drag | None:
        document = viewport.document
        if not document.has_values:
            return None
        return _windowing(viewport, start, document.facts.slice_window(document.values_layer))

    def drag_in_volume(self, viewport: "VolumeViewport", start: Pixel) -> Drag | None:
        if not viewport.document.has_values:
            return None
        if MODES[viewport.scene.mode].is_projection:
            return _windowing(viewport, start, viewport.projection_window)
        return lambda position, is_final: viewport.transfer_dragged.emit(
            (position - start).x / viewport.width, (position - start).y / viewport.height, is_final
        )


def _windowing(viewport: "Viewport", start: Pixel, window: Span) -> Drag:
    scale = Scale(*window, viewport.document.values_layer.logarithmic)
    field = MODES[viewport.scene.mode].window_field
    narrowest = 1e-6 * max(map(abs, window)) / (window[1] - window[0])

    def drag(position: Pixel, is_final: bool) -> None:
        moved = (position - start) * (1 / max(viewport.width, viewport.height))
        middle, half = 0.5 + moved.y, max(WIDENING_PER_SIDE**moved.x, narrowest) / 2
        viewport.document.edit_values(is_final, **{field: scale.value([middle - half, middle + half])})

    return drag
