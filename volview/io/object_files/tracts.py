"""TrackVis and MRtrix streamlines, which nibabel gives in RAS millimetres."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from nibabel import streamlines
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.io.object_files.contents import Contents
from volview.scene.objects import MAX_ROWS, Tubes

RADIUS = 0.3  # mm


def read(path: Path) -> Contents:
    """Return tubes that are coloured by their direction."""
    if path.stat().st_size > 16 * MAX_ROWS:
        raise VolviewError(f"an object has at most {MAX_ROWS:,} points; keep fewer streamlines, as tckedit does")
    with warnings.catch_warnings(record=True, action="always") as doubts:
        stated = streamlines.load(str(path), lazy_load=True).header  # type: ignore[no-untyped-call]
        lines = streamlines.load(str(path)).streamlines  # type: ignore[no-untyped-call]
    if len(lines) < (count := int(stated.get("nb_streamlines") or 0)):
        raise VolviewError(f"it is cut short: it has {len(lines):,} of {count:,} streamlines")
    if not len(lines):
        raise VolviewError("it holds no streamlines")
    points, offsets = lines.get_data(), np.cumsum([0, *map(len, lines)])
    fields = {"offsets": offsets, "radius": RADIUS, "color": _direction_colors(points, offsets)}
    return Contents(Tubes, points, fields, "RAS", notes=[*dict.fromkeys(str(each.message) for each in doubts or ())])


def _direction_colors(points: NDArray[Any], offsets: NDArray[Any]) -> NDArray[np.float32]:
    """Return red for left to right, green for back to front, and blue for foot to head."""
    steps = np.zeros((len(points) + 1, 3), np.float32)
    steps[1:-1] = np.diff(points, axis=0)
    steps[offsets] = 0
    along = np.nan_to_num(abs(steps[:-1] + steps[1:]), posinf=0) + np.float32(1e-12)
    return np.asarray((along / np.sqrt(np.einsum("ij,ij->i", along, along))[:, None]).clip(0, 1))
