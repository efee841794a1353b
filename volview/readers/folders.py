"""The volumes among many files: DICOM series, numbered sequences, and files that stand alone."""

import math
import os
import re
import warnings
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from volview.choices import InSuv
from volview.errors import VolviewError
from volview.progress import Progress, unwatched
from volview.readers import formats, ranking
from volview.readers.errors import FileError, LeftOutWarning, blaming
from volview.readers.mask_folders import with_joined_masks
from volview.readers.numbered import NUMBER
from volview.readers.source import Source
from volview.volume import Origin

MAX_FILES = 200_000


def files_under(folder: Path) -> list[Path]:
    """Return the files in a folder tree, in which a Zarr folder counts as one file.

    Hidden files, such as the `._` twins that macOS leaves, are skipped. Links to folders are not followed.
    """
    files: list[Path] = []
    for parent, folders, names in os.walk(folder):
        if any(name in names for name in formats.ZARR_FILES) and formats.is_zarr(Path(parent)):
            folders.clear()
            files.append(Path(parent))
            continue
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files += filter(Path.is_file, (Path(parent, name) for name in sorted(names) if not name.startswith(".")))
        if len(files) > MAX_FILES:
            raise VolviewError(f"it holds more than {MAX_FILES:,} files; give a folder further down")
    return files


def find(place: Path, files: list[Path], progress: Progress, suv: InSuv) -> list[Source]:
    """Return the sources among files. `place` is the folder or pattern that gave them.

    An unreadable file gets a warning, and is an error only if nothing else is found.
    """
    sources: list[Source] = []
    errors: list[FileError] = []

    def attempt(path: Path, finder: Callable[[], list[Source]]) -> None:
        try:
            with blaming(path):
                sources.extend(finder())
        except FileError as error:
            errors.append(error)

    stores = [path for path in files if path.is_dir()]
    files = [path for path in files if path not in stores] if stores else files
    dicom = formats.dicom_among(files)
    others = formats.scans_among(
        path for path in {*files} - {*dicom} if formats.suffix(path) in (*formats.READERS, *formats.PICTURES)
    )
    if dicom:
        attempt(place, lambda: formats.with_origins(place, formats.reader("dicom").find(dicom, progress, suv)))
    for pattern, paths in numbered_runs(others).items():
        progress(1)
        if len(paths) > 1:
            attempt(pattern, partial(_sources_of_run, place, pattern, paths))
        elif formats.suffix(paths[0]) in formats.READERS and not formats.suffix(paths[0]).startswith(".img"):
            attempt(paths[0], partial(_sources_of_file, paths[0]))
    for store in stores:
        progress(1)
        attempt(store, partial(_sources_of_file, store))
    if errors and not sources:
        raise errors[0]
    for error in errors:
        warnings.warn(f"left out {error}", LeftOutWarning, stacklevel=2)
    return with_joined_masks(place, sources)


def numbered_runs(paths: list[Path]) -> dict[Path, list[Path]]:
    """Group numbered pictures and VDB files by the glob pattern that they share.

    A file of any other format is a run of its own.
    """
    runs = defaultdict(list)
    alike = defaultdict(list)
    for path in paths:
        if formats.suffix(path) in (*formats.PICTURES, ".vdb", ".nvdb"):
            parts = NUMBER.split(path.stem)
            alike[path.parent, path.suffix, *parts[::2]].append((path, parts))
        else:
            runs[path].append(path)
    for members in alike.values():
        counters = _counters([parts for _, parts in members], formats.suffix(members[0][0]) in formats.PICTURES)
        for path, parts in members:
            stem = "".join("*" if n in counters else part for n, part in enumerate(parts))
            runs[path.with_name(stem + path.suffix)].append(path)
    return runs


def _counters(names: list[list[str]], pictures: bool) -> set[int]:
    """Return the indices of the parts of the names that count within one volume.

    Any other number that varies tells volumes apart.
    """
    varying = [n for n in range(1, len(names[0]), 2) if len({parts[n] for parts in names}) > 1]
    if not pictures or len(varying) < 2:
        return set(varying[-1:])
    words = {n: re.split("[^a-z]", names[0][n - 1].lower().rstrip("_-. "))[-1] for n in varying}
    channels_and_times = {n for n in varying if words[n] in formats.reader("slices").COUNTS}
    depths = [n for n in varying if words[n] == "z"] or [n for n in varying if n not in channels_and_times]
    return channels_and_times | set(depths[-1:])


def _sources_of_file(path: Path) -> list[Source]:
    sources = formats.find_in_file(path, unwatched, suv=False)
    return _ranked_in_folder(sources, path, [path])


def _sources_of_run(place: Path, pattern: Path, paths: list[Path]) -> list[Source]:
    """Return the sources of numbered files: a stack of pictures, or a sequence of grids."""
    if formats.suffix(pattern) in formats.PICTURES:
        found = formats.reader("slices").find_stack(paths)
    else:
        found = formats.reader("vdb").find_sequence(paths)
    sources = _ranked_in_folder(formats.with_origins(pattern, found), pattern, paths)
    # The pattern alone might match more files than the caller's did, so the origin goes through `place`.
    root = place if place.is_dir() else pattern.parent
    prefix = pattern.relative_to(root).as_posix()
    return [
        replace(source, origin=Origin(place, f"{prefix}: {own.name}"))
        for source, own in zip(sources, formats.with_unique_names(found), strict=True)
    ]


def _ranked_in_folder(sources: list[Source], label: Path, paths: list[Path]) -> list[Source]:
    """Return one file's sources, named after the file and ranked so that they compare with other files'.

    The file's main source stays ahead of its others.
    """
    if not sources:
        return []
    best = max(sources, key=lambda source: source.rank)
    voxels = math.prod(best.shape) if best.shape else paths[0].stat().st_size
    rank = ranking.rank(
        voxels,
        labels=ranking.named_like_labels(label.name),
        flat=best.shape is not None and min(best.shape) == 1,
        derived=formats.suffix(label) in formats.PICTURES,
    )
    return [
        replace(
            source,
            name=label.name if len(sources) == 1 else f"{label.name}: {source.name}",
            rank=rank if source is best else rank - 1,
        )
        for source in sources
    ]
