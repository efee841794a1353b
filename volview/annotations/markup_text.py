"""What markups are called, and their own measures in words."""

import math
from functools import lru_cache

from volview.scene.markups import Angle, Circle, Curve, Markup, Polygon, Ruler, Sphere


def markup_title(markup: Markup, number: int) -> str:
    """Return a markup's name, or else its kind and its place in the scene, counted from 1, such as "Ruler 2"."""
    return markup.name or f"{markup.kind.capitalize()} {number + 1}"


@lru_cache(1024)
def measure_text(markup: Markup, unit: str) -> str:
    """Return a markup's length, angle, area or diameter, or "" if it has none. `unit` is of length, and may be ""."""
    if isinstance(markup, Ruler | Curve):
        return _amount(markup.length, unit)
    if isinstance(markup, Angle):
        return "" if math.isnan(degrees := markup.degrees) else f"{degrees:.1f}°"
    if isinstance(markup, Polygon):
        return _amount(markup.area, unit, power=2)
    if isinstance(markup, Circle | Sphere):
        return f"Ø {_amount(2 * markup.radius, unit)}"
    return ""


def _amount(value: float, unit: str, power: int = 1) -> str:
    for larger, smaller in ("mm", "µm"), ("µm", "nm"):
        if unit == larger and 0 < value < 0.1**power:
            value, unit = value * 1000**power, smaller
    digits = f"{value:.1f}" if 10 <= value < 1000 else f"{value:.0f}" if 1000 <= value < 1e9 else f"{value:.3g}"
    return f"{digits} {unit}{'²' * (power == 2)}" if unit else digits
