"""A named array with attributes, which is what HDF5, NetCDF and MINC files are made of."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.progress import unwatched
from volview.readers.store import WHOLE, Store, check_fits_in_memory


@dataclass(frozen=True, eq=False)
class Variable:
    """One array of a file.

    Attributes:
        name: Its path within the file.
        store: Returns its stored values, or raises the reason why they cannot be read. A scalar has the shape `(1,)`.
        shape: Its sizes, slowest first, or None if it lies in another file.
        dimensions: For each axis, a name or nothing. The variable of that name, if any, holds its coordinates.
        attributes: Those of `ATTRIBUTES` that it has, as text or as arrays of numbers.
    """

    name: str
    store: Callable[[], Store]
    shape: tuple[int, ...] | None = None
    dimensions: tuple[str, ...] = ()
    attributes: Mapping[str, Any] = field(default_factory=dict)

    def text(self, key: str) -> str:
        """Return an attribute that is text, or else an empty string."""
        return value if isinstance(value := self.attributes.get(key), str) else ""

    def numbers(self, key: str, *default: float) -> NDArray[Any]:
        """Return an attribute's numbers, which may be written as text, or else the `default`."""
        value = self.attributes.get(key, np.array(default))
        return np.array(value.split(), float) if isinstance(value, str) else np.asarray(value)


# No other attribute is read, as any other may name a patient.
ATTRIBUTES = (
    *("units", "unit", "axis", "positive", "standard_name", "coordinates", "bounds", "flag_values", "flag_meanings"),
    *("_FillValue", "missing_value", "valid_range", "valid_min", "valid_max", "scale_factor", "add_offset"),
    *("_Unsigned", "element_size_um", "axistags"),
    *("dimorder", "signtype", "spacing", "start", "step", "direction_cosines", "modality"),
)


def attributes_from(stated: Mapping[str, Any]) -> dict[str, Any]:
    """Return the attributes that are used, each as a string or as a flat array of numbers."""
    attributes = dict[str, Any]()
    for key in filter(stated.__contains__, ATTRIBUTES):
        values = np.ravel(stated[key]).copy()
        words = (each.decode(errors="replace") if isinstance(each, bytes) else each for each in values.tolist())
        is_numeric = values.dtype.kind in "biuf"
        attributes[key] = values if is_numeric else " ".join(each for each in words if isinstance(each, str)).strip()
    return attributes


def all_of(store: Store) -> NDArray[Any]:
    """Return the whole of a small array, such as an axis's coordinates."""
    check_fits_in_memory(8 * int(np.prod(store.shape, dtype=float)))
    return store.open()((WHOLE,) * len(store.shape), unwatched)
