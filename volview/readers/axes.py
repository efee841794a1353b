"""Turning an array with named axes into volumes. Every dense format but DICOM comes here after its header."""

import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from volview.errors import VolviewError
from volview.progress import Progress, unwatched
from volview.readers.channels import StatedChannel, channels_from
from volview.readers.source import Source
from volview.readers.store import WHOLE, ReadPart, Store
from volview.volume import MAX_VOXELS, About, DenseVoxels, Level, StreamedVoxels, Volume, Voxels, check_size
from volview.volume.about import Channel
from volview.volume.budget import beyond_budget, count_as_held, fits, fits_beside_others
from volview.volume.levels import Box, Fetch
from volview.volume.streamed import MAX_STREAMED_VOXELS
from volview.volume.threads import holding

MAX_CHANNELS = 4096
MOST_FETCHED_BYTES = 2**26  # a larger frame on a server is streamed if it has a pyramid, even if it fits in memory
Coarser = tuple[Store, NDArray[np.float64]]  # a pyramid level, and the matrix from its indices to the finest level's


@dataclass(frozen=True, eq=False)
class Layout:
    """An array in a file, with the meaning of its axes and its place in the world.

    Attributes:
        axes: A letter for each axis of `store`, slowest first. X, Y and Z become i, j and k; Y and Z may be absent. T
            counts frames and C separate volumes; both may repeat. S holds red, green, blue and perhaps alpha, and V a
            vector, of which the length is taken.
        store: The array.
        affine: The 4 x 4 matrix from voxel indices to the world.
        about: The volume's metadata.
        rescale: The slope and intercept that turn stored values into real ones.
        pyramid: Returns the file's coarser levels. It is called only if the frames are streamed.
        channels: What the file says of each channel, or None if its volumes are not a microscope's channels.
    """

    axes: str
    store: Store
    affine: ArrayLike
    about: About
    rescale: tuple[float, float] = (1.0, 0.0)
    pyramid: Callable[[], Sequence[Coarser]] = tuple
    channels: Sequence[StatedChannel] | None = None

    def sizes(self, letter: str) -> list[int]:
        """Return the size of each axis that has this letter."""
        return [size for axis, size in zip(self.axes, self.store.shape, strict=True) if axis == letter]

    def count(self, letter: str) -> int:
        """Return the product of those sizes, which is 1 if no axis has the letter."""
        return math.prod(self.sizes(letter))

    def in_space(self, numbers: Sequence[Any], absent: float = 1) -> tuple[Any, Any, Any]:
        """Given a number for each axis of the store, return those along i, j and k."""
        i, j, k = (numbers[self.axes.index(letter)] if letter in self.axes else absent for letter in "XYZ")
        return i, j, k

    @property
    def shape(self) -> tuple[int, int, int]:
        """The size of a frame along i, j and k."""
        return self.in_space(self.store.shape)

    def sources(self, channel_names: Sequence[str] = ()) -> list[Source]:
        """Return a source for each channel. By default they have the names in `channels`."""
        channel_names = channel_names or [each.name for each in self.channels or ()]
        channels = self.count("C")
        if channels > MAX_CHANNELS:
            raise VolviewError(f"{channels:,} channels are more than the limit of {MAX_CHANNELS:,}")
        if channels == 1:
            return [self.source(0, self.about)]
        names = dict(enumerate(channel_names))
        return [self.source(n, replace(self.about, name=names.get(n) or f"channel {n + 1}")) for n in range(channels)]

    def source(self, channel: int, about: About) -> Source:
        """Return the source of one channel, with its own metadata."""
        check_size(self.shape, MAX_STREAMED_VOXELS)
        about = replace(about, kind="rgb") if "S" in self.axes else about
        if self.channels is not None and about.kind == "scalar":
            about = replace(about, channel=self._shown_channels[channel])
        load = partial(replace(self, about=about)._load, channel)
        source = Source(about.name, load, self.shape, self.count("T"), files=tuple(self.store.files))
        return replace(source, channel=about.channel, group=self.store) if about.channel else source

    @cached_property
    def _shown_channels(self) -> list[Channel | None]:
        return channels_from(self.channels or (), self.count("C"))

    def _load(self, channel: int, progress: Progress) -> Volume:
        """Read one channel as a volume, which is streamed if the budget does not hold it and the store allows that."""
        read: Callable[[int, Progress], Voxels]
        itemsize = self.store.dtype.itemsize * self.count("S") * self.count("V")
        read_part = self.store.open()
        is_far = self.store.is_remote and math.prod(self.shape) * itemsize > MOST_FETCHED_BYTES and bool(self.pyramid())
        if self.store.chunk_shape is None or (fits_beside_others(self.shape, itemsize) and not is_far):
            read = partial(self._read_whole, read_part, channel)
        else:
            coarser = [(store, store.open(), matrix) for store, matrix in self.pyramid()]
            read = partial(self._streamed, [(self.store, read_part, np.eye(4)), *coarser], channel)
        first = read(0, progress)
        if isinstance(first, DenseVoxels):
            count_as_held(first, first.nbytes)
        elif self.store.is_packed:  # unpacking it now gives progress, and finds damage
            self._read_box(read_part, channel, 0, (slice(0, 1),) * 3, progress)
        notes = (*self.about.notes, *self.store.notes)
        if self.store.chunk_shape is None and not fits(self.shape, itemsize):
            notes += (beyond_budget(self.about.name),)
        about = replace(self.about, notes=notes)
        if "S" in self.axes and isinstance(first, DenseVoxels) and first.colors is None:
            about = _as_grey(about, first.stored)
        if (frames := self.count("T")) == 1:
            volume = Volume(first, self.affine, about)
        else:
            volume = Volume.on_demand(lambda n: read(n, unwatched) if n else first, frames, self.affine, about)
        if self.store.is_array:
            volume.axes = self.axes.lower()
        return volume

    def _read_whole(self, read_part: ReadPart, channel: int, frame: int, progress: Progress) -> Voxels:
        """Read a whole frame into memory."""
        values = self._read_box(read_part, channel, frame, (WHOLE,) * 3, progress)
        if "S" in self.axes:
            if self.count("T") == 1 and math.prod(self.shape) <= MAX_VOXELS and _is_grey(values):
                return DenseVoxels(np.asfortranarray(values[..., 0]))
            colors = values if values.dtype == np.uint8 else _in_bytes(values, _brightest(values))
            values = np.ascontiguousarray(colors.swapaxes(0, 2)).swapaxes(0, 2)
        elif not values.flags.c_contiguous:  # a C-ordered array is left so: turning it takes longer than reading it
            values = np.asfortranarray(values)
        if math.prod(self.shape) > MAX_VOXELS:
            return self._streamed_voxels([Level(self.shape, (1, 1, 1), lambda box, _: values[box])], values.dtype)
        return DenseVoxels.from_colors(values) if "S" in self.axes else DenseVoxels(values, *self.rescale)

    def _streamed(
        self, stores: list[tuple[Store, ReadPart, NDArray[np.float64]]], channel: int, frame: int, progress: Progress
    ) -> StreamedVoxels:
        """Return a frame that reads boxes on demand from `stores`, its levels from fine to coarse."""

        def levels(wrap: Callable[[Fetch], Fetch]) -> list[Level]:
            return [
                Level(
                    self.in_space(store.shape),
                    self.in_space(store.chunk_shape or store.shape),
                    wrap(partial(self._read_box, read_part, channel, frame)),
                    matrix,
                )
                for store, read_part, matrix in stores
            ]

        voxels = self._streamed_voxels(
            levels(lambda fetch: fetch), np.dtype(np.float32) if "V" in self.axes else self.store.dtype
        )
        if "S" in self.axes and voxels.dtype != np.uint8:
            return self._streamed_voxels(levels(_WideColors(voxels).in_bytes), np.dtype(np.uint8))
        return voxels

    def _streamed_voxels(self, levels: list[Level], dtype: np.dtype[Any]) -> StreamedVoxels:
        with np.errstate(all="ignore"):  # `Volume` refuses what is not finite
            spacing = np.linalg.norm(np.asarray(self.affine)[:3, :3], axis=0)
        is_colored, holds_labels = "S" in self.axes, self.about.kind == "labels"
        return StreamedVoxels(levels, dtype, spacing, *self.rescale, is_colored=is_colored, holds_labels=holds_labels)

    def _read_box(self, read_part: ReadPart, channel: int, frame: int, box: Box, progress: Progress) -> NDArray[Any]:
        """Read a box of a frame, as values `[i, j, k]` or colours `[i, j, k, 3]` in any memory order."""
        chosen = {axis: iter(np.unravel_index(n, self.sizes(axis))) for axis, n in (("C", channel), ("T", frame))}
        slices = dict(zip("XYZ", box, strict=True))
        index = tuple(int(next(chosen[axis])) if axis in chosen else slices.get(axis, WHOLE) for axis in self.axes)
        left = "".join(axis for axis in self.axes if axis not in chosen)
        absent = "".join(axis for axis in "ZY" if axis not in left)
        array = read_part(index, progress)[(None,) * len(absent)]
        array = array.transpose([(absent + left).index(axis) for axis in "XYZSV" if axis in absent + left])
        if "V" in left:
            with np.errstate(over="ignore", invalid="ignore"):
                return np.asarray(np.linalg.norm(array.astype(np.float32), axis=-1))
        return array[..., :3] if "S" in left else array


