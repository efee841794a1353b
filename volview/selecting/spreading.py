"""Spreading from a seed through a range of values, in a box that widens until it holds the structure."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.progress import Progress, unwatched
from volview.selecting.grids import Cells, Grid, Index, box_around, within
from volview.selecting.morphology import body_at, erosion_steps, thickest_at, without_pinholes

NEAR_MM = 45  # around the seed, where its range and thickness are found
NEAR_VOXELS = (12, 40)  # the least and the most that this may be
SAFE_BRIDGE = 0.8  # of the thickness at the seed; a wider one may cut up the structure itself


@dataclass(frozen=True)
class Ball:
    """A ball inside a structure, whose diameter in mm is the structure's thickness there."""

    centre: Index
    diameter: float


@dataclass(frozen=True)
class Body:
    """The cells of a structure in the box from the voxel `start` on, and that box's values."""

    cells: Cells
    values: NDArray[Any]
    start: Index


def box_near(grid: Grid, seed: Index) -> tuple[Index, Index]:
    """Return the start and the stop of the box in which a seed's structure is judged."""
    reach = np.clip(np.ceil(NEAR_MM / grid.spacing), *NEAR_VOXELS).astype(np.int64)
    return np.maximum(seed - reach, 0), np.minimum(seed + reach + 1, grid.shape)


def cells_in(values: NDArray[Any], low: float, high: float, *, fills_specks: bool = True) -> Cells:
    """Return the voxels that a structure may spread through."""
    cells = within(values, low, high)
    return without_pinholes(without_pinholes(cells)) & ~np.isnan(values) if fills_specks else cells


def ball_at(grid: Grid, seed: Index, low: float, high: float) -> Ball:
    """Return the largest ball of values in a range that reaches the seed."""
    start, stop = box_near(grid, seed)
    cells = cells_in(grid.read(start, stop), low, high)
    cells[*seed - start] = True
    for axis in range(3):  # nothing is known of what lies beyond the box, so it limits the thickness
        np.moveaxis(cells, axis, 0)[[0] * int(start[axis] > 0) + [-1] * int(stop[axis] < grid.shape[axis])] = False
    centre, thickness = thickest_at(cells, seed - start, grid.spacing)
    return Ball(centre + start, thickness)


def spread(
    grid: Grid,
    ball: Ball,
    low: float,
    high: float,
    bridge: float,
    most_voxels: float = np.inf,
    progress: Progress = unwatched,
) -> Body:
    """Return the body around a ball, or as much of it as a box of `most_voxels` holds."""
    safe, most = (np.maximum((share * ball.diameter / grid.spacing - 1) // 2, 0) for share in (SAFE_BRIDGE, 1))
    steps = np.minimum(erosion_steps(bridge, grid.spacing), most if bridge > SAFE_BRIDGE * ball.diameter else safe)
    (start, stop), steps, is_wide = box_near(grid, ball.centre), steps.astype(np.int64), bool((steps > safe).any())
    while True:
        progress(0)
        values = grid.read(start, stop)
        cells = cells_in(values, low, high, fills_specks=bridge > 0)
        cells = body_at(cells, ball.centre - start, steps, spares_alike=is_wide)
        # What lies beyond a face cannot change a body that keeps this far from it.
        box = box_around(cells, steps + 1)
        is_short = np.array([(each.start == 0, each.stop == size) for each, size in zip(box, cells.shape, strict=True)])
        more = is_short.T * (2 * (stop - start) // 3 + 1)
        wider = np.maximum(start - more[0], 0), np.minimum(stop + more[1], grid.shape)
        if np.array_equal(wider, (start, stop)) or np.prod(wider[1] - wider[0], dtype=float) > most_voxels:
            return Body(cells, values, start)
        start, stop = wider
