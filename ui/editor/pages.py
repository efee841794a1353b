"""The editor's two plots: opacity and colour over the values, and a factor on the opacity over the gradients."""

import numpy as np
from qtpy.QtCore import Signal
from qtpy.QtGui import QPainter, QShowEvent
from qtpy.QtWidgets import QCheckBox, QHBoxLayout, QVBoxLayout, QWidget

from volview.scene.curves import joined, split
from volview.scene.layer import Layer
from volview.scene.transfer import MAX_GRADIENT_POINTS, MAX_POINTS, TransferFunction
from volview.scene.transfer_edits import active_span
from volview.volume.histograms import GradientHistogram, ValueHistogram, gradient_histogram, value_histogram

from . import painting
from .axes import FINE_POWER, Axes
from .background import Background
from .controls import NumberField, button
from .plot import CurvePlot
from .point_fields import PointFields


class _Page(QWidget):
    changed = Signal(object, bool)  # fields of the transfer function, and whether the change is final
    failed = Signal(str)

    def __init__(self, plot: CurvePlot, fields: PointFields, option: QCheckBox) -> None:
        super().__init__()
        self.plot, self.fields, self.option = plot, fields, option
        self._layer: Layer | None = None
        self._counting = Background(self)
        self._counting.failed.connect(self.failed)
        self.fit_button = button("Fit", "Zoom to the function (Home)", self.fit)
        self.buttons = QHBoxLayout()
        self.buttons.addWidget(option, 1)
        self.buttons.addWidget(self.fit_button)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(plot, 1)
        column.addWidget(fields)
        column.addLayout(self.buttons)
        plot.refused.connect(self.failed)
        plot.fit_wanted.connect(self.fit)

    def fit(self) -> None:
        raise NotImplementedError

    def _show_around(self, low: float, high: float, margin: float) -> None:
        room = margin * (high - low) or abs(low) / 2 or 1
        self.plot.show_span(low - room, high + room)


