"""One frame of a volume on the device."""

from functools import cached_property

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.opencl.device import Defines, Device
from volview.opencl.sources import constant, struct
from volview.volume import DenseVoxels, SparseVoxels
from volview.volume.brickmap import BRICK, NODE
from volview.volume.labels import compressed

MOST_CELLS = 3 * 2**20
SMALLEST_CELL_SHIFT = 2
_TYPE_NAMES = {"uint8": "uchar", "int16": "short", "uint16": "ushort", "uint32": "uint", "float32": "float"}


class Resident:
    """With `as_labels`, kernels see palette bricks, and each label's place among the labels as its value."""

    def __init__(self, device: Device, voxels: DenseVoxels | SparseVoxels, *, as_labels: bool = False) -> None:
        self.device, self.shape = device, voxels.shape
        self.labels = compressed(voxels) if as_labels else None
        self.brickmap = brickmap = (self.labels or voxels).brickmap
        if brickmap.pool.size >= 2**32:
            raise VolviewError(f"the volume needs {brickmap.bricks:,} bricks, which is more than can be addressed")
        self.index = device.upload(brickmap.index)
        self.pool = device.upload(self.labels.pool) if self.labels else device.upload(brickmap.pool, in_place=True)
        self.has_holes = brickmap.encoding.hole is not None and not as_labels
        of_values = "COLORED" if brickmap.is_colored else _TYPE_NAMES[brickmap.pool.dtype.name].upper()
        self.kind = "LABEL" if as_labels else of_values
        self.cell_shift, self.cells = self._cell_grid()
        self.layout = struct(
            "Layout",
            top=(*brickmap.top_shape[::-1], np.prod(brickmap.top_shape)),
            cells=(*self.cells, np.prod(self.cells)),
            cell_shift=self.cell_shift,
            uniform_start=brickmap.uniform_start,
            hole=brickmap.encoding.hole or 0,
            lowest=brickmap.encoding.lowest,
            bricks=brickmap.bricks,
        )

    def _cell_grid(self) -> tuple[int, tuple[int, int, int]]:
        """The finest cells of which there are not too many. Above nodes, a cell is an entry of the top level."""
        top_shift = (BRICK * NODE**self.brickmap.depth).bit_length() - 1
        for shift in range(top_shift if self.brickmap.depth else SMALLEST_CELL_SHIFT, top_shift + 1):
            z, y, x = (size << top_shift - shift for size in self.brickmap.top_shape)
            cells = (x + -x % 16 + constant("CELL_MARGIN"), y, z)
            if np.prod(cells) <= MOST_CELLS:
                break
        return shift, cells

    @cached_property
    def ranges(self) -> cl.Buffer:
        """The lowest and highest value of each cell."""
        brickmap, shape = self.brickmap, (*self.cells[::-1], 2)
        if brickmap.top_ranges is not None:
            known = np.full(shape, np.finfo("f4").max * np.array([1, -1], "f4"))
            known[:, :, : brickmap.top_shape[2]] = brickmap.top_ranges
            return self.device.upload(self._as_seen(known))
        ranges = self.device.empty(int(np.prod(shape)) * 4)
        defines: Defines = {
            "VOXEL": _TYPE_NAMES[brickmap.pool.dtype.name],
            "COLORED": brickmap.is_colored,
            "HOLES": brickmap.encoding.hole is not None,
            "CELL_SHIFT": self.cell_shift,
        }
        pool = self.device.upload(brickmap.pool, in_place=True) if self.labels else self.pool
        self.device.launch(
            self.device.kernels("ranges.cl", defines)["cell_ranges"], self.cells, self.layout, self.index, pool, ranges
        )
        return (
            self.device.upload(self._as_seen(self.device.download(ranges, shape, np.float32)))
            if self.labels
            else ranges
        )

    def _as_seen(self, ranges: NDArray[np.float32]) -> NDArray[np.float32]:
        if not self.labels:
            return ranges
        values = ranges.astype(float) * self.brickmap.scale + self.brickmap.offset
        if self.brickmap.encoding.hole is not None:  # which count as label 0
            inside = values[:, :, : self.brickmap.top_shape[2] * (BRICK >> self.cell_shift or 1)]
            inside[:] = inside.clip([-np.inf, 0], [0, np.inf])
        return self.labels.numbers(values).astype(np.float32)
