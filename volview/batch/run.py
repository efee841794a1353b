"""A batch from start to end: what is left to do, doing it, and the report."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from volview.batch.drawing import draw
from volview.batch.finding import Parcel, digest, stamp_at, stamp_of
from volview.batch.journal import OWN_NAMES, Journal, Outcome, Row
from volview.batch.report import write_report
from volview.batch.tasks import Style, Task
from volview.batch.workers import TaskFailure, default_jobs, run_tasks
from volview.errors import VolviewError
from volview.volume.budget import memory_budget

Watcher = Callable[[Sequence[Row], int], None]
"""Is given the rows of a task that has just ended, and how many tasks are left."""


@dataclass(frozen=True)
class Summary:
    rows: list[Row]
    drawn: int  # in this run


def check_apart(folder: Path, inputs: Sequence[str | Path]) -> None:
    own = [(folder / name).resolve() for name in OWN_NAMES]
    for name in inputs:
        with suppress(OSError, ValueError, RuntimeError):  # what cannot be resolved cannot be overwritten either
            path = Path(name).resolve()
            if any(path.is_relative_to(each) for each in own):
                raise VolviewError(f"{name} is an input, and the batch would write there; choose another folder")


def run_batch(
    parcels: Sequence[Parcel], folder: Path, style: Style, look: str, watch: Watcher, **workers: Any
) -> Summary:
    """`look` is a digest of all that changes every sheet. The report is written even if the run is interrupted."""
    places = {place for parcel in parcels for place in (parcel.request.place, parcel.request.overlay) if place}
    check_apart(folder, sorted(places))
    jobs = None if workers.get("scheduler") else workers.get("jobs") or default_jobs()
    try:
        # Several workers overlap by themselves, and a time limit must count one scan's time alone.
        agenda = _Agenda(Journal(folder, memory_budget() // (jobs or 1)), jobs == 1 and not workers.get("timeout"))
    except OSError as error:
        raise VolviewError(f"cannot use {folder}: {error.strerror}") from error
    of_overlay = cache(lambda path: path and stamp_at(path))
    tasks = [
        Task(parcel, digest(look, parcel.label, stamp_of(parcel.files), of_overlay(parcel.request.overlay)))
        for parcel in parcels
    ]
    drawn = 0
    try:
        agenda.plan(tasks)
        watch([], agenda.left)
        if agenda.left:
            results = run_tasks(partial(draw, style, folder), agenda, **workers)
            with closing(results):
                for index, result in results:
                    task, following = agenda.begun.pop(index)
                    if isinstance(result, TaskFailure) and following:
                        agenda.repeat_alone(task)  # the fault may be that of the scan that was read beside it
                        continue
                    if isinstance(result, TaskFailure):
                        result = Outcome([task.row("failed", error=result.message)])
                    if any(row.status == "failed" for row in result.rows):
                        _remove(folder, task.pictures(style.suffix))
                    agenda.finish(task, result)
                    drawn += sum(row.status == "ok" for row in result.rows)
                    watch(result.rows, agenda.left)
    finally:
        rows = [row for task in tasks for row in agenda.rows_of(task)]
        write_report(folder, rows)
    return Summary(rows, drawn)


def _remove(folder: Path, pictures: Sequence[str]) -> None:
    """An earlier sheet would pass for that of the scan as it is now."""
    for name in pictures:
        with suppress(OSError):
            (folder / name).unlink()


class _Agenda:
    """An iterator of the tasks that are left. It may run dry and go on, when a parcel turns out to have parts.

    Each comes with the one after it if the agenda `looks_ahead`, else with None.
    """

    def __init__(self, journal: Journal, looks_ahead: bool) -> None:
        self.begun: dict[int, tuple[Task, Task | None]] = {}
        self._journal, self._looks_ahead, self._count = journal, looks_ahead, 0
        self._waiting: deque[Task] = deque()
        self._announced = 0  # of those that wait
        self._alone: set[Task] = set()
        self._outcomes: dict[str, Outcome] = {}

    def __iter__(self) -> Iterator[tuple[Task, Task | None]]:
        return self

    def __next__(self) -> tuple[Task, Task | None]:
        if not self._waiting:
            raise StopIteration
        task = self._waiting.popleft()
        self._announced = int(self._looks_ahead and bool(self._waiting) and task not in self._alone)
        tasks = self.begun[self._count] = task, self._waiting[0] if self._announced else None
        self._count += 1
        return tasks

    @property
    def left(self) -> int:
        return len(self._waiting) + len(self.begun)

    def plan(self, tasks: Sequence[Task]) -> None:
        """They go before those that wait, but for one that may be being read already."""
        for task in reversed(tasks):
            if outcome := self._journal.recalled(task.key, task.stamp):
                self._settle(task, outcome)
            else:
                self._waiting.insert(self._announced, task)

    def repeat_alone(self, task: Task) -> None:
        self._alone.add(task)
        self._waiting.insert(self._announced, task)

    def finish(self, task: Task, outcome: Outcome) -> None:
        self._journal.add(task.key, task.stamp, outcome)
        self._settle(task, outcome)

    def rows_of(self, task: Task) -> list[Row]:
        outcome = self._outcomes.get(task.key) or Outcome([task.row("pending")])
        return [*(row for part in outcome.parts for row in self.rows_of(replace(task, part=part))), *outcome.rows]

    def _settle(self, task: Task, outcome: Outcome) -> None:
        self._outcomes[task.key] = outcome
        self.plan([replace(task, part=part) for part in outcome.parts])
