"""Templates: the look of a scene, kept without its volumes and fitted to other scans."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import numpy as np
from pydantic import TypeAdapter

from volview.errors import VolviewError, VolviewWarning
from volview.fitting.refitting import moved_regions, stretched_layer, warn_left_out
from volview.fitting.template_fit import LayerSummary, ScanSummary, box_of, fitted_like, summary_of
from volview.io.migrations import current_version, migrations_from
from volview.io.opening import layer_of, with_layers
from volview.io.scene_files import SceneReader, scene_document
from volview.mistakes import explains_mistakes
from volview.progress import unwatched
from volview.scene.assets import part_for, resolve_assets, types_in
from volview.scene.fields import fields_with_role
from volview.scene.label_layer import LabelLayer
from volview.scene.layer import Layer
from volview.scene.model import Part
from volview.scene.scene import AnyLayer, Scene, check_has_layers
from volview.scene.transfer import TransferFunction
from volview.volume import Volume
from volview.volume.library_images import takes_images

Fields = dict[str, Any]


@dataclass(frozen=True)
class Template:
    """A scene without its volumes and all else that belongs to one scan. `refitted` lays it on other scans.

    Attributes:
        scene: The fields of the scene, but for its layers.
        layers: The fields of each layer.
        summary: What the look was fitted to, if that is known. A scene file holds it as `measures`.
        left_out: The names of the fields that held parts of one scan, such as masks.
        version: The format version in whose terms the fields are given.
    """

    scene: Fields
    layers: tuple[Fields, ...]
    summary: ScanSummary | None = None
    left_out: tuple[str, ...] = ()
    version: int = field(default_factory=current_version)

    @classmethod
    @explains_mistakes
    def of(cls, scene: Scene) -> "Template":
        """Return the template of a scene."""
        check_has_layers(scene)
        left_out = [name for part in (scene, *scene.layers) for name in _data_parts(type(part)) if getattr(part, name)]
        layers = tuple(map(_portable_fields, scene.layers))
        return cls(_portable_fields(scene), layers, summary_of(scene), tuple(dict.fromkeys(left_out)))


@explains_mistakes
def load_template(path: str | Path) -> Template:
    """Return the template of the scene file at `path`. None of the volumes that it names is read."""
    path, placeholder = Path(path), Volume(np.ones((2, 2, 2), np.uint8))

    def asset(kind: type, saved: Any, place: str) -> Any:
        return placeholder if kind is Volume else SceneReader().asset(path, version, unwatched, kind, saved, place)

    with scene_document(path) as (version, document):
        summary = ScanSummary.model_validate(document.pop("measures")) if "measures" in document else None
        given = document.get("layers")  # what has the wrong shape is left for `Scene` to report
        given = [each for each in given if isinstance(each, dict)] if isinstance(given, list) else []
        frames = [TypeAdapter(int).validate_python(layer.pop("frame", 0)) for layer in given]
        parts: list[tuple[type[Part], Fields]] = [(Scene, document)]
        parts += [(part_for(layer, types_in(AnyLayer)) or Layer, layer) for layer in given]
        left_out = [name for part, saved in parts for name in _data_parts(part) if saved.pop(name, None)]
        if "objects" in left_out and not given:
            raise VolviewError("it has only objects, and no look for a scan")
        for layer in given:
            layer["volume"] = placeholder  # a template that is written by hand needs none
        resolve_assets(Scene, document, asset)
        scene = Scene.model_validate(document)
    layers = tuple(
        {name: value for name, value in _portable_fields(layer).items() if name in ("kind", *stated)} | {"frame": frame}
        for layer, stated, frame in zip(scene.layers, given, frames, strict=True)
    )
    if summary and len(summary.layers) != len(layers):  # layers were added or removed by hand
        summary = None
    return Template(_portable_fields(scene), layers, summary, tuple(dict.fromkeys(left_out)), version)


@takes_images
@explains_mistakes
def refitted(template: Template, volumes: Sequence[Volume], aspect: float = 1.0) -> Scene:
    """Return a scene that shows other volumes with a template's look, regions and camera, fitted to their data.

    Args:
        template: The look to apply.
        volumes: One for each of the template's layers, in order. Any further ones get their own look.
        aspect: The picture's width divided by its height.
    """
    if not volumes:
        raise VolviewError("a template needs a volume to show")
    summary, own = template.summary, Scene(layers=[layer_of(volume) for volume in volumes])
    old, new = np.array(summary.box) if summary else None, box_of(own.reference_layer)
    for name in template.left_out:
        warn_left_out(name)
    layers = []
    for number, (default, fields) in enumerate(zip(own.layers, template.layers, strict=False)):
        look, regions = _split_off_regions(type(default), fields)
        layer = _with_look(default, look, summary.layers[number] if summary else None, template)
        layers.append(layer.replace(**moved_regions(regions, old, new)))
    layers = [_with_refitted_looks(layer, own, template) for layer in layers]
    look, regions = _split_off_regions(Scene, template.scene)
    scene = with_layers(Scene(**look, **moved_regions(regions, old, new), layers=layers), own.layers[len(layers) :])
    if scene.annotations:  # a title names the scan that it was written for
        scene = scene.replace(annotations=scene.annotations.replace(title=""))
    if scene.camera is None:
        return scene
    camera = fitted_like(scene, aspect)
    if summary:
        move = np.array(summary.pan) @ camera.axes * camera.height_at_target
        camera = camera.replace(position=camera.position + move, target=camera.target + move).zoomed(summary.zoom)
    return scene.replace(camera=camera)


def _with_refitted_looks(layer: AnyLayer, own: Scene, template: Template) -> AnyLayer:
    """Return a layer whose labels' transfer functions are moved to the new scan's values as the scan's own is."""
    scans = [n for n, fields in enumerate(template.layers[: len(own.layers)]) if fields["kind"] == "values"]
    if not (isinstance(layer, LabelLayer) and scans):
        return layer
    default, old = own.layers[scans[0]], template.summary.layers[scans[0]] if template.summary else None

    def moved(transfer: TransferFunction) -> TransferFunction:
        fields = {"kind": "values", "frame": template.layers[scans[0]]["frame"], "transfer": transfer}
        return getattr(_with_look(default, fields, old, template), "transfer", transfer)

    return layer.replace(
        looks={n: moved(look) if isinstance(look, TransferFunction) else look for n, look in layer.looks}
    )


