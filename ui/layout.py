"""Keeping the window's size, panes and switches from one run to the next.

Qt's `saveState` is not used: restored into a maximised window, it can drop the tool bar, and is then saved without it.
"""

from typing import TYPE_CHECKING

from qtpy.QtCore import Qt

from volview.interaction.scheduling.quality import QUALITIES

from .settings import Settings
from .views.panes import ARRANGEMENTS

if TYPE_CHECKING:
    from .window import Window

FIRST_SIZE = (1280, 800)
SIDE_WIDTH = 360
_SWITCHES = ("Side panel", "Crosshair", "Neurological orientation")


def restore_layout(window: "Window", settings: Settings) -> None:
    """Give the window the size, panes, quality and switches of the last run."""
    window.resize(*FIRST_SIZE)
    window.restoreGeometry(settings.data("geometry"))
    width = min(settings.number("side_width", SIDE_WIDTH), max(window.screen().size().width() // 2, SIDE_WIDTH))
    window.resizeDocks([window.dock], [width if width > 0 else SIDE_WIDTH], Qt.Orientation.Horizontal)
    actions, viewport = window.menus.actions, window.panes.volume.viewport
    if (arrangement := settings.text("arrangement")) in ARRANGEMENTS:
        window.panes.arrange(arrangement)
    viewport.set_quality(QUALITIES.get(settings.text("quality"), viewport.quality))
    for name in _SWITCHES:
        actions[name].setChecked(settings.switch(f"switches/{name}", actions[name].isChecked()))


def remember_layout(window: "Window", settings: Settings) -> None:
    """Store the window's size, panes, quality and switches."""
    qualities = {quality: name for name, quality in QUALITIES.items()}
    settings.keep(
        {
            "geometry": window.saveGeometry(),
            "arrangement": window.panes.usual_arrangement,
            "quality": qualities.get(window.panes.volume.viewport.quality, ""),
            **({"side_width": window.dock.width()} if window.dock.isVisible() else {}),
            **{f"switches/{name}": window.menus.actions[name].isChecked() for name in _SWITCHES},
        }
    )
