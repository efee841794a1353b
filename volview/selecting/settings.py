"""Finding the range and the width of bridges with which a structure grows whole and does not leak.

They are tried on a coarser grid, from the strictest on. A trial has leaked if it takes far more than a stricter one,
and what it gains is unlike the structure: it has other values, or is much thicker.
"""

from typing import NamedTuple

import numpy as np

from volview.selecting.grids import Grid, Index
from volview.selecting.morphology import ONE_STEP, eroded, erosion_steps
from volview.selecting.rays import Guess, guess_at
from volview.selecting.spreading import ball_at, box_near, spread
from volview.volume.couch_removal import dilated_cells

USUAL_BRIDGE, STRICT_BRIDGE = 0.35, 0.6  # of the thickness at the seed
LOOSENESS = (0, 0.2, 0.45, 0.7, 1)
LEAK = 2  # times the volume of the stricter trials
THICKER = 1.5  # times the thickness at the seed
LEAST_COVER = 0.5  # of the voxels that are surely inside, for a trial to count
VOXELS_ACROSS = 12  # the structure, on the coarser grid
TRIAL_VOXELS = 2**19


class Settings(NamedTuple):
    """The least value, the greatest, and the width of bridges as a share of the thickness at the seed."""

    low: float
    high: float
    share: float = USUAL_BRIDGE


def found_settings(grid: Grid, seed: Index) -> Settings:
    """Return the loosest settings that do not leak."""
    start, stop = box_near(grid, seed)
    values = grid.read(start, stop)
    guess, own = guess_at(values, seed - start, grid.spacing), float(values[*seed - start])
    offsets = guess.inside.T + start - seed
    stride = np.maximum(2 * abs(offsets).max(axis=0) // VOXELS_ACROSS, 1)
    coarse, at = grid.thinned(stride, seed % stride), seed // stride
    inside = at + np.trunc(offsets / stride).astype(np.int64)
    chosen, volume = _between(guess, 0, 0), np.inf

    def holds(settings: Settings) -> bool:
        """Take the settings, unless they leak."""
        nonlocal chosen, volume
        ball = ball_at(coarse, at, settings.low, settings.high)
        body = spread(coarse, ball, settings.low, settings.high, settings.share * ball.diameter, TRIAL_VOXELS)
        cover = body.cells[*np.clip(inside - body.start, 0, np.subtract(body.cells.shape, 1)).T].mean()
        size = dilated_cells(body.cells, 2 * ONE_STEP).sum()  # so that gaining a blurred edge is no leak
        if size > LEAK * volume:
            least, most = guess.tight
            has_other_values = abs(np.median(body.values[body.cells]) - (least + most) / 2) > (most - least) / 4
            if has_other_values or eroded(body.cells, erosion_steps(THICKER * ball.diameter, coarse.spacing)).any():
                return False
        chosen = settings
        if cover >= LEAST_COVER:
            volume = min(volume, size / cover)
        return True

    below = above = 0.0
    for each in LOOSENESS:
        if not holds(_between(guess, each, each)):
            # The leak may be at one end alone.
            for ends in ((below, 1), (1, above)):
                if holds(_between(guess, *ends)):
                    break
            break
        below = above = each
    return Settings(min(chosen.low, own), max(chosen.high, own), chosen.share)


def _between(guess: Guess, below: float, above: float) -> Settings:
    """Return settings whose ends lie between the tight range, at 0, and the loose one, at 1."""
    (least, most), (lowest, highest) = guess.tight, guess.loose
    share = np.interp(min(below, above), (0, 1), (STRICT_BRIDGE, USUAL_BRIDGE))
    return Settings(least + below * (lowest - least), most + above**2 * (highest - most), float(share))
