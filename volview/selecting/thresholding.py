"""Labelling all voxels in a range of values."""

import numpy as np

from volview.errors import VolviewError
from volview.mistakes import explains_mistakes
from volview.selecting.grids import Grid, check_box, checked_range, within
from volview.volume import Volume
from volview.volume.library_images import takes_images


@takes_images
@explains_mistakes
def thresholded(
    volume: Volume, low: float | None = None, high: float | None = None, *, frame: int = 0, name: str = "Threshold"
) -> Volume:
    """Return all voxels in a range of values as label 1, on the part of the volume's own grid that holds them.

    Args:
        volume: The scan, of up to 2²⁸ voxels.
        low, high: The least and the greatest value, in the volume's units. One that is left out is open.
        frame: The frame of a 4D volume.
        name: The name of the label.
    """
    grid = Grid(volume, frame)
    if low is None and high is None:
        raise VolviewError("a threshold needs a low value, a high one or both")
    low, high = checked_range(low, high)
    check_box(grid.shape)
    cells = np.empty(grid.shape, bool)
    for start, stop in np.flip(list(grid.voxels.boxes()), -1):
        cells[*map(slice, start, stop)] = within(grid.read(start, stop), low, high)
    if not cells.any():
        raise VolviewError(f"no voxel has a value from {low:.5g} to {grid.in_words(high)}")
    return grid.labels(cells, name)
