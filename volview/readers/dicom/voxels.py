"""The pixels of a stack's slices, as one frame of voxels."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from volview.progress import Progress
from volview.readers.dicom.geometry import Grid, resampled
from volview.readers.dicom.pixels import Pixels, dtype_of, frame_readers, is_plain, read_plain, within_bits
from volview.readers.dicom.slices import Slice
from volview.readers.dicom.stacks import split
from volview.readers.faults import blaming
from volview.volume import DenseVoxels

THREADS = min(os.cpu_count() or 1, 8)
BATCH = 16  # plain slices to a job
T = TypeVar("T")


def read_voxels(slices: list[Slice], grid: Grid, factor: float, progress: Progress) -> DenseVoxels:
    """`factor` multiplies the real values. Integers keep their width unless slices differ in rescale."""
    first = slices[0]
    whole = first.shape == (first.image.format.columns, first.image.format.rows)
    stored = (_plain if whole and all(is_plain(each.image) for each in slices) else _decoded)(slices, progress)
    slope, intercept = first.rescale
    padding, limit = _padding(first)
    if padding is not None and limit != padding:
        for layer in stored:
            layer[(layer >= min(padding, limit)) & (layer <= max(padding, limit))] = padding
    if stored.ndim == 3 and any(each.rescale != first.rescale for each in slices):
        stored, padding = _rescaled(stored, slices, padding)
        slope, intercept = 1.0, 0.0
    if stored.ndim == 4:
        if not grid.regular:
            channels = [np.nan_to_num(resampled(stored[..., c], grid, None)) for c in range(3)]
            stored = np.stack([np.rint(channel).astype(np.uint8) for channel in channels], -1)
        return DenseVoxels.from_colors(stored.transpose(2, 1, 0, 3))
    if not grid.regular:
        stored = resampled(stored, grid, padding)
    return DenseVoxels(stored.T, slope * factor, intercept * factor, padding)


def read_slices(slices: list[Slice]) -> Iterator[tuple[Slice, Pixels]]:
    """In the order of the files."""
    return chain.from_iterable(_in_threads(_jobs(slices)))


def _in_threads(jobs: Iterable[Callable[[], T]]) -> Iterator[T]:
    """The results in order, worked out only a few ahead of the caller. Reading and decoding release the GIL."""
    with ThreadPoolExecutor(THREADS) as pool:
        waiting: deque[Future[T]] = deque()
        for job in jobs:
            waiting.append(pool.submit(job))
            if len(waiting) > 2 * THREADS:
                yield waiting.popleft().result()
        for future in waiting:
            yield future.result()


def _plain(slices: list[Slice], progress: Progress) -> NDArray[Any]:
    stored = np.empty((len(slices), *slices[0].shape[::-1]), dtype_of(slices[0].image).newbyteorder("<"))

    def fill(start: int) -> int:
        for each, layer in zip(slices[start : start + BATCH], stored[start:], strict=False):
            with blaming(each.image.path):
                read_plain(each.image, each.frame, layer)
        return start

    for start in _in_threads(partial(fill, start) for start in range(0, len(slices), BATCH)):
        progress(start / len(slices))
    return stored


def _decoded(slices: list[Slice], progress: Progress) -> NDArray[Any]:
    layer_of = {each: k for k, each in enumerate(slices)}
    stored: NDArray[Any] = np.empty(0)
    for done, (each, pixels) in enumerate(read_slices(slices)):
        progress(done / len(slices))
        if not done:  # only now is the size known to be more than a claim
            stored = np.empty((len(slices), *pixels.shape), pixels.dtype)
        stored[layer_of[each]] = pixels
    return stored


def _rescaled(stored: NDArray[Any], slices: list[Slice], padding: float | None) -> tuple[NDArray[Any], float | None]:
    """Real values, and the one of them that all padding gets."""
    real = np.empty(stored.shape, np.float32)
    slope, intercept = slices[0].rescale
    empty = None if padding is None else float(np.float32(padding * slope + intercept))
    for each, layer, out in zip(slices, stored, real, strict=True):
        slope, intercept = each.rescale
        out[...] = layer * slope + intercept
        if padding is not None:
            out[layer == padding] = empty
    return real, empty


def _jobs(slices: list[Slice]) -> Iterator[Callable[[], list[tuple[Slice, Pixels]]]]:
    for of_file in split(slices, lambda each: each.image):
        image = of_file[0].image
        tiles = {group[0].frame: group for group in split(of_file, lambda each: each.frame)}
        with blaming(image.path):
            for frame, read in frame_readers(image, tiles.keys()):
                yield partial(_cut, tiles[frame], read)


def _cut(tiles: list[Slice], read: Callable[[], Pixels]) -> list[tuple[Slice, Pixels]]:
    with blaming(tiles[0].image.path):
        picture = read()
    columns, rows = tiles[0].shape
    return [(each, picture[each.corner[1] :, each.corner[0] :][:rows, :columns]) for each in tiles]


def _padding(first: Slice) -> tuple[float | None, float]:
    """The stored value that means no data, and the other end of its range."""
    image = first.image
    ends = [*first.tags.values("PixelPaddingValue")[:1], *first.tags.values("PixelPaddingRangeLimit")[:1]]
    if not first.tags.values("PixelPaddingValue") or image.format.kind == "f" or image.format.samples > 1:
        return None, 0
    # Writers state it as signed or unsigned, or leave that open, whatever the pixels are.
    numbers = [int.from_bytes(end, "little") if isinstance(end, bytes) else int(end) for end in ends]
    stored = np.array(numbers).astype(dtype_of(image))
    stored = np.where(stored >> int(first.tags.number("BitsStored", 16)) == 0, within_bits(image, stored), stored)
    return float(stored[0]), float(stored[-1])
