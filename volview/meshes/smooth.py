"""Smooth meshes by marching cubes (Lorensen and Cline, 1987), one chunk at a time.

scikit-image is given only a binary mask, so each vertex lies in the middle of a grid edge and identifies it exactly,
and chunks are welded without a tolerance. The vertices then slide along their edges to where the surface is.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from volview.meshes.chunks import APRON, SIDE, Chunk, Integers, unique_rows
from volview.meshes.clipping import Points, PointTest

LEAST_STEP = 0.01  # voxels from a voxel's centre, so that vertices stay apart when a file rounds them
BISECTIONS = 8
# Which vertices lie on the chunk's border, the grid edge of each of those (twice its middle), all vertices, the faces.
Patch = tuple[NDArray[np.bool], Integers, Points, Integers]


def patch(
    chunk: Chunk, inside: NDArray[np.bool], field: NDArray[np.floating], is_kept: PointTest | None
) -> Patch | None:
    """Return the part of a surface that lies in a chunk, or None if there is none.

    A vertex lies where `field` falls through 0, unless the end of the volume or of what `is_kept` comes first.
    """
    from skimage.measure import marching_cubes

    own = inside[(slice(APRON, APRON + SIDE + 1),) * 3]
    if own.all() or not own.any():
        return None
    box = _box_around(own)  # marching cubes spends most of its time on empty cells
    middles, faces, _, _ = marching_cubes(own[box], 0.5, gradient_direction="ascent", method="lorensen")
    edges = np.rint(2 * middles).astype(np.int64) + [2 * (APRON + side.start) for side in box]
    low, high = edges // 2, (edges + 1) // 2
    inner = np.where(inside[tuple(low.T)][:, None], low, high)
    outer = edges - inner
    here, there = field[tuple(inner.T)], field[tuple(outer.T)]
    with np.errstate(all="ignore"):
        steps = np.where(there >= 0, 1, here / (here - there))
    steps[~(np.isfinite(here) & np.isfinite(there) & chunk.in_volume[tuple(outer.T)])] = 0.5
    start, outward = (inner + chunk.first).astype(float), outer - inner
    if is_kept:
        cut = ~is_kept(start + outward * steps[:, None])
        steps[cut] *= _bisect_clip_boundary(start[cut], (outward * steps[:, None])[cut], is_kept)
    vertices = start + outward * steps.clip(LEAST_STEP, 1 - LEAST_STEP)[:, None]
    on_border = ((edges == 2 * APRON) | (edges == 2 * (APRON + SIDE))).any(axis=1)
    return on_border, edges[on_border] + 2 * chunk.first, vertices, faces


def _box_around(inside: NDArray[np.bool]) -> tuple[slice, ...]:
    """Return the box that holds the rarer of the two values, with a rim of the other."""
    rarer = inside if 2 * np.count_nonzero(inside) < inside.size else ~inside
    sheet = np.asarray(rarer.any(axis=0))
    spans = map(np.flatnonzero, (rarer.any(axis=(1, 2)), sheet.any(axis=1), sheet.any(axis=0)))
    return tuple(slice(max(span[0] - 1, 0), span[-1] + 2) for span in spans)


def _bisect_clip_boundary(start: Points, way: Points, is_kept: PointTest) -> Points:
    """Return the fraction of each `way` from `start` at which points stop being kept."""
    fraction = np.full(len(start), 0.5)
    for halving in range(2, BISECTIONS + 2):
        fraction += np.where(is_kept(start + way * fraction[:, None]), 1, -1) * 0.5**halving
    return fraction


def weld_patches(patches: Sequence[Patch]) -> tuple[Points, Integers]:
    """Return the vertices and triangles of all patches, with the vertices that chunks share merged."""
    on_borders, edges, vertices, faces = zip(*patches, strict=True)
    starts = np.cumsum([0, *map(len, vertices)])
    shared = np.flatnonzero(np.concatenate(on_borders))
    firsts, twins = unique_rows(np.concatenate(edges)) if len(shared) else (shared, shared)
    is_first = np.ones(starts[-1], bool)
    is_first[np.delete(shared, firsts)] = False
    numbers = np.cumsum(is_first) - 1
    numbers[shared] = numbers[shared[firsts[twins]]]
    renumbered = [numbers[start:].take(each) for each, start in zip(faces, starts, strict=False)]
    return np.concatenate(vertices)[is_first], np.concatenate(renumbered)
