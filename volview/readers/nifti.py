"""NIfTI-1 and -2, Analyze and MGH. nibabel reads the header; the voxels go straight into their array."""

import logging
import math
import threading
import weakref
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
from volview.progress import Progress, unwatched
from volview.readers.formats import suffix
from volview.readers.ranking import named_like_labels
from volview.readers.source import Source
from volview.volume import About, DenseVoxels, Volume, check_size

MILLIMETRES = {1: 1000.0, 3: 0.001}  # in a unit, by NIfTI's codes for metres and microns
LABEL_INTENTS = (1002, 1003)
MAX_DEFLATE_RATIO = 1032
CHUNK = 2**20

# nibabel would log each header field that it repairs or refuses to the terminal.
logging.getLogger("nibabel.global").setLevel(logging.CRITICAL)


@dataclass(frozen=True)
class _Layout:
    data: Path
    start: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    affine: NDArray[np.float64]
    about: About
    slope: float = 1.0
    intercept: float = 0.0


def find(path: Path) -> list[Source]:
    """One volume, or one for each component along the fifth and later axes."""
    layout = _mgh(path) if suffix(path).startswith(".mg") else _nifti(path)
    i, j, k, frames, *rest = (*map(int, layout.shape), 1, 1, 1, 1)
    check_size((i, j, k))
    if min(frames, *rest) < 1:
        raise VolviewError(f"the volume is empty: its shape is {layout.shape}")
    components = math.prod(rest)
    needed = layout.start + i * j * k * frames * components * layout.dtype.itemsize
    length = layout.data.stat().st_size
    if needed > length * (MAX_DEFLATE_RATIO if _compressed(layout.data) else 1):
        raise VolviewError(f"truncated: the header calls for {needed:,} bytes, and {layout.data.name} has {length:,}")
    if components > 4096:
        raise VolviewError(f"{components:,} components a voxel are more than the limit of 4,096")
    name = path.name[: -len(suffix(path))]
    whole = layout.dtype.kind in "iu" and (layout.slope, layout.intercept) == (1, 0)
    about = replace(layout.about, kind="labels") if whole and named_like_labels(name) else layout.about
    if layout.dtype.names:
        about = replace(about, kind="rgb", window=None)
    if layout.dtype.kind == "c":
        about = replace(about, notes=(*about.notes, f"{path.name} holds complex numbers; these are their magnitudes"))
    layout = replace(layout, shape=(i, j, k, frames, components))
    names = [name] if components == 1 else [f"{name} component {n + 1}" for n in range(components)]
    return [
        Source(each, partial(_read, replace(layout, about=replace(about, name=each)), n), (i, j, k), frames)
        for n, each in enumerate(names)
    ]


def _nifti(path: Path) -> _Layout:
    if suffix(path).startswith(".img"):
        header_file = path.with_name(path.name[: -len(suffix(path))] + suffix(path).replace("img", "hdr"))
        if not any(each.name.lower() == header_file.name.lower() for each in path.parent.iterdir()):
            raise VolviewError(f"its header, {header_file.name}, is missing")
    image: Any = nibabel.load(path)
    if not isinstance(image, nibabel.AnalyzeImage):
        raise VolviewError(f"it holds a {type(image).__name__}, which is not a grid of voxels")
    header: Any = image.header
    proxy: Any = image.dataobj
    low, high = float(header["cal_min"]), float(header["cal_max"])
    about = About(window=(low, high) if -math.inf < low < high < math.inf else None)
    if isinstance(header, nibabel.Nifti1Header):
        affine, about = _placement(header, about, path)
    else:  # Analyze does not say which side is left.
        affine, about = np.array(image.affine, float), replace(about, anatomical=False)
    data = Path(proxy.file_like)
    if not data.exists():
        raise VolviewError(f"its data file, {data.name}, is missing")
    return _Layout(data, proxy.offset, proxy.dtype, proxy.shape, affine, about, float(proxy.slope), float(proxy.inter))


