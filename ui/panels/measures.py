"""The numbers and the plot under the Measure tab's list, and writing them as CSV."""

from collections.abc import Callable
from pathlib import Path

from qtpy.QtCore import QEvent, QObject, Signal
from qtpy.QtWidgets import QSizePolicy, QWidget

from volview.errors import VolviewError
from volview.interaction.measures import tables
from volview.interaction.measures.live import Measures
from volview.interaction.measures.questions import Question
from volview.interaction.measures.wording import Sheet
from volview.interaction.scheduling import worker
from volview.progress import Progress
from volview.spreadsheets import write_csv

from ..controls import button, label, row
from ..dialogs.files import FileDialogs
from ..saver import EXPORTING
from ..workers import Worker
from .markups import MarkupsPanel
from .series_plot import SeriesPlot
from .sheet_view import SheetView
from .status import Task

TABLES = ["CSV (*.csv)"]


class MeasureRows(QObject):
    """The rows that show `Measures` in a form. Files are written on the `files` worker, shown by `task`.

    Attributes:
        worker: The thread that measures. It is not `files`, so that saving and opening never wait for it.
    """

    noted = Signal(str)

    def __init__(self, form: MarkupsPanel, files: worker.Worker, task: Task, dialogs: FileDialogs) -> None:
        super().__init__(form)
        self._files, self._task, self._dialogs = files, task, dialogs
        self._document, self.worker = form.document, Worker(self)
        self._measures = measures = Measures(form.document, self.worker)
        plot, drawn, title = measures.plot, SeriesPlot(form.document), label(role="quiet")
        title.setWordWrap(True)
        title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        _add_sheet(form, "Region", measures.region)
        form.add(
            "Plot title",
            title,
            lambda: title.setText(plot.answer.title if plot.answer else plot.note),
            lambda: bool(plot.answer or plot.note),
            is_wide=True,
        )
        form.add("Plot", drawn, lambda: drawn.show_plot(plot.answer), lambda: bool(plot.answer), is_wide=True)
        _add_sheet(form, "Labels", measures.labels)
        buttons = {
            "Export table": button(
                "Export table…", "Write the numbers of all markups and labels as CSV", self._export_table
            ),
            "Export plot": button("Export plot…", "Write the plot's numbers as CSV", self._export_plot),
        }
        (holder := QWidget()).setLayout(row(*buttons.values()))
        form.controls |= buttons
        form.add(
            "Exports",
            holder,
            lambda: buttons["Export plot"].setVisible(bool(plot.answer)),
            lambda: form.has_content,
            is_wide=True,
        )
        form.installEventFilter(self)
        measures.changed.connect(form.refresh)
        self.worker.failed.connect(form.document.failed.emit)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.Hide):
            self._measures.set_shown(event.type() == QEvent.Type.Show)
        return False

    def _export_table(self) -> None:
        """Ask for a file, and write what `volview measure` would for the scene."""
        scene = self._document.scene

        def write(path: Path, progress: Progress) -> None:
            records = tables.statistics(scene, tables.named_markups(scene), progress=progress)
            if not records:
                raise VolviewError("there is nothing to measure yet; place a markup or add labels")
            write_csv(path, tables.rows_of(scene, tables.STATISTICS, records))

        self._export("Export the measurements", "measurements.csv", write)

    def _export_plot(self) -> None:
        if plot := self._measures.plot.answer:
            name = "time-curve.csv" if plot.path is None else "profile.csv"
            self._export("Export the plot", name, lambda path, _: plot.series.save(path))

    def _export(self, title: str, name: str, write: Callable[[Path, Progress], None]) -> None:
        check = self._document.output_check()

        def start(path: Path) -> None:
            def work(progress: Progress) -> None:
                check(path)
                write(path, progress)

            self._task.run(EXPORTING, self._files, path, work, lambda _: self.noted.emit(f"Exported {path.name}"))

        self._dialogs.ask_to_write(title, TABLES, Path(name), start)


def _add_sheet(form: MarkupsPanel, name: str, question: Question[Sheet]) -> None:
    def show() -> None:
        view.show_sheet(question.answer, question.note)

    form.add(name, view := SheetView(), show, lambda: bool(question.answer or question.note), is_wide=True)
