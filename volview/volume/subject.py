"""What a frame shows, judged by where its sampled values lie: a thing on a ground, or a field that fills its box."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from volview.volume.statistics import AIR_HU, Statistics, statistics_of
from volview.volume.volume import Volume

LEAST_SIDE = 6  # voxels; a thinner frame has no inside to tell from its rim
MANY_DECADES = 3
_HEAD_MM = np.array([(100, 120, 60), (205, 260, 300)])  # the least and the most across, deep and tall
_OPEN_AIR_HU = -940  # lower than nearly all of a lung
BRAIN_LITRES = 0.5, 2.1
_ATOMIC_VOXEL_MM = 1e-5
_MOST_CELLS = 2**22
Floats = NDArray[np.float64]


class Subject:
    """The layout of a frame's sampled values. Each property is worked out when it is first asked for.

    A sparse grid says itself what is background, so it has no layout here, and nor has a frame that is too thin.

    Attributes:
        grid: The sampled values in their places, with NaN where there is none. It is empty if they have no layout.
        places: For each axis, the voxel indices at which the grid was sampled.
    """

    def __init__(self, data: Statistics) -> None:
        self.grid, self.places = _lattice(data)

    @cached_property
    def _rim(self) -> Floats:
        return _rim_of(self.grid)

    @cached_property
    def _blurred(self) -> NDArray[np.float32]:
        """The mean of each 2 x 2 x 2 neighbours, which has a third of the noise."""
        grid = self.grid
        for _ in range(3):
            grid = np.moveaxis(grid[1:] / 2 + grid[:-1] / 2, 0, -1).astype(np.float32)
        return grid

    @cached_property
    def ground(self) -> float | None:
        """The value that most of the frame's rim is near, or None if there is none."""
        rim = _rim_of(self._blurred)
        if not len(rim):
            return None
        low, high = np.percentile(self._blurred[np.isfinite(self._blurred)].astype(float), [0.1, 99.9])
        middle = float(np.median(rim))
        return middle if np.mean(abs(rim - middle) <= 0.08 * (high - low)) > 0.6 else None

    @property
    def fills_box(self) -> bool:
        """Whether the values vary all the way to the rim, so that no ground surrounds anything."""
        return bool(len(self._rim)) and self.ground is None

    @cached_property
    def is_dark_on_bright(self) -> bool:
        """Whether what stands out from the ground is darker than it, as in a tomogram or a bright-field stack."""
        if self.ground is None:
            return False
        low, high = np.percentile(self._blurred[np.isfinite(self._blurred)].astype(float), [0.1, 99.9])
        return bool(self.ground - low > 2 * (high - self.ground))

    @cached_property
    def mask_value(self) -> float | None:
        """The lowest value, if all around the subject was set to exactly that."""
        if not len(self._rim):
            return None
        lowest = float(np.nanmin(self.grid))
        return lowest if np.mean(self._rim == lowest) > 0.6 else None

    @cached_property
    def is_wiry(self) -> bool:
        """Whether what is left by a mask is thin, as vessels are: few of its voxels have others on all sides."""
        if self.mask_value is None:
            return False
        kept = self.grid > self.mask_value
        inner = np.logical_and.reduce([np.roll(kept, step, axis) for step in (1, -1) for axis in range(3)]) & kept
        return bool(inner.sum() < 0.3 * kept.sum())

    @cached_property
    def enclosing_label(self) -> float | None:
        """The label that is nearly all that is seen from the six sides, if it hides others."""
        grid, seen = np.nan_to_num(self.grid), [np.zeros(0, np.float32)]
        for axis, step in itertools.product(range(3 if grid.size else 0), (1, -1)):
            along = np.moveaxis(grid, axis, 0)[::step]
            seen.append(np.take_along_axis(along, (along != 0).argmax(axis=0)[None], 0).ravel())
        labels, counts = np.unique((outermost := np.concatenate(seen))[outermost != 0], return_counts=True)
        if not len(labels) or counts.max() < 0.8 * counts.sum():
            return None
        label = float(labels[counts.argmax()])
        others = np.count_nonzero(grid) - np.count_nonzero(grid == label)
        # Other labels that lie beside it are seen as much as they fill.
        return label if others / np.count_nonzero(grid) > 2 * (1 - counts.max() / counts.sum()) else None

    @cached_property
    def is_smooth(self) -> bool:
        """Whether the values run on from voxel to voxel as a simulation's do. A scan's noise turns them at each."""
        steps = [np.diff(self.grid.astype(float), axis=axis) for axis in range(3)]
        slopes, bends = (
            sum(float(np.median(abs(each[np.isfinite(each)]))) for each in parts if np.isfinite(each).any())
            for parts in (steps, [np.diff(step, axis=axis) for axis, step in enumerate(steps)])
        )
        return bends < 0.8 * slopes


@dataclass(frozen=True)
class _SubjectSpec:
    def build(self, data: Statistics) -> Subject:
        return Subject(data)


def subject_of(data: Statistics) -> Subject:
    """Return the layout of the frame that these statistics are of."""
    return data.derived.get(_SubjectSpec(), data)


