"""The window's status bar."""

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QSizePolicy, QStatusBar

from volview.interaction.readout import Readout, coarseness

from ..controls import label
from ..theme import GAP
from ..views.panes import Panes
from .status import Task


class StatusBar(QStatusBar):
    """The bar that shows the tool's hint, the state of coarse pictures, the readout and the running task."""

    def __init__(self, panes: Panes, task: Task) -> None:
        super().__init__()
        self._readout = Readout(panes.volume.document, panes.volume.render_thread)
        self._viewports = panes.viewports
        self.hint, self.detail, self.readout = label(role="quiet"), label(role="warning"), label()
        self.detail.setToolTip("This volume is too large to hold, and its detail is read from its file")
        self.detail.setContentsMargins(GAP, 0, GAP, 0)
        self.hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.readout.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.readout.setMinimumWidth(1)  # or a long text would widen the window
        self.setSizeGripEnabled(False)
        self.setContentsMargins(GAP, 0, GAP, 0)
        self.setFixedHeight(self.fontMetrics().height() + 3 * GAP // 2)
        self.addPermanentWidget(self.hint, 1)
        self.addPermanentWidget(self.detail)
        self.addPermanentWidget(self.readout)
        self.addPermanentWidget(task)
        task.hide()
        for view in panes.all_views:
            view.shown.connect(self._show_detail)
            view.viewport.scheduler.progressed.connect(self._show_detail)
        for each in panes.slice_views:
            each.viewport.hovered.connect(self._readout.point_at)
        self._readout.changed.connect(lambda line: self.readout.setText(line))

    def _show_detail(self) -> None:
        self.detail.setText(coarseness(self._viewports))
