"""Slicer's lists of points, `.fcsv`, as Slicer 3 to 5 and spreadsheets save them."""

import math
import re

from volview.errors import VolviewError
from volview.files import found_at
from volview.scene.markups import MAX_MARKUPS, Landmark, Markup
from volview.spreadsheets import Row, key_of, rows_in

_COLUMNS = ["id", "x", "y", "z", "ow", "ox", "oy", "oz", "vis", "sel", "lock", "label", "desc", "associatednodeid"]
_SLICER_3_COLUMNS = ["label", "x", "y", "z", "sel", "vis"]
_SIGNS = {"0": 1, "RAS": 1, "1": -1, "LPS": -1}  # of x and y
_STATUS_COLUMN, _UNPLACED = 14, ("0", "1", "3")  # Slicer 5 adds this column without naming it; 2 is "defined"


def markups_in(text: str) -> tuple[list[Markup], list[str]]:
    """Return the points in a file's text, and a description of each that is left out."""
    rows = max((rows_in(text, delimiter) for delimiter in ";\t,"), key=_usual_width)
    if not rows:
        raise VolviewError("it is empty")
    header: dict[str, list[str]] = {}
    for _, (first, *rest) in rows:
        if setting := re.fullmatch(r"#([^=]*)=(.*)", first):
            header[key_of(setting[1])] = [setting[2].strip(), *rest]
    rows = [row for row in rows if not row[1][0].startswith("#")]
    if len(rows) > MAX_MARKUPS:
        raise VolviewError(f"it holds {len(rows):,} points, and a scene has at most {MAX_MARKUPS:,} markups")
    is_slicer_3 = "markupsfiducialfileversion" not in header and not any(any(cells[6:]) for _, cells in rows)
    columns = [*map(key_of, header.get("columns", _SLICER_3_COLUMNS if is_slicer_3 else _COLUMNS))]
    if not {"x", "y", "z"} <= {*columns}:
        raise VolviewError("its line '# columns = ' does not name x, y and z")
    system = header.get("coordinatesystem", ["RAS" if is_slicer_3 else ""])[0].upper()
    if system not in _SIGNS:
        stated = f"its CoordinateSystem is {system}" if system else "it states no coordinate system"
        raise VolviewError(f"{stated}; it needs the line '# CoordinateSystem = LPS' or '# CoordinateSystem = RAS'")

    markups, left_out = list[Markup](), []
    for line, cells in rows:
        named = dict(zip(columns, cells, strict=False))
        if columns[:_STATUS_COLUMN] == _COLUMNS and "".join(cells[_STATUS_COLUMN:][:1]) in _UNPLACED:
            left_out.append(f"the point {named['label']!r}, which was never placed")
            continue
        with found_at(f"line {line}"):
            x, y, z = (_number(named, axis) for axis in "xyz")
            if len(cells) == columns.index("z") + 1 < len(rows[0][1]):
                raise VolviewError("it ends sooner than the others, so the file may be cut short")
            point = x * _SIGNS[system] + 0.0, y * _SIGNS[system] + 0.0, z
            is_visible = not named.get("vis") or _number(named, "vis") != 0
            markups.append(Landmark(points=[point], name=named.get("label", ""), visible=is_visible))
    return markups, left_out


def _usual_width(rows: list[Row]) -> int:
    widths = sorted(len(cells) for _, cells in rows if not cells[0].startswith("#")) or [
        len(row[1]) for row in rows[-1:]
    ]
    return widths[len(widths) // 2] if widths else 0


def _number(cells: dict[str, str], column: str) -> float:
    cell = cells.get(column, "")
    try:
        number = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise VolviewError(f"{column} is {cell[:40]!r}, which is no number" if cell else f"{column} is missing")
    return number
