"""Cutting a dense array into a brickmap."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from volview.volume.brickmap import APRON, BRICK, SIDE, Brickmap, Pool
from volview.volume.dense import DenseVoxels
from volview.volume.encoding import Encoding, choose_encoding


def dense_brickmap(voxels: DenseVoxels) -> Brickmap:
    encoding = choose_encoding([voxels.stored], voxels.padding, flips=voxels.scale < 0)
    top_shape = tuple(-(-size // BRICK) for size in voxels.shape[::-1])
    entries = np.empty((top_shape[0], top_shape[1] * top_shape[2]), np.int32)
    pool = Pool(encoding.dtype if voxels.colors is None else np.dtype("u4"), entries.size, entries.size)
    singles = []
    for layer, row in enumerate(entries):
        bricks = pool.room(len(row))
        _cut(_slab(voxels, encoding, layer), bricks)
        uniform = _is_uniform(bricks)
        singles.append(bricks[uniform, 0, 0, 0])
        kept = np.flatnonzero(~uniform)
        for new, old in enumerate(kept):
            if new != old:
                bricks[new] = bricks[old]
        row[:] = np.where(uniform, -1, pool.bricks + np.cumsum(~uniform) - 1)
        pool.bricks += len(kept)
    values, numbers = np.unique(np.concatenate(singles), return_inverse=True)
    entries[entries < 0] = ~numbers
    return Brickmap(
        index=entries.ravel(),
        top_shape=top_shape,
        depth=0,
        pool=pool.closed_with(values),
        bricks=pool.bricks,
        first=np.zeros(3, np.int64),
        encoding=encoding,
        scale=voxels.scale * encoding.divisor,
        offset=voxels.scale * encoding.shift + voxels.offset,
    )


def _slab(voxels: DenseVoxels, encoding: Encoding, layer: int) -> NDArray[Any]:
    """One layer of bricks with its aprons; the outermost voxels continue outward."""
    start = layer * BRICK - APRON[0]
    slices = slice(max(start, 0), start + SIDE)
    slab = encoding.encode(voxels.stored[:, :, slices].T)
    if voxels.colors is not None:
        slab = np.concatenate([voxels.colors[:, :, slices].transpose(2, 1, 0, 3), slab[..., None]], axis=-1)
        slab = np.ascontiguousarray(slab, np.uint8).view("<u4")[..., 0]
    before = slices.start - start
    across = [(APRON[0], -size % BRICK + APRON[1]) for size in slab.shape[1:]]
    return np.pad(np.ascontiguousarray(slab), [(before, SIDE - before - len(slab)), *across], "edge")


def _cut(slab: NDArray[Any], bricks: NDArray[Any]) -> None:
    windows = sliding_window_view(slab, (SIDE,) * 3)[0, ::BRICK, ::BRICK]
    # Copied as one item, a row costs a fraction of what it does as a loop.
    row = np.dtype((np.void, SIDE * slab.itemsize))
    bricks.reshape(windows.shape).view(row)[...] = windows.view(row)


def _is_uniform(bricks: NDArray[Any]) -> NDArray[np.bool]:
    flat = bricks.reshape(len(bricks), -1)
    uniform: NDArray[np.bool] = (flat[:, ::997] == flat[:, :1]).all(axis=1)  # a few voxels settle it for most
    uniform[uniform] = (flat[uniform] == flat[uniform, :1]).all(axis=1)
    return uniform
