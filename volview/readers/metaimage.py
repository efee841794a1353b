"""MetaImage (.mha, .mhd), placed as ITK places it."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.readers.axes import Layout
from volview.readers.payload import AT_END, Encoding, Part, Payload
from volview.readers.placement import RAS_FROM_LPS, affine_from, millimetres
from volview.readers.source import Source
from volview.readers.text_header import Fields, data_files, lines
from volview.volume.about import About, Calibration

_INTEGERS = {"CHAR": 1, "SHORT": 2, "INT": 4, "LONG": 4, "LONG_LONG": 8}
TYPES = {
    **{f"MET_{name}": f"i{size}" for name, size in _INTEGERS.items()},
    **{f"MET_U{name}": f"u{size}" for name, size in _INTEGERS.items()},
    "MET_FLOAT": "f4",
    "MET_DOUBLE": "f8",
}
MODALITIES = {"MET_MOD_CT": "CT", "MET_MOD_MR": "MR", "MET_MOD_NM": "NM", "MET_MOD_US": "US"}
UNTURNED = "RAI"  # the letters name the side at which each axis starts


def find(path: Path) -> list[Source]:
    """Return the sources of a MetaImage file: one, or one for each channel."""
    fields, files, end = _header(path)
    sizes = fields.sizes("NDims", "DimSize")
    affine, about = _placement(fields, len(sizes), path.stem)
    dtype, encoding = _dtype(fields), _encoding(fields)
    axes, shape = ("XYZ" + "T" * len(sizes))[: len(sizes)][::-1], sizes[::-1]
    if (channels := fields.integer("ElementNumberOfChannels")) > 1:
        axes, shape = axes + axis_of_components(dtype, channels), [*shape, channels]
    skip = fields.integer("HeaderSize")
    parts = [
        Part(file, start, AT_END) if skip == AT_END else Part(file, skip or start)
        for file, start in ([(path, end)] if files is None else [(file, 0) for file in files])
    ]
    slope = next(iter(fields.numbers(float, 1, "ElementToIntensityFunctionSlope")), 1.0)
    intercept = sum(fields.numbers(float, 1, "ElementToIntensityFunctionOffset"))
    about = replace(about, calibration=Calibration(slope, intercept))
    return Layout(axes, Payload(parts, encoding, dtype, shape).store(), affine, about, (slope, intercept)).sources()


def axis_of_components(dtype: np.dtype[Any], count: int) -> str:
    """Return the letter of `Layout` for the components of ITK's pixels, which are colours, a vector or channels."""
    return "S" if dtype == np.uint8 and count in (3, 4) else "V" if dtype.kind == "f" and count == 3 else "C"


def _header(path: Path) -> tuple[Fields, list[Path] | None, int]:
    """Return the fields, the data files (None if the data is attached), and the offset at which the header ends."""
    fields, files = Fields(), None
    with path.open("rb") as file:
        header = lines(file)
        for line in header:
            name, equals, value = line.partition("=")
            if equals and not line.startswith(("#", "//")):
                fields.add(name, value)
            elif "\0" in line:
                raise VolviewError("this is not a MetaImage header, or it is damaged")
            where = fields.text("ElementDataFile")
            if where.upper() == "LOCAL":
                break
            if where and files is None:
                files = data_files(path, where, header)
        fields.required("ElementDataFile")
        if fields.text("ObjectType").lower() not in ("", "image"):
            raise VolviewError(f"it holds a MetaIO {fields.text('ObjectType')[:40]!r}, not an image")
        return fields, files, file.tell()


def _flag(fields: Fields, *names: str, default: bool = False) -> bool:
    text = fields.text(*names).lower()
    if text not in ("", "true", "t", "1", "false", "f", "0"):
        raise VolviewError(f"{names[0]!r} in the header should be True or False, not {text[:40]!r}")
    return text[0] in "t1" if text else default


def _encoding(fields: Fields) -> Encoding:
    if not _flag(fields, "BinaryData", default=True):
        return "text"
    return "zlib" if _flag(fields, "CompressedData") else "raw"


def _dtype(fields: Fields) -> np.dtype[Any]:
    name = fields.required("ElementType").upper().removesuffix("_ARRAY")
    if name not in TYPES:
        raise VolviewError(f"the ElementType {name[:40]!r} is not one that volview reads")
    return np.dtype((">" if _flag(fields, "BinaryDataByteOrderMSB", "ElementByteOrderMSB") else "<") + TYPES[name])


def _placement(fields: Fields, dimensions: int, name: str) -> tuple[NDArray[np.float64], About]:
    """Return the affine to RAS, and the metadata."""
    spacing = fields.numbers(float, dimensions, "ElementSpacing", "ElementSize")
    origin = fields.numbers(float, dimensions, "Offset", "Origin", "Position")
    matrix = fields.numbers(float, dimensions**2, "TransformMatrix", "Orientation", "Rotation")
    directions = np.reshape(matrix, (dimensions, dimensions)) if matrix else np.eye(dimensions)
    with np.errstate(all="ignore"):
        edges = (directions * np.reshape(spacing or 1, (-1, 1)))[:3]
    stated_unit = fields.text("DistanceUnits").strip("?")
    scale = millimetres(stated_unit) or 1
    affine = affine_from(list(edges), origin, np.multiply(RAS_FROM_LPS, scale))

    # ITK turns by the matrix alone, and VTK writes ??? where it knows nothing.
    letters = fields.text("AnatomicalOrientation").upper()[:3]
    named = bool(re.fullmatch("[RLAPSI]{3}", letters))
    anatomical = dimensions > 2 and ((named or not letters) if matrix else letters == UNTURNED)
    ignored = named and not matrix and letters != UNTURNED
    notes = (f"AnatomicalOrientation {letters} is ignored, as in ITK: there is no TransformMatrix",) if ignored else ()
    modality = MODALITIES.get(fields.text("Modality").upper(), "")
    unit = "mm" if spacing and (not stated_unit or millimetres(stated_unit)) else ""
    is_unplaced = not anatomical and np.array_equal(directions, np.eye(dimensions))
    return affine, About(
        name, modality=modality, length_unit=unit, anatomical=anatomical, pages=is_unplaced, notes=notes
    )
