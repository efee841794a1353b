"""Open the window. This is what `volview` does without a command."""

import argparse
import glob
import tempfile
from pathlib import Path

from volview.cli.devices import add_device_option
from volview.cli.inputs import reading_options
from volview.cli.progress_bar import progress_bar
from volview.cli.scene_options import add_scene_options, scene_from
from volview.errors import VolviewError
from volview.sample_data import SAMPLES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="*", metavar="FILE", help="scans' files or folders, grids, or a scene (.json)")
    parser.add_argument(
        "--sample",
        nargs="?",
        choices=SAMPLES,
        const=next(iter(SAMPLES)),
        metavar="NAME",
        help=f"show a generated sample, as a PNG if there is no display: {', '.join(SAMPLES)}",
    )
    add_device_option(parser)
    add_scene_options(parser)


def run(options: argparse.Namespace) -> None:
    import volview.ui as ui  # noqa: TID251

    if options.sample and options.inputs:
        raise VolviewError("give either files or --sample, not both")
    for name in options.inputs:  # a mistyped name or command should not open a window
        if not (Path(name).expanduser().exists() or glob.escape(name) != name):
            raise VolviewError(f"{name}: there is no such file or folder")
    if options.sample and ui.why_no_window():
        print(_render_sample(options))
        return
    if options.slice:
        raise VolviewError("the window always has its three slices; --slice is for `volview render`")
    inputs = [str(SAMPLES[options.sample])] if options.sample else options.inputs
    opening = ui.Opening(
        inputs,
        lambda source, aspect, progress: scene_from(source, options, aspect, progress),
        {"select": options.select, **reading_options(options)},
    )
    ui.run(opening if inputs else None, options.device)


def _render_sample(options: argparse.Namespace) -> Path:
    """Into a new folder, so that nothing of the user's is replaced."""
    from volview.rendering.renderer import Renderer

    with progress_bar("Loading") as progress:
        scene = scene_from(str(SAMPLES[options.sample]), options, 1, progress)
    with progress_bar("Rendering") as progress:
        picture = Renderer(options.device).render(scene, progress=progress)
    path = Path(tempfile.mkdtemp(prefix="volview-")) / f"{options.sample}.png"
    picture.save(path)
    return path
