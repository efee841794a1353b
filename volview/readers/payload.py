"""The voxels that follow a header or lie beside it: plain, compressed or written as text."""

import bz2
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal

import numpy as np
from isal import igzip, isal_zlib
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.progress import Progress, part_of
from volview.readers.axes import Index, Pick

Encoding = Literal["raw", "gzip", "zlib", "bzip2", "text", "hex"]
AT_END = -1  # as `Part.skip`: the voxels are the last bytes
CHUNK_BYTES = 2**22
MAX_BYTES = 2**34
# The most bytes of voxels that one byte of a file can stand for.
EXPANSION = {"raw": 1, "gzip": 1032, "zlib": 1032, "bzip2": 2**21, "text": 8, "hex": 1}
OPENERS: dict[str, Callable[..., Any]] = {"gzip": igzip.open, "bzip2": bz2.open}


@dataclass(frozen=True)
class Part:
    path: Path
    start: int = 0  # where the encoded data begins in the file
    skip: int = 0  # bytes to drop after decoding


class Payload:
    """A C-ordered array that is split evenly among `parts`. Making one checks that the files can hold it."""

    def __init__(self, parts: Sequence[Part], encoding: Encoding, dtype: np.dtype[Any], shape: Sequence[int]) -> None:
        self.parts, self.encoding, self.dtype, self.shape = parts, encoding, dtype, tuple(shape)
        if min(shape) < 1:
            raise VolviewError(f"the volume is empty: it has {' x '.join(map(str, shape[::-1]))} voxels")
        if not parts or math.prod(shape) % len(parts):
            raise VolviewError(f"{math.prod(shape):,} values cannot be split among {len(parts)} data files")
        self.part_bytes = math.prod(shape) // len(parts) * dtype.itemsize
        for part in parts:
            if part.start < 0 or part.skip < AT_END:
                raise VolviewError("the voxels cannot start before the file does")
            if self.part_bytes + max(part.skip, 0) > (data_file(part.path) - part.start) * EXPANSION[encoding]:
                raise self._short(part)

    def open(self) -> Pick:
        """Plain data is read where an index points. Compressed data cannot be, so it is unpacked once and kept."""
        latest: dict[Index, NDArray[Any]] = {}

        def pick(index: Index, progress: Progress) -> NDArray[Any]:
            seekable = self.encoding == "raw" and len(self.parts) == 1
            leading = index[: index.index(slice(None))] if seekable else ()
            block = latest.get(leading)
            if block is None:
                block = self._block(leading, progress)
                latest.clear()
                latest[leading] = block
            return block[index[len(leading) :]]

        return pick

    def _block(self, leading: Index, progress: Progress) -> NDArray[Any]:
        shape = self.shape[len(leading) :]
        size = math.prod(shape) * self.dtype.itemsize
        if size > MAX_BYTES:
            raise VolviewError(f"{size:,} bytes would have to be read at once, more than the limit of {MAX_BYTES:,}")
        before = size * int(np.ravel_multi_index(leading, self.shape[: len(leading)])) if leading else 0  # type: ignore[arg-type]
        block = np.empty(size, np.uint8)
        for n, (part, target) in enumerate(zip(self.parts, block.reshape(len(self.parts), -1), strict=True)):
            self._fill(part, before, target, part_of(progress, n / len(self.parts), (n + 1) / len(self.parts)))
        values = block.view(self.dtype).reshape(shape)
        return values if self.dtype.isnative else values.byteswap(inplace=True).view(self.dtype.newbyteorder())

    def _fill(self, part: Part, before: int, target: NDArray[np.uint8], progress: Progress) -> None:
        with part.path.open("rb") as file:
            if self.encoding == "raw":
                start = part.path.stat().st_size - self.part_bytes if part.skip == AT_END else part.start + part.skip
                file.seek(start + before)
                for done in range(0, len(target), CHUNK_BYTES):
                    progress(done / len(target))
                    chunk = target[done : done + CHUNK_BYTES]
                    if file.readinto(chunk.data) != len(chunk):
                        raise self._short(part)
                return
            skip = part.skip
            if skip == AT_END:
                skip = max(sum(map(len, self._decoded(file, part))) - len(target), 0)
            done = -skip
            for data in self._decoded(file, part):
                progress(min(max(done / len(target), 0), 1))
                wanted = np.frombuffer(data, np.uint8)[max(-done, 0) : max(len(target) - done, 0)]
                target[max(done, 0) :][: len(wanted)] = wanted
                done += len(data)
                if done > len(target) + CHUNK_BYTES:  # a little further is read, to reach the checksum
                    break
            if done < len(target):
                raise self._short(part)

    def _decoded(self, file: BinaryIO, part: Part) -> Iterator[bytes]:
        file.seek(part.start)
        try:
            if self.encoding == "text":
                with np.errstate(all="raise", under="ignore"):
                    values = np.array(file.read().replace(b",", b" ").split(), float).astype(self.dtype)
                yield values.tobytes()
            elif self.encoding == "hex":
                yield bytes.fromhex("".join(file.read().decode().split()))
            elif self.encoding == "zlib":
                stream = isal_zlib.decompressobj(32 + isal_zlib.MAX_WBITS)  # takes a gzip header too
                while not stream.eof:
                    packed = stream.unconsumed_tail or file.read(CHUNK_BYTES // 16)
                    data = stream.decompress(packed, CHUNK_BYTES)
                    if not (packed or data):
                        raise self._short(part)
                    yield data
            else:
                with OPENERS[self.encoding](file) as unpacked:
                    yield from iter(lambda: unpacked.read(CHUNK_BYTES), b"")
        except EOFError as error:
            raise self._short(part) from error
        except (OSError, ValueError, FloatingPointError, isal_zlib.error) as error:  # type: ignore[misc]
            raise VolviewError(f"the {self.encoding} data in {part.path.name} is damaged ({error})") from error

    def _short(self, part: Part) -> VolviewError:
        return VolviewError(
            f"{part.path.name} is truncated or the header is wrong: it does not hold the {self.part_bytes:,} bytes"
        )


def data_file(path: Path) -> int:
    """The size of a file that a header names."""
    if not path.is_file():
        raise VolviewError(f"its data file {path} is missing")
    return path.stat().st_size