class _WideColors:
    """A converter of streamed colours of more than 8 bits to bytes.

    The first read goes through all of them, to find the brightest.
    """

    def __init__(self, samples: StreamedVoxels) -> None:
        self.samples, self.lock = samples, threading.Lock()
        self.brightest: float | None = None

    def in_bytes(self, fetch: Fetch) -> Fetch:
        def fetched(box: Box, progress: Progress) -> NDArray[np.uint8]:
            with holding(self.lock, progress):
                if self.brightest is None:
                    parts = (self.samples.own_levels[0].read(*each, progress) for each in self.samples.boxes())
                    self.brightest = max(map(_brightest, parts))
            return _in_bytes(fetch(box, progress), self.brightest)

        return fetched


def _is_grey(colors: NDArray[Any]) -> bool:
    """Return whether red, green and blue are equal everywhere. Most colour volumes fail at their first slice."""
    return all((plane[..., 1:] == plane[..., :1]).all() for plane in np.moveaxis(colors, 2, 0))


def _as_grey(about: About, values: NDArray[Any]) -> About:
    white = 255.0 if values.dtype == np.uint8 else _brightest(values) or 1.0
    return replace(about, kind="scalar", calibration=replace(about.calibration, gain=white / 255, white_before=white))


def _nonnegative(samples: NDArray[Any]) -> NDArray[np.float32]:
    with np.errstate(over="ignore", invalid="ignore"):
        return np.nan_to_num(samples.astype(np.float32), posinf=0).clip(0)


def _brightest(samples: NDArray[Any]) -> float:
    return float(_nonnegative(samples).max())


def _in_bytes(samples: NDArray[Any], brightest: float) -> NDArray[np.uint8]:
    """Return colours as bytes, scaled so that `brightest` is 255."""
    return np.rint(_nonnegative(samples) / np.float32(brightest or 1) * 255).clip(0, 255).astype(np.uint8)
