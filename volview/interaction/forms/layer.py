"""The rows that edit the active layer."""

from collections.abc import Callable, Sequence
from typing import Any

from volview.choices import FINISHES
from volview.interaction.document import Document
from volview.interaction.facts import Span
from volview.interaction.forms.channel import channel_rows, is_channel
from volview.interaction.forms.look import annotation_row
from volview.interaction.forms.rows import (
    ChoiceRow,
    Condition,
    Row,
    SliderRow,
    SwitchRow,
    VectorRow,
    field_slider,
    is_used,
    section,
    tip_for,
)
from volview.interaction.forms.window import COLORMAPS
from volview.interaction.label_looks import scan_of, with_label_look
from volview.interaction.layer_edits import edit_pose, pose_of
from volview.interaction.several import with_greatest
from volview.interaction.sides import length_unit
from volview.interaction.transfer.presets import built_in, saved
from volview.modes import MODES
from volview.rendering.device_scene.table_specs import OVERLAY_OPACITY
from volview.scene.fields import describe
from volview.scene.label_layer import LabelLayer
from volview.scene.layer import Layer
from volview.scene.scene import AnyLayer
from volview.scene.transfer import TransferFunction

SMOOTHEST_VOXELS = 2  # on the slider


def value_rows(document: Document, recolor: Callable[[str], object]) -> list[Row]:
    """Return the rows for a layer of values. `recolor` takes the name of a chosen colour map."""

    def is_values() -> bool:
        return isinstance(document.layer, Layer)

    def thresholds() -> Span:
        facts = document.facts.of(layer := document.values_layer)
        return min(facts.values[0], 0) if facts.is_ct else 0, max(map(abs, document.facts.slice_window(layer)))

    def set_threshold(value: float, is_final: bool) -> None:
        threshold = with_greatest(document.values_layer.threshold, value) if value else None
        document.edit_layer(is_final, threshold=threshold)

    def set_smooth(value: float, is_final: bool) -> None:
        if is_final:  # each value blurs the whole volume
            document.edit_layer(smooth=max(value, 0))

    return [
        *channel_rows(document, recolor),
        SliderRow(
            "Threshold",
            tip_for(Layer, "threshold"),
            thresholds,
            lambda: document.values_layer.threshold or 0,
            set_threshold,
            applies=is_values,
        ),
        ChoiceRow(
            "Colours",
            "In the slices and in 3D",
            lambda: COLORMAPS,
            lambda: document.values_layer.colormap,
            recolor,
            applies=lambda: is_values() and not is_channel(document),
        ),
        _opacity_row(document, "Opacity", Layer, is_values),
        SliderRow(
            "Smooth",
            tip_for(Layer, "smooth"),
            lambda: (0, SMOOTHEST_VOXELS * float(document.layer.volume.spacing.max())),
            lambda: document.values_layer.smooth,
            set_smooth,
            lambda: length_unit(document),
            applies=lambda: is_values() and is_used(document, Layer, "smooth")(),
        ),
        SwitchRow(
            "Add to the others",
            tip_for(Layer, "additive"),
            lambda: is_channel(document),
            lambda is_on: document.edit_layer(additive=is_on),
            applies=lambda: is_values() and (is_channel(document) or len(document.scene.layers) > 1),
        ),
        _tint_row(document, "Tint the others", Layer, lambda: is_values() and len(document.scene.layers) > 1),
        annotation_row(document, "color_bar", is_values),
    ]


def label_look_row(document: Document, selected: Callable[[], Sequence[int]]) -> Row:
    """Return the row that gives the `selected` labels a finish, or shows the scan in them through a preset."""

    def look() -> Any:
        own = dict(getattr(document.layer, "looks", ())).get(selected()[0])
        return next((name for name, finish in FINISHES.items() if finish == own), own)

    def options() -> dict[str, Any]:
        found: dict[str, Any] = {"Automatic": None, **{name.capitalize(): name for name in FINISHES}}
        if isinstance(own := look(), TransferFunction):
            found["Its own transfer function"] = own
        if scan := scan_of(document.scene):
            found["The scan as it looks now"] = scan.transfer
            presets = *built_in(scan.volume, scan.frame), *saved()
            found |= {f"The scan in {each.name}": each.name for each in presets if each.name not in FINISHES}
        return found

    return ChoiceRow(
        "Look",
        "How wet the selected labels are, or the transfer function through which the scan is shown inside them",
        options,
        look,
        lambda look: document.revise(lambda scene: with_label_look(scene, document.active_layer, selected(), look)),
        applies=lambda: isinstance(document.layer, LabelLayer) and bool(selected()),
    )


def label_rows(document: Document) -> list[Row]:
    """Return the rows for a layer of labels."""

    def is_labels() -> bool:
        return isinstance(document.layer, LabelLayer)

    return [
        _opacity_row(document, "Fill", LabelLayer, is_labels),
        field_slider(LabelLayer, "outline", lambda: document.layer, document.edit_layer, is_labels),
        _tint_row(document, "Tint the scan", LabelLayer, lambda: is_labels() and document.has_values),
        SwitchRow(
            "Lifelike organs",
            tip_for(LabelLayer, "lifelike"),
            lambda: isinstance(layer := document.layer, LabelLayer) and layer.lifelike,
            lambda is_on: document.edit_layer(lifelike=is_on),
            applies=lambda: (
                isinstance(layer := document.layer, LabelLayer) and bool(layer.names or layer.volume.about.labels)
            ),
        ),
        annotation_row(document, "legend", is_labels),
    ]


def position_rows(document: Document) -> list[Row]:
    """Return the rows that move and turn the layer."""
    move = VectorRow(
        "Move",
        "The distance moved",
        lambda: pose_of(document).move,
        lambda move: edit_pose(document, move=move),
        lambda: document.state.extent / 20,
    )
    turn = VectorRow(
        "Turn",
        "Degrees around the layer's centre",
        lambda: pose_of(document).turn,
        lambda turn: edit_pose(document, turn=turn),
        lambda: 10,
    )
    return section("Position", [move, turn])


def _tint_row(document: Document, name: str, part: type[AnyLayer], applies: Condition) -> Row:
    return SwitchRow(
        name,
        tip_for(part, "tints"),
        lambda: document.layer.tints,
        lambda is_on: document.edit_layer(tints=is_on),
        applies=applies,
    )


def _opacity_row(document: Document, name: str, part: type[AnyLayer], applies: Condition) -> Row:
    low, high = describe(part, "opacity").usual or (0, 1)

    def opacity() -> float:
        scene, layer = document.scene, document.layer
        is_solid = scene.is_tint(layer) or MODES[scene.mode].classifies_by == "level"
        usual = OVERLAY_OPACITY if document.active_layer and not (is_solid or is_channel(document)) else 1
        return usual if layer.opacity is None else layer.opacity

    return SliderRow(
        name,
        tip_for(part, "opacity") + " It applies to slices and projections." * (part is LabelLayer),
        lambda: (low, high),
        opacity,
        lambda value, is_final: document.edit_layer(is_final, opacity=min(max(value, low), high)),
        applies=applies,
    )
