"""Cropping, clipping, cutting and masking as the options say."""

import os
from collections.abc import Iterator, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from volview.choices import BOUNDS, VIEWS
from volview.errors import VolviewError
from volview.fitting.framing import aimed_camera
from volview.io.opening import placed_beside
from volview.options.given import Options, listed
from volview.options.layers import labels_named
from volview.readers import load
from volview.scene.label_layer import LabelLayer
from volview.scene.regions import Box, Cut, Ellipsoid, Mask, Plane
from volview.scene.scene import AnyLayer, Scene
from volview.volume import Volume
from volview.volume.library_images import as_volume
from volview.volume.statistics import statistics_of


def with_cut_options(scene: Scene, options: Options) -> Scene:
    """Return the scene with the options that take parts of it away applied."""

    if options.spare_overlays and not any(map(options.plain, ("crop", "clip", "erase", "keep"))):
        raise VolviewError("--spare-overlays needs --crop, --clip, --erase or --keep")
    of_voxels = ("mask", "mask_out", "remove_bone", "brain", "erase", "keep")
    if not scene.layers and (name := next(filter(options.has_any, of_voxels), None)):
        raise VolviewError(f"--{name.replace('_', '-')} is for a volume, and there are only objects")
    first = scene.reference_layer
    masks = [
        _mask(words, name == "mask", first)
        for name in ("mask", "mask_out")
        for words in _masks_in(getattr(options, name))
    ]
    if masks := [*masks, *_found_masks(first, options)]:
        scene = scene.with_layer(masks=[*first.masks, *masks])
    if options.remove_table is not None:
        scene = _with_table_choice(scene, options.remove_table)
    planes = [_plane(words, first) for words in _planes_in(options)]
    cuts = [
        Cut(shape=shape_within(f"--{name}", *words), keeps=name == "keep")
        for name in ("erase", "keep")
        for words in options.repeated(name, of_several=True)
    ]
    for number, layer in enumerate(scene.layers[: 1 if options.spare_overlays else None]):
        scene = scene.with_layer(number, cuts=[*layer.cuts, *cuts])
    crop = {"crop": shape_within("--crop", "box", *np.ravel(bounds))} if (bounds := options.plain("crop")) else {}
    if options.spare_overlays:
        return scene.with_layer(clip=[*first.clip, *planes], **crop)
    return scene.replace(clip=[*scene.clip, *planes], **crop)


def _with_table_choice(scene: Scene, removes: Any) -> Scene:

    scans = [
        n
        for n, each in enumerate(scene.layers)
        if each.kind == "values" and statistics_of(each.volume, each.frame).is_ct
    ]
    if removes is True and not scans:
        raise VolviewError("--remove-table needs a CT, and these values are not Hounsfield units")
    for number in scans:
        scene = scene.with_layer(number, remove_table=removes)
    return scene


def _found_masks(scan: AnyLayer, options: Options) -> Iterator[Mask]:
    import volview as vv

    if options.remove_bone:
        yield vv.Mask(volume=vv.bone_of(scan.volume, scan.frame), keeps=False)
    if options.brain:
        yield vv.Mask(volume=vv.brain_of(scan.volume, scan.frame))


def _masks_in(given: Any) -> list[list[Any]]:
    """Return each mask as its image, followed by its labels."""
    words = listed(given)
    has_labels = len(words) > 1 and not isinstance(words[0], list | tuple) and all(map(_is_label, words[1:]))
    return [words] if has_labels else [listed(each) for each in words]


def _is_label(word: Any) -> bool:
    return isinstance(word, Integral) or (isinstance(word, str) and not os.path.exists(word))  # noqa: PTH110


def _planes_in(options: Options) -> list[list[Any]]:
    """Return the words of each plane. Several sides need no brackets, as a side's place is a number."""
    words = options.repeated("clip")
    is_one = words and isinstance(words[-1], Real)
    return [words] if is_one else [listed(each) for each in words]


def _mask(words: Sequence[Any], keeps: bool, layer: AnyLayer) -> Mask:
    image = placed_beside(words[0], layer)
    volume = as_volume(image) if isinstance(image, Volume) else load(image)
    return Mask(
        volume=volume, labels=labels_named(LabelLayer(volume=volume), words[1:]) if words[1:] else (), keeps=keeps
    )


def _plane(words: Sequence[Any], layer: AnyLayer) -> Plane:
    if isinstance(words[0], Plane):
        return words[0]

    if len(words) == 6:
        numbers = _numbers("--clip", words)
        return Plane(point=numbers[:3], normal=numbers[3:])
    side = next((side for side in VIEWS if side == words[0]), None)
    if not side or len(words) > 2:
        raise VolviewError(f"--clip takes one of {', '.join(VIEWS)} and perhaps a place, or six numbers")
    toward = np.array(aimed_camera(layer.volume.about, side).position)
    point = abs(toward) * _numbers("--clip", words[1:]) if words[1:] else layer.corners().mean(axis=0)
    return Plane(point=point, normal=0 - toward)


def shape_within(flag: str, kind: str, *words: Any) -> Box | Ellipsoid:
    """Return the box or the ellipsoid that fills the `BOUNDS` which an option gave."""

    if kind not in ("box", "ellipsoid"):
        raise VolviewError(f"{flag} takes box or ellipsoid, not {kind!r}")
    if len(words) != len(BOUNDS):
        raise VolviewError(f"{flag} takes six numbers: {' '.join(BOUNDS)}")
    bounds = np.reshape(_numbers(flag, words), (3, 2))
    center, size = bounds.mean(axis=1), np.ptp(bounds, axis=1)
    if not size.all():
        raise VolviewError(f"{flag} encloses nothing: its numbers are {' '.join(BOUNDS)}")
    return Box(center=center, size=size) if kind == "box" else Ellipsoid(center=center, radii=size / 2)


def _numbers(flag: str, words: Sequence[Any]) -> list[float]:
    try:
        return [float(word) for word in words]
    except (TypeError, ValueError) as error:
        raise VolviewError(f"{flag}: {error}") from None
