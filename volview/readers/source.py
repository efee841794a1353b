"""A volume that was found in a file and can be loaded."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from volview.errors import DamageWarning, VolviewWarning
from volview.progress import Progress, unwatched
from volview.volume import Origin, Volume
from volview.volume.about import Channel, DamageNote, Kind


@dataclass(frozen=True)
class Source:
    """A volume that was found but is not loaded yet, as `find_volumes` lists it.

    Attributes:
        name: A series description, echo, channel or grid name; never a patient's name.
        read: Reads the volume, without giving its notes as warnings.
        shape: The voxels along i, j and k, if the header alone tells them.
        frames: The number of frames in time.
        rank: The source with the highest is the main volume of its file or folder. The first wins a tie.
        origin: What a saved scene needs to find it again. `find_volumes` sets it.
        kind: What the values stand for, if the header alone tells.
        files: All files that are read. A Zarr folder counts as one.
        channel: How it is shown, if it is a channel of a microscope's image.
        group: An object that the channels of one image share, as do masks and the labels that join them.
        is_layer: Whether it holds some of the structures of a set, which overlap those of others in its `group`.
    """

    name: str
    read: Callable[[Progress], Volume]
    shape: tuple[int, int, int] | None = None
    frames: int = 1
    rank: float = 0
    origin: Origin | None = None
    kind: Kind = "scalar"
    files: tuple[Path, ...] = ()
    channel: Channel | None = None
    group: object = field(default=None, repr=False)
    is_layer: bool = False

    def load(self, progress: Progress = unwatched) -> Volume:
        """Read the volume, and give each of its notes as a warning.

        Args:
            progress: Is called with the fraction that is done, and may raise `Cancelled`.
        """
        volume = self.read(progress)
        volume.origin = self.origin and replace(self.origin, files=self.files, options=_settled(self.origin, volume))
        for note in volume.about.notes:
            warnings.warn(str(note), DamageWarning if isinstance(note, DamageNote) else VolviewWarning, stacklevel=2)
        return volume


def _settled(origin: Origin, volume: Volume) -> Mapping[str, Any]:
    """Return the options with what "auto" came to, so that a saved scene opens in the units that it had."""
    if origin.options.get("suv") != "auto":
        return origin.options
    others = {name: value for name, value in origin.options.items() if name != "suv"}
    return others | {"suv": True} if (volume.about.modality, volume.about.units) == ("PT", "SUV") else others
