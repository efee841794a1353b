"""The window through which slices and projections show values."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from volview.fitting.attenuation import Attenuation
from volview.fitting.thresholds import clear_span
from volview.modes import MODES, SLICE_MODE, Mode, ModeSpec
from volview.scene.colormaps import colormap
from volview.scene.curves import evaluated
from volview.scene.layer import Layer
from volview.volume.scales import Scale
from volview.volume.spans import positive_span, uptake_span
from volview.volume.statistics import AIR_HU, Statistics, statistics_of

_WIDTHS_AND_LEVELS = {
    "brain": (80, 40),
    "soft tissue": (400, 40),
    "liver": (150, 90),
    "lung": (1500, -600),
    "bone": (1500, 300),
    "vessels": (900, 250),
}
_FINE_STOPS = np.linspace(0, 1, 129)
CT_WINDOWS = {name: (level - width / 2, level + width / 2) for name, (width, level) in _WIDTHS_AND_LEVELS.items()}
INTEGRAL_RANGE = 1000  # from the faint end of a radiograph's logarithmic window to the bright one
LEAST_SOFT_SHARE = 0.25  # of all that is not air or lung, in the CT of a body


def window_of(layer: Layer, mode: Mode) -> tuple[float, float]:
    """Return the layer's window, or else one that suits the mode and the data. Slices prefer the file's."""
    if given := given_window(layer, mode):
        return given
    data = statistics_of(layer.volume, layer.frame)
    if MODES[mode].reduction == "integral":
        return _integral_window(layer, data)
    if layer.logarithmic:
        return positive_span(data)
    if MODES[mode].is_slice:
        low, high = _tissue_window(layer, data) or plain_slice_window(layer, data)
        # The signed map changes its hue in the middle, which a file's window would move away from zero.
        return (-max(-low, high), max(-low, high)) if layer.colormap == "signed" and data.is_signed else (low, high)
    low, high = sorted(data.span_by(partial(fitted_window, layer, mode)))
    return low, high


def given_window(layer: Layer, mode: Mode) -> tuple[float, float] | None:
    """Return the window that the layer itself has for a mode, if any."""
    window: tuple[float, float] | None = getattr(layer, MODES[mode].window_field)
    return window


def colors_in_window(layer: Layer, mode: Mode) -> NDArray[np.float64]:
    """Return read-only rows of a value and its sRGB colour in a slice or projection. Between them it is linear."""
    about = layer.volume.about
    curve = about.window_curve if follows_window_curve(layer, mode) else ()
    spec = _ColorsSpec(layer.colormap, about.inverted, Scale(*window_of(layer, mode), layer.logarithmic), curve)
    return layer.volume.voxels(layer.frame).derived.get(spec)


@dataclass(frozen=True)
class _ColorsSpec:
    """A colour map laid over a window, or over a file's window curve if there is one."""

    colormap: str
    is_reversed: bool
    window: Scale
    curve: tuple[tuple[float, float], ...]

    def build(self) -> NDArray[np.float64]:
        colors = colormap(self.colormap)[:: -1 if self.is_reversed else 1]
        if self.curve:
            stops, (values, shades) = np.linspace(0, 1, len(colors)), np.transpose(self.curve)
            values = np.union1d(values, np.interp(stops, np.maximum.accumulate(shades), values))
            shades = np.interp(values, *np.transpose(self.curve))
            rows = np.column_stack([values, *(np.interp(shades, stops, channel) for channel in colors.T)])
        else:
            if self.window.is_logarithmic:  # so that the straight pieces between the rows follow the logarithm
                colors = evaluated(np.column_stack([np.linspace(0, 1, len(colors)), colors]), _FINE_STOPS)[:, 1:]
            rows = np.column_stack([self.window.spread(len(colors)), colors])
        rows.flags.writeable = False
        return rows


def follows_window_curve(layer: Layer, mode: Mode) -> bool:
    """Return whether the layer is shown through its file's own window, and that is not linear."""
    about = layer.volume.about
    return bool(about.window_curve) and window_of(layer, mode) == about.window


def plain_slice_window(layer: Layer, data: Statistics) -> tuple[float, float]:
    """Return the file's window for slices, or else one that spans the values."""
    return _stated_window(layer, data) or fitted_window(layer, SLICE_MODE, data)


