"""The rows that set how many iso-surfaces a layer has, and the level, colour and opacity of each."""

from collections.abc import Sequence

from volview.fitting.levels import level_colors_of, levels_of
from volview.interaction.document import Document
from volview.interaction.forms.rows import ChoiceRow, Condition, Row, SliderRow, tip_for
from volview.interaction.several import is_symmetric
from volview.scene.colors import rgb_or_rgba
from volview.scene.layer import MAX_LEVELS, Layer

OUTER_OPACITY = 0.3  # which opaque surfaces get when another is added, so that they do not hide it
_COLORS = {
    name.capitalize(): rgb_or_rgba(f"tab:{name}") for name in ("red", "orange", "green", "cyan", "blue", "purple")
} | {"White": (1.0, 1.0, 1.0)}


def surface_rows(document: Document, applies: Condition) -> list[Row]:
    """Return the rows for the iso-surfaces of the document's `values_layer`."""

    def set_count(count: int) -> None:
        layer = document.values_layer
        levels, colors = [*levels_of(layer)], layer.level_colors
        if count > len(levels):  # the new ones lie evenly between the greatest level and the greatest value
            lowest, highest = document.facts.of(layer).values
            room = highest - max(levels) if highest > max(levels) else lowest - max(levels)
            added = count - len(levels)
            levels += [max(levels) + room * n / (added + 1) for n in range(1, added + 1)]
            outer = [(*rgb, min(opacity, OUTER_OPACITY)) for *rgb, opacity in level_colors_of(layer)]
            inner = [(*[*_COLORS.values()][n], OUTER_OPACITY if n < added - 1 else 1) for n in range(added)]
            colors = (*outer, *inner)
        document.edit_values(level=levels[:count], level_colors=colors[:count])

    count = ChoiceRow(
        "Surfaces",
        "How many iso-surfaces the layer has",
        lambda: {str(count): count for count in range(1, MAX_LEVELS + 1)},
        lambda: len(levels_of(document.values_layer)),
        set_count,
        applies=applies,
    )
    return [count, *(row for number in range(MAX_LEVELS) for row in _rows_of_surface(document, number, applies))]


def _rows_of_surface(document: Document, number: int, applies: Condition) -> list[Row]:
    """Return the rows of one surface. A pair of levels that is symmetric around zero shares the first's slider."""
    suffix = f" {number + 1}" if number else ""

    def levels() -> tuple[float, ...]:
        return levels_of(document.values_layer)

    def exists() -> bool:
        return applies() and number < len(levels())

    def set_level(level: float, is_final: bool) -> None:
        old = levels()
        pair = [abs(level) if each > 0 else -abs(level) for each in old]
        new = pair if is_symmetric(old) else [*old[:number], level, *old[number + 1 :]]
        document.edit_values(is_final, level=new if len(new) > 1 else level)

    def rgba() -> tuple[float, ...]:
        return level_colors_of(document.values_layer)[number]

    def palette() -> dict[str, tuple[float, ...]]:
        automatic = level_colors_of(document.values_layer.replace(level_colors=()))[number][:3]
        return {"Automatic": automatic, **_COLORS}

    def paint(color: Sequence[float], is_final: bool = True) -> None:
        layer = document.values_layer
        colors = level_colors_of(layer)
        colors[number] = tuple(color)
        is_automatic = colors == level_colors_of(layer.replace(level_colors=()))
        document.edit_values(is_final, level_colors=() if is_automatic else colors)

    return [
        SliderRow(
            f"Surface{suffix} at",
            tip_for(Layer, "level"),
            lambda: document.facts.of(document.values_layer).values,
            lambda: levels() if is_symmetric(levels()) else levels()[number],
            set_level,
            applies=lambda: exists() and not (number and is_symmetric(levels())),
        ),
        ChoiceRow(
            f"Colour{suffix}",
            "The surface's colour. The automatic one is the transfer function's",
            palette,
            lambda: rgba()[:3],
            lambda color: paint((*color, rgba()[3])),
            applies=exists,
        ),
        SliderRow(
            f"Opacity{suffix}",
            "How much the surface hides what is behind it",
            lambda: (0, 1),
            lambda: rgba()[3],
            lambda opacity, is_final: paint((*rgba()[:3], min(max(opacity, 0), 1)), is_final),
            applies=exists,
        ),
    ]
