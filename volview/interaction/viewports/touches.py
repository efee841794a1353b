"""Turning fingers on a touch screen into gestures."""

from volview.interaction.pointer import Pixel
from volview.interaction.viewports.viewport import Viewport
from volview.scene.camera import Camera


class Touches:
    """The fingers on one viewport. One finger is the left button, and two pan and zoom."""

    def __init__(self, viewport: Viewport) -> None:
        self._viewport = viewport
        self._fingers: dict[int, Pixel] = {}
        self._pinch: tuple[Camera, Pixel, float] | None = None  # the camera, middle and spread at its start

    def press(self, finger: int, position: Pixel) -> None:
        """Note a new finger. The second takes back what the first has done, and further ones are ignored."""
        if len(self._fingers) >= 2 or not self._viewport.is_ready:
            return
        self._fingers[finger] = position
        if len(self._fingers) == 1:
            self._viewport.gestures.press(position)
        else:
            self._viewport.gestures.abandon_drag()
            self._pinch = self._viewport.camera, *self._middle_and_spread()

    def move(self, finger: int, position: Pixel) -> None:
        """Follow a finger."""
        if finger in self._fingers:
            self._fingers[finger] = position
            if self._pinch:
                self._follow_pinch(is_final=False)
            else:
                self._viewport.gestures.move(position)

    def release(self, finger: int, position: Pixel) -> None:
        """End the click, drag or pinch. A finger that stays down after a pinch does nothing."""
        if finger in self._fingers:
            self._fingers[finger] = position
            if self._pinch:
                self._follow_pinch(is_final=True)
            else:
                self._viewport.gestures.release(position)
            self._fingers, self._pinch = {}, None

    def abandon(self) -> None:
        """Take back what the fingers, or the mouse, are doing."""
        if self._pinch:
            self._viewport.set_camera(self._pinch[0], True)
        self._viewport.gestures.abandon_drag()
        self._fingers, self._pinch = {}, None

    def _middle_and_spread(self) -> tuple[Pixel, float]:
        first, second = self._fingers.values()
        return (first + second) * 0.5, max((first - second).length, 1)

    def _follow_pinch(self, is_final: bool) -> None:
        """Zoom by the fingers' spread, and keep between them what was between them at the start."""
        assert self._pinch
        viewport, (camera, start, first_spread) = self._viewport, self._pinch
        middle, spread = self._middle_and_spread()
        zoomed = viewport.zoomed(camera, spread / first_spread)
        centre, factor = (
            Pixel(viewport.width / 2, viewport.height / 2),
            camera.height_at_target / zoomed.height_at_target,
        )
        moved = (middle - centre - (start - centre) * factor) * (1 / viewport.height)
        viewport.set_camera(zoomed.panned(-moved.x, moved.y), is_final)
