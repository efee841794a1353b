"""A volume whose values are linear in the world, so that any slice of it has a closed form."""

import numpy as np
from scipy.spatial.transform import Rotation

import volview as vv

GRADIENT = np.array([2.0, -3.0, 1.5])
WINDOW = (-150, 150)
TURN = Rotation.from_euler("xyz", (20, -35, 50), degrees=True).as_matrix()
_STEPS = np.diag([2.0, 1.5, 3.0])
GRIDS = {
    "upright": _STEPS,
    "oblique and mirrored": Rotation.from_euler("xyz", (12, -20, 25), degrees=True).as_matrix() @ _STEPS * (-1, 1, 1),
    "sheared": np.array([[1, 0, 0], [0, 0.94, 0], [0, 0.34, 1]]) @ _STEPS,
}


def ramp(grid="upright", shape=(41, 51, 27)):
    affine = np.eye(4)
    affine[:3, :3], affine[:3, 3] = GRIDS[grid], GRIDS[grid] @ np.subtract(1, shape) / 2
    at = np.moveaxis(np.indices(shape), 0, -1) @ affine[:3, :3].T + affine[:3, 3]
    return vv.Volume((at @ GRADIENT).astype("f4"), affine, about=vv.About(anatomical=True, length_unit="mm"))


def ramp_scene(grid="upright", **fields):
    return vv.Scene(layers=[vv.Layer(volume=ramp(grid), window=WINDOW, colormap="gray")], **fields)


def seen_and_true(pixels, camera, around, reach=12):
    """The values that a slice shows near a world point, and the ramp's values at those pixels."""
    height, width = pixels.shape[:2]
    rows, columns = np.indices((height, width)) + 0.5
    offsets = np.stack([columns - width / 2, height / 2 - rows], -1) * camera.height / height
    points = camera.target + offsets @ camera.axes[:2]
    near = np.linalg.norm(points - around, axis=-1) < reach
    assert near.sum() > 20
    return WINDOW[0] + pixels[near, 0] / 255 * np.ptp(WINDOW), points[near] @ GRADIENT
