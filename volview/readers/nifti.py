"""NIfTI-1 and -2, Analyze and MGH. nibabel reads the header; the voxels go straight into their array."""

import logging
import math
import struct
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Any, cast

import nibabel
import numpy as np
from isal import igzip
from nibabel.freesurfer import mghformat
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.readers import label_names
from volview.readers.axes import MAX_CHANNELS, Layout
from volview.readers.formats import is_gzip, stem, suffix
from volview.readers.payload import Part, Payload
from volview.readers.placement import even_times
from volview.readers.ranking import named_like_labels
from volview.readers.source import Source
from volview.volume import About, Label, check_size
from volview.volume.about import SpacingNote
from volview.volume.streamed import MAX_STREAMED_VOXELS

MILLIMETRES = {1: 1000.0, 3: 0.001}  # in a unit, by NIfTI's codes for metres and microns
TIME_UNITS = {8: "s", 16: "ms", 24: "us"}
LABEL_INTENTS = (1002, 1003)
CIFTI_INTENTS = range(3000, 3100)
MGH_LABEL_INTENT = 1
LEAST_VERTICES = 2**10  # a single row that is this long holds a value for each vertex of a surface
STRETCH_VOXELS, MOST_STRETCHES = 2**20, 8
SAME_SIZE = 0.01  # the relative difference up to which two statements of a voxel's size agree

# nibabel would log each header field that it repairs or refuses to the terminal.
logging.getLogger("nibabel.global").setLevel(logging.CRITICAL)


@dataclass(frozen=True)
class _Header:
    """What NIfTI, Analyze and MGH headers have in common. The voxels begin at byte `start` of the file `data`."""

    data: Path
    start: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    affine: NDArray[np.float64]
    about: About
    slope: float = 1.0
    intercept: float = 0.0
    has_footer: bool = False
    files: tuple[Path, ...] = ()  # that it was read from
    extensions: tuple[tuple[int, bytes], ...] = ()  # the code and content of those that may name labels


def find(path: Path) -> list[Source]:
    """Return a file's source, or one for each component along its fifth and later axes."""
    header = _header(path)
    i, j, k, frames, *rest = (*map(int, header.shape), 1, 1, 1, 1)
    check_size((i, j, k), MAX_STREAMED_VOXELS)
    if min(frames, *rest) < 1:
        raise VolviewError(f"the volume is empty: its shape is {header.shape}")
    if i >= LEAST_VERTICES and j == 1 and k < 100:
        raise VolviewError(f"its shape is {i} x {j} x {k}: these are values for a surface's vertices, not a volume")
    header = _with_label_names(header, path)
    components, name, about = math.prod(rest), stem(path), header.about
    if header.dtype.names:
        about = replace(about, kind="rgb", window=None)
    if header.dtype.kind == "c":
        about = replace(about, notes=(*about.notes, f"{path.name} holds complex numbers; these are their magnitudes"))
    axes, shape, dtype = "CTZYX", [components, frames, k, j, i], header.dtype
    rescale = header.slope, header.intercept
    if dtype.names:
        axes, shape, dtype, rescale = axes + "S", [*shape, len(dtype.names)], np.dtype(np.uint8), (1, 0)
    # The voxels of an .img file may start with any bytes.
    is_packed = is_gzip(header.data) and header.data.suffix.lower() != ".img"
    part = Part(header.data, skip=header.start)
    store = Payload([part], "gzip" if is_packed else "raw", dtype, shape, has_footer=header.has_footer).store()
    store = replace(store, files=(header.data, *header.files))
    if components > MAX_CHANNELS:
        raise VolviewError(f"{components:,} components a voxel are more than the limit of {MAX_CHANNELS:,}")
    if dtype.kind == "c":
        store = store.converted(lambda values: abs(values * header.slope + header.intercept), np.finfo(dtype).dtype)
        rescale = 1, 0
    return sources_of(Layout(axes, store, header.affine, replace(about, name=name), rescale))


def sources_of(layout: Layout) -> list[Source]:
    """Return a source for each component, which holds labels if its name and its values suggest so."""
    about, count = layout.about, min(layout.count("C"), MAX_CHANNELS)
    sources = layout.sources([f"{about.name} component {n + 1}".strip() for n in range(count)])
    if about.kind == "scalar" and (about.labels or named_like_labels(about.name)):
        return [*map(label_names.as_labels_if_they_can_be, sources)]
    return sources


