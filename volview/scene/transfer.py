"""How values become colour and opacity."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import AfterValidator, Field

from volview.scene.model import Amount, Fraction, FromArray, Length, Number, Part

MAX_OPACITY = 0.999
MAX_POINTS = 65536
MAX_GRADIENT_POINTS = 16


def _in_order(points: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(sorted(points, key=lambda point: point[0]))


Ordered = AfterValidator(_in_order)
ControlPoint = Annotated[tuple[Number, Fraction, Fraction, Fraction, Fraction], FromArray]


class TransferFunction(Part):
    """Linear between its points and constant outside them. Two points at one value make a step."""

    points: Annotated[tuple[ControlPoint, ...], Field(min_length=1, max_length=MAX_POINTS), FromArray, Ordered]
    """Rows of (value, r, g, b, opacity), with sRGB colours."""
    unit: Length = 1.0
    """The length over which an opacity holds."""
    gradient_opacity: Annotated[
        tuple[tuple[Number, Fraction], ...], Field(max_length=MAX_GRADIENT_POINTS), FromArray, Ordered
    ] = ()
    """Rows of (gradient magnitude in values per length, factor on the opacity)."""
    emission: Annotated[tuple[tuple[Number, Amount], ...], Field(max_length=MAX_POINTS), FromArray, Ordered] = ()
    """Rows of (value, strength): matter glows in its own colour times the strength."""

    def rgba(self, values: ArrayLike) -> NDArray[np.float64]:
        at, *channels = np.array(self.points).T
        return np.stack([np.interp(np.asarray(values, float), at, channel) for channel in channels], axis=-1)

    def extinction(self, values: ArrayLike) -> NDArray[np.float64]:
        """Per length of the world."""
        at, *_, opacity = np.array(self.points).T
        capped = np.minimum(np.interp(np.asarray(values, float), at, opacity), MAX_OPACITY)
        return np.asarray(-np.log1p(-capped) / self.unit)

    def glow(self, values: ArrayLike) -> NDArray[np.float64]:
        at, strength = np.array(self.emission or [(0, 0)], float).T
        return np.asarray(np.interp(np.asarray(values, float), at, strength))

    def thresholded(self, threshold: float | None) -> "TransferFunction":
        """Clear where values are nearer to zero than `threshold`."""
        if not threshold:
            return self
        (*low, low_opacity), (*high, high_opacity) = self.rgba([-threshold, threshold])
        gap = [
            (-threshold, *low, low_opacity),
            (-threshold, *low, 0),
            (threshold, *high, 0),
            (threshold, *high, high_opacity),
        ]
        return self.replace(points=[*(point for point in self.points if abs(point[0]) > threshold), *gap])
