"""What a worker does with a task: read its scan, and draw and save a sheet, while the next scan is read."""

import math
import warnings
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from PIL import Image

from volview.batch.journal import Outcome, Row
from volview.batch.overlays import load_overlays, measured, with_outlines
from volview.batch.selection import Selection, collecting_warnings, messages_of, select_scans
from volview.batch.tasks import Style, Task, UnusedOptions
from volview.errors import DamageWarning, VolviewWarning
from volview.figures.mosaics import render_mosaic
from volview.figures.sheets import render_sheet
from volview.files import written_whole
from volview.parallel.process import TaskFailure
from volview.progress import unwatched
from volview.readers import Source
from volview.rendering.renderer import Renderer
from volview.scene.scene import Scene
from volview.volume import DenseVoxels, Volume
from volview.volume.budget import fits
from volview.volume.statistics import statistics_of

THUMBNAIL_SIDE = 640
Scan = tuple[Volume, dict[str, Any]]  # a volume, and what `volview info` says of it

_reader = ThreadPoolExecutor(1)


class _Prefetch:
    """The one task that this worker has begun to read ahead of its turn."""

    def __init__(self) -> None:
        self._slot: tuple[Task, Selection, Future[Scan] | None] | None = None

    def put(self, task: Task, selection: Selection, reading: Future[Scan] | None) -> None:
        self._slot = task, selection, reading

    def take(self, task: Task) -> tuple[Selection, Future[Scan] | None] | None:
        """Empty the slot, and return what it held if that was for this task."""
        slot, self._slot = self._slot, None
        return slot[1:] if slot and slot[0] == task else None


_prefetch = _Prefetch()


def draw(style: Style, folder: Path, renderer: Renderer, tasks: tuple[Task, Task | None]) -> Outcome:
    """Draw and save the sheet of the first task, and return its rows for the report.

    The second task, if there is one, comes to this worker next, and its scan is read meanwhile.
    """
    task, following = tasks
    selection, reading = _prefetch.take(task) or (select_scans(style, task), None)
    if following and _fits_half_budget(selection):
        reading = reading or _start_reading(style, selection)
        with suppress(Exception):  # it will fail again in its own turn
            ahead = select_scans(style, following)
            _prefetch.put(following, ahead, _start_reading(style, ahead) if _fits_half_budget(ahead) else None)
    if not selection.shown:
        return selection.others
    name = selection.shown[0].name
    # A DICOM folder's name rarely says what it holds.
    is_vague = task.group.kind == "dicom" and not task.group.request.title
    row = (replace(task, part=name) if is_vague else task).row("ok", series=name)
    with collecting_warnings() as notes:
        try:
            volume, facts = reading.result() if reading else _read(style, selection.shown[0])
            sources = replace(selection.shown[0], read=lambda _: volume), *selection.shown[1:]
            volumes, overlays = [source.load() for source in sources], load_overlays(style, task.group.overlays)
            objects = [path for role, path in task.group.overlays.items() if role not in overlays]
            scene = style.scene_of([*volumes, *overlays.values()], objects)
            output, thumbnail = task.pictures(style.suffix)
            fields = _reported(facts) | measured(style, scene, overlays)
            drawn = replace(row, output=output, thumbnail=thumbnail, **fields)
            _save_sheet(style, folder, renderer, task, drawn, with_outlines(scene, overlays))
            row = drawn
        except Exception as error:
            row = replace(row, status="failed", error=TaskFailure.of(error).message)
    return Outcome([_with_notes(row, [*selection.notes, *notes]), *selection.others.rows])


def _with_notes(row: Row, notes: list[Warning]) -> Row:
    if row.status == "ok" and any(isinstance(note, DamageWarning) for note in notes):
        row = replace(row, status="damaged")
    unused = [name for note in notes if isinstance(note, UnusedOptions) for name in note.args]
    return replace(row, warnings=[*row.warnings, *messages_of(notes)], unused=unused)


def _fits_half_budget(selection: Selection) -> bool:
    """Return whether each selected scan surely takes at most half of the memory budget, whatever its type."""
    return all(source.shape and fits(source.shape, 2 * 8) for source in selection.shown)


def _start_reading(style: Style, selection: Selection) -> Future[Scan] | None:
    return _reader.submit(_read, style, selection.shown[0]) if selection.shown else None


def _read(style: Style, source: Source) -> Scan:
    """Read a scan, and compute its statistics and brickmap. This may run in the prefetching thread.

    It gives no warning, as Python could not tell which scan that is about. `Source.load` gives them later.
    """
    volume = source.read(unwatched)
    facts = style.facts_of(volume)
    if volume.frames == 1 and isinstance(voxels := volume.voxels(), DenseVoxels):
        _ = statistics_of(volume).sorted_values, voxels.brickmap
    return volume, facts


def _reported(facts: dict[str, Any]) -> dict[str, Any]:
    """Return a row's fields from a volume's facts, and warn if the volume is blank."""
    if not facts["range"]:
        warnings.warn("it holds no value but NaN or padding", VolviewWarning, stacklevel=1)
    elif math.isclose(*facts["range"]):
        warnings.warn("all its voxels have one value", VolviewWarning, stacklevel=1)
    plain = {name: facts[name] for name in ("frames", "spacing", "units", "modality")}
    return plain | {"shape": [*map(int, facts["shape"])], "range": facts["range"] or []}


def _save_sheet(style: Style, folder: Path, renderer: Renderer, task: Task, row: Row, scene: Scene) -> None:
    is_listed = bool(task.group.request.title)
    title = row.title if style.title is None or is_listed else style.title
    layout = style.size, style.columns, style.samples, title[:500]
    if mosaic := style.mosaic:
        plane, slices = mosaic["plane"], mosaic["slices"]
        sheet = render_mosaic(renderer, scene, plane, slices, *layout, neurological=mosaic["neurological"])
    else:
        sheet = render_sheet(renderer, scene, style.panels, *layout)
    sheet.save(folder / row.output)
    _save_thumbnail(Image.fromarray(sheet.pixels), folder / row.thumbnail)


def _save_thumbnail(sheet: Image.Image, path: Path) -> None:
    """Save a sheet as a small JPEG. Reducing by a whole factor is a plain average, which is quick."""
    small = sheet.reduce(math.ceil(max(sheet.size) / THUMBNAIL_SIDE))
    with written_whole(path) as draft:
        Image.alpha_composite(Image.new("RGBA", small.size, "gray"), small).convert("RGB").save(draft, quality=85)
