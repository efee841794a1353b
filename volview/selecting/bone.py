"""Finding the bone in a CT, apart from the contrast agent that has the same values.

Blood and organs are thick, even, and brightest inside. Bone is harder than blood, or has a cortex that is brighter than
its marrow. Both are found where they are plain, and a watershed parts them along the darkest line between them.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from skimage.segmentation import watershed

from volview.errors import VolviewError
from volview.mistakes import explains_mistakes
from volview.selecting.grids import Cells, Grid, Index, box_around
from volview.selecting.morphology import ONE_STEP, eroded, pieces_with
from volview.volume import Volume
from volview.volume.couch_removal import Components, dilated_cells
from volview.volume.library_images import takes_images
from volview.volume.statistics import statistics_of

CELL_MM = 1.5
MOST_CELLS = 2**25
BRIGHT_HU = 130
VESSEL_HU = 200  # the least in a thin vessel
HARD_HU = 650  # the least that is surely bone
HARDER_HU = 150  # than the blood, for a cortex to be surely bone
BLOOD_HU = 800  # the most in a vessel that is even; thick cortex is more
CORTEX_HU = 80  # by which a cortex is brighter than its marrow
AIR_HU = -500
LEAST_ML = 0.3  # of a bone, or of the core of an even body
PLAQUE_ML = 2  # the most of a calcification in a vessel's wall
TUBE_MM2, TUBE_MM = 60, 25  # the largest cross-section of a thin vessel with a cell around it, and its least length
SLAB_MM = 30  # a thinner scan shows no closed cortex across its slices
MARROW_ML = 1  # the least that tells a bone from uneven contrast
MARROW_MM2 = 2500  # the largest cross-section, as of a vertebra. The inside of a skull is larger.
Values = NDArray[np.float32]


@takes_images
@explains_mistakes
def bone_of(volume: Volume, frame: int = 0) -> Volume:
    """Return the bone of a CT as label 1, with its marrow and its blurred rim, and without vessels that hold contrast.

    The labels are on a grid of about 1.5 mm, or the scan's own if that is coarser. To remove the bone, give a layer
    `Mask(volume=bone_of(volume), keeps=False)`.

    Args:
        volume: A CT in Hounsfield units.
        frame: The frame of a 4D volume.
    """
    grid = Grid(volume, frame)
    if not statistics_of(volume, frame).is_ct:
        raise VolviewError("bone is found only in a CT, and these values are not Hounsfield units")
    grid, values = grid.averaged(CELL_MM, MOST_CELLS)
    if (is_bright := values > VESSEL_HU).any():
        box = box_around(is_bright, 8)
        bone = _bone(np.pad(values[box], 1, "edge"), grid.spacing)[
            1:-1, 1:-1, 1:-1
        ]  # so that every cell has neighbours
        if bone.any():
            return grid.labels(bone, "Bone", [each.start for each in box])
    raise VolviewError("no bone was found in this CT")


def _bone(values: Values, spacing: NDArray[np.float64]) -> Cells:
    def steps(length: float) -> Index:
        return np.asarray(np.maximum(np.rint(length / spacing), 1), np.int64)

    ml, bright = spacing.prod() / 1000, values > BRIGHT_HU
    soft, maybe_soft, marrow = _even_bodies(values, bright, ml, steps(4))
    blood = float(np.quantile(values[soft], 0.9)) if soft.any() else 0.0
    hard = values > max(blood + HARDER_HU, HARD_HU)
    if blood > VESSEL_HU:
        soft |= _linked_contrast(values > max(0.6 * blood, VESSEL_HU), soft, hard, marrow, spacing)
    hard = (hard | marrow) & ~dilated_cells(soft, steps(4.5))  # which spares stents and plaque
    is_far = ~dilated_cells(hard, steps(4.5))
    soft |= (maybe_soft & is_far) | _thin_vessels(bright, (values > VESSEL_HU) & is_far, spacing)
    sides = watershed(-values, hard + np.int32(2) * soft, mask=bright)
    # What stands alone is bone if it is brighter than blood, as a rib is whose root lies outside the scan.
    alone = pieces_with(bright & (sides == 0), values > max(blood, VESSEL_HU) + HARDER_HU)
    pieces, kept = Components((sides == 1) | alone), sides == 2
    is_in_air = (
        pieces.count(dilated_cells(values < AIR_HU, np.rint(4 / spacing).astype(np.int64))) > 0.9 * pieces.sizes
    )  # as a table is
    least = np.where(pieces.count(dilated_cells(kept, ONE_STEP)) > 0, PLAQUE_ML, LEAST_ML)
    bone = pieces.where((pieces.sizes * ml >= least) & ~is_in_air)
    closed = dilated_cells(bone, steps(3))
    # A cortex has gaps, so marrow is what it encloses in two of the three planes, or in the one of a slab.
    planes = 2 if min(values.shape * spacing) > SLAB_MM else 1
    filled = eroded(closed | (_small_sections(~closed, MARROW_MM2, spacing) >= planes), steps(3)) | bone
    filled, pieces = dilated_cells(filled, ONE_STEP), Components(kept)
    return filled & ~pieces.where(pieces.count(filled) < 0.7 * pieces.sizes)


def _even_bodies(values: Values, bright: Cells, ml: float, reach: Index) -> tuple[Cells, Cells, Cells]:
    """Return the cores of even, bright bodies that surely have no cortex, that seem to have none, and that have one."""
    at = np.flatnonzero(eroded(bright, ONE_STEP) & (values < BLOOD_HU))
    flat, strides = values.ravel(), np.array(values.strides) // values.itemsize
    offsets = [sign * stride for stride in strides for sign in (1, -1)]
    around = np.array([flat.take(at + offset, mode="clip") for offset in offsets])
    is_even = around.std(axis=0) < 0.1 * flat[at] + 5
    even = np.zeros_like(bright)
    even.ravel()[at[is_even]] = True
    numbers, last = ndimage.label(eroded(even, ONE_STEP))
    at = np.flatnonzero(numbers)
    number = numbers.ravel()[at]
    sizes = np.bincount(number, minlength=last + 1)
    # From each cell of a body's surface, look outward for a cortex.
    looks, finds = np.zeros(last + 1), np.zeros(last + 1)
    for offset, count in zip(offsets, np.repeat(reach, 2), strict=True):
        is_face = numbers.take(at + offset, mode="clip") != number
        start = at[is_face]
        beyond = np.array([flat.take(start + offset * n, mode="clip") for n in range(1, count + 3)])
        is_past = np.logical_or.accumulate(beyond < BRIGHT_HU)
        has_cortex = ((beyond > flat[start] + CORTEX_HU) & ~is_past).any(axis=0)
        looks += np.bincount(number[is_face], minlength=last + 1)
        finds += np.bincount(number[is_face], has_cortex, last + 1)
    # The larger an even body is, the surer it is no bone, though it may have a stent or a bone beside it.
    share, size = finds / looks.clip(1), sizes.clip(1) * ml
    is_soft = (size >= LEAST_ML) & (share < 0.18 + 0.1 * np.log10(size))
    kinds = np.zeros((3, bright.size), bool)
    kinds[:, at] = np.array([is_soft, share < 0.2, share > 0.4])[:, number]
    soft, maybe_soft, marrow = kinds.reshape(3, *bright.shape)
    return soft, maybe_soft, marrow


def _linked_contrast(strong: Cells, soft: Cells, hard: Cells, marrow: Cells, spacing: NDArray[np.float64]) -> Cells:
    """Return the uneven contrast that has thick links to the blood, as in a vein. A shell around marrow is none."""
    linked = pieces_with(eroded(strong, ONE_STEP), soft)
    hollows = Components(marrow | ((_small_sections(~hard, MARROW_MM2, spacing) > 0) & ~strong))
    marrow = hollows.where(hollows.sizes * spacing.prod() / 1000 > MARROW_ML)
    beyond = linked & ~dilated_cells(soft, 2 * ONE_STEP)
    return linked & ~pieces_with(beyond, dilated_cells(marrow, 3 * ONE_STEP))


def _thin_vessels(bright: Cells, allowed: Cells, spacing: NDArray[np.float64]) -> Cells:
    """Return the allowed cells that make long tubes, which stand free of other bright cells."""
    numbers = ndimage.label(
        (_small_sections(dilated_cells(bright, ONE_STEP), TUBE_MM2, spacing) > 0) & allowed, np.ones((3, 3, 3))
    )[0]
    lengths = [
        np.linalg.norm([each.stop - each.start for each in box] * spacing) for box in ndimage.find_objects(numbers)
    ]
    return np.asarray((np.append(0, lengths) > TUBE_MM)[numbers])


def _small_sections(cells: Cells, area: float, spacing: NDArray[np.float64]) -> NDArray[np.uint8]:
    """Return for each cell in how many of the three planes it lies in a whole piece of at most an area in mm²."""
    counts = np.zeros(cells.shape, np.uint8)
    for axis in range(3):
        most = area * spacing[axis] / spacing.prod()
        for plane, counted in zip(np.moveaxis(cells, axis, 0), np.moveaxis(counts, axis, 0), strict=True):
            if plane.any():
                pieces = ndimage.label(plane, np.ones((3, 3)))[0]
                is_small = np.bincount(pieces.ravel()) <= most
                is_small[0] = is_small[pieces[[0, -1]]] = is_small[pieces[:, [0, -1]]] = False
                counted += is_small[pieces]
    return counts
