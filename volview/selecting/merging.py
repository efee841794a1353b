"""Putting label maps that cover parts of one grid into one."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from volview.selecting.grids import Index, check_box
from volview.volume import Label, Volume
from volview.volume.levels import scaling


def offset_between(first: NDArray[np.float64], second: NDArray[np.float64]) -> Index | None:
    """Return the index under one affine of another's first voxel, or None if they do not place parts of one grid."""
    moved = np.linalg.solve(first, second)
    offset = np.rint(moved[:3, 3]).astype(np.int64)
    return offset if np.allclose(moved, scaling((1, 1, 1), offset), atol=1e-4) else None


def merged(labels: Volume | None, part: Volume, number: int, name: str) -> Volume:
    """Return a label map with another part of its grid laid over it, as the label `number` with a name."""
    labels = labels or part.restated(replace(part.about, labels={}))
    offset = offset_between(labels.affine, part.affine)
    assert offset is not None
    start, stop = np.minimum(offset, 0), np.maximum(offset + part.shape, labels.shape)
    check_box((stop - start)[::-1])
    known = {**labels.about.labels, number: Label(name)}
    values = np.zeros(stop - start, np.min_scalar_type(max(known)), order="F")
    values[*map(slice, -start, labels.shape - start)] = labels.to_numpy()
    np.copyto(values[*map(slice, offset - start, offset - start + part.shape)], number, where=part.to_numpy() > 0)
    return Volume(values, labels.affine @ scaling((1, 1, 1), start), replace(labels.about, labels=known))
