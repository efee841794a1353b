"""Extracting a layer's iso-surfaces or label surfaces as a mesh."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.fitting.levels import IsoSurface, level_color, surfaces_of
from volview.fitting.thresholds import hides_zeros
from volview.io.inputs import files_of
from volview.io.opening import layer_of
from volview.meshes import smooth
from volview.meshes.blocky import boundary_faces, merge_faces
from volview.meshes.chunks import WIDTH, Chunk, chunks_of
from volview.meshes.clipping import clip_test
from volview.meshes.mesh import Mesh, Surface
from volview.mistakes import explains_mistakes
from volview.modes import MODES
from volview.progress import Progress, unwatched
from volview.scene.label_layer import Color, LabelLayer
from volview.scene.layer import Layer
from volview.scene.scene import AnyLayer
from volview.volume import SparseVoxels, Volume
from volview.volume.encoding import LEAST_FILL, is_huge
from volview.volume.library_images import takes_images
from volview.volume.smoothing import smoothed
from volview.volume.statistics import statistics_of

LABEL_BLUR_VOXELS = 0.8
# A voxel's depth is how far its blurred value is from one half. Keeping at least this much, with the voxel's own sign,
# stops the blur from erasing thin parts.
LEAST_DEPTH = 0.08
# Rows of a blurred label's greatest value nearby, and the least depth of its voxels there that lets it keep its
# volume: for a sheet one voxel thick, a rod three voxels thick, and anything much thicker.
THIN_DEPTHS = ((0.55, 0.35), (0.92, 0.25), (0.99, LEAST_DEPTH))
ISO_COLOR = (0.9, 0.86, 0.78)
Fields = Iterator[tuple[int, NDArray[np.floating]]]  # each surface's number and implicit function, >= 0 inside


@takes_images
@explains_mistakes
def mesh_of(
    layer: AnyLayer | Volume,
    level: float | Sequence[float] | None = None,
    labels: Sequence[int] | None = None,
    blocky: bool = False,
    *,
    progress: Progress = unwatched,
) -> Mesh:
    """Return closed surfaces of a layer: one for each iso-level of a layer of values, or for each label.

    The layer's own planes, crop box, cuts and masks apply, and the openings that they make are capped.

    Args:
        layer: The layer, such as one of `scene.layers`, whose current frame is used; or a volume.
        level: One or several iso-levels, in the volume's real values. By default they are those that `iso` shows. A
            label layer takes none.
        labels: The labels of a label layer to include. By default they are those that the layer shows.
        blocky: Whether to use the voxels' own faces instead of marching cubes.
        progress: Is called with the fraction that is done, and may raise `Cancelled`.

    Returns:
        The mesh, in world coordinates, which are RAS millimetres for a medical scan.

    Raises:
        VolviewError: If `level` or `labels` does not suit the layer, or if the mesh would be empty.
    """
    if isinstance(layer, Volume):
        layer = layer_of(layer) if level is None else layer_of(layer, kind="values")
    fields: Callable[[Chunk], Fields]
    if isinstance(layer, LabelLayer):
        if level is not None:
            raise VolviewError("labels have no level; choose among them, or open the volume as values")
        styles = _label_styles(layer, labels)
        fields, wanted = partial(_label_fields, {*styles}, not blocky), "the chosen labels"
    else:
        if labels is not None:
            raise VolviewError("this volume holds values, not labels; give a level, or open it as labels")
        levels = _checked_surfaces(layer if level is None else layer.replace(level=level))
        styles = {number: _level_style(layer, each.level, len(levels)) for number, each in enumerate(levels)}
        wanted = " or ".join(f"the level {each.level:g}" for each in levels)
        fields = partial(_value_fields, layer, levels, hides_zeros(layer, MODES["iso"]))

    is_kept, affine = clip_test(layer), layer.affine
    parts: dict[int, list[Any]] = defaultdict(list)
    voxels = smoothed(layer.volume, layer.frame, layer.smooth if isinstance(layer, Layer) else 0)
    for chunk in chunks_of(voxels, progress):
        for label, field in fields(chunk):
            inside = (field >= 0) & chunk.in_volume
            if is_kept:
                inside[inside] = is_kept((np.argwhere(inside) + chunk.first).astype(float))
            part = boundary_faces(chunk, inside) if blocky else smooth.patch(chunk, inside, field, is_kept)
            if part is not None:
                parts[label].append(part)
    if not parts:
        raise VolviewError(f"the mesh would be empty: nothing {'that is kept ' * bool(is_kept)}lies within {wanted}")
    surfaces = []
    for label in sorted(parts):
        indices, faces = (merge_faces if blocky else smooth.weld_patches)(parts.pop(label))
        faces = faces[:, ::-1] if np.linalg.det(affine) < 0 else faces
        number = label if isinstance(layer, LabelLayer) else 0
        surfaces.append(Surface(*styles[label], number, indices @ affine[:3, :3].T + affine[:3, 3], faces))
    return Mesh(tuple(surfaces), layer.volume.about, blocky, files_of(layer))


def _label_styles(layer: LabelLayer, labels: Sequence[int] | None) -> dict[int, tuple[str, Color]]:
    """Return the name and colour of each label that gets a surface."""
    present = layer.labels()
    if absent := sorted({*(labels if labels is not None else ())} - {*present}):
        raise VolviewError(f"the volume has no label {absent[0]}")
    rows = zip(present, layer.rgba(present).tolist(), strict=True)
    return {
        label: (layer.name_of(label), (red, green, blue) if opacity or red + green + blue else ISO_COLOR)
        for label, (red, green, blue, opacity) in rows
        if (opacity if labels is None else label in labels)
    }


def _label_fields(labels: set[int], is_smooth: bool, chunk: Chunk) -> Fields:
    flat = chunk.values.ravel()
    for value in np.unique(np.append(flat[1:][flat[1:] != flat[:-1]], flat[0])):  # one of each run is enough
        if value and value.item() in labels:
            inside = chunk.values == value
            yield int(value), _smoothed(inside) if is_smooth else inside - np.float32(0.5)


def _smoothed(inside: NDArray[np.bool]) -> NDArray[np.floating]:
    """Return a smooth implicit function of a binary mask, with the mask's sign at every voxel centre."""
    if inside.all():
        return np.full(inside.shape, 0.5, np.float32)
    # On a cube this small, products and shifts take a third of the time of SciPy's filters.
    blur = _blur_matrix()
    blurred = (blur @ (blur @ (inside.astype(np.float32) @ blur.T)).swapaxes(0, 1)).swapaxes(0, 1).copy()
    greatest = blurred.copy()
    for turned in (greatest, greatest.swapaxes(0, 1), greatest.swapaxes(0, 2)):
        threes = np.maximum(np.maximum(turned[:-2], turned[1:-1]), turned[2:])
        np.maximum(threes[:-2], threes[2:], out=turned[2:-2])
    field = (blurred - 0.5).clip(max=-LEAST_DEPTH)
    field[inside] = np.maximum(blurred[inside] - 0.5, np.interp(greatest[inside], *np.transpose(THIN_DEPTHS)))
    return np.asarray(field)


