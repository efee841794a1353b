"""The model of the 3D view."""

from collections.abc import Callable

from psygnal import Signal

from volview.annotations.room import camera_beside_keys
from volview.choices import View as Side
from volview.figures.comparing import share_of
from volview.fitting.template_fit import fitted_like
from volview.fitting.windows import given_window, window_of
from volview.interaction.document import Document
from volview.interaction.event_loop import Timer
from volview.interaction.facts import Span
from volview.interaction.overlay import ACCENT, Line, Primitive
from volview.interaction.pointer import Drag, Modifiers, Pixel
from volview.interaction.scheduling.frames import Encoder
from volview.interaction.scheduling.quality import Quality
from volview.interaction.scheduling.schedulers import REST_SECONDS, VolumeScheduler
from volview.interaction.scheduling.worker import Priority, RenderThread
from volview.interaction.state import Point
from volview.interaction.tools import Tool
from volview.interaction.viewports.viewport import ZOOM_PER_NOTCH, Viewport
from volview.modes import MODES, view_modes
from volview.scene.camera import Camera
from volview.scene.scene import Scene

CROSSHAIR_SECONDS = 2.5  # it shows only after a move, so that it does not spoil the picture
_ARMS = (Pixel(1, 0), Pixel(-1, 0), Pixel(0, 1), Pixel(0, -1))


