"""Importing and exporting markups."""

from collections.abc import Callable
from pathlib import Path

from qtpy.QtCore import QObject, Signal

from volview.interaction.document import Document
from volview.interaction.markup_edits import add_markups
from volview.interaction.scheduling.worker import Worker
from volview.io.markup_files import FCSV, MRK_JSON, is_markups_file, markups_for, save_markups
from volview.scene.markups import Markup

from .dialogs.files import FileDialogs
from .panels.status import Task


class MarkupFiles(QObject):
    """The window's commands that exchange markups with Slicer, in the background.

    Attributes:
        imported: Emitted when markups have been added to the scene.
        noted: Emitted with a line that says what has been done.
    """

    imported = Signal()
    noted = Signal(str)

    def __init__(self, document: Document, files: Worker, task: Task, dialogs: FileDialogs) -> None:
        super().__init__(task)
        self._document, self._files, self._task, self._dialogs = document, files, task, dialogs

    def ask_to_import(self) -> None:
        """Ask for a file, and add its markups to the scene."""
        kinds = [f"Slicer's markups (*{MRK_JSON} *{FCSV})", "All files (*)"]
        self._dialogs.ask_for_file("Import markups", kinds, self.read)

    def ask_to_export(self) -> None:
        """Ask for a file, and write the scene's markups to it."""
        kinds = [f"Slicer's markups (*{MRK_JSON})"]
        self._dialogs.ask_to_write("Export the markups", kinds, Path(f"markups{MRK_JSON}"), self.write)

    def read_or(self, use: Callable[..., object], *paths: str | Path) -> None:
        """Import the paths if they are files of markups, and call `use` with them if they are not."""
        if not any(are_markups := [is_markups_file(path) for path in paths]):
            use(*paths)
        elif all(are_markups) and self._document.is_open:
            self.read(*paths)
        else:
            self._document.failed.emit("markups are added to a scene; open the scan first, and then its markups")

    def read(self, *paths: str | Path) -> None:
        """Add the markups of some files to the scene, in one undo step."""
        document, scene, opened = self._document, self._document.scene, self._document.openings

        def add(markups: list[Markup]) -> None:
            if markups and document.openings == opened:
                add_markups(document, markups)
                self.imported.emit()

        self._task.run("Importing", self._files, (self, paths), lambda _: markups_for(scene, paths), add)

    def write(self, path: Path) -> None:
        """Write the scene's markups to a file."""
        markups, check = self._document.scene.markups, self._document.output_check()

        def work(_: object) -> None:
            check(path)
            save_markups(markups, path)

        self._task.run("Saving", self._files, path, work, lambda _: self.noted.emit(f"Exported {path.name}"))
