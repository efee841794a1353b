"""The volumes in a set of DICOM files."""

import hashlib
import math
import warnings
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from volview.choices import InSuv
from volview.errors import DamageWarning, VolviewError
from volview.progress import Progress
from volview.readers import folders, formats, ranking
from volview.readers.dicom import describe, version1
from volview.readers.dicom.geometry import grid_of
from volview.readers.dicom.headers import Damage, Headers, damage_notes, read_headers
from volview.readers.dicom.image import Image, read_image
from volview.readers.dicom.privacy import unless_identifying
from volview.readers.dicom.reading import read_stack
from volview.readers.dicom.segments import layers_of
from volview.readers.dicom.slices import Slice
from volview.readers.dicom.stacks import Stack, component_of, echo_of, stacks_of
from volview.readers.dicom.structures import layers_of_structures, structure_set_at
from volview.readers.dicom.suv import supports_suv
from volview.readers.dicom.tags import Tags, UnreadableError, without_pydicom_warnings
from volview.readers.errors import FileError, blaming
from volview.readers.source import Source
from volview.volume import Origin, Volume

OPENED, PET = 1000, 40  # added to the rank of the volume whose file was given, and of PET when SUV is asked for


def find(paths: list[Path], progress: Progress, suv: InSuv) -> list[Source]:
    """Return the sources in DICOM files. With `suv`, PET is converted to SUV and ranked first."""
    with without_pydicom_warnings():
        found = read_headers(paths, progress)
    return _sources(found, suv)


def find_around(path: Path, progress: Progress, suv: InSuv) -> list[Source]:
    """Return the sources of a file's series, with the file's own as the main one; or all below a DICOMDIR."""
    with without_pydicom_warnings():
        image = read_image(path)
        if image is None and (tags := structure_set_at(path)):
            return _structures(path, tags)
    if image is None:
        if path.stem.upper() not in ("DICOMDIR", "DIRFILE"):
            raise VolviewError("this DICOM file holds no image")
        # The files are more to be trusted than their index, whose names rarely survive a copy in the right case.
        return find(formats.dicom_among(folders.files_under(path.parent)), progress, suv)
    beside = [] if _is_segmentation(image) else sorted(path.parent.iterdir())
    alike = formats.dicom_among([each for each in beside if each.is_file() and each.name[0] != "."])
    with without_pydicom_warnings():
        found = read_headers([each for each in alike if each != path], progress, image.tags.text("SeriesInstanceUID"))
        found.add(image)
    found.slices = dict(sorted(found.slices.items(), key=lambda pair: pair[0].path))
    return _sources(found, suv, image)


def _is_segmentation(image: Image) -> bool:
    return bool(image.tags.text("SegmentationType"))


def _series_in(found: Headers) -> list[list[Image]]:
    """Group the images by series. Without a UID, a series is what shares a folder and a number."""
    series = defaultdict(list)
    for image in found.slices:
        uid = image.tags.text("SeriesInstanceUID")
        series[uid, image.tags.lenient_number("SeriesNumber"), None if uid else image.path.parent].append(image)
    return sorted(series.values(), key=lambda images: images[0].tags.lenient_number("SeriesNumber"))


def _sources(found: Headers, suv: InSuv, opened: Image | None = None) -> list[Source]:
    """Return the sources of all series. A damaged file becomes a note on its series, or else a warning."""
    sources: list[Source] = []
    told: set[Damage] = set()
    with without_pydicom_warnings():
        all_series = _series_in(found)
        for images in all_series:
            if _is_segmentation(images[0]):
                sources += [source for image in images for source in _segmentations(image, found)]
                continue
            uid, homes = images[0].tags.text("SeriesInstanceUID"), {image.path.parent for image in images}
            own = [each for each in found.damage if (each.series == uid if each.series else each.path.parent in homes)]
            told.update(own)
            files = (*(image.path for image in images), *(each.path for each in own))
            of_series = _stacks(images, found, damage_notes(own, [images[0].tags]), suv, opened)
            sources += [replace(source, files=files) for source in of_series]
        sources += [source for path, tags in found.structure_sets.items() for source in _structures(path, tags)]
        untold = damage_notes([each for each in found.damage if each not in told], (own[0].tags for own in all_series))
    if found.damage and not sources:
        raise found.damage[0].error
    for note in untold:
        warnings.warn(str(note), DamageWarning, stacklevel=2)
    return sources


def _slices(images: list[Image], found: Headers) -> list[Slice]:
    """Return the slices of images, and raise if any has unreadable geometry, which puts all in doubt."""
    for image in images:
        if image in found.unreadable:
            raise found.unreadable[image]
    return [each for image in images for each in found.slices[image]]


