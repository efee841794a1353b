"""Saving labels as NIfTI or as a Slicer segmentation, with their names and colours."""

import gzip
import itertools
import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError, VolviewWarning
from volview.files import check_not_inputs, written_whole
from volview.io.inputs import files_of
from volview.mistakes import explains_mistakes
from volview.readers.label_names import CARET_CODE
from volview.readers.placement import RAS_FROM_LPS
from volview.scene.label_layer import LabelLayer
from volview.scene.layer import BaseLayer
from volview.scene.scene import Scene
from volview.selecting.merging import offset_between
from volview.volume import MAX_VOXELS, About, Label, Volume, check_size
from volview.volume.labels import as_labels
from volview.volume.library_images import takes_images

MAX_LABEL = 2**31 - 1
MAX_NIFTI_SIDE = 2**15 - 1


@dataclass(frozen=True)
class _LabelMap:
    """All that a file holds. Of the scan, that is its grid alone."""

    values: NDArray[Any]
    affine: NDArray[np.float64]
    labels: dict[int, Label]
    about: About


@takes_images
@explains_mistakes
def save_labels(labels: Volume | LabelLayer, path: str | Path, like: Volume | BaseLayer | None = None) -> None:
    """Save labels with their names and colours, where they lie in the world.

    A layer's `transform` is part of the file's placement, and its frame is the one that is saved. Its hidden labels
    and what its cuts take away are saved too.

    Args:
        labels: A label map, or a layer of labels.
        path: A file that ends in .seg.nrrd, .nii or .nii.gz.
        like: A scan or a layer whose grid the file gets, each voxel with the nearest label. By default it has the
            labels' own grid.
    """
    path = Path(path)
    write = writer_for(path)
    layer = LabelLayer(volume=labels) if isinstance(labels, Volume) else labels
    if not isinstance(layer, LabelLayer):
        raise VolviewError("only labels can be saved in this way; give a Volume of labels or a LabelLayer")
    grid = layer if like is None else BaseLayer(volume=like) if isinstance(like, Volume) else like
    check_not_inputs([path], [*files_of(layer), *files_of(grid)])
    for each in (layer, grid):
        check_size(each.volume.frame_shape(each.frame), MAX_VOXELS)
    numbers = layer.labels()
    if min(numbers, default=0) < 0 or max(numbers, default=0) > MAX_LABEL:
        raise VolviewError(f"only labels from 0 to {MAX_LABEL:,} can be saved")
    own = layer.volume.to_numpy(layer.frame)
    dtype = next(each for each in ("u1", "<u2", "<i4") if max(numbers, default=0) <= np.iinfo(each).max)
    values = (as_labels(own) if own.dtype.kind == "f" else own).astype(dtype, copy=False)
    if grid is not layer:
        values = _resampled(values, np.linalg.solve(layer.affine, grid.affine), grid.volume.frame_shape(grid.frame))
    shown, plain = (layer.replace(hidden=(), colors=colors).rgba(numbers) for colors in (layer.colors, None))
    colors = np.where(shown.any(axis=1, keepdims=True), shown, plain)[:, :3].tolist()
    named = {n: Label(layer.name_of(n), tuple(color)) for n, color in zip(numbers, colors, strict=True)}
    with written_whole(path) as draft:
        write(_LabelMap(values, grid.affine, named, grid.volume.about), draft)


def scan_under(labels: LabelLayer, scene: Scene) -> BaseLayer | None:
    """Return the layer of values of whose grid the labels cover a part, if there is one."""
    scans = (each for each in scene.layers if each.kind == "values")
    return next((each for each in scans if offset_between(each.affine, labels.affine) is not None), None)


def writer_for(path: Path) -> Callable[[_LabelMap, Path], None]:
    """Return the writer for a file's name. A name of no known format is refused."""
    if path.name.lower().endswith(".seg.nrrd"):
        return _write_segmentation
    if path.name.lower().endswith((".nii", ".nii.gz")):
        return _write_nifti
    raise VolviewError(f"labels are saved as .seg.nrrd, .nii or .nii.gz, and {path.name} is none of these")


