"""Listing the volumes at a path, and choosing one."""

import glob
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from volview.choices import Axis, InSuv
from volview.errors import VolviewError, VolviewWarning
from volview.mistakes import explains_mistakes
from volview.progress import Progress, part_of, unwatched
from volview.readers import folders, formats, in_memory
from volview.readers.errors import blaming
from volview.readers.restating import checked_statements, restated
from volview.readers.source import Source
from volview.readers.together import left_out, opened_with
from volview.urls import Url, is_url, place_of
from volview.volume import Volume
from volview.volume.about import printable
from volview.volume.library_images import LibraryImage, library_of


@explains_mistakes
def find_volumes(
    path: str | os.PathLike[str] | LibraryImage,
    *,
    progress: Progress = unwatched,
    suv: InSuv = False,
    shape: Sequence[int] | None = None,
    dtype: DTypeLike | None = None,
    spacing: Sequence[float] | None = None,
    offset: int = 0,
    up: Axis | None = None,
) -> list[Source]:
    """List every volume at a path, without loading any. DICOM series are told apart, and slices are stacked.

    Args:
        path: A file, a folder tree, a zip or tar archive, a glob pattern, or the URL of an OME-Zarr image.
            An image of nibabel, SimpleITK, xarray, PyVista or VTK may stand for its file.
        progress: Is called with the fraction that is done, and may raise `Cancelled`.
        suv: Whether to convert DICOM PET to body-weight SUV. With `"auto"`, a series whose tags do not allow that
            keeps its units, and PET does not come before other series.
        shape: For a raw file, the number of voxels along x, y, z and perhaps time, with x fastest in the file.
        dtype: For a raw file, the voxels' type, such as `uint8` or `>u2` (big-endian).
        spacing: The voxel size in millimetres along i, j and k, which replaces the file's.
        offset: For a raw file, the number of bytes before the voxels.
        up: The world axis that is upright, such as `z` or `-y`, for a volume without an anatomical orientation.

    Returns:
        At least one source. Each has a `name`, a `shape` if the header tells it, a number of `frames`, and a `load()`
            method.

    Raises:
        VolviewError: If the path does not exist, cannot be read, or holds no volume.
    """
    stated = checked_statements(spacing, up)
    given: dict[str, Any] = {
        "shape": shape if shape is None else [int(size) for size in shape],
        "dtype": dtype if dtype is None or isinstance(dtype, str) else np.dtype(dtype).str,
        "offset": int(offset) or None,
    }
    raw = {name: value for name, value in given.items() if value is not None}
    if library_of(path) and (raw or suv is True):
        raise VolviewError(f"{next(iter(raw), 'suv')} does not apply to {in_memory.title_of(path)}, only to files")
    if library_of(file := in_memory.file_or_image(path)):
        return with_options(in_memory.find(path), stated)
    if hasattr(file, "shape"):
        raise VolviewError("path must be a file or a library's image; vv.Volume(array) makes a volume of an array")
    place = place_of(file)
    with blaming(place):
        if isinstance(place, Path):
            sources = formats.find_raw(place, raw) if raw else _find(place, progress, suv)
        elif raw:
            raise VolviewError("raw voxels are not read from a URL")
        else:
            sources = formats.with_origins(place, formats.reader("ome_zarr").find_at(place, progress))
        if not sources:
            raise VolviewError("no volume was found there")
    return with_options(sources, raw | stated | ({"suv": suv if suv == "auto" else True} if suv else {}))


def with_options(sources: Sequence[Source], options: Mapping[str, Any]) -> list[Source]:
    """Return the sources with unique names, set to apply the options of `find_volumes` and record them in origins."""

    def read(source: Source, progress: Progress) -> Volume:
        volume = restated(source.read(progress), options.get("spacing"), options.get("up"))
        if options.get("suv") not in (None, False, "auto") and volume.about.units != "SUV":
            note = f"{source.name!r} is not a DICOM PET series, so it is not in SUV"
            volume.about = replace(volume.about, notes=(*volume.about.notes, note))
        return volume

    return [
        replace(source, read=partial(read, source), origin=source.origin and replace(source.origin, options=options))
        for source in formats.with_unique_names(sources)
    ]


