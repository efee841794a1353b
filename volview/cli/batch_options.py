"""Refusing the options of `volview batch` that would change no sheet."""

import argparse
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from volview.choices import SLICE_PLANES
from volview.errors import VolviewError
from volview.modes import SLICE_MODE

if TYPE_CHECKING:
    from volview.batch.finding import FileGroup

_OF_THE_SCENE_PANEL = ("view", "azimuth", "elevation", "zoom", "slice", "at", "neurological")
_OF_3D_PANELS = (
    "mode",
    "orthographic",
    "slab",
    "crop",
    "clip",
    "sun",
    "sky",
)  # besides the fields that slices do not use


def refuse(names: Iterable[str], reason: str) -> None:
    """Raise an error that names these options, if there are any."""
    if flags := [f"--{name.replace('_', '-')}" for name in names]:
        raise VolviewError(f"{' and '.join(flags)} can change no sheet: {reason}")


def check_reading(options: argparse.Namespace) -> None:
    """Refuse, once for all scans, the ways of reading that would fail or be passed over for each."""
    from volview.readers.restating import checked_statements

    checked_statements(options.spacing, None)
    if (options.shape or options.dtype or options.offset) and not (options.shape and options.dtype):
        raise VolviewError("raw files need both --shape and --dtype")
    if len(options.overlay_select or ()) > 1:
        raise VolviewError("a batch reads all overlays alike, so give --overlay-select once")
    if options.template and options.overlay_kind:
        refuse(["overlay_kind"], "the template says what kind each layer is")


def check_panels(given: Collection[str], panels: Sequence[str]) -> None:
    """Refuse the options for kinds of panels that the sheet does not have."""
    if "mosaic" in given:
        refuse({"panels"} & {*given}, "a mosaic takes the place of the panels")
        given, panels = [name for name in given if name not in ("neurological", "slab")], SLICE_PLANES
    if "scene" not in panels:
        refuse((name for name in given if name in _OF_THE_SCENE_PANEL), "add scene to --panels")
    if {*panels} <= {*SLICE_PLANES}:
        refuse(filter(_is_unused_by_slices, given), "every panel is a slice")


def _is_unused_by_slices(option: str) -> bool:
    from volview.scene.fields import describe
    from volview.scene.layer import Layer
    from volview.scene.scene import Scene
    from volview.scene.transfer import TransferFunction

    name = option.removeprefix("overlay_")
    fields = [describe(part, name) for part in (Scene, Layer, TransferFunction) if name in part.model_fields]
    return option in _OF_3D_PANELS or any(SLICE_MODE not in field.modes for field in fields)


def check_requests(given: Collection[str], groups: Sequence["FileGroup"]) -> None:
    """Refuse the options for what no scan has, or what a list gives for every scan."""
    from volview.batch.lists import COMPARED

    requests, roles = [group.request for group in groups], {role for group in groups for role in group.overlays}
    if not roles:
        of_overlays = (name for name in given if name.startswith("overlay_") or name == "spare_overlays")
        refuse(of_overlays, "no scan has an overlay; give --overlays, or name them in the overlay column of a list")
    if roles == {*COMPARED}:
        of_looks = ("overlay_kind", "label_opacity", "label_look", "tint", "no_lifelike")
        refuse((name for name in given if name in of_looks), "truth and prediction are drawn as outlines of labels")
    for name in ("title", "select"):
        if name in given and requests and all(getattr(request, name) for request in requests):
            refuse([name], f"the list's {name} column comes first, and is filled in for every scan")
