"""The widget that shows a curve editor."""

from qtpy.QtCore import QEvent, QSize, Qt
from qtpy.QtGui import QKeyEvent, QKeySequence, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from qtpy.QtWidgets import QSizePolicy, QWidget

from volview.interaction.pointer import Button
from volview.interaction.transfer.curve_editor import OWN_KEYS
from volview.interaction.transfer.drawing import PlotStyle, drawing_of, lay_out
from volview.interaction.transfer.pages import GradientPage, ValuePage

from ..events import CURSORS, NOTCH, button_of, key_of, modifiers_of, position_of
from ..painting import draw


class CurvePlot(QWidget):
    """A widget that draws a page of the editor, and forwards input to its `CurveEditor`, which is the `model`."""

    def __init__(self, page: ValuePage | GradientPage) -> None:
        super().__init__()
        self._page, self.model = page, page.plot
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setMinimumSize(200, 150)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.model.redraw_wanted.connect(self._redraw)

    def sizeHint(self) -> QSize:
        return QSize(300, 200)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def paintEvent(self, event: QPaintEvent) -> None:
        self._lay_out()  # the font may have changed
        with QPainter(self) as painter:
            draw(painter, drawing_of(self._page, self._style), self.size())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.model.press(position_of(event), button_of(event), modifiers_of(event))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if button_of(event) is Button.LEFT:
            self.model.double_click(position_of(event), modifiers_of(event))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.model.move(position_of(event), modifiers_of(event))
        if cursor := self.model.cursor_at(position_of(event)):
            self.setCursor(CURSORS[cursor])

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not event.buttons():
            self.model.release(position_of(event), modifiers_of(event))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.model.wheel(position_of(event), event.angleDelta().y() / NOTCH, event.angleDelta().x() / NOTCH)

    def event(self, event: QEvent) -> bool:
        # While the plot has the focus, its keys come before the window's shortcuts.
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride and key_of(event) in OWN_KEYS:
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.SelectAll):
            self.model.select_all()
        elif not self.model.press_key(key_of(event), modifiers_of(event)):
            super().keyPressEvent(event)

    def _redraw(self) -> None:
        self._lay_out()  # colour stops need room, and may have just come
        self.update()

    @property
    def _style(self) -> PlotStyle:
        """The widget's own font and palette, as another program may embed it."""
        metrics, palette = self.fontMetrics(), self.palette()
        colors = (brush.color().name() for brush in (palette.base(), palette.text(), palette.highlight()))
        return PlotStyle(metrics.horizontalAdvance, metrics.height(), *colors)

    def _lay_out(self) -> None:
        lay_out(self.model, self.width(), self.height(), self._style)
