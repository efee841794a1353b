"""HDF5 and NetCDF files, in which each array of numbers with two dimensions in space is a volume."""

import json
import math
import posixpath
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from volview.errors import VolviewError
from volview.progress import Progress
from volview.readers import formats, minc, ranking
from volview.readers.cf_values import decoded, labels_of, real_values
from volview.readers.label_names import as_labels_if_they_can_be
from volview.readers.named_axes import Dimension, channel_names, layout_of
from volview.readers.placement import as_pages
from volview.readers.source import Source
from volview.readers.variables import Variable, all_of
from volview.volume import About, Volume


def find(path: Path) -> list[Source]:
    """Return the sources of each dataset, named by its path. The largest with three dimensions is the main one."""
    is_classic = formats.start_of(path).startswith(b"CDF")
    if not is_classic and formats.is_gzip(path):
        raise VolviewError("the whole file is compressed with gzip, which HDF5 does not allow; unpack it first")
    listed = formats.reader("netcdf_classic" if is_classic else "hdf5").variables(path)
    variables: dict[str, Variable] = {each.name: each for each in listed}
    if minc.is_minc(variables):
        return minc.sources(variables, formats.stem(path))
    # Some arrays only describe others: the edges of cells, and the longitudes and latitudes of a curved grid.
    described = {name for each in listed for key in ("coordinates", "bounds") for name in each.text(key).split()}
    read_dimension, sources = cache(_dimension), list[Source]()

    def dimension(others: list[Variable], name: str, size: int) -> Dimension:
        """Return a dimension with the variable of its name, or else the only one of `others` that runs along it."""
        along = [each for each in others if each.dimensions == (name,)]
        return read_dimension(name, variables.get(name) or (along[0] if len(along) == 1 else None), size)

    for each in listed:
        if each.shape is None or (len(each.shape) > 1 and posixpath.basename(each.name) not in described):
            others = [variables[name] for name in each.text("coordinates").split() if name in variables]
            curved = [other.name for other in others if len(other.dimensions) > 1]
            try:
                if each.store().dtype.kind in "biufc":
                    sources += sources_of(each, partial(dimension, others), curved)
            except VolviewError as error:
                sources += [_refusing(each, error)] if each.shape is None or len(each.shape) > 2 else []
    if not sources:
        raise VolviewError("none of its datasets is an array of numbers with two or three dimensions in space")
    return sources


def sources_of(variable: Variable, dimension: Callable[[str, int], Dimension], curved: list[str]) -> list[Source]:
    """Return a variable's sources.

    `dimension` gives each of its axes, by their names and sizes. `curved` names its coordinates that span several.
    """
    store, rescale = decoded(variable)
    labels = labels_of(variable)
    about = About(variable.name, "labels" if labels else "scalar", units=variable.text("units"), labels=labels)
    if store.dtype.kind == "c":
        store = store.converted(abs, np.finfo(store.dtype).dtype)
        about = replace(about, notes=(f"{variable.name} holds complex numbers; these are their magnitudes",))
    if any(variable.dimensions):
        names = [name or f"dim_{axis}" for axis, name in enumerate(variable.dimensions)]
        dimensions = list(map(dimension, names, store.shape))
        if curved and any(each.values is None for each in dimensions):
            note = f"{' and '.join(curved)} vary along several dimensions, and do not place the voxels"
            about = replace(about, notes=(*about.notes, note))
    else:
        dimensions, about = _picture_dimensions(variable, store.dtype), as_pages(about)
    layout = layout_of(
        [_with_voxel_size(variable, *each) for each in zip(dimensions, store.shape, strict=True)], store, about, rescale
    )
    is_labels = bool(labels) or ranking.named_like_labels(variable.name)
    rank = ranking.rank(math.prod(layout.shape), labels=is_labels, flat=min(layout.shape) == 1)
    sources = layout.sources(
        [f"{variable.name}: {name}".removeprefix(": ") for name in channel_names(dimensions, layout)]
    )
    return [replace(as_labels_if_they_can_be(each) if is_labels else each, rank=rank) for each in sources]


def _dimension(name: str, along: Variable | None, size: int) -> Dimension:
    """Return a dimension with its coordinates, if the file has a variable of them."""
    if along is None or along.shape is None or len(along.shape) != 1:
        return Dimension(posixpath.basename(name))
    is_text = along.store().dtype.kind not in "iuf"
    values = all_of(along.store()) if is_text else real_values(along)
    return Dimension(posixpath.basename(name), values[:size], along.attributes)


def _picture_dimensions(variable: Variable, dtype: np.dtype[np.generic]) -> list[Dimension]:
    """Return the dimensions of a bare array: as ilastik names them, or else with x last."""
    shape = variable.shape or ()
    if tags := variable.text("axistags"):
        names = [axis["key"] for axis in json.loads(tags)["axes"]]
    elif shape[3:] == (3,) and dtype == np.uint8:
        names = [*"zyx", "rgb"]
    else:
        names = [*["component"] * len(shape), *("tczyx" if len(shape) > 4 else "tzyx")][-len(shape) :]
    if len(names) != len(shape):
        raise VolviewError(f"its axistags name {len(names)} axes, but it has {len(shape)}")
    return [*map(Dimension, names)]


def _with_voxel_size(variable: Variable, dimension: Dimension, size: int) -> Dimension:
    """Return a dimension with coordinates from `element_size_um`, which Fiji writes for z, y and x."""
    steps = dict(zip("xyz", variable.numbers("element_size_um")[::-1], strict=False))
    if dimension.values is not None or dimension.name not in steps:
        return dimension
    return Dimension(dimension.name, np.arange(size) * float(steps[dimension.name]), {"units": "um"})


def _refusing(variable: Variable, error: VolviewError) -> Source:
    """Return a source that says why it cannot be read, so that the file's other datasets still can be."""

    def read(_: Progress) -> Volume:
        raise VolviewError(str(error) if variable.shape is None else f"{variable.name}: {error}")

    return Source(variable.name, read, rank=ranking.rank(math.prod(variable.shape or ())))
