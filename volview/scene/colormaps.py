"""Colour maps by name, and decoding their sRGB."""

import logging
import re
import warnings
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError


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
        raise VolviewError(
            f"there is no colour map {name!r}; try gray, viridis, inferno, bone, hot or #rrggbb"
        ) from None


def linear_from_srgb(color: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return sRGB values from 0 to 1 decoded to linear light."""
    return np.where(color <= 0.04045, color / 12.92, ((color + 0.055) / 1.055) ** 2.4)
