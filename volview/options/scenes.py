"""The scene that the options make of the inputs."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from volview.choices import ANNOTATIONS
from volview.errors import VolviewError
from volview.fitting.revealing import revealed
from volview.fitting.slices import slice_normal, slice_planes_through, sliced
from volview.fitting.unused_fields import adapted_to_mode
from volview.io.opening import Showable, is_scene, sources_in
from volview.mistakes import suggestion
from volview.modes import MODES, SLICE_MODE
from volview.options.cuts import with_cut_options
from volview.options.given import Options, listed
from volview.options.layers import layered_scene, overlay_fields
from volview.options.objects import read_in_space, with_object_options
from volview.progress import Progress
from volview.scene.annotations import Annotations
from volview.scene.lights import Sky
from volview.scene.model import Part
from volview.scene.regions import Plane
from volview.scene.scene import Scene


def scene_from(source: Showable, options: Options, aspect: float, progress: Progress) -> Scene:
    """Return the scene of the inputs with the options applied, for a picture `aspect` times as wide as tall."""
    fields = dict(options.fields)
    if isinstance(options.lights, str | PathLike) and Path(options.lights).suffix:
        fields["lights"] = [Sky(image=Path(options.lights))]
    scene = layered_scene(read_in_space(source, options), options, progress, **fields)
    scene = _annotated(with_cut_options(with_object_options(scene, options), options), options)
    scene = _relit(_finished(scene, options), options)
    if point := options.plain("slice_planes"):
        scene = scene.replace(slice_planes=_slice_planes(scene, point))
    if not (options.preset or is_scene(sources_in(source)[0])):
        scene = revealed(scene)
    scene = _outlined(_along_curve(scene, options), options)
    if options.slab is not None:
        thick = scene.replace(slab=options.slab)
        scene = thick if options.slab_shows or options.slice or options.mosaic or MODES[scene.mode].is_slice else scene
    if options.slab_shows and not scene.slab:
        raise VolviewError("--slab-shows needs --slab")
    if options.slice:
        return _sliced(scene, options, aspect)
    if options.mosaic:
        return scene.replace(mode=SLICE_MODE)
    if options.at is not None or options.neurological:
        raise VolviewError("--at and --neurological need --slice")
    return _aimed(scene, options, aspect)


def for_one_mode(scene: Scene, options: Options) -> Scene:
    """Return the scene for pictures that are all in its own mode, so that each option has an effect or a note."""

    of_fields = dict.fromkeys(["preset", "finish", "sun", "sky", "remove_table", "slice_planes", *options.fields])
    given = [name for name in of_fields if getattr(options, name) is not None]
    given += ["tints"] * bool(options.tint)
    given += ["looks"] * any(
        layer.kind == "labels" and bool(layer.looks and options.label_look) for layer in scene.layers
    )
    for number, names in {0: given, **overlay_fields(scene, options)}.items():
        scene = adapted_to_mode(scene, names, number)
    return scene


def check_for_window(given: Sequence[str], has_input: bool) -> None:
    """Refuse the options that the window would pass over."""
    if name := next((name for name in given if name in ("slice", "at", "neurological")), None):
        raise VolviewError(f"the window always has its three slices; --{name} is for `volview render`")
    if given and not has_input:
        raise VolviewError(f"--{given[0].replace('_', '-')} needs a file or --sample to apply to")


def _along_curve(scene: Scene, options: Options) -> Scene:
    if options.centerline is None and not options.straighten:
        return scene
    from volview.vessels.centerlines import centerline_curve
    from volview.vessels.straightening import last_curve, straightened

    if options.centerline is not None:
        if len(ends := np.ravel(options.centerline).tolist()) != 6:
            raise VolviewError("--centerline takes two points")
        scene = scene.replace(markups=[*scene.markups, centerline_curve(scene.reference_layer, ends[:3], ends[3:])])
    if not options.straighten:
        return scene
    if options.has_any("crop", "clip", "slice_planes"):
        raise VolviewError("--straighten moves all points, so it cannot be combined with a crop or with planes")
    return straightened(scene, last_curve(scene), None if options.straighten is True else options.straighten)


def _outlined(scene: Scene, options: Options) -> Scene:
    if not options.outlines:
        return scene
    from volview.figures.outlines import outlined

    if options.has_any("label_opacity", "label_look", "tint"):
        raise VolviewError("--outlines sets the look of labels, so leave out --label-opacity, --label-look and --tint")
    return outlined(scene, () if options.outlines is True else options.outlines)


def _finished(scene: Scene, options: Options) -> Scene:
    if not (finish := options.repeated("finish", of_several=True)):
        return scene
    if (layer := scene.reference_layer).kind != "values":
        raise VolviewError("--finish is for values, and the first input holds labels")
    return scene.with_layer(transfer=layer.transfer.replace(finish=finish))


def _relit(scene: Scene, options: Options) -> Scene:
    if not options.has_any("sky", "sun"):
        return scene
    from volview.interaction import light_edits

    if options.sky:
        scene = light_edits.with_sky(scene, light_edits.sky_named(str(options.sky)))
    if options.sun is not None:
        if np.shape(options.sun) != (2,):
            raise VolviewError("--sun takes two angles")
        scene = light_edits.with_key_light_at(scene, *options.sun)
    return scene


def _zoom(options: Options) -> float:
    return 1.0 if options.zoom is None else options.zoom


def _aimed(scene: Scene, options: Options, aspect: float) -> Scene:
    azimuth, elevation, orthographic = options.azimuth or 0, options.elevation or 0, bool(options.orthographic)
    slab = 0 if MODES[scene.mode].is_slice else options.slab  # a slice has its own thickness
    if not (azimuth or elevation or _zoom(options) != 1 or orthographic or slab):
        return scene
    if not abs(azimuth) + abs(elevation) < 1e9:
        raise VolviewError("--azimuth and --elevation are angles in degrees")
    if scene.camera:
        camera = scene.camera.orbited(azimuth, elevation)
        camera = camera.replace(height=camera.height_at_target) if orthographic else camera
    else:
        is_aimed = azimuth or elevation or slab
        # Angles and slabs are meant from a side, whichever view would have been chosen without them.
        view = "anterior" if is_aimed and scene.view == "three-quarter" and not options.view else scene.view
        camera = scene.framed(aspect, view, orthographic=orthographic, azimuth=azimuth, elevation=elevation)
    back = camera.axes[2]
    faces = [Plane(point=camera.target - side * back * slab / 2, normal=side * back) for side in (1, -1) if slab]
    return scene.replace(camera=camera.zoomed(_zoom(options)), clip=[*scene.clip, *faces])


def _sliced(scene: Scene, options: Options, aspect: float) -> Scene:

    for name in ("mode", "view", "azimuth", "elevation"):
        if getattr(options, name):
            raise VolviewError(f"--slice and --{name} cannot be combined")
    through = None
    if options.at is not None:
        across = slice_normal(scene, options.slice)
        places = [place for layer in scene.layers_or_stand_in for place in layer.corners() @ across]
        if not min(places) <= options.at <= max(places):
            raise VolviewError(f"--at {options.at:g} is outside the slices, from {min(places):g} to {max(places):g}")
        through = across * options.at
    scene = sliced(scene, options.slice, through, aspect=aspect, neurological=bool(options.neurological))
    return scene.replace(camera=scene.camera_for(aspect).zoomed(_zoom(options)))


def _slice_planes(scene: Scene, point: Any) -> list[Plane]:

    if point is True:
        return slice_planes_through(scene, scene.crosshair or scene.reference_layer.corners().mean(axis=0))
    if isinstance(point, Plane):
        return [point]
    if np.shape(point) != (3,):
        raise VolviewError("--slice-planes takes the three coordinates of a point, or none")
    return slice_planes_through(scene, point)


def _annotated(scene: Scene, options: Options) -> Scene:

    for given in options.repeated("markups"):
        from volview.io.markup_files import markups_for

        more = [given] if isinstance(given, Part) else markups_for(scene, [given])
        scene = scene.replace(markups=[*scene.markups, *more])
    changes = {} if options.title is None else {"title": options.title}
    if options.annotate is not None:
        changes |= _switches(options.annotate)
    return scene.replace(annotations=(scene.annotations or Annotations()).replace(**changes)) if changes else scene


def _switches(annotate: bool | str | Sequence[str]) -> dict[str, bool]:
    """Return the switches of `Annotations` that `--annotate` sets."""
    usual = [name for name in ANNOTATIONS if name not in ("box", "axes", "window")]
    names = usual if annotate is True else [str(name).replace("_", "-") for name in listed(annotate or "none")]
    for name in names:
        if name not in (*ANNOTATIONS, "none"):
            raise VolviewError(f"--annotate has no {name!r}{suggestion(name, ANNOTATIONS)}")
    switches = {name.replace("-", "_"): name in names for name in ANNOTATIONS}
    if not {"box", "none"} & {*names}:  # a field keeps its own, and a scan gets one only by name
        del switches["box"]
    return switches
