"""Colours, written as matplotlib takes them. It is not imported for that."""

import re
import sys
from contextlib import suppress
from numbers import Real
from typing import Annotated, Any

from pydantic import BeforeValidator

from volview.errors import VolviewError
from volview.scene.model import Fraction

COLOR_FORMS = "a name, #rrggbb, #rrggbbaa, or 3 or 4 numbers from 0 to 1"
_LETTERS = {
    "b": (0, 0, 1), "g": (0, 0.5, 0), "r": (1, 0, 0), "c": (0, 0.75, 0.75), "m": (0.75, 0, 0.75), "y": (0.75, 0.75, 0),
    "k": (0, 0, 0), "w": (1, 1, 1), "none": (0, 0, 0, 0), "transparent": (0, 0, 0, 0),
}  # fmt: skip
_TABLEAU = {
    "tab:blue": "#1f77b4", "tab:orange": "#ff7f0e", "tab:green": "#2ca02c", "tab:red": "#d62728",
    "tab:purple": "#9467bd", "tab:brown": "#8c564b", "tab:pink": "#e377c2", "tab:gray": "#7f7f7f",
    "tab:olive": "#bcbd22", "tab:cyan": "#17becf",
}  # fmt: skip


def rgb_or_rgba(color: Any) -> tuple[float, ...]:
    """Return a colour's sRGB from 0 to 1, and its opacity if it states one.

    Args:
        color: A CSS name, "#rgb", "#rrggbb" or either with an opacity, a letter such as "k", "C0", "tab:blue", a grey
            such as "0.5", "none", 3 or 4 numbers, or a pair of a colour and an opacity.
    """
    given = color.tolist() if hasattr(color, "tolist") else color
    if isinstance(given, list | tuple) and len(given) == 2 and not isinstance(given[0], Real):
        given = *rgb_or_rgba(given[0])[:3], given[1]
    channels = _named(given.strip()) if isinstance(given, str) else given
    is_sized = isinstance(channels, list | tuple) and len(channels) in (3, 4)
    if not (is_sized and all(isinstance(each, Real) and 0 <= float(each) <= 1 for each in channels)):
        raise VolviewError(f"{color!r} is not a colour; give {COLOR_FORMS}")
    return tuple(map(float, channels))


def rgba_of(color: Any, opacity: float = 1.0) -> tuple[float, float, float, float]:
    """Return the sRGB and the opacity of anything that `rgb_or_rgba` takes, with `opacity` if it states none."""
    red, green, blue, alpha, *_ = *rgb_or_rgba(color), opacity
    return red, green, blue, alpha


def _named(name: str) -> Any:
    from PIL import ImageColor

    is_cycled = re.fullmatch(r"C[0-9]{1,9}", name)
    # A script that has loaded matplotlib means the cycle of its own style, and may use the names of xkcd.
    if (is_cycled or name.startswith("xkcd:")) and (theirs := sys.modules.get("matplotlib.colors")):
        return theirs.to_rgb(name) if theirs.is_color_like(name) else None
    if is_cycled:
        name = [*_TABLEAU][int(name[1:]) % len(_TABLEAU)]
    name = name.lower().replace("tab:grey", "tab:gray")
    with suppress(ValueError):
        return (float(name),) * 3
    with suppress(ValueError):
        return _LETTERS.get(name) or [channel / 255 for channel in ImageColor.getrgb(_TABLEAU.get(name, name))]
    return None


def as_color(color: Any, opacity: float = 1.0) -> tuple[float, float, float, float]:
    """Return `rgba_of` for a field's validator, whose error pydantic then gives the field's name."""
    try:
        return rgba_of(color, opacity)
    except VolviewError as error:
        raise ValueError(str(error)) from None


Rgba = Annotated[tuple[Fraction, Fraction, Fraction, Fraction], BeforeValidator(lambda color: as_color(color))]
Rgb = Annotated[tuple[Fraction, Fraction, Fraction], BeforeValidator(lambda color: as_color(color)[:3])]
