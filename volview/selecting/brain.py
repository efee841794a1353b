"""Finding the brain in a head MR, with the published model deepbet (Fisch and others, 2024)."""

import itertools
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from volview.errors import VolviewError
from volview.mistakes import explains_mistakes
from volview.selecting.grids import Grid, box_around, check_box
from volview.volume import Volume
from volview.volume.couch_removal import Components
from volview.volume.statistics import statistics_of

MODEL_MM = 1.0  # the voxels that the model was trained on
MOST_SIDE = 384  # voxels that it is given along an axis
HEAD_MM = (60, 700)  # the least and the greatest side of a scan that holds a head
BRAIN_ML = (250, 2500)  # from a newborn's to the largest
MOST_DOUBT = 0.25  # the voxels that the model is unsure of, as a share of the brain
NO_EXTRA = "finding the brain needs the brain extra, which brings PyTorch: pip install '.[brain]' in volview's folder"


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
    # The model takes axes that point right, forward and up, however the scan is stored or tilted.
    coarse = grid.thinned(np.maximum(MODEL_MM // grid.spacing, 1).astype(np.int64), np.zeros(3, np.int64))
    values = np.nan_to_num(coarse.read(0 * coarse.shape, coarse.shape).T.astype(np.float32), posinf=0, neginf=0)
    corners = _corners(values.shape, coarse.affine)
    side = max(MODEL_MM, np.ptp(corners, axis=0).max() / MOST_SIDE)
    upright = np.diag([side, side, side, 1.0])
    upright[:3, 3] = corners.min(axis=0)
    shape = np.ceil(np.ptp(corners, axis=0) / side).astype(int) + 1
    chances = _chances(model, _resampled(values, np.linalg.solve(coarse.affine, upright), shape))

    pieces = Components(chances > 0.5)
    brain = pieces.where(pieces.sizes == pieces.sizes.max())
    size, doubt = brain.sum(), np.count_nonzero(abs(chances - 0.5) < 0.4)
    if not BRAIN_ML[0] <= size * side**3 / 1000 <= BRAIN_ML[1] or doubt > MOST_DOUBT * size:
        raise VolviewError("no brain was found in this scan; the model needs a T1-weighted MR of a whole head")
    box = box_around(brain, 1)
    brain = ndimage.binary_fill_holes(brain[box])
    upright[:3, 3] += side * np.array([each.start for each in box])

    around = _corners(brain.shape, np.linalg.solve(grid.affine, upright))[:, ::-1]
    start, stop = (np.rint(each).astype(np.int64).clip(0, grid.shape) for each in (around.min(0), around.max(0) + 1))
    back = np.linalg.solve(upright, grid.affine_from(start))
    return grid.labels(_resampled(brain.astype(np.float32), back, (stop - start)[::-1]).T > 0.5, "Brain", start)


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


def _chances(model: Any, values: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return for each voxel the chance that it is brain."""
    try:
        return np.asarray(model.run_model(values))
    except (AssertionError, ValueError):  # its first stage found nothing
        return np.zeros_like(values)


def _corners(shape: tuple[int, ...], affine: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(np.array(list(itertools.product(*((0, size - 1) for size in shape), [1]))) @ affine[:3].T)


def _resampled(values: NDArray[np.float32], matrix: NDArray[Any], shape: NDArray[np.int64]) -> NDArray[np.float32]:
    check_box(shape[::-1])
    return np.asarray(ndimage.affine_transform(values, matrix, output_shape=tuple(shape), order=1))
