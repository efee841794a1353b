"""Laying out a scene's annotations as sprites, for the window and for saved pictures alike."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.annotations import sprites
from volview.annotations.axes import Margins, axis_room, axis_sprites
from volview.annotations.box import box_edges
from volview.annotations.markup_sprites import markup_sprites
from volview.annotations.number_format import anatomical_letters, length_text, nice_number_below, window_text
from volview.annotations.sprites import Pixels, Sprite, Style
from volview.fitting.color_scales import MOST_COLOR_BARS, color_scale, mode_of_colors, with_color_bars
from volview.fitting.windows import window_of
from volview.modes import MODES, Mode
from volview.scene.camera import Camera
from volview.scene.colormaps import colormap
from volview.scene.label_layer import Color, LabelLayer
from volview.scene.layer import Layer
from volview.scene.scene import AnyLayer, Scene
from volview.volume.statistics import statistics_of

SMALLEST_EM = 11
EMS_ACROSS = 42
MOST_NAMELESS, MOST_NAMED = 64, 1000  # labels in a layer that gets a legend; more are instances


def overlay(
    scene: Scene, size: tuple[int, int], scale: float = 1.0, remarks: Mapping[int, str] | None = None
) -> list[Sprite]:
    """Return a scene's markups and annotations as sprites: the column and row of the top left corner, and RGBA.

    An annotation that does not fit in the picture is left out, as half a scale bar would mislead.

    Args:
        scene: The scene, whose `annotations` say what is wanted.
        size: The picture's width and height in pixels.
        scale: The picture's pixels for each point of the screen. Text is sized to be at least 11 points.
        remarks: Text under the captions of markups, by their numbers.
    """
    notes = list(filter(partial(_fits, size), _layout(scene, size, scale))) if scene.annotations else []
    if not scene.markups:
        return notes
    keys = [sprite for sprite in notes if sprite[2][..., 3].mean() > 20]  # not the thin edges of the box
    return [*markup_sprites(scene, size, style_for(scene, size, scale).em, keys, remarks or {}), *notes]


def side_margins(scene: Scene, size: tuple[int, int], scale: float = 1.0) -> tuple[int, int]:
    """Return the pixels that the legend takes from the left edge, and the colour bars from the right."""
    if scene.annotations is None:
        return 0, 0
    style = style_for(scene, size, scale)
    legend, bars = (list(filter(partial(_fits, size), each)) for each in _keys(scene, size, scale))
    gap = style.em // 2
    return (
        max((x + pixels.shape[1] + gap for x, _, pixels in legend), default=0),
        max((size[0] - x + gap for x, _, _ in bars), default=0),
    )


def axis_margins(scene: Scene, size: tuple[int, int], scale: float = 1.0) -> Margins:
    """Return the pixels that the axes, and the annotations outside them, take from each edge of the picture."""
    wanted, style = scene.annotations, style_for(scene, size, scale)
    assert wanted is not None
    has_letters = wanted.letters and scene.reference_layer.volume.about.anatomical
    across, down = (0.6 + 1.6 * has_letters) * style.em, (0.6 + sprites.LINE * has_letters) * style.em
    title = len(_title(wanted.title, style, size[0])) if wanted.title.strip() else 0
    legend, bars = side_margins(scene, size, scale)
    left, top, right, bottom = axis_room(scene, style)
    return left + max(legend, across), top + down + title, max(right + across, bars + style.em), bottom + down


def _fits(size: tuple[int, int], sprite: Sprite) -> bool:
    x, y, pixels = sprite
    return bool(0 <= x <= size[0] - pixels.shape[1] and 0 <= y <= size[1] - pixels.shape[0])


def style_for(scene: Scene, size: tuple[int, int], scale: float = 1.0) -> Style:
    """Return the text size and colours that suit a picture's size and the scene's background."""
    *color, alpha = scene.background_in_use()
    on_light = alpha > 0.5 and float(np.dot(color, (0.3, 0.6, 0.1))) > 0.55
    return Style(max(1, round(max(SMALLEST_EM * scale, min(size) / EMS_ACROSS))), on_light)


def draw_on(pixels: NDArray[Any], overlaid: Sequence[Sprite]) -> None:
    """Blend sprites into straight RGBA of 8 or 16 bits. What lies outside it is left out."""
    full = np.iinfo(pixels.dtype).max
    for x, y, sprite in overlaid:
        sprite = sprite[max(-y, 0) :, max(-x, 0) :]
        region = pixels[max(y, 0) :, max(x, 0) :][: sprite.shape[0], : sprite.shape[1]]
        sprite = sprite[: region.shape[0], : region.shape[1]]
        covered = sprite[..., 3] > 0
        over, under = sprite[covered] / np.float32(255), region[covered] / np.float32(full)
        own, through = over[:, 3:], under[:, 3:] * (1 - over[:, 3:])
        color = (over[:, :3] * own + under[:, :3] * through) / (own + through)
        region[covered] = np.rint(np.hstack([color, own + through]) * full)


def _layout(scene: Scene, size: tuple[int, int], scale: float) -> Iterator[Sprite]:
    """Yield the sprites: the box and the axes, and over them the others."""
    wanted, style, camera = scene.annotations, style_for(scene, size, scale), scene.camera_for(size[0] / size[1])
    assert wanted is not None
    others = list(_at_edges(scene, camera, size, scale))
    if wanted.box and not MODES[scene.mode].is_slice:
        yield from box_edges(scene.reference_layer.corners(), camera, size, style)
    if wanted.axes:
        yield from axis_sprites(scene, camera, size, style, axis_margins(scene, size, scale), others)
    yield from others


def _at_edges(scene: Scene, camera: Camera, size: tuple[int, int], scale: float) -> Iterator[Sprite]:
    """Yield the title on top, letters in the middle of the edges, and one of the others in each corner."""
    wanted, about, (width, height) = scene.annotations, scene.reference_layer.volume.about, size
    assert wanted is not None
    style = style_for(scene, size, scale)
    margin = round(0.6 * style.em)
    left, top, right, bottom = margin, margin, width - margin, height - margin

    if wanted.title.strip():
        title = _title(wanted.title, style, right - left)
        yield anchored(title, width / 2, top, 0.5, 0)
        top += len(title)
    if wanted.letters and about.anatomical:
        across, up, _ = camera.axes
        for direction, *place in (
            (up, width / 2, top, 0.5, 0),
            (-up, width / 2, bottom, 0.5, 1),
            (across, right, height / 2, 1, 0.5),
            (-across, left, height / 2, 0, 0.5),
        ):
            yield anchored(sprites.text(anatomical_letters(direction), style), *place)
    if wanted.marker:
        axes = tuple(map(tuple, camera.axes.T.round(3).tolist()))
        marker = sprites.marker(axes, ("RAS", "LPI") if about.anatomical else ("XYZ", ""), style)
        yield anchored(marker, left, bottom, 0, 1)
    if wanted.window and MODES[scene.mode].is_projection:
        foot = bottom - (len(marker) if wanted.marker else 0)
        for line in _window_lines(scene)[::-1]:
            yield anchored(words := sprites.text(line, style), left, foot, 0, 1)
            foot -= len(words)
    if wanted.scale_bar:
        pixel = camera.height_at_target / height
        yield from scale_bar(pixel, about.length_unit, 0.28 * min(size), (right, bottom), style)
    for keys in _keys(scene, size, scale):
        yield from keys


def _keys(scene: Scene, size: tuple[int, int], scale: float) -> tuple[list[Sprite], list[Sprite]]:
    """Return the legend, which hangs in the top left corner, and the colour bars in the top right."""
    wanted, (width, height), style = scene.annotations, size, style_for(scene, size, scale)
    assert wanted is not None
    margin, legends, bars = round(0.6 * style.em), [], []
    left, top, right, bottom = margin, margin, width - margin, height - margin
    top += len(_title(wanted.title, style, right - left)) if wanted.title.strip() else 0
    indent = round(2.4 * style.em) if wanted.letters and scene.reference_layer.volume.about.anatomical else 0

    def beside_letter(sprite: Pixels) -> int:
        return indent if top + len(sprite) > height / 2 - 0.7 * style.em else 0

    for bar in color_bars(scene, 0.28 * height, style) if wanted.color_bar else ():
        bars.append(anchored(bar, right - beside_letter(bar), top, 1, 0))
        right -= bar.shape[1] + margin
    room = round(0.3 * width), bottom - top - 6 * style.em * wanted.marker
    if wanted.legend and (legend := legend_of(scene, room, style, scale)) is not None:
        legends.append(anchored(legend, left + beside_letter(legend), top, 0, 0))
    return legends, bars


def color_bars(scene: Scene, rows: float, style: Style) -> list[Pixels]:
    """Return a scene's colour bars, whose strips are about `rows` pixels high."""
    rows = max(round(rows), 3 * style.em)
    return [_color_bar(layer, mode_of_colors(scene, layer), rows, style) for layer in with_color_bars(scene)]


