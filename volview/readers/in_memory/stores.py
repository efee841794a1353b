"""An array of NumPy, or one that is indexed like it and reads lazily, as a `Store`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.progress import Progress
from volview.readers.store import Store
from volview.volume.chunked import Index

CHUNK = 64  # along each axis of an array that does not say how it is stored


def store_of(array: Any, part: Callable[[Any], NDArray[Any]] = np.asarray) -> Store:
    """Return the store of an array, of which only the parts that are needed are read, each through `part`.

    Complex numbers become their magnitudes, and masked values NaN.
    """
    is_masked = isinstance(array, np.ma.MaskedArray) and np.ma.is_masked(array)

    def read(index: Index, _: Progress) -> NDArray[Any]:
        values = part(array[index])
        if is_masked:
            values = np.where(np.ma.getmaskarray(array[index]), np.float32("nan"), values)
        return values.astype(values.dtype.newbyteorder("="), copy=False)

    shape = tuple(map(int, array.shape))
    stored = part(np.zeros(1, array.dtype)).dtype.newbyteorder("=")
    dtype = np.result_type(stored, np.float32) if is_masked else stored
    # Zarr and h5py state one size for each axis, and Dask the sizes of all of its chunks.
    chunks = [int(np.max(each)) for each in getattr(array, "chunks", None) or np.minimum(shape, CHUNK)]
    store = Store(shape, dtype, chunks, lambda: read, is_array=True)
    if dtype.kind != "c":
        return store
    store.notes.append("the image holds complex numbers; these are their magnitudes")
    return store.converted(abs, np.finfo(dtype).dtype)
