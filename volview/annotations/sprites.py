"""Sprites: small anti-aliased RGBA images with a halo that keeps them legible. They are cached, and so read-only."""

import math
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from volview.annotations.number_format import end_marks, number_text, ticks_on
from volview.volume.scales import Scale

Pixels = NDArray[np.uint8]
Sprite = tuple[int, int, Pixels]  # the column and row of the top left corner, and straight RGBA
Rgb = tuple[int, int, int]
LINE = 1.35  # from one row of text to the next, in ems
AXIS_COLORS = ((240, 110, 100), (120, 205, 110), (110, 165, 250))
_DARK, _LIGHT = (20, 20, 22), (245, 245, 245)


class Style(NamedTuple):
    """The size and colours of annotations."""

    em: int
    """The size of text in pixels, which every other size follows."""
    on_light: bool = False
    """Whether the background is light."""
    color: Rgb | None = None
    """The colour of text and lines, if it is not the plain one."""

    @property
    def ink(self) -> Rgb:
        """The colour of text and lines."""
        return self.color or (_DARK if self.on_light else _LIGHT)

    @property
    def halo(self) -> Rgb:
        """The colour of the outline around them."""
        return _LIGHT if self.on_light else _DARK

    @property
    def edge(self) -> int:
        """The halo's width in pixels."""
        return max(1, round(self.em / 9))


@lru_cache(16)
def _font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(str(files("font_roboto") / "files" / "Roboto-Medium.ttf"), size)


def _canvas(width: float, height: float, style: Style) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    # Pillow mixes edges with the colour of clear pixels too, so that must be the halo's.
    image = Image.new("RGBA", (math.ceil(width), math.ceil(height)), (*style.halo, 0))
    return image, ImageDraw.Draw(image)


def _write(draw: ImageDraw.ImageDraw, at: tuple[float, float], words: str, style: Style) -> None:
    draw.text(at, words, style.ink, _font(style.em), "lm", stroke_width=style.edge, stroke_fill=style.halo)


def _box(draw: ImageDraw.ImageDraw, x: int, y: int, width: int, height: int, color: Rgb, rim: int = 0) -> None:
    draw.rectangle((x - rim, y - rim, x + width + rim - 1, y + height + rim - 1), color)


def text_width(words: str, style: Style) -> float:
    """Return the width in pixels of one line of text, with its halo."""
    return _font(style.em).getlength(words) + 2 * style.edge + 2


def _shortened(words: str, style: Style, room: float) -> str:
    """Return text on one line of at most `room` pixels. The middle is cut, as similar names often differ at the end."""
    whole = words = " ".join(words.split())
    kept = len(whole)
    while kept and (width := text_width(words, style)) > room:
        kept = max(0, min(kept - 1, int(kept * room / width)))
        words = f"{whole[: (kept + 1) // 2]}…{whole[len(whole) - kept // 2 :]}"
    return words


@lru_cache(128)
def text(words: str, style: Style, room: float = math.inf) -> Pixels:
    """Return a sprite of one line of text, shortened to at most `room` pixels."""
    words = _shortened(words, style, room)
    image, draw = _canvas(text_width(words, style), LINE * style.em, style)
    _write(draw, (style.edge + 1, image.height / 2), words, style)
    return np.asarray(image)


@lru_cache(32)
def turned_text(words: str, style: Style, degrees: int) -> Pixels:
    """Return a sprite of one line of text that is turned anticlockwise."""
    fine = 3 if degrees % 90 else 1  # turning blurs it, so it is drawn larger
    image = Image.fromarray(text(words, style._replace(em=fine * style.em), 30 * fine * style.em))
    return np.asarray(image.rotate(degrees, Image.Resampling.BICUBIC, expand=True).reduce(fine))


@lru_cache(16)
def bar(length: int, style: Style) -> Pixels:
    """Return a scale bar that is `length` pixels long, not counting its halo."""
    thickness = max(2, round(style.em / 5))
    image, draw = _canvas(length + 2 * style.edge, thickness + 2 * style.edge, style)
    image.putalpha(255)
    _box(draw, style.edge, style.edge, length, thickness, style.ink)
    return np.asarray(image)


