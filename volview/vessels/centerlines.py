"""The centre line of a vessel or an airway between two points.

The cheapest path through the lumen, at a cost that falls steeply with the distance from the wall, finds the way on a
grid that may be coarse. Its points are then moved to the centres of the cross-sections, in the scan's own voxels.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from volview.errors import VolviewError
from volview.mistakes import explains_mistakes
from volview.scene.layer import BaseLayer
from volview.scene.markups import Curve
from volview.selecting.grids import Cells, Grid, Index, box_around
from volview.selecting.growing import voxel_at
from volview.selecting.morphology import piece_at, thickest_at, without_pinholes
from volview.selecting.spreading import box_near
from volview.vessels.lumen import Lumen, centroids
from volview.vessels.sampling import sampled
from volview.volume import Volume
from volview.volume.library_images import takes_images
from volview.volume.paths import Points, arc_lengths, checked_points, evenly_divided, frames_along

WALL_POWER = 4
QUICK_VOXELS, MOST_VOXELS = 2**21, 2**26  # in the box that is searched
VOXELS_ACROSS = 5  # the thinner end, at least, on a coarser grid
FIRST_MARGIN = 8  # radii of the thicker end around both, which holds an aortic arch
MOST_POINTS = 400


@takes_images
@explains_mistakes
def centerline(mask: Volume | BaseLayer, start: ArrayLike, end: ArrayLike) -> NDArray[np.float64]:
    """Return world points `[n, 3]` along the middle of a vessel or an airway, from beside `start` to beside `end`.

    Args:
        mask: Labels, of which those at the two points are followed. Or a scan, in which the lumen is what has the
            values around those points. A layer of either will do.
        start, end: Points inside the vessel, in the world, in mm. They need not be in its middle.
    """
    from scipy.ndimage import gaussian_filter1d

    ends = checked_points([start, end], 2, "a centre line")
    lumen = _lumen_at_both(mask, ends)
    if (voxel_at(lumen.grid, ends[0]) == voxel_at(lumen.grid, ends[1])).all():
        raise VolviewError("the two ends of a centre line are in the same voxel")
    path, radii = _way_between(lumen, ends)
    radius = max(float(np.median(radii)), float(lumen.grid.spacing.min()))
    step = max(radius / 3, lumen.grid.spacing.min() / 2, arc_lengths(path)[-1] / MOST_POINTS)

    def smoothed(points: Points) -> Points:
        # Mirroring the ends through themselves keeps their places and their directions.
        padded = np.pad(points, ((8, 8), (0, 0)), "reflect", reflect_type="odd")
        return np.asarray(gaussian_filter1d(padded, 1.5, axis=0)[8:-8])

    path = smoothed(evenly_divided(_without_hooks(path, radii, ends), step))
    for _ in range(2):
        frames = frames_along(path, np.eye(3))
        shifts = np.nan_to_num(centroids(lumen.outlines(path, frames, 2.5 * float(np.quantile(radii, 0.9)) + step)))
        # The mouth of a branch pulls a few centres aside.
        path = smoothed(path + _running_median((shifts[:, None] @ frames[:, :2])[:, 0]))
    fine = evenly_divided(path, step / 8)
    distances, half = np.linalg.norm(fine - ends[:, None], axis=2), len(fine) // 2
    return evenly_divided(fine[distances[0, :half].argmin() : half + distances[1, half:].argmin() + 1], 2 * step)


def centerline_curve(scan: Volume | BaseLayer, start: ArrayLike, end: ArrayLike) -> Curve:
    """Return the centre line as a markup."""
    return Curve(points=centerline(scan, start, end), name="Centre line")


def _lumen_at_both(scan: Volume | BaseLayer, ends: Points) -> Lumen:
    first, second = (Lumen.around(scan, end[None]) for end in ends)
    start, end = map(float, sampled(first.grid, ends))
    for lumen, own, other in () if first.labels else ((first, start, end), (second, end, start)):
        # A range ends halfway to the wall, so this much further is nearly the wall's own value.
        if max(lumen.low - other, other - lumen.high) > 0.65 * abs(min(own - lumen.low, lumen.high - own)):
            words = " and ".join(lumen.grid.in_words(float(f"{each:.3g}")) for each in (start, end))
            raise VolviewError(f"the two points are in different tissues, with values of {words}")
    return Lumen(first.grid, min(first.low, second.low), max(first.high, second.high), first.labels + second.labels)


def _running_median(shifts: Points) -> Points:
    from scipy.ndimage import median_filter

    return np.asarray(median_filter(shifts, (7, 1), mode="nearest"))


def _way_between(lumen: Lumen, ends: Points) -> tuple[Points, NDArray[np.float64]]:
    """Return the cheapest path of voxels between two points, and the distance of each from the wall."""
    grid = lumen.grid
    seeds = np.array([voxel_at(grid, end) for end in ends])
    radii = [_radius_at(lumen, seed) for seed in seeds]
    margin, coarsest = FIRST_MARGIN * max(radii), 2 * min(radii) / VOXELS_ACROSS
    while True:
        reach = np.ceil(margin / grid.spacing).astype(np.int64)
        start, stop = np.maximum(seeds.min(axis=0) - reach, 0), np.minimum(seeds.max(axis=0) + reach + 1, grid.shape)
        pitch = min(float(np.cbrt(np.prod((stop - start) * grid.spacing) / QUICK_VOXELS)), coarsest)
        stride = np.rint(pitch / grid.spacing).clip(1).astype(np.int64)
        if np.prod((shape := -((start - stop) // stride)), dtype=float) > MOST_VOXELS:
            break
        coarse = grid.thinned(stride, start)
        cells = _cells_of(lumen, coarse, 0 * start, shape)
        at = np.minimum(np.rint((seeds - start) / stride).astype(np.int64), shape - 1)
        for each in at:  # a point near the wall may fall outside on a coarser grid, or in a speck of noise
            cells[tuple(slice(max(n - by, 0), n + by + 1) for n, by in zip(each, stride > 1, strict=True))] = True
        cells = piece_at(cells, at[0])
        if cells[*at[1]]:
            return _cheapest_path(cells, at, coarse, max(*radii, coarse.spacing.min()))
        if (stop - start == grid.shape).all() or not _reaches_a_face(cells):
            if (stride == 1).all():
                break
            coarsest /= 2  # it may narrow to less than a coarse voxel
        else:
            margin *= 2
    what = "the mask" if lumen.labels else f"values from {lumen.low:.4g} to {grid.in_words(lumen.high)}"
    raise VolviewError(f"no way through {what} joins the two points; choose points in one vessel, or draw a curve")


def _cells_of(lumen: Lumen, grid: Grid, start: Index, stop: Index) -> Cells:
    cells = lumen.cells(grid.read(start, stop))
    return cells if lumen.labels else without_pinholes(cells)


def _reaches_a_face(cells: Cells) -> bool:
    return any(cells.take((0, -1), axis).any() for axis in range(3))


def _radius_at(lumen: Lumen, seed: Index) -> float:
    start, stop = box_near(lumen.grid, seed)
    cells = _cells_of(lumen, lumen.grid, start, stop)
    cells[*seed - start] = True
    return thickest_at(cells, seed - start, lumen.grid.spacing)[1] / 2


def _cheapest_path(cells: Cells, ends: Index, grid: Grid, radius: float) -> tuple[Points, NDArray[np.float64]]:
    """Return a path and its distances from the wall. `radius` is that of the vessel at its thicker end."""
    from scipy import ndimage
    from scipy.spatial import KDTree

    box = box_around(cells)
    first = np.array([each.start for each in box]) - 1
    depths = ndimage.distance_transform_edt(np.pad(cells[box], 1), grid.spacing)
    voxels = np.argwhere(depths)
    own = depths[*voxels.T]
    # At first, depth beyond the ends' own gains little, or the path would make detours through any large organ.
    costs = np.maximum((own / radius) ** -WALL_POWER, (own / radius) ** -0.5)
    path = _traced(voxels, costs, ends - first, grid.spacing)
    # Then it may move to the centre of any ball in the lumen that it touches.
    away = KDTree(path * grid.spacing).query(voxels * grid.spacing, eps=0.1, distance_upper_bound=1.2 * own.max())[0]
    is_near = away <= own + grid.spacing.max()
    path = _traced(voxels[is_near], (own[is_near] / radius) ** -WALL_POWER, ends - first, grid.spacing)
    return (path + first)[:, ::-1] @ grid.affine[:3, :3].T + grid.affine[:3, 3], depths[*path.T]


def _traced(voxels: Index, costs: NDArray[np.float64], ends: Index, spacing: NDArray[np.float64]) -> Index:
    """Return the cheapest path between two of some voxels `[n, 3]`, each of which has a cost for its length."""
    from skimage.graph import MCP_Geometric

    first = voxels.min(axis=0)
    field = np.full(voxels.max(axis=0) - first + 1, -1.0)
    field[*(voxels - first).T] = costs
    search = MCP_Geometric(field, sampling=tuple(spacing / spacing.min()))
    search.find_costs([ends[0] - first], [ends[1] - first])
    return np.asarray(search.traceback(ends[1] - first) + first)


def _without_hooks(path: Points, radii: NDArray[np.float64], ends: Points) -> Points:
    """Return the path without the bends in which it leaves the middle for its ends. It runs on straight instead."""
    for end in ends:
        along = arc_lengths(path)
        radius = radii[along <= max(3 * radii[0], along[np.argmax(np.diff(radii, append=0) < 0)])].max()
        if along[-1] > 4 * radius:
            first, second = np.searchsorted(along, (1.2 * radius, 2.4 * radius))
            back = path[first] - path[max(second, first + 1)]
            reach = max(float((end - path[first]) @ back / (back @ back)), 0)
            path, radii = np.vstack([path[first] + reach * back, path[first:]]), np.append(radius, radii[first:])
        path, radii = path[::-1], radii[::-1]
    return path
