"""The normals at the corners of triangles: smooth where a mesh is smooth, and sharp at its creases."""

import numpy as np
from numpy.typing import NDArray

CREASE_DEGREES = 50  # faces that meet at more than this do not share their normals
MOST_NEIGHBOURS = 12  # on either side of a face, among those around a vertex on a crease
Floats = NDArray[np.float32]


def corner_normals(corners: Floats, faces: NDArray[np.intp]) -> NDArray[np.int32]:
    """Return a normal `[corner, face]` in a word, given positions `[axis, corner, face]` and their vertex numbers."""
    (ax, ay, az), (bx, by, bz) = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    areas = np.stack([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])
    facets = _unit(areas)
    smooth = _unit(np.array([np.bincount(faces.ravel(), np.tile(along, 3)) for along in areas], np.float32))
    packed = _packed(smooth)[faces]

    cosines = sum(of_vertex[faces] * of_face for of_vertex, of_face in zip(smooth, facets, strict=True))
    is_creased = np.zeros(smooth.shape[1], bool)
    is_creased[faces[cosines < np.cos(np.radians(CREASE_DEGREES / 2))]] = True
    creased = np.flatnonzero(is_creased[faces])
    creased = np.sort(faces.ravel()[creased] << 32 | creased) & (2**32 - 1)  # by their vertices
    own = creased % faces.shape[1]
    sums = _sums_within_creases(faces.ravel()[creased], facets.take(own, axis=1), areas.take(own, axis=1))
    packed.put(creased, _packed(_unit(sums)))
    return packed


def _sums_within_creases(vertices: NDArray[np.intp], facets: Floats, areas: Floats) -> Floats:
    """Return for each corner the sum of the `areas` of the faces at its vertex that no crease parts from its own."""
    sums, least_cosine = areas.copy(), np.cos(np.radians(CREASE_DEGREES))
    for apart in range(1, MOST_NEIGHBOURS + 1):
        is_shared = vertices[apart:] == vertices[:-apart]
        if not is_shared.any():
            break
        is_shared &= np.einsum("an,an->n", facets[:, apart:], facets[:, :-apart]) > least_cosine
        sums[:, apart:] += areas[:, :-apart] * is_shared
        sums[:, :-apart] += areas[:, apart:] * is_shared
    return sums


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.sqrt(np.einsum("an,an->n", vectors, vectors)).clip(1e-30))


def _packed(normals: Floats) -> NDArray[np.int32]:
    x, y, z = np.rint(normals.clip(-1, 1) * 511).astype(np.int32) & 1023
    return np.asarray(x | y << 10 | z << 20)
