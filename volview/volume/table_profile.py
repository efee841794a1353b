"""Finding a CT's table by its profile, which is the same in every slice. A few slices are enough, so this is quick.

A table is wide, thin and rigid, and the whole patient is on one side of it. All that lies beyond its top is hidden, and
never a place that the patient takes up in any of those slices. Where there is doubt, nothing is. `couch_removal.py`
finds the patient instead, which takes longer and also removes blankets. A head rest is found with its help.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from volview.volume.about import About
from volview.volume.budget import MAX_VOXELS
from volview.volume.couch_removal import (
    FAINT_HU,
    FLESH_HU,
    LIMB_MM,
    Cells,
    block_means,
    dilated_cells,
    inner_patient_mask,
    patient_mask,
)
from volview.volume.levels import scaling
from volview.volume.statistics import Statistics, statistics_of
from volview.volume.streamed import StreamedVoxels
from volview.volume.subject import is_head, subject_of
from volview.volume.volume import Volume, Voxels

SLICES = 16
CELL_MM = 2.0
BODY_MM = 6.0  # half of the thinnest part that is surely no shell of a table
SAG_MM = 4.0  # how far a table bends under its load
SHORTEST_SCAN_MM = 30  # over less, anatomy is the same in every slice too
NARROWEST_TABLE_MM = 240  # wider than a head with its ears, or its rest
NARROWEST_REST_MM = 100
_PARTS = 5  # of a scan, in each of which a head rest is sought
_MOST_POINTS = 30_000
NEARLY_ALL = 0.9
RIM = 2  # cells


def table_mask(volume: Volume, frame: int = 0) -> Volume | None:
    """Return a mask that is 1 for a CT's table and what is under it, or None unless there surely is a table."""
    if np.prod(volume.shape, dtype=float) > MAX_VOXELS or not statistics_of(volume, frame).is_ct:
        return None
    voxels = volume.voxels(frame)
    return voxels.derived.get(_TableSpec(volume.frame_affine(frame).tobytes()), voxels)


def has_head_rest(volume: Volume, frame: int = 0) -> bool:
    """Return whether a CT is of a head, outside which a wide, hard shell runs along the whole scan."""
    data = statistics_of(volume, frame)
    if np.prod(volume.shape, dtype=float) > MAX_VOXELS or not data.is_ct or not is_head(volume, frame):
        return False
    affine = volume.frame_affine(frame).tobytes()
    if not data.derived.get(_ThinShellSpec(affine), data) or inner_patient_mask(volume, frame) is None:
        return False
    return data.derived.get(_HeadRestSpec(patient_mask(volume, frame), affine), data)


@dataclass(frozen=True)
class _ThinShellSpec:
    """Builds whether the samples leave room for a head rest, which spares most heads the search for the patient."""

    affine: bytes

    def build(self, data: Statistics) -> bool:
        subject, world_from_voxel = subject_of(data), np.frombuffer(self.affine).reshape(4, 4)
        if not subject.grid.size:
            return True
        pitch = np.linalg.norm(world_from_voxel[:3, :3], axis=0) * [np.diff(each).min() for each in subject.places]
        solid, steps = subject.grid > FLESH_HU[0], np.rint(LIMB_MM / pitch).clip(1).astype(np.int64)
        thick = dilated_cells(~dilated_cells(~solid, steps), steps + 1)
        indices = np.column_stack([*map(np.take, subject.places, np.nonzero(solid))])
        return _is_wide_all_along(indices, ~thick[solid], world_from_voxel)


