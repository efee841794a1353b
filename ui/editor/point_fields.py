"""The exact numbers of a plot's selected points."""

import numpy as np
from qtpy.QtCore import Qt
from qtpy.QtGui import QColor, QIcon, QPixmap
from qtpy.QtWidgets import QHBoxLayout, QLabel, QWidget

from volview.scene.curves import evaluated

from ..dialogs.questions import ask_for_color
from .controls import NumberField, button
from .plot import CURVE, STOPS, CurvePlot


class PointFields(QWidget):
    def __init__(self, plot: CurvePlot, across: NumberField, up: str, has_colors: bool) -> None:
        super().__init__()
        self._plot = plot
        self.place, self.fraction = across, NumberField(up, 0, 1)
        self.place.setToolTip("Of the first selected point; the others move with it")
        self.fraction.setToolTip("Of every selected point, from 0 to 1")
        self.color = button("Colour", "Choose the colour of the selected points", self.choose_color)
        self.color.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)
        self.delete = button("\N{MULTIPLICATION SIGN}", "Delete the selected points (Del)", plot.delete_selected)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        for field in (self.place, self.fraction):
            row.addWidget(QLabel(field.accessibleName()))
            row.addWidget(field, 1)
            field.refused.connect(plot.refused)
        row.addWidget(self.color)
        row.addWidget(self.delete)
        self.color.setVisible(has_colors)
        self.place.entered.connect(self._move_to)
        self.fraction.entered.connect(self._set_fraction)
        plot.selection_changed.connect(self._refresh)
        plot.color_wanted.connect(self.choose_color)
        self._refresh()

    def choose_color(self) -> None:
        ask_for_color(self, "Colour of the selected points", self._color(), self._set_color)

    def _places(self) -> list[float]:
        return sorted(place for points in self._plot.tracks for place in points.rows[points.selected, 0].tolist())

    def _color(self) -> QColor:
        tracks, places = self._plot.tracks, self._places()
        if len(tracks) <= STOPS or not places:
            return self.palette().mid().color()
        stops = tracks[STOPS]
        rows = stops.rows[stops.selected] if stops.selected.any() else evaluated(stops.rows, places[0])
        return QColor.fromRgbF(*rows[0, 1:])

    def _refresh(self) -> None:
        places, curve = self._places(), self._plot.tracks[CURVE]
        fractions = np.unique(curve.rows[curve.selected, 1])
        self.setEnabled(bool(places))
        self.fraction.setEnabled(bool(len(fractions)))
        self.place.show_number(places[0] if places else None)
        self.fraction.show_number(fractions[0] if len(fractions) == 1 else None, 3)
        swatch = QPixmap(32, 32)
        swatch.fill(self._color())
        self.color.setIcon(QIcon(swatch))

    def _move_to(self, place: float) -> None:
        first = min(self._places(), default=0)
        self._plot.edit([each.setting(0, each.rows[each.selected, 0] - first + place) for each in self._plot.tracks])

    def _set_fraction(self, fraction: float) -> None:
        curve, *rest = self._plot.tracks
        self._plot.edit([curve.setting(1, fraction), *rest])

    def _set_color(self, color: QColor) -> None:
        """A selected point of the curve gets a stop under it."""
        curve, stops = self._plot.tracks
        places = curve.rows[curve.selected, 0]
        if not stops.selected.any():
            for row in evaluated(stops.rows, np.setdiff1d(places, stops.rows[:, 0])):
                stops = stops.adding(row)
            stops = stops.selecting(np.isin(stops.rows[:, 0], places))
        self._plot.edit([curve, stops.setting(slice(1, 4), (color.redF(), color.greenF(), color.blueF()))])
