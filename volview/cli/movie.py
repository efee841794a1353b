"""Make a movie: a turntable, a passage through saved scenes, a slice sweep, a time series or a flight."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from volview.choices import SLICE_PLANES
from volview.cli.batch import add_worker_options
from volview.cli.outputs import check_outputs
from volview.cli.progress_bar import progress_bar
from volview.cli.render import add_picture_options
from volview.cli.scene_options import add_scene_options, for_one_mode, scene_from
from volview.errors import VolviewError
from volview.modes import SLICE_MODE

if TYPE_CHECKING:
    from volview.movies.sequence import SceneSequence
    from volview.scene.scene import Scene


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `volview movie`."""
    inputs = "a scan and others to lay over it, a scene (.json), or several scenes to pass through"
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help=inputs)
    formats = ".mp4, .webp, .gif, .html for a page that is turned by dragging, or NAME.png for NAME_0000.png and so on"
    parser.add_argument("-o", "--output", type=Path, required=True, help=formats)
    group = parser.add_argument_group("the motion", "By default a turntable, or for several scenes keyframes.")
    motion = group.add_mutually_exclusive_group()
    motion.add_argument("--turntable", type=float, nargs="?", const=360.0, metavar="DEGREES", help="default: 360")
    motion.add_argument("--keyframes", action="store_true", help="pass smoothly from each input to the next")
    motion.add_argument("--sweep", choices=SLICE_PLANES, nargs="?", const="axial", help="slice by slice")
    motion.add_argument("--time", action="store_true", help="the frames of a 4D volume or a sequence of grids")
    motion.add_argument("--fly", action="store_true", help="through --centerline, or the last curve of the markups")
    group.add_argument("--frames", type=int, metavar="N", help="in all (default: what suits the motion)")
    group.add_argument("--fps", type=float, help="frames a second (default: 25, and 10 in a time series)")
    add_picture_options(parser)
    add_worker_options(parser)
    add_scene_options(parser)


def run(options: argparse.Namespace) -> None:
    """Render the movie and write it."""
    from volview.io.movie_files import check_movie_output, files_of
    from volview.movies.saving import save_movie

    check_movie_output(options.output, options.size, 1 if options.fps is None else options.fps)
    sources: list[Scene] = []
    scenes = _sequence(options, sources)
    for scene in sources:
        check_outputs(files_of(options.output, len(scenes)), scene, options)
    settings = {name: getattr(options, name) for name in ("fps", "seconds", "noise", "device", "jobs", "scheduler")}
    with progress_bar("Rendering") as progress:
        save_movie(scenes, options.output, options.size, options.samples, options.seed, progress=progress, **settings)


def _sequence(options: argparse.Namespace, sources: list["Scene"]) -> "SceneSequence":
    """Return the scenes of the movie's frames. Each scene that is opened is added to `sources`."""
    from volview.io.scene_files import SceneReader, is_scene_file
    from volview.movies import motions
    from volview.movies.keyframes import keyframes

    aspect, slab = options.size[0] / options.size[1], options.slab
    of_slab = {"slab_shows": options.slab_shows} if slab and options.slab_shows else {}
    of_sweep = {"zoom": options.zoom, "neurological": options.neurological}
    are_scenes, reader = [*map(is_scene_file, options.inputs)], SceneReader()
    if options.sweep:  # it applies these itself, to each slice
        for name in ("mode", "view", "azimuth", "elevation", "slice", "crop", "clip"):
            if getattr(options, name):
                raise VolviewError(f"--sweep and --{name} cannot be combined")
        options.slab, options.neurological = None, False
        options.slab_shows = None if slab else options.slab_shows

    def opened(names: list[str]) -> "Scene":
        with progress_bar("Loading") as progress:
            first = reader.read(Path(names[0]), progress) if is_scene_file(names[0]) else names[0]
            sources.append(scene_from([first, *names[1:]], options, aspect, progress))
        return sources[-1]

    is_chosen = options.turntable is not None or options.sweep or options.time or options.fly
    if options.keyframes or (len(are_scenes) > 1 and all(are_scenes) and not is_chosen):
        return keyframes(
            (for_one_mode(opened([name]), options) for name in options.inputs), options.frames, aspect=aspect
        )
    scene = opened(options.inputs)
    if options.sweep:
        for_one_mode(scene.replace(mode=SLICE_MODE), options)  # for its notes
        return motions.slice_sweep(
            scene.replace(slab=slab or scene.slab, **of_slab), options.sweep, options.frames, aspect=aspect, **of_sweep
        )
    if options.fly:
        from volview.movies.flights import FLIGHT_FRAMES, fly_through
        from volview.vessels.straightening import last_curve

        frames = FLIGHT_FRAMES if options.frames is None else options.frames
        has_own_look = bool(options.preset or options.mode)
        return fly_through(for_one_mode(scene, options), last_curve(scene), frames, keeps_look=has_own_look)
    if options.time:
        scene = scene if any(are_scenes) or options.frame is not None else _fitted_to_brightest(scene, options)
        return motions.time_series(for_one_mode(scene, options), options.frames, aspect=aspect)
    frames = motions.TURN_FRAMES if options.frames is None else options.frames
    degrees = 360 if options.turntable is None else options.turntable
    return motions.turntable(for_one_mode(scene, options), frames, degrees, aspect=aspect)


def _fitted_to_brightest(scene: "Scene", options: argparse.Namespace) -> "Scene":
    """Return the scene with its look fitted to the brightest frame.

    The first frame of a simulation or of an injection is faint, and a poor guide to the rest.
    """
    from volview.fitting.template_fit import fitted_like
    from volview.movies.motions import brightest_frame
    from volview.scene.layer import Layer

    for number, layer in enumerate(scene.layers):
        if isinstance(layer, Layer) and layer.volume.frames > 1:
            fitted = Layer.from_preset(layer.volume, None if number else options.preset, brightest_frame(layer.volume))
            level = fitted.level if options.level is None or number else layer.level
            scene = scene.with_layer(number, frame=fitted.frame, transfer=fitted.transfer, level=level)
    if scene.camera:  # it was framed for the first frame
        scene = scene.replace(camera=fitted_like(scene, options.size[0] / options.size[1]).zoomed(options.zoom))
    return scene
