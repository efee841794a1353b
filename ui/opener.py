"""Opening in the background: find the volumes, let the user choose, load."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from pathlib import Path

from qtpy.QtCore import QObject, Signal
from qtpy.QtWidgets import QWidget

from volview.errors import MissingFile, UrlNotAllowed
from volview.fitting.advice import TABLE_NOTE, hides_table_unasked
from volview.interaction.document import Document
from volview.interaction.live import in_live_mode
from volview.interaction.opening import Found, Opening
from volview.interaction.scheduling.worker import RenderThread, Worker
from volview.interaction.state import State, first_state
from volview.progress import Progress
from volview.readers.source import Source
from volview.sample_data import SAMPLES
from volview.urls import Url
from volview.volume.about import DamageNote

from .dialogs.files import FileDialogs
from .dialogs.questions import ask
from .dialogs.series import SeriesPicker
from .panels.status import Task
from .settings import Settings

RECENT_FILES = 10
FIRST_ASPECT = 0.9  # a view that has not been shown has no size yet
Chosen = list[Source | Found]


@dataclass(frozen=True)
class _Loaded:
    opening: Opening
    state: State
    is_as_saved: bool


class Opener(QObject):
    """The loader of scans and scenes. What is open stays until the next has loaded, so a failure loses nothing."""

    started = Signal()
    warned = Signal(str, bool)  # a reader's note, and whether it tells of damage
    added = Signal()
    recent_changed = Signal()

    def __init__(
        self,
        document: Document,
        threads: tuple[Worker, RenderThread],
        task: Task,
        settings: Settings,
        view: QWidget,
        dialogs: FileDialogs,
        unless_work_is_lost: Callable[[Callable[[], object]], None],
    ) -> None:
        super().__init__(view)
        self._document, self._threads, self._task, self._settings = document, threads, task, settings
        self._view, self._dialogs, self._unless_work_is_lost = view, dialogs, unless_work_is_lost
        self._choice: tuple[Opening, list[Found]] | None = None

    @property
    def recent(self) -> list[Path | Url]:
        """The files that were opened last, newest first."""
        return self._settings.paths("recent")[:RECENT_FILES]

    @property
    def has_other_series(self) -> bool:
        """Whether the open scan was chosen from among several volumes."""
        return self._choice is not None and self._document.is_open

    def open_paths(self, *paths: str | Path) -> None:
        """Open files or folders in place of what is open."""
        self.open(Opening(paths))

    def open(self, opening: Opening) -> None:
        """Open inputs with their options, in place of what is open."""
        self.started.emit()
        self._find(opening, "open", lambda found: self._open_found(opening, found))

    def add_paths(self, *paths: str | Path) -> None:
        """Add files or folders to the open scene as layers."""
        opening, channel = Opening(paths), ("add", paths)

        def add(state: State) -> None:
            if self._document.is_open:
                self._document.add_layers(state.scene.layers, state.facts, state.scene.objects)
                self.added.emit()
                self._tell_notes(state)

        def load(found: list[Found]) -> None:
            self._choose(found, [], lambda chosen: self._load(opening, chosen, channel, lambda new: add(new.state)))

        self._find(opening, channel, load)

    def open_or_add(self, *paths: str | Path) -> None:
        """Open files or add them as layers, and ask which is meant if both are possible."""
        if not self._document.is_open or Opening(paths).scene_file:
            self.open_paths(*paths)
            return
        answers = {"Add as a layer": lambda: self.add_paths(*paths), "Open instead": lambda: self.open_paths(*paths)}
        ask(self._view, "Add or open", "Add this to the scene, or open it instead of the scene?", answers)

    def choose_again(self) -> None:
        """Offer the volumes of the last opening again."""
        if self._choice:
            self.started.emit()
            self._open_found(*self._choice, always_asks=True)

    def remember(self, *paths: Path | Url) -> None:
        """Put paths at the top of the recent files. Samples are left out."""
        kept = dict.fromkeys(path for path in (*paths, *self.recent) if path not in SAMPLES.values())
        self._settings.keep({"recent": [str(path) for path in kept][:RECENT_FILES]})
        self.recent_changed.emit()

    def forget_recent(self) -> None:
        """Clear the list of recent files."""
        self._settings.keep({"recent": ""})
        self.recent_changed.emit()

    def _find(self, opening: Opening, channel: Hashable, use: Callable[[list[Found]], object]) -> None:
        self._threads[1].prepare()
        self._task.run("Looking for volumes", self._threads[0], channel, opening.find, use)

    def _choose(
        self, found: list[Found], chosen: Chosen, use: Callable[[Chosen], object], always_asks: bool = False
    ) -> None:
        """Choose from each input in turn, asking where there is doubt, and call `use` with all that was chosen."""
        if not found:
            use(chosen)
            return
        each, *rest = found

        def take(*taken: Source | Found) -> None:
            self._choose(rest, [*chosen, *taken], use, always_asks)

        if len(each.sources) == 1:
            take(each.sources[0])
        elif not each.sources or (each.opens_whole and not always_asks):
            take(each)
        else:
            picker = SeriesPicker(list(each.sources), *self._threads, self._view.window())
            picker.chosen.connect(lambda source: take(*([source] if always_asks else each.with_channels(source))))
            picker.open()

    def _open_found(self, opening: Opening, found: list[Found], always_asks: bool = False) -> None:
        def show(new: _Loaded) -> None:
            opened = new.opening
            self._choice = (opened, found) if any(len(each.sources) > 1 for each in found) else None
            self._document.open(new.state, _users_scene(opened), is_outdated=not new.is_as_saved)
            if len(opened.paths) == 1:
                self.remember(*opened.paths)
            self._tell_notes(new.state)

        # The question comes last, as the user may have gone on working during the load.
        def loaded(new: _Loaded) -> None:
            self._unless_work_is_lost(lambda: show(new))

        self._choose(found, [], lambda chosen: self._load(opening, chosen, "open", loaded), always_asks)

    def _load(self, opening: Opening, chosen: Chosen, channel: Hashable, use: Callable[[_Loaded], object]) -> None:
        aspect = self._view.width() / self._view.height() if self._view.isVisible() else FIRST_ASPECT

        def load(progress: Progress) -> _Loaded | Path | Url:
            try:
                scene, is_as_saved = opening.load(chosen, aspect, progress)
                if channel == "open" and not (opening.has_chosen_mode or opening.scene_file):
                    scene = in_live_mode(scene, self._threads[1].device)
                return _Loaded(opening, first_state(scene, aspect, annotate=not _users_scene(opening)), is_as_saved)
            except MissingFile as error:
                if error.path is None:
                    raise
                return error.path
            except UrlNotAllowed as error:
                return Url(error.url)

        def answer(result: _Loaded | Path | Url) -> None:
            if isinstance(result, _Loaded):
                use(result)
            elif isinstance(result, Url):
                agreed = replace(opening, allowed_urls=[*opening.allowed_urls, result])
                answers = {"Fetch it": lambda: self._load(agreed, chosen, channel, use)}
                question = f"This scene shows a volume on a server. Fetch it from there?\n\n{result}"
                ask(self._view, "A volume on a server", question, answers, is_risky=True)
            else:
                self._seek(result, opening, lambda mended: self._load(mended, chosen, channel, use))

        self._task.run("Loading", self._threads[0], channel, load, answer)

    def _tell_notes(self, state: State) -> None:
        """Show the readers' notes, as a volume that a script loaded gave its warnings before there was a window."""
        for layer in state.scene.layers:
            for note in layer.volume.about.notes:
                self.warned.emit(str(note), isinstance(note, DamageNote))
        if hides_table_unasked(state.scene):
            self.warned.emit(TABLE_NOTE, False)

    def _seek(self, missing: Path, opening: Opening, retry: Callable[[Opening], object]) -> None:
        def found_at(path: Path, *_: Path) -> None:
            retry(replace(opening, moved={**opening.moved, missing: path}))

        # Files that lay together have most likely moved together.
        beside = [new.parent / missing.name for old, new in opening.moved.items() if old.parent == missing.parent]
        if path := next(filter(Path.exists, beside), None):
            found_at(path)
            return
        title, dialogs = f"Find {missing.name}", self._dialogs
        answers = {
            "Find the file…": lambda: dialogs.ask_for_file(title, ["All files (*)"], found_at),
            "Find the folder…": lambda: dialogs.ask_for_folder(found_at, title),
        }
        ask(self._view, "A file has moved", f"This scene shows {missing}, which is no longer there.", answers)


def _users_scene(opening: Opening) -> Path | None:
    return None if opening.scene_file in SAMPLES.values() else opening.scene_file
