"""Keyframe animation: interpolating the camera and all other fields between scenes."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.mistakes import explains_mistakes
from volview.movies.sequence import SceneSequence, with_fixed_windows
from volview.scene.camera import Camera
from volview.scene.curves import evaluated, finish_curve
from volview.scene.layer import Layer
from volview.scene.model import Part
from volview.scene.regions import Box, Plane
from volview.scene.scene import Scene
from volview.scene.transfer import MAX_FINISH_POINTS, TransferFunction
from volview.volume import Volume

FRAMES_BETWEEN = 50
_NOT_INTERPOLATED = (
    "camera",
    "transform",
    "cuts",
    "masks",
    "hidden",
    "names",
    "annotations",
    "markups",
    "axes",
    "oblique",
)
_DIRECTIONS = ("normal", "toward")
Points = NDArray[np.float64]


@explains_mistakes
def keyframes(scenes: Iterable[Scene], frames: int | None = None, *, aspect: float = 1.0) -> SceneSequence:
    """Return the scenes of a movie that passes through key scenes at even intervals.

    The camera orbits along a smooth path. Numbers, colours, transfer functions, planes and crop boxes are interpolated.
    What cannot be, such as the mode, changes half way between two keys.

    Args:
        scenes: Two or more key scenes, in order.
        frames: The number of frames in the whole movie. By default there are 50 from each key to the next.
        aspect: The movie's width over its height, which frames any key that has no camera.

    Returns:
        A sequence with a scene for each frame, for `save_movie`.
    """
    seen: list[Volume] = []
    keys = [with_fixed_windows(_sharing_volumes(scene, seen)) for scene in scenes]
    if any(key.background for key in keys):  # so that one that is not given can fade to it
        keys = [key.replace(background=key.background_in_use()) for key in keys]
    if len(keys) < 2:
        raise VolviewError("keyframes need two scenes or more")
    count = FRAMES_BETWEEN * (len(keys) - 1) + 1 if frames is None else frames
    camera_at = _camera_path([key.camera_for(aspect) for key in keys])
    corners = np.concatenate([each.corners() for key in keys for each in (*key.layers, *key.objects)])

    def scene_at(number: int) -> Scene:
        time = number * (len(keys) - 1) / max(count - 1, 1)
        before = min(int(time), len(keys) - 2)
        first, second, part = keys[before], keys[before + 1], time - before
        if first.lights != second.lights and part % 1:
            first, second = (key.replace(lights=key.lights_in_use()) for key in (first, second))
        scene: Scene = _interpolated(first, second, part * part * (3 - 2 * part), corners)
        return scene.replace(camera=camera_at(time))

    return SceneSequence(count, scene_at, keys)


def _sharing_volumes(scene: Scene, seen: list[Volume]) -> Scene:
    """Return the scene with each volume replaced by one already `seen` that was read from the same source.

    Scenes that were loaded one by one each hold their own copy of a file.
    """

    def shared(volume: Volume) -> Volume:
        twin = next((each for each in seen if each.origin and _source(each) == _source(volume)), None)
        seen.append(twin or volume)
        return seen[-1]

    return scene.replace(layers=[layer.replace(volume=shared(layer.volume)) for layer in scene.layers])


def _source(volume: Volume) -> object:
    if not (origin := volume.origin):
        return None
    return origin.path.resolve() if isinstance(origin.path, Path) else origin.path, origin.select, origin.options


def _camera_path(cameras: Sequence[Camera]) -> Callable[[float], Camera]:
    """Return a function from time, counted in keys, to the camera.

    Monotone cubic (PCHIP) interpolation of the orientation's quaternion, the target and the logarithm of the distance
    makes the camera orbit, start and end at rest, and neither stop at a key nor overshoot one.
    """
    from scipy.interpolate import PchipInterpolator
    from scipy.spatial.transform import Rotation

    start = cameras[0].axes
    turns = Rotation.from_matrix([camera.axes.T @ start for camera in cameras]).as_quat()
    for number in range(1, len(turns)):  # the shorter way round
        turns[number] *= -1 if turns[number] @ turns[number - 1] < 0 else 1
    rows = [
        [*turn, *camera.target, camera.fov, *np.log([camera.distance, camera.height_at_target])]
        for turn, camera in zip(turns, cameras, strict=True)
    ]
    curve = PchipInterpolator(np.arange(-1, len(rows) + 1), [rows[0], *rows, rows[-1]])

    def camera_at(time: float) -> Camera:
        if time % 1 == 0:
            return cameras[int(time)]
        turn, target, (fov,), sizes = np.split(curve(time), [4, 7, 8])
        (_, up, back), (distance, height) = start @ Rotation.from_quat(turn).as_matrix().T, np.exp(sizes)
        if not cameras[round(time)].height:
            distance, height = height / 2 / np.tan(np.radians(fov / 2)), None
        return Camera(position=target + back * distance, target=target, up=up, fov=fov, height=height)

    return camera_at


def _interpolated(first: Any, second: Any, part: float, corners: Points, name: str = "") -> Any:
    """Return the field `name` of a scene, the fraction `part` of the way from `first` to `second`.

    `corners` are world points that enclose all that is shown.
    """
    nearer = first if part < 0.5 else second
    if name in _NOT_INTERPOLATED or part in (0, 1) or np.ndarray in (type(first), type(second)) or first == second:
        return nearer
    if name in ("clip", "slice_planes"):
        first, second = _with_planes_of(first, second, corners), _with_planes_of(second, first, corners)
    elif name == "crop":
        first, second = first or _enclosing_box(corners, second), second or _enclosing_box(corners, first)
    if name in _DIRECTIONS:
        return _slerp(first, second, part)
    if name == "frame" and None not in (first, second):
        return round(first + (second - first) * part)
    if {type(first), type(second)} == {int, float} or (type(first) is type(second) is float):
        return first + (second - first) * part
    if type(first) is not type(second) or getattr(first, "volume", None) is not getattr(second, "volume", None):
        return nearer
    if isinstance(first, tuple) and len(first) == len(second):
        return tuple(_interpolated(*pair, part, corners) for pair in zip(first, second, strict=True))
    if isinstance(first, Layer):
        first, second = _with_finish_of(first, second), _with_finish_of(second, first)
    if isinstance(first, TransferFunction):
        first, second = _with_points_of(first, second), _with_points_of(second, first)
    if isinstance(first, Part):
        return nearer.replace(
            **{field: _interpolated(value, getattr(second, field), part, corners, field) for field, value in first}
        )
    return nearer


def _with_points_of(transfer: TransferFunction, other: TransferFunction) -> TransferFunction:
    """Return `transfer` with as many control points as `other`, so that the two can be interpolated.

    Functions that have as many already slide into each other. Others are resampled at the values of both, and so fade.
    """
    if len(transfer.points) != len(other.points):
        values = np.unique([point[0] for point in (*transfer.points, *other.points)])
        values = np.union1d(values, np.nextafter(values, -np.inf))  # which keeps steps
        transfer = transfer.replace(points=np.column_stack([values, transfer.rgba(values).clip(0, 1)]))
    if len(transfer.emission) != len(other.emission):
        values = np.unique([point[0] for point in (*transfer.emission, *other.emission)])
        transfer = transfer.replace(emission=np.column_stack([values, transfer.glow(values)]))
    return transfer


def _with_finish_of(layer: Layer, other: Layer) -> Layer:
    """Return `layer` with a finish of as many points as that of `other`. One without any has its own roughness."""
    if len(layer.transfer.finish) == len(other.transfer.finish):
        return layer
    values = np.unique([point[0] for point in (*layer.transfer.finish, *other.transfer.finish)])
    if len(values) > MAX_FINISH_POINTS:
        values = np.quantile(values, np.linspace(0, 1, MAX_FINISH_POINTS))
    finish = evaluated(finish_curve(layer.transfer, layer.roughness), values)
    return layer.replace(transfer=layer.transfer.replace(finish=finish))


def _with_planes_of(planes: tuple[Plane, ...], others: tuple[Plane, ...], corners: Points) -> tuple[Plane, ...]:
    """Return `planes` and the planes that only `others` has, moved to where they cut nothing, so that they slide in."""
    extra = others[len(planes) :]
    return *planes, *(plane.replace(point=corners[(corners @ plane.normal).argmin()]) for plane in extra)


def _enclosing_box(corners: Points, box: Box) -> Box:
    """Return a box with the axes of `box` that encloses the corners."""
    along = corners @ np.transpose(box.axes)
    return box.replace(center=(along.min(axis=0) + along.max(axis=0)) / 2 @ box.axes, size=np.ptp(along, axis=0))


def _slerp(first: Any, second: Any, part: float) -> Any:
    """Return the direction `first`, turned by the fraction `part` of the shortest rotation to `second`."""
    from scipy.spatial.transform import Rotation

    return (Rotation.align_vectors([second], [first])[0] ** part).apply(np.array(first, float))