@lru_cache(16)
def color_bar(colors: bytes, scale: Scale, units: str, style: Style, marked: tuple[float, ...] = ()) -> Pixels:
    """Return a colour bar with its end values, ticks and a unit.

    `colors` is RGBA for each row of pixels, from the high end of `scale` at the top down to the low one. `marked`
    values get ticks of their own.
    """
    em, edge, rows, marks = style.em, style.edge, len(colors) // 4, ticks_on(scale)
    marks = marks[:: math.ceil(len(marks) * 1.2 * em / rows) or 1]
    for value, words in (*end_marks(scale), *((value, number_text(value, 4)) for value in marked)):
        apart = [mark for mark in marks if abs(scale.fraction(mark[0]) - scale.fraction(value)) * rows >= 1.1 * em]
        marks = [*apart, (value, words)]
    units = _shortened(units, style, 8 * em)
    thickness, tick, top = round(0.8 * em), round(0.3 * em), round(em * (0.7 + LINE * bool(units)))
    width = max(
        text_width(units, style),
        max(text_width(words, style) for _, words in marks) + 1.5 * tick + thickness + 2 * edge,
    )
    image, draw = _canvas(width, top + rows + 0.7 * em, style)
    left = image.width - thickness - 2 * edge
    _write(draw, (image.width - text_width(units, style) + edge, LINE * em / 2), units, style)
    _box(draw, left, top, thickness, rows, style.halo, 2 * edge)
    for value, words in marks:
        y = top + round(float(1 - scale.fraction(value)) * (rows - 1))
        _write(draw, (left - 1.2 * tick - text_width(words, style) + edge, y), words, style)
        _box(draw, left - tick, y - edge // 2, tick, edge, style.halo, edge)
        _box(draw, left - tick, y - edge // 2, tick, edge, style.ink)
    _box(draw, left, top, thickness, rows, style.ink, edge)
    _box(draw, left, top, thickness, rows, style.halo)
    strip = Image.frombytes("RGBA", (1, rows), colors).resize((thickness, rows), Image.Resampling.NEAREST)
    image.alpha_composite(strip, (left, top))
    return np.asarray(image)


@lru_cache(16)
def legend(entries: tuple[tuple[str, Rgb], ...], style: Style, room: tuple[int, int]) -> Pixels:
    """Return a legend of colours and names within `room`, a width and height in pixels. Surplus rows are counted."""
    pitch, side = round(LINE * style.em), round(0.75 * style.em)
    fitting = max(room[1] // pitch, 2)
    rows: list[tuple[str, Rgb | None]] = [*entries]
    if len(rows) > fitting:
        rows[fitting - 1 :] = [(f"and {len(rows) - fitting + 1} more", None)]
    indent = side + style.em // 2
    rows = [(_shortened(name, style, room[0] - indent), color) for name, color in rows]
    image, draw = _canvas(indent + max(text_width(name, style) for name, _ in rows), pitch * len(rows), style)
    for number, (name, color) in enumerate(rows):
        if color:
            top = number * pitch + (pitch - side) // 2
            _box(draw, style.edge, top, side, side, style.halo, style.edge)
            _box(draw, style.edge, top, side, side, color)
        _write(draw, (indent, (number + 0.5) * pitch), name, style)
    return np.asarray(image)


@lru_cache(16)
def marker(axes: tuple[tuple[float, ...], ...], names: tuple[str, str], style: Style) -> Pixels:
    """Return the orientation marker, a tripod of the world's axes.

    `axes` gives each as (right, up, toward the viewer), and `names` has the letters of their positive and negative
    ends.
    """
    fine = 3 if style.em < 20 else 2  # Pillow's lines and discs are jagged, so they are drawn larger
    em, edge = style.em * fine, max(fine, style.em * fine // 14)
    middle = round(2.7 * style.em) * fine
    image, draw = _canvas(2 * middle, 2 * middle, style)
    ends = [
        (sign * toward, middle + sign * right * 2 * em, middle - sign * up * 2 * em, name, color)
        for sign, letters in zip((1, -1), names, strict=True)
        for (right, up, toward), name, color in zip(axes, letters, AXIS_COLORS, strict=False)
    ]
    for _, x, y, name, color in sorted(ends):
        draw.line((middle, middle, x, y), style.halo, em // 8 + 2 * edge)
        draw.line((middle, middle, x, y), color, em // 8)
        draw.circle((x, y), 0.52 * em + edge, color, style.halo, edge)
        draw.text((x, y), name, _DARK, _font(round(0.76 * em)), "mm")
    return np.asarray(image.reduce(fine))
