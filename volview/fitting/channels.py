"""The look of fluorescence: each channel glows in its own colour on black, and channels add up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.choices import CHANNEL_COLORS
from volview.scene.colormaps import colormap as colors_of
from volview.scene.layer import BaseLayer, Layer
from volview.scene.presets import UNITS_ACROSS
from volview.scene.transfer import TransferFunction
from volview.scene.transfer_edits import with_colormap
from volview.volume import StreamedVoxels, Volume, Voxels
from volview.volume.statistics import Statistics, statistics_of

Span = tuple[float, float]
LARGEST_VOXEL_MM = 0.05  # of a microscope
LEAST_USED = 0.1  # the share of a stated window that the values must reach; programs write the type's whole range
# For the modes that show matter: places in the window, the places in the colour map that they take, and opacities.
_MATTER = ((0.12, 0.5, 0), (0.3, 0.7, 0.06), (0.6, 0.9, 0.3), (1, 1, 0.6))


def is_fluorescence(volume: Volume, frame: int = 0) -> bool:
    """Return whether a frame is stated to be a fluorescence channel, or is a stack of pictures that looks like one."""
    about, voxels = volume.about, volume.voxels(frame)
    if about.channel:
        return not about.channel.is_transmitted
    if not about.pages or about.kind != "scalar" or about.modality or about.units or about.inverted:
        return False
    if about.length_unit and volume.spacing.min() > LARGEST_VOXEL_MM:
        return False
    data = statistics_of(volume, frame)
    return not (data.is_ct or data.is_signed) and data.derived.get(_ShotNoiseSpec(), data, voxels)


@dataclass(frozen=True)
class _ShotNoiseSpec:
    """Builds whether few bright things lie on a dark ground, and are noisier than it, as counted photons are.

    The noise of CT, MR and electron microscopy hardly grows with the value. Their texture may, but it is not white: it
    differs far more between pixels that are two apart than between neighbours.
    """

    def build(self, data: Statistics, voxels: Voxels) -> bool:
        dark, bright = data.percentile(10), data.percentile(99.9)
        is_bright, is_dark = data.values > dark + 0.3 * (bright - dark), data.values <= data.percentile(30)
        if not (is_bright.sum() >= 100 and is_bright.mean() < 0.5 and min(voxels.shape[:2]) > 8):
            return False
        (near, far), (ground, _) = (_roughness(voxels, data.indices[each]) for each in (is_bright, is_dark))
        # Without noise in the ground, it may have been masked away, and only the whiteness speaks.
        return bool(near > 1.8 * ground and far < (1.6 if ground else 1.25) * near)


def _roughness(voxels: Voxels, places: NDArray[Any]) -> Span:
    """Return the median mixed difference within slices around some voxels, over one pixel and over two."""
    places = places.astype(np.int64)
    if isinstance(voxels, StreamedVoxels):
        patches = np.array([*voxels.patches(places, 24, 6)], float)
    else:
        around = np.moveaxis(np.indices((3, 3, 1)), 0, -1) - (1, 1, 0)
        patches = voxels.at(places[:: len(places) // 4000 + 1, None, None, None] + around).astype(float)

    def over(step: int) -> float:
        along = patches[:, step:] - patches[:, :-step]
        return float(np.median(abs(along[:, :, step:] - along[:, :, :-step])))

    return over(1), over(2)


def channel_look(volume: Volume, frame: int = 0, colormap: str = "", window: Span | None = None) -> dict[str, Any]:
    """Return the fields of a `Layer` for a channel, by default in the file's colours and range."""
    channel, data = volume.about.channel, statistics_of(volume, frame)
    colormap = colormap or (channel.colormap if channel else CHANNEL_COLORS["green"])
    low, high = window = window or _window(volume, data)
    colors = colors_of(colormap)
    stops = np.linspace(0, 1, len(colors))
    points = [
        (low + place * (high - low), *(np.interp(shade, stops, each) for each in colors.T), opacity)
        for place, shade, opacity in _MATTER
    ]
    return {
        "transfer": TransferFunction(points=points, unit=data.extent / UNITS_ACROSS),
        "level": low + 0.3 * (high - low),
        "window": window,
        "colormap": colormap,
        "additive": True,
        "ambient": 0.5,
        "diffuse": 0.6,
        "specular": 0.1,
    }


def told_apart(layer: Layer, others: Sequence[BaseLayer]) -> Layer:
    """Return a channel in a colour of its own, if its file states none and one of the `others` has the same."""
    taken = {each.colormap for each in others if isinstance(each, Layer) and each.additive}
    spare = [color for color in CHANNEL_COLORS.values() if color not in taken]
    if not (layer.additive and layer.colormap in taken and spare) or layer.volume.about.channel:
        return layer
    return layer.replace(colormap=spare[0], transfer=with_colormap(layer.transfer, spare[0], layer.window))


def _window(volume: Volume, data: Statistics) -> Span:
    """Return the file's range if the values use it, or else one from the ground to nearly the brightest."""
    channel = volume.about.channel
    if channel and channel.window:
        low, high = channel.window
        if data.lowest < high and data.highest > low + LEAST_USED * (high - low):
            return channel.window
    if channel and channel.is_transmitted:
        low, high = data.percentile(0.1), data.percentile(99.9)
    else:
        quiet, middle, top = data.percentile(2), data.percentile(30), data.percentile(99.99)
        # A projection takes the peaks of a ground's noise, so black lies above its middle. A dense stain has no ground.
        low = 2 * middle - quiet if middle - quiet < 0.1 * (top - quiet) else quiet
        high = data.percentile(99.5, above=low + 0.1 * (top - low))
    return (low, high) if high > low else (data.lowest, max(data.highest, data.lowest + 1))
