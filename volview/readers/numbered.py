"""Files whose names differ in their numbers."""

import re
from collections.abc import Iterable
from pathlib import Path

NUMBER = re.compile(r"([0-9]+)")


def numbers(path: Path) -> list[int]:
    return [int(digits) for digits in NUMBER.findall(path.stem)]


def in_order(paths: Iterable[Path]) -> list[Path]:
    """Frame 2 comes before frame 10, with or without zeros in front."""
    return sorted(paths, key=lambda path: (numbers(path), path))
