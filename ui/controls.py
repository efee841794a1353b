"""Small controls that the panels share. Each reports only what the user does, never what it is told to show."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from qtpy.QtCore import QAbstractItemModel, QSignalBlocker, Qt, Signal
from qtpy.QtWidgets import (
    QAbstractSpinBox,
    QComboBox,
    QDoubleSpinBox,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QPushButton,
    QSizePolicy,
    QSlider,
    QTableView,
    QToolButton,
    QWidget,
)

from volview.interaction.several import Several, greatest, prefix_for

from .theme import GAP, icon

SLIDER_STEPS = 200
FARTHEST_STEP = 10**9  # Qt counts in 32 bits
MORE_DECIMALS = 6
ROWS_IN_VIEW = (2, 8)


def label(text: str = "", role: str = "") -> QLabel:
    """Return a label of plain text, so that a name from a file is never taken for markup. `role` picks its style."""
    made = QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setIndent(0)
    made.setProperty("role", role)
    return made


def icon_button(name: str, tip: str, act: Callable[[], object]) -> QToolButton:
    """Return a button with the Material Design icon `name`, which calls `act`."""
    button = QToolButton()
    button.setIcon(icon(name))
    button.setToolTip(tip)
    button.setAccessibleName(tip)
    button.clicked.connect(lambda: act())
    return button


def button(text: str, tip: str, act: Callable[[], object] | None = None) -> QPushButton:
    """Return a button with a text, which calls `act`."""
    made = QPushButton(text)
    made.setToolTip(tip)
    if act:
        made.clicked.connect(lambda: act())
    return made


def row(*widgets: QWidget, stretched: QWidget | None = None, margin: int = 0) -> QHBoxLayout:
    """Return a layout with the widgets side by side, in which `stretched` takes the spare room."""
    layout = QHBoxLayout()
    layout.setContentsMargins(margin, margin // 4, margin, margin // 4)
    layout.setSpacing(GAP)
    for widget in widgets:
        layout.addWidget(widget, int(widget is stretched))
    return layout


def row_table(table: QTableView, model: QAbstractItemModel, stretched: int, widths: Mapping[int, str]) -> None:
    """Make a table a list of compact rows. One column is `stretched`, and the others are as wide as some text."""
    letters, header = table.fontMetrics(), table.horizontalHeader()
    table.setModel(model)
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.setTabKeyNavigation(False)
    table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(letters.height() + GAP - 2)
    header.setHighlightSections(False)
    header.setSectionsClickable(False)
    header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    header.setSectionResizeMode(stretched, QHeaderView.ResizeMode.Stretch)
    for column, text in widths.items():
        header.resizeSection(column, letters.horizontalAdvance(text) + GAP + 2)


def fit_rows(table: QTableView, count: int, more: int = 0) -> None:
    """Make a table as high as `count` rows, within `ROWS_IN_VIEW`, and some `more` pixels."""
    rows, header = min(max(count, ROWS_IN_VIEW[0]), ROWS_IN_VIEW[1]), table.horizontalHeader()
    around = more + 2 * table.frameWidth() + (0 if header.isHidden() else header.sizeHint().height())
    table.setFixedHeight(around + rows * table.verticalHeader().defaultSectionSize())


class Choice(QComboBox):
    """A list of named values, which emits `chosen` with the one that the user picks."""

    chosen = Signal(object)

    def __init__(self, options: Mapping[str, Any], tip: str) -> None:
        super().__init__()
        self.setToolTip(tip)
        self.setPlaceholderText("Custom")
        self.setMaxVisibleItems(20)
        self._values: list[Any] = []
        self.offer(options)
        self.activated.connect(self._report)

    @property
    def value(self) -> Any:
        """The value that is selected."""
        return self._values[self.currentIndex()]

    def offer(self, options: Mapping[str, Any]) -> None:
        """Replace the options, which map titles to values."""
        if list(options) != [self.itemText(number) for number in range(self.count())]:
            self.clear()
            self.addItems(list(options))
        self._values = list(options.values())

    def show_value(self, value: Any) -> None:
        """Select a value, or show "Custom" if it is not offered."""
        self.setCurrentIndex(self._values.index(value) if value in self._values else -1)

    def _report(self) -> None:
        self.chosen.emit(self.value)


class Number(QDoubleSpinBox):
    """A field for a number, which shows as many decimals as its usual size needs and accepts more."""

    def __init__(self, tip: str, lowest: float = -1e30, highest: float = 1e30) -> None:
        super().__init__()
        self._least_decimals = 2
        self.setToolTip(tip)
        self.setRange(lowest, highest)
        self.setKeyboardTracking(False)
        self.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance("-0000.00"))

    def show_value(self, value: float, size: float = 1, unit: str = "", prefix: str = "") -> None:
        """Show a value whose usual magnitude is `size`, between a prefix and a unit."""
        decimals = max(0, 2 - int(f"{size:e}".partition("e")[2]))
        with QSignalBlocker(self):
            self._least_decimals = decimals
            self.setDecimals(decimals + MORE_DECIMALS)  # or a typed point would be dropped, and 2.5 would become 25
            self.setSingleStep(10.0**-decimals)
            self.setPrefix(prefix)
            self.setSuffix(f" {unit}" if unit else "")
            is_short = float(f"{value:.4g}") == value  # as typed values are
            self.setValue(value if is_short else round(value, decimals))

    def textFromValue(self, value: float) -> str:
        text = np.format_float_positional(value + 0.0, self.decimals(), min_digits=self._least_decimals)
        return text.removesuffix(".").replace(".", self.locale().decimalPoint())


class Triple(QWidget):
    """Three fields for x, y and z."""

    edited = Signal(int, float)  # the axis and its value

    def __init__(self, tip: str) -> None:
        super().__init__()
        self.numbers = [Number(f"{tip}: {axis}") for axis in "xyz"]
        self.setLayout(layout := row(*self.numbers))
        layout.setSpacing(GAP // 2)
        for axis, number in enumerate(self.numbers):
            number.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            number.valueChanged.connect(lambda value, axis=axis: self.edited.emit(axis, value))

    def show_values(self, values: Iterable[float], size: float) -> None:
        """Show three values whose usual magnitude is `size`."""
        for number, value in zip(self.numbers, values, strict=True):
            number.show_value(value, size)
            number.setSingleStep(10 * number.singleStep())


class Slider(QSlider):
    """A horizontal slider over whole numbers."""

    moved = Signal(int, bool)  # the value, and whether the user has let go

    def __init__(self, tip: str) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setToolTip(tip)
        self.valueChanged.connect(self._report)
        self.sliderReleased.connect(self._finish)
        self._is_unfinished = False  # a mere click on the handle must not round the value to a step

    def show_value(self, value: int, last: int, first: int = 0) -> None:
        """Set the value and the range, unless the user holds the handle."""
        if not self.isSliderDown():
            value, last, first = (min(max(each, -FARTHEST_STEP), FARTHEST_STEP) for each in (value, last, first))
            with QSignalBlocker(self):
                self.setRange(first, last)
                self.setValue(value)

    def _finish(self) -> None:
        if self._is_unfinished:
            self._report()

    def _report(self) -> None:
        self._is_unfinished = self.isSliderDown()
        self.moved.emit(self.value(), not self.isSliderDown())


class Amount(QWidget):
    """A slider beside its number, which emits `edited` with the value and whether it is final."""

    edited = Signal(float, bool)

    def __init__(self, lowest: float, highest: float, tip: str) -> None:
        super().__init__()
        self.span = lowest, highest
        self.slider, self.number = Slider(tip), Number(tip)
        self.number.setFixedWidth(self.fontMetrics().horizontalAdvance("-000.0 mm") + GAP)
        self.setLayout(row(self.slider, self.number, stretched=self.slider))
        self.slider.moved.connect(self._slid)
        self.number.valueChanged.connect(self._typed)

    def show_value(self, value: Several, unit: str = "") -> None:
        """Show a value, or the greatest of several."""
        lowest, highest = self.span
        fraction = min(max((greatest(value) - lowest) / (highest - lowest), 0), 1)
        self.slider.show_value(round(fraction * SLIDER_STEPS), SLIDER_STEPS)
        self.number.show_value(greatest(value), highest - lowest, unit, prefix_for(value))

    def _slid(self, step: int, is_final: bool) -> None:
        lowest, highest = self.span
        self.edited.emit(lowest + (highest - lowest) * step / SLIDER_STEPS, is_final)

    def _typed(self, value: float) -> None:
        self.edited.emit(value, True)
