"""A small picture with a closed form, by which a GPU's driver is checked before it is trusted."""

from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

import volview
from volview.errors import VolviewError
from volview.files import written_whole
from volview.scene.camera import Camera
from volview.scene.layer import Layer
from volview.scene.scene import Scene
from volview.scene.transfer import TransferFunction
from volview.volume import Volume

if TYPE_CHECKING:
    from volview.rendering.renderer import Renderer

SIDE = 32  # in voxels, and in pixels
COLOR, MOST_OPACITY, AMBIENT = np.array([1, 0.5, 0.25]), 0.1, 0.8
TOLERANCE = 0.03  # of full brightness


def draws_rightly(renderer: "Renderer") -> bool:
    """Return whether a renderer gets the known picture right on its device. A pass is remembered for each driver."""
    device = renderer.device
    passed = device.cache_path(f"the known picture of {volview.__version__}")
    with suppress(OSError):
        if passed.exists():
            return True
    try:
        shown = renderer.render(_scene(), (SIDE, SIDE)).pixels[..., :3] / 255
    except VolviewError:
        return False
    # The headlight grazes the ramp, so only the ambient light is left.
    opacities = 1 - (1 - MOST_OPACITY * np.arange(SIDE) / SIDE) ** SIDE
    expected = np.zeros_like(shown)
    expected[SIDE // 2 :] = AMBIENT * opacities[:, None] * COLOR
    away_from_edge = np.r_[: SIDE // 2 - 1, SIDE // 2 + 1 : SIDE]
    if renderer.device is not device or abs(shown - expected)[away_from_edge].max() > TOLERANCE:
        return False
    with suppress(VolviewError), written_whole(passed) as draft:
        draft.touch()
    return True


def _scene() -> Scene:
    """Return a cube whose lower half grows more opaque from left to right, with a column of voxels in each pixel."""
    i, j, _ = np.indices((SIDE,) * 3)
    volume = Volume(np.where(j < SIDE // 2, 10 * i, 0).astype(np.int16), affine=np.eye(4))
    transfer = TransferFunction(points=[(0, *COLOR, 0), (10 * SIDE, *COLOR, MOST_OPACITY)])
    layer = Layer(volume=volume, transfer=transfer, ambient=AMBIENT, diffuse=1, specular=0, cut_face="open")
    middle = (SIDE - 1) / 2
    camera = Camera(position=(middle, middle, 3 * SIDE), target=(middle,) * 3, up=(0, 1, 0), height=SIDE)
    return Scene(layers=[layer], camera=camera, mode="shaded", background=(0, 0, 0, 1))
