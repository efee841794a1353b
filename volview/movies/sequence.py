"""The lazy sequence of scenes that every motion returns."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import overload

import numpy as np

from volview.errors import VolviewError
from volview.fitting.windows import window_of
from volview.io.inputs import files_of
from volview.modes import MODES
from volview.scene.layer import Layer
from volview.scene.scene import Scene

DEFAULT_FPS = 25
MAX_FRAMES = 1_000_000


class SceneSequence(Sequence[Scene]):
    """The scenes of a movie's frames. Each is made when it is asked for, as that may read a frame of a volume.

    Args:
        frames: The number of frames.
        scene_at: Returns the scene of a frame, counted from 0.
        keys: The scenes from which all are derived, which tell the input files.
        fps: The frames a second that suit the motion.
    """

    def __init__(
        self, frames: int, scene_at: Callable[[int], Scene], keys: Sequence[Scene], fps: float = DEFAULT_FPS
    ) -> None:
        if not (isinstance(frames, int | np.integer) and 1 <= frames <= MAX_FRAMES):
            raise VolviewError(f"a movie has 1 to {MAX_FRAMES:,} frames, not {frames}")
        self._numbers, self._scene_at, self._keys = range(frames), scene_at, keys
        self.fps = fps

    @property
    def inputs(self) -> set[Path]:
        """The files that the scenes were read from."""
        return {file for key in self._keys for file in files_of(key)}

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, index: int) -> Scene: ...
    @overload
    def __getitem__(self, index: slice) -> "SceneSequence": ...
    def __getitem__(self, index: int | slice) -> "Scene | SceneSequence":
        chosen = self._numbers[index]
        if isinstance(chosen, range):
            return SceneSequence(len(chosen), lambda number: self._scene_at(chosen[number]), self._keys, self.fps)
        return self._scene_at(chosen)


def with_fixed_windows(scene: Scene) -> Scene:
    """Return the scene with each layer's default window made explicit, if the mode uses windows.

    A default window follows each frame's data, which would hide the very change that a movie is to show.
    """
    if not (mode := MODES[scene.mode]).is_projection:
        return scene
    return scene.replace(
        layers=[
            layer.replace(**{mode.window_field: window_of(layer, scene.mode)}) if isinstance(layer, Layer) else layer
            for layer in scene.layers
        ]
    )