def _lattice(data: Statistics) -> tuple[NDArray[np.float32], list[NDArray[np.floating]]]:
    nothing = np.zeros((0, 0, 0), np.float32)
    if data.background is not None or not len(data.values):
        return nothing, []
    places = [np.unique(column) for column in data.indices.T]
    if min(map(len, places)) < LEAST_SIDE or np.prod([float(len(each)) for each in places]) > _MOST_CELLS:
        return nothing, []
    grid = np.full([len(each) for each in places], np.nan, np.float32)
    values = data.values.clip(-3e38, 3e38)
    if grid.size == len(values):  # none is missing, and they are in the grid's order
        grid.ravel()[:] = values
    else:
        grid[*map(np.searchsorted, places, data.indices.T)] = values
    return grid, places


def _rim_of(grid: NDArray[np.float32]) -> Floats:
    faces = [grid.take((0, -1), axis).ravel() for axis in range(3 if grid.size else 0)]
    rim = np.concatenate([[], *faces])
    return np.asarray(rim[np.isfinite(rim)])


def spans_decades(data: Statistics) -> bool:
    """Return whether the values are positive and spread over many decades.

    The tail of a blob fades through as many, but there the logarithms reach far further down than up.
    """
    if data.background is not None or data.lowest < 0 or data.percentile(5) <= 0:
        return False
    least, low, middle, high = np.log10([data.percentile(each, above=0) for each in (0.1, 1, 50, 99.9)])
    return bool(high - low >= MANY_DECADES and high - middle > 0.7 * (middle - least))


def is_field(volume: Volume, frame: int = 0) -> bool:
    """Return whether a frame holds a computed quantity that fills its box, rather than a picture of things."""
    about, data = volume.about, statistics_of(volume, frame)
    if about.modality or about.channel or about.kind != "scalar" or data.is_ct or is_molecular(volume):
        return False
    if any(each.unit.startswith("°") for each in about.coordinates):  # air and sea go on beyond any map of them
        return True
    subject = subject_of(data)
    if not (subject.fills_box or spans_decades(data)):
        return False
    if about.anatomical or about.pages or (data.values == np.rint(data.values)).all():  # as scanners write
        return subject.is_smooth
    return True


def belongs_in_box(volume: Volume, frame: int = 0) -> bool:
    """Return whether a frame is a field, or a molecular map that goes on beyond its box, which gives it its shape."""
    return is_field(volume, frame) or (is_molecular(volume) and subject_of(statistics_of(volume, frame)).fills_box)


def is_molecular(volume: Volume) -> bool:
    """Return whether the voxels are as small as those of a map from cryo-EM or crystallography."""
    return volume.about.length_unit == "mm" and bool(volume.spacing.max() < _ATOMIC_VOXEL_MM)


def is_head(volume: Volume, frame: int = 0) -> bool:
    """Return whether what stands out in a frame has the size and the proportions of a human head or brain."""
    data = statistics_of(volume, frame)
    if volume.about.length_unit != "mm" or volume.about.pages or data.background is not None:
        return False
    upright_from_voxel = volume.about.upright_axes @ volume.frame_affine(frame)[:3, :3]
    return data.derived.get(_HeadSpec(upright_from_voxel.tobytes(), volume.about.kind), data)


@dataclass(frozen=True)
class _HeadSpec:
    """The bytes of the matrix that takes voxel steps to the upright axes, and the volume's kind."""

    upright_from_voxel: bytes
    kind: str

    def build(self, data: Statistics) -> bool:
        if data.is_ct and np.mean(data.values < _OPEN_AIR_HU) < 0.1:  # a block out of a body, such as around a heart
            return False
        places = data.indices[_stands_out(self.kind, data)]
        if len(places) < 100:
            return False
        upright = places[:: len(places) // 20_000 + 1] @ np.frombuffer(self.upright_from_voxel).reshape(3, 3).T
        size = np.ptp(np.percentile(upright, [2, 98], axis=0), axis=0)
        return bool(((_HEAD_MM[0] < size) & (size < _HEAD_MM[1])).all() and size[1] > size[0])


def is_brain(volume: Volume, frame: int = 0) -> bool:
    """Return whether a frame holds a human brain from which all else was masked."""
    data = statistics_of(volume, frame)
    if data.is_ct or subject_of(data).mask_value != 0 or not is_head(volume, frame):
        return False
    litres = np.mean(_stands_out(volume.about.kind, data)) * data.extent**3 / 1e6
    return bool(BRAIN_LITRES[0] < litres < BRAIN_LITRES[1])


def _stands_out(kind: str, data: Statistics) -> NDArray[np.bool]:
    data = data.dense_is_high
    if data.is_ct:
        return data.values > AIR_HU / 5
    if kind == "labels" or (data.is_signed and data.has_zeros):
        return np.asarray(data.values != 0)
    return data.values > data.lowest + 0.2 * (data.percentile(50, above=float(data.sorted_values.mean())) - data.lowest)
