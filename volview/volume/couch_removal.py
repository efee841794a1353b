"""Segmenting the patient in a CT from the couch, head rest and blankets.

A patient is thick and mostly near water, while a couch is thin shells around foam. So the thick parts are found first,
and then get back what is thin but theirs (ears, a nose), all that they enclose, and a margin that holds the skin.
"""

import itertools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.volume.about import About
from volview.volume.statistics import statistics_of
from volview.volume.streamed import StreamedVoxels
from volview.volume.volume import Volume, Voxels

FLESH_HU = (-250, 200)
BLURRED_FLESH_HU = -450
FAINT_HU = -750  # a thin shell, once it is averaged with the air around it
LUNG_HU = (-940, -500)
FLOOR_HU = -1024  # what lies outside the field of view is here or lower
SHELL_MM = 4.5  # half of the thickest sheet that is no body
LIMB_MM = 8.0  # half of the thinnest body that lies by itself
EAR_MM = 24.0  # how far a thin part stands out from its body
SKIN_MM = 3.0
SMALLEST_PATIENT_MM = 120  # the lengths above shrink for a scan smaller than this, as of a mouse
MOST_CELLS = 5_000_000

Cells = NDArray[np.bool]
_ONE_CELL = np.ones(3, np.int64)


def patient_mask(volume: Volume, frame: int = 0) -> Volume:
    """Return a mask of a CT on a coarser grid: 1 for the patient, and 0 for the couch and all else around."""
    if not statistics_of(volume, frame).is_ct:
        raise VolviewError("only a CT has a table to remove, and these values are not Hounsfield units")
    if not (masks := _masks_of(volume, frame)):
        raise VolviewError("no patient was found in this CT, so its table cannot be told apart")
    return masks.outer


def inner_patient_mask(volume: Volume, frame: int = 0) -> Volume | None:
    """Return `patient_mask` eroded until it holds none of the air around the skin, or None if there is no patient."""
    masks = _masks_of(volume, frame) if statistics_of(volume, frame).is_ct else None
    return masks.inner if masks else None


class _Masks(NamedTuple):
    outer: Volume
    inner: Volume


def _masks_of(volume: Volume, frame: int) -> _Masks | None:
    voxels = volume.voxels(frame)
    return voxels.derived.get(_MasksSpec(volume.shape, volume.frame_affine(frame).tobytes()), voxels)


@dataclass(frozen=True)
class _MasksSpec:
    """The grid of the CT: its shape, and the bytes of its affine."""

    shape: tuple[int, int, int]
    affine: bytes

    def build(self, voxels: Voxels) -> _Masks | None:
        world_from_voxel = np.frombuffer(self.affine).reshape(4, 4)
        spacing = np.linalg.norm(world_from_voxel[:3, :3], axis=0)
        spacing /= min(1, max(spacing * self.shape) / SMALLEST_PATIENT_MM)
        pitch = 1.5
        while np.prod(self.shape / (block := np.rint(pitch / spacing).clip(1, self.shape).astype(int))) > MOST_CELLS:
            pitch *= 1.05
        # Transposed, because a scan's first index is its fastest.
        cell = (spacing * block)[::-1]
        kept = _patient(cell_means(StreamedVoxels.of(voxels, spacing), block), cell)
        if kept is None:
            return None
        # Eroded by the margin, the cells that the skin crosses, and one more to interpolate.
        inner = ~dilated_cells(~kept, _skin_steps(cell) + 2)
        voxel_from_cell = np.diag([*block, 1.0])
        voxel_from_cell[:3, 3] = (block - 1) / 2
        affine, about = world_from_voxel @ voxel_from_cell, About("Patient", "labels")
        return _Masks(*(Volume(cells.T.view(np.uint8), affine, about) for cells in (kept, inner)))


def _skin_steps(spacing: NDArray[np.float64]) -> NDArray[np.int64]:
    return np.asarray(np.maximum(np.rint(SKIN_MM / spacing), 1), np.int64)


