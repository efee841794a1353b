"""The voxels that follow a header or lie beside it: plain, compressed or written as text."""

import bz2
import math
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal

import numpy as np
from isal import igzip, isal_zlib
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.progress import Progress, part_of
from volview.readers.flat import Extents, FlatArray, flat_chunk_shape, in_native_order
from volview.readers.input_file import InputFile
from volview.readers.store import WHOLE, ReadPart, Store, is_box
from volview.volume.about import DamageNote
from volview.volume.budget import fits_beside_others, memory_budget
from volview.volume.chunked import Index
from volview.volume.scratch import ScratchFile
from volview.volume.threads import holding

Encoding = Literal["raw", "gzip", "zlib", "bzip2", "text", "hex", "encoded"]
AT_END = -1  # as `Part.skip`: the voxels are the last bytes
CHUNK_BYTES = 2**20
MOST_SURPLUS_BYTES = 2**32  # that are unpacked beyond the voxels, to reach the checksum
# The most bytes of voxels that one byte of a file can stand for.
EXPANSION = {"raw": 1, "gzip": 1032, "zlib": 1032, "bzip2": 2**21, "text": 8, "hex": 1, "encoded": 2**14}
OPENERS: dict[str, Callable[..., Any]] = {"gzip": igzip.open, "bzip2": bz2.open}
_NOT_WHOLE = re.compile(rb"[^-+0-9]")
_FORTRAN_EXPONENT = re.compile(rb"(?<=\d)(?:[dD]|(?=[-+]\d{3}$))")  # as in 1.5D-03, and 1.5-103 for want of room


@dataclass(frozen=True)
class Part:
    """One file's share of a payload."""

    path: Path
    start: int = 0  # where the encoded data begins in the file
    skip: int = 0  # bytes to drop after decoding
    end: int | None = None  # where text ends in the file, if more follows it


