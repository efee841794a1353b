"""Gaussian cube files: orbitals, densities and potentials around a molecule."""

from pathlib import Path
from typing import BinaryIO

import numpy as np

from volview.errors import VolviewError
from volview.readers.axes import MAX_CHANNELS, Layout
from volview.readers.payload import Part, Payload
from volview.readers.placement import MILLIMETRES, affine_from
from volview.readers.source import Source
from volview.volume import About

BOHR_MM = 0.529177210544e-7
MAX_LINE_BYTES = 2**16


def find(path: Path) -> list[Source]:
    """Return a source for each orbital, or for each of the values at a point."""
    with path.open("rb") as file:
        for _ in range(2):  # of comments
            file.readline(MAX_LINE_BYTES)
        atoms, *origin = _numbers(file, 4, "the number of atoms and the origin")
        axes = np.array([_numbers(file, 4, "a number of voxels and their edge")[:4] for _ in range(3)])
        count = origin[3] if len(origin) > 3 else 1
        if not all(float(each).is_integer() for each in (atoms, count, *axes[:, 0])):
            raise VolviewError("it is no Gaussian cube: its counts are not whole numbers")
        for _ in range(abs(int(atoms))):
            _numbers(file, 4, "an atom")
        names = _orbitals(file) if atoms < 0 else []
        start = file.tell()
    # A negative count says that lengths are in ångströms. Some programs negate only the first.
    unit = MILLIMETRES["angstrom"] if (axes[:, 0] < 0).any() else BOHR_MM
    shape = [*(abs(int(size)) for size in axes[:, 0]), len(names) or int(count)]
    store = Payload([Part(path, start)], "text", np.dtype(np.float32), shape).store()
    layout = Layout("XYZC", store, affine_from(list(axes[:, 1:]), origin[:3], unit), About(path.stem, anatomical=False))
    return layout.sources(names or [f"value {n + 1}" for n in range(min(shape[3], MAX_CHANNELS))])


def _numbers(file: BinaryIO, least: int, what: str) -> list[float]:
    """Return the numbers on the next line, which must be at least `least`."""
    try:
        numbers = [float(word) for word in file.readline(MAX_LINE_BYTES).split()]
    except ValueError:
        numbers = []
    if len(numbers) < least:
        raise VolviewError(f"it is truncated, or no Gaussian cube: a line of its header does not give {what}")
    return numbers


def _orbitals(file: BinaryIO) -> list[str]:
    """Return the names of the orbitals, whose count and numbers may take several lines."""
    count, *numbers = _numbers(file, 1, "the orbitals")
    while len(numbers) < count <= MAX_CHANNELS:
        numbers += _numbers(file, 1, "the orbitals")
    if len(numbers) != count or not all(number.is_integer() for number in numbers):
        raise VolviewError("its number of atoms is negative, but no list of orbitals follows the atoms")
    return [f"orbital {number:.0f}" for number in numbers]
