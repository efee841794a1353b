"""What VTK's two formats share: arrays on the points or cells of an image, and the volumes that they make."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from volview.errors import VolviewError
from volview.readers.axes import Layout
from volview.readers.placement import affine_from
from volview.readers.source import Source
from volview.readers.store import Store
from volview.volume import About

_BOOKKEEPING = ("vtkGhostType", "vtkGhostLevels", "vtkValidPointMask")


@dataclass(frozen=True)
class Array:
    """One of an image's arrays.

    Attributes:
        name: Its name.
        on_cells: Whether it has a value for each cell, and not for each point.
        components: The numbers in each value.
        is_active: Whether the file marks it as the scalars to show.
        store: Returns its values, given their shape.
    """

    name: str
    on_cells: bool
    components: int
    is_active: bool
    store: Callable[[Sequence[int]], Store]


@dataclass(frozen=True)
class Grid:
    """The points of an image: the first and last index along each axis, and their place in the world."""

    extent: Sequence[int]
    spacing: ArrayLike
    origin: ArrayLike
    direction: ArrayLike

    def shape(self, on_cells: bool) -> list[int]:
        """Return the number of points or cells along x, y and z. A flat image has one layer of cells."""
        points = [last - first + 1 for first, last in zip(self.extent[::2], self.extent[1::2], strict=True)]
        if min(points) < 1:
            raise VolviewError(f"the volume is empty: it has {' x '.join(map(str, points))} points")
        return [max(size - on_cells, 1) for size in points]

    def count(self, on_cells: bool) -> int:
        """Return the number of points or cells."""
        return math.prod(self.shape(on_cells))

    def sources(self, arrays: Sequence[Array], name: str) -> list[Source]:
        """Return the sources of the arrays. A lone one has the image's `name`."""
        arrays = [each for each in arrays if each.name not in _BOOKKEEPING]
        return [
            replace(source, rank=4 * each.is_active + 2 * (each.components == 1) - each.on_cells)
            for each in arrays
            for source in self._sources(each, each.name or name if len(arrays) > 1 else name)
        ]

    def _sources(self, array: Array, name: str) -> list[Source]:
        store, count = array.store([*self.shape(array.on_cells)[::-1], array.components]), array.components
        last = "S" if store.dtype == np.uint8 and count in (3, 4) else "V" if count in (2, 3) else "C"
        edges: Any = (np.reshape(self.direction, (3, 3)) * self.spacing).T
        first = np.add(self.extent[::2], 0.5 * array.on_cells * np.greater(self.shape(False), 1))
        affine = affine_from(list(edges), first @ edges + self.origin)
        about = About(f"{name} (length)" if last == "V" else name, length_unit="", anatomical=False)
        names = [f"{name} component {n + 1}" for n in range(min(count, 81))]
        return Layout("ZYX" + last, store, affine, about).sources(names)
