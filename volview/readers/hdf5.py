"""The datasets of an HDF5 file, and so of NetCDF-4 and MINC 2, through h5py. No other file is ever opened."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.readers.input_file import InputFile
from volview.readers.payload import Part, Payload
from volview.readers.store import Store, chunked_store
from volview.readers.variables import Variable, attributes_from

LEAST_CHUNK_BYTES = 2**21  # smaller chunks are read several at a time, as each read opens the file
_WITHOUT_COORDINATES = "This is a netCDF dimension but not a netCDF variable"


def variables(path: Path) -> list[Variable]:
    """Return the datasets in all groups. Those that lie in other files are listed, and refuse to be read."""
    watched, found = InputFile(path), list[Variable]()

    def add_link(name: str, link: Any) -> None:
        if isinstance(link, h5py.ExternalLink):
            found.append(_elsewhere(name))

    def add_dataset(name: str, node: Any) -> None:
        if not isinstance(node, h5py.Dataset):
            return
        if node.is_virtual or node.external:  # even the shape of a virtual dataset may come from its files
            found.append(_elsewhere(name))
        elif node.shape is not None and _WITHOUT_COORDINATES not in str(node.attrs.get("NAME")):
            found.append(_variable(watched, name, node))

    with _opened(watched) as file:
        file.visititems(add_dataset)  # which follows only hard links
        file.visititems_links(add_link)
    return found


@contextmanager
def _opened(watched: InputFile) -> Iterator[Any]:
    """Open the file for a moment and without a lock, so that the program that wrote it can write it again."""
    with watched.open() as stream, h5py.File(stream, "r") as file:
        yield file


def _elsewhere(name: str) -> Variable:
    def refuse() -> Store:
        raise VolviewError(f"{name!r} lies in another file, and no link is followed; open that file itself")

    return Variable(name, refuse)


def _variable(watched: InputFile, name: str, dataset: Any) -> Variable:
    shape, dtype = dataset.shape or (1,), dataset.dtype
    is_plain = dtype.kind in "iuf" and dataset.id.get_type() == h5py.h5t.py_create(dtype)
    start = dataset.id.get_offset() if is_plain and not dataset.chunks and dataset.id.get_storage_size() else None
    plan = dataset.id.get_create_plist()
    filters, chunks = [plan.get_filter(n)[0] for n in range(plan.get_nfilters())], dataset.chunks
    is_text = bool(h5py.check_string_dtype(dtype))

    def read(box: tuple[slice, ...]) -> NDArray[Any]:
        _check_filters(filters)
        with _opened(watched) as file:
            stored = file[name].asstr("utf-8", "replace") if is_text else file[name]
            return np.atleast_1d(stored[box if file[name].shape else ()])

    def store() -> Store:
        if start is not None:
            watched.check()
            return Payload([Part(watched.path, start)], "raw", dtype, shape, has_footer=True).store()
        joined = range(len(shape))[-3:]
        kind = np.dtype(object) if is_text else dtype
        return chunked_store(shape, kind, chunks or [1] * len(shape), joined, read, watched.check, LEAST_CHUNK_BYTES)

    dimensions = tuple(map(partial(_dimension, dataset), range(dataset.ndim)))
    return Variable(name, store, dataset.shape, dimensions, attributes_from(dataset.attrs))


def _dimension(dataset: Any, axis: int) -> str:
    """Return the path of an axis's dimension scale, or else its label."""
    if "DIMENSION_LIST" in dataset.attrs and len(scales := dataset.attrs["DIMENSION_LIST"][axis]):
        return str(dataset.file[scales[0]].name).lstrip("/")
    label = dataset.attrs["DIMENSION_LABELS"][axis] if "DIMENSION_LABELS" in dataset.attrs else ""
    return label.decode(errors="replace") if isinstance(label, bytes) else str(label)


def _check_filters(filters: list[int]) -> None:
    if not all(map(h5py.h5z.filter_avail, filters)):
        with suppress(ImportError):
            importlib.import_module("hdf5plugin")  # which registers its filters
    if missing := [each for each in filters if not h5py.h5z.filter_avail(each)]:
        raise VolviewError(
            f"it is compressed by HDF5's filter {missing[0]}, which is not installed; "
            "the extra volview[hdf5] adds Blosc, Zstandard, LZ4 and others"
        )
