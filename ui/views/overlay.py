"""Drawing a frame's annotations and a viewport's overlay."""

from qtpy.QtCore import QPointF, QRectF, Qt
from qtpy.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from qtpy.QtWidgets import QWidget

from volview.interaction.overlay import BLACK, HALO_WIDTH, Dot, Line, Text
from volview.interaction.viewports.viewport import Viewport

from ..theme import GAP


class Overlay(QWidget):
    """A transparent widget over a view's picture, which draws at the screen's resolution whatever the picture's."""

    def __init__(self, viewport: Viewport, parent: QWidget) -> None:
        super().__init__(parent)
        self._viewport = viewport
        viewport.overlay_changed.connect(self._schedule_paint)

    def paintEvent(self, event: QPaintEvent) -> None:
        frame, ratio = self._viewport.frame, self.devicePixelRatioF()
        with QPainter(self) as painter:
            for x, y, sprite in frame.encoded.sprites if frame and frame.size == self._viewport.pixel_size else ():
                painter.drawImage(QRectF(x / ratio, y / ratio, sprite.width() / ratio, sprite.height() / ratio), sprite)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for primitive in self._viewport.overlay():
                if isinstance(primitive, Line):
                    _draw_line(painter, primitive)
                elif isinstance(primitive, Dot):
                    _draw_dot(painter, primitive)
                else:
                    self._draw_text(painter, primitive)

    def _schedule_paint(self) -> None:
        self.update()

    def _draw_text(self, painter: QPainter, text: Text) -> None:
        width, height = painter.fontMetrics().horizontalAdvance(text.text) + GAP, painter.fontMetrics().height() + 2
        left, top = text.position.x - text.is_centered * width / 2, text.position.y - text.is_centered * height / 2
        left, top = min(left, self.width() - width - GAP / 2), min(top, self.height() - height - GAP / 2)
        box = QRectF(max(left, 0), max(top, 0), width, height)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(0, 0, 0, 150))
        painter.drawRoundedRect(box, 3, 3)
        painter.setPen(QColor(text.color))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text.text)


def _draw_line(painter: QPainter, line: Line) -> None:
    points = QPolygonF([QPointF(point.x, point.y) for point in line.points])
    for name, width, opacity in (BLACK, line.width + 2 * HALO_WIDTH, line.halo), (line.color, line.width, line.opacity):
        if opacity:
            (color := QColor(name)).setAlphaF(opacity)
            painter.setPen(QPen(color, width, j=Qt.PenJoinStyle.RoundJoin))
            painter.drawPolyline(points)


def _draw_dot(painter: QPainter, dot: Dot) -> None:
    painter.setPen(QPen(QColor(dot.outline), dot.width))
    painter.setBrush(QColor(dot.fill or Qt.GlobalColor.transparent))
    painter.drawEllipse(QPointF(dot.center.x, dot.center.y), dot.radius, dot.radius)
