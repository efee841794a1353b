"""Choosing a file's reader. Readers are imported on demand, so no format waits for another's library."""

import importlib
import os
import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from volview.choices import InSuv
from volview.errors import VolviewError
from volview.progress import Progress
from volview.readers.errors import blaming, guarded
from volview.readers.numbered import NUMBER
from volview.readers.source import Source
from volview.urls import Url
from volview.volume import Origin
from volview.volume.about import printable

_SUFFIXES = {
    "nifti": ".nii .nii.gz .hdr .hdr.gz .img .img.gz .mgz .mgh .mgh.gz",
    "vdb": ".vdb .nvdb",
    "nrrd": ".nrrd .nhdr",
    "metaimage": ".mha .mhd",
    "mrc": ".mrc .map .rec .mrcs .ccp4 .mrc.gz .map.gz .rec.gz .mrcs.gz .ccp4.gz",
    "tiff": ".tif .tiff",
    "arrays": ".npy",
    "afni": ".head .brik .brik.gz .brik.bz2",
    "parrec": ".par",
    "datasets": ".h5 .hdf5 .hdf .he5 .nxs .nc .nc4 .cdf .mnc .mnc.gz",
    "vtk_xml": ".vti",
    "vtk_legacy": ".vtk",
    "cube": ".cube .cub",
}
BRIKS = (".brik", ".brik.gz", ".brik.bz2")
_HEADERS = {".rec": ".par"} | dict.fromkeys(BRIKS, ".head")  # by the suffix of the bare voxels beside them
READERS = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
# The modules of `volview.io.object_files`. FreeSurfer's surfaces have no suffix of their own.
OBJECT_READERS = {
    **dict.fromkeys((".stl", ".ply"), "meshes"),
    ".obj": "wavefront",
    **dict.fromkeys((".gii", ".gii.gz"), "gifti"),
    **dict.fromkeys((".trk", ".trk.gz", ".tck"), "tracts"),
    **dict.fromkeys((".csv", ".tsv"), "points"),
}
PICTURES = (".tif", ".tiff", ".png", ".jpg", ".jpeg", ".bmp")
ARCHIVES = (".zip", ".tar", ".tgz")
DICOM_SUFFIXES = (".dcm", ".dicom", ".ima")
START_BYTES = 352
# How the files of each reader start, once gzip is taken off. DICOM comes first, as its preamble may be anything.
_SIGNATURES = {
    name: re.compile(pattern, re.DOTALL)
    for name, pattern in {
        "dicom": rb".{128}DICM",
        "nrrd": rb"(\xef\xbb\xbf)?NRRD000",
        "nifti": rb"(\x5c\x01\0\0|\0\0\x01\x5c).{340}n\+1\0|.{4}n\+2\0",
        "vdb": rb" BDV\0\0\0\0|NanoVDB[012]",
        "tiff": rb"II[*+]\0|MM\0[*+]",
        "arrays": rb"\x93NUMPY",
        "metaimage": rb"ObjectType *= *Image",
        "archives": rb"PK\x03\x04|.{257}ustar",
        "datasets": rb"\x89HDF\r\n\x1a\n|CDF[\x01\x02\x05]",
        "vtk_xml": rb"(<\?xml[^>]*>)?\s*<VTKFile",
        "vtk_legacy": rb"# vtk DataFile",
        "mrc": rb".{208}MAP ",
    }.items()
}
# What lies beside scans under a suffix of theirs: the transforms of ITK and ANTs, and VTK's meshes.
_NO_SCANS = {".h5": rb"TransformGroup", ".vtk": rb"\nDATASET +(POLYDATA|UNSTRUCTURED_GRID)"}
_READ_GZIP = ("dicom", "nifti", "mrc", "archives", "datasets")
ZARR_FILES = ("zarr.json", ".zgroup", ".zarray", ".zattrs")


