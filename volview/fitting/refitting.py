"""Carrying a look and its regions over from one scan to another."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewWarning
from volview.scene.layer import Layer
from volview.scene.regions import Box, Plane
from volview.scene.transfer_edits import rescaled

Span = tuple[float, float]
Bounds = NDArray[np.float64]  # the lowest and the highest corner of a box in the world


def stretched_layer(layer: Layer, old: Span, new: Span, larger: float) -> Layer:
    """Return the layer with its look moved from the `old` values to the `new`, for a scan `larger` times as large."""
    gain = (new[1] - new[0]) / (old[1] - old[0])
    offset = new[0] - old[0] * gain
    transfer = rescaled(layer.transfer, gain, offset).replace(
        gradient_opacity=[(slope * gain / larger, factor) for slope, factor in layer.transfer.gradient_opacity],
        unit=layer.transfer.unit * larger,
    )
    level = None if layer.level is None else np.multiply(layer.level, gain) + offset
    window = layer.window and tuple(end * gain + offset for end in layer.window)
    return layer.replace(transfer=transfer, level=level, window=window)


def moved_regions(regions: dict[str, Any], old: Bounds | None, new: Bounds) -> dict[str, Any]:
    """Return those of the fields `regions` that carry over from a scan with the bounds `old` to one with `new`.

    Planes and boxes keep their place relative to the bounds. Other regions, such as cuts, follow one anatomy, so they
    carry over only between equal bounds. A warning names what is left out.
    """
    regions = {name: value for name, value in regions.items() if value}
    if old is None:
        if regions:
            _warn("the template does not say how large its scan was, so its planes, crop and cuts are left out")
        return {}
    if np.allclose(old, new, rtol=0, atol=1e-4 * np.ptp(old, axis=0).max()):
        return regions
    moved: dict[str, Any] = {}
    gain = np.ptp(new, axis=0) / np.ptp(old, axis=0)
    for name, value in regions.items():
        if isinstance(value, Box):
            size = value.size * np.linalg.norm(value.axes * gain, axis=1)
            moved[name] = value.replace(center=new[0] + (value.center - old[0]) * gain, size=size)
        elif isinstance(value, tuple) and all(isinstance(each, Plane) for each in value):
            moved[name] = [plane.replace(point=new[0] + (plane.point - old[0]) * gain) for plane in value]
        else:
            warn_left_out(name)
    return moved


def warn_left_out(name: str) -> None:
    """Warn that a template's field, such as its masks, does not carry over to another scan."""
    name = "oblique slices" if name == "oblique" else name
    _warn(f"the template's {name} belong to its own scan, and are left out")


def _warn(message: str) -> None:
    warnings.warn(message, VolviewWarning, stacklevel=1)
