"""What a picture shows of points and lines in the world: all that is before its camera, or what lies in its slice."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from volview.fitting.slices import slice_spacing
from volview.modes import MODES
from volview.scene.camera import Camera
from volview.scene.scene import Scene

NEAREST = 1e-3  # of a perspective camera's distance; nothing nearer to the eye is shown
BORDER = 0.02  # of the picture's height; lines go on so far beyond its edges
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Sight:
    """A picture's camera and size, and the thickness of its slice.

    Attributes:
        camera: The camera. A slice passes through its target.
        size: The picture's width and height in pixels.
        voxel: The distance from a slice to the next, or 0 in 3D.
        slab: The thickness of a slice's slab, or 0.
    """

    camera: Camera
    size: tuple[int, int]
    voxel: float = 0.0
    slab: float = 0.0

    @classmethod
    def of(cls, scene: Scene, size: tuple[int, int], affine: Floats) -> Self:
        """Return the sight of a scene's picture. `affine` is that of its reference layer."""
        camera = scene.camera_for(size[0] / size[1])
        if not MODES[scene.mode].is_slice:
            return cls(camera, size)
        return cls(camera, size, slice_spacing(camera.axes[2], affine), scene.slab)

    @cached_property
    def axes(self) -> Floats:
        """The camera's axes."""
        return self.camera.axes

    @property
    def reach(self) -> float:
        """How far from its plane a slice shows things."""
        return max(self.voxel, self.slab) * (0.5 + 1e-6)

    def depths(self, points: ArrayLike) -> Floats:
        """Return how far world points lie from the plane through the target, toward the camera."""
        return np.asarray(np.subtract(points, self.camera.target) @ self.axes[2])

    def project(self, points: ArrayLike) -> Floats:
        """Return the column and the row of world points."""
        return self.camera.project(points, self.size)

    def pixel_at(self, point: ArrayLike) -> float:
        """Return the side of a pixel at the depth of a world point."""
        shrink = 1 if self.camera.height else 1 - float(self.depths(point)) / self.camera.distance
        return shrink * self.camera.height_at_target / self.size[1]

    def shift(self, point: ArrayLike, across: float, down: float) -> Floats:
        """Return the world vector that moves a point by some pixels, and keeps its depth."""
        return np.asarray((across * self.axes[0] - down * self.axes[1]) * self.pixel_at(point))

    def shows(self, points: Floats) -> NDArray[np.bool_]:
        """Return which of some world points `[n, 3]` are in the picture."""
        is_framed = (self._frame_margins(points) >= 0).all(axis=1)
        return np.asarray(is_framed & (abs(self.depths(points)) <= self.reach) if self.voxel else is_framed)

    def in_slice(self, path: Floats) -> list[Floats]:
        """Return the pieces of a path that lie in the slice. In 3D, that is all of it."""
        return [*_clipped(path, self.reach + self.depths(path)[:, None] * (1, -1))] if self.voxel else [path]

    def in_frame(self, path: Floats) -> list[Floats]:
        """Return the pieces of a path that are before the camera and within the picture's edges."""
        return [*_clipped(path, self._frame_margins(path))]

    def _frame_margins(self, points: Floats) -> Floats:
        """Return a linear function `[n, 5]` of points for each edge and for the eye, which is positive inside."""
        weights, offsets = self._frame
        return np.asarray((points - self.camera.target) @ weights + offsets)

    @cached_property
    def _frame(self) -> tuple[Floats, Floats]:
        camera, (right, up, back) = self.camera, self.axes
        across, down = (np.divide(self.size, 2 * self.size[1]) + BORDER) * camera.height_at_target
        halves, shrink = (
            np.array([across, across, down, down, 1]),
            0 * back if camera.height else back / camera.distance,
        )
        weights = np.array([right, -right, up, -up, 0 * up]) - halves[:, None] * shrink
        return weights.T, halves - (0, 0, 0, 0, NEAREST)


def _clipped(path: Floats, margins: Floats) -> Iterator[Floats]:
    """Yield the pieces of a path along which all of some linear functions `[n, k]` of its points are positive."""
    is_inside = margins >= 0
    if is_inside.all():
        yield path
        return
    before, after, steps = margins[:-1], margins[1:], np.diff(path, axis=0)
    zeros = before / np.where(before == after, 1, before - after)
    enters, leaves = np.where(before < 0, zeros, 0).max(axis=1), np.where(after < 0, zeros, 1).min(axis=1)
    kept = np.flatnonzero((is_inside[:-1] | is_inside[1:]).all(axis=1) & (enters <= leaves))
    for run in np.split(kept, np.flatnonzero(~is_inside[kept[1:]].all(axis=1)) + 1) if len(kept) else ():
        first, last = run[0], run[-1]
        start, end = path[first] + enters[first] * steps[first], path[last] + leaves[last] * steps[last]
        yield np.vstack([start, path[first + 1 : last + 1], end])


def nearest_on(points: Floats, starts: Floats, ends: Floats) -> tuple[Floats, Floats]:
    """Return the distances from points to segments, and the fractions of the segments at which they are nearest.

    The arguments are broadcast against each other, and their last axis holds the coordinates.
    """
    steps, offsets = ends - starts, points - starts
    along = ((offsets * steps).sum(axis=-1) / np.maximum((steps**2).sum(axis=-1), 1e-300)).clip(0, 1)
    return np.linalg.norm(offsets - along[..., None] * steps, axis=-1), along