def _resampled(values: NDArray[Any], own_from_new: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """Return the nearest label at each voxel of another grid. Only the box that the labels cover is visited."""
    from scipy import ndimage

    def box_of(ends: Any) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        corners = np.array(list(itertools.product(*ends, [1]))) @ np.linalg.inv(own_from_new)[:3].T
        return corners.min(axis=0), corners.max(axis=0)

    low, high = box_of((-0.5, size - 0.5) for size in values.shape)
    start, stop = (np.ceil(each).clip(0, shape).astype(int) for each in (low, high))
    if (start >= stop).any():
        raise VolviewError("the labels lie outside the scan whose grid they were to get")
    if (low < -0.501).any() or (high > np.subtract(shape, 0.499)).any():
        labelled = np.argwhere(values) @ np.linalg.inv(own_from_new)[:3, :3].T + np.linalg.inv(own_from_new)[:3, 3]
        if ((labelled < -0.501) | (labelled > np.subtract(shape, 0.499))).any():
            warnings.warn("some labels lie outside the scan's grid, and were not saved", VolviewWarning, stacklevel=4)
    new, matrix = np.zeros(shape, values.dtype, order="F"), own_from_new[:3, :3]
    offset, box = matrix @ start + own_from_new[:3, 3], tuple(map(slice, start, stop))
    # Transposed, as the first index is the fastest.
    ndimage.affine_transform(
        values.T, matrix[::-1, ::-1], offset[::-1], output=new[box].T, order=0, mode="grid-constant"
    )
    return new


def _write_segmentation(labels: _LabelMap, path: Path) -> None:
    from scipy import ndimage

    values, about = labels.values, labels.about
    *edges, origin = (f"({','.join(map(repr, each))})" for each in (labels.affine[:3].T * RAS_FROM_LPS + 0).tolist())
    lines = [
        "NRRD0004",
        f"type: { {1: 'unsigned char', 2: 'unsigned short', 4: 'int'}[values.itemsize] }",
        "dimension: 3",
        "space: left-posterior-superior" if about.anatomical else "space dimension: 3",
        f"sizes: {' '.join(map(str, values.shape))}",
        f"space directions: {' '.join(edges)}",
        "kinds: domain domain domain",
        "endian: little",
        "encoding: gzip",
        f"space origin: {origin}",
        "Segmentation_ContainedRepresentationNames:=Binary labelmap|",
        "Segmentation_MasterRepresentation:=Binary labelmap",  # as Slicer called the next before version 5.3
        "Segmentation_SourceRepresentation:=Binary labelmap",
        "Segmentation_ReferenceImageExtentOffset:=0 0 0",
    ]
    # Slicer crops each segment to its extent. With huge label values, the whole grid stands in for it.
    boxes = ndimage.find_objects(values.T) if values.itemsize < 4 else []
    for place, (number, label) in enumerate(labels.labels.items()):
        box = (boxes[number - 1] if number <= len(boxes) else None) or [slice(0, size) for size in values.T.shape]
        fields = {
            "ID": f"Segment_{number}",
            "Name": label.name.replace("\\", "/"),  # a backslash would begin an escape
            "NameAutoGenerated": 0,
            "Color": " ".join(f"{each:.6g}" for each in label.color or ()),
            "ColorAutoGenerated": 0,
            "LabelValue": number,
            "Layer": 0,
            "Extent": " ".join(f"{each.start} {each.stop - 1}" for each in box[::-1]),
            "Tags": "",
        }
        lines += [f"Segment{place}_{key}:={value}" for key, value in fields.items()]
    path.write_bytes("\n".join([*lines, "\n"]).encode() + gzip.compress(values.tobytes("F"), 1, mtime=0))


def _write_nifti(labels: _LabelMap, path: Path) -> None:
    import nibabel

    if max(labels.values.shape) > MAX_NIFTI_SIDE:
        raise VolviewError(f"a NIfTI file has at most {MAX_NIFTI_SIDE:,} voxels along an axis; save a .seg.nrrd")
    image = nibabel.Nifti1Image(labels.values, labels.affine)  # type: ignore[no-untyped-call]
    header: Any = image.header
    edges = labels.affine[:3, :3] / np.linalg.norm(labels.affine[:3, :3], axis=0)
    is_sheared = not math.isclose(abs(np.linalg.det(edges)), 1, abs_tol=1e-8)
    if is_sheared:
        message = "this grid is sheared, which ITK and Slicer do not read from NIfTI; they do from a .seg.nrrd"
        warnings.warn(message, VolviewWarning, stacklevel=4)
    header.set_sform(labels.affine, "scanner")
    header.set_qform(labels.affine, "unknown" if is_sheared else "scanner")  # a qform cannot hold a shear
    header.set_xyzt_units("mm" if labels.about.length_unit else "unknown")
    header.set_intent("label")
    header.extensions.append(nibabel.nifti1.Nifti1Extension(CARET_CODE, _caret_table(labels.labels)))
    image.to_filename(path)


def _caret_table(labels: dict[int, Label]) -> bytes:
    """Return the names and colours as Connectome Workbench and TotalSegmentator keep them in a header."""
    root = ElementTree.Element("CaretExtension")
    volume = ElementTree.SubElement(root, "VolumeInformation", Index="0")
    table = ElementTree.SubElement(volume, "LabelTable")
    for number, label in labels.items():
        color = dict(zip(("Red", "Green", "Blue"), (f"{each:.6g}" for each in label.color or ()), strict=True))
        ElementTree.SubElement(table, "Label", {"Key": str(number), **color, "Alpha": "1"}).text = label.name
    ElementTree.SubElement(volume, "VolumeType").text = "Label"
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))
