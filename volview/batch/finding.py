"""Sorting a batch's inputs into file groups, each of which a worker can search alone. No voxel is read here."""

import glob
import os
import re
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Literal

from volview.batch import lists
from volview.batch.journal import JOURNAL, OWN_NAMES
from volview.batch.lists import ROLES, Request, absolute
from volview.batch.series import joined_series
from volview.batch.stamps import digest
from volview.errors import VolviewWarning
from volview.progress import unwatched
from volview.readers import formats
from volview.readers.folders import numbered_runs

# The formats in which one file may name others: headers whose voxels lie beside them, sets of OME-TIFFs, and
# labels with a table.
_WITH_COMPANIONS = re.compile(
    r"\.(nhdr|nrrd|mhd|mha|head|par|rec|(hdr|img|brik)(\.gz|\.bz2)?|ome\.tiff?)$|dseg\.nii(\.gz)?$", re.IGNORECASE
)


@dataclass(frozen=True)
class FileGroup:
    """Files that are read together. They hold one scan or several, as a DICOM folder may."""

    request: Request  # its place is a file, the folder of DICOM files, or the pattern of numbered files
    label: str  # a short path, for titles
    kind: Literal["file", "dicom", "numbered"] = "file"
    files: tuple[str, ...] = ()  # all that are read; a Zarr folder is one
    paired: tuple[tuple[str, Path], ...] = ()  # the overlays that were found by their names, for each role
    notes: tuple[str, ...] = ()  # why others were not

    @property
    def overlays(self) -> dict[str, Path]:
        """The path of each overlay, from its list or by its name, in the order of the `ROLES`."""
        found = dict((*self.request.overlays, *self.paired))
        return {role: found[role] for role in ROLES if role in found}

    @property
    def key(self) -> str:
        """A digest that identifies the group from run to run."""
        return digest(self.request, self.kind)


def files_at(place: str | Path) -> list[str]:
    """Return all files that are read for a file, a folder or a pattern."""
    with warnings.catch_warnings(action="ignore"):
        return [name for group in file_groups_of(Request(absolute(place))) for name in group.files]


def find_file_groups(
    inputs: Sequence[str | Path], *, raw: bool = False, options: Collection[str] = ()
) -> list[FileGroup]:
    """Return the file groups of a batch's inputs, in their order and each once.

    Args:
        inputs: Files, folders, glob patterns and CSV lists.
        raw: Whether the scans are raw voxels, in which case they are the files that no reader knows.
        options: The names of the command's options, which the columns of a list cannot set.
    """
    loose: defaultdict[Path, list[Path]] = defaultdict(list)
    groups: list[FileGroup] = []
    for place in map(absolute, inputs):
        if place.suffix.lower() in lists.SUFFIXES and not glob.has_magic(place.name):
            groups += [group for request in lists.read_list(place, options) for group in file_groups_of(request, raw)]
        elif os.path.isfile(place) and not _is_index(place):  # noqa: PTH113 (never raises)
            loose[place.parent].append(place)  # a shell has expanded the patterns, so these belong together
        else:
            groups += file_groups_of(Request(place), raw)
    for files in loose.values():
        groups += _groups_of_named(Request(files[0].parent), list(dict.fromkeys(files)), raw)
    return list({group.key: group for group in groups}.values())


def file_groups_of(request: Request, raw: bool = False) -> list[FileGroup]:
    """Return the file groups of one input. One that holds no scan is a group too, so that the report says why."""
    place = request.place.parent if _is_index(request.place) else request.place
    matches = [place] if os.path.lexists(place) else sorted(map(Path, glob.glob(str(place), recursive=True)))  # noqa: PTH207
    loose: defaultdict[Path, list[Path]] = defaultdict(list)
    groups: list[FileGroup] = []
    walked: set[str] = set()
    root = next(each for each in (place, *place.parents) if os.path.lexists(each))
    is_store = cache(formats.is_zarr)
    for match in matches:
        if match != place and (_is_output(match) or any(map(is_store, match.parents[: -len(root.parts)]))):
            continue
        if os.path.isdir(match):  # noqa: PTH112 (never raises)
            groups += _groups_under(request, match, root.parent, walked, raw)
        elif os.path.realpath(match.parent) not in walked:
            loose[match.parent].append(match)
    for folder, files in loose.items():
        groups += _groups_of_named(replace(request, place=folder), files, raw)
    return _with_series_joined(groups) or [FileGroup(request, _short_name(place))]


def _is_output(path: Path) -> bool:
    """Return whether an earlier batch wrote this file or folder."""
    return any(each.name in OWN_NAMES and os.path.lexists(each.parent / JOURNAL) for each in (path, path.parent))


def _groups_under(request: Request, top: Path, root: Path, walked: set[str], raw: bool) -> list[FileGroup]:
    """Return the groups in a folder tree. Links to folders are followed, each folder once.

    Hidden files and what a batch wrote are skipped.
    """
    groups: list[FileGroup] = []

    def unreadable(error: OSError) -> None:
        folder = Path(error.filename)
        groups.append(FileGroup(replace(request, place=folder), folder.relative_to(root).as_posix()))

    for parent, folders, names in os.walk(top, onerror=unreadable, followlinks=True):
        if os.path.realpath(parent) in walked:
            folders.clear()
            continue
        walked.add(os.path.realpath(parent))
        if formats.is_zarr(store := Path(parent)):
            label = store.relative_to(root).as_posix()
            groups += [] if raw else [FileGroup(replace(request, place=store), label, files=(parent,))]
            folders.clear()
            continue
        own = OWN_NAMES if JOURNAL in names else ()
        folders[:], names = (sorted(n for n in each if n[0] != "." and n not in own) for each in (folders, names))
        files = [Path(parent, name) for name in names]
        for group in _groups_among(replace(request, place=Path(parent)), files, raw, sequences=True):
            groups.append(replace(group, label=group.request.place.relative_to(root).as_posix()))
    return groups


