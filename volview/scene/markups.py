"""Markups: the points, lines, regions and notes that are drawn over a scene's pictures, and their own measures."""

import math
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from volview.scene.colors import COLOR_FORMS, Rgb
from volview.scene.fields import Doc
from volview.scene.model import Direction, FromArray, Length, Part, Point
from volview.volume.paths import arc_lengths, spline_through

MAX_MARKUPS = 10_000
MAX_POINTS = 10_000
MAX_NAME = 1000
DEFAULT_COLOR = (1.0, 0.85, 0.2)
CIRCLE_CORNERS = 96

Points = NDArray[np.float64]
_KIND = Doc("Tells this markup from the others in a scene file.")


def _points(least: int, most: int, meaning: str) -> tuple[Any, ...]:
    return Field(min_length=least, max_length=most), FromArray, Doc(meaning, "mm")


class BaseMarkup(Part):
    """What all markups have."""

    name: Annotated[str, Field(max_length=MAX_NAME), Doc("The text that is written beside it.")] = ""
    color: Annotated[Rgb, Doc("Its sRGB colour.", accepts=COLOR_FORMS)] = DEFAULT_COLOR
    visible: Annotated[bool, Doc("Whether it is drawn.")] = True


class _Pointed(BaseMarkup):
    """A markup that is given by its points."""

    points: tuple[Point, ...]

    @property
    def handles(self) -> Points:
        """The world points `[n, 3]` by which it is dragged."""
        return np.array(self.points, float)

    def with_handle(self, number: int, point: ArrayLike) -> Self:
        """Return a copy in which one of the `handles` is at a world point."""
        points = self.handles
        points[number] = point
        return self.replace(points=points)

    def moved(self, offset: ArrayLike) -> Self:
        """Return a copy that is moved by a vector, in mm."""
        return self.replace(points=np.add(self.handles, offset))

    def path(self) -> Points:
        """Return the world points `[n, 3]` of the line that shows it. A closed line ends with its first point."""
        return self.handles


class Landmark(_Pointed):
    """One marked point."""

    kind: Annotated[Literal["point"], _KIND] = "point"
    points: Annotated[tuple[Point, ...], *_points(1, 1, "The point, in a list of one.")]


class Note(_Pointed):
    """Text at a point, which is its `name`."""

    kind: Annotated[Literal["text"], _KIND] = "text"
    points: Annotated[tuple[Point, ...], *_points(1, 1, "Where the text stands, in a list of one.")]


class Arrow(_Pointed):
    """An arrow, with its `name` at the tail."""

    kind: Annotated[Literal["arrow"], _KIND] = "arrow"
    points: Annotated[tuple[Point, ...], *_points(2, 2, "The tip and the tail.")]


class Ruler(_Pointed):
    """A straight line with its length."""

    kind: Annotated[Literal["ruler"], _KIND] = "ruler"
    points: Annotated[tuple[Point, ...], *_points(2, 2, "The two ends.")]

    @property
    def length(self) -> float:
        """The distance between the ends, in mm."""
        return math.dist(*self.points)


class Angle(_Pointed):
    """The angle between two lines from one vertex."""

    kind: Annotated[Literal["angle"], _KIND] = "angle"
    points: Annotated[tuple[Point, ...], *_points(3, 3, "A point on one arm, the vertex, and a point on the other.")]

    @property
    def degrees(self) -> float:
        """The angle, from 0 to 180 degrees. It is NaN if an arm has no length."""
        first, second = self.handles[[0, 2]] - self.handles[1]
        if not (first.any() and second.any()):
            return math.nan
        return math.degrees(math.atan2(np.linalg.norm(np.cross(first, second)), first @ second))


class Curve(_Pointed):
    """A line through points, such as a vessel's centre line."""

    kind: Annotated[Literal["curve"], _KIND] = "curve"
    points: Annotated[tuple[Point, ...], *_points(2, MAX_POINTS, "The points that it passes through, in order.")]
    is_smooth: Annotated[bool, Doc("Whether a cubic spline joins the points. Otherwise straight lines do.")] = True

    def path(self) -> Points:
        return spline_through(self.handles) if self.is_smooth else self.handles

    @property
    def length(self) -> float:
        """The length along the curve, in mm."""
        return float(arc_lengths(self.path())[-1])


class Polygon(_Pointed):
    """A closed outline in a plane. Corners that leave the plane that fits them best count as if they lay in it."""

    kind: Annotated[Literal["polygon"], _KIND] = "polygon"
    points: Annotated[tuple[Point, ...], *_points(3, MAX_POINTS, "The corners, in order.")]

    def path(self) -> Points:
        return self.handles[[*range(len(self.points)), 0]]

    @property
    def center(self) -> Point:
        """The mean of the corners, in mm."""
        x, y, z = self.handles.mean(axis=0).tolist()
        return x, y, z

    @property
    def normal(self) -> Point:
        """The unit normal of the plane that fits the corners best."""
        x, y, z = np.linalg.svd(self.handles - self.center, full_matrices=False)[2][2].tolist()
        return x, y, z

    @property
    def area(self) -> float:
        """The area inside, in mm². It is that of an outline that does not cross itself."""
        corners = self.path() - self.center
        return float(abs(np.cross(corners[:-1], corners[1:]).sum(axis=0) @ self.normal) / 2)


class _Round(BaseMarkup):
    """A markup that is given by a centre and a radius."""

    center: Annotated[Point, Doc("The centre.", "mm")]
    radius: Annotated[Length, Doc("The radius.", "mm")]

    @property
    def handles(self) -> Points:
        """The centre, by which it is moved. Its outline resizes it."""
        return np.array([self.center], float)

    def with_handle(self, number: int, point: ArrayLike) -> Self:
        """Return a copy whose centre is at a world point."""
        return self.replace(center=point)

    def moved(self, offset: ArrayLike) -> Self:
        """Return a copy that is moved by a vector, in mm."""
        return self.replace(center=np.add(self.center, offset))


class Circle(_Round):
    """A round region in a plane."""

    kind: Annotated[Literal["circle"], _KIND] = "circle"
    normal: Annotated[Direction, Doc("The normal of its plane.")] = (0, 0, 1)

    def path(self) -> Points:
        """Return the world points `[n, 3]` of its outline, which ends with its first point."""
        across = np.linalg.svd([self.normal])[2][1:]
        turns = np.linspace(0, 2 * np.pi, CIRCLE_CORNERS + 1)[:, None]
        return np.asarray(self.center + self.radius * (np.cos(turns) * across[0] + np.sin(turns) * across[1]))

    @property
    def area(self) -> float:
        """The area inside, in mm²."""
        return math.pi * self.radius**2


class Sphere(_Round):
    """A round region in space."""

    kind: Annotated[Literal["sphere"], _KIND] = "sphere"


Markup = Landmark | Note | Arrow | Ruler | Angle | Curve | Polygon | Circle | Sphere
Markups = Annotated[tuple[Annotated[Markup, Field(discriminator="kind")], ...], Field(max_length=MAX_MARKUPS)]


def place_of(markup: Markup) -> NDArray[np.float64]:
    """Return the world point at which slices show a markup best: an arrow's tip, an angle's vertex, or its middle."""
    points = markup.handles
    if isinstance(markup, Arrow | Angle | Curve):
        return np.asarray(points[0 if isinstance(markup, Arrow) else len(points) // 2])
    return np.asarray(points.mean(axis=0))
