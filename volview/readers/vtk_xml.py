"""VTK's XML images, .vti, in all of their encodings."""

import base64
import lzma
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO
from xml.parsers import expat

import imagecodecs
import numpy as np

from volview.errors import VolviewError
from volview.readers.payload import CHUNK_BYTES, Part, Payload
from volview.readers.source import Source
from volview.readers.store import Store, check_fits_in_memory
from volview.readers.vtk_arrays import Array, Grid

Attributes = dict[str, str]
TYPES = {f"{kind}{bits}" for kind in ("Int", "UInt") for bits in (8, 16, 32, 64)} | {"Float32", "Float64"}
_DECOMPRESSORS: dict[str, Callable[[bytes, int], Any]] = {
    "vtkZLibDataCompressor": lambda data, size: _whole(zlib.decompressobj(), data, size),
    "vtkLZMADataCompressor": lambda data, size: _whole(lzma.LZMADecompressor(), data, size),
    "vtkLZ4DataCompressor": lambda data, size: imagecodecs.lz4_decode(data, header=False, out=size),
}


@dataclass
class _Element:
    """An element's attributes and those of its parent, and the bytes of the file at which its text starts and ends."""

    stated: Attributes = field(default_factory=dict)
    parent: tuple[str, Attributes] = ("", {})
    start: int | None = None
    end: int | None = None


class _AppendedDataError(Exception):
    """Stops the parser, as what follows need not be XML."""


def find(path: Path) -> list[Source]:
    """Return the sources of each array of numbers on the image's points or cells."""
    elements = _elements(path)
    if "ImageData" not in elements or "VTKFile" not in elements:
        kind = elements.get("VTKFile", [_Element()])[0].stated.get("type", "no data")
        raise VolviewError(f"it holds {kind[:40]} of VTK, and not an image; resample it to an image first")
    image, pieces = elements["ImageData"][0].stated, elements.get("Piece", [])
    if len(pieces) != 1:
        raise VolviewError(f"its image is in {len(pieces)} pieces; save it as one")
    defaults = {"Spacing": "1 1 1", "Origin": "0 0 0", "Direction": "1 0 0 0 1 0 0 0 1"}
    placement = (np.array(image.get(name, default).split(), float) for name, default in defaults.items())
    grid = Grid([int(word) for word in pieces[0].stated["Extent"].split()], *placement)
    arrays = [
        Array(
            name := each.stated.get("Name", ""),
            each.parent[0] == "CellData",
            int(each.stated.get("NumberOfComponents", 1)),
            each.parent[1].get("Scalars") == name,
            partial(_store, path, elements, each),
        )
        for each in elements.get("DataArray", ())
        if each.parent[0] in ("PointData", "CellData") and each.stated.get("type") in TYPES
    ]
    return grid.sources(arrays, path.stem)


def _elements(path: Path) -> dict[str, list[_Element]]:
    """Return the elements by their tags, without their text. The appended data starts after its underscore."""
    parser, found, nested = expat.ParserCreate(), dict[str, list[_Element]](), [("", _Element())]

    def text(data: str) -> None:
        if data.strip():
            nested[-1][1].start, parser.CharacterDataHandler = parser.CurrentByteIndex, None

    def end_text() -> None:
        if (element := nested[-1][1]).start is not None and element.end is None:
            element.end = parser.CurrentByteIndex

    def start(tag: str, stated: Attributes) -> None:
        end_text()
        found.setdefault(tag, []).append(element := _Element(stated, (nested[-1][0], nested[-1][1].stated)))
        nested.append((tag, element))
        parser.CharacterDataHandler = text
        if tag == "AppendedData":
            element.start = parser.CurrentByteIndex
            raise _AppendedDataError

    def end(_: str) -> None:
        end_text()
        nested.pop()
        parser.CharacterDataHandler = text if nested[-1][1].start is None else None

    def refuse(*_: object) -> None:
        raise VolviewError("it declares a document type, which VTK's files do not")

    parser.StartElementHandler, parser.EndElementHandler, parser.StartDoctypeDeclHandler = start, end, refuse
    with path.open("rb") as file:
        try:
            while data := file.read(CHUNK_BYTES):
                parser.Parse(data)
            parser.Parse(b"", True)
        except _AppendedDataError:
            appended = found["AppendedData"][0]
            appended.start = file.seek(appended.start or 0) + file.read(2**12).index(b"_") + 1
    return found


