"""The form that sets how the slices look."""

from volview.fitting.slices import slice_planes_through
from volview.fitting.windows import CT_WINDOWS
from volview.interaction.document import Document
from volview.interaction.facts import Span
from volview.interaction.forms.rows import ChoiceRow, Row, SliderRow, SwitchRow, is_used, section, tip_for
from volview.interaction.forms.window import colormap_row, window_rows
from volview.interaction.sides import length_unit
from volview.scene.scene import Scene

THICKEST_SLAB = 0.25  # of the scene's longest side, on the slider


def slice_rows(document: Document) -> list[Row]:
    """Return the rows for the slices' window, colour map and thickness."""

    def has_values() -> bool:
        return document.has_values

    def windows() -> dict[str, Span | None]:
        facts = document.facts.of(document.values_layer)
        named = {name.capitalize(): window for name, window in CT_WINDOWS.items() if facts.is_ct}
        return {"Automatic": None, "All values": facts.values, **named}

    presets = ChoiceRow(
        "Preset",
        "Ctrl+drag in a slice also sets the window, and so does Alt with a digit",
        windows,
        lambda: document.values_layer.window,
        lambda window: document.edit_values(window=window),
        applies=has_values,
    )
    thickness = SliderRow(
        "Thickness",
        tip_for(Scene, "slab"),
        lambda: (0, THICKEST_SLAB * document.state.extent),
        lambda: document.scene.slab,
        lambda slab, is_final: document.edit_scene(is_final, slab=max(slab, 0)),
        lambda: length_unit(document),
    )
    shows = ChoiceRow(
        "Shows",
        tip_for(Scene, "slab_shows"),
        lambda: {"Greatest value (MIP)": "max", "Least value (MinIP)": "min", "Mean value": "mean"},
        lambda: document.scene.slab_shows,
        lambda value: document.edit_scene(slab_shows=value),
    )
    in_3d = SwitchRow(
        "Show in 3D",
        "The three slices, among the volumes in the 3D view",
        lambda: bool(document.scene.slice_planes),
        lambda is_on: document.edit_scene(
            slice_planes=slice_planes_through(document.scene, document.state.crosshair) if is_on else ()
        ),
        applies=is_used(document, Scene, "slice_planes"),
    )
    window = window_rows(document, lambda: document.facts.slice_window(document.values_layer), has_values)
    return [
        in_3d,
        *section("Window", [presets, *window, colormap_row(document, has_values)]),
        *section("Thick slab", [thickness, shows]),
    ]
