"""One frame of voxels as a plain array."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError

MAX_VOXELS = 2**31
SURVEY_VOXELS = 2**20


def check_size(shape: Sequence[int]) -> None:
    """Refuse a dense frame of this shape, before it is allocated, if it is empty or too large to render."""
    sizes = " x ".join(map(str, shape))
    if min(shape) < 1:
        raise VolviewError(f"the volume is empty: it has {sizes} voxels")
    if math.prod(map(int, shape)) > MAX_VOXELS:
        raise VolviewError(f"{sizes} voxels are more than the limit of {MAX_VOXELS:,}")


@dataclass(frozen=True, eq=False)
class DenseVoxels:
    """Real values are `stored * scale + offset`. `stored` is fastest to brick with `i` contiguous."""

    stored: NDArray[Any]  # [i, j, k]
    scale: float = 1.0
    offset: float = 0.0
    padding: float | None = None  # a stored value that renders as empty space
    colors: NDArray[np.uint8] | None = None  # [i, j, k, 3] sRGB, in which the voxels are drawn

    def __post_init__(self) -> None:
        if self.stored.dtype.kind not in "biuf":
            raise VolviewError(f"voxels must be real numbers, not {self.stored.dtype}")
        check_size(self.stored.shape)
        if not (math.isfinite(self.scale) and math.isfinite(self.offset) and self.scale):
            raise VolviewError(f"values cannot be rescaled by slope {self.scale} and intercept {self.offset}")

    @classmethod
    def from_colors(cls, colors: NDArray[np.uint8]) -> "DenseVoxels":
        """RGB voxels; the value, which gives the opacity, is the brightest channel."""
        return cls(np.maximum(np.maximum(colors[..., 0], colors[..., 1]), colors[..., 2]), colors=colors)

    @property
    def shape(self) -> tuple[int, int, int]:
        i, j, k = self.stored.shape
        return i, j, k

    @property
    def nbytes(self) -> int:
        return self.stored.nbytes + (0 if self.colors is None else self.colors.nbytes)

    def to_numpy(self) -> NDArray[Any]:
        return self._real(self.stored)

    def at(self, index: NDArray[np.int64]) -> NDArray[Any]:
        """Real values at whole indices `[..., 3]`; the outermost voxels continue outward."""
        i, j, k = np.moveaxis(np.clip(index, 0, np.subtract(self.shape, 1)), -1, 0)
        return self._real(self.stored[i, j, k])

    def survey(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Indices and real values of evenly spread voxels that are not empty space."""
        strides = np.ones(3, int)
        while np.prod(np.ceil(self.shape / strides)) > SURVEY_VOXELS:
            strides[np.argmax(self.shape / strides)] += 1
        some = self.stored[:: strides[0], :: strides[1], :: strides[2]]
        real = np.isfinite(some) if self.padding is None else np.isfinite(some) & (some != self.padding)
        return np.argwhere(real) * strides.astype(float), some[real].astype(float) * self.scale + self.offset

    def _real(self, stored: NDArray[Any]) -> NDArray[Any]:
        if self.scale == 1 and self.offset == 0:
            return stored
        real = stored.astype(np.result_type(stored.dtype, np.float32))
        real *= self.scale
        real += self.offset
        return real
