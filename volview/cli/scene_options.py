"""The options that make or change a scene, shared by every command that shows one."""

import argparse
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from volview.choices import CUT_FACES, PRESETS, RIGS, SLAB_VALUES, SLICE_PLANES, TONE_MAPS, VIEWPOINTS
from volview.cli.cut_options import add_cut_options, with_cut_options
from volview.cli.inputs import add_input_options
from volview.cli.layer_options import (
    THRESHOLD_HELP,
    Levels,
    add_label_options,
    add_overlay_options,
    layered_scene,
    level_modes_help,
    overlay_fields,
)
from volview.errors import VolviewError
from volview.modes import listed_modes, view_modes
from volview.progress import Progress

if TYPE_CHECKING:
    from volview.io.opening import Showable
    from volview.scene.regions import Plane
    from volview.scene.scene import Scene

# The options that set the field of the same name, in the scene or its first layer, as they are.
_FIELDS = (
    "mode", "view", "frame", "level", "window", "colormap", "background", "lights", "bounces", "occlusion", "shadows",
    "anisotropy", "surface", "exposure", "tone_map", "bloom", "denoise", "threshold", "smooth", "cut_face",
    "aperture", "focus", "opacity", "logarithmic", "slab_shows",
)  # fmt: skip
# The switches of `Annotations`, which `--help` must list without importing pydantic.
_ANNOTATIONS = ("letters", "marker", "box", "scale-bar", "color-bar", "legend", "window")


