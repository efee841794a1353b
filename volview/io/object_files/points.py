"""Tables of points, such as the electrodes.tsv of BIDS."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from volview.choices import Space
from volview.errors import VolviewError
from volview.files import found_at, read_text
from volview.io.object_files.contents import Contents, radius_among
from volview.scene.colors import rgba_of
from volview.scene.objects import Spheres
from volview.spreadsheets import Table, find_table

MAX_BYTES = 2**26
_MISSING = ("", "n/a", "na", "nan", "#n/a")
_MILLIMETRES = {"mm": 1, "cm": 10, "m": 1000}
_OPTIONAL = {"radius": "radius", "radiusmm": "radius", "color": "color", "colour": "color", "name": "name"}
# The headings of the coordinates, and the space that they state.
_AXES: dict[str, Space | None] = {"xyz": None, "ras": "RAS", "lps": "LPS"}


def read(path: Path) -> Contents:
    """Return a sphere for each row that has a place."""
    if path.stat().st_size > MAX_BYTES:
        raise VolviewError(f"a table of points holds at most {MAX_BYTES >> 20} MB; save a larger cloud as PLY")
    table, space = _table(read_text(path))
    rows = []
    for line, cells in table.rows:
        with found_at(f"line {line}"):
            rows.append((line, table.named(cells)))
    placed = [(line, row) for line, row in rows if any(row[axis].casefold() not in _MISSING for axis in "xyz")]
    if not placed:
        raise VolviewError("none of its rows has a place")
    has_points = any("." in row[axis] for _, row in placed for axis in "xyz")
    points, radii, colors = [], [], []
    for line, row in placed:
        given = {name for name, cell in row.items() if cell.casefold() not in _MISSING}
        with found_at(f"line {line}"):
            points.append([_number(row, axis, has_points) for axis in "xyz"])
            radii.append(_number(row, "radius", has_points) if "radius" in given else None)
            colors.append(rgba_of(row["color"]) if "color" in given else Spheres.model_fields["color"].default)
    scale = _bids_scale(path)
    centers = np.array(points) * (scale or 1)
    usual = 1.5 if scale or path.stem.endswith("electrodes") else radius_among(centers)
    radii = [usual if radius is None else radius * (scale or 1) for radius in radii]
    fields: dict[str, Any] = {"radius": _one_or_each(radii), "color": _one_or_each(colors)}
    if "name" in table.columns:
        fields["names"] = [row["name"][:200] for _, row in placed]
    left_out = len(rows) - len(placed)
    notes = [f"{left_out} of its {len(rows)} rows have no place, and are left out"] if left_out else []
    return Contents(Spheres, centers, fields, space or ("RAS" if scale else None), notes=notes)


def _table(text: str) -> tuple[Table, Space | None]:
    for letters, space in _AXES.items():
        names = {letter + unit: axis for letter, axis in zip(letters, "xyz", strict=True) for unit in ("", "mm")}
        if table := find_table(text, names | _OPTIONAL, "xyz"):
            if "name" not in table.columns:
                table = find_table(text, names | _OPTIONAL | {"label": "name"}, "xyz") or table
            return table, space
    raise VolviewError("a table of points needs a header with the columns x, y and z")


def _number(row: dict[str, str], name: str, has_points: bool) -> float:
    """Return a cell's number. A comma is a decimal mark only in a table that has no decimal points."""
    cell = row[name].replace("\N{MINUS SIGN}", "-")
    try:
        number = float(cell if has_points else cell.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number) or (name == "radius" and number <= 0):
        raise VolviewError(f"{name} is {row[name]!r}, which is not a number{' above 0' * (name == 'radius')}")
    return number


def _one_or_each(values: list[Any]) -> Any:
    return values[0] if len({*values}) == 1 else values


def _bids_scale(path: Path) -> int | None:
    """Return the millimetres in a unit of the table, if BIDS's coordsystem.json lies beside it and states the unit."""
    sidecar = path.with_name(path.stem.removesuffix("electrodes") + "coordsystem.json")
    if not (path.stem.endswith("electrodes") and sidecar.is_file()):
        return None
    with found_at(sidecar.name):
        stated = json.loads(read_text(sidecar))
        unit, system = (
            stated.get(f"iEEG{key}", stated.get(f"EEG{key}")) for key in ("CoordinateUnits", "CoordinateSystem")
        )
        if system in ("CTF", "EEGLAB", "EEGLAB-HJ", "4DBti", "KitYokogawa"):
            raise VolviewError(
                f"the electrodes are in {system} coordinates, whose x points forward, and not in a scan's"
            )
        if unit not in (None, "n/a", *_MILLIMETRES):
            raise VolviewError(f"the electrodes are in {unit}, and have no place in a scan")
    return _MILLIMETRES.get(unit)
