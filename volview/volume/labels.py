"""The labels of a frame, compressed once for all who ask."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from volview.volume.dense import DenseVoxels
from volview.volume.label_bricks import MAX_LABEL, LabelBricks, label_bricks
from volview.volume.volume import Volume, Voxels

_compressed: WeakKeyDictionary[Voxels, LabelBricks] = WeakKeyDictionary()


def compressed(voxels: Voxels) -> LabelBricks:
    if voxels not in _compressed:
        _compressed[voxels] = _renumbered(voxels) or label_bricks(voxels.brickmap)
    return _compressed[voxels]


def _renumbered(voxels: Voxels) -> LabelBricks | None:
    """Some atlases have numbers that float32 bricks would merge."""
    if not isinstance(voxels, DenseVoxels) or voxels.brickmap.pool.dtype.kind != "f":
        return None
    values = voxels.to_numpy()
    if values.dtype.kind not in "iu" or max(int(values.max()), -int(values.min())) <= MAX_LABEL:
        return None
    labels = np.unique(values)
    numbers = np.asarray(np.searchsorted(labels, values))
    return replace(label_bricks(DenseVoxels(numbers).brickmap), labels=labels.astype(np.int64))


def labels_in(volume: Volume, frame: int = 0) -> NDArray[np.int64]:
    """In rising order."""
    return compressed(volume.voxels(frame)).labels
