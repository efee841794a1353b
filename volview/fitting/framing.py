"""Cameras that show what is visible in layers, upright, from a named side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from volview.choices import View, Viewpoint
from volview.errors import VolviewError
from volview.fitting.levels import IsoSurface, level_color, surfaces_of
from volview.fitting.masking import table_removal
from volview.mistakes import explains_mistakes
from volview.modes import DEFAULT_MODE, MODES, Mode
from volview.scene.camera import Camera
from volview.scene.held_arrays import facts_of
from volview.scene.layer import BaseLayer, Layer, reference_among
from volview.scene.objects import BaseObject
from volview.scene.regions import Box, Mask
from volview.scene.transfer import TransferFunction
from volview.volume import About
from volview.volume.statistics import AIR_HU, Statistics, statistics_of
from volview.volume.subject import LEAST_SIDE, belongs_in_box, is_head

MARGIN = 1.08
THIN = 0.35
FEW_SLICES, THICK_SLICE = 20, 6  # the second is in widths of a pixel
FEW_POINTS, MOST_POINTS = 1000, 20_000
SPECK = 1 / 1000  # of the span of a sparse grid; matter that is smaller would not cover a pixel

# Where the camera stands, and its up, in RAS.
_VIEWS: dict[Viewpoint, tuple[tuple[float, float, float], tuple[int, int, int]]] = {
    "anterior": ((0, 1, 0), (0, 0, 1)),
    "posterior": ((0, -1, 0), (0, 0, 1)),
    "left": ((-1, 0, 0), (0, 0, 1)),
    "right": ((1, 0, 0), (0, 0, 1)),
    "superior": ((0, 0, 1), (0, 1, 0)),
    "inferior": ((0, 0, -1), (0, 1, 0)),
    "three-quarter": ((-0.72, 0.6, 0.35), (0, 0, 1)),  # 50 degrees round to the left, and 20 up
}


def aimed_camera(about: About, view: Viewpoint) -> Camera:
    """Return the camera for a named view of a volume, one unit from the origin and looking at it."""
    side, up = np.array(_VIEWS[view]) @ about.upright_axes
    return Camera(position=side, target=(0, 0, 0), up=up)


def fitting_view(layer: BaseLayer, mode: Mode = DEFAULT_MODE) -> Viewpoint:
    """Return the default view.

    It is face on for a slab or a stack of pictures, from three quarters for a field or a solid head, and else from
    the front.
    """
    volume, about = layer.volume, layer.volume.about
    if belongs_in_box(volume, layer.frame) and not MODES[mode].is_slice:
        return "three-quarter"
    if about.pages:
        return "inferior"  # from where the first page is in front, and upright
    if (normal := slab_normal(layer)) is not None:
        sides: tuple[View, ...] = "left", "anterior", "inferior" if about.anatomical else "superior"
        return sides[int(abs(about.upright_axes @ normal).argmax())]
    return "three-quarter" if not MODES[mode].is_projection and is_head(volume, layer.frame) else "anterior"


def slab_normal(layer: BaseLayer) -> NDArray[np.float64] | None:
    """Return a direction in the world at right angles to a layer that is thin or has few, thick slices, else None."""
    steps, shape = layer.affine[:3, :3].T, np.array(layer.volume.frame_shape(layer.frame))
    spacing = np.linalg.norm(steps, axis=1)
    for axis in range(3):
        is_thin = shape[axis] * spacing[axis] < THIN * np.delete(shape * spacing, axis).min()
        is_thick = spacing[axis] > THICK_SLICE * np.delete(spacing, axis).max()
        is_sparse = shape[axis] < min(LEAST_SIDE, THIN * np.delete(shape, axis).min())
        if is_thin or is_sparse or (is_thick and shape[axis] < FEW_SLICES):
            return np.asarray(np.cross(*np.delete(steps, axis, axis=0)))
    return None


@explains_mistakes
def framed_camera(
    layers: BaseLayer | Sequence[BaseLayer],
    view: Viewpoint = "anterior",
    aspect: float = 1.0,
    *,
    mode: Mode = DEFAULT_MODE,
    azimuth: float = 0,
    elevation: float = 0,
    orthographic: bool = False,
    crop: Box | None = None,
    box: bool = False,
    objects: Sequence[BaseObject] = (),
) -> Camera:
    """Return a camera that frames what is visible in some layers.

    Args:
        layers: One layer or several. The first says which way is up.
        view: The side from which they are seen.
        aspect: The picture's width divided by its height.
        mode: The mode, which decides what is visible.
        azimuth: Degrees by which the camera orbits to its right from that side.
        elevation: Degrees by which it then orbits upward.
        orthographic: Whether the camera has no perspective.
        crop: The scene's crop box. Only what is inside it and the layers' own boxes is framed.
        box: Whether the whole box of the first layer is framed, as its edges are drawn.
        objects: Triangles, spheres and tubes that are framed too.
    """
    layers = [layers] if isinstance(layers, BaseLayer) else layers
    if not layers or not 0 < aspect < np.inf:
        raise VolviewError("a camera frames one layer or more, for a picture whose aspect is above zero")
    aimed = aimed_camera(reference_among(layers).volume.about, view).orbited(azimuth, elevation)
    points = outline_of(layers, mode, crop, box, objects) @ aimed.axes.T
    layers = [layer for layer in layers if layer.visible] or layers
    voxel = min(np.linalg.norm(layer.affine[:3, :3], axis=0).max() for layer in layers)
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    right, top, nearness = (points - centre).T
    half_heights = (np.maximum(abs(right) / aspect, abs(top)) + voxel) * MARGIN
    distance = np.max(half_heights / np.tan(np.radians(aimed.fov / 2)) + nearness)
    if orthographic:
        corners = np.concatenate([each.corners() for each in layers] + [each.corners() for each in objects])
        distance = max(distance, 2 * np.linalg.norm(np.ptp(corners, axis=0)))
    target = centre @ aimed.axes
    return aimed.replace(
        position=target + aimed.axes[2] * distance,
        target=target,
        height=2 * half_heights.max() if orthographic else None,
    )


def outline_of(
    layers: Sequence[BaseLayer], mode: Mode, crop: Box | None, box: bool, objects: Sequence[BaseObject] = ()
) -> NDArray[np.float64]:
    """Return world points `[n, 3]` that outline what layers and objects show in a mode, within a scene's crop box.

    With `box`, the corners of the first layer are among them, unless it is cropped.
    """
    outlines = [_cropped(_object_points(each), crop) for each in objects if each.visible]
    shown = [layer for layer in layers if layer.visible] or (() if outlines else layers)
    if not MODES[mode].is_projection:  # where values that tint show only on the other layers
        shown = [layer for layer in shown if not (isinstance(layer, Layer) and layer.tints)] or shown
    outlines += [_cropped(_visible_points(layer, mode), layer.crop, crop) for layer in shown]
    first = reference_among(layers)
    return np.concatenate([*outlines, first.corners()] if box and not (crop or first.crop) else outlines)


def _object_points(shown: BaseObject) -> NDArray[np.float64]:
    """Return world points that outline an object: some of its own and the outermost, each widened by its radius."""
    step = len(shown.own_points) // MOST_POINTS + 1
    chosen = np.r_[facts_of(shown.own_points).outermost, 0 : len(shown.own_points) : step]
    points, radii = shown.placed(shown.own_points[chosen]), shown.world_radii(chosen)
    if not radii.any():
        return points
    return np.concatenate([points + radii[:, None] * side for side in (*np.eye(3), *-np.eye(3))])


def _cropped(points: NDArray[np.float64], *crops: Box | None) -> NDArray[np.float64]:
    for box in filter(None, crops):
        own, half = (points - box.center) @ np.transpose(box.axes), np.divide(box.size, 2)
        is_inside = (abs(own) <= half).all(axis=1)
        # Too few points would not outline what a small box leaves, so the others are moved onto its walls.
        own = own[is_inside] if is_inside.sum() >= FEW_POINTS else own.clip(-half, half)
        points = own @ box.axes + box.center
    return points


def _visible_points(layer: BaseLayer, mode: Mode) -> NDArray[np.float64]:
    """Return world points that outline what the layer shows, or the corners of its box if it shows nothing."""
    data, spec = statistics_of(layer.volume, layer.frame), _OutlineSpec(is_labels=True)
    if isinstance(layer, Layer):
        spec = _OutlineSpec(
            transfer=None if MODES[mode].is_projection else layer.transfer,
            surfaces=_translucent_surfaces(layer) if MODES[mode].classifies_by == "level" else (),
            mask=table_removal(layer),
            affine=layer.volume.frame_affine(layer.frame).tobytes(),
            voxel=float(np.cbrt(abs(np.linalg.det(layer.volume.affine[:3, :3])))),
        )
    outline, affine = data.derived.get(spec, data), layer.affine
    return layer.corners() if outline is None else np.asarray(outline @ affine[:3, :3].T + affine[:3, 3])


def _translucent_surfaces(layer: Layer) -> tuple[IsoSurface, ...]:
    """Return the surfaces through which others are seen. They often lie beyond all that the transfer function shows."""
    return tuple(each for each in surfaces_of(layer) if level_color(layer, each.level)[3] < 1)


def _largest_speck(indices: NDArray[np.floating], side: float) -> NDArray[np.floating]:
    """Return the indices of the fullest cluster, if all are specks in a picture of the whole. Else return them all.

    `side` is that of a cube as large as all of the matter, in voxels.
    """
    cell = SPECK * np.ptp(indices, axis=0).max()
    if side > cell:
        return indices
    cells, counts = np.unique(indices // cell, axis=0, return_counts=True)
    return indices.compress((abs(indices // cell - cells[counts.argmax()]) <= 1).all(axis=1), axis=0)


@dataclass(frozen=True)
class _OutlineSpec:
    """Builds the indices of some voxels that are shown, with the outermost among them, or None if too few are.

    Attributes:
        is_labels: Whether all values but 0 are shown.
        transfer: What makes values visible, or None in a projection.
        surfaces: Iso-surfaces whose insides are shown too.
        mask: What hides a CT's table.
        affine: The bytes of the frame's affine, which places the voxels in the mask.
        voxel: The side of a cube as large as a voxel, in the world.
    """

    is_labels: bool = False
    transfer: TransferFunction | None = None
    surfaces: tuple[IsoSurface, ...] = ()
    mask: Mask | None = None
    affine: bytes = b""
    voxel: float = 1

    def build(self, data: Statistics) -> NDArray[np.floating] | None:
        indices = data.indices[self._shown(data)]
        if self.mask:
            affine = np.frombuffer(self.affine).reshape(4, 4)
            indices = indices[:: len(indices) // MOST_POINTS + 1]
            indices = indices[
                (self.mask.volume.sample(indices @ affine[:3, :3].T + affine[:3, 3]) > 0.5) == self.mask.keeps
            ]
        if len(indices) < (100 if data.background is None else 1):
            return None
        if data.background is not None:
            indices = _largest_speck(indices, data.extent / self.voxel)
        outermost = [*indices.argmin(axis=0), *indices.argmax(axis=0)]
        return np.concatenate([indices[outermost], indices[:: len(indices) // MOST_POINTS + 1]])

    def _shown(self, data: Statistics) -> NDArray[np.bool]:
        if self.is_labels:
            return np.asarray(data.values != 0)
        if self.transfer is not None:
            insides = [(data.values - level) * inside > 0 for level, inside in self.surfaces]
            return np.asarray(np.any([self.transfer.extinction(data.values) * data.extent > 0.05, *insides], axis=0))
        data = data.dense_is_high
        low, high = data.percentile(0.1), data.percentile(99.9)
        faint = low + 0.1 * (high - low) if data.background is None and not data.is_signed else -np.inf
        return data.values > (AIR_HU / 2 if data.is_ct else faint)
