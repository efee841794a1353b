"""AFNI's .HEAD and .BRIK. nibabel parses the attributes; the voxels go straight into their array."""

import io
import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from nibabel import brikhead
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.readers.axes import MAX_CHANNELS, Layout
from volview.readers.formats import BRIKS, beside, header_of, stem, suffix
from volview.readers.payload import Encoding, Part, Payload
from volview.readers.placement import RAS_FROM_LPS, affine_from, even_times
from volview.readers.source import Source
from volview.readers.store import Store
from volview.readers.text_header import whole_text
from volview.volume import About, Label

Attributes = dict[str, Any]
RGB = np.dtype([(color, "u1") for color in "rgb"])
TYPES: dict[int, Any] = {0: "u1", 1: "i2", 2: "i4", 3: "f4", 4: "f8", 5: "c8", 6: RGB}
BYTE_ORDERS = {"LSB_FIRST": "<", "MSB_FIRST": ">"}
TIME_UNITS = {77001: "ms", 77002: "s"}
ENCODINGS: dict[str, Encoding] = {".brik": "raw", ".brik.gz": "gzip", ".brik.bz2": "bzip2"}
_NEEDED = ("DATASET_RANK", "DATASET_DIMENSIONS", "BRICK_TYPES", "BYTEORDER_STRING")
# The history and the notes may name the patient, and are never parsed.
_USED = re.compile(r"DATASET_(RANK|DIM)|BRICK_(TYPES|FLOAT|LABS)|BYTEORDER|TAXIS_|IJK_TO|ORI[EG]|DELTA|\w+_LABEL_D?TAB")
_START = re.compile(r"^[ \t]*type\s*=\s*(\w+)-attribute\s+name\s*=\s*(\w+)\s+count\s*=\s*(\d+)", re.MULTILINE)


def find(path: Path) -> list[Source]:
    """Return one source whose frames are the sub-bricks, or a source for each if they are different things."""
    head = header_of(path) or path
    if suffix(head) in BRIKS:
        raise VolviewError(f"its header, {stem(path)}.HEAD, is missing")
    stated, name = _attributes(head), stem(head)
    if not (brik := path if path != head else beside(head, BRIKS)):
        raise VolviewError(f"its data file, {name}.BRIK, is missing")
    count = int(stated["DATASET_RANK"][1])
    types, factors = stated["BRICK_TYPES"], stated.get("BRICK_FLOAT_FACS", np.zeros(len(stated["BRICK_TYPES"])))
    if not count == len(types) == len(factors):
        raise VolviewError(f"it has {count} sub-bricks, but {len(types)} types and {len(factors)} scale factors")
    if unknown := {*types.tolist()} - {*TYPES}:
        raise VolviewError(f"its sub-bricks are of type {unknown.pop()}, which volview does not read")
    factors = np.where(factors == 0, 1.0, factors)
    dtypes = [np.dtype(TYPES[code]).newbyteorder(BYTE_ORDERS[stated["BYTEORDER_STRING"]]) for code in types]
    shape, titles = stated["DATASET_DIMENSIONS"][2::-1].tolist(), stated.get("BRICK_LABS", "").split("~")
    labels = _labels(stated)
    about = About(name, kind="labels" if labels else "scalar", labels=labels, times=_times(stated))
    axes, is_uniform = "ZYXS" if dtypes[0] == RGB else "ZYX", len({*dtypes}) == 1

    def store_of(dtype: np.dtype[Any], bricks: int, skip: int = 0) -> Store:
        sizes, dtype = ([bricks, *shape, 3], np.dtype("u1")) if dtype == RGB else ([bricks, *shape], dtype)
        part, encoding = Part(brik, skip=skip), ENCODINGS[suffix(brik)]
        store = Payload([part], encoding, dtype, sizes, has_footer=not is_uniform).store()
        return replace(store.converted(abs, "f4") if dtype.kind == "c" else store, files=(head, brik))

    if any(dtype.kind == "c" for dtype in dtypes):
        about = replace(about, notes=(f"{head.name} holds complex numbers; these are their magnitudes",))
    whole, affine = store_of(dtypes[0], count) if is_uniform else None, _affine(stated)
    is_series = "TAXIS_NUMS" in stated or len({re.sub(r"\d+", "", title) for title in titles}) == 1
    if whole and is_series:
        scaled, rescale = whole.rescaled(factors.reshape(-1, *[1] * len(axes)), 0)
        return Layout("T" + axes, scaled, affine, about, rescale).sources()
    if count > MAX_CHANNELS:
        raise VolviewError(f"{count:,} different sub-bricks are more than the limit of {MAX_CHANNELS:,}")
    sources, skip = [], 0
    for n, dtype in enumerate(dtypes):
        axes = "CZYXS" if dtype == RGB else "CZYX"
        layout = Layout(axes, whole or store_of(dtype, 1, skip), affine, about, (float(factors[n]), 0.0))
        title = "".join(titles[n : n + 1]) or f"#{n}"
        sources.append(layout.source(n if whole else 0, replace(about, name=title, times=())))
        skip += math.prod(shape) * dtype.itemsize
    return sources


