"""Where a slice cuts triangles, spheres and tubes, as segments on its picture.

A segment is two rows of x, y and depth in pixels, then red, green, blue, alpha and a radius in pixels.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.annotations.sight import Floats, Sight
from volview.scene.objects import AnyObject, Spheres, Triangles, Tubes
from volview.scene.regions import Plane

THIN = 3  # line widths; a tube of a smaller radius is filled, as its outline would enclose nothing
MOST_DISCS = 4000  # so are tubes whose section takes more discs than this


@dataclass(frozen=True)
class Cutter:
    """Cuts objects with one slice.

    Attributes:
        sight: The slice.
        planes: The scene's clipping planes.
        width: The width of an outline in pixels.
    """

    sight: Sight
    planes: tuple[Plane, ...]
    width: float

    def section(self, shown: AnyObject) -> tuple[Floats, float]:
        """Return the segments `[n, 2, 8]` of an object's section that are in the picture, and their width."""
        if isinstance(shown, Tubes):
            segments, width = self._of_tubes(shown)
        else:
            segments = self._of_mesh(shown) if isinstance(shown, Triangles) else _circles(self.discs(shown)[1])
            width = self.width
        return self.clipped(segments, width), width

    def discs(self, spheres: Spheres) -> tuple[NDArray[np.intp], Floats]:
        """Return the numbers of the spheres that are cut, and their rows with the radius of the section.

        A sphere that lies between two slices is a dot in the nearer one.
        """
        reach = np.maximum(spheres.world_radii() + self.sight.slab / 2, self.sight.reach) * self._scale
        numbers = np.flatnonzero(abs(self._depths(spheres)) <= reach)
        return numbers, self._cut(self._rows(spheres, numbers))

    def clipped(self, segments: Floats, margin: float) -> Floats:
        """Return the parts of segments that the scene's planes keep, and that are within `margin` of the picture."""
        sight, (width, height) = self.sight, self.sight.size
        sides: list[tuple[Any, ...]] = [
            (1, 0, 0, margin),
            (-1, 0, 0, width + margin),
            (0, 1, 0, margin),
            (0, -1, 0, height + margin),
        ]
        for plane in self.planes:
            normal = sight.axes @ plane.normal * (1, -1, 1) / np.linalg.norm(plane.normal)
            sides.append((*normal, 1e-3 - normal @ self._placed(np.array(plane.point))))
        for side in np.array(sides, float):
            segments = _where_positive(segments, segments[..., :3] @ side[:3] + side[3])
        return segments

    @cached_property
    def _scale(self) -> float:
        return self.sight.size[1] / self.sight.camera.height_at_target

    def _placed(self, points: Floats) -> Floats:
        across = (points - self.sight.camera.target) @ (self.sight.axes.T * (1, -1, 1) * self._scale)
        return np.asarray(across + np.divide((*self.sight.size, 0), 2))

    def _depths(self, shown: AnyObject) -> Floats:
        """Return the depths of all points, which is the only arithmetic that is done on all of them."""
        weights = self.sight.axes[2] @ np.array(shown.transform or np.eye(4))[:3] * self._scale
        offset = weights[3] - self.sight.axes[2] @ self.sight.camera.target * self._scale
        return np.asarray(shown.own_points @ weights[:3] + offset)

    def _rows(self, shown: AnyObject, numbers: NDArray[Any]) -> Floats:
        places, radii = self._placed(shown.placed(shown.own_points[numbers])), shown.world_radii(numbers) * self._scale
        return np.concatenate([places, shown.colors()[numbers], radii[..., None]], axis=-1)

    def _cut(self, balls: Floats) -> Floats:
        """Return rows of balls as the largest discs that the slice or the slab has of them."""
        half, discs = self.sight.slab / 2 * self._scale, balls.copy()
        discs[:, 2] = balls[:, 2].clip(-half, half)
        discs[:, 7] = np.sqrt((balls[:, 7] ** 2 - (balls[:, 2] - discs[:, 2]) ** 2).clip(0))
        return discs

    def _of_mesh(self, mesh: Triangles) -> Floats:
        """Return the section with the middle of the slab. Each triangle that is cut has two edges that cross it."""
        depths = self._depths(mesh)
        first, second, third = (depths > 0).take(mesh.faces).T
        faces = mesh.faces[(first != second) | (first != third)]
        edges = faces[:, [[0, 1], [1, 2], [2, 0]]]
        edges = edges[np.not_equal(*np.moveaxis(depths[edges] > 0, -1, 0))]
        ends, (before, after) = self._rows(mesh, edges), depths[edges].T
        return _between(ends, before / (before - after)).reshape(-1, 2, 8)

    def _of_tubes(self, tubes: Tubes) -> tuple[Floats, float]:
        half, depths = self.sight.slab / 2 * self._scale, self._depths(tubes)
        reach = tubes.world_radii() * self._scale + half
        sides = (depths > reach).view(np.int8) - (depths < -reach).view(np.int8)
        is_met = np.r_[sides[:-1] * sides[1:] != 1, False]
        is_met[tubes.offsets[1:] - 1] = False
        axes = self._rows(tubes, np.flatnonzero(is_met)[:, None] + (0, 1))
        for side in (1, -1):
            axes = _where_positive(axes, axes[..., 7] + half + side * axes[..., 2])
        radius = float(np.median(axes[..., 7])) if len(axes) else 0
        axes = self.clipped(axes, 2 * axes[..., 7].max(initial=0))
        spacing = max(np.sqrt(radius), 1)  # at which the dents between two discs are an eighth of a pixel deep
        if radius < THIN * self.width or (lengths_of(axes, 3) // spacing + 2).sum() > MOST_DISCS:
            return axes, float(np.clip(2 * radius, self.width, 2 * THIN * self.width))
        discs = self._cut(points_along(axes, spacing, 3))
        return _outermost(_circles(discs), discs), self.width


def lengths_of(segments: Floats, dimensions: int = 2) -> Floats:
    """Return the lengths of segments on the picture, or with 3 `dimensions` in space."""
    return np.asarray(np.linalg.norm(segments[:, 1, :dimensions] - segments[:, 0, :dimensions], axis=1))


def points_along(segments: Floats, spacing: float, dimensions: int = 2) -> Floats:
    """Return rows along segments that are at most `spacing` apart, with both ends of each."""
    counts = (lengths_of(segments, dimensions) // spacing).astype(int) + 2
    owners, places = _counted(counts)
    return _between(segments[owners], places / (counts[owners] - 1))


def _counted(counts: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return, for runs of these lengths, the run of each element and its place in it."""
    owners = np.arange(len(counts)).repeat(counts)
    return owners, np.arange(len(owners)) - (counts.cumsum() - counts)[owners]


def _between(segments: Floats, fractions: Floats) -> Floats:
    return np.asarray(segments[:, 0] + fractions[:, None] * (segments[:, 1] - segments[:, 0]))


def _where_positive(segments: Floats, margins: Floats) -> Floats:
    """Return the parts of segments along which a linear function, whose values at their ends are given, is positive."""
    is_outside = margins < 0
    if not is_outside.any():
        return segments
    is_kept = ~(is_outside[:, 0] & is_outside[:, 1])
    segments, margins = segments[is_kept], margins[is_kept]
    numbers, ends = np.nonzero(is_outside[is_kept])
    before, after = margins[numbers].T
    segments[numbers, ends] = _between(segments[numbers], before / (before - after))
    return segments


def _circles(discs: Floats) -> Floats:
    """Return the rims of discs as segments, which stray from them by less than a tenth of a pixel."""
    counts = (10 * np.sqrt(discs[:, 7])).clip(1, 4096).astype(int)
    owners, places = _counted(counts)
    angles = 2 * np.pi * (places[:, None] + (0, 1)) / counts[owners, None]
    segments = discs[owners, None].repeat(2, axis=1)
    segments[..., :2] += segments[..., 7:] * np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    return segments


def _outermost(segments: Floats, discs: Floats) -> Floats:
    """Return those segments of the discs' circles that lie inside no other disc.

    With each centre lifted by sqrt(R² - r²), the nearest one is that of the disc in which a point has the least power.
    """
    from scipy.spatial import KDTree

    radii, middles = discs[:, 7], segments[..., :2].mean(axis=1)
    lifted = np.column_stack([discs[:, :2], np.sqrt(radii.max() ** 2 - radii**2)])
    _, nearest = KDTree(lifted).query(np.pad(middles, ((0, 0), (0, 1))))
    return np.asarray(segments[np.linalg.norm(middles - discs[nearest, :2], axis=1) > radii[nearest] - 0.15])
