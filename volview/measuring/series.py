"""Values along a line, and over time."""

import itertools
import math
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from volview.errors import VolviewError
from volview.files import check_not_inputs
from volview.measuring.grids import Floats, Grid
from volview.measuring.shapes import Region
from volview.measuring.statistics import EmptyRegionError, measure
from volview.mistakes import explains_mistakes
from volview.progress import Progress, part_of, unwatched
from volview.scene.layer import Layer
from volview.scene.markups import Curve, Ruler
from volview.spreadsheets import write_csv
from volview.volume import StreamedVoxels, Volume
from volview.volume.library_images import takes_images
from volview.volume.paths import arc_lengths, points_along

SAMPLES_PER_VOXEL = 2
MAX_SAMPLES = 2**17


@dataclass(frozen=True, eq=False)
class Series:
    """Values along a line or over time.

    Attributes:
        x: The distances from the line's start in mm; or the frames' times in seconds, or else their numbers.
        y: The value at each, in the scan's units. It is NaN where the scan has none.
        x_title, y_title: What the two are, with their units, such as "distance (mm)".
    """

    x: Floats
    y: Floats
    x_title: str
    y_title: str
    _inputs: tuple[Path, ...] = field(default=(), repr=False)

    @explains_mistakes
    def save(self, path: str | Path) -> None:
        """Write the two columns to `path` as CSV."""
        check_not_inputs([Path(path)], self._inputs)
        write_csv(Path(path), [(self.x_title, self.y_title), *zip(self.x.tolist(), self.y.tolist(), strict=True)])


def with_unit(quantity: str, unit: str) -> str:
    """Return the title of a column or an axis, such as "distance (mm)". The unit may be empty."""
    return f"{quantity} ({unit})" if unit else quantity


@takes_images
@explains_mistakes
def profile(source: Volume | Layer, line: Ruler | Curve, *, frame: int | None = None) -> Series:
    """Return the values along a line, interpolated trilinearly between the scan's own voxels, twice to a voxel.

    Args:
        source: A volume, or a layer with its frame and transform.
        line: A `Ruler` or a `Curve`.
        frame: The frame, in place of the layer's or the first.

    Raises:
        VolviewError: If the line meets no value of the scan.
    """
    if not isinstance(line, Ruler | Curve):
        raise TypeError(line)
    grid, path = Grid(source, frame), line.path()
    voxels_crossed = abs(np.diff(grid.indices(path), axis=0)).max(axis=1).sum()
    if voxels_crossed * SAMPLES_PER_VOXEL > MAX_SAMPLES:
        raise VolviewError(f"the line is longer than the limit of {MAX_SAMPLES // SAMPLES_PER_VOXEL:,} voxels")
    distances = np.linspace(0, arc_lengths(path)[-1], math.ceil(voxels_crossed * SAMPLES_PER_VOXEL - 1e-6) + 1)
    values = _interpolated(grid, grid.indices(points_along(path, distances)))
    if np.isnan(values).all():
        raise EmptyRegionError(f"the line lies outside {grid.name}, or meets only NaN and padding")
    about = grid.volume.about
    titles = with_unit("distance", about.length_unit), with_unit("value", about.units)
    return Series(distances, values, *titles, _files_of(grid.volume))


@takes_images
@explains_mistakes
def time_curve(source: Volume | Layer, region: Region | Volume, *, progress: Progress = unwatched) -> Series:
    """Return the mean in a region for each frame, over the frames' times if the file states them.

    Args:
        source: A volume, or a layer with its transform.
        region: As for `measure`. A `Landmark` gives the voxel that it is in.
        progress: Is called with the fraction that is done, and may raise `Cancelled`.

    Raises:
        VolviewError: If the region holds no value in any frame.
    """
    volume = source if isinstance(source, Volume) else source.volume
    frames, means, failures = range(volume.frames), np.full(volume.frames, np.nan), []
    for frame in frames:
        share = part_of(progress, frame / len(frames), (frame + 1) / len(frames))
        try:
            means[frame] = measure(source, region, frame=frame, peak=False, progress=share).mean
        except EmptyRegionError as error:
            failures.append(str(error))
    if len(failures) == len(frames):
        raise EmptyRegionError(failures[0])
    times = np.array([volume.about.time_of(frame) for frame in frames])
    x, title = (np.array(frames, float), "frame") if np.isnan(times).any() else (times, "time (s)")
    return Series(x, means, title, with_unit("mean", volume.about.units), _files_of(volume))


def _interpolated(grid: Grid, indices: Floats) -> Floats:
    """Return the values at fractional indices, with NaN wherever padding would be blended in."""
    own = grid.volume.frame_affine(grid.frame)
    with np.errstate(invalid="ignore"):
        values = grid.volume.sample(indices @ own[:3, :3].T + own[:3, 3], grid.frame)
    voxels = grid.voxels
    if isinstance(voxels, StreamedVoxels) and voxels.padding is not None:
        near = indices.round(9).clip(-1, voxels.shape)
        ends = np.stack([np.floor(near), np.ceil(near)]).astype(np.int64)
        corners = np.stack([ends[list(sides), :, range(3)].T for sides in itertools.product((0, 1), repeat=3)])
        padding = voxels.real(np.array([voxels.padding]).astype(voxels.dtype))
        values[(voxels.at(corners) == padding).any(axis=0)] = np.nan
    return np.where(np.isfinite(values), values, np.nan)


def _files_of(volume: Volume) -> tuple[Path, ...]:
    return volume.origin.files if volume.origin else ()
