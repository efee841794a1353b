"""A scan's overlays in a worker: reading them, outlining truth and prediction, and measuring them for the report."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from volview.batch.journal import LabelRow
from volview.batch.lists import COMPARED
from volview.batch.tasks import Style
from volview.errors import VolviewError, VolviewWarning
from volview.figures.outlines import outlined
from volview.files import found_at
from volview.io.object_files import is_object
from volview.measuring.agreement import Agreement
from volview.measuring.statistics import measure_labels
from volview.readers import load
from volview.scene.label_layer import LabelLayer
from volview.scene.scene import Scene
from volview.volume import Volume
from volview.volume.statistics import could_be_labels


def load_overlays(style: Style, paths: Mapping[str, Path]) -> dict[str, Volume]:
    """Return the overlay of each role, unless it is an object. Truth and prediction are always labels."""
    volumes = {}
    for role, path in paths.items():
        if role not in COMPARED and is_object(path):
            continue
        reading: dict[str, Any] = style.overlay_reading | ({"suv": False} if role in COMPARED else {})
        try:
            volume = volumes[role] = load(path, **reading)
        except VolviewError as error:
            raise VolviewError(f"the {role} {error}") from error
        if role in COMPARED and volume.about.kind != "labels":
            if not could_be_labels(volume):
                raise VolviewError(f"the {role} {path} holds values, such as probabilities, and not labels")
            volume.about = replace(volume.about, kind="labels")
    return volumes


def with_outlines(scene: Scene, overlays: Mapping[str, Volume]) -> Scene:
    """Return the scene with truth and prediction, its last layers, as outlines, unless they are so already."""
    pair = scene.layers[-2:]
    if not overlays.keys() >= {*COMPARED} or not any(layer.opacity for layer in pair):
        return scene
    compared = outlined(scene.replace(layers=pair), [role.capitalize() for role in COMPARED])
    return compared.replace(layers=[*scene.layers[:-2], *compared.layers])


def measured(style: Style, scene: Scene, overlays: Mapping[str, Volume]) -> dict[str, Any]:
    """Return a row's fields for the overlays, which are the scene's last layers. Warn of those that show nothing."""
    layers = dict(zip(overlays, scene.layers[len(scene.layers) - len(overlays) :], strict=True))
    if any(layer.volume.shape != overlays[role].shape for role, layer in layers.items()):
        _warn("its overlays were resampled, so they are not measured")
        return {}
    labelled = {role: _with_own_names(layer) for role, layer in layers.items() if isinstance(layer, LabelLayer)}
    sizes = {role: _sizes(role, layer) for role, layer in labelled.items()}
    empty = [role for role in layers if (not sizes[role] if role in sizes else _is_blank(style, overlays[role]))]
    for role in empty:
        _warn(f"the {role} is empty")

    agreement = Agreement(math.nan, {})
    if labelled.keys() >= {*COMPARED}:
        agreement = Agreement.of(labelled["truth"], labelled["prediction"])
        truth, prediction = (sizes[role].keys() for role in COMPARED)
        if truth and prediction and not truth & prediction:
            _warn("truth and prediction have no label's number in common")

    def row_of(label: int, roles: list[str]) -> LabelRow:
        name = next(labelled[role].name_of(label) for role in roles if label in sizes[role])
        dice = agreement.by_label.get(label) if roles[0] in COMPARED else None
        return LabelRow(
            label=label, name=name, dice=dice, volumes={role: sizes[role].get(label, 0.0) for role in roles}
        )

    # A number means the same in truth and prediction, but not in the other overlays.
    kinds = [[role for role in sizes if role in COMPARED], *([role] for role in sizes if role not in COMPARED)]
    return {
        "empty": empty,
        "dice": None if math.isnan(agreement.overall) else agreement.overall,
        "volumes": {role: math.fsum(each.values()) for role, each in sizes.items()},
        "volume_unit": "mm3" if {each.volume.about.length_unit for each in labelled.values()} == {"mm"} else "",
        "labels": [row_of(label, roles) for roles in kinds for label in sorted({n for r in roles for n in sizes[r]})],
    }


def _with_own_names(layer: LabelLayer) -> LabelLayer:
    """Return a layer without the one name that `outlined` may have given to all of its labels."""
    return layer if layer.opacity else layer.replace(names={})


def _sizes(role: str, layer: LabelLayer) -> dict[int, float]:
    with found_at(f"the {role}"):
        return {label: found.volume for label, found in measure_labels(layer).items()}


def _is_blank(style: Style, volume: Volume) -> bool:
    """Return whether a volume surely holds nothing but zeros and NaN."""
    facts = style.facts_of(volume)
    return volume.frames == 1 and facts["range_is_exact"] and not any(facts["range"] or ())


def _warn(message: str) -> None:
    warnings.warn(message, VolviewWarning, stacklevel=2)
