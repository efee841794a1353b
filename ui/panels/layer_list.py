"""The layers of the scene: which are shown, in which order, and which one the tabs edit."""

from collections.abc import Callable

from qtpy.QtCore import QSignalBlocker, QSize, Qt
from qtpy.QtWidgets import QListWidget, QListWidgetItem, QMenu, QToolButton, QVBoxLayout, QWidget

from volview.interaction.document import Document
from volview.interaction.layer_edits import remove_layer, reorder_layer
from volview.interaction.layer_list import entries_of, set_visible
from volview.interaction.object_edits import remove_object, selected_object

from ..controls import icon_button, label, row
from ..images import untinted
from ..theme import GAP, icon

ROWS_IN_VIEW = 6


class LayerList(QWidget):
    """The list that selects, shows, orders and removes layers."""

    def __init__(self, document: Document, add_files: Callable[[], object], add_folder: Callable[[], object]) -> None:
        super().__init__()
        self._document = document
        self._shown: object = None
        self.list = QListWidget()
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setToolTip("The tabs edit the selected layer. Drop a file here to add it.")
        self.add_button = icon_button("plus", "Add a layer", lambda: None)
        self.add_button.setMenu(menu := QMenu(self))
        self.add_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        menu.addAction("A file…", add_files)
        menu.addAction("A folder…", add_folder)
        self.up = icon_button(
            "arrow-up", "Move up: in slices, beneath the layer before it", lambda: reorder_layer(document, -1)
        )
        self.down = icon_button(
            "arrow-down", "Move down: in slices, over the layer after it", lambda: reorder_layer(document, 1)
        )
        self.remove = icon_button("trash-can-outline", "Remove the layer from the scene", self._remove)
        title = label("Layers", "quiet")
        header = row(title, self.add_button, self.up, self.down, self.remove, stretched=title)
        header.setSpacing(0)
        column = QVBoxLayout(self)
        column.setContentsMargins(GAP, GAP // 4, GAP, GAP // 4)
        column.setSpacing(GAP // 4)
        column.addLayout(header)
        column.addWidget(self.list)
        self.list.currentRowChanged.connect(document.select_layer)
        self.list.itemChanged.connect(self._show_or_hide)
        document.changed.connect(self._follow)

    def _follow(self, is_final: bool) -> None:
        if not is_final:
            return
        if (rows := entries_of(self._document)) == self._shown:
            return
        self._shown, height = rows, self.fontMetrics().height() + GAP
        layers, active = self._document.scene.layers, [each.is_selected for each in rows].index(True)
        with QSignalBlocker(self.list):
            while self.list.count() > len(rows):
                self.list.takeItem(len(rows))
            for number, entry in enumerate(rows):
                item = self.list.item(number) or QListWidgetItem(self.list)
                item.setText(entry.title)
                item.setIcon(untinted(icon(entry.icon, entry.color).pixmap(height)))
                item.setSizeHint(QSize(0, height))
                item.setCheckState(Qt.CheckState.Checked if entry.is_visible else Qt.CheckState.Unchecked)
            self.list.setCurrentRow(active)
        self.list.setFixedHeight(min(len(rows), ROWS_IN_VIEW) * height + 2 * self.list.frameWidth())
        self.up.setEnabled(0 < active < len(layers))
        self.down.setEnabled(active < len(layers) - 1)
        self.remove.setEnabled(len(rows) > 1)

    def _show_or_hide(self, item: QListWidgetItem) -> None:
        set_visible(self._document, self.list.row(item), item.checkState() == Qt.CheckState.Checked)

    def _remove(self) -> None:
        (remove_object if selected_object(self._document) else remove_layer)(self._document)
