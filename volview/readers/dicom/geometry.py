"""The regular grid through a stack of slices, and the slices resampled onto it where they are not regular."""

import math
from dataclasses import dataclass
from statistics import median_low
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.readers.dicom.slices import Slice, Vector
from volview.readers.store import CONVERT, check_holdable
from volview.volume import check_size

RAS_FROM_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])
REGULAR = 0.05  # of a step: how far a slice may lie from its place in the grid
BRIDGED = 3.5  # steps: two missing slices in a row are interpolated, three are a hole
MAX_PADDED_VOXELS = 2**28  # of a grid that has many more layers than there are slices


@dataclass(frozen=True)
class Grid:
    affine: NDArray[np.float64]
    shape: tuple[int, int, int]
    heights: Vector  # of the slices, in steps of the grid
    regular: bool
    holes: frozenset[int] = frozenset()  # slices after which nothing is known until the next
    notes: tuple[str, ...] = ()


def grid_of(slices: list[Slice], step: float | None = None) -> Grid:
    """The third axis runs along the slices' positions, not their normal, so a gantry's tilt stays as shear."""
    first = slices[0]
    offsets = np.array([each.position for each in slices]) - first.position
    heights = offsets @ first.normal
    if len(slices) == 1:
        return _grid(first, first.normal * (first.thickness or min(first.spacing or (1,))), heights, 1)
    span, gaps = heights[-1], np.diff(heights)
    direction = offsets[-1] / span
    if np.linalg.norm(offsets - np.outer(heights, direction), axis=1).max() > 0.5 * min(first.spacing or (1,)):
        raise VolviewError("its slices are shifted sideways against each other, a layout that cannot be placed")
    even = span / len(gaps)
    if step is None and abs(heights / even - np.arange(len(slices))).max() <= REGULAR and not _is_lone_gap(slices):
        return _grid(first, direction * even, np.arange(len(slices), dtype=float), len(slices))
    holes = _holes(slices, gaps)
    if step is None:
        # Fine enough for the closer slices, but not for a single stray gap.
        bridged = np.delete(gaps, holes)
        step = float(np.quantile(bridged, 0.25, method="nearest")) if bridged.size else first.thickness
    count = max(round(span / step), 1) + 1
    if count > 8 * len(slices) and count * math.prod(first.shape) > MAX_PADDED_VOXELS:
        raise VolviewError(f"its {len(slices)} slices are spread over {span:,.0f} mm, too thinly to make a volume")
    step = span / (count - 1)
    notes = _notes(np.delete(gaps, holes), gaps[holes], step)
    return _grid(first, direction * step, heights / step, count, frozenset(holes), notes)


def resampled(stored: NDArray[Any], grid: Grid, padding: float | None) -> NDArray[np.float32]:
    """Slices `[k, j, i]` at the grid's layers: linear between neighbours, and NaN in holes."""
    layers = np.empty(grid.shape[::-1], np.float32)
    for k, layer in enumerate(layers):
        n = int(np.clip(np.searchsorted(grid.heights, k) - 1, 0, len(stored) - 2))
        below, above = grid.heights[n : n + 2]
        share = np.float32((k - below) / (above - below))
        nearest, distance = stored[n + (share > 0.5)], min(abs(k - below), abs(above - k))
        if n in grid.holes:
            layer[...] = nearest if distance <= 0.5 else np.nan
        elif distance < 1e-3:
            layer[...] = nearest
        else:
            layer[...] = stored[n] * (1 - share) + stored[n + 1] * share
            if padding is not None:  # which is no value to blend with
                np.copyto(layer, nearest, where=(stored[n] == padding) | (stored[n + 1] == padding))
    return layers


def _grid(
    first: Slice,
    step: Vector,
    heights: Vector,
    count: int,
    holes: frozenset[int] | None = None,
    notes: tuple[str, ...] = (),
) -> Grid:
    check_holdable(math.prod(first.shape) * count * 2)
    check_size((*first.shape, count), advice=CONVERT)
    affine = np.eye(4)
    affine[:3, :2] = np.reshape(first.axes, (2, 3)).T * (first.spacing or (1, 1))
    affine[:3, 2], affine[:3, 3] = step, first.position
    return Grid(RAS_FROM_LPS @ affine, (*first.shape, count), heights, holes is None, holes or frozenset(), notes)


def _is_lone_gap(slices: list[Slice]) -> bool:
    """Two slices are always evenly spaced; only their thickness tells that they are not neighbours."""
    gap = np.linalg.norm(slices[-1].position - slices[0].position)
    return len(slices) == 2 and 0 < slices[0].thickness < gap / BRIDGED


def _holes(slices: list[Slice], gaps: Vector) -> list[int]:
    """A gap is judged by those around it, as a scan may change its pitch on the way."""
    if _is_lone_gap(slices):
        return [0]
    usual = median_low(gaps.tolist())
    holes = []
    for n, gap in enumerate(gaps):
        pitch = max(usual, median_low(gaps[max(n - 2, 0) : n + 3].tolist()))
        thickness = max(each.tags.number("SliceThickness") for each in slices[n : n + 2])
        if gap > max(BRIDGED * pitch, 1.5 * thickness):
            holes.append(n)
    return holes


def _notes(gaps: Vector, holes: Vector, step: float) -> tuple[str, ...]:
    notes = []
    if gaps.size and (not holes.size or np.ptp(gaps) > REGULAR * step):
        notes.append(
            f"its slices are uneven or some are missing ({gaps.min():.3g} to {gaps.max():.3g} mm apart); "
            f"they were resampled at their true positions, every {step:.3g} mm"
        )
    if holes.size:
        widths = ", ".join(f"{width:.4g}" for width in holes[:5]) + (", ..." if holes.size > 5 else "")
        notes.append(f"slices are missing over {widths} mm, too far to bridge; the gap is left empty")
    return tuple(notes)
