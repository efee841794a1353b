"""What a worker does with a parcel: find its scans, and draw a sheet."""

import json
import math
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from PIL import Image

from volview.batch.finding import Parcel, digest
from volview.batch.journal import SHEETS, THUMBNAILS, Outcome, Row
from volview.batch.process import TaskFailure
from volview.errors import VolviewError, VolviewWarning
from volview.figures.sheets import render_sheet
from volview.files import written_whole
from volview.progress import unwatched
from volview.readers import Source, choose, find_volumes, folders, formats, load
from volview.readers.faults import blaming
from volview.rendering.renderer import Renderer
from volview.scene.scene import Scene
from volview.volume import Volume

THUMBNAIL_SIDE = 640
_LOCALIZERS_BELOW = -350  # a rank
_OPENED_ABOVE = 300  # the rank of the series whose file was named


@dataclass(frozen=True)
class Style:
    """What all sheets share."""

    scene_of: Callable[[Sequence[Volume]], Scene]
    facts_of: Callable[[Volume], dict[str, Any]]  # as `volview info` gives them
    reading: dict[str, Any]
    overlay_reading: dict[str, Any]
    select: str
    panels: Sequence[str]
    size: tuple[int, int]
    columns: int | None
    samples: int | None
    title: str | None
    suffix: str


@dataclass(frozen=True)
class Task:
    parcel: Parcel
    stamp: str
    part: str | None = None  # one of several scans in the parcel, by its name

    @property
    def key(self) -> str:
        return digest(self.parcel.key, self.part)

    def row(self, status: Any, **fields: Any) -> Row:
        request = self.parcel.request
        title = ": ".join(filter(None, [request.title or self.parcel.label, self._own_name]))
        known: dict[str, Any] = {"series": self.part or "", "overlay": str(request.overlay or "")}
        return Row(str(request.place), title.encode(errors="replace").decode(), status, **known | fields)

    def pictures(self, suffix: str) -> tuple[str, str]:
        """The sheet and its thumbnail. The digest keeps apart inputs of one name, whatever else is in the batch."""
        place = self.parcel.request.place
        name = re.sub(r"(\.[a-z][a-z0-9]{1,4})?(\.gz|\.xz|\.bz2)?$", "", place.name, flags=re.IGNORECASE)
        words = re.findall(r"[A-Za-z0-9]+", f"{place.parent.name[-40:]} {name[:60]} {self._own_name[:60]}")
        stem = "-".join([*words, self.key[:10]])
        return f"{SHEETS}/{stem}{suffix}", f"{THUMBNAILS}/{stem}.jpg"

    @property
    def _own_name(self) -> str:
        return (self.part or "").removeprefix(f"{self.parcel.request.place.name}: ")


def draw(style: Style, folder: Path, renderer: Renderer, task: Task) -> Outcome:
    """A parcel with one scan is drawn at once. Several become tasks, so that they are shared out and fail alone."""
    with _noting() as notes:
        sources, remarks = _sources(task.parcel, task.stamp, json.dumps(style.reading))
        rows: list[Row] = []
        if task.part is not None:
            shown = [choose(sources, task.part)]
        else:
            shown, rows = _sorted_out(task, sources, task.parcel.request.select or style.select)
            if len(shown) != 1:
                return Outcome(rows, [source.name for source in shown])
        # A DICOM folder's name rarely says what it holds.
        is_vague = task.parcel.kind == "dicom" and not task.parcel.request.title
        row = (replace(task, part=shown[0].name) if is_vague else task).row("ok", series=shown[0].name)
        try:
            row = replace(row, **_drawn(style, folder, renderer, task, row, [shown[0], *_fires(shown[0], sources)]))
        except Exception as error:
            row = replace(row, status="failed", error=TaskFailure.of(error).message)
    return Outcome([replace(row, warnings=list(dict.fromkeys([*remarks, *notes]))), *rows])


