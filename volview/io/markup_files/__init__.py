"""Exchanging markups with 3D Slicer."""

import json
import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from volview.errors import VolviewError, VolviewWarning
from volview.files import read_text, written_whole
from volview.io.markup_files import fcsv, mrk_json
from volview.mistakes import explains_mistakes
from volview.readers.errors import blaming
from volview.scene.markups import MAX_MARKUPS, BaseMarkup, Markup
from volview.scene.scene import Scene

MAX_BYTES = 64 << 20
MRK_JSON, FCSV = ".mrk.json", ".fcsv"


def is_markups_file(path: str | Path) -> bool:
    """Return whether a path has the name of a file of markups."""
    return str(path).lower().endswith((MRK_JSON, FCSV))


@explains_mistakes
def load_markups(path: str | Path) -> list[Markup]:
    """Return the markups in a file of 3D Slicer's, in RAS mm, for `Scene.markups`.

    A point list gives a `Landmark` for each point, and a closed curve a `Polygon` that follows its spline. ROIs,
    planes, unfinished markups and points that were never placed are left out, with a warning that names them.

    Args:
        path: A `.mrk.json` or `.fcsv` file.
    """
    path = Path(path).expanduser()
    with blaming(path):
        if path.stat().st_size > MAX_BYTES:
            raise VolviewError(f"a file of markups holds at most {MAX_BYTES >> 20} MB")
        if path.suffix.lower() == FCSV:
            markups, left_out = fcsv.markups_in(read_text(path))
        elif path.suffix.lower() == ".json":
            markups, left_out = mrk_json.markups_in(read_text(path), path.stem.removesuffix(".mrk"))
        else:
            raise VolviewError(f"the name of a file of markups ends in {MRK_JSON} or {FCSV}")
        listed = "; ".join([*left_out[:5], *([f"{len(left_out) - 5} more"] if left_out[5:] else [])])
        if left_out and not markups:
            raise VolviewError(f"it holds nothing that volview can show: {listed}")
        if len(markups) > MAX_MARKUPS:
            raise VolviewError(f"it holds {len(markups):,} markups, and a scene has at most {MAX_MARKUPS:,}")
    if left_out:
        warnings.warn(f"{path.name}: left out {listed}", VolviewWarning, stacklevel=3)
    return markups


@explains_mistakes
def save_markups(markups: Iterable[Markup], path: str | Path) -> None:
    """Write markups to a file that 3D Slicer opens, and from which `load_markups` gets them back as they were.

    Args:
        markups: The markups, such as those of `Scene.markups`.
        path: A name that ends in `.mrk.json`.
    """
    listed, path = [markups] if isinstance(markups, BaseMarkup) else list(markups), Path(path).expanduser()
    if not path.name.lower().endswith(MRK_JSON):
        raise VolviewError(f"cannot write {path}: the name of a file of markups ends in {MRK_JSON}")
    if others := [each for each in listed if not isinstance(each, Markup)]:
        raise VolviewError(f"a {type(others[0]).__name__} is no markup; give a list such as scene.markups")
    with written_whole(path) as draft:
        draft.write_text(json.dumps(mrk_json.document_of(listed), indent=2) + "\n", "utf-8")


def markups_for(scene: Scene, paths: Iterable[str | Path]) -> list[Markup]:
    """Return the markups of some files, and warn of a file that has none, or none within the scene's layers."""
    corners, found = np.concatenate([layer.corners() for layer in scene.layers_or_stand_in]), []
    for path in map(Path, paths):
        found += (markups := load_markups(path))
        points = np.concatenate([np.empty((0, 3)), *(markup.handles for markup in markups)])
        leeway = scene.reference_layer.volume.spacing.max()
        if not ((points >= corners.min(axis=0) - leeway) & (points <= corners.max(axis=0) + leeway)).all(axis=1).any():
            cause = "all of its markups lie outside the scan" if markups else "it holds no markups"
            warnings.warn(f"{path.name}: {cause}", VolviewWarning, stacklevel=2)
    return found
