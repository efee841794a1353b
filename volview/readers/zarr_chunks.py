"""Reading a Zarr array's chunks: a damaged one is refused, and one that was never written costs nothing."""

import itertools
import os
import struct
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numcodecs
import numpy as np
import zarr
from numpy.typing import NDArray
from zarr.codecs import BloscCodec, ShardingCodec

from volview.errors import VolviewError
from volview.readers.input_file import InputFile

_BLOSC_HEADER = struct.Struct("<12xI")  # it ends with the packed size
_BLOSC_NAMES = ("BloscCodec", "numcodecs.blosc")


def _check_blosc(packed: Any) -> None:
    """Refuse a truncated Blosc chunk. Blosc believes the size in its header, and would read past the end."""
    data = memoryview(packed)
    if data.nbytes < _BLOSC_HEADER.size or _BLOSC_HEADER.unpack_from(data)[0] > data.nbytes:
        raise VolviewError("a chunk is truncated: it is shorter than its Blosc header says")


class _CheckedBlosc(BloscCodec):
    """The Blosc codec of Zarr version 3, with a check for truncated chunks."""

    async def _decode_single(self, chunk_bytes: Any, chunk_spec: Any) -> Any:
        _check_blosc(chunk_bytes.as_numpy_array())
        return await super()._decode_single(chunk_bytes, chunk_spec)

    def _decode_sync(self, chunk_bytes: Any, chunk_spec: Any) -> Any:
        _check_blosc(chunk_bytes.as_numpy_array())
        return super()._decode_sync(chunk_bytes, chunk_spec)


class _CheckedBlosc2(numcodecs.Blosc):  # type: ignore[misc]
    """The same for Zarr version 2."""

    def decode(self, buf: Any, out: Any = None) -> Any:
        _check_blosc(buf)
        return super().decode(buf, out)


def _checked(codec: Any) -> Any:
    if isinstance(codec, ShardingCodec):
        return replace(codec, codecs=tuple(map(_checked, codec.codecs)))
    if isinstance(codec, numcodecs.Blosc):
        return _CheckedBlosc2()
    return _CheckedBlosc() if codec and getattr(codec, "codec_name", type(codec).__name__) in _BLOSC_NAMES else codec


def checked_array(array: Any, store_path: Any) -> Any:
    """Return the array at `store_path` with the metadata of `array`, and with codecs that refuse truncated chunks."""
    metadata = array.metadata
    if metadata.zarr_format == 2:
        filters = metadata.filters and tuple(map(_checked, metadata.filters))
        metadata = replace(metadata, compressor=_checked(metadata.compressor), filters=filters)
    else:
        metadata = replace(metadata, codecs=tuple(map(_checked, metadata.codecs)))
    return zarr.Array(zarr.AsyncArray(metadata, store_path))


class Chunks:
    """A checked reader of the array that zarr has opened in `folder`."""

    def __init__(self, array: Any, folder: Path) -> None:
        self._array = checked_array(array, array.store_path)
        self._description = InputFile(folder / (".zarray" if array.metadata.zarr_format == 2 else "zarr.json"))
        self._folder, self._file_shape, self._opened = str(folder), array.shards or array.chunks, time.time_ns()
        self._fill = np.array(array.fill_value or 0, array.dtype)

    def check(self) -> None:
        """Refuse an array that was removed or made anew. Were it gone, every chunk would pass for an unwritten one."""
        self._description.check()

    def read(self, box: tuple[slice, ...]) -> NDArray[Any]:
        """Return a box of the array, with the fill value where no chunk was written."""
        places = (
            range(each.start // side, -(-each.stop // side)) for each, side in zip(box, self._file_shape, strict=True)
        )
        names = [f"{self._folder}/{self._array.metadata.encode_chunk_key(at)}" for at in itertools.product(*places)]
        sizes = [self._size_of(name) for name in names]
        # zarr removes a chunk once it holds only the fill value, and only its folder then shows the change.
        for folder in {name.rpartition("/")[0] for name, size in zip(names, sizes, strict=True) if size is None}:
            self._size_of(folder)
        if 0 in sizes:  # zarr would take an empty shard for one that was never written
            raise VolviewError("a chunk is truncated: its file is empty")
        if not any(sizes):
            return np.broadcast_to(self._fill, [each.stop - each.start for each in box])
        return np.asarray(self._array[box])

    def _size_of(self, name: str) -> int | None:
        """Return None for a file that does not exist, and refuse one that was written after the array was opened."""
        try:
            status = os.stat(name)  # noqa: PTH116
        except FileNotFoundError:
            return None
        if self._opened < status.st_mtime_ns <= time.time_ns():
            raise VolviewError("a chunk has changed since it was opened; open it again")
        return status.st_size
