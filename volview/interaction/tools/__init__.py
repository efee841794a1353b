"""The tools, which say what the left button does. A new one is a subclass of `Tool` and an entry in `all_tools`."""

from volview.interaction.tools.centerline import CenterLine
from volview.interaction.tools.contrast import Contrast
from volview.interaction.tools.crop import Crop
from volview.interaction.tools.cut_settings import CutSettings
from volview.interaction.tools.focus import Focus
from volview.interaction.tools.light import Light
from volview.interaction.tools.measure import Measure
from volview.interaction.tools.scalpel import Scalpel
from volview.interaction.tools.select import Select
from volview.interaction.tools.tool import Tool

__all__ = [
    "CONTRAST",
    "NAVIGATE",
    "CenterLine",
    "Contrast",
    "Crop",
    "CutSettings",
    "Focus",
    "Light",
    "Measure",
    "Scalpel",
    "Select",
    "Tool",
    "all_tools",
]

NAVIGATE, CONTRAST = Tool(), Contrast()


def all_tools(settings: CutSettings) -> tuple[Tool, ...]:
    """Return the tools in the order in which a front end offers them. The first is the default."""
    return (
        NAVIGATE,
        CONTRAST,
        Measure(),
        Select(),
        Crop(settings),
        Scalpel(settings),
        Light(),
        Focus(),
        CenterLine(),
    )
