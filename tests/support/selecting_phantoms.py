"""Scans that are defined by a formula, on awkward grids, and ways to compare what is selected in them."""

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

import volview as vv


def _affine(matrix):
    affine = np.eye(4)
    affine[:3, :3], affine[:3, 3] = matrix, (7, -30, 11)
    return affine


_TURN = Rotation.from_euler("xyz", (20, -35, 50), degrees=True).as_matrix()
GRIDS = {
    "plain": _affine(np.diag([1.2, 1.2, 1.2])),
    "oblique": _affine(_TURN * (-1.0, 1.1, 1.6)),
    "sheared": _affine([[0, 1.2, 0], [1.1, 0, 0.5], [0, 0, 1.5]]),
}


def phantom(formula, grid, noise=0, blur=0, side=64, about=None):
    """Return a volume around the origin with the values of `formula(x, y, z)`, and those coordinates."""
    affine = GRIDS[grid].copy()
    affine[:3, 3] = -affine[:3, :3].sum(axis=1) * (side - 1) / 2
    at = np.tensordot(affine[:3, :3], np.indices((side,) * 3), 1) + affine[:3, 3, None, None, None]
    values = ndimage.gaussian_filter(formula(*at).astype("f4"), blur)
    values += np.random.default_rng(0).normal(0, noise, values.shape).astype("f4")
    return vv.Volume(values, affine, about), at


def streamed(volume):
    return vv.Volume(vv.volume.StreamedVoxels.of(volume.to_numpy(), volume.spacing), volume.affine, volume.about)


def on_grid_of(volume, labels):
    """Return which voxels of a volume are labelled, by a label map that must lie on a part of its grid."""
    moved = np.linalg.solve(volume.affine, labels.affine)
    first = np.rint(moved[:3, 3]).astype(int)
    np.testing.assert_allclose(moved[:3], np.c_[np.eye(3), first], atol=1e-4)
    inside = np.zeros(volume.shape, bool)
    inside[*map(slice, first, first + labels.shape)] = labels.to_numpy()
    return inside


def dice(first, second):
    return 2 * (first & second).sum() / (first.sum() + second.sum())
