"""What a worker is given: the style that all sheets share, and a file group or one of its scans."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from volview.batch.finding import FileGroup
from volview.batch.journal import SHEETS, THUMBNAILS, Row
from volview.batch.stamps import digest
from volview.scene.scene import Scene
from volview.volume import Volume


class UnusedOptions(Warning):
    """A warning from `Style.scene_of`, whose arguments name the options that have nothing to apply to in a scan."""


@dataclass(frozen=True)
class Style:
    """How every scan of a batch is read and drawn. The fields from `panels` to `title` go to `render_sheet`.

    With `mosaic`, the keywords that choose its slices, `render_mosaic` draws in its place.
    """

    scene_of: Callable[[Sequence[Volume], Sequence[Path]], Scene]  # the paths are the files of objects
    facts_of: Callable[[Volume], dict[str, Any]]  # as `volview info` gives them
    reading: dict[str, Any]  # the options of `find_volumes`
    overlay_reading: dict[str, Any]
    select: str
    panels: Sequence[str]
    size: tuple[int, int]
    columns: int | None
    samples: int | None
    title: str | None
    suffix: str
    mosaic: dict[str, Any] | None = None


@dataclass(frozen=True)
class Task:
    """One unit of a batch's work: a file group, or one of several scans in it."""

    group: FileGroup
    stamp: str  # a digest of all that its sheet depends on
    part: str | None = None  # one of several scans in the group, by its name

    @property
    def key(self) -> str:
        """A digest that identifies the task in the journal."""
        return digest(self.group.key, self.part)

    def row(self, status: Any, **fields: Any) -> Row:
        """Return a row of the report for this task."""
        request = self.group.request
        title = ": ".join(filter(None, [request.title or self.group.label, self._own_name]))
        overlays = {role: str(path) for role, path in self.group.overlays.items()}
        known: dict[str, Any] = {"series": self.part or "", "overlays": overlays, "warnings": [*self.group.notes]}
        return Row(str(request.place), title.encode(errors="replace").decode(), status, **known | fields)

    def pictures(self, suffix: str) -> tuple[str, str]:
        """Return the paths of the sheet and its thumbnail within the output folder.

        The digest in them keeps apart inputs of one name, whatever else is in the batch.
        """
        place = self.group.request.place
        name = re.sub(r"(\.[a-z][a-z0-9]{1,4})?(\.gz|\.xz|\.bz2)?$", "", place.name, flags=re.IGNORECASE)
        words = re.findall(r"[A-Za-z0-9]+", f"{place.parent.name[-40:]} {name[:60]} {self._own_name[:60]}")
        stem = "-".join([*words, self.key[:10]])
        return f"{SHEETS}/{stem}{suffix}", f"{THUMBNAILS}/{stem}.jpg"

    @property
    def _own_name(self) -> str:
        return (self.part or "").removeprefix(f"{self.group.request.place.name}: ")
