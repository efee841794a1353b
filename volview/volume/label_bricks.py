"""Palette compression of a brickmap of labels, as `labels.h` reads it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.volume.brickmap import PAST_APRON, SIDE, Brickmap
from volview.volume.encoding import FLOAT_HOLE

MAX_LABELS = 2**16
MAX_LABEL = 2**24  # bricks of wide integers are float32
_WIDTHS = (0, 1, 2, 4, 8)


@dataclass(frozen=True, eq=False)
class LabelBricks:
    labels: NDArray[np.int64]  # in order; kernels know a label by its place here
    brickmap: Brickmap  # whose index finds the bricks
    values: NDArray[np.int64]  # what that holds for each label
    pool: NDArray[np.uint8]  # a header for each brick and then each single value, the palettes, and the voxels' bits

    def numbers(self, values: NDArray[np.float64]) -> NDArray[np.intp]:
        return np.searchsorted(self.values, values)


def label_bricks(brickmap: Brickmap) -> LabelBricks:
    if brickmap.is_colored:
        raise VolviewError("this is no label map: its voxels are colours")
    bricks = brickmap.pool[: brickmap.uniform_start].reshape(-1, SIDE**3)
    singles = brickmap.pool[brickmap.uniform_start + PAST_APRON :][: max(0, ~int(brickmap.index.min()) + 1)]
    palettes, packed, widths = [], [], []
    for brick in bricks:
        # Runs are long, so their first voxels are a short list of what the brick holds.
        palette = np.unique(brick[np.append(True, brick[1:] != brick[:-1])])
        if len(palette) > 2 ** _WIDTHS[-1]:
            raise VolviewError(f"this is no label map: {len(palette):,} different values lie within {SIDE} voxels")
        widths.append(next(width for width in _WIDTHS if len(palette) <= 2**width))
        palettes.append(palette)
        packed.append(_packed(np.asarray(np.searchsorted(palette, brick), np.uint8), widths[-1]))
    palettes += list(singles[:, None])
    labels, numbers = np.unique(_whole_values(brickmap, np.concatenate(palettes)), return_inverse=True)
    if len(labels) > MAX_LABELS:
        raise VolviewError(f"{len(labels):,} labels are more than the limit of {MAX_LABELS:,}")

    headers = np.zeros((len(palettes), 4), np.uint32)
    headers[: len(bricks), 0] = headers.nbytes + 2 * len(numbers) + np.cumsum([0, *map(len, packed)])[:-1]
    headers[: len(bricks), 1] = widths
    headers[:, 2] = headers.nbytes // 2 + np.cumsum([0, *map(len, palettes)])[:-1]
    parts = [headers.ravel().view(np.uint8), numbers.astype(np.uint16).view(np.uint8), *packed, np.zeros(16, np.uint8)]
    return LabelBricks(labels, brickmap, labels, np.concatenate(parts))


def _whole_values(brickmap: Brickmap, elements: NDArray[np.generic]) -> NDArray[np.int64]:
    """Empty space is label 0."""
    hole = brickmap.encoding.hole
    values = np.where(
        elements == (FLOAT_HOLE if hole is None else hole), 0, elements.astype(float) * brickmap.scale + brickmap.offset
    )
    if (values != np.rint(values)).any() or abs(values).max() > MAX_LABEL:
        raise VolviewError(f"labels must be whole numbers up to {MAX_LABEL:,}, and this volume has other values")
    return values.astype(np.int64)


def _packed(indices: NDArray[np.uint8], width: int) -> NDArray[np.uint8]:
    """The first index is in the lowest bits."""
    if not width:
        return indices[:0]
    columns = np.append(indices, np.zeros(-len(indices) % 8, np.uint8)).reshape(-1, 8 // width).T
    packed: NDArray[np.uint8] = columns[0].copy()
    for place, column in enumerate(columns[1:], 1):
        packed |= column << place * width
    return packed
