"""The main window, which ties the parts together."""

from contextlib import AbstractContextManager
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs
from qtpy.QtCore import QEvent, Qt, Signal
from qtpy.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from qtpy.QtWidgets import QApplication, QDockWidget, QMainWindow, QStackedLayout, QVBoxLayout, QWidget

from volview.interaction.tools import (
    NAVIGATE,
    CenterLine,
    Crop,
    CutSettings,
    Focus,
    Light,
    Measure,
    Scalpel,
    Select,
    Tool,
    all_tools,
)

from .dialogs.files import FileDialogs
from .dialogs.url import UrlDialog
from .document import Document
from .fields import Fields
from .layout import remember_layout, restore_layout
from .markup_files import MarkupFiles
from .menus import Menus
from .opener import Opener
from .panels.layer_list import LayerList
from .panels.notices import Notices
from .panels.playback import Playback
from .panels.side import SidePanels
from .panels.status import Message, Task
from .panels.status_bar import StatusBar
from .panels.welcome import Welcome
from .saver import Saver
from .settings import Settings
from .views.panes import Panes
from .views.screens import opengl_renderer
from .workers import RenderThread, Worker

if TYPE_CHECKING:
    from .views.straightened import StraightenedDock


class Window(QMainWindow):
    """The viewer's main window.

    Args:
        device: The OpenCL device, as `Renderer` takes it.
        settings_file: Where the layout and the recent files are kept. By default, that is the user's `window.ini`.
    """

    closed = Signal()

    def __init__(self, device: str | int | None = None, settings_file: Path | None = None) -> None:
        super().__init__()
        settings_file = settings_file or platformdirs.user_config_path("volview") / "window.ini"
        self._settings = Settings(settings_file)
        self._may_close = False
        self.document, self.file_thread, self.render_thread = (
            Document(parent=self),
            Worker(self),
            RenderThread(device, self),
        )
        self.panes, self.task = Panes(self.document, self.render_thread), Task()
        self._dialogs, cut_settings = FileDialogs(self, self._settings), CutSettings()
        self.tools = all_tools(cut_settings)
        self.side = SidePanels(self.panes.volume, cut_settings, self.file_thread, self.task, self._dialogs)
        self.playback = Playback(self.panes.viewports)
        self.layers = LayerList(self.document, self.ask_for_layers, self.ask_for_layer_folder)
        self.saver = Saver(self.panes, self.file_thread, self.task, self._dialogs)
        threads = self.file_thread, self.render_thread
        self.opener = Opener(
            self.document,
            threads,
            self.task,
            self._settings,
            self.panes.volume,
            self._dialogs,
            self.saver.unless_work_is_lost,
        )
        self.markup_files = MarkupFiles(self.document, self.file_thread, self.task, self._dialogs)
        self.welcome = Welcome(self.ask_for_files, self.ask_for_folder, self.opener.open_paths)
        self.status = StatusBar(self.panes, self.task)
        self.fields = Fields(self, lambda: self.panes.main_view)
        self._lay_out()
        self.menus = Menus(self)
        restore_layout(self, self._settings)

        for source in (self.document, *threads):
            source.failed.connect(self.message.show_error)
        self._notices = notices = Notices(self.message, self.task)
        self.opener.started.connect(notices.clear)
        self.opener.warned.connect(notices.gather)
        for writer in (self.saver, self.side.measures):
            writer.noted.connect(self.message.show_note)
        self.saver.fell_short.connect(lambda text: self.message.show_warning(f"{text}, but {notices.last}"))
        self.opener.added.connect(lambda: self.side.bring_forward(self.side.layer))
        self.side.cutting.tool_wanted.connect(lambda name: self.menus.actions[name].trigger())
        next(each for each in self.tools if isinstance(each, Select)).seeded.connect(self.side.selection.click)
        self._connect_markups()
        self._connect_curves()
        self.document.opened.connect(self._show_document)
        self.document.changed.connect(self._follow)
        self.document.saved.connect(self._note_saving)
        self.setAcceptDrops(True)
        self._show_document()
        for part in (self._work_area, self.dock):
            part.grab()  # styles, fonts and icons are made ready now, and not while the first scan appears
        if opengl_renderer() is None:
            self.message.show_note("There is no OpenGL here, so Qt paints the pictures. Everything works without it.")

    @cached_property
    def straightened(self) -> "StraightenedDock":
        """The dock that follows a curve. It is made when it is first needed, as it imports much."""
        from .views.straightened import StraightenedDock

        threads = self.file_thread, self.render_thread
        return StraightenedDock(self, self.document, threads, self.task, self.saver.ask_to_write)

    def ask_for_files(self) -> None:
        """Ask for files, and open them."""
        self._dialogs.ask_for_files(partial(self.markup_files.read_or, self.opener.open_paths))

    def ask_for_folder(self) -> None:
        """Ask for a folder, and open it."""
        self._dialogs.ask_for_folder(self.opener.open_paths)

    def ask_for_url(self) -> None:
        """Ask for a URL, and open it or add it as a layer."""
        UrlDialog(self.opener.open_or_add, self).open()

    def ask_for_layers(self) -> None:
        """Ask for files, and add them as layers."""
        self._dialogs.ask_for_files(partial(self.markup_files.read_or, self.opener.add_paths), "Add a layer")

    def ask_for_layer_folder(self) -> None:
        """Ask for a folder, and add it as a layer."""
        self._dialogs.ask_for_folder(self.opener.add_paths, "Add a folder as a layer")

    def showing_warnings(self) -> AbstractContextManager[None]:
        """Return a context in which volview's warnings, from any thread, appear in the window."""
        return self._notices.catching()

    def use_tool(self, tool: Tool) -> None:
        """Give every view a tool, and show its hint and its tab."""
        self.status.hint.setText(tool.hint if self.document.is_open else "")
        self.side.set_measuring(isinstance(tool, Measure))
        self.side.markups.show_kind(tool.kind if isinstance(tool, Measure) else None)
        if isinstance(tool, Light | Focus):
            self.side.bring_forward(self.side.look)
        if isinstance(tool, Crop | Scalpel | Select):
            self.side.bring_forward(self.side.cutting)
        for viewport in self.panes.viewports:
            viewport.use_tool(tool)
        self.side.cutting.refresh()

    def show_side_panel(self, is_wanted: bool) -> None:
        """Show or hide the side panel. An empty window has none."""
        self.dock.setVisible(is_wanted and self.document.is_open)

    def show_crosshair(self, is_wanted: bool) -> None:
        """Show or hide the crosshair in every view."""
        for viewport in self.panes.viewports:
            viewport.show_crosshair(is_wanted)

    def set_neurological(self, is_wanted: bool) -> None:
        """Put the patient's right on the right of the slices, or on their left."""
        for view in self.panes.slice_views:
            view.viewport.set_neurological(is_wanted)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            # A move would tell the file manager to delete the scan.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        is_on_list = self.layers.isAncestorOf(self.childAt(event.position().toPoint()) or self)
        use = self.opener.add_paths if is_on_list else self.opener.open_or_add
        self.markup_files.read_or(use, *(url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            event.setAccepted(self.fields.finish())
        elif event.key() != Qt.Key.Key_Escape:
            event.ignore()
        elif any(each.gestures.abandon_drag() for each in self.panes.viewports) or self.fields.give_up():
            event.accept()
        elif self.task.is_running:
            self.task.cancel()
        elif self.message.isVisible():
            self.message.hide()
        else:
            self.menus.actions[NAVIGATE.name].trigger()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.fields.finish()
        if not (self._may_close or self.saver.may_quit):
            event.ignore()
            self.saver.ask_to_quit(self.close_without_asking)
            return
        remember_layout(self, self._settings)
        self.hide()
        for thread in (self.file_thread, self.render_thread):
            thread.stop()
        self.document.open(None)
        self.closed.emit()

    def close_without_asking(self) -> None:
        """Close the window, even if changes or an export are lost."""
        self._may_close = True
        self.close()

    def _connect_curves(self) -> None:
        tool = next(each for each in self.tools if isinstance(each, CenterLine))
        tool.started.connect(lambda: self.status.hint.setText("Now click the other end."))
        tool.chosen.connect(lambda start, end: self.straightened.find_centerline(start, end))
        tool.chosen.connect(lambda: self.menus.actions[NAVIGATE.name].trigger())
        self.side.markups.centerline_wanted.connect(self.menus.actions[tool.name].trigger)
        self.side.markups.straightening_wanted.connect(lambda: self.straightened.model.open())

    def _connect_markups(self) -> None:
        panel, tool = self.side.markups, next(each for each in self.tools if isinstance(each, Measure))

        def place(kind: str) -> None:
            tool.choose(kind)
            self.menus.actions[tool.name].trigger()

        def ask_for_text() -> None:
            self.menus.actions["Side panel"].setChecked(True)
            self.side.bring_forward(panel)
            panel.list.rename()

        panel.kind_chosen.connect(place)
        tool.text_wanted.connect(ask_for_text)
        self.markup_files.imported.connect(lambda: self.side.bring_forward(panel))
        self.markup_files.noted.connect(self.message.show_note)

    def _lay_out(self) -> None:
        self._work_area = _column(self.panes, self.playback, stretched=self.panes)
        self.setCentralWidget(centre := QWidget())
        self._pages = QStackedLayout(centre)
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self._work_area)
        self.message = Message(centre)

        self.dock = QDockWidget("Side panel")
        self.dock.setTitleBarWidget(QWidget())
        self.dock.setWidget(_column(self.layers, self.side, stretched=self.side))
        self.dock.toggleViewAction().setVisible(False)
        self.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setStatusBar(self.status)

    def _show_document(self) -> None:
        self.show_side_panel(self.menus.actions["Side panel"].isChecked())
        QApplication.sendPostedEvents(self, QEvent.Type.LayoutRequest)  # or the views would first draw too large
        self._pages.setCurrentWidget(self._work_area if self.document.is_open else self.welcome)
        self.use_tool(self.panes.volume.viewport.tool)
        self.panes.main_view.setFocus()
        self._name_window()

    def _name_window(self) -> None:
        """Set the title, which never holds the scan's folder, as that often bears the patient's name."""
        document, name = self.document, ""
        if document.is_open:
            name = (
                document.path.name if document.path else document.scene.reference_layer.volume.about.name or "Untitled"
            )
        self.setWindowTitle(f"{name.replace('[*]', '')}[*] - volview" if name else "volview[*]")
        self.setWindowModified(document.is_modified)

    def _note_saving(self) -> None:
        self._name_window()
        if self.document.path:
            self.opener.remember(self.document.path)

    def _follow(self, is_final: bool) -> None:
        if is_final:
            self.setWindowModified(self.document.is_modified)


def _column(*widgets: QWidget, stretched: QWidget) -> QWidget:
    layout = QVBoxLayout(holder := QWidget())
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    for widget in widgets:
        layout.addWidget(widget, int(widget is stretched))
    return holder
