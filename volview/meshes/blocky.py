"""Blocky meshes: the boundary faces of voxels, merged into rectangles.

A face is a row of six integers: its normal's axis, its side (0 or 1), its voxel's index along that axis and along the
two axes after it, and a bit for each edge that is pinched (see `PINCH`). A rectangle adds its two lengths. Coordinates
count from a voxel's lowest corner, until `merge_faces` moves them to count from its centre.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from volview.meshes.chunks import APRON, SIDE, WIDTH, Chunk, Integers, unique_rows
from volview.meshes.clipping import Points

# Where two voxels touch only along an edge, four faces would share it, and the mesh would not be a manifold. So each
# voxel's copy of the edge is pinched: its middle is bent inward by this many voxels.
PINCH = 0.01
_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])  # counter-clockwise; edge n runs from corner n
_ALONG = np.roll(_CORNERS, -1, axis=0) - _CORNERS
_ACROSS = np.roll(_ALONG, 1, axis=0)  # out of the face
_STRIDES = np.array([WIDTH**2, WIDTH, 1])
_OWN = np.pad(np.ones((SIDE,) * 3, bool), APRON).ravel()


def boundary_faces(chunk: Chunk, inside: NDArray[np.bool]) -> Integers | None:
    """Return the faces between the chunk's inside and outside voxels, or None if there are none."""
    if inside.all():
        return None
    flat, found = inside.ravel(), []
    own = np.flatnonzero(flat & _OWN)
    for axis in range(3):
        turn = [axis, (axis + 1) % 3, (axis + 2) % 3]
        strides = _STRIDES[turn]
        for side, step in enumerate((-strides[0], strides[0])):
            voxels = own[~flat[own + step]][:, None]
            beside = voxels + _ACROSS @ strides[1:]
            faces = np.empty((len(voxels), 6), np.int64)
            faces[:, :2], faces[:, 2:5] = (axis, side), voxels // strides % WIDTH + chunk.first[turn]
            faces[:, 5] = (flat[beside + step] & ~flat[beside]) @ (1 << np.arange(4))
            found.append(faces)
    faces = np.concatenate(found)
    return faces if len(faces) else None


def merge_faces(parts: Sequence[Integers]) -> tuple[Points, Integers]:
    """Return the vertices, in voxel indices, and the triangles of the faces of all chunks.

    Adjacent faces are merged into strips, and equal strips into rectangles.
    """
    faces = np.concatenate(parts)
    rectangles = np.column_stack([faces, np.ones((len(faces), 2), np.int64)])
    rectangles = _merged_runs(_merged_runs(rectangles, start=3, length=6), start=4, length=7)
    owners, numbers, points = _outlines(rectangles)

    # A rectangle with more than its four corners is a fan around its centre, which makes no flat triangles.
    counts = np.bincount(owners)
    firsts = np.cumsum(counts) - counts
    plain, fanned = counts == 4, np.flatnonzero(counts[owners] > 4)
    following = np.arange(len(owners)) + 1
    following[firsts + counts - 1] = firsts
    centres = _point_on(rectangles[~plain], rectangles[~plain, 6:] / 2)
    centre_numbers = len(owners) + np.cumsum(~plain) - 1
    fans = np.column_stack([fanned, following[fanned], centre_numbers[owners[fanned]]])
    triangles = np.concatenate([(firsts[plain, None] + [0, 1, 2, 0, 2, 3]).reshape(-1, 3), fans])
    faces_backward = rectangles[owners[triangles[:, 0]], 1] == 0
    triangles[faces_backward] = triangles[faces_backward, ::-1]
    numbers = np.concatenate([numbers, len(points) + np.arange(len(centres))])
    return np.concatenate([points, centres]) - 0.5, numbers[triangles]


