"""What classifies a layer's values in each kind of mode, and which values rays may skip.

Each record here holds all that its table depends on besides the bricks, and builds that table.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from volview.fitting.attenuation import Attenuation
from volview.fitting.levels import IsoSurface, level_color, surfaces_of
from volview.fitting.thresholds import clear_span
from volview.fitting.windows import colors_in_window, window_of
from volview.modes import ModeSpec
from volview.rendering.device_scene.brickmap import DeviceBrickmap
from volview.rendering.device_scene.tables import Table, label_table, make_table, with_finishes, with_numbers
from volview.scene.label_layer import LabelLayer, LabelLooks
from volview.scene.layer import Layer
from volview.scene.scene import AnyLayer
from volview.scene.transfer import TransferFunction
from volview.volume.brickmap import Brickmap
from volview.volume.downsample import Reduction
from volview.volume.statistics import AIR_HU, statistics_of

OVERLAY_OPACITY = 0.75
OVERLAY_FADE = 0.25  # the part of its window over which an overlay without a threshold fades in
FAINT = 1e-6  # the opacity inside a translucent level, which rays cannot skip but which casts no shadow
Span = tuple[float, float]


class ValueRange(NamedTuple):
    """The few statistics of a frame that tables depend on, in its real values."""

    lowest: float
    highest: float
    is_ct: bool
    is_inverted: bool

    @classmethod
    def of(cls, layer: Layer) -> "ValueRange":
        data = statistics_of(layer.volume, layer.frame)
        return cls(data.lowest, data.highest, data.is_ct, data.is_inverted)

    def floor_element(self, brickmap: Brickmap) -> float:
        """Return the faintest element that a mean counts, which is also what it takes for parts that are cut away."""
        encoding = brickmap.encoding
        if self.is_ct:  # scanners fill what they did not scan with values far below air, often without saying so
            return max(encoding.lowest, float(brickmap.elements(AIR_HU)))
        low, high = brickmap.elements([self.lowest, self.highest])
        extreme, usual = (encoding.highest, high) if self.is_inverted else (encoding.lowest, low)
        return float(usual if abs(extreme - usual) > 16 * (high - low) > 0 else extreme)


@dataclass(frozen=True)
class TransferTableSpec:
    """A transfer function, with no opacity between the values `clear`. `length` is the kernels' unit in the world."""

    transfer: TransferFunction
    clear: Span | None
    length: float
    is_linear: bool

    def build(self, bricks: DeviceBrickmap) -> Table:
        return make_table(self.transfer, bricks.brickmap, self.length, self.clear, linear=self.is_linear)


@dataclass(frozen=True)
class LabelTableSpec:
    """The looks of labels. `unit` is the length, as kernels count it, over which their opacities hold.

    The labels `in_scan` are shown by a scan, through transfer functions of their own.
    """

    looks: LabelLooks
    in_scan: tuple[int, ...]
    unit: float
    is_linear: bool
    shows_finish: bool

    def build(self, bricks: DeviceBrickmap) -> Table:
        assert bricks.labels
        labels, finishes = bricks.labels.labels, self.looks.finishes(bricks.about) if self.shows_finish else {}
        table = label_table(self.looks.rgba(labels, bricks.about), self.unit, linear=self.is_linear)
        table = with_numbers(table, labels, self.in_scan)
        return with_finishes(table, [finishes.get(int(label)) for label in labels]) if finishes else table


