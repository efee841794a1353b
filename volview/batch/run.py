"""A batch from start to end: what is left to do, doing it, and the report."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from volview.batch.drawing import draw
from volview.batch.finding import FileGroup, files_at
from volview.batch.journal import JOURNAL, OWN_NAMES, Journal, Outcome, Row
from volview.batch.report import write_report
from volview.batch.stamps import digest, stamp_of
from volview.batch.tasks import Style, Task
from volview.errors import VolviewError
from volview.files import check_not_inputs
from volview.parallel.workers import TaskFailure, default_jobs, run_tasks
from volview.readers.formats import is_zarr
from volview.volume.budget import memory_budget

Watcher = Callable[[Sequence[Row], int], None]
"""A callback that gets the rows of a task that has just ended, and the number of tasks that are left."""


@dataclass(frozen=True)
class Summary:
    """The result of a batch: all rows of its report, and how many sheets this run drew."""

    rows: list[Row]
    drawn: int


def check_apart(folder: Path, places: Iterable[str | Path], files: Iterable[str | Path] = ()) -> None:
    """Refuse a folder in which a batch would write over the `places` that the user named or the `files` it reads."""
    own = [folder / name for name in (JOURNAL, *OWN_NAMES)]
    resolved = [Path(os.path.realpath(each)) for each in own]
    for name in places:
        with suppress(OSError, ValueError, RuntimeError):  # what cannot be resolved cannot be overwritten either
            path = Path(name).resolve()
            if any(map(path.is_relative_to, resolved)) or (resolved[0].is_relative_to(path) and is_zarr(path)):
                raise VolviewError(f"{name} is an input, and the batch would write there; choose another folder")
    check_not_inputs([*own, *(picture for each in own for picture in each.glob("*"))], files)


def run_batch(
    groups: Sequence[FileGroup],
    folder: Path,
    style: Style,
    look: str,
    watch: Watcher,
    unpaired: Sequence[Row] = (),
    **workers: Any,
) -> Summary:
    """Draw the sheets that the output folder lacks, and write the report, even if the run is interrupted.

    Args:
        groups: The inputs, from `find_file_groups`.
        folder: The output folder.
        style: How the scans are read and drawn.
        look: A digest of all options and files that affect every sheet. When it changes, all are drawn again.
        watch: Is called at the start and after each task.
        unpaired: The rows of overlays that no scan has, which end the report.
        **workers: The options of `run_tasks`.
    """
    overlays = {path: files_at(path) for path in {path for group in groups for path in group.overlays.values()}}
    places = {*(group.request.place for group in groups), *overlays, *(Path(row.input) for row in unpaired)}
    check_apart(folder, sorted(places), chain(*(group.files for group in groups), *overlays.values()))
    jobs = None if workers.get("scheduler") else workers.get("jobs") or default_jobs()
    try:
        journal = Journal(folder, memory_budget() // (jobs or 1))
    except OSError as error:
        raise VolviewError(f"cannot use {folder}: {error.strerror}") from error
    # Several workers overlap by themselves, and a time limit must count one scan's time alone.
    queue = _TaskQueue(journal, jobs == 1 and not workers.get("timeout"))
    stamps = {path: stamp_of(files) for path, files in overlays.items()}

    def stamp(group: FileGroup) -> str:
        of_overlays = [(role, path, stamps[path]) for role, path in group.overlays.items()]
        return digest(look, group.label, stamp_of(group.files), of_overlays, group.notes)

    tasks = [Task(group, stamp(group)) for group in groups]
    drawn = 0
    try:
        queue.plan(tasks)
        watch([], queue.left)
        if queue.left:
            results = run_tasks(partial(draw, style, folder), queue, **workers)
            with closing(results):
                for index, result in results:
                    task, following = queue.running.pop(index)
                    if isinstance(result, TaskFailure) and following:
                        queue.repeat_alone(task)  # the scan that was being prefetched may be the cause
                        continue
                    if isinstance(result, TaskFailure):
                        result = Outcome([task.row("failed", error=result.message)])
                    if not any(row.output for row in result.rows):
                        _remove(folder, task.pictures(style.suffix))
                    queue.finish(task, result)
                    drawn += sum(bool(row.output) for row in result.rows)
                    watch(result.rows, queue.left)
    finally:
        rows = [replace(row, columns=dict(task.group.request.columns)) for task in tasks for row in queue.rows_of(task)]
        rows += unpaired
        write_report(folder, rows)
        journal.remove_drafts()
    return Summary(rows, drawn)


def _remove(folder: Path, pictures: Sequence[str]) -> None:
    """Delete a task's earlier pictures, which would pass for those of the scan as it is now."""
    for name in pictures:
        with suppress(OSError):
            (folder / name).unlink()


class _TaskQueue:
    """An iterator of the tasks that are left. It can resume after its end, when a group turns out to have parts.

    Each task comes with the one after it, to be prefetched, if the queue `looks_ahead`, and else with None.
    """

    def __init__(self, journal: Journal, looks_ahead: bool) -> None:
        self.running: dict[int, tuple[Task, Task | None]] = {}
        self._journal, self._looks_ahead, self._count = journal, looks_ahead, 0
        self._waiting: deque[Task] = deque()
        self._prefetched = 0  # 1 if a worker may be reading the first waiting task already
        self._alone: set[Task] = set()
        self._outcomes: dict[str, Outcome] = {}

    def __iter__(self) -> Iterator[tuple[Task, Task | None]]:
        return self

    def __next__(self) -> tuple[Task, Task | None]:
        if not self._waiting:
            raise StopIteration
        task = self._waiting.popleft()
        self._prefetched = int(self._looks_ahead and bool(self._waiting) and task not in self._alone)
        tasks = self.running[self._count] = task, self._waiting[0] if self._prefetched else None
        self._count += 1
        return tasks

    @property
    def left(self) -> int:
        return len(self._waiting) + len(self.running)

    def plan(self, tasks: Sequence[Task]) -> None:
        """Queue the tasks that the journal does not hold. They go first, but behind one that is being prefetched."""
        for task in reversed(tasks):
            if outcome := self._journal.lookup(task.key, task.stamp):
                self._settle(task, outcome)
            else:
                self._waiting.insert(self._prefetched, task)

    def repeat_alone(self, task: Task) -> None:
        """Queue a task again, to run without a prefetch beside it."""
        self._alone.add(task)
        self._waiting.insert(self._prefetched, task)

    def finish(self, task: Task, outcome: Outcome) -> None:
        self._journal.add(task.key, task.stamp, outcome)
        self._settle(task, outcome)

    def rows_of(self, task: Task) -> list[Row]:
        outcome = self._outcomes.get(task.key) or Outcome([task.row("pending")])
        return [*(row for part in outcome.parts for row in self.rows_of(replace(task, part=part))), *outcome.rows]

    def _settle(self, task: Task, outcome: Outcome) -> None:
        self._outcomes[task.key] = outcome
        self.plan([replace(task, part=part) for part in outcome.parts])
