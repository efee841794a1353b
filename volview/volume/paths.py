"""Paths through space, as arrays of points `[n, 3]`."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Points = NDArray[np.float64]
_SPLINE_POINTS = 512  # at least; a half circle is then short by a millionth


def arc_lengths(path: Points) -> NDArray[np.float64]:
    """Return the distance along a path from its start to each of its points."""
    return np.append(0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum())


def spline_through(points: Points) -> Points:
    """Return a finely divided cubic spline that passes through the points, with chord lengths as its parameter."""
    from scipy.interpolate import CubicSpline

    knots, distinct = np.unique(arc_lengths(points), return_index=True)
    if len(knots) < 3:
        return points[[0, -1]]
    pieces = max(-(-_SPLINE_POINTS // (len(knots) - 1)), 2)
    along = np.interp(np.arange((len(knots) - 1) * pieces + 1) / pieces, np.arange(len(knots)), knots)
    return np.asarray(CubicSpline(knots, points[distinct])(along))


def points_along(path: Points, distances: ArrayLike) -> Points:
    """Return the points at some distances from a path's start, which are limited to its ends."""
    along = arc_lengths(path)
    return np.stack([np.interp(np.asarray(distances, float), along, axis) for axis in path.T], axis=-1)
