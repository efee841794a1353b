"""The scene for something that is opened with few options or none."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from volview.choices import Mode
from volview.errors import VolviewError
from volview.progress import Progress, part_of, unwatched
from volview.readers import load_together
from volview.scene.file import is_scene_file, load_scene
from volview.scene.framing import fitting_view
from volview.scene.label_layer import LabelLayer
from volview.scene.layer import Layer
from volview.scene.preset_files import PresetChoice
from volview.scene.presets import UNITS_ACROSS
from volview.scene.scene import AnyLayer, Scene
from volview.volume import Volume
from volview.volume.survey import is_plainly_labels, survey

Source = Volume | str | PathLike[str]
Showable = Scene | Source | Sequence[Source | Scene] | ArrayLike
_MODES: dict[str, Mode] = {"fog": "cinematic", "fire": "lit", "level-set": "iso"}
_READING = ("select", "suv", "shape", "dtype", "spacing", "offset")
_NOT_THE_LOOK = ("volume", "frame", "visible", "transform", "clip", "crop", "cuts", "masks", "remove_table")
_OF_LABELS = {"colors", "names", "hidden", "tints", "outline"}
_OF_LAYER = {*Layer.model_fields, *LabelLayer.model_fields} - {*Scene.model_fields}


def scene_of(
    source: Showable, preset: PresetChoice | None = None, *, progress: Progress = unwatched, **fields: Any
) -> Scene:
    """A scene as it is, or for a volume a fitting one; then changed by `preset` and `fields`.

    `fields` are those of `Scene`, those of its first layer, and the options of `load`. Of a list of volumes or paths,
    the first is opened in this way, and the others are added as layers.
    """
    if isinstance(source, list | tuple) and source and isinstance(source[0], Scene | Volume | str | PathLike):
        parts = [part_of(progress, n / len(source), (n + 1) / len(source)) for n in range(len(source))]
        scene = scene_of(source[0], preset, progress=parts[0], **fields)
        for other, part in zip(source[1:], parts[1:], strict=True):
            scene = with_layers(scene, scene_of(other, progress=part).layers)
        return scene
    reading = {name: fields.pop(name) for name in _READING if name in fields}
    of_layer = {name: fields.pop(name) for name in _OF_LAYER if name in fields}
    if isinstance(source, str | PathLike) and is_scene_file(source):
        source = load_scene(Path(source), progress)
    if isinstance(source, Scene):
        if any(reading.values()):
            raise VolviewError("a scene says itself which volume it shows and how that is read")
        first, *others = source.layers
        if preset:
            placed = {name: getattr(first, name) for name in _NOT_THE_LOOK if hasattr(first, name)}
            first = Layer.from_preset(preset=preset, **{**placed, **of_layer})
        reframed = {"camera": None} if "view" in fields else {}
        return source.replace(**{"layers": [first.replace(**of_layer), *others], **reframed, **fields})
    if isinstance(source, str | PathLike):
        volume, *companions = load_together(Path(source), progress=progress, **reading)
    else:
        volume, companions = source if isinstance(source, Volume) else Volume(source), []  # type: ignore[arg-type]
    layer = layer_of(volume, preset, **of_layer)
    layers = [layer, *(layer_of(other, frame=min(layer.frame, other.frames - 1)) for other in companions)]
    return Scene(
        **{"layers": layers, "view": fitting_view(layer), "mode": _MODES.get(volume.about.kind, "shaded"), **fields}
    )


def layer_of(volume: Volume, preset: PresetChoice | None = None, **fields: Any) -> AnyLayer:
    """Labels for a volume that plainly holds them, unless a look for values is asked for; else a fitting preset."""
    fields = {"frame": _first_filled_frame(volume), **fields} if "frame" not in fields else fields
    frame = fields["frame"] if fields["frame"] in range(volume.frames) else 0
    is_open = not preset and "kind" not in fields and {*fields} <= {*LabelLayer.model_fields}
    if fields.get("kind") == "labels" or (is_open and (_OF_LABELS & {*fields} or is_plainly_labels(volume, frame))):
        return LabelLayer(**{"volume": volume, "unit": survey(volume, frame).extent / UNITS_ACROSS, **fields})
    return Layer.from_preset(volume, preset, **fields)


def with_layers(scene: Scene, layers: Sequence[AnyLayer]) -> Scene:
    """The scene with more layers. One that would be gray over gray in a slice gets a colour map."""
    colored = [
        layer.replace(colormap="inferno") if getattr(layer, "colormap", None) == "gray" else layer for layer in layers
    ]
    return scene.replace(layers=[*scene.layers, *colored])


def _first_filled_frame(volume: Volume) -> int:
    """A simulation often starts with nothing."""
    return next((frame for frame in range(min(volume.frames, 8)) if len(survey(volume, frame).values)), 0)
