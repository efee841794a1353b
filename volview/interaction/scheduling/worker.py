"""Worker threads with priorities. Each channel keeps only its newest request, so stale ones are dropped."""

import itertools
import logging
import threading
import time
from collections.abc import Callable, Generator, Hashable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, TypeVar

from psygnal import Signal

from volview.errors import Cancelled, VolviewError
from volview.interaction.event_loop import EventLoop
from volview.progress import Progress
from volview.rendering.renderer import Renderer

Result = TypeVar("Result")
NEXT_STEP_SECONDS = 0.15  # within which one slice or preview is likely to be followed by another
BRIEF_SECONDS = 0.5  # from its first result, for which a picture keeps its priority


class Priority(IntEnum):
    """The order in which waiting requests run, lowest first."""

    SLICE = 0
    URGENT = 1  # brief work, which also runs between the pieces of longer work
    PREVIEW = 2
    PICTURE = 3
    DETAIL = 4  # from here on, work also makes way for previews, and waits until they and the slices rest
    THUMBNAIL = 5
    REFINEMENT = 6  # of a picture whose results keep coming for long


@dataclass(eq=False)
class _Request:
    channel: Hashable
    priority: Priority
    number: int
    work: Callable[[Progress], Iterator[Any]]
    answer: Callable[[Any], object]
    watch: Progress | None
    end: Callable[[], object] | None
    results: Iterator[Any] | None = None
    answered_at: float | None = None
    is_cancelled: bool = False


