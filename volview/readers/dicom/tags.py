"""Attribute values as plain Python, however oddly a file spells them."""

import math
from functools import cache, lru_cache
from typing import Any

from pydicom.dataelem import RawDataElement, convert_raw_data_element
from pydicom.dataset import Dataset
from pydicom.multival import MultiValue
from pydicom.tag import BaseTag, Tag

Key = str | int  # a keyword, or the number of a private tag


@cache
def tag(key: Key) -> int:
    return int(Tag(key))


class Tags:
    """A chain of data sets, in which the first that has an attribute gives it.

    pydicom converts a value anew in every file. The files of a series repeat most of theirs, so here each
    spelling is converted once.
    """

    def __init__(self, *datasets: Dataset, parent: "Tags | None" = None) -> None:
        self._elements: dict[int, tuple[Any, Dataset]] = dict(parent._elements) if parent else {}
        for dataset in reversed(datasets):
            self._elements.update((int(number), (element, dataset)) for number, element in dataset.items())

    def __contains__(self, key: Key) -> bool:
        return tag(key) in self._elements

    def values(self, key: Key) -> tuple[Any, ...]:
        """Empty if the attribute is absent, blank or malformed."""
        element, _ = self._elements.get(tag(key), (None, None))
        if isinstance(element, RawDataElement):
            return _converted(int(element.tag), element.VR, element.value, element.is_little_endian)
        return () if element is None else _as_tuple(element.value)

    def text(self, key: Key) -> str:
        return _cleaned("\\".join(map(str, self.values(key))))

    def prose(self, key: Key) -> str:
        """Text in the file's own character set."""
        try:
            return _cleaned(str(self._elements[tag(key)][1][tag(key)].value or ""))
        except Exception:  # absent, or malformed
            return ""

    def numbers(self, key: Key) -> tuple[float, ...]:
        """Empty unless all are finite numbers."""
        try:
            numbers = tuple(map(float, self.values(key)))
        except (TypeError, ValueError):
            return ()
        return numbers if all(map(math.isfinite, numbers)) else ()

    def number(self, key: Key, default: float = 0.0) -> float:
        return (self.numbers(key) or (default,))[0]

    def datasets(self, key: Key) -> list[Dataset]:
        """The items of a sequence."""
        return list(self._elements[tag(key)][1][tag(key)].value or ()) if key in self else []

    def first(self, key: Key) -> "Tags":
        """The first item of a sequence, or no attributes."""
        return Tags(*self.datasets(key)[:1])


@lru_cache(4096)
def _converted(number: int, vr: str | None, value: bytes | None, little_endian: bool) -> tuple[Any, ...]:
    if not value:
        return ()
    raw = RawDataElement(BaseTag(number), vr, len(value), value, 0, vr is None, little_endian)
    try:
        return _as_tuple(convert_raw_data_element(raw).value)
    except Exception:  # pydicom has an error of its own for each kind of malformed value
        return ()


@lru_cache(4096)
def _cleaned(text: str) -> str:
    """One printable line. A damaged length takes in the following elements, whose tags start with a zero byte."""
    return " ".join("".join(c if c.isprintable() else " " for c in text.partition("\0")[0]).split())


def _as_tuple(value: Any) -> tuple[Any, ...]:
    if isinstance(value, MultiValue | list):
        return tuple(value)
    return () if value is None or value == "" else (value,)