def _tissue_window(layer: Layer, data: Statistics) -> tuple[float, float] | None:
    """Return the soft-tissue window for the CT of a body, unless its file has chosen another.

    A window from air to the densest bone is no choice: converters write the range of the values there.
    """
    if not data.is_ct or layer.colormap == "signed":
        return None
    stated, (low, high) = _stated_window(layer, data), CT_WINDOWS["soft tissue"]
    if stated and not (stated[0] <= AIR_HU and stated[1] >= data.percentile(99.9)):
        return None
    solid, soft, hard = np.searchsorted(data.sorted_values, [AIR_HU / 2, low, high])
    return (low, high) if hard - soft > LEAST_SOFT_SHARE * (len(data.sorted_values) - solid) else None


def _stated_window(layer: Layer, data: Statistics) -> tuple[float, float] | None:
    """Return the file's window if it overlaps the values. Some programs copy it from another scan."""
    stated = layer.volume.about.window
    return stated if stated and max(stated[0], data.lowest) < min(stated[1], data.highest) else None


def fitted_window(layer: Layer, mode: Mode, data: Statistics) -> tuple[float, float]:
    """Return the window that suits a mode for the layer's statistics `data`, taking high values as the dense ones."""
    is_uptake = layer.volume.about.modality in ("PT", "NM")
    spec = _WindowSpec(MODES[mode], layer.colormap == "signed", is_uptake, layer.volume.frame_shape(layer.frame))
    return data.derived.get(spec, data)


@dataclass(frozen=True)
class _WindowSpec:
    """What a fitted window depends on besides the statistics."""

    mode: ModeSpec
    has_signed_colormap: bool
    is_uptake: bool
    shape: tuple[int, int, int]

    def build(self, data: Statistics) -> tuple[float, float]:
        reduction = self.mode.reduction
        if data.is_signed and reduction != "mean" and self.has_signed_colormap:
            return -max(-data.lowest, data.highest), max(-data.lowest, data.highest)
        background = np.inf if data.background is None else data.background
        low = AIR_HU if data.is_ct else min(data.percentile(0.1), background)
        if reduction == "mean":
            high = low + float(np.median(_brightest_means(data, low, self.shape)))
        elif self.is_uptake and reduction != "min":
            high = uptake_span(data)[1]
        elif self.mode.is_slice:
            high = data.percentile(99.9) if data.percentile(99.9) > low else data.highest
        elif data.is_ct:
            low, high = (-100.0, 1500.0) if reduction == "max" else (AIR_HU, 100.0)
        else:
            above = low + 0.01 * (data.percentile(99.9) - low)
            high = data.percentile(99.99 if reduction == "max" else 75, above)
        # Constant data is white, or black if it is zero.
        return (low, high) if high > low else (low - abs(low), low + (low == 0))


def _integral_window(layer: Layer, data: Statistics) -> tuple[float, float]:
    """Return the window from no attenuation to nearly the most along the scan's middling axis."""
    shape, (_, vacuum, per_value) = layer.volume.frame_shape(layer.frame), Attenuation.of(is_ct=data.is_ct)
    sides = np.linalg.norm(layer.affine[:3, :3], axis=0) * shape
    high = (
        float(np.median(data.derived.get(_MeansSpec(vacuum, shape, clear_span(layer)), data) * sides)) * per_value or 1
    )
    return high / INTEGRAL_RANGE if layer.logarithmic else -high if layer.colormap == "signed" else 0, high


@dataclass(frozen=True)
class _MeansSpec:
    """Builds `_brightest_means`, of the values outside the span that a threshold makes `clear`."""

    floor: float
    shape: tuple[int, int, int]
    clear: tuple[float, float] | None

    def build(self, data: Statistics) -> NDArray[np.float64]:
        low, high = self.clear or (0, 0)
        values = np.where((data.values > low) & (data.values < high), self.floor, data.values)
        return _brightest_means(
            Statistics(data.indices, values, data.extent, data.background, data.is_ct), self.floor, self.shape
        )


def _brightest_means(data: Statistics, floor: float, shape: tuple[int, int, int]) -> NDArray[np.float64]:
    """Return for each axis nearly the greatest mean by which any line of voxels along it exceeds `floor`."""
    means = np.zeros(3)
    for axis in range(3 if len(data.values) else 0):
        line = lines_along(data, axis)
        sums = np.bincount(line, np.maximum(data.values - floor, 0))
        # A sparse grid's statistics leave out the background, which a ray does not.
        means[axis] = np.percentile(sums / (np.bincount(line) if data.background is None else shape[axis]), 99.8)
    return means


def lines_along(data: Statistics, axis: int) -> NDArray[np.intp]:
    """Return for each sampled voxel the number of the line along `axis` that it lies on."""
    first, second = np.delete(data.indices, axis, axis=1).T.astype(np.int64)
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]
