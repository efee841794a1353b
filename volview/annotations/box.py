"""The edges of a volume's box, as sprites."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from volview.annotations.sprites import Sprite, Style
from volview.scene.camera import Camera

NEAR_OPACITY, FAR_OPACITY = 0.7, 0.25
_PIECE = 64  # pixels of a line in one sprite, so that a diagonal does not need one as large as the picture
Floats = NDArray[np.float64]


def box_edges(corners: Floats, camera: Camera, size: tuple[int, int], style: Style) -> Iterator[Sprite]:
    """Yield the twelve edges between `corners`, which are in the order of `Layer.corners`. Those behind are fainter."""
    grid = corners.reshape(2, 2, 2, 3)
    is_facing = [[faces_camera(grid, axis, side, camera) for side in (0, 1)] for axis in range(3)]
    for axis, sides in itertools.product(range(3), itertools.product((0, 1), repeat=2)):
        others = [other for other in range(3) if other != axis]
        is_near = any(is_facing[other][side] for other, side in zip(others, sides, strict=True))
        ends = in_front(np.moveaxis(grid, axis, 2)[sides], camera)
        if ends is not None:
            yield from line_sprites(camera.project(ends, size), size, style, NEAR_OPACITY if is_near else FAR_OPACITY)


def faces_camera(grid: Floats, axis: int, side: int, camera: Camera) -> bool:
    """Return whether the outside of a face of the box `[2, 2, 2, 3]` is seen. One that is seen edge on is not."""
    face, opposite = np.moveaxis(grid, axis, 0)[[side, 1 - side]]
    normal = np.cross(face[0, 1] - face[0, 0], face[1, 0] - face[0, 0])
    toward_eye = camera.axes[2] if camera.height else camera.position - face[0, 0]
    normal *= np.sign(normal @ (face[0, 0] - opposite[0, 0]))
    return bool(normal @ toward_eye > 1e-9 * np.linalg.norm(normal) * np.linalg.norm(toward_eye))


def in_front(ends: Floats, camera: Camera) -> Floats | None:
    """Return the ends of the part of a line that is in front of a perspective camera."""
    depths = (camera.position - ends) @ camera.axes[2] - 1e-3 * camera.distance
    if camera.height or depths.min() > 0:
        return ends
    if depths.max() <= 0:
        return None
    crossing = ends[0] + (ends[1] - ends[0]) * depths[0] / (depths[0] - depths[1])
    return np.array([crossing, ends[depths.argmax()]])


def line_sprites(
    ends: Floats, size: tuple[int, int], style: Style, opacity: float, color: Sequence[int] | None = None
) -> Iterator[Sprite]:
    """Yield the anti-aliased pieces of the part of a line between two pixels that lies in the picture."""
    is_steep = abs(ends[1, 1] - ends[0, 1]) > abs(ends[1, 0] - ends[0, 0])
    order = slice(None, None, -1 if is_steep else 1)
    (start, base), (stop, top) = sorted(ends[:, order].tolist())
    if not stop - start >= 1:
        return
    slope, (length, breadth) = (top - base) / (stop - start), (size[1], size[0]) if is_steep else size
    half = max(1, style.em / 16) / 2 * np.hypot(1, slope)
    last = min(round(stop), length)
    for first in range(max(round(start), 0), last, _PIECE):
        middles = base + slope * (np.arange(first, min(first + _PIECE, last)) + 0.5 - start)
        low, high = max(int(middles.min() - half), 0), min(int(middles.max() + half) + 1, breadth)
        if low < high:
            covered = (half + 0.5 - abs(np.arange(low, high)[:, None] + 0.5 - middles)).clip(0, 1)
            covered = covered.T if is_steep else covered
            pixels = np.empty((*covered.shape, 4), np.uint8)
            pixels[..., :3], pixels[..., 3] = color or style.ink, np.rint(255 * opacity * covered)
            yield (low, first, pixels) if is_steep else (first, low, pixels)
