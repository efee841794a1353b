"""All that the panes show, as one immutable value."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from volview.scene.annotations import Annotations
from volview.scene.scene import Scene
from volview.scene.windows import window_of
from volview.volume.survey import AIR_HU, survey

Point = tuple[float, float, float]
Span = tuple[float, float]


@dataclass(frozen=True)
class Ruler:
    plane: str
    start: Point
    end: Point

    @property
    def length(self) -> float:
        return float(np.linalg.norm(np.subtract(self.end, self.start)))


@dataclass(frozen=True)
class State:
    """The slices have their own window and colour map, so that reading them leaves a projection in 3D as it is."""

    scene: Scene
    crosshair: Point
    window: Span
    first_window: Span
    values: Span  # the range of the data, for sliders
    corners: tuple[Point, ...]  # of the box of voxel centres
    is_ct: bool
    colormap: str = "gray"
    slab: float = 0
    rulers: tuple[Ruler, ...] = ()


def first_state(scene: Scene, aspect: float, *, annotate: bool = True) -> State:
    """Reads the voxels, so it belongs off the UI thread."""
    layer = scene.layers[0]
    volume, window = layer.volume, window_of(layer.replace(window=None), "slice")
    affine, last = volume.frame_affine(layer.frame), np.subtract(volume.frame_shape(layer.frame), 1)
    indices = np.array([last // 2, *itertools.product(*((0, end) for end in last))])
    centre, *corners = map(as_point, indices @ affine[:3, :3].T + affine[:3, 3])
    annotations = scene.annotations or (Annotations(letters=True, marker=True) if annotate else None)
    scene = scene.replace(camera=scene.camera_for(aspect), annotations=annotations)
    colormap = "gray_r" if volume.about.inverted else "gray"
    data = survey(volume, layer.frame)
    values = min(max(data.lowest, AIR_HU) if data.is_ct else data.lowest, window[0]), max(data.highest, window[1])
    return State(scene, centre, window, window, values, tuple(corners), data.is_ct, colormap)


def as_point(vector: Point | NDArray[np.float64]) -> Point:
    x, y, z = map(float, vector)
    return x, y, z
