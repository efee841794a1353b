"""How well two label maps agree, wherever their grids lie."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.measuring.grids import TIE, Grid, Index
from volview.measuring.tallies import label_counts
from volview.mistakes import explains_mistakes
from volview.progress import Progress, part_of, unwatched
from volview.scene.layer import BaseLayer
from volview.volume import Volume
from volview.volume.library_images import takes_images


@dataclass(frozen=True)
class Agreement:
    """The Dice coefficients of two label maps: of all that is labelled, and of each label that either has."""

    overall: float
    by_label: dict[int, float]

    @classmethod
    def of(cls, first: Volume | BaseLayer, second: Volume | BaseLayer, progress: Progress = unwatched) -> "Agreement":
        sizes, shared, shared_by_any = defaultdict[int, float](float), defaultdict[int, float](float), 0.0
        for grid, _, one, other in paired_labels(Grid(first), Grid(second), progress):
            voxel, both = grid.voxel_volume, np.logical_and(one, other)
            for label, count in (Counter(label_counts(one)) + Counter(label_counts(other))).items():
                sizes[label] += count * voxel
            for label, count in label_counts(one[both & (one == other)]).items():
                shared[label] += count * voxel
            shared_by_any += np.count_nonzero(both) * voxel
        overall = min(2 * shared_by_any / sum(sizes.values()), 1.0) if sizes else math.nan
        return cls(float(overall), {label: 2 * shared[label] / sizes[label] for label in sorted(sizes)})


@takes_images
@explains_mistakes
def dice(first: Volume | BaseLayer, second: Volume | BaseLayer, *, progress: Progress = unwatched) -> float:
    """Return the Dice coefficient of all that two label maps label, from 0 to 1, or NaN if both are empty.

    It is twice the volume that they share, over the sum of their volumes. Which label a voxel has plays no part. They
    are compared in the world, at the voxel centres of the finer grid, and what lies outside the other's grid counts.

    Args:
        first: A label map, or its layer with its frame and transform.
        second: Another, on any grid. Their order does not matter.
        progress: Is called with the fraction that is done, and may raise `Cancelled`.

    Raises:
        VolviewError: If the labels are not whole numbers.
    """
    return Agreement.of(first, second, progress).overall


@takes_images
@explains_mistakes
def dice_by_label(
    first: Volume | BaseLayer, second: Volume | BaseLayer, *, progress: Progress = unwatched
) -> dict[int, float]:
    """Return what `dice` does for each label but 0, as {label: Dice} in rising order. One that a map lacks has 0.

    Args:
        first: A label map, or its layer with its frame and transform.
        second: Another, on any grid, whose labels have the same numbers.
        progress: Is called with the fraction that is done, and may raise `Cancelled`.
    """
    return Agreement.of(first, second, progress).by_label


def paired_labels(
    first: Grid, second: Grid, progress: Progress = unwatched
) -> Iterator[tuple[Grid, Index, NDArray[Any], NDArray[Any]]]:
    """Yield boxes that cover two grids once. Each is a grid, the box's start, that grid's labels and the other's.

    Where both grids lie, the boxes are of the finer one.
    """
    fine, coarse = sorted((first, second), key=lambda grid: (grid.voxel_volume, grid.affine.tolist()))
    for box in fine.pieces(*fine.box_of(fine), part_of(progress, 0, 0.8)):
        yield fine, box[0], _known(fine.labels(*box)), _known(coarse.labels_on(fine, *box))
    if fine.voxels.shape == coarse.voxels.shape and np.array_equal(fine.affine, coarse.affine):
        return
    for start, stop in coarse.pieces(*coarse.box_of(coarse), part_of(progress, 0.8, 1)):
        labels = _known(coarse.labels(start, stop))
        places = np.argwhere(labels)
        indices = fine.indices(coarse.points(start + places[:, ::-1])) + 0.5 + TIE
        beyond = tuple(places[((indices < 0) | (indices >= fine.voxels.shape)).any(axis=1)].T)
        outside = np.zeros_like(labels)
        outside[beyond] = labels[beyond]
        yield coarse, start, outside, np.zeros_like(labels)


def _known(labels: NDArray[Any]) -> NDArray[Any]:
    return np.where(np.isnan(labels), 0, labels) if labels.dtype.kind == "f" else labels
