"""Naming and classifying a stack, with nothing that identifies the patient."""

import re

from volview.readers.dicom.frame_times import times_of
from volview.readers.dicom.privacy import unless_identifying
from volview.readers.dicom.slices import Slice
from volview.readers.dicom.spacing import spacing_of
from volview.readers.dicom.stacks import Stack, component_of, echo_of
from volview.readers.dicom.suv import lacks_attenuation_correction
from volview.readers.dicom.tags import Tags
from volview.volume import About

_LOCALIZER = re.compile(r"locali[sz]er|scout|surview|topogram|survey|3.?pl(ane)?.?loc", re.IGNORECASE)


def series_name(tags: Tags) -> str:
    """Return a name such as "CT series 3 Thorax"."""
    number = f"series {tags.lenient_number('SeriesNumber'):.0f}" if tags.lenient_numbers("SeriesNumber") else "series"
    return " ".join(
        filter(None, [_shown_modality(tags), number, unless_identifying(tags.decoded_text("SeriesDescription"), tags)])
    )


def names_of(stacks: list[Stack]) -> list[str]:
    """Return a name for each stack of one series: the series' name, and whatever sets the stack apart."""
    traits = [_traits(stack) for stack in stacks]
    shared = set(traits[0]).intersection(*traits)
    name = series_name(stacks[0].first.tags)
    return [" ".join([name, *(trait for trait in own if trait not in shared)]).strip() for own in traits]


def is_localizer(stack: Stack) -> bool:
    """Return whether a stack is a localizer: by its ImageType, or by its description if it is thin or MR."""
    first = stack.first
    described = _LOCALIZER.search(first.tags.decoded_text("SeriesDescription"))
    return "LOCALIZER" in first.types or bool(described and (len(stack.frames[0]) < 20 or "MR" in _modality(first)))


def is_derived(stack: Stack) -> bool:
    """Return whether a stack is less likely to be the main one: derived, phase, uncorrected PET, colour or a dose."""
    first = stack.first
    secondary = {"DERIVED", "SECONDARY", "P", "PHASE", "REAL", "IMAGINARY"} & {*first.types, component_of(first)}
    is_uncorrected = _modality(first) == "PT" and lacks_attenuation_correction(first.tags)
    return bool(secondary) or is_uncorrected or first.image.format.samples > 1 or _modality(first) == "RTDOSE"


def about(stack: Stack, name: str, units: str) -> About:
    """Return the metadata of a stack's volume."""
    first = stack.first
    return About(
        name=name,
        kind="rgb" if first.image.format.is_colored else "scalar",
        modality=_shown_modality(first.tags),
        units=units,
        length_unit="mm" if spacing_of(first.tags).is_measured else "",
        # An animal's axes follow other words than right, anterior and superior.
        anatomical=first.placed and first.tags.text("AnatomicalOrientationType") != "QUADRUPED",
        # Such pictures lie as axial slices do, so the view from below shows them as they are.
        pages=not first.placed,
        times=times_of(stack.frames),
    )


def _modality(first: Slice) -> str:
    return first.tags.text("Modality")


def _shown_modality(tags: Tags) -> str:
    """Return the modality, unless it identifies the patient.

    Codes of two or three letters are not checked, as they may equal a short name by chance.
    """
    modality = tags.text("Modality")
    return modality if len(modality) <= 3 else unless_identifying(modality, tags)


def _traits(stack: Stack) -> list[str]:
    """Return the words that may tell a stack from the others of its series."""
    first = stack.first
    plane = ("sagittal", "coronal", "axial")[abs(first.normal).argmax()] if first.placed else ""
    timed = "EffectiveEchoTime" in first.tags or "EchoTime" in first.tags
    echo = f"TE {echo_of(first):g} ms" if timed else f"echo {echo_of(first):g}"
    types = (unless_identifying(each, first.tags) for each in (*first.types, component_of(first)))
    return list(filter(None, dict.fromkeys([plane, echo, *types, stack.part])))