def _stacks(images: list[Image], found: Headers, notes: list[str], suv: InSuv, opened: Image | None) -> list[Source]:
    """Return the volumes of one series, each with the `notes`."""
    try:
        stacks = sorted(stacks_of(_slices(images, found)), key=lambda stack: echo_of(stack.first))
    except UnreadableError as error:
        name, form = describe.series_name(images[0].tags), images[0].format
        rank = ranking.rank(form.rows * form.columns * sum(image.frames for image in images))
        return [
            Source(name, partial(_refuse, VolviewError(f"{name}: {error}")), rank=rank, origin=_origin_of(images[0]))
        ]
    sources: list[Source] = []
    for stack, name in zip(stacks, describe.names_of(stacks), strict=True):
        source = _source(replace(stack, notes=(*notes, *stack.notes)), name, suv)
        origin = _stack_origin(stack, version1.spacing_before(stack.first))
        if any(other.origin and other.origin.select == origin.select for other in sources):
            origin = _stack_origin(stack, stack.first.spacing)
        holds_it = opened and any(each.image is opened for each in stack.slices)
        sources.append(replace(source, rank=source.rank + OPENED * bool(holds_it), origin=origin))
    return sources


def _origin_of(image: Image, *identity: object) -> Origin:
    return _origin_at(image.path, image.tags, *identity)


def _origin_at(path: Path, tags: Tags, *identity: object) -> Origin:
    """Return an origin whose selector depends on the volume alone, and so outlasts other files coming and going."""
    series = tags.text("SeriesInstanceUID") or path.parent.name
    digest = hashlib.sha256(repr((series, tags.lenient_number("SeriesNumber"), *identity)).encode()).hexdigest()
    return Origin(path, f"dicom-{digest[:12]}")


def _stack_origin(stack: Stack, spacing: tuple[float, ...]) -> Origin:
    first = stack.first
    plane = (np.round([*first.axes, *spacing], 3) + 0.0).tolist()
    return _origin_of(first.image, first.shape, plane, first.types, component_of(first), echo_of(first), stack.part)


def _source(stack: Stack, name: str, suv: InSuv) -> Source:
    first, count = stack.first, len(stack.frames[0])
    suv = first.tags.text("Modality") == "PT" and suv
    shape = None
    with suppress(VolviewError):  # the refusal comes when it is loaded
        shape = None if first.refusal else grid_of(stack.frames[0]).shape
    rank = ranking.rank(
        math.prod(first.shape) * count,
        derived=describe.is_derived(stack),
        flat=count == 1 and not first.refusal,
        localizer=describe.is_localizer(stack),
    )
    if suv and suv != "auto":  # who asks for SUV means the corrected PET, and not the larger CT beside it
        rank += 2 * PET if supports_suv(first) else PET
    return Source(name, partial(read_stack, stack, name, suv), shape, len(stack.frames), rank)


def _segmentations(image: Image, found: Headers) -> list[Source]:
    """Return a source for each layer of a SEG file, or one that fails on loading if the file cannot be placed."""
    name, instance, files = describe.series_name(image.tags), image.tags.text("SOPInstanceUID"), (image.path,)
    rank = ranking.rank(image.format.rows * image.format.columns * image.frames, labels=True)
    try:
        with blaming(image.path):
            layers = layers_of(_slices([image], found))
    except FileError as error:
        return [Source(name, partial(_refuse, error), rank=rank, origin=_origin_of(image, instance), files=files)]
    sources = []
    for number, layer in enumerate(layers, 1):
        own, origin = name if len(layers) == 1 else f"{name} layer {number}", _origin_of(image, instance, number)
        read = partial(layer.read, own)
        sources.append(Source(own, read, layer.grid.shape, layer.phases.count, rank, origin, files=files))
    return sources


def _structures(path: Path, tags: Tags) -> list[Source]:
    """Return a source for each layer of an RT structure set, or one that fails on loading if it cannot be filled."""
    label, instance = unless_identifying(tags.decoded_text("StructureSetLabel"), tags), tags.text("SOPInstanceUID")
    name, rank = f"{describe.series_name(tags)} {label}".strip(), ranking.rank(1, labels=True)
    try:
        with blaming(path):
            layers, notes = layers_of_structures(tags)
    except FileError as error:
        return [
            Source(name, partial(_refuse, error), rank=rank, origin=_origin_at(path, tags, instance), files=(path,))
        ]
    sources = []
    for number, layer in enumerate(layers, 1):
        names = [each.name for each in layer.labels.values()]
        own = name if len(layers) == 1 else f"{name}: {', '.join(names[:3])}{', ...' * (len(names) > 3)}"
        is_main = layer is max(layers, key=lambda each: len(each.labels))
        source = Source(own, partial(layer.read, own, notes if is_main else []), layer.shape, rank=rank + is_main)
        origin = _origin_at(path, tags, instance, number)
        sources.append(replace(source, origin=origin, kind="labels", files=(path,), group=layers, is_layer=True))
    return sources


def _refuse(error: VolviewError, progress: Progress) -> Volume:
    raise error
