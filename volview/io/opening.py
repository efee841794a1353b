"""Making a scene of paths, volumes or arrays, with defaults that fit the data."""

import warnings
from collections.abc import Sequence
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from volview import readers
from volview.errors import VolviewError, VolviewWarning
from volview.fitting.channels import channel_look, is_fluorescence, told_apart
from volview.fitting.framing import fitting_view
from volview.fitting.plain_looks import with_given_look
from volview.fitting.revealing import revealed
from volview.fitting.unused_fields import modes_affected_by
from volview.io.object_files import is_object, load_object
from volview.io.scene_files import ReadingOptions, is_scene_file, load_scene
from volview.mistakes import explains_mistakes
from volview.modes import CHANNELS_MODE, Mode, default_mode
from volview.progress import Progress, part_of, unwatched
from volview.readers import load_together
from volview.readers.in_memory.arrays import on_grid_of
from volview.readers.in_memory.vtk_images import triangles_in
from volview.readers.restating import checked_statements, restated
from volview.readers.together import MOST_CHANNELS
from volview.scene.annotations import Annotations
from volview.scene.fields import fields_with_role
from volview.scene.label_layer import LabelLayer
from volview.scene.layer import OVERLAY_COLORMAP, BaseLayer, Layer
from volview.scene.objects import AnyObject, BaseObject, Triangles, with_own_color
from volview.scene.preset_files import PresetChoice
from volview.scene.presets import UNITS_ACROSS
from volview.scene.scene import AnyLayer, Scene
from volview.volume import Volume
from volview.volume.library_images import LibraryImage, library_of, takes_images
from volview.volume.statistics import is_plainly_labels, statistics_of
from volview.volume.subject import belongs_in_box

Fields = dict[str, Any]
Source = Volume | str | PathLike[str] | LibraryImage
Showable = Scene | Source | AnyObject | Sequence[Source | Scene | AnyObject | ArrayLike] | ArrayLike
READING = ("select", "axes", *ReadingOptions.model_fields)
# These make a layer one of labels. `unit` does not, as it is as likely to be meant for a transfer function.
_OF_LABELS = {*LabelLayer.model_fields} - {*Layer.model_fields, "unit"}
_OF_LAYER = {*Layer.model_fields, *LabelLayer.model_fields} - {*Scene.model_fields}


@explains_mistakes
def scene_of(
    source: Showable, preset: PresetChoice | None = None, *, progress: Progress = unwatched, **fields: Any
) -> Scene:
    """Return a scene that shows `source`. A scene is taken as it is, and a volume gets a look that fits it.

    Args:
        source: A scene, a volume, an array, or the path of a scan or a scene file. Of a list of these, the first is
            opened in this way and the others are added as layers. Objects and their files may be among them, or alone.
        preset: A built-in name, a saved name, FILE or FILE:NAME, for the first layer.
        progress: Called with the fraction that is loaded.
        **fields: Fields of `Scene`, fields of its first layer, and options of `load`. `frame` and `suv="auto"` apply
            to every layer.
    """
    first, *others = sources_in(source)
    inputs = [(other, inherited(fields)) for other in others]
    scene = layered([(first, {"preset": preset, **fields}), *inputs], progress)
    return scene if preset or is_scene(first) else revealed(scene)


def sources_in(source: Showable) -> Sequence[Any]:
    """Return the things to show, of which there may be one or a list. Objects come after the others."""
    sources = source if isinstance(source, list | tuple) and _are_sources(source) else [source]
    return sorted(map(_with_mesh_as_triangles, sources), key=is_object)


def _with_mesh_as_triangles(source: Any) -> Any:
    """Return a `PolyData` of VTK or PyVista that has only faces as `Triangles`, and anything else as it is."""
    is_mesh = library_of(source) == "vtk" and source.IsA("vtkPolyData")
    if not (is_mesh and 0 < source.GetNumberOfCells() == source.GetNumberOfPolys() + source.GetNumberOfStrips()):
        return source
    vertices, faces = triangles_in(source)
    return Triangles(vertices=vertices, faces=faces)


def inherited(fields: Fields) -> Fields:
    """Return those `fields` of the first source that also say how another is read."""
    return {"suv": "auto"} if fields.get("suv") == "auto" else {}


def layered(inputs: Sequence[tuple[Any, Fields]], progress: Progress) -> Scene:
    """Open each source with its fields, and return the first's scene with the layers and objects of all."""
    frame, scenes = inputs[0][1].get("frame"), list[Scene]()
    if not (frame is None or (isinstance(frame, Integral) and int(frame) >= 0)):
        raise VolviewError(f"frame must be a whole number from 0 up, not {frame!r}")
    for number, (source, fields) in enumerate(inputs):
        part = part_of(progress, number / len(inputs), (number + 1) / len(inputs))
        if scenes and scenes[0].layers:
            source = placed_beside(source, scenes[0].reference_layer)
        scenes.append(_opened(source, {**fields, "frame": frame}, part))
    scene = with_layers(scenes[0], [layer for other in scenes[1:] for layer in other.layers])
    scene = with_objects(scene, [each for other in scenes[1:] for each in other.objects])
    return scene if frame is None else scene.at_frame(int(frame))


