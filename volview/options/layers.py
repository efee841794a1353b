"""Opening the inputs as layers, with the options for overlays and labels."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from os import PathLike
from typing import Any

import numpy as np

from volview.choices import OF_VALUES
from volview.errors import VolviewError
from volview.files import found_at
from volview.io.object_files import is_object
from volview.io.opening import Showable, inherited, layered, scene_of, sources_in
from volview.options.given import Options
from volview.progress import Progress
from volview.scene.colors import rgb_or_rgba
from volview.scene.label_layer import LabelLayer
from volview.scene.scene import AnyLayer, Scene

_OF_SEVERAL_WORDS = ("overlay_window", "overlay_transform", "labels")


def layered_scene(source: Showable, options: Options, progress: Progress, **fields: Any) -> Scene:
    """Return the scene of the inputs with the options for overlays and labels applied.

    `fields` are for the scene and its first layer, and say how that is read.
    """

    first, *rest = sources_in(source)
    others, objects = [each for each in rest if not is_object(each)], [*filter(is_object, rest)]
    selects, kinds = (
        values_for_each(options, f"overlay_{name}", len(others), "further input") for name in ("select", "kind")
    )
    if options.overlay_suv and not others:
        raise VolviewError("--overlay-suv has no further input to apply to")
    inputs = [(first, fields)]
    for other, select, kind in zip(others, selects, kinds, strict=True):
        own = {"select": select, "suv": options.overlay_suv, "kind": kind}
        stated = {name: value for name, value in own.items() if value is not None}
        inputs.append((other, inherited(fields) | stated))
    inputs += [(each, {}) for each in objects]
    return with_label_options(_with_overlay_options(layered(inputs, progress), options), options)


def overlay_fields(scene: Scene, options: Options) -> dict[int, dict[str, Any]]:
    """Return the fields that the options give, for each overlay of values by its number."""
    numbers = [number for number, layer in enumerate(scene.layers) if number and layer.kind == "values"]
    columns = [values_for_each(options, f"overlay_{name}", len(numbers), "overlay of values") for name in OF_VALUES]
    return {
        number: {name: value for name, value in zip(OF_VALUES, given, strict=True) if value is not None}
        for number, *given in zip(numbers, *columns, strict=True)
    }


def _with_overlay_options(scene: Scene, options: Options) -> Scene:

    layers = list(scene.layers)
    for number, words in enumerate(values_for_each(options, "overlay_transform", len(layers[1:]), "overlay"), 1):
        if words:
            layers[number] = layers[number].replace(transform=_transform(words, layers[number], layers[0]))
    for number, fields in overlay_fields(scene, options).items():
        if fields:
            (changed,) = scene_of(scene.replace(layers=[layers[number]]), **fields).layers
            if "colormap" not in fields and getattr(changed, "colormap", None) == "gray":
                changed = changed.replace(colormap=getattr(layers[number], "colormap", "gray"))
            layers[number] = changed
    return scene.replace(layers=layers)


def with_label_options(scene: Scene, options: Options) -> Scene:
    """Return the scene with the options of `add_label_options` applied to its layers of labels."""
    from volview.io.label_tables import with_table

    found = {number: layer for number, layer in enumerate(scene.layers) if layer.kind == "labels"}
    names = ("label_table", "labels", "label_opacity")
    is_plain, looks = options.no_lifelike, _looks_in(options)
    if not found and (looks or is_plain):
        raise VolviewError(f"{'--label-look' if looks else '--no-lifelike'} has no layer of labels to apply to")
    layers = list(scene.layers)
    columns = [values_for_each(options, name, len(found), "layer of labels") for name in names]
    for (number, layer), table, chosen, opacity in zip(found.items(), *columns, strict=True):
        layer = layer.replace(lifelike=False) if is_plain else layer
        layer = with_table(layer, table) if table else layer
        # A label that is asked of all layers may be missing from some, as from a prediction.
        others = found.values() if len(options.repeated("labels", of_several=True)) == 1 else ()
        own = [word for word in chosen or () if _matching(layer, word) or not any(_matching(o, word) for o in others)]
        if opacity is not None:
            layer = layer.replace(opacity=opacity, colors=layer.colors_at_opacity(opacity))
        if chosen:
            layer = layer.replace(hidden=sorted({*layer.labels(of_all_frames=True)} - {*labels_named(layer, own)}))
        layers[number] = layer
    if options.tint:
        tinting = [*found] or range(1, len(layers))
        if not 0 < len(tinting) < len(layers):
            raise VolviewError("--tint needs both a scan and labels, or another overlay")
        layers = [layer.replace(tints=True) if number in tinting else layer for number, layer in enumerate(layers)]
    scene = scene.replace(layers=layers)
    for word, look in looks:
        scene = _with_look(scene, word, look)
    return scene


def _looks_in(options: Options) -> list[Any]:
    """Return the pairs of a label and its look."""
    given = options.label_look
    pairs = [*given.items()] if isinstance(given, Mapping) else options.repeated("label_look", of_several=True)
    if any(len(pair) != 2 for pair in pairs):
        raise VolviewError("--label-look takes a label and its look")
    return pairs


def _with_look(scene: Scene, word: int | str, look: Any) -> Scene:
    """Return the scene with a colour, a finish or a preset for the labels that `word` names, in every layer."""
    from volview.interaction.label_looks import with_label_look
    from volview.interaction.layer_edits import painted_colors

    color = None if isinstance(look, str) else rgb_or_rgba(look)
    with suppress(VolviewError):
        color = rgb_or_rgba(look)
    found = {number: layer for number, layer in enumerate(scene.layers) if layer.kind == "labels"}
    having = {number: layer for number, layer in found.items() if _matching(layer, word)}
    for number, layer in (having or found).items():
        labels = labels_named(layer, [word])
        if color:
            colors = painted_colors(layer, layer.labels(of_all_frames=True), labels, slice(len(color)), color)
            scene = scene.with_layer(number, colors=colors)
        else:
            scene = with_label_look(scene, number, labels, look)
    return scene


def _matching(layer: LabelLayer, word: int | str) -> list[int]:
    """Return the labels with this number, or else with this name, or else with a name that fits it as a pattern."""
    word = str(word)
    names = {label: layer.name_of(label).casefold() for label in layer.labels(of_all_frames=True)}
    return (
        [label for label in names if str(label) == word]
        or [label for label, name in names.items() if name == word.casefold()]
        or [label for label, name in names.items() if fnmatchcase(name, word.casefold())]
    )


def labels_named(layer: LabelLayer, words: Sequence[int | str]) -> list[int]:
    """Return the labels of a layer that `words` give by their numbers, their names or patterns of names."""
    present, found = layer.labels(of_all_frames=True), []
    for word in words:
        if not (matches := _matching(layer, word)):
            some = ", ".join(f"{label} ({layer.name_of(label)})" for label in present[:12])
            raise VolviewError(f"there is no label {word!r}; there are {some or 'none'}{', ...' * (len(present) > 12)}")
        found += matches
    return found


def values_for_each(options: Options, name: str, count: int, receiver: str) -> list[Any]:
    """Return an option's value for each of `count` receivers. It is given once for all, or once for each."""
    given, flag = options.repeated(name, of_several=name in _OF_SEVERAL_WORDS), f"--{name.replace('_', '-')}"
    if name == "overlay_transform" and [len(each or ()) for each in given] in ([4] * 3, [4] * 4):  # a matrix's rows
        given = [np.ravel(given).tolist()]
    if not given:
        return [None] * count
    if not count:
        raise VolviewError(f"{flag} has no {receiver} to apply to")
    if len(given) not in (1, count):
        raise VolviewError(f"{flag} is given {len(given)} times; give it once, or once for each {receiver} ({count})")
    return list(given * (count // len(given)))


def _transform(words: Sequence[Any], layer: AnyLayer, reference: AnyLayer) -> Any:
    from volview.io.transform_files import load_transform, matrix_in

    with found_at("--overlay-transform"):
        if len(words) == 1 and isinstance(words[0], str | PathLike):
            return load_transform(words[0], layer, reference)
        return matrix_in(" ".join(map(str, np.ravel(words))))
