"""The picture or the sheet that the options ask for."""

from numbers import Integral
from typing import Any

from volview.annotations.room import camera_beside_keys
from volview.errors import VolviewError
from volview.figures.sheets import DEFAULT_PANELS, Figure, render_sheet
from volview.fitting.advice import advise
from volview.io.opening import Showable, is_scene, sources_in
from volview.options.given import Options, listed
from volview.options.scenes import for_one_mode, scene_from
from volview.progress import Progress
from volview.rendering.picture import Picture
from volview.rendering.renderer import Renderer, checked_size
from volview.scene.scene import Scene

DEFAULT_SIZE = 1024


def size_in(options: Options) -> tuple[int, int]:
    """Return the width and height of the picture, or of a sheet's panels."""
    size: Any = DEFAULT_SIZE if options.size is None else options.size
    return checked_size((int(size), int(size)) if isinstance(size, Integral) else size)


def is_sheet(options: Options) -> bool:
    """Return whether the options ask for several panels."""
    return bool(options.sheet or options.compare)


def scene_to_draw(source: Showable, options: Options, progress: Progress) -> Scene:
    """Return the scene for `drawn`."""
    if is_sheet(options) and (options.seconds or options.noise):
        raise VolviewError("a sheet takes --samples, not --seconds or --noise")
    if options.columns is not None and not is_sheet(options):
        raise VolviewError("--columns needs --sheet")
    width, height = size = size_in(options)
    scene = scene_from(source, options, width / height, progress)
    advise(scene)
    if is_sheet(options):
        return scene
    scene = for_one_mode(scene, options)
    has_own_camera = options.camera or is_scene(sources_in(source)[0])
    if scene.camera and scene.annotations and (options.slice or not has_own_camera):
        return scene.replace(camera=camera_beside_keys(scene, size))
    return scene


def drawn(scene: Scene, options: Options, progress: Progress) -> Picture | Figure:
    """Return the picture of the scene, or its sheet."""
    renderer, size, seed = Renderer.for_scene(scene, options.device), size_in(options), options.seed or 0
    if not is_sheet(options):
        limits = {"seconds": options.seconds, "noise": options.noise}
        return renderer.render(scene, size, options.samples, seed, progress=progress, **limits)
    panels = DEFAULT_PANELS if options.sheet is True else listed(options.sheet or "scene")
    layout = panels, size, options.columns, options.samples
    return render_sheet(renderer, scene, *layout, progress=progress, seed=seed, compare=options.compare)
