"""The coarse volume of occlusion and shadows that `shaded` and `iso` read. Each part is rebuilt only when it must be."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from volview.opencl.device import Defines, Device
from volview.opencl.sources import constant, struct
from volview.rendering.geometry import Grid
from volview.scene.scene import Scene

MOST_NODES = 400_000
MOST_NODES_ALONG = 256
RIM = 2  # nodes around the volume, where light is read above its outermost surfaces


def light_grid_struct(scene: Scene, grid: Grid, anchor: NDArray[np.float64]) -> NDArray[np.void]:
    """Nodes are evenly spaced in the world, and no finer than the voxels."""
    edges = np.linalg.norm(grid.affine[:3, :3], axis=0) / grid.length
    extent = edges * grid.shape
    spacing = max(np.cbrt(extent.prod() / MOST_NODES), extent.max() / MOST_NODES_ALONG, 1)
    counts = np.ceil(extent / spacing).astype(int) + 2 * RIM
    levels, start = [], 0
    while len(levels) < constant("MAX_PYRAMID_LEVELS") and (counts.max() > 2 or not levels):
        x, y, z = counts + 2  # one that holds nothing, and the spare
        levels.append((x + -x % 16, y, z, start))
        start += np.prod(levels[-1][:3])
        counts = (counts + 1) // 2
    return struct(
        "LightGrid",
        levels=levels,
        level_count=len(levels),
        first_node=(0.5 - RIM) * spacing / edges - 0.5 - anchor,
        nodes_per_voxel=(*edges / spacing, 1),
        node_spacing=spacing,
        occlusion=scene.occlusion,
        shadows=scene.shadows,
    )


class LightVolume:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._pyramid = self._light = device.nothing
        self._built: dict[str, Hashable] = {}

    def updated(self, content: Hashable, setup: NDArray[np.void], arguments: list[Any], defines: Defines) -> cl.Buffer:
        """`content` stands for all that decides the extinction; `arguments` are the stage's, `setup` first."""
        device, grid = self._device, setup["light_grid"]
        kernels = device.kernels("light_volume.cl", defines)
        levels = grid["levels"][: grid["level_count"]].tolist()
        sizes = [(x // device.lanes, y, z) for x, y, z, _ in levels]
        if self._is_stale("pyramid", content):
            self._built = {"pyramid": content}
            self._pyramid = device.zeros(4 * sum(x * y * z for x, y, z, _ in levels) + 2**16)
            self._light = device.zeros(4 * int(np.prod(levels[0][:3])) + 2**16)
            device.launch(kernels["finest_level"], sizes[0], *arguments, device.nothing, device.nothing, self._pyramid)
            for level, size in enumerate(sizes[1:], 1):
                device.launch(kernels["coarser_level"], size, arguments[0], level, self._pyramid)
        if grid["occlusion"] and self._is_stale("occlusion", content):
            self._built.pop("shadows", None)
            device.launch(kernels["occlusion"], sizes[0], arguments[0], self._pyramid, self._light)
        if grid["shadows"] and self._is_stale("shadows", setup["lighting"]["suns"]["toward"].tobytes()):
            device.launch(kernels["shadows"], sizes[0], arguments[0], self._pyramid, self._light)
        return self._light

    def _is_stale(self, part: str, key: Hashable) -> bool:
        is_stale = part not in self._built or self._built[part] != key
        self._built[part] = key
        return is_stale
