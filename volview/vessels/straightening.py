"""Resampling a scan along a curve, so that the curve becomes straight: curved planar reformation."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from volview.errors import VolviewError
from volview.fitting.windows import window_of
from volview.mistakes import explains_mistakes
from volview.modes import SLICE_MODE
from volview.scene.layer import BaseLayer, Layer
from volview.scene.markups import Curve
from volview.scene.regions import Mask
from volview.scene.scene import Scene, check_has_layers
from volview.selecting.grids import Grid
from volview.vessels.sampling import placed, sampled
from volview.volume import DenseVoxels, Volume
from volview.volume.about import Calibration
from volview.volume.levels import scaling
from volview.volume.library_images import takes_images
from volview.volume.paths import Points, arc_lengths, evenly_divided, frames_along, smooth_path

USUAL_WIDTH_MM, VOXELS_ACROSS = 80, (40, 120)  # the default width, and the least and the most voxels that it spans
MOST_VOXELS = 2**28
_PLANES_AT_ONCE = 32


@dataclass(frozen=True, eq=False)
class Course:
    """Evenly spaced planes across a curve.

    Attributes:
        points: Where each plane meets the curve, `[n, 3]`.
        frames: The directions of i, j and k in each, `[n, 3, 3]`.
        step: The distance between them along the curve.
    """

    points: Points
    frames: NDArray[np.float64]
    step: float

    @classmethod
    def along(cls, points: ArrayLike | Curve, step: float, upright: NDArray[np.float64]) -> Self:
        """Return the planes along a curve, about `step` apart. `upright` is as in `About.upright_axes`."""
        path = smooth_path(points)
        length = float(arc_lengths(path)[-1])
        if length / step > MOST_VOXELS / VOXELS_ACROSS[1] ** 2:
            raise VolviewError(f"this curve is {length / step:,.0f} voxels long, which is too long to straighten")
        even = evenly_divided(path, step)
        return cls(even, frames_along(even, upright), length / (len(even) - 1))

    @property
    def length(self) -> float:
        """The length of the curve."""
        return self.step * (len(self.points) - 1)

    @property
    def usual_width(self) -> float:
        """The width of a straightened volume, unless another is given."""
        return float(np.clip(USUAL_WIDTH_MM, *np.multiply(VOXELS_ACROSS, self.step)))

    def world_point(self, straight_point: ArrayLike) -> NDArray[np.float64]:
        """Return where a point of the straightened volume lies in the scan's world."""
        x, y, z = np.asarray(straight_point, float)
        number = self.plane_at(z)
        return np.asarray(self.points[number] + (x, y, z - number * self.step) @ self.frames[number])

    def plane_at(self, distance: float) -> int:
        """Return the number of the plane that is nearest to a distance along the curve."""
        return int(np.clip(round(distance / self.step), 0, len(self.points) - 1))


@overload
def straightened(source: Scene, points: ArrayLike | Curve, width: float | None = None) -> Scene: ...
@overload
def straightened(source: Volume | BaseLayer, points: ArrayLike | Curve, width: float | None = None) -> Volume: ...
@takes_images
@explains_mistakes
def straightened(
    source: Volume | BaseLayer | Scene, points: ArrayLike | Curve, width: float | None = None
) -> Volume | Scene:
    """Return a volume in which k runs along a curve, and the curve is the middle of i and j.

    Lengths along the curve and across it are true, and nothing is mirrored. In the new world, the curve starts at the
    origin and runs along z. Values are interpolated linearly, and are NaN outside the scan. Labels take the nearest.

    Args:
        source: A volume, or a layer whose `transform` is to count. For a scene, the result is a scene of its visible
            layers, straightened alike and with their looks, and masks, but without planes, crops and cuts.
        points: A `Curve`, or world points `[n, 3]` in mm through which a spline is laid.
        width: The width across the curve, in mm. By default it is 80, or as near to that as 40 to 120 voxels reach.
    """
    if isinstance(source, Scene):
        return straightened_scene(source, course_in(source.reference_layer, points), width, straightened_volume)
    return straightened_volume(source, course_in(source, points), width)


