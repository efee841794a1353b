"""From an array with named axes to volumes. The research formats differ in their headers, and then all come here."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from volview.errors import VolviewError
from volview.progress import Progress, unwatched
from volview.readers.source import Source
from volview.volume import About, DenseVoxels, Volume, check_size

Index = tuple[int | slice, ...]
Pick = Callable[[Index, Progress], NDArray[Any]]
"""Reads part of a stored array. The index has a number or a whole slice for each axis."""

MAX_CHANNELS = 4096


@dataclass(frozen=True, eq=False)
class Layout:
    """`axes` has a letter for each size of `shape`, slowest first.

    X, Y and Z become i, j and k; Y and Z may be absent. T counts frames and C separate volumes; both may repeat.
    S holds red, green, blue and perhaps alpha, and V a vector, of which the length is taken.
    """

    axes: str
    shape: Sequence[int]
    open: Callable[[], Pick]
    affine: ArrayLike
    about: About

    def sizes(self, letter: str) -> list[int]:
        return [size for axis, size in zip(self.axes, self.shape, strict=True) if axis == letter]

    def count(self, letter: str) -> int:
        return math.prod(self.sizes(letter))

    def sources(self, channel_names: Sequence[str] = ()) -> list[Source]:
        """A source for each channel."""
        channels = self.count("C")
        if channels > MAX_CHANNELS:
            raise VolviewError(f"{channels:,} channels are more than the limit of {MAX_CHANNELS:,}")
        names = dict(enumerate(channel_names)) if channels > 1 else {0: self.about.name}
        return [self.source(n, replace(self.about, name=names.get(n) or f"channel {n + 1}")) for n in range(channels)]

    def source(self, channel: int, about: About) -> Source:
        shape = self.count("X"), self.count("Y"), self.count("Z")
        check_size(shape)
        about = replace(about, kind="rgb") if "S" in self.axes else about
        return Source(about.name, partial(self._load, channel, about), shape, self.count("T"))

    def _load(self, channel: int, about: About, progress: Progress) -> Volume:
        pick = self.open()
        first = self._voxels(pick, channel, 0, progress)
        if self.count("T") == 1:
            return Volume(first, self.affine, about)
        return Volume.on_demand(
            lambda frame: self._voxels(pick, channel, frame, unwatched) if frame else first,
            self.count("T"),
            self.affine,
            about,
        )

    def _voxels(self, pick: Pick, channel: int, frame: int, progress: Progress) -> DenseVoxels:
        chosen = {axis: iter(np.unravel_index(n, self.sizes(axis))) for axis, n in (("C", channel), ("T", frame))}
        array = pick(tuple(int(next(chosen[axis])) if axis in chosen else slice(None) for axis in self.axes), progress)
        left = "".join(axis for axis in self.axes if axis not in chosen)
        absent = "".join(axis for axis in "ZY" if axis not in left)
        array = array[(None,) * len(absent)].transpose(
            [(absent + left).index(a) for a in "ZYXSV" if a in absent + left]
        )
        if "S" in left:
            return _colored(array[..., :3])
        if "V" in left:
            with np.errstate(over="ignore", invalid="ignore"):
                array = np.linalg.norm(array.astype(np.float32), axis=-1)
        # A C-ordered [i, j, k] array is left so: turning it would take longer than reading it.
        return DenseVoxels(array.T if array.flags.f_contiguous else np.ascontiguousarray(array).T)


def _colored(samples: NDArray[Any]) -> DenseVoxels:
    """From `[k, j, i, 3]`. Colours wider than a byte are scaled so that the brightest is white."""
    if samples.dtype != np.uint8:
        with np.errstate(over="ignore", invalid="ignore"):
            real = np.nan_to_num(samples.astype(np.float32), posinf=0).clip(0)
            samples = np.rint(real / (real.max() or 1) * 255).astype(np.uint8)
    return DenseVoxels.from_colors(np.ascontiguousarray(samples).transpose(2, 1, 0, 3))
