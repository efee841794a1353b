"""Growing a structure from a seed."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from volview.errors import VolviewError
from volview.mistakes import explains_mistakes
from volview.progress import Progress, unwatched
from volview.selecting.grids import Grid, Index, checked_range
from volview.selecting.settings import Settings, found_settings
from volview.selecting.spreading import Ball, ball_at, cells_in, spread
from volview.volume import Volume
from volview.volume.library_images import takes_images


@dataclass(frozen=True)
class Growth:
    """A structure, with the range and the width of bridges that it was grown with."""

    labels: Volume
    low: float
    high: float
    bridge: float


@takes_images
@explains_mistakes
def grown(
    volume: Volume,
    seed: ArrayLike,
    low: float | None = None,
    high: float | None = None,
    *,
    bridge: float | None = None,
    frame: int = 0,
    name: str = "Structure",
) -> Volume:
    """Return the structure that a point lies in, as label 1 on the part of the volume's own grid that holds it.

    The structure is what is joined to the seed, has values in the range, and is not beyond a thin bridge. Specks that
    noise leaves in it are filled. Its box may hold up to 2²⁸ voxels.

    Args:
        volume: The scan.
        seed: A point in the world, in mm.
        low, high: The least and the greatest value, in the volume's units. One that is left out is open. Without
            both, they are found from the values around the seed.
        bridge: A link to another structure is cut if it is narrower than this, in mm. By default it is about a third
            of the thickness at the seed, and it counts as at most all of that. With 0, all connected voxels in the
            range are taken, and no others.
        frame: The frame of a 4D volume.
        name: The name of the label.
    """
    return growth(Grid(volume, frame), seed, low, high, bridge, name).labels


def growth(
    grid: Grid,
    seed: ArrayLike,
    low: float | None,
    high: float | None,
    bridge: float | None,
    name: str,
    progress: Progress = unwatched,
) -> Growth:
    """Return what `grown` does, with the settings that were found."""
    if bridge is not None and not 0 <= bridge < np.inf:
        raise VolviewError(f"the width of a bridge is a length of 0 or more, not {bridge:g}")
    at = voxel_at(grid, seed)
    start = np.maximum(at - 1, 0)
    near = grid.read(start, np.minimum(at + 2, grid.shape))
    if not np.isfinite(value := float(near[*at - start])):
        raise VolviewError("the scan has no value at the seed; choose a point in the structure")
    low, high, share = found_settings(grid, at) if low is None and high is None else Settings(*checked_range(low, high))
    if not cells_in(near, low, high, fills_specks=bridge != 0)[*at - start]:
        raise VolviewError(
            f"the value at the seed, {grid.in_words(value)}, is outside the range from {low:.5g} to "
            f"{grid.in_words(high)}; widen the range or move the seed"
        )
    ball = Ball(at, 0) if bridge == 0 else ball_at(grid, at, low, high)
    bridge = share * ball.diameter if bridge is None else bridge
    body = spread(grid, ball, low, high, bridge, progress=progress)
    return Growth(grid.labels(body.cells, name, body.start), low, high, bridge)


def voxel_at(grid: Grid, seed: ArrayLike) -> Index:
    """Return the index of the voxel that holds a world point, which must be in the scan."""
    try:
        point = np.asarray(seed, float)
    except (TypeError, ValueError):
        point = np.array(np.nan)
    if point.shape != (3,) or not np.isfinite(point).all():
        raise VolviewError("a seed is a point in the world: three finite numbers")
    at = np.rint(np.linalg.solve(grid.affine, [*point, 1])[2::-1])
    if (at < 0).any() or (at >= grid.shape).any():
        raise VolviewError(f"the point ({', '.join(f'{each:.5g}' for each in point)}) is outside the scan")
    return np.asarray(at, np.int64)