def object_reader(path: Path) -> str | None:
    """Return the name of the reader for a file of triangles, points or tracts, or None if it is no such file."""
    if suffix(path) in READERS or not path.is_file():
        return None
    with path.open("rb") as file:
        is_freesurfer = re.match(rb"\xff\xff\xfe[^\n\0]*\n\n", file.read(START_BYTES))
    return OBJECT_READERS.get(suffix(path), "freesurfer" if is_freesurfer else None)


def suffix(path: Path) -> str:
    """Return a file's suffix in lower case, with the one before it if the file is compressed: `.nii.gz`."""
    last = path.suffix.lower()
    return Path(path.stem).suffix.lower() + last if last in (".gz", ".bz2", ".xz") else last


def stem(path: Path) -> str:
    """Return a file's name without its `suffix`."""
    return path.name[: len(path.name) - len(suffix(path))]


def beside(path: Path, suffixes: Iterable[str]) -> Path | None:
    """Return the file that differs from `path` only in having one of these suffixes, in either case."""
    spellings = (spelt for each in suffixes for spelt in (re.sub(r"^\.\w+", lambda end: end[0].upper(), each), each))
    return next(filter(os.path.isfile, (path.with_name(stem(path) + each) for each in spellings)), None)


def header_of(path: Path) -> Path | None:
    """Return the AFNI or PAR header of a file of bare voxels."""
    return beside(path, [_HEADERS[suffix(path)]]) if suffix(path) in _HEADERS else None


def scans_among(paths: Iterable[Path]) -> list[Path]:
    """Return a folder's paths in order, without bare voxels whose header is among them, and without what is no scan."""
    listed = {*paths}
    return sorted(path for path in listed if header_of(path) not in listed and not _is_no_scan(path))


def _is_no_scan(path: Path) -> bool:
    if pattern := _NO_SCANS.get(suffix(path)):
        with suppress(OSError), path.open("rb") as file:
            return bool(re.search(pattern, file.read(2**12)))
    return False


def is_gzip(path: Path) -> bool:
    """Return whether a file starts as gzip data does."""
    with path.open("rb") as file:
        return file.read(3) == b"\x1f\x8b\x08"


def is_zarr(folder: Path) -> bool:
    """Return whether a folder is a Zarr store, which is one file to the readers, whatever it is called."""
    return any(os.path.isfile(folder / name) for name in ZARR_FILES[:3])  # noqa: PTH113 (never raises)


def reader_of(path: Path) -> str | None:
    """Return the name of a file's reader, chosen by its magic number or else by its suffix."""
    if header := header_of(path):
        return READERS[suffix(header)]
    if is_dicom(path):
        return "dicom"
    named = "archives" if suffix(path).startswith(ARCHIVES) else READERS.get(suffix(path))
    if suffix(path).startswith(".img"):  # bare voxels may start with anything
        return named
    found = _reader_by_signature(start_of(path))
    if found and found not in _READ_GZIP and is_gzip(path):
        raise VolviewError("the whole file is compressed with gzip, which its format does not allow; unpack it first")
    return found or named


def start_of(path: Path) -> bytes:
    """Return a file's first bytes, decompressed if it is gzipped."""
    with path.open("rb") as file:
        start = file.read(START_BYTES)
        if start.startswith(b"\x1f\x8b\x08"):
            with suppress(zlib.error):
                return zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(start + file.read(2**12), START_BYTES)
    return start


def _reader_by_signature(start: bytes) -> str | None:
    return next((name for name, signature in _SIGNATURES.items() if signature.match(start)), None)


def is_dicom(path: Path) -> bool:
    """Return whether a file is DICOM. Its content counts first, as DICOM files go by any name."""
    start = start_of(path)
    if found := _reader_by_signature(start):
        return found == "dicom"
    if suffix(path).removesuffix(".gz") in DICOM_SUFFIXES:
        return True
    if suffix(path) in (*READERS, *PICTURES) and (suffix(path) != ".img" or path.with_suffix(".hdr").exists()):
        return False
    # Old files have no preamble, and start with an early element of group 2 or 8.
    bare = len(start) >= 132 and start[:2] in (b"\x02\0", b"\x08\0") and start[2] <= 0x18 and start[3] == 0
    return bare and _starts_with_element(start)