@dataclass(frozen=True)
class LevelTableSpec:
    """Iso-surfaces, each with its sRGB colour and opacity. Only the light volume reads the opacity inside them."""

    surfaces: tuple[IsoSurface, ...]
    colors: tuple[tuple[float, ...], ...]
    values: ValueRange
    length: float
    is_capped: bool

    def build(self, bricks: DeviceBrickmap) -> Table:
        levels = [level for level, _ in self.surfaces]
        reach = min([(self.values.highest - self.values.lowest) / 256 or 1, *np.diff(levels) / 3])
        fills, points = [0.9 if opacity == 1 else FAINT for *_, opacity in self.colors], []
        for (level, inside), (*color, _), fill in zip(self.surfaces, self.colors, fills, strict=True):
            pairs = zip(self.surfaces, fills, strict=True)
            around = max(
                [0, *(each for (other, side), each in pairs if side == inside and inside * (level - other) > 0)]
            )
            opacities = around, max(around, fill / 1.8), max(around, fill)
            points += [(level + step * inside * reach, *color, each) for step, each in enumerate(opacities, -1)]
        table = make_table(TransferFunction(points=points, unit=self.length), _unbounded(bricks.brickmap), self.length)
        if len(levels) > 1 or bricks.empty_is_zero or self.is_capped:  # rays then skip only what is outside
            return table
        element = np.float32(bricks.brickmap.elements(levels[0]).clip(-1e37, 1e37))
        return _needing(table, float(np.nextafter(element, -np.inf)), float(np.nextafter(element, np.inf)))


@dataclass(frozen=True)
class WindowTableSpec:
    """A colour map in a window, for slices and projections.

    Attributes:
        colors: The bytes of float64 rows of a value and its sRGB colour.
        opacity: That of the layer over those under it.
        clear: The values between which a threshold hides all.
        fades_in: Whether the faint end of the window is clear, as in an overlay without a threshold.
        is_signed: Whether what stands out is far from zero on either side.
        reduction: What the mode makes of the values along a ray.
        is_cut: Whether shapes or masks take parts of the layer away.
        is_exact: Whether the values beyond the window's ends matter too.
        values: The frame's statistics.
        length: The kernels' unit of length, in the world.
    """

    colors: bytes
    opacity: float
    clear: Span | None
    fades_in: bool
    is_signed: bool
    reduction: str | None
    is_cut: bool
    is_exact: bool
    values: ValueRange
    length: float

    def build(self, bricks: DeviceBrickmap) -> Table:
        brickmap, transfer = bricks.brickmap, self._transfer()
        if self.reduction == "integral":
            table = make_table(transfer, replace(_unbounded(brickmap), scale=1, offset=0), self.length)
            return _needing(table, self._last_without_attenuation(brickmap), np.inf)
        # A block of a streamed volume also colours what rays bring from other blocks.
        table = make_table(
            transfer, _unbounded(brickmap) if brickmap.encoding.usual else brickmap, self.length, self.clear
        )
        is_mean, is_min = self.reduction == "mean", self.reduction == "min"
        needs_all = (is_min and self.is_cut) or ((self.is_signed or self.is_exact) and not is_mean)
        if brickmap.encoding.nodata is not None or needs_all:
            # With holes or cuts, a ray must find out whether it meets anything else.
            return _needing(table, -np.inf, np.inf)
        window = np.frombuffer(self.colors)[[0, -4]]
        first, last = [self.values.floor_element(brickmap)] * 2 if is_mean else brickmap.elements(window)
        return _needing(table, -np.inf, last) if is_min != self.values.is_inverted else _needing(table, first, np.inf)

    def _last_without_attenuation(self, brickmap: Brickmap) -> float:
        """Return the element up to which all add exactly nothing to a line integral."""
        floor, vacuum = brickmap.elements(Attenuation.of(is_ct=self.values.is_ct)[:2])
        least = max(floor, brickmap.encoding.lowest)
        low, high = brickmap.elements(self.clear or (0, 0)).clip(-1e37, 1e37)
        last = vacuum if least >= vacuum else -np.inf
        joins = self.clear and low <= max(last, np.nextafter(least, -np.inf))
        return float(max(last, np.nextafter(np.float32(high), -np.inf)) if joins else last)

    def _transfer(self) -> TransferFunction:
        """Return the window as a transfer function with half of each opacity, as `volume/transfer.h` expects."""
        colors, signed = np.frombuffer(self.colors).reshape(-1, 4), self.is_signed
        points = np.column_stack([colors, np.full(len(colors), self.opacity / 2)])
        transfer, (low, high) = TransferFunction(points=points, unit=self.length), colors[[0, -1], 0]
        if not self.fades_in:
            return transfer
        start, fade = (0, OVERLAY_FADE * max(-low, high)) if signed else (low, OVERLAY_FADE * (high - low))
        start, fade = (high, -fade) if self.values.is_inverted and not signed else (start, fade)
        values = np.unique([*colors[:, 0], start, start + fade, start - fade * signed])
        shares = abs((values - start) / fade).clip(0, 1)
        return transfer.replace(
            points=np.column_stack([values, transfer.rgba(values)[:, :3], shares * self.opacity / 2])
        )


