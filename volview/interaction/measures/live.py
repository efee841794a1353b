"""The numbers that follow a document: of its regions, of its labels, and the plot of its selected markup."""

from dataclasses import dataclass, field
from functools import partial

from psygnal import Signal

from volview.caching import LruCache
from volview.interaction.document import Document
from volview.interaction.measures.plot import Plot
from volview.interaction.measures.questions import Question, or_message
from volview.interaction.measures.tables import MEASURED_WHOLE, is_cut, scans_of
from volview.interaction.measures.wording import Sheet, label_sheet, region_sheet, remark, sentence
from volview.interaction.scheduling.worker import Priority, Worker
from volview.measuring.series import profile, time_curve
from volview.measuring.statistics import Measurement, measure, measure_labels
from volview.progress import Progress, part_of
from volview.scene.label_layer import LabelLayer
from volview.scene.markups import Circle, Curve, Landmark, Polygon, Ruler, Sphere
from volview.scene.scene import AnyLayer

MOST_REMARKS = 200  # regions with numbers beside them
MOST_REMARK_LINES = 3
Outlined = Sphere | Circle | Polygon


@dataclass(frozen=True)
class _Voxels:
    """A layer, which equals any other that has the same voxels in the same place, whatever its look."""

    layer: AnyLayer = field(compare=False)
    identity: object

    @classmethod
    def of(cls, layer: AnyLayer) -> "_Voxels":
        return cls(layer, (layer.volume, layer.frame, layer.transform))


@dataclass(frozen=True)
class _RegionSpec:
    scan: _Voxels
    region: Outlined | Landmark

    def build(self, progress: Progress) -> Measurement | str:
        return or_message(lambda: measure(self.scan.layer, self.region, progress=progress))


@dataclass(frozen=True)
class _LabelsSpec:
    labels: _Voxels
    scan: _Voxels | None

    def build(self, progress: Progress) -> dict[int, Measurement] | str:
        scan = self.scan.layer if self.scan else None
        assert not isinstance(scan, LabelLayer)
        return or_message(lambda: measure_labels(self.labels.layer, scan, progress=progress))


