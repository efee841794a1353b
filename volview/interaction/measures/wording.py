"""Measurements as the window writes them: in small tables, and beside a region."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from volview.annotations.number_format import number_text
from volview.measuring.statistics import Measurement
from volview.volume import About

_STATISTICS = {"Mean": "mean", "SD": "std", "Min": "min", "Max": "max", "Peak": "peak"}


@dataclass(frozen=True)
class Sheet:
    """A table of text, whose first column names its rows.

    Attributes:
        headings: The title of each column.
        rows: The cells of each row.
        tips: What each column is in full, such as its layer's name.
        notes: Sentences to show under it.
    """

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    tips: Sequence[str] = ()
    notes: Sequence[str] = ()


def value_text(value: float, digits: int = 4) -> str:
    """Return a value to some digits, or to a whole number if that has more. NaN gives no text."""
    whole_digits = len(f"{abs(value):.0f}") if abs(value) < 1e9 else 0
    return "" if math.isnan(value) else number_text(float(value), max(digits, whole_digits))


def volume_unit(largest: float, length_unit: str) -> tuple[float, str]:
    """Return the size and the name of the unit that suits volumes up to `largest` cubic units of length."""
    if length_unit != "mm":
        return 1, length_unit and f"{length_unit}³"
    return (1e3, "ml") if largest >= 100 else (1, "mm³") if largest >= 1e-3 else (1e-9, "µm³")


def sentence(message: str) -> str:
    """Return an error's message as a sentence."""
    return f"{message[0].upper()}{message[1:]}."


def remark(found: Measurement, about: About) -> str:
    """Return the line that stands beside a region, with its mean and its maximum."""
    mean, greatest = value_text(found.mean, 3), value_text(found.max, 3)
    if about.units == "SUV":
        return f"SUVmax {greatest}, mean {mean}"
    return f"max {greatest}, mean {mean} {about.units}".strip()


def region_sheet(results: Sequence[tuple[str, About, Measurement | str]], is_point: bool) -> Sheet:
    """Return a column for each layer, given its title and what it gave: a measurement, or why there is none."""
    notes = [sentence(result) for *_, result in results if isinstance(result, str)]
    columns = [(title, about, result) for title, about, result in results if isinstance(result, Measurement)]
    found, modalities = [each for *_, each in columns], [about.modality for _, about, _ in columns]
    cells = {name: [value_text(getattr(each, field)) for each in found] for name, field in _STATISTICS.items()}
    cells = {"Value": cells["Mean"]} if is_point else cells | _sizes(found, columns[0][1].length_unit if found else "")
    short = [about.modality if modalities.count(about.modality) == 1 else "" for _, about, _ in columns]
    headings = [
        ", ".join(filter(None, [name or title, about.units]))
        for name, (title, about, _) in zip(short, columns, strict=True)
    ]
    rows = [[name, *row] for name, row in cells.items() if any(row)]
    return Sheet(["", *headings], rows, ["", *(title for title, *_ in columns)], notes)


def label_sheet(labels: Sequence[tuple[str, float, Measurement]], length_unit: str, notes: Sequence[str]) -> Sheet:
    """Return a row for each label, given its name, its volume and its statistics."""
    size, unit = volume_unit(max((volume for _, volume, _ in labels), default=0), length_unit)
    fields = {
        name: field
        for name, field in _STATISTICS.items()
        if not all(math.isnan(getattr(found, field)) for *_, found in labels)
    }
    rows = [
        [name, value_text(volume / size), *(value_text(getattr(found, field)) for field in fields.values())]
        for name, volume, found in labels
    ]
    return Sheet(["Label", unit or "Volume", *fields], rows, ["", "The volume of the label's own voxels"], notes)


def _sizes(found: Sequence[Measurement], length_unit: str) -> dict[str, list[str]]:
    counts = {"Voxels": [f"{each.count:,}" for each in found]}
    if found and not math.isnan(found[0].area):
        return {f"Area{length_unit and f', {length_unit}²'}": [value_text(each.area) for each in found], **counts}
    size, unit = volume_unit(max((each.volume for each in found), default=0), length_unit)
    return {f"Volume{unit and f', {unit}'}": [value_text(each.volume / size) for each in found], **counts}
