"""The options for overlays and labels."""

import argparse
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any

from volview.choices import FINISHES
from volview.cli.inputs import number_or_name, reading_options
from volview.errors import VolviewError
from volview.modes import listed_modes
from volview.progress import Progress

if TYPE_CHECKING:
    from volview.io.opening import Showable
    from volview.scene.label_layer import LabelLayer
    from volview.scene.scene import AnyLayer, Scene

KINDS = ("values", "labels")
OF_VALUES = ("preset", "colormap", "window", "threshold", "level", "opacity")
THRESHOLD_HELP = "values nearer to zero are clear; in a CT, all lower values are"


class Levels(argparse.Action):
    """Keeps one value as a number, and those of an option that is given again as a tuple."""

    def __call__(self, parser: object, options: argparse.Namespace, value: Any, flag: object = None) -> None:
        before = getattr(options, self.dest)
        setattr(
            options,
            self.dest,
            value if before is None else (*(before if isinstance(before, tuple) else [before]), value),
        )


def level_modes_help() -> str:
    """Return the names of the modes that show iso-surfaces, for a help text."""
    return listed_modes(lambda mode: mode.classifies_by == "level")


def add_overlay_options(parser: argparse.ArgumentParser, *, with_look: bool = True) -> None:
    """Add the `--overlay-` options, for the inputs after the first, and if `with_look`, those for their look."""
    group = parser.add_argument_group(
        "overlays", "The inputs after the first. Give an option once for all of them, or once for each in turn."
    )

    def add(name: str, **how: Any) -> None:
        group.add_argument(f"--overlay-{name}", action="append", **how)

    add("select", type=number_or_name, metavar="NUMBER|NAME")
    group.add_argument("--overlay-suv", action="store_true", help="give PET overlays in body-weight SUV")
    add("kind", choices=KINDS, help="default: what the voxels look like")
    add(
        "transform",
        nargs="+",
        metavar="FILE|NUMBER",
        help="an affine of ITK, ANTs or FSL; or a shift X Y Z or a 4 x 4 matrix by rows, in RAS mm",
    )
    if not with_look:
        return
    add("preset", metavar="NAME")
    add("threshold", type=float, metavar="VALUE", help=THRESHOLD_HELP)
    add("level", type=float, metavar="VALUE", help=f"in {level_modes_help()}")
    add("colormap", metavar="NAME")
    add("window", type=float, nargs=2, metavar=("LOW", "HIGH"))
    add("opacity", type=float, metavar="0..1")


def add_label_options(parser: argparse.ArgumentParser, *, with_look: bool = True) -> None:
    """Add the options that choose and name labels, and if `with_look`, those for their look."""
    group = parser.add_argument_group("labels")
    group.add_argument("--kind", choices=KINDS, help="of the first input (default: what the voxels look like)")
    group.add_argument(
        "--label-table", type=Path, action="append", metavar="FILE", help="of 3D Slicer, FreeSurfer, ITK-SNAP or BIDS"
    )
    group.add_argument("--labels", nargs="+", action="append", metavar="NUMBER|NAME", help="only these")
    if with_look:
        group.add_argument("--label-opacity", type=float, action="append", metavar="0..1", help="in 3D and in slices")
        group.add_argument("--tint", action="store_true", help="colour the scan instead of standing in it")
        group.add_argument(
            "--label-look",
            nargs=2,
            action="append",
            metavar=("LABEL", "LOOK"),
            help=f"a colour, a finish ({', '.join(FINISHES)}), or a preset that shows the scan inside the label; "
            "LABEL may be a pattern such as 'rib_*'",
        )
        group.add_argument(
            "--no-lifelike", action="store_true", help="distinct colours, not those that organs' names choose"
        )


def layered_scene(source: "Showable", options: argparse.Namespace, progress: Progress, **fields: Any) -> "Scene":
    """Return the scene of the inputs with the options for overlays and labels applied.

    `fields` are for the scene and its first layer.
    """
    from volview.io.opening import layered

    first, *others = source if isinstance(source, list | tuple) else [source]
    fields |= {"preset": options.preset, "select": options.select, **reading_options(options)}
    selects, kinds = (
        values_for_each(options, f"overlay_{name}", len(others), "further input") for name in ("select", "kind")
    )
    if options.overlay_suv and not others:
        raise VolviewError("--overlay-suv has no further input to apply to")
    inputs = [(first, fields | ({"kind": options.kind} if options.kind else {}))]
    for other, select, kind in zip(others, selects, kinds, strict=True):
        inputs.append((other, {"select": select, "suv": options.overlay_suv} | ({"kind": kind} if kind else {})))
    return with_label_options(_with_overlay_options(layered(inputs, progress), options), options)


