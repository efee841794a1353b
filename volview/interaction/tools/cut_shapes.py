"""The outlines and handles of the scalpel's shapes, as the 3D view or a slice shows them."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from volview.interaction.overlay import TEXT
from volview.interaction.poses import Array
from volview.interaction.tools.handles import Handle, box_handles, edges
from volview.scene.camera import Camera
from volview.scene.regions import Box, Ellipsoid, Lasso

Shape = Box | Ellipsoid | Lasso
Plane = tuple[Array, Array]  # a point in a slice, and its normal
GRAZING = 0.2  # the cosine below which a lasso runs along a slice, and has no outline in it
_TURNS = np.linspace(0, 2 * np.pi, 65)
_CIRCLE = np.stack([np.cos(_TURNS), np.sin(_TURNS)], axis=1)


def outlines_of(shape: Shape, plane: Plane | None) -> list[Array]:
    """Return a shape's polylines in the world: its section by a slice, or without one its wireframe."""
    if isinstance(shape, Lasso):
        return list(_lasso_outline(shape, plane))
    centre, halves = np.array(shape.center), np.array(shape.axes) * np.c_[list(_as_box(shape).size)] / 2
    if isinstance(shape, Box):
        lines = np.array(list(edges(centre, halves)))
        return list(_box_section(lines, *plane) if plane else lines)
    if not plane:
        return [centre + _CIRCLE @ np.array(pair) for pair in itertools.combinations(halves, 2)]
    # In the ellipsoid's own frame it is a unit ball, whose section is a circle.
    normal = halves @ plane[1]
    height = (plane[0] - centre) @ plane[1] / np.linalg.norm(normal)
    circle = np.sqrt(max(1 - height**2, 0)) * _CIRCLE @ np.linalg.svd(normal[None])[2][1:]
    return [centre + (circle + height * normal / np.linalg.norm(normal)) @ halves] if abs(height) < 1 else []


def handles_of(shape: Shape, camera: Camera, plane: Plane | None) -> list[Handle]:
    """Return the handles that resize a shape, then the one that moves it. Their changes hold the new `shape`.

    A slice that misses the shape has none.
    """
    if not (outlines := outlines_of(shape, plane)):
        return []
    if isinstance(shape, Lasso):
        own, middle = shape.camera, (outlines[0].min(axis=0) + outlines[0].max(axis=0)) / 2

        def moved(point: Array) -> dict[str, Any]:
            there = own.replace(position=own.position + (point - middle), target=own.target + (point - middle))
            return {"shape": shape.replace(camera=there)}

        return [Handle(middle, TEXT, moved)]

    def fitted(box: Box) -> dict[str, Any]:
        return {
            "shape": box if isinstance(shape, Box) else shape.replace(center=box.center, radii=np.divide(box.size, 2))
        }

    return list(box_handles(_as_box(shape), camera, fitted))


def _as_box(shape: Box | Ellipsoid) -> Box:
    return (
        shape if isinstance(shape, Box) else Box(center=shape.center, size=np.multiply(shape.radii, 2), axes=shape.axes)
    )


def _box_section(lines: Array, point: Array, normal: Array) -> Iterator[Array]:
    heights = (lines - point) @ normal
    is_cut = (heights[:, 0] > 0) != (heights[:, 1] > 0)
    if is_cut.any():
        (first, second), (below, above) = lines[is_cut].swapaxes(0, 1), heights[is_cut].T
        corners = first + (second - first) * (below / (below - above))[:, None]
        order = np.argsort(np.arctan2(*np.linalg.svd(normal[None])[2][1:] @ (corners - corners.mean(axis=0)).T))
        yield corners[[*order, order[0]]]


def _lasso_outline(lasso: Lasso, plane: Plane | None) -> Iterator[Array]:
    """Yield the outline where the lasso crosses a slice, or else the plane through its camera's target."""
    camera, (right, up, back) = lasso.camera, lasso.camera.axes
    point, normal = plane or (np.array(camera.target), back)
    across = lasso.outline()[[*range(len(lasso.points)), 0]] @ [right, up]
    starts, rays = np.broadcast_arrays(
        *((camera.position + across, -back) if camera.height else (camera.position, across - back))
    )
    if (abs(slants := rays @ normal) > GRAZING).all():
        yield starts + rays * ((point - starts) @ normal / slants)[:, None]
