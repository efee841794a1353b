"""The options that take parts of a scene away."""

import argparse
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from volview.choices import VIEWS
from volview.cli.layer_options import labels_named
from volview.errors import VolviewError

if TYPE_CHECKING:
    from volview.scene.regions import Box, Ellipsoid, Mask, Plane
    from volview.scene.scene import AnyLayer, Scene

BOUNDS = ("X0", "X1", "Y0", "Y1", "Z0", "Z1")


def add_cut_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that crop, clip, cut and mask."""
    group = parser.add_argument_group(
        "cutting away", "Places are in RAS millimetres. A SHAPE is a box or an ellipsoid, given by its bounds."
    )
    group.add_argument(
        "--remove-table",
        action=argparse.BooleanOptionalAction,
        help="hide the table, head rest and blankets of a CT in 3D (default: only what is surely a table)",
    )
    group.add_argument("--remove-bone", action="store_true", help="hide the bone of a CT, and keep its vessels")
    group.add_argument("--brain", action="store_true", help="show only the brain of a head MR; needs the brain extra")
    mask: dict[str, Any] = {"nargs": "+", "action": "append", "default": [], "metavar": ("FILE", "LABEL")}
    group.add_argument("--mask", **mask, help="show the first input only inside a mask, or some of its labels")
    group.add_argument("--mask-out", **mask, help="hide it there")
    group.add_argument("--crop", type=float, nargs=6, metavar=BOUNDS)
    group.add_argument(
        "--clip",
        nargs="+",
        action="append",
        default=[],
        metavar=("SIDE", "MM"),
        help="cut off a side, as --view names them, from MM or the middle on; or a point and the normal that is kept",
    )
    shape: dict[str, Any] = {"nargs": 7, "action": "append", "default": [], "metavar": ("SHAPE", *BOUNDS)}
    group.add_argument("--erase", **shape, help="its inside")
    group.add_argument("--keep", **shape, help="only its inside")
    group.add_argument("--spare-overlays", action="store_true", help="crop, clip and erase only the first input")


def with_cut_options(scene: "Scene", options: argparse.Namespace) -> "Scene":
    """Return the scene with the options of `add_cut_options` applied."""
    from volview.scene.regions import Cut

    if options.spare_overlays and not (options.crop or options.clip or options.erase or options.keep):
        raise VolviewError("--spare-overlays needs --crop, --clip, --erase or --keep")
    first = scene.reference_layer
    masks = [_mask(words, keeps) for keeps, each in ((True, options.mask), (False, options.mask_out)) for words in each]
    scene = scene.with_layer(masks=[*first.masks, *masks, *_found_masks(first, options)])
    if options.remove_table is not None:
        scene = _with_table_choice(scene, options.remove_table)
    planes = [_plane(words, first) for words in options.clip]
    cuts = [
        Cut(shape=shape_within(f"--{name}", *words), keeps=name == "keep")
        for name in ("erase", "keep")
        for words in getattr(options, name)
    ]
    for number, layer in enumerate(scene.layers[: 1 if options.spare_overlays else None]):
        scene = scene.with_layer(number, cuts=[*layer.cuts, *cuts])
    crop = {"crop": shape_within("--crop", "box", *options.crop)} if options.crop else {}
    if options.spare_overlays:
        return scene.with_layer(clip=[*first.clip, *planes], **crop)
    return scene.replace(clip=[*scene.clip, *planes], **crop)


def _with_table_choice(scene: "Scene", removes: bool) -> "Scene":
    from volview.volume.statistics import statistics_of

    scans = [
        n
        for n, each in enumerate(scene.layers)
        if each.kind == "values" and statistics_of(each.volume, each.frame).is_ct
    ]
    if removes and not scans:
        raise VolviewError("--remove-table needs a CT, and these values are not Hounsfield units")
    for number in scans:
        scene = scene.with_layer(number, remove_table=removes)
    return scene


def _found_masks(scan: "AnyLayer", options: argparse.Namespace) -> Iterator["Mask"]:
    import volview as vv

    if options.remove_bone:
        yield vv.Mask(volume=vv.bone_of(scan.volume, scan.frame), keeps=False)
    if options.brain:
        yield vv.Mask(volume=vv.brain_of(scan.volume, scan.frame))


def _mask(words: Sequence[str], keeps: bool) -> "Mask":
    from volview.readers import load
    from volview.scene.label_layer import LabelLayer
    from volview.scene.regions import Mask

    volume = load(words[0])
    return Mask(
        volume=volume, labels=labels_named(LabelLayer(volume=volume), words[1:]) if words[1:] else (), keeps=keeps
    )


def _plane(words: Sequence[str], layer: "AnyLayer") -> "Plane":
    import numpy as np

    from volview.fitting.framing import aimed_camera
    from volview.scene.regions import Plane

    if len(words) == 6:
        numbers = _numbers("--clip", words)
        return Plane(point=numbers[:3], normal=numbers[3:])
    side = next((side for side in VIEWS if side == words[0]), None)
    if not side or len(words) > 2:
        raise VolviewError(f"--clip takes one of {', '.join(VIEWS)} and perhaps a place, or six numbers")
    toward = np.array(aimed_camera(layer.volume.about, side).position)
    point = abs(toward) * _numbers("--clip", words[1:]) if words[1:] else layer.corners().mean(axis=0)
    return Plane(point=point, normal=0 - toward)


def shape_within(flag: str, kind: str, *words: Any) -> "Box | Ellipsoid":
    """Return the box or the ellipsoid that fills the `BOUNDS` which an option gave."""
    import numpy as np

    from volview.scene.regions import Box, Ellipsoid

    if kind not in ("box", "ellipsoid"):
        raise VolviewError(f"{flag} takes box or ellipsoid, not {kind!r}")
    bounds = np.reshape(_numbers(flag, words), (3, 2))
    center, size = bounds.mean(axis=1), np.ptp(bounds, axis=1)
    if not size.all():
        raise VolviewError(f"{flag} encloses nothing: its numbers are {' '.join(BOUNDS)}")
    return Box(center=center, size=size) if kind == "box" else Ellipsoid(center=center, radii=size / 2)


def _numbers(flag: str, words: Sequence[Any]) -> list[float]:
    try:
        return [float(word) for word in words]
    except ValueError as error:
        raise VolviewError(f"{flag}: {error}") from None
