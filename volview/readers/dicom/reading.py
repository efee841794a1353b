"""Loading a stack as a volume: its real values on its grid, with notes on all that had to be assumed."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from pydicom import uid

from volview.choices import InSuv
from volview.errors import Cancelled, VolviewError
from volview.progress import Progress, unwatched
from volview.readers.dicom import describe, suv, version1
from volview.readers.dicom.display import with_display
from volview.readers.dicom.geometry import grid_of
from volview.readers.dicom.scales import Scale
from volview.readers.dicom.slices import Slice
from volview.readers.dicom.spacing import spacing_of
from volview.readers.dicom.stacks import Stack
from volview.readers.dicom.tags import without_pydicom_warnings
from volview.readers.dicom.values import notes_on, values_of
from volview.readers.dicom.voxels import read_voxels, voxel_bytes
from volview.readers.errors import FileError
from volview.volume import About, Volume, Voxels
from volview.volume.about import DamageNote, SpacingNote
from volview.volume.budget import beyond_budget, fits_beside_others, memory_budget


def read_stack(stack: Stack, name: str, in_suv: InSuv, progress: Progress) -> Volume:
    """Return a stack's volume. All headers are checked now, and later frames' pixels are read when needed."""
    with _naming(name):
        with without_pydicom_warnings():
            if stack.first.refusal:
                raise VolviewError(stack.first.refusal)
            grid = grid_of(stack.frames[0])
            about, scales, notes = _interpret(stack, name, in_suv)
        count, is_held = len(stack.frames[0]), fits_beside_others(grid.shape, voxel_bytes(stack.first, grid, scales))

        def read(frame: int, progress: Progress = unwatched) -> tuple[Voxels, bool]:
            return read_voxels(stack.frames[frame], grid, scales[frame * count :][:count], is_held, progress)

        first, has_unmapped = read(0, progress)
    if has_unmapped:
        notes.append("some of its pixels lie outside its real-world value mapping, and are left empty")
    about = with_notes(about, [*stack.notes, *grid.notes, *notes], stack.slices)
    return Volume.on_demand(lambda frame: read(frame)[0] if frame else first, len(stack.frames), grid.affine, about)


def _interpret(stack: Stack, name: str, in_suv: InSuv) -> tuple[About, list[Scale], list[str]]:
    """Return what the headers say of the volume, the scale of each of its slices, and notes on both."""
    if in_suv == "auto":
        try:
            return _interpret(stack, name, True)
        except VolviewError as error:
            about, scales, notes = _interpret(stack, name, False)
            return replace(about, why_no_suv=str(error)), scales, notes
    slices, middle = stack.slices, len(stack.frames[0]) // 2
    values = values_of(slices, suv.preference) if in_suv else values_of(slices)
    notes, factors = notes_on(values), None
    if in_suv:
        factors, assumed = suv.suv_factors(slices, values)
        values = [each.times(factor, "SUV") for each, factor in zip(values, factors, strict=True)]
        notes += assumed
    if note := spacing_of(stack.first.tags).note:
        notes.append(SpacingNote(note))
    calibration = version1.calibration(slices, values, factors, stack.frames[0])
    about = replace(describe.about(stack, name, values[0].units), calibration=calibration)
    about = about if about.kind == "rgb" else with_display(about, slices[middle], values[middle])
    return about, [each.scale for each in values], notes


@contextmanager
def _naming(name: str) -> Iterator[None]:
    """Say which series an error is about, unless it names a file."""
    try:
        yield
    except (Cancelled, FileError):
        raise
    except VolviewError as error:
        raise VolviewError(f"{name}: {error}") from error


def with_notes(about: About, notes: list[str], slices: list[Slice]) -> About:
    """Add notes, and what there is to tell of the slices' files. Each note keeps its kind and names the volume."""
    images, notes = dict.fromkeys(each.image for each in slices), list(notes)
    if surplus := sum(image.has_surplus for image in images):
        files = "its file holds" if len(images) == 1 else f"{surplus} of its files hold{'s' * (surplus == 1)}"
        notes.append(DamageNote(f"{files} more pixel data than Rows, Columns and NumberOfFrames describe"))
    unreadable = dict.fromkeys(keyword for each in slices for keyword in each.tags.ignored)
    notes += [f"its {keyword} makes no sense, and was not used" for keyword in unreadable]
    named = [type(note)(f"{about.name}: {note}") for note in notes]
    for image in images:
        # A deflated file is decompressed whole, and any other a frame at a time.
        pictures = image.frames if image.syntax == uid.DeflatedExplicitVRLittleEndian else 1
        if math.ceil(pictures * image.format.frame_bits / 8) > memory_budget():
            return replace(about, notes=(*named, beyond_budget(f"a file of {about.name}")))
    return replace(about, notes=tuple(named))
