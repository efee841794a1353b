"""Colour maps by name, and decoding their sRGB."""

import logging
import re
import reprlib
import sys
import warnings
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from volview.errors import VolviewError, VolviewWarning
from volview.mistakes import suggestion
from volview.scene.colors import rgba_of

MOST_STOPS = 256
SAME_COLOR = 0.02  # the difference in sRGB up to which a colour map is taken for the one that has its name


@lru_cache(32)
def colormap(name: str) -> NDArray[np.float64]:
    """Return a colour map as evenly spaced sRGB rows, which must not be changed.

    Args:
        name: "signed", or a name from the cmap package, such as "viridis" or "gray_r". One colour, as
            "#rrggbb", is a ramp from black, and several with spaces between them are evenly spaced stops.
    """
    if name == "gray":  # the default does not wait for the catalogue
        return np.array([[0.0, 0, 0], [1, 1, 1]])
    if name == "signed":  # bright at both ends, so that it reads over a gray scan
        return np.array([[0.6, 0.95, 1], [0.1, 0.4, 1], [0.25, 0.22, 0.3], [1, 0.2, 0.05], [1, 0.95, 0.4]])
    if re.fullmatch(r"#[0-9a-fA-F]{6}( #[0-9a-fA-F]{6})*", name):
        stops = np.frombuffer(bytes.fromhex(name.replace("#", "")), np.uint8).reshape(-1, 3) / 255
        return stops if len(stops) > 1 else stops * [[0], [1]]
    import cmap

    logging.getLogger("cmap").setLevel(logging.ERROR)  # it logs, or warns, that several collections have a name
    try:
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(cmap.Colormap(name)(np.linspace(0, 1, 64)), float)[:, :3]
    except ValueError:
        names = [*cmap.Catalog().unique_keys(prefer_short_names=True, normalized_names=True), "signed"]
        way = suggestion(name, names) or "; try gray, viridis, inferno, bone, hot or #rrggbb"
        raise VolviewError(f"there is no colour map {name!r}{way}") from None


def colormap_name(given: Any) -> str:
    """Return the text by which `colormap` knows a colour map, so that a scene file needs no other library to open.

    Args:
        given: A name that `colormap` takes or that is registered with matplotlib; a `Colormap`, or another function
            from fractions to colours; a list of colours, which are evenly spaced stops; or one, for a ramp from black.
    """
    if isinstance(given, str):
        try:
            colormap(given)
        except VolviewError:
            registered = getattr(sys.modules.get("matplotlib"), "colormaps", {})
            if given in registered:
                return colormap_name(registered[given])
            with suppress(VolviewError):
                return _in_hex([rgba_of(given)])
            raise
        return given
    if callable(given):
        rows = np.asarray(given((np.arange(MOST_STOPS) + 0.5) / MOST_STOPS), float)
        with suppress(VolviewError):
            own = colormap(name := str(getattr(given, "name", "?")))
            if (rows[:, 3:] == 1).all() and abs(_resampled(own, MOST_STOPS) - rows[:, :3]).max() < SAME_COLOR:
                return name
        return _in_hex(rows)
    with suppress(VolviewError):
        return _in_hex([rgba_of(given)])
    if not (isinstance(given, list | tuple | np.ndarray) and len(given)):
        raise VolviewError(f"a colour map is a name, a Colormap or a list of colours, not {reprlib.repr(given)}")
    return _in_hex([rgba_of(each) for each in given])


def _resampled(rows: NDArray[np.float64], count: int) -> NDArray[np.float64]:
    places, stops = np.linspace(0, 1, count), np.linspace(0, 1, len(rows))
    return np.column_stack([np.interp(places, stops, channel) for channel in rows.T])


def _in_hex(colors: ArrayLike) -> str:
    rows = np.asarray(colors, float)
    if (rows[:, 3:] < 1).any():
        note = "the colour map's own opacities are not used; `opacity` and `threshold` make a layer clear"
        warnings.warn(note, VolviewWarning, stacklevel=2)
    rows = _resampled(rows, MOST_STOPS) if len(rows) > MOST_STOPS else rows
    return " ".join(f"#{bytes(row).hex()}" for row in np.rint(rows[:, :3] * 255).clip(0, 255).astype(np.uint8))


def linear_from_srgb(color: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return sRGB values from 0 to 1 decoded to linear light."""
    return np.where(color <= 0.04045, color / 12.92, ((color + 0.055) / 1.055) ** 2.4)
