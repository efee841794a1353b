"""A frame in dense cubes, so that a sparse grid costs what it holds and not what it spans."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.progress import Progress
from volview.volume import DenseVoxels, SparseVoxels, Voxels
from volview.volume.brickmap import LEAF

SIDE = 32
RIM = 3  # one voxel for the cells between chunks, and two for smoothing
MOST_CHUNKS = 500_000
Whole = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Chunk:
    """It answers for `SIDE` voxels along each axis, and holds `RIM` more at both ends."""

    first: Whole  # the volume's index of its voxel (0, 0, 0)
    values: NDArray[Any]  # real; the volume's outermost voxels continue outward
    in_volume: NDArray[np.bool]


def chunks_of(voxels: Voxels, progress: Progress) -> Iterator[Chunk]:
    """They cover the data and the voxels before it, as a cell belongs to its lowest corner."""
    if isinstance(voxels, DenseVoxels):
        dense = voxels.to_numpy()
        starts = np.indices(np.array(voxels.shape) // SIDE + 1).reshape(3, -1).T * SIDE - 1
    else:
        starts = _occupied(voxels) * SIDE - 1 - voxels.first
    for number, first in enumerate(starts - RIM):
        progress(number / len(starts))
        axes = np.ix_(*(np.arange(start, start + SIDE + 2 * RIM) for start in first))
        nearest = [axis.clip(0, size - 1) for axis, size in zip(axes, voxels.shape, strict=True)]
        if isinstance(voxels, DenseVoxels):
            values = dense[tuple(nearest)]
        else:
            values = voxels.at(np.stack(np.broadcast_arrays(*nearest), axis=-1))
        yield Chunk(first, values, (axes[0] == nearest[0]) & (axes[1] == nearest[1]) & (axes[2] == nearest[2]))


def _occupied(voxels: SparseVoxels) -> Whole:
    found = [np.zeros((0, 3), np.int64)]
    for side, corners in [(LEAF, voxels.corners), *((tiles.side, tiles.corners) for tiles in voxels.tiles)]:
        steps = -(-side // SIDE) + 1
        if side > SIDE and len(corners) * steps**3 > MOST_CHUNKS:
            raise VolviewError(f"the grid's tiles of {side:,} voxels a side are too large for a mesh")
        offsets = np.minimum(np.indices((steps,) * 3).reshape(3, -1).T * SIDE, side)
        found.append(((corners[:, None] + offsets) // SIDE).reshape(-1, 3))
    return np.unique(np.concatenate(found), axis=0)


def distinct(rows: NDArray[Any]) -> tuple[Whole, Whole]:
    """Where each distinct row first is, and each row's number among those. Quicker than `np.unique` along an axis."""
    order = np.lexsort(rows.T)
    is_new = np.append(True, np.diff(rows[order], axis=0).any(axis=1))
    numbers = np.empty(len(rows), np.int64)
    numbers[order] = np.cumsum(is_new) - 1
    return order[is_new], numbers
