"""From a layer to its mesh."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.meshes import smooth
from volview.meshes.blocky import merged, open_faces
from volview.meshes.chunks import RIM, Chunk, chunks_of
from volview.meshes.keeping import keeping
from volview.meshes.mesh import Mesh, Surface
from volview.progress import Progress, unwatched
from volview.rendering.mode_tables import shown_level
from volview.scene.label_layer import Color, LabelLayer
from volview.scene.layer import Layer
from volview.scene.scene import AnyLayer
from volview.volume import SparseVoxels
from volview.volume.survey import survey

LABEL_BLUR_VOXELS = 0.8
LEAST_DEPTH = 0.08  # blurring moves no voxel's centre to the other side, so that thin parts stay
ISO_COLOR = (0.9, 0.86, 0.78)
Fields = Iterator[tuple[int, NDArray[np.floating]]]  # for each surface in a chunk, values that are inside from 0 up


def mesh_of(
    layer: AnyLayer,
    level: float | None = None,
    labels: Sequence[int] | None = None,
    blocky: bool = False,
    *,
    progress: Progress = unwatched,
) -> Mesh:
    """The iso-surface of a layer of values, or a surface for each label; by default, those that the layer shows."""
    fields: Callable[[Chunk], Fields]
    if isinstance(layer, LabelLayer):
        if level is not None:
            raise VolviewError("labels have no level; choose among them, or open the volume as values")
        looks = _label_looks(layer, labels)
        fields, wanted = partial(_label_fields, [*looks], not blocky), "the chosen labels"
    else:
        if labels is not None:
            raise VolviewError("this volume holds values, not labels; give a level, or open it as labels")
        level, sign = _level_and_sign(layer, level)
        looks, wanted = {0: (f"Level {level:g}", ISO_COLOR)}, f"the level {level:g}"
        fields = partial(_value_fields, layer, level, sign)

    is_kept, affine = keeping(layer), layer.affine
    parts: dict[int, list[Any]] = defaultdict(list)
    for chunk in chunks_of(layer.volume.voxels(layer.frame), progress):
        for label, field in fields(chunk):
            inside = (field >= 0) & chunk.in_volume
            if is_kept:
                inside[inside] = is_kept((np.argwhere(inside) + chunk.first).astype(float))
            part = open_faces(chunk, inside) if blocky else smooth.patch(chunk, inside, field, is_kept)
            if part is not None:
                parts[label].append(part)
    if not parts:
        raise VolviewError(f"the mesh would be empty: nothing {'that is kept ' * bool(is_kept)}lies within {wanted}")
    surfaces = []
    for label in sorted(parts):
        indices, faces = (merged if blocky else smooth.joined)(parts.pop(label))
        faces = faces[:, ::-1] if np.linalg.det(affine) < 0 else faces
        surfaces.append(Surface(*looks[label], label, indices @ affine[:3, :3].T + affine[:3, 3], faces))
    return Mesh(tuple(surfaces), layer.volume.about, blocky)


def _label_looks(layer: LabelLayer, labels: Sequence[int] | None) -> dict[int, tuple[str, Color]]:
    present = layer.labels()
    if absent := sorted({*(labels if labels is not None else ())} - {*present}):
        raise VolviewError(f"the volume has no label {absent[0]}")
    rows = zip(present, layer.rgba(present).tolist(), strict=True)
    return {
        label: (layer.name_of(label), (red, green, blue) if opacity or red + green + blue else ISO_COLOR)
        for label, (red, green, blue, opacity) in rows
        if (opacity if labels is None else label in labels)
    }


def _label_fields(labels: list[int], is_smooth: bool, chunk: Chunk) -> Fields:
    from scipy.ndimage import gaussian_filter

    for label in np.intersect1d(chunk.values[chunk.values != 0], labels).astype(int).tolist():
        inside = chunk.values == label
        field = inside - np.float32(0.5)
        if is_smooth:
            field = gaussian_filter(field, LABEL_BLUR_VOXELS, radius=RIM - 1)
        yield label, np.where(inside, field.clip(min=LEAST_DEPTH), field.clip(max=-LEAST_DEPTH))


def _level_and_sign(layer: Layer, level: float | None) -> tuple[float, int]:
    """Inside is above the level, but below it in a level set or the negative part of a map."""
    data = survey(layer.volume, layer.frame)
    level = shown_level(layer if level is None else layer.replace(level=level))
    if data.background is not None:
        if level == data.background:
            raise VolviewError(f"the level {level:g} is the grid's background, which has no end; choose another")
        return level, -1 if level < data.background else 1
    return level, -1 if layer.volume.about.kind == "level-set" or (data.is_signed and level < 0) else 1


def _value_fields(layer: Layer, level: float, sign: int, chunk: Chunk) -> Fields:
    if sign * (float(chunk.values.max() if sign > 0 else chunk.values.min()) - level) < 0:
        return
    field, voxels = sign * (chunk.values.astype(float) - level), layer.volume.voxels(layer.frame)
    if not isinstance(voxels, SparseVoxels) and voxels.padding is not None:
        field[np.isclose(chunk.values, voxels.padding * voxels.scale + voxels.offset, 1e-6, 0)] = np.nan
    yield 0, field
