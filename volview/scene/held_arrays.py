"""Read-only arrays as fields of a scene's parts, which are read once and then compared in constant time."""

import hashlib
import weakref
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.choices import Space


@dataclass(frozen=True)
class ObjectFile:
    """The file that an array was read from.

    Attributes:
        path, space: The arguments with which `load_object` gives the array again.
        kind: The class of the object that it holds.
        is_anatomical: Whether the file places it in a patient.
    """

    path: Path
    kind: type
    space: Space | None = None
    is_anatomical: bool = False


class Held:
    """What is known of a held array.

    Attributes:
        low, high: The least and the greatest value of each column. They are NaN where a value is.
        outermost: The rows that hold those values.
        file: The file that it was read from.
    """

    def __init__(self, array: NDArray[Any]) -> None:
        self._array = weakref.ref(array)
        columns = array.reshape(len(array), -1).T  # NumPy is far slower across short rows
        ends = np.array([(each.argmin(), each.argmax()) for each in columns])
        self.low, self.high = np.take_along_axis(columns, ends, axis=1).T.astype(float)
        self.outermost = ends.ravel()
        self.file: ObjectFile | None = None

    @cached_property
    def digest(self) -> tuple[Any, ...]:
        """What equal arrays share, and no others."""
        array = self._array()
        assert array is not None
        return array.shape, array.dtype.str, hashlib.sha256(array.data).digest()


_HELD: dict[int, Held] = {}


def known(array: Any) -> Held | None:
    """Return what is known of an array if it is held, and else None."""
    return _HELD.get(id(array))


def facts_of(array: NDArray[Any]) -> Held:
    """Return what is known of an array that `held` returned. A copy of one, as from a pickle, is held from now on."""
    if id(array) not in _HELD:
        array.flags.writeable = False
        _HELD[id(array)] = Held(array)
        weakref.finalize(array, _HELD.pop, id(array), None)
    return _HELD[id(array)]


def held(array: NDArray[Any], dtype: Any) -> NDArray[Any]:
    """Return a read-only copy of an array that is not empty, or the array itself if it is such a copy."""
    if not (known(array) and array.dtype == dtype):
        array = np.array(array, dtype, order="C")
        facts_of(array)
    return array


def key_of(value: Any) -> Any:
    """Return a field's value in a form that is quick to hash and to compare."""
    return facts_of(value).digest if isinstance(value, np.ndarray) else value