class VolumeViewport(Viewport):
    """The 3D view of a document's scene. Its camera is the scene's, so moving it is an edit.

    Args:
        document: What is shown and edited.
        thread: The thread that renders and picks.
        encode: What converts each frame for the front end.

    Attributes:
        linked: Other 3D views, which take its quality.
        transfer_dragged: Emitted during a contrast drag, with its offset across and down in fractions of the
            viewport, and whether it is final.
        window_found: Emitted when the default of `projection_window` has been computed.
    """

    transfer_dragged = Signal(float, float, bool)
    window_found = Signal()
    scheduler: VolumeScheduler

    def __init__(self, document: Document, thread: RenderThread, encode: Encoder | None = None) -> None:
        super().__init__(document, thread, VolumeScheduler(thread, encode))
        self._wheel_timer = Timer(thread.loop, REST_SECONDS, document.edit)  # the turns before a pause are one step
        self._crosshair_timer = Timer(thread.loop, CROSSHAIR_SECONDS, self._announce_overlay)
        self.linked: list[VolumeViewport] = []
        self._crosshair: Point | None = None
        self._window_sought: object = None
        self._default_window: Span | None = None
        document.annotation_added.connect(self._make_room)

    @property
    def camera(self) -> Camera:
        return self.document.camera

    @property
    def scene(self) -> Scene:
        return share_of(self.document.scene, self.share) if self.share else self.document.scene

    @property
    def quality(self) -> Quality:
        """How far frames are refined at rest."""
        return self.scheduler.quality

    @property
    def projection_window(self) -> Span:
        """The window through which a projection shows the document's `values_layer`."""
        return given_window(self.document.values_layer, self.scene.mode) or self.default_window

    @property
    def default_window(self) -> Span:
        """The `projection_window` of a layer that has none of its own. Until it is found, that of the slices."""
        return self._default_window or self.document.facts.slice_window(self.document.values_layer)

    @property
    def caption(self) -> str:
        """The frame's samples in a Monte Carlo mode, and otherwise its render time, in words."""
        if (frame := self.frame) is None:
            return ""
        if frame.request.plan.mode.is_monte_carlo:
            return f"{frame.samples} of {self.quality.samples(frame.scene)} samples"
        return f"{frame.seconds * 1000:.0f} ms"

    def set_camera(self, camera: Camera, is_final: bool) -> None:
        self.document.edit_scene(is_final, camera=camera)

    def set_quality(self, quality: Quality) -> None:
        """Refine to another quality, starting with the present picture."""
        for viewport in (self, *self.linked):
            viewport.scheduler.quality = quality
            viewport._follow(True)

    def look_from(self, side: Side | None = None) -> None:
        """Frame what is visible from a named side, by default the scene's own."""
        scene, aspect, is_orthographic = self.document.scene, self.width / self.height, bool(self.camera.height)
        self._move_beside_keys(
            lambda: scene.replace(camera=scene.framed(aspect, side, orthographic=is_orthographic)),
            lambda camera: self.set_camera(camera, True),
        )

    def set_orthographic(self, is_wanted: bool) -> None:
        """Switch between an orthographic and a perspective camera. What is at the target keeps its size."""
        camera = self.camera
        perspective = camera.replace(height=None)
        perspective = perspective.zoomed(perspective.height_at_target / camera.height_at_target)
        self.set_camera(camera.replace(height=camera.height_at_target) if is_wanted else perspective, True)

    def step_mode(self, steps: int) -> None:
        """Go on by some steps through `view_modes()`, wrapping around at its ends."""
        modes, mode = view_modes(), self.scene.mode
        number = modes.index(mode) if mode in modes else 0
        self.document.edit_scene(mode=modes[(number + steps) % len(modes)])

    def use_tool(self, tool: Tool) -> None:
        if self.is_ready and self.is_visible:
            tool.activate(self)
        super().use_tool(tool)

    def start_drag(self, tool: Tool, start: Pixel) -> Drag | None:
        return tool.drag_in_volume(self, start)

    def hover(self, position: Pixel) -> None:
        self.set_cursor(self.tool.cursor_in_volume(self, position))

    def wheel(self, position: Pixel, notches: float, modifiers: Modifiers = Modifiers.NONE) -> None:
        if self.is_ready:
            self.set_camera(self.zoomed(self.camera, ZOOM_PER_NOTCH**notches), False)
            self._wheel_timer.start()

    def press_key(self, key: str) -> bool:
        if self.is_ready and key in ("ArrowLeft", "ArrowRight"):
            self.step_mode(1 if key == "ArrowRight" else -1)
        elif self.is_ready and key == "r":
            self.look_from()
        else:
            return False
        return True

    def pick(self, position: Pixel, use: Callable[[Point | None], object], *, queues: bool = False) -> None:
        scene, size, thread = self.scene.replace(annotations=None), (self.width, self.height), self.render_thread
        pixel, channel = (int(position.x), int(position.y)), (self, object() if queues else "pick")
        thread.submit(channel, lambda _: thread.renderer.pick(scene, size, pixel), use, Priority.PREVIEW)

    def _make_room(self, added: str) -> None:
        scene, edited, aspect = self.scene, self.document.scene, self.width / self.height
        notes = scene.annotations

        def aimed() -> Scene:  # a camera that frames the matter alone would leave the axes outside
            return scene.replace(camera=fitted_like(scene, aspect)) if added == "axes" else scene

        if self.share != "second" and notes and (notes.legend or notes.color_bar or notes.axes):
            self._move_beside_keys(aimed, lambda camera: self.document.amend_scene(edited, camera=camera))

    def _move_beside_keys(self, aimed: Callable[[], Scene], use: Callable[[Camera], object]) -> None:
        """Give `use` the camera of a scene that the render thread makes, clear of the legend and the colour bars."""
        size, ratio = self.pixel_size, self.pixel_ratio
        self.render_thread.submit((self, "camera"), lambda _: camera_beside_keys(aimed(), size, ratio), use)

    def _request_frame(self, is_final: bool) -> None:
        if self._crosshair not in (None, self.document.state.crosshair):
            self._crosshair_timer.start()
        self._crosshair = self.document.state.crosshair
        self.scheduler.request(self._request(), is_final)
        if is_final:
            self._find_default_window()

    def _primitives(self, camera: Camera) -> list[Primitive]:
        primitives = self.tool.overlay_in_volume(self, camera)
        is_shown = self._shows_crosshair and self._crosshair_timer.is_active
        if is_shown and (centre := self.project(self.document.state.crosshair, camera)):
            primitives += [Line((centre + arm * 5, centre + arm * 12), ACCENT, 2, halo=0.63) for arm in _ARMS]
        return primitives

    def _forget(self) -> None:
        super()._forget()
        self._wheel_timer.stop()
        self._crosshair_timer.stop()
        self._crosshair = self._window_sought = self._default_window = None

    def _find_default_window(self) -> None:
        """Compute a projection's default window on the render thread, as that reads the voxels."""
        mode = self.scene.mode
        if not MODES[mode].is_projection or not self.document.has_values:
            return
        layer = self.document.values_layer
        if (sought := (layer.volume, layer.frame, layer.logarithmic, mode)) != self._window_sought:
            self._window_sought, layer = sought, layer.replace(window=None, integral_window=None)
            self.render_thread.submit(
                (self, "window"), lambda _: window_of(layer, mode), self._take_window, Priority.PICTURE
            )

    def _take_window(self, window: Span) -> None:
        self._default_window = window
        self.window_found.emit()
