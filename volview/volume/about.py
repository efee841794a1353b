"""What a file says of a volume besides its voxels. Nothing here may identify a patient."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

Kind = Literal["scalar", "labels", "rgb", "fog", "fire", "level-set"]


def printable(name: str) -> str:
    """Without control characters, by which a file could break a list's lines or command a terminal."""
    return re.sub("[\x00-\x1f\x7f-\x9f]+", " ", name).strip()


@dataclass(frozen=True)
class Label:
    """One value of a segmentation."""

    name: str
    color: tuple[float, float, float] | None = None  # sRGB, 0 to 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", printable(self.name))


@dataclass(frozen=True)
class About:
    name: str = ""
    kind: Kind = "scalar"
    modality: str = ""  # DICOM's code: CT, MR, PT, ...
    units: str = ""  # of the values: HU, Bq/ml, SUV, ...
    length_unit: str = "mm"  # of the affine; empty where the file states none
    anatomical: bool = True  # whether +x, +y and +z are known to be right, anterior and superior
    up: Literal["y", "z"] = "z"
    window: tuple[float, float] | None = None  # the lowest and highest value that the file suggests showing
    inverted: bool = False  # whether low values are meant to be shown bright
    labels: Mapping[int, Label] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # what the reader did that the user should know

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", printable(self.name))


@dataclass(frozen=True)
class Origin:
    """The arguments with which `load` gives a volume again."""

    path: Path
    select: str | int | None = None
    options: Mapping[str, Any] = field(default_factory=dict)  # JSON values
