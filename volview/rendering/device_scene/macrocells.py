"""The macrocells by which rays skip through a frame, and the range of values in each."""

from functools import cached_property

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from volview.opencl.device import Defines
from volview.opencl.sources import constant
from volview.rendering.device_scene.brickmap import TYPE_NAMES, DeviceBrickmap
from volview.volume.brickmap import BRICK, NODE

MOST_CELLS = 3 * 2**20
MOST_COUNTED_IN_FLOATS = 2**22  # only a wide sheet, thin along x, has more: its rows are mostly margin
# Tracking gains much from tighter majorants, and marching too little to pay for them after each edit.
# The search for an extremum looks at each cell on its way, which in a smaller one costs as much as sampling it.
MARCHED_SHIFT, TRACKED_SHIFT, SEARCHED_SHIFT = 2, 1, 3


class Macrocells:
    """Cubes of 2^`shift` voxels a side: the smallest from `least_shift` on of which there are not too many.

    None is larger than an entry of the index's top, and above nodes each is one.
    """

    def __init__(self, bricks: DeviceBrickmap, least_shift: int) -> None:
        self.bricks, brickmap = bricks, bricks.brickmap
        top_shift = (BRICK * NODE**brickmap.depth).bit_length() - 1
        for shift in range(top_shift if brickmap.depth else least_shift, top_shift + 1):
            z, y, x = (size << top_shift - shift for size in brickmap.top_shape)
            self.shift, self.shape = shift, (x + -x % 16 + constant("CELL_MARGIN"), y, z)
            self.count = int(np.prod(self.shape))
            if self.count <= MOST_CELLS:
                break
        self.layout = bricks.layout.copy()
        self.layout["cells"], self.layout["cell_shift"] = (*self.shape, self.count), self.shift

    @cached_property
    def ranges(self) -> cl.Buffer:
        """The buffer with the lowest and the highest value of each cell."""
        bricks, shape = self.bricks, (*self.shape[::-1], 2)
        brickmap, device = bricks.brickmap, bricks.device
        if brickmap.top_ranges is not None:
            known = np.full(shape, np.finfo("f4").max * np.array([1, -1], "f4"))
            known[:, :, : brickmap.top_shape[2]] = brickmap.top_ranges
            return device.upload(self._as_seen(known))
        ranges = device.empty(self.count * 8)
        defines: Defines = {
            "VOXEL": TYPE_NAMES[brickmap.pool.dtype.name],
            "COLORED": brickmap.is_colored,
            "HOLES": brickmap.encoding.nodata is not None,
            "CELL_SHIFT": self.shift,
        }
        pool = device.upload(brickmap.pool, in_place=True) if bricks.labels else bricks.pool
        kernel = device.kernels("precompute/ranges.cl", defines)["cell_ranges"]
        in_bricks = tuple(cells // (BRICK >> self.shift) for cells in self.shape)
        device.launch(kernel, in_bricks, self.layout, bricks.index, pool, ranges)
        return device.upload(self._as_seen(device.download(ranges, shape, np.float32))) if bricks.labels else ranges

    def _as_seen(self, ranges: NDArray[np.float32]) -> NDArray[np.float32]:
        brickmap, labels = self.bricks.brickmap, self.bricks.labels
        if not labels:
            return ranges
        values = ranges.astype(float) * brickmap.scale + brickmap.offset
        if brickmap.encoding.nodata is not None:  # which count as label 0
            inside = values[:, :, : brickmap.top_shape[2] * (BRICK >> self.shift or 1)]
            inside[:] = inside.clip([-np.inf, 0], [0, np.inf])
        return labels.numbers(values).astype(np.float32)
