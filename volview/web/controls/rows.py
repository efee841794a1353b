"""The kinds of row that a page has beside those of the forms, and the JSON and the edits of all kinds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from volview.errors import VolviewError
from volview.interaction.forms.rows import ChoiceRow, Row, SliderRow, SwitchRow, TextRow, VectorRow
from volview.interaction.overlay import color_name
from volview.interaction.several import greatest, prefix_for
from volview.web.icons import icon_url
from volview.web.messages import Value
from volview.web.packets import Json


@dataclass(frozen=True)
class ButtonRow(Row):
    """A button, a tab, an entry of a list or a tile.

    Attributes:
        press: What it does.
        look: Which of these it is. An "icon" does not show its name.
        icon: The name of a Material Design icon.
        color: The icon's colour as `#rrggbb`, if it is not that of text.
        picture: The URL of a tile's picture.
        is_on: Whether it is the chosen one.
        is_enabled: Whether it can be pressed.
        is_checked: The state of an entry's check box, if it has one.
        check: Takes the box's new state.
    """

    press: Callable[[], object]
    look: Literal["button", "tool", "icon", "tab", "entry", "tile"] = "button"
    icon: str = ""
    color: str = ""
    picture: str = ""
    is_on: bool = False
    is_enabled: bool = True
    is_checked: bool | None = None
    check: Callable[[bool], object] = bool


@dataclass(frozen=True)
class NoteRow(Row):
    """A line of text, which is its name, in a colour."""

    color: str = ""
    look: Literal["note", "stretch", "plot"] = "note"


@dataclass(frozen=True)
class StepRow(Row):
    """A slider over whole numbers. `edit` takes a number, and whether it is final."""

    first: int
    last: int
    value: int
    edit: Callable[[int, bool], object]


@dataclass(frozen=True)
class NumberRow(Row):
    """A field for a number."""

    value: Callable[[], float]
    edit: Callable[[float], object]


@dataclass(frozen=True)
class ColorRow(Row):
    """A colour, whose channels run from 0 to 1."""

    value: Callable[[], tuple[float, float, float]]
    edit: Callable[[tuple[float, float, float]], object]


def described(row: Row, shown: Callable[[str], str]) -> Json:
    """Return what the browser needs to show a row. `shown` returns what may be sent of an option's title."""
    common = {"kind": type(row).__name__, "name": row.name, "tip": row.tip}
    match row:
        case ChoiceRow():
            options, value = row.options(), row.value()
            chosen = next((number for number, each in enumerate(options.values()) if each == value), -1)
            return common | {"options": [shown(title) for title in options], "value": chosen}
        case SliderRow():
            number, unit = float(greatest(row.value())), f"{prefix_for(row.value())} {row.unit()}".strip()
            return common | {"span": [*map(float, row.span())], "value": number, "unit": unit}
        case SwitchRow():
            return common | {"value": bool(row.value())}
        case TextRow():
            return common | {"value": row.value()}
        case VectorRow():
            return common | {"value": [*map(float, row.values())]}
        case NumberRow():
            return common | {"value": float(row.value())}
        case ColorRow():
            return common | {"value": color_name(row.value())}
        case ButtonRow() if row.icon:
            return common | _plain_fields(row) | {"icon": icon_url(row.icon)}
    return common | _plain_fields(row)


def apply_edit(row: Row, value: Value, is_final: bool) -> None:
    """Give a row the value that the browser sent, or raise a `VolviewError` if it is not one that the row takes."""
    match row, value:
        case ButtonRow(), None:
            if row.is_enabled:
                row.press()
        case ButtonRow(), bool():
            row.check(value)
        case SwitchRow(), bool():
            if value != row.value():  # some switches toggle, whatever they are given
                row.switch(value)
        case ChoiceRow(), float() if 0 <= value < len(options := [*row.options().values()]):
            row.choose(options[int(value)])
        case SliderRow(), float():
            row.edit(value, is_final)
        case StepRow(), float() if row.first <= value <= row.last:
            row.edit(round(value), is_final)
        case NumberRow(), float():
            row.edit(value)
        case TextRow(), str():
            row.edit(value)
        case VectorRow(), tuple():
            row.edit(np.array(value))
        case ColorRow(), tuple() if 0 <= min(value) <= max(value) <= 1:
            row.edit(value)
        case _:
            raise VolviewError(f"“{row.name}” does not take this value")


def _plain_fields(row: Row) -> Json:
    return {name: value for name, value in vars(row).items() if not callable(value)}
