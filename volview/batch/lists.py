"""CSV lists of scans, as people and spreadsheets write them."""

import os
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from volview.errors import VolviewError
from volview.files import found_at, read_text
from volview.spreadsheets import Table, find_table, key_of
from volview.urls import is_url

SUFFIXES = (".csv", ".tsv")
COMPARED = ("truth", "prediction")
OVERLAYS = ("overlay", *(f"overlay_{number}" for number in range(2, 10)))
ROLES = (*OVERLAYS, *COMPARED)  # of a scan's overlays, in the order of their layers
_NAMES = {key_of(name): name for name in ("scan", "title", "select", *ROLES)}
_NAMES |= {"input": "scan", "path": "scan", "overlay1": "overlay", "groundtruth": "truth"}
_COLUMNS = {heading + plural: name for heading, name in _NAMES.items() for plural in ("", "s")}


@dataclass(frozen=True)
class Request:
    """One input (a file, a folder or a pattern), with what its row of a list says about it.

    Attributes:
        overlays: The path for each of the `ROLES` that it has.
        repeat: How many earlier rows ask for the same sheet, and differ only in their further columns.
        columns: The headings and cells of the list's further columns. They change the report, but no sheet.
    """

    place: Path
    overlays: tuple[tuple[str, Path], ...] = ()
    title: str = ""
    select: str = ""
    repeat: int = 0
    columns: tuple[tuple[str, str], ...] = field(default=(), repr=False, compare=False)


def read_list(path: Path, options: Collection[str] = ()) -> list[Request]:
    """Return the rows of a CSV list, whose paths are relative to the list's folder.

    A column that is named like one of the command's `options` is refused.
    """
    try:
        table = find_table(read_text(path), _COLUMNS, ["scan"])
        if not table:
            raise VolviewError("it needs a header with a column named scan; the others are optional")
        further = _further_columns(table, options)
        requests = [_request(table, further, cells, line, path.parent) for line, cells in table.rows]
    except OSError as error:
        raise VolviewError(f"cannot read {path}: {error.strerror}") from error
    except VolviewError as error:
        raise VolviewError(f"{path}: {error}") from error
    if not requests:
        raise VolviewError(f"{path} lists no scans")
    seen: defaultdict[Request, dict[object, int]] = defaultdict(dict)
    return [replace(each, repeat=seen[each].setdefault(each.columns, len(seen[each]))) for each in requests]


def _further_columns(table: Table, options: Collection[str]) -> dict[str, int]:
    """Return the place of each other column that holds something, by its heading. One like an option is refused."""
    flags, further = {key_of(name): f"--{name.replace('_', '-')}" for name in options}, {}
    for at, (heading, name) in enumerate(zip(table.header, table.columns, strict=True)):
        if name or not any(any(cells[at : at + 1]) for _, cells in table.rows):
            continue
        if flag := flags.get(key_of(heading)):
            raise VolviewError(
                f"the column {heading!r} cannot set {flag} for each scan; give {flag} on the command line, "
                "and remove or rename the column"
            )
        further[heading if heading and heading not in further else f"{heading} (column {at + 1})".strip()] = at
    return further


def _request(table: Table, further: dict[str, int], cells: list[str], line: int, folder: Path) -> Request:
    with found_at(f"line {line}"):
        given = table.named(cells)
        if not given["scan"]:
            raise VolviewError("it names no scan")
    overlays = tuple((role, _path(given[role], folder)) for role in ROLES if given.get(role))
    columns = tuple((heading, "".join(cells[at : at + 1])) for heading, at in further.items())
    select = re.sub(r"^(\d+)[.,]0$", r"\1", given.get("select", ""))  # as pandas writes a column with gaps
    return Request(_path(given["scan"], folder), overlays, given.get("title", ""), select, columns=columns)


def _path(cell: str, folder: Path) -> Path:
    """Return the path in a cell. Windows' "Copy as path" adds quotes, and its lists have backslashes."""
    return absolute(cell.strip('"').replace("\\", "/"), folder)


def absolute(name: str | Path, folder: Path = Path()) -> Path:
    """Return a path made absolute from `folder`. Links are not resolved, as a link's own name says the format."""
    if is_url(name):
        raise VolviewError("a batch reads files and fetches no URL; download the scan, or give it to `volview render`")
    return Path(os.path.abspath(folder / os.path.expanduser(name)))  # noqa: PTH100, PTH111
