"""Between a plot's numbers and its pixels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from qtpy.QtCore import QRectF

Floats = NDArray[np.float64]
FINE_POWER = 3


@dataclass(frozen=True)
class Axes:
    """Values from `low` to `high` run across `area`, and fractions from 0 to 1 up it."""

    area: QRectF
    low: float
    high: float
    power: float  # a fraction is its height to this power

    @property
    def per_pixel(self) -> float:
        return (self.high - self.low) / self.area.width()

    def x(self, values: ArrayLike) -> Floats:
        return np.asarray(self.area.left() + (np.asarray(values, float) - self.low) / self.per_pixel).clip(-1e6, 1e6)

    def y(self, fractions: ArrayLike) -> Floats:
        return np.asarray(self.area.bottom() - np.asarray(fractions, float) ** (1 / self.power) * self.area.height())

    def value(self, x: float) -> float:
        return self.low + (x - self.area.left()) * self.per_pixel

    def fraction(self, y: ArrayLike) -> Floats:
        return np.asarray(np.clip((self.area.bottom() - np.asarray(y, float)) / self.area.height(), 0, 1) ** self.power)

    def rounded(self, value: float) -> float:
        """Without the digits that are finer than a pixel."""
        return round(value, -int(np.floor(np.log10(self.per_pixel))))

    def value_ticks(self, gap: float) -> Floats:
        """Round values at least `gap` pixels apart."""
        least = gap * self.per_pixel
        step = next(step for step in 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10]) if step >= least)
        return np.asarray(step * np.arange(np.ceil(self.low / step), np.floor(self.high / step) + 1) + 0.0)

    def fraction_ticks(self) -> tuple[float, ...]:
        return (0, 0.25, 0.5, 0.75, 1) if self.power == 1 else (0, 0.01, 0.1, 0.4, 1)
