"""A bounding volume hierarchy with eight children a node, as `geometry/bvh.h` reads it.

The primitives are sorted along a Morton curve, and a range of them is split where its codes first differ (Lauterbach et
al., 2009). All nodes of a level are made at once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from volview.opencl.sources import constant

WIDTH = 8
CELL_BITS, INDEX_BITS = 12, 26  # a key has a cell for each axis, and then the primitive's number
SMALL_LEAF = 4  # is not split even if its node has room
EVEN_LEVELS = 10  # the deepest levels halve their ranges, which is enough for any number of primitives
PADDING = 4e-6  # around each box, against rounding
NODE = np.dtype([("sides", "f4", (6, WIDTH)), ("children", "i4", WIDTH)])
Floats = NDArray[np.float32]
Indices = NDArray[np.int64]


class Bvh(NamedTuple):
    """The nodes, of which the first is the root, and the order in which their leaves hold the primitives."""

    nodes: NDArray[np.void]
    order: Indices


def build_bvh(low: Floats, high: Floats) -> Bvh:
    """Return the hierarchy over boxes `[3, n]` that lie within -1 to 1."""
    keys = np.sort(_morton_codes((low + high) / 2) << INDEX_BITS | np.arange(low.shape[1]))
    order, most = keys & (2**INDEX_BITS - 1), constant("MOST_IN_LEAF")
    levels, starts, stops = list[tuple[Indices, Indices]](), np.array([0]), np.array([len(keys)])
    while len(starts):
        starts, stops = _children(keys, starts, stops, evenly=len(levels) >= constant("MAX_BVH_DEPTH") - EVEN_LEVELS)
        levels.append((starts, stops))
        is_inner = stops - starts > most
        starts, stops = starts[is_inner], stops[is_inner]

    starts, stops = (np.concatenate(each) for each in zip(*levels, strict=True))
    counts = stops - starts
    is_inner, is_leaf = counts > most, (counts > 0) & (counts <= most)
    nodes = np.empty(len(starts), NODE)
    nodes["children"] = np.where(is_inner, is_inner.cumsum().reshape(-1, WIDTH), ~(starts * most + counts - 1))
    leaves = np.flatnonzero(is_leaf)
    leaves = leaves[starts.ravel()[leaves].argsort()]
    ends = np.cumsum([len(each) for each, _ in levels])
    for row, sides in enumerate([*low, *-high]):  # negated, the high sides are least values too
        least = np.full(starts.shape, 1e9, np.float32)  # no ray meets the box of a child that is missing
        least.ravel()[leaves] = np.minimum.reduceat(sides[order], starts.ravel()[leaves]) - PADDING
        for level in reversed(range(len(ends) - 1)):
            own = slice(ends[level] - len(levels[level][0]), ends[level])
            least[own][is_inner[own]] = least[ends[level] : ends[level + 1]].min(axis=1)
        nodes["sides"][:, row] = least if row < 3 else -least
    return Bvh(nodes, order)


def _morton_codes(centres: Floats) -> Indices:
    cells = np.arange(2**CELL_BITS)
    spread = np.sum([(cells >> bit & 1) << 3 * bit for bit in range(CELL_BITS)], axis=0)
    x, y, z = (spread.take(((along + 1) * 2 ** (CELL_BITS - 1)).astype(np.int32), mode="clip") for along in centres)
    return np.asarray(x | y << 1 | z << 2)


def _children(keys: Indices, starts: Indices, stops: Indices, *, evenly: bool) -> tuple[Indices, Indices]:
    """Return the starts and stops `[n, 8]` of the children of some ranges. The longest child is split each time."""
    firsts, ends = np.zeros((2, len(starts), WIDTH), np.int64)
    firsts[:, 0], ends[:, 0] = starts, stops
    rows = np.arange(len(starts))
    for new in range(1, WIDTH):
        longest = (ends[rows] - firsts[rows]).argmax(axis=1)
        goes_on = ends[rows, longest] - firsts[rows, longest] > SMALL_LEAF
        rows, longest = rows[goes_on], longest[goes_on]
        first, end = firsts[rows, longest], ends[rows, longest]
        middle = (first + end) // 2 if evenly else _first_difference(keys, first, end)
        firsts[rows, new], ends[rows, new], ends[rows, longest] = middle, end, middle
    return firsts, ends


def _first_difference(keys: Indices, first: Indices, end: Indices) -> Indices:
    """Return where the highest bit that differs within each range of sorted keys turns to 1."""
    differences = keys[first] ^ keys[end - 1]
    bit = np.frexp(differences)[1].astype(np.int64) - 1
    bit -= differences >> bit == 0  # a float may have rounded up to the next power of two
    return np.asarray(np.searchsorted(keys, keys[end - 1] >> bit << bit))
