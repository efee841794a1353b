"""Voxels in memory, where they lie in the world, and the brickmap that the kernels read."""

from volview.volume.about import About, Label, Origin
from volview.volume.dense import MAX_VOXELS, DenseVoxels, check_size
from volview.volume.sparse import SparseVoxels, Tiles
from volview.volume.volume import Volume, Voxels

__all__ = [
    "MAX_VOXELS",
    "About",
    "DenseVoxels",
    "Label",
    "Origin",
    "SparseVoxels",
    "Tiles",
    "Volume",
    "Voxels",
    "check_size",
]
