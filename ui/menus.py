"""The menus and the tool bar."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from qtpy.QtCore import QObject, QSize, Qt
from qtpy.QtGui import QAction, QActionGroup, QKeySequence
from qtpy.QtWidgets import QMenu, QToolButton

from volview.choices import View as Side
from volview.fitting.windows import CT_WINDOWS
from volview.interaction.cut_edits import TABLE_TIP, has_ct, is_table_removed, toggle_table
from volview.interaction.found_masks import FOUND_MASKS, FoundMask
from volview.interaction.markup_edits import remove_markup
from volview.interaction.sides import is_anatomical, side_name
from volview.interaction.slice_edits import ct_number, set_ct_window, snap_to_acquisition
from volview.sample_data import SAMPLES

from .dialogs.shortcuts import ShortcutsDialog
from .panels.welcome import sample_title
from .theme import icon
from .views.panes import ARRANGEMENTS

if TYPE_CHECKING:
    from .window import Window

# With Shift, a keypad sends its other keys, and the row of digits sends what is printed above them.
_SIDES: dict[Side, list[str]] = {
    "anterior": ["1"],
    "posterior": ["Shift+1", "Shift+End", "Num+End"],
    "left": ["3"],
    "right": ["Shift+3", "Shift+PgDown", "Num+PgDown"],
    "superior": ["7"],
    "inferior": ["Shift+7", "Shift+Home", "Num+Home"],
}


class Menus(QObject):
    """The window's menus and tool bar. `actions` holds each action under its text, without "&" and "…"."""

    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self.actions: dict[str, QAction] = {}
        self._window = window
        self._conditions: dict[QAction, Callable[[], bool]] = {}
        bar = window.menuBar()
        self._fill_file(bar.addMenu("&File"))
        self._fill_edit(bar.addMenu("&Edit"))
        self._fill_view(bar.addMenu("&View"))
        self._fill_tools(bar.addMenu("&Tools"))
        self.add(bar.addMenu("&Help"), "&Mouse and keys", lambda: ShortcutsDialog(window).open(), ["F1"], when=_always)
        self._fill_tool_bar()
        window.document.opened.connect(self._enable)
        window.document.changed.connect(lambda is_final: self._enable() if is_final else None)
        self._enable()

    def add(
        self,
        menu: QMenu,
        text: str,
        act: Callable[[], object],
        keys: Sequence[str] = (),
        picture: str = "",
        when: Callable[[], bool] | None = None,
    ) -> QAction:
        """Add an action to a menu, and return it.

        Args:
            menu: The menu.
            text: The action's text, in which "&" marks the mnemonic.
            act: What it does.
            keys: Its shortcuts.
            picture: The name of its icon.
            when: Returns whether it is enabled. By default, it is while something is open.
        """
        action, name = menu.addAction(text), text.replace("&", "").rstrip("…")
        action.setShortcuts([QKeySequence(key) for key in keys])
        shortcut = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{name} ({shortcut})" if shortcut else name)
        if picture:
            action.setIcon(icon(picture))
        action.triggered.connect(lambda: self._window.fields.finish())  # so that it acts on what has been typed
        action.triggered.connect(lambda: act())
        self.actions[name], self._conditions[action] = action, when or (lambda: self._window.document.is_open)
        return action

    def add_switch(
        self, menu: QMenu, text: str, switch: Callable[[bool], object], keys: Sequence[str] = (), *, is_on: bool
    ) -> None:
        """Add a checkable action, which calls `switch` with its new state."""
        action = self.add(menu, text, lambda: None, keys)
        action.setCheckable(True)
        action.setChecked(is_on)
        action.toggled.connect(switch)

    def _enable(self) -> None:
        for action, holds in self._conditions.items():
            action.setEnabled(holds())
        for side in _SIDES:
            self.actions[side.capitalize()].setText(side_name(self._window.document, side).capitalize())

    def _fill_file(self, menu: QMenu) -> None:
        window, opener, saver = self._window, self._window.opener, self._window.saver
        self.add(menu, "&Open…", window.ask_for_files, ["Ctrl+O"], "file-eye-outline", _always)
        self.add(menu, "Open &folder…", window.ask_for_folder, ["Ctrl+Shift+O"], "folder-open-outline", _always)
        self.add(menu, "Open a &URL…", window.ask_for_url, when=_always)
        self.recent = menu.addMenu("Open &recent")
        opener.recent_changed.connect(self._list_recent, Qt.ConnectionType.QueuedConnection)
        self._list_recent()
        samples = menu.addMenu("Open sa&mple")
        for name, path in SAMPLES.items():
            self.add(samples, sample_title(name), partial(opener.open_paths, path), when=_always)
        self.add(menu, "Choose another &volume…", opener.choose_again, when=lambda: opener.has_other_series)
        menu.addSeparator()
        self.add(menu, "Add a &layer…", window.ask_for_layers, ["Ctrl+L"], "layers-plus")
        self.add(menu, "Add a fol&der as a layer…", window.ask_for_layer_folder, ["Ctrl+Shift+L"])
        menu.addSeparator()
        self.add(menu, "&Save scene", saver.save, ["Ctrl+S"], "content-save-outline")
        self.add(menu, "Save scene &as…", saver.save_as, ["Ctrl+Shift+S"])
        self.add(menu, "&Export picture…", saver.export, ["Ctrl+E"], "export")
        self.add(menu, "Export the &panes…", saver.export_panes, ["Ctrl+Alt+E"], "view-grid-outline")
        self.add(menu, "Expor&t movie…", saver.export_movie, picture="movie-outline")
        self.add(menu, "Export mes&h…", saver.export_mesh, ["Ctrl+Shift+E"], "cube-outline", self._has_layers)
        self.add(menu, "Export la&bels…", saver.export_labels, when=lambda: saver.labels is not None)
        menu.addSeparator()
        document, markups = window.document, window.markup_files
        self.add(menu, "&Import markups…", markups.ask_to_import)
        self.add(
            menu,
            "Export mar&kups…",
            markups.ask_to_export,
            when=lambda: document.is_open and bool(document.scene.markups),
        )
        menu.addSeparator()
        self.add(menu, "&Quit", window.close, ["Ctrl+Q"], when=_always)

    def _list_recent(self) -> None:
        opener = self._window.opener
        self.recent.clear()
        for path in opener.recent:
            self.recent.addAction(str(path).replace("&", "&&"), partial(opener.open_paths, path))
        self.recent.addSeparator()
        self.recent.addAction("Clear this list", opener.forget_recent)
        self.recent.setEnabled(bool(opener.recent))

    def _fill_edit(self, menu: QMenu) -> None:
        document, saver = self._window.document, self._window.saver
        self.add(menu, "&Undo", document.undo, ["Ctrl+Z"], "undo", lambda: document.can_undo)
        self.add(menu, "&Redo", document.redo, ["Ctrl+Shift+Z", "Ctrl+Y"], "redo", lambda: document.can_redo)
        menu.addSeparator()
        self.add(menu, "&Copy picture", saver.copy_picture, ["Ctrl+C"], "content-copy")
        self.add(menu, "Copy the p&anes", saver.copy_panes, ["Ctrl+Alt+C"], "view-grid-outline")
        self.add(menu, "Copy as co&mmand", saver.copy_command, ["Ctrl+Shift+C"], "console")
        self.add(menu, "Copy as &Python", saver.copy_python, ["Ctrl+Shift+P"], "language-python")

    def _fill_view(self, menu: QMenu) -> None:
        window, panes, document = self._window, self._window.panes, self._window.document
        self.add(menu, "&Reset the views", panes.reset, ["R"], "fit-to-screen-outline")
        sides = menu.addMenu("&Look from")
        for side, keys in _SIDES.items():
            self.add(sides, side.capitalize(), partial(panes.volume.viewport.look_from, side), keys)
        self._keep_to_views(self.add(menu, "&Next mode", partial(panes.volume.viewport.step_mode, 1), ["Right"]))
        self._keep_to_views(self.add(menu, "&Previous mode", partial(panes.volume.viewport.step_mode, -1), ["Left"]))
        menu.addSeparator()
        group = QActionGroup(self)
        for name in ARRANGEMENTS:
            action = group.addAction(
                self.add(menu, name, partial(panes.arrange, name), when=partial(panes.can_arrange, name))
            )
            action.setCheckable(True)
            action.setChecked(name == panes.arrangement)
        panes.arranged.connect(lambda: self.actions[panes.arrangement].setChecked(True))
        self.add(menu, "&Fill the window with a pane", panes.toggle, ["F"], "arrow-expand")
        self.add_switch(menu, "&Side panel", window.show_side_panel, ["Ctrl+B"], is_on=True)
        menu.addSeparator()
        self.add_switch(menu, "&Crosshair", window.show_crosshair, ["C"], is_on=True)
        self.add_switch(menu, "Neurological &orientation", window.set_neurological, is_on=False)
        self._conditions[self.actions["Neurological orientation"]] = lambda: is_anatomical(document)
        self.add(
            menu,
            "&Upright slices",
            lambda: document.set_crosshair(document.state.crosshair, None),
            ["O"],
            when=lambda: document.is_open and document.scene.oblique is not None,
        )
        self.add(menu, "Slices as &acquired", partial(snap_to_acquisition, document), ["Shift+O"])
        self._fill_windows(menu.addMenu("&Window"))
        menu.addSeparator()

        def has_frames() -> bool:
            return document.sequence is not None

        self.add(menu, "Pla&y or pause", window.playback.player.toggle, ["Space"], "play", has_frames)
        self.add(menu, "Next frame", partial(window.playback.player.step, 1), ["."], when=has_frames)
        self.add(menu, "Previous frame", partial(window.playback.player.step, -1), [","], when=has_frames)

    def _fill_windows(self, menu: QMenu) -> None:
        document = self._window.document
        self.add(
            menu, "Automatic", lambda: document.edit_values(window=None), ["Alt+0"], when=lambda: document.has_values
        )
        for number, name in enumerate(CT_WINDOWS, 1):
            choose = partial(set_ct_window, document, name)
            self.add(menu, name.capitalize(), choose, [f"Alt+{number}"], when=lambda: ct_number(document) is not None)

    def _fill_tools(self, menu: QMenu) -> None:
        document, group = self._window.document, QActionGroup(self)
        for tool in self._window.tools:
            when = self._has_layers if tool.needs_layers else None
            action = group.addAction(
                self.add(menu, tool.name, partial(self._window.use_tool, tool), [tool.key], tool.icon, when)
            )
            action.setToolTip(f"{action.toolTip()}\n{tool.hint}")
            action.setCheckable(True)
            action.setChecked(tool is self._window.tools[0])
        menu.addSeparator()
        table = self.add(
            menu, "Remove &table", lambda: toggle_table(document), ["T"], "bed-empty", lambda: has_ct(document)
        )
        table.setToolTip(f"{table.toolTip()}\n{TABLE_TIP}")
        table.setCheckable(True)
        document.changed.connect(lambda _: table.setChecked(is_table_removed(document)))
        for found in FOUND_MASKS:
            self.add(menu, found.title, partial(self._find, found), when=partial(found.applies, document))
        clear = self.add(
            menu,
            "Delete the markup",
            lambda: remove_markup(document),
            ["Del"],
            when=lambda: document.is_open and document.state.markup is not None,
        )
        self._keep_to_views(clear)

    def _has_layers(self) -> bool:
        return self._window.document.is_open and bool(self._window.document.scene.layers)

    def _find(self, found: FoundMask) -> None:
        window = self._window
        window.task.run(f"Finding the {found.name.lower()}", window.file_thread, found, *found.job(window.document))

    def _keep_to_views(self, action: QAction) -> None:
        """Let an action's key work only in the views, as sliders, lists and the editor need it too."""
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        for view in self._window.panes.all_views:
            view.addAction(action)

    def _fill_tool_bar(self) -> None:
        bar = self._window.addToolBar("Tools")
        bar.setMovable(False)
        bar.setIconSize(QSize(20, 20))
        bar.toggleViewAction().setVisible(False)
        tools = [*(tool.name for tool in self._window.tools if tool.is_in_bar), "Remove table"]
        wordless = [tool.name for tool in self._window.tools if not tool.is_often_used]
        groups = [["Open", "Open folder", "Save scene"], ["Undo", "Redo"], tools, ["Copy picture", "Export picture"]]
        for names in groups:
            if bar.actions():
                bar.addSeparator()
            for name in names:
                bar.addAction(self.actions[name])
                button = bar.widgetForAction(self.actions[name])
                if name in (*tools, "Export picture") and name not in wordless and isinstance(button, QToolButton):
                    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)


def _always() -> bool:
    return True
