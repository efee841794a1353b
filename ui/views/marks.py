"""What lies over a view's picture: annotations, the view's own marks, a tool's sketch, and word of a delay."""

from typing import TYPE_CHECKING

from qtpy.QtCore import QPointF, QRectF
from qtpy.QtGui import QColor, QPainter, QPaintEvent, QPen
from qtpy.QtWidgets import QWidget

from ..theme import ACCENT, GAP

if TYPE_CHECKING:
    from .view import View


class Marks(QWidget):
    """Drawn at the screen's resolution, whatever the picture's."""

    def __init__(self, view: "View") -> None:
        super().__init__(view)
        self._view = view

    def paintEvent(self, event: QPaintEvent) -> None:
        view = self._view
        with QPainter(self) as painter:
            ratio = self.devicePixelRatioF()
            for x, y, sprite in view.shot.sprites if view.shot and view.shot.size == view.pixel_size else ():
                painter.drawImage(QRectF(x / ratio, y / ratio, sprite.width() / ratio, sprite.height() / ratio), sprite)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if view.shot:
                view.paint_marks(painter)
            if view.sketch is not None:
                for pen in (QPen(QColor(0, 0, 0, 160), 3.5), QPen(QColor(ACCENT), 1.5)):
                    painter.strokePath(view.sketch, pen)
            if view.is_overdue:
                text = "Preparing the picture…"
                left = (self.width() - painter.fontMetrics().horizontalAdvance(text) - GAP) / 2
                view.write(painter, text, QPointF(left, self.height() / 2 - GAP))
