"""The tool that places markups."""

from typing import TYPE_CHECKING

from volview.interaction.markup_edits import put_markup
from volview.interaction.pointer import Drag, Pixel
from volview.interaction.tools.tool import Tool
from volview.scene.markups import Ruler

if TYPE_CHECKING:
    from volview.interaction.viewports.slice import SliceViewport


class Measure(Tool):
    """The tool that draws a ruler in a slice."""

    name, icon, key = "Measure", "ruler", "M"
    hint = "Drag in a slice to measure a length."
    cursor = "crosshair"

    def drag_in_slice(self, viewport: "SliceViewport", start: Pixel) -> Drag:
        document, anchor = viewport.document, viewport.unproject(start)
        number = len(document.scene.markups)
        return lambda at, is_final: put_markup(
            document, number, Ruler(points=[anchor, viewport.unproject(at)]), is_final
        )
