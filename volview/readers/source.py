"""A volume that was found in a file and can be loaded."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

from volview.errors import VolviewWarning
from volview.progress import Progress, unwatched
from volview.volume import Origin, Volume
from volview.volume.about import Kind


@dataclass(frozen=True)
class Source:
    name: str  # a series description, echo, channel or grid name; never a patient's
    read: Callable[[Progress], Volume]
    shape: tuple[int, int, int] | None = None  # where the header alone tells
    frames: int = 1
    rank: float = 0  # the highest of a file or folder is its main volume; the first wins a tie
    origin: Origin | None = None  # set by `find_volumes`
    kind: Kind = "scalar"  # where the header alone tells

    def load(self, progress: Progress = unwatched) -> Volume:
        volume = self.read(progress)
        volume.origin = self.origin
        for note in volume.about.notes:
            warnings.warn(note, VolviewWarning, stacklevel=2)
        return volume
