"""Turning the pointer's presses, moves and releases into clicks and drags."""

from typing import TYPE_CHECKING

from volview.interaction.event_loop import Timer
from volview.interaction.pointer import Button, Drag, Modifiers, Pixel
from volview.interaction.state import Point
from volview.interaction.tools import CONTRAST

if TYPE_CHECKING:
    from volview.interaction.viewports.viewport import Viewport

ZOOM_PER_HEIGHT = 12.0
DRAG_SECONDS = 0.016  # a mouse reports far more often than frames come, and following it takes the renderer's time


class Gestures:
    """The pointer's state in one viewport.

    The right button zooms, the middle one or Shift pans, and Ctrl sets the contrast. The left button alone is the
    tool's.

    Attributes:
        drag_threshold: The Manhattan distance in logical pixels beyond which a press is a drag and not a click.
    """

    def __init__(self, viewport: "Viewport") -> None:
        self.drag_threshold = 5.0
        self._viewport = viewport
        self._drag: Drag | None = None
        self._pressed_at: Pixel | None = None  # until the pointer has moved enough to drag
        self._dragged_to: Pixel | None = None  # until the drag has been told
        self._crosshair_before_click: Point | None = None
        self._throttle = Timer(viewport.render_thread.loop, DRAG_SECONDS, self._continue_drag)

    def press(self, position: Pixel, button: Button = Button.LEFT, modifiers: Modifiers = Modifiers.NONE) -> None:
        """Begin a click or a drag."""
        viewport = self._viewport
        if not viewport.is_ready or self._drag:
            return
        self._pressed_at, self._crosshair_before_click, self._dragged_to = position, None, None
        if button is Button.RIGHT:
            self._drag = _zooming(viewport, position)
        elif button is Button.MIDDLE or Modifiers.SHIFT in modifiers:
            self._drag = _panning(viewport, position)
        elif button is Button.LEFT:
            viewport.select_own_layer()
            self._drag = viewport.start_drag(CONTRAST if Modifiers.CTRL in modifiers else viewport.tool, position)

    def move(self, position: Pixel) -> None:
        """Follow the pointer. A drag hears of it at most once in `DRAG_SECONDS`."""
        if self._pressed_at and (position - self._pressed_at).manhattan_length >= self.drag_threshold:
            self._pressed_at = None
        if self._drag and self._pressed_at is None:
            self._dragged_to = position
            if not self._throttle.is_active:
                self._continue_drag()
        if self._viewport.is_ready:
            if not self._drag:
                self._viewport.tool.hover(self._viewport, position)
            self._viewport.hover(position)

    def release(self, position: Pixel, button: Button = Button.LEFT) -> None:
        """End the drag, or click if the pointer has hardly moved."""
        viewport, tool = self._viewport, self._viewport.tool
        drag, start, self._drag, self._pressed_at = self._drag, self._pressed_at, None, None
        if drag and start is None:
            drag(position, True)
        elif start and button is Button.LEFT and viewport.is_ready:
            self._crosshair_before_click = viewport.document.state.crosshair
            tool.click_at(viewport, start)

    def double_click(self, position: Pixel) -> bool:
        """Return whether the tool uses a double click. If not, take back the first click's move of the crosshair."""
        viewport = self._viewport
        if viewport.is_ready and viewport.tool.double_click(viewport, position):
            return True
        if self._crosshair_before_click:
            viewport.cancel_pick()
            viewport.document.move_crosshair(self._crosshair_before_click)
        return False

    def press_key(self, key: str) -> bool:
        """Offer a key to the tool, unless a drag is under way, and then to the viewport. Return whether it was used."""
        viewport = self._viewport
        return (viewport.is_ready and not self._drag and viewport.tool.press_key(viewport, key)) or viewport.press_key(
            key
        )

    def abandon_drag(self) -> bool:
        """Take back the drag that is under way, and return whether there was one."""
        drag, self._drag, self._pressed_at = self._drag, None, None
        if drag:
            self._viewport.cancel_pick()
            self._viewport.show_outline(None)
            self._viewport.document.abandon_drag()
        return drag is not None

    def reset(self) -> None:
        """Forget the drag and the last click, without touching the document."""
        self._drag = self._crosshair_before_click = None
        self._throttle.stop()

    def _continue_drag(self) -> None:
        position, self._dragged_to = self._dragged_to, None
        if self._drag and position:
            self._throttle.start()
            self._drag(position, False)


def _panning(viewport: "Viewport", start: Pixel) -> Drag:
    camera = viewport.camera

    def pan(position: Pixel, is_final: bool) -> None:
        moved = (position - start) * (1 / viewport.height)
        viewport.set_camera(camera.panned(-moved.x, moved.y), is_final)

    return pan


def _zooming(viewport: "Viewport", start: Pixel) -> Drag:
    camera = viewport.camera

    def zoom(position: Pixel, is_final: bool) -> None:
        factor = ZOOM_PER_HEIGHT ** ((start - position).y / viewport.height)
        viewport.set_camera(viewport.zoomed(camera, factor), is_final)

    return zoom
