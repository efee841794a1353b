"""The outlines of a scene's objects in a slice, as sprites."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from volview.annotations import sprites
from volview.annotations.object_sections import Cutter, lengths_of, points_along
from volview.annotations.overlay import style_for
from volview.annotations.sight import Floats, Sight
from volview.annotations.sprites import Sprite, Style
from volview.scene.objects import Spheres
from volview.scene.scene import Scene

WIDTH = 1 / 8  # of an outline, in ems
MOST_NAMES = 100  # more would hide the slice
MANY_POINTS = 50_000  # beyond these, one in each pixel is enough
_BAND = 512  # rows in one sprite, so that a poster does not need one as large as itself
_CHUNK = 2**19  # points made at a time


def object_sprites(scene: Scene, size: tuple[int, int]) -> Iterator[Sprite]:
    """Yield the outlines of the visible objects. They are opaque, so that those of a glassy surface are seen too."""
    style, planes = style_for(scene, size), (*scene.clip, *(scene.crop.planes() if scene.crop else ()))
    cutter = Cutter(Sight.of(scene, size, scene.reference_layer.affine), planes, max(1.5, WIDTH * style.em))
    shown = [each for each in scene.objects if each.visible and each.opacity]
    for each in shown:
        segments, width = cutter.section(each)
        points = _points_of(segments[segments[..., 6].any(axis=1)], width)
        for top in range(0, size[1], _BAND):
            near = points[abs(points[:, 1] - top - _BAND / 2) < _BAND / 2 + width]
            yield from _stamped(near, width, (0, top), (size[0], min(top + _BAND, size[1])))
    for each in shown:
        if isinstance(each, Spheres) and each.names:
            yield from _names(each, cutter, style)


def _points_of(segments: Floats, width: float) -> Floats:
    """Return rows along segments, so close together that discs of this diameter around them make a line."""
    spacing = max(0.6, width / 3)
    count = (lengths_of(segments) // spacing + 2).sum()
    if count <= MANY_POINTS:
        return points_along(segments, spacing)
    points = np.empty((0, 8))
    for part in np.array_split(segments, math.ceil(count / _CHUNK)):
        points = np.concatenate([points, points_along(part, max(spacing, 1))])
        columns, rows = ((points[:, :2] + width + 1) // max(spacing, 1)).astype(int).T
        owners = np.full((rows.max(initial=0) + 1, columns.max(initial=0) + 1), -1, np.int32)
        owners[rows, columns] = np.arange(len(points))
        points = points[owners[owners >= 0]]
    return points


def _stamped(points: Floats, width: float, low: tuple[int, int], high: tuple[int, int]) -> Iterator[Sprite]:
    """Yield anti-aliased discs around points, within a rectangle. A pixel takes the colour of the nearest."""
    if not len(points):
        return
    reach, cells = math.ceil(width / 2), np.floor(points[:, :2]).astype(int)
    corner, (x, y) = cells.min(axis=0) - reach, (points[:, :2] - cells - 0.5).astype(np.float32).T
    columns, rows = cells.max(axis=0) + reach + 1 - corner
    places = (cells - corner) @ (1, columns)
    colors = np.rint(points[:, 3:7] * 255).astype(np.uint8).view(np.uint32)[:, 0]
    nearest, packed = np.full(rows * columns, np.inf, np.float32), np.zeros(rows * columns, np.uint32)
    for across, down in itertools.product(range(-reach, reach + 1), repeat=2):
        at, squares = places + down * columns + across, (across - x) ** 2 + (down - y) ** 2
        np.minimum.at(nearest, at, squares)
        is_nearest = nearest[at] == squares
        packed[at[is_nearest]] = colors[is_nearest]
    pixels = packed.view(np.uint8).reshape(rows, columns, 4)
    pixels[..., 3] = (255 * (width / 2 + 0.5 - np.sqrt(nearest)).clip(0, 1)).reshape(rows, columns)
    (left, top), (right, bottom) = np.maximum(low - corner, 0), np.maximum(high - corner, 0)
    yield int(corner[0] + left), int(corner[1] + top), pixels[top:bottom, left:right]


def _names(spheres: Spheres, cutter: Cutter, style: Style) -> Iterator[Sprite]:
    numbers, discs = cutter.discs(spheres)
    for number, disc in zip(numbers, discs, strict=True) if len(numbers) <= MOST_NAMES else ():
        if spheres.names[number].strip() and len(cutter.clipped(np.array([[disc, disc]]), 0)):
            words = sprites.text(spheres.names[number], style, 12 * style.em)
            yield round(disc[0] + disc[7] + cutter.width), round(disc[1] - len(words) / 2), words
