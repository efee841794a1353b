"""The rows that set how a structure is selected."""

from typing import Literal

from volview.interaction.document import Document
from volview.interaction.forms.rows import ChoiceRow, Heading, Row, SliderRow, SwitchRow
from volview.interaction.selection import Selection

BRIDGE_VOXELS = 20  # at the end of the slider


def selecting_rows(document: Document, selection: Selection) -> list[Row]:
    """Return the rows of the Select tool."""

    def has_range() -> bool:
        return selection.recipe.low is not None or not selection.finds_range

    def end_row(name: str, end: Literal["low", "high"]) -> Row:
        def span() -> tuple[float, float]:
            return document.facts.of(selection.scan).values

        return SliderRow(
            name,
            f"The {name.lower()} value that is selected",
            span,
            lambda: getattr(selection.recipe, end) or 0,
            lambda value, is_final: selection.adjust(is_final, **{end: value}),
            applies=has_range,
        )

    def option_row(name: str, tip: str, option: Literal["finds_range", "adds"]) -> Row:
        return SwitchRow(
            name,
            tip,
            lambda: getattr(selection, option),
            lambda is_on: selection.set_option(option, is_on),
            applies=lambda: selection.grows,
        )

    return [
        Heading("Select", ""),
        ChoiceRow(
            "Take",
            "A structure grows from the click. A threshold takes every voxel in the range",
            lambda: {"The structure that is clicked": True, "Every voxel in the range": False},
            lambda: selection.grows,
            lambda grows: selection.set_option("grows", grows),
        ),
        option_row("Find the range at each click", "Otherwise a click uses the range that is set here", "finds_range"),
        option_row("Add further clicks", "Otherwise a click starts anew", "adds"),
        end_row("Lowest", "low"),
        end_row("Highest", "high"),
        SliderRow(
            "Bridges",
            "A link to another structure is cut if it is narrower than this. Raise it against a leak",
            lambda: (0, BRIDGE_VOXELS * float(selection.scan.volume.spacing.mean())),
            lambda: selection.recipe.bridge or 0,
            lambda value, is_final: selection.adjust(is_final, bridge=max(value, 0)),
            lambda: selection.scan.volume.about.length_unit,
            applies=lambda: selection.grows and selection.recipe.bridge is not None,
        ),
    ]


def size_in_words(selection: Selection) -> str:
    """Return the line that says how much is selected."""
    if selection.is_busy or (size := selection.size) is None:
        return "Selecting…" if selection.is_busy else "Nothing is selected"
    if selection.scan.volume.about.length_unit != "mm":
        return f"Volume: {size:.4g}"
    return f"Volume: {size / 1000:.4g} ml" if size >= 100 else f"Volume: {size:.3g} mm³"
