"""Triangles, spheres and tubes, which are drawn among the volumes and are together called objects."""

import itertools
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field, PlainValidator, model_validator

from volview.scene.colors import as_color
from volview.scene.fields import Doc
from volview.scene.held_arrays import ObjectFile, facts_of, held, key_of, known
from volview.scene.layer import Layer, Transform
from volview.scene.model import SHORTEST, Fraction, FromArray, Part
from volview.scene.transfer import TransferFunction
from volview.volume import About, Volume

MAX_OBJECTS = 64
MAX_ROWS = 2**25  # of the vertices, faces, centres or points of one object
FARTHEST = 1e30
STAND_IN_VOXELS = 96  # along its longest side, which is also how many slices it has
_DISTINCT_COLORS = ("#3ba7f5", "#ff7f2a", "#4cd05a", "#f0508c", "#ffd92f", "#a57cf0", "#2ad5c8", "#e83a30")
Rgba = tuple[float, float, float, float]


def _numbers(given: Any, wanted: str, *shapes: tuple[int, ...]) -> NDArray[Any]:
    """Return an array of one of the `shapes`, in which 0 stands for any number of rows."""
    try:
        array = np.asarray(given)
    except ValueError:
        raise ValueError(f"give {wanted}; these rows differ in length") from None
    if array.dtype.kind not in "iuf":
        raise ValueError(f"give {wanted}, as numbers")
    if not array.size:
        raise ValueError("there are none")
    if array.shape not in shapes and not (array.ndim and (0, *array.shape[1:]) in shapes):
        raise ValueError(f"give {wanted}, not an array of shape {array.shape}")
    if array.ndim and len(array) > MAX_ROWS:
        raise ValueError(f"an object has at most {MAX_ROWS:,}, and these are {len(array):,}")
    return array


def _within(array: NDArray[Any], low: float, high: float, wanted: str) -> NDArray[Any]:
    """Return a held array, unless a value is out of range or is NaN."""
    facts = facts_of(array)
    if not (low <= facts.low.min() and facts.high.max() <= high):
        row = np.argwhere(~((array >= low) & (array <= high)))[0][0]
        raise ValueError(f"number {row} is {array[row].tolist()}, but {wanted}")
    return array


def _as_floats(array: NDArray[Any]) -> NDArray[Any]:
    return held(array, np.float32 if array.dtype == np.float32 else np.float64)


def _points(given: Any) -> NDArray[Any]:
    points = _as_floats(_numbers(given, "rows of x, y and z", (0, 3)))
    return _within(points, -FARTHEST, FARTHEST, "coordinates must be finite")


def _indices(array: NDArray[Any]) -> NDArray[Any]:
    if not known(array) or array.dtype != np.int32:
        if array.dtype.kind == "f" and (array != np.rint(array)).any():
            raise ValueError("indices must be whole numbers")
        if array.min() < 0 or array.max() > MAX_ROWS:
            raise ValueError(f"the index {array.min() if array.min() < 0 else array.max()} is out of range")
    return held(array, np.int32)


def _faces(given: Any) -> NDArray[Any]:
    return _indices(_numbers(given, "rows of three indices of vertices", (0, 3)))


def _offsets(given: Any) -> NDArray[Any]:
    offsets = _indices(_numbers(given, "a list of indices", (0,)))
    if offsets is not given and (offsets[0] or (np.diff(offsets) < 0).any()):
        raise ValueError("they must rise from 0")
    return offsets


def _radius(given: Any) -> float | NDArray[Any]:
    radii = _numbers(given, "one radius, or one for each", (), (0,))
    if radii.ndim:
        return _within(_as_floats(radii), SHORTEST, FARTHEST, "a radius must be above 0 and finite")
    if not SHORTEST <= float(radii) <= FARTHEST:
        raise ValueError(f"a radius must be above 0 and finite, not {given}")
    return float(radii)


def _color(given: Any) -> Rgba | NDArray[Any]:
    if isinstance(given, str) or (isinstance(given, tuple) and len(given) == 2 and isinstance(given[1], float)):
        return as_color(given)
    if isinstance(given, list | tuple) and given and isinstance(given[0], str):
        named = {name: as_color(name) for name in {*map(str, given)}}
        given = [named[str(name)] for name in given]
    colors = _numbers(given, "one RGB or RGBA colour, or a row for each", (3,), (4,), (0, 3), (0, 4))
    if colors.dtype == np.uint8:
        colors = colors / np.float32(255)
    if colors.shape[-1] == 3:
        colors = np.concatenate([colors, np.ones_like(colors[..., :1])], axis=-1)
    if colors.ndim == 2:
        return _within(held(colors, np.float32), 0, 1, "colours are from 0 to 1, or of the type uint8")
    if not ((colors >= 0) & (colors <= 1)).all():
        raise ValueError(f"red, green, blue and alpha are from 0 to 1, not {given}")
    red, green, blue, alpha = colors.astype(float).tolist()
    return red, green, blue, alpha


