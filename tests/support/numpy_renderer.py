"""The marched modes as their definitions say, in float64 with tiny steps. It shares no code with the renderer."""

import numpy as np
from scipy.ndimage import map_coordinates

STEPS = 500


def reference(scene, size):
    """The raw picture of a scene with one finite layer, a window in grey, and no lights or only suns."""
    layer = scene.layers[0]
    voxels, to_voxel = layer.volume.to_numpy().astype(float), np.linalg.inv(layer.volume.affine)
    origins, directions = _rays(scene.camera, size)
    starts, velocities = origins @ to_voxel[:3, :3].T + to_voxel[:3, 3], directions @ to_voxel[:3, :3].T
    with np.errstate(divide="ignore"):
        walls = np.array([-0.5 - starts, np.array(voxels.shape) - 0.5 - starts]) / velocities
        enter, leave = walls.min(axis=0).max(axis=1).clip(0), walls.max(axis=0).min(axis=1)
        for plane in scene.clip:
            approach = directions @ plane.normal
            crossing = (plane.point - origins) @ plane.normal / approach
            enter = np.where(approach >= 0, np.maximum(enter, crossing), enter)
            leave = np.where(approach < 0, np.minimum(leave, crossing), leave)
    hits = enter < leave
    step = (leave[hits] - enter[hits])[:, None] / STEPS
    lengths = enter[hits, None] + step * (np.arange(STEPS) + 0.5)
    points = starts[hits, None] + lengths[..., None] * velocities[hits, None]

    def value_at(where):
        return map_coordinates(voxels, np.moveaxis(where, -1, 0), order=1, mode="nearest")

    def gradient_at(where):
        return (
            np.stack([value_at(where + axis) - value_at(where - axis) for axis in np.eye(3)], -1) / 2 @ to_voxel[:3, :3]
        )

    picture = np.zeros((len(hits), 4))
    picture[hits] = _reduced(scene, points, value_at(points), gradient_at, -directions[hits], step)
    return picture.reshape(size[1], size[0], 4)


def _rays(camera, size):
    ahead = _unit(np.subtract(camera.target, camera.position))
    right = _unit(np.cross(ahead, camera.up))
    rows, columns = np.indices(size[::-1]).reshape(2, -1, 1) + 0.5
    across = ((columns - size[0] / 2) * right + (size[1] / 2 - rows) * np.cross(right, ahead)) / size[1]
    if camera.height:
        return camera.position + across * camera.height, np.broadcast_to(ahead, across.shape)
    return np.broadcast_to(camera.position, across.shape), _unit(
        ahead + across * 2 * np.tan(np.radians(camera.fov) / 2)
    )


def _reduced(scene, points, values, gradient_at, to_eye, step):
    layer, transfer = scene.layers[0], scene.layers[0].transfer
    if reduce := {"mip": np.max, "minip": np.min, "xray": np.mean}.get(scene.mode):
        grey = np.interp(reduce(values, axis=1), layer.window, (0, 1))
        return np.column_stack([grey, grey, grey, np.ones_like(grey)])
    if scene.mode == "iso":
        crosses = np.diff(values < layer.level, axis=1)
        first = points[np.arange(len(points)), crosses.argmax(axis=1)]
        color = _shaded(scene, _curve(transfer.points, layer.level)[:3], gradient_at(first), to_eye)
        return np.column_stack([color, np.ones(len(color))]) * crosses.any(axis=1, keepdims=True)

    rgba = _curve(transfer.points, values)
    color, opacity = rgba[..., :3], rgba[..., 3]
    gradient = gradient_at(points) if scene.mode == "shaded" or transfer.gradient_opacity else None
    if transfer.gradient_opacity:
        opacity = opacity * _curve(transfer.gradient_opacity, np.linalg.norm(gradient, axis=-1))[..., 0]
    glow = color * _curve(transfer.emission, values) if transfer.emission else 0
    if scene.mode == "shaded":
        color = _shaded(scene, color, gradient, to_eye[:, None])
    through = np.cumprod((1 - np.minimum(opacity, 0.999)) ** (step / transfer.unit), axis=1)
    weights = -np.diff(through, axis=1, prepend=1)
    return np.column_stack([np.einsum("rs,rsc->rc", weights, color + glow), weights.sum(axis=1)])


def _shaded(scene, color, gradient, to_eye):
    layer, normal = scene.layers[0], _unit(gradient)
    normal = normal * np.sign(_inner(normal, to_eye))
    lit = color * layer.ambient
    for toward, light in [(_unit(sun.toward), sun.irradiance) for sun in scene.lights or ()] or [(to_eye, 1)]:
        facing = _inner(normal, toward).clip(0)
        highlight = _inner(normal, _unit(toward + to_eye)).clip(0) ** layer.shininess * (facing > 0)
        lit = lit + np.multiply(light, color * layer.diffuse * facing + layer.specular * highlight)
    return lit


def _curve(rows, values):
    at, *columns = np.transpose(rows)
    return np.stack([np.interp(values, at, column) for column in columns], axis=-1)


def _inner(a, b):
    return (a * b).sum(axis=-1, keepdims=True)


def _unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-300)
