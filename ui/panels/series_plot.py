"""The widget that draws a profile or a time curve."""

import numpy as np
from qtpy.QtCore import QEvent, QLineF, QPointF, QRectF, Qt
from qtpy.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from qtpy.QtWidgets import QWidget

from volview.annotations.number_format import ticks_on
from volview.interaction.document import Document
from volview.interaction.measures.plot import Plot

from ..painting import faint
from ..theme import GAP

LINES_HIGH = 14
MOST_DOTS = 40
_Align = Qt.AlignmentFlag


class SeriesPlot(QWidget):
    """A plot that tells the value under the pointer. A click or a drag goes to that place or frame."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.plot: Plot | None = None
        self._pointed: float | None = None  # a fraction of the width
        self.setMouseTracking(True)
        self.setFixedHeight(LINES_HIGH * self.fontMetrics().height())
        self.setAccessibleName("The plot of the selected markup")

    def show_plot(self, plot: Plot | None) -> None:
        """Draw a plot, or nothing."""
        self.plot = plot
        self.update()

    def area(self, plot: Plot) -> QRectF:
        """Return the rectangle inside the axes."""
        metrics = self.fontMetrics()
        widths = [metrics.horizontalAdvance(text) for _, text in [(0, "0000"), *ticks_on(plot.scales[1])]]
        return QRectF(self.rect()).adjusted(max(widths) + GAP, 1.6 * metrics.height(), -GAP, -2.3 * metrics.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (plot := self.plot) or not self._document.is_open:
            return
        area, palette, (across, upward) = self.area(plot), self.palette(), plot.scales
        x = area.left() + area.width() * across.fraction(plot.series.x)
        y = area.bottom() - area.height() * upward.fraction(plot.series.y)
        marked = plot.shown_sample(self._document) if self._pointed is None else plot.sample_at(self._pointed)
        with QPainter(self) as painter:
            self._draw_axes(painter, plot, plot.series.y_title if marked is None else plot.reading(marked))
            if marked is not None:
                painter.setPen(faint(palette.text().color(), 0.5))
                painter.drawLine(QLineF(x[marked], area.top(), x[marked], area.bottom()))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(palette.link(), 1.5))
            painter.setBrush(palette.link())
            known = np.flatnonzero(~np.isnan(y))
            for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1):
                painter.drawPolyline([*map(QPointF, x[run].tolist(), y[run].tolist())])
                for sample in run if len(run) == 1 or (plot.path is None and len(x) <= MOST_DOTS) else ():
                    painter.drawEllipse(QPointF(x[sample], y[sample]), 1.5, 1.5)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point(event, is_pressed=bool(event.buttons() & Qt.MouseButton.LeftButton))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._point(event, is_pressed=event.button() == Qt.MouseButton.LeftButton, is_final=True)

    def leaveEvent(self, event: QEvent) -> None:
        self._pointed = None
        self.update()

    def _point(self, event: QMouseEvent, is_pressed: bool, is_final: bool = False) -> None:
        if plot := self.plot:
            area = self.area(plot)
            self._pointed = (event.position().x() - area.left()) / area.width()
            if is_pressed:
                plot.go_to(self._document, plot.sample_at(self._pointed), is_final)
            self.update()

    def _draw_axes(self, painter: QPainter, plot: Plot, heading: str) -> None:
        area, palette, (across, upward) = self.area(plot), self.palette(), plot.scales
        grid, ink = faint(palette.text().color(), 0.08), faint(palette.windowText().color(), 0.65)
        line = self.fontMetrics().height()
        painter.fillRect(area, palette.base())
        labels = [
            (QRectF(0, 0, self.width(), line), _Align.AlignLeft, heading),
            (QRectF(area.left(), self.height() - line, area.width(), line), _Align.AlignHCenter, plot.series.x_title),
        ]
        painter.setPen(grid)
        for value, text in ticks_on(upward):
            y = area.bottom() - area.height() * float(upward.fraction(value))
            painter.drawLine(QLineF(area.left(), y, area.right(), y))
            labels.append((QRectF(0, y - line / 2, area.left() - GAP / 2, line), _Align.AlignRight, text))
        for value, text in ticks_on(across):
            if value.is_integer() or plot.series.x_title != "frame":
                x, width = (
                    area.left() + area.width() * float(across.fraction(value)),
                    self.fontMetrics().size(0, text).width(),
                )
                painter.drawLine(QLineF(x, area.top(), x, area.bottom()))
                left = min(x - width / 2, self.width() - width)
                labels.append((QRectF(left, area.bottom() + 3, width + 1, line), _Align.AlignLeft, text))
        painter.setPen(ink)
        for place, alignment, text in labels:
            painter.drawText(place, alignment, text)
