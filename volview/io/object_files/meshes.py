"""STL and PLY, through trimesh. 3D Slicer and volview state their space in a comment."""

import io
import math
import re
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.files import read_text
from volview.io.object_files.contents import Contents, radius_among, space_in
from volview.scene.objects import Spheres, Triangles

_HEADER_BYTES = 2**20  # of a PLY file, which may have a comment for each label


def read(path: Path) -> Contents:
    """Return the triangles of all parts of a mesh, or spheres if it has only points."""
    kind = path.suffix.lower()[1:]
    data, header = {"stl": _stl, "ply": _ply}[kind](path)
    try:
        parts = trimesh.load_scene(
            io.BytesIO(data), kind, process=False, skip_materials=True, fix_texture=False
        ).geometry
    except ValueError as error:
        if "unexpected length" not in str(error):
            raise
        raise VolviewError("it is cut short, or its faces differ in their number of corners; save triangles") from error
    found = [each for each in parts.values() if len(getattr(each, "vertices", ()))]
    if not found:
        raise VolviewError("it holds no triangles and no points")
    points = np.concatenate([np.asarray(each.vertices) for each in found])
    starts = np.cumsum([0, *(len(each.vertices) for each in found)])
    faces = np.concatenate(
        [np.reshape(getattr(each, "faces", []), (-1, 3)) + start for each, start in zip(found, starts, strict=False)]
    )
    for name, count in ((b"vertex", len(points)), (b"face", len(faces))) if kind == "ply" else ():
        if (stated := re.search(rb"element +%s +(\d+)" % name, header)) and count < int(stated[1]):
            raise VolviewError(f"it is cut short: it has {count} of {int(stated[1])} {name.decode()} elements")
    fields: dict[str, Any] = {}
    if kind == "stl":
        points, faces = _merged(points, faces)
    elif all(each.visual.kind in ("vertex", "face") and len(each.visual.vertex_colors) for each in found):
        colors = np.concatenate([np.asarray(each.visual.vertex_colors, np.uint8) for each in found])
        fields["color"] = colors[0] if (colors == colors[0]).all() else colors
    space = space_in(header)
    if len(faces):
        return Contents(Triangles, points, {**fields, "faces": faces}, space, "LPS")
    return Contents(Spheres, points, {**fields, "radius": radius_among(points)}, space, "LPS")


def _stl(path: Path) -> tuple[bytes, bytes]:
    """Return a file's bytes as trimesh reads them, and its header. So does `_ply`."""
    data = path.read_bytes()
    count = int.from_bytes(data[80:84], "little")
    if len(data) == 84 + 50 * count:
        return data, data[:80]
    if b"\0" in data[:1000] and not data.startswith((b"\xff\xfe", b"\xfe\xff")):  # binary, and not UTF-16
        if len(data) < 84 + 50 * count:
            raise VolviewError(f"it is cut short, or no STL file: its header counts {count:,} triangles")
        return data[: 84 + 50 * count], data[:80]
    text = read_text(path).strip()
    if not re.search(r"(?i)^\s*endsolid", text[-1000:], re.MULTILINE):
        raise VolviewError("it is cut short, or no STL file: it does not end with endsolid")
    return text.encode(), text.partition("\n")[0].encode()


def _ply(path: Path) -> tuple[bytes, bytes]:
    data = path.read_bytes()
    if not re.search(rb"format +binary", data[:_HEADER_BYTES]):
        data = re.sub(r"\n\s*\n", "\n", read_text(path)).strip().encode()
    header, end, _ = data[:_HEADER_BYTES].partition(b"end_header")
    if not (end and header.startswith(b"ply")):
        raise VolviewError("it is cut short, or no PLY file: it has no header from ply to end_header")
    return header.decode("ascii", "ignore").encode() + data[len(header) :], header  # comments come in any encoding


def _merged(points: NDArray[Any], faces: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return a mesh in which equal corners are one vertex. trimesh's own way is slower, and rounds them."""
    order = np.argsort(points @ np.array([1, math.pi * 1e2, math.e * 1e4]))  # this brings equal points together
    ordered = points[order]
    is_new = np.r_[True, (ordered[1:] != ordered[:-1]).any(axis=1)]
    numbers = np.empty(len(points), np.int32)
    numbers[order] = is_new.cumsum() - 1
    return ordered[is_new], numbers[faces]
