"""Small triangles, spheres and tubes, and what parallel rays see of them, by brute force in float64."""

import itertools

import numpy as np
from scipy.optimize import brentq

import volview as vv


def square(z, color=(1, 1, 1), side=60, **fields):
    """Two triangles across the z axis."""
    corners = [(x * side / 2, y * side / 2, z) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    return vv.Triangles(vertices=corners, faces=[(0, 1, 2), (0, 2, 3)], color=color, **fields)


def scattered(seed, reach=10.0):
    """Objects of each kind that cross each other, with a colour for each point. Only the spheres are opaque."""
    random = np.random.default_rng(seed)

    def around(count, corners):
        return reach * (random.uniform(-0.8, 0.8, (count, 1, 3)) + random.normal(0, 0.2, (count, corners, 3)))

    def colors(count):
        return random.integers(40, 220, (count, 4), np.uint8)

    return [
        vv.Triangles(vertices=around(90, 3).reshape(-1, 3), faces=np.arange(270).reshape(-1, 3), color=colors(270)),
        vv.Spheres(centers=around(20, 1)[:, 0], radius=reach * random.uniform(0.03, 0.15, 20), color=colors(20)[:, :3]),
        vv.Tubes(lines=around(6, 3), radius=0.08 * reach, color=colors(6), opacity=0.8),
    ]


def seen_of(objects, camera, side):
    """Return the premultiplied RGBA `[side, side, 4]` of unlit objects, through an orthographic camera."""
    steps, (right, up, back) = ((np.arange(side) + 0.5) / side - 0.5) * camera.height, camera.axes
    picture = np.zeros((side, side, 4))
    for row, column in np.ndindex(side, side):
        origin, hits = camera.position + steps[column] * right - steps[row] * up, []
        for each in objects:
            crossings = {"triangles": _on_triangles, "spheres": _on_spheres, "tubes": _on_tubes}[each.kind]
            hits += [(t, *color[:3], color[3] * each.opacity) for t, color in crossings(each, origin, -back)]
        for _, *rgb, alpha in sorted(hits):
            picture[row, column] += (1 - picture[row, column, 3]) * alpha * np.array([*rgb, 1])
    return picture


def _on_triangles(mesh, origin, direction):
    a, b, c = mesh.vertices[mesh.faces].swapaxes(0, 1)
    matrices = np.stack([b - a, c - a, np.broadcast_to(-direction, a.shape)], axis=-1)
    u, v, t = np.linalg.solve(matrices, (origin - a)[..., None])[..., 0].T
    for n in np.flatnonzero((u >= 0) & (v >= 0) & (u + v <= 1)):
        yield t[n], np.array([1 - u[n] - v[n], u[n], v[n]]) @ mesh.colors()[mesh.faces[n]]


def _on_spheres(spheres, origin, direction):
    along = (spheres.centers - origin) @ direction
    half_chords2 = spheres.world_radii() ** 2 - ((spheres.centers - origin) ** 2).sum(axis=1) + along**2
    for n, sign in itertools.product(np.flatnonzero(half_chords2 > 0), (-1, 1)):
        yield along[n] + sign * np.sqrt(half_chords2[n]), spheres.colors()[n]


def _on_tubes(tubes, origin, direction):
    """A tube's surface is where the distance to its line equals its radius. Each has one colour."""
    for line, first in zip(tubes.lines, tubes.offsets, strict=False):

        def outside(t, starts=line[:-1], axes=np.diff(line, axis=0)):  # noqa: B008
            offsets = origin + np.multiply.outer(t, direction)[..., None, :] - starts
            shares = ((offsets * axes).sum(axis=-1) / (axes**2).sum(axis=-1)).clip(0, 1)
            return np.linalg.norm(offsets - shares[..., None] * axes, axis=-1).min(axis=-1) - tubes.radius

        depths = (line - origin) @ direction
        steps = np.linspace(depths.min() - 1.1 * tubes.radius, depths.max() + 1.1 * tubes.radius, 200)
        for n in np.flatnonzero(np.diff(outside(steps) > 0)):
            yield brentq(outside, steps[n], steps[n + 1]), tubes.colors()[first]
