"""How the plots look. Every colour but the function's own comes from the palette."""

import numpy as np
from qtpy.QtCore import QLineF, QPointF, QRectF, Qt
from qtpy.QtGui import QBrush, QColor, QLinearGradient, QPainter, QPalette, QPen, QPolygonF

from volview.interaction.transfer.axes import Axes, Floats, Rect
from volview.interaction.transfer.points import Points
from volview.scene.curves import Curve, evaluated
from volview.volume.histograms import GradientHistogram, ValueHistogram

from ..images import as_image

STRIP_ROOM = 28  # under the curve, for the colour stops
_MOST_HANDLES = 300
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def as_qt(rect: Rect) -> QRectF:
    """Return a rectangle as Qt's type."""
    return QRectF(rect.left, rect.top, rect.width, rect.height)


def gradient_of(colors: Floats, left: float, right: float, alpha: float = 1) -> QLinearGradient:
    """Return a horizontal gradient of evenly spaced colours between two x coordinates."""
    gradient = QLinearGradient(left, 0, right, 0)
    for at, (red, green, blue) in zip(np.linspace(0, 1, len(colors)), colors.clip(0, 1).tolist(), strict=True):
        gradient.setColorAt(at, QColor.fromRgbF(red, green, blue, alpha))
    return gradient


def draw_frame(painter: QPainter, axes: Axes, palette: QPalette, units: str, has_strip: bool) -> None:
    """Draw the plot's background, grid and axis labels. `has_strip` leaves room for the colour stops."""
    area, metrics = as_qt(axes.area), painter.fontMetrics()
    painter.fillRect(area, palette.base())
    grid, ink, line = faint(palette.text(), 0.08), faint(palette.windowText(), 0.65), metrics.height()
    for fraction in axes.fraction_ticks():
        y = float(axes.y(fraction))
        painter.setPen(grid)
        painter.drawLine(QLineF(area.left(), y, area.right(), y))
        painter.setPen(ink)
        painter.drawText(QRectF(0, y - line / 2, area.left() - 7, line), _RIGHT, f"{fraction:g}")
    labels = QRectF(0, area.bottom() + (STRIP_ROOM if has_strip else 5), area.right() + 6, line)
    painter.drawText(labels, _RIGHT, units)
    end = labels.right() - (metrics.horizontalAdvance(units) + 6 if units else 0)
    widest = max(metrics.horizontalAdvance(_tick_text(value, axes)) for value in [0, *axes.value_ticks(40)])
    for value in axes.value_ticks(max(widest + 12, 40)):
        x, text = float(axes.x(value)), _tick_text(value, axes)
        painter.setPen(grid)
        painter.drawLine(QLineF(x, area.top(), x, area.bottom()))
        if x + metrics.horizontalAdvance(text) / 2 <= end:
            painter.setPen(ink)
            painter.drawText(QRectF(x - 60, labels.top(), 120, line), Qt.AlignmentFlag.AlignCenter, text)


def draw_values(painter: QPainter, axes: Axes, palette: QPalette, histogram: ValueHistogram) -> None:
    """Draw a histogram of values, with a logarithmic height."""
    edges, counts = histogram.binned(axes.low, axes.high, max(int(axes.area.width / 2), 1), axes.is_logarithmic)
    heights = np.log1p(counts) / np.log1p(counts.max(initial=1)) * 0.95 * axes.area.height
    outline = polygon(np.repeat(axes.x(edges), 2), axes.area.bottom - np.pad(np.repeat(heights, 2), 1))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(faint(palette.text(), 0.2))
    painter.drawPolygon(outline)


