"""Render a scan or a scene to a picture."""

import argparse
import re
from pathlib import Path

from volview.choices import COMPARISONS, MOSAIC_SIZE, MOSAIC_SLICES, SLICE_PLANES
from volview.cli.devices import add_device_option
from volview.cli.inputs import given_options
from volview.cli.outputs import check_outputs
from volview.cli.progress_bar import progress_bar
from volview.cli.scene_options import add_scene_options
from volview.figures import PANELS
from volview.modes import MODES, listed_modes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `volview render`."""
    parser.add_argument(
        "input", nargs="+", metavar="INPUT", help="a scan, a grid or a scene (.json), then any overlays"
    )
    parser.add_argument("-o", "--output", type=Path, required=True, help=".png, .tif, .jpg, .webp or .exr")
    parser.add_argument("--save-scene", type=Path, metavar="FILE.json", help="also write the scene of this picture")
    add_picture_options(parser)
    parser.add_argument("--bits", type=int, choices=(8, 16), default=8, help="of a PNG or TIFF")
    parser.add_argument("--dpi", type=float, help="the resolution that the file states, for print")
    panels = f"several views, each of --size: {', '.join(PANELS)} (default: three views and three slices)"
    parser.add_argument("--sheet", nargs="*", choices=PANELS, metavar="PANEL", help=panels)
    parser.add_argument("--columns", type=int, metavar="N", help="of a sheet or a mosaic")
    parser.add_argument(
        "--compare", choices=COMPARISONS, help="a row for each view: two scans side by side, or PET, CT and fusion"
    )
    add_mosaic_options(parser)
    parser.set_defaults(size=None)
    add_scene_options(parser)


def add_mosaic_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that ask for a mosaic and choose its slices."""
    group = parser.add_argument_group(
        "a mosaic", "Parallel slices. --size is then of the whole figure (default: {}x{}).".format(*MOSAIC_SIZE)
    )
    group.add_argument("--mosaic", nargs="?", const="axial", choices=SLICE_PLANES, help="default: axial")
    group.add_argument(
        "--slices", type=int, metavar="N", help=f"so many, where there is most to see (default: {MOSAIC_SLICES})"
    )
    group.add_argument("--positions", type=float, nargs="+", metavar="MM", help="their RAS coordinates, instead")


def add_picture_options(parser: argparse.ArgumentParser) -> None:
    """Add the options for a picture's size, its samples and the device."""
    parser.add_argument("--size", type=picture_size, default=(1024, 1024), metavar="WxH", help="default: 1024x1024")
    parser.add_argument(
        "--samples", type=int, help=f"for each pixel; several smooth the edges (default: {default_samples_help()})"
    )
    parser.add_argument("--seconds", type=float, help="stop sampling after this time")
    parser.add_argument("--noise", type=float, help="stop sampling at this error, for example 0.01")
    parser.add_argument("--seed", type=int, default=0)
    add_device_option(parser)


def default_samples_help() -> str:
    """Return what `--samples` is in each mode unless it is given, for a help text."""
    most = max(mode.default_samples for mode in MODES.values())
    return f"{most} in {listed_modes(lambda mode: mode.default_samples == most)}, else 1"


def picture_size(text: str) -> tuple[int, int]:
    """Return the width and height in pixels that "1920x1080" or "512" stands for."""
    sides = re.fullmatch(r"([1-9]\d*)(?:[x,]([1-9]\d*))?", text.lower())
    if not sides:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 1920x1080 or 512")
    return int(sides[1]), int(sides[2] or sides[1])


def run(options: argparse.Namespace) -> None:
    """Render the picture or the sheet and write it."""
    from volview.figures.sheets import Figure, check_sheet_output
    from volview.io.image_files import check_output
    from volview.io.scene_files import check_scene_output
    from volview.options.pictures import drawn, is_sheet, scene_to_draw, size_in

    given = given_options(options)
    check_output(options.output, options.bits, size_in(given), options.dpi)
    if is_sheet(given):
        check_sheet_output(options.output, options.bits)
    if options.save_scene:
        check_scene_output(options.save_scene)
    with progress_bar("Loading") as progress:
        scene = scene_to_draw(options.input, given, progress)
    check_outputs(filter(None, (options.output, options.save_scene)), scene, options)
    with progress_bar("Rendering") as progress:
        picture = drawn(scene, given, progress)
        bits = {} if isinstance(picture, Figure) else {"bits": options.bits}
        picture.save(options.output, dpi=options.dpi, **bits)
    if options.save_scene:
        scene.save(options.save_scene)
