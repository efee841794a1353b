"""The schedulers, which decide when a viewport's frames are rendered: a quick one first, and better ones at rest."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace

from psygnal import Signal

from volview.interaction.event_loop import Timer
from volview.interaction.scheduling.frames import Encoder, Frame, RenderRequest
from volview.interaction.scheduling.passes import Previewer, quick_slice, refinements
from volview.interaction.scheduling.quality import QUALITIES
from volview.interaction.scheduling.worker import Priority, RenderThread
from volview.progress import Progress

OVERDUE_SECONDS = 0.5  # a new program or mask takes seconds, and the user should know why nothing happens
REST_SECONDS = 0.18  # a drag that pauses for this long is refined


class FrameScheduler(ABC):
    """The source of one viewport's frames.

    Args:
        thread: The thread that renders them.
        encode: What fills each frame's `encoded`.

    Attributes:
        frame: The newest frame, if there is one.
        progress: How far the refinement is, from 0 to 1, or None if none is under way.
        is_overdue: Whether a frame has been awaited for `OVERDUE_SECONDS`.
        frame_changed: Emitted with the new `frame`.
        progressed: Emitted when `progress` has been set.
        overdue_changed: Emitted when `is_overdue` changes.
        preview_finished: Emitted just before a refinement takes every core, as the last chance to paint at once.
    """

    frame_changed = Signal(object)
    progressed = Signal()
    overdue_changed = Signal()
    preview_finished = Signal()

    def __init__(self, thread: RenderThread, encode: Encoder | None = None) -> None:
        self.frame: Frame | None = None
        self.progress: float | None = None
        self.is_overdue = False
        self._thread, self._encode = thread, encode
        self._requested: RenderRequest | None = None
        self._overdue_timer = Timer(thread.loop, OVERDUE_SECONDS, lambda: self._set_overdue(True))

    @abstractmethod
    def request(self, request: RenderRequest, is_final: bool) -> bool:
        """Have a picture rendered unless it equals the last one requested, and return whether it is new.

        Args:
            request: The picture.
            is_final: False while a drag goes on, so that more requests are likely.
        """

    def stop(self) -> None:
        """Cancel all rendering but keep the frame. The next request counts as new."""
        self._thread.cancel_those_of(self)
        self._requested = None
        self._end_refining()

    def clear(self) -> None:
        """Cancel all rendering and drop the frame."""
        self.frame = None
        self.stop()
        self.frame_changed.emit(None)

    def _encoded(self, frame: Frame) -> Frame:
        return replace(frame, encoded=self._encode(frame)) if self._encode else frame

    def _show(self, frame: Frame) -> None:
        self._stop_waiting()
        self.frame = frame
        self.frame_changed.emit(frame)

    def _refine(self, request: RenderRequest, samples: int, priority: Priority) -> None:
        thread = self._thread
        self._stop_refining()
        self._set_progress(0)
        thread.stream(
            (self, "refinement"),
            lambda progress: (self._encoded(each) for each in refinements(thread.renderer, request, samples, progress)),
            self._show,
            priority,
            watch=self._set_progress,
            end=self._end_refining,
        )

    def _stop_refining(self) -> None:
        self._thread.cancel((self, "refinement"))
        self._set_progress(None)

    def _end_refining(self) -> None:
        self._stop_refining()
        self._stop_waiting()

    def _set_progress(self, fraction: float | None) -> None:
        self.progress = fraction
        self.progressed.emit()

    def _start_waiting(self) -> None:
        if not self._overdue_timer.is_active:
            self._overdue_timer.start()

    def _stop_waiting(self) -> None:
        self._overdue_timer.stop()
        self._set_overdue(False)

    def _set_overdue(self, is_overdue: bool) -> None:
        if is_overdue != self.is_overdue:
            self.is_overdue = is_overdue
            self.overdue_changed.emit()


class VolumeScheduler(FrameScheduler):
    """The 3D view's scheduler. Each new request gets a preview, and the last is refined once it is final or rests.

    Attributes:
        quality: How far frames are refined. A change takes effect with the next request.
    """

    def __init__(self, thread: RenderThread, encode: Encoder | None = None) -> None:
        super().__init__(thread, encode)
        self.quality = QUALITIES["Good"]
        self._previewer = Previewer()
        self._awaits_preview = False
        self._is_final = True
        self._refined_to: int | None = None  # samples
        self._rest_timer = Timer(thread.loop, REST_SECONDS, self._refine_requested)

    def request(self, request: RenderRequest, is_final: bool) -> bool:
        self._is_final = is_final
        if is_new := request != self._requested:
            self._preview(request)
        elif is_final and not self._awaits_preview:
            self._refine_requested()
        return is_new

    def stop(self) -> None:
        super().stop()
        self._awaits_preview = False
        self._rest_timer.stop()

    def _preview(self, request: RenderRequest) -> None:
        self._requested, self._refined_to, self._awaits_preview = request, None, True
        self._rest_timer.stop()
        self._start_waiting()
        self._stop_refining()
        previewer, thread, is_blank = self._previewer, self._thread, self.frame is None

        def frames(progress: Progress) -> Iterator[Frame]:
            if is_blank:
                return (self._encoded(each) for each in previewer.first_frames(thread.renderer, request, progress))
            return iter([self._encoded(previewer.render(thread.renderer, request, progress))])

        def show(frame: Frame) -> None:
            self._show(frame)
            if frame.request is not request:
                self._set_overdue(True)  # so that a plainer picture is not taken for the answer

        thread.stream((self, "preview"), frames, show, Priority.PREVIEW, end=lambda: self._after_preview(request))

    def _after_preview(self, request: RenderRequest) -> None:
        if request is not self._requested:
            self._start_waiting()
            return
        self._awaits_preview = False
        self._stop_waiting()
        if not (self.frame and self.frame.request == request):
            return  # the preview failed, and so would the refinement
        if self._is_final:
            self.preview_finished.emit()
            self._refine_requested()
        else:
            self._rest_timer.start()

    def _refine_requested(self) -> None:
        if (request := self._requested) and (samples := self.quality.samples(request.scene)) != self._refined_to:
            self._refined_to = samples
            self._start_waiting()
            self._refine(request, samples, Priority.PICTURE)


class SliceScheduler(FrameScheduler):
    """A slice's scheduler. Each new request is rendered at once, and again with full detail if it lacked that."""

    def request(self, request: RenderRequest, is_final: bool) -> bool:
        if request == self._requested:
            return False
        self._requested, was_sharp = request, bool(self.frame and self.frame.is_sharp)
        self._stop_refining()
        self._start_waiting()
        self._thread.submit(
            (self, "slice"),
            lambda _: self._encoded(quick_slice(self._thread.renderer, request, tries_detail=was_sharp)),
            self._show_and_refine,
            Priority.SLICE,
            end=self._stop_waiting,
        )
        return True

    def _show_and_refine(self, frame: Frame) -> None:
        self._show(frame)
        if not frame.is_sharp and frame.request is self._requested:
            self._refine(frame.request, 1, Priority.DETAIL)