def draw_gradients(painter: QPainter, axes: Axes, palette: QPalette, histogram: GradientHistogram, units: str) -> None:
    """Draw a 2D histogram with gradients across and values upward, where a boundary is an arch on its side."""
    area, counts = as_qt(axes.area), histogram.counts[::-1]
    rgba = np.empty((*counts.shape, 4), np.uint8)
    ink = palette.text().color()
    rgba[..., :3] = ink.red(), ink.green(), ink.blue()
    rgba[..., 3] = 210 * (np.log1p(counts) / np.log1p(counts.max(initial=1))) ** 0.6
    left, right = axes.x([0, histogram.steepest])
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawImage(QRectF(left, area.top(), right - left, area.height()), as_image(rgba))
    painter.setPen(faint(palette.text(), 0.65))
    upright = Axes(Rect(0, 0, area.height(), 1), *histogram.values, 1)
    line = painter.fontMetrics().height()
    for value in upright.value_ticks(2 * line):
        label = QRectF(area.left(), area.bottom() - float(upright.x(value)) - line / 2, area.width() - 4, line)
        if area.contains(label):
            painter.drawText(label, _RIGHT, f"{value:.6g} {units}".strip())


def draw_curve(painter: QPainter, axes: Axes, palette: QPalette, curve: Curve, colors: Curve | None) -> None:
    """Draw the curve and the area under it, and the strip of its colours if it has any."""
    area, places = as_qt(axes.area), axes.scale.spread(max(int(axes.area.width / 2), 2))
    inside = curve[(curve[:, 0] > axes.low) & (curve[:, 0] < axes.high)]
    rows = np.vstack([inside[:: len(inside) // _MOST_HANDLES + 1], evaluated(curve, places)])
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    x, y = axes.x(rows[:, 0]), axes.y(rows[:, 1])
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    if colors is None:
        painter.setBrush(faint(palette.highlight(), 0.14))
    else:
        shades = evaluated(colors, places)[:, 1:]
        painter.setBrush(gradient_of(shades, area.left(), area.right()))
        painter.drawRoundedRect(as_qt(axes.strip), 2, 2)
        painter.setBrush(gradient_of(shades, area.left(), area.right(), 0.45))
    painter.drawPolygon(polygon(np.pad(x, 1, "edge"), np.pad(y, 1, constant_values=area.bottom())))
    painter.setPen(QPen(palette.text(), 1.5))
    painter.drawPolyline(polygon(x, y))


def draw_handles(painter: QPainter, axes: Axes, palette: QPalette, handles: Floats, points: Points) -> None:
    """Draw a track's points at the pixels in `handles`: circles on the curve, and bars for colour stops."""
    shown = np.flatnonzero(np.abs(handles[:, 0] - (axes.area.left + axes.area.right) / 2) <= axes.area.width / 2 + 1)
    for index in sorted(shown[:: len(shown) // _MOST_HANDLES + 1], key=lambda index: points.selected[index]):
        (x, y), (_, *channels), is_selected = handles[index], points.rows[index], points.selected[index]
        if len(channels) == 1:
            painter.setPen(QPen(palette.text(), 1.5))
            painter.setBrush(palette.highlight() if is_selected else palette.base())
            radius = 5.0 if is_selected else 3.5
            painter.drawEllipse(QPointF(x, y), radius, radius)
            continue
        painter.setBrush(QColor.fromRgbF(*channels[:3]))
        for pen in QPen(palette.base(), 4), QPen(palette.highlight(), 2.5) if is_selected else QPen(palette.text(), 1):
            painter.setPen(pen)
            painter.drawRoundedRect(QRectF(x - 3.5, y - 8.5, 7, 17), 2, 2)


def draw_band(painter: QPainter, palette: QPalette, band: Rect) -> None:
    """Draw the rectangle that is being dragged around points."""
    painter.setPen(palette.highlight().color())
    painter.setBrush(faint(palette.highlight(), 0.15))
    painter.drawRect(as_qt(band))


def _tick_text(value: float, axes: Axes) -> str:
    return f"{value:.4g}" if axes.is_logarithmic and axes.high > 2 * axes.low else f"{value:.10g}"


def faint(brush: QBrush, alpha: float) -> QColor:
    """Return a brush's colour with an opacity."""
    color = QColor(brush.color())
    color.setAlphaF(alpha)
    return color


def polygon(x: Floats, y: Floats) -> QPolygonF:
    """Return the polygon through pixels."""
    return QPolygonF([QPointF(*point) for point in zip(x.tolist(), y.tolist(), strict=True)])
