"""One frame of voxels as a plain array."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.volume.brickmap import Brickmap
from volview.volume.dense_bricks import dense_brickmap, elements_at, unpacked

MAX_VOXELS = 2**31
SURVEY_VOXELS = 2**19
LARGE_BYTES = 2**25


def check_size(shape: Sequence[int]) -> None:
    """Refuse a dense frame of this shape, before it is allocated, if it is empty or too large to render."""
    sizes = " x ".join(map(str, shape))
    if min(shape) < 1:
        raise VolviewError(f"the volume is empty: it has {sizes} voxels")
    if math.prod(map(int, shape)) > MAX_VOXELS:
        raise VolviewError(f"{sizes} voxels are more than the limit of {MAX_VOXELS:,}")


class DenseVoxels:
    """Real values are `stored * scale + offset`. `stored` is `[i, j, k]`, and fastest with `i` contiguous.

    `padding` is a stored value that renders as empty space, and `colors` is `[i, j, k, 3]` sRGB in which the voxels
    are drawn. A large array is let go once a brickmap holds the very same numbers.
    """

    def __init__(
        self,
        stored: NDArray[Any],
        scale: float = 1.0,
        offset: float = 0.0,
        padding: float | None = None,
        colors: NDArray[np.uint8] | None = None,
    ) -> None:
        if stored.dtype.kind not in "biuf":
            raise VolviewError(f"voxels must be real numbers, not {stored.dtype}")
        check_size(stored.shape)
        if not (math.isfinite(scale) and math.isfinite(offset) and scale):
            raise VolviewError(f"values cannot be rescaled by slope {scale} and intercept {offset}")
        self.scale, self.offset, self.padding, self.colors = scale, offset, padding, colors
        i, j, k = stored.shape
        self.shape: tuple[int, int, int] = (i, j, k)
        self.nbytes = stored.nbytes + (0 if colors is None else colors.nbytes)
        self._array: NDArray[Any] | None = stored
        self._dtype = stored.dtype

    @classmethod
    def from_colors(cls, colors: NDArray[np.uint8]) -> "DenseVoxels":
        """RGB voxels; the value, which gives the opacity, is the brightest channel."""
        return cls(np.maximum(np.maximum(colors[..., 0], colors[..., 1]), colors[..., 2]), colors=colors)

    @property
    def stored(self) -> NDArray[Any]:
        array = self._array
        return unpacked(self.brickmap, self.shape).astype(self._dtype, copy=False) if array is None else array

    @cached_property
    def brickmap(self) -> Brickmap:
        brickmap = dense_brickmap(self.stored, self.scale, self.offset, self.padding, self.colors)
        if self.nbytes > LARGE_BYTES and self.colors is None and brickmap.encoding.is_exact_for(self._dtype):
            _ = self._thinned
            self.brickmap, self._array = brickmap, None  # in this order, for other threads
        return brickmap

    def to_numpy(self) -> NDArray[Any]:
        return self._real(self.stored)

    def at(self, index: NDArray[np.int64]) -> NDArray[Any]:
        """Real values at whole indices `[..., 3]`; the outermost voxels continue outward."""
        i, j, k = np.moveaxis(np.clip(index, 0, np.subtract(self.shape, 1)), -1, 0)
        array = self._array
        return self._real(elements_at(self.brickmap, i, j, k) if array is None else array[i, j, k])

    def survey(self) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
        """Indices and real values of evenly spread voxels that are not empty space."""
        some, strides = self._thinned
        real = np.isfinite(some) if self.padding is None else np.isfinite(some) & (some != self.padding)
        indices = np.argwhere(real).astype(np.float32) * strides.astype(np.float32)
        return indices, some[real].astype(float) * self.scale + self.offset

    @cached_property
    def _thinned(self) -> tuple[NDArray[Any], NDArray[np.int64]]:
        strides = np.ones(3, np.int64)
        while np.prod(np.ceil(self.shape / strides)) > SURVEY_VOXELS:
            strides[np.argmax(self.shape / strides)] += 1
        return self.stored[:: strides[0], :: strides[1], :: strides[2]].copy("K"), strides

    def _real(self, stored: NDArray[Any]) -> NDArray[Any]:
        if self.scale == 1 and self.offset == 0:
            return stored
        real = stored.astype(np.result_type(stored.dtype, np.float32))
        real *= self.scale
        real += self.offset
        return real
