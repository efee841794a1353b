"""Cutting a dense array into a brickmap, and reading it back."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from volview.progress import unwatched
from volview.volume.brickmap import APRON, BRICK, PAST_APRON, SIDE, Brickmap, Pool
from volview.volume.encoding import Encoding, choose_encoding
from volview.volume.threads import in_threads

# Below this share of uniform bricks, all are kept for the speed. Blocks never are, so that they share one program.
MOST_UNIFORM = 2 / 3


def dense_brickmap(
    stored: NDArray[Any],
    scale: float = 1,
    offset: float = 0,
    padding: float | None = None,
    colors: NDArray[np.uint8] | None = None,
    usual: tuple[float, float] | None = None,
) -> Brickmap:
    """Return the brickmap of a dense frame, whose arguments are as in `DenseVoxels`.

    `usual` is given for a block of a streamed volume: it is the span of stored values that all its blocks encode alike.
    """
    encoding = choose_encoding([stored], padding, scale < 0, usual)
    top_shape = tuple(-(-size // BRICK) for size in stored.shape[::-1])
    entries = np.empty((top_shape[0], top_shape[1] * top_shape[2]), np.int32)
    pool = Pool(encoding.dtype if colors is None else np.dtype("u4"), entries.size, entries.size)
    singles, is_full = [np.empty(0, pool.room(0).dtype)], usual is None and _uniform_share(stored) < MOST_UNIFORM
    if is_full:  # every brick's place is known, so layers can be cut side by side
        layers = pool.room(entries.size).reshape(*entries.shape, SIDE, SIDE, SIDE)
        in_threads(lambda n: _cut(_slab(stored, colors, encoding, n), layers[n]), range(len(layers)), unwatched)
        entries[:], pool.bricks = np.arange(entries.size).reshape(entries.shape), entries.size
    else:
        for layer, row in enumerate(entries):
            singles.append(_add_layer(pool, _slab(stored, colors, encoding, layer), row))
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
        scale=scale * encoding.divisor,
        offset=scale * encoding.shift + offset,
        is_full=is_full,
    )


def elements_at(brickmap: Brickmap, i: NDArray[np.int64], j: NDArray[np.int64], k: NDArray[np.int64]) -> NDArray[Any]:
    """Return the elements of a dense frame's brickmap at these voxel indices."""
    entries = brickmap.index.reshape(brickmap.top_shape)[k // BRICK, j // BRICK, i // BRICK].astype(np.int64)
    inside = (k % BRICK * SIDE + j % BRICK) * SIDE + i % BRICK
    return np.asarray(
        brickmap.pool[np.where(entries < 0, brickmap.uniform_start + ~entries, entries * SIDE**3 + inside) + PAST_APRON]
    )


def unpacked(brickmap: Brickmap, shape: tuple[int, int, int]) -> NDArray[Any]:
    """Return the elements of a dense frame's brickmap as an array `[i, j, k]` of this shape."""
    core = slice(APRON[0], APRON[0] + BRICK)
    bricks = brickmap.pool[: brickmap.uniform_start].reshape(-1, SIDE, SIDE, SIDE)[:, core, core, core]
    singles = brickmap.pool[brickmap.uniform_start + PAST_APRON :]
    dense = np.empty(shape[::-1], brickmap.pool.dtype)
    for layer, entries in enumerate(brickmap.index.reshape(brickmap.top_shape)):
        slab = np.empty((BRICK, len(entries), BRICK, entries.shape[1], BRICK), dense.dtype)
        by_brick, is_single = slab.transpose(1, 3, 0, 2, 4), entries < 0
        by_brick[is_single] = singles[~entries[is_single], None, None, None]
        by_brick[~is_single] = bricks[entries[~is_single]]
        part = dense[layer * BRICK :][:BRICK]
        part[:] = slab.reshape(BRICK, len(entries) * BRICK, -1)[tuple(map(slice, part.shape))]
    return dense.T


def _add_layer(pool: Pool, slab: NDArray[Any], entries: NDArray[np.int32]) -> NDArray[Any]:
    """Add a slab's bricks to the pool, and fill in their entries. Return the values of uniform ones, which get -1."""
    bricks = pool.room(len(entries))
    _cut(slab, bricks)
    uniform = _is_uniform(bricks)
    singles, kept = bricks[uniform, 0, 0, 0], np.flatnonzero(~uniform)
    for new, old in enumerate(kept):
        if new != old:
            bricks[new] = bricks[old]
    entries[:] = np.where(uniform, -1, pool.bricks + np.cumsum(~uniform) - 1)
    pool.bricks += len(kept)
    return singles


def _slab(stored: NDArray[Any], colors: NDArray[np.uint8] | None, encoding: Encoding, layer: int) -> NDArray[Any]:
    """Return the elements for one layer of bricks with their aprons. The outermost voxels continue outward."""
    start = layer * BRICK - APRON[0]
    slices = slice(max(start, 0), start + SIDE)
    slab = encoding.encode(stored[:, :, slices].T)
    if colors is not None:
        slab = np.concatenate([colors[:, :, slices].transpose(2, 1, 0, 3), slab[..., None]], axis=-1)
        slab = np.ascontiguousarray(slab, np.uint8).view("<u4")[..., 0]
    before = slices.start - start
    across = [(APRON[0], -size % BRICK + APRON[1]) for size in slab.shape[1:]]
    return np.pad(np.ascontiguousarray(slab), [(before, SIDE - before - len(slab)), *across], "edge")


def _cut(slab: NDArray[Any], bricks: NDArray[Any]) -> None:
    windows = sliding_window_view(slab, (SIDE,) * 3)[0, ::BRICK, ::BRICK]
    # Copied as one item, a row costs a fraction of what it does as a loop.
    row = np.dtype((np.void, SIDE * slab.itemsize))
    bricks.reshape(windows.shape).view(row)[...] = windows.view(row)


def _uniform_share(stored: NDArray[Any]) -> float:
    """Return the share of bricks that hold one value, estimated from a few voxels of a few bricks."""
    firsts = np.random.default_rng(0).integers(0, stored.shape, (256, 1, 3)) // BRICK * BRICK
    few = firsts + np.indices((5, 5, 5)).reshape(3, -1).T * (BRICK // 4)
    values = stored[tuple(np.minimum(few, np.subtract(stored.shape, 1)).T)]
    return float(((values == values[0]) | (values != values)).all(axis=0).mean())


def _is_uniform(bricks: NDArray[Any]) -> NDArray[np.bool]:
    flat = bricks.reshape(len(bricks), -1)
    uniform: NDArray[np.bool] = (flat[:, ::997] == flat[:, :1]).all(axis=1)  # a few voxels settle it for most
    uniform[uniform] = (flat[uniform] == flat[uniform, :1]).all(axis=1)
    return uniform
