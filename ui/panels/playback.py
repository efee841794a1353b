"""The frame slider and playback of 4D data and grid sequences."""

from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QSpinBox, QWidget

from ..controls import Slider, icon_button, label, row
from ..theme import GAP, icon
from ..views.view import View


class Playback(QWidget):
    """No frame is skipped: playing slows down when the pictures cannot keep up."""

    def __init__(self, views: list[View]) -> None:
        super().__init__()
        self._views, self._document = views, views[0].document
        self.button = icon_button("play", "Play or pause (Space)", self.toggle)
        self.slider, self._count, self.rate = Slider("The frame (comma and full stop step)"), label(), QSpinBox()
        self.rate.setRange(1, 60)
        self.rate.setValue(10)
        self.rate.setSuffix(" fps")
        self.rate.setToolTip("Frames a second")
        self.setLayout(row(self.button, self.slider, self._count, self.rate, stretched=self.slider, margin=GAP))
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._advance)
        self.rate.valueChanged.connect(lambda rate: self._timer.setInterval(1000 // rate))
        self.slider.moved.connect(self._document.set_frame)
        self._document.opened.connect(self._reset)
        self._document.changed.connect(self._follow)
        views[0].render_thread.failed.connect(self._halt)
        self.hide()

    @property
    def is_playing(self) -> bool:
        return self._timer.isActive()

    def toggle(self) -> None:
        if self.is_playing:
            self._halt()
            self._document.edit()
        else:
            self._timer.start()
            self.button.setIcon(icon("pause"))

    def step(self, frames: int, is_final: bool = True) -> None:
        if layer := self._document.sequence:
            self._document.set_frame(layer.frame + frames, is_final)

    def _halt(self) -> None:
        self._timer.stop()
        self.button.setIcon(icon("play"))

    def _advance(self) -> None:
        frames = [layer.frame for layer in self._document.scene.layers]
        shots = [view.shot for view in self._views if view.isVisible()]
        if all(shot and [layer.frame for layer in shot.scene.layers] == frames for shot in shots):
            self.step(1, is_final=False)

    def _reset(self) -> None:
        self._halt()
        self.hide()

    def _follow(self) -> None:
        layer = self._document.sequence
        self.setVisible(layer is not None)
        if layer is None and self.is_playing:
            self._halt()
        if layer:
            last = layer.volume.frames - 1
            self.slider.show_value(layer.frame, last)
            self._count.setText(f"Frame {layer.frame} of 0 to {last}")
            self._count.setMinimumWidth(self.fontMetrics().horizontalAdvance(f"Frame {last} of 0 to {last}") + GAP)
