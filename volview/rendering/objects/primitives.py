"""An object's triangles, balls or segments, in the rows that `geometry/intersect.h` reads and their BVH's order."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from volview.rendering.objects.bvh import PADDING, build_bvh
from volview.rendering.objects.normals import corner_normals
from volview.scene.objects import AnyObject, Spheres, Triangles, Tubes

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]


class Primitives(NamedTuple):
    """An object's shape in its own coordinates, which count `size` in the world from its `centre`.

    Attributes:
        centre: The middle of its box, in the world.
        size: Half of the longest side of that box, in the world.
        reach: Half of each side, in its own coordinates.
        nodes: The BVH, in rows of four floats.
        rows: The primitives, in rows of four floats.
        points: The numbers `[primitive, corner]` of the object's points that give each primitive its colours.
    """

    centre: NDArray[np.float64]
    size: float
    reach: NDArray[np.float64]
    nodes: Floats
    rows: Floats
    points: NDArray[np.int32]


@dataclass(frozen=True)
class PrimitivesSpec:
    """The shape of an object. `source` is any object that has it."""

    shape_key: tuple[Any, ...]
    source: AnyObject = field(compare=False)

    def build(self) -> Primitives:
        source, box = self.source, self.source.corners()
        centre, half_sides = (box[0] + box[-1]) / 2, (box[-1] - box[0]) / 2
        size = float(half_sides.max()) or 1.0
        balls = np.zeros((len(source.own_points) + 1, 4), np.float32)  # the last stands for none
        balls[:-1, :3] = (source.world_points() - centre) / size
        balls[:-1, 3] = (source.world_radii() / size).clip(1e-12)
        if isinstance(source, Triangles):
            nodes, rows, points = _triangles(balls, source.faces)
        elif isinstance(source, Spheres):
            nodes, order = build_bvh(*_boxes(balls[:-1]))
            rows, points = balls[order], order[:, None]
        else:
            nodes, rows, points = _segments(balls, source)
        reach = half_sides / size + PADDING
        as_rows = nodes.view(np.float32).reshape(-1, 4)
        return Primitives(centre, size, reach, as_rows, rows.reshape(-1, 4), points.astype(np.int32, copy=False))


def _boxes(balls: Floats) -> tuple[Floats, Floats]:
    by_axis = np.ascontiguousarray(balls.T)
    return by_axis[:3] - by_axis[3], by_axis[:3] + by_axis[3]


def _triangles(vertices: Floats, faces: NDArray[Any]) -> tuple[NDArray[np.void], Floats, Indices]:
    """Each has a row for each corner: its position, and the bits of its normal."""
    by_corner = np.ascontiguousarray(faces.T, np.intp)
    corners = np.ascontiguousarray(vertices.T[:3]).take(by_corner, axis=1)
    nodes, order = build_bvh(corners.min(axis=1), corners.max(axis=1))
    points = faces.take(order, axis=0)
    rows = vertices.take(points, axis=0)
    rows.view(np.int32)[..., 3] = corner_normals(corners, by_corner).take(order, axis=1).T
    return nodes, rows, points


def _segments(balls: Floats, tubes: Tubes) -> tuple[NDArray[np.void], Floats, Indices]:
    """Each has four balls: its two ends, and around those the far ends of its neighbours."""
    starts = tubes.segments()
    lines = np.repeat(np.arange(len(tubes.offsets) - 1), np.diff(tubes.offsets))[starts]
    # A repeated point would part two neighbours. The first segment stays, for a line that has no length at all.
    whole = balls.view("V16")[:, 0]
    is_kept = (whole[:-1] != whole[1:])[starts] | (np.diff(lines, prepend=-1) != 0)
    starts, lines = starts[is_kept], lines[is_kept]
    before = np.where(np.diff(lines, prepend=-1) == 0, np.roll(starts, 1), -1)
    after = np.where(np.diff(lines, append=-1) == 0, np.roll(starts, -1) + 1, -1)
    low, high = _boxes(balls)
    nodes, order = build_bvh(
        np.minimum(low[:, :-1], low[:, 1:]).take(starts, axis=1),
        np.maximum(high[:, :-1], high[:, 1:]).take(starts, axis=1),
    )
    points = np.stack([before, starts, starts + 1, after], axis=1).take(order, axis=0)
    return nodes, balls.take(points, axis=0), points[:, 1:3]
