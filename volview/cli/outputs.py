"""Keeping a command from writing over what it reads."""

import argparse
import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from volview.errors import VolviewError

if TYPE_CHECKING:
    from volview.scene.scene import Scene


def check_not_an_input(output: Path, scene: "Scene", options: argparse.Namespace) -> None:
    """Refuse a volume, a mask, a slice of either, a label table, a transform, a preset or a panorama."""
    if not os.path.exists(output):  # noqa: PTH110 (never raises)
        return
    volumes = [holder.volume for layer in scene.layers for holder in (layer, *layer.masks)]
    given = vars(options)
    inputs = [
        *(file for volume in volumes if volume.origin for file in _files_of(volume.origin.path)),
        *(getattr(light, "image", None) for light in scene.lights or ()),
        *(given.get("label_table") or ()),
        *(words[0] for words in given.get("overlay_transform") or ()),
        *(name for preset in [given.get("preset"), *(given.get("overlay_preset") or ())] for name in _names_in(preset)),
    ]
    if any(each and os.path.exists(each) and output.samefile(each) for each in inputs):  # noqa: PTH110
        raise VolviewError(f"{output} is the input; choose another name for the output")


def _files_of(place: Path) -> list[Path]:
    """A folder's slices are its commonest kind of file, so that a picture saved among them can be saved again."""
    if not place.is_dir():
        return [place] if place.exists() else list(place.parent.glob(place.name))
    files = list(place.iterdir())
    return [
        file for suffix, _ in Counter(f.suffix for f in files).most_common(1) for file in files if file.suffix == suffix
    ]


def _names_in(preset: str | None) -> list[str]:
    return [preset, preset.rpartition(":")[0]] if preset else []