def _groups_of_named(request: Request, files: list[Path], raw: bool) -> list[FileGroup]:
    """Return the groups among files of one folder that the user named or a pattern matched.

    One file alone is opened as `volview render` would open it, and is refused if it is no scan.
    """
    if len(files) == 1:
        beside = []
        with suppress(OSError):
            beside = _companion_files(files[0])
        return [FileGroup(replace(request, place=files[0]), _short_name(files[0]), files=_names([files[0], *beside]))]
    groups = list(_groups_among(request, files, raw, sequences=False))
    read = {name for group in groups for name in group.files}
    if others := [path.name for path in files if str(path) not in read]:
        listed = some_of(others)
        warnings.warn(f"passed over what is no scan in {request.place}: {listed}", VolviewWarning, stacklevel=2)
    return groups


def some_of(names: Sequence[str]) -> str:
    """Return the first three names, and how many more there are."""
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def _groups_among(request: Request, files: list[Path], raw: bool, *, sequences: bool) -> Iterator[FileGroup]:
    """Yield the groups among the files of one folder. With `sequences`, numbered VDB files are one group."""

    def group(place: Path, kind: Literal["file", "dicom", "numbered"], read: Iterable[Path]) -> FileGroup:
        return FileGroup(replace(request, place=place), _short_name(place), kind, _names(read))

    if raw:
        yield from (group(path, "file", [path]) for path in files if not _is_known(path))
        return
    dicom = formats.dicom_among([path for path in files if path.is_file() and _may_be_dicom(path)])
    if dicom:
        yield group(request.place if len(dicom) > 1 else dicom[0], "dicom", dicom)
    others = formats.scans_among(filter(_is_known, {*files} - {*dicom}))
    for pattern, paths in numbered_runs(others).items():
        suffix = formats.suffix(paths[0])
        if len(paths) > 1 and (sequences or suffix in formats.PICTURES) and not _are_stacks(paths):
            yield group(pattern, "numbered", paths)
        elif suffix.startswith(".img"):  # its header stands for it
            header = paths[0].with_name(paths[0].name[: -len(suffix)] + ".hdr")
            if not any(path.name.lower().startswith(header.name.lower()) for path in others):
                yield group(paths[0], "file", [paths[0], *_companion_files(paths[0])])
        elif suffix in formats.READERS or _is_archive(paths[0]):
            yield from (group(path, "file", [path, *_companion_files(path)]) for path in paths)


def _are_stacks(paths: list[Path]) -> bool:
    """Return whether numbered files are TIFF stacks.

    mouse_1.tif and mouse_2.tif are scans of their own if each has depth, though `load` makes frames of them.
    """
    if formats.READERS.get(formats.suffix(paths[0])) == "tiff":
        with suppress(Exception), warnings.catch_warnings(action="ignore"):  # the worker will say what is wrong
            tiff = formats.reader("tiff")
            return "Z" in tiff.layouts(paths[0])[0].axes and not tiff.spans_files(paths[0])
    return False


def _may_be_dicom(path: Path) -> bool:
    """Return whether to test a file for DICOM. An unreadable file of another format must fail under its own name."""
    return not (_is_archive(path) or _is_index(path)) and (os.access(path, os.R_OK) or not _is_known(path))


def _is_index(path: Path) -> bool:
    """Return whether a file is a DICOMDIR, which stands for its folder."""
    return path.stem.upper() in ("DICOMDIR", "DIRFILE") and os.path.isfile(path)  # noqa: PTH113 (never raises)


def _is_archive(path: Path) -> bool:
    return formats.suffix(path).startswith(formats.ARCHIVES)


def _is_known(path: Path) -> bool:
    return formats.suffix(path) in (*formats.READERS, *formats.PICTURES) or _is_archive(path)


def _companion_files(path: Path) -> list[Path]:
    """Return the other files that reading this one may touch."""
    if path.name in formats.ZARR_FILES:
        return [path.parent]
    if _WITH_COMPANIONS.search(path.name):
        with suppress(Exception), warnings.catch_warnings(action="ignore"):  # the worker will say what is wrong
            return sorted({file for source in formats.find_in_file(path, unwatched, False) for file in source.files})
    if not _is_known(path) and path.is_file() and formats.is_dicom(path):
        return formats.dicom_among(sorted(each for each in path.parent.iterdir() if each.is_file()))
    return []


def _with_series_joined(groups: list[FileGroup]) -> list[FileGroup]:
    """Return the groups, with folders that hold parts of one DICOM series joined into one."""
    dicom = [group for group in groups if group.kind == "dicom"]
    changes: dict[str, FileGroup | None] = {}
    for numbers in joined_series([group.files for group in dicom]):
        first, *others = (dicom[number] for number in numbers)
        files = tuple(name for group in (first, *others) for name in group.files)
        changes |= {first.key: replace(first, files=files)} | {group.key: None for group in others}
    return [changed for group in groups if (changed := changes.get(group.key, group))]


def _names(paths: Iterable[Path]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(str, paths)))


def _short_name(path: Path) -> str:
    return f"{path.parent.name}/{path.name}"
