"""Slicer's `.mrk.json`, in both directions."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pydantic import ValidationError

from volview.errors import VolviewError
from volview.files import found_at
from volview.io.markup_files.schema import SCHEMA, Entry, File
from volview.scene.markups import (
    MAX_POINTS,
    Angle,
    Arrow,
    Circle,
    Curve,
    Landmark,
    Markup,
    Note,
    Points,
    Polygon,
    Ruler,
    Sphere,
)
from volview.scene.model import explained

SPLINE_STEPS = 10  # from each point of a closed curve to the next, as in Slicer
_LPS = np.array([-1, -1, 1])
_MILLIMETRES = {"nm": 1e-6, "um": 1e-3, "µm": 1e-3, "mm": 1, "cm": 10, "m": 1000}
_LEAST_POINTS = {"Fiducial": 0, "Line": 2, "Angle": 3, "Curve": 2, "ClosedCurve": 3}
_TYPES = {
    Landmark: "Fiducial", Note: "Fiducial", Sphere: "Fiducial", Ruler: "Line", Arrow: "Line", Angle: "Angle",
    Curve: "Curve", Polygon: "ClosedCurve", Circle: "ClosedCurve",
}  # fmt: skip


def markups_in(text: str, stem: str) -> tuple[list[Markup], list[str]]:
    """Return the markups in a file's text, and a description of each that is left out.

    As in Slicer, a file's only markup is named by the `stem` of the file's name, unless it has a name of its own.
    """
    try:
        file = File.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] != "json_invalid" and first["loc"] in ((), ("markups",)):
            raise VolviewError("it has no list of 'markups', so it is not one of Slicer's files of markups") from None
        raise VolviewError(re.sub(r"\.tuple\[.*\]", "", explained(error))) from None
    if (version := re.search(r"markups-schema-v(\d+)", file.version)) and version[1] != "1":
        raise VolviewError(f"it has version {version[1]} of Slicer's schema, and volview reads version 1")
    markups, left_out = list[Markup](), list[str]()
    for number, entry in enumerate(file.markups):
        with found_at(f"markups.{number}"):
            name = entry.name if entry.name is not None else stem * (len(file.markups) == 1)
            for each in _read(entry, name):
                if isinstance(each, str):
                    left_out.append(each)
                else:
                    markups.append(each)
    return markups, left_out


def document_of(markups: Sequence[Markup]) -> dict[str, Any]:
    """Return the JSON of a file with some markups. Landmarks of one colour that follow each other make one list."""
    groups = itertools.groupby(markups, lambda markup: markup.color if isinstance(markup, Landmark) else object())
    return {"@schema": SCHEMA, "markups": [_entry_of(*group) for _, group in groups]}


def _read(entry: Entry, name: str) -> Iterator[Markup | str]:
    """Yield an entry's markups, and a description of each part that is left out."""
    title = f"the {entry.type} {name!r}" if name else f"a markup of the type {entry.type}"
    if entry.type not in _LEAST_POINTS:
        yield f"{title}, as volview has no such markup"
        return
    placed = []
    for number, each in enumerate(entry.control_points):
        if each.position_status != "defined":
            yield f"the point {each.label or number + 1!r}, which was never placed"
        elif not each.position:
            raise VolviewError(f"control point {number} has no position")
        else:
            placed.append(each)
    points = _in_world(entry, np.reshape([each.position for each in placed], (-1, 3)))
    display, least = entry.display, _LEAST_POINTS[entry.type]
    look = {"color": display.color_of(all(each.selected for each in placed)), "visible": display.visibility}
    if (own := entry.volview) and _stands_for(own, points):
        yield own.replace(name=own.name if name == _name_of(own) else name, **look)
    elif entry.type == "Fiducial":
        for each, point in zip(placed, points, strict=True):
            is_visible = display.visibility and each.visibility
            yield Landmark(
                points=[point], name=each.label or "", color=display.color_of(each.selected), visible=is_visible
            )
    elif len(points) < least:
        yield f"{title}, which has {len(points)} of its {least} points"
    elif entry.type in ("Line", "Angle"):
        yield (Ruler if entry.type == "Line" else Angle)(points=points, name=name, **look)
    else:
        yield _curve(entry, points).replace(name=name, **look)