def _attributes(head: Path) -> Attributes:
    """Return the attributes that are used, as strings and arrays."""
    text, stated = whole_text(head), {}
    starts = list(_START.finditer(text))
    for start, end in zip(starts, [*(each.start() for each in starts[1:]), len(text)], strict=False):
        kind, name, count = start.groups()
        if _USED.match(name):
            # nibabel takes a blank line, as an atlas's table has, for the end of an attribute.
            body = " ".join(text[start.end() : end].split())
            block = f"type = {kind}-attribute\nname = {name}\ncount = {count}\n{body}"
            value = brikhead.parse_AFNI_header(io.StringIO(block))[name]  # type: ignore[no-untyped-call]
            stated[name] = value if kind == "string" else np.atleast_1d(value)
            if not (body.endswith("~") if kind == "string" else len(stated[name]) == int(count)):
                raise VolviewError(f"it is truncated or damaged: its {name} is not whole")
    if missing := next((name for name in _NEEDED if name not in stated), None):
        raise VolviewError(f"it is truncated, or no AFNI header: it has no {missing}")
    return stated


def _affine(stated: Attributes) -> NDArray[np.float64]:
    """Return the true placement, which may be oblique. Old files state only the nearest one along the axes."""
    if "IJK_TO_DICOM_REAL" in stated:
        *edges, origin = stated["IJK_TO_DICOM_REAL"].reshape(3, 4).T
        return affine_from(edges, origin, RAS_FROM_LPS)
    along = np.eye(3)[stated["ORIENT_SPECIFIC"] // 2]
    return affine_from(list(along * stated["DELTA"][:, None]), stated["ORIGIN"] @ along, RAS_FROM_LPS)


def _times(stated: Attributes) -> tuple[float, ...]:
    if not {"TAXIS_NUMS", "TAXIS_FLOATS"} <= stated.keys():
        return ()
    first, step = stated["TAXIS_FLOATS"][:2].tolist()
    return even_times(step, TIME_UNITS.get(stated["TAXIS_NUMS"][2], ""), first)


def _labels(stated: Attributes) -> dict[int, Label]:
    """Return the names in a label table, or in an atlas's list of structures."""
    named = re.findall(r'"(\d+)" "([^"]*)"', stated.get("VALUE_LABEL_DTABLE", ""))
    for point in stated.get("ATLAS_LABEL_TABLE", "").split("<"):
        if {"VAL", "STRUCT"} <= (fields := dict(re.findall(r'(\w+)="([^"]*)"', point))).keys():
            named.append((fields["VAL"], fields["STRUCT"]))
    return {int(value): Label(name) for value, name in named if int(value)}