_ROWS = "an array `[n, 3]`"
_KIND = Doc("Tells this kind of object from the others in a scene file.")
Points = Annotated[np.ndarray, BeforeValidator(_points)]
Radius = Annotated[float | np.ndarray, PlainValidator(_radius)]


class BaseObject(Part):
    """The fields that triangles, spheres and tubes share.

    Arrays are copied once and are then read-only. Objects are equal if their arrays hold the same values.
    """

    POINTS: ClassVar[str]  # the field that holds the points
    SHAPE: ClassVar[tuple[str, ...]]  # the other fields that give the shape

    name: Annotated[str, Field(max_length=200), Doc("What the layer list and the legend call it.")] = ""
    color: Annotated[
        Rgba | np.ndarray,
        PlainValidator(_color),
        Doc(
            "The sRGB colour and alpha of all of it, or of each vertex, centre or point.",
            accepts="a colour, or an array `[n, 3]` or `[n, 4]` from 0 to 1 or of uint8",
        ),
    ] = (0.9, 0.8, 0.6, 1.0)
    opacity: Annotated[Fraction, Doc("How much each of its surfaces hides. It multiplies the colours' alpha.")] = 1
    visible: Annotated[bool, Doc("Whether it is drawn.", role="selection")] = True
    transform: Annotated[
        Transform | None,
        Doc("A 4 x 4 matrix that moves it in the world. Radii grow by its mean scale, and stay round.", role="data"),
    ] = None

    @property
    def own_points(self) -> NDArray[np.floating]:
        """The vertices, centres or points `[n, 3]`, before `transform`."""
        points: NDArray[np.floating] = getattr(self, self.POINTS)
        return points

    @property
    def file(self) -> ObjectFile | None:
        """The file that it was read from. Spheres at the vertices of a file's mesh have none."""
        file = facts_of(self.own_points).file
        return file if file and file.kind is type(self) else None

    def fields_beside_file(self) -> dict[str, Any]:
        """Return its fields that are not None, without the arrays that reading `file` gives again."""
        file = self.file
        read = [name for name, value in self if file and isinstance(value, np.ndarray) and facts_of(value).file == file]
        return {name: value for name, value in self if value is not None and name not in read}

    @property
    def main_color(self) -> tuple[float, float, float]:
        """The one sRGB colour that stands for it in a list."""
        colors = np.atleast_2d(self.color)
        red, green, blue = colors[:: len(colors) // 1000 + 1, :3].mean(axis=0).tolist()
        return red, green, blue

    @property
    def shape_key(self) -> tuple[Any, ...]:
        """What objects share that have the same shape in the same place, whatever their look."""
        return type(self), *(key_of(getattr(self, name)) for name in (self.POINTS, *self.SHAPE, "transform"))

    @property
    def color_key(self) -> Any:
        """What objects share that have the same `color`."""
        return key_of(self.color)

    @property
    def is_opaque(self) -> bool:
        """Whether nothing is seen through any part of it."""
        least = facts_of(self.color).low if isinstance(self.color, np.ndarray) else self.color
        return bool(self.opacity * least[3] == 1)

    def world_points(self) -> NDArray[np.float64]:
        """Return the vertices, centres or points `[n, 3]` in the world."""
        return self.placed(self.own_points)

    def placed(self, points: NDArray[Any]) -> NDArray[np.float64]:
        """Return where `transform` moves points `[..., 3]`."""
        if self.transform is None:
            return np.asarray(points, float)
        matrix = np.array(self.transform)
        return np.asarray(points @ matrix[:3, :3].T + matrix[:3, 3])

    def world_radii(self, rows: Any = slice(None)) -> NDArray[np.float64]:
        """Return the radius `[n]` in the world around each point, or around those of `rows`. It is 0 for triangles."""
        radii = np.broadcast_to(getattr(self, "radius", 0), len(self.own_points))[rows]
        return np.asarray(np.multiply(radii, self._scale, dtype=float))

    def colors(self) -> NDArray[np.float32]:
        """Return the sRGB colour and alpha `[n, 4]` of each point, without `opacity`."""
        return np.broadcast_to(np.asarray(self.color, np.float32), (len(self.own_points), 4))

    def corners(self) -> NDArray[np.float64]:
        """Return the eight corners `[8, 3]` of a box in the world that holds it. No array is read for this."""
        facts, radius = facts_of(self.own_points), getattr(self, "radius", 0)
        reach = self._scale * (facts_of(radius).high[0] if isinstance(radius, np.ndarray) else radius)
        moved = self.placed(np.array([*itertools.product(*zip(facts.low, facts.high, strict=True))]))
        return np.array([*itertools.product(*zip(moved.min(axis=0) - reach, moved.max(axis=0) + reach, strict=True))])

    @property
    def _scale(self) -> float:
        return 1.0 if self.transform is None else float(np.cbrt(abs(np.linalg.det(np.array(self.transform)[:3, :3]))))

    @model_validator(mode="after")
    def _has_one_for_each(self) -> Self:
        for name in ("color", "radius"):
            if isinstance(given := getattr(self, name, None), np.ndarray) and len(given) != len(self.own_points):
                wanted = f"one for each of the {len(self.own_points)} {self.POINTS}"
                raise ValueError(f"{name}: give one, or {wanted}, not {len(given)}")
        return self

    def _key(self) -> tuple[Any, ...]:
        return type(self), *(key_of(value) for _, value in self)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, BaseObject) and self._key() == other._key())

    def __hash__(self) -> int:
        return hash(self._key())

    def __reduce__(self) -> tuple[Any, ...]:
        files = {name: facts_of(value).file for name, value in self if isinstance(value, np.ndarray)}
        return _unpickled, (type(self), dict(self), files)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}, {self.POINTS}={len(self.own_points):,}>"

    __str__ = __repr__