def add_scene_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `scene_from` applies."""
    look = parser.add_argument_group("the look")
    look.add_argument(
        "--preset",
        metavar="NAME",
        help=f"{', '.join(PRESETS)}, one that you saved, or a Slicer, ParaView or MRIcroGL FILE or FILE:NAME"
        " (default: what fits)",
    )
    look.add_argument("--mode", choices=view_modes(), metavar="MODE", help=", ".join(view_modes()))
    look.add_argument("--frame", type=int, help="of a 4D volume or a sequence, from 0")
    look.add_argument(
        "--level",
        type=float,
        action=Levels,
        help=f"the value at the surface in {level_modes_help()}; repeat it for several",
    )
    look.add_argument("--threshold", type=float, metavar="VALUE", help=THRESHOLD_HELP)
    look.add_argument("--window", type=float, nargs=2, metavar=("LOW", "HIGH"), help="the values from faint to bright")
    look.add_argument("--colormap", metavar="NAME", help="gray, gray_r, inferno, ...")
    look.add_argument("--smooth", type=float, metavar="MM", help="blur the values in 3D, against terraces and noise")
    look.add_argument(
        "--cut-face", choices=CUT_FACES, help="what a cut opens: lit matter, the slice, or a hollow shell"
    )
    look.add_argument(
        "--slice-planes",
        nargs="*",
        type=float,
        metavar="MM",
        help="show the three slices in 3D, through X Y Z or the middle",
    )
    look.add_argument(
        "--opacity", type=float, metavar="0..1", help="with --colormap and --window, it makes a whole look in 3D"
    )
    look.add_argument(
        "--logarithmic", action=argparse.BooleanOptionalAction, help="default: for a field over many decades"
    )
    look.add_argument("--background", type=_color, metavar="COLOR", help="a name, #rrggbb, #rrggbbaa or transparent")

    camera = parser.add_argument_group("the camera")
    camera.add_argument("--view", choices=VIEWPOINTS, metavar="SIDE", help=", ".join(VIEWPOINTS))
    camera.add_argument("--azimuth", type=float, default=0, metavar="DEGREES", help="orbit to the right")
    camera.add_argument("--elevation", type=float, default=0, metavar="DEGREES", help="orbit upward")
    camera.add_argument("--zoom", type=_positive, default=1, metavar="FACTOR")
    camera.add_argument("--orthographic", action="store_true")
    traced = listed_modes(lambda mode: mode.is_monte_carlo)
    camera.add_argument("--aperture", type=float, metavar="DEGREES", help=f"depth of field in {traced}; try 3")
    camera.add_argument(
        "--focus", type=float, nargs=3, metavar=("X", "Y", "Z"), help="what is sharp, in RAS mm (default: the middle)"
    )
    camera.add_argument("--slab", type=_positive, metavar="MM", help="show only a slab this thick, facing the camera")
    camera.add_argument("--slice", choices=SLICE_PLANES, help="a slice instead of a 3D view")
    camera.add_argument("--slab-shows", choices=SLAB_VALUES, help="the value across a slice's --slab (default: max)")
    camera.add_argument(
        "--at",
        type=float,
        metavar="MM",
        help="the slice's RAS coordinate, along its normal (default: a scene's crosshair, or the middle)",
    )
    camera.add_argument("--neurological", action="store_true", help="the patient's right on the right of the slice")
    camera.add_argument(
        "--centerline", type=float, nargs=6, metavar="MM", help="add a vessel's, between two points X Y Z inside it"
    )
    camera.add_argument(
        "--straighten",
        type=_positive,
        nargs="?",
        const=True,
        metavar="WIDTH",
        help="resample all along --centerline, or the last curve among the markups",
    )
    add_overlay_options(parser)
    add_label_options(parser)
    add_cut_options(parser)

    light = parser.add_argument_group("the light")
    light.add_argument("--lights", type=_lights, metavar="RIG|FILE", help=f"{', '.join(RIGS)}, or a .hdr panorama")
    light.add_argument(
        "--sun",
        type=float,
        nargs=2,
        metavar=("RIGHT", "UP"),
        help="moves the brightest sun to so many degrees from the camera",
    )
    light.add_argument("--sky", metavar="RIG|FILE", help="the sky of a rig, a .hdr panorama or none; the suns stay")
    shaded = listed_modes(lambda mode: mode.lighting == "blinn_phong")
    path_traced = listed_modes(lambda mode: mode.lighting == "multiple_scattering")
    strength: dict[str, Any] = {"type": float, "nargs": "?", "const": 1.0, "metavar": "0..1"}
    light.add_argument("--occlusion", **strength, help=f"ambient occlusion in {shaded}")
    light.add_argument("--shadows", **strength, help=f"soft shadows in {shaded}")
    light.add_argument("--bounces", type=int, help=f"the most scattering events in {path_traced}")
    light.add_argument("--anisotropy", type=float, metavar="G", help="above 0 scatters forward")
    light.add_argument("--surface", type=float, metavar="0..1", help="how much strong gradients reflect as surfaces")
    light.add_argument(
        "--finish",
        type=float,
        nargs=3,
        action="append",
        metavar=("VALUE", "ROUGHNESS", "GLOSS"),
        help="of the surfaces at a value: 0.25 2 is wet and 0.8 0.3 dry; repeat it for other values",
    )
    light.add_argument("--exposure", type=float, metavar="STOPS")
    light.add_argument("--tone-map", choices=TONE_MAPS)
    light.add_argument("--bloom", type=float, metavar="0..1", help="a glow around what is very bright")
    light.add_argument(
        "--denoise",
        action=argparse.BooleanOptionalAction,
        help="on by default; without it, the plain mean of the paths",
    )

    notes = parser.add_argument_group("annotations")
    names = f"{', '.join(_ANNOTATIONS)} or none; all but the box and the window if no name is given"
    notes.add_argument("--annotate", nargs="*", choices=(*_ANNOTATIONS, "none"), metavar="NAME", help=names)
    notes.add_argument("--title", metavar="TEXT")
    notes.add_argument(
        "--markups", type=Path, action="append", metavar="FILE", help="Slicer's .mrk.json or .fcsv; repeat it for more"
    )
    add_input_options(parser)


def scene_from(source: "Showable", options: argparse.Namespace, aspect: float, progress: Progress) -> "Scene":
    """Return the scene of the inputs with the options applied, for a picture `aspect` times as wide as tall."""
    from volview.fitting.advice import advise
    from volview.fitting.revealing import revealed
    from volview.io.opening import is_scene

    fields = {name: value for name in _FIELDS if (value := getattr(options, name)) is not None}
    scene = _annotated(with_cut_options(layered_scene(source, options, progress, **fields), options), options)
    scene = _relit(_finished(scene, options), options)
    if options.slice_planes is not None:
        scene = scene.replace(slice_planes=_slice_planes(scene, options.slice_planes))
    if not (options.preset or is_scene(source[0] if isinstance(source, list | tuple) else source)):
        scene = revealed(scene)
    scene = _along_curve(scene, options)
    if options.slab_shows:
        scene = scene.replace(slab=options.slab or scene.slab)
        if not scene.slab:
            raise VolviewError("--slab-shows needs --slab")
    if options.slice:
        return _sliced(scene, options, aspect)
    if options.at is not None or options.neurological:
        raise VolviewError("--at and --neurological need --slice")
    scene = _aimed(scene, options, aspect)
    advise(scene)
    return scene


def for_one_mode(scene: "Scene", options: argparse.Namespace) -> "Scene":
    """Return the scene for pictures that are all in its own mode, so that each option has an effect or a note."""
    from volview.fitting.unused_fields import adapted_to_mode

    of_fields = "preset", "finish", "sun", "sky", "remove_table", "slice_planes", *_FIELDS
    given = [name for name in of_fields if getattr(options, name) is not None]
    given += ["tints"] * options.tint
    given += ["looks"] * any(
        layer.kind == "labels" and bool(layer.looks and options.label_look) for layer in scene.layers
    )
    for number, names in {0: given, **overlay_fields(scene, options)}.items():
        scene = adapted_to_mode(scene, names, number)
    return scene


def _along_curve(scene: "Scene", options: argparse.Namespace) -> "Scene":
    if not (options.centerline or options.straighten):
        return scene
    from volview.vessels.centerlines import centerline_curve
    from volview.vessels.straightening import last_curve, straightened

    if ends := options.centerline:
        scene = scene.replace(markups=[*scene.markups, centerline_curve(scene.reference_layer, ends[:3], ends[3:])])
    if not options.straighten:
        return scene
    if options.crop or options.clip or options.slice_planes is not None:
        raise VolviewError("--straighten moves all points, so it cannot be combined with a crop or with planes")
    return straightened(scene, last_curve(scene), None if options.straighten is True else options.straighten)


def _finished(scene: "Scene", options: argparse.Namespace) -> "Scene":
    if not options.finish:
        return scene
    if (layer := scene.reference_layer).kind != "values":
        raise VolviewError("--finish is for values, and the first input holds labels")
    return scene.with_layer(transfer=layer.transfer.replace(finish=options.finish))


def _relit(scene: "Scene", options: argparse.Namespace) -> "Scene":
    if not (options.sky or options.sun):
        return scene
    from volview.interaction import light_edits

    if options.sky:
        scene = light_edits.with_sky(scene, light_edits.sky_named(options.sky))
    if options.sun:
        scene = light_edits.with_key_light_at(scene, *options.sun)
    return scene


def _aimed(scene: "Scene", options: argparse.Namespace, aspect: float) -> "Scene":
    from volview.scene.regions import Plane

    if not (options.azimuth or options.elevation or options.zoom != 1 or options.orthographic or options.slab):
        return scene
    if not abs(options.azimuth) + abs(options.elevation) < 1e9:
        raise VolviewError("--azimuth and --elevation are angles in degrees")
    if scene.camera:
        camera = scene.camera.orbited(options.azimuth, options.elevation)
        camera = camera.replace(height=camera.height_at_target) if options.orthographic else camera
    else:
        is_aimed = options.azimuth or options.elevation or options.slab
        # Angles and slabs are meant from a side, whichever view would have been chosen without them.
        view = "anterior" if is_aimed and scene.view == "three-quarter" and not options.view else scene.view
        turn = {"azimuth": options.azimuth, "elevation": options.elevation}
        camera = scene.framed(aspect, view, orthographic=options.orthographic, **turn)
    back = camera.axes[2]
    slab = [
        Plane(point=camera.target - side * back * options.slab / 2, normal=side * back)
        for side in (1, -1)
        if options.slab
    ]
    return scene.replace(camera=camera.zoomed(options.zoom), clip=[*scene.clip, *slab])


def _sliced(scene: "Scene", options: argparse.Namespace, aspect: float) -> "Scene":
    from volview.fitting.slices import slice_normal, sliced

    for name in ("mode", "view", "azimuth", "elevation"):
        if getattr(options, name):
            raise VolviewError(f"--slice and --{name} cannot be combined")
    through = None
    if options.at is not None:
        across = slice_normal(scene, options.slice)
        places = [place for layer in scene.layers for place in layer.corners() @ across]
        if not min(places) <= options.at <= max(places):
            raise VolviewError(f"--at {options.at:g} is outside the slices, from {min(places):g} to {max(places):g}")
        through = across * options.at
    scene = sliced(scene, options.slice, through, aspect=aspect, neurological=options.neurological)
    return scene.replace(camera=scene.camera_for(aspect).zoomed(options.zoom), slab=options.slab or scene.slab)


def _slice_planes(scene: "Scene", point: list[float]) -> list["Plane"]:
    from volview.fitting.slices import slice_planes_through

    if len(point) not in (0, 3):
        raise VolviewError("--slice-planes takes the three coordinates of a point, or none")
    return slice_planes_through(scene, point or scene.crosshair or scene.reference_layer.corners().mean(axis=0))


def _annotated(scene: "Scene", options: argparse.Namespace) -> "Scene":
    from volview.scene.annotations import Annotations

    if options.markups:
        from volview.io.markup_files import markups_for

        scene = scene.replace(markups=[*scene.markups, *markups_for(scene, options.markups)])
    changes = {} if options.title is None else {"title": options.title}
    if options.annotate is not None:
        changes |= {name.replace("-", "_"): name in (options.annotate or _ANNOTATIONS) for name in _ANNOTATIONS}
        changes["window"] = "window" in options.annotate
        if not {"box", "none"} & {*options.annotate}:  # a field keeps its own, and a scan gets one only by name
            del changes["box"]
    return scene.replace(annotations=(scene.annotations or Annotations()).replace(**changes)) if changes else scene


def _positive(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < 1e30:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text} is not a number above 0")


def _color(text: str) -> tuple[float, ...]:
    from PIL import ImageColor

    try:
        channels = ImageColor.getrgb("#00000000" if text.lower() == "transparent" else text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a colour") from None
    return tuple(channel / 255 for channel in (*channels, 255)[:4])


def _lights(text: str) -> Any:
    return [{"kind": "sky", "image": Path(text).absolute()}] if Path(text).suffix else text