def _portable_fields(part: Part) -> Fields:
    """Return the fields of a scene or a layer that a template holds."""
    omitted = {"layers", *fields_with_role(type(part), "data")}
    return {name: value for name, value in part if name not in omitted}


def _data_parts(part: type[Part]) -> list[str]:
    """Return the names of the fields that hold parts which belong to one scan."""
    types = {name: types_in(part.model_fields[name].annotation) for name in fields_with_role(part, "data")}
    return [name for name in types if any(issubclass(each, Part) for each in types[name])]


def _split_off_regions(part: type[Part], fields: Fields) -> tuple[Fields, Fields]:
    regions = {name: fields[name] for name in fields_with_role(part, "region") if name in fields}
    return {name: value for name, value in fields.items() if name not in regions}, regions


def _with_look(default: AnyLayer, fields: Fields, old: LayerSummary | None, template: Template) -> AnyLayer:
    """Return a layer of `default`'s volume with a template's `fields`, which were made for data like `old`."""
    volume = default.volume
    if not fields["frame"] or fields["frame"] not in range(volume.frames):
        fields = {**fields, "frame": default.frame}
    new = LayerSummary.of(default.replace(frame=fields["frame"]))
    if fields["kind"] != default.kind if old is None else old.quantity != new.quantity:
        message = "the template's colours were made for another kind of scan, so this one has its own"
        warnings.warn(message, VolviewWarning, stacklevel=1)
        return default.replace(frame=fields["frame"], visible=fields.get("visible", True))
    larger = new.extent / old.extent if old and old.quantity != "HU" else 1.0
    if fields["kind"] == "labels":
        layer = layer_of(volume, **fields)
        return layer.replace(unit=fields["unit"] * larger) if "unit" in fields else layer
    values = Layer(volume=volume, **fields)
    for migration in migrations_from(template.version):
        values = cast(Layer, migration.template_layer(values, fields, template.scene["mode"]))
    # A threshold is a statistic's, or was chosen for its number: to move it would show another result.
    if old and old.span and new.span and not values.threshold:
        return stretched_layer(values, old.span, new.span, larger)
    return stretched_layer(values, (0, 1), (0, 1), larger)
