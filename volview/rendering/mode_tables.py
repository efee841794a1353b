"""What each mode classifies a layer by, and which values it may skip."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from volview.choices import PROJECTIONS, SCATTERING, Mode
from volview.rendering.resident import Resident
from volview.rendering.table import Table, label_table, make_table
from volview.scene.colormaps import colormap
from volview.scene.label_layer import LabelLayer
from volview.scene.layer import Layer
from volview.scene.scene import AnyLayer
from volview.scene.transfer import TransferFunction
from volview.scene.windows import level_of, window_of
from volview.volume.brickmap import Brickmap
from volview.volume.survey import AIR_HU, survey

OVERLAY_OPACITY = 0.75
OVERLAY_FADE = 0.25  # the part of its window over which an overlay without a threshold fades in


def table_key(layer: AnyLayer, mode: Mode, is_overlay: bool) -> Hashable:
    """Equal keys have equal tables."""
    if isinstance(layer, LabelLayer):
        return layer.colors, layer.hidden, layer.unit, mode in SCATTERING
    if mode in PROJECTIONS:
        return (
            mode,
            layer.window,
            layer.colormap,
            layer.threshold,
            layer.opacity,
            is_overlay,
            _is_cut_minip(layer, mode),
        )
    return layer.transfer, layer.threshold, mode in SCATTERING, mode == "iso" and (level_of(layer), layer.colormap)


def table_for(layer: AnyLayer, mode: Mode, is_overlay: bool, resident: Resident, length: float) -> Table:
    if isinstance(layer, LabelLayer):
        assert resident.labels
        return label_table(layer.rgba(resident.labels.labels), layer.unit / length, linear=mode in SCATTERING)
    if mode == "iso":
        return _level_table(layer, resident.brickmap, length)
    if mode in PROJECTIONS:
        return _window_table(layer, mode, is_overlay, resident.brickmap, length)
    return make_table(layer.transfer.thresholded(layer.threshold), resident.brickmap, length, linear=mode in SCATTERING)


def is_signed(layer: AnyLayer, mode: Mode) -> bool:
    """Whether what stands out in `iso` or a projection is far from zero on either side. The air of a CT is not."""
    if isinstance(layer, LabelLayer) or not (layer.threshold or layer.colormap == "signed"):
        return False
    data = survey(layer.volume, layer.frame)
    low, high = (data.lowest, shown_level(layer)) if mode == "iso" else window_of(layer, mode)
    return low < 0 < high and not data.is_ct


def shown_level(layer: Layer) -> float:
    """The level of `iso`, moved out of what a threshold makes clear."""
    level = level_of(layer)
    if layer.level is None and layer.colormap == "signed":
        level = abs(level)
    return float(np.copysign(max(abs(level), layer.threshold or 0), level))


def _is_cut_minip(layer: Layer, mode: Mode) -> bool:
    return mode == "minip" and bool(layer.cuts or layer.masks or layer.remove_table)


def floor_of(layer: Layer, brickmap: Brickmap) -> float:
    """Scanners fill what they did not scan with values far below air, often without saying so."""
    is_ct = survey(layer.volume, layer.frame).is_ct
    return max(brickmap.encoding.lowest, float(brickmap.elements(AIR_HU)) if is_ct else -np.inf)


def _level_table(layer: Layer, brickmap: Brickmap, length: float) -> Table:
    level, inside = shown_level(layer), -1 if layer.volume.about.kind == "level-set" else 1
    reach = (brickmap.encoding.highest - brickmap.encoding.lowest) * brickmap.scale / 256 or 1

    def wall(at: float, rise: float) -> list[tuple[float, ...]]:
        """Only the light volume looks at the opacity: solid on the side of the level that is inside."""
        color = layer.transfer.rgba(at)[:3]
        return [(at - rise, *color, 0), (at, *color, 0.5), (at + rise, *color, 0.9)]

    if is_signed(layer, "iso"):
        reach = min(reach, level / 2)
        both = TransferFunction(points=wall(level, reach) + wall(-level, -reach), unit=length)
        return make_table(both, brickmap, length)
    element = np.float32(brickmap.elements(level).clip(-1e37, 1e37))
    table = make_table(TransferFunction(points=wall(level, inside * reach), unit=length), brickmap, length)
    return _needing(table, float(np.nextafter(element, -np.inf)), float(np.nextafter(element, np.inf)))


def _window_table(layer: Layer, mode: Mode, is_overlay: bool, brickmap: Brickmap, length: float) -> Table:
    """Holds half of each opacity, as `transfer.h` expects."""
    (low, high), signed = window_of(layer, mode), is_signed(layer, mode)
    colors = colormap(layer.colormap)[:: -1 if layer.volume.about.inverted else 1]
    opacity = layer.opacity if layer.opacity is not None else OVERLAY_OPACITY if is_overlay else 1
    transfer = TransferFunction(
        points=np.column_stack([np.linspace(low, high, len(colors)), colors, np.full(len(colors), opacity / 2)]),
        unit=length,
    )
    if is_overlay and not layer.threshold:
        start, fade = (0, OVERLAY_FADE * max(-low, high)) if signed else (low, OVERLAY_FADE * (high - low))
        values = np.unique([*np.linspace(low, high, len(colors)), start, start + fade, start - fade * signed])
        transfer = transfer.replace(
            points=np.column_stack(
                [values, transfer.rgba(values)[:, :3], (abs(values - start) / fade).clip(0, 1) * opacity / 2]
            )
        )
    # A block also colours what rays bring from other blocks.
    unbounded = replace(brickmap, encoding=replace(brickmap.encoding, lowest=-1e37, highest=1e37))
    table = make_table(
        transfer.thresholded(layer.threshold), unbounded if brickmap.encoding.usual else brickmap, length
    )
    if brickmap.encoding.hole is not None or _is_cut_minip(layer, mode) or (signed and mode != "xray"):
        # With holes or cuts, a ray must find out whether it meets anything else.
        return _needing(table, -np.inf, np.inf)
    if mode == "xray":
        return _needing(table, floor_of(layer, brickmap), np.inf)
    first, last = brickmap.elements([low, high])
    return _needing(table, -np.inf, last) if mode == "minip" else _needing(table, first, np.inf)


def _needing(table: Table, above: float, below: float) -> Table:
    """The table, with just these values as what cannot be skipped."""
    header = table.header.copy()
    header["visible_from"], header["visible_to"] = np.clip([above, below], -1e38, 1e38)
    return replace(table, header=header, codes=np.maximum(table.codes, 1))