def dicom_among(paths: list[Path]) -> list[Path]:
    """Return the DICOM files among `paths`.

    Files that are named like them and unreadable files are included, so that a damaged slice is reported.
    """

    def family(path: Path) -> tuple[Path, str]:
        return path.parent, path.name if suffix(path) in (*READERS, *PICTURES) else NUMBER.sub("0", path.name)

    families = set()
    for path in paths:
        if family(path) not in families and (not os.access(path, os.R_OK) or is_dicom(path)):
            families.add(family(path))
    return [path for path in paths if family(path) in families]


def _starts_with_element(start: bytes) -> bool:
    explicit = start[4:6] in (b"UL", b"OB", b"CS", b"UI", b"DA")
    return explicit or (2 <= int.from_bytes(start[4:8], "little") <= 128 and start[12:132].strip(b"\0") != b"")


def reader(name: str) -> Any:
    """Import and return a reader's module."""
    return importlib.import_module(f"volview.readers.{name}")


def find_in_file(path: Path, progress: Progress, suv: InSuv) -> list[Source]:
    """Return the sources of one file or Zarr folder. A DICOM file brings the rest of its series."""
    if is_zarr(folder := path.parent if path.name in ZARR_FILES else path):
        return with_origins(folder, reader("ome_zarr").find(folder))
    if path.stat().st_size == 0:
        raise VolviewError("the file is empty")
    name = reader_of(path)
    if name == "archives":
        return list(reader(name).find(path, progress, suv))
    if name == "dicom":
        return with_origins(path, reader(name).find_around(path, progress, suv))
    if name:
        return with_origins(path, reader(name).find(path))
    if object_reader(path):
        raise VolviewError("this is an object, not a volume; show it beside one, or read it with vv.load_object")
    if suffix(path) in PICTURES:
        raise VolviewError("one picture is not a volume; give the folder of slices")
    raise VolviewError(
        "this is not DICOM, NIfTI, Analyze, MGZ, AFNI, MINC, PAR/REC, NRRD, MetaImage, MRC, TIFF, Zarr, HDF5, NetCDF, "
        "VTK, a cube, NumPy or VDB; for raw voxels, state the shape and dtype"
    )


def find_raw(path: Path, layout: dict[str, Any]) -> list[Source]:
    """Return the source of a raw file. `layout` holds its `shape`, its `dtype` and perhaps an `offset`."""
    if not {"shape", "dtype"} <= layout.keys():
        raise VolviewError("a raw file needs both a shape and a dtype")
    return with_origins(path, reader("arrays").find_raw(path, **layout))


def with_origins(path: Path | Url, sources: Iterable[Source]) -> list[Source]:
    """Return a reader's sources with unique names, origins that find them again, and errors that name `path`."""
    named = with_unique_names(sources)
    itself = [path] if isinstance(path, Path) and (not path.is_dir() or is_zarr(path)) else []
    return [
        replace(
            guarded(source, lambda: blaming(path)),
            origin=Origin(path, source.origin.select if source.origin else source.name if len(named) > 1 else None),
            files=tuple({*itself, *source.files}) if itself else source.files,
        )
        for source in named
    ]


def with_unique_names(sources: Iterable[Source]) -> list[Source]:
    """Return the sources with printable names, of which repeats get `#2`, `#3` and so on."""
    named: dict[str, Source] = {}
    for source in sources:
        name, count = printable(source.name), 1
        while name in named:
            count += 1
            name = f"{printable(source.name)} #{count}"
        named[name] = replace(source, name=name)
    return list(named.values())
