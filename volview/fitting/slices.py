"""Axial, coronal and sagittal slices, upright or turned. A slice is a scene like any other."""

import itertools

import numpy as np
from numpy.typing import ArrayLike, NDArray

from volview.choices import SLICE_PLANES, SlicePlane
from volview.errors import VolviewError
from volview.modes import MODES, SLICE_MODE
from volview.scene.camera import Camera, rotation
from volview.scene.oblique import Oblique
from volview.scene.regions import Plane
from volview.scene.scene import Scene

MARGIN = 1.02
Vectors = NDArray[np.float64]
# For each plane, the axis that is its normal, and the one that is up in its picture.
_NORMAL: dict[SlicePlane, int] = {"axial": 2, "coronal": 1, "sagittal": 0}
_UP: dict[SlicePlane, int] = {"axial": 1, "coronal": 2, "sagittal": 2}
# The end of the normal from which it is seen. Radiologists see the patient's right on the left, and neurologists on
# the right.
_SIDES: dict[SlicePlane, tuple[int, int]] = {"axial": (-1, 1), "coronal": (1, -1), "sagittal": (-1, -1)}


def slice_axes(scene: Scene) -> Vectors:
    """Return three rows: the normals of the scene's sagittal, coronal and axial slices."""
    if not scene.oblique:
        return scene.reference_layer.volume.about.upright_axes
    left, _, right = np.linalg.svd(scene.oblique.axes)  # those that were typed are only nearly at right angles
    return np.asarray(left @ right)


def slice_normal(scene: Scene, plane: SlicePlane) -> Vectors:
    """Return the unit normal along which a plane's slices are counted. Unturned, a world coordinate grows along it."""
    number = _NORMAL[plane]
    return np.asarray(
        slice_axes(scene)[number] * np.sign(scene.reference_layer.volume.about.upright_axes[number].sum())
    )


def slice_spacing(normal: Vectors, affine: Vectors) -> float:
    """Return the distance from a slice with a unit normal to the next, which is one voxel of a grid's affine."""
    lesser, rise = np.sort(abs(normal @ affine[:3, :3]))[1:]
    if lesser < 1e-5 * rise:  # these are the grid's own slices, however it is sheared
        return float(rise)
    return float(1 / abs(np.linalg.solve(affine[:3, :3], normal)).max())


def slice_direction(scene: Scene, plane: SlicePlane, *, neurological: bool = False) -> Camera:
    """Return the camera that faces a plane's slices, one unit from the origin and looking at it."""
    axes, number = slice_axes(scene), _NORMAL[plane]
    roll = rotation(axes[number], scene.oblique.rolls[number] if scene.oblique else 0)
    return Camera(position=axes[number] * _SIDES[plane][neurological], target=(0, 0, 0), up=roll @ axes[_UP[plane]])


def sliced(
    scene: Scene,
    plane: SlicePlane,
    through: ArrayLike | None = None,
    *,
    aspect: float = 1.0,
    neurological: bool = False,
) -> Scene:
    """Return the scene as a slice whose picture the reference layer fills. The arguments are those of `slice_scene`."""
    if plane not in SLICE_PLANES:
        raise VolviewError(f"there is no plane {plane!r}; choose from {', '.join(SLICE_PLANES)}")
    aimed = slice_direction(scene, plane, neurological=neurological)
    seen = scene.reference_layer.corners() @ aimed.axes.T
    centre, (width, height, depth) = seen.mean(axis=0), np.ptp(seen, axis=0)
    if (through := scene.crosshair if through is None else through) is not None:
        if np.shape(through) != (3,):
            raise VolviewError(f"a slice goes through a point of three world coordinates, not {through!r}")
        centre[2] = np.asarray(through, float) @ aimed.axes[2]
    target = centre @ aimed.axes
    camera = aimed.replace(
        position=target + aimed.axes[2] * 2 * depth, target=target, height=max(height, width / aspect) * MARGIN
    )
    return scene.replace(mode=SLICE_MODE, camera=camera)


def slice_planes_through(scene: Scene, point: ArrayLike) -> list[Plane]:
    """Return the planes of the axial, coronal and sagittal slices through a world point, for `Scene.slice_planes`."""
    return [Plane(point=point, normal=slice_direction(scene, plane).axes[2]) for plane in SLICE_PLANES]


def with_oblique(scene: Scene, oblique: Oblique | None) -> Scene:
    """Return the scene with its slices in another orientation. Those that it shows in 3D turn along."""
    turned = scene.replace(oblique=oblique)
    if not scene.slice_planes or turned.oblique == scene.oblique:
        return turned
    turn = slice_axes(scene).T @ slice_axes(turned)
    return turned.replace(slice_planes=[plane.replace(normal=plane.normal @ turn) for plane in scene.slice_planes])


def turned_in(scene: Scene, plane: SlicePlane, degrees: float, toward_eye: Vectors) -> Oblique:
    """Return the orientation in which the other slices are turned about a plane's normal, and its own picture is not.

    A positive angle is anticlockwise, as seen from the side of the plane that `toward_eye` points to.
    """
    axes, number = slice_axes(scene), _NORMAL[plane]
    rolls = np.array(scene.oblique.rolls if scene.oblique else (0, 0, 0), float)
    degrees *= np.sign(axes[number] @ toward_eye)
    rolls[number] -= degrees
    return Oblique(axes=axes @ rotation(axes[number], degrees).T, rolls=rolls)


def acquired_axes(affine: Vectors, upright: Vectors) -> Vectors:
    """Return the axes of a grid's own slices, each in the place of the nearest of the `upright` axes.

    Those of a sheared grid, as from a tilted gantry, keep the plane of its first two indices.
    """
    own = np.linalg.qr(affine[:3, :3])[0].T
    nearest = max(
        (own[[*order]] for order in itertools.permutations(range(3))), key=lambda a: abs(a @ upright.T).trace()
    )
    return np.asarray(nearest * np.copysign(1, (nearest * upright).sum(axis=1, keepdims=True)))


def has_sections(scene: Scene) -> bool:
    """Return whether a 3D view shows slices: on slice planes, or on the cut faces of a layer that shows the scan."""
    shown = [layer for layer in scene.layers if layer.visible]
    has_faces = any(
        layer.kind == "values"
        and layer.cut_face == "scan"
        and (scene.clip or scene.crop or layer.clip or layer.crop or layer.cuts)
        for layer in shown
    )
    return not MODES[scene.mode].is_projection and bool(has_faces or (scene.slice_planes and shown))