def cell_means(voxels: StreamedVoxels, block: NDArray[np.int64]) -> NDArray[np.float32]:
    means = np.empty(-(-np.array(voxels.shape) // block), np.float32, order="F")
    for start, stop in voxels.boxes(block):
        means[*map(slice, start // block, -(-stop // block))] = block_means(voxels.read(start, stop).T, block[::-1]).T
    return means.T


def block_means(values: NDArray[Any], block: NDArray[np.int64]) -> NDArray[np.float32]:
    """Return the mean of each block. At a ragged end, the last voxels repeat."""
    means = np.zeros(-(-np.array(values.shape) // block), np.float32)
    ragged = [(0, extra) for extra in (-np.array(values.shape) % block)[1:]]
    for plane, step in itertools.product(range(len(means)), range(block[0])):
        real = np.fmax(values[min(plane * block[0] + step, len(values) - 1)], FLOOR_HU, dtype=np.float32)
        real = np.pad(real, ragged, "edge") if any(extra for _, extra in ragged) else real
        rows = sum(real[row :: block[1]] for row in range(1, block[1])) + real[:: block[1]]
        for column in range(block[2]):
            means[plane] += rows[:, column :: block[2]]
    means /= block.prod()
    return means


def _patient(values: NDArray[np.float32], spacing: NDArray[np.float64]) -> Cells | None:
    """Return which cells belong to the patient, or None if none do. `values` are HU, and `spacing` is in mm."""

    def dilated(cells: Cells, length: float) -> Cells:
        return dilated_cells(cells, np.rint(length / spacing).astype(int))

    solid = values > FLESH_HU[0]
    cores = Components(~dilated(~solid, SHELL_MM))
    is_thick = cores.count(~dilated(~solid, LIMB_MM)) > 0
    is_body = is_thick & (cores.count(values < FLESH_HU[1]) > 0.3 * cores.sizes)
    is_body |= cores.sizes > 0.5 * cores.sizes.sum()  # a dry bone or a phantom
    body = dilated(cores.where(is_body), SHELL_MM) & solid
    if not body.any():
        return None
    body = _filled(body)

    # Blurred skin would join all that touches it, so pieces are told apart beyond it.
    skin, far = dilated_cells(body, _ONE_CELL), ~dilated(body, EAR_MM)
    loose = Components((values > FAINT_HU) & ~skin, corners=True)
    foreign = loose.where(loose.count(far) > 0)
    # An ear may lean on a head rest, which is harder.
    soft = Components((values > BLURRED_FLESH_HU) & ~skin & ~dilated_cells((values > FLESH_HU[1]) & foreign, _ONE_CELL))
    is_attached = soft.count(dilated_cells(skin, _ONE_CELL) & solid) > 0
    body |= soft.where(is_attached & (soft.count(far) == 0) & (soft.count(solid) > 0.4 * soft.sizes))
    skin = dilated_cells(body, _ONE_CELL)

    # What the field of view cuts open is not enclosed. But a lung is denser than air and foam, and gas is a pocket.
    spaces = Components(~skin & (values > FLOOR_HU))
    is_lung = spaces.count((values > LUNG_HU[0]) & (values < LUNG_HU[1])) > 0.6 * spaces.sizes
    is_lung &= spaces.count(dilated(body, LIMB_MM)) > 0.1 * spaces.sizes
    inner = spaces.where(is_lung | (spaces.count(far) == 0))
    margin = dilated_cells(body, _skin_steps(spacing))
    return np.asarray(skin | inner | (margin & ~foreign))


class Components:
    """The connected components of some cells. Number 0 stands for all other cells, and has no size."""

    def __init__(self, cells: Cells, corners: bool = False) -> None:
        from scipy import ndimage

        numbers, self._last = ndimage.label(cells, np.ones((3, 3, 3)) if corners else None)
        self._cells, self._numbers = cells, numbers[cells]
        self.sizes = self.count(cells)

    def count(self, cells: Cells) -> NDArray[np.intp]:
        """Return how many of these cells each component holds."""
        return np.bincount(self._numbers[cells[self._cells]], minlength=self._last + 1)

    def where(self, is_chosen: Cells) -> Cells:
        """Return the cells of the chosen components."""
        chosen = np.zeros_like(self._cells)
        chosen[self._cells] = is_chosen[self._numbers]
        return chosen


def dilated_cells(cells: Cells, steps: NDArray[np.int64]) -> Cells:
    """Return the cells dilated by about a ball, with a radius of `steps` cells along each axis.

    Steps to the faces and to the corners take turns, which is far quicker than SciPy's dilation.
    """
    for step in range(steps.max()):
        before, cells = cells, cells.copy()
        for axis in np.flatnonzero(steps * (step + 1) // steps.max() > steps * step // steps.max()):
            source = np.moveaxis(cells.copy() if step % 3 == 1 else before, axis, 0)
            target = np.moveaxis(cells, axis, 0)
            target[1:] |= source[:-1]
            target[:-1] |= source[1:]
    return cells


def _filled(body: Cells) -> Cells:
    """Return the body with its holes filled slice by slice, as lungs are open to the air and at the scan's ends."""
    from scipy import ndimage

    filled = body.copy()
    for axis in range(3):
        for plane in np.moveaxis(filled, axis, 0):
            if plane.any():
                spaces, _ = ndimage.label(np.pad(~plane, 1, constant_values=True))
                plane[:] = spaces[1:-1, 1:-1] != 1
    return filled
