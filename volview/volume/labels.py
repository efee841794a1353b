"""The labels of a frame, compressed once for all who ask."""

from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.volume.dense import DenseVoxels
from volview.volume.label_bricks import MAX_LABEL, MAX_LABELS, LabelBricks, label_bricks
from volview.volume.sparse import SparseVoxels
from volview.volume.streamed import StreamedVoxels
from volview.volume.volume import Volume, Voxels

_compressed: WeakKeyDictionary[Voxels, LabelBricks] = WeakKeyDictionary()
_found: WeakKeyDictionary[StreamedVoxels, NDArray[np.int64]] = WeakKeyDictionary()


def compressed(voxels: DenseVoxels | SparseVoxels) -> LabelBricks:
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
    """In rising order. Of a huge streamed frame, those that its file names or its overview shows."""
    voxels = volume.voxels(frame)
    if not isinstance(voxels, StreamedVoxels):
        return compressed(voxels).labels
    if voxels not in _found:
        parts, are_all = voxels.glance(as_labels=True)
        labels = np.array([] if are_all else [*volume.about.labels], np.int64)
        for part in parts:
            labels = np.union1d(labels, compressed(voxels.dense(_distinct(part))).labels)
            if len(labels) > MAX_LABELS:
                raise VolviewError(f"this is no label map: it has more than {MAX_LABELS:,} different values")
        _found[voxels] = labels
    return _found[voxels]


def _distinct(stored: NDArray[Any]) -> NDArray[Any]:
    """Each value once, in a row of voxels, to be judged as any frame of labels is."""
    if stored.ndim > 3:
        return stored[:1, :1, :1]
    flat = stored.ravel("K")
    return np.unique(flat[np.append(True, flat[1:] != flat[:-1])])[: MAX_LABELS + 1, None, None]
