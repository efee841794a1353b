"""Flying through a vessel or an airway: virtual endoscopy."""

from numpy.typing import ArrayLike

from volview.mistakes import explains_mistakes
from volview.movies.sequence import SceneSequence
from volview.scene.markups import Curve
from volview.scene.scene import Scene
from volview.vessels.endoscopy import camera_at, seen_from_inside
from volview.vessels.straightening import course_in

FLIGHT_FRAMES = 200


@explains_mistakes
def fly_through(
    scene: Scene, points: ArrayLike | Curve, frames: int = FLIGHT_FRAMES, *, keeps_look: bool = False
) -> SceneSequence:
    """Return the scenes of a movie in which the camera moves evenly along a curve and looks ahead.

    Args:
        scene: What is shown. Its markups are left out.
        points: A `Curve`, or world points `[n, 3]` in mm through which a spline is laid, as `centerline` returns.
        frames: The number of frames.
        keeps_look: Whether the scene keeps its look. Otherwise the first layer's values along the curve are clear
            and all others are a wall, lit from the camera, as through an endoscope.

    Returns:
        A sequence with a scene for each frame, for `save_movie`.
    """
    course = course_in(scene.reference_layer, points)
    inside = (scene if keeps_look else seen_from_inside(scene, course)).replace(markups=())
    step = course.length / max(frames - 1, 1)
    return SceneSequence(frames, lambda number: inside.replace(camera=camera_at(course, number * step)), [scene])
