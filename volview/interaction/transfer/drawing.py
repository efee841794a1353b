"""How the editor's plots look, as primitives that any front end can draw."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from volview.interaction.overlay import (
    BACKDROP,
    HIGHLIGHT,
    TEXT,
    Area,
    Dot,
    Label,
    Line,
    Primitive,
    Raster,
    color_name,
)
from volview.interaction.pointer import Pixel
from volview.interaction.transfer.axes import Axes, Floats, Rect
from volview.interaction.transfer.curve_editor import CURVE, STOPS, CurveEditor
from volview.interaction.transfer.pages import GradientPage, ValuePage
from volview.interaction.transfer.points import Points
from volview.scene.curves import Curve, evaluated
from volview.volume.histograms import GradientHistogram, ValueHistogram

STRIP_ROOM = 28  # under the curve, for the colour stops
MOST_HANDLES = 300
GRID_OPACITY, LABEL_OPACITY = 0.08, 0.65


@dataclass(frozen=True)
class PlotStyle:
    """The front end's font and colours.

    Attributes:
        text_width: Returns the width of a text in logical pixels.
        line_height: The height of a line of text.
        base: The colour behind the plot.
        ink: The colour of curves and labels.
        highlight: The colour of what is selected.
    """

    text_width: Callable[[str], float]
    line_height: float
    base: str = BACKDROP
    ink: str = TEXT
    highlight: str = HIGHLIGHT


def lay_out(plot: CurveEditor, width: float, height: float, style: PlotStyle) -> None:
    """Give a plot its `area` in a widget of this size, with room for the labels and the colour stops."""
    left = style.text_width("0.01") + 8
    below = style.line_height + 4 + (STRIP_ROOM if plot.has_stops else 4)
    plot.area = Rect(left, 8, max(width - left - 8, 1), max(height - 8 - below, 1))


def drawing_of(page: ValuePage | GradientPage, style: PlotStyle) -> list[Primitive]:
    """Return all that a page's plot shows, from the bottom to the top."""
    plot, axes = page.plot, page.plot.axes
    primitives = [*_frame(axes, style, plot.units, plot.has_stops)]
    if isinstance(page.histogram, ValueHistogram):
        primitives.append(_values(axes, style, page.histogram))
    elif page.histogram and page.layer:
        primitives += _gradients(axes, style, page.histogram, page.layer.volume.about.units)
    colors = plot.tracks[STOPS].rows[:, :4] if plot.has_stops else None
    primitives += _curve(axes, style, plot.tracks[CURVE].rows, colors)
    for track, points in enumerate(plot.tracks):
        primitives += _handles(axes, style, plot.handles(track), points)
    if plot.band:
        corners = _corners(plot.band)
        primitives += [Area(corners, (style.highlight,), 0.15), Line((*corners, corners[0]), style.highlight, 1)]
    return primitives


def _frame(axes: Axes, style: PlotStyle, units: str, has_strip: bool) -> Iterator[Primitive]:
    """Yield the plot's background, grid and axis labels. `has_strip` leaves room for the colour stops."""
    area = axes.area
    yield Area(_corners(area), (style.base,))
    for fraction in axes.fraction_ticks():
        y = round(float(axes.y(fraction))) + 0.5  # in the middle of a pixel, a thin line is sharp
        yield Line((Pixel(area.left, y), Pixel(area.right, y)), style.ink, 1, GRID_OPACITY)
        yield Label(Pixel(area.left - 7, y), f"{fraction:g}", "right", style.ink, LABEL_OPACITY)
    y = area.bottom + (STRIP_ROOM if has_strip else 5) + style.line_height / 2
    yield Label(Pixel(area.right + 6, y), units, "right", style.ink, LABEL_OPACITY)
    end = area.right + 6 - (style.text_width(units) + 6 if units else 0)
    widest = max(style.text_width(_tick_text(value, axes)) for value in [0, *axes.value_ticks(40)])
    for value in axes.value_ticks(max(widest + 12, 40)):
        x, text = round(float(axes.x(value))) + 0.5, _tick_text(value, axes)
        yield Line((Pixel(x, area.top), Pixel(x, area.bottom)), style.ink, 1, GRID_OPACITY)
        if x + style.text_width(text) / 2 <= end:
            yield Label(Pixel(x, y), text, "center", style.ink, LABEL_OPACITY)


