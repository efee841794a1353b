"""The further columns of a list in the report: their headings, their cells, and the order of those."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal

from volview.spreadsheets import Cell

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?", re.IGNORECASE | re.ASCII)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")  # with commas between thousands
_MISSING = {"", "-", "na", "n/a", "nan", "null", "#n/a"}


def headings_for(names: Iterable[str], taken: Collection[str]) -> dict[str, str]:
    """Return the report's heading for each further column. One that the report has itself gets "(list)" after it."""
    headings: dict[str, str] = {}
    for name in dict.fromkeys(names):
        heading = name
        while heading.casefold() in taken or heading in headings.values():
            heading += " (list)"
        headings[name] = heading
    return headings


def cell_of(text: str) -> Cell:
    """Return a cell as it was written. A negative number is no formula, and must not be made text."""
    return Decimal(text) if text.startswith("-") and _NUMBER.fullmatch(text) else text


def sort_keys(cells: Sequence[str]) -> list[float | str | None]:
    """Return what each cell of a column is sorted by: its number, or else its text, or None if it is missing.

    A comma is a decimal sign, unless all of the column's commas can stand between thousands.
    """
    plain = [
        re.sub(r"[\s'%]", "", unicodedata.normalize("NFKC", cell)).replace("\N{MINUS SIGN}", "-") for cell in cells
    ]
    with_commas = [each for each in plain if "," in each and _NUMBER.fullmatch(each.replace(",", ""))]
    if not all(map(_GROUPED.fullmatch, with_commas)):
        swapped = (each.translate(str.maketrans(",.", ".,")) for each in plain)
        plain = [each if _GROUPED.fullmatch(each) else each.replace(",", ".") for each in swapped]

    def key(cell: str, digits: str) -> float | str | None:
        if _NUMBER.fullmatch(digits) and math.isfinite(number := float(digits)):
            return number
        return None if cell.casefold() in _MISSING else cell

    return [key(cell, digits.replace(",", "")) for cell, digits in zip(cells, plain, strict=True)]
