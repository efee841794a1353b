"""The arrays and datasets of xarray, placed as their NetCDF files are."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from volview.errors import VolviewError
from volview.readers.in_memory.stores import sources_of, store_of
from volview.readers.named_axes import Dimension, channel_names, layout_of
from volview.readers.source import Source
from volview.volume import About


def find(image: Any) -> list[Source]:
    """Return the sources of an array, or of each variable of a dataset that is a grid. The largest is the main one."""
    if not hasattr(image, "data_vars"):
        return _sources(image)
    found, refusal = list[Source](), VolviewError("the Dataset has no variable with two or more dimensions")
    for array in image.data_vars.values():
        if array.ndim >= 2 and array.dtype.kind in "biufc":
            try:
                found += [replace(each, rank=math.prod(each.shape or ())) for each in _sources(array)]
            except VolviewError as error:  # such as the bounds of a coordinate
                refusal = VolviewError(f"{array.name}: {error}")
    if not found:
        raise refusal
    return found


def _sources(array: Any) -> list[Source]:
    stated, name = array.attrs, "" if array.name is None else str(array.name)
    dimensions = [_dimension(array, each) for each in array.dims]
    store = store_of(array.variable)
    # These attributes are left only if the array was opened without decoding.
    if fills := [each for key in ("_FillValue", "missing_value") for each in np.ravel(stated.get(key, []))]:
        dtype = np.result_type(store.dtype, np.float32)
        store = store.converted(lambda values: np.where(np.isin(values, fills), np.nan, values).astype(dtype), dtype)
    rescale = float(stated.get("scale_factor", 1)), float(stated.get("add_offset", 0))
    curved = [str(key) for key, each in array.coords.items() if each.ndim > 1]
    note = f"the coordinates {', '.join(curved)} vary along several dimensions, and do not place the voxels"
    about = About(name, units=str(stated.get("units", "")), notes=(note,) if curved else ())
    layout = layout_of(dimensions, store, about, rescale)
    names = channel_names(dimensions, layout)
    return sources_of(layout, names if layout.channels else [f"{name} {each}".strip() for each in names])


def _dimension(array: Any, name: Any) -> Dimension:
    """Return a dimension with the coordinate of its own name, or else with the only one that runs along it."""
    along = {key: each for key, each in array.coords.items() if each.dims == (name,)}
    if name not in along and len(along) != 1:
        return Dimension(str(name))
    coordinate = along[name] if name in along else along.popitem()[1]
    return Dimension(str(name), np.asarray(coordinate), coordinate.attrs)
