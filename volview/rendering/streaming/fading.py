"""Turning a block's values into those of a coarser level, so that the two meet without a seam."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.progress import Progress
from volview.volume.levels import Level, Triple


@dataclass(frozen=True)
class Fade:
    coarser: Level
    share: tuple[float, ...]  # times a voxel's (i, j, k, 1), the share of the coarser level before it is clipped


def faded(
    stored: NDArray[Any], level: Level, start: Triple, fade: Fade, padding: float | None, progress: Progress
) -> NDArray[Any]:
    """`stored` is the box of `level` from `start`. Empty space stays as it is."""
    coarse_from_fine = np.linalg.solve(fade.coarser.finest_from_level, level.finest_from_level)
    indices = [first + np.arange(size) for first, size in zip(start, stored.shape, strict=False)]
    places = [
        (coarse_from_fine[axis, axis] * indices[axis] + coarse_from_fine[axis, 3]).clip(0, size - 1)
        for axis, size in enumerate(fade.coarser.shape)
    ]
    low, high = [int(each.min()) for each in places], [int(np.ceil(each.max())) + 1 for each in places]
    coarse = fade.coarser.read(low, high, progress).swapaxes(0, 2)
    i, j, k = (each - first for each, first in zip(places, low, strict=True))
    in_slice = (fade.share[0] * indices[0] + fade.share[1] * indices[1][:, None] + fade.share[3]).astype(np.float32)
    result = stored.swapaxes(0, 2).copy()
    for fine, place, index in zip(result, k, indices[2], strict=True):
        share = (in_slice + np.float32(fade.share[2] * index)).clip(0, 1)
        if share.any():
            pair = coarse[int(place) :][:2]
            values = np.where(pair == padding, np.float32("nan"), pair) if padding is not None else pair
            with np.errstate(invalid="ignore", over="ignore"):
                target = _between(_between(_between(values, np.array([place % 1]), 0), i, 2), j, 1)[0]
                mixed = fine + (target - fine) * share.reshape(share.shape + (1,) * (fine.ndim - 2))
            changes = np.isfinite(mixed) if padding is None else np.isfinite(mixed) & (fine != padding)
            np.copyto(fine, mixed if fine.dtype.kind == "f" else np.rint(mixed), "unsafe", changes)
    return result.swapaxes(0, 2)


def _between(values: NDArray[Any], places: NDArray[np.float64], axis: int) -> NDArray[Any]:
    """Linear interpolation along an axis."""
    before = places.astype(np.intp)
    fraction = (places - before).astype(np.float32).reshape((-1,) + (1,) * (values.ndim - axis - 1))
    return np.asarray(
        values.take(before, axis) * (1 - fraction) + values.take(before + 1, axis, None, "clip") * fraction
    )
