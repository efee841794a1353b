"""Writing a batch's report as CSV and as an HTML gallery. Names and header text are escaped in both."""

import json
import math
import re
import statistics
from collections.abc import Sequence
from importlib import resources
from pathlib import Path

from volview.batch.columns import cell_of, headings_for, sort_keys
from volview.batch.journal import GALLERY, LABEL_REPORT, REPORT, Row
from volview.batch.lists import ROLES
from volview.files import written_whole
from volview.spreadsheets import Cell, write_csv

COLUMNS = (
    "input", "output", "status", "error", "shape", "spacing", "range", "warnings",
    "title", "series", "overlay", "modality", "units", "frames",
)  # fmt: skip
_VOLUMES = {role: f"{role}_volume" for role in ROLES}
# These are in the report only if a scan has something for them.
_OF_OVERLAYS = (*ROLES[1:], "empty", "dice", "mean_dice", *_VOLUMES.values(), "volume_unit")
MOST_LABELS_ON_PAGE = 200  # of one scan


def write_report(folder: Path, rows: Sequence[Row]) -> None:
    """Write `report.csv`, `index.html` and, if an overlay has labels, `report-labels.csv` into the output folder."""
    cells = [_cells(row) for row in rows]
    own = [*COLUMNS, *(name for name in _OF_OVERLAYS if any(name in each for each in cells))]
    further = headings_for((name for row in rows for name in row.columns), {*COLUMNS, *_OF_OVERLAYS, "label", "name"})
    carried = [[row.columns.get(name, "") for name in further] for row in rows]
    table = (
        [*(each.get(name, "") for name in own), *map(cell_of, more)] for each, more in zip(cells, carried, strict=True)
    )
    write_csv(folder / REPORT, [[*own, *further.values()], *table])
    _write_labels(folder / LABEL_REPORT, rows, further)

    keys = [sort_keys(column) for column in zip(*carried, strict=True)]
    scans = [
        each | _for_the_page(row) | {"cells": more, "keys": [column[number] for column in keys]}
        for number, (each, row, more) in enumerate(zip(cells, rows, carried, strict=True))
    ]
    _write_gallery(folder, {"scans": scans, "headings": [*further.values()], "roles": _measured_roles(rows)})


def _write_labels(path: Path, rows: Sequence[Row], further: dict[str, str]) -> None:
    """Write a row for each label of each scan, or remove those of an earlier run if there are none."""
    if not any(row.labels for row in rows):
        path.unlink(missing_ok=True)
        return
    roles = _measured_roles(rows)
    header = [
        "input",
        "title",
        "label",
        "name",
        "dice",
        *(_VOLUMES[role] for role in roles),
        "volume_unit",
        *further.values(),
    ]
    table = (
        [
            *(row.input, row.title, each["label"], each["name"], math.nan if each["dice"] is None else each["dice"]),
            *(each["volumes"].get(role, "") for role in roles),
            row.volume_unit,
            *(cell_of(row.columns.get(name, "")) for name in further),
        ]
        for row in rows
        for each in row.labels
    )
    write_csv(path, [header, *table])


def _measured_roles(rows: Sequence[Row]) -> list[str]:
    return [role for role in ROLES if any(role in row.volumes for row in rows)]


def _write_gallery(folder: Path, contents: dict[str, object]) -> None:
    data = re.sub("[<>&]", lambda sign: f"\\u{ord(sign[0]):04x}", json.dumps(contents, separators=(",", ":")))
    page = resources.files("volview.batch").joinpath("gallery.html").read_text(encoding="utf-8")
    with written_whole(folder / GALLERY) as draft:
        draft.write_text(page.replace("__SCANS__", data), encoding="utf-8")


def _cells(row: Row) -> dict[str, Cell]:
    """Return a row's cell for each of the `COLUMNS`, and for those of the overlays that it has."""
    dices = [each["dice"] for each in row.labels if each["dice"] is not None]
    known: dict[str, Cell | None] = {
        "empty": " ".join(row.empty) or None,
        "dice": row.dice,
        "mean_dice": statistics.fmean(dices) if dices else None,
        "volume_unit": row.volume_unit if row.volumes else None,
    }
    return {
        **{name: str(getattr(row, name, "") or "") for name in COLUMNS},
        **row.overlays,
        **{name: value for name, value in known.items() if value is not None},
        **{_VOLUMES[role]: volume for role, volume in row.volumes.items()},
        "shape": " x ".join(map(str, row.shape)),
        "spacing": " x ".join(f"{length:.4g}" for length in row.spacing),
        "range": "[{:.6g}, {:.6g}]".format(*row.range) if row.range else "",  # a minus sign first would be a formula
        "warnings": " | ".join(row.warnings),
    }


def _for_the_page(row: Row) -> dict[str, object]:
    """Return the gallery's extra fields of a row: its thumbnail, its labels, and the numbers that it sorts by."""
    numbers = {
        "voxels": math.prod(row.shape) if row.shape else math.nan,
        "coarsest": max(row.spacing, default=math.nan),
        **dict(zip(("lowest", "highest"), row.range, strict=False)),
    }
    worst = sorted(row.labels, key=lambda each: 2 if each["dice"] is None else each["dice"])[:MOST_LABELS_ON_PAGE]
    finite = {name: value for name, value in numbers.items() if math.isfinite(value)}
    return {"thumbnail": row.thumbnail, "labels": worst, "label_count": len(row.labels), **finite}