def _unpickled(kind: type[BaseObject], fields: dict[str, Any], files: dict[str, ObjectFile | None]) -> BaseObject:
    made = kind(**fields)
    for name, file in files.items():
        facts_of(getattr(made, name)).file = file
    return made


class Triangles(BaseObject):
    """A mesh of triangles, such as a cortex or an implant. Both sides are drawn, and it need not be closed."""

    POINTS, SHAPE = "vertices", ("faces",)

    kind: Annotated[Literal["triangles"], _KIND] = "triangles"
    vertices: Annotated[Points, Doc("The corners of the triangles.", "mm", role="data", accepts=_ROWS)]
    faces: Annotated[
        np.ndarray,
        BeforeValidator(_faces),
        Doc("The three vertices of each triangle, counted from 0.", role="data", accepts=_ROWS),
    ]

    @model_validator(mode="after")
    def _has_its_vertices(self) -> Self:
        if (last := int(facts_of(self.faces).high.max())) >= len(self.vertices):
            raise ValueError(f"faces: there is no vertex {last}; the vertices are 0 to {len(self.vertices) - 1}")
        return self


class Spheres(BaseObject):
    """Solid balls, such as electrodes or the points of a cloud."""

    POINTS, SHAPE = "centers", ("radius",)

    kind: Annotated[Literal["spheres"], _KIND] = "spheres"
    centers: Annotated[Points, Doc("The centres of the spheres.", "mm", role="data", accepts=_ROWS)]
    radius: Annotated[Radius, Doc("The radius of all, or of each.", "mm", accepts="a number, or an array `[n]`")] = 1.0
    names: Annotated[
        tuple[str, ...], FromArray, Doc("A name for each, which slices write beside it.", role="data")
    ] = ()

    @model_validator(mode="after")
    def _has_its_names(self) -> Self:
        if len(self.names) not in (0, len(self.centers)):
            raise ValueError(f"names: give one for each of the {len(self.centers)} centers, not {len(self.names)}")
        return self


