"""Voxels in memory or streamed, where they lie in the world, and the brickmap that the kernels read."""

from volview.volume.about import About, Label, Origin
from volview.volume.budget import MAX_VOXELS
from volview.volume.dense import DenseVoxels, check_size
from volview.volume.levels import Level
from volview.volume.sparse import SparseVoxels, Tiles
from volview.volume.streamed import StreamedVoxels
from volview.volume.volume import Volume, Voxels

__all__ = [
    "MAX_VOXELS",
    "About",
    "DenseVoxels",
    "Label",
    "Level",
    "Origin",
    "SparseVoxels",
    "StreamedVoxels",
    "Tiles",
    "Volume",
    "Voxels",
    "check_size",
]