def placed_beside(source: Any, layer: AnyLayer) -> Any:
    """Return a bare array, which has no place of its own, as a volume on a layer's grid. Anything else is unchanged."""
    return on_grid_of(source, layer.volume, layer.affine) if _is_array(source) else source


def _are_sources(items: Sequence[Any]) -> bool:
    """Return whether a list holds several things to show, and not the rows or slices of one array."""
    return any(not _is_array(each) or getattr(each, "ndim", 0) > 2 for each in items)


def is_scene(source: Any) -> bool:
    """Return whether something to show is a scene or a scene file, which has a look already."""
    return isinstance(source, Scene) or (isinstance(source, str | PathLike) and is_scene_file(source))


def _is_array(source: Any) -> bool:
    return not (isinstance(source, Scene | Volume | BaseObject | str | PathLike) or library_of(source))


def _opened(source: Any, fields: Fields, progress: Progress) -> Scene:
    preset, frame = fields.pop("preset", None), fields.pop("frame")
    reading = {name: fields.pop(name) for name in READING if name in fields}
    if isinstance(fields.get("unit"), str):  # a number is the field of a `LabelLayer`
        reading["unit"] = fields.pop("unit")
    of_layer = {name: fields.pop(name) for name in _OF_LAYER if name in fields}

    given = [name for name, value in {"preset": preset, **of_layer}.items() if value is not None]

    def with_look(layer: AnyLayer) -> AnyLayer:
        return with_given_look(layer, given) if isinstance(layer, Layer) else layer

    def at_frame(volume: Volume) -> Fields:
        return {} if frame is None else {"frame": min(frame, volume.frames - 1)}

    if isinstance(source, str | PathLike) and is_scene_file(source):
        source = load_scene(Path(source), progress)
    elif is_object(source):
        source = Scene(objects=[source if isinstance(source, BaseObject) else load_object(source)])
    if isinstance(source, Scene) and not source.layers:
        _refuse(reading, "triangles, spheres or tubes")
        if given:
            raise VolviewError(f"{given[0]} is for a volume, and there are only objects")
        return source.replace(**{"camera": None} if "view" in fields else {}).replace(**fields)
    if isinstance(source, Scene):
        _refuse(reading, "a scene, which says itself which volume it shows and how that is read")
        first = source.reference_layer
        of_layer |= at_frame(first.volume)
        if preset or of_layer.get("kind", first.kind) != first.kind:
            kept = fields_with_role(type(first) if preset else BaseLayer, "data", "region", "selection")
            first = layer_of(preset=preset, **{name: getattr(first, name) for name in kept} | of_layer)
        reframed = {"camera": None} if "view" in fields else {}
        return source.replace(
            **{"layers": [with_look(first.replace(**of_layer)), *source.layers[1:]], **reframed, **fields}
        )
    volume, *companions = _volumes_in(source, reading, progress)
    lists = {name: of_layer.pop(name) for name in ("colormap", "window") if companions and _is_list(of_layer.get(name))}
    given = [name for name in given if name not in lists]
    layer = with_look(layer_of(volume, preset, **of_layer, **at_frame(volume)))
    layers = _with_channel_looks([layer, *(_companion(other, layer) for other in companions)], lists, given)
    scene = Scene(**{"layers": layers, "mode": _fitting_mode(layer, [*of_layer, *fields]), **fields})
    fitted: Fields = {"view": fitting_view(layer, scene.mode)}
    if belongs_in_box(volume, layer.frame):
        fitted["annotations"] = Annotations(box=True)
    return scene.replace(**{name: value for name, value in fitted.items() if name not in fields})


def _volumes_in(source: Any, reading: Fields, progress: Progress) -> list[Volume]:
    """Return the volumes that open together of a file, an image, a volume or an array."""
    of_arrays: Fields = {name: reading.pop(name) for name in ("axes", "unit") if name in reading}
    if not isinstance(of_arrays.get("axes"), str | None):
        raise VolviewError('axes names those of an array, as in "zyx"; annotate="axes" draws axes with ticks')
    if _is_array(source):
        source = Volume(source, spacing=reading.pop("spacing", None), **of_arrays)
        if not of_arrays.get("axes") and min(source.shape[:2]) <= MOST_CHANNELS < source.frames:
            note = f"the array is taken as x, y, z and {source.frames} frames; if it is not, name its axes"
            warnings.warn(f'{note}, as in axes="czyx"', VolviewWarning, stacklevel=2)
    else:
        _refuse(of_arrays, "a file, an image or a Volume, only to a bare array")
    if not isinstance(source, Volume):
        return load_together(source, progress=progress, **reading)
    stated, channels = checked_statements(reading.pop("spacing", None), reading.pop("up", None)), source.channels
    if channels and (select := reading.pop("select", None)) is not None:
        named = [readers.Source(each.about.name, lambda _: source) for each in channels]
        channels = (channels[named.index(readers.choose(named, select, "the array"))],)
    if len(channels) > MOST_CHANNELS:
        note = f"the array has {len(channels)} channels; these are the first {MOST_CHANNELS} (`select` picks another)"
        warnings.warn(note, VolviewWarning, stacklevel=2)
    _refuse(reading, "an array or a Volume, which is not read from a file")
    return [restated(each, **stated) for each in channels[:MOST_CHANNELS] or [source]]


