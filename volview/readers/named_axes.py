"""Placing an array by the names, coordinates and units of its dimensions, as NetCDF and xarray give them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.readers.axes import Layout
from volview.readers.channels import StatedChannel
from volview.readers.placement import as_pages, even_times, millimetres
from volview.readers.store import Store
from volview.readers.uneven import even_places, is_ordered, resampled
from volview.volume.about import About, Coordinate, SpacingNote

RELATIVE_HEIGHT = 0.5  # of the longest side, for an axis whose unit cannot be compared with that side's
_CHANNEL = "c|ch|channels?"
_NAMES = {
    "X": r"x|x[ctuh]|[nr]?lon|long|.*longitude|projection_x_coordinate|west_east.*|easting|col(umn)?s?",
    "Y": r"y|y[ctvh]|[nr]?lat|.*latitude|projection_y_coordinate|south_north.*|northing|rows?",
    "Z": r"z|z[ctwl]|p?lev(el)?s?|height|alt(itude)?|depth.*|.*pressure.*|isobaric.*|bottom_top.*|planes?|slices?",
    "T": r"t|time.*|.*_time|frames?",
    "C": rf"{_CHANNEL}|bands?|components?|members?|realization|variable",
    "S": r"s|samples|rgba?",
}
_DEGREES = {"X": r"degrees?_?e(ast)?", "Y": r"degrees?_?n(orth)?"}
_SHOWN_UNITS = {_DEGREES["X"]: "°E", _DEGREES["Y"]: "°N", "deg(rees?)?": "°", "met(er|re)s?": "m", "um|microns?": "µm"}
_PRESSURE = r"[hk]?pa|m?bars?|millibars?|dbar|atm"


@dataclass(frozen=True, eq=False)
class Dimension:
    """One axis of an array.

    Attributes:
        name: What it is called.
        values: Its coordinates, if it has any: numbers, NumPy's dates or durations, or the names of channels.
        attributes: What the CF conventions say of them: `units`, `axis`, `positive`, `standard_name` and `long_name`.
    """

    name: str
    values: NDArray[Any] | None = None
    attributes: Mapping[str, Any] = field(default_factory=dict)

    def text(self, key: str) -> str:
        """Return an attribute as text, which is empty if it is absent."""
        value = self.attributes.get(key, "")
        return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip()

    @property
    def unit(self) -> str:
        """The unit of its coordinates, as it is stated."""
        return self.text("units") or self.text("unit")

    @property
    def holds(self) -> str:
        """NumPy's letter for the kind of its coordinates, or nothing."""
        return "" if self.values is None else self.values.dtype.kind


def layout_of(
    dimensions: Sequence[Dimension], store: Store, about: About, rescale: tuple[float, float] = (1.0, 0.0)
) -> Layout:
    """Return the layout of an array with a `Dimension` for each axis of `store`, slowest first.

    Lengths become mm, and `about.coordinates` gives back the stated values. Uneven axes are resampled as they are read.
    An axis whose unit cannot be compared with the others', such as a height over degrees, is scaled to be seen.
    """
    letters = _letters(dimensions, store.shape)
    spatial = {letter: letters.index(letter) for letter in "XYZ" if letter in letters}
    places, notes = {}, []
    for letter, axis in spatial.items():
        stated = _places(dimensions[axis], store.shape[axis])
        places[letter] = even_places(stated)
        if places[letter] is not stated:
            blends = about.kind != "labels" and (store.dtype.kind == "f" or rescale != (1, 0))
            store = resampled(store, axis, stated, places[letter], blends=blends)
            notes.append(f"{dimensions[axis].name} is unevenly spaced, and was resampled to {store.shape[axis]} steps")
    affine, about = _placed({letter: dimensions[axis] for letter, axis in spatial.items()}, places, about)
    about = replace(about, anatomical=False, notes=(*about.notes, *notes))
    if letters.count("T") == 1:
        about = replace(about, times=_seconds(dimensions[letters.index("T")]))
    # A plane lies along i and j, whichever of the world's axes those are.
    own = dict(zip(spatial, "XYZ", strict=False))
    layout = Layout("".join(own.get(letter, letter) for letter in letters), store, affine, about, rescale)
    channels = dimensions[letters.index("C")] if letters.count("C") == 1 else None
    if channels and re.fullmatch(_CHANNEL, channels.name.lower()):  # a microscope's, whose rows run downward
        stated_channels = [StatedChannel(name) for name in channel_names(dimensions, layout)]
        return replace(layout, channels=stated_channels, about=as_pages(about))
    return layout


