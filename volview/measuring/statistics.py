"""The size and the statistics of a region, or of each label."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.measuring.grids import Grid, Index
from volview.measuring.peak import has_peak, sphere_means
from volview.measuring.shapes import Region, shape_on
from volview.measuring.tallies import Tally, label_counts, merged, tally_of
from volview.mistakes import explains_mistakes
from volview.progress import Progress, part_of, unwatched
from volview.scene.label_layer import LabelLayer
from volview.scene.layer import Layer
from volview.scene.markups import Circle, Polygon
from volview.scene.regions import Mask
from volview.volume import Volume
from volview.volume.labels import as_labels
from volview.volume.library_images import takes_images


class EmptyRegionError(VolviewError):
    """A region holds no value of a scan."""


@dataclass(frozen=True)
class Measurement:
    """The size of a region and the statistics of its voxels, in the scan's units. What has no value is NaN.

    Attributes:
        count: The number of voxels whose centres are inside, without NaN and padding.
        volume: The volume of those voxels, in mm³.
        mean: Their mean.
        std: Their standard deviation, over `count - 1`.
        min: The least value.
        max: The greatest value.
        peak: Of PET, the greatest mean in a sphere of 1 ml around one of the voxels. In SUV, that is SUVpeak.
        area: The area of a circle or a polygon, in mm².
    """

    count: int
    volume: float
    mean: float = math.nan
    std: float = math.nan
    min: float = math.nan
    max: float = math.nan
    peak: float = math.nan
    area: float = math.nan

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Measurement) and np.array_equal(astuple(self), astuple(other), equal_nan=True)

    def __hash__(self) -> int:
        return self.count


@takes_images
@explains_mistakes
def measure(
    source: Volume | Layer | LabelLayer,
    region: Region | Volume,
    *,
    frame: int | None = None,
    peak: bool | None = None,
    progress: Progress = unwatched,
) -> Measurement:
    """Return the `count`, `volume` (mm³), `mean`, `std`, `min`, `max`, `peak` and `area` (mm²) of a region.

    They are those of the scan's own voxels whose centres are inside, without NaN and padding, and in its units. A
    layer's look, cuts and masks play no part.

    Args:
        source: A volume, or a layer with its frame and transform.
        region: A `Box`, `Ellipsoid` or `Sphere`; a `Circle` or `Polygon`, which is one voxel thick; a `Landmark`, for
            the voxel that it is in; or a `Mask`, for what it would leave of the layer. A volume is a mask.
        frame: The frame, in place of the layer's or the first.
        peak: Whether to find the greatest mean in a sphere of 1 ml around a voxel of the region. By default it is
            found for PET.
        progress: Is called with the fraction that is done, and may raise `Cancelled`.

    Raises:
        VolviewError: If the region holds no value of the scan.
    """
    grid, region = Grid(source, frame), Mask(volume=region) if isinstance(region, Volume) else region
    shape = shape_on(grid, region)
    found, has_voxels = _gathered(grid, shape.start, shape.stop, shape.inside, peak, progress)
    if not found:
        raise EmptyRegionError(_why_empty(grid, region, has_voxels))
    return replace(found[1], area=region.area) if isinstance(region, Circle | Polygon) else found[1]


@takes_images
@explains_mistakes
def measure_labels(
    labels: Volume | LabelLayer | Layer,
    of: Volume | Layer | None = None,
    *,
    frame: int | None = None,
    peak: bool | None = None,
    progress: Progress = unwatched,
) -> dict[int, Measurement]:
    """Return what `measure` does for each label but 0, as {label: measurement} in rising order.

    Args:
        labels: A label map, or its layer with its frame and transform.
        of: The scan whose voxels are counted and measured, on any grid. A label that holds none of them has a `count`
            of 0. Without a scan, the labels' own voxels are counted, and there are no statistics.
        frame: The frame of both, in place of the layers' or the first. Labels with fewer frames give their last.
        peak: As for `measure`.
        progress: Is called with the fraction that is done, and may raise `Cancelled`.

    Raises:
        VolviewError: If the labels are not whole numbers, or none of them holds a value of the scan.
    """
    if of is None:
        return _sizes(Grid(labels, frame), progress)
    scan = Grid(of, frame)
    own = labels if isinstance(labels, Volume) else labels.volume
    grid = Grid(labels, min(scan.frame, own.frames - 1) if labels is own or frame is not None else None)
    sizes = _sizes(grid, part_of(progress, 0, 0.2))
    found, has_voxels = _gathered(
        scan, *scan.box_of(grid), lambda *box: grid.labels_on(scan, *box), peak, part_of(progress, 0.2, 1)
    )
    if sizes and not found:
        lack = "hold only NaN and padding of" if has_voxels else "lie outside or between the voxels of"
        raise EmptyRegionError(f"the labels {lack} {scan.name}")
    return {label: found.get(label) or Measurement(0, 0.0) for label in sizes}


def _sizes(grid: Grid, progress: Progress) -> dict[int, Measurement]:
    counts = Counter[int]()
    for box in grid.pieces(*grid.box_of(grid), progress):
        counts.update(label_counts(grid.labels(*box)))
    voxel = grid.voxel_volume
    return {label: Measurement(count, count * voxel) for label, count in sorted(counts.items())}


def _gathered(
    grid: Grid,
    start: Index,
    stop: Index,
    labels_in: Callable[[Index, Index], NDArray[Any]],
    peak: bool | None,
    progress: Progress,
) -> tuple[dict[int, Measurement], bool]:
    """Return the measurement of each label but 0 that has values in a box, and whether any has voxels at all."""
    total: list[Tally] = []
    has_voxels, wants_peak = False, has_peak(grid) if peak is None else peak
    for box in grid.pieces(start, stop, progress):
        labels = labels_in(*box)
        if not (chosen := labels.astype(bool, copy=False)).any():
            continue
        has_voxels, values = True, grid.values(grid.stored(*box)[chosen])
        labels = np.ones(len(values), bool) if labels is chosen else labels[chosen]
        peaks = sphere_means(grid, *box, chosen) if wants_peak else None
        if not (known := ~np.isnan(values)).all():
            labels, values, peaks = labels[known], values[known], None if peaks is None else peaks[known]
        if len(values):
            runs = tally_of(labels, values, peaks)
            total = [merged(*total, runs._replace(labels=as_labels(runs.labels)))]
    voxel = grid.voxel_volume
    rows = (row for tally in total for row in zip(*(column.tolist() for column in tally), strict=True))
    return {
        label: Measurement(
            count, count * voxel, mean, math.sqrt(squares / (count - 1)) if count > 1 else math.nan, *ends
        )
        for label, count, mean, squares, *ends in rows
        if label
    }, has_voxels


def _why_empty(grid: Grid, region: Region, has_voxels: bool) -> str:
    if has_voxels:
        return f"the region holds only NaN and padding of {grid.name}"
    if isinstance(region, Mask):
        return f"the mask holds no voxel of {grid.name}: it is empty, or lies outside the scan"
    middle = grid.indices(region.center if hasattr(region, "center") else region.points[0])
    if (middle >= -0.5).all() and (middle < np.subtract(grid.voxels.shape, 0.5)).all():
        return f"the region is so small that it holds no voxel's centre of {grid.name}"
    return f"the region lies outside {grid.name}"
