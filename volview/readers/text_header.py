"""What headers that are text share: lines of named fields, and ways to name the data files."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path, PureWindowsPath
from typing import BinaryIO, TypeVar

from volview.errors import VolviewError

MAX_HEADER_BYTES = 2**24
MAX_DATA_FILES = 200_000
NUMBERED_FILES = re.compile(r"([^%]*%0?\d?[di][^%]*?)\s+(-?\d+)\s+(-?\d+)(?:\s+(-?\d+))?(?:\s+\d+)?")
Number = TypeVar("Number", int, float)


def lines(file: BinaryIO) -> Iterator[str]:
    """Yield a header's lines, stripped. After each, the file's position is the start of the next."""
    while line := file.readline(MAX_HEADER_BYTES):
        if file.tell() >= MAX_HEADER_BYTES:
            raise VolviewError(f"the header is longer than the limit of {MAX_HEADER_BYTES:,} bytes")
        yield line.decode("utf-8-sig", "replace").strip()


def whole_text(path: Path) -> str:
    """Return the text of a file that is all header."""
    with path.open("rb") as file:
        return "\n".join(lines(file))


class Fields(dict[str, str]):
    """A header's values by name, ignoring case and spaces. Where a method takes several names, they are synonyms."""

    def add(self, name: str, value: str) -> None:
        """Set a field."""
        self[_key(name)] = value.strip()

    def text(self, *names: str) -> str:
        """Return a field's text, which is empty if it is absent."""
        return next((self[_key(name)] for name in names if _key(name) in self), "")

    def required(self, name: str) -> str:
        """Return a field's text, and refuse a header without it."""
        if not self.text(name):
            raise VolviewError(f"the header has no {name!r}")
        return self.text(name)

    def numbers(self, kind: Callable[[str], Number], count: int, *names: str) -> list[Number]:
        """Return exactly `count` numbers of a field, or none if it is absent."""
        text = self.text(*names)
        try:
            found = [kind(word) for word in text.split()]
        except ValueError:
            found = []
        if text and len(found) != count:
            wanted = f"{count} {'whole ' if kind is int else ''}number{'s' if count != 1 else ''}"
            raise VolviewError(f"{names[0]!r} in the header should be {wanted}, not {text[:80]!r}")
        return found

    def integer(self, name: str) -> int:
        """Return a field's integer, or 0 if it is absent."""
        return sum(self.numbers(int, 1, name))

    def sizes(self, count_name: str, name: str) -> list[int]:
        """Return the sizes in the field `name`, of which the field `count_name` says how many there are."""
        self.required(count_name)
        self.required(name)
        if not 2 <= self.integer(count_name) <= 16:
            raise VolviewError(f"a volume has 2 to 16 dimensions, not {self.integer(count_name)}")
        return self.numbers(int, self.integer(count_name), name)


def data_files(header: Path, field: str, following: Iterator[str]) -> list[Path]:
    """Return the data files that a field names, relative to the header's folder.

    The field is one name, LIST (the names follow, one a line), or a printf pattern with its first, last and step.
    """
    if re.fullmatch(r"LIST(\s+\d+D?)?", field):
        names = [line for line in following if line]
    elif numbered := NUMBERED_FILES.fullmatch(field):
        first, last, step = (int(number or 1) for number in numbered.groups()[1:])
        if not step or abs((last - first) // step) > MAX_DATA_FILES:
            raise VolviewError(f"{field!r} does not name between 1 and {MAX_DATA_FILES:,} data files")
        names = [numbered[1] % number for number in range(first, last + (1 if step > 0 else -1), step)]
    else:
        names = [field]
    return [header.parent / PureWindowsPath(name.strip('"')).as_posix() for name in names]


def _key(name: str) -> str:
    return "".join(name.lower().split())