class Measures:
    """What is measured of a document, on a worker. The regions' means and maxima go to its `markup_overlay`.

    Attributes:
        region: The selected region's numbers in each layer of values.
        labels: The volume of each shown label, and its statistics in the document's `values_layer`.
        plot: The selected line's profile, or the selected region's time curve.
        changed: Emitted when one of the three has a new answer or note.
    """

    changed = Signal()

    def __init__(self, document: Document, worker: Worker) -> None:
        self._document, self._is_shown = document, False
        self.region = Question[Sheet](worker, Priority.URGENT, self.changed.emit)
        self.labels = Question[Sheet](worker, Priority.THUMBNAIL, self.changed.emit)
        self.plot = Question[Plot](worker, Priority.PREVIEW, self.changed.emit)
        self._remarks = Question[dict[int, str]](worker, Priority.URGENT, self._show_remarks)
        self._forget()
        document.opened.connect(self._forget)
        document.changed.connect(self._follow)

    def set_shown(self, is_shown: bool) -> None:
        """Say whether the tables and the plot can be seen. Otherwise only the remarks are worked out."""
        self._is_shown = is_shown
        if not is_shown:
            for question in (self.region, self.labels, self.plot):
                question.drop()
        self._follow(True)

    def _forget(self) -> None:
        for question in (self.region, self.labels, self.plot, self._remarks):
            question.drop()
        self._of_regions = LruCache[Measurement | str](MOST_REMARKS * MOST_REMARK_LINES + 64)
        self._of_labels = LruCache[dict[int, Measurement] | str](32)

    def _follow(self, is_final: bool) -> None:
        if self._document.is_open:
            if self._is_shown:
                self._ask_of_region(is_final)
                self._ask_for_plot(is_final)
                self._ask_of_labels(is_final)
            self._ask_for_remarks(is_final)

    def _ask_of_region(self, is_final: bool) -> None:
        state, scans, known = self._document.state, scans_of(self._document.scene), self._of_regions
        if not (scans and isinstance(region := state.selected_markup, Outlined | Landmark)):
            self.region.drop()
            return
        specs = {title: _RegionSpec(_Voxels.of(scan), region) for title, scan in scans}

        def work(progress: Progress) -> Sheet:
            results = [
                (title, spec.scan.layer.volume.about, known.get(spec, progress)) for title, spec in specs.items()
            ]
            return region_sheet(results, isinstance(region, Landmark))

        self.region.ask((state.markup, len(state.scene.markups)), specs, work, is_final)

    def _ask_for_remarks(self, is_final: bool) -> None:
        markups, known = self._document.scene.markups, self._of_regions
        regions = [(n, each) for n, each in enumerate(markups) if each.visible and isinstance(each, Outlined)]
        scans = [_Voxels.of(scan) for _, scan in scans_of(self._document.scene) if scan.visible][:MOST_REMARK_LINES]
        if not (regions := regions[:MOST_REMARKS]) or not scans:
            self._remarks.drop()
            return

        def lines(region: Outlined, progress: Progress) -> str:
            results = [(known.get(_RegionSpec(scan, region), progress), scan.layer.volume.about) for scan in scans]
            return "\n".join(remark(found, about) for found, about in results if isinstance(found, Measurement))

        def work(progress: Progress) -> dict[int, str]:
            return {number: lines(region, progress) for number, region in regions}

        self._remarks.ask(len(markups), (regions, scans), work, is_final)

    def _show_remarks(self) -> None:
        self._document.markup_overlay.show_remarks(self._remarks.answer or {})

    def _ask_for_plot(self, is_final: bool) -> None:
        document, scans = self._document, scans_of(self._document.scene)
        markup, is_line = document.state.selected_markup, isinstance(document.state.selected_markup, Ruler | Curve)
        scans = [(title, scan) for title, scan in scans if is_line or scan.volume.frames > 1]
        if not (scans and isinstance(markup, Ruler | Curve | Outlined | Landmark)):
            self.plot.drop()
            return
        title, scan = next((pair for pair in scans if pair[1] is document.values_layer), scans[0])

        def work(progress: Progress) -> Plot:
            if isinstance(markup, Ruler | Curve):
                return Plot(f"Profile of {title}", profile(scan, markup), markup.path())
            return Plot(f"Time curve of {title}", time_curve(scan, markup, progress=progress))

        subject = document.state.markup, len(document.scene.markups), scan.volume
        self.plot.ask(subject, (markup, scan.transform, is_line and scan.frame), work, is_final)

    def _ask_of_labels(self, is_final: bool) -> None:
        document = self._document
        layers = [each for each in document.scene.layers if isinstance(each, LabelLayer)]
        if not layers:
            self.labels.drop()
            return
        scan = _Voxels.of(document.values_layer) if document.has_values else None
        title = next((title for title, each in scans_of(self._document.scene) if scan and each is scan.layer), "")
        work = partial(_sheet_of_labels, self._of_labels, layers, scan, title)
        details = [(_Voxels.of(each), each.names, each.hidden, is_cut(each)) for each in layers], scan, title
        self.labels.ask((scan and scan.layer.volume, len(layers)), details, work, is_final)


def _sheet_of_labels(
    known: LruCache[dict[int, Measurement] | str],
    layers: list[LabelLayer],
    scan: _Voxels | None,
    title: str,
    progress: Progress,
) -> Sheet:
    rows, notes = [], []
    for number, layer in enumerate(layers):
        share = part_of(progress, number / len(layers), (number + 1) / len(layers))
        sizes = known.get(_LabelsSpec(_Voxels.of(layer), None), part_of(share, 0, 0.2))
        found = known.get(_LabelsSpec(_Voxels.of(layer), scan), part_of(share, 0.2, 1))
        if isinstance(found, str):
            notes.append(sentence(found))
        if not isinstance(sizes, str):
            found = sizes if isinstance(found, str) else found
            origin = f" of {layer.volume.about.name or 'an array'}" * (len(layers) > 1)
            for label in sorted({*sizes} - {*layer.hidden}):
                name = layer.name_of(label)
                rows.append((name + origin * (name == f"Label {label}"), sizes[label].volume, found[label]))
    if any(map(is_cut, layers)):
        notes.append(sentence(MEASURED_WHOLE))
    if scan and rows:
        units = scan.layer.volume.about.units
        notes.insert(0, f"The statistics are of {title}{units and f', in {units}'}.")
    return label_sheet(rows, layers[0].volume.about.length_unit, notes)