def _placement(header: Any, about: About, path: Path) -> tuple[NDArray[np.float64], About]:
    """The sform, else the qform, else the voxel size alone."""
    unit = int(header["xyzt_units"]) & 7
    if header["intent_code"] in LABEL_INTENTS:
        about = replace(about, kind="labels")
    if header["sform_code"] > 0:
        affine = header.get_sform()
        if header["qform_code"] > 0 and np.isfinite(affine).all() and np.linalg.det(affine) * header["pixdim"][0] < 0:
            note = f"the sform and qform of {path.name} disagree about left and right; the sform was used"
            about = replace(about, notes=(note,))
    elif header["qform_code"] > 0:
        affine = header.get_qform()
    else:
        affine = np.diag([*header["pixdim"][1:4], 1.0])
        about = replace(about, anatomical=False, length_unit="mm" if unit else "")
    return np.diag([MILLIMETRES.get(unit, 1.0)] * 3 + [1.0]) @ affine, about


def _mgh(path: Path) -> _Layout:
    # nibabel's own loader would inflate the whole file to reach a footer that is not needed.
    with _open(path) as stream:
        block = stream.read(mghformat.DATA_OFFSET)
    if len(block) < mghformat.DATA_OFFSET or block[:4] != b"\0\0\0\1":
        raise VolviewError("it does not start with an MGH header")
    header: Any = mghformat.MGHHeader(block[: mghformat.header_dtype.itemsize])  # type: ignore[no-untyped-call]
    placed = bool(np.frombuffer(block, mghformat.header_dtype, 1)["goodRASFlag"][0] > 0)
    affine = header.get_affine().astype(float)
    shape = header.get_data_shape()
    return _Layout(path, mghformat.DATA_OFFSET, header.get_data_dtype(), shape, affine, About(anatomical=placed))


def _compressed(path: Path) -> bool:
    return path.suffix.lower() in (".gz", ".mgz")


def _open(path: Path) -> IO[bytes]:
    return cast(IO[bytes], igzip.open(path)) if _compressed(path) else path.open("rb")  # type: ignore[no-untyped-call]


class _Frames:
    """The stream stays open between frames, as gzip would otherwise inflate all earlier ones again for each."""

    def __init__(self, layout: _Layout, component: int, progress: Progress) -> None:
        self.layout, self.component, self.progress = layout, component, progress
        self.lock = threading.Lock()
        self.stream = _open(layout.data)
        self.close = weakref.finalize(self, self.stream.close)

    def __call__(self, frame: int) -> DenseVoxels:
        layout = self.layout
        *shape, frames, components = layout.shape
        index = self.component * frames + frame
        content = np.empty(math.prod(shape) * layout.dtype.itemsize, np.uint8)
        with self.lock:
            self.stream.seek(layout.start + index * content.size)
            for start in range(0, content.size, CHUNK):
                self.progress(start / content.size)
                chunk = content[start : start + CHUNK]
                if self.stream.readinto(chunk.data) < chunk.size:  # type: ignore[attr-defined]
                    raise VolviewError("truncated: it holds fewer voxels than its header says")
            if index == frames * components - 1:
                self.stream.read(CHUNK)  # gzip compares its checksum on reaching the end
        if layout.dtype.names:
            return DenseVoxels.from_colors(content.reshape(*shape[::-1], -1).transpose(2, 1, 0, 3)[..., :3])
        stored = content.view(layout.dtype).reshape(shape, order="F")
        if not layout.dtype.isnative:
            stored = stored.byteswap(inplace=True).view(layout.dtype.newbyteorder())
        if layout.dtype.kind == "c":
            return DenseVoxels(abs(stored * layout.slope + layout.intercept))
        return DenseVoxels(stored, layout.slope, layout.intercept)


def _read(layout: _Layout, component: int, progress: Progress) -> Volume:
    frames = _Frames(layout, component, progress)
    volume = Volume.on_demand(frames, layout.shape[3], layout.affine, layout.about)
    frames.progress = unwatched
    if volume.frames == 1:
        frames.close()
    return volume
