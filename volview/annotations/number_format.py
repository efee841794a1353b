"""The letters and numbers that annotations show."""

import math

import numpy as np
from numpy.typing import ArrayLike

from volview.volume.scales import Scale

OBLIQUE = math.sin(math.radians(15))  # a direction must lean further than this toward an axis to get its letter
_METRES = {"nm": 1e-9, "µm": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1.0}


def anatomical_letters(direction: ArrayLike) -> str:
    """Return the orientation letters of a unit vector in RAS, the main one first: "R", or "RA" if it leans forward."""
    along = np.asarray(direction, float)
    axes = [axis for axis in np.argsort(-abs(along).round(6), kind="stable") if abs(along[axis]) > OBLIQUE]
    return "".join(("RAS" if along[axis] > 0 else "LPI")[axis] for axis in axes)


def nice_number_below(limit: float) -> float:
    """Return the greatest of 1, 2 or 5 times a power of ten that is at most `limit`."""
    power = 10.0 ** math.floor(math.log10(limit) + 1e-9)
    return max(digit for digit in (1, 2, 5) if digit * power <= limit * (1 + 1e-8)) * power


def length_text(length: float, unit: str) -> str:
    """Return a length with its unit, which gets the metric prefix that fits."""
    if unit not in _METRES:
        return f"{length:g} {unit}".strip()
    metres = length * _METRES[unit]
    fitting = next((name for name in ("m", "mm", "µm") if metres >= 0.999 * _METRES[name]), "nm")
    return f"{metres / _METRES[fitting]:g} {fitting}"


def ticks(low: float, high: float, steps: float = 2.2) -> list[tuple[float, str]]:
    """Return round values in a range, each with its text. The range is 1 to 2.5 times `steps` of them long."""
    step = nice_number_below((high - low) / steps)
    values = [number * step for number in range(math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6) + 1)]
    # Enough digits to tell the ticks of a narrow range apart.
    digits = max(6, math.ceil(math.log10(max(abs(low), abs(high)) / step)) + 1)
    return [(value, number_text(value, digits)) for value in values]


def ticks_on(scale: Scale) -> list[tuple[float, str]]:
    """Return round values on a scale, each with its text. Over several decades, they are powers of ten."""
    powers = scale.powers_of_ten(7) if scale.is_logarithmic else []
    return [(power, number_text(power, 6)) for power in powers] if len(powers) > 1 else ticks(scale.low, scale.high)


def end_marks(scale: Scale) -> list[tuple[float, str]]:
    """Return the two ends of a scale, each with a text that is right to a hundredth of the range."""
    ends = scale.low, scale.high
    if scale.is_logarithmic and scale.high > 2 * scale.low:
        return [(end, number_text(float(f"{end:.2g}"), 6)) for end in ends]
    places = 2 - math.floor(math.log10(scale.high - scale.low))
    rounded = [round(end, max(places, 0) if abs(end) < 1e6 else places) + 0.0 for end in ends]
    return [(end, number_text(shown, 6 + max(places, 0))) for end, shown in zip(ends, rounded, strict=True)]


def window_text(window: tuple[float, float], unit: str, *, as_width_and_level: bool) -> str:
    """Return a window as "W: 400  L: 40" or as "0 to 5 SUV", right to a hundredth of its width."""
    low, high = window
    if not as_width_and_level:
        return f"{' to '.join(text for _, text in end_marks(Scale(low, high)))} {unit}".strip()
    places = max(2 - math.floor(math.log10(high - low)), 0)
    width, level = (number_text(round(each, places) + 0.0, 6 + places) for each in (high - low, (low + high) / 2))
    return f"W: {width}  L: {level}"


def number_text(value: float, digits: int) -> str:
    """Return a number with `digits` significant digits and a typographic minus sign."""
    return f"{value:.{digits}g}".replace("-", "\N{MINUS SIGN}", value < 0)
