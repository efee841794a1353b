"""What a layer's colour bar shows, for volview's own and for matplotlib's."""

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.fitting.thresholds import clear_span
from volview.fitting.windows import colors_in_window, window_of
from volview.modes import MODES, SLICE_MODE, Mode
from volview.scene.layer import Layer
from volview.scene.scene import Scene
from volview.scene.transfer import TransferFunction
from volview.volume.scales import Scale

if TYPE_CHECKING:
    from matplotlib.cm import ScalarMappable

MOST_COLOR_BARS = 3
MAPPABLE_ROWS = 1024


class ColorScale(NamedTuple):
    """The values along a colour bar, their RGBA bytes from high to low, and the thresholds that lie among them."""

    scale: Scale
    colors: bytes
    thresholds: tuple[float, ...]


def with_color_bars(scene: Scene) -> list[Layer]:
    """Return the layers that get a colour bar: channels and overlays, topmost first, or else the scan."""
    shown = [layer for layer in scene.layers if isinstance(layer, Layer) and layer.visible]
    barred = [layer for place, layer in enumerate(shown) if place or layer.additive] or shown
    return [layer for layer in barred[::-1] if layer.volume.about.kind != "rgb"][:MOST_COLOR_BARS]


def mode_of_colors(scene: Scene, layer: Layer) -> Mode:
    """Return the mode whose colours one of a scene's layers has."""
    return SLICE_MODE if scene.is_tint(layer) else scene.mode


def color_scale(layer: Layer, mode: Mode, rows: int) -> ColorScale:
    """Return `rows` of a layer's colours: of its window in a projection, else of its transfer function."""
    is_integral = MODES[mode].reduction == "integral"  # which has none of the thresholds of the values
    clear = None if is_integral else clear_span(layer)
    if MODES[mode].is_projection:
        scale = Scale(*window_of(layer, mode), layer.logarithmic)
        values, (stops, *channels) = scale.spread(rows)[::-1], colors_in_window(layer, mode).T
        shows = (values <= clear[0]) | (values >= clear[1]) if clear else np.ones(rows)
        colors = _bytes(np.column_stack([*(np.interp(values, stops, channel) for channel in channels), shows]))
    else:
        scale, colors = _transfer_colors(layer.transfer.cleared(clear), rows, layer.logarithmic)
    return ColorScale(scale, colors, tuple(at for at in clear or () if scale.low <= at <= scale.high))


def mappable_of(layer: Layer, mode: Mode) -> "ScalarMappable":
    """Return a layer's colours in a mode, as matplotlib's `colorbar` takes them."""
    from matplotlib import cm, colors

    if mode not in MODES:
        raise VolviewError(f"mode must be one of {', '.join(MODES)}, not {mode!r}")
    if layer.volume.about.kind == "rgb":
        raise VolviewError("voxels that have colours of their own have no colour bar")
    scale, rows, _ = color_scale(layer, mode, MAPPABLE_ROWS)
    norm = (colors.LogNorm if scale.is_logarithmic else colors.Normalize)(scale.low, scale.high)
    return cm.ScalarMappable(norm, colors.ListedColormap(np.frombuffer(rows, np.uint8).reshape(-1, 4)[::-1] / 255))


def mappable_in(scene: Scene, number: int | None) -> "ScalarMappable":
    """Return the colours of a scene's layer, which by default is the first to get a colour bar."""
    layers = with_color_bars(scene) if number is None else scene.layers[number:]
    if not (layers and isinstance(layer := layers[0], Layer)):
        raise VolviewError("no layer has a colour bar" if number is None else f"there is no layer {number} of values")
    return mappable_of(layer, mode_of_colors(scene, layer))


@lru_cache(16)
def _transfer_colors(transfer: TransferFunction, rows: int, is_logarithmic: bool) -> tuple[Scale, bytes]:
    """Return the range of visible values, and its RGBA bytes from high to low.

    Faint colours are shown opaque, as they add up along a ray.
    """
    values, *_, opacity = np.array(transfer.points).T
    seen = np.flatnonzero(opacity) if opacity.any() else np.arange(len(values))
    low, high = values[max(seen[0] - 1, 0)], values[min(seen[-1] + 1, len(values) - 1)]
    if low == high:
        low, high = low - (abs(low) or 1), high + (abs(high) or 1)
    scale = Scale(float(low), float(high), is_logarithmic and low > 0)
    rgba = transfer.rgba(scale.spread(rows)[::-1])
    rgba[:, 3] = rgba[:, 3] > 0
    return scale, _bytes(rgba)


def _bytes(fractions: NDArray[np.float64]) -> bytes:
    return np.rint(fractions * 255).astype(np.uint8).tobytes()