@explains_mistakes
def load(
    path: str | os.PathLike[str] | LibraryImage,
    select: str | int | None = None,
    *,
    progress: Progress = unwatched,
    **options: Any,
) -> Volume:
    """Read one volume from a file, a folder, an archive or the files that match a pattern.

    A dense volume beyond the memory budget is streamed from disk. Anything that had to be assumed, and any
    damage that was worked around, gives a `VolviewWarning`.

    Args:
        path: A file, a folder tree, a zip or tar archive, a glob pattern, or the URL of an OME-Zarr image.
            An image of nibabel, SimpleITK, xarray, PyVista or VTK may stand for its file.
        select: Which of several volumes to read: its number counting from 1, its name, or a part of the name that only
            it has. By default it is the main one, usually the largest, and a warning says that there are others.
        progress: Is called with the fraction that is done, and may raise `Cancelled`.
        **options: `suv`, `spacing`, `up`, `shape`, `dtype` and `offset`, as in `find_volumes`.

    Raises:
        VolviewError: If the volume cannot be read, or `select` does not match exactly one.
    """
    return load_together(path, select, progress=progress, companions=False, **options)[0]


def load_together(
    path: Any,
    select: str | int | None = None,
    *,
    progress: Progress = unwatched,
    companions: bool = True,
    **options: Any,
) -> list[Volume]:
    """Return the volume that `load` reads and, unless `select` is given, those that open with it."""
    sources = find_volumes(path, progress=part_of(progress, 0, 0.3), **options)
    path = Url.of(path) if is_url(path) else in_memory.title_of(path)
    chosen = [choose(sources, select, path)]
    if companions and select is None:
        chosen = opened_with(chosen[0], sources)
    if select is None and left_out(chosen, sources):
        told = " with ".join(f"number {sources.index(source) + 1}, {source.name!r}" for source in chosen)
        if len(chosen) > 2:
            told = f"a blend of numbers {', '.join(str(sources.index(source) + 1) for source in chosen)}"
        way = "`volview info` lists them, and --select" if sources[0].origin else "`select`"
        warnings.warn(
            f"{path} holds {len(sources)} volumes; this is {told} ({way} picks another)",
            VolviewWarning,
            stacklevel=3,
        )
    loading = part_of(progress, 0.3, 1)
    volumes = [source.load(part_of(loading, n / len(chosen), (n + 1) / len(chosen))) for n, source in enumerate(chosen)]
    progress(1)
    return volumes


def choose(sources: Sequence[Source], select: str | int | None = None, path: object = "the input") -> Source:
    """Return the source that `load` takes for `select`. `path` is only for error messages."""
    path = Url.of(path) if is_url(path) else path
    if select is None:
        return max(sources, key=lambda source: source.rank)
    if isinstance(select, str):
        for source in sources:
            if printable(select) == source.name or (source.origin and select == source.origin.select):
                return source
    if str(select).isdecimal():
        found = sources[int(select) - 1 : int(select)] if int(select) else []
    else:
        wanted = str(select).casefold()
        found = [source for source in sources if wanted == source.name.casefold()]
        found = found or [source for source in sources if wanted in source.name.casefold()]
    if len(found) == 1:
        return found[0]
    choices = [f"{number} {source.name!r}" for number, source in enumerate(sources, 1) if source in (found or sources)]
    listed = ", ".join(choices[:8]) + (", ..." if len(choices) > 8 else "")
    if found:
        raise VolviewError(f"{path}: {select!r} fits several volumes: {listed}")
    raise VolviewError(f"{path} has no volume {select!r}; it has {listed}")


def _find(path: Path, progress: Progress, suv: InSuv) -> list[Source]:
    """Return the sources of a file, a folder or a glob pattern."""
    if formats.is_zarr(path):
        return formats.find_in_file(path, progress, suv)
    if path.is_dir():
        return folders.find(path, folders.files_under(path), progress, suv)
    if path.is_file():
        return formats.find_in_file(path, progress, suv)
    if path.exists():
        raise VolviewError("it is neither a file nor a folder")
    matches = [Path(match) for match in sorted(glob.glob(str(path), recursive=True))]  # noqa: PTH207
    if not matches:
        raise VolviewError("there is no such file or folder")
    return folders.find(path, [each for each in matches if each.is_file() or formats.is_zarr(each)], progress, suv)