def _with_label_names(header: _Header, path: Path) -> _Header:
    """Return the header with the labels that a sidecar or an extension names. A table that is broken gets a note."""
    labels, notes, table = dict[int, Label](), header.about.notes, label_names.sidecar_of(path)
    readers = [(path, partial(label_names.labels_in_extension, *each)) for each in header.extensions]
    for file, read in [*readers, *([(table, partial(label_names.labels_in_sidecar, table))] if table else [])]:
        try:
            labels |= read()
        except (VolviewError, OSError) as error:
            notes += (f"the names of the labels in {file.name} are not used: {getattr(error, 'strerror', error)}",)
    calibration = replace(header.about.calibration, has_new_label_colors=any(each.color for each in labels.values()))
    about = replace(header.about, labels=labels, notes=notes, calibration=calibration)
    return replace(header, about=about, files=(*header.files, *filter(None, [table])))


def _extensions(header: Any, stream: IO[bytes]) -> tuple[tuple[int, bytes], ...]:
    """Return the extensions that may name labels. nibabel would parse every kind, and fail at any that is broken."""
    size, found = header.get_data_offset() - header.sizeof_hdr, []
    if not 4 < size <= label_names.MAX_BYTES:
        return ()
    stream.seek(header.sizeof_hdr)
    block, start = stream.read(size), 4  # after the flag that says whether there are any
    while start + 8 <= len(block) and block[0]:
        length, code = struct.unpack_from(f"{header.endianness}ii", block, start)
        if code in (label_names.CARET_CODE, label_names.UNKNOWN_CODE):
            found.append((code, block[start + 8 : start + length]))
        start += length if length > 8 else len(block)
    return tuple(found)