class ValuePage(_Page):
    counted = Signal()

    def __init__(self) -> None:
        plot = CurvePlot(MAX_POINTS // 4)
        super().__init__(plot, PointFields(plot, NumberField("Value"), "Opacity", True), QCheckBox("Fine near zero"))
        self.histogram: ValueHistogram | None = None
        self.all_button = button("All", "Zoom to all the values in the data", self._show_all)
        self.buttons.addWidget(self.all_button)
        self.option.setToolTip("Give more room to the low opacities, which decide how thick tissue looks")
        self.option.toggled.connect(self._set_fine)
        self.option.setChecked(True)
        self._counting.done.connect(self._show_histogram)
        plot.backdrop = self._draw_histogram
        plot.changed.connect(self._report)

    def show_layer(self, layer: Layer, is_own_edit: bool) -> None:
        before, self._layer = self._layer, layer
        is_new = before is None or before.volume is not layer.volume
        if before is None or is_new or before.frame != layer.frame:
            self._counting.run(lambda: value_histogram(layer.volume, layer.frame))
        if is_new:
            self.histogram, self.plot.units = None, layer.volume.about.units
        if before is None or before.transfer.points != layer.transfer.points:
            self._show_curves(layer.transfer)
            is_new = is_new or not (is_own_edit or self._frames(layer.transfer))
        if is_new:
            self.fit()

    def fit(self) -> None:
        if self._layer:
            self._show_around(*active_span(self._layer.transfer), 0.2)

    def _frames(self, transfer: TransferFunction) -> bool:
        """Whether the view suits the function, so that an undo leaves the zoom alone and a new preset does not."""
        (low, high), (left, right) = active_span(transfer), self.plot.span
        shared = min(high, right) - max(low, left)
        return shared > 0.2 * (right - left) and (shared > 0.8 * (high - low) or shared == right - left)

    def _show_curves(self, transfer: TransferFunction) -> None:
        # The plot's own curves may have points that do not bend them yet.
        shown = [points.rows for points in self.plot.tracks]
        if len(shown) < 2 or not np.array_equal(joined(*shown), transfer.points):
            self.plot.show_curves(split(transfer))

    def _show_all(self) -> None:
        if self.histogram:
            self._show_around(*self.histogram.span, 0.03)

    def _set_fine(self, is_fine: bool) -> None:
        self.plot.power = FINE_POWER if is_fine else 1
        self.plot.update()

    def _show_histogram(self, histogram: ValueHistogram) -> None:
        self.histogram = histogram
        self.plot.update()
        self.counted.emit()

    def _draw_histogram(self, painter: QPainter, axes: Axes) -> None:
        if self.histogram:
            painting.draw_values(painter, axes, self.palette(), self.histogram)

    def _report(self, is_final: bool) -> None:
        self.changed.emit({"points": joined(*(points.rows for points in self.plot.tracks))}, is_final)


class GradientPage(_Page):
    def __init__(self) -> None:
        plot = CurvePlot(MAX_GRADIENT_POINTS, least_value=0)
        fields = PointFields(plot, NumberField("Gradient", 0), "Factor", False)
        super().__init__(plot, fields, QCheckBox("Fade where the data is flat"))
        self.histogram: GradientHistogram | None = None
        self._is_stale = False
        self._set_aside: tuple[tuple[float, float], ...] = ()
        self.option.setToolTip("Multiply the opacity by this curve, so that boundaries show through what is even")
        self.option.clicked.connect(self._switch)
        self._counting.done.connect(self._show_histogram)
        plot.backdrop = self._draw_histogram
        plot.changed.connect(self._report)

    def show_layer(self, layer: Layer) -> None:
        before, self._layer = self._layer, layer
        if before is None or before.volume is not layer.volume:
            about = layer.volume.about
            self.histogram, self._set_aside, self._is_stale = None, (), True
            self.plot.units = f"{about.units} per {about.length_unit}".strip() if about.length_unit else ""
        self._is_stale |= before is None or before.frame != layer.frame
        if before is None or before.transfer.gradient_opacity != layer.transfer.gradient_opacity:
            self.plot.show_curves([np.array(layer.transfer.gradient_opacity or [(0, 1)], float)])
        self.option.setChecked(bool(layer.transfer.gradient_opacity))
        self.option.setEnabled(bool(self.histogram or layer.transfer.gradient_opacity))
        self._count()

    def showEvent(self, event: QShowEvent) -> None:
        self._count()

    def fit(self) -> None:
        self._show_around(
            0, max(self.histogram.steepest if self.histogram else 0, self.plot.tracks[0].rows[-1, 0]), 0.03
        )

    def _count(self) -> None:
        if (layer := self._layer) and self._is_stale and self.isVisible():
            self._is_stale = False
            self._counting.run(lambda: gradient_histogram(layer.volume, layer.frame))

    def _show_histogram(self, histogram: GradientHistogram) -> None:
        is_first, self.histogram = self.histogram is None, histogram
        self.option.setEnabled(True)
        if is_first:
            self.fit()
        self.plot.update()

    def _draw_histogram(self, painter: QPainter, axes: Axes) -> None:
        if self.histogram and self._layer:
            painting.draw_gradients(painter, axes, self.palette(), self.histogram, self._layer.volume.about.units)

    def _switch(self, is_on: bool) -> None:
        if self._layer and not is_on:
            self._set_aside = self._layer.transfer.gradient_opacity
        steepest = self.histogram.steepest if self.histogram else self.plot.span[1]
        ramp = self._set_aside or ((0.03 * steepest, 0), (0.3 * steepest, 1))
        self.changed.emit({"gradient_opacity": ramp if is_on else ()}, True)

    def _report(self, is_final: bool) -> None:
        self.changed.emit({"gradient_opacity": self.plot.tracks[0].rows}, is_final)