class Payload:
    """A C-ordered array in one or more files, perhaps compressed. Making one checks that the files can hold it.

    Args:
        parts: The files, among which the bytes are split evenly.
        encoding: How the bytes are stored.
        dtype: The voxels' type, with the file's byte order.
        shape: The array's sizes, slowest first.
        has_footer: Whether the format allows data after the voxels. If not, such data is noted as a sign that the
            header is wrong.
        decode: For "encoded" bytes, yields them from the file's position on.
    """

    def __init__(
        self,
        parts: Sequence[Part],
        encoding: Encoding,
        dtype: np.dtype[Any],
        shape: Sequence[int],
        *,
        has_footer: bool = False,
        decode: Callable[[BinaryIO], Iterator[bytes]] | None = None,
    ) -> None:
        self.parts, self.encoding, self.dtype, self.shape = parts, encoding, dtype, tuple(shape)
        if min(shape) < 1:
            raise VolviewError(f"the volume is empty: it has {' x '.join(map(str, shape[::-1]))} voxels")
        if not parts or math.prod(shape) % len(parts):
            raise VolviewError(f"{math.prod(shape):,} values cannot be split among {len(parts)} data files")
        self.part_bytes = math.prod(shape) // len(parts) * dtype.itemsize
        self._files, self._has_footer = {part: InputFile(part.path) for part in parts}, has_footer
        self._notes: list[str] = []
        self._decode = decode
        for part in parts:
            if part.start < 0 or part.skip < AT_END:
                raise VolviewError("the voxels cannot start before the file does")
            held = self._files[part].size - part.start
            if self.part_bytes + max(part.skip, 0) > held * EXPANSION[encoding]:
                raise self._truncated_error(part)
            if encoding == "raw" and part.skip != AT_END:
                self._note_surplus(part, held - part.skip)

    def store(self) -> Store:
        """Return the array as a `Store`."""
        opener = self._open_plain if self.encoding == "raw" else self._open_packed
        chunk_shape, files = flat_chunk_shape(self.shape, self.dtype.itemsize), [part.path for part in self.parts]
        return Store(self.shape, self.dtype, chunk_shape, opener, files, self._notes, self.encoding != "raw")

    def _open_plain(self) -> ReadPart:
        files = [(self._files[part], part) for part in self.parts]
        return self._reader_of(
            [
                (file, file.size - self.part_bytes if part.skip == AT_END else part.start + part.skip)
                for file, part in files
            ]
        )

    def _reader_of(self, extents: Extents) -> ReadPart:
        """Return a reader of uncompressed bytes.

        Interleaved frames are read together and kept, if the budget allows.
        """
        flat, latest = FlatArray(extents, self.dtype, self.shape), dict[Index, NDArray[Any]]()

        def read_part(index: Index, progress: Progress) -> NDArray[Any]:
            if is_box(index):
                return flat.read_part(index, progress)
            leading = index[: index.index(WHOLE)]
            rest, size = index[len(leading) :], math.prod(self.shape[len(leading) :]) * self.dtype.itemsize
            if all(each == WHOLE for each in rest) or size > memory_budget() // 2:
                return flat.read_part(index, progress)
            if (block := latest.get(leading)) is None:
                latest.clear()
                block = latest[leading] = flat.read_part((*leading, *[WHOLE] * len(rest)), progress)
            return block[rest]

        return read_part

    def _open_packed(self) -> ReadPart:
        """Return a reader that decodes all the data at its first call, into memory or onto disk.

        Compressed data allows no random access, and its checksum is at its end.
        """
        unpacked: list[ReadPart] = []
        lock = threading.Lock()

        def read_part(index: Index, progress: Progress) -> NDArray[Any]:
            with holding(lock, progress):
                if not unpacked:
                    is_held = fits_beside_others(self.shape, self.dtype.itemsize)
                    unpacked.append((self._into_memory if is_held else self._onto_disk)(progress))
            return unpacked[0](index, progress)

        return read_part

    def _into_memory(self, progress: Progress) -> ReadPart:
        block, done = np.empty(len(self.parts) * self.part_bytes, np.uint8), 0
        for piece in self._pieces(progress):
            block[done : done + len(piece)] = piece
            done += len(piece)
        array = in_native_order(block.view(self.dtype).reshape(self.shape))
        return lambda index, _: array[index]

    def _onto_disk(self, progress: Progress) -> ReadPart:
        scratch = ScratchFile()
        for piece in self._pieces(progress):
            scratch.append(piece)
        return self._reader_of([(scratch, 0)])

    def _pieces(self, progress: Progress) -> Iterator[NDArray[np.uint8]]:
        """Yield the bytes of all voxels in order."""
        for number, part in enumerate(self.parts):
            of_part = part_of(progress, number / len(self.parts), (number + 1) / len(self.parts))
            with self._files[part].open() as file:
                skip = part.skip
                if skip == AT_END:
                    skip = max(sum(map(len, self._decoded(file, part))) - self.part_bytes, 0)
                done = -skip
                for data in self._decoded(file, part):
                    of_part(min(max(done / self.part_bytes, 0), 1))
                    yield np.frombuffer(data, np.uint8)[max(-done, 0) : max(self.part_bytes - done, 0)]
                    done += len(data)
                    if done > self.part_bytes + MOST_SURPLUS_BYTES:
                        raise VolviewError(f"the header is wrong: {part.path.name} holds gigabytes more than it says")
            if done < self.part_bytes:
                raise self._truncated_error(part)
            self._note_surplus(part, done)

    def _decoded(self, file: BinaryIO, part: Part) -> Iterator[bytes]:
        """Yield a part's decoded bytes, a piece at a time."""
        file.seek(part.start)
        try:
            if self._decode:
                yield from self._decode(file)
            elif self.encoding == "text":
                yield from self._numbers(file, part)
            elif self.encoding == "hex":
                while lines := file.readlines(CHUNK_BYTES):
                    yield bytes.fromhex("".join(b"".join(lines).decode().split()))
            elif self.encoding == "zlib":
                stream = isal_zlib.decompressobj(32 + isal_zlib.MAX_WBITS)  # takes a gzip header too
                while not stream.eof:
                    packed = stream.unconsumed_tail or file.read(CHUNK_BYTES // 4)
                    data = stream.decompress(packed, CHUNK_BYTES)
                    if not (packed or data):
                        raise self._truncated_error(part)
                    yield data
            else:
                with OPENERS[self.encoding](file) as unpacked:
                    yield from iter(lambda: unpacked.read(CHUNK_BYTES), b"")
        except EOFError as error:
            raise self._truncated_error(part) from error
        except (OSError, ValueError, OverflowError, FloatingPointError, isal_zlib.error) as error:  # type: ignore[misc]
            raise VolviewError(f"the {self.encoding} data in {part.path.name} is damaged ({error})") from error

    def _numbers(self, file: BinaryIO, part: Part) -> Iterator[bytes]:
        """Yield the bytes of numbers that are written as text."""
        end = self._files[part].size if part.end is None else part.end
        while (left := end - file.tell()) > 0 and (
            text := (file.read(min(CHUNK_BYTES, left)) + file.readline())[:left]
        ):
            words = text.replace(b",", b" ").split()
            # Floats would merge 64-bit labels.
            is_wide = self.dtype.kind in "iu" and self.dtype.itemsize == 8 and not _NOT_WHOLE.search(b"".join(words))
            with np.errstate(all="raise", under="ignore"):
                values = (stated := np.array(words, self.dtype) if is_wide else _floats(words)).astype(self.dtype)
            if self.dtype.kind in "iu" and len(wrong := stated[stated != values]):
                raise VolviewError(
                    f"{part.path.name} holds {wrong[0]:g}, but its header says that the type is {self.dtype}"
                )
            yield values.tobytes()
            if not text[-1:].isspace() and end == self._files[part].size:
                self._note(f"{part.path.name} does not end in a line break, so its last value may be cut short")

    def _note_surplus(self, part: Part, held: int) -> None:
        """Note that a file holds too many bytes. Less than one more slice along any axis is taken for padding."""
        if not self._has_footer and (held - self.part_bytes) * max(self.shape) >= self.part_bytes:
            self._note(
                f"{part.path.name} holds {held:,} bytes of voxels, but its header describes {self.part_bytes:,}; "
                "check the sizes and the type"
            )

    def _note(self, note: str) -> None:
        if not self._notes:  # one is enough for a thousand data files, and for each channel that is unpacked
            self._notes.append(DamageNote(note))

    def _truncated_error(self, part: Part) -> VolviewError:
        return VolviewError(
            f"{part.path.name} is truncated or the header is wrong: it does not hold the {self.part_bytes:,} bytes"
        )


def _floats(words: list[bytes]) -> NDArray[np.float64]:
    try:
        return np.array(words, float)
    except ValueError:
        return np.array([_FORTRAN_EXPONENT.sub(b"e", word) for word in words], float)
