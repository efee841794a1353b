"""What each mode classifies by, and which values it may skip."""

from dataclasses import replace

import numpy as np

from volview.choices import PROJECTIONS, SCATTERING, Mode
from volview.rendering.table import Table, make_table
from volview.scene.colormaps import colormap
from volview.scene.layer import Layer
from volview.scene.transfer import TransferFunction
from volview.scene.windows import level_of, window_of
from volview.volume.brickmap import Brickmap
from volview.volume.survey import AIR_HU, survey


def table_key(layer: Layer, mode: Mode) -> tuple[object, ...]:
    """Equal keys have equal tables."""
    if mode in PROJECTIONS:
        return mode, layer.window, layer.colormap
    return layer.transfer, mode in SCATTERING, mode == "iso" and (level_of(layer),)


def table_for(layer: Layer, mode: Mode, brickmap: Brickmap, length: float) -> Table:
    if mode == "iso":
        level = level_of(layer)
        element = np.float32(brickmap.elements(level).clip(-1e37, 1e37))
        # Only the light volume looks at the opacity: solid on the side of the level that is inside.
        color, inside = layer.transfer.rgba(level)[:3], -1 if layer.volume.about.kind == "level-set" else 1
        reach = (brickmap.encoding.highest - brickmap.encoding.lowest) * brickmap.scale / 256 or 1
        points = [(level - inside * reach, *color, 0), (level, *color, 0.5), (level + inside * reach, *color, 0.9)]
        table = make_table(TransferFunction(points=points, unit=length), brickmap, length)
        return _needing(table, *np.nextafter(element, np.float32([-np.inf, np.inf])))
    if mode not in PROJECTIONS:
        return make_table(layer.transfer, brickmap, length, linear=mode in SCATTERING)

    window = window_of(layer, mode)
    colors = colormap(layer.colormap)[:: -1 if layer.volume.about.inverted else 1]
    points = np.column_stack([np.linspace(*window, len(colors)), colors, np.full(len(colors), 0.5)])
    table = make_table(TransferFunction(points=points, unit=length), brickmap, length)
    if brickmap.encoding.hole is not None or mode == "slice":  # a ray must find out whether it meets anything but holes
        return table
    low, high = brickmap.elements(window)
    return _needing(
        table, *{"mip": (low, np.inf), "minip": (-np.inf, high), "xray": (floor_of(layer, brickmap), np.inf)}[mode]
    )


def floor_of(layer: Layer, brickmap: Brickmap) -> float:
    """Scanners fill what they did not scan with values far below air, often without saying so."""
    is_ct = survey(layer.volume, layer.frame).is_ct
    return max(brickmap.encoding.lowest, float(brickmap.elements(AIR_HU)) if is_ct else -np.inf)


def _needing(table: Table, above: float, below: float) -> Table:
    header = table.header.copy()
    header["visible_from"], header["visible_to"] = np.clip([above, below], -1e38, 1e38)
    return replace(table, header=header)