def _store(path: Path, elements: dict[str, list[_Element]], array: _Element, shape: Sequence[int]) -> Store:
    of_file, encoding = elements["VTKFile"][0].stated, array.stated["format"]
    order: Any = ">" if of_file.get("byte_order") == "BigEndian" else "<"
    dtype = np.dtype(array.stated["type"].lower()).newbyteorder(order)
    word = np.dtype(of_file.get("header_type", "UInt32").lower()).newbyteorder(order)
    start, compressor = array.start, of_file.get("compressor")
    if encoding == "appended":
        appended = elements["AppendedData"][0]
        start, encoding = (appended.start or 0) + int(array.stated["offset"]), appended.stated["encoding"]
    if start is None:
        raise VolviewError("one of its arrays holds no values")
    if encoding == "ascii":
        return Payload([Part(path, start, end=array.end)], "text", dtype, shape, has_footer=True).store()
    if compressor and compressor not in _DECOMPRESSORS:
        raise VolviewError(f"it is compressed by {compressor[:40]}, which volview does not read")
    if encoding == "raw" and not compressor:
        payload = Payload([Part(path, start + word.itemsize)], "raw", dtype, shape, has_footer=True)
        with path.open("rb") as file:
            file.seek(start)
            if (held := int(np.frombuffer(file.read(word.itemsize), word)[0])) != payload.part_bytes:
                raise VolviewError(f"an array holds {held:,} bytes, but its extent needs {payload.part_bytes:,}")
        return payload.store()
    decode = partial(_decoded, encoding != "raw", word, compressor)
    return Payload([Part(path, start)], "encoded", dtype, shape, decode=decode).store()


def _decoded(is_base64: bool, word: np.dtype[Any], compressor: str | None, file: BinaryIO) -> Iterator[bytes]:
    """Yield an array's bytes. They follow their count, or the sizes of the blocks in which they are compressed."""
    source = _Base64(file).read if is_base64 else file.read

    def read(size: int) -> bytes:
        check_fits_in_memory(size)
        if len(data := source(size)) < size:
            raise EOFError
        return data

    def words(count: int) -> list[int]:
        return [int(each) for each in np.frombuffer(read(count * word.itemsize), word)]

    if not compressor:
        for left in range(words(1)[0], 0, -CHUNK_BYTES):
            yield read(min(left, CHUNK_BYTES))
        return
    blocks, size, last_size = words(3)
    check_fits_in_memory(max(size, last_size))
    for number, packed in enumerate(words(blocks), 1):
        expected = last_size or size if number == blocks else size
        try:
            data = _DECOMPRESSORS[compressor](read(packed), expected)
        except (zlib.error, lzma.LZMAError, imagecodecs.Lz4Error) as error:
            raise ValueError(error) from error
        if len(data) != expected:
            raise ValueError("a block does not have its stated size")
        yield data


def _whole(stream: Any, data: bytes, size: int) -> bytes:
    """Decompress a block of no more than `size` bytes, up to its checksum."""
    unpacked: bytes = stream.decompress(data, size + 1)
    if not stream.eof:
        raise ValueError("a block does not end")
    return unpacked


class _Base64:
    """A reader of base64 that takes no more of the file than it must, as the sizes may be padded on their own."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._letters, self._bytes = file, b"", b""

    def read(self, size: int) -> bytes:
        while len(self._bytes) < size:
            if not (more := self._file.read(-(-(size - len(self._bytes)) // 3) * 4 - len(self._letters))):
                break
            letters = self._letters + b"".join(more.split())
            whole = len(letters) // 4 * 4
            self._letters, self._bytes = letters[whole:], self._bytes + base64.b64decode(letters[:whole], validate=True)
        data, self._bytes = self._bytes[:size], self._bytes[size:]
        return data