@dataclass(frozen=True)
class _HeadRestSpec:
    """The mask of the patient, and the bytes of the CT's affine."""

    patient: Volume
    affine: bytes

    def build(self, data: Statistics) -> bool:
        world_from_voxel = np.frombuffer(self.affine).reshape(4, 4)
        indices = data.indices[data.values > FLESH_HU[0]]
        indices = indices[:: len(indices) // _MOST_POINTS + 1]
        is_foreign = ~(self.patient.sample(indices @ world_from_voxel[:3, :3].T + world_from_voxel[:3, 3]) > 0.5)
        if is_foreign.mean() > 1 - NEARLY_ALL:  # it may be the shell of a hollow phantom
            return False
        return _is_wide_all_along(indices, is_foreign, world_from_voxel)


def _is_wide_all_along(indices: NDArray[np.floating], is_chosen: Cells, world_from_voxel: NDArray[np.float64]) -> bool:
    """Return whether the chosen ones of a scan's solid voxels are as wide as a head rest in each part of the scan."""
    slices = indices[:, _axis_along_scan(world_from_voxel)]
    parts = ((slices - slices.min()) * _PARTS // (np.ptp(slices) + 1)).astype(int)
    across = [indices[is_chosen & (parts == part)] @ world_from_voxel[:2, :3].T for part in np.unique(parts)]
    return all(len(each) and np.ptp(each, axis=0).max() > NARROWEST_REST_MM for each in across)


def _axis_along_scan(world_from_voxel: NDArray[np.float64]) -> int:
    return int(abs(world_from_voxel[2, :3] / np.linalg.norm(world_from_voxel[:3, :3], axis=0)).argmax())


@dataclass(frozen=True)
class _TableSpec:
    """The bytes of the CT's affine."""

    affine: bytes

    def build(self, voxels: Voxels) -> Volume | None:
        world_from_voxel = np.frombuffer(self.affine).reshape(4, 4)
        spacing, shape = np.linalg.norm(world_from_voxel[:3, :3], axis=0), np.array(voxels.shape)
        along = _axis_along_scan(world_from_voxel)
        sides = spacing * shape
        if shape[along] < 4 or sides[along] < SHORTEST_SCAN_MM or np.delete(sides, along).max() < NARROWEST_TABLE_MM:
            return None
        block = np.rint(CELL_MM / spacing).clip(1, shape).astype(np.int64)
        block[along] = 1
        slices = _some_slices(StreamedVoxels.of(voxels, spacing), along, block)
        hidden = _table(slices, np.delete(spacing * block, along))
        if hidden is None:
            return None
        block[along] = shape[along]
        # A mask fades toward its own edge, so a rim keeps that away from the scan.
        cells = np.pad(np.expand_dims(hidden, along), RIM, "edge").astype(np.uint8)
        return Volume(cells, world_from_voxel @ scaling(block, (block - 1) / 2 - RIM * block), About("Table", "labels"))


def _some_slices(voxels: StreamedVoxels, along: int, block: NDArray[np.int64]) -> NDArray[np.float32]:
    """Return the means of blocks in evenly spread slices across an axis, as `[slice, row, column]`."""
    slices, count = [], voxels.shape[along]
    for number in np.unique((np.arange(SLICES) + 0.5) * count // SLICES).astype(int):
        start, stop = np.zeros(3, np.int64), np.array(voxels.shape)
        start[along], stop[along] = number, number + 1
        # Transposed, because a scan's first index is its fastest.
        slices.append(block_means(voxels.read(start, stop).T, block[::-1]).T.squeeze(along))
    return np.array(slices)


def _table(values: NDArray[np.float32], cell: NDArray[np.float64]) -> Cells | None:
    """Return the cells of a slice that a table hides, or None. `values` are HU, and `cell` is in mm."""

    def dilated(cells: Cells, length: float) -> Cells:
        return dilated_cells(cells, np.append(0, np.rint(length / cell).clip(1)).astype(np.int64))

    solid, matter = values > FLESH_HU[0], values > FAINT_HU
    body = dilated(~dilated(~solid, BODY_MM), BODY_MM + CELL_MM) & solid
    if not body.any():
        return None
    thin = matter & ~dilated(body, CELL_MM)
    rigid = thin & (dilated(matter, SAG_MM).mean(axis=0) >= NEARLY_ALL)
    rigid &= dilated(rigid, SAG_MM).mean(axis=0) > 0.5  # where a body lies on it, it is not thin
    found = []
    for turns in range(4):
        hidden = _under_table(np.rot90(rigid, turns, (1, 2)), np.rot90(body, turns, (1, 2)), cell[1 - turns % 2])
        if hidden is not None:
            found.append(np.rot90(hidden, -turns))
    # What is on several sides is a tube or a box, such as the wall of a phantom.
    return found[0] if len(found) == 1 else None


def _under_table(rigid: Cells, body: Cells, width: float) -> Cells | None:
    """Return the cells from a table's top down, if one lies toward the last rows. A column is `width` mm wide."""
    rows = np.arange(body.shape[1])[:, None]
    middle = np.average(rows[:, 0], weights=body.sum(axis=(0, 2)))

    def lowest(cells: Cells) -> NDArray[np.float64]:
        return np.asarray(np.where(cells, rows, middle).max(axis=1, keepdims=True).clip(middle))

    shell = np.logical_or.reduce(rigid & (rows > lowest(body)))
    columns = np.flatnonzero(shell.any(axis=0))
    if len(columns) * width < NARROWEST_TABLE_MM or len(columns) < NEARLY_ALL * (np.ptp(columns) + 1):
        return None
    # The margin holds what blurs into the cells around the shell.
    under = np.logical_or.accumulate(dilated_cells(shell, np.array([2, 2])), axis=0)
    # A thick part that begins under the top is the table's, such as a socket. One that reaches in from above is not.
    patient = body & (~under | ~np.logical_or.accumulate(under & ~body, axis=1))
    if patient.sum() < NEARLY_ALL * body.sum():
        return None
    return np.asarray(under & (rows > lowest(patient).max(axis=0) + 1))