def _merged_runs(rectangles: Integers, start: int, length: int) -> Integers:
    """Merge unpinched rectangles that are consecutive in the column `start` and otherwise equal.

    The column `length` gets the number that were merged.
    """
    axis, side, depth, along, across = (rectangles[:, column] for column in (0, 1, 2, start, 7 - start))
    places, planes = across << 32 | along, depth << 3 | axis << 1 | side
    order = np.lexsort([places, planes])
    widths, is_plain = rectangles[order, 13 - length], rectangles[order, 5] == 0
    follows = (np.diff(places[order]) == 1) & (np.diff(planes[order]) == 0) & (np.diff(widths) == 0)
    firsts = np.flatnonzero(np.append(True, ~(follows & is_plain[1:] & is_plain[:-1])))
    grown = rectangles[order[firsts]]
    grown[:, length] = np.diff(firsts, append=len(order))
    return grown


def _outlines(rectangles: Integers) -> tuple[Integers, Integers, Points]:
    """Return each rectangle's outline: in order, the corners of all rectangles that lie on its edges.

    Leaving one out would make a T-junction, which is a crack. The result is the rectangle of each outline vertex, its
    index among the points, and the points.
    """
    lengths = rectangles[:, [6, 7, 6, 7]].ravel()
    edges = np.repeat(np.arange(len(lengths)), lengths)
    starts = np.cumsum(lengths) - lengths
    keys = _point_keys(rectangles, edges, np.arange(len(edges)) - starts[edges])
    corners, firsts, corner_numbers = np.unique(keys[starts], return_index=True, return_inverse=True)
    numbers, between = np.empty(len(keys), np.int64), np.ones(len(keys), bool)
    numbers[starts], between[starts] = corner_numbers, False
    numbers[between] = np.searchsorted(corners, keys[between]).clip(max=len(corners) - 1)
    used = np.flatnonzero(corners[numbers] == keys)
    points = _point_on(rectangles[firsts // 4], _CORNERS[firsts % 4] * rectangles[firsts // 4, 6:])

    pinched = np.flatnonzero((rectangles[:, 5:6] >> np.arange(4) & 1).ravel())
    if not len(pinched):
        return edges[used] // 4, numbers[used], points
    owners, turns = np.divmod(pinched, 4)
    bent = _point_on(rectangles[owners], _CORNERS[turns] + _ALONG[turns] / 2 - PINCH * _ACROSS[turns], PINCH)
    firsts, bends = unique_rows(bent.round(4))  # as the two faces at a bend reach it by different sums
    after = np.searchsorted(used, starts[pinched]) + 1
    numbers = np.insert(numbers[used], after, len(points) + bends)
    return np.insert(edges[used] // 4, after, owners), numbers, np.concatenate([points, bent[firsts]])


def _point_keys(rectangles: Integers, edges: Integers, steps: Integers) -> Integers:
    """Return an integer key for the point `steps` along each edge. It may overflow, but keys stay distinct."""
    axes = (rectangles[:, :1] + np.arange(3)) % 3
    lowest = rectangles[:, 2:5] + np.outer(rectangles[:, 1], [1, 0, 0])
    highest = lowest + np.pad(rectangles[:, 6:], [(0, 0), (1, 0)])
    strides = np.cumprod([1, *(highest[axes == axis].max() + 1 for axis in range(2))])[axes]
    corners = (lowest * strides).sum(axis=1, keepdims=True) + (strides[:, 1:] * rectangles[:, 6:]) @ _CORNERS.T
    return np.asarray(corners.ravel()[edges] + (strides[:, 1:] @ _ALONG.T).ravel()[edges] * steps)


def _point_on(rectangles: Integers, within: Points | Integers, depth: float = 0.0) -> Points:
    """Return the point `within` each rectangle, moved `depth` voxels into the solid."""
    axis, side = rectangles[:, 0], rectangles[:, 1]
    turned = np.column_stack([rectangles[:, 2] + abs(side - depth), rectangles[:, 3:5] + within])
    return np.take_along_axis(turned, (np.arange(3) - axis[:, None]) % 3, axis=1)