def first_values(path: Path) -> NDArray[Any]:
    """Return the stored values of the first stretch of a file's voxels that is not all 0, or none if it is far in."""
    header = _header(path)
    with _open(header.data) as stream:
        stream.seek(header.start)
        for _ in range(MOST_STRETCHES):
            stretch = stream.read(STRETCH_VOXELS * header.dtype.itemsize)
            if not stretch or np.frombuffer(stretch, np.uint8).any():
                return np.frombuffer(stretch, header.dtype, len(stretch) // header.dtype.itemsize)
    return np.zeros(0)


def _header(path: Path) -> _Header:
    """Read the header of a single NIfTI file, a pair or an MGH file."""
    if suffix(path).startswith(".img"):
        return _pair(path)
    with _open(path) as stream:
        start = stream.read(nibabel.Nifti2Header.sizeof_hdr)
        for kind, magic in ((nibabel.Nifti1Header, start[344:348]), (nibabel.Nifti2Header, start[4:8])):
            if magic in (b"n+1\0", b"n+2\0"):
                header: Any = kind(start[: kind.sizeof_hdr])  # type: ignore[no-untyped-call]
                return replace(_described(header, path, path), extensions=_extensions(header, stream))
    if suffix(path).startswith(".hdr"):
        return _pair(path)
    if start[3:4] == b"\1" or suffix(path).startswith(".mg"):
        return _mgh(path, start)
    raise VolviewError("it is truncated or damaged: it does not start with a NIfTI header")


def _pair(path: Path) -> _Header:
    """Return the header of a pair of .hdr and .img files."""
    header_file = path.with_name(stem(path) + suffix(path).replace("img", "hdr"))
    if not any(each.name.lower() == header_file.name.lower() for each in path.parent.iterdir()):
        raise VolviewError(f"its header, {header_file.name}, is missing")
    image: Any = nibabel.load(path)
    if not isinstance(image, nibabel.AnalyzeImage):
        raise VolviewError(f"it holds a {type(image).__name__}, which is not a grid of voxels")
    proxy: Any = image.dataobj
    data = Path(proxy.file_like)
    if not data.exists():
        raise VolviewError(f"its data file, {data.name}, is missing")
    header = _described(image.header, data, path, np.array(image.affine, float))
    files = tuple(file for each in image.file_map.values() if (file := Path(str(each.filename))).exists())
    for file in files:
        if not file.stat().st_size:  # nibabel would pass over SPM's .mat file, and so misplace the volume
            raise VolviewError(f"{file.name} is empty")
    # nibabel moves these three from the header to the proxy.
    return replace(header, start=proxy.offset, slope=float(proxy.slope), intercept=float(proxy.inter), files=files)


def placement(header: Any, name: str, analyze_affine: Any) -> tuple[NDArray[np.float64], About]:
    """Return the affine in millimetres and the metadata of a NIfTI header, or of Analyze's with nibabel's affine."""
    low, high = float(header["cal_min"]), float(header["cal_max"])
    about = About(window=(low, high) if -math.inf < low < high < math.inf else None)
    if isinstance(header, nibabel.Nifti1Header):
        return _nifti_placement(header, about, name)
    return analyze_affine, replace(about, anatomical=False)  # Analyze does not say which side is left


def _described(header: Any, data: Path, path: Path, analyze_affine: Any = None) -> _Header:
    affine, about = placement(header, path.name, analyze_affine)
    slope, intercept = header.get_slope_inter()
    start = header.get_data_offset() or getattr(header, "single_vox_offset", 0)
    shape, dtype = header.get_data_shape(), header.get_data_dtype()
    return _Header(data, start, dtype, shape, affine, about, float(slope or 1), float(intercept or 0))


def _nifti_placement(header: Any, about: About, name: str) -> tuple[NDArray[np.float64], About]:
    """Return the affine in millimetres, and the metadata.

    It is the sform, else the qform, else the voxel size alone.
    """
    unit = int(header["xyzt_units"]) & 7
    if header["intent_code"] in CIFTI_INTENTS:
        raise VolviewError("it is CIFTI, which is not a grid of voxels")
    if header["intent_code"] in LABEL_INTENTS:
        about = replace(about, kind="labels")
    if header["dim"][0] > 3 and header["dim"][4] > 1:
        step, first = (float(str(each)) for each in (header["pixdim"][4], header["toffset"]))  # 0.1 stays 0.1
        about = replace(about, times=even_times(step, TIME_UNITS.get(int(header["xyzt_units"]) & 56, ""), first))
    if header["sform_code"] > 0:
        affine = header.get_sform()
        about = replace(about, notes=_contradictions(header, affine, name) if np.isfinite(affine).all() else ())
    elif header["qform_code"] > 0:
        affine = header.get_qform()
    else:
        affine = np.diag([*header["pixdim"][1:4], 1.0])
        about = replace(about, anatomical=False, length_unit="mm" if unit else "")
    return np.diag([MILLIMETRES.get(unit, 1.0)] * 3 + [1.0]) @ affine, about


def _contradictions(header: Any, sform: NDArray[np.float64], name: str) -> tuple[str, ...]:
    """Return notes on where the qform or pixdim disagrees with the sform."""
    notes = []
    if header["qform_code"] > 0 and np.linalg.det(sform) * header["pixdim"][0] < 0:
        notes.append(f"the sform and qform of {name} disagree about left and right; the sform was used")
    stated, edges = abs(header["pixdim"][1:4]), np.linalg.norm(sform[:3, :3], axis=0)
    # Under a gantry's tilt, the stated size may be the distance between the slices, which is less than the edge.
    heights = abs(np.diag(np.linalg.qr(sform[:3, :3])[1]))
    agrees = np.isclose(stated, edges, SAME_SIZE, 0) | np.isclose(stated, heights, SAME_SIZE, 0)
    if not agrees[header["dim"][1:4] > 1].all():
        sizes = [" x ".join(f"{length:.4g}" for length in each) for each in (edges, stated)]
        told = f"the sform of {name} has voxels of {sizes[0]}, but its pixdim says {sizes[1]}"
        notes.append(SpacingNote(f"{told}; the sform was used, and --spacing overrides it"))
    return tuple(notes)


def _mgh(path: Path, start: bytes) -> _Header:
    # nibabel's own loader would inflate the whole file to reach a footer that is not needed.
    intent, version = divmod(int.from_bytes(start[:4], "big"), 256)
    if len(start) < mghformat.DATA_OFFSET or version != 1:
        raise VolviewError("it does not start with an MGH header")
    block = b"\0\0\0\1" + start[4 : mghformat.header_dtype.itemsize]
    header: Any = mghformat.MGHHeader(block)  # type: ignore[no-untyped-call]
    placed = bool(np.frombuffer(block, mghformat.header_dtype, 1)["goodRASFlag"][0] > 0)
    about = About(kind="labels" if intent == MGH_LABEL_INTENT else "scalar", anatomical=placed)
    shape, affine = header.get_data_shape(), header.get_affine().astype(float)
    return _Header(path, mghformat.DATA_OFFSET, header.get_data_dtype(), shape, affine, about, has_footer=True)


def _open(path: Path) -> IO[bytes]:
    return cast(IO[bytes], igzip.open(path)) if is_gzip(path) else path.open("rb")  # type: ignore[no-untyped-call]
