"""Open the window, or serve it to a browser. This is what `volview` does without a command."""

import argparse
import glob
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from volview.cli.devices import add_device_option
from volview.cli.inputs import given_options, reading_options
from volview.cli.progress_bar import progress_bar
from volview.cli.scene_options import add_scene_options, scene_from
from volview.errors import VolviewError
from volview.sample_data import SAMPLES
from volview.urls import is_url


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `volview view`."""
    parser.add_argument("inputs", nargs="*", metavar="FILE", help="scans' files or folders, grids, or a scene (.json)")
    parser.add_argument(
        "--sample",
        nargs="?",
        choices=SAMPLES,
        const=next(iter(SAMPLES)),
        metavar="NAME",
        help=f"show a generated sample, as a PNG if there is no display: {', '.join(SAMPLES)}",
    )
    parser.add_argument(
        "--web", action="store_true", help="serve the viewer as a page on loopback, instead of a window"
    )
    parser.add_argument("--port", type=int, metavar="N", help="of --web (default: any that is free)")
    add_device_option(parser)
    add_scene_options(parser)


def run(options: argparse.Namespace) -> None:
    """Open the window on the inputs, or render the sample if there is no display."""
    import volview.ui as ui  # noqa: TID251
    from volview.interaction.opening import Opening, states_values
    from volview.options.scenes import check_for_window

    if options.sample and options.inputs:
        raise VolviewError("give either files or --sample, not both")
    for name in options.inputs:  # a mistyped name or command should not open a window
        if not (is_url(name) or Path(name).expanduser().exists() or glob.escape(name) != name):
            raise VolviewError(f"{name}: there is no such file or folder")
    if options.port is not None and not options.web:
        raise VolviewError("--port needs --web")
    if options.sample and not options.web and ui.why_no_window():
        print(_render_sample(options))
        return
    given = [name for name, default in _defaults().items() if getattr(options, name) != default and name != "memory"]
    inputs = [str(SAMPLES[options.sample])] if options.sample else options.inputs
    check_for_window(given, bool(inputs))
    if options.web:
        _serve(inputs, options)
        return
    # The window reads the files itself, to offer a choice among their volumes. The scene's options come after that.
    read = ("select", "overlay_select", "overlay_suv", *reading_options(options))
    rest = argparse.Namespace(**vars(options) | {name: value for name, value in _defaults().items() if name in read})
    opening = Opening(
        inputs,
        lambda source, aspect, progress: scene_from(source, rest, aspect, progress),
        partial(_readings, options),
        has_chosen_mode=options.mode is not None,
        prefers_suv=not states_values(vars(options)),
    )
    ui.run(opening if inputs else None, options.device)


def _serve(inputs: list[str], options: argparse.Namespace) -> None:
    """Load the inputs as `render` does, since a page can choose no file, and serve them."""
    from volview.interaction.live import in_live_mode
    from volview.interaction.opening import Opening, states_values
    from volview.interaction.state import first_state
    from volview.opencl.devices import choose_device
    from volview.web.server import serve
    from volview.web.viewer import FIRST_ASPECT

    if not inputs:
        raise VolviewError("--web needs a file or --sample, as a page cannot open any")
    choose_device(options.device)
    scene_file = Opening(inputs).scene_file
    if not (scene_file or options.suv or states_values(vars(options))):
        options.suv = "auto"
    with progress_bar("Loading") as progress:
        scene = scene_from(inputs if len(inputs) > 1 else inputs[0], options, FIRST_ASPECT, progress)
    if not (scene_file or options.mode):
        scene = in_live_mode(scene, options.device)
    own_file = None if options.sample else scene_file
    serve(first_state(scene, FIRST_ASPECT, annotate=not own_file), own_file, options.device, options.port or 0)


def _defaults() -> dict[str, Any]:
    add_scene_options(parser := argparse.ArgumentParser())
    return vars(parser.parse_args([]))


def _readings(options: argparse.Namespace, count: int) -> list[dict[str, Any]]:
    """Return the options of `load` for each of `count` inputs."""
    from volview.options.layers import values_for_each

    if options.overlay_suv and count == 1:
        raise VolviewError("--overlay-suv has no further input to apply to")
    selects = values_for_each(given_options(options), "overlay_select", count - 1, "further input")
    overlays = [{"select": select, "suv": options.overlay_suv} for select in selects]
    return [{"select": options.select, **reading_options(options)}, *overlays]


def _render_sample(options: argparse.Namespace) -> Path:
    """Render the sample into a new folder, so that nothing of the user's is replaced, and return its path."""
    from volview.rendering.renderer import Renderer

    with progress_bar("Loading") as progress:
        scene = scene_from(str(SAMPLES[options.sample]), options, 1, progress)
    with progress_bar("Rendering") as progress:
        picture = Renderer(options.device).render(scene, progress=progress)
    path = Path(tempfile.mkdtemp(prefix="volview-")) / f"{options.sample}.png"
    picture.save(path)
    return path
