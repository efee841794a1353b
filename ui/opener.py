"""Opening in the background: find the volumes, let the user choose, load."""

from collections.abc import Callable
from pathlib import Path

from qtpy.QtCore import QObject, QSettings, Signal
from qtpy.QtWidgets import QWidget

from volview.progress import Progress
from volview.readers.source import Source
from volview.readers.stages import part_of
from volview.sample_data import SAMPLES

from .dialogs.series import SeriesPicker
from .document import Document
from .opening import Opening
from .panels.status import Task
from .state import State, first_state
from .workers import RenderThread, Worker

RECENT_FILES = 10
FIRST_ASPECT = 0.9  # a view that has not been shown has no size yet


class Opener(QObject):
    """What is open stays so until its successor is loaded, so that a failure or a cancel loses nothing."""

    noted = Signal(str)
    recent_changed = Signal()

    def __init__(
        self,
        document: Document,
        threads: tuple[Worker, RenderThread],
        task: Task,
        settings: QSettings,
        view: QWidget,
        unless_work_is_lost: Callable[[Callable[[], object]], None],
    ) -> None:
        super().__init__(view)
        self._document, self._threads, self._task, self._settings = document, threads, task, settings
        self._view, self._unless_work_is_lost = view, unless_work_is_lost
        self._choice: tuple[Opening, list[Source]] | None = None

    @property
    def recent(self) -> list[Path]:
        paths = self._settings.value("recent", [], list)
        return [Path(path) for path in paths] if isinstance(paths, list) else []

    @property
    def has_other_series(self) -> bool:
        return self._choice is not None and self._document.is_open

    def open_paths(self, *paths: str | Path) -> None:
        self.open(Opening(paths))

    def open(self, opening: Opening) -> None:
        self._task.run(
            "Looking for volumes", self._threads[0], "open", opening.find, lambda found: self._found(opening, found)
        )

    def choose_again(self) -> None:
        if self._choice:
            self._found(*self._choice)

    def remember(self, *paths: Path) -> None:
        kept = dict.fromkeys(path for path in (*paths, *self.recent) if path not in SAMPLES.values())
        self._settings.setValue("recent", [str(path) for path in kept][:RECENT_FILES])
        self.recent_changed.emit()

    def forget_recent(self) -> None:
        self._settings.remove("recent")
        self.recent_changed.emit()

    def _found(self, opening: Opening, sources: list[Source]) -> None:
        if len(sources) < 2:
            self._load(opening, sources, sources[0] if sources else None)
            return
        picker = SeriesPicker(sources, *self._threads, self._view.window())
        picker.chosen.connect(lambda source: self._load(opening, sources, source))
        picker.open()

    def _load(self, opening: Opening, sources: list[Source], source: Source | None) -> None:
        aspect = self._view.width() / self._view.height() if self._view.isVisible() else FIRST_ASPECT
        scene_file = opening.scene_file
        is_users_scene = scene_file is not None and scene_file not in SAMPLES.values()

        def load(progress: Progress) -> State:
            shown = source.load(part_of(progress, 0, 0.9)) if source else opening.inputs[0]
            return first_state(opening.make_scene(shown, aspect, progress), aspect, annotate=not is_users_scene)

        def show(state: State) -> None:
            self._choice = (opening, sources) if len(sources) > 1 else None
            self._document.open(state, scene_file if is_users_scene else None)
            if len(opening.paths) == 1:
                self.remember(*opening.paths)
            if notes := [note for layer in state.scene.layers for note in layer.volume.about.notes]:
                self.noted.emit("\n".join(notes))

        # The question comes last, as the user may have gone on working during the load.
        self._task.run(
            "Loading", self._threads[0], "open", load, lambda state: self._unless_work_is_lost(lambda: show(state))
        )