def channel_names(dimensions: Sequence[Dimension], layout: Layout) -> list[str]:
    """Return the names of the volumes of `layout_of`, for `Layout.sources`."""
    if layout.axes.count("C") != 1:
        return []
    along = dimensions[layout.axes.index("C")]
    if along.values is None:
        return [f"{along.name} {number + 1}" for number in range(layout.count("C"))]
    names = along.values.astype(str).tolist()
    return [f"{along.name} {name}" for name in names] if along.holds in "iuf" else list(names)


def _letters(dimensions: Sequence[Dimension], shape: Sequence[int]) -> str:
    """Return the letter of `Layout` for each axis. Those that say nothing are x, y, z and time, from the last on."""
    letters = [_letter(each, size) for each, size in zip(dimensions, shape, strict=True)]
    for axis in reversed(range(len(letters))):
        if letters[axis] in (*"XYZS",) and letters[axis] in letters[axis + 1 :]:
            letters[axis] = ""
    for axis in sorted(range(len(letters)), key=lambda axis: (shape[axis] == 1, -axis)):
        letters[axis] = letters[axis] or next((each for each in "XYZT" if each not in letters), "C")
    if sum(letter in "XYZ" for letter in letters) < 2:
        names = ", ".join(each.name for each in dimensions) or "none"
        raise VolviewError(f"a volume needs two or three dimensions in space, and its dimensions are {names}")
    return "".join(letters)


def _letter(dimension: Dimension, size: int) -> str:
    unit = dimension.unit.lower()
    if dimension.text("axis").upper() in (*"XYZT",):
        return dimension.text("axis").upper()
    if dimension.holds in ("M", "m") or " since " in unit:
        return "T"
    for name in (dimension.name, dimension.text("standard_name")):
        for letter, pattern in _NAMES.items():
            if re.fullmatch(pattern, name.lower()) and (letter != "S" or size in (3, 4)):
                return letter
    if dimension.holds in (*"OSUT",):
        return "C"
    if dimension.text("positive") or re.fullmatch(_PRESSURE, unit):
        return "Z"
    return next((letter for letter, pattern in _DEGREES.items() if re.fullmatch(pattern, unit)), "")


def _places(dimension: Dimension, size: int) -> NDArray[np.float64]:
    """Return the coordinates of an axis in space, which rise or fall throughout."""
    if dimension.holds not in (*"iuf",):
        return np.arange(size, dtype=float)
    places = np.asarray(dimension.values, float)
    if places.shape != (size,) or not np.isfinite(places).all():
        raise VolviewError(f"the coordinates of {dimension.name} are not {size} finite numbers")
    if not is_ordered(places) and (dimension.unit.lower().startswith("deg") or "lon" in dimension.name.lower()):
        places = np.unwrap(places, period=360)  # across the date line
    if not is_ordered(places):
        raise VolviewError(f"the coordinates of {dimension.name} neither rise nor fall throughout; sort them")
    return places


