"""What lets NumPy, matplotlib, Pillow and Jupyter take a picture or a figure as it is."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from volview.io.image_files import png_bytes


class HasPixels:
    """The base class of what has `pixels`, which are `[row, column, 4]` bytes."""

    if TYPE_CHECKING:

        @property
        def pixels(self) -> NDArray[np.uint8]: ...

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.pixels, dtype, copy=copy)

    @property
    def __array_interface__(self) -> dict[str, Any]:
        # Pillow's `fromarray` needs this. It calls `tobytes` if there are strides, and else needs a buffer.
        return {**self.pixels.__array_interface__, "strides": self.pixels.strides}

    def tobytes(self) -> bytes:
        """Return the pixels as RGBA bytes, row by row."""
        return self.pixels.tobytes()

    def _repr_png_(self) -> bytes:
        return png_bytes(self.pixels)
