"""The record of finished tasks in an output folder, by which a run resumes where the last one stopped."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal, TypedDict

from volview.errors import VolviewError
from volview.files import written_whole

JOURNAL = ".volview-batch.jsonl"
OWN_NAMES = ("sheets", "thumbnails", "report.csv", "report-labels.csv", "index.html")
SHEETS, THUMBNAILS, REPORT, LABEL_REPORT, GALLERY = OWN_NAMES


class LabelRow(TypedDict):
    """One label of a scan's overlay, or of its truth and prediction, with its volume in each by their roles."""

    label: int
    name: str
    dice: float | None
    volumes: dict[str, float]


@dataclass(frozen=True)
class Row:
    """One scan in the report."""

    input: str
    title: str
    status: Literal["ok", "damaged", "failed", "skipped", "pending"]
    series: str = ""
    overlays: dict[str, str] = field(default_factory=dict)  # the path for each role
    output: str = ""  # relative to the output folder, as is the thumbnail
    thumbnail: str = ""
    error: str = ""
    shape: list[int] = field(default_factory=list)
    frames: int | None = None
    spacing: list[float] = field(default_factory=list)
    range: list[float] = field(default_factory=list)
    units: str = ""
    modality: str = ""
    warnings: list[str] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)  # the options that had nothing to apply to
    empty: list[str] = field(default_factory=list)  # the roles of the overlays that hold nothing
    dice: float | None = None  # of all that truth and prediction label
    volumes: dict[str, float] = field(default_factory=dict)  # of all that each overlay labels
    volume_unit: str = ""
    labels: list[LabelRow] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)  # the further cells of its row in a list


@dataclass(frozen=True)
class Outcome:
    """The result of a task: its rows, and the names of the scans in its group that become tasks of their own."""

    rows: list[Row] = field(default_factory=list)
    parts: list[str] = field(default_factory=list)


class Journal:
    """A JSON Lines file with a line for each finished task. A kill loses at most the tasks that were running.

    Args:
        folder: The batch's output folder.
        memory: Each worker's memory budget in bytes.
    """

    def __init__(self, folder: Path, memory: int) -> None:
        self._folder, self._path, self._memory = folder, folder / JOURNAL, memory
        self._lines: dict[str, str] = {}
        if self._path.exists():
            for line in self._path.read_text(encoding="ascii", errors="replace").splitlines():
                with suppress(ValueError, KeyError, TypeError):  # cut short by a kill
                    self._lines[json.loads(line)["key"]] = line + "\n"
        elif taken := [name for name in OWN_NAMES if (folder / name).exists()]:
            raise VolviewError(f"{folder / taken[0]} was not written by a batch; choose another folder, or move it")
        with written_whole(self._path) as draft:
            draft.write_text("".join(self._lines.values()), encoding="ascii")
        self.remove_drafts()

    def remove_drafts(self) -> None:
        """Remove the unfinished pictures of workers that were killed."""
        for name in (SHEETS, THUMBNAILS):
            for draft in (self._folder / name).glob(f".{'[0-9a-f]' * 12}.*"):
                draft.unlink(missing_ok=True)

    def lookup(self, key: str, stamp: str) -> Outcome | None:
        """Return a task's earlier outcome, or None if it must be run.

        It is run again if it failed, if its inputs or pictures have changed, or if more memory may rid it of a warning.
        """
        with suppress(KeyError, TypeError):
            entry = json.loads(self._lines[key])
            outcome = Outcome([Row(**row) for row in entry["rows"]], entry["parts"])
            if entry["stamp"] == stamp and entry["pictures"] == self._state_of(outcome) is not None:
                may_gain = self._memory > entry["memory"] and any(row.output and row.warnings for row in outcome.rows)
                return None if may_gain or any(row.status == "failed" for row in outcome.rows) else outcome
        return None

    def add(self, key: str, stamp: str, outcome: Outcome) -> None:
        """Append a finished task. `key` identifies it, and `stamp` is the digest of its inputs."""
        entry = {"key": key, "stamp": stamp, "memory": self._memory, "pictures": self._state_of(outcome)}
        try:
            with self._path.open("a", encoding="ascii") as file:
                file.write(json.dumps(entry | asdict(outcome)) + "\n")
        except OSError as error:
            raise VolviewError(f"cannot write {self._path}: {error.strerror}") from error

    def _state_of(self, outcome: Outcome) -> list[list[int]] | None:
        """Return the size and modification time of each picture, or None if one is missing.

        A run with other options may have replaced a picture, and been killed before it could record that.
        """
        try:
            states = [
                (self._folder / name).stat() for row in outcome.rows for name in (row.output, row.thumbnail) if name
            ]
        except OSError:
            return None
        return [[state.st_size, state.st_mtime_ns] for state in states]