TableSpec = TransferTableSpec | LabelTableSpec | LevelTableSpec | WindowTableSpec


def table_spec(
    layer: AnyLayer, mode: ModeSpec, length: float, *, is_overlay: bool, has_masks: bool, is_exact: bool
) -> TableSpec:
    """Return what classifies the layer in this mode. `length` is the kernels' unit of length, in the world."""
    if isinstance(layer, LabelLayer):
        in_scan = tuple(label for label, look in layer.looks if isinstance(look, TransferFunction))
        return LabelTableSpec(
            LabelLooks.of(layer), in_scan, layer.unit / length, mode.is_linear, mode.lighting != "none"
        )
    if mode.classifies_by == "transfer":
        return TransferTableSpec(layer.transfer, clear_span(layer), length, mode.is_linear)
    if mode.classifies_by == "level":
        surfaces = tuple(surfaces_of(layer))
        colors = tuple(level_color(layer, each.level) for each in surfaces)
        return LevelTableSpec(surfaces, colors, ValueRange.of(layer), length, layer.cut_face != "open")
    clear = clear_span(layer)
    return WindowTableSpec(
        colors=colors_in_window(layer, mode.name).tobytes(),
        opacity=layer.opacity if layer.opacity is not None else OVERLAY_OPACITY if is_overlay else 1,
        clear=clear,
        fades_in=is_overlay and (not clear or mode.reduction == "integral"),
        is_signed=_is_signed(layer, mode),
        reduction=mode.reduction,
        is_cut=has_masks or bool(layer.cuts),
        is_exact=is_exact,
        values=ValueRange.of(layer),
        length=length,
    )


def reduction_of(layer: AnyLayer, mode: ModeSpec) -> Reduction:
    """Return what the mode makes of the layer's values along a ray. A slice counts as a slab here."""
    if isinstance(layer, LabelLayer):
        return "labels"
    if mode.reduction not in ("max", "min"):
        return "mean"
    if mode.reduction == "max" and _is_signed(layer, mode):
        return "farthest"
    return "least" if (mode.reduction == "min") != statistics_of(layer.volume, layer.frame).is_inverted else "greatest"


def _is_signed(layer: Layer, mode: ModeSpec) -> bool:
    """Return whether what stands out in a projection is far from zero on either side. The air of a CT is not."""
    clear = clear_span(layer)
    if not ((clear and clear[0] > -np.inf) or layer.colormap == "signed"):
        return False
    low, high = window_of(layer, mode.name)
    return low < 0 < high and not statistics_of(layer.volume, layer.frame).is_ct


def _unbounded(brickmap: Brickmap) -> Brickmap:
    """Return the brickmap as if it could hold any value, so that a table made for it spans all of its function."""
    return replace(brickmap, encoding=replace(brickmap.encoding, lowest=-1e37, highest=1e37))


def _needing(table: Table, above: float, below: float) -> Table:
    """Return the table with just the elements between these two as those that rays cannot skip."""
    header = table.header.copy()
    header["visible_from"], header["visible_to"] = np.clip([above, below], -1e38, 1e38)
    return replace(table, header=header, majorant_codes=np.maximum(table.majorant_codes, 1))