def course_in(scan: Volume | BaseLayer, points: ArrayLike | Curve) -> Course:
    """Return the planes along a curve that are as close as the scan's finest voxel edge."""
    volume, frame, _ = placed(scan)
    course = Course.along(points, float(volume.spacing.min()), volume.about.upright_axes)
    if np.isnan(sampled(Grid(volume, frame), course.points, is_nearest=True)).all():
        raise VolviewError("this curve lies outside the scan")
    return course


def straightened_scene(
    scene: Scene,
    course: Course,
    width: float | None,
    resample: Callable[[Volume | BaseLayer, Course, float | None], Volume],
) -> Scene:
    """Return what `straightened` does for a scene. `resample` is `straightened_volume`, perhaps with a cache."""
    check_has_layers(scene)
    shown = [layer for layer in scene.layers if layer.visible] or [scene.reference_layer]
    uncut, layers = {"transform": None, "clip": (), "crop": None, "cuts": ()}, []
    for layer in shown:
        own = {"window": window_of(layer, SLICE_MODE), "remove_table": False} if isinstance(layer, Layer) else {}
        masks = [mask.replace(volume=resample(_volume_of(mask, layer), course, width)) for mask in layer.masks]
        volume = resample(layer, course, width)
        layers.append(layer.replace(volume=volume, masks=masks, **uncut, **own))
    of_world = ("camera", "clip", "crop", "slice_planes", "crosshair", "oblique", "focus", "markups", "objects")
    return scene.replace(layers=layers, **{name: Scene.model_fields[name].default for name in of_world})


def _volume_of(mask: Mask, layer: BaseLayer) -> Volume:
    """Return a mask's volume where its layer's `transform` puts it, as labels if some of its values are picked."""
    about = replace(mask.volume.about, kind="labels") if mask.labels else mask.volume.about
    return mask.volume.restated(about, np.array(layer.transform or np.eye(4)))


def straightened_volume(scan: Volume | BaseLayer, course: Course, width: float | None) -> Volume:
    """Return what `straightened` does for a volume or a layer."""
    volume, _, is_labels = placed(scan)
    width = course.usual_width if width is None else width
    if not 0 < width < np.inf:
        raise VolviewError(f"the width is a length above 0, not {width}")
    if volume.about.kind == "rgb":
        raise VolviewError("a volume of colours cannot be straightened")
    side = 2 * math.ceil(width / course.step / 2 - 1e-6) + 1
    if side**2 * len(course.points) > MOST_VOXELS:
        raise VolviewError(f"a width of {width:g} would give more than {MOST_VOXELS:,} voxels")
    across = (np.arange(side) - side // 2) * course.step
    offsets = np.stack(np.meshgrid(across, across), axis=-1)

    def read(frame: int) -> DenseVoxels:
        grid, values = Grid(volume, frame), np.empty((len(course.points), side, side), np.float32)
        for first in range(0, len(values), _PLANES_AT_ONCE):
            part = slice(first, first + _PLANES_AT_ONCE)
            points = offsets.reshape(-1, 2) @ course.frames[part, :2] + course.points[part, None]
            values[part] = sampled(grid, points, is_nearest=is_labels).reshape(-1, side, side)
        return DenseVoxels(np.nan_to_num(values).astype(np.int32).T if is_labels else values.T)

    # The start is on top, unless the curve mostly rises.
    is_rising = (course.points[-1] - course.points[0]) @ volume.about.upright_axes[2] > course.length / 2
    about = replace(volume.about, anatomical=False, up="z" if is_rising else "-z", front="y", pages=False)
    about = replace(about, notes=(), calibration=Calibration())
    return Volume.on_demand(read, volume.frames, scaling([course.step] * 3, (across[0], across[0], 0)), about)


def last_curve(scene: Scene) -> Curve:
    """Return the last visible curve among a scene's markups."""
    curves = [each for each in scene.markups if isinstance(each, Curve) and each.visible]
    if not curves:
        raise VolviewError("there is no curve to follow; give --centerline, or --markups or a scene that has one")
    return curves[-1]
