"""Writing a batch's report as CSV and as an HTML gallery. Names and header text are escaped in both."""

import json
import math
import re
from collections.abc import Sequence
from importlib import resources
from pathlib import Path

from volview.batch.journal import GALLERY, REPORT, Row
from volview.files import written_whole
from volview.spreadsheets import write_csv

COLUMNS = (
    "input", "output", "status", "error", "shape", "spacing", "range", "warnings",
    "title", "series", "overlay", "modality", "units", "frames",
)  # fmt: skip


def write_report(folder: Path, rows: Sequence[Row]) -> None:
    """Write `report.csv` and `index.html` into the output folder."""
    cells = [_cells(row) for row in rows]
    write_csv(folder / REPORT, [COLUMNS, *([each[name] for name in COLUMNS] for each in cells)])
    scans = [each | _for_the_page(row) for each, row in zip(cells, rows, strict=True)]
    data = re.sub("[<>&]", lambda sign: f"\\u{ord(sign[0]):04x}", json.dumps(scans, separators=(",", ":")))
    page = resources.files("volview.batch").joinpath("gallery.html").read_text(encoding="utf-8")
    with written_whole(folder / GALLERY) as draft:
        draft.write_text(page.replace("__SCANS__", data), encoding="utf-8")


def _cells(row: Row) -> dict[str, str]:
    return {name: str(getattr(row, name) or "") for name in COLUMNS} | {
        "shape": " x ".join(map(str, row.shape)),
        "spacing": " x ".join(f"{length:.4g}" for length in row.spacing),
        "range": "[{:.6g}, {:.6g}]".format(*row.range) if row.range else "",  # a minus sign first would be a formula
        "warnings": " | ".join(row.warnings),
    }


def _for_the_page(row: Row) -> dict[str, object]:
    """Return the gallery's extra fields of a row: its thumbnail, and the numbers that it sorts by."""
    numbers = {
        "voxels": math.prod(row.shape) if row.shape else math.nan,
        "coarsest": max(row.spacing, default=math.nan),
        **dict(zip(("lowest", "highest"), row.range, strict=False)),
    }
    return {"thumbnail": row.thumbnail} | {name: value for name, value in numbers.items() if math.isfinite(value)}
