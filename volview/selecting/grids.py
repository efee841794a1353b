"""Reading boxes of a scan, and making label maps of what was found in them.

Arrays, indices and spacings here run k, j, i, because a scan's first index is its fastest.
"""

from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from volview.errors import VolviewError
from volview.volume import MAX_VOXELS, About, Label, StreamedVoxels, Volume
from volview.volume.couch_removal import cell_means
from volview.volume.levels import scaling

MOST_VOXELS = 2**28  # in the box that is worked on
Cells = NDArray[np.bool]
Index = NDArray[np.int64]
Box = tuple[slice, ...]


class Grid:
    """One frame of a scan, whether it is in memory or streamed."""

    def __init__(self, volume: Volume, frame: int = 0) -> None:
        if not isinstance(volume, Volume):
            raise VolviewError(f"give a Volume, as vv.load returns or a layer holds, not a {type(volume).__name__}")
        self.about, self.affine = volume.about, volume.frame_affine(frame)
        self.voxels = StreamedVoxels.of(volume.voxels(frame), volume.spacing)
        self.shape, self.spacing = np.array(self.voxels.shape[::-1]), volume.spacing[::-1]
        self._stride, self._first = np.ones(3, np.int64), np.zeros(3, np.int64)

    def thinned(self, stride: Index, first: Index) -> Self:
        """Return the grid of every so many voxels along each axis, from the voxel `first` on."""
        grid = copy(self)
        grid._stride, grid._first = self._stride * stride, self._first + self._stride * first
        grid.shape, grid.spacing = -((first - self.shape) // stride), self.spacing * stride
        grid.affine = self.affine @ scaling(stride[::-1], first[::-1])
        return grid

    def averaged(self, side: float, most_cells: int) -> tuple[Self, NDArray[np.float32]]:
        """Return a grid of whole blocks of voxels, about `side` mm wide if that gives few enough, and their means."""
        if np.prod(self.shape, dtype=float) > MAX_VOXELS:
            raise VolviewError(f"this scan is too large to search: it has more than {MAX_VOXELS:,} voxels")
        while (
            np.prod(self.shape / (block := np.rint(side / self.spacing).clip(1, self.shape).astype(int))) > most_cells
        ):
            side *= 1.05
        grid = self.thinned(block, np.zeros(3, np.int64))
        grid.affine = self.affine @ scaling(block[::-1], (block[::-1] - 1) / 2)
        return grid, cell_means(self.voxels, block[::-1])

    def read(self, start: Index, stop: Index) -> NDArray[Any]:
        """Return the real values in a box, which must not be changed. Padding is NaN."""
        check_box(stop - start)
        voxels = self.voxels
        ends = self._first + self._stride * start, self._first + self._stride * (stop - 1) + 1, self._stride
        stored = voxels.own_levels[0].take(tuple(map(slice, *(each[::-1].tolist() for each in ends))))
        values = voxels.real(stored)
        if voxels.padding is not None and not voxels.is_colored:
            values = np.where(stored == voxels.padding, np.float32("nan"), values)
        return values.T

    def labels(self, cells: Cells, name: str, start: ArrayLike = 0) -> Volume:
        """Return cells from the voxel `start` on as a label map, which covers just them and a rim of one voxel."""
        box = box_around(cells, 1)
        first = np.add(start, [each.start for each in box])
        place = {each: getattr(self.about, each) for each in ("length_unit", "anatomical", "up", "front", "pages")}
        about = About(name, "labels", labels={1: Label(name)}, **place)
        return Volume(np.array(cells[box], np.uint8, order="C").T, self.affine_from(first), about)

    def affine_from(self, start: Index) -> NDArray[np.float64]:
        """Return the affine of a box that begins at the voxel `start`."""
        return self.affine @ scaling((1, 1, 1), start[::-1])

    def in_words(self, value: float) -> str:
        """Return a value with its unit."""
        return f"{value:.5g} {self.about.units}".strip()


def check_box(shape: Index) -> None:
    """Refuse a box that is too large to work on."""
    if np.prod(shape, dtype=float) > MOST_VOXELS:
        sizes = " x ".join(map(str, shape[::-1]))
        raise VolviewError(f"the selection needs a box of {sizes} voxels, and the limit is {MOST_VOXELS:,}")


def box_around(cells: Cells, margin: ArrayLike = 0) -> Box:
    """Return the box that holds all cells, of which there is at least one, and as much of a margin as there is."""
    flat = np.asarray(cells.any(axis=0))
    along = [np.flatnonzero(each) for each in (cells.any(axis=(1, 2)), flat.any(axis=1), flat.any(axis=0))]
    start = np.maximum(np.subtract([each[0] for each in along], margin), 0)
    return tuple(map(slice, start, np.minimum(np.add([each[-1] + 1 for each in along], margin), cells.shape)))


def within(values: NDArray[Any], low: float, high: float) -> Cells:
    """Return which values lie in a range, with its ends."""
    return np.ascontiguousarray((values >= low) & (values <= high))


def checked_range(low: float | None, high: float | None) -> tuple[float, float]:
    """Return a range in which a missing end is open. One that holds nothing is refused."""
    low, high = -np.inf if low is None else float(low), np.inf if high is None else float(high)
    if not low <= high:
        raise VolviewError(f"a range is a lower value and then a higher one, not {low:g} and {high:g}")
    return low, high