class Worker:
    """A thread that runs requests by priority, and lives only while there are any.

    Attributes:
        loop: The event loop on which all callbacks run.
        failed: Emitted with one line for the user when work raises an exception.
    """

    failed = Signal(str)

    def __init__(self, loop: EventLoop) -> None:
        self.loop = loop
        self._lock = threading.Condition()
        self._numbers = itertools.count()
        self._waiting: dict[Hashable, _Request] = {}
        self._unfinished: set[_Request] = set()  # as the event loop's thread sees them
        self._slices_until = self._steps_until = 0.0
        self._thread: threading.Thread | None = None

    @property
    def is_idle(self) -> bool:
        """Whether every request has been answered or cancelled."""
        return not self._unfinished

    def submit(
        self,
        channel: Hashable,
        work: Callable[[Progress], Result],
        answer: Callable[[Result], object],
        priority: Priority = Priority.URGENT,
        *,
        watch: Progress | None = None,
        end: Callable[[], object] | None = None,
    ) -> None:
        """Submit work in place of what waits on its channel. Work that has begun goes on, so a drag gets its frames.

        Args:
            channel: Any key. Requests with equal keys replace each other.
            work: What runs on the thread. It should call its argument often, which is when it can be interrupted.
            answer: Called with the result.
            priority: The request's place among those that wait.
            watch: Called with the progress, from 0 to 1.
            end: Called after the answer or the failure.
        """
        self.stream(channel, lambda progress: iter([work(progress)]), answer, priority, watch=watch, end=end)

    def stream(
        self,
        channel: Hashable,
        work: Callable[[Progress], Iterator[Result]],
        answer: Callable[[Result], object],
        priority: Priority,
        *,
        watch: Progress | None = None,
        end: Callable[[], object] | None = None,
    ) -> None:
        """Submit work that yields several results. Other requests get their turn between them."""
        request = _Request(channel, priority, next(self._numbers), work, answer, watch, end)
        self._unfinished.add(request)
        with self._lock:
            if replaced := self._waiting.get(channel):
                self._unfinished.discard(replaced)
            self._waiting[channel] = request
            self._lock.notify()
            if self._thread is None:
                self._thread = threading.Thread(target=self._serve, name=type(self).__name__)
                self._thread.start()

    def cancel(self, channel: Hashable) -> None:
        """Stop the channel's work at its next report of progress. None of its callbacks is called again."""
        for request in [each for each in self._unfinished if each.channel == channel]:
            request.is_cancelled = True
            self._unfinished.remove(request)
        with self._lock:
            self._waiting.pop(channel, None)
            self._lock.notify()

    def cancel_those_of(self, owner: object) -> None:
        """Cancel each channel that is a tuple which starts with `owner`."""
        for channel in {request.channel for request in self._unfinished}:
            if isinstance(channel, tuple) and channel[0] is owner:
                self.cancel(channel)

    def stop(self) -> None:
        """Cancel all work, and wait until the thread has ended."""
        for channel in {request.channel for request in self._unfinished}:
            self.cancel(channel)
        if thread := self._thread:
            thread.join()

    def _serve(self) -> None:
        while self._run_next(Priority.REFINEMENT):
            pass

    def _run_next(self, least: Priority) -> bool:
        with self._lock:
            request = min(self._waiting.values(), key=lambda each: (each.priority, each.number), default=None)
            if request is None or request.priority > least:
                if least == Priority.REFINEMENT:
                    self._thread = None
                return False
            if request.priority >= Priority.DETAIL and (pause := self._steps_until - time.monotonic()) > 0:
                self._lock.wait(pause)
                return True
            del self._waiting[request.channel]
        if not self._advance(request):
            request.results = None
            self._post(request, self._finish, request)
        if request.priority in (Priority.SLICE, Priority.PREVIEW):
            self._steps_until = time.monotonic() + NEXT_STEP_SECONDS
        return True

    def _advance(self, request: _Request) -> bool:
        """Compute one more result, and return whether the request waits again."""

        def progress(fraction: float) -> None:
            if request.watch:
                self._post(request, request.watch, fraction)
            if request.priority > Priority.URGENT:
                self._give_way(request)
            if request.is_cancelled:
                raise Cancelled("cancelled")

        try:
            request.results = results = request.results or request.work(progress)
            self._post(request, request.answer, next(results))
        except (StopIteration, Cancelled):
            return False
        except Exception as error:
            self._post(request, lambda line: self.failed.emit(line), in_one_line(error))
            return False
        with self._lock:
            if not isinstance(results, Generator) or request.is_cancelled or request.channel in self._waiting:
                return False
            request.answered_at = request.answered_at or time.monotonic()
            if request.priority == Priority.PICTURE and time.monotonic() - request.answered_at >= BRIEF_SECONDS:
                request.priority = Priority.REFINEMENT
            self._waiting[request.channel] = request
        return True

    def _give_way(self, request: _Request) -> None:
        """Run more urgent requests inside a long one, and pause the long one while the user scrolls through slices."""
        is_minor = request.priority >= Priority.DETAIL
        urgent = Priority.PREVIEW if is_minor else Priority.URGENT
        while not request.is_cancelled:
            with self._lock:
                first = min((each.priority for each in self._waiting.values()), default=Priority.REFINEMENT)
                if first > urgent:
                    pause = (self._steps_until if is_minor else self._slices_until) - time.monotonic()
                    if pause <= 0 or request.priority == Priority.PREVIEW or request.is_cancelled:
                        return
                    self._lock.wait(pause)
                    continue
            self._run_next(urgent)
            if first == Priority.SLICE:
                self._slices_until = self._steps_until

    def _post(self, request: _Request, callback: Callable[[Any], object], value: object) -> None:
        self.loop.call_soon_threadsafe(lambda: None if request.is_cancelled else callback(value))

    def _finish(self, request: _Request) -> None:
        self._unfinished.discard(request)
        if request.end:
            request.end()


class RenderThread(Worker):
    """A worker that owns a renderer.

    Args:
        loop: The event loop on which all callbacks run.
        device: The OpenCL device, as `Renderer` takes it.
    """

    def __init__(self, loop: EventLoop, device: str | int | None = None) -> None:
        super().__init__(loop)
        self.device = device

    @cached_property
    def renderer(self) -> Renderer:
        """The renderer, which only this thread's work may use."""
        return Renderer(self.device)

    def prepare(self) -> None:
        """Start the device, so that the first picture need not."""
        self.submit("device", lambda _: self.renderer, lambda _: None)


def in_one_line(error: Exception) -> str:
    """Return what the user is told of an exception. One that is not expected is logged too."""
    if isinstance(error, VolviewError):
        return str(error)
    if isinstance(error, MemoryError):
        return "there is not enough memory for this"
    logging.getLogger("volview").error("Unexpected failure", exc_info=error)
    return f"unexpected {type(error).__name__}: {error}"
