"""An array in a file, as every reader of a dense format describes it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from volview.errors import VolviewError
from volview.progress import Progress
from volview.volume.budget import machine_memory, most_at_once
from volview.volume.chunked import Index, Place, box_of, decoded_chunks, gathered

ReadPart = Callable[[Index, Progress], NDArray[Any]]
"""A function that returns `array[index]` in native byte order.

An index with only whole slices asks for a frame to keep in memory, and any other for a box of a streamed frame.
"""

WHOLE = slice(None)
CONVERT = "; convert it to OME-Zarr with small chunks, or to NRRD or NIfTI"


@dataclass(frozen=True, eq=False)
class Store:
    """An array in a file, of which any part can be read.

    Attributes:
        shape: The sizes, slowest first.
        dtype: The type of its values.
        chunk_shape: The shape of the part that is cheapest to read at once, or None if only whole frames can be read.
        open: Returns the function that reads parts.
        files: The files that hold the voxels.
        notes: Warnings for the user, to which reading may add.
        is_packed: Whether the first read decompresses all of it.
        is_array: Whether it is an array that a script holds, whose other arrays have their axes in the same order.
        is_remote: Whether it is read over a network.
    """

    shape: Sequence[int]
    dtype: np.dtype[Any]
    chunk_shape: Sequence[int] | None
    open: Callable[[], ReadPart]
    files: Sequence[Path] = ()
    notes: list[str] = field(default_factory=list)
    is_packed: bool = False
    is_array: bool = False
    is_remote: bool = False

    def converted(self, convert: Callable[[NDArray[Any]], NDArray[Any]], dtype: DTypeLike) -> "Store":
        """Return the same array with a function applied to each value, which gives values of type `dtype`."""

        def opened() -> ReadPart:
            read_part = self.open()
            return lambda index, progress: convert(read_part(index, progress))

        return replace(self, dtype=np.dtype(dtype), open=opened)

    def rescaled(self, slopes: ArrayLike, intercepts: ArrayLike) -> tuple["Store", tuple[float, float]]:
        """Return the store and the `rescale` of a `Layout`, for factors that broadcast against the array.

        If they are the same everywhere, the values keep their width.
        """
        slopes, intercepts = np.asarray(slopes, float), np.asarray(intercepts, float)
        if not (np.isfinite(slopes).all() and np.isfinite(intercepts).all()):
            raise VolviewError("its scale factors are not all finite numbers")
        if not np.ptp(slopes) and not np.ptp(intercepts) and slopes.flat[0] > 0:
            return self, (float(slopes.flat[0]), float(intercepts.flat[0]))
        slope, intercept = (np.broadcast_to(each.astype(np.float32), self.shape) for each in (slopes, intercepts))

        def opened() -> ReadPart:
            read = self.open()
            return lambda index, progress: read(index, progress).astype(np.float32) * slope[index] + intercept[index]

        return replace(self, dtype=np.dtype(np.float32), open=opened), (1.0, 0.0)


def chunked_store(
    shape: Sequence[int],
    dtype: np.dtype[Any],
    chunks: Sequence[int],
    joined: Sequence[int],
    read: Callable[[tuple[slice, ...]], NDArray[Any]],
    check: Callable[[], None],
    least_bytes: int,
) -> Store:
    """Return an array that is kept in chunks, which are cached while it is streamed.

    Args:
        shape: The array's sizes.
        dtype: The type of its values.
        chunks: The shape of the file's chunks.
        joined: The axes along which small chunks are read several at a time. Along others, one index is read.
        read: Returns a box of the array.
        check: Raises if the file has changed. It is called after each part is read.
        least_bytes: The size up to which chunks are joined.
    """
    if min(shape) < 1:
        raise VolviewError(f"the volume is empty: its shape is {shape}")
    dtype = dtype.newbyteorder("=")
    chunk = [min(chunks[n], size) if n in joined else 1 for n, size in enumerate(shape)]
    while math.prod(chunk) * dtype.itemsize < least_bytes and (short := [n for n in joined if chunk[n] < shape[n]]):
        shortest = min(short, key=chunk.__getitem__)
        chunk[shortest] = min(2 * chunk[shortest], shape[shortest])

    def decode(place: Place) -> NDArray[Any]:
        return read(box_of(place, chunk, shape))

    def opened() -> ReadPart:
        check_fits_in_memory(math.prod(chunks) * dtype.itemsize)
        kept = decoded_chunks.around(decode)

        def read_part(index: Index, progress: Progress) -> NDArray[Any]:
            values = gathered(index, shape, dtype, chunk, kept if is_box(index) else decode, progress)
            check()
            return values

        return read_part

    return Store(shape, dtype, chunk, opened)


def is_box(index: Index) -> bool:
    """Return whether an index asks for a box of a streamed frame, and not for a whole frame."""
    return any(isinstance(each, slice) and each != WHOLE for each in index)


def check_fits_in_memory(size: int) -> None:
    """Refuse, before they are allocated, more bytes than the machine has for data that cannot be streamed."""
    if size > most_at_once():
        raise VolviewError(
            f"{size / 1e9:,.1f} GB would have to be unpacked at once, and the machine has {machine_memory() / 1e9:.1f} "
            f"GB{CONVERT}"
        )
