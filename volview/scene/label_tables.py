"""The names and colours of labels, from the tables of 3D Slicer, FreeSurfer and ITK-SNAP."""

import csv
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from volview.errors import VolviewError, VolviewWarning
from volview.scene.label_layer import Color, LabelLayer

MAX_BYTES = 2**24
_COLUMNS = ("LabelValue", "Name", "Color_R", "Color_G", "Color_B")
_SNAP_ROW = re.compile(r'(\S+)\s+(\S+)\s+(\S+)\s+(\S+)\s+(\S+)\s+([01])\s+[01]\s+"(.*)"')
Lines = list[tuple[int, str]]


@dataclass(frozen=True)
class _Row:
    line: int
    label: int
    name: str
    color: Color
    opacity: float
    is_visible: bool = True


def with_table(layer: LabelLayer, path: str | Path) -> LabelLayer:
    """The layer with a table's names and colours. Labels that the table lacks keep their look, and 0 stays clear."""
    try:
        rows = _read(Path(path).expanduser())
    except OSError as error:
        raise VolviewError(f"{path}: {error.strerror}") from error
    except ValueError as error:
        raise VolviewError(f"{path}: {error}") from None
    present = layer.labels()
    if lacking := [str(label) for label in present if label not in rows]:
        some = ", ".join(lacking[:8]) + ", ..." * (len(lacking) > 8)
        warnings.warn(f"{path} has no row for label {some}", VolviewWarning, stacklevel=2)
    colors = dict(zip(present, layer.replace(hidden=()).rgba(present).tolist(), strict=True))
    return layer.replace(
        colors=colors | {label: (*row.color, row.opacity) for label, row in rows.items()},
        names=dict(layer.names) | {label: row.name for label, row in rows.items()},
        hidden=sorted({*layer.hidden, *(label for label, row in rows.items() if not row.is_visible)}),
    )


def _read(path: Path) -> dict[int, _Row]:
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"a label table holds at most {MAX_BYTES >> 20} MB")
    text = path.read_text(encoding="utf-8-sig")
    lines = [(n, line.strip()) for n, line in enumerate(text.split("\n"), 1) if not re.match(r"[\s,;]*(#|$)", line)]
    read: Callable[[Lines], list[_Row]] = _slicer_or_freesurfer
    if lines and path.suffix.lower() == ".csv":
        read = _slicer_csv
    elif any(_SNAP_ROW.fullmatch(line) for _, line in lines):
        read = _itk_snap
    rows: dict[int, _Row] = {}
    for row in read(lines):
        if replace(first := rows.setdefault(row.label, row), line=row.line) != row:
            raise ValueError(f"line {row.line}: label {row.label} is already on line {first.line}")
    rows.pop(0, None)
    if not rows:
        raise ValueError("the table holds no labels")
    return rows


def _slicer_or_freesurfer(lines: Lines) -> list[_Row]:
    """They look alike, but FreeSurfer's last column is transparency, and so nearly always 0."""
    rows = []
    for number, line in lines:
        with _on_line(number):
            words = line.partition(" #")[0].split()
            if len(words) == 7 and words[2].isdecimal():
                words.pop()  # FreeSurfer's type of tissue
            if len(words) < 6:
                raise ValueError("expected a label, a name, red, green, blue and alpha")
            label, *name, red, green, blue, alpha = words
            rows.append(_row(number, label, " ".join(name), [red, green, blue], _fraction(alpha, 255)))
    clear = [row.opacity == 0 for row in rows if row.label]
    if sum(clear) > len(clear) / 2:
        return [replace(row, opacity=1 - row.opacity) for row in rows]
    return [replace(row, name=row.name.replace("_", " ")) for row in rows]


def _itk_snap(lines: Lines) -> list[_Row]:
    rows = []
    for number, line in lines:
        with _on_line(number):
            if not (found := _SNAP_ROW.fullmatch(line)):
                raise ValueError("expected a label, red, green, blue, alpha, two flags and a quoted name")
            label, *color, alpha, visible, name = found.groups()
            rows.append(replace(_row(number, label, name, color, _fraction(alpha, 1)), is_visible=visible == "1"))
    return rows


def _slicer_csv(lines: Lines) -> list[_Row]:
    rows: list[_Row] = []
    header: list[str] = []
    delimiter = max(",;\t", key=lines[0][1].count)  # spreadsheets save with any of these
    for number, line in lines:
        with _on_line(number):
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
            if not header:
                header = [cell.lower() for cell in cells]
                if lacking := [name for name in _COLUMNS if name.lower() not in header]:
                    raise ValueError(f"expected a header with the columns {', '.join(lacking)}")
                continue
            if any(cells[len(header) :]):
                raise ValueError("there are more cells than columns; a name with a comma needs quotes")
            named = dict(zip(header, cells, strict=False))
            label, name, *color = (named.get(column.lower(), "") for column in _COLUMNS)
            rows.append(_row(number, label, name, color, _fraction(named.get("color_a") or "255", 255)))
    return rows


def _row(line: int, label: str, name: str, color: list[str], opacity: float) -> _Row:
    if not re.fullmatch(r"[-+]?\d{1,15}(\.0*)?", label):
        raise ValueError(f"the label {label[:40]!r} is not a whole number")
    red, green, blue = (_fraction(channel, 255) for channel in color)
    return _Row(line, int(float(label)), name, (red, green, blue), opacity)


def _fraction(text: str, full: int) -> float:
    # A colour of 0.5 was surely meant to be out of 1, and must not come out black.
    is_number = re.fullmatch(r"\d+(\.0*)?" if full > 1 else r"(\d+\.?\d*|\.\d+)(e-\d+)?", text)
    if not (is_number and float(text) <= full):
        raise ValueError(f"{text[:40]!r} is not a {'whole ' * (full > 1)}number from 0 to {full}")
    return float(text) / full


@contextmanager
def _on_line(number: int) -> Iterator[None]:
    try:
        yield
    except (ValueError, csv.Error) as error:
        raise ValueError(f"line {number}: {error}") from None