def legend_of(scene: Scene, room: tuple[int, int], style: Style, scale: float = 1.0) -> Pixels | None:
    """Return a scene's legend within `room`, a width and height in pixels, or None if there is nothing to list."""
    if not (entries := _legend_entries(scene)):
        return None
    # A long legend gets smaller text before it loses rows.
    em = max(int((room[1] // len(entries)) / sprites.LINE), round(SMALLEST_EM * scale), round(0.6 * style.em))
    return sprites.legend(entries, style._replace(em=min(em, style.em)), room)


def _title(words: str, style: Style, room: int) -> Pixels:
    return sprites.text(words, style._replace(em=round(1.25 * style.em)), room)


def anchored(sprite: Pixels, x: float, y: float, across: float, down: float) -> Sprite:
    """Place a sprite so that its point at the fractions `across` and `down` lies at the pixel (x, y)."""
    return round(x - across * sprite.shape[1]), round(y - down * sprite.shape[0]), sprite


def scale_bar(pixel: float, unit: str, room: float, corner: tuple[int, int], style: Style) -> Iterator[Sprite]:
    """Yield a scale bar of at most `room` pixels, each `pixel` long, and its text, given their bottom right corner."""
    length = nice_number_below(room * pixel)
    bar = sprites.bar(max(round(length / pixel), 1), style)
    words = sprites.text(length_text(length, unit), style)
    middle = corner[0] - max(bar.shape[1], words.shape[1]) / 2
    yield anchored(bar, middle, corner[1], 0.5, 1)
    yield anchored(words, middle, corner[1] - len(bar), 0.5, 1)


def _window_lines(scene: Scene) -> list[str]:
    """Return the figures of the first few shown layers' windows."""
    shown = [each for each in scene.layers if isinstance(each, Layer) and each.visible][:MOST_COLOR_BARS]
    if MODES[scene.mode].reduction == "integral":
        return [window_text(window_of(layer, scene.mode), "", as_width_and_level=False) for layer in shown]
    return [
        window_text(
            window_of(layer, scene.mode),
            layer.volume.about.units,
            as_width_and_level=layer.volume.about.modality == "MR" or statistics_of(layer.volume, layer.frame).is_ct,
        )
        for layer in shown
    ]


def _color_bar(layer: Layer, mode: Mode, rows: int, style: Style) -> Pixels:
    """Return a layer's colour bar, `rows` pixels high."""
    scale, colors, thresholds = color_scale(layer, mode, rows)
    units = layer.volume.about.units or ("HU" if statistics_of(layer.volume, layer.frame).is_ct else "")
    return sprites.color_bar(colors, scale, "" if MODES[mode].reduction == "integral" else units, style, thresholds)


def _legend_entries(scene: Scene) -> tuple[tuple[str, sprites.Rgb], ...]:
    """Return the distinct names and colours of the channels and the labels of all layers, and of the objects."""
    named = [entry for layer in scene.layers for entry in (*_channel_entries(layer), *_unless_instances(layer))]
    of_one_color = [each for each in scene.objects if each.visible and isinstance(each.color, tuple)]
    named += [(each.name, each.main_color) for each in of_one_color if each.name]
    entries = ((name, (round(255 * red), round(255 * green), round(255 * blue))) for name, (red, green, blue) in named)
    return tuple(dict.fromkeys(entries))


def _channel_entries(layer: AnyLayer) -> list[tuple[str, Color]]:
    if not (isinstance(layer, Layer) and layer.visible and layer.additive and layer.volume.about.channel):
        return []
    red, green, blue = colormap(layer.colormap)[-1]
    return [(layer.volume.about.name, (red, green, blue))]


def _unless_instances(layer: AnyLayer) -> list[tuple[str, Color]]:
    """Return a layer's entries, unless they are so many, such as one for each cell, that a list would say nothing."""
    entries: list[tuple[str, Color]] = getattr(layer, "entries", list)()
    is_nameless = isinstance(layer, LabelLayer) and not (layer.names or layer.volume.about.labels)
    return entries if len(entries) <= (MOST_NAMELESS if is_nameless else MOST_NAMED) else []
