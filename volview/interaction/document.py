"""The open scene, with its undo history."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from psygnal import Signal

from volview.errors import VolviewError
from volview.fitting.revealing import revealed
from volview.fitting.slices import with_oblique
from volview.interaction.facts import FactsCache
from volview.interaction.markup_overlay import MarkupOverlay
from volview.interaction.state import Point, State, as_point, first_state
from volview.io.inputs import check_not_inputs
from volview.io.opening import Showable, scene_of, with_layers, with_objects
from volview.scene.camera import Camera
from volview.scene.layer import Layer
from volview.scene.objects import AnyObject
from volview.scene.oblique import Oblique
from volview.scene.scene import AnyLayer, Scene

UNDO_STEPS = 500


class Document:
    """The state that all viewports and panels show and edit, with undo and redo.

    An edit with `is_final=False` belongs to a drag, and makes one undo step with the final edit that ends the drag.

    Args:
        source: A path, array, `Volume` or `Scene` to open. It is loaded on the calling thread.

    Attributes:
        path: The scene's file, if it has one.
        openings: How often `open` has been called, by which late work can tell that its scene is gone.
        markup_overlay: What the viewports draw of markups besides the scene's own: a draft, and remarks.
        opened: Emitted when another scene has been opened, or none.
        changed: Emitted after each change, with whether it is final.
        saved: Emitted when the scene has been written to `path`.
        failed: Emitted with one line for the user when an edit is refused.
        annotation_added: Emitted with the name of an annotation that the user has switched on, which may need room.
    """

    opened = Signal()
    changed = Signal(bool)
    saved = Signal()
    failed = Signal(str)
    annotation_added = Signal(str)

    def __init__(self, source: Showable | None = None) -> None:
        self.path: Path | None = None
        self.openings = 0
        self.markup_overlay = MarkupOverlay()
        self._is_outdated = False
        self._state: State | None = None
        self._settled: State | None = None
        self._on_disk: Scene | None = None
        self._past: deque[State] = deque(maxlen=UNDO_STEPS)
        self._future: deque[State] = deque()
        if source is not None:
            self.open(first_state(scene_of(source), 1))

    @property
    def is_open(self) -> bool:
        """Whether there is a scene. If not, `state` and all that is read from it raise an error."""
        return self._state is not None

    @property
    def state(self) -> State:
        """The present state, with any edits that are not yet final."""
        if self._state is None:
            raise VolviewError("nothing is open")
        return self._state

    @property
    def scene(self) -> Scene:
        """The present scene."""
        return self.state.scene

    @property
    def scene_to_save(self) -> Scene:
        """The present scene, with the crosshair's place in it."""
        return self.scene.replace(crosshair=self.state.crosshair)

    @property
    def facts(self) -> FactsCache:
        """The data that has been derived from the layers' voxels."""
        return self.state.facts

    @property
    def active_layer(self) -> int:
        """The number of the layer that the panels edit."""
        return min(self.state.active, len(self.scene.layers_or_stand_in) - 1)

    @property
    def layer(self) -> AnyLayer:
        """The layer that the panels edit."""
        return self.scene.layers_or_stand_in[self.active_layer]

    @property
    def has_values(self) -> bool:
        """Whether any layer holds values instead of labels."""
        return self.is_open and any(isinstance(layer, Layer) for layer in self.scene.layers)

    @property
    def values_layer(self) -> Layer:
        """The layer that windows and transfer functions apply to: the active one, or for labels the scan beneath."""
        layer = self.scene.layers_or_stand_in[self._values_number]
        if not isinstance(layer, Layer):
            raise VolviewError("labels have no window and no transfer function")
        return layer

    @property
    def _values_number(self) -> int:
        layers, active = self.scene.layers_or_stand_in, self.active_layer
        return min(range(len(layers)), key=lambda n: (layers[n].kind != "values", n != active, not layers[n].visible))

    @property
    def sequence(self) -> AnyLayer | None:
        """The layer with the most frames, if any has several. Its frame is the one that the window shows."""
        layers = [layer for layer in self.scene.layers if layer.volume.frames > 1] if self.is_open else []
        return max(layers, key=lambda layer: layer.volume.frames, default=None)

    @property
    def camera(self) -> Camera:
        """The camera of the 3D view."""
        return self.scene.camera_for(1)

    @property
    def can_undo(self) -> bool:
        """Whether there is a step to undo."""
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        """Whether there is a step to redo."""
        return bool(self._future)

    @property
    def is_modified(self) -> bool:
        """Whether closing would lose work. Without a scene file, moving the camera or the frame does not count."""
        if self._on_disk is None:
            return False
        if self.path:
            return self._is_outdated or self.scene != self._on_disk
        return _without_viewpoint(self.scene) != _without_viewpoint(self._on_disk)

    def output_check(self) -> Callable[[Path], None]:
        """Return a function that refuses an output path if the scene was read from it. Any thread may call that."""
        scene, own_file = self.scene, [self.path] if self.path else []
        return lambda path: check_not_inputs([path], scene, own_file)

    def open(self, state: State | None, path: Path | None = None, *, is_outdated: bool = False) -> None:
        """Replace the state, and clear the history.

        Args:
            state: The new state, or None to close the document.
            path: The scene's file, if it has one.
            is_outdated: Whether that file differs from the scene, as options or moved files have changed it.
        """
        self._state = self._settled = state
        self._on_disk, self.path, self._is_outdated = state.scene if state else None, path, is_outdated
        self.openings += 1
        self.markup_overlay.show_draft(None)
        self.markup_overlay.show_remarks({})
        self._past.clear()
        self._future.clear()
        self.opened.emit()
        if state:
            self.changed.emit(True)

    def show(self, state: State, *, keeps_crosshair: bool) -> None:
        """Go to another scene's first state: as an undo step if it has the same reference volume, else by `open`."""
        if state.scene.reference_layer.volume is not self.scene.reference_layer.volume:
            self.open(state)
            return
        self.facts.update(state.facts)
        self.edit()  # a drag that is under way is a step of its own
        self.edit(scene=state.scene, crosshair=self.state.crosshair if keeps_crosshair else state.crosshair)

    def mark_saved(self, scene: Scene, path: Path) -> None:
        """Note that `scene`, which may have been edited since, has been written to `path`."""
        self._on_disk, self.path, self._is_outdated = scene.replace(crosshair=None), path, False
        self.saved.emit()

    def edit(self, is_final: bool = True, **changes: Any) -> None:
        """Change fields of the `State`. With no changes, this ends a drag."""
        self._state = state = replace(self.state, **changes)
        if is_final and self._settled and self._settled.with_crosshair(state.crosshair).scene != state.scene:
            self._past.append(self._settled)
            self._future.clear()
            self._settled = state
        self.changed.emit(is_final)

    def revise(self, change: Callable[[Scene], Scene], is_final: bool = True, **changes: Any) -> None:
        """Apply a function to the scene, and change other fields of the `State` in the same step.

        If the function raises a `VolviewError`, `failed` is emitted and nothing changes.
        """
        try:
            changes["scene"] = change(self.scene)
        except VolviewError as error:
            self.failed.emit(str(error))
            changes = {}
        self.edit(is_final, **changes)

    def refuse(self, reason: str) -> None:
        """Report that an edit cannot be made, and have the controls show the scene again."""
        self.failed.emit(reason)
        self.changed.emit(self._is_settled)

    def edit_scene(self, is_final: bool = True, **changes: Any) -> None:
        """Change fields of the scene."""
        self.revise(lambda scene: scene.replace(**changes), is_final)

    def amend_scene(self, edited: Scene, **changes: Any) -> None:
        """Add changes to the undo step that made the scene `edited`, unless the scene has changed since."""
        if self.scene is edited:
            self._state = self._settled = replace(self.state, scene=edited.replace(**changes))
            self.changed.emit(True)

    def edit_layer(self, is_final: bool = True, **changes: Any) -> None:
        """Change fields of the active layer."""
        self.revise(lambda scene: scene.with_layer(self.active_layer, **changes), is_final)

    def edit_values(self, is_final: bool = True, **changes: Any) -> None:
        """Change fields of `values_layer`."""
        self.revise(lambda scene: scene.with_layer(self._values_number, **changes), is_final)

    def set_layer(self, layer: AnyLayer, is_final: bool = True) -> None:
        """Replace the active layer."""
        layers = [layer if number == self.active_layer else each for number, each in enumerate(self.scene.layers)]
        self.edit_scene(is_final, layers=layers)

    def set_layers(self, layers: Sequence[AnyLayer], active: int) -> None:
        """Replace all layers, and select the one with the number `active`."""
        self.revise(lambda scene: scene.replace(layers=layers), active=active, active_object=None)

    def add_layers(
        self, layers: Sequence[AnyLayer], facts: FactsCache | None = None, objects: Sequence[AnyObject] = ()
    ) -> None:
        """Add layers at the frame that is shown, and select the last.

        Args:
            layers: The new layers.
            facts: Their facts, if a worker has computed them, so that this thread need not read the voxels.
            objects: New objects, of which the last is selected if there are no new layers.
        """
        sequence = self.sequence
        if facts:
            self.facts.update(facts)

        def joined(scene: Scene) -> Scene:
            scene = revealed(with_objects(with_layers(scene, layers), objects))
            return scene.at_frame(sequence.frame) if sequence else scene

        if layers:
            self.revise(joined, active=len(self.scene.layers) + len(layers) - 1, active_object=None)
        else:
            self.revise(joined, active_object=len(self.scene.objects) + len(objects) - 1)

    def set_frame(self, frame: int, is_final: bool = True) -> None:
        """Show a frame in every layer. The number wraps around at the end of the longest sequence."""
        if sequence := self.sequence:
            self.revise(lambda scene: scene.at_frame(frame % sequence.volume.frames), is_final)

    def select_layer(self, number: int) -> None:
        """Choose the layer that the panels edit. The numbers after the last layer's are those of the objects."""
        past = number - len(self.scene.layers)
        chosen: dict[str, Any] = {"active_object": past} if past >= 0 else {"active": number, "active_object": None}
        self._state = replace(self.state, **chosen)
        self._settled = self._settled and replace(self._settled, **chosen)
        self.changed.emit(True)

    def select_markup(self, number: int | None) -> None:
        """Select one of the scene's markups, or none. This is no undo step."""
        if number != self.state.markup:
            self._state = replace(self.state, markup=number)
            self._settled = self._settled and replace(self._settled, markup=number)
            self.changed.emit(self._is_settled)

    def abandon_drag(self) -> None:
        """Take back the edits that are not final, and drop a markup that is being placed."""
        self.markup_overlay.show_draft(None)
        self._state = self._settled and self._settled.with_crosshair(self.state.crosshair)
        self.changed.emit(True)

    def move_crosshair(self, point: Point) -> None:
        """Move the crosshair to a world point. This is not undone, and is an edit only of slice planes in 3D."""
        self._state = self.state.with_crosshair(point)
        self.changed.emit(self._is_settled)

    def set_crosshair(self, point: ArrayLike, axes: ArrayLike | None, is_final: bool = True) -> None:
        """Move the crosshair to a world point, and turn the slices. The turn is an undo step.

        Args:
            point: The point through which all three slices pass.
            axes: Three unit vectors at right angles: the normals of the sagittal, coronal and axial slices. With None,
                the slices are upright again.
            is_final: False while a drag goes on.
        """
        self._state = self.state.with_crosshair(as_point(np.asarray(point, float)))
        self.revise(lambda scene: with_oblique(scene, None if axes is None else Oblique(axes=axes)), is_final)

    def undo(self) -> None:
        """Go back by one step. The crosshair stays where it is."""
        self.edit()  # a drag or playback that is under way is the step to undo
        self._travel(self._past, self._future)

    def redo(self) -> None:
        """Go forward by one step that was undone."""
        self._travel(self._future, self._past)

    @property
    def _is_settled(self) -> bool:
        return self._settled is not None and self._settled.scene == self.scene

    def _travel(self, source: deque[State], behind: deque[State]) -> None:
        if source:
            behind.append(self.state)
            self._state = self._settled = source.pop().with_crosshair(self.state.crosshair)
            self.changed.emit(True)


def _without_viewpoint(scene: Scene) -> Scene:
    layers = tuple(layer.model_copy(update={"frame": 0}) for layer in scene.layers)
    return scene.model_copy(update={"camera": None, "view": "anterior", "layers": layers})
