"""The rows that set a window and its colour map, for the slices and for the projections in 3D."""

from collections.abc import Callable

from ..state import Span
from .form import Form

COLORMAPS = {
    "Grey": "gray",
    "Grey, inverted": "gray_r",
    **{name.capitalize(): name for name in ("bone", "hot", "inferno", "magma", "viridis", "turbo", "coolwarm")},
}


def add_window_rows(
    form: Form,
    window: Callable[[], Span],
    edit: Callable[[Span, bool], object],
    applies: Callable[[], bool] = lambda: True,
) -> None:
    def values() -> Span:
        return form.document.state.values

    def widths() -> Span:
        whole = values()[1] - values()[0]
        return whole / 200, whole

    def level() -> float:
        return sum(window()) / 2

    def width() -> float:
        return window()[1] - window()[0]

    def change(level: float, width: float, is_final: bool) -> None:
        half = max(width, widths()[0] / 100) / 2
        edit((level - half, level + half), is_final)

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
