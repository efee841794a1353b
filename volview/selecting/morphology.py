"""Telling apart bodies of voxels that thin bridges join."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from volview.selecting.grids import Cells, Index
from volview.volume.couch_removal import dilated_cells

ONE_STEP = np.ones(3, np.int64)
MOST_FINE_STEPS = 4
_RIM = 2  # steps across faces, for each of an erosion, that bring back a rounded edge in every direction


def without_pinholes(cells: Cells) -> Cells:
    """Return the cells and the specks between them that noise leaves. A gap of one voxel's width stays open."""
    counts = np.pad(cells, 1, "edge").view(np.uint8)
    counts = counts[:-2] + counts[1:-1] + counts[2:]
    counts = counts[:, :-2] + counts[:, 1:-1] + counts[:, 2:]
    return cells | (counts[..., :-2] + counts[..., 1:-1] + counts[..., 2:] > 18)


def thickest_at(cells: Cells, seed: Index, spacing: NDArray[np.float64]) -> tuple[Index, float]:
    """Return the centre and the diameter of the largest ball of cells that reaches the seed."""
    if cells.all():
        return seed, float(max(spacing * cells.shape))
    depths = ndimage.distance_transform_edt(cells, spacing)
    offsets = np.ix_(
        *((np.arange(size) - at) * step for size, at, step in zip(cells.shape, seed, spacing, strict=True))
    )
    depths[(np.sqrt(sum(each**2 for each in offsets)) > depths + spacing.min()) | ~piece_at(cells, seed)] = 0
    centre = np.array(np.unravel_index(depths.argmax(), cells.shape))
    return centre, float(2 * depths.max() - spacing.min())


def piece_at(cells: Cells, seed: Index) -> Cells:
    """Return the cells that are joined by their faces to the seed, which is one of them."""
    numbers = ndimage.label(cells)[0]
    return np.asarray(numbers == numbers[*seed])


def pieces_with(cells: Cells, wanted: Cells, unwanted: Cells | None = None) -> Cells:
    """Return the connected pieces of the cells that hold a wanted cell and no unwanted one."""
    numbers, last = ndimage.label(cells)
    is_chosen = np.zeros(last + 1, bool)
    is_chosen[numbers[wanted & cells]] = True
    if unwanted is not None:
        is_chosen[numbers[unwanted & cells]] = False
    chosen = np.zeros_like(cells)
    chosen[cells] = is_chosen[numbers[cells]]
    return chosen


def body_at(cells: Cells, centre: Index, steps: Index, *, spares_alike: bool = False) -> Cells:
    """Return the body around `centre`, cut off from others at the bridges that an erosion by `steps` breaks.

    The cores that it leaves flood outward through ever weaker erosions, as in a watershed. So the body keeps
    its edges, and every thin part that leads to no other body. An erosion that nearly takes the body itself breaks it
    into many cores; with `spares_alike`, only those that are thicker count as other bodies.
    """
    return _parted(cells, centre, steps, spares_alike)[0]


def _parted(cells: Cells, centre: Index, steps: Index, spares_alike: bool) -> tuple[Cells, Cells]:
    """Return the body around `centre`, and the other bodies."""
    if steps.max() > MOST_FINE_STEPS:  # thick cores are parted as well on a coarser grid, and far sooner
        stride, fine = np.where(steps > 2, 2, 1), np.minimum(steps, 1)
        cores = eroded(cells, fine)
        cores[*centre] = True
        coarse = np.ascontiguousarray(cores[*map(slice, centre % stride, cores.shape, stride)])
        parts = _parted(coarse, centre // stride, (steps - fine) // stride, spares_alike)
        own, others = (_enlarged(each, stride, cells.shape) & cores for each in parts)
        own[*centre], others[*centre], steps = True, False, fine
        own, others = shared_out(cores, own, others, stride - 1)
    else:
        cores = eroded(cells, steps)
        cores[*centre] = True
        own = piece_at(cores, centre)
        others = pieces_with(cores & ~own, eroded(cells, steps + 1)) if spares_alike else cores & ~own
    while steps.any():
        before, steps = steps, steps // 2
        cores = eroded(cells, steps)
        own, others = shared_out(cores, own, others, _RIM * (before - steps))
        own |= pieces_with(cores & ~own & ~others, *(dilated_cells(each, ONE_STEP) for each in (own, others)))
        others = cores & ~own
    return own, others


def _enlarged(cells: Cells, stride: Index, shape: tuple[int, ...]) -> Cells:
    large = np.zeros(shape, bool)
    for first in np.ndindex(*stride):
        part = large[*map(slice, first, shape, stride)]
        common = tuple(map(slice, np.minimum(part.shape, cells.shape)))
        part[common] = cells[common]
    return large


def erosion_steps(width: float, spacing: NDArray[np.float64]) -> Index:
    """Return the voxels along each axis by which an erosion breaks all that is narrower than `width`."""
    return np.asarray(np.ceil(width / spacing - 1e-6), np.int64) // 2


def eroded(cells: Cells, steps: Index) -> Cells:
    """Return the cells eroded by about a ball. The faces of their box do not erode them."""
    return ~dilated_cells(~cells, steps)


def shared_out(cells: Cells, first: Cells, second: Cells, steps: Index) -> tuple[Cells, Cells]:
    """Return two sets after both have spread through the cells, by `steps` along each axis, until they meet."""
    first, second, free, most = first.copy(), second.copy(), cells & ~first & ~second, steps.max()
    for step in range(most):
        stride = (steps * (step + 1) // most > steps * step // most).astype(np.int64)
        for each in (first, second):
            reached = dilated_cells(each, stride) & free
            each |= reached
            free ^= reached
    return first, second
