"""The widget that shows a viewport."""

from qtpy.QtCore import QEvent, QSize, Qt, Signal
from qtpy.QtGui import QHideEvent, QImage, QKeyEvent, QMouseEvent, QResizeEvent, QShowEvent, QWheelEvent
from qtpy.QtWidgets import QApplication, QWidget

from volview.interaction.pointer import Button, Cursor
from volview.interaction.scheduling.frames import Frame
from volview.interaction.viewports.viewport import Viewport

from ..events import CURSORS, NOTCH, button_of, key_of, modifiers_of, position_of
from .overlay import Overlay
from .screens import new_screen


class View(QWidget):
    """A widget that forwards input to a viewport, and draws its frames and overlay.

    Attributes:
        viewport: The model, which decides what input does.
        document: The viewport's document.
        render_thread: The viewport's render thread.
        shown: Emitted when a new frame has been put on the screen.
        double_clicked: Emitted on a double click with the left button, unless the tool uses it.
    """

    shown = Signal()
    double_clicked = Signal()

    def __init__(self, viewport: Viewport, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.viewport, self.document, self.render_thread = viewport, viewport.document, viewport.render_thread
        self._screen, self._overlay = new_screen(self), Overlay(viewport, self)
        for child in (self._screen, self._overlay):
            child.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.WheelFocus)
        self.setMinimumSize(96, 64)
        viewport.gestures.drag_threshold = QApplication.startDragDistance() / 2
        viewport.cursor_changed.connect(self._show_cursor)
        viewport.scheduler.frame_changed.connect(self._follow_frame)
        viewport.scheduler.preview_finished.connect(self._paint_now)
        self.destroyed.connect(lambda *_: viewport.close())

    @property
    def image(self) -> QImage:
        """The picture on the screen, without annotations and overlay."""
        return self._screen.image

    def show_frame(self, frame: Frame) -> None:
        """Put a frame on the screen."""
        self._screen.show_image(frame.encoded.image)
        self._overlay.update()
        self.shown.emit()

    def sizeHint(self) -> QSize:
        return QSize(512, 512)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DevicePixelRatioChange:
            self._resize_viewport()
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        for child in (self._screen, self._overlay):
            child.setGeometry(self.rect())
        self._resize_viewport()

    def showEvent(self, event: QShowEvent) -> None:
        self._resize_viewport()
        self.viewport.show()

    def hideEvent(self, event: QHideEvent) -> None:
        self.viewport.hide()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.viewport.gestures.press(position_of(event), button_of(event), modifiers_of(event))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.viewport.gestures.move(position_of(event))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.viewport.gestures.release(position_of(event), button_of(event))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if button_of(event) is not Button.LEFT:
            self.mousePressEvent(event)
        elif not self.viewport.gestures.double_click(position_of(event)):
            self.double_clicked.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.viewport.wheel(position_of(event), event.angleDelta().y() / NOTCH, modifiers_of(event))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.setAccepted(self.viewport.gestures.press_key(key_of(event)))

    def _resize_viewport(self) -> None:
        self.viewport.resize(self.width(), self.height(), self.devicePixelRatioF())

    def _follow_frame(self, frame: Frame | None) -> None:
        if frame:
            self.show_frame(frame)
        else:
            self._screen.show_image(QImage())

    def _show_cursor(self, cursor: Cursor) -> None:
        self.setCursor(CURSORS[cursor])

    def _paint_now(self) -> None:
        self.repaint()
