"""The model of an axial, coronal or sagittal slice through the crosshair."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from psygnal import Signal

from volview.annotations.room import camera_beside_keys
from volview.choices import SlicePlane
from volview.figures.comparing import share_of
from volview.fitting.slices import slice_direction, slice_normal, slice_spacing, sliced
from volview.interaction.document import Document
from volview.interaction.facts import SLICE_MODE
from volview.interaction.overlay import Primitive
from volview.interaction.pointer import Drag, Modifiers, Pixel
from volview.interaction.scheduling.frames import Encoder
from volview.interaction.scheduling.schedulers import SliceScheduler
from volview.interaction.scheduling.worker import RenderThread
from volview.interaction.sides import is_anatomical, plane_name
from volview.interaction.state import Point, as_point
from volview.interaction.tools import NAVIGATE, Tool
from volview.interaction.viewports.crosshair import Arm, arm_at, crosshair_lines, turning, turning_handles
from volview.interaction.viewports.viewport import ZOOM_PER_NOTCH, Viewport
from volview.progress import Progress
from volview.scene.annotations import Annotations
from volview.scene.camera import Camera
from volview.scene.layer import Layer
from volview.scene.scene import Scene

_STEPS = {"ArrowUp": 1, "ArrowDown": -1, "PageUp": 10, "PageDown": -10}


@dataclass(frozen=True)
class Numbering:
    """The numbers of a plane's slices. They count the reference layer's from 0, so other layers change none.

    Attributes:
        here: The slice through the crosshair.
        count: How many slices the reference layer has.
        first: The first slice of any layer, which may be negative.
        last: The last slice of any layer, which may lie beyond `count`.
    """

    here: int
    count: int
    first: int
    last: int

    @property
    def caption(self) -> str:
        """The slice's place among the reference layer's, such as "12/80"."""
        return f"{self.here + 1}/{self.count}" if self.here in range(self.count) else "outside"


class SliceViewport(Viewport):
    """A slice through the document's crosshair. Its pan and zoom are its own, and are neither undone nor saved.

    Args:
        document: What is shown and edited.
        plane: The slice's orientation.
        thread: The thread that renders.
        encode: What converts each frame for the front end.

    Attributes:
        neurological: Whether the patient's right is on the screen's right.
        linked: Other slices of the same plane, which take its pan and zoom.
        hovered: Emitted with the world point under the pointer, or with None when the pointer leaves.
        moved: Emitted when a new picture has been requested, so that `numbering` may have changed.
    """

    hovered = Signal(object)
    moved = Signal()

    def __init__(
        self, document: Document, plane: SlicePlane, thread: RenderThread, encode: Encoder | None = None
    ) -> None:
        super().__init__(document, thread, SliceScheduler(thread, encode))
        self.plane, self.neurological = plane, False
        self.linked: list[SliceViewport] = []
        self._camera: Camera | None = None  # at any depth
        self._back = np.zeros(3)  # from the slice toward its camera
        self._aimed_for: object = None  # the scene's turn when the camera was last aimed
        self._pivot: Point = (0, 0, 0)  # the crosshair then
        self._pointer: Pixel | None = None  # while it is on an arm of the crosshair
        self._framed_for: object = None
        self._is_steered = False  # whether the user has panned or zoomed
        self._inputs: object = None
        self._notches = 0.0

    @property
    def is_ready(self) -> bool:
        return self.document.is_open and self._camera is not None

    @property
    def title(self) -> str:
        """The plane's name, which is anatomical only if the scene's orientation is known."""
        return plane_name(self.document, self.plane)

    @property
    def camera(self) -> Camera:
        assert self._camera
        # Rounded, so that moving the crosshair within the slice gives the same camera and no new frame.
        depth = float(np.float32(self._back @ np.subtract(self.document.state.crosshair, self._camera.target)))
        move = self._back * (depth if abs(depth) > 1e-9 * self._camera.height_at_target else 0)
        return self._camera.replace(position=self._camera.position + move, target=self._camera.target + move)

    @property
    def scene(self) -> Scene:
        whole, layers = self.document.scene, []
        for layer in whole.layers:
            # The 3D view shows a cut while it is drawn, and should not have to share the processor for that.
            changes: dict[str, object] = {"cuts": tuple(cut for cut in layer.cuts if not cut.is_draft)}
            if not whole.clips_slices:
                changes = {"clip": (), "crop": None, "cuts": (), "masks": ()}
            if isinstance(layer, Layer):
                changes["window"] = self.document.facts.slice_window(layer)
            layers.append(layer.model_copy(update=changes))
        scene = Scene(
            layers=layers,
            objects=whole.objects,
            camera=self.camera,
            mode=SLICE_MODE,
            slab=whole.slab,
            slab_shows=whole.slab_shows,
            clip=whole.clip if whole.clips_slices else (),
            crop=whole.crop if whole.clips_slices else None,
            annotations=self._annotations,
            markups=whole.markups,
        )
        return share_of(scene, self.share) if self.share else scene

    @property
    def titled_scene(self) -> Scene:
        """`scene` as a picture of its own, under the document's title if there is one."""
        notes = self.document.scene.annotations
        return (
            self.scene.replace(annotations=self._annotations.replace(title=notes.title))
            if notes and notes.title
            else self.scene
        )

    @property
    def _annotations(self) -> Annotations:
        shown = self.document.scene.annotations or Annotations()
        return Annotations(letters=True, scale_bar=True, window=True, color_bar=shown.color_bar, axes=shown.axes)

    @property
    def stride(self) -> NDArray[np.float64]:
        """The world vector from one slice to the next, one voxel toward the right, the front or the head."""
        normal = slice_normal(self.document.scene, self.plane)
        return normal * slice_spacing(normal, self.document.facts.affine(self.document.scene.reference_layer))

    @property
    def numbering(self) -> Numbering:
        """The number of this slice, and the range of the others."""
        state, stride = self.document.state, self.stride
        own, every = (
            np.subtract(state.facts.corners(*layers), state.crosshair) @ stride / (stride @ stride)
            for layers in ([state.scene.reference_layer], state.scene.layers_or_stand_in)
        )
        here, first, last = (round(steps - own.min()) for steps in (0, every.min(), every.max()))
        return Numbering(here, round(np.ptp(own)) + 1, first, last)

    def step(self, steps: int) -> None:
        """Move the crosshair by some slices, but not beyond the layers."""
        volume, slices = self.document.scene.reference_layer.volume, self.numbering
        if volume.frames == 1 or volume.about.anatomical:  # a simulation grows out of the box that it began in
            steps = min(max(slices.here + steps, slices.first), slices.last) - slices.here
        self.document.move_crosshair(as_point(self.document.state.crosshair + steps * self.stride))

    def set_camera(self, camera: Camera, is_final: bool) -> None:
        self._share_camera(camera, self.document.scene.oblique, is_steered=True, is_final=is_final)

    def set_plane(self, plane: SlicePlane) -> None:
        """Show the slices of another plane."""
        self.plane, self._camera = plane, None
        self.scheduler.clear()
        self.reset()

    def set_neurological(self, is_wanted: bool) -> None:
        """Put the patient's right on the screen's right, or on its left."""
        self.neurological = is_wanted
        self.reset()

    def reset(self) -> None:
        """Undo the pan and zoom, so that the slice fills the viewport again."""
        self.render_thread.cancel((self, "camera"))
        self._is_steered, self._framed_for, self._inputs = False, None, None
        self._follow(True)

    def hide(self) -> None:
        super().hide()
        self._inputs = None

    def start_drag(self, tool: Tool, start: Pixel) -> Drag | None:
        arm = self._arm_at(tool, start)
        return turning(self, arm, start) if arm else tool.drag_in_slice(self, start)

    def hover(self, position: Pixel) -> None:
        self._show_handle(position if self._arm_at(self.tool, position) else None)
        self.hovered.emit(as_point(self.unproject(position)))

    def leave(self) -> None:
        """Note that the pointer has left the viewport."""
        self._show_handle(None)
        self.hovered.emit(None)

    def wheel(self, position: Pixel, notches: float, modifiers: Modifiers = Modifiers.NONE) -> None:
        if not self.is_ready:
            return
        if Modifiers.CTRL in modifiers:
            self.set_camera(self.zoomed(self.camera, ZOOM_PER_NOTCH**notches), True)
            return
        self._notches += notches
        if steps := int(round(self._notches, 6)):  # ten tenths of a notch add up to less than 1.0
            self._notches -= steps
            self.step(steps)
            self.hover(position)

    def press_key(self, key: str) -> bool:
        if is_used := self.is_ready and key in _STEPS:
            self.step(_STEPS[key])
        return is_used

    def _request_frame(self, is_final: bool) -> None:
        size, whole = self.pixel_size, self.document.scene
        notes, ratio = self._annotations, self.pixel_ratio
        neurological = self.neurological and is_anatomical(self.document)
        if self._aimed_for and not whole.oblique:  # turns about other points may have left the slice off centre
            self._framed_for = None
        if not self._is_steered and (framed_for := (size, whole.reference_layer.volume, notes)) != self._framed_for:
            self._framed_for = framed_for

            def framed(_: Progress) -> Camera:
                scene = sliced(whole, self.plane, aspect=size[0] / size[1], neurological=neurological)
                return camera_beside_keys(scene.replace(annotations=notes), size, ratio)

            self.render_thread.submit((self, "camera"), framed, partial(self._take_camera, whole.oblique))
        if self._camera is None:
            return
        if whole.oblique != self._aimed_for:
            self._aim(slice_direction(whole, self.plane, neurological=neurological))
        self._aimed_for, self._pivot = whole.oblique, self.document.state.crosshair
        # An orbit changes only the 3D camera, and must not wait for three slices' scenes to be built.
        inputs = (
            whole.model_copy(update={"camera": self._camera, "markups": ()}),
            self.document.state.crosshair,
            size,
            self.pixel_ratio,
            self.share,
        )
        if inputs != self._inputs:
            self._inputs = inputs
            if self.scheduler.request(self._request(), is_final):
                self.moved.emit()

    def _take_camera(self, aimed_for: object, camera: Camera) -> None:
        if not self._is_steered:
            self._share_camera(camera, aimed_for, is_steered=False, is_final=True)

    def _share_camera(self, camera: Camera, aimed_for: object, *, is_steered: bool, is_final: bool) -> None:
        for each in (self, *self.linked):
            each._camera, each._back, each._is_steered = camera, camera.axes[2], is_steered
            each._aimed_for, each._pivot = aimed_for, self.document.state.crosshair
            each._follow(is_final)

    def _aim(self, direction: Camera) -> None:
        """Look as `direction` does, with the crosshair at the same place on the screen as before."""
        camera = self._camera
        assert camera
        if np.allclose(camera.axes, direction.axes, rtol=0, atol=1e-9):
            return
        offset = camera.axes[:2] @ np.subtract(self._pivot, camera.target)
        target, self._back = self.document.state.crosshair - offset @ direction.axes[:2], direction.axes[2]
        self._camera = camera.replace(position=target + self._back * camera.distance, target=target, up=direction.up)

    def _arm_at(self, tool: Tool, position: Pixel) -> Arm | None:
        return arm_at(self, position) if tool is NAVIGATE and self._shows_crosshair else None

    def _show_handle(self, pointer: Pixel | None) -> None:
        if pointer != self._pointer:
            self._pointer = pointer
            self.set_cursor("grab" if pointer else self.tool.cursor)
            self.overlay_changed.emit()

    def _primitives(self, camera: Camera) -> list[Primitive]:
        primitives: list[Primitive] = [*crosshair_lines(self, camera)] if self._shows_crosshair else []
        if self._pointer and (arm := self._arm_at(self.tool, self._pointer)):
            primitives += turning_handles(arm, self._pointer)
        return [*primitives, *self.tool.overlay_in_slice(self, camera)]

    def _forget(self) -> None:
        self._camera, self._is_steered, self._framed_for, self._inputs = None, False, None, None
        super()._forget()
