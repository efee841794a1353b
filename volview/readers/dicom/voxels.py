"""The pixels of a stack's slices, as one frame of voxels."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.progress import Progress
from volview.readers.dicom.geometry import Grid, resampled
from volview.readers.dicom.pixels import Pixels, dtype_of, frame_readers, within_bits
from volview.readers.dicom.slices import Slice
from volview.readers.dicom.stacks import split
from volview.readers.faults import blaming
from volview.volume import DenseVoxels

THREADS = min(os.cpu_count() or 1, 8)


def read_voxels(slices: list[Slice], grid: Grid, factor: float, progress: Progress) -> DenseVoxels:
    """`factor` multiplies the real values. Integers keep their width unless slices differ in rescale."""
    slope, intercept = slices[0].rescale
    mixed = any(each.rescale != (slope, intercept) for each in slices)
    padding, limit = _padding(slices[0])
    layer_of = {each: k for k, each in enumerate(slices)}
    stored: NDArray[Any] = np.empty(0)
    for done, (each, pixels) in enumerate(read_slices(slices)):
        progress(done / len(slices))
        if not done:  # only now is the size known to be more than a claim
            stored = np.empty((len(slices), *pixels.shape), np.float32 if mixed and pixels.ndim == 2 else pixels.dtype)
        layer = stored[layer_of[each]]
        layer[...] = pixels
        if mixed and pixels.ndim == 2:
            # In the first slice's units the padding keeps one value, whatever each slice's own rescale.
            layer *= each.rescale[0] / slope
            layer += (each.rescale[1] - intercept) / slope
        if padding is not None and (mixed or limit != padding):
            layer[(pixels >= min(padding, limit)) & (pixels <= max(padding, limit))] = padding
    if stored.ndim == 4:
        if not grid.regular:
            channels = [np.nan_to_num(resampled(stored[..., c], grid, None)) for c in range(3)]
            stored = np.stack([np.rint(channel).astype(np.uint8) for channel in channels], -1)
        return DenseVoxels.from_colors(stored.transpose(2, 1, 0, 3))
    if not grid.regular:
        stored = resampled(stored, grid, padding)
    return DenseVoxels(stored.T, slope * factor, intercept * factor, padding)


def read_slices(slices: list[Slice]) -> Iterator[tuple[Slice, Pixels]]:
    """In the order of the files. Compressed frames are decoded in threads, a few ahead of the caller."""
    if not any(each.image.encapsulated for each in slices):
        for job in _jobs(slices):
            yield from job()
        return
    with ThreadPoolExecutor(THREADS) as pool:
        waiting: deque[Future[list[tuple[Slice, Pixels]]]] = deque()
        for job in _jobs(slices):
            waiting.append(pool.submit(job))
            if len(waiting) > 2 * THREADS:
                yield from waiting.popleft().result()
        for future in waiting:
            yield from future.result()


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
