"""Interpolating a scan at many points that lie near a path."""

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.scene.layer import BaseLayer
from volview.selecting.grids import Grid
from volview.volume import Volume
from volview.volume.statistics import is_plainly_labels

_POINTS_AT_ONCE = 2**17
_VOXELS_AT_ONCE = 2**22


def placed(scan: Volume | BaseLayer) -> tuple[Volume, int, bool]:
    """Return a volume, or a layer's where the layer puts it; with its frame, and whether it holds labels."""
    if isinstance(scan, Volume):
        return scan, 0, is_plainly_labels(scan)
    if not isinstance(scan, BaseLayer):
        raise VolviewError(f"give a Volume, as vv.load returns, or a layer, not a {type(scan).__name__}")
    moved = scan.volume.restated(scan.volume.about, np.array(scan.transform)) if scan.transform else scan.volume
    return moved, scan.frame, getattr(scan, "kind", "") == "labels"


def sampled(grid: Grid, points: NDArray[np.float64], *, is_nearest: bool = False) -> NDArray[np.float32]:
    """Return the trilinear or nearest values at world points `[n, ..., 3]`, and NaN outside the scan.

    Points that are near each other along the first axis share a read.
    """
    from scipy import ndimage

    voxel_from_world = np.linalg.inv(grid.affine)[2::-1]
    values = np.full(points.shape[:-1], np.nan, np.float32)
    rows = max(_POINTS_AT_ONCE // values[0].size, 1)
    parts = [(first, min(first + rows, len(points))) for first in range(0, len(points), rows)]
    while parts:
        first, end = parts.pop()
        index = voxel_from_world[:, :3] @ points[first:end].reshape(-1, 3).T + voxel_from_world[:, 3:]
        start = np.floor(index.min(axis=1)).clip(0, grid.shape - 1).astype(np.int64)
        stop = (np.floor(index.max(axis=1)) + 2).clip(start + 1, grid.shape).astype(np.int64)
        if np.prod(stop - start, dtype=float) > _VOXELS_AT_ONCE and end - first > 1:
            parts += [(first, middle := (first + end) // 2), (middle, end)]
            continue
        box = np.asarray(grid.read(start, stop), np.float32)
        found = ndimage.map_coordinates(box, index - start[:, None], order=int(not is_nearest), mode="nearest")
        found[((index < -0.5) | (index > grid.shape[:, None] - 0.5)).any(axis=0)] = np.nan
        values[first:end] = found.reshape(values[first:end].shape)
    return values