@contextmanager
def _noting() -> Iterator[list[str]]:
    """The list is filled at the end."""
    notes: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        yield notes
    notes += [" ".join(str(each.message).split()) for each in caught if issubclass(each.category, VolviewWarning)]


@lru_cache(1)  # the parts of a parcel follow each other, and should not each read all its headers or unpack it
def _sources(parcel: Parcel, stamp: str, reading_json: str) -> tuple[list[Source], list[str]]:
    place, reading = parcel.request.place, json.loads(reading_json)
    with _noting() as notes:
        if parcel.kind == "file":
            sources = find_volumes(place, **reading)
        else:
            with blaming(place):
                sources = formats.named_apart(
                    folders.find(place, [*map(Path, parcel.files)], unwatched, reading["suv"])
                )
    return [source for source in sources if source.rank > _OPENED_ABOVE] or sources, notes


def _sorted_out(task: Task, sources: list[Source], select: str) -> tuple[list[Source], list[Row]]:
    """The scans to draw, and a row for each that is passed over."""
    if task.parcel.request.select or select.isdecimal():
        return [choose(sources, select, task.parcel.request.place)], []
    if not sources:
        return [], [task.row("skipped", warnings=["its DICOM files hold no image"])]
    shown, rows = [], []
    companions = [fire for source in sources for fire in _fires(source, sources)]
    for source in sources:
        if select and select.casefold() not in f"{task.parcel.request.place.name} {source.name}".casefold():
            reason = f"its name does not hold {select!r}"
        elif not select and source.rank < _LOCALIZERS_BELOW:
            reason = "it is a localizer"
        else:
            shown += [source] if select or source not in companions else []
            continue
        rows.append(replace(task, part=source.name).row("skipped", shape=[*(source.shape or ())], warnings=[reason]))
    return shown, rows


def _fires(source: Source, sources: list[Source]) -> list[Source]:
    """The fire of a file's smoke is on the smoke's sheet."""
    path = source.origin and source.origin.path
    fires = [each for each in sources if each.kind == "fire" and (each.origin and each.origin.path) == path]
    return [choose(fires)] if source.kind == "fog" and fires else []


def _drawn(
    style: Style, folder: Path, renderer: Renderer, task: Task, row: Row, sources: list[Source]
) -> dict[str, Any]:
    volumes = [source.load() for source in sources]
    facts = style.facts_of(volumes[0])
    if not facts["range"]:
        warnings.warn("it holds no value but NaN or padding", VolviewWarning, stacklevel=1)
    elif math.isclose(*facts["range"]):
        warnings.warn("all its voxels have one value", VolviewWarning, stacklevel=1)
    if overlay := task.parcel.request.overlay:
        try:
            volumes.append(load(overlay, **style.overlay_reading))
        except VolviewError as error:
            raise VolviewError(f"the overlay {error}") from error
    is_listed = bool(task.parcel.request.title)
    title = row.title if style.title is None or is_listed else style.title
    scene = style.scene_of(volumes)
    sheet = render_sheet(renderer, scene, style.panels, style.size, style.columns, style.samples, title[:500])
    output, thumbnail = task.pictures(style.suffix)
    sheet.save(folder / output)
    _save_thumbnail(Image.fromarray(sheet.pixels), folder / thumbnail)
    facts |= {"shape": [*map(int, facts["shape"])], "range": facts["range"] or []}
    reported = {name: facts[name] for name in ("shape", "frames", "spacing", "range", "units", "modality")}
    return reported | {"output": output, "thumbnail": thumbnail}


def _save_thumbnail(sheet: Image.Image, path: Path) -> None:
    """A whole factor makes it a plain average, which is quick."""
    small = sheet.reduce(math.ceil(max(sheet.size) / THUMBNAIL_SIDE))
    with written_whole(path) as draft:
        Image.alpha_composite(Image.new("RGBA", small.size, "gray"), small).convert("RGB").save(draft, quality=85)
