"""What volview reads of version 1.0 of Slicer's schema for markups. Other keys are passed over."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from volview.scene.markups import DEFAULT_COLOR, Markup
from volview.scene.model import Fraction, Point

SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/Schema/"
    "markups-schema-v1.0.3.json#"
)
Color = tuple[Fraction, Fraction, Fraction]


class _Object(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, allow_inf_nan=False, defer_build=True)


class ControlPoint(_Object):
    """One point of a markup. Slicer writes an empty string as the position of one that was never placed."""

    label: str | None = None
    position: Annotated[Point | Literal[""], Field(union_mode="left_to_right")] = ""
    position_status: Literal["undefined", "preview", "defined", "missing"] = "defined"
    selected: bool = True
    visibility: bool = True


class Display(_Object):
    """A markup's look. Points are selected unless the user says otherwise, so `selected_color` is the one seen."""

    visibility: bool = True
    color: Color | None = None
    selected_color: Color | None = None

    def color_of(self, is_selected: bool) -> Color:
        """Return the colour of points that are selected, or of the others."""
        return (self.selected_color if is_selected else None) or self.color or DEFAULT_COLOR


class Measurement(_Object):
    """A figure that Slicer worked out."""

    name: str = ""
    value: float | None = None


class Entry(_Object):
    """One markup. `volview` is our own addition, with a markup that Slicer's types cannot hold exactly."""

    type: str
    name: str | None = None
    coordinate_system: Literal["LPS", "RAS"] = "LPS"
    coordinate_units: str | tuple[str, str, str] = "mm"
    curve_type: str | None = None
    control_points: list[ControlPoint] = []
    measurements: list[Measurement] = []
    display: Display = Field(default_factory=Display)
    volview: Annotated[Markup, Field(discriminator="kind")] | None = None


class File(_Object):
    """A whole file."""

    version: str = Field("", alias="@schema")
    markups: list[Entry]
