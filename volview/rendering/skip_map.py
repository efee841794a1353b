"""The map by which rays skip, made on the device by `clearance.cl`."""

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from volview.opencl.sources import constant
from volview.rendering.cells import Cells
from volview.rendering.table import Table

CUBE_SIDES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)  # in cells; each is at most twice the last, and the margin


def skip_map(cells: Cells, table: Table, mask: cl.Buffer | None, tracked_edge: float | None) -> cl.Buffer:
    """For ray marching, or with the shortest edge of a voxel in lengths, for tracking."""
    device, kernels = cells.resident.device, cells.resident.device.kernels("clearance.cl")
    sizes, count, margin = cells.layout["cells"], cells.count, constant("CELL_MARGIN")
    sixteens = (cells.shape[0] // 16, *cells.shape[1:])
    grids = device.zeros(len(CUBE_SIDES) * (count + margin) + margin)
    device.launch(
        kernels["occupancy"], (count,), table.header, device.upload(_run_maxima(table.codes)), cells.ranges, grids
    )
    if mask:
        device.launch(kernels["erase_cells"], cells.shape, cells.layout, mask, grids)
    for number, growth in enumerate(np.diff(CUBE_SIDES).tolist(), 1):
        device.launch(kernels["grow_cubes"], sixteens, sizes, number, growth, grids)
    # Tracking pays about as much for a tentative collision as for crossing a box.
    cost = float(table.header["densest"]) * tracked_edge * 2.0**cells.shift if tracked_edge else 1e20
    clearances, sides = device.empty(8 * count * 2 + 2), device.upload(np.array(CUBE_SIDES, np.int32))
    device.launch(kernels["choose_cubes"], sixteens, sizes, len(CUBE_SIDES), sides, cost, grids, clearances)
    return clearances


def _run_maxima(codes: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Row n holds the largest of the 2^n codes from each on."""
    rows = [codes]
    while (run := 1 << len(rows) - 1) * 2 <= len(codes):
        rows.append(np.maximum(rows[-1], np.roll(rows[-1], -run)))
    return np.array(rows)
