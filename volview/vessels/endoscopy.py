"""The view from inside a vessel or an airway."""

import numpy as np

from volview.errors import VolviewError
from volview.modes import DEFAULT_MODE
from volview.scene.camera import Camera
from volview.scene.layer import Layer
from volview.scene.scene import Scene
from volview.scene.transfer import TransferFunction
from volview.vessels.lumen import Lumen
from volview.vessels.straightening import Course

FIELD_OF_VIEW = 90  # degrees
LOOK_AHEAD = 12  # voxels; looking that far along the curve steadies the camera
_WALL = 0.90, 0.58, 0.52
_EDGE = 0.08  # of the lumen's range, over which the wall becomes opaque


def camera_at(course: Course, distance: float) -> Camera:
    """Return the camera at a distance along a curve, which looks ahead."""
    eye, ahead = (course.world_point((0, 0, distance + by * course.step)) for by in (0, LOOK_AHEAD))
    return Camera(position=eye, target=ahead, up=course.frames[course.plane_at(distance), 1], fov=FIELD_OF_VIEW)


def seen_from_inside(scene: Scene, course: Course) -> Scene:
    """Return the scene with its first layer clear along a curve, and opaque where its values differ from those."""
    layer = scene.reference_layer
    if not isinstance(layer, Layer):
        raise VolviewError("flying through needs a scan as the first layer, whose values make the wall")
    lumen = Lumen.around(layer, course.points[np.linspace(0, len(course.points) - 1, 7).astype(int)[1:-1]])
    edge = _EDGE * (lumen.high - lumen.low)
    at = lumen.low - edge, lumen.low, lumen.high, lumen.high + edge
    wall = TransferFunction(
        points=[(value, *_WALL, opacity) for value, opacity in zip(at, (1, 0, 0, 1), strict=True)], unit=course.step
    )
    look = Layer(volume=layer.volume, frame=layer.frame, transform=layer.transform, transfer=wall, window=layer.window)
    # Labels of the lumen itself would blind the camera.
    others = [each for each in scene.layers[1:] if each.kind == "values"]
    look = look.replace(smooth=layer.smooth, ambient=0.12, diffuse=0.85, specular=0.25)
    return Scene(layers=[look, *others], mode=DEFAULT_MODE, annotations=scene.annotations)
