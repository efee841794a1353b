"""Cameras that show what is visible in a layer, upright, from a named side."""

import itertools

import numpy as np
from numpy.typing import NDArray

from volview.choices import PROJECTIONS, Mode, View
from volview.scene.camera import Camera
from volview.scene.layer import Layer
from volview.volume import About
from volview.volume.survey import AIR_HU, survey

MARGIN = 1.08
MOST_POINTS = 20_000

# Where the camera stands, and its up, in RAS.
_VIEWS: dict[View, tuple[tuple[int, int, int], tuple[int, int, int]]] = {
    "anterior": ((0, 1, 0), (0, 0, 1)),
    "posterior": ((0, -1, 0), (0, 0, 1)),
    "left": ((-1, 0, 0), (0, 0, 1)),
    "right": ((1, 0, 0), (0, 0, 1)),
    "superior": ((0, 0, 1), (0, 1, 0)),
    "inferior": ((0, 0, -1), (0, 1, 0)),
}


def upright_axes(about: About) -> NDArray[np.float64]:
    """Rows: what counts as right, anterior and superior. With Y up, the front faces +z."""
    return np.eye(3) if about.up == "z" else np.array([[-1.0, 0, 0], [0, 0, 1], [0, 1, 0]])


def aimed_camera(about: About, view: View) -> Camera:
    """One step from the origin, and looking at it."""
    side, up = np.array(_VIEWS[view]) @ upright_axes(about)
    return Camera(position=side, target=(0, 0, 0), up=up)


def framed_camera(
    layer: Layer,
    view: View = "anterior",
    aspect: float = 1.0,
    *,
    mode: Mode = "shaded",
    azimuth: float = 0,
    elevation: float = 0,
    orthographic: bool = False,
) -> Camera:
    """The camera for a picture `aspect` times as wide as tall, orbited by degrees from a named view."""
    aimed = aimed_camera(layer.volume.about, view).orbited(azimuth, elevation)
    points = _visible_points(layer, mode) @ aimed.axes.T
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    right, top, nearness = (points - centre).T
    half_heights = (np.maximum(abs(right) / aspect, abs(top)) + layer.volume.spacing.max()) * MARGIN
    distance = np.max(half_heights / np.tan(np.radians(aimed.fov / 2)) + nearness)
    if orthographic:
        distance = max(distance, 2 * np.linalg.norm(layer.volume.spacing * layer.volume.shape))
    target = centre @ aimed.axes
    return aimed.replace(
        position=target + aimed.axes[2] * distance,
        target=target,
        height=2 * half_heights.max() if orthographic else None,
    )


def _visible_points(layer: Layer, mode: Mode) -> NDArray[np.float64]:
    """World points that outline what the layer shows, or its box if it shows nothing."""
    data = survey(layer.volume, layer.frame)
    if mode in PROJECTIONS:
        shown = data.values > (AIR_HU / 2 if data.is_ct else -np.inf)
    else:
        shown = layer.transfer.extinction(data.values) * data.extent > 0.05
    indices = data.indices[shown]
    if len(indices) < 100 and data.background is None or not len(indices):
        ends = [(0, size - 1) for size in layer.volume.frame_shape(layer.frame)]
        indices = np.array(list(itertools.product(*ends)), float)
    outermost = [*indices.argmin(axis=0), *indices.argmax(axis=0)]
    indices = np.concatenate([indices[outermost], indices[:: len(indices) // MOST_POINTS + 1]])
    affine = layer.volume.frame_affine(layer.frame)
    return indices @ affine[:3, :3].T + affine[:3, 3]
