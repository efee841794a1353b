"""The film: the mean of each pixel's samples so far, on the device, in named channels."""

from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from volview.opencl.sources import constant
from volview.rendering.film.buffer_pool import BufferPool
from volview.rendering.plan import Channel

CHANNEL_FLOATS: dict[Channel, int] = {"color": 4, "depth": constant("DEPTH_FLOATS"), "denoised": 4}


class Film:
    """A film belongs to no call or pass, so later ones can add samples to it.

    The channel `color` is premultiplied RGBA, and so is `denoised`, which is shown in its place. The channel `depth` is
    the struct of `film/depth.h`. Each is laid out as `film/film.h` says, and padded to whole work-groups.

    Attributes:
        size: The width and height in pixels.
        samples: How many samples each pixel's mean is of. Setting it to 0 starts the film afresh.
        bands: The number of rows of work-groups.
        band_height: The height of one of those in pixels.
    """

    def __init__(self, pool: BufferPool, size: tuple[int, int], channels: tuple[Channel, ...] = ("color",)) -> None:
        self.device, self.size, self.pool, self.samples = pool.device, size, pool, 0
        lanes, group = self.device.lanes, constant("GROUP_SIDE")
        self._packet = (min(lanes, 4), max(lanes // 4, 1))
        self._packets = [-(-pixels // (side * group)) * group for pixels, side in zip(size, self._packet, strict=True)]
        self.padded_shape = (self._packets[1] * self._packet[1], self._packets[0] * self._packet[0])
        self.bands, self.band_height = self._packets[1] // group, self._packet[1] * group
        self.buffers = {name: pool.take(self.bytes_of(CHANNEL_FLOATS[name]), self) for name in channels}

    @classmethod
    def holding(cls, pool: BufferPool, color: NDArray[np.float32]) -> "Film":
        """Return a film with this `[row, column, 4]` picture as its colour."""
        film = cls(pool, (color.shape[1], len(color)), channels=())
        padded = np.zeros((*film.padded_shape, 4), np.float32)
        padded[: len(color), : color.shape[1]] = color
        split = padded.reshape(film._packets[1], film._packet[1], film._packets[0], film._packet[0], 4)
        film.buffers["color"] = film.device.upload(split.transpose(0, 2, 4, 1, 3))
        return film

    @property
    def shown(self) -> Channel:
        """The channel that becomes the picture."""
        return "denoised" if "denoised" in self.buffers else "color"

    @property
    def packets_across(self) -> int:
        return self._packets[0]

    @property
    def arguments(self) -> list[cl.Buffer]:
        """The FILM_PARAMETERS of a kernel."""
        return [self.buffers.get(name, self.device.nothing) for name in ("color", "depth")]

    def bytes_of(self, words: int) -> int:
        """Return the size of a buffer that has so many 32-bit words for each pixel."""
        return 4 * words * self.padded_shape[0] * self.padded_shape[1]

    def launch(self, kernel: cl.Kernel, bands: int, *arguments: Any) -> None:
        """Queue a kernel with a work-item for each packet of so many bands."""
        side = constant("GROUP_SIDE")
        self.device.launch(kernel, (self._packets[0], bands * side), *arguments, group=(side, side))

    def read(self, channel: Channel = "color") -> NDArray[np.float32]:
        """Return a channel as `[row, column, floats]`."""
        shape = (*self._packets[::-1], CHANNEL_FLOATS[channel], *self._packet[::-1])
        planar = self.device.download(self.buffers[channel], shape, np.float32)
        return self.cropped(planar.transpose(0, 3, 1, 4, 2).reshape(*self.padded_shape, -1))

    def copy(self) -> "Film":
        """Return a film with the same samples, which later passes over this one do not change."""
        film = Film(self.pool, self.size, tuple(self.buffers))
        film.samples = self.samples
        for name, buffer in self.buffers.items():
            self.device.copy(buffer, film.buffers[name])
        return film

    def cropped(self, padded: NDArray[Any]) -> NDArray[Any]:
        """Return an array of `padded_shape` without its padding."""
        return np.ascontiguousarray(padded[: self.size[1], : self.size[0]])
