"""Giving each scan its overlays from other folders, by their names. What is in doubt is left unpaired, and reported."""

import glob
import os
import re
import warnings
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from volview.batch.finding import FileGroup, file_groups_of, some_of
from volview.batch.journal import Row
from volview.batch.lists import Request
from volview.batch.names import Name
from volview.errors import VolviewError, VolviewWarning
from volview.readers import formats

Overlays = dict[Path, tuple[str, ...]]  # each with the parts of its path below the folder that the user named


def paired(groups: Sequence[FileGroup], places: Mapping[str, Path]) -> tuple[list[FileGroup], list[Row]]:
    """Return the scans with their overlays, and a row of the report for each overlay that no scan got.

    Args:
        groups: The scans. One that is among the overlays is left out.
        places: A folder or a pattern for each role, such as "truth".
    """
    found = {role: _overlays_at(place) for role, place in places.items()}
    scans = [group for group in groups if not any(group.request.place in each for each in found.values())]
    if not scans:
        raise VolviewError(
            "every scan is among the overlays; tell them apart with quoted patterns, such as '*_seg.nii'"
        )
    rows = []
    for role, overlays in found.items():
        if any(role in group.overlays for group in scans):
            raise VolviewError(f"both a list's column and {places[role]} give the {role}; leave one of them out")
        matches = _matches({group.request.place for group in scans}, overlays)
        if not any(matches.values()):
            example = f"such as {next(iter(overlays)).name} and {scans[0].request.place.name}"
            raise VolviewError(f"no name in {places[role]} fits a scan's, {example}; pair them in a CSV list")
        outcomes = _outcomes(matches, role, overlays)
        scans = [_with_outcome(group, role, outcomes[group.request.place]) for group in scans]
        if lacking := [group.label for group in scans if role not in group.overlays]:
            _warn(f"no {role} was paired with {some_of(lacking)}; the report says why")
        used = set(outcomes.values())
        if left := {path: "/".join(parts) for path, parts in overlays.items() if path not in used}:
            _warn(f"no scan was paired with the {role} {some_of([*left.values()])}")
            note = f"no scan was paired with this {role}"
            rows += [Row(str(path), title, "skipped", warnings=[note]) for path, title in left.items()]
    return scans, rows


def _overlays_at(place: Path) -> Overlays:
    """Return the volumes in a folder tree, or those that a pattern matches."""
    root = next(each for each in (place, *place.parents) if os.path.isdir(each))  # noqa: PTH112 (never raises)
    paths = []
    for group in file_groups_of(Request(place)):
        is_loose = group.kind == "dicom" and group.request.place == root  # such as a DICOM SEG for each scan
        paths += [*map(Path, group.files)] if is_loose else [group.request.place] * bool(group.files)
    if not paths:
        raise VolviewError(f"there are no overlays in {place}")
    return {path: path.relative_to(root).parts or (path.name,) for path in paths}


def _matches(scans: Iterable[Path], overlays: Overlays) -> dict[Path, list[Path]]:
    """Return the overlays whose names fit each scan's."""
    by_parts: defaultdict[Hashable, list[tuple[Path, Name]]] = defaultdict(list)
    for path, parts in overlays.items():
        name = Name.of([*parts[:-1], _stem(path)], is_overlay=True)
        by_parts[name.parts].append((path, name))

    def fitting(scan: Path) -> set[Path]:
        names = [Name.of([*scan.parent.parts[1:], stem], is_overlay=False) for stem in {_stem(scan), _case(scan).name}]
        near = ((name, *overlay) for name in names for ending in name.endings() for overlay in by_parts[ending])
        return {path for name, path, other in near if name.agrees_with(other)}

    return {scan: sorted(fitting(scan)) for scan in scans}


def _outcomes(matches: dict[Path, list[Path]], role: str, overlays: Overlays) -> dict[Path, Path | str]:
    """Return each scan's overlay, or why it has none. Only the channels of one case may share an overlay."""
    cases: defaultdict[Path, dict[Path, str]] = defaultdict(dict)
    for scan, paths in sorted(matches.items()):
        for path in paths:
            cases[path][_case(scan)] = f"{scan.parent.name}/{scan.name}"

    def outcome(paths: list[Path]) -> Path | str:
        names = ["/".join(overlays[path]) for path in paths]
        if not paths:
            return f"it has no {role}, as none has its name"
        if len(paths) > 1:
            return f"it has no {role}, as several fit its name: {some_of(names)}"
        if len(rivals := cases[paths[0]]) > 1:
            return f"it has no {role}, as {names[0]} fits several scans: {some_of([*rivals.values()])}"
        return paths[0]

    return {scan: outcome(paths) for scan, paths in matches.items()}


def _with_outcome(group: FileGroup, role: str, outcome: Path | str) -> FileGroup:
    if isinstance(outcome, str):
        return replace(group, notes=(*group.notes, outcome))
    return replace(group, paired=(*group.paired, (role, outcome)))


def _stem(path: Path) -> str:
    """Return a name without the suffix of its format. Other dots, as in a DICOM folder's name, stay."""
    if glob.has_magic(path.name):  # numbered slices are named by their folder
        return path.parent.name
    is_known = formats.suffix(path) in (*formats.READERS, ".dcm", ".zarr", ".zip")
    return formats.stem(path) if is_known else path.name


def _case(scan: Path) -> Path:
    """Return a scan's path without its suffix, and without nnU-Net's channel number if there is a channel 0000."""
    stem = _stem(scan)
    if (found := re.fullmatch(r"(.+)_\d{4}", stem)) and os.path.lexists(
        scan.with_name(f"{found[1]}_0000{scan.name[len(stem) :]}")
    ):
        return scan.with_name(found[1])
    return scan.with_name(stem or scan.name)


def _warn(message: str) -> None:
    warnings.warn(message, VolviewWarning, stacklevel=3)
