"""Reading an unevenly spaced axis as an even one, a part at a time."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.progress import Progress
from volview.readers.store import WHOLE, ReadPart, Store
from volview.volume.chunked import Index

EVEN_WITHIN = 0.02  # of a step, which allows for coordinates that were rounded
MOST_REFINED = 4  # times as many steps


def is_ordered(places: NDArray[np.float64]) -> bool:
    """Return whether coordinates rise throughout, or fall throughout."""
    return bool((np.diff(places) > 0).all() or (np.diff(places) < 0).all())


def even_places(places: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the very `places` if they are even, or else even ones with the same ends and about their least step."""
    steps, span = len(places) - 1, abs(places[-1] - places[0])
    if steps < 2 or abs(places - np.linspace(places[0], places[-1], len(places))).max() <= EVEN_WITHIN * span / steps:
        return places
    needed = round(min(span / abs(np.diff(places)).min(), MOST_REFINED * steps))
    return np.linspace(places[0], places[-1], needed + 1)


def resampled(
    store: Store, axis: int, places: NDArray[np.float64], wanted: NDArray[np.float64], *, blends: bool
) -> Store:
    """Return the array with one axis taken at the `wanted` places: linearly if it `blends`, or else at the nearest."""
    sign = np.sign(places[-1] - places[0])
    indices = np.interp(sign * wanted, sign * places, np.arange(len(places)))
    indices = indices.round(9) if blends else np.rint(indices)  # a value on a sample takes no NaN from beside it
    dtype = np.result_type(store.dtype, np.float32) if blends else store.dtype

    def opened() -> ReadPart:
        read_part = store.open()

        def read(index: Index, progress: Progress) -> NDArray[Any]:
            at = indices[index[axis]]
            below, above = np.floor(at).astype(int), np.ceil(at).astype(int)
            first, reach = (0, WHOLE) if index[axis] == WHOLE else (below[0], slice(int(below[0]), int(above[-1]) + 1))
            values = read_part((*index[:axis], reach, *index[axis + 1 :]), progress)
            along = sum(isinstance(each, slice) for each in index[:axis])
            result: NDArray[Any] = values.take(below - first, along).astype(dtype, copy=False)
            planes, stored = np.moveaxis(result, along, 0), np.moveaxis(values, along, 0)
            with np.errstate(invalid="ignore", over="ignore"):
                for number in np.flatnonzero(above > below):
                    planes[number] += (stored[above[number] - first] - planes[number]) * float(at[number] % 1)
            return np.asarray(result)

        return read

    return replace(store, shape=(*store.shape[:axis], len(wanted), *store.shape[axis + 1 :]), dtype=dtype, open=opened)
