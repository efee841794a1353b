"""Keeping a command from writing over what it reads."""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from volview.scene.scene import Scene


def check_outputs(outputs: Iterable[Path], scene: "Scene", options: argparse.Namespace) -> None:
    """Refuse an output that is one of the scene's files, or a table, transform or preset that is an option."""
    from volview.io.inputs import check_not_inputs

    given = vars(options)
    presets = filter(None, [given.get("preset"), *(given.get("overlay_preset") or ())])
    named = [
        *(given.get("label_table") or ()),
        *(given.get("markups") or ()),
        *(words[0] for words in given.get("overlay_transform") or ()),
        *(name for preset in presets for name in (preset, preset.rpartition(":")[0]) if Path(name).is_file()),
    ]
    check_not_inputs(outputs, scene, named)
