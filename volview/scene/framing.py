"""Cameras that show what is visible in layers, upright, from a named side."""

from collections.abc import Hashable, Sequence
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from volview.choices import PROJECTIONS, Mode, View
from volview.scene.camera import Camera
from volview.scene.layer import BaseLayer, Layer
from volview.volume import About, Volume
from volview.volume.survey import AIR_HU, survey

MARGIN = 1.08
THIN = 0.35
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
_outlines: WeakKeyDictionary[Volume, tuple[Hashable, NDArray[np.floating] | None]] = WeakKeyDictionary()


def upright_axes(about: About) -> NDArray[np.float64]:
    """Rows: what counts as right, anterior and superior. With Y up, the front faces +z."""
    return np.eye(3) if about.up == "z" else np.array([[-1.0, 0, 0], [0, 0, 1], [0, 1, 0]])


def aimed_camera(about: About, view: View) -> Camera:
    """One step from the origin, and looking at it."""
    side, up = np.array(_VIEWS[view]) @ upright_axes(about)
    return Camera(position=side, target=(0, 0, 0), up=up)


def fitting_view(layer: BaseLayer) -> View:
    """From the front, unless that would see a thin slab edge-on. Slabs are seen as radiologists see slices."""
    across, deep, tall = np.ptp(layer.corners() @ upright_axes(layer.volume.about).T, axis=0)
    if tall < THIN * min(across, deep):
        return "inferior" if layer.volume.about.anatomical else "superior"
    return "left" if across < THIN * min(deep, tall) else "anterior"


def framed_camera(
    layers: BaseLayer | Sequence[BaseLayer],
    view: View = "anterior",
    aspect: float = 1.0,
    *,
    mode: Mode = "shaded",
    azimuth: float = 0,
    elevation: float = 0,
    orthographic: bool = False,
) -> Camera:
    """The camera for a picture `aspect` times as wide as tall, orbited by degrees from a named view."""
    layers = [layers] if isinstance(layers, BaseLayer) else layers
    aimed = aimed_camera(layers[0].volume.about, view).orbited(azimuth, elevation)
    layers = [layer for layer in layers if layer.visible] or layers
    points = np.concatenate([_visible_points(layer, mode) for layer in layers]) @ aimed.axes.T
    voxel = min(np.linalg.norm(layer.affine[:3, :3], axis=0).max() for layer in layers)
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    right, top, nearness = (points - centre).T
    half_heights = (np.maximum(abs(right) / aspect, abs(top)) + voxel) * MARGIN
    distance = np.max(half_heights / np.tan(np.radians(aimed.fov / 2)) + nearness)
    if orthographic:
        distance = max(
            distance, 2 * np.linalg.norm(np.ptp(np.concatenate([layer.corners() for layer in layers]), axis=0))
        )
    target = centre @ aimed.axes
    return aimed.replace(
        position=target + aimed.axes[2] * distance,
        target=target,
        height=2 * half_heights.max() if orthographic else None,
    )


def _visible_points(layer: BaseLayer, mode: Mode) -> NDArray[np.float64]:
    """World points that outline what the layer shows, or its box if it shows nothing."""
    look = (mode in PROJECTIONS or layer.transfer, layer.remove_table) if isinstance(layer, Layer) else None
    kept = _outlines.get(layer.volume)
    if kept is None or kept[0] != (layer.frame, look):  # sheets and turntables frame one look from many sides
        kept = _outlines[layer.volume] = (layer.frame, look), _outline(layer, mode)
    affine = layer.affine
    return layer.corners() if kept[1] is None else np.asarray(kept[1] @ affine[:3, :3].T + affine[:3, 3])


def _outline(layer: BaseLayer, mode: Mode) -> NDArray[np.floating] | None:
    """The indices of some voxels that are shown, with the outermost among them."""
    data = survey(layer.volume, layer.frame)
    if not isinstance(layer, Layer):
        shown = data.values != 0
    elif mode in PROJECTIONS:
        low, high = data.percentile(0.1), data.percentile(99.9)
        faint = low + 0.1 * (high - low) if data.background is None and not data.is_signed else -np.inf
        shown = data.values > (AIR_HU / 2 if data.is_ct else faint)
    else:
        shown = layer.transfer.extinction(data.values) * data.extent > 0.05
    indices = data.indices[shown]
    if isinstance(layer, Layer) and layer.remove_table:
        from volview.volume.table_removal import without_table

        affine = layer.volume.frame_affine(layer.frame)
        indices = indices[:: len(indices) // MOST_POINTS + 1]
        patient = without_table(layer.volume, layer.frame).sample(indices @ affine[:3, :3].T + affine[:3, 3])
        indices = indices[patient > 0.5]
    if len(indices) < (100 if data.background is None else 1):
        return None
    outermost = [*indices.argmin(axis=0), *indices.argmax(axis=0)]
    return np.concatenate([indices[outermost], indices[:: len(indices) // MOST_POINTS + 1]])
