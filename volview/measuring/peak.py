"""The mean in a sphere of 1 ml around each voxel, whose greatest value in a region of a PET is SUVpeak.

This is the "global intensity peak" of the Image Biomarker Standardisation Initiative (feature 0F91): the sphere holds
the voxels whose centres are within its radius, also those outside the region.
"""

import math

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.measuring.grids import Floats, Grid, Index
from volview.measuring.shapes import ball_spans

RADIUS = (3000 / (4 * math.pi)) ** (1 / 3)  # mm
MAX_REACH = 64  # voxels


def has_peak(grid: Grid) -> bool:
    """Return whether a grid is known to be PET, with voxels of a size that allows a peak."""
    about = grid.volume.about
    is_pet = about.modality == "PT" or about.units in ("SUV", "Bq/ml")
    return is_pet and about.length_unit == "mm" and _reach(grid).max() <= MAX_REACH


def _reach(grid: Grid) -> Floats:
    """Return how many voxels the sphere spans from its centre along each axis, with one to spare."""
    return np.asarray(np.floor(RADIUS * np.linalg.norm(np.linalg.inv(grid.affine[:3, :3]), axis=1)) + 1)


def sphere_means(grid: Grid, start: Index, stop: Index, chosen: NDArray[np.bool]) -> Floats:
    """Return the mean in the sphere around each chosen voxel `[k, j, i]` of a box, without NaN and padding."""
    if grid.volume.about.length_unit != "mm":
        raise VolviewError(f"the peak is the mean in 1 ml, and {grid.name} does not state the size of its voxels")
    if _reach(grid).max() > MAX_REACH:
        raise VolviewError(f"the voxels of {grid.name} are too small for a peak, which is the mean in 1 ml")
    steps, reach = grid.affine[:3, :3] / RADIUS, _reach(grid).astype(np.int64)
    low, high = grid.box_around(start - reach, stop - 1 + reach)
    margins = np.transpose([low - start + reach, stop + reach - high])[::-1]
    values = np.pad(grid.values(grid.stored(low, high)), margins, constant_values=np.nan)
    # With running sums along i, a row of the sphere costs two reads. The imaginary part counts the voxels.
    sums = np.where(np.isnan(values), 0, values + 1j).cumsum(axis=-1).ravel()
    centres = np.flatnonzero(np.pad(chosen, np.transpose([reach, reach])[::-1]))
    k, j = np.mgrid[-reach[2] : reach[2] + 1, -reach[1] : reach[1] + 1].reshape(2, -1)
    firsts, lasts = ball_spans(np.outer(j, steps[:, 1]) + np.outer(k, steps[:, 2]), steps[:, 0])
    total = np.zeros(len(centres), complex)
    for row, first, last in zip((k * values.shape[1] + j) * values.shape[2], firsts, lasts, strict=True):
        if math.ceil(first) <= last:
            total += sums[centres + (row + math.floor(last))] - sums[centres + (row + math.ceil(first) - 1)]
    return np.asarray(total.real / np.maximum(total.imag, 1))