def overlay_fields(scene: "Scene", options: argparse.Namespace) -> dict[int, dict[str, Any]]:
    """Return the fields that the options give, for each overlay of values by its number."""
    numbers = [number for number, layer in enumerate(scene.layers) if number and layer.kind == "values"]
    columns = [values_for_each(options, f"overlay_{name}", len(numbers), "overlay of values") for name in OF_VALUES]
    return {
        number: {name: value for name, value in zip(OF_VALUES, given, strict=True) if value is not None}
        for number, *given in zip(numbers, *columns, strict=True)
    }


def _with_overlay_options(scene: "Scene", options: argparse.Namespace) -> "Scene":
    from volview.io.opening import scene_of

    layers = list(scene.layers)
    for number, words in enumerate(values_for_each(options, "overlay_transform", len(layers) - 1, "overlay"), 1):
        if words:
            layers[number] = layers[number].replace(transform=_transform(words, layers[number], layers[0]))
    for number, fields in overlay_fields(scene, options).items():
        if fields:
            (changed,) = scene_of(scene.replace(layers=[layers[number]]), **fields).layers
            if "colormap" not in fields and getattr(changed, "colormap", None) == "gray":
                changed = changed.replace(colormap=getattr(layers[number], "colormap", "gray"))
            layers[number] = changed
    return scene.replace(layers=layers)


def with_label_options(scene: "Scene", options: argparse.Namespace) -> "Scene":
    """Return the scene with the options of `add_label_options` applied to its layers of labels."""
    from volview.io.label_tables import with_table

    found = {number: layer for number, layer in enumerate(scene.layers) if layer.kind == "labels"}
    names = ("label_table", "labels", "label_opacity")
    tints = getattr(options, "tint", False)
    if tints and not 0 < len(found) < len(scene.layers):
        raise VolviewError("--tint needs both a scan and labels")
    is_plain, looks = getattr(options, "no_lifelike", False), getattr(options, "label_look", None) or []
    if not found and (looks or is_plain):
        raise VolviewError(f"{'--label-look' if looks else '--no-lifelike'} has no layer of labels to apply to")
    layers = list(scene.layers)
    columns = [values_for_each(options, name, len(found), "layer of labels") for name in names]
    for (number, layer), table, chosen, opacity in zip(found.items(), *columns, strict=True):
        layer = layer.replace(lifelike=False) if is_plain else layer
        layer = with_table(layer, table) if table else layer
        if opacity is not None:
            layer = layer.replace(opacity=opacity, colors=layer.colors_at_opacity(opacity))
        if chosen:
            layer = layer.replace(hidden=sorted({*layer.labels(of_all_frames=True)} - {*labels_named(layer, chosen)}))
        layers[number] = layer.replace(tints=True) if tints else layer
    scene = scene.replace(layers=layers)
    for word, look in looks:
        scene = _with_look(scene, word, look)
    return scene


def _with_look(scene: "Scene", word: str, look: str) -> "Scene":
    """Return the scene with a colour, a finish or a preset for the labels that `word` names, in every layer."""
    from PIL import ImageColor

    from volview.interaction.label_looks import with_label_look
    from volview.interaction.layer_edits import painted_colors

    color = None
    with suppress(ValueError):
        color = [channel / 255 for channel in ImageColor.getrgb(look)]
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


def _matching(layer: "LabelLayer", word: str) -> list[int]:
    """Return the labels with this number, or else with this name, or else with a name that fits it as a pattern."""
    names = {label: layer.name_of(label).casefold() for label in layer.labels(of_all_frames=True)}
    return (
        [label for label in names if str(label) == word]
        or [label for label, name in names.items() if name == word.casefold()]
        or [label for label, name in names.items() if fnmatchcase(name, word.casefold())]
    )


def labels_named(layer: "LabelLayer", words: Sequence[str]) -> list[int]:
    """Return the labels of a layer that `words` give by their numbers, their names or patterns of names."""
    present, found = layer.labels(of_all_frames=True), []
    for word in words:
        if not (matches := _matching(layer, word)):
            some = ", ".join(f"{label} ({layer.name_of(label)})" for label in present[:12])
            raise VolviewError(f"there is no label {word!r}; there are {some or 'none'}{', ...' * (len(present) > 12)}")
        found += matches
    return found


def values_for_each(options: argparse.Namespace, name: str, count: int, receiver: str) -> list[Any]:
    """Return an option's value for each of `count` receivers. It is given once for all, or once for each."""
    given, flag = getattr(options, name, None), f"--{name.replace('_', '-')}"
    if not given:
        return [None] * count
    if not count:
        raise VolviewError(f"{flag} has no {receiver} to apply to")
    if len(given) not in (1, count):
        raise VolviewError(f"{flag} is given {len(given)} times; give it once, or once for each {receiver} ({count})")
    return list(given * (count // len(given)))


def _transform(words: Sequence[str], layer: "AnyLayer", reference: "AnyLayer") -> Any:
    from volview.files import found_at
    from volview.io.transform_files import load_transform, matrix_in

    with found_at("--overlay-transform"):
        return load_transform(words[0], layer, reference) if len(words) == 1 else matrix_in(" ".join(words))
