"""The names, units and values with which figures state places along the world's axes."""

import numpy as np
from numpy.typing import NDArray

from volview.scene.layer import BaseLayer
from volview.volume.about import Coordinate

# Each unit with its length in mm, and the least size in mm of a volume that gets it. Molecules are measured in Å.
_UNITS = (("m", 1e3, 1e4), ("mm", 1.0, 2.0), ("µm", 1e-3, 2e-3), ("nm", 1e-6, 1e-4), ("Å", 1e-7, 0.0))
_ALONG = 0.99999  # the cosine above which a direction is that of an axis


def coordinates_of(layer: BaseLayer) -> tuple[Coordinate, ...]:
    """Return what x, y and z stand for: the data's own axes, unless the layer was moved, or else lengths."""
    if layer.volume.about.coordinates and not layer.transform:
        return layer.volume.about.coordinates
    return tuple(_length(layer, name) for name in "xyz")


def coordinate_along(layer: BaseLayer, direction: NDArray[np.float64]) -> tuple[Coordinate, NDArray[np.float64]]:
    """Return the coordinate that changes along a unit vector, and the unit vector along which the world counts it.

    An oblique direction has the distance from the world's origin.
    """
    axis = int(abs(direction).argmax())
    if abs(direction[axis]) > _ALONG:
        return coordinates_of(layer)[axis], np.eye(3)[axis]
    return _length(layer, "distance"), direction


def _length(layer: BaseLayer, name: str) -> Coordinate:
    if (stated := layer.volume.about.length_unit) != "mm":
        return Coordinate(name, stated)
    size = np.ptp(layer.corners(), axis=0).max()
    return next(Coordinate(name, unit, 1 / length) for unit, length, least in _UNITS if size >= least)
