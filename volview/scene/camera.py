"""The camera, and the ways to move it."""

import math
from collections.abc import Sequence
from typing import Annotated, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, model_validator

from volview.errors import VolviewError
from volview.mistakes import explains_mistakes
from volview.scene.fields import Doc
from volview.scene.model import SHORTEST, Direction, Length, Part, Point

Vector = Sequence[float] | NDArray[np.float64]


class Camera(Part):
    """A perspective or orthographic camera, placed in the world."""

    position: Annotated[Point, Doc("Where the eye is.", "mm")]
    target: Annotated[Point, Doc("The point at the centre of the picture, around which the camera orbits.", "mm")]
    up: Annotated[Direction, Doc("A direction that points up in the picture. It is the axis of orbits.")] = (0, 0, 1)
    fov: Annotated[
        float,
        Field(ge=1e-4, le=179),
        Doc("The vertical field of view of a perspective camera.", "degrees", usual=(5, 120)),
    ] = 30
    height: Annotated[Length | None, Doc("Makes the camera orthographic, and the picture this tall.", "mm")] = None

    @model_validator(mode="after")
    def _can_be_aimed(self) -> Self:
        if self.distance < SHORTEST:
            raise ValueError("position and target are the same point")
        if math.hypot(*_cross(self._back, _unit(self.up))) < 1e-9:
            raise ValueError("up is along the line of sight")
        return self

    @property
    def distance(self) -> float:
        """The distance from the position to the target, in mm."""
        return math.dist(self.target, self.position)

    @property
    def axes(self) -> NDArray[np.float64]:
        """Three rows: the unit vectors to the picture's right, to its top, and back toward the camera."""
        back = self._back
        right = _unit(_cross(self.up, back))
        return np.array([right, _cross(back, right), back])

    @property
    def _back(self) -> list[float]:
        return _unit([eye - seen for eye, seen in zip(self.position, self.target, strict=True)])

    @property
    def height_at_target(self) -> float:
        """The height in mm that the picture spans at the depth of the target."""
        return self.height or float(2 * self.distance * np.tan(np.radians(self.fov / 2)))

    def project(self, points: ArrayLike, size: tuple[int, int]) -> NDArray[np.float64]:
        """Return the column and row `[..., 2]` at which world points appear, counted from the top left corner.

        Args:
            points: World points `[..., 3]` in mm. Those behind a perspective camera give NaN.
            size: The picture's width and height in pixels.
        """
        seen = (np.asarray(points, float) - self.target) @ self.axes.T
        shrink = np.ones_like(seen[..., 2:]) if self.height else 1 - seen[..., 2:] / self.distance
        scale = size[1] / (self.height_at_target * np.where(shrink > 1e-6, shrink, np.nan))
        return np.asarray(np.divide(size, 2) + seen[..., :2] * (1, -1) * scale)

    def through_pixel(self, size: tuple[int, int], pixel: tuple[float, float]) -> Self:
        """Return the camera whose axis goes through a pixel's centre, with its target at the same depth.

        Args:
            size: The picture's width and height in pixels.
            pixel: The column and row, counted from the top left corner.
        """
        right, down = (np.add(pixel, 0.5) - np.divide(size, 2)) / size[1]
        moved = self.panned(right, -down).replace(up=self.axes[1])
        return moved if self.height else moved.replace(position=self.position)

    @explains_mistakes
    def orbited(self, azimuth: float, elevation: float = 0) -> Self:
        """Return the camera moved around its target.

        Args:
            azimuth: Degrees to the camera's right, around `up`.
            elevation: Degrees upward after that, over the pole if need be.
        """
        turn = rotation(_unit(self.up), azimuth)
        right = turn @ self.axes[0]
        away = rotation(right, -elevation) @ turn @ np.subtract(self.position, self.target)
        top = np.array(_unit(_cross(away, right)))
        lean = top @ _unit(self.up)
        # `up` stays the axis of later orbits, except at the pole, where it cannot.
        up = top if abs(lean) < 1e-6 else np.multiply(self.up, np.sign(lean))
        return self.replace(position=self.target + away, up=up)

    @explains_mistakes
    def panned(self, right: float, up: float) -> Self:
        """Return the camera and its target moved to the right and up, by fractions of the picture's height."""
        move = np.array([right, up]) @ self.axes[:2] * self.height_at_target
        return self.replace(position=self.position + move, target=self.target + move)

    @explains_mistakes
    def zoomed(self, factor: float) -> Self:
        """Return the camera in whose picture things at the target are `factor` times as large."""
        if not 0 < factor < np.inf:
            raise VolviewError(f"a zoom is a factor above zero, not {factor}")
        if self.height:
            return self.replace(height=self.height / factor)
        return self.replace(position=self.target + np.subtract(self.position, self.target) / factor)


def _unit(vector: Vector) -> list[float]:
    length = math.hypot(*vector)
    return [part / length for part in vector]


def _cross(a: Vector, b: Vector) -> list[float]:
    """Return the cross product. NumPy's takes twenty times as long, and every picture needs several."""
    return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]


def rotation(axis: Vector, degrees: float) -> NDArray[np.float64]:
    """Return the matrix that turns anticlockwise about a unit vector, as seen from its tip."""
    cross, angle = np.cross(np.eye(3), axis), np.radians(degrees)
    return np.asarray(np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross)
