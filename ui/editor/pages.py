"""The widgets of the editor's two pages."""

from qtpy.QtGui import QHideEvent, QShowEvent
from qtpy.QtWidgets import QCheckBox, QHBoxLayout, QVBoxLayout, QWidget

from volview.interaction.transfer.pages import GradientPage, ValuePage

from .controls import NumberField, button
from .plot import CurvePlot
from .point_fields import PointFields


class _PageWidget(QWidget):
    def __init__(self, page: ValuePage | GradientPage, fields: PointFields, option: QCheckBox) -> None:
        super().__init__()
        self.plot, self.fields, self.option = CurvePlot(page), fields, option
        self.fit_button = button("Fit", "Zoom to the function (Home)", page.fit)
        self.buttons = QHBoxLayout()
        self.buttons.addWidget(option, 1)
        self.buttons.addWidget(self.fit_button)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self.plot, 1)
        column.addWidget(fields)
        column.addLayout(self.buttons)


class ValuePageWidget(_PageWidget):
    """The plot of opacity and colour, with its fields and buttons."""

    def __init__(self, page: ValuePage) -> None:
        fields = PointFields(page.plot, NumberField("Value"), "Opacity", has_colors=True)
        super().__init__(page, fields, QCheckBox("Fine near zero"))
        self.all_button = button("All", "Zoom to all the values in the data", page.show_all)
        self.buttons.addWidget(self.all_button)
        self.option.setToolTip("Give more room to the low opacities, which decide how thick tissue looks")
        self.option.setChecked(True)
        self.option.toggled.connect(page.set_fine)


class GradientPageWidget(_PageWidget):
    """The plot of gradient opacity, with its fields and its switch."""

    def __init__(self, page: GradientPage) -> None:
        fields = PointFields(page.plot, NumberField("Gradient", 0), "Factor", has_colors=False)
        super().__init__(page, fields, QCheckBox("Fade where the data is flat"))
        self._page = page
        self.option.setToolTip("Multiply the opacity by this curve, so that boundaries show through what is even")
        self.option.clicked.connect(lambda: page.switch(not page.is_on))
        page.counted.connect(self.refresh)

    def refresh(self) -> None:
        """Show whether the layer has a gradient opacity. It can be switched on once the histogram is known."""
        self.option.setChecked(self._page.is_on)
        self.option.setEnabled(self._page.is_on or self._page.histogram is not None)

    def showEvent(self, event: QShowEvent) -> None:
        self._page.set_visible(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self._page.set_visible(False)
