"""A measurement that a worker keeps up to date while what it is asked of changes."""

import time
from collections.abc import Callable
from typing import Generic, TypeVar

from volview.errors import Cancelled, VolviewError
from volview.interaction.measures.wording import sentence
from volview.interaction.scheduling.worker import Priority, Worker
from volview.progress import Progress

Answer = TypeVar("Answer")
PATIENCE = 0.4  # seconds for which the last answer may stand in for the next


def or_message(work: Callable[[], Answer]) -> Answer | str:
    """Return the result of `work`, or the message of a `VolviewError` that it raises."""
    try:
        return work()
    except Cancelled:
        raise
    except VolviewError as error:
        return str(error)


class Question(Generic[Answer]):
    """One question at a time, whose answers come in order. One that is out of date is never shown for long.

    Args:
        worker: The thread that answers.
        priority: Its place among that thread's work.
        changed: Called when an attribute has changed.

    Attributes:
        answer: The newest answer, if there is one.
        note: Why there is none: the message of a failure, or how far slow work has come.
    """

    def __init__(self, worker: Worker, priority: Priority, changed: Callable[[], object]) -> None:
        self.answer: Answer | None = None
        self.note = ""
        self._worker, self._priority, self._changed = worker, priority, changed
        self._subject: object = None
        self._details: object = None
        self._waits_since: float | None = None

    def ask(self, subject: object, details: object, work: Callable[[Progress], Answer], is_final: bool) -> None:
        """Run `work`, unless it was last asked of the same subject and details.

        Args:
            subject: What is measured, which is not None. When it changes, the last answer goes at once.
            details: All else that the answer depends on. When they change, the last answer stays until the next.
            work: Returns the answer, which is not text, or raises `VolviewError`.
            is_final: Whether work that has begun is cancelled. During a drag it goes on, so that answers keep coming.
        """
        if (subject, details) == (self._subject, self._details):
            return
        if subject != self._subject:
            self.drop()
        if is_final:
            self._worker.cancel(self)
        self._subject, self._details = subject, details
        self._waits_since = self._waits_since or time.monotonic()
        self._worker.submit(
            self, lambda progress: or_message(lambda: work(progress)), self._take, self._priority, watch=self._watch
        )

    def drop(self) -> None:
        """Forget the question and its answer."""
        self._worker.cancel(self)
        self._subject = self._details = self._waits_since = None
        self._show(None, "")

    def _take(self, result: Answer | str) -> None:
        self._waits_since = None
        if isinstance(result, str):
            self._show(None, sentence(result))
        else:
            self._show(result, "")

    def _watch(self, fraction: float) -> None:
        self._waits_since = self._waits_since or time.monotonic()
        if time.monotonic() - self._waits_since > PATIENCE:
            self._show(None, f"Measuring… {fraction:.0%}")

    def _show(self, answer: Answer | None, note: str) -> None:
        if answer is not self.answer or note != self.note:
            self.answer, self.note = answer, note
            self._changed()
