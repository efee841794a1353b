"""The editor of a layer's transfer function."""

import math

from numpy.typing import ArrayLike
from qtpy.QtCore import Signal
from qtpy.QtGui import QPalette
from qtpy.QtWidgets import QCheckBox, QFormLayout, QHBoxLayout, QLabel, QStackedWidget, QTabBar, QVBoxLayout, QWidget

from volview.interaction.transfer.model import GESTURES, MOST_DENSITY, TransferModel
from volview.scene.layer import Layer

from .background import editor_worker
from .colormap_box import ColormapBox
from .controls import NumberField, Slider, button
from .pages import GradientPageWidget, ValuePageWidget

_TALLEST_PAGE = 400


class TransferEditor(QWidget):
    """A widget that shows the layer given to `set_layer`, and reports each change as a new layer.

    Attributes:
        model: The editor's logic.
        edited: Emitted with the new layer, and False while a drag goes on.
        failed: Emitted with one line for the user.
    """

    edited = Signal(object, bool)
    failed = Signal(str)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.model = model = TransferModel(editor_worker())
        self.values, self.gradients = ValuePageWidget(model.values), GradientPageWidget(model.gradients)
        self.tabs = QTabBar()
        self.shift = Slider("Shift", "Move the whole function to lower or higher values", springs=True)
        self.stretch = Slider("Stretch", "Make the whole function narrower or wider", springs=True)
        self.density = Slider("Density", "Make everything more see-through or more solid")
        self.density_field = NumberField("Density", 1e-6, 1e6)
        self.density_field.setToolTip("The built-in presets have a density of 1")
        self.colormaps = ColormapBox()
        self.low, self.high = NumberField("Low end"), NumberField("High end")
        self.ramp = button("Ramp", "Replace the curve with a ramp of the colour map over this range", model.make_ramp)
        self.logarithmic = QCheckBox("Logarithmic")
        self.logarithmic.setToolTip("Lay the colour map over the logarithm of the values, here and in the slices")
        self._lay_out()
        model.edited.connect(self.edited.emit)
        model.failed.connect(self.failed.emit)
        model.layer_shown.connect(self._show_layer)
        model.density_changed.connect(self._show_density)
        model.peak_added.connect(self._show_first_page)
        self.shift.moved.connect(lambda position, is_final: model.shift_and_stretch(position / 2, 0, is_final))
        self.stretch.moved.connect(lambda position, is_final: model.shift_and_stretch(0, position / 2, is_final))
        self.density.moved.connect(lambda position, is_final: model.set_density(MOST_DENSITY**position, is_final))
        self.density_field.entered.connect(model.set_density)
        self.density_field.refused.connect(self.failed)
        self.low.entered.connect(lambda low: model.set_range(low, model.span[1]))
        self.high.entered.connect(lambda high: model.set_range(model.span[0], high))
        for end in (self.low, self.high):
            end.refused.connect(self.failed)
        self.logarithmic.clicked.connect(self._switch_scale)
        self.colormaps.chosen.connect(model.apply_colormap)
        self.colormaps.failed.connect(self.failed)
        self.destroyed.connect(lambda *_: model.close())
        self.setEnabled(False)

    def set_layer(self, layer: Layer) -> None:
        """Show a layer, without emitting `edited`."""
        self.model.set_layer(layer)

    def add_peak_at(self, world_point: ArrayLike) -> None:
        """Make the tissue around a point visible. `edited` follows once its voxels have been read."""
        self.model.add_peak_at(world_point)

    def shift_and_stretch(self, dx: float, dy: float, is_final: bool) -> None:
        """Follow a drag, in fractions of the view since it began: right shifts to higher values, and down widens."""
        self.model.shift_and_stretch(dx, dy, is_final)

    def _lay_out(self) -> None:
        pages = QStackedWidget()
        for page, title in ((self.values, "Opacity and colour"), (self.gradients, "Gradient opacity")):
            pages.addWidget(page)
            self.tabs.addTab(title)
        pages.setMaximumHeight(_TALLEST_PAGE)
        self.tabs.setDrawBase(False)
        self.tabs.currentChanged.connect(pages.setCurrentIndex)
        self.density_field.setFixedWidth(self.fontMetrics().horizontalAdvance("0.0000") + 16)
        density = QHBoxLayout()
        density.addWidget(self.density, 1)
        density.addWidget(self.density_field)
        form = QFormLayout()
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        form.addRow("Shift", self.shift)
        form.addRow("Stretch", self.stretch)
        form.addRow("Density", density)
        span, colors = QHBoxLayout(), QHBoxLayout()
        for each in (self.low, self.high, self.ramp):
            span.addWidget(each)
        colors.addWidget(self.colormaps, 1)
        colors.addWidget(self.logarithmic)
        form.addRow("Range", span)
        form.addRow("Colours", colors)
        hint = QLabel(GESTURES)
        hint.setWordWrap(True)
        hint.setForegroundRole(QPalette.ColorRole.PlaceholderText)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self.tabs)
        column.addWidget(pages, 1)
        column.addLayout(form)
        column.addWidget(hint)
        column.addStretch()

    def _show_layer(self) -> None:
        self.setEnabled(True)
        self.gradients.refresh()
        for field, end in zip((self.low, self.high), self.model.span, strict=True):
            field.show_number(end, 4)
        self.logarithmic.setChecked(bool(self.model.layer and self.model.layer.logarithmic))

    def _switch_scale(self, is_on: bool) -> None:
        self.model.set_logarithmic(is_on)
        self._show_layer()  # also if that was refused

    def _show_density(self) -> None:
        density = self.model.density
        self.density_field.show_number(density, 3)
        self.density.show_position(math.log(density or 1, MOST_DENSITY))

    def _show_first_page(self) -> None:
        self.tabs.setCurrentIndex(0)
