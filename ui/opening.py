"""What to open and how. There is no Qt here, so that the command line can describe it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from volview.errors import VolviewError
from volview.progress import Progress
from volview.readers import find_volumes
from volview.readers.faults import blaming
from volview.readers.formats import is_dicom
from volview.readers.source import Source
from volview.readers.stages import part_of
from volview.scene.opening import Showable, scene_of
from volview.scene.scene import Scene


def _plain_scene(source: Showable, aspect: float, progress: Progress) -> Scene:
    return scene_of(source, progress=progress)


@dataclass(frozen=True)
class Opening:
    inputs: Sequence[Showable]
    """One of anything that can be shown, or several paths among whose volumes the user chooses."""
    make_scene: Callable[[Showable, float, Progress], Scene] = _plain_scene
    """Of an input or the chosen volume, for a view of some aspect."""
    reading: Mapping[str, Any] = field(default_factory=dict)
    """The options of `load`."""

    @property
    def paths(self) -> list[Path]:
        return [Path(each).expanduser().absolute() for each in self.inputs if isinstance(each, str | PathLike)]

    @property
    def scene_file(self) -> Path | None:
        return next((path for path in self.paths if path.suffix.lower() == ".json" and len(self.inputs) == 1), None)

    def find(self, progress: Progress) -> list[Source]:
        """The volumes to choose among; none if the input leaves no choice."""
        options = dict(self.reading)
        is_chosen = options.pop("select", None) is not None
        if len(self.inputs) > 1 and is_chosen:
            raise VolviewError("--select picks a volume of one input, and several were given")
        if is_chosen or self.scene_file:
            return []
        places = list(dict.fromkeys(map(_series_folder, self.paths))) if len(self.inputs) > 1 else self.paths
        sources = []
        for number, place in enumerate(places):
            share = part_of(progress, number / len(places), (number + 1) / len(places))
            sources += find_volumes(place, progress=share, **options)
        return sources


def _series_folder(path: Path) -> Path:
    """Many slices stand for their folder, which is then searched once."""
    with blaming(path):
        return path.parent if path.is_file() and is_dicom(path) else path
