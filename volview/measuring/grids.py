"""One frame of a scan at its place in the world, read at full resolution and a piece at a time."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from volview.errors import VolviewError
from volview.progress import Progress
from volview.scene.layer import BaseLayer
from volview.volume import SparseVoxels, StreamedVoxels, Volume
from volview.volume.derived import tile_voxels

PIECE_VOXELS = 2**21
MAX_SPARSE_VOXELS = 2**36  # the background of a sparse grid has no end
TIE = 1e-6  # voxels; what lies this near to a border counts as on it, whatever the rounding
_FAR = 2**40
Index = NDArray[np.int64]
Floats = NDArray[np.float64]


class Grid:
    """A frame of a volume or of a layer. Boxes are given by their start and stop along i, j and k.

    Arrays are `[k, j, i]`, the order in which voxels lie in memory.

    Args:
        source: The volume, or a layer with its frame and transform.
        frame: The frame, in place of the layer's or the first.
    """

    def __init__(self, source: Volume | BaseLayer, frame: int | None = None) -> None:
        layer = source if isinstance(source, BaseLayer) else None
        self.volume = source if isinstance(source, Volume) else source.volume
        self.frame = frame if frame is not None else layer.frame if layer else 0
        self.transform = np.array((layer and layer.transform) or np.eye(4))
        self.affine = self.transform @ self.volume.frame_affine(self.frame)
        self.name = self.volume.about.name or "the volume"
        voxels = self.volume.voxels(self.frame)
        self.voxels = voxels if isinstance(voxels, SparseVoxels) else StreamedVoxels.of(voxels, self.volume.spacing)

    @property
    def voxel_volume(self) -> float:
        """The volume of one voxel in the world."""
        return float(abs(np.linalg.det(self.affine[:3, :3])))

    def indices(self, points: ArrayLike) -> Floats:
        """Return the fractional indices of world points `[..., 3]`."""
        return np.asarray(np.subtract(points, self.affine[:3, 3]) @ np.linalg.inv(self.affine[:3, :3]).T)

    def points(self, indices: ArrayLike) -> Floats:
        """Return the world points of indices `[..., 3]`."""
        return np.asarray(np.asarray(indices) @ self.affine[:3, :3].T + self.affine[:3, 3])

    def box_around(self, low: ArrayLike, high: ArrayLike) -> tuple[Index, Index]:
        """Return the box of the voxels whose centres lie between two fractional indices. It may be empty."""
        least, most = (-_FAR, _FAR) if isinstance(self.voxels, SparseVoxels) else (0, self.voxels.shape)
        start, stop = np.ceil(np.subtract(low, TIE)), np.floor(np.add(high, TIE)) + 1
        return start.clip(least, most).astype(np.int64), stop.clip(least, most).astype(np.int64)

    def pieces(self, start: Index, stop: Index, progress: Progress) -> Iterator[tuple[Index, Index]]:
        """Yield boxes of a bounded size that cover a box, and that keep to the source's chunks."""
        if (stop <= start).any():
            return
        if isinstance(self.voxels, SparseVoxels):
            if math.prod((stop - start).tolist()) > MAX_SPARSE_VOXELS:
                raise VolviewError(f"this spans more than the limit of {MAX_SPARSE_VOXELS:,} voxels of {self.name}")
            side = np.full(3, round(PIECE_VOXELS ** (1 / 3)))
        else:
            level = self.voxels.own_levels[0]
            side = np.array(level.tile(min(max(PIECE_VOXELS, math.prod(level.chunk_shape)), max(tile_voxels(8), 1))))
        first, counts = start // side, (stop - 1) // side - start // side + 1
        for number, place in enumerate(itertools.product(*map(range, counts[::-1]))):
            progress(number / math.prod(counts.tolist()))
            corner = (first + place[::-1]) * side
            yield np.maximum(corner, start), np.minimum(corner + side, stop)

    def stored(self, start: Index, stop: Index) -> NDArray[Any]:
        """Return the stored values in a box. Those of colours are their brightest channel."""
        if isinstance(self.voxels, SparseVoxels):
            return self.voxels.part(start, stop).T
        stored = self.voxels.own_levels[0].read(start, stop)
        return (stored.max(axis=-1) if self.voxels.is_colored else stored).T

    def values(self, stored: NDArray[Any]) -> Floats:
        """Return stored values as real ones, with NaN for padding and for what is not finite."""
        values = stored.astype(float)
        if stored.dtype.kind == "f":
            values[np.isinf(stored)] = np.nan
        if isinstance(self.voxels, StreamedVoxels):
            if self.voxels.padding is not None:
                values[stored == self.voxels.padding] = np.nan
            if (self.voxels.scale, self.voxels.offset) != (1, 0):
                values *= self.voxels.scale
                values += self.voxels.offset
        return values

    def labels(self, start: Index, stop: Index) -> NDArray[Any]:
        """Return the real values in any box in their own type, with 0 for padding and outside the frame."""
        low, high = self.box_around(start, stop - 1)
        if (high <= low).any():
            return np.zeros((stop - start)[::-1], np.uint8)
        labels = stored = self.stored(low, high)
        if isinstance(self.voxels, StreamedVoxels) and not self.voxels.is_colored:
            labels = self.voxels.real(stored)
            labels = labels if self.voxels.padding is None else np.where(stored == self.voxels.padding, 0, labels)
        margins = np.transpose([low - start, stop - high])[::-1]
        return np.pad(labels, margins) if margins.any() else labels

    def box_of(self, other: "Grid") -> tuple[Index, Index]:
        """Return the box of this grid's voxels whose centres may lie within another's frame."""
        corners = _corners(np.full(3, -0.5), np.subtract(other.voxels.shape, 0.5))
        around = self.indices(other.points(corners))
        return self.box_around(around.min(axis=0), around.max(axis=0))

    def labels_on(self, other: "Grid", start: Index, stop: Index) -> NDArray[Any]:
        """Return the `labels` of the voxels in which the centres of a box of another grid's voxels lie."""
        matrix = np.linalg.solve(self.affine, other.affine)[:3]
        matrix[:, 3] += 0.5 + TIE
        matrix[:, :3][abs(matrix[:, :3]) < 1e-12] = 0
        around = np.floor(_corners(start, stop - 1) @ matrix[:, :3].T + matrix[:, 3]).clip(-_FAR, _FAR).astype(np.int64)
        is_shift = np.allclose(matrix[:, :3], np.eye(3), rtol=0, atol=TIE)
        if is_shift and np.array_equal(around - around[0], _corners(start, stop - 1) - start):
            return self.labels(around[0], around[-1] + 1)
        # One voxel beyond the frame stands for all that is outside it.
        low, high = (np.clip(each, -1, self.voxels.shape) for each in (around.min(axis=0), around.max(axis=0)))
        if math.prod((high + 1 - low).tolist()) > 4 * PIECE_VOXELS:  # this grid is the finer one
            along = np.arange(3) == np.argmax((stop - start - 1) * abs(matrix[:, :3]).max(axis=0))
            middle = (start + stop) // 2
            halves = (start, np.where(along, middle, stop)), (np.where(along, middle, start), stop)
            return _joined([self.labels_on(other, *half) for half in halves], 2 - int(along.argmax()))
        labels = self.labels(low, high + 1)
        if not labels.any():
            return np.zeros((stop - start)[::-1], labels.dtype)
        steps = np.ix_(*map(np.arange, start[::-1], stop[::-1]))[::-1]
        # An axis that an index does not depend on is left out, so that aligned grids need no index for each voxel.
        i, j, k = (
            np.clip(
                sum((by * step for by, step in zip(row, steps, strict=False) if by), row[3] - least), 0, most - least
            )
            for row, least, most in zip(matrix, low, high, strict=True)
        )
        return np.asarray(labels[k.astype(np.intp), j.astype(np.intp), i.astype(np.intp)])


def _corners(low: ArrayLike, high: ArrayLike) -> NDArray[Any]:
    return np.array(list(itertools.product(*np.transpose([low, high]))))


def _joined(parts: list[NDArray[Any]], axis: int) -> NDArray[Any]:
    """Join labels along an axis. A part that lies outside the frame has a type of its own, which must not win."""
    return np.concatenate(parts, axis, dtype=max(parts, key=np.any).dtype, casting="unsafe")
