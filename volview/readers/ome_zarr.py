"""OME-Zarr images with their pyramids and labels, groups of them such as plates, and plain Zarr arrays."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import zarr

from volview.errors import VolviewError
from volview.progress import Progress
from volview.readers import ranking
from volview.readers.axes import Coarser, Layout
from volview.readers.formats import is_zarr
from volview.readers.numbered import in_order
from volview.readers.placement import as_pages, even_times, millimetres, unoriented
from volview.readers.source import Source
from volview.readers.store import Store, chunked_store
from volview.readers.zarr_chunks import Chunks
from volview.readers.zarr_metadata import Attributes, Axis, ImageLabel, Multiscale, attributes_of, letters_of
from volview.urls import Url
from volview.volume import About, Volume
from volview.volume.levels import scaling

if TYPE_CHECKING:
    from volview.readers.zarr_remote import RemoteFolder

Folder: TypeAlias = "Path | RemoteFolder"
MAX_DEPTH = 16
LEAST_CHUNK_BYTES = 2**18  # smaller chunks are read several at a time


def find_at(url: Url, progress: Progress) -> list[Source]:
    """Return the sources of a store on a server."""
    from volview.readers.fetching import cancellable
    from volview.readers.zarr_remote import RemoteFolder

    def read(source: Source, progress: Progress) -> Volume:
        return cancellable(source.read, progress)

    sources = cancellable(lambda _: find(RemoteFolder.at(url)), progress)
    return [replace(source, read=partial(read, source)) for source in sources]


def find(path: Folder) -> list[Source]:
    """Return a source for each channel of each image, named by the image's path within the store and its channel."""
    images = list(_images(path))
    stem = path.name.removesuffix(".zarr").removesuffix(".ome")
    several = sum(layout.about.kind != "labels" for _, layout in images) > 1
    sources = []
    for within, layout in images:
        is_labels, channels = layout.about.kind == "labels", layout.channels or ()
        inner_path = "/".join(within) if several or is_labels else ""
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


def _node(folder: Folder) -> Any:
    """Return the group or array in a folder, or None."""
    if isinstance(folder, Path):
        return zarr.open(folder, mode="r") if is_zarr(folder) else None
    return folder.node()


def _children(folder: Folder, is_image: bool) -> Iterator[tuple[str, Folder]]:
    """Yield the name and folder of what a group may hold. An image holds only labels, besides its levels."""
    if is_image:
        yield "labels", folder / "labels"
    elif isinstance(folder, Path):
        above = (folder.resolve(), *folder.resolve().parents)
        yield from ((child.name, child) for child in in_order(folder.iterdir()) if child.resolve() not in above)
    else:
        yield from ((name, folder / name) for name in folder.names())


def _images(folder: Folder, within: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Layout]]:
    """Yield the path within the store and the layout of each image in a group and the groups within it.

    Series, wells and labels are all nested groups. The folders of chunks are never listed.
    """
    if len(within) > MAX_DEPTH:
        raise VolviewError(f"its groups are nested more than {MAX_DEPTH} deep")
    if (node := _node(folder)) is None:
        return
    if isinstance(node, zarr.Array):
        if node.ndim > 1:  # a group may keep coordinates or tables beside its images
            yield within, _plain(node, folder)
        return
    attributes = attributes_of(dict(node.attrs))
    if folder.parent.name == "labels" and _node(folder.parent) is not None and not attributes.image_label:
        attributes.image_label = ImageLabel()
    for multiscale in attributes.multiscales[:1]:  # any others are other pyramids of the same image
        yield within, _multiscale(folder, multiscale, attributes)
    for name, child in _children(folder, bool(attributes.multiscales)):
        yield from _images(child, (*within, name)) if name != "tables" else ()


def _plain(array: Any, folder: Folder) -> Layout:
    names = getattr(array.metadata, "dimension_names", None) or array.attrs.get("_ARRAY_DIMENSIONS") or ()
    if len(names) == array.ndim and {"x", "y"} <= {str(name).lower() for name in names} <= {*"tczyx", "time"}:
        axes = letters_of([Axis(name=name) for name in names])
    elif array.shape[3:] == (3,) and array.dtype == np.uint8:
        axes = "ZYXS"
    else:
        axes = ("T" * array.ndim + "CZYX")[-array.ndim :]
    # An axis without a name may as well be time, or the components of a vector.
    return Layout(axes, _store(array, folder, axes), *unoriented(""), channels=() if "c" in names else None)


def _multiscale(folder: Folder, multiscale: Multiscale, attributes: Attributes) -> Layout:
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


def _pyramid(folder: Folder, multiscale: Multiscale, finest: Layout) -> list[Coarser]:
    """Return the coarser levels, without those that are absent or are not the same image in fewer voxels."""
    levels: list[Coarser] = []
    last, (finest_scale, finest_shift) = finest, multiscale.placement(multiscale.datasets[0])
    for dataset in multiscale.datasets[1:]:
        if _node(folder / dataset.path) is None:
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


def _level(folder: Folder, path: str, axes: str) -> Store:
    if ".." in Path(path).parts or Path(path).anchor or not isinstance(array := _node(folder / path), zarr.Array):
        raise VolviewError(f"its metadata names the array {path[:60]!r}, which is not in it")
    if array.ndim != len(axes):
        raise VolviewError(f"its metadata has {len(axes)} axes, but the array {path[:60]!r} has {array.ndim}")
    return _store(array, folder / path, axes)


def _store(array: Any, folder: Folder, axes: str) -> Store:
    """Return a Zarr array as a `Store`, in which small chunks are joined into larger ones."""
    chunks = Chunks(array, folder) if isinstance(folder, Path) else folder.chunks(array)
    joined = [n for n, axis in enumerate(axes) if axis not in "TC"]
    # Of a sharded array, `chunks` are those inside the shards.
    store = chunked_store(array.shape, array.dtype, array.chunks, joined, chunks.read, chunks.check, LEAST_CHUNK_BYTES)
    if isinstance(folder, Path):
        return store
    return replace(store, open=lambda: folder.cancellable(store.open()), is_remote=True)
