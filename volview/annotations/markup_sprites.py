"""A scene's markups as sprites, for saved pictures."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from volview.annotations import sprites
from volview.annotations.captions import Captions, caption_color, caption_rows
from volview.annotations.markup_shapes import LINE_WIDTH, Shape, shape_of
from volview.annotations.sight import Floats, Sight, nearest_on
from volview.annotations.sprites import Sprite, Style
from volview.scene.scene import Scene

HALO_OPACITY = 0.6
_PIECE = 48  # pixels across one sprite, so that a long line does not need one as large as the picture


def markup_sprites(
    scene: Scene, size: tuple[int, int], em: int, others: Sequence[Sprite], remarks: Mapping[int, str]
) -> Iterator[Sprite]:
    """Yield the lines and dots of a scene's markups, and then their captions, which avoid the `others`."""
    reference, style = scene.reference_layer, Style(em)
    sight = Sight.of(scene, size, reference.affine)
    unit = reference.volume.about.length_unit
    shown = [
        (markup, shape, caption_rows(markup, unit, remarks.get(number, "")))
        for number, markup in enumerate(scene.markups)
        if (shape := shape_of(markup, sight, em))
    ]
    for markup, shape, _ in shown:
        yield from _drawn(shape, markup.color, size, em)
    captions = Captions(size, 1.2 * em, lambda row: sprites.text_width(row, style))
    for left, top, pixels in others:
        captions.keep_clear(left, top, pixels.shape[1], len(pixels))
    for markup, x, y, row in captions.place(shown):
        red, green, blue = (round(255 * part) for part in caption_color(markup))
        yield round(x), round(y), sprites.text(row, style._replace(color=(red, green, blue)), size[0])


def _drawn(shape: Shape, color: Sequence[float], size: tuple[int, int], em: int) -> Iterator[Sprite]:
    """Yield a shape's lines and dots with a dark halo, anti-aliased by each pixel's distance from them."""
    halo = max(1, em / 14)
    segments = [
        np.column_stack([line[:-1], line[1:], np.full(len(line) - 1, em * LINE_WIDTH / 2)]) for line in shape.lines
    ]
    capsules = np.vstack([*segments, shape.dots[:, [0, 1, 0, 1, 2]]])
    if not len(capsules):
        return
    ends, reach = capsules[:, :4].reshape(-1, 2), capsules[:, 4].max() + halo + 1
    low, high = np.maximum(ends.min(axis=0) - reach, 0), np.minimum(ends.max(axis=0) + reach + 1, size)
    for (left, top), (right, bottom), near in _touched(capsules, low // 1, high // 1, halo + 1):
        centres = np.stack(np.meshgrid(np.arange(left, right), np.arange(top, bottom)), axis=-1) + 0.5
        outside = _distances(centres[:, :, None], near).min(axis=2)
        ink = (0.5 - outside).clip(0, 1)
        alpha = ink + (1 - ink) * HALO_OPACITY * (0.5 + halo - outside).clip(0, 1)
        rgba = np.dstack([(ink / np.maximum(alpha, 1e-9))[..., None] * color, alpha])
        yield int(left), int(top), np.rint(255 * rgba).astype(np.uint8)


def _distances(points: Floats, capsules: Floats) -> Floats:
    """Return the signed distances from points to capsules, each of which is two ends and a radius."""
    return np.asarray(nearest_on(points, capsules[:, :2], capsules[:, 2:4])[0] - capsules[:, 4])


def _touched(capsules: Floats, low: Floats, high: Floats, margin: float) -> Iterator[tuple[Floats, Floats, Floats]]:
    """Yield the corners of the small parts of a rectangle that are within `margin` of capsules, with those capsules."""
    sides = high - low
    near = capsules[_distances(low + sides / 2, capsules) < np.hypot(*sides) / 2 + margin]
    if not len(near) or sides.min() <= 0:
        return
    if sides.max() <= _PIECE:
        yield low, high, near
        return
    half = sides // 2 * (np.arange(2) == sides.argmax())
    yield from _touched(near, low, np.where(half, low + half, high), margin)
    yield from _touched(near, low + half, high, margin)
