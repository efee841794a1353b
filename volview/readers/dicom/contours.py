"""Filling stacks of closed contours, as runs of voxels on a lattice that fits their planes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.volume import check_size

Contour = NDArray[np.float64]  # its corners `[n, 3]`, in mm
Runs = NDArray[np.int64]  # `[n, 2]`: the flat indices, in rising order, at which runs of voxels start and stop
FLATNESS_MM = 0.1  # how far a contour may leave its plane, as its numbers are rounded
PIXELS_ACROSS = 640
PIXEL_MM = 0.05, 1.0  # the least and the most
LONE_PLANE_MM = 1.0
_UNEVEN_STEPS = 4  # for the least gap, where the planes are not evenly spaced
_MOST_CROSSINGS = 2**25  # of a structure's edges with the rows of voxels


def area_vector(contour: Contour) -> NDArray[np.float64]:
    """Return the vector at right angles to a contour whose length is the area inside it."""
    corners = contour - contour[0]
    return np.asarray(np.cross(corners[:-1], corners[1:]).sum(axis=0) / 2)


def lies_across(contours: Sequence[Contour], normal: NDArray[np.float64]) -> bool:
    """Return whether each contour lies in a plane with this unit normal."""
    return all(np.ptp(contour @ normal) <= 2 * FLATNESS_MM for contour in contours)


@dataclass(frozen=True)
class Lattice:
    """A grid of voxels around parallel contours, with a plane of voxels for each plane of contours or more.

    Attributes:
        affine: The matrix from voxel indices to the contours' space.
        shape: The size in voxels.
        heights: The planes of the contours, in voxels along k.
        spans: For each of those planes, the first plane of voxels that it fills and the one after the last.
    """

    affine: NDArray[np.float64]
    shape: tuple[int, int, int]
    heights: NDArray[np.float64]
    spans: NDArray[np.int64]

    @classmethod
    def around(cls, contours: Sequence[Contour], normal: NDArray[np.float64]) -> "Lattice":
        """Return the lattice for contours that lie across a unit normal."""
        normal = normal * np.sign(normal[main := abs(normal).argmax()])
        across = np.eye(3)[(main + 1) % 3] - normal * normal[(main + 1) % 3]
        across /= np.linalg.norm(across)
        axes = np.array([across, np.cross(normal, across), normal])
        flat = np.concatenate(contours) @ axes[:2].T
        low, sides = flat.min(axis=0), np.ptp(flat, axis=0)
        pixel = float(np.clip(sides.max() / PIXELS_ACROSS, *PIXEL_MM))
        planes = _planes(np.array([contour.mean(axis=0) @ normal for contour in contours]))
        step, slabs = _slabs(planes)
        first = slabs[0, 0] - step / 2  # an empty voxel on every side closes the surfaces
        spans = np.rint((slabs - first) / step + 0.5).astype(np.int64)
        shape = math.ceil(sides[0] / pixel) + 3, math.ceil(sides[1] / pixel) + 3, int(spans[-1, 1]) + 1
        check_size(shape)
        affine = np.eye(4)
        affine[:3, :3], affine[:3, 3] = axes.T * (pixel, pixel, step), [*(low - pixel / 2), first] @ axes
        return cls(affine, shape, (planes - first) / step, spans)

    def runs(self, contours: Sequence[Contour]) -> Runs:
        """Return the voxels whose centres are inside an odd number of the contours, so that inner ones are holes."""
        inverse, (width, height, _) = np.linalg.inv(self.affine), self.shape
        corners = [contour @ inverse[:3, :3].T + inverse[:3, 3] for contour in contours]
        planes = [abs(self.heights - each[:, 2].mean()).argmin() for each in corners]
        filled = [(each, k) for each, plane in zip(corners, planes, strict=True) for k in range(*self.spans[plane])]
        if not filled:
            return np.zeros((0, 2), np.int64)
        start, end = (np.concatenate([np.roll(each, by, axis=0) for each, _ in filled]) for by in (0, 1))
        depth = np.concatenate([np.full(len(each), k) for each, k in filled])
        first, stop = np.sort(np.ceil([start[:, 1], end[:, 1]]), axis=0).astype(np.int64)
        if (stop - first).sum() > _MOST_CROSSINGS:
            raise VolviewError("a structure has too many edges to be filled")
        edge = np.repeat(np.arange(len(start)), stop - first)
        row = stop[edge] - ((stop - first).cumsum()[edge] - np.arange(len(edge)))
        share = (row - start[edge, 1]) / (end - start)[edge, 1]
        column = np.ceil(start[edge, 0] + share * (end - start)[edge, 0]).astype(np.int64)
        runs = np.sort((depth[edge] * height + row) * width + column).reshape(-1, 2)
        return runs.compress(runs[:, 1] > runs[:, 0], axis=0)

    def box_of(self, runs: Runs) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return the start and the stop of a box that holds the runs, and an empty voxel on every side."""
        ends = np.array(np.unravel_index(runs - (0, 1), self.shape, order="F")).reshape(3, -1)
        return ends.min(axis=1) - 1, ends.max(axis=1) + 2


def overlap(first: Runs, second: Runs) -> bool:
    """Return whether two sets of runs share a voxel."""
    following = np.searchsorted(first[:, 1], second[:, 0], side="right")
    has_one = following < len(first)
    return bool((first[following[has_one], 0] < second[has_one, 1]).any())


def _planes(heights: NDArray[np.float64]) -> NDArray[np.float64]:
    heights = np.sort(heights)
    return np.array([each.mean() for each in np.split(heights, np.flatnonzero(np.diff(heights) > FLATNESS_MM) + 1)])


def _slabs(planes: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
    """Return the lattice's step, and the heights `[n, 2]` between which each plane's contours hold.

    A slab reaches halfway to the next plane, unless that gap is much wider than those beside it. Such a gap is empty.
    """
    gaps = np.diff(planes)
    if not len(gaps):
        return LONE_PLANE_MM, planes[:, None] + (-LONE_PLANE_MM / 2, LONE_PLANE_MM / 2)
    beside = np.maximum(np.append(gaps[1:], 0), np.append(0, gaps[:-1])) if len(gaps) > 1 else gaps
    bridged = np.where(gaps <= 1.5 * beside, gaps, np.nan)
    before, after = np.append(np.nan, bridged), np.append(bridged, np.nan)
    usual = np.median(gaps[gaps < 1.5 * gaps.min()])
    lone = np.nan_to_num(np.fmin(before, after), nan=usual)
    slabs = (
        planes[:, None] + np.column_stack([-np.where(before > 0, before, lone), np.where(after > 0, after, lone)]) / 2
    )
    step = np.ptp(planes) / np.rint(np.ptp(planes) / usual)
    in_steps = (slabs - slabs[0, 0]) / step
    return float(step if abs(in_steps - np.rint(in_steps)).max() < 0.05 else step / _UNEVEN_STEPS), slabs
