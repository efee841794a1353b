"""Wavefront OBJ. trimesh is not used, as it renumbers vertices and misplaces indices that count backward."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np

from volview.errors import VolviewError
from volview.files import read_text
from volview.io.object_files.contents import Contents, radius_among, space_in
from volview.scene.objects import Spheres, Triangles, Tubes

_HEADER_CHARACTERS = 2**16
_FEWEST = {"v": 3, "f": 3, "l": 2}  # numbers in a vertex, a face and a line


def read(path: Path) -> Contents:
    """Return the triangles of all parts, or else their lines as tubes, or else the vertices as spheres."""
    text = read_text(path)
    vertices, faces, lines = _elements(text)
    if not vertices:
        raise VolviewError("it holds no triangles and no points")
    points, space = np.array([each[:3] for each in vertices]), space_in(text[:_HEADER_CHARACTERS].encode())
    order = np.concatenate(lines) if lines and not faces else slice(None)
    fields: dict[str, Any] = {}
    if all(len(each) >= 6 for each in vertices):
        colors = np.array([each[3:6] for each in vertices])[order]
        fields["color"] = colors / 255 if colors.max() > 1 else colors
    if faces:
        notes = ["its lines are left out, as it has faces too"] if lines else []
        return Contents(Triangles, points, {**fields, "faces": faces}, space, "LPS", notes)
    if lines:
        fields |= {"offsets": np.cumsum([0, *map(len, lines)]), "radius": radius_among(points) / 2}
        return Contents(Tubes, points[order], fields, space, "LPS")
    return Contents(Spheres, points, {**fields, "radius": radius_among(points)}, space, "LPS")


def _elements(text: str) -> tuple[list[list[float]], list[tuple[int, ...]], list[list[int]]]:
    """Return the vertices, the triangles and the lines. Polygons become fans, and indices count from 0."""
    vertices, faces, lines = list[list[float]](), list[tuple[int, ...]](), list[list[int]]()
    for number, line in enumerate(text.replace("\\\n", " ").splitlines(), 1):
        key, *words = line.partition("#")[0].split() or [""]
        if key not in _FEWEST:
            continue
        try:
            if len(words) < _FEWEST[key]:
                raise ValueError
            if key == "v":
                vertices.append([*map(float, words)])
                continue
            given = [int(word.partition("/")[0]) for word in words]
        except ValueError:
            raise VolviewError(
                f"line {number}: {key} needs {_FEWEST[key]} numbers or more, not {line[:60]!r}"
            ) from None
        indices = [each + len(vertices) if each < 0 else each - 1 for each in given]
        if min(indices) < 0 or max(indices) >= len(vertices):
            raise VolviewError(f"line {number}: it names a vertex that is not among the {len(vertices)} before it")
        if key == "f":
            faces += [(indices[0], *edge) for edge in itertools.pairwise(indices[1:])]
        else:
            lines.append(indices)
    return vertices, faces, lines
