"""Which voxels of a grid lie in a region."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from volview.measuring.grids import TIE, Floats, Grid, Index
from volview.scene.markups import Circle, Landmark, Polygon, Sphere
from volview.scene.regions import Box, Ellipsoid, Mask

Region = Box | Ellipsoid | Mask | Sphere | Circle | Polygon | Landmark
Spans = Callable[[Floats, Floats], tuple[Floats, Floats]]
_SURFACE = 1 + 1e-9  # of a unit ball or cube; a centre on the surface is inside, whatever the rounding


class Shape(NamedTuple):
    """A region on a grid.

    Attributes:
        start, stop: A box that holds all of its voxels.
        inside: Returns which voxels `[k, j, i]` of a box belong to it.
    """

    start: Index
    stop: Index
    inside: Callable[[Index, Index], NDArray[np.bool]]


def shape_on(grid: Grid, region: Region) -> Shape:
    """Return the voxels of a grid that a region takes."""
    match region:
        case Sphere():
            return _solid(grid, region.center, np.eye(3) * region.radius, 2, ball_spans)
        case Ellipsoid():
            return _solid(grid, region.center, np.transpose(region.axes) * region.radii, 2, ball_spans)
        case Box():
            return _solid(grid, region.center, np.transpose(region.axes) * region.size / 2, 1, _cube_spans)
        case Circle() | Polygon():
            return _flat(grid, region)
        case Landmark():
            nearest = np.floor(grid.indices(region.points[0]) + 0.5 + TIE)
            return Shape(*grid.box_around(nearest, nearest), lambda start, stop: np.ones((1, 1, 1), bool))
        case Mask():
            return _masked(grid, region)
    raise TypeError(region)


def ball_spans(firsts: Floats, step: Floats) -> tuple[Floats, Floats]:
    """Return the least and greatest t at which each line `firsts + t * step` is in the unit ball, or an empty span."""
    nearest = -(firsts @ step) / (step @ step)
    room = (_SURFACE - ((firsts + nearest[..., None] * step) ** 2).sum(axis=-1)) / (step @ step)
    half = np.where(room < 0, -1, np.sqrt(abs(room)))
    return nearest - half, nearest + half


def _cube_spans(firsts: Floats, step: Floats) -> tuple[Floats, Floats]:
    step = np.where(step == 0, 1e-200, step)
    entries, exits = (-_SURFACE - firsts) / step, (_SURFACE - firsts) / step
    return np.minimum(entries, exits).max(axis=-1), np.maximum(entries, exits).min(axis=-1)


def _solid(grid: Grid, center: ArrayLike, half_axes: Floats, norm: int, spans: Spans) -> Shape:
    """Return a ball or a cube whose half axes are the columns of a matrix. Each row of voxels meets it in one span."""
    middle, own_from_index = grid.indices(center), np.linalg.solve(half_axes, grid.affine[:3, :3])
    reach = np.linalg.norm(np.linalg.solve(grid.affine[:3, :3], half_axes), norm, axis=1)

    def inside(start: Index, stop: Index) -> NDArray[np.bool]:
        (width, height, depth), first = stop - start, start - middle
        k, j = np.ogrid[:depth, :height]
        firsts = own_from_index @ first + j[..., None] * own_from_index[:, 1] + k[..., None] * own_from_index[:, 2]
        enters, leaves = spans(firsts, own_from_index[:, 0])
        low, high = (each.clip(-1, width).astype(np.int32)[..., None] for each in (np.ceil(enters), np.floor(leaves)))
        i = np.arange(width, dtype=np.int32)
        return np.asarray((i >= low) & (i <= high))

    return Shape(*grid.box_around(middle - reach, middle + reach), inside)


def _flat(grid: Grid, region: Circle | Polygon) -> Shape:
    """Return one voxel of each row that crosses an outline: the one in which it does so.

    The rows run along the axis of the grid that is steepest to the plane, so the voxels have no gaps between them.
    """
    normal, middle = np.divide(region.normal, np.linalg.norm(region.normal)), grid.indices(region.center)
    outline = region.path()
    outline = grid.indices(outline - np.outer((outline - region.center) @ normal, normal))
    slopes = normal @ grid.affine[:3, :3]
    steep = int(np.argmax(abs(slopes).round(12)))
    across = [axis for axis in (2, 1, 0) if axis != steep]
    # A circle's path has straight pieces, which it bulges over.
    margin = 0.001 * np.ptp(outline, axis=0) + 0.5 * (np.arange(3) == steep)

    def inside(start: Index, stop: Index) -> NDArray[np.bool]:
        crossings = np.zeros((*(stop - start)[across], 3))
        crossings[..., across] = np.moveaxis(np.indices(crossings.shape[:2]), 0, -1) + (start - middle)[across]
        crossings[..., steep] = -(crossings @ slopes) / slopes[steep]
        if isinstance(region, Circle):
            within = np.linalg.norm(crossings @ grid.affine[:3, :3].T, axis=-1) <= region.radius * _SURFACE
        else:
            within = _filled((outline - start)[:-1, across], crossings.shape[:2])
        depths = np.where(within, np.floor(crossings[..., steep] + middle[steep] + 0.5 + TIE), np.nan)
        return np.moveaxis(np.equal.outer(depths, np.arange(start[steep], stop[steep])), -1, 2 - steep).copy()

    return Shape(*grid.box_around(outline.min(axis=0) - margin, outline.max(axis=0) + margin), inside)


def _filled(corners: Floats, shape: tuple[int, ...]) -> NDArray[Any]:
    from skimage.measure import grid_points_in_poly

    return np.asarray(grid_points_in_poly(shape, corners.round(9)))


def _masked(grid: Grid, mask: Mask) -> Shape:
    """Return what a mask would leave of the grid's layer, with which it moves."""
    source = Grid(mask.volume, min(grid.frame, mask.volume.frames - 1) if mask.frame is None else mask.frame)
    source.affine = grid.transform @ source.affine
    box = grid.box_of(source if mask.keeps and 0 not in mask.labels else grid)
    return Shape(*box, lambda start, stop: mask.holds(source.labels_on(grid, start, stop)) == mask.keeps)
