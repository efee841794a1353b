"""The layers of the scene: which are shown, in which order, and which one the tabs edit."""

from collections.abc import Callable

from qtpy.QtCore import QSignalBlocker, QSize, Qt
from qtpy.QtGui import QColor
from qtpy.QtWidgets import QListWidget, QListWidgetItem, QMenu, QToolButton, QVBoxLayout, QWidget

from volview.interaction.document import Document
from volview.interaction.layer_edits import remove_layer, reorder_layer
from volview.interaction.object_edits import remove_object, selected_object, with_object
from volview.scene.colormaps import colormap
from volview.scene.layer import titles_of
from volview.scene.scene import AnyLayer

from ..controls import icon_button, label, row
from ..images import untinted
from ..theme import GAP, QUIET, icon

ROWS_IN_VIEW = 6
_SYMBOLS = {"triangles": "vector-triangle", "spheres": "scatter-plot", "tubes": "vector-curve"}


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
        layers, active = self._document.scene.layers, self._document.active_layer
        rows = [(title, _symbol(layer), layer.visible) for title, layer in zip(titles_of(layers), layers, strict=True)]
        rows += [
            (
                each.name or each.kind.capitalize(),
                (_SYMBOLS[each.kind], QColor.fromRgbF(*each.main_color).name()),
                each.visible,
            )
            for each in self._document.scene.objects
        ]
        if (number := self._document.state.active_object) is not None:
            active = len(layers) + number
        if (rows, active) == self._shown:
            return
        self._shown, height = (rows, active), self.fontMetrics().height() + GAP
        with QSignalBlocker(self.list):
            while self.list.count() > len(rows):
                self.list.takeItem(len(rows))
            for number, (title, symbol, is_visible) in enumerate(rows):
                item = self.list.item(number) or QListWidgetItem(self.list)
                item.setText(title)
                item.setIcon(untinted(icon(*symbol).pixmap(height)))
                item.setSizeHint(QSize(0, height))
                item.setCheckState(Qt.CheckState.Checked if is_visible else Qt.CheckState.Unchecked)
            self.list.setCurrentRow(active)
        self.list.setFixedHeight(min(len(rows), ROWS_IN_VIEW) * height + 2 * self.list.frameWidth())
        self.up.setEnabled(0 < active < len(layers))
        self.down.setEnabled(active < len(layers) - 1)
        self.remove.setEnabled(len(rows) > 1)

    def _show_or_hide(self, item: QListWidgetItem) -> None:
        is_visible = item.checkState() == Qt.CheckState.Checked
        number, count = self.list.row(item), len(self._document.scene.layers)
        if number < count:
            self._document.revise(lambda scene: scene.with_layer(number, visible=is_visible))
        else:
            self._document.revise(lambda scene: with_object(scene, number - count, visible=is_visible))

    def _remove(self) -> None:
        (remove_object if selected_object(self._document) else remove_layer)(self._document)


def _symbol(layer: AnyLayer) -> tuple[str, str]:
    """Return the name and the colour of a layer's icon. A channel has a dot of its brightest colour."""
    if layer.kind == "labels":
        return "shape-outline", QUIET
    return (
        ("circle", QColor.fromRgbF(*colormap(layer.colormap)[-1]).name()) if layer.additive else ("cube-outline", QUIET)
    )
