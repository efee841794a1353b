"""What to open and how. There is no Qt here, so that the command line can describe it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from volview.progress import Progress, part_of
from volview.readers import find_volumes
from volview.readers.faults import blaming
from volview.readers.formats import ZARR_FILES, is_dicom
from volview.readers.source import Source
from volview.scene.file import is_scene_file, load_scene
from volview.scene.opening import Showable, scene_of
from volview.scene.scene import MAX_LAYERS, Scene


def _plain_scene(source: Showable, aspect: float, progress: Progress) -> Scene:
    return scene_of(source, progress=progress)


@dataclass(frozen=True)
class Found:
    """One input, and the volumes in it to choose among; none if it leaves no choice."""

    given: Showable
    sources: Sequence[Source] = ()

    @property
    def is_smoke_and_fire(self) -> bool:
        """These open together."""
        return {"fog", "fire"} <= {source.kind for source in self.sources} and Path(str(self.given)).is_file()


@dataclass(frozen=True)
class Opening:
    inputs: Sequence[Showable]
    """One of anything that can be shown, or several paths, which become layers."""
    make_scene: Callable[[Showable, float, Progress], Scene] = _plain_scene
    """Of an input, the chosen volume or a list of these, for a view of some aspect."""
    reading: Mapping[str, Any] = field(default_factory=dict)
    """The options of `load`."""
    moved: Mapping[Path, Path] = field(default_factory=dict)
    """Where the files are now that a scene names."""

    @property
    def paths(self) -> list[Path]:
        """A Zarr folder's own files stand for it, as a dialog for files cannot choose a folder."""
        paths = [Path(each).expanduser().absolute() for each in self.inputs if isinstance(each, str | PathLike)]
        return [path.parent if path.name in ZARR_FILES else path for path in paths]

    @property
    def scene_file(self) -> Path | None:
        return next((path for path in self.paths if is_scene_file(path) and len(self.inputs) == 1), None)

    def find(self, progress: Progress) -> list[Found]:
        if not self.paths:
            return [Found(each) for each in self.inputs]
        options, places, found = dict(self.reading), _with_slices_together(self.paths), []
        is_chosen = options.pop("select", None) is not None
        for number, place in enumerate(places):
            share = part_of(progress, number / len(places), (number + 1) / len(places))
            is_plain = is_scene_file(place) or (is_chosen and number == 0)
            found.append(Found(place, () if is_plain else find_volumes(place, progress=share, **options)))
        if len(found) > MAX_LAYERS:  # too many to be meant as layers
            return [Found(places[0].parent, [source for each in found for source in each.sources])]
        return found

    def load(self, chosen: Sequence[Source | Showable], aspect: float, progress: Progress) -> Scene:
        loaded: list[Any] = []
        for number, each in enumerate(chosen):
            share = part_of(progress, 0.9 * number / len(chosen), 0.9 * (number + 1) / len(chosen))
            if isinstance(each, Path) and is_scene_file(each):
                loaded.append(load_scene(each, share, moved=self.moved))
            else:
                loaded.append(each.load(share) if isinstance(each, Source) else each)
        return self.make_scene(loaded if len(loaded) > 1 else loaded[0], aspect, progress)


def _with_slices_together(paths: list[Path]) -> list[Path]:
    """Several DICOM files of one folder stand for it, and it is then searched once."""
    slices = set(filter(_is_slice, paths)) if len(paths) > 1 else set()
    counts = Counter(path.parent for path in slices)
    return list(dict.fromkeys(path.parent if path in slices and counts[path.parent] > 1 else path for path in paths))


def _is_slice(path: Path) -> bool:
    with blaming(path):
        return path.is_file() and is_dicom(path)
