"""The rows that set a window and its colour map, for the slices and for the projections in 3D."""

from collections.abc import Callable
from typing import Any

from volview.scene.layer import Layer

from ..facts import Span, facts_of, slice_window
from .form import Form

COLORMAPS = {
    "Grey": "gray",
    "Grey, inverted": "gray_r",
    **{name.capitalize(): name for name in ("bone", "hot", "inferno", "magma", "viridis", "turbo", "coolwarm")},
    "Signed, blue and red": "signed",
}


def add_window_rows(
    form: Form,
    window: Callable[[], Span],
    applies: Callable[[], bool],
) -> None:
    def values() -> Span:
        return facts_of(form.document.values_layer).values

    def widths() -> Span:
        whole = values()[1] - values()[0]
        return whole / 200, whole

    def level() -> float:
        return sum(window()) / 2

    def width() -> float:
        return window()[1] - window()[0]

    def change(level: float, width: float, is_final: bool) -> None:
        half = max(width, widths()[0] / 100) / 2
        form.document.edit_values(is_final, window=(level - half, level + half))

    form.add_amount(
        "Width",
        "The range of values from black to white",
        widths,
        width,
        lambda value, is_final: change(level(), value, is_final),
        applies,
    )
    form.add_amount(
        "Level",
        "The value in the middle of the window",
        values,
        level,
        lambda value, is_final: change(value, width(), is_final),
        applies,
    )
    form.add_choice(
        "Colours",
        "The colour map of slices and projections",
        COLORMAPS,
        lambda: form.document.values_layer.colormap,
        lambda name: form.document.edit_values(**recolored(form.document.values_layer, name)),
        applies,
    )


def recolored(layer: Layer, name: str) -> dict[str, Any]:
    """The changes that give a layer this colour map. The signed one needs zero in the middle of its window."""
    reach = max(map(abs, slice_window(layer)))
    return {"colormap": name, "window": (-reach, reach) if name == "signed" else layer.window}
