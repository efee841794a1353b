"""The rows that set a window and its colour map, for the slices and for the projections in 3D."""

import math
from collections.abc import Callable

from volview.choices import CHANNEL_COLORS
from volview.interaction.document import Document
from volview.interaction.facts import Span
from volview.interaction.forms.rows import ChoiceRow, Condition, Row, SliderRow, tip_for
from volview.interaction.layer_edits import recolored
from volview.scene.layer import Layer

COLORMAPS = {
    "Grey": "gray",
    "Grey, inverted": "gray_r",
    **{name.capitalize(): name for name in ("bone", "hot", "inferno", "magma", "viridis", "turbo", "coolwarm")},
    "Signed, blue and red": "signed",
}
RAMPS = {name.capitalize(): color for name, color in CHANNEL_COLORS.items()}


def window_rows(
    document: Document,
    window: Callable[[], Span],
    applies: Condition,
    integrals: Callable[[], Span | None] = lambda: None,
) -> list[Row]:
    """Return the sliders for the width, the level and the two ends of the window that `window` returns.

    In a logarithmic layer, they count powers of ten. While `integrals` returns a radiograph's default window, they
    edit the `integral_window`.
    """

    def counted(span: Span) -> Span:
        return (math.log10(span[0]), math.log10(span[1])) if document.values_layer.logarithmic and span[0] > 0 else span

    def values() -> Span:
        if usual := integrals():
            return counted((usual[0], 2 * usual[1]))
        facts = document.facts.of(document.values_layer)
        return counted(facts.logarithmic_window) if document.values_layer.logarithmic else facts.values

    def widths() -> Span:
        whole = values()[1] - values()[0]
        return whole / 200, whole

    def level() -> float:
        return sum(counted(window())) / 2

    def width() -> float:
        low, high = counted(window())
        return high - low

    def set_ends(low: float, high: float, is_final: bool) -> None:
        if document.values_layer.logarithmic:
            low, high = 10 ** min(low, 37), 10 ** min(high, 38)
        document.edit_values(is_final, **{"integral_window" if integrals() else "window": (low, high)})

    def change(level: float, width: float, is_final: bool) -> None:
        half = max(width, widths()[0] / 100) / 2
        set_ends(level - half, level + half, is_final)

    def set_lower(low: float, is_final: bool) -> None:
        high = counted(window())[1]
        set_ends(low, high if high > low else low + widths()[0], is_final)

    def set_upper(high: float, is_final: bool) -> None:
        low = counted(window())[0]
        set_ends(low if low < high else high - widths()[0], high, is_final)

    return [
        SliderRow(
            "Width",
            "The range of values from black to white",
            widths,
            width,
            lambda value, is_final: change(level(), value, is_final),
            applies=applies,
        ),
        SliderRow(
            "Level",
            "The value in the middle of the window",
            values,
            level,
            lambda value, is_final: change(value, width(), is_final),
            applies=applies,
        ),
        SliderRow("Lower", "The window's low end", values, lambda: counted(window())[0], set_lower, applies=applies),
        SliderRow("Upper", "The window's high end", values, lambda: counted(window())[1], set_upper, applies=applies),
    ]


def colormap_row(document: Document, applies: Condition) -> Row:
    """Return the choice of the colour map of the document's `values_layer`."""
    return ChoiceRow(
        "Colours",
        tip_for(Layer, "colormap"),
        lambda: COLORMAPS | (RAMPS if document.values_layer.additive else {}),
        lambda: document.values_layer.colormap,
        lambda name: document.edit_values(**recolored(document.values_layer, name, document.facts)),
        applies=applies,
    )
