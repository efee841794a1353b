"""Axes with ticks, as sprites: on the silhouette of a volume's box, or along the edges of a slice."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from volview.annotations import sprites
from volview.annotations.box import Floats, faces_camera, in_front, line_sprites
from volview.annotations.coordinates import coordinate_along, coordinates_of
from volview.annotations.number_format import ticks
from volview.annotations.sprites import Pixels, Sprite, Style
from volview.modes import MODES
from volview.scene.camera import Camera
from volview.scene.scene import Scene
from volview.volume.about import Coordinate

TICK, GAP = 0.4, 0.2  # in ems
LEAST_STEPS = 3.2  # between the ticks of an axis
END_ON = math.cos(math.radians(26))  # an axis that is nearer than this to the line of sight is left out
Margins = tuple[float, float, float, float]  # pixels from the left, top, right and bottom edge


@dataclass(frozen=True)
class _Axis:
    """A line in the world with the values at its two ends, and the unit vector in the picture toward its numbers."""

    coordinate: Coordinate
    ends: Floats
    values: Floats
    outward: Floats


def axis_corners(scene: Scene) -> Floats:
    """Return the corners `[8, 3]` of the box that has the axes: the first layer's, or what a 3D crop leaves of it."""
    corners, crop = scene.reference_layer.corners(), scene.crop or scene.reference_layer.crop
    if not crop or MODES[scene.mode].is_slice:
        return corners
    half = np.divide(crop.size, 2)
    own = ((corners - crop.center) @ np.transpose(crop.axes)).clip(-half, half)
    ends = itertools.product(*zip(own.min(axis=0), own.max(axis=0), strict=True))
    return np.asarray(np.array(list(ends)) @ crop.axes + crop.center)


def axis_room(scene: Scene, style: Style) -> Margins:
    """Return the pixels that ticks, numbers and names take around the box. They do not depend on the camera."""
    spans = zip(coordinates_of(scene.reference_layer), axis_corners(scene).T, strict=True)
    numbers = [words for each, places in spans for _, words in _ticks(each.value_at(places))]
    widest = max(sprites.text_width(words, style) for words in ("000", *numbers))
    line, beside = sprites.LINE * style.em, (TICK + GAP + sprites.LINE) * style.em + 2
    return beside + widest, line / 2, widest / 2 if MODES[scene.mode].is_slice else beside + widest, beside + line


def axis_sprites(
    scene: Scene, camera: Camera, size: tuple[int, int], style: Style, margins: Margins, others: Sequence[Sprite]
) -> Iterator[Sprite]:
    """Yield the axes. Text that would cover other text, or one of the `others`, is left out.

    A slice's axes stay within the `margins` when it is zoomed in on.
    """
    is_slice = MODES[scene.mode].is_slice
    texts: list[Sprite] = []
    for axis in _around_slice(scene, camera, size, margins) if is_slice else _on_box(scene, camera, size):
        marks = _ticks(axis.values)
        along = (np.array([value for value, _ in marks]) - axis.values[0]) / (np.diff(axis.values) or 1)
        feet = camera.project(axis.ends[0] + along[:, None] * np.diff(axis.ends, axis=0), size)
        ends = camera.project(axis.ends, size)
        if is_slice:  # on the centres of pixels, so that the lines are sharp
            feet, ends = np.floor(feet) + 0.5, np.floor(ends) + 0.5
        for line in (ends, *(np.array([foot, foot + axis.outward * TICK * style.em]) for foot in feet)):
            yield from line_sprites(line, size, style, 1)
        for text in _texts(axis, marks, feet, ends, style):
            if not any(_overlap(text, other) for other in (*texts, *others)):
                texts.append(text)
    yield from texts


def _ticks(values: Floats) -> list[tuple[float, str]]:
    low, high = float(values.min()), float(values.max())
    marks = ticks(low, high, LEAST_STEPS) if high - low > 1e-13 * max(-low, high) else []
    if any("e" in words for _, words in marks):  # then all are written alike
        return [(value, _scientific(value)) for value, _ in marks]
    return marks


def _scientific(value: float) -> str:
    words = np.format_float_scientific(float(f"{value:.13g}"), trim="-", exp_digits=1) if value else "0"
    return words.replace("+", "").replace("-", "\N{MINUS SIGN}")


