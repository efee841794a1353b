"""What lies over a view's picture: annotations, the view's own marks, a tool's sketch, and word of a delay."""

from typing import TYPE_CHECKING

from qtpy.QtCore import QPointF, QRectF, Qt
from qtpy.QtGui import QColor, QPainter, QPaintEvent, QPen
from qtpy.QtWidgets import QWidget

from ..theme import ACCENT, GAP, TEXT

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
                self.write(painter, text, QPointF(left, self.height() / 2 - GAP))

    def write(self, painter: QPainter, text: str, place: QPointF) -> None:
        """Text on a dark plate, with its top left at a place, but inside the view."""
        width, height = painter.fontMetrics().horizontalAdvance(text) + GAP, painter.fontMetrics().height() + 2
        left = max(min(place.x(), self.width() - width - GAP / 2), 0)
        plate = QRectF(left, max(min(place.y(), self.height() - height - GAP / 2), 0), width, height)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(0, 0, 0, 150))
        painter.drawRoundedRect(plate, 3, 3)
        painter.setPen(QColor(TEXT))
        painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, text)
