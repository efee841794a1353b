"""The iso-surfaces that a layer of values shows, in pictures and in meshes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from volview.fitting.thresholds import clear_span
from volview.scene.layer import Layer
from volview.scene.transfer import TransferFunction
from volview.volume.spans import is_dark_object
from volview.volume.statistics import statistics_of


class IsoSurface(NamedTuple):
    """One iso-surface.

    Attributes:
        level: The value on the surface.
        inside: 1 if the values that it encloses are above the level, and -1 if they are below.
    """

    level: float
    inside: int


def levels_of(layer: Layer) -> tuple[float, ...]:
    """Return the given levels, or else that at which the opacity first reaches half of its greatest.

    With the colour map `signed`, that default is taken on both sides of zero.
    """
    if layer.level is not None:
        return layer.level if isinstance(layer.level, tuple) else (layer.level,)
    level = layer.volume.voxels(layer.frame).derived.get(_DefaultLevelSpec(layer.transfer))
    return (-abs(level), abs(level)) if layer.colormap == "signed" else (level,)


@dataclass(frozen=True)
class _DefaultLevelSpec:
    """Builds the value at which a transfer function's opacity first reaches half of its greatest."""

    transfer: TransferFunction

    def build(self) -> float:
        values, *_, opacity = np.array(self.transfer.points).T
        dense = opacity >= opacity.max() / 2
        if not len(changes := np.flatnonzero(dense[1:] != dense[:-1])):
            return float(values.mean())
        pair = changes[0] + np.argsort(opacity[changes[0] :][:2])
        return float(np.interp(opacity.max() / 2, opacity[pair], values[pair]))


def _shown_levels(layer: Layer) -> list[float]:
    low, high = clear_span(layer) or (0, 0)
    return [
        level if not low < level < high else low if level < 0 and low > -np.inf else high for level in levels_of(layer)
    ]


def level_color(layer: Layer, level: float) -> tuple[float, ...]:
    """Return the sRGB colour and the opacity of the layer's surface at one of its levels."""
    given = dict(zip(_shown_levels(layer), layer.level_colors, strict=False)).get(level)
    return (*(given or layer.transfer.rgba(level)[:3].tolist()), 1.0 if layer.opacity is None else layer.opacity)[:4]


def level_colors_of(layer: Layer) -> list[tuple[float, ...]]:
    """Return `level_color` for each of `levels_of`."""
    return [level_color(layer, level) for level in _shown_levels(layer)]


def surfaces_of(layer: Layer) -> list[IsoSurface]:
    """Return the surfaces in rising order, each moved out of what the threshold makes clear."""
    data, levels = statistics_of(layer.volume, layer.frame), {*_shown_levels(layer)}
    has_two_sides = not data.is_ct and (data.is_signed or max(levels) > 0)

    middle = data.percentile(50)

    def is_below(level: float) -> bool:
        if data.background is not None:
            return level < data.background
        is_low_inside = layer.volume.about.kind == "level-set" or data.is_inverted or is_dark_object(data)
        return is_low_inside or (has_two_sides and level < min(0, middle))

    return [IsoSurface(level, -1 if is_below(level) else 1) for level in sorted(levels)]
