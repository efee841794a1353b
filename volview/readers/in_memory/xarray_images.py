"""The arrays and datasets of xarray, placed as their NetCDF files are."""

from typing import Any

import numpy as np

from volview.errors import VolviewError
from volview.readers import datasets
from volview.readers.in_memory.stores import store_of
from volview.readers.named_axes import Dimension
from volview.readers.source import Source
from volview.readers.variables import Variable, attributes_from


def find(image: Any) -> list[Source]:
    """Return the sources of an array, or of each variable of a dataset that is a grid. The largest is the main one."""
    if not hasattr(image, "data_vars"):
        return _sources(image)
    found, refusal = list[Source](), VolviewError("the Dataset has no variable with two or more dimensions")
    for array in image.data_vars.values():
        if array.ndim >= 2 and array.dtype.kind in "biufc":
            try:
                found += _sources(array)
            except VolviewError as error:  # such as the bounds of a coordinate
                refusal = VolviewError(f"{array.name}: {error}")
    if not found:
        raise refusal
    return found


def _sources(array: Any) -> list[Source]:
    # xarray applies no valid range, and keeps the attribute of values that were unpacked or computed since.
    stated = {key: value for key, value in attributes_from(array.attrs).items() if not key.startswith("valid_")}
    store, names = store_of(array.variable), {str(each): each for each in array.dims}
    curved = [str(key) for key, each in array.coords.items() if each.ndim > 1]
    variable = Variable("" if array.name is None else str(array.name), lambda: store, array.shape, (*names,), stated)
    return datasets.sources_of(variable, lambda name, _: _dimension(array, names[name]), curved)


def _dimension(array: Any, name: Any) -> Dimension:
    """Return a dimension with the coordinate of its own name, or else with the only one that runs along it."""
    along = {key: each for key, each in array.coords.items() if each.dims == (name,)}
    if name not in along and len(along) != 1:
        return Dimension(str(name))
    coordinate = along[name] if name in along else along.popitem()[1]
    return Dimension(str(name), np.asarray(coordinate), coordinate.attrs)
