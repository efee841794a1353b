"""What counts as the inside of a vessel, and where its wall lies in planes across it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.scene.layer import BaseLayer
from volview.selecting.grids import Cells, Grid, within
from volview.selecting.growing import voxel_at
from volview.selecting.rays import guess_at
from volview.selecting.spreading import box_near
from volview.vessels.sampling import placed, sampled
from volview.volume import Volume
from volview.volume.paths import Points

RAYS = 48
_NEIGHBOURS = 5  # rays whose median stands for the middle one, which drops those that escape through a gap
_LEAST_WALL = 0.6  # of the rays; where fewer meet a wall, there is no outline


@dataclass(frozen=True)
class Lumen:
    """The values of a scan that are inside a vessel: those in a range, or some labels."""

    grid: Grid
    low: float
    high: float
    labels: tuple[float, ...] = ()

    @classmethod
    def around(cls, scan: Volume | BaseLayer, points: Points) -> Self:
        """Return the lumen that all the points lie in. Its range ends halfway to the values around it."""
        volume, frame, is_labels = placed(scan)
        grid = Grid(volume, frame)
        seeds = [voxel_at(grid, point) for point in points]
        values = tuple(float(grid.read(seed, seed + 1).item()) for seed in seeds)
        for point, value in zip(points, values, strict=True):
            if not np.isfinite(value) or (is_labels and not value):
                where = ", ".join(f"{each:.5g}" for each in point)
                raise VolviewError(f"the point ({where}) is outside the {'mask' if is_labels else 'scan'}")
        if is_labels:
            return cls(grid, 0.5, np.inf, values)
        boxes = [box_near(grid, seed) for seed in seeds]
        ranges = [
            guess_at(grid.read(*box), seed - box[0], grid.spacing).loose for seed, box in zip(seeds, boxes, strict=True)
        ]
        return cls(grid, min(low for low, _ in ranges), max(high for _, high in ranges))

    def cells(self, values: NDArray[Any]) -> Cells:
        """Return which of the scan's values are inside."""
        return np.isin(values, self.labels) if self.labels else within(values, self.low, self.high)

    def outlines(self, centres: Points, frames: NDArray[np.float64], reach: float) -> NDArray[np.float64]:
        """Return the wall `[n, RAYS, 2]` in the plane of each frame's first two axes, or NaN where there is none.

        It is where rays from each centre, of the length `reach`, first leave the lumen.
        """
        from scipy import ndimage

        step = max(self.grid.spacing.min() / 2, reach / 400)
        turns = np.arange(RAYS) * 2 * np.pi / RAYS
        directions, lengths = np.column_stack([np.cos(turns), np.sin(turns)]), np.arange(0, reach + step, step)
        offsets = (directions[:, None] * lengths[:, None]).reshape(-1, 2)
        values = sampled(self.grid, offsets @ frames[:, :2] + centres[:, None], is_nearest=bool(self.labels))
        values = values.reshape(len(centres), RAYS, -1)
        is_unknown = np.isnan(values)
        values = np.nan_to_num(self.cells(values).astype(np.float32) if self.labels else values)
        # Neighbouring samples share their noise over about a voxel, so this takes little from an edge.
        values = ndimage.uniform_filter1d(values, 3, mode="nearest")
        depths = np.minimum(values - self.low, self.high - values)
        is_out = (depths < 0) | is_unknown
        first = is_out.argmax(axis=2)[..., None]
        before, after = (np.take_along_axis(depths, each, 2)[..., 0] for each in (np.maximum(first - 1, 0), first))
        has_wall = (first[..., 0] > 0) & ~np.take_along_axis(is_unknown, first, 2)[..., 0]
        radii = (first[..., 0] + after / np.where(before > after, before - after, 1)) * step
        is_found = has_wall.mean(axis=1) >= _LEAST_WALL
        for row in np.flatnonzero(is_found & ~has_wall.all(axis=1)):
            radii[row] = np.interp(turns, turns[has_wall[row]], radii[row, has_wall[row]], period=2 * np.pi)
        radii = ndimage.median_filter(radii, (1, _NEIGHBOURS), mode="wrap")
        return np.asarray(np.where(is_found[:, None], radii, np.nan)[..., None] * directions)


def centroids(outlines: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the centres of the areas inside outlines `[n, corners, 2]` that run anticlockwise around the origin."""
    following = np.roll(outlines, -1, axis=1)
    areas = (outlines[..., :1] * following[..., 1:] - outlines[..., 1:] * following[..., :1]).clip(1e-300)
    return np.asarray((areas * (outlines + following)).sum(axis=1) / (3 * areas.sum(axis=1)))