class Tubes(BaseObject):
    """Round tubes along lines, such as tracts or leads, with round joints and ends.

    `Tubes(lines=...)` takes a list of lines, each an array `[n, 3]`, and holds them as `points` and `offsets`. With it,
    `color` and `radius` may also have a row for each line.
    """

    POINTS, SHAPE = "points", ("offsets", "radius")

    kind: Annotated[Literal["tubes"], _KIND] = "tubes"
    points: Annotated[Points, Doc("The points of all lines, one line after another.", "mm", role="data", accepts=_ROWS)]
    offsets: Annotated[
        np.ndarray,
        BeforeValidator(_offsets),
        Doc(
            "Where each line starts in `points`, and last their number.", role="data", accepts="an array `[lines + 1]`"
        ),
    ]
    radius: Annotated[
        Radius, Doc("The radius of all, or at each point.", "mm", accepts="a number, or an array `[n]`")
    ] = 0.5

    if TYPE_CHECKING:

        def __init__(self, *, lines: Any = ..., **fields: Any) -> None: ...

    @property
    def lines(self) -> list[NDArray[np.floating]]:
        """The points `[n, 3]` of each line, before `transform`."""
        return np.split(self.points, self.offsets[1:-1])

    def segments(self) -> NDArray[np.intp]:
        """Return the index of each point that is joined to the next."""
        is_joined = np.ones(len(self.points), bool)
        is_joined[self.offsets[1:] - 1] = False
        return np.flatnonzero(is_joined)

    @model_validator(mode="before")
    @classmethod
    def _joined(cls, fields: Any) -> Any:
        if not (isinstance(fields, dict) and "lines" in fields):
            return fields
        fields = dict(fields)
        lines = fields.pop("lines")
        try:
            lengths = np.fromiter(map(len, lines), int)
            points = np.concatenate([line for line in lines if len(line)]) if lengths.any() else np.empty((0, 3))
        except (TypeError, ValueError):
            points = np.empty(0)
        if points.shape[1:] != (3,):
            raise ValueError("lines: give a list of lines, each with rows of x, y and z; put a single line in a list")
        if lengths.max(initial=0) < 2:
            raise ValueError("lines: there is none with two points or more")
        for name, checked in (("color", _color), ("radius", _radius)):
            given = checked(fields[name]) if name in fields else None
            if isinstance(given, np.ndarray) and len(given) == len(lengths) != len(points):
                fields[name] = given.repeat(lengths, axis=0)
        return {**fields, "points": points, "offsets": np.cumsum([0, *lengths])}

    @model_validator(mode="after")
    def _ends_with_its_points(self) -> Self:
        if self.offsets[-1] != len(self.points):
            raise ValueError(f"offsets: the last must be the number of points, {len(self.points)}")
        return self


AnyObject = Triangles | Spheres | Tubes
Objects = Annotated[tuple[Annotated[AnyObject, Field(discriminator="kind")], ...], Field(max_length=MAX_OBJECTS)]


def with_own_color(shown: AnyObject, others: Sequence[AnyObject]) -> AnyObject:
    """Return an object that has the default colour, which is close to bone's, in the one that `others` use least."""
    if shown.color_key != BaseObject.model_fields["color"].default:
        return shown
    used = [each.color_key for each in others]
    return shown.replace(color=min(map(as_color, _DISTINCT_COLORS), key=used.count))


def counts_of(shown: AnyObject) -> dict[str, int]:
    """Return how many of each thing an object has."""
    if isinstance(shown, Triangles):
        return {"triangles": len(shown.faces), "vertices": len(shown.vertices)}
    if isinstance(shown, Tubes):
        return {"lines": len(shown.offsets) - 1, "points": len(shown.points)}
    return {"spheres": len(shown.centers)}


def description_of(shown: AnyObject) -> str:
    """Return `counts_of` in words."""
    return ", ".join(f"{count:,} {name}" for name, count in counts_of(shown).items())


def stand_in_for(objects: Sequence[BaseObject]) -> Layer:
    """Return a hidden, empty layer around some objects, which gives a scene without layers its box and its slices."""
    corners = np.concatenate([each.corners() for each in objects])
    is_anatomical = any(each.file and each.file.is_anatomical for each in objects)
    return _empty_layer(tuple(corners.min(axis=0)), tuple(corners.max(axis=0)), is_anatomical)


@lru_cache(8)  # volumes are compared by identity, and equal scenes must have equal plans
def _empty_layer(low: tuple[float, ...], high: tuple[float, ...], is_anatomical: bool) -> Layer:
    sides = np.subtract(high, low)
    voxel = (sides.max() or 1) / STAND_IN_VOXELS
    shape = np.ceil(sides / voxel - 1e-6).astype(int) // 2 * 2 + 3  # odd, so that a slice goes through the middle
    affine = np.diag([voxel, voxel, voxel, 1])
    affine[:3, 3] = np.add(low, high) / 2 - (shape - 1) / 2 * voxel
    about = About() if is_anatomical else About(anatomical=False, length_unit="")
    clear = TransferFunction(points=((0, 0, 0, 0, 0), (1, 0, 0, 0, 0)))
    return Layer(volume=Volume(np.zeros(shape, np.uint8), affine, about), transfer=clear, window=(0, 1), visible=False)
