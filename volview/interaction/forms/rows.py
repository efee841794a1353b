"""The kinds of row that a form has. A row reads and edits the document through its callables."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from volview.interaction.document import Document
from volview.interaction.facts import Span
from volview.interaction.several import Several
from volview.scene.fields import describe

Condition = Callable[[], bool]
Ask = Callable[[], object]  # opens one of the front end's dialogs


@dataclass(frozen=True)
class Row:
    """What all rows have.

    Attributes:
        name: The label.
        tip: The tooltip.
        applies: Returns whether the row is shown. The row's other callables may be used only while it is.
    """

    name: str
    tip: str
    _: KW_ONLY
    applies: Condition = lambda: True


@dataclass(frozen=True)
class Heading(Row):
    """The title of the rows that follow."""


@dataclass(frozen=True)
class ChoiceRow(Row):
    """A list of named values.

    Attributes:
        options: Returns the values by their titles.
        value: Returns the present value, which may be none of them.
        choose: Takes the chosen value.
    """

    options: Callable[[], Mapping[str, Any]]
    value: Callable[[], object]
    choose: Callable[[Any], object]


@dataclass(frozen=True)
class SliderRow(Row):
    """A slider beside its number.

    Attributes:
        span: Returns the slider's range. A typed number may lie outside it.
        value: Returns the present value.
        edit: Takes a new value, and whether it is final.
        unit: Returns the text after the number.
    """

    span: Callable[[], Span]
    value: Callable[[], Several]
    edit: Callable[[float, bool], object]
    unit: Callable[[], str] = str


@dataclass(frozen=True)
class SwitchRow(Row):
    """A check box.

    Attributes:
        value: Returns whether it is on.
        switch: Takes the new state.
    """

    value: Callable[[], bool]
    switch: Callable[[bool], object]


@dataclass(frozen=True)
class TextRow(Row):
    """A line of text.

    Attributes:
        value: Returns the present text.
        edit: Takes the new text, once it has been typed.
    """

    value: Callable[[], str]
    edit: Callable[[str], object]


@dataclass(frozen=True)
class VectorRow(Row):
    """Numbers for x, y and z.

    Attributes:
        values: Returns the three numbers.
        edit: Takes the three new numbers.
        scale: Returns their usual size, which sets how many decimals are shown.
    """

    values: Callable[[], Iterable[float]]
    edit: Callable[[NDArray[np.float64]], object]
    scale: Callable[[], float]


def section(title: str, rows: Sequence[Row]) -> list[Row]:
    """Return rows under a heading that is shown while any of them is."""
    return [Heading(title, "", applies=lambda: any(row.applies() for row in rows)), *rows]


def tip_for(part: type[BaseModel], name: str) -> str:
    """Return a field's meaning as plain text for a tooltip."""
    return re.sub("`(.*?)`", "“\\1”", describe(part, name).meaning)


def is_used(document: Document, part: type[BaseModel], name: str) -> Condition:
    """Return the condition that the document's mode uses a field."""
    modes = describe(part, name).modes
    return lambda: document.scene.mode in modes


def field_slider(
    part: type[BaseModel], name: str, owner: Callable[[], object], edit: Callable[..., object], applies: Condition
) -> SliderRow:
    """Return the slider of a field that is one number, with the field's own meaning, unit and usual range.

    Args:
        part: The class that has the field.
        name: The field's name.
        owner: Returns the instance that is shown.
        edit: Takes whether an edit is final, and the field as a keyword, as `Document.edit_scene` does.
        applies: Returns whether the row is shown.
    """
    field = describe(part, name)
    usual = field.usual
    assert usual
    return SliderRow(
        name.replace("_", " ").capitalize(),
        tip_for(part, name) + (f" It is in {field.unit}." if field.unit else ""),
        lambda: usual,
        lambda: getattr(owner(), name),
        lambda value, is_final: edit(is_final, **{name: value}),
        applies=applies,
    )
