"""The picture, the sheet or the mosaic that the options ask for."""

from numbers import Integral
from typing import Any

from volview.annotations.room import camera_beside_keys
from volview.choices import MOSAIC_SIZE, MOSAIC_SLICES
from volview.errors import VolviewError
from volview.figures.mosaics import render_mosaic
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
_NOT_OF_MOSAICS = (
    "sheet", "compare", "slice", "at", "mode", "view", "azimuth", "elevation", "zoom", "orthographic", "crop", "clip",
    "slice_planes", "seed",
)  # fmt: skip
_IDLE = {"azimuth": 0, "elevation": 0, "zoom": 1, "seed": 0}  # as a command has them when they are not given


def size_in(options: Options) -> tuple[int, int]:
    """Return the width and height of the picture, of a sheet's panels, or of a whole mosaic."""
    size: Any = (MOSAIC_SIZE if options.mosaic else DEFAULT_SIZE) if options.size is None else options.size
    return checked_size((int(size), int(size)) if isinstance(size, Integral) else size)


def is_sheet(options: Options) -> bool:
    """Return whether the options ask for several panels."""
    return bool(options.sheet or options.compare or options.mosaic)


def mosaic_in(options: Options) -> dict[str, Any] | None:
    """Return the keywords of `render_mosaic` that choose the slices, or None if the options ask for no mosaic."""
    chosen = [name for name in ("slices", "positions") if getattr(options, name) is not None]
    if not options.mosaic:
        if chosen:
            raise VolviewError(f"--{chosen[0]} needs --mosaic")
        return None
    if len(chosen) > 1:
        raise VolviewError("--slices and --positions cannot be combined")
    for name in _NOT_OF_MOSAICS:
        if options.has_any(name) and getattr(options, name) != _IDLE.get(name):
            raise VolviewError(f"--mosaic and --{name.replace('_', '-')} cannot be combined")
    if unshown := [name for name in listed(options.annotate) if name in ("marker", "box", "axes", "window")]:
        raise VolviewError(f"a mosaic has no {unshown[0]}; leave that out of --annotate")
    slices = MOSAIC_SLICES if options.slices is None else options.slices
    return {
        "plane": "axial" if options.mosaic is True else options.mosaic,
        "slices": slices if options.positions is None else listed(options.positions),
        "neurological": bool(options.neurological),
    }


def scene_to_draw(source: Showable, options: Options, progress: Progress) -> Scene:
    """Return the scene for `drawn`."""
    if is_sheet(options) and (options.seconds or options.noise):
        raise VolviewError("a sheet takes --samples, not --seconds or --noise")
    if options.columns is not None and not is_sheet(options):
        raise VolviewError("--columns needs --sheet or --mosaic")
    mosaic = mosaic_in(options)
    width, height = size = size_in(options)
    scene = scene_from(source, options, width / height, progress)
    advise(scene)
    if is_sheet(options):
        return for_one_mode(scene, options) if mosaic else scene
    scene = for_one_mode(scene, options)
    first = sources_in(source)[0]
    has_own_camera = options.camera or (first.camera if isinstance(first, Scene) else is_scene(first))
    if scene.camera and scene.annotations and (options.slice or not has_own_camera):
        return scene.replace(camera=camera_beside_keys(scene, size))
    return scene


def drawn(scene: Scene, options: Options, progress: Progress) -> Picture | Figure:
    """Return the picture of the scene, or its sheet or mosaic."""
    renderer, size, seed = Renderer.for_scene(scene, options.device), size_in(options), options.seed or 0
    if not is_sheet(options):
        limits = {"seconds": options.seconds, "noise": options.noise}
        return renderer.render(scene, size, options.samples, seed, progress=progress, **limits)
    if mosaic := mosaic_in(options):
        return render_mosaic(
            renderer, scene, size=size, columns=options.columns, samples=options.samples, progress=progress, **mosaic
        )
    panels = DEFAULT_PANELS if options.sheet is True else listed(options.sheet or "scene")
    layout = panels, size, options.columns, options.samples
    return render_sheet(renderer, scene, *layout, progress=progress, seed=seed, compare=options.compare)