@cache
def _blur_matrix() -> NDArray[np.float32]:
    """Return the matrix that blurs a chunk along one axis."""
    from scipy.ndimage import gaussian_filter1d

    return np.asarray(gaussian_filter1d(np.eye(WIDTH, dtype=np.float32), LABEL_BLUR_VOXELS, axis=0, radius=2))


def _checked_surfaces(layer: Layer) -> list[IsoSurface]:
    surfaces, background = surfaces_of(layer), statistics_of(layer.volume, layer.frame).background
    if any(level == background for level, _ in surfaces):
        raise VolviewError(f"the level {background:g} is the grid's background, which has no end; choose another")
    return surfaces


def _level_style(layer: Layer, level: float, count: int) -> tuple[str, Color]:
    """Return the name and colour of one of `count` iso-surfaces."""
    red, green, blue, _ = level_color(layer, level)
    return f"Level {level:g}", (red, green, blue) if count > 1 or layer.level_colors else ISO_COLOR


def _value_fields(layer: Layer, surfaces: list[IsoSurface], zero_is_empty: bool, chunk: Chunk) -> Fields:
    """Yield the implicit function of each iso-surface that reaches the chunk, with NaN where there is no data."""
    voxels, values = layer.volume.voxels(layer.frame), chunk.values
    for number, (level, inside) in enumerate(surfaces):
        if inside * (float(values.max() if inside > 0 else values.min()) - level) < 0:
            continue
        field = inside * (values.astype(float) - level)
        if not isinstance(voxels, SparseVoxels) and voxels.padding is not None:
            field[np.isclose(values, voxels.padding * voxels.scale + voxels.offset, 1e-6, 0)] = np.nan
        if zero_is_empty:
            field[values == 0] = np.nan
        if values.dtype.kind == "f" and abs(level) < LEAST_FILL / 1e6:
            field[is_huge(values)] = np.nan
        yield number, field