def _placed(
    dimensions: Mapping[str, Dimension], places: Mapping[str, NDArray[np.float64]], about: About
) -> tuple[NDArray[np.float64], About]:
    """Return the affine of evenly spaced axes, and `about` with what they stand for."""
    scales, unit, notes = _scales(dimensions, places)
    steps = {letter: (each[-1] - each[0]) / (len(each) - 1) for letter, each in places.items() if len(each) > 1}
    finest = min((abs(step * scales[letter]) for letter, step in steps.items()), default=1.0)
    affine, coordinates = np.diag([0, 0, 0, 1.0]), {letter: Coordinate(letter.lower()) for letter in "XYZ"}
    for column, letter in enumerate([*places, *(each for each in "XYZ" if each not in places)]):
        row = "XYZ".index(letter)
        affine[row, column] = steps[letter] * scales[letter] if letter in steps else finest
        if dimension := dimensions.get(letter):
            affine[row, 3] = places[letter][0] * scales[letter]
            shown = (ours for theirs, ours in _SHOWN_UNITS.items() if re.fullmatch(theirs, dimension.unit.lower()))
            coordinates[letter] = Coordinate(dimension.name, next(shown, dimension.unit), 1 / scales[letter])
    return affine, replace(about, length_unit=unit, coordinates=(*coordinates.values(),), notes=(*about.notes, *notes))


def _scales(
    dimensions: Mapping[str, Dimension], places: Mapping[str, NDArray[np.float64]]
) -> tuple[dict[str, float], str, list[str]]:
    """Return the world's length for one unit of each axis, the world's unit, and notes on what had to be assumed."""

    def measure(dimension: Dimension) -> str | None:
        unit = "mm" if millimetres(dimension.unit) else dimension.unit.lower()
        is_angle = unit.startswith("deg") or (not unit and re.fullmatch("r?(lon|lat)|l.*itude", dimension.name))
        return None if dimension.holds not in (*"iuf",) else "°" if is_angle else unit

    measures = {letter: measure(each) for letter, each in dimensions.items()}
    scales = {letter: millimetres(each.unit) or 1.0 for letter, each in dimensions.items()}
    spans = {letter: float(np.ptp(each)) * scales[letter] for letter, each in places.items() if len(each) > 1}
    main = next((measures[letter] for letter in spans if measures[letter] is not None), None)
    alike = [letter for letter in spans if measures[letter] == main]
    unit, notes = "mm" if main == "mm" else "", list[str]()
    for letter in [each for each in spans if each not in alike]:
        name, other = dimensions[letter].name, dimensions[alike[0]].name
        if measures[letter] is None:
            scales[letter] = spans[alike[0]] / (len(places[alike[0]]) - 1)
            notes.append(SpacingNote(f"{name} has no coordinates, so the spacing of {other} is assumed"))
        else:
            scales[letter] *= RELATIVE_HEIGHT * max(spans[each] for each in alike) / spans[letter]
            notes.append(SpacingNote(f"{name} and {other} have unlike units, so {name} is not drawn to scale"))
            unit = ""
    if (vertical := dimensions.get("Z")) and _runs_down(vertical):
        scales["Z"] *= -1
    return scales, unit, notes


def _runs_down(dimension: Dimension) -> bool:
    by_kind = re.fullmatch(_PRESSURE, dimension.unit.lower()) or re.match("depth|pressure|plev", dimension.name.lower())
    return dimension.text("positive").lower() == "down" or bool(by_kind and not dimension.text("positive"))


def _seconds(dimension: Dimension) -> tuple[float, ...]:
    """Return `About.times`, which for dates count from the first."""
    if dimension.values is None or len(dimension.values) < 2 or dimension.holds not in (*"Mmiuf",):
        return ()
    unit, since, _ = dimension.unit.partition(" since ")
    values = dimension.values - dimension.values[0] if since or dimension.holds == "M" else dimension.values
    if values.dtype.kind == "m":
        seconds = values / np.timedelta64(1, "s")
    else:
        seconds = values.astype(float) * (*even_times(1, unit), np.nan, np.nan)[1]
    return tuple(seconds.tolist()) if np.isfinite(seconds).all() and (np.diff(seconds) > 0).all() else ()
