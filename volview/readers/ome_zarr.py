"""OME-Zarr images with their pyramids and labels, groups of them such as plates, and plain Zarr arrays."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.progress import Progress
from volview.readers import ranking
from volview.readers.axes import Coarser, Layout
from volview.readers.formats import is_zarr
from volview.readers.numbered import in_order
from volview.readers.placement import as_pages, even_times, millimetres, unoriented
from volview.readers.source import Source
from volview.readers.store import ReadPart, Store, check_fits_in_memory, is_box
from volview.readers.zarr_chunks import Chunks
from volview.readers.zarr_metadata import Attributes, Axis, ImageLabel, Multiscale, attributes_of, letters_of
from volview.volume import About
from volview.volume.chunked import Index, Place, box_of, decoded_chunks, gathered
from volview.volume.levels import scaling

LEAST_CHUNK_BYTES = 2**18  # smaller chunks are read several at a time


def find(path: Path) -> list[Source]:
    """Return a source for each channel of each image, named by the image's path within the store and its channel."""
    images = list(_images(path))
    stem = path.name.removesuffix(".zarr").removesuffix(".ome")
    several = sum(layout.about.kind != "labels" for _, layout in images) > 1
    sources = []
    for folder, layout in images:
        is_labels, channels = layout.about.kind == "labels", layout.channels or ()
        inner_path = folder.relative_to(path).as_posix() if folder != path and (several or is_labels) else ""
        title = (
            inner_path if is_labels and inner_path else " ".join(filter(None, [inner_path, layout.about.name])) or stem
        )
        for n, plain in enumerate(layout.sources()):
            name = title if layout.count("C") == 1 else f"{title}: {plain.name}" if inner_path else plain.name
            window = channels[n].window if n < len(channels) and not is_labels else None
            source = layout.source(n, replace(as_pages(layout.about), name=name, window=window))
            rank = ranking.rank(math.prod(layout.shape), labels=is_labels, flat=min(layout.shape) == 1)
            sources.append(replace(source, rank=rank, kind=layout.about.kind))
    return sources


def _images(folder: Path) -> Iterator[tuple[Path, Layout]]:
    """Yield the folder and layout of each image in a group and the groups within it.

    Series, wells and labels are all nested groups. The folders of chunks are never listed.
    """
    node = zarr.open(folder, mode="r")
    if isinstance(node, zarr.Array):
        if node.ndim > 1:  # a group may keep coordinates or tables beside its images
            yield folder, _plain(node, folder)
        return
    attributes = attributes_of(dict(node.attrs))
    if folder.parent.name == "labels" and is_zarr(folder.parent) and not attributes.image_label:
        attributes.image_label = ImageLabel()
    for multiscale in attributes.multiscales[:1]:  # any others are other pyramids of the same image
        yield folder, _multiscale(folder, multiscale, attributes)
    for child in in_order([folder / "labels"] if attributes.multiscales else folder.iterdir()):
        if is_zarr(child) and child.resolve() not in (folder.resolve(), *folder.resolve().parents):
            yield from _images(child) if child.name != "tables" else ()


def _plain(array: Any, folder: Path) -> Layout:
    names = getattr(array.metadata, "dimension_names", None) or array.attrs.get("_ARRAY_DIMENSIONS") or ()
    if len(names) == array.ndim and {"x", "y"} <= {str(name).lower() for name in names} <= {*"tczyx", "time"}:
        axes = letters_of([Axis(name=name) for name in names])
    elif array.shape[3:] == (3,) and array.dtype == np.uint8:
        axes = "ZYXS"
    else:
        axes = ("T" * array.ndim + "CZYX")[-array.ndim :]
    # An axis without a name may as well be time, or the components of a vector.
    return Layout(axes, _store(array, folder, axes), *unoriented(""), channels=() if "c" in names else None)


