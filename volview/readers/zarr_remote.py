"""The groups and arrays of a Zarr store on a server, which can be fetched by name but not listed."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import zarr
from numpy.typing import NDArray
from zarr.abc import store as stores

from volview.errors import VolviewError
from volview.readers.fetching import Server, cancellable
from volview.readers.store import ReadPart
from volview.readers.zarr_chunks import checked_array
from volview.urls import Url

MAX_METADATA_BYTES = 2**24
MAX_CHILDREN = 32  # each costs several requests before anything can be listed


class _Store(stores.Store):
    """What zarr reads through. No file of it may be longer than `most` bytes."""

    supports_writes = supports_deletes = supports_listing = False

    def __init__(self, server: Server, most: int = MAX_METADATA_BYTES) -> None:
        super().__init__(read_only=True)
        self.server, self._most, self.has_missed = server, most, False

    def __eq__(self, other: object) -> bool:
        return self is other

    async def get(self, key: str, prototype: Any, byte_range: Any = None) -> Any:
        part = None
        if isinstance(byte_range, stores.SuffixByteRequest):
            part = slice(-byte_range.suffix, None)
        elif isinstance(byte_range, stores.OffsetByteRequest):
            part = slice(byte_range.offset, None)
        elif byte_range:
            part = slice(byte_range.start, byte_range.end)
        data = await self.server.fetched(key, part, self._most)
        if data is None:
            self.has_missed = True
            return None
        if not data:  # zarr would take an empty shard for one that was never written
            raise VolviewError("one of its files is truncated: it is empty")
        return prototype.buffer.from_bytes(data)

    async def get_partial_values(self, prototype: Any, key_ranges: Iterable[tuple[str, Any]]) -> list[Any]:
        return [await self.get(key, prototype, byte_range) for key, byte_range in key_ranges]

    async def exists(self, key: str) -> bool:
        return await self.server.fetched(key, None, self._most) is not None

    def _refuse(self, *_: Any, **__: Any) -> Any:
        raise VolviewError("a store on a server can only be read by name")

    set = delete = list = list_prefix = list_dir = _refuse


@dataclass(frozen=True)
class RemoteFolder:
    """A path within a store on a server, with what the reader uses of a `Path`."""

    url: Url
    server: Server
    key: PurePosixPath = field(default_factory=PurePosixPath)
    nodes: dict[PurePosixPath, Any] = field(default_factory=dict, compare=False)  # all that were asked for

    @classmethod
    def at(cls, url: Url) -> "RemoteFolder":
        """Return the root of the store at a URL."""
        root = cls(url, Server(url))
        if root.node() is None:
            denied = ", or access to it is denied (HTTP 403)" * root.server.has_denied
            raise VolviewError(f"there is no Zarr store there{denied}; only OME-Zarr is read from a URL")
        return root

    def __truediv__(self, name: str) -> "RemoteFolder":
        if ".." in PurePosixPath(name).parts or name.startswith("/") or {*name} & {*"\\:"}:
            raise VolviewError(f"its metadata names {name[:60]!r}, which is not in it")
        return replace(self, key=self.key / name)

    @property
    def name(self) -> str:
        """The last part of the path."""
        return self.key.name or self.url.name

    @property
    def parent(self) -> "RemoteFolder":
        """The folder above, or the root itself, as nothing outside the given URL is fetched."""
        return replace(self, key=self.key.parent)

    def node(self, *, again: bool = False) -> Any:
        """Return the group or array that is here, or None."""
        if again or self.key not in self.nodes:
            try:
                path = "/".join(self.key.parts)
                self.nodes[self.key] = zarr.open(_Store(self.server), mode="r", path=path, use_consolidated=False)
            except FileNotFoundError:
                return None
        return self.nodes[self.key]

    def names(self) -> list[str]:
        """Return the folders that a group's metadata names, which are labels, wells or fields, or else its series."""
        stated = dict(self.node().attrs)
        stated = stated.get("ome", stated)
        listed = [*stated.get("plate", {}).get("wells", ()), *stated.get("well", {}).get("images", ())]
        named = [*stated.get("labels", ()), *(each["path"] for each in listed)]
        series = itertools.takewhile(lambda name: (self / name).node() is not None, map(str, itertools.count()))
        names = list(itertools.islice(named or series, MAX_CHILDREN + 1))
        if len(names) > MAX_CHILDREN:
            raise VolviewError(
                f"it holds more than {MAX_CHILDREN} images; add the path of one, such as {names[0]!r:.60}"
            )
        return [name for name in dict.fromkeys(names) if self / name != self]

    def chunks(self, array: Any) -> "RemoteChunks":
        """Return the reader of the array that is here."""
        return RemoteChunks(array, self)

    def cancellable(self, read_part: ReadPart) -> ReadPart:
        """Return `read_part`, made to give up its requests when it is cancelled."""
        return lambda index, progress: cancellable(partial(read_part, index), progress)


class RemoteChunks:
    """A checked reader of an array on a server."""

    def __init__(self, array: Any, folder: RemoteFolder) -> None:
        most = 2 * math.prod(array.shards or array.chunks) * array.dtype.itemsize + MAX_METADATA_BYTES
        self._store, self._folder = _Store(folder.server, most), folder
        self._array = checked_array(array, zarr.storage.StorePath(self._store, array.path))

    def check(self) -> None:
        """Refuse an array that is gone, or whose token has expired, as every chunk would pass for an unwritten one."""
        if self._store.has_missed:
            if self._folder.node(again=True) is None:
                raise VolviewError("the server no longer gives it; open it again")
            self._store.has_missed = False

    def read(self, box: tuple[slice, ...]) -> NDArray[Any]:
        """Return a box of the array, with the fill value where no chunk was written."""
        return np.asarray(self._array[box])
