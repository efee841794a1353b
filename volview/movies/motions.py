"""Turntables, slice sweeps and time series."""

from collections.abc import Iterable

import numpy as np

from volview.annotations.room import USUAL_HEIGHT, camera_beside_keys, free_margins, usual_size
from volview.choices import SlicePlane
from volview.errors import VolviewError
from volview.figures.sheets import unclipped
from volview.fitting.slices import sliced
from volview.fitting.template_fit import fitted_like
from volview.mistakes import explains_mistakes
from volview.modes import MODES
from volview.movies.sequence import SceneSequence, with_fixed_windows
from volview.scene.camera import Camera
from volview.scene.scene import Scene
from volview.volume import Volume
from volview.volume.statistics import statistics_of

TURN_FRAMES = 150
MOST_DEFAULT_SLICES = 1000
SAMPLED_FRAMES = 5  # of a time series, to choose its camera and look; each may be a file to read
TIME_FPS = 10


@explains_mistakes
def turntable(scene: Scene, frames: int = TURN_FRAMES, degrees: float = 360, *, aspect: float = 1.0) -> SceneSequence:
    """Return the scenes of a movie in which the camera orbits its target, around its up vector.

    The camera draws back until nothing leaves the picture during the turn, unless it is a close-up.

    Args:
        scene: What is shown. Its camera gives the first view.
        frames: The number of frames.
        degrees: The angle to turn by; a positive one moves the camera to its right. Whole turns loop without a repeated
            frame, and for any other angle the last frame is at `degrees`.
        aspect: The movie's width over its height.

    Returns:
        A sequence with a scene for each frame, for `save_movie`.
    """
    if not abs(degrees) < 1e9:
        raise VolviewError(f"a turntable turns by an angle in degrees, not {degrees}")
    start = scene.camera_for(aspect)
    turned = (scene.replace(camera=start.orbited(angle)) for angle in np.linspace(0, np.clip(degrees, -360, 360), 13))
    camera, pan = _enclosing_camera(scene, turned, aspect)
    steps = frames if degrees % 360 == 0 else max(frames - 1, 1)

    def scene_at(number: int) -> Scene:
        return scene.replace(camera=camera.orbited(degrees * number / steps).panned(pan, 0))

    return SceneSequence(frames, scene_at, [scene])


@explains_mistakes
def slice_sweep(
    scene: Scene,
    plane: SlicePlane = "axial",
    frames: int | None = None,
    *,
    aspect: float = 1.0,
    zoom: float = 1,
    neurological: bool = False,
) -> SceneSequence:
    """Return the scenes of a movie in which a slice moves evenly through the first layer, away from the viewer.

    Args:
        scene: What is sliced. Its `oblique` turns the slices, and its clipping planes and crop boxes are ignored.
        plane: `axial`, `coronal` or `sagittal`.
        frames: The number of slices. By default there is one through each plane of voxel centres, up to 1,000.
        aspect: The movie's width over its height.
        zoom: The magnification. At 1 the first layer fills the picture.
        neurological: Whether to show the patient's left on the left, instead of the radiological convention.

    Returns:
        A sequence with a scene for each frame, for `save_movie`.
    """
    layer = scene.reference_layer
    middle = sliced(unclipped(scene), plane, layer.corners().mean(axis=0), aspect=aspect, neurological=neurological)
    camera = camera_beside_keys(middle, usual_size(aspect)).zoomed(zoom)
    ahead = -camera.axes[2]
    depth = float(np.ptp(layer.corners() @ ahead))
    if frames is None:
        frames = int(np.clip(round(depth / abs(ahead @ layer.affine[:3, :3]).max()), 1, MOST_DEFAULT_SLICES))

    def scene_at(number: int) -> Scene:
        move = ahead * depth * ((number + 0.5) / frames - 0.5)
        return middle.replace(camera=camera.replace(position=camera.position + move, target=camera.target + move))

    return SceneSequence(frames, scene_at, [scene])


@explains_mistakes
def time_series(scene: Scene, frames: int | None = None, *, aspect: float = 1.0) -> SceneSequence:
    """Return the scenes of a movie that plays a 4D volume or a sequence of grids, with a fixed camera and window.

    Args:
        scene: What is shown. At least one of its volumes has several frames.
        frames: The number of frames in the movie, which are spread evenly over the volumes'. By default each is shown
            once.
        aspect: The movie's width over its height.

    Returns:
        A sequence with a scene for each frame, which `save_movie` plays at 10 frames a second by default.
    """
    count = max(layer.volume.frames for layer in scene.layers_or_stand_in)
    if count == 1:
        raise VolviewError("a time series needs a 4D volume, or the folder or pattern of a sequence of grids")
    still = with_fixed_windows(scene).replace(camera=scene.camera_for(aspect))
    camera, pan = _enclosing_camera(scene, map(still.at_frame, _sampled_frames(count)), aspect)
    still = still.replace(camera=camera.panned(pan, 0))
    shown = count if frames is None else frames
    return SceneSequence(shown, lambda number: still.at_frame(number * count // shown), [scene], TIME_FPS)


def brightest_frame(volume: Volume) -> int:
    """Return the brightest of a few sampled frames. A transfer function fitted to it saturates in none of them."""
    return max(_sampled_frames(volume.frames), key=lambda frame: statistics_of(volume, frame).percentile(99.9))


def _sampled_frames(count: int) -> list[int]:
    return sorted({round(frame) for frame in np.linspace(0, count - 1, SAMPLED_FRAMES)})


def _enclosing_camera(scene: Scene, others: Iterable[Scene], aspect: float) -> tuple[Camera, float]:
    """Return the scene's camera, drawn back until it frames what the others show. A close-up is left as it is.

    With it comes the pan to the right, in picture heights, that puts the subject between the legend and the bars.
    """
    camera = scene.camera_for(aspect)
    own = fitted_like(scene, aspect)
    if MODES[scene.mode].is_slice or camera.height_at_target < 0.99 * own.height_at_target:
        return camera, 0
    left, top, right, bottom = np.divide(free_margins(scene, usual_size(aspect)), USUAL_HEIGHT)
    share = 1 - 2 * max(top, bottom)  # of the height, which axes leave
    aspect = (aspect - left - right) / share
    fitted = [fitted_like(each, aspect) for each in (scene.replace(camera=camera), *others)]
    if np.allclose(camera.target, own.target, rtol=0, atol=1e-3 * own.height_at_target):  # not aimed by the user
        targets = np.array([each.target for each in fitted])
        move = (targets.min(axis=0) + targets.max(axis=0)) / 2 - camera.target
        camera = camera.replace(position=camera.position + move, target=camera.target + move)
    spread = 0 if camera.height else np.tan(np.radians(camera.fov / 2))

    def height_for(each: Camera) -> float:
        across, up, nearer = each.axes @ np.subtract(each.target, camera.target)
        return float(each.height_at_target + 2 * (max(abs(across) / aspect, abs(up)) + nearer * spread))

    zoom = min(share * camera.height_at_target / max(map(height_for, fitted)), 1)
    return camera.zoomed(zoom), float(right - left) / 2