def _multiscale(folder: Path, multiscale: Multiscale, attributes: Attributes) -> Layout:
    """Return the layout of a multiscale image's finest level."""
    axes = letters_of(multiscale.axes)
    name = "" if (multiscale.name or "") in ("/", "image") else multiscale.name or ""
    layout = Layout(axes, _level(folder, multiscale.datasets[0].path, axes), np.eye(4), About())
    scale, shift = (
        np.array(layout.in_space(each.tolist(), 0)) for each in multiscale.placement(multiscale.datasets[0])
    )
    units = np.array(layout.in_space([millimetres(axis.unit or "") or 0 for axis in multiscale.axes], 0))
    affine, about = unoriented(name, abs(scale * units).tolist())
    if not units.any():
        affine, units = scaling(np.where(scale, abs(scale), abs(scale[0]) or 1), 0), np.ones(3)
    affine = scaling(np.copysign(affine.diagonal()[:3], scale), shift * units)
    about = replace(about, notes=about.notes if layout.shape[2] > 1 else ())
    if axes.count("T") == 1:
        step, first = (float(each[axes.index("T")]) for each in multiscale.placement(multiscale.datasets[0]))
        about = replace(about, times=even_times(step, multiscale.axes[axes.index("T")].unit or "", first))
    if attributes.image_label:
        about = replace(about, kind="labels", labels=attributes.image_label.labels())
    channels = [each.stated() for each in attributes.omero.channels] if attributes.omero else []
    return replace(
        layout, affine=affine, about=about, channels=channels, pyramid=partial(_pyramid, folder, multiscale, layout)
    )


def _pyramid(folder: Path, multiscale: Multiscale, finest: Layout) -> list[Coarser]:
    """Return the coarser levels, without those that are absent or are not the same image in fewer voxels."""
    levels: list[Coarser] = []
    last, (finest_scale, finest_shift) = finest, multiscale.placement(multiscale.datasets[0])
    for dataset in multiscale.datasets[1:]:
        if not is_zarr(folder / dataset.path):
            continue
        level = replace(finest, store=_level(folder, dataset.path, finest.axes))
        is_alike = level.store.dtype == finest.store.dtype and all(level.sizes(a) == finest.sizes(a) for a in "TC")
        if not is_alike or level.shape == last.shape or np.greater(level.shape, last.shape).any():
            continue
        scale, shift = multiscale.placement(dataset)
        with np.errstate(all="ignore"):
            factors = np.array(finest.in_space((scale / finest_scale).tolist()))
            first = np.array(finest.in_space(((shift - finest_shift) / finest_scale).tolist(), 0))
            # Some writers state no scale for their levels, or that of the finest for all.
            is_sound = abs(factors * level.shape - finest.shape) <= np.maximum(factors, 0.02 * np.array(finest.shape))
            factors = np.where(is_sound, factors, np.divide(finest.shape, level.shape))
            # Many state no translation, though their levels fill the same box.
            is_stated = (first != 0) & is_sound & (abs(first) <= factors)
        levels.append((level.store, scaling(factors, np.where(is_stated, first, (factors - 1) / 2))))
        last = level
    return levels


def _level(folder: Path, path: str, axes: str) -> Store:
    if ".." in Path(path).parts or Path(path).anchor or not is_zarr(folder / path):
        raise VolviewError(f"its metadata names the array {path[:60]!r}, which is not in it")
    array = zarr.open_array(folder / path, mode="r")
    if array.ndim != len(axes):
        raise VolviewError(f"its metadata has {len(axes)} axes, but the array {path[:60]!r} has {array.ndim}")
    return _store(array, folder / path, axes)


def _store(array: Any, folder: Path, axes: str) -> Store:
    """Return a Zarr array as a `Store`, in which small chunks are joined into larger ones."""
    shape, dtype = array.shape, array.dtype.newbyteorder("=")
    if min(shape) < 1:
        raise VolviewError(f"the volume is empty: its shape is {shape}")
    # Of a sharded array, `chunks` are those inside the shards.
    chunk = [1 if axis in "TC" else min(side, size) for axis, side, size in zip(axes, array.chunks, shape, strict=True)]
    while math.prod(chunk) * dtype.itemsize < LEAST_CHUNK_BYTES:
        if not (short := [n for n, axis in enumerate(axes) if axis not in "TC" and chunk[n] < shape[n]]):
            break
        shortest = min(short, key=chunk.__getitem__)
        chunk[shortest] = min(2 * chunk[shortest], shape[shortest])

    chunks = Chunks(array, folder)

    def decode(place: Place) -> NDArray[Any]:
        return chunks.read(box_of(place, chunk, shape))

    def opened() -> ReadPart:
        check_fits_in_memory(math.prod(array.chunks) * dtype.itemsize)
        kept = decoded_chunks.around(decode)

        def read_part(index: Index, progress: Progress) -> NDArray[Any]:
            values = gathered(index, shape, dtype, chunk, kept if is_box(index) else decode, progress)
            chunks.check()
            return values

        return read_part

    return Store(shape, dtype, chunk, opened)
