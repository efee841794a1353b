"""A folder that holds one NIfTI mask for each organ, as one volume of labels that are named after the files."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.progress import Progress, part_of
from volview.readers import formats, ranking
from volview.readers.errors import blaming
from volview.readers.numbered import NUMBER
from volview.readers.source import Source
from volview.volume import About, Label, Origin, Volume, check_size

NAME = "masks"
SAME_PLACE_VOXELS = 0.01
_INSIDE = (1, 255)


def with_joined_masks(place: Path, sources: Sequence[Source]) -> list[Source]:
    """Return the sources found at `place`, and after them one for each set of masks. The masks then rank below it."""
    alike = defaultdict(list)
    for source in sources:
        if source.origin and source.origin.select is None and source.frames == 1:
            path = source.origin.path
            if isinstance(path, Path) and formats.suffix(path) in (".nii", ".nii.gz"):
                alike[path.parent, source.shape].append(path)
    joined, sources = list[Source](), list(sources)
    for (folder, shape), paths in alike.items():
        if not (shape and _name_parts(paths) and _name_parts(paths := [*filter(_may_be_a_mask, paths)])):
            continue
        masks = {Path(each.origin.path): each for each in sources if each.origin and each.origin.path in paths}
        inner = folder.relative_to(place).as_posix() if folder != place and folder.is_relative_to(place) else ""
        name = f"{inner}: {NAME}" if inner else NAME
        name += f" of {' x '.join(map(str, shape))}" * any(each.name == name for each in joined)
        rank, group = ranking.rank(int(np.prod(shape)), labels=True), object()
        whole = Source(name, partial(_joined, masks), shape, rank=rank, origin=Origin(place, name), kind="labels")
        joined.append(replace(whole, files=tuple(paths), group=group))
        sources = [replace(each, rank=rank - 1, group=group) if each in masks.values() else each for each in sources]
    return [*sources, *joined]


def _name_parts(paths: Sequence[Path]) -> bool:
    """Return whether files are named as parts of one subject, and not as one part of several, or at several times."""
    subjects = {tuple(re.findall(r"(?:^|_)((?:sub|ses)-[^_.]+)", path.name)) for path in paths}
    return len(subjects) == 1 and len({NUMBER.sub("", formats.stem(path)) for path in paths}) > 1


def _may_be_a_mask(path: Path) -> bool:
    with suppress(VolviewError), blaming(path):
        return _is_binary(formats.reader("nifti").first_values(path))
    return False


def _is_binary(values: NDArray[Any]) -> bool:
    return values.dtype.kind in "iuf" and bool(np.isin(values[values != 0], _INSIDE).all())


def _joined(masks: dict[Path, Source], progress: Progress) -> Volume:
    """Read the masks one at a time, and number them in the order of their names.

    Where they overlap the smallest wins, so that a lesion shows in its organ. Empty ones keep their numbers.
    """
    paths = sorted(
        masks, key=lambda path: [int(each) if each.isdecimal() else each for each in NUMBER.split(formats.stem(path))]
    )
    check_size(shape := masks[paths[0]].shape or ())
    labels = np.zeros(np.prod(shape), np.min_scalar_type(len(paths)))
    sizes, names, notes = np.full(len(paths) + 1, np.inf), dict[int, Label](), list[str]()
    grid: tuple[NDArray[np.float64], About] | None = None
    overlaps = False
    for number, path in enumerate(paths, 1):
        mask = masks[path].read(part_of(progress, (number - 1) / len(paths), number / len(paths)))
        values = mask.to_numpy().ravel("F")
        inside = np.flatnonzero(values != 0)
        if not _is_binary(np.rint(values[inside])) or len(np.unique(values[inside])) > 1:
            notes.append(f"{path.name} is left out of the masks, as it holds other values than 0 and 1")
            continue
        grid = grid or (mask.affine, mask.about)
        if not np.allclose(mask.affine, grid[0], 0, SAME_PLACE_VOXELS * mask.spacing.min()):
            notes.append(f"{path.name} is left out of the masks, as it lies elsewhere than the first")
            continue
        names[number], sizes[number] = Label(formats.stem(path)), len(inside)
        overlaps |= bool(labels[inside].any())
        labels[inside[sizes[labels[inside]] > len(inside)]] = number
        notes += mask.about.notes
    if not grid:
        raise VolviewError("none of these files is a mask; choose one with --select")
    notes += ["some masks overlap; the smallest is shown there"] * overlaps
    about = About(NAME, "labels", length_unit=grid[1].length_unit, anatomical=grid[1].anatomical)
    return Volume(labels.reshape(shape, order="F"), grid[0], replace(about, labels=names, notes=tuple(notes)))
