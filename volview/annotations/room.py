"""Moving a picture's subject out from under its legend and colour bars."""

import numpy as np

from volview.annotations.overlay import side_margins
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


def camera_beside_keys(scene: Scene, size: tuple[int, int], scale: float = 1.0) -> Camera:
    """Return the scene's camera, moved so that what it shows lies between the legend and the colour bars.

    A camera that shows only a part of the subject stays as it is. `size` and `scale` are as for `overlay`.
    """
    width, height = size
    camera = scene.camera_for(width / height)
    left, right = key_margins(scene, size, scale)
    if not left:
        return camera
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
