"""Changes to a whole transfer function. Each returns a new one, and keeps all that it does not name."""

import numpy as np

from volview.errors import VolviewError
from volview.scene.colormaps import colormap
from volview.scene.curves import Curve, evaluated, joined, simplified, split
from volview.scene.transfer import TransferFunction

Color = tuple[float, float, float]


def active_span(transfer: TransferFunction) -> tuple[float, float]:
    """The values between which the opacity changes; if it never does, those of the first and last point."""
    opacity, _ = split(transfer)
    return float(opacity[0, 0]), float(opacity[-1, 0])


def middle(transfer: TransferFunction) -> float:
    """The mean of the values at which the opacity changes, weighted by how much it does."""
    values, *_, opacity = np.array(transfer.points).T
    changes = np.abs(np.diff(opacity))
    return float(np.average((values[1:] + values[:-1]) / 2, weights=changes) if changes.any() else values.mean())


def shifted(transfer: TransferFunction, by: float) -> TransferFunction:
    return rescaled(transfer, 1, by)


def stretched(transfer: TransferFunction, factor: float, about: float | None = None) -> TransferFunction:
    """Wider by `factor`, around the value `about` or else around its middle."""
    _check_positive(factor)
    return rescaled(transfer, factor, (middle(transfer) if about is None else about) * (1 - factor))


def denser(transfer: TransferFunction, factor: float) -> TransferFunction:
    """With the extinction of every value multiplied by `factor`."""
    _check_positive(factor)
    return transfer.replace(unit=transfer.unit / factor)


def with_peak(
    transfer: TransferFunction, value: float, reach: float, color: Color, opacity: float = 0.5
) -> TransferFunction:
    """With `opacity` laid over that at `value`, falling back to the function as it was at `reach` to either side."""
    _check_positive(reach)
    opacities, colors = split(transfer)
    low, high = value - reach, value + reach
    top = [[value, 1 - (1 - opacity) * (1 - evaluated(opacities, value)[0, 1])]]
    tint = [[value - reach / 2, *color], [value + reach / 2, *color]]
    return transfer.replace(points=joined(_spliced(opacities, low, top, high), _spliced(colors, low, tint, high)))


def with_colormap(transfer: TransferFunction, name: str, span: tuple[float, float] | None = None) -> TransferFunction:
    """Coloured by a named map, laid over `span` or else over the values where the opacity changes."""
    rows = colormap(name)
    stops = simplified(np.column_stack([np.linspace(*(span or active_span(transfer)), len(rows)), rows]), 0.015)
    return transfer.replace(points=joined(split(transfer)[0], stops))


def rescaled(transfer: TransferFunction, scale: float, offset: float) -> TransferFunction:
    return transfer.replace(
        points=[(value * scale + offset, *rest) for value, *rest in transfer.points],
        emission=[(value * scale + offset, strength) for value, strength in transfer.emission],
    )


def _spliced(curve: Curve, low: float, rows: list[list[float]], high: float) -> Curve:
    before, after = curve[curve[:, 0] < low], curve[curve[:, 0] > high]
    return np.vstack([before, evaluated(curve, low, "left"), rows, evaluated(curve, high), after])


def _check_positive(number: float) -> None:
    if not 0 < number < np.inf:
        raise VolviewError(f"expected a number above zero, not {number}")
