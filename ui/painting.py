"""Drawing the primitives of overlays and plots with Qt."""

from collections.abc import Iterable, Sequence

from qtpy.QtCore import QPointF, QRectF, QSize, Qt
from qtpy.QtGui import QColor, QLinearGradient, QPainter, QPen, QPolygonF

from volview.interaction.overlay import BLACK, HALO_WIDTH, Area, Dot, Label, Line, Primitive, Raster, Text
from volview.interaction.pointer import Pixel

from .images import as_image
from .theme import GAP


def draw(painter: QPainter, primitives: Iterable[Primitive], size: QSize) -> None:
    """Draw primitives on a widget of this size."""
    painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
    for each in primitives:
        match each:
            case Line():
                _draw_line(painter, each)
            case Dot():
                painter.setPen(QPen(QColor(each.outline), each.width))
                painter.setBrush(QColor(each.fill or Qt.GlobalColor.transparent))
                painter.drawEllipse(QPointF(each.center.x, each.center.y), each.radius, each.radius)
            case Text():
                _draw_text(painter, each, size)
            case Label():
                _draw_label(painter, each)
            case Area():
                outline = _polygon(each.points)
                box = outline.boundingRect()
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(gradient_of(each.colors, box.left(), box.right(), each.opacity))
                painter.drawPolygon(outline)
            case Raster():
                painter.drawImage(QRectF(each.corner.x, each.corner.y, each.size.x, each.size.y), as_image(each.rgba))


def gradient_of(colors: Sequence[str], left: float, right: float, opacity: float = 1) -> QLinearGradient:
    """Return a horizontal gradient of evenly spaced colours between two x coordinates."""
    gradient = QLinearGradient(left, 0, right, 0)
    for number, name in enumerate(colors):
        gradient.setColorAt(number / max(len(colors) - 1, 1), faint(name, opacity))
    return gradient


def faint(color: QColor | str, opacity: float) -> QColor:
    """Return a colour with an opacity."""
    (made := QColor(color)).setAlphaF(opacity)
    return made


def _polygon(points: Iterable[Pixel]) -> QPolygonF:
    return QPolygonF([QPointF(point.x, point.y) for point in points])


def _draw_line(painter: QPainter, line: Line) -> None:
    points = _polygon(line.points)
    for name, width, opacity in (BLACK, line.width + 2 * HALO_WIDTH, line.halo), (line.color, line.width, line.opacity):
        if opacity:
            painter.setPen(QPen(faint(name, opacity), width, j=Qt.PenJoinStyle.RoundJoin))
            painter.drawPolyline(points)


def _draw_text(painter: QPainter, text: Text, size: QSize) -> None:
    width, height = painter.fontMetrics().horizontalAdvance(text.text) + GAP, painter.fontMetrics().height() + 2
    left, top = text.position.x - text.is_centered * width / 2, text.position.y - text.is_centered * height / 2
    left, top = min(left, size.width() - width - GAP / 2), min(top, size.height() - height - GAP / 2)
    box = QRectF(max(left, 0), max(top, 0), width, height)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(0, 0, 0, 150))
    painter.drawRoundedRect(box, 3, 3)
    painter.setPen(QColor(text.color))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text.text)


def _draw_label(painter: QPainter, label: Label) -> None:
    width, height = painter.fontMetrics().horizontalAdvance(label.text) + 1, painter.fontMetrics().height()
    left = label.position.x - (width if label.align == "right" else width / 2)
    painter.setPen(faint(label.color, label.opacity))
    painter.drawText(
        QRectF(left, label.position.y - height / 2, width, height), Qt.AlignmentFlag.AlignCenter, label.text
    )
