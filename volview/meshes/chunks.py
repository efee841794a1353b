"""Cutting a frame into dense cubes, so that a sparse grid stays cheap and a streamed one is never held whole."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.progress import Progress
from volview.volume import SparseVoxels, StreamedVoxels, Voxels
from volview.volume.brickmap import LEAF

SIDE = 32
APRON = 4  # one voxel for the cells between chunks, and three to smooth labels and find their thin parts
WIDTH = SIDE + 2 * APRON
MOST_CHUNKS = 500_000
Integers = NDArray[np.int64]
Group = tuple[
    Integers, Callable[[list[Integers]], NDArray[Any]]
]  # where chunks start, and the values at a grid of indices


@dataclass(frozen=True, eq=False)
class Chunk:
    """A cube of `SIDE` voxels along each axis, with an apron of `APRON` neighbouring voxels on every side."""

    first: Integers  # the volume's index of its voxel (0, 0, 0)
    values: NDArray[Any]  # real values, clamped to the edge beyond the volume
    in_volume: NDArray[np.bool]


def chunks_of(voxels: Voxels, progress: Progress) -> Iterator[Chunk]:
    """Yield chunks that cover the data. They start at index -1, as a cell belongs to its lowest corner."""
    shape, done = np.array(voxels.shape), 0
    if isinstance(voxels, SparseVoxels):
        starts = _occupied(voxels) * SIDE - 1 - voxels.first
        groups: Iterable[Group] = [(starts, lambda nearest: voxels.at(np.stack(np.broadcast_arrays(*nearest), -1)))]
        count = len(starts)
    else:
        boxed = StreamedVoxels.of(voxels, (1, 1, 1))
        groups, count = (_group(boxed, *box) for box in boxed.boxes(SIDE)), int(np.prod(shape // SIDE + 1))
    for starts, values_at in groups:
        for first in starts - APRON:
            progress(done / count)
            done += 1
            axes = np.ix_(*(np.arange(start, start + WIDTH) for start in first))
            nearest = [axis.clip(0, size - 1) for axis, size in zip(axes, voxels.shape, strict=True)]
            in_volume = (axes[0] == nearest[0]) & (axes[1] == nearest[1]) & (axes[2] == nearest[2])
            yield Chunk(first, values_at(nearest), in_volume)


def _group(voxels: StreamedVoxels, start: Integers, stop: Integers) -> Group:
    """Read a box at once, and return where its chunks start and a function that gives their values."""
    low, high = np.maximum(start - 1 - APRON, 0), np.minimum(stop + APRON, voxels.shape)
    values = voxels.read(low, high)
    counts = (stop - start) // SIDE + (stop == voxels.shape)
    starts = start + np.indices(counts).reshape(3, -1).T * SIDE - 1

    def values_at(nearest: list[Integers]) -> NDArray[Any]:
        rows = [axis.ravel() - first for axis, first in zip(nearest, low, strict=True)]
        part = np.ascontiguousarray(values[*(slice(row[0], row[-1] + 1) for row in rows)])
        return part if part.size == WIDTH**3 else part[np.ix_(*(row - row[0] for row in rows))]

    return starts, values_at


def _occupied(voxels: SparseVoxels) -> Integers:
    """Return the positions, counted in chunks, of the chunks that touch a leaf or a tile."""
    found = [np.zeros((0, 3), np.int64)]
    for side, corners in [(LEAF, voxels.corners), *((tiles.side, tiles.corners) for tiles in voxels.tiles)]:
        steps = -(-side // SIDE) + 1
        if side > SIDE and len(corners) * steps**3 > MOST_CHUNKS:
            raise VolviewError(f"the grid's tiles of {side:,} voxels a side are too large for a mesh")
        offsets = np.minimum(np.indices((steps,) * 3).reshape(3, -1).T * SIDE, side)
        found.append(((corners[:, None] + offsets) // SIDE).reshape(-1, 3))
    return np.unique(np.concatenate(found), axis=0)


def unique_rows(rows: NDArray[Any]) -> tuple[Integers, Integers]:
    """Return the first index of each distinct row, and each row's number among those.

    This is quicker than `np.unique` along an axis.
    """
    order = np.lexsort(rows.T)
    is_new = np.append(True, np.diff(rows[order], axis=0).any(axis=1))
    numbers = np.empty(len(rows), np.int64)
    numbers[order] = np.cumsum(is_new) - 1
    return order[is_new], numbers
