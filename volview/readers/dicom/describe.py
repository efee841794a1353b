"""What a stack is called and what its values mean, with nothing that identifies the patient."""

import re

from volview.readers.dicom.slices import Slice
from volview.readers.dicom.stacks import Stack, component_of, echo_of
from volview.readers.dicom.suv import is_suv
from volview.readers.dicom.tags import Tags
from volview.volume import About

_UNITS = {"BQML": "Bq/ml", "CNTS": "counts", "CPS": "counts/s", "GML": "g/ml", "GY": "Gy", "US": "", "NORMALIZED": ""}
_LOCALIZER = re.compile(r"locali[sz]er|scout|surview|topogram|survey|3.?pl(ane)?.?loc", re.IGNORECASE)


def anonymous(text: str, patient: Tags) -> str:
    """Free text is sometimes typed with the patient's name or number in it."""
    name = re.split(r"[\^=,\s]+", patient.prose("PatientName"))
    for word in sorted([*name, patient.prose("PatientID"), patient.text("PatientBirthDate")], key=len, reverse=True):
        if len(word) > 1:
            text = re.sub(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", "*", text, flags=re.IGNORECASE)
    return text


def series_name(tags: Tags) -> str:
    number = f"series {tags.number('SeriesNumber'):.0f}" if tags.numbers("SeriesNumber") else "series"
    return " ".join(filter(None, [tags.prose("Modality"), number, anonymous(tags.prose("SeriesDescription"), tags)]))


def names_of(stacks: list[Stack]) -> list[str]:
    """The series' name, and for each of its stacks whatever the others do not share."""
    traits = [_traits(stack) for stack in stacks]
    shared = set(traits[0]).intersection(*traits)
    name = series_name(stacks[0].first.tags)
    return [" ".join([name, *(trait for trait in own if trait not in shared)]).strip() for own in traits]


def is_localizer(stack: Stack) -> bool:
    """By its type, or by its description if it is also as thin as one."""
    first = stack.first
    described = _LOCALIZER.search(first.tags.prose("SeriesDescription"))
    return "LOCALIZER" in first.types or bool(described and (len(stack.frames[0]) < 20 or "MR" in _modality(first)))


def is_derived(stack: Stack) -> bool:
    first = stack.first
    secondary = {"DERIVED", "SECONDARY", "P", "PHASE", "REAL", "IMAGINARY"} & {*first.types, component_of(first)}
    return bool(secondary) or first.image.format.samples > 1 or _modality(first) == "RTDOSE"


def about(stack: Stack, name: str) -> About:
    first, middle = stack.first, stack.frames[0][len(stack.frames[0]) // 2].tags
    form = first.image.format
    colored = form.samples == 3 or form.photometric == "PALETTE COLOR"
    centre, width = middle.number("WindowCenter"), middle.number("WindowWidth")
    return About(
        name=name,
        kind="rgb" if colored else "scalar",
        modality=_modality(first),
        units="" if colored else _units(first),
        length_unit="mm" if first.spacing else "",
        # An animal's axes follow other words than right, anterior and superior.
        anatomical=first.placed and first.tags.text("AnatomicalOrientationType") != "QUADRUPED",
        window=(centre - width / 2, centre + width / 2) if width > 0 and not colored else None,
        inverted=form.photometric == "MONOCHROME1",
    )


def _modality(first: Slice) -> str:
    return first.tags.text("Modality")


def _units(first: Slice) -> str:
    tags = first.tags
    if is_suv(tags):
        return "SUV"
    stated = tags.text("Units") or tags.text("DoseUnits") or tags.text("RescaleType")
    if _modality(first) == "CT" and (not stated or stated.upper().startswith(("HU", "HOUNSFIELD"))):
        return "HU" if "RescaleIntercept" in tags and "LOCALIZER" not in first.types else ""
    return _UNITS.get(stated.upper(), stated)


def _traits(stack: Stack) -> list[str]:
    first = stack.first
    plane = ("sagittal", "coronal", "axial")[abs(first.normal).argmax()] if first.placed else ""
    timed = "EffectiveEchoTime" in first.tags or "EchoTime" in first.tags
    echo = f"TE {echo_of(first):g} ms" if timed else f"echo {echo_of(first):g}"
    types = (anonymous(each, first.tags) for each in (*first.types, component_of(first)))
    return list(filter(None, dict.fromkeys([plane, echo, *types, stack.part])))