def _in_world(entry: Entry, positions: Points) -> Points:
    unit = entry.coordinate_units if isinstance(entry.coordinate_units, str) else entry.coordinate_units[0]
    if unit not in _MILLIMETRES:
        raise VolviewError(f"coordinateUnits is {unit!r}; volview reads {', '.join(_MILLIMETRES)}")
    return np.asarray(positions * _MILLIMETRES[unit] * (_LPS if entry.coordinate_system == "LPS" else 1) + 0.0)


def _stands_for(markup: Markup, points: Points) -> bool:
    """Return whether the points are still those that were written for a markup, and no other program moved them."""
    written = _control_points(markup)
    return written.shape == points.shape and bool(abs(written - points).max() <= 1e-9 * abs(written).max())


def _curve(entry: Entry, points: Points) -> Markup:
    """Return an open or a closed curve. Slicer does not save whether it is a spline, but the length may tell."""
    if entry.curve_type not in (None, "linear", "spline", "kochanekSpline"):
        raise VolviewError(f"curveType is {entry.curve_type!r}; resample the curve in Slicer, and make it a spline")
    is_closed = entry.type == "ClosedCurve"
    straight = Polygon(points=points) if is_closed else Curve(points=points, is_smooth=False)
    length = np.linalg.norm(np.diff(straight.path(), axis=0), axis=1).sum()
    stated = [each.value for each in entry.measurements if each.name == "length" and each.value]
    if entry.curve_type == "linear" or (stated and math.isclose(stated[0], length, rel_tol=1e-5)):
        return straight
    if not is_closed:
        return Curve(points=points)
    from scipy.interpolate import CubicSpline

    steps = min(SPLINE_STEPS, MAX_POINTS // len(points))
    spline = CubicSpline(np.arange(len(points) + 1), straight.path(), bc_type="periodic")
    return Polygon(points=spline(np.arange(len(points) * steps) / steps))


def _control_points(markup: Markup) -> Points:
    """Return the points that show a markup in Slicer, which joins those of a curve by a spline."""
    if isinstance(markup, Circle):
        return markup.path()[:-1:8]
    if not (isinstance(markup, Polygon) or (isinstance(markup, Curve) and not markup.is_smooth)):
        return markup.handles
    path = markup.path()
    steps = min(max(256 // len(path), 1), 8)  # points along the edges keep the spline from bulging
    points = np.linspace(path[:-1], path[1:], steps, endpoint=False, axis=1).reshape(-1, 3)
    return points if isinstance(markup, Polygon) else np.vstack([points, path[-1]])


def _name_of(markup: Markup) -> str:
    return markup.name or markup.kind.capitalize()


def _entry_of(markup: Markup, *more: Markup) -> dict[str, Any]:
    """Return the JSON of one markup, or of a list of landmarks."""
    kind, is_list = _TYPES[type(markup)], isinstance(markup, Landmark)
    points = [
        {
            "id": str(number + 1),
            "label": each.name if kind == "Fiducial" or (isinstance(each, Arrow) and number) else "",
            "position": (point * _LPS + 0.0).tolist(),
            "visibility": each.visible or not is_list,
            "positionStatus": "defined",
        }
        for number, (each, point) in enumerate((m, point) for m in (markup, *more) for point in _control_points(m))
    ]
    is_labelled = kind == "Fiducial" or isinstance(markup, Arrow)
    display = {
        "visibility": markup.visible or is_list,
        "color": markup.color,
        "selectedColor": markup.color,
        "pointLabelsVisibility": is_labelled,
        "propertiesLabelVisibility": not is_labelled,
    }
    if isinstance(markup, Sphere):
        display |= {"glyphType": "Sphere3D", "glyphSize": 2 * markup.radius, "useGlyphScale": False, "opacity": 0.4}
    if isinstance(markup, Note):
        display |= {"glyphType": "Vertex2D"}
    return {
        "type": kind,
        "name": "Points" if is_list else _name_of(markup),
        "coordinateSystem": "LPS",
        "coordinateUnits": "mm",
        "controlPoints": points,
        "display": display,
        **({} if is_list else {"volview": markup.model_dump(mode="json")}),
    }
