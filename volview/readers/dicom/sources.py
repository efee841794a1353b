"""The volumes in a set of DICOM files."""

import hashlib
import math
import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from volview.errors import VolviewError, VolviewWarning
from volview.progress import Progress, unwatched
from volview.readers import folders, formats, ranking
from volview.readers.dicom import describe
from volview.readers.dicom.geometry import grid_of
from volview.readers.dicom.image import DamagedError, read_image
from volview.readers.dicom.segments import layers_of
from volview.readers.dicom.slices import Slice, slices_of
from volview.readers.dicom.stacks import Stack, component_of, echo_of, split, stacks_of
from volview.readers.dicom.suv import suv_factor
from volview.readers.dicom.voxels import read_voxels
from volview.readers.faults import FileError, blaming
from volview.readers.source import Source
from volview.volume import Origin, Volume


@dataclass(frozen=True)
class _Damage:
    path: Path
    series: str  # empty where too little is left to tell
    error: FileError

    @property
    def note(self) -> str:
        return f"left out {str(self.error).replace(str(self.path), self.path.name)}"


def find(paths: list[Path], progress: Progress, suv: bool) -> list[Source]:
    slices, damage = _scan(paths, progress)
    return _sources(slices, damage, suv)


def find_around(path: Path, progress: Progress, suv: bool) -> list[Source]:
    """The series of which a file is part, with the file's own volume as the main one; or all below a DICOMDIR."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        image = read_image(path)
    if image is None:
        if path.stem.upper() not in ("DICOMDIR", "DIRFILE"):
            raise VolviewError("this DICOM file holds no image")
        # The files are more to be trusted than their index, whose names rarely survive a copy in the right case.
        return find(formats.dicom_among(folders.files_under(path.parent)), progress, suv)
    beside = [] if image.tags.text("SegmentationType") else sorted(path.parent.iterdir())
    alike = formats.dicom_among([each for each in beside if each.is_file() and each.name[0] != "."])
    others = [each for each in alike if each != path]
    series = image.tags.text("SeriesInstanceUID")
    slices, damage = _scan(others, progress, series)
    damage = [each for each in damage if each.series in ("", series)]
    return _sources(sorted(slices_of(image) + slices, key=lambda each: each.image.path), damage, suv, path)


def _scan(paths: list[Path], progress: Progress, only: str | None = None) -> tuple[list[Slice], list[_Damage]]:
    slices, damage = [], []
    # pydicom warns of every irregular value, and may quote it.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        for done, path in enumerate(paths):
            progress(done / len(paths))
            image = None
            try:
                with blaming(path):
                    image = read_image(path)
                    if image and only in (None, image.tags.text("SeriesInstanceUID")):
                        slices += slices_of(image)
            except FileError as error:
                known = error.__cause__.series if isinstance(error.__cause__, DamagedError) else ""
                damage.append(_Damage(path, image.tags.text("SeriesInstanceUID") if image else known, error))
    return slices, damage


def _series_of(each: Slice) -> tuple[str, object]:
    """Without a UID, a series is what shares a folder and a number."""
    uid = each.tags.text("SeriesInstanceUID")
    return uid, (each.tags.number("SeriesNumber"), None if uid else each.image.path.parent)


def _sources(slices: list[Slice], damage: list[_Damage], suv: bool, opened: Path | None = None) -> list[Source]:
    sources: list[Source] = []
    told: set[_Damage] = set()
    for series in sorted(split(slices, _series_of), key=lambda series: series[0].tags.number("SeriesNumber")):
        uid, homes = series[0].tags.text("SeriesInstanceUID"), {each.image.path.parent for each in series}
        own = [each for each in damage if (each.series == uid if each.series else each.path.parent in homes)]
        if series[0].tags.text("SegmentationType"):
            for of_file in split(series, lambda each: each.image):
                sources += _segmentations(of_file)
            continue
        told.update(own)
        stacks = sorted(stacks_of(series), key=lambda stack: echo_of(stack.first))
        for stack, name in zip(stacks, describe.names_of(stacks), strict=True):
            source = _source(replace(stack, notes=(*_damage_notes(own), *stack.notes)), name, suv)
            holds_it = opened and any(each.image.path == opened for frame in stack.frames for each in frame)
            sources.append(replace(source, rank=source.rank + 1000) if holds_it else source)
    if damage and not sources:
        raise damage[0].error
    for note in _damage_notes([each for each in damage if each not in told]):
        warnings.warn(note, VolviewWarning, stacklevel=2)
    return sources


def _damage_notes(damage: list[_Damage]) -> list[str]:
    more = [f"left out {len(damage) - 5} more damaged files"] if len(damage) > 5 else []
    return [each.note for each in damage[:5]] + more


def _way_back(first: Slice, *identity: object) -> Origin:
    """A selector that depends on the volume alone, and so outlasts other files coming and going."""
    series = first.tags.text("SeriesInstanceUID") or first.image.path.parent.name
    digest = hashlib.sha256(repr((series, first.tags.number("SeriesNumber"), *identity)).encode()).hexdigest()
    return Origin(first.image.path, f"dicom-{digest[:12]}")


def _source(stack: Stack, name: str, suv: bool) -> Source:
    first, count = stack.first, len(stack.frames[0])
    suv = suv and first.tags.text("Modality") == "PT"
    shape = None
    with suppress(VolviewError):  # the refusal comes when it is loaded
        shape = None if first.refusal else grid_of(stack.frames[0]).shape
    rank = ranking.rank(
        math.prod(first.shape) * count,
        derived=describe.is_derived(stack),
        flat=count == 1 and not first.refusal,
        localizer=describe.is_localizer(stack),
    )
    plane = (np.round([*first.axes, *first.spacing], 3) + 0.0).tolist()
    origin = _way_back(first, first.shape, plane, first.types, component_of(first), echo_of(first), stack.part)
    # Who asks for SUV means the PET, not the larger CT beside it.
    return Source(name, partial(_read, stack, name, suv), shape, len(stack.frames), rank + 50 * suv, origin)


def _read(stack: Stack, name: str, suv: bool, progress: Progress) -> Volume:
    try:
        if stack.first.refusal:
            raise VolviewError(stack.first.refusal)
        grid = grid_of(stack.frames[0])
        factor = suv_factor([each for frame in stack.frames for each in frame]) if suv else 1.0
    except VolviewError as error:
        raise VolviewError(f"{name}: {error}") from error
    about = describe.about(stack, name)
    about = replace(about, notes=tuple(f"{name}: {note}" for note in (*stack.notes, *grid.notes)))
    if suv:
        window = about.window and (about.window[0] * factor, about.window[1] * factor)
        about = replace(about, units="SUV", window=window)
    return Volume.on_demand(
        lambda frame: read_voxels(stack.frames[frame], grid, factor, unwatched if frame else progress),
        len(stack.frames),
        grid.affine,
        about,
    )


def _segmentations(slices: list[Slice]) -> list[Source]:
    first = slices[0]
    name = describe.series_name(first.tags)
    rank = ranking.rank(math.prod(first.shape) * len(slices), labels=True)
    instance = first.tags.text("SOPInstanceUID")
    try:
        with blaming(first.image.path):
            layers = layers_of(slices)
    except FileError as error:
        return [Source(name, partial(_refuse, error), rank=rank, origin=_way_back(first, instance))]
    sources = []
    for number, layer in enumerate(layers, 1):
        own = name if len(layers) == 1 else f"{name} layer {number}"
        origin = _way_back(first, instance, number)
        sources.append(Source(own, partial(layer.read, own), layer.grid.shape, rank=rank, origin=origin))
    return sources


def _refuse(error: FileError, progress: Progress) -> Volume:
    raise error
