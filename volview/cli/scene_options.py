"""The options that make or change a scene, shared by every command that shows one."""

import argparse
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from volview.choices import ANNOTATIONS, CUT_FACES, PRESETS, RIGS, SLAB_VALUES, SLICE_PLANES, TONE_MAPS, VIEWPOINTS
from volview.cli.cut_options import add_cut_options
from volview.cli.inputs import add_input_options, given_options
from volview.cli.layer_options import (
    THRESHOLD_HELP,
    Levels,
    add_label_options,
    add_object_options,
    add_overlay_options,
    level_modes_help,
)
from volview.modes import listed_modes, view_modes
from volview.progress import Progress

if TYPE_CHECKING:
    from volview.io.opening import Showable
    from volview.scene.scene import Scene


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
    look.add_argument(
        "--level-colors", nargs="+", metavar="COLOR", help="for each level in turn; #rrggbbaa is translucent"
    )
    look.add_argument("--threshold", type=float, metavar="VALUE", help=THRESHOLD_HELP)
    look.add_argument("--window", type=float, nargs=2, metavar=("LOW", "HIGH"), help="the values from faint to bright")
    look.add_argument(
        "--integral-window",
        type=float,
        nargs=2,
        metavar=("LOW", "HIGH"),
        help="that of a radiograph beside slices, which keep --window",
    )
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
        "--opacity",
        type=float,
        metavar="0..1",
        help="of iso-surfaces; with --colormap and --window, it makes a whole look",
    )
    look.add_argument(
        "--logarithmic", action=argparse.BooleanOptionalAction, help="default: for a field over many decades"
    )
    look.add_argument("--background", metavar="COLOR", help="a name, #rrggbb, #rrggbbaa or transparent")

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
    add_object_options(parser)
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
    names = f"{', '.join(ANNOTATIONS)} or none; all but the box, the axes and the window if no name is given"
    notes.add_argument("--annotate", nargs="*", choices=(*ANNOTATIONS, "none"), metavar="NAME", help=names)
    notes.add_argument("--title", metavar="TEXT")
    notes.add_argument(
        "--markups", type=Path, action="append", metavar="FILE", help="Slicer's .mrk.json or .fcsv; repeat it for more"
    )
    add_input_options(parser)


def scene_from(source: "Showable", options: argparse.Namespace, aspect: float, progress: Progress) -> "Scene":
    """Return the scene of the inputs with the options applied, for a picture `aspect` times as wide as tall."""
    from volview.fitting.advice import advise
    from volview.options import scenes

    scene = scenes.scene_from(source, given_options(options), aspect, progress)
    advise(scene)
    return scene


def for_one_mode(scene: "Scene", options: argparse.Namespace) -> "Scene":
    """Return the scene for pictures that are all in its own mode, so that each option has an effect or a note."""
    from volview.options import scenes

    return scenes.for_one_mode(scene, given_options(options))


def _positive(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < 1e30:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text} is not a number above 0")


def _lights(text: str) -> Any:
    return Path(text).absolute() if Path(text).suffix else text
