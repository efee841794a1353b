"""Bare arrays, placed by what the user states of them or by the volume beside which they are given."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from volview.errors import VolviewError
from volview.readers.axes import Layout
from volview.readers.in_memory.stores import store_of
from volview.readers.placement import as_pages, even_times, millimetres
from volview.volume import About, Volume
from volview.volume.volume import checked_affine, checked_array

_NO_UNIT = ("", "px", "pixel", "pixels", "voxel", "voxels")
_OF_PLACEMENT = ("length_unit", "anatomical", "up", "front", "pages", "coordinates")


def volumes_of(
    array: Any,
    affine: ArrayLike | None = None,
    about: About | None = None,
    spacing: float | Sequence[float] | None = None,
    axes: str | None = None,
    unit: str | None = None,
) -> list[Volume]:
    """Return a volume for each channel of an array. The arguments are those of `Volume`."""
    array = checked_array(array)
    letters = _letters(axes, array.shape)
    in_space = "".join(letter for letter in letters if letter in "XYZ")
    if affine is not None and spacing is not None:
        raise VolviewError("the affine states the spacing; give only one of them")
    if affine is not None and not "XYZ".startswith(in_space):
        raise VolviewError(f"an affine maps x, y and z in that order; transpose the array, whose axes are {axes!r}")
    steps, scale = _steps(spacing, letters), _millimetres(unit)
    has_unit = bool(scale) if unit is not None else affine is not None or spacing is not None
    given, about = about, about or About(anatomical=affine is not None)
    if unit is not None or not given:
        about = replace(about, length_unit="mm" if has_unit else "")
    if affine is None:
        finest = min(steps.get(letter, 1.0) for letter in in_space)
        affine = np.diag([*(steps.get(letter, finest) for letter in "XYZ"), 1.0])
        if in_space.endswith("YX") and not given:  # rows run downward, as in a TIFF file and in `imshow`
            about = as_pages(about)
    if "T" in steps:
        about = replace(about, times=even_times(steps["T"], "s"))
    return _loaded(array, letters, np.diag([*[scale or 1.0] * 3, 1.0]) @ checked_affine(affine), about)


def on_grid_of(array: Any, volume: Volume, affine: NDArray[np.float64]) -> Volume:
    """Return a bare array as a volume with the voxels of another, which `affine` places.

    Its axes are in the order of `volume.axes`, or in the reverse if only that fits. It may lack channels and time.
    """
    array = checked_array(array)
    letters = volume.axes.upper() + "T" * ("t" not in volume.axes)
    for letter in "SVCTZ":
        letters = letters.replace(letter, "") if len(letters) > array.ndim else letters
    sizes = dict(zip("XYZ", volume.shape, strict=True))

    def fits(order: str) -> bool:
        own = dict(zip(order, array.shape, strict=False))
        return all(own.get(letter, 1) == size for letter, size in sizes.items())

    letters = letters[::-1] if fits(letters[::-1]) and not fits(letters) else letters
    is_placed = volume.origin or volume.about.anatomical or affine[:3, 3].any()
    if len(letters) != array.ndim or (is_placed and not fits(letters)):
        wanted = tuple(sizes[letter] for letter in volume.axes.upper() if letter in sizes)
        raise VolviewError(
            f"an array of shape {array.shape} has no place beside a volume of shape {wanted}; "
            "give it one with vv.Volume(array, affine)"
        )
    about = About(**{name: getattr(volume.about, name) for name in _OF_PLACEMENT})
    first, *others = _loaded(array, letters, affine, about)
    return first.with_channels(others)


def _loaded(array: Any, letters: str, affine: NDArray[np.float64], about: About) -> list[Volume]:
    # A plane lies along i and j, whichever of the world's axes those are.
    present = [letter for letter in "XYZ" if letter in letters]
    order = ["XYZ".index(letter) for letter in (*present, *(each for each in "XYZ" if each not in present))]
    own = letters.translate(str.maketrans("".join(present), "XYZ"[: len(present)]))
    layout = Layout(own, store_of(array), affine[:, [*order, 3]], about, channels=() if "C" in own else None)
    return [source.load() for source in layout.sources()]


def _letters(axes: str | None, shape: Sequence[int]) -> str:
    """Return the letters of `Layout` for the axes as the user names them."""
    if axes is None and not 2 <= len(shape) <= 4:
        raise VolviewError(f'an array of shape {tuple(shape)} needs its axes named, as in axes="tczyx"')
    letters = "XYZT"[: len(shape)] if axes is None else axes.upper() if isinstance(axes, str) else "?"
    if {*letters} - {*"XYZTCS"} or len({*letters}) < len(letters) or len({*letters} & {*"XYZ"}) < 2:
        raise VolviewError(
            f"axes must be two or three of x, y and z, and perhaps t (time), c (channels) and s (RGB), not {axes!r}"
        )
    if len(letters) != len(shape):
        raise VolviewError(f"axes {axes!r} names {len(letters)} axes, and the array's shape is {tuple(shape)}")
    if "S" in letters and shape[letters.index("S")] not in (3, 4):
        raise VolviewError(f"the axis s holds red, green and blue, and cannot be {shape[letters.index('S')]} long")
    return letters


def _steps(spacing: Any, letters: str) -> dict[str, float]:
    """Return the stated step along each axis, by its letter."""
    if spacing is None:
        return {}
    steps, in_space = np.asarray(spacing), [letter for letter in letters if letter in "XYZ"]
    steps = np.repeat(steps, len(in_space)) if steps.ndim == 0 else steps
    # A plane may be given its thickness too.
    orders = in_space, [letter for letter in letters if letter not in "CS"], letters, [*in_space, "Z"]
    order = next((each for each in orders if steps.shape == (len({*each}),) == (len(each),)), None)
    if not order or steps.dtype.kind not in "iuf" or not (np.isfinite(steps) & (steps > 0)).all():
        names = ", ".join(in_space).lower()
        raise VolviewError(f"the spacing must be a positive length for each of {names}, not {steps.tolist()!r}")
    stated = dict(zip(order, steps.astype(float).tolist(), strict=True))
    if stated.get("C", 1) != 1 or stated.get("S", 1) != 1:
        raise VolviewError(f"channels have no spacing; give 1 for their axis, or leave it out of {steps.tolist()!r}")
    return stated


def _millimetres(unit: Any) -> float | None:
    if unit is None or unit in _NO_UNIT:
        return None
    if not (isinstance(unit, str) and (scale := millimetres(unit))):
        raise VolviewError(f'unit must be a length such as "nm", "um", "mm" or "m", or "" for none, not {unit!r}')
    return scale
