"""Parts of space: planes and boxes to clip by, shapes to cut with, and masks."""

import itertools
import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from volview.scene.camera import Camera
from volview.scene.fields import Doc
from volview.scene.model import Direction, FromArray, Length, Part, Point
from volview.volume import MAX_VOXELS, StreamedVoxels, Volume
from volview.volume.levels import scaling
from volview.volume.library_images import as_volume

MAX_PLANES = 16
MAX_CUTS = 256
MAX_LASSO_POINTS = 8192
FEW_VOXELS = 2**22
MASK_RIM = 3  # voxels, so that the edge of the part that is read is never met


def _orthonormal(axes: tuple[Point, Point, Point]) -> tuple[Point, Point, Point]:
    if not np.allclose(np.array(axes) @ np.transpose(axes), np.eye(3), atol=1e-3):
        raise ValueError("axes must be three unit vectors at right angles")
    return axes


Axes = Annotated[
    tuple[Direction, Direction, Direction],
    FromArray,
    AfterValidator(_orthonormal),
    Doc("The shape's own axes: three unit vectors at right angles."),
]
Lengths = Annotated[tuple[Length, Length, Length], FromArray]
_WORLD_AXES = ((1, 0, 0), (0, 1, 0), (0, 0, 1))
_KIND = Doc("Tells this shape from the others in a scene file.")


class Plane(Part):
    """A clipping plane, which keeps the side that its normal points to."""

    point: Annotated[Point, Doc("Any point in the plane.", "mm")]
    normal: Annotated[Direction, Doc("The direction toward the side that is kept.")]


Planes = Annotated[tuple[Plane, ...], Field(max_length=MAX_PLANES)]


class Box(Part):
    """An oriented box in the world, to crop or to cut with."""

    kind: Annotated[Literal["box"], _KIND] = "box"
    center: Annotated[Point, Doc("The centre of the box.", "mm")]
    size: Annotated[Lengths, Doc("The lengths of its edges, along its axes.", "mm")]
    axes: Axes = _WORLD_AXES

    def planes(self) -> list[Plane]:
        """Return the six planes that keep the inside of the box."""
        inward = [
            (side * np.array(axis), size) for axis, size in zip(self.axes, self.size, strict=True) for side in (1, -1)
        ]
        return [Plane(point=self.center - normal * size / 2, normal=normal) for normal, size in inward]


class Ellipsoid(Part):
    """An oriented ellipsoid in the world, to cut with."""

    kind: Annotated[Literal["ellipsoid"], _KIND] = "ellipsoid"
    center: Annotated[Point, Doc("The centre of the ellipsoid.", "mm")]
    radii: Annotated[Lengths, Doc("Its radii, along its axes.", "mm")]
    axes: Axes = _WORLD_AXES


_OnPicture = Annotated[float, Field(ge=-1e4, le=1e4)]


class Lasso(Part):
    """The part of space that a camera sees inside an outline on its picture."""

    kind: Annotated[Literal["lasso"], _KIND] = "lasso"
    camera: Annotated[Camera, Doc("The camera of the picture on which the outline was drawn.")]
    points: Annotated[
        tuple[Annotated[tuple[_OnPicture, _OnPicture], FromArray], ...],
        Field(min_length=3, max_length=MAX_LASSO_POINTS),
        FromArray,
        Doc("The corners of the outline, counted right and up from the picture's centre.", "picture heights"),
    ]

    @classmethod
    def from_pixels(cls, camera: Camera, size: tuple[int, int], pixels: Any) -> Self:
        """Return the lasso for an outline that was drawn on a picture.

        Args:
            camera: The picture's camera.
            size: The picture's width and height in pixels.
            pixels: The (column, row) points of the outline, counted from the top left corner.
        """
        return cls(camera=camera, points=(np.asarray(pixels, float) - np.divide(size, 2)) * (1, -1) / size[1])

    @model_validator(mode="after")
    def _has_an_inside(self) -> Self:
        if np.ptp(self.points, axis=0).min() < 1e-6:
            raise ValueError("the outline encloses nothing")
        return self

    def outline(self) -> NDArray[np.float64]:
        """Return the points in mm across the view, at a depth of 1 mm unless the camera is orthographic."""
        camera = self.camera
        return np.asarray(np.multiply(self.points, camera.height or camera.height_at_target / camera.distance))


class Cut(Part):
    """A shape that is erased from a layer, or that is all that is kept of it. The source file is never touched."""

    shape: Annotated[Box | Ellipsoid | Lasso, Field(discriminator="kind"), Doc("The shape, in the world.")]
    keeps: Annotated[bool, Doc("Whether the inside is kept and all else erased. Otherwise the inside is erased.")] = (
        False
    )
    is_draft: Annotated[
        bool, Doc("Whether the shape is still being dragged. A draft is quicker to change, but slower to draw.")
    ] = False


class Mask(Part):
    """Another volume, on any grid, that says which part of a layer is shown."""

    volume: Annotated[
        Volume, BeforeValidator(as_volume), Doc("The label map, or map of probabilities, that has an inside.")
    ]
    labels: Annotated[
        tuple[int, ...],
        FromArray,
        Doc("The values that count as inside. By default all above 0 do, or in a map of floats all above one half."),
    ] = ()
    keeps: Annotated[bool, Doc("Whether only the inside is shown. Otherwise the inside is hidden.")] = True
    frame: Annotated[
        Annotated[int, Field(ge=0)] | None,
        Doc("Which frame of the mask's volume is used. By default it follows the layer's."),
    ] = None

    def inside(self, affine: NDArray[np.float64], shape: Sequence[int]) -> tuple[NDArray[np.bool], NDArray[np.float64]]:
        """Return which of the mask's voxels are inside, for the part that covers a grid, and that part's affine.

        A streamed mask that is far finer than the grid is read from a coarser level.

        Args:
            affine: The matrix from the grid's voxel indices to the world.
            shape: The grid's size in voxels.
        """
        own = self.volume.voxels(self.frame or 0)
        voxels = StreamedVoxels.of(own, self.volume.spacing)
        corners = affine @ np.array([(*each, 1) for each in itertools.product(*((-2, size + 1) for size in shape))]).T
        most = min(max(8 * math.prod(shape), FEW_VOXELS), MAX_VOXELS // 2)
        for level in voxels.levels("mask") if voxels is own else voxels.own_levels:
            placed = self.volume.frame_affine(self.frame or 0) @ level.finest_from_level
            around = np.linalg.solve(placed, corners)[:3]
            start = (around.min(axis=1) - MASK_RIM).clip(0, np.subtract(level.shape, 1)).astype(int)
            stop = (around.max(axis=1) + MASK_RIM + 1).clip(start + 1, level.shape).astype(int)
            if math.prod((stop - start).tolist()) <= most:
                break
        return self.holds(voxels.real(level.read(start, stop))), placed @ scaling((1, 1, 1), start)

    def holds(self, values: NDArray[Any]) -> NDArray[np.bool]:
        """Return which of these values of the mask's volume count as inside."""
        if values.dtype.kind in "iu":  # in their own type, as floats would merge 64-bit labels
            limits = np.iinfo(values.dtype)
            labels = np.array([each for each in self.labels if limits.min <= each <= limits.max], values.dtype)
        else:
            labels = np.array(self.labels, float)
        return np.isin(values, labels) if self.labels else values > (0.5 if values.dtype.kind == "f" else 0)
