"""Finding the brain in a head MR, with the published model deepbet (Fisch and others, 2024)."""

import itertools
import warnings
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from volview.errors import VolviewError, VolviewWarning
from volview.mistakes import explains_mistakes
from volview.selecting.grids import Cells, Grid, box_around, check_box
from volview.volume import Volume
from volview.volume.couch_removal import Components
from volview.volume.levels import scaling
from volview.volume.library_images import takes_images
from volview.volume.statistics import statistics_of

MODEL_MM = 1.0  # the voxels that the model was trained on
MOST_SIDE = 384  # voxels that it is given along an axis
HEAD_MM = (60, 700)  # the least and the greatest side of a scan that holds a head
BRAIN_ML = (250, 2500)  # from a newborn's to the largest
SOME_DOUBT, MOST_DOUBT = 0.03, 0.15
NO_EXTRA = "finding the brain needs the brain extra, which brings PyTorch: pip install '.[brain]' in volview's folder"


class _Attempt(NamedTuple):
    brain: Cells
    affine: NDArray[np.float64]
    doubt: float  # the voxels that the model is unsure of, as a share of the brain


@takes_images
@explains_mistakes
def brain_of(volume: Volume, frame: int = 0) -> Volume:
    """Return the brain of a head MR as label 1, on the part of the volume's own grid that holds it.

    The labels are made by the model deepbet, which was trained on T1-weighted scans, and needs the `brain` extra. To
    show only the brain, give a layer `Mask(volume=brain_of(volume))`.

    Args:
        volume: An MR of a whole head, with its orientation and its voxel size.
        frame: The frame of a 4D volume.
    """
    grid = Grid(volume, frame)
    _check_head(volume, frame, grid)
    model = _model()
    coarse = grid.thinned(np.maximum(MODEL_MM // grid.spacing, 1).astype(np.int64), np.zeros(3, np.int64))
    values = np.nan_to_num(coarse.read(0 * coarse.shape, coarse.shape).T.astype(np.float32), posinf=0, neginf=0)
    # The model needs an upright head. A scan is usually tilted to follow it, and else the patient's axes may do.
    attempt, poses = partial(_attempt, model, values, coarse.affine), _upright_axes(grid.affine)
    best = min(map(attempt, poses), key=lambda each: each.doubt)
    if best.doubt > SOME_DOUBT and not np.allclose(poses[0], np.eye(3), atol=0.1):
        best = min(best, attempt(np.eye(3)), key=lambda each: each.doubt)
    if best.doubt > MOST_DOUBT:
        raise VolviewError("no brain was found in this scan; the model needs a T1-weighted MR of a whole head")
    if best.doubt > SOME_DOUBT:
        warnings.warn("the model was unsure of this brain; check its outline in the slices", VolviewWarning, 3)
    box = box_around(best.brain, 1)
    brain = ndimage.binary_fill_holes(best.brain[box])
    upright = best.affine @ scaling((1, 1, 1), [each.start for each in box])

    around = _corners(brain.shape, np.linalg.solve(grid.affine, upright))[:, ::-1]
    start, stop = (np.rint(each).astype(np.int64).clip(0, grid.shape) for each in (around.min(0), around.max(0) + 1))
    back = np.linalg.solve(upright, grid.affine_from(start))
    return grid.labels(_resampled(brain.astype(np.float32), back, (stop - start)[::-1]).T > 0.5, "Brain", start)


def _upright_axes(affine: NDArray[np.float64]) -> list[NDArray[np.float64]]:
    """Return a grid's axes in the order and with the signs that best point right, forward and up.

    A grid that is tilted by about 45 degrees has two such orders.
    """
    left, _, right = np.linalg.svd(affine[:3, :3] / np.linalg.norm(affine[:3, :3], axis=0))
    orders = itertools.product(itertools.permutations(range(3)), itertools.product((1, -1), repeat=3))
    turns = ((left @ right)[:, order] * signs for order, signs in orders)
    first, second, *_ = sorted((each for each in turns if np.linalg.det(each) > 0), key=np.trace, reverse=True)
    return [first, second] if np.trace(second) > np.trace(first) - 0.4 else [first]


def _attempt(
    model: Any, values: NDArray[np.float32], affine: NDArray[np.float64], axes: NDArray[np.float64]
) -> _Attempt:
    """Return what the model finds when it is given the scan along some axes."""
    corners = _corners(values.shape, affine) @ axes
    side, upright = max(MODEL_MM, np.ptp(corners, axis=0).max() / MOST_SIDE), np.eye(4)
    upright[:3] = np.c_[side * axes, axes @ corners.min(axis=0)]
    values = _resampled(values, np.linalg.solve(affine, upright), (np.ptp(corners, axis=0) // side).astype(int) + 1)
    try:
        chances = np.asarray(model.run_model(values))
    except (AssertionError, ValueError):  # its first stage found nothing
        chances = np.zeros_like(values)
    pieces = Components(chances > 0.5)
    brain = pieces.where(pieces.sizes == pieces.sizes.max())
    # The model draws a brain in anything. A real one has its usual size, even values, and no air.
    if BRAIN_ML[0] <= brain.sum() * side**3 / 1000 <= BRAIN_ML[1]:
        dark, low, middle, high = np.quantile(values[brain], (0.1, 0.25, 0.5, 0.75))
        if dark > middle / 10 and high - low < middle:
            return _Attempt(brain, upright, np.count_nonzero(abs(chances - 0.5) < 0.4) / brain.sum())
    return _Attempt(brain, upright, np.inf)


def _check_head(volume: Volume, frame: int, grid: Grid) -> None:
    about, sides = volume.about, grid.shape * grid.spacing
    other = "a CT" if statistics_of(volume, frame).is_ct else about.kind if about.kind != "scalar" else about.modality
    if other not in ("", "MR"):
        raise VolviewError(f"the brain is found only in a head MR, and this is {other}")
    if not (about.anatomical and about.length_unit):
        raise VolviewError("to find the brain, the scan must state its orientation and its voxel size")
    if sides.min() < HEAD_MM[0] or sides.max() > HEAD_MM[1]:
        sizes = " x ".join(f"{each:.3g}" for each in sides[::-1])
        raise VolviewError(f"the brain is found only in an MR of a whole head, and this scan spans {sizes} mm")


def _model() -> Any:
    try:
        from deepbet.bet import BrainExtraction
    except ImportError as error:
        raise VolviewError(NO_EXTRA) from error
    with warnings.catch_warnings(action="ignore"):  # of the format of its weights
        return BrainExtraction(no_gpu=True)


def _corners(shape: tuple[int, ...], affine: NDArray[Any]) -> NDArray[np.float64]:
    return np.asarray(np.array(list(itertools.product(*((0, size - 1) for size in shape), [1]))) @ affine[:3].T)


def _resampled(values: NDArray[np.float32], matrix: NDArray[Any], shape: NDArray[np.int64]) -> NDArray[np.float32]:
    check_box(shape[::-1])
    return np.asarray(ndimage.affine_transform(values, matrix, output_shape=tuple(shape), order=1))
