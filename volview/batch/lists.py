"""CSV lists of scans, as people and spreadsheets write them."""

import csv
import io
import os
import re
from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import from_bytes

from volview.errors import VolviewError

SUFFIXES = (".csv", ".tsv")
_COLUMNS = {"scan": "scan", "input": "scan", "path": "scan", "overlay": "overlay", "title": "title", "select": "select"}
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # those that Excel writes


@dataclass(frozen=True)
class Request:
    """One input: a file, a folder or a pattern."""

    place: Path
    overlay: Path | None = None
    title: str = ""
    select: str = ""


def read_list(path: Path) -> list[Request]:
    """Paths count from the list's folder. Rows above the header and other columns are passed over."""
    try:
        text = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=1).best()
        header, rows = _table(str(text or ""))
        requests = [_request(header, cells, line, path.parent) for line, cells in rows if any(cells)]
    except OSError as error:
        raise VolviewError(f"cannot read {path}: {error.strerror}") from error
    except (csv.Error, VolviewError) as error:
        raise VolviewError(f"{path}: {error}") from error
    if not requests:
        raise VolviewError(f"{path} lists no scans")
    return requests


def _table(text: str) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The delimiter is the one that makes a cell of the word `scan`, and then the most cells."""
    tables = []
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        rows = [(reader.line_num, [cell.strip().lstrip("\ufeff") for cell in cells]) for cells in reader]
        for at, (_, cells) in enumerate(rows):
            header = [_COLUMNS.get(re.sub(r"\W", "", cell).casefold().removesuffix("s"), "") for cell in cells]
            if "scan" in header:
                tables.append((header, [row for row in rows[at + 1 :] if row[1] != cells]))
                break
    if not tables:
        raise VolviewError("it needs a header with a column named scan; overlay, title and select are optional")
    header, rows = max(tables, key=lambda table: len(table[0]))
    for name in filter(None, header):
        if header.count(name) > 1:
            raise VolviewError(f"more than one column gives the {name}")
    return header, rows


def _request(header: list[str], cells: list[str], line: int, folder: Path) -> Request:
    if any(cells[len(header) :]):
        raise VolviewError(f"line {line} has more cells than the header; put quotes around a title or path")
    given = dict(zip(header, cells, strict=False))
    if not given.get("scan"):
        raise VolviewError(f"line {line} names no scan")
    overlay = _path(given["overlay"], folder) if given.get("overlay") else None
    return Request(_path(given["scan"], folder), overlay, given.get("title", ""), given.get("select", ""))


def _path(cell: str, folder: Path) -> Path:
    """Windows' "Copy as path" adds quotes, and its lists have backslashes."""
    return absolute(cell.strip('"').replace("\\", "/"), folder)


def absolute(name: str | Path, folder: Path = Path()) -> Path:
    """Links are kept, as a link's own name says the format."""
    return Path(os.path.abspath(folder / os.path.expanduser(name)))  # noqa: PTH100, PTH111
