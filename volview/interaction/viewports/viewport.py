"""What the 3D view and the slices share: a size, a camera, frames, an overlay and a tool."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from psygnal import Signal, SignalInstance

from volview.annotations.sight import Sight
from volview.figures.comparing import Share, layer_in
from volview.interaction.document import Document
from volview.interaction.overlay import Line, Primitive, Text
from volview.interaction.pointer import Cursor, Drag, Modifiers, Pixel
from volview.interaction.scheduling.frames import Frame, RenderRequest, Size
from volview.interaction.scheduling.schedulers import FrameScheduler
from volview.interaction.scheduling.worker import RenderThread
from volview.interaction.state import Point, as_point
from volview.interaction.tools import NAVIGATE, Tool
from volview.interaction.viewports.gestures import Gestures
from volview.scene.camera import Camera
from volview.scene.scene import Scene

ZOOM_PER_NOTCH = 1.15
WIDEST_VIEW = 50  # times the scene's extent


class Viewport(ABC):
    """A view of a document, with no widget.

    A front end calls `resize`, `show` and `hide`, forwards input to `gestures` and `wheel`, and draws
    `frame` with `overlay()` over it.

    Attributes:
        document: What is shown and edited.
        render_thread: The thread that renders and picks.
        scheduler: The source of the frames.
        gestures: The receiver of the pointer's buttons and moves.
        width: The width in logical pixels.
        height: The height in logical pixels.
        pixel_ratio: The device pixels in a logical pixel.
        is_visible: Whether the viewport is on the screen. If not, nothing is rendered for it.
        tool: What the left button does.
        share: Which of the layers it shows as a pane of a comparison, or None if it shows all.
        overlay_changed: Emitted when `overlay()` has changed without a new frame.
        cursor_changed: Emitted with the `Cursor` that the pointer should have.
    """

    overlay_changed = Signal()
    cursor_changed = Signal(str)

    def __init__(self, document: Document, thread: RenderThread, scheduler: FrameScheduler) -> None:
        self.document, self.render_thread, self.scheduler = document, thread, scheduler
        self.gestures = Gestures(self)
        self.width, self.height, self.pixel_ratio = 512, 512, 1.0
        self.is_visible = False
        self.tool: Tool = NAVIGATE
        self.share: Share | None = None
        self._shows_crosshair = True
        self._outline: Line | None = None
        self._cursor: Cursor = self.tool.cursor
        self._overlaid: object = None
        scheduler.overdue_changed.connect(self._announce_overlay)
        document.markup_overlay.changed.connect(self._announce_overlay)
        document.opened.connect(self._forget)
        document.changed.connect(self._follow)

    @property
    @abstractmethod
    def camera(self) -> Camera:
        """The camera of the next frame."""

    @property
    @abstractmethod
    def scene(self) -> Scene:
        """The scene of the next frame."""

    @abstractmethod
    def set_camera(self, camera: Camera, is_final: bool) -> None:
        """Look through another camera. `is_final` is False while a drag goes on."""

    @abstractmethod
    def start_drag(self, tool: Tool, start: Pixel) -> Drag | None:
        """Return the drag that a tool makes from `start` in this kind of viewport, if it makes one."""

    @abstractmethod
    def hover(self, position: Pixel) -> None:
        """Follow the pointer, whether or not a button is held."""

    @abstractmethod
    def wheel(self, position: Pixel, notches: float, modifiers: Modifiers = Modifiers.NONE) -> None:
        """Follow the wheel. `notches` is positive away from the user, and a touchpad sends fractions."""

    @abstractmethod
    def press_key(self, key: str) -> bool:
        """Act on a key such as "ArrowUp", and return whether it was used."""

    @abstractmethod
    def _request_frame(self, is_final: bool) -> None:
        """Tell the scheduler what the viewport should show now."""

    @abstractmethod
    def _primitives(self, camera: Camera) -> list[Primitive]:
        """Return what lies over a frame that was rendered through `camera`."""

    @property
    def is_ready(self) -> bool:
        """Whether there is a scene and a camera, so that input has a meaning."""
        return self.document.is_open

    @property
    def frame(self) -> Frame | None:
        """The newest frame, which may be behind the document."""
        return self.scheduler.frame

    @property
    def pixel_size(self) -> Size:
        """The width and height in device pixels."""
        return round(self.width * self.pixel_ratio), round(self.height * self.pixel_ratio)

    @property
    def sight(self) -> Sight:
        """What the frame on the screen shows of the world, in logical pixels."""
        scene = self.frame.scene if self.frame else self.scene
        return Sight.of(scene, (self.width, self.height), self.document.facts.affine(scene.reference_layer))

    @property
    def shows_crosshair(self) -> bool:
        """Whether the crosshair is wanted."""
        return self._shows_crosshair

    def resize(self, width: int, height: int, pixel_ratio: float = 1.0) -> None:
        """Set the size in logical pixels, and the device pixels in each."""
        self.width, self.height, self.pixel_ratio = max(width, 1), max(height, 1), pixel_ratio
        self._follow(True)

    def show(self) -> None:
        """Start rendering."""
        self.is_visible = True
        self._follow(True)

    def hide(self) -> None:
        """Stop rendering, and abandon any drag."""
        self.is_visible = False
        self.gestures.abandon_drag()
        self.scheduler.stop()

    def close(self) -> None:
        """Disconnect all listeners and cancel all work, when the front end's widget is gone."""
        for owner in (self, self.scheduler):
            for member in vars(owner).values():
                if isinstance(member, SignalInstance):
                    member.disconnect()
        self.is_visible = False
        self._forget()

    def use_tool(self, tool: Tool) -> None:
        """Choose what the left button does."""
        if tool is not self.tool:
            self.tool.deactivate(self)
        self.tool = tool
        self.set_cursor(tool.cursor)
        self.overlay_changed.emit()

    def set_cursor(self, cursor: Cursor) -> None:
        """Give the pointer a shape."""
        if cursor != self._cursor:
            self._cursor = cursor
            self.cursor_changed.emit(cursor)

    def show_share(self, share: Share | None) -> None:
        """Show one share of the layers, or with None all of them."""
        if share != self.share:
            self.share = share
            self._follow(True)

    def select_own_layer(self) -> None:
        """Make the scan that this pane of a comparison shows the one that tools and panels work on."""
        document = self.document
        number = layer_in(document.scene, self.share) if self.share else None
        if number is not None and document.values_layer is not document.scene.layers_or_stand_in[number]:
            document.select_layer(number)

    def show_crosshair(self, is_wanted: bool) -> None:
        """Show or hide the crosshair."""
        self._shows_crosshair = is_wanted
        self.overlay_changed.emit()

    def show_outline(self, outline: Line | None) -> None:
        """Show the outline that a tool is drawing. It follows the pointer at once, however long a frame takes."""
        self._outline = outline
        self.overlay_changed.emit()

    def overlay(self) -> list[Primitive]:
        """Return what to draw over `frame`, from the bottom to the top."""
        primitives = self._primitives(self.frame.scene.camera_for(1)) if self.frame else []
        if self.frame and self.document.is_open:
            state, has_handles = self.document.state, self.tool.edits_markups
            primitives += self.document.markup_overlay.primitives(state, self.sight, has_handles=has_handles)
        if self._outline:
            primitives.append(self._outline)
        if self.scheduler.is_overdue:
            primitives.append(Text(Pixel(self.width / 2, self.height / 2), "Preparing the picture…", is_centered=True))
        return primitives

    def pick(self, position: Pixel, use: Callable[[Point | None], object], *, queues: bool = False) -> None:
        """Call `use`, now or later, with the world point that is seen at a position, or None if nothing is.

        A pick replaces one that is still waiting, unless it `queues`: those are all answered, in their order.
        """
        use(as_point(self.unproject(position)))

    def cancel_pick(self) -> None:
        """Drop a `pick` that has not been answered."""
        self.render_thread.cancel((self, "pick"))

    def unproject(self, position: Pixel) -> NDArray[np.float64]:
        """Return the world point under a position, in the plane through the camera's target."""
        camera = self.camera
        offset = np.array([position.x - self.width / 2, self.height / 2 - position.y]) / self.height
        return np.asarray(camera.target + offset @ camera.axes[:2] * camera.height_at_target)

    def project(self, point: Point | NDArray[np.float64], camera: Camera | None = None) -> Pixel | None:
        """Return where a world point appears through a camera, by default `camera`, or None if it is behind it."""
        x, y = (camera or self.camera).project(point, (self.width, self.height)).tolist()
        return None if np.isnan(x) else Pixel(x, y)

    def zoomed(self, camera: Camera, factor: float) -> Camera:
        """Return `camera` zoomed in by `factor`, to a view no smaller than a voxel and no wider than `WIDEST_VIEW`."""
        extent, voxel = self.document.state.extent, self.document.layer.volume.spacing.min()
        height = camera.height_at_target
        return camera.zoomed(height / np.clip(height / factor, min(voxel, height), max(WIDEST_VIEW * extent, height)))

    def _request(self) -> RenderRequest:
        return RenderRequest.of(self.scene, self.pixel_size, self.pixel_ratio)

    def _follow(self, is_final: bool) -> None:
        if self.document.is_open and self.is_visible:
            self._request_frame(is_final)
            state = self.document.state
            if (
                overlaid := (state.crosshair, state.scene.oblique, state.scene.markups, state.markup)
            ) != self._overlaid or self.tool.has_overlay:
                self._overlaid = overlaid
                self.overlay_changed.emit()

    def _forget(self) -> None:
        """Drop all that belongs to the scene that was open."""
        self.render_thread.cancel_those_of(self)
        self.gestures.reset()
        self._outline = None
        self.scheduler.clear()

    def _announce_overlay(self) -> None:
        self.overlay_changed.emit()