def _texts(axis: _Axis, marks: list[tuple[float, str]], feet: Floats, ends: Floats, style: Style) -> Iterator[Sprite]:
    """Yield an axis's numbers and its name. Where numbers would touch, every second or fourth one stays."""
    numbers = [sprites.text(words, style) for _, words in marks]
    if len(numbers) < 2:
        return
    extents, start = np.array([each.shape[1::-1] for each in numbers]), (TICK + GAP) * style.em
    depths = extents @ abs(axis.outward)
    placed = list(map(_centred, numbers, feet + axis.outward * (start + depths[:, None] / 2)))
    counts = [round(value / (marks[1][0] - marks[0][0])) for value, _ in marks]
    for stride in (1, 2, 4, 8):
        kept = [each for each, count in zip(placed, counts, strict=True) if count % stride == 0]
        if not any(_overlap(*pair, gap=(0.4 * style.em, 0)) for pair in itertools.pairwise(kept)):
            yield from kept
            break
    # The name runs along the axis, and is never upside down.
    top = -axis.outward if axis.outward[1] > 0.2 else axis.outward
    name = sprites.turned_text(axis.coordinate.title, style, round(math.degrees(math.atan2(-top[0], -top[1]))))
    yield _centred(name, ends.mean(axis=0) + axis.outward * (start + depths.max() + sprites.LINE * style.em / 2 + 1))


def _on_box(scene: Scene, camera: Camera, size: tuple[int, int]) -> Iterator[_Axis]:
    """Yield an axis on the silhouette for each direction of the box: at the left if it stands upright, else below.

    The edges of an oblique box get the world's coordinate that changes most along each.
    """
    grid, coordinates = axis_corners(scene).reshape(2, 2, 2, 3), coordinates_of(scene.reference_layer)
    steps = np.array([grid[1, 0, 0], grid[0, 1, 0], grid[0, 0, 1]]) - grid[0, 0, 0]
    if not (lengths := np.linalg.norm(steps, axis=1, keepdims=True)).all():
        return
    steps, middle = steps / lengths, grid.mean(axis=(0, 1, 2))
    order = max(itertools.permutations(range(3)), key=lambda each: abs(steps[:, each]).trace())
    sight, upright = camera.axes[2] if camera.height else camera.position - middle, abs(steps @ camera.up).argmax()
    for own, axis in enumerate(order):
        if abs(steps[own] @ sight) > END_ON * np.linalg.norm(sight):
            continue
        choices = []
        for sides in itertools.product((0, 1), repeat=2):
            faces = zip(np.delete(range(3), own), sides, strict=True)
            ends = in_front(np.moveaxis(grid, own, 2)[sides], camera)
            if ends is None or sum(faces_camera(grid, other, side, camera) for other, side in faces) != 1:
                continue
            first, last, inside = camera.project([*ends, middle], size)
            across = (last - first)[::-1] * (1, -1)
            if abs(side := across @ (first - inside)) > 0:
                outward, coordinate = across * np.sign(side) / np.hypot(*across), coordinates[axis]
                choices.append(_Axis(coordinate, ends, coordinate.value_at(ends[:, axis]), outward))
        if choices:
            yield max(choices, key=lambda each: each.outward @ ((-1, 0) if own == upright else (0.01, 1)))


def _around_slice(scene: Scene, camera: Camera, size: tuple[int, int], margins: Margins) -> Iterator[_Axis]:
    """Yield the axes along the bottom and the left of what a slice shows of the first layer."""
    pixel, frame = camera.height_at_target / size[1], camera.axes[:2]
    seen = (axis_corners(scene) - camera.target) @ frame.T
    left, top, right, bottom = margins
    low = np.maximum(seen.min(axis=0), ((left, bottom) - np.divide(size, 2)) * pixel)
    high = np.minimum(seen.max(axis=0), (np.divide(size, 2) - (right, top)) * pixel)
    if (high - low).min() < pixel:
        return
    start = camera.target + low @ frame
    for direction, length, outward in zip(frame, high - low, ((0, 1), (-1, 0)), strict=True):
        coordinate, counted = coordinate_along(scene.reference_layer, direction)
        ends = np.array([start, start + length * direction])
        yield _Axis(coordinate, ends, coordinate.value_at(ends @ counted), np.array(outward, float))


def _centred(pixels: Pixels, middle: Floats) -> Sprite:
    return round(middle[0] - pixels.shape[1] / 2), round(middle[1] - pixels.shape[0] / 2), pixels


def _overlap(one: Sprite, other: Sprite, gap: tuple[float, float] | None = None) -> bool:
    """Return whether two sprites cover a pixel together, or whether their rectangles come within a `gap`."""
    corners = np.array([one[:2], other[:2]])
    low, high = corners.max(axis=0), (corners + [each[2].shape[1::-1] for each in (one, other)]).min(axis=0)
    if gap or (high <= low).any():
        return bool(gap and (high + gap > low).all())
    first, second = (pixels[low[1] - y : high[1] - y, low[0] - x : high[0] - x, 3] for x, y, pixels in (one, other))
    return bool(np.minimum(first, second).any())
