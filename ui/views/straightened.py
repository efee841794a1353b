"""The dock that shows a scene straightened along a curve, with its cross-section and the view from inside."""

from collections.abc import Callable

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QCheckBox, QDockWidget, QFormLayout, QGridLayout, QMainWindow, QVBoxLayout, QWidget

from volview.interaction.markup_edits import add_markups
from volview.interaction.recipes import Export
from volview.interaction.scheduling.worker import RenderThread, Worker
from volview.interaction.sides import length_unit
from volview.interaction.state import Point
from volview.interaction.straightening import Straightening
from volview.scene.markups import Curve
from volview.vessels.centerlines import centerline_curve

from ..controls import Amount, button, icon_button, label, row
from ..document import Document
from ..panels.status import Task
from ..theme import GAP
from .slice_view import SliceView
from .volume_view import VolumeView

DOCK_WIDTH = 460
WIDTHS = 0.25, 3  # times the usual one, on the slider


class StraightenedDock(QDockWidget):
    """The views and the controls of a `Straightening`. It is hidden while no curve is followed.

    Args:
        window: The window to dock in.
        document: The document whose curves are followed.
        threads: The thread that resamples, and the one that renders.
        task: What shows the search for a centre line.
        export: Asks where to write a picture.
    """

    def __init__(
        self,
        window: QMainWindow,
        document: Document,
        threads: tuple[Worker, RenderThread],
        task: Task,
        export: Callable[[Export], object],
    ) -> None:
        super().__init__("Straightened", window)
        (self._worker, thread), self._task, self._window = threads, task, window
        self.model = model = Straightening(document, Document(parent=self), Document(parent=self), self._worker)
        self.along, self.across = (SliceView(model.straight, plane, thread) for plane in ("coronal", "axial"))
        self.inside, self.caption = VolumeView(model.inside, thread), label()
        self.distance = Amount(0, 1, "The place of the cross-section (or click, or turn the wheel in it)")
        self.turn = Amount(-180, 180, "Turns the straightened slice about the curve")
        self.width_across = Amount(0, 1, "How much is shown across the curve")
        self.fly = QCheckBox("From inside")
        self.fly.setToolTip("Look along the curve as through an endoscope. File > Export movie flies through it")
        self.keep = button("Keep the outline", "Add it to the markups, and turn the slices onto it", model.keep_section)
        self.distance.edited.connect(lambda distance, _: model.move_to(distance))
        self.turn.edited.connect(lambda degrees, _: model.set_turn(degrees))
        self.width_across.edited.connect(lambda width, is_final: model.set_width(width) if is_final else None)
        self.fly.toggled.connect(model.show_inside)
        along = self.along.viewport
        self.export = icon_button(
            "export", "Export the straightened picture", lambda: export(Export(along.scene, along.pixel_size, 1))
        )
        self.close_button = icon_button("close", "Close the straightened view", model.close)
        self._lay_out()
        window.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, self)
        self.hide()
        model.changed.connect(self._refresh)

    def find_centerline(self, start: Point, end: Point) -> None:
        """Find the centre line between two world points of the selected layer, add it to the markups, and follow it."""
        document = self.model.document
        layer, opening = document.layer, document.openings

        def add(curve: Curve) -> None:
            if document.openings == opening:
                add_markups(document, [curve])
                self.model.open()

        self._task.run(
            "Finding the centre line", self._worker, self, lambda _: centerline_curve(layer, start, end), add
        )

    def _lay_out(self) -> None:
        title = label("Straightened", "quiet")
        self.setTitleBarWidget(header := QWidget())
        header.setLayout(row(title, self.export, self.close_button, stretched=title))
        header.setContentsMargins(GAP, 2, 2, 2)
        self._controls = QWidget()
        form = QFormLayout(self._controls)
        form.setContentsMargins(*[GAP] * 4)
        form.addRow(self.caption)
        for name, control in (("Along", self.distance), ("Turn", self.turn), ("Width", self.width_across)):
            form.addRow(name, control)
        form.addRow(row(self.fly, self.keep, stretched=self.fly))
        self.setWidget(body := QWidget())
        grid = QGridLayout(body)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(3)
        grid.addWidget(self.along, 0, 0)
        grid.addLayout(column := QVBoxLayout(), 0, 1)
        for view in (self.across, self.inside):
            column.addWidget(view, 1)
        grid.addWidget(self._controls, 1, 0, 1, 2)
        grid.setRowStretch(0, 1)

    def _refresh(self) -> None:
        model = self.model
        if model.is_open == self.isHidden():
            docks = self._window.findChildren(QDockWidget)
            widths = [min(DOCK_WIDTH, self._window.width() // 3) if each is self else each.width() for each in docks]
            self.setVisible(model.is_open)
            self._window.resizeDocks(docks, widths, Qt.Orientation.Horizontal)
        for each in (self._controls, self.export):
            each.setEnabled(model.straight.is_open)
        self.inside.setVisible(model.inside.is_open)
        if model.straight.is_open:
            course, unit = model.course, length_unit(model.document)
            self.distance.span = 0, course.length
            self.width_across.span = WIDTHS[0] * course.usual_width, WIDTHS[1] * course.usual_width
            self.distance.show_value(model.distance, unit)
            self.turn.show_value(model.turn, "°")
            if not self.width_across.slider.isSliderDown():
                self.width_across.show_value(model.width or course.usual_width, unit)
            self.caption.setText(model.caption)
            self.keep.setEnabled(model.section is not None)
