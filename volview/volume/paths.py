"""Paths through space, as arrays of points `[n, 3]`."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from volview.errors import VolviewError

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


def checked_points(points: Any, least: int, what: str) -> Points:
    """Return at least `least` points `[n, 3]`, or refuse them as `what`. They may be those of a markup."""
    try:
        array = np.array(points.path() if hasattr(points, "path") else points, float)
    except (TypeError, ValueError):
        array = np.zeros(0)
    if array.ndim != 2 or array.shape[1] != 3 or len(array) < least or not np.isfinite(array).all():
        raise VolviewError(f"{what} needs {least} or more points in the world, each of three finite numbers")
    return array


def smooth_path(points: Any) -> Points:
    """Return the spline through points, or the path of a curve. One without a length is refused."""
    path = checked_points(points, 2, "a curve")
    if not np.ptp(path, axis=0).any():
        raise VolviewError("this curve has no length, as all its points are the same")
    return path if hasattr(points, "path") else spline_through(path)


def points_along(path: Points, distances: ArrayLike) -> Points:
    """Return the points at some distances from a path's start, which are limited to its ends."""
    along = arc_lengths(path)
    return np.stack([np.interp(np.asarray(distances, float), along, axis) for axis in path.T], axis=-1)


def evenly_divided(path: Points, step: float) -> Points:
    """Return points that divide a path, from end to end, into equal parts that are as near to `step` as can be."""
    length = arc_lengths(path)[-1]
    return points_along(path, np.linspace(0, length, max(round(length / step), 1) + 1))


def frames_along(path: Points, upright: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return right-handed axes `[n, 3, 3]` that follow a path without twisting. The last of each is the tangent.

    The second starts toward the second of the `upright` axes, or toward the third if the path starts along that one.
    Each frame is the last one, turned the shortest way (Bishop, 1975).
    """
    tangents = np.gradient(path, axis=0, edge_order=2 if len(path) > 2 else 1)
    lengths = np.linalg.norm(tangents, axis=1, keepdims=True)
    if not lengths.all():
        raise VolviewError("this curve turns straight back on itself")
    tangents /= lengths
    normals = np.empty_like(tangents)
    last, normal = tangents[0], upright[1 if abs(tangents[0] @ upright[1]) < 0.8 else 2]
    normal = normal - last * (normal @ last)
    for number, tangent in enumerate(tangents):
        normal = normal - (last + tangent) * (normal @ tangent) / max(1 + last @ tangent, 1e-9)
        normals[number], last = normal, tangent
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return np.stack([np.cross(normals, tangents), normals, tangents], axis=1)
