"""Work that is too slow for the UI thread."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from qtpy.QtCore import QObject, QTimer, Signal

from volview.errors import VolviewError

_POOL = ThreadPoolExecutor(2, "volview-editor")


class Background(QObject):
    """Runs one job at a time and answers only the newest. It polls, so no other thread ever touches Qt."""

    done = Signal(object)
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._running: Future[Any] | None = None
        self._next: Callable[[], Any] | None = None
        self._timer = QTimer(self)
        self._timer.setInterval(8)
        self._timer.timeout.connect(self._poll)

    def run(self, job: Callable[[], Any]) -> None:
        self._next = job
        self._timer.start()
        self._poll()

    def _poll(self) -> None:
        if self._running and not self._running.done():
            return
        if self._next:
            self._running, self._next = _POOL.submit(self._next), None
            return
        finished, self._running = self._running, None
        self._timer.stop()
        if finished:
            try:
                result = finished.result()
            except VolviewError as error:
                self.failed.emit(str(error))
            else:
                self.done.emit(result)
