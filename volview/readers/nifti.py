"""NIfTI-1 and -2, Analyze and MGH. nibabel reads the header; the voxels go straight into their array."""

import logging
import math
import threading
import weakref
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, cast

import nibabel
import numpy as np
from isal import igzip
from nibabel.freesurfer import mghformat
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.progress import Progress
from volview.readers.axes import MAX_CHANNELS, Layout
from volview.readers.flat import in_native_order
from volview.readers.formats import suffix
from volview.readers.payload import EXPANSION, Part, Payload
from volview.readers.ranking import named_like_labels
from volview.readers.source import Source
from volview.readers.store import Pick, Store, check_holdable
from volview.volume import About, check_size
from volview.volume.chunked import Index
from volview.volume.streamed import MAX_STREAMED_VOXELS

MILLIMETRES = {1: 1000.0, 3: 0.001}  # in a unit, by NIfTI's codes for metres and microns
LABEL_INTENTS = (1002, 1003)
CHUNK = 2**20

# nibabel would log each header field that it repairs or refuses to the terminal.
logging.getLogger("nibabel.global").setLevel(logging.CRITICAL)


@dataclass(frozen=True)
class _Header:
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
    header = _mgh(path) if suffix(path).startswith(".mg") else _nifti(path)
    i, j, k, frames, *rest = (*map(int, header.shape), 1, 1, 1, 1)
    check_size((i, j, k), MAX_STREAMED_VOXELS)
    if min(frames, *rest) < 1:
        raise VolviewError(f"the volume is empty: its shape is {header.shape}")
    components = math.prod(rest)
    needed = header.start + i * j * k * frames * components * header.dtype.itemsize
    length = header.data.stat().st_size
    if needed > length * (EXPANSION["gzip"] if _compressed(header.data) else 1):
        raise VolviewError(f"truncated: the header calls for {needed:,} bytes, and {header.data.name} has {length:,}")
    if components > MAX_CHANNELS:
        raise VolviewError(f"{components:,} components a voxel are more than the limit of {MAX_CHANNELS:,}")
    name = path.name[: -len(suffix(path))]
    whole = header.dtype.kind in "iu" and (header.slope, header.intercept) == (1, 0)
    about = replace(header.about, kind="labels") if whole and named_like_labels(name) else header.about
    if header.dtype.names:
        about = replace(about, kind="rgb", window=None)
    if header.dtype.kind == "c":
        about = replace(about, notes=(*about.notes, f"{path.name} holds complex numbers; these are their magnitudes"))
    axes, shape, dtype = "CTZYX", [components, frames, k, j, i], header.dtype
    rescale = header.slope, header.intercept
    if dtype.names:
        axes, shape, dtype, rescale = axes + "S", [*shape, len(dtype.names)], np.dtype(np.uint8), (1, 0)
    if _compressed(header.data):
        store = Store(shape, dtype, None, lambda: _Inflated(header, shape, dtype).pick)
    else:
        store = Payload([Part(header.data, header.start)], "raw", dtype, shape).store()
    if dtype.kind == "c":
        store, rescale = _magnitudes(store, *rescale), (1, 0)
    names = [f"{name} component {n + 1}" for n in range(components)]
    return Layout(axes, store, header.affine, replace(about, name=name), rescale).sources(names)


def _magnitudes(store: Store, slope: float, intercept: float) -> Store:
    def opened() -> Pick:
        pick = store.open()
        return lambda index, progress: abs(pick(index, progress) * slope + intercept)

    return replace(store, dtype=np.finfo(store.dtype).dtype, open=opened)


def _nifti(path: Path) -> _Header:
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
    return _Header(data, proxy.offset, proxy.dtype, proxy.shape, affine, about, float(proxy.slope), float(proxy.inter))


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


def _mgh(path: Path) -> _Header:
    # nibabel's own loader would inflate the whole file to reach a footer that is not needed.
    with _open(path) as stream:
        block = stream.read(mghformat.DATA_OFFSET)
    if len(block) < mghformat.DATA_OFFSET or block[:4] != b"\0\0\0\1":
        raise VolviewError("it does not start with an MGH header")
    header: Any = mghformat.MGHHeader(block[: mghformat.header_dtype.itemsize])  # type: ignore[no-untyped-call]
    placed = bool(np.frombuffer(block, mghformat.header_dtype, 1)["goodRASFlag"][0] > 0)
    affine = header.get_affine().astype(float)
    shape = header.get_data_shape()
    return _Header(path, mghformat.DATA_OFFSET, header.get_data_dtype(), shape, affine, About(anatomical=placed))


def _compressed(path: Path) -> bool:
    return path.suffix.lower() in (".gz", ".mgz")


def _open(path: Path) -> IO[bytes]:
    return cast(IO[bytes], igzip.open(path)) if _compressed(path) else path.open("rb")  # type: ignore[no-untyped-call]


class _Inflated:
    """The stream stays open between frames, as gzip would otherwise inflate all earlier ones again for each."""

    def __init__(self, header: _Header, shape: list[int], dtype: np.dtype[Any]) -> None:
        self.start, self.shape, self.dtype = header.start, shape, dtype
        self.lock = threading.Lock()
        self.stream = _open(header.data)
        weakref.finalize(self, self.stream.close)

    def pick(self, index: Index, progress: Progress) -> NDArray[Any]:
        """A whole frame of one component."""
        components, frames, *shape = self.shape
        number, size = cast(int, index[0]) * frames + cast(int, index[1]), math.prod(shape) * self.dtype.itemsize
        check_holdable(size)
        content = np.empty(size, np.uint8)
        with self.lock:
            self.stream.seek(self.start + number * size)
            for start in range(0, size, CHUNK):
                progress(start / size)
                chunk = content[start : start + CHUNK]
                if self.stream.readinto(chunk.data) < chunk.size:  # type: ignore[attr-defined]
                    raise VolviewError("truncated: it holds fewer voxels than its header says")
            if number == frames * components - 1:
                self.stream.read(CHUNK)  # gzip compares its checksum on reaching the end
        return in_native_order(content.view(self.dtype).reshape(shape))
