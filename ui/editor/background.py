"""The editor's work that is too slow for the UI thread."""

from collections.abc import Callable
from functools import cache

from qtpy.QtCore import QCoreApplication, QObject, Signal

from volview.errors import VolviewError

from ..workers import Worker


class Background(QObject):
    """Answers only the newest job, and none once its parent is gone."""

    done = Signal(object)
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._channel = _worker().key_for(self), "job"

    def run(self, job: Callable[[], object]) -> None:
        def attempt(_: object) -> object:
            try:
                return job()
            except VolviewError as error:
                return error

        _worker().cancel(self._channel)
        _worker().submit(self._channel, attempt, self._tell)

    def _tell(self, result: object) -> None:
        if isinstance(result, VolviewError):
            self.failed.emit(str(result))
        else:
            self.done.emit(result)


@cache
def _worker() -> Worker:
    return Worker(QCoreApplication.instance())
