"""The base class of a scene's parts, and the types of number that their fields share."""

from typing import TYPE_CHECKING, Annotated, Any, Self, cast

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from volview.errors import VolviewError
from volview.mistakes import suggestion
from volview.scene.fields import doc_of

SHORTEST = 1e-30  # anything shorter counts as nothing, so that squares of lengths stay above zero


def _as_lists(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value


def _not_zero(vector: tuple[float, float, float]) -> tuple[float, float, float]:
    if max(map(abs, vector)) < SHORTEST:
        raise ValueError("a direction cannot be zero")
    return vector


def _as_rgb(value: Any) -> Any:
    value = _as_lists(value)
    return (value,) * 3 if isinstance(value, int | float) else value


FromArray = BeforeValidator(_as_lists)
Number = Annotated[float, Field(ge=-1e38, le=1e38)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[float, Field(ge=0, le=1e9)]
Length = Annotated[float, Field(ge=SHORTEST, le=1e30)]
Point = Annotated[tuple[Number, Number, Number], FromArray]
Direction = Annotated[Point, AfterValidator(_not_zero)]
Radiance = Annotated[tuple[Amount, Amount, Amount], BeforeValidator(_as_rgb)]  # linear RGB, or one number for white


if TYPE_CHECKING:
    from pydantic._internal._model_construction import ModelMetaclass
else:
    ModelMetaclass = type(BaseModel)  # pydantic has no public name for it


class _Checked(ModelMetaclass):
    # The metaclass of parts. It has no docstring, as `__doc__` is a property.

    @property
    def __doc__(self) -> str:  # type: ignore[override]
        """The class's docstring, followed by its fields. It is made only when `help` or an editor asks for it."""
        from volview.scene.field_help import help_text

        return help_text(cast(type[BaseModel], self))

    # Not in __init__, which pydantic would also call for nested parts, losing the path to the mistake.
    def __call__(self, *args: Any, **fields: Any) -> Any:
        if args:
            raise VolviewError(f"{self.__name__} takes its fields by name, as in {self.__name__}(name=value)")
        try:
            return super().__call__(**fields)
        except ValidationError as error:
            known = cast(type[BaseModel], self).model_fields
            offered = next((suggestion(name, known) for name in fields if name not in known), "")
            raise VolviewError(f"{self.__name__}: {explained(error)}{offered}") from None


class Part(BaseModel, metaclass=_Checked):
    """A part of a scene. It is immutable and hashable, and its fields are checked when it is made."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, arbitrary_types_allowed=True, defer_build=True
    )

    @classmethod
    def __pydantic_init_subclass__(cls, **_: Any) -> None:
        """Give each field's meaning to the tools that read pydantic's own descriptions."""
        for field in cls.model_fields.values():
            field.description = doc_of(field).meaning or None

    def __setattr__(self, name: str, value: Any) -> None:
        raise VolviewError(f"a {type(self).__name__} cannot change; .replace({name}=...) gives a changed copy")

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some fields changed, which is checked as a new part is."""
        return type(self)(**{**dict(self), **changes})


def explained(error: ValidationError) -> str:
    """Return the first mistake and its place as one line. A misspelt key comes before what is missing for it."""
    first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    place = ".".join(map(str, _without_tags(first["loc"])))
    if first["type"] == "extra_forbidden":
        return f"unknown key {place!r}"
    message = first["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else message


def _without_tags(place: tuple[int | str, ...]) -> list[int | str]:
    """Return a place without the steps that pydantic adds: a layer's kind, and the type tried in a union."""
    keys = [step for number, step in enumerate(place) if not (number == 2 and place[0] == "layers")]
    return [step for step in keys if not str(step).startswith(("constrained-", "function-"))]
