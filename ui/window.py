"""The main window, which ties the parts together."""

from pathlib import Path

import platformdirs
from qtpy.QtCore import QByteArray, QSettings, Qt, Signal
from qtpy.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from qtpy.QtWidgets import QDockWidget, QMainWindow, QSizePolicy, QStackedLayout, QVBoxLayout, QWidget

from .controls import label
from .dialogs.files import FileDialogs
from .document import Document
from .menus import Menus
from .opener import Opener
from .panels.playback import Playback
from .panels.side import SidePanels
from .panels.status import Message, Task, readout, summary
from .panels.welcome import Welcome
from .saver import Saver
from .state import Point
from .theme import GAP
from .views.panes import ARRANGEMENTS, Panes
from .views.screens import opengl_renderer
from .views.tools import NAVIGATE, Tool
from .views.volume_view import QUALITIES
from .workers import RenderThread, Worker

FIRST_SIZE = (1280, 800)
SIDE_WIDTH = 350
_REMEMBERED_SWITCHES = ("Side panel", "Crosshair", "Neurological orientation")


class Window(QMainWindow):
    closed = Signal()

    def __init__(self, device: str | int | None = None, settings_file: Path | None = None) -> None:
        super().__init__()
        settings_file = settings_file or platformdirs.user_config_path("volview") / "window.ini"
        self._settings = QSettings(str(settings_file), QSettings.Format.IniFormat)
        self._may_close = False
        self._hovered: Point | None = None
        self.document, self.file_thread, self.render_thread = (
            Document(parent=self),
            Worker(self),
            RenderThread(device, self),
        )
        self.panes, self.task = Panes(self.document, self.render_thread), Task()
        self.side, self.playback = SidePanels(self.panes.volume), Playback(self.panes.views)
        self._dialogs = FileDialogs(self, self._settings)
        self.saver = Saver(self.panes, self.file_thread, self.task, self._dialogs)
        threads = self.file_thread, self.render_thread
        self.opener = Opener(
            self.document, threads, self.task, self._settings, self.panes.volume, self.saver.unless_work_is_lost
        )
        self.welcome = Welcome(self.ask_for_files, self.ask_for_folder, self.opener.open_paths)
        self._lay_out()
        self._restore_layout()
        self.menus = Menus(self)
        for name in _REMEMBERED_SWITCHES:
            action = self.menus.actions[name]
            action.setChecked(bool(self._settings.value(f"switches/{name}", action.isChecked(), bool)))

        for source in (self.document, *threads):
            source.failed.connect(self.message.show_error)
        for teller in (self.opener, self.saver):
            teller.noted.connect(self.message.show_note)
        for view in self.panes.views:
            view.tissue_picked.connect(self.side.add_peak_at)
        for view in self.panes.slices.values():
            view.hovered.connect(self._read_out)
        self.document.opened.connect(self._show_document)
        self.document.changed.connect(self._follow)
        self.document.saved.connect(self._note_saving)
        self.setAcceptDrops(True)
        self._show_document()
        if opengl_renderer() is None:
            self.message.show_note("There is no OpenGL here, so Qt paints the pictures. Everything works without it.")

    def ask_for_files(self) -> None:
        self._dialogs.ask_for_files(self.opener.open_paths)

    def ask_for_folder(self) -> None:
        self._dialogs.ask_for_folder(self.opener.open_paths)

    def use_tool(self, tool: Tool) -> None:
        self._hint.setText(tool.hint if self.document.is_open else "")
        for view in self.panes.views:
            view.tool = tool
            view.setCursor(tool.cursor)

    def show_side_panel(self, is_wanted: bool) -> None:
        self._dock.setVisible(is_wanted and self.document.is_open)

    def show_crosshair(self, is_wanted: bool) -> None:
        for view in self.panes.views:
            view.shows_crosshair = is_wanted
            view.update()

    def set_neurological(self, is_wanted: bool) -> None:
        for view in self.panes.slices.values():
            view.set_neurological(is_wanted)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            # A move would tell the file manager to delete the scan.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.opener.open_paths(*(url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() != Qt.Key.Key_Escape:
            event.ignore()
        elif self.task.is_running:
            self.task.cancel()
        elif self.message.isVisible():
            self.message.hide()
        else:
            self.menus.actions[NAVIGATE.name].trigger()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not (self._may_close or self.saver.may_quit):
            event.ignore()
            self.saver.ask_to_quit(self.close_without_asking)
            return
        self._remember_layout()
        self.hide()
        for thread in (self.file_thread, self.render_thread):
            thread.stop()
        self.document.open(None)
        self.closed.emit()

    def close_without_asking(self) -> None:
        self._may_close = True
        self.close()

    def _lay_out(self) -> None:
        self._work_area = QWidget()
        column = QVBoxLayout(self._work_area)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.panes, 1)
        column.addWidget(self.playback)
        self.setCentralWidget(centre := QWidget())
        self._pages = QStackedLayout(centre)
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self._work_area)
        self.message = Message(centre)

        self._dock = QDockWidget("Side panel")
        self._dock.setObjectName("side")
        self._dock.setTitleBarWidget(QWidget())
        self._dock.setWidget(self.side)
        self._dock.toggleViewAction().setVisible(False)
        self.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self._dock)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)

        self._hint, self.readout = label(role="quiet"), label()
        self.readout.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        bar = self.statusBar()
        bar.setSizeGripEnabled(False)
        bar.setContentsMargins(GAP, 0, GAP, 0)
        bar.setFixedHeight(self.fontMetrics().height() + 3 * GAP // 2)
        self._hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.readout.setMinimumWidth(1)  # or a long text would widen the window
        bar.addPermanentWidget(self._hint, 1)
        bar.addPermanentWidget(self.readout)
        bar.addPermanentWidget(self.task)
        self.task.hide()

    def _restore_layout(self) -> None:
        self.resize(*FIRST_SIZE)
        self.resizeDocks([self._dock], [SIDE_WIDTH], Qt.Orientation.Horizontal)
        for key, restore in (("geometry", self.restoreGeometry), ("docks", self.restoreState)):
            if isinstance(saved := self._settings.value(key), QByteArray):
                restore(saved)
        if (arrangement := str(self._settings.value("arrangement"))) in ARRANGEMENTS:
            self.panes.arrange(arrangement)
        self.panes.volume.quality = QUALITIES.get(str(self._settings.value("quality")), self.panes.volume.quality)

    def _remember_layout(self) -> None:
        qualities = {quality: name for name, quality in QUALITIES.items()}
        for key, value in {
            "geometry": self.saveGeometry(),
            "docks": self.saveState(),
            "arrangement": self.panes.arrangement,
            "quality": qualities.get(self.panes.volume.quality),
            **{f"switches/{name}": self.menus.actions[name].isChecked() for name in _REMEMBERED_SWITCHES},
        }.items():
            self._settings.setValue(key, value)
        self._settings.sync()

    def _show_document(self) -> None:
        self._pages.setCurrentWidget(self._work_area if self.document.is_open else self.welcome)
        self.show_side_panel(self.menus.actions["Side panel"].isChecked())
        self.use_tool(self.panes.volume.tool)
        self.message.hide()
        self.panes.volume.setFocus()
        self._read_out(None)
        self._name_window()

    def _name_window(self) -> None:
        """Never by the scan's folder, which often bears the patient's name."""
        document, name = self.document, ""
        if document.is_open:
            name = document.path.name if document.path else document.layer.volume.about.name or "Untitled"
        self.setWindowTitle(f"{name.replace('[*]', '')}[*] - volview" if name else "volview[*]")
        self.setWindowModified(document.is_modified)

    def _note_saving(self) -> None:
        self._name_window()
        if self.document.path:
            self.opener.remember(self.document.path)

    def _follow(self, is_final: bool) -> None:
        if is_final:
            self.setWindowModified(self.document.is_modified)
        if self._hovered and self.document.layer.volume.frames > 1:
            self._read_out(self._hovered)

    def _read_out(self, point: Point | None) -> None:
        self._hovered = point
        if point and self.document.is_open:
            layer = self.document.layer
            self.render_thread.submit("readout", lambda _: readout(layer, point), self.readout.setText)
        else:
            self.render_thread.cancel("readout")
            self.readout.setText(summary(self.document.layer) if self.document.is_open else "")
