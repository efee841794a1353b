"""A slice of a scene as a picture of its own."""

from numpy.typing import ArrayLike

from volview.choices import SlicePlane
from volview.fitting.slices import sliced
from volview.mistakes import explains_mistakes
from volview.scene.scene import Scene


@explains_mistakes
def slice_scene(
    scene: Scene,
    plane: SlicePlane,
    through: ArrayLike | None = None,
    *,
    aspect: float = 1.0,
    neurological: bool = False,
) -> Scene:
    """Return the scene as a slice, whose orthographic camera fits the reference layer beside any legend and bars.

    Args:
        scene: The scene to cut through. Its `oblique` turns the slice.
        plane: "axial", "coronal" or "sagittal".
        through: A world point in the slice, in mm. By default the scene's `crosshair`, or else the middle of the
            reference layer.
        aspect: The picture's width divided by its height.
        neurological: Whether the patient's right is on the right of the picture, instead of on its left.
    """
    scene = sliced(scene, plane, through, aspect=aspect, neurological=neurological)
    if not scene.annotations:
        return scene
    from volview.annotations.room import camera_beside_keys, usual_size  # here, as fonts are slow to import

    return scene.replace(camera=camera_beside_keys(scene, usual_size(aspect)))
