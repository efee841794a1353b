"""One frame of a volume on the device, with what is derived from it for each way of showing it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.opencl.device import Defines, Device
from volview.opencl.sources import constant, struct
from volview.rendering.kept import Kept
from volview.rendering.light_volume import LightVolume
from volview.rendering.table import Table
from volview.volume import SparseVoxels, Voxels
from volview.volume.brickmap import BRICK, NODE
from volview.volume.sparse_bricks import sparse_brickmap

MOST_CELLS = 3 * 2**20
SMALLEST_CELL_SHIFT = 2
CUBE_SIDES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)  # in cells; each is at most twice the last, and the margin
_TYPE_NAMES = {"uint8": "uchar", "int16": "short", "uint16": "ushort", "uint32": "uint", "float32": "float"}


@dataclass(frozen=True, eq=False)
class Classified:
    """A table on the device, and the map by which rays skip what it leaves clear."""

    table: Table
    rows: cl.Buffer
    emission_rows: cl.Buffer
    clearances: cl.Buffer


class Resident:
    def __init__(self, device: Device, voxels: Voxels) -> None:
        self.device, self.shape = device, voxels.shape
        self.brickmap = brickmap = sparse_brickmap(voxels) if isinstance(voxels, SparseVoxels) else voxels.brickmap
        if brickmap.pool.size >= 2**32:
            raise VolviewError(f"the volume needs {brickmap.bricks:,} bricks, which is more than can be addressed")
        self.index, self.pool = device.upload(brickmap.index), device.upload(brickmap.pool, in_place=True)
        self.cell_shift, self.cells = self._cell_grid()
        self.layout = struct(
            "Layout",
            top=(*brickmap.top_shape[::-1], np.prod(brickmap.top_shape)),
            cells=(*self.cells, np.prod(self.cells)),
            cell_shift=self.cell_shift,
            uniform_start=brickmap.uniform_start,
            hole=brickmap.encoding.hole or 0,
            lowest=brickmap.encoding.lowest,
        )
        self.defines: Defines = {
            "VOXEL": _TYPE_NAMES[brickmap.pool.dtype.name],
            "COLORED": brickmap.is_colored,
            "HOLES": brickmap.encoding.hole is not None,
            "DEPTH": brickmap.depth,
        }
        self.classified: Kept[Classified] = Kept(3)
        self.windowed: Kept[Classified] = Kept(2)
        self.light_volume = LightVolume(device)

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
        """The lowest and highest element of each cell."""
        if (known := self.brickmap.top_ranges) is not None:
            padded = np.full((*self.cells[::-1], 2), np.finfo("f4").max * np.float32([1, -1]))
            padded[:, :, : known.shape[2]] = known
            return self.device.upload(padded)
        ranges = self.device.empty(int(np.prod(self.cells)) * 8)
        kernel = self.device.kernels("ranges.cl", {**self.defines, "CELL_SHIFT": self.cell_shift})["cell_ranges"]
        self.device.launch(kernel, self.cells, self.layout, self.index, self.pool, ranges)
        return ranges

    def classify(self, table: Table, *, for_tracking: bool, skips: bool) -> Classified:
        upload = self.device.upload
        emission = self.device.nothing if table.emission_rows is None else upload(table.emission_rows)
        return Classified(
            table, upload(table.rows), emission, self._clearances(table, for_tracking) if skips else self.device.nothing
        )

    def _clearances(self, table: Table, for_tracking: bool) -> cl.Buffer:
        device, kernels = self.device, self.device.kernels("clearance.cl")
        cells, count, margin = self.layout["cells"], int(np.prod(self.cells)), constant("CELL_MARGIN")
        sixteens = (self.cells[0] // 16, *self.cells[1:])
        grids = device.zeros(len(CUBE_SIDES) * (count + margin) + margin)
        device.launch(
            kernels["occupancy"], (count,), table.header, device.upload(_run_maxima(table.codes)), self.ranges, grids
        )
        for number, growth in enumerate(np.diff(CUBE_SIDES).tolist(), 1):
            device.launch(kernels["grow_cubes"], sixteens, cells, number, growth, grids)
        # Tracking pays about as much for a tentative collision as for crossing a box.
        cost = float(table.header["densest"]) * 2**self.cell_shift if for_tracking else 1e20
        clearances = device.empty(8 * count * 2 + 2)
        sides = device.upload(np.array(CUBE_SIDES, np.int32))
        device.launch(kernels["choose_cubes"], sixteens, cells, len(CUBE_SIDES), sides, cost, grids, clearances)
        return clearances


def _run_maxima(codes: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Row n holds the largest of the 2^n codes from each on."""
    rows = [codes]
    while (run := 1 << len(rows) - 1) * 2 <= len(codes):
        rows.append(np.maximum(rows[-1], np.roll(rows[-1], -run)))
    return np.array(rows)
