"""The tables that `volview measure` and the Measure tab write."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from volview.annotations.markup_text import markup_title
from volview.measuring.series import profile, with_unit
from volview.measuring.shapes import Region
from volview.measuring.statistics import EmptyRegionError, Measurement, measure, measure_labels
from volview.progress import Progress, part_of, unwatched
from volview.scene.label_layer import LabelLayer
from volview.scene.layer import Layer, titles_of
from volview.scene.markups import Angle, Circle, Curve, Markup, Polygon, Ruler, Sphere
from volview.scene.regions import Box, Ellipsoid
from volview.scene.scene import Scene
from volview.spreadsheets import Cell
from volview.volume.about import printable

Record = dict[str, Cell]
Subjects = list[tuple[str, Markup | Box | Ellipsoid]]
STATISTICS = (
    "name", "kind", "label", "label layer", "layer", "frame", "time", "length", "angle", "diameter", "area", "volume",
    "count", "mean", "std", "min", "max", "peak", "units", "note",
)  # fmt: skip
PROFILES = ("name", "layer", "frame", "time", "distance", "value", "units", "note")
MEASURED_WHOLE = "labels are measured whole, with what is cut or masked away"
_POWERS = {"length": "", "diameter": "", "distance": "", "area": "2", "volume": "3"}


def named_markups(scene: Scene) -> Subjects:
    """Return the scene's markups, each with its title."""
    return [(printable(markup_title(markup, number)), markup) for number, markup in enumerate(scene.markups)]


def rows_of(scene: Scene, columns: tuple[str, ...], records: list[Record]) -> list[list[Cell]]:
    """Return a header with units, and the cells of each record."""
    length = scene.reference_layer.volume.about.length_unit
    units = {"time": "s", "angle": "degrees"} | {name: length and length + power for name, power in _POWERS.items()}
    header: list[Cell] = [with_unit(name, units.get(name, "")) for name in columns]
    return [header, *([record.get(name, "") for name in columns] for record in records)]


def statistics(
    scene: Scene, subjects: Subjects, frame: int | None = None, peak: bool | None = None, progress: Progress = unwatched
) -> list[Record]:
    """Return a record for each line and angle, and for each region and shown label in each layer of values and frame.

    Args:
        scene: What has the layers.
        subjects: The markups and boxes, with their names.
        frame: The one frame that is measured, in place of all.
        peak: As for `measure`.
        progress: Is called with the fraction that is done, and may raise `Cancelled`.
    """
    scans, titles = scans_of(scene), titles_of(scene.layers)
    regions = [(_described(name, each), each) for name, each in subjects if scans and isinstance(each, Region)]
    records = [
        record
        for name, each in subjects
        if {*(record := _described(name, each))} - {"name", "kind"} and not (scans and isinstance(each, Region))
    ]
    labelled = [(title, each) for title, each in zip(titles, scene.layers, strict=True) if isinstance(each, LabelLayer)]
    frames = _frames(scene, frame)
    scans_or_none: Sequence[tuple[str, Layer] | None] = scans if scans else (None,)
    steps = len(frames) * (len(regions) + len(labelled)) * len(scans_or_none)
    shares = (part_of(progress, step / steps, (step + 1) / steps) for step in itertools.count())
    for at in frames:  # outermost, as few frames are held
        for (described, region), (title, scan) in itertools.product(regions, scans):
            if at == frames[0] or at < scan.volume.frames:
                record = described | _placed(title, scan, at)
                try:
                    found = measure(scan, region, frame=_last(scan, at), peak=peak, progress=next(shares))
                    records.append(record | _cells(found, is_flat="area" in record))
                except EmptyRegionError as error:
                    records.append(record | {"count": 0, "note": str(error)})
        for (title, labels), pair in itertools.product(labelled, scans_or_none):
            if at == frames[0] or at < max(labels.volume.frames, pair[1].volume.frames if pair else 0):
                records += _of_labels(title, labels, pair, at, peak, next(shares))
    return records


def profiles(scene: Scene, subjects: Subjects, frame: int | None = None) -> list[Record]:
    """Return a record for each step along each ruler and curve, in each layer of values and frame."""
    records, frames = list[Record](), _frames(scene, frame)
    for at, (name, line), (title, scan) in itertools.product(frames, subjects, scans_of(scene)):
        if isinstance(line, Ruler | Curve) and (at == frames[0] or at < scan.volume.frames):
            record = {"name": name, **_placed(title, scan, at)}
            try:
                found = profile(scan, line, frame=_last(scan, at))
                steps = zip(found.x.tolist(), found.y.tolist(), strict=True)
                records += [record | {"distance": distance, "value": value} for distance, value in steps]
            except EmptyRegionError as error:
                records.append(record | {"note": str(error)})
    return records


def scans_of(scene: Scene) -> list[tuple[str, Layer]]:
    """Return the layers of values, each with its title."""
    titled = zip(titles_of(scene.layers), scene.layers, strict=True)
    return [(title, layer) for title, layer in titled if isinstance(layer, Layer)]


def is_cut(layer: LabelLayer) -> bool:
    """Return whether pictures leave out a part of a layer's labels."""
    return bool(layer.cuts or layer.masks or layer.crop or layer.clip)


def _frames(scene: Scene, frame: int | None) -> range:
    return (
        range(max(layer.volume.frames for layer in scene.layers_or_stand_in))
        if frame is None
        else range(frame, frame + 1)
    )


def _last(layer: Layer | LabelLayer, frame: int) -> int:
    return min(frame, layer.volume.frames - 1)


def _placed(title: str, scan: Layer, frame: int) -> Record:
    about, frame = scan.volume.about, _last(scan, frame)
    return {"layer": title, "frame": frame, "time": about.time_of(frame), "units": about.units}


def _described(name: str, subject: Markup | Box | Ellipsoid) -> Record:
    record: Record = {"name": name, "kind": subject.kind}
    if isinstance(subject, Ruler | Curve):
        record["length"] = subject.length
    if isinstance(subject, Angle):
        record["angle"] = subject.degrees
    if isinstance(subject, Circle | Sphere):
        record["diameter"] = 2 * subject.radius
    if isinstance(subject, Circle | Polygon):
        record["area"] = subject.area
    return record


def _cells(found: Measurement, is_flat: bool = False) -> Record:
    return asdict(found) | ({"volume": math.nan} if is_flat else {})


def _of_labels(
    title: str, labels: LabelLayer, pair: tuple[str, Layer] | None, frame: int, peak: bool | None, progress: Progress
) -> Iterator[Record]:
    """Yield the record of each shown label. Its volume is that of its own voxels, and so the same for every scan."""
    shown, placed = labels.replace(frame=_last(labels, frame)), Record()
    found = sizes = measure_labels(shown, progress=part_of(progress, 0, 0.2))
    if pair:
        scan, placed = pair[1].replace(frame=_last(pair[1], frame)), _placed(*pair, frame)
        try:
            found = measure_labels(shown, scan, peak=peak, progress=part_of(progress, 0.2, 1))
        except EmptyRegionError as error:
            found, placed["note"] = dict.fromkeys(sizes, Measurement(0, 0)), str(error)
    if not pair or shown.frame > scan.frame:
        placed |= {"frame": shown.frame, "time": labels.volume.about.time_of(shown.frame)}
    if is_cut(labels):
        placed.setdefault("note", MEASURED_WHOLE)
    for label in sorted({*sizes} - {*labels.hidden}):
        named: Record = {"name": labels.name_of(label), "kind": "label", "label": label, "label layer": title}
        yield named | placed | _cells(found[label]) | {"volume": sizes[label].volume}
