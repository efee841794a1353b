"""Where a picture is taken from."""

from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from volview.scene.model import SHORTEST, Direction, Length, Part, Point


class Camera(Part):
    position: Point
    target: Point
    up: Direction = (0, 0, 1)
    fov: Annotated[float, Field(ge=1e-4, le=179)] = 30
    """The vertical angle of view, in degrees."""
    height: Length | None = None
    """Makes the camera orthographic, and the picture this tall."""

    @model_validator(mode="after")
    def _can_be_aimed(self) -> Self:
        if self.distance < SHORTEST:
            raise ValueError("position and target are the same point")
        if np.linalg.norm(np.cross(_unit(np.subtract(self.target, self.position)), _unit(self.up))) < 1e-9:
            raise ValueError("up is along the line of sight")
        return self

    @property
    def distance(self) -> float:
        return float(np.linalg.norm(np.subtract(self.target, self.position)))

    @property
    def axes(self) -> NDArray[np.float64]:
        """Rows: the unit vectors to the picture's right, to its top, and back toward the camera."""
        back = _unit(np.subtract(self.position, self.target))
        right = _unit(np.cross(self.up, back))
        return np.array([right, np.cross(back, right), back])

    @property
    def height_at_target(self) -> float:
        return self.height or float(2 * self.distance * np.tan(np.radians(self.fov / 2)))

    def through_pixel(self, size: tuple[int, int], pixel: tuple[float, float]) -> Self:
        """The camera whose axis goes through the centre of a (column, row), with its target at the same depth."""
        right, down = (np.add(pixel, 0.5) - np.divide(size, 2)) / size[1]
        moved = self.panned(right, -down).replace(up=self.axes[1])
        return moved if self.height else moved.replace(position=self.position)

    def orbited(self, azimuth: float, elevation: float = 0) -> Self:
        """Moved around the target by degrees: to its right around `up`, then upward, over the pole if need be."""
        turn = _rotation(_unit(self.up), azimuth)
        right = turn @ self.axes[0]
        away = _rotation(right, -elevation) @ turn @ np.subtract(self.position, self.target)
        top = _unit(np.cross(away, right))
        lean = top @ _unit(self.up)
        # `up` stays the axis of later orbits, except at the pole, where it cannot.
        up = top if abs(lean) < 1e-6 else np.multiply(self.up, np.sign(lean))
        return self.replace(position=self.target + away, up=up)

    def panned(self, right: float, up: float) -> Self:
        """Moved sideways, by fractions of the picture's height."""
        move = np.array([right, up]) @ self.axes[:2] * self.height_at_target
        return self.replace(position=self.position + move, target=self.target + move)

    def zoomed(self, factor: float) -> Self:
        """With what is at the target `factor` times as large."""
        if self.height:
            return self.replace(height=self.height / factor)
        return self.replace(position=self.target + np.subtract(self.position, self.target) / factor)


def _unit(vector: Point | NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(np.divide(vector, np.linalg.norm(vector)), float)


def _rotation(axis: NDArray[np.float64], degrees: float) -> NDArray[np.float64]:
    cross, angle = np.cross(np.eye(3), axis), np.radians(degrees)
    return np.asarray(np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross)
