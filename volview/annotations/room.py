"""Moving a picture's subject out from under its legend, colour bars and axes."""

import numpy as np
from numpy.typing import NDArray

from volview.annotations.axes import Margins, axis_corners
from volview.annotations.overlay import axis_margins, side_margins
from volview.fitting.framing import outline_of
from volview.modes import MODES
from volview.scene.camera import Camera
from volview.scene.scene import Scene

_OVERHANG = 0.03  # of the width; a subject that leaves the picture by more was zoomed in on
_EDGE = 0.035  # of the width, kept free on a side that has no key
_ROUNDS = 4  # a perspective camera moves near and far points differently, so one move is not exact
USUAL_HEIGHT = 600  # of a picture in pixels, which decides how much room a legend takes where the size is not known


def usual_size(aspect: float) -> tuple[int, int]:
    """Return the size of a picture of `USUAL_HEIGHT` that is `aspect` times as wide as tall."""
    return max(round(USUAL_HEIGHT * aspect), 1), USUAL_HEIGHT


def key_margins(scene: Scene, size: tuple[int, int], scale: float = 1.0) -> tuple[int, int]:
    """Return the pixels to leave free at the left and right edges. Both are 0 if there are no keys, or no room."""
    left, right = side_margins(scene, size, scale)
    if not (left or right) or left + right > 0.8 * size[0]:
        return 0, 0
    return max(left, round(_EDGE * size[0])), max(right, round(_EDGE * size[0]))


def free_margins(scene: Scene, size: tuple[int, int], scale: float = 1.0) -> Margins:
    """Return the pixels to leave free at each edge: for the axes if they have room, and else for the keys alone."""
    if scene.annotations and scene.annotations.axes:
        left, top, right, bottom = margins = axis_margins(scene, size, scale)
        if left + right < 0.8 * size[0] and max(top, bottom) < 0.4 * size[1]:
            return margins
    left, right = key_margins(scene, size, scale)
    return left, 0, right, 0


def camera_beside_keys(scene: Scene, size: tuple[int, int], scale: float = 1.0) -> Camera:
    """Return the scene's camera, moved so that what it shows lies clear of the legend, colour bars and axes.

    A camera that shows only a part of the subject stays as it is. `size` and `scale` are as for `overlay`.
    """
    width, height = size
    camera = scene.camera_for(width / height)
    left, top, right, bottom = margins = free_margins(scene, size, scale)
    if not left:
        return camera
    if top or bottom:
        return _within(camera, axis_corners(scene), size, margins, is_cropped=_is_cropped(scene))
    if MODES[scene.mode].is_slice:
        points, voxel = scene.reference_layer.corners(), 0
    else:
        voxel = min(np.linalg.norm(layer.affine[:3, :3], axis=0).max() for layer in scene.layers_or_stand_in)
        points = outline_of(
            scene.layers_or_stand_in,
            scene.mode,
            scene.crop,
            bool(scene.annotations and scene.annotations.box),
            scene.objects,
        )
    for _ in range(_ROUNDS):
        columns = camera.project(points, size)[:, 0]
        rim = voxel / 2 * height / camera.height_at_target  # the points are the centres of voxels
        first, last = columns.min() - rim, columns.max() + rim
        is_whole = first > -_OVERHANG * width and last < (1 + _OVERHANG) * width
        if not is_whole or (first >= left - 0.5 and last <= width - right + 0.5):
            break
        factor = min(1, (width - left - right) / max(last - first, 1))
        ends = width / 2 + factor * (np.array([first, last]) - width / 2)
        shift = max(left - ends[0], 0) + min(width - right - ends[1], 0)
        camera = camera.zoomed(factor).panned(-shift / height, 0)
    return camera


def _is_cropped(scene: Scene) -> bool:
    return bool(scene.crop or scene.reference_layer.crop) and not MODES[scene.mode].is_slice


def _within(
    camera: Camera, corners: NDArray[np.float64], size: tuple[int, int], margins: Margins, *, is_cropped: bool
) -> Camera:
    """Return the camera moved so that a box lies within the margins, unless it shows only a part of it.

    A crop is framed by its matter, so its corners may lie further out.
    """
    low, high = np.array(margins[:2]), np.subtract(size, margins[2:])
    for _ in range(2 * _ROUNDS):
        pixels = camera.project(corners, size)
        first, last = pixels.min(axis=0), pixels.max(axis=0)
        is_whole = (abs(pixels / size - 0.5) < 0.5 + (0.3 if is_cropped else _OVERHANG)).all()
        if not is_whole or ((first >= low - 0.5) & (last <= high + 0.5)).all():
            break
        factor = min(1, *(high - low) / np.maximum(last - first, 1))
        first, last = np.divide(size, 2) + factor * (np.array([first, last]) - np.divide(size, 2))
        across, down = (np.maximum(low - first, 0) + np.minimum(high - last, 0)) / size[1]
        camera = camera.zoomed(factor).panned(-across, down)
    return camera
