"""TIFF stacks: plain pages, ImageJ hyperstacks, OME-TIFF and Zeiss LSM."""

import math
from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import tifffile

from volview.errors import VolviewError
from volview.readers import imagej, tiff_metadata
from volview.readers.axes import Layout
from volview.readers.input_file import InputFile
from volview.readers.payload import Part, Payload
from volview.readers.placement import as_pages, oriented, unoriented
from volview.readers.source import Source
from volview.readers.tiff_damage import refusing_damage
from volview.readers.tiff_pages import Pages
from volview.volume.about import Calibration

UNNAMED_AXES = "QI"
CHANNEL_AXES = "CSE"
MOST_CHANNELS = 4  # a longer lone axis that is called channels is a stack that was saved with default settings


def find(path: Path) -> list[Source]:
    """Return a source for each channel of each image in a TIFF file."""
    found = layouts(path)
    sources = []
    for layout in found:
        for source in layout.sources():
            name = f"{layout.about.name}: {source.name}" if len(found) > 1 and layout.count("C") > 1 else source.name
            sources.append(replace(source, name=name, rank=math.prod(source.shape or ())))
    return sources


def layouts(path: Path) -> list[Layout]:
    """Return the layout of each image in a file."""
    with refusing_damage(), tifffile.TiffFile(path) as tiff:
        images = _series(tiff)
        _check_whole(tiff, images)
        lock = Lock()  # channels and frames share the file's handle
        return [_layout(path, tiff, lock, number, series) for number, series in enumerate(images)]


def spans_files(path: Path) -> bool:
    """Return whether this is one file of an OME-TIFF set, whose metadata says how the others fit."""
    with tifffile.TiffFile(path) as tiff:
        return any(series.is_multifile for series in tiff.series)


def _series(tiff: Any) -> list[Any]:
    """Return a file's images. Pages that were appended one at a time each call themselves one, but are joined."""
    images: list[Any] = tiff.series
    alike = len({(series.shape, series.dtype) for series in images}) == 1
    if len(images) > 1 and alike and not tiff.is_ome and all(each.shape == each.keyframe.shape for each in images):
        first = images[0]
        pages = [series.keyframe for series in images]
        return [tifffile.TiffPageSeries(pages, (len(pages), *first.shape), first.dtype, "I" + first.axes)]
    return images


def _check_whole(tiff: Any, images: list[Any]) -> None:
    """Refuse a file that lacks pages which its metadata or its chain of pages calls for."""
    if not images:
        raise VolviewError("the file is truncated or empty: it holds no image")
    if tiff.is_ome and images[0].kind != "ome" and "BinaryOnly" not in tiff.ome_metadata:
        raise VolviewError("the file is damaged: its OME metadata cannot be read, or does not fit its pages")
    if tiff.is_imagej and images[0].size < tiff.imagej_metadata.get("images", 1) * images[0].keyframe.size:
        raise VolviewError(f"the file is truncated: it lacks some of its {tiff.imagej_metadata['images']} images")
    if all(series.dataoffset is not None and series.kind in ("imagej", "shaped") for series in images):
        return  # these state their size, which `Payload` checks
    tiff.filehandle.seek(tiff.pages.next_page_offset)
    if tiff.filehandle.read(tiff.tiff.offsetsize) != bytes(tiff.tiff.offsetsize):
        raise VolviewError(f"the file is truncated or damaged after page {len(tiff.pages)}")
    for series in images:
        if absent := sum(page is None for page in series):
            raise VolviewError(f"{absent} of its {len(series)} planes are missing: is a companion file absent?")


def _layout(path: Path, tiff: Any, lock: Lock, number: int, series: Any) -> Layout:
    """Return the layout of the file's image with this number."""
    shape, photometric = tuple(series.shape), series.keyframe.photometric
    is_color = photometric in (tifffile.PHOTOMETRIC.RGB, tifffile.PHOTOMETRIC.YCBCR)
    axes, notes = _axes(series.axes, shape, is_color)
    name = series.name or path.stem + (f" {number + 1}" if number else "")
    affine, about = unoriented(name, tiff_metadata.spacing_of(tiff, number, series))
    notes += about.notes if "Z" in axes else ()
    about = replace(as_pages(about), inverted=photometric == tifffile.PHOTOMETRIC.MINISWHITE, notes=notes)
    about = replace(about, calibration=Calibration.of(affine))
    if axes.count("T") == 1 and series.axes[axes.index("T")] == "T":
        about = replace(about, times=tiff_metadata.times_of(tiff, number, series))
    page = series.keyframe
    affine = oriented(affine, page.tags.valueof("Orientation", 1), page.imagewidth, page.imagelength)
    if series.dataoffset is not None and not series.is_multifile:
        dtype = np.dtype(tiff.byteorder + series.dtype.char)
        store = Payload([Part(path, series.dataoffset)], "raw", dtype, shape, has_footer=True).store()
    else:
        names = {each.parent.filehandle.path for each in series} if series.is_multifile else [path]
        store = Pages(tiff, lock, series, [InputFile(Path(name)) for name in names]).store()
    layout = Layout(axes, store, affine, about, channels=tiff_metadata.channels_of(tiff, number, series))
    return imagej.calibrated(layout, tiff.imagej_metadata) if tiff.is_imagej else layout


def _axes(stated: str, shape: tuple[int, ...], is_color: bool) -> tuple[str, tuple[str, ...]]:
    """Return the letters of `Layout` for tifffile's, and a note if the depth axis had to be guessed."""
    if stated.count("X") != 1 or stated.count("Y") > 1 or stated.count("Z") > 1:
        raise VolviewError(f"its axes {stated} are not those of a stack of pictures")
    letters = [
        axis if axis in "XYZT" or (axis == "S" and is_color and size >= 3) else "C" if axis in CHANNEL_AXES else "T"
        for axis, size in zip(stated, shape, strict=True)
    ]
    if "Z" not in stated:
        for candidates, least, called in ((UNNAMED_AXES, 1, ""), ("T", 1, "times"), ("CS", MOST_CHANNELS, "channels")):
            if fitting := [n for n, axis in enumerate(stated) if axis in candidates and shape[n] > least]:
                depth = max(fitting[::-1], key=shape.__getitem__)
                letters[depth] = "Z"
                note = f"the file has no slices, so its {shape[depth]} {called} are stacked in depth"
                return "".join(letters), (note,) if called else ()
    return "".join(letters), ()
