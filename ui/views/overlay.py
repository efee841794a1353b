"""Drawing a frame's annotations and a viewport's overlay."""

from qtpy.QtCore import QRectF
from qtpy.QtGui import QPainter, QPaintEvent
from qtpy.QtWidgets import QWidget

from volview.interaction.viewports.viewport import Viewport

from ..painting import draw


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
            draw(painter, self._viewport.overlay(), self.size())

    def _schedule_paint(self) -> None:
        self.update()
