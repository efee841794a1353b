"""A viewport as a browser shows it: its input, and which of its pixels have still to be sent."""

import asyncio
import math
from collections.abc import Callable

import numpy as np

from volview.interaction.event_loop import Timer
from volview.interaction.pointer import Button, Cursor
from volview.interaction.scheduling.frames import Frame
from volview.interaction.viewports.slice import SliceViewport
from volview.interaction.viewports.touches import Touches
from volview.interaction.viewports.viewport import Viewport
from volview.web.link import Cargo, Grade
from volview.web.messages import Input, Resize
from volview.web.packets import Json, lossless, lossy, marks

MOST_PIXELS = 2**23  # of a pane; a larger one is rendered at a lower resolution
REST_SECONDS = 0.2  # after which a finished frame is sent again without loss
BAND_PIXELS = 2**17  # a lossless picture goes in bands, so that a new drag never waits for all of it


class Pane:
    """One viewport of a page. Only its newest frame is ever sent, so a slow link drops frames and does not lag.

    Args:
        name: What the browser calls it.
        viewport: The model, whose frames have the annotations that may be sent as their `encoded`.
        wake: Called when there may be something new to send.
    """

    def __init__(self, name: str, viewport: Viewport, wake: Callable[[], object]) -> None:
        self.name, self.viewport, self._wake = name, viewport, wake
        self._touches = Touches(viewport)
        self._has_size = False
        self._cursor: Cursor = viewport.tool.cursor
        self._sent: Frame | None = None
        self._exact_rows = 0  # of that frame, from the top
        self._has_new_marks = False
        self._rest = Timer(viewport.render_thread.loop, REST_SECONDS, wake)
        viewport.scheduler.frame_changed.connect(self._note_frame)
        viewport.overlay_changed.connect(self._note_marks)
        viewport.cursor_changed.connect(self._note_cursor)

    @property
    def cargo(self) -> Cargo | None:
        """The kind of picture that waits to be sent, if one does."""
        frame = self.viewport.frame
        if frame is None or not self.viewport.is_visible:
            return None
        if frame is not self._sent:
            return "lossy"
        is_at_rest = not self._rest.is_active and self.viewport.scheduler.progress is None
        return "lossless" if is_at_rest and self._exact_rows < len(frame.pixels) else None

    def resize(self, message: Resize) -> None:
        """Take the size that the browser gives the pane."""
        self._has_size = message.width > 0 and message.height > 0
        if self._has_size:
            ratio = min(message.ratio, math.sqrt(MOST_PIXELS / (message.width * message.height)))
            least = 1 / min(message.width, message.height)
            self.viewport.resize(
                message.width, message.height, max(min(ratio, 16_000 / max(message.width, message.height)), least)
            )
        self.set_watched(True)

    def set_watched(self, is_watched: bool) -> None:
        """Say whether the browser still listens. If it does not, nothing is rendered for it."""
        if is_watched and self._has_size:
            if not self.viewport.is_visible:
                self.viewport.show()
        elif self.viewport.is_visible:
            self._touches.abandon()
            self.viewport.hide()

    def handle(self, event: Input) -> bool:
        """Pass input to the viewport. Return False for a key or a double click that it does not use."""
        viewport, gestures, position, finger = self.viewport, self.viewport.gestures, event.position, event.finger
        match event.type:
            case "key":
                return gestures.press_key(event.key)
            case "double" if event.pressed is Button.LEFT:
                return gestures.double_click(position)
            case "press" | "double" if finger is None:
                gestures.press(position, event.pressed, event.modifiers)
            case "press" | "move" | "release" if finger is not None:
                getattr(self._touches, event.type)(finger, position)
            case "move":
                gestures.move(position)
            case "release":
                gestures.release(position, event.pressed)
            case "cancel":
                self._touches.abandon()
            case "wheel":
                viewport.wheel(position, event.notches, event.modifiers)
            case "leave" if isinstance(viewport, SliceViewport):
                viewport.leave()
        return True

    def new_marks(self) -> Json:
        """Return the overlay and the cursor if they have changed. They wait for the frame that they belong to."""
        if not self._has_new_marks or self.viewport.frame is not self._sent:
            return {}
        self._has_new_marks = False
        return {self.name: {"marks": marks(self.viewport.overlay()), "cursor": self._cursor}}

    async def next_picture(self, grade: Grade) -> tuple[Json, list[bytes]]:
        """Return the header and the images of the packet that `cargo` announces."""
        frame, before = self.viewport.frame, self._sent
        assert frame
        header: Json = {"pane": self.name, "size": frame.size}
        if frame is before:
            top, (height, width) = self._exact_rows, frame.pixels.shape[:2]
            self._exact_rows = bottom = min(top + max(round(BAND_PIXELS * grade.scale**2 / width), 1), height)
            header |= {"band": (top / height, bottom / height), "is_exact": bottom == height}
            return {"picture": header}, [await asyncio.to_thread(lossless, frame.pixels[top:bottom])]
        self._sent, self._exact_rows, self._has_new_marks = frame, 0, True
        panes = self.new_marks()
        places, images = await asyncio.to_thread(_encoded, frame, before, grade)
        return {"picture": header | {"band": (0, 1), "is_exact": False, "sprites": places}, "panes": panes}, images

    def close(self) -> None:
        """End all work."""
        self.set_watched(False)
        self.viewport.close()
        self._rest.stop()

    def _note_frame(self, frame: Frame | None) -> None:
        self._rest.start()
        self._wake()

    def _note_marks(self) -> None:
        self._has_new_marks = True
        self._wake()

    def _note_cursor(self, cursor: Cursor) -> None:
        self._cursor = cursor
        self._note_marks()


def _encoded(frame: Frame, before: Frame | None, grade: Grade) -> tuple[list[tuple[int, int, int | None]], list[bytes]]:
    """Return the column, row and image's number of each annotation, and the images, of which the picture is the first.

    An annotation that looks as the one with its number did in the frame `before` needs no image.
    """
    images = [lossy(frame.pixels, grade.quality, max(round(frame.size[1] * grade.scale), 1))]
    known, places = before.encoded if before else [], list[tuple[int, int, int | None]]()
    for number, (column, row, rgba) in enumerate(frame.encoded):
        is_known = number < len(known) and np.array_equal(known[number][2], rgba)
        places.append((int(column), int(row), None if is_known else len(images)))
        if not is_known:
            images.append(lossless(rgba))
    return places, images
