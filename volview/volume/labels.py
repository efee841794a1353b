"""The labels of a frame, compressed once for all who ask."""

from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from volview.volume.label_bricks import LabelBricks, label_bricks
from volview.volume.volume import Volume, Voxels

_compressed: WeakKeyDictionary[Voxels, LabelBricks] = WeakKeyDictionary()


def compressed(voxels: Voxels) -> LabelBricks:
    if voxels not in _compressed:
        _compressed[voxels] = label_bricks(voxels.brickmap)
    return _compressed[voxels]


def labels_in(volume: Volume, frame: int = 0) -> NDArray[np.int64]:
    """In rising order."""
    return compressed(volume.voxels(frame)).labels
