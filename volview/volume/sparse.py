"""One frame of voxels as small blocks and uniform tiles in an endless background."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from volview.caching import DerivedData
from volview.errors import VolviewError
from volview.volume.brickmap import LEAF, Brickmap
from volview.volume.dense import SAMPLED_VOXELS, check_size
from volview.volume.sparse_bricks import sparse_brickmap

MAX_SPAN = 2**21  # beyond this, float32 cannot tell neighbouring voxels apart


@dataclass(frozen=True, eq=False)
class Tiles:
    """Cubes of a sparse grid that each hold one value.

    Attributes:
        side: The edge of each cube in voxels: a power of two from 8 up.
        corners: The lowest grid index `[n, 3]` of each cube, in multiples of `side`.
        values: The value `[n]` of each cube.
    """

    side: int
    corners: NDArray[np.int64]
    values: NDArray[Any]


class SparseVoxels:
    """One frame of a sparse grid: leaves of 8³ voxels and uniform tiles, none of which may overlap.

    The volume is the box around all that is not background, with one voxel to spare. Its voxel (0, 0, 0) has the grid
    index `first`.

    Args:
        corners: The lowest grid index `[n, 3]` of each leaf, in multiples of 8 of any sign.
        leaves: The values `[n, i, j, k]` of the leaves.
        tiles: The uniform cubes.
        background: The value everywhere else.
    """

    def __init__(
        self, corners: ArrayLike, leaves: ArrayLike, tiles: Sequence[Tiles] = (), background: float = 0.0
    ) -> None:
        self.corners = np.asarray(corners, np.int64).reshape(-1, 3)
        self.leaves: NDArray[Any] = np.asarray(leaves)
        if self.leaves.shape != (len(self.corners), LEAF, LEAF, LEAF):
            raise VolviewError(f"{len(self.corners)} corners need as many 8 x 8 x 8 leaves, not {self.leaves.shape}")
        if self.leaves.dtype.kind not in "biuf":
            raise VolviewError(f"voxels must be real numbers, not {self.leaves.dtype}")
        self.background = self.leaves.dtype.type(background)
        self.tiles = [kept for each in tiles if len((kept := _without(self.background, each)).values)]
        for side, placed in [(LEAF, self.corners), *((each.side, each.corners) for each in self.tiles)]:
            if side < LEAF or side.bit_count() != 1 or (placed % side).any():
                raise VolviewError(f"cubes of side {side} must lie on multiples of it, a power of two from 8 up")
        self.derived = DerivedData()
        self.first, last = self._bounds()
        i, j, k = (last - self.first + 1).tolist()
        self.shape: tuple[int, int, int] = (i, j, k)
        if max(self.shape) > MAX_SPAN:
            raise VolviewError(f"the grid spans {max(self.shape):,} voxels, more than the limit of {MAX_SPAN:,}")

    @property
    def nbytes(self) -> int:
        """The bytes of the leaves and tiles."""
        return self.leaves.nbytes + self.corners.nbytes + sum(t.corners.nbytes + t.values.nbytes for t in self.tiles)

    @cached_property
    def brickmap(self) -> Brickmap:
        """The frame as the kernels read it."""
        return sparse_brickmap(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return SparseVoxels, (self.corners, self.leaves, self.tiles, self.background)

    def to_numpy(self) -> NDArray[Any]:
        """Return the volume's box as a new dense array `[i, j, k]`."""
        check_size(self.shape)
        return self.part(np.zeros(3, np.int64), np.array(self.shape))

    def part(self, start: NDArray[np.int64], stop: NDArray[np.int64]) -> NDArray[Any]:
        """Return a box as a new dense array `[i, j, k]`. It may reach beyond the volume's own."""
        dense = np.full(stop - start, self.background, order="F")
        for side, corners, values in self._parts():
            placed = corners - self.first - start
            for number in np.flatnonzero(((placed > -side) & (placed < dense.shape)).all(axis=1)):
                corner, value = placed[number], values[number]
                low, high = np.clip([corner, corner + side], 0, dense.shape)
                inside = tuple(map(slice, low - corner, high - corner))
                dense[tuple(map(slice, low, high))] = value[inside] if value.ndim else value
        return dense

    def at(self, index: NDArray[np.int64]) -> NDArray[Any]:
        """Return the values at whole indices `[..., 3]` of the volume."""
        wanted = np.clip(index, -1, self.shape).reshape(-1, 3) + self.first
        found = np.full(len(wanted), self.background)
        for (side, _, values), (keys, order) in zip(self._parts(), self._sorted_keys, strict=True):
            key = _keys(wanted // side * side)
            near = np.minimum(np.searchsorted(keys, key), len(keys) - 1)
            hit = keys[near] == key
            within = (wanted[hit] % side).T if values.ndim > 1 else ()
            found[hit] = values[(order[near[hit]], *within)]
        return found.reshape(index.shape[:-1])

    def sampled(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return the indices and values of some voxels that are not background.

        They are those of evenly chosen leaves, and the corners of each tile.
        """
        stride = self.leaves.size // SAMPLED_VOXELS + 1
        some = self.leaves[::stride]
        real = np.isfinite(some) & (some != self.background)
        leaf, *within = np.nonzero(real)
        indices, values = [self.corners[::stride][leaf] + np.transpose(within)], [some[real]]
        for each in self.tiles:
            finite = np.isfinite(each.values)
            indices += [each.corners[finite] + corner for corner in itertools.product((0, each.side - 1), repeat=3)]
            values += [each.values[finite]] * 8
        return (np.concatenate(indices) - self.first).astype(float), np.concatenate(values).astype(float)

    def _parts(self) -> list[tuple[int, NDArray[np.int64], NDArray[Any]]]:
        parts = [*((each.side, each.corners, each.values) for each in self.tiles), (LEAF, self.corners, self.leaves)]
        return [part for part in parts if len(part[1])]

    @cached_property
    def _sorted_keys(self) -> list[tuple[NDArray[np.void], NDArray[np.intp]]]:
        keys = [_keys(corners) for _, corners, _ in self._parts()]
        return [(each[order], order) for each, order in zip(keys, map(np.argsort, keys), strict=True)]

    def _bounds(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        ends = [end for each in self.tiles for end in (each.corners, each.corners + each.side - 1)]
        boxes = [[int(f(end[:, axis])) for end in ends for f in (np.min, np.max)] for axis in range(3)]
        for axis, box in enumerate(boxes):
            box += self._leaf_extremes(axis)
        if not boxes[0]:
            return np.zeros(3, np.int64), np.zeros(3, np.int64)
        return np.min(boxes, axis=1) - 1, np.max(boxes, axis=1) + 1

    def _leaf_extremes(self, axis: int) -> list[int]:
        """Return the lowest and highest index along an axis at which a leaf is not background."""
        starts, found = self.corners[:, axis], []
        across = tuple({0, 1, 2, 3} - {axis + 1})
        for sign in (1, -1):
            # Only the outermost layer of leaves is read, unless it holds nothing.
            for start in np.unique(starts)[::sign]:
                used = np.flatnonzero(_stand_out(self.leaves[starts == start], self.background).any(across))
                if used.size:
                    found.append(int(start + used[::sign][0]))
                    break
        return found


def _without(background: float, tiles: Tiles) -> Tiles:
    corners, values = np.asarray(tiles.corners, np.int64).reshape(-1, 3), np.asarray(tiles.values)
    if values.shape != (len(corners),):
        raise VolviewError(f"{len(corners)} corners of tiles need as many values, not {values.shape}")
    kept = _stand_out(values, background)
    return Tiles(int(tiles.side), corners[kept], values[kept])


def _stand_out(values: NDArray[Any], background: float) -> NDArray[np.bool]:
    return np.asarray(~np.isnan(values) if np.isnan(background) else values != background)


def _keys(corners: NDArray[np.int64]) -> NDArray[np.void]:
    """Return each corner as one sortable item."""
    return np.ascontiguousarray(corners, np.int64).view("V24").ravel()
