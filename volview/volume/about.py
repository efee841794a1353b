"""What a file says of a volume besides its voxels. Nothing here may identify a patient."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from volview.choices import Axis
from volview.urls import Url

Kind = Literal["scalar", "labels", "rgb", "fog", "fire", "level-set"]
_USUAL_FRONTS: dict[Axis, Axis] = {"x": "y", "y": "z", "z": "y", "-x": "y", "-y": "-z", "-z": "y"}


class DamageNote(str):
    """A note that a file is damaged or contradicts itself, so that its voxels may be wrong or missing."""


class SpacingNote(str):
    """A note that a voxel size was guessed. It no longer holds once the user gives one."""


def printable(name: str) -> str:
    """Return a name without control characters, by which a file could break lines or command a terminal."""
    name = re.sub("[\ud800-\udfff]", "\ufffd", name)  # the bytes of a file's name that are not UTF-8
    return re.sub("[\x00-\x1f\x7f-\x9f]+", " ", name).strip()


@dataclass(frozen=True)
class Label:
    """One value of a segmentation, with its name and its sRGB colour from 0 to 1, if the file gives one."""

    name: str
    color: tuple[float, float, float] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", printable(self.name))
        if self.color and not np.isfinite(self.color).all():
            object.__setattr__(self, "color", None)


@dataclass(frozen=True)
class Channel:
    """How a channel of a microscope's image is meant to be shown.

    Attributes:
        colormap: Its colours, as `Layer.colormap` takes them.
        window: The values that are shown darkest and brightest, if the file states them.
        is_shown: Whether it is visible when it opens with the other channels of its image.
        is_transmitted: Whether it is light that went through the specimen, and not fluorescence.
    """

    colormap: str
    window: tuple[float, float] | None = None
    is_shown: bool = True
    is_transmitted: bool = False


@dataclass(frozen=True)
class Coordinate:
    """What one of the world's axes stands for in the data, such as longitude in degrees or height in km.

    Attributes:
        name: What the axis is called, such as "longitude".
        unit: The unit of its values as it is to be shown, such as "°E" or "km". It is empty where none is stated.
        gain, offset: The value at a point is `gain` times its world coordinate, plus `offset`. A gain may be negative.
    """

    name: str
    unit: str = ""
    gain: float = 1.0
    offset: float = 0.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", printable(self.name))
        object.__setattr__(self, "unit", printable(self.unit))

    @property
    def title(self) -> str:
        """Its name, with any unit in brackets."""
        return f"{self.name} ({self.unit})" if self.unit else self.name

    def value_at(self, places: ArrayLike) -> NDArray[np.float64]:
        """Return its values at some world coordinates."""
        return np.asarray(np.asarray(places, float) * self.gain + self.offset)


@dataclass(frozen=True)
class Calibration:
    """What a file's calibration did to a volume, where scenes of format version 1 were made without it.

    Attributes:
        gain, offset: A value is now `gain` times what it was, plus `offset`.
        affine_before: The affine as it was, if it has changed.
        window_before: The linear window that was used, beside a window that is a curve.
        is_newly_inverted: Whether low values are now shown bright, and were not before.
        white_before: The value that was white, if the voxels are grey and were read as colours.
        has_new_label_colors: Whether the colours of the labels were not read before.
    """

    gain: float = 1.0
    offset: float = 0.0
    affine_before: tuple[tuple[float, ...], ...] | None = None
    window_before: tuple[float, float] | None = None
    is_newly_inverted: bool = False
    white_before: float | None = None
    has_new_label_colors: bool = False

    @classmethod
    def of(
        cls, affine_before: NDArray[np.float64] | None = None, gain: float = 1.0, offset: float = 0.0
    ) -> "Calibration":
        """Return the calibration with these fields, taking the affine as an array."""
        return cls(gain, offset, None if affine_before is None else tuple(map(tuple, affine_before.tolist())))


@dataclass(frozen=True)
class About:
    """What is known of a volume besides its voxels and their place. Nothing in it may identify a patient.

    Attributes:
        name: What lists and captions call the volume.
        kind: What the values are: "scalar", "labels", "rgb", "fog", "fire" or "level-set".
        modality: DICOM's code, such as CT, MR or PT.
        units: The unit of the values, such as HU, Bq/ml or SUV.
        length_unit: The unit of the affine. It is empty where the file states none.
        anatomical: Whether +x, +y and +z are known to be right, anterior and superior.
        up: The world axis that stands upright.
        front: The axis toward the camera in the view from the front, if it is not the usual one for `up`.
        pages: Whether it is a stack of pictures with no place in a patient, which is first seen face on.
        window: The lowest and highest value that the file suggests showing.
        window_curve: Rows of a value and its brightness, for a window that is not linear.
        inverted: Whether low values are meant to be shown bright.
        labels: The names and colours of a segmentation's labels, by their values.
        notes: What the reader did that the user should know.
        calibration: What scenes of format version 1 need to keep their look.
        channel: Its colours and range, if it is a channel of a microscope's image.
        times: The seconds of the first two or more frames, if the file states them. Later ones follow at the last step.
        why_no_suv: Why a PET that was opened with `suv="auto"` is not in SUV.
        coordinates: What the world's x, y and z stand for, if the data names its axes: three of `Coordinate`, or none.
            Axes with ticks show these names, units and values in place of the world's own.
    """

    name: str = ""
    kind: Kind = "scalar"
    modality: str = ""
    units: str = ""
    length_unit: str = "mm"
    anatomical: bool = True
    up: Axis = "z"
    front: Axis | None = None
    pages: bool = False
    window: tuple[float, float] | None = None
    window_curve: tuple[tuple[float, float], ...] = ()
    inverted: bool = False
    labels: Mapping[int, Label] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    calibration: Calibration = Calibration()
    channel: Channel | None = None
    times: tuple[float, ...] = ()
    why_no_suv: str = ""
    coordinates: tuple[Coordinate, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", printable(self.name))
        # As tuples, they can be part of a cache's key.
        object.__setattr__(self, "window", None if self.window is None else tuple(self.window))
        object.__setattr__(self, "window_curve", tuple(map(tuple, self.window_curve)))
        object.__setattr__(self, "times", tuple(self.times))
        object.__setattr__(self, "coordinates", tuple(self.coordinates))

    def time_of(self, frame: int) -> float:
        """Return a frame's time in seconds, or NaN if it is not known."""
        if frame < len(self.times):
            return self.times[frame]
        *_, before, last = math.nan, math.nan, *self.times
        return last + (frame + 1 - len(self.times)) * (last - before)

    @property
    def upright_axes(self) -> NDArray[np.float64]:
        """Three rows: the directions in the world that count as right, anterior and superior."""
        return _axes_of(self.front or _USUAL_FRONTS[self.up], self.up).copy()


@cache  # every repaint of a slice asks several times
def _axes_of(*front_and_up: Axis) -> NDArray[np.float64]:
    front, up = (np.eye(3)["xyz".index(axis[-1])] * (-1 if axis[0] == "-" else 1) for axis in front_and_up)
    return np.asarray(np.array([np.cross(front, up), front, up]) + 0.0)


@dataclass(frozen=True)
class Origin:
    """The arguments with which `load` gives a volume again.

    Attributes:
        path: The file, folder, pattern or URL.
        select: Which of its volumes it is.
        options: The other keyword arguments, as JSON values.
        files: All files that are read. A Zarr folder counts as one.
    """

    path: Path | Url
    select: str | int | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    files: tuple[Path, ...] = field(default=(), compare=False, repr=False)
