"""The box in which a colour map is chosen by name."""

from qtpy.QtCore import QSize, Qt, Signal
from qtpy.QtGui import QIcon, QPainter, QPixmap, QWheelEvent
from qtpy.QtWidgets import QComboBox, QLineEdit

from volview.interaction.overlay import color_name
from volview.interaction.transfer.axes import Floats
from volview.scene.colormaps import colormap, colormap_name

from ..painting import gradient_of
from .background import background_job

NAMES = ("gray", "bone", "pink", "hot", "inferno", "magma", "plasma", "viridis", "cividis", "turbo", "vik")
_SWATCH = QSize(44, 12)


class ColormapBox(QComboBox):
    """A list of the usual colour maps, which also takes the typed name of any other."""

    chosen = Signal(object)  # a name
    failed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._field = QLineEdit()
        self._field.setPlaceholderText("Choose or type a colour map")
        self.setLineEdit(self._field)
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.setToolTip("Colour the function with a named map; add _r to a name to reverse it")
        self.setIconSize(_SWATCH)
        self.setMaxVisibleItems(len(NAMES))
        blank = QPixmap(_SWATCH)  # holds the swatches' room until they are drawn
        blank.fill(Qt.GlobalColor.transparent)
        for name in NAMES:
            self.addItem(QIcon(blank), name)
        self._has_swatches = False
        self.setCurrentIndex(-1)
        # The catalogue takes a while to load, so it is first touched off the UI thread.
        self._swatches, self._lookup = background_job(self), background_job(self)
        self._swatches.done.connect(self._show_swatches)
        self._lookup.done.connect(self.chosen.emit)
        self._lookup.failed.connect(self.failed.emit)
        self.textActivated.connect(self._choose)
        self._field.returnPressed.connect(self._choose_typed)

    def showPopup(self) -> None:
        if not self._has_swatches:
            self._has_swatches = True
            self._swatches.run(lambda: [colormap(name) for name in NAMES])
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def _show_swatches(self, maps: list[Floats]) -> None:
        for row, colors in enumerate(maps):
            swatch = QPixmap(_SWATCH * 2)
            swatch.fill(Qt.GlobalColor.transparent)
            with QPainter(swatch) as painter:
                painter.fillRect(swatch.rect(), gradient_of([*map(color_name, colors)], 0, swatch.width()))
            self.setItemIcon(row, QIcon(swatch))

    def _choose_typed(self) -> None:
        self._choose(self._field.text().strip())

    def _choose(self, name: str) -> None:
        self.setCurrentIndex(-1)
        self.clearEditText()
        if name:
            self._lookup.run(lambda: colormap_name(name))
