"""Lengths, axes and times as the research formats state them, turned into an affine in millimetres, and seconds."""

import math
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from volview.volume.about import About, SpacingNote

RAS_FROM_LPS = (-1, -1, 1)
_UNITS = {
    1e-9: "pm picometer",
    1e-7: "å a angstrom ångström",
    1e-6: "nm nanometer",
    1e-3: "μm um micron micrometer",
    1.0: "mm millimeter",
    10.0: "cm centimeter",
    25.4: "in inch inche",
    1e3: "m meter",
    1e6: "km kilometer",
}
MILLIMETRES = {name: size for size, names in _UNITS.items() for name in names.split()}
_SECONDS = {
    name: size
    for size, names in {
        1e-6: "μs us usec microsecond",
        1e-3: "ms msec millisecond",
        1.0: "s sec second",
        60.0: "min minute",
        3600.0: "h hr hour",
        86400.0: "d day",
    }.items()
    for name in names.split()
}


def even_times(step: Any, unit: str, first: float = 0) -> tuple[float, ...]:
    """Return `About.times` for frames that are `step` apart, or none unless that is a length of time."""
    name = unicodedata.normalize("NFKC", unit).strip().lower()
    seconds = _SECONDS.get(name.removesuffix("s") if len(name) > 3 else name, math.nan)
    with suppress(TypeError, ValueError):
        if -math.inf < (start := first * seconds) < (second := (first + float(step)) * seconds) < math.inf:
            return start, second
    return ()


def millimetres(unit: str) -> float | None:
    """Return a unit of length in millimetres, or None for anything else, such as pixels."""
    name = unicodedata.normalize("NFKC", unit).strip().lower().replace("metre", "meter")
    return MILLIMETRES.get(name.removesuffix("s") if len(name) > 3 else name)


def affine_from(
    edges: Sequence[ArrayLike], origin: ArrayLike = (0, 0, 0), world_scale: ArrayLike = 1
) -> NDArray[np.float64]:
    """Return the affine with these steps along i, j and perhaps k. A lone slice is as thick as its pixels are wide.

    `world_scale` multiplies the world's coordinates, to convert units or LPS to RAS.
    """
    steps = [_three(edge) for edge in edges]
    affine = np.eye(4)
    with np.errstate(all="ignore"):  # `Volume` refuses what is not finite
        if len(steps) == 2:
            normal = np.cross(steps[0], steps[1])
            steps.append(normal / np.sqrt(np.linalg.norm(normal)))
        affine[:3] = (np.array([*steps, _three(origin)]) * world_scale).T
    return affine


def unoriented(name: str, spacing: Sequence[float | None] = ()) -> tuple[NDArray[np.float64], About]:
    """Return the affine and metadata of voxels without an anatomical orientation.

    `spacing` is in millimetres along x, y and z, with None where it is not known.
    """
    stated = [size if size and math.isfinite(size) and size > 0 else None for size in (*spacing, None, None, None)][:3]
    known = [size for size in stated if size]
    notes: tuple[str, ...] = ()
    if known and None in stated:
        missing = " and ".join(axis for axis, size in zip("xyz", stated, strict=True) if not size)
        notes = (SpacingNote(f"the file gives no spacing along {missing}, so {known[0]:g} mm is assumed"),)
    affine = np.diag([*(size or (known or [1.0])[0] for size in stated), 1.0])
    return affine, About(name=name, length_unit="mm" if known else "", anatomical=False, notes=notes)


def as_pages(about: About) -> About:
    """Mark a stack of pictures whose x runs to the right and y down, so that the axial view shows them as they are."""
    return replace(about, pages=True, front="-y")


def oriented(affine: NDArray[np.float64], orientation: int, columns: int, rows: int) -> NDArray[np.float64]:
    """Apply TIFF's and EXIF's Orientation, from 1 to 8, which says at which corner a picture's first pixel is shown."""
    if orientation not in range(2, 9):
        return affine
    flips = np.eye(4)
    for axis, size, flipped_in in ((0, columns, (2, 3, 7, 8)), (1, rows, (3, 4, 6, 7))):
        if orientation in flipped_in:
            flips[axis, axis], flips[axis, 3] = -1, size - 1
    turned = affine @ flips
    return turned[[1, 0, 2, 3]] if orientation > 4 else turned


def _three(vector: ArrayLike) -> NDArray[np.float64]:
    return np.append(np.asarray(vector, float), np.zeros(3))[:3]