def _companion(volume: Volume, first: AnyLayer) -> AnyLayer:
    """Return the layer of a volume that opens with another of its file."""
    frame, channel = min(first.frame, volume.frames - 1), volume.about.channel
    look = channel_look(volume, frame) if channel and channel.is_transmitted else {}
    return layer_of(volume, frame=frame, visible=not channel or channel.is_shown, **look)


def _is_list(look: Any) -> bool:
    """Return whether a colour map or a window is several of them, and not one colour or one pair."""
    return isinstance(look, list | tuple) and not any(isinstance(each, Real) for each in look)


def _with_channel_looks(layers: list[AnyLayer], lists: Fields, given: Sequence[str]) -> list[AnyLayer]:
    """Return channels with the colour map and window that `lists` has for each. The first keeps what was `given`."""
    if not lists:
        return layers
    for name, values in lists.items():
        if len(values) != len(layers) or not all(
            each.volume.about.channel and each.kind == "values" for each in layers
        ):
            raise VolviewError(f"a list for {name} has one for each channel, of which {len(layers)} are opened")
    changed = []
    for number, layer in enumerate(layers):
        own = layer.replace(**{name: values[number] for name, values in lists.items() if values[number] is not None})
        assert isinstance(own, Layer)
        look = channel_look(own.volume, own.frame, own.colormap, own.window)
        kept = [] if number else ["transfer", "level"] if "preset" in given else given
        changed.append(own.replace(**{name: look[name] for name in ("transfer", "level") if name not in kept}))
    return [*changed]


def _fitting_mode(layer: AnyLayer, given: Sequence[str]) -> Mode:
    """Return the mode in which a layer opens. Channels are projected, unless a `given` field needs matter."""
    if isinstance(layer, Layer) and layer.additive:
        needs = [modes_affected_by(name, layer) for name in given]
        if all(CHANNELS_MODE in modes for modes in needs if modes):
            return CHANNELS_MODE
    return default_mode(layer.volume.about.kind)


def _refuse(reading: Fields, what: str) -> None:
    for name, value in reading.items():
        is_default = value is None or (isinstance(value, int) and not value and name != "select")
        if not (is_default or (name == "suv" and value == "auto")):
            raise VolviewError(f"{name} does not apply to {what}")


@takes_images
@explains_mistakes
def layer_of(volume: Volume, preset: PresetChoice | None = None, **fields: Any) -> AnyLayer:
    """Return a `LabelLayer` for a volume that plainly holds labels, and else a `Layer` with a fitting look.

    Args:
        volume: The voxels to show.
        preset: A look for values, which makes it a `Layer`.
        **fields: Fields of the layer. `kind`, or a field that only one kind has, chooses the kind.
    """
    fields = {"frame": _first_filled_frame(volume), **fields} if "frame" not in fields else fields
    frame = fields["frame"] if fields["frame"] in range(volume.frames) else 0
    is_open = not preset and "kind" not in fields and {*fields} <= {*LabelLayer.model_fields}
    if preset and fields.get("kind") == "labels":
        raise VolviewError("a preset is a look for values, and labels take none")
    if fields.get("kind") == "labels" or (is_open and (_OF_LABELS & {*fields} or is_plainly_labels(volume, frame))):
        return LabelLayer(**{"volume": volume, "unit": statistics_of(volume, frame).extent / UNITS_ACROSS, **fields})
    if statistics_of(volume, frame).is_ct:
        fields = {"remove_table": "auto", **fields}
    elif not preset and "transfer" not in fields and is_fluorescence(volume, frame):
        return Layer(**{"volume": volume, **channel_look(volume, frame), **fields})
    return Layer.from_preset(volume, preset, **fields)


def with_layers(scene: Scene, layers: Sequence[AnyLayer]) -> Scene:
    """Return the scene with more layers. One that would be gray over gray in a slice gets a colour map."""
    joined = [*scene.layers]
    for layer in layers:
        is_lost = joined and getattr(layer, "colormap", None) == "gray"
        colored = layer.replace(colormap=OVERLAY_COLORMAP) if is_lost else layer
        joined.append(told_apart(colored, joined) if isinstance(colored, Layer) else colored)
    return scene.replace(layers=joined)


def with_objects(scene: Scene, objects: Sequence[AnyObject]) -> Scene:
    """Return the scene with more objects. One of the default colour gets one that no other has."""
    joined = [*scene.objects]
    for each in objects:
        joined.append(with_own_color(each, joined))
    return scene.replace(objects=joined) if objects else scene


def _first_filled_frame(volume: Volume) -> int:
    """Return the first frame that is not empty, as a simulation often starts with nothing."""
    return next((frame for frame in range(min(volume.frames, 8)) if len(statistics_of(volume, frame).values)), 0)