def _values(axes: Axes, style: PlotStyle, histogram: ValueHistogram) -> Area:
    """Return a histogram of values, with a logarithmic height."""
    area = axes.area
    edges, counts = histogram.binned(axes.low, axes.high, max(int(area.width / 2), 1), axes.is_logarithmic)
    heights = np.log1p(counts) / np.log1p(counts.max(initial=1)) * 0.95 * area.height
    x = np.repeat(axes.x(edges).clip(area.left, area.right), 2)
    return Area(_pixels(x, area.bottom - np.pad(np.repeat(heights, 2), 1)), (style.ink,), 0.2)


def _gradients(axes: Axes, style: PlotStyle, histogram: GradientHistogram, units: str) -> Iterator[Primitive]:
    """Yield a 2D histogram with gradients across and values upward, where a boundary is an arch on its side."""
    area, counts = axes.area, histogram.counts[::-1]
    middles = (np.arange(columns := max(int(area.width / 2), 1)) + 0.5) / columns
    bins = np.floor(axes.scale.value(middles) / histogram.steepest * counts.shape[1]).clip(-1, counts.shape[1])
    in_view = np.pad(counts, ((0, 0), (1, 1)))[:, bins.astype(int) + 1]
    rgba = np.empty((*in_view.shape, 4), np.uint8)
    rgba[..., :3] = [*bytes.fromhex(style.ink[1:])]
    rgba[..., 3] = 210 * (np.log1p(in_view) / np.log1p(counts.max(initial=1))) ** 0.6
    yield Raster(Pixel(area.left, area.top), Pixel(area.width, area.height), rgba)
    upright = Axes(Rect(0, 0, area.height, 1), *histogram.values, 1)
    for value in upright.value_ticks(2 * style.line_height):
        if style.line_height / 2 <= (up := float(upright.x(value))) <= area.height - style.line_height / 2:
            text = f"{value:.6g} {units}".strip()
            yield Label(Pixel(area.right - 4, area.bottom - up), text, "right", style.ink, LABEL_OPACITY)


def _curve(axes: Axes, style: PlotStyle, curve: Curve, colors: Curve | None) -> Iterator[Primitive]:
    """Yield the curve and the area under it, and the strip of its colours if it has any."""
    places = axes.scale.spread(max(int(axes.area.width / 2), 2))
    inside = curve[(curve[:, 0] > axes.low) & (curve[:, 0] < axes.high)]
    rows = np.vstack([inside[:: len(inside) // MOST_HANDLES + 1], evaluated(curve, places)])
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    x, y = axes.x(rows[:, 0]), axes.y(rows[:, 1])
    under = _pixels(np.pad(x, 1, "edge"), np.pad(y, 1, constant_values=axes.area.bottom))
    if colors is None:
        yield Area(under, (style.highlight,), 0.14)
    else:
        shades = tuple(map(color_name, evaluated(colors, places)[:, 1:].tolist()))
        yield Area(_corners(axes.strip), shades)
        yield Area(under, shades, 0.45)
    yield Line(_pixels(x, y), style.ink)


def _handles(axes: Axes, style: PlotStyle, handles: Floats, points: Points) -> Iterator[Primitive]:
    """Yield a track's points at the pixels in `handles`: circles on the curve, and bars for colour stops."""
    shown = np.flatnonzero(np.abs(handles[:, 0] - (axes.area.left + axes.area.right) / 2) <= axes.area.width / 2 + 1)
    for index in sorted(shown[:: len(shown) // MOST_HANDLES + 1], key=lambda index: points.selected[index]):
        (x, y), (_, *channels), is_selected = handles[index].tolist(), points.rows[index], points.selected[index]
        if len(channels) == 1:
            yield Dot(Pixel(x, y), 5 if is_selected else 3.5, style.highlight if is_selected else style.base, style.ink)
            continue
        rim = (style.highlight, 4.75) if is_selected else (style.ink, 4)
        for color, half in (style.base, 5.5), rim, (color_name(channels[:3]), 7 - rim[1]):
            yield Area(_corners(Rect(x - half, y - half - 5, 2 * half, 2 * half + 10)), (color,))


def _tick_text(value: float, axes: Axes) -> str:
    return f"{value:.4g}" if axes.is_logarithmic and axes.high > 2 * axes.low else f"{value:.10g}"


def _corners(rect: Rect) -> tuple[Pixel, ...]:
    return _pixels([rect.left, rect.right, rect.right, rect.left], [rect.top, rect.top, rect.bottom, rect.bottom])


def _pixels(x: ArrayLike, y: ArrayLike) -> tuple[Pixel, ...]:
    return tuple(Pixel(*point) for point in np.column_stack([x, y]).tolist())
