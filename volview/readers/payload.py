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
from volview.readers.flat import FlatArray, flat_grain, in_native_order
from volview.readers.store import WHOLE, Pick, Store, check_holdable, is_box
from volview.volume.budget import memory_budget
from volview.volume.chunked import Index

Encoding = Literal["raw", "gzip", "zlib", "bzip2", "text", "hex"]
AT_END = -1  # as `Part.skip`: the voxels are the last bytes
CHUNK_BYTES = 2**22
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

    def store(self) -> Store:
        if self.encoding == "raw":
            return Store(self.shape, self.dtype, flat_grain(self.shape, self.dtype.itemsize), self._open_plain)
        return Store(self.shape, self.dtype, None, self._open_packed)

    def _open_plain(self) -> Pick:
        """Frames that are interleaved are read together and kept, if the budget allows."""
        places = [
            (part.path, data_file(part.path) - self.part_bytes if part.skip == AT_END else part.start + part.skip)
            for part in self.parts
        ]
        flat, latest = FlatArray(places, self.dtype, self.shape), dict[Index, NDArray[Any]]()

        def pick(index: Index, progress: Progress) -> NDArray[Any]:
            if is_box(index):
                return flat.pick(index, progress)
            leading = index[: index.index(WHOLE)]
            rest, size = index[len(leading) :], math.prod(self.shape[len(leading) :]) * self.dtype.itemsize
            if all(each == WHOLE for each in rest) or size > memory_budget() // 2:
                return flat.pick(index, progress)
            if (block := latest.get(leading)) is None:
                latest.clear()
                block = latest[leading] = flat.pick((*leading, *[WHOLE] * len(rest)), progress)
            return block[rest]

        return pick

    def _open_packed(self) -> Pick:
        """Such data cannot be read where an index points, so it is unpacked once and kept."""
        kept: list[NDArray[Any]] = []

        def pick(index: Index, progress: Progress) -> NDArray[Any]:
            if not kept:
                check_holdable(len(self.parts) * self.part_bytes)
                block = np.empty((len(self.parts), self.part_bytes), np.uint8)
                for n, (part, target) in enumerate(zip(self.parts, block, strict=True)):
                    self._fill(part, target, part_of(progress, n / len(block), (n + 1) / len(block)))
                kept.append(in_native_order(block.view(self.dtype).reshape(self.shape)))
            return kept[0][index]

        return pick

    def _fill(self, part: Part, target: NDArray[np.uint8], progress: Progress) -> None:
        with part.path.open("rb") as file:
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
