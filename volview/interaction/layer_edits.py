"""Commands that edit a document's layers: their look, order, position and use as masks."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from volview.interaction.document import Document
from volview.interaction.facts import FactsCache
from volview.interaction.poses import Array, Pose
from volview.modes import MODES
from volview.scene import transfer_edits
from volview.scene.label_layer import LabelLayer
from volview.scene.layer import Layer
from volview.scene.preset_files.saved import look_in
from volview.scene.regions import Mask
from volview.scene.scene import AnyLayer, Scene
from volview.volume import Volume


def apply_look(document: Document, styled: Layer, is_final: bool) -> None:
    """Give the document's `values_layer` the look of a layer from the editor or the gallery.

    A projection would not show the edit, so it gives way to the default mode. The slices keep their window and colour
    map, except that an overlay takes its new colours there too.
    """
    if not document.has_values or styled.volume is not (before := document.values_layer).volume:
        return
    if MODES[document.scene.mode].is_projection:
        document.edit_scene(False, mode=Scene.model_fields["mode"].default)
    look = look_in(styled)
    look["window"] = None if styled.logarithmic and before.window and before.window[0] <= 0 else before.window
    if before is document.scene.reference_layer or styled.colormap.startswith("gray"):
        look["colormap"] = before.colormap
    document.edit_values(is_final, **look)


def recolored(layer: Layer, name: str, facts: FactsCache) -> dict[str, Any]:
    """Return the changes that give a layer a colour map. The signed one needs zero in the middle of its window."""
    reach = max(map(abs, facts.slice_window(layer)))
    return {"colormap": name, "window": (-reach, reach) if name == "signed" and not layer.logarithmic else layer.window}


def with_colormap(layer: Layer, name: str, facts: FactsCache) -> Layer:
    """Return the layer with a colour map both in its slices and in its transfer function."""
    layer = layer.replace(**recolored(layer, name, facts))
    return layer.replace(
        transfer=transfer_edits.with_colormap(layer.transfer, name, facts.slice_window(layer), layer.logarithmic)
    )


def swap_layer(document: Document, before: AnyLayer, after: AnyLayer) -> None:
    """Replace a layer with one that background work made from it. If it was edited meanwhile, that edit stands."""
    layers = document.scene.layers if document.is_open else ()
    if any(layer is before for layer in layers):
        document.edit_scene(layers=[after if layer is before else layer for layer in layers])
    elif any(layer.volume is before.volume for layer in layers):
        document.refuse("the layer changed meanwhile, so this was not applied; try again")


def reorder_layer(document: Document, steps: int) -> None:
    """Move the active layer by some places toward the end of the list."""
    layers, active = list(document.scene.layers), document.active_layer
    layers.insert(active + steps, layers.pop(active))
    document.set_layers(layers, active + steps)


def remove_layer(document: Document) -> None:
    """Remove the active layer, and select the one before it."""
    layers, active = list(document.scene.layers), document.active_layer
    del layers[active]
    document.set_layers(layers, max(active - 1, 0))


def pose_of(document: Document) -> Pose:
    """Return the active layer's `transform` as a turn around the layer's centre and a move."""
    layer = document.layer
    centre = document.facts.corners(layer.model_copy(update={"transform": None})).mean(axis=0)
    return Pose.of(np.array(layer.transform or np.eye(4)), centre)


def edit_pose(document: Document, **changes: Array) -> None:
    """Change fields of the active layer's `Pose`."""
    set_matrix(document, replace(pose_of(document), **changes).matrix)


def set_matrix(document: Document, matrix: Array) -> None:
    """Set the active layer's `transform`. The identity removes it."""
    document.edit_layer(transform=None if np.array_equal(matrix, np.eye(4)) else matrix)


def center_layer(document: Document) -> None:
    """Move the active layer to the middle of the reference layer."""
    middle = document.facts.corners(document.scene.reference_layer).mean(axis=0)
    edit_pose(document, move=middle - pose_of(document).centre)


def use_as_mask(document: Document, number: int, keeps: bool, labels: Sequence[int], selected: Sequence[int]) -> None:
    """Mask another layer with the active one, which is then hidden so that it does not cover the result.

    Args:
        document: The document to edit.
        number: The layer that is masked.
        keeps: Whether the inside of the mask is kept instead of hidden.
        labels: All labels of the active layer, if it has labels.
        selected: The labels that make the mask. If there are none, all that are shown do.
    """
    source, target = document.layer, document.scene.layers[number]
    inside: Sequence[int] = []
    if isinstance(source, LabelLayer):
        inside = selected or (sorted({*labels} - {*source.hidden}) if source.hidden else [])
        if source.hidden and not inside:
            document.refuse("every label is hidden; show or select those that make the mask")
            return
    if source.transform != target.transform:
        document.refuse("a mask stays where its file puts it, so both layers must be moved alike or not at all")
        return
    frame = source.frame if source.volume.frames > target.volume.frames else None  # else it follows the target's
    masks = [*target.masks, Mask(volume=source.volume, labels=inside, keeps=keeps, frame=frame)]
    document.revise(
        lambda scene: scene.with_layer(number, masks=masks).with_layer(document.active_layer, visible=False)
    )


def with_mask(scene: Scene, scan: Volume, mask: Mask) -> Scene:
    """Return the scene with one more mask on each layer that shows a volume."""
    layers = [each.replace(masks=[*each.masks, mask]) if each.volume is scan else each for each in scene.layers]
    return scene.replace(layers=layers)


def labels_matching(layer: LabelLayer, labels: list[int], search: str) -> list[int]:
    """Return those of `labels` whose number is `search`, or whose name holds it in any case."""
    if not (words := search.strip().casefold()):
        return labels
    names, unnamed = dict(layer.names), layer.model_copy(update={"names": ()})
    return [n for n in labels if words == str(n) or words in (names.get(n) or unnamed.name_of(n)).casefold()]


def painted_colors(
    layer: LabelLayer, labels: Sequence[int], painted: Sequence[int], channels: slice, values: Iterable[float]
) -> dict[int, list[float]]:
    """Return the layer's `colors` with some channels of some labels set.

    Args:
        layer: The layer of labels.
        labels: All of its labels. Each gets an entry, as those that `colors` leaves out are not shown.
        painted: The labels that change.
        channels: The part of RGBA that changes.
        values: Its new values, from 0 to 1.
    """
    layer = layer.model_copy(update={"hidden": ()})
    known = sorted({*labels, *layer.volume.about.labels} - {0})
    colors = {label: list(rgba) for label, rgba in layer.colors or zip(known, layer.rgba(known).tolist(), strict=True)}
    for label in painted:
        colors.setdefault(label, [1, 1, 1, 1])[channels] = values
    return colors
