"""A first guess at the structure that a seed lies in, from the edges that rays from the seed meet."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from volview.selecting.grids import Index

RAYS = 200
BLUR = 0.6  # voxels
EDGE = 2.5  # standard deviations of the noise, by which a ray's values must leave the structure's
TIGHT = 1.64  # the same, so that even the tight range holds nine tenths of the noise
SURE = 0.3  # the share of the rays, from the shortest on, whose length is trusted
ROUNDS = 3
_QUARTILE_OF_CURVATURE = 0.3186 * np.sqrt(6)  # the lower quartile of second differences of unit normal noise
Floats = NDArray[np.floating[Any]]
Span = tuple[float, float]


@dataclass(frozen=True)
class Guess:
    """What rays find of a structure.

    Attributes:
        inside: The indices `[3, n]` of voxels that are surely in it.
        tight: The range that holds most of those.
        loose: The range that ends halfway to what surrounds it, where a blurred edge truly lies.
    """

    inside: Index
    tight: Span
    loose: Span


def guess_at(values: NDArray[Any], seed: Index, spacing: Floats) -> Guess:
    """Return the guess for a seed in a box of values."""
    values = np.asarray(values, np.float32)
    noise, points = _noise(values, seed), _rays(values.shape, seed, spacing)
    # Without noise there is nothing to blur away, and a structure may be a single voxel thick.
    blurred = np.where(np.isfinite(values), values, values[*seed])
    blurred = ndimage.gaussian_filter(blurred, BLUR, radius=1) if noise else blurred
    rays = ndimage.map_coordinates(blurred, points, order=1, cval=np.nan)
    level = float(rays[0, 0])
    edge = max(EDGE * noise, 1e-4 * float(np.ptp(blurred)))
    # The ground is darker, unless clearly more rays first meet something brighter.
    firsts = _first(rays, abs(rays - level) > edge) - level
    sign = 1 if 2 * (firsts < -edge).sum() >= (firsts > edge).sum() else -1
    is_inside, (low, high) = _above_ground(sign * rays, sign * level, edge)
    inside = np.rint(points[:, is_inside]).astype(np.int64)
    least, middle, most = np.nanquantile(values[*inside], (0.1, 0.5, 0.9)).tolist()
    least, most = min(least, middle - TIGHT * noise), max(most, middle + TIGHT * noise)
    low, high = sorted((sign * low, sign * high))
    return Guess(inside, (least, most), (min(low, least), max(high, most)))


def _above_ground(rays: Floats, level: float, edge: float) -> tuple[NDArray[np.bool], Span]:
    """Return which samples are inside a structure that is brighter than its ground, and its loose range."""
    steps, low = np.arange(rays.shape[1]), level - edge
    for _ in range(ROUNDS):
        is_out = rays < min(low, level - edge)
        has_edge = is_out.any(axis=1)
        lengths = np.where(has_edge, is_out.argmax(axis=1), len(steps))
        # A ray that runs further than the shorter ones may have left through a neighbour.
        is_inside = (steps < np.minimum(lengths, np.quantile(lengths, SURE)).clip(1)[:, None]) & np.isfinite(rays)
        level, top = np.quantile(rays[is_inside], (0.5, 0.98)).tolist()
        if has_edge.any():
            # The foot of an edge is where the values stop falling. The shallower edges must still hold.
            feet = _first(rays, (steps >= lengths[:, None]) & ~(np.diff(rays, append=np.inf) < 0))[has_edge]
            low = level - max((level - float(np.quantile(feet, 0.75))) / 2, edge)
    return is_inside, (low, top + 2 * (level - low))


def _first(rays: Floats, where: NDArray[np.bool]) -> Floats:
    return np.take_along_axis(rays, where.argmax(axis=1)[:, None], 1)[:, 0]


def _rays(shape: tuple[int, ...], seed: Index, spacing: Floats) -> Floats:
    """Return the indices `[3, ray, step]` along rays in all directions, in steps of half a voxel."""
    turns, heights = np.arange(RAYS) * np.pi * (3 - np.sqrt(5)), np.linspace(-1, 1, RAYS)
    across = np.sqrt(1 - heights**2)
    strides = np.where(np.equal(shape, 1), 0, spacing.min() / spacing)
    directions = np.stack([heights, across * np.sin(turns), across * np.cos(turns)]) * strides[:, None]
    return np.asarray(seed[:, None, None] + directions[..., None] * np.arange(0, max(shape) / 2, 0.5))


def _noise(values: Floats, seed: Index) -> float:
    """Return the standard deviation of the noise near the seed, in a way that slopes and edges hardly disturb."""
    near = values[tuple(slice(max(at - 8, 0), at + 9) for at in seed)]
    # Neighbours share much of their noise, so the differences span two voxels.
    along = (np.moveaxis(np.where(np.isfinite(near), near, np.nan), axis, 0) for axis in range(3))
    curvatures = [abs(each[4:] - 2 * each[2:-2] + each[:-4]).ravel() for each in along]
    found = [np.quantile(known, 0.25) for each in curvatures if (known := each[np.isfinite(each)]).size]
    return float(min(found, default=0) / _QUARTILE_OF_CURVATURE)
