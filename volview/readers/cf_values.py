"""What stored numbers stand for by the CF conventions: fill values, scale and offset, and flags."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.readers.store import Store
from volview.readers.variables import Variable, all_of
from volview.volume import Label

DEFAULT_FILL = 9.969209968386869e36  # what NetCDF leaves in floats that were never written


def decoded(variable: Variable) -> tuple[Store, tuple[float, float]]:
    """Return the store and the `rescale` of a `Layout`. Missing values are NaN, or 0 among labels."""
    store = variable.store()
    signed = stored = store.dtype.newbyteorder("=")
    if stored.kind == "i" and variable.text("_Unsigned").lower() == "true":
        stored = np.dtype(f"u{stored.itemsize}")
        store = store.converted(lambda values: values.view(stored), stored)
    slope, intercept = variable.numbers("scale_factor", 1), variable.numbers("add_offset", 0)
    if slope.size != 1 or intercept.size != 1:
        raise VolviewError("its scale_factor and add_offset must each be one number")

    def as_stored(key: str, *default: float) -> NDArray[Any]:
        numbers = variable.numbers(key, *default)
        if stored.kind == "f":  # a fill value of 1e20 may be stated as a double, for floats
            with np.errstate(over="ignore"):
                return numbers.astype(stored)
        return numbers.astype(stored) if numbers.dtype.newbyteorder("=") == signed else numbers

    is_wide_float = stored.kind == "f" and stored.itemsize > 2
    fills = [*as_stored("_FillValue", *[DEFAULT_FILL] * is_wide_float), *as_stored("missing_value")]
    limits = as_stored("valid_range", *as_stored("valid_min", -np.inf), *as_stored("valid_max", np.inf))
    is_limited = bool(np.isfinite(limits).any())
    stated = [variable.numbers(key) for key in ("valid_range", "valid_min", "valid_max") if key in variable.attributes]
    if stored.kind in "iu" and any(each.dtype.kind == "f" for each in stated):  # these are in the unpacked unit
        limits = np.sort(np.rint((limits - intercept) / slope))
    if (fills or is_limited) and stored.kind in "iuf":
        blank = 0 if labels_of(variable) else np.nan
        dtype = stored if blank == 0 else np.result_type(stored, np.float32)

        def masked(values: NDArray[Any]) -> NDArray[Any]:
            missing = (values < limits[0]) | (values > limits[1]) if is_limited else np.zeros(values.shape, bool)
            for fill in fills:
                missing |= values == fill
            values = values.astype(dtype, copy=(is_holed := bool(missing.any())))
            if is_holed:  # an array in memory may be read-only
                np.copyto(values, blank, where=missing)
            return values

        store = store.converted(masked, dtype)
    return store.rescaled(slope[0], intercept[0])


def real_values(variable: Variable) -> NDArray[Any]:
    """Return the whole of a small variable, decoded."""
    store, (slope, intercept) = decoded(variable)
    return all_of(store) if (slope, intercept) == (1, 0) else all_of(store).astype(float) * slope + intercept


def labels_of(variable: Variable) -> dict[int, Label]:
    """Return the names of a variable's flags, if its values are classes."""
    values, names = variable.attributes.get("flag_values"), variable.text("flag_meanings").split()
    if (
        not isinstance(values, np.ndarray)
        or values.dtype.kind not in "iu"
        or len(values) != len(names)
        or min(values) < 0
    ):
        return {}
    return {int(value): Label(name.replace("_", " ")) for value, name in zip(values, names, strict=True) if value}
