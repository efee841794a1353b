"""The variables of a NetCDF-3 file, whose header says where each lies as a plain array.

The NetCDF library reads a truncated file as zeros, and SciPy's reader maps the file and fails on some valid ones.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from isal import igzip
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.readers.flat import FlatArray, flat_chunk_shape, in_native_order
from volview.readers.formats import is_gzip
from volview.readers.input_file import InputFile
from volview.readers.payload import CHUNK_BYTES
from volview.readers.store import ReadPart, Store
from volview.readers.text_header import MAX_HEADER_BYTES
from volview.readers.variables import Variable, attributes_from
from volview.volume.scratch import ScratchFile

TYPES = dict(enumerate(["i1", "S1", ">i2", ">i4", ">f4", ">f8", "u1", ">u2", ">u4", ">i8", ">u8"], 1))


@dataclass(frozen=True)
class _Entry:
    """What the header says of a variable. If it has records, `start` and `size` are those of its part of the first."""

    name: str
    dimensions: tuple[str, ...]
    shape: tuple[int, ...]
    has_records: bool
    attributes: dict[str, Any]
    dtype: np.dtype[Any]
    start: int

    @property
    def size(self) -> int:
        return math.prod(self.shape[self.has_records :]) * self.dtype.itemsize


def variables(path: Path) -> list[Variable]:
    """Return the variables of a file in any of the three classic formats, which may be gzipped."""
    watched, is_packed = InputFile(path), is_gzip(path)
    with watched.open() as file:
        entries = list(_Header(igzip.open(file) if is_packed else file).entries())  # type: ignore[no-untyped-call]
    # A record holds a part of each variable that has the unlimited dimension, padded unless there is only one.
    sizes = [each.size for each in entries if each.has_records]
    record_size = sum(sizes) + sum(-size % 4 for size in sizes) * (len(sizes) > 1)
    source = cache(partial(_unpacked, watched)) if is_packed else lambda: watched
    found = []
    for each in entries:
        step = record_size if each.has_records else 1
        starts = range(each.start, each.start + step * math.prod(each.shape[: each.has_records]), step or 1)
        if starts and not is_packed and starts[-1] + each.size > watched.size:
            raise VolviewError("it is truncated: it ends before its variables do")
        store = partial(_store, watched, source, each, starts)
        found.append(Variable(each.name, store, each.shape, each.dimensions, attributes_from(each.attributes)))
    return found


def _store(watched: InputFile, source: Callable[[], InputFile | ScratchFile], entry: _Entry, starts: range) -> Store:
    if min(shape := entry.shape or (1,)) < 1:
        raise VolviewError(f"the volume is empty: its shape is {shape}")

    def opened() -> ReadPart:
        watched.check()
        return FlatArray([(source(), start) for start in starts], entry.dtype, shape).read_part

    return Store(shape, entry.dtype, flat_chunk_shape(shape, entry.dtype.itemsize), opened)


def _unpacked(watched: InputFile) -> ScratchFile:
    scratch = ScratchFile()
    with watched.open() as file, igzip.open(file) as stream:  # type: ignore[no-untyped-call]
        while data := stream.read(CHUNK_BYTES):
            scratch.append(np.frombuffer(data, np.uint8))
    return scratch


class _Header:
    """Reads a header from its start. The format's version says how wide its counts and offsets are."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        version = self._bytes(4)[3]
        self._count_bytes, self._offset_bytes = 8 if version == 5 else 4, 4 if version == 1 else 8

    def entries(self) -> Iterator[_Entry]:
        records = self._count()
        dimensions = [(self._name(), self._count()) for _ in self._list()]
        self._attributes()  # of the whole file
        for _ in self._list():
            name, own = self._name(), [dimensions[self._count()] for _ in range(self._count())]
            attributes, dtype, _ = self._attributes(), self._type(), self._count()
            start, has_records = int.from_bytes(self._bytes(self._offset_bytes)), bool(own) and not own[0][1]
            names, shape = tuple(name for name, _ in own), tuple(size or records for _, size in own)
            yield _Entry(name, names, shape, has_records, attributes, dtype, start)

    def _bytes(self, size: int) -> bytes:
        """Return the next bytes, which are padded to a multiple of four."""
        if self._file.tell() + size > MAX_HEADER_BYTES or len(data := self._file.read(size + -size % 4)) < size:
            raise VolviewError("it is truncated or damaged: its header does not end")
        return data[:size]

    def _count(self) -> int:
        return int.from_bytes(self._bytes(self._count_bytes))

    def _list(self) -> range:
        self._bytes(4)  # which says what it lists
        return range(self._count())

    def _name(self) -> str:
        return self._bytes(self._count()).decode(errors="replace")

    def _type(self) -> np.dtype[Any]:
        return np.dtype(TYPES[int.from_bytes(self._bytes(4))])

    def _attributes(self) -> dict[str, bytes | NDArray[Any]]:
        attributes = dict[str, bytes | NDArray[Any]]()
        for _ in self._list():
            name, dtype = self._name(), self._type()
            data = self._bytes(self._count() * dtype.itemsize)
            attributes[name] = data if dtype.kind == "S" else in_native_order(np.frombuffer(data, dtype).copy())
        return attributes
