"""The labels of a layer, each with its colour, name, opacity and visibility. Only the rows in view cost anything."""

from collections.abc import Iterable
from typing import Any

from qtpy.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from qtpy.QtGui import QColor
from qtpy.QtWidgets import QLineEdit, QSizePolicy, QTableView, QVBoxLayout, QWidget

from volview.interaction.document import Document
from volview.interaction.layer_edits import labels_matching, painted_colors
from volview.interaction.overlay import QUIET
from volview.interaction.scheduling.worker import Priority, Worker
from volview.scene.label_layer import LabelLayer

from ..controls import fit_rows, icon_button, row, row_table
from ..dialogs.questions import ask_for_color
from ..images import swatch
from ..theme import GAP

SHOWN, COLOR, NAME, NUMBER, OPACITY = range(5)
_HEADINGS = ("", "", "Name", "Label", "Opacity")
Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
_ROOT = QModelIndex()


class LabelTable(QAbstractTableModel):
    """The table model of a layer's labels, which looks up only the rows that are in view."""

    edited = Signal(int, int, object)  # the label, the column and its new value

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.labels: list[int] = []
        self._layer: LabelLayer | None = None  # with nothing hidden, so that a hidden label keeps its opacity
        self._hidden: set[int] = set()
        self._rows: dict[int, tuple[str, list[float]]] = {}

    def show_layer(self, layer: LabelLayer | None, labels: list[int]) -> None:
        """List some labels of a layer."""
        self._layer, self._rows = layer and layer.model_copy(update={"hidden": ()}), {}
        self._hidden = set(layer.hidden if layer else ())
        if labels != self.labels:
            self.beginResetModel()
            self.labels = labels
            self.endResetModel()
        elif labels:
            self.dataChanged.emit(self.index(0, 0), self.index(len(labels) - 1, OPACITY))

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.labels)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(_HEADINGS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        return _HEADINGS[section] if role == Role.DisplayRole and orientation == Qt.Orientation.Horizontal else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        flag = Qt.ItemFlag
        more = {SHOWN: flag.ItemIsUserCheckable, NAME: flag.ItemIsEditable, OPACITY: flag.ItemIsEditable}
        return flag.ItemIsEnabled | flag.ItemIsSelectable | more.get(index.column(), flag.NoItemFlags)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if self._layer is None:
            return None
        label, asked = self.labels[index.row()], (index.column(), role)
        if label not in self._rows:
            self._rows[label] = self._layer.name_of(label), self._layer.rgba([label])[0].tolist()
        name, (red, green, blue, opacity) = self._rows[label]
        if asked == (SHOWN, Role.CheckStateRole):
            return Qt.CheckState.Unchecked if label in self._hidden else Qt.CheckState.Checked
        color = QColor.fromRgbF(red, green, blue)
        if asked == (COLOR, Role.DecorationRole):
            return swatch(color)
        if asked == (NUMBER, Role.ForegroundRole):
            return QColor(QUIET)
        if role == Role.TextAlignmentRole and index.column() > NAME:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role == Role.DisplayRole:
            return {NAME: name, NUMBER: str(label), OPACITY: f"{opacity * 100:.3g}%"}.get(index.column())
        return {COLOR: color, NAME: name, OPACITY: opacity * 100}.get(index.column()) if role == Role.EditRole else None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        self.edited.emit(self.labels[index.row()], index.column(), value)
        return True


class LabelList(QWidget):
    """A searchable list of labels. Editing the opacity, colour or visibility of a selected one edits all of them."""

    def __init__(self, document: Document, files: Worker) -> None:
        super().__init__()
        self._document, self._files = document, files
        self._listed: object = None
        self.labels: list[int] = []  # all of the frame, once they are known
        self.model, self.table, self.search = LabelTable(self), QTableView(), QLineEdit()
        self.search.setClearButtonEnabled(True)
        self.show_all = icon_button("eye-outline", "Show all that are listed", lambda: self._show(self.model.labels))
        self.hide_all = icon_button(
            "eye-off-outline", "Hide all that are listed", lambda: self._show(self.model.labels, is_shown=False)
        )
        self._lay_out()
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.search.textChanged.connect(lambda _: self.refresh())
        self.model.edited.connect(self._edit)
        self.table.clicked.connect(self._ask_for_color)
        document.opened.connect(self._forget)

    @property
    def selected(self) -> list[int]:
        """The selected labels, in rising order."""
        return sorted(self.model.labels[index.row()] for index in self.table.selectionModel().selectedRows())

    @property
    def _layer(self) -> LabelLayer:
        layer = self._document.layer
        assert isinstance(layer, LabelLayer)
        return layer

    def refresh(self) -> None:
        """Show the active layer's labels. Those of a new volume are first found in the background."""
        if not isinstance(layer := self._document.layer, LabelLayer):
            return
        if layer.volume is not self._listed:
            self._listed, self.labels = layer.volume, []
            self._files.cancel(self)
            self._files.submit(self, lambda _: layer.labels(of_all_frames=True), self._take, Priority.PICTURE)
        self.model.show_layer(layer, labels_matching(layer, self.labels, self.search.text()))
        self.search.setPlaceholderText(f"Search {len(self.labels):,} labels" if len(self.labels) > 1 else "Search")
        fit_rows(self.table, len(self.labels))

    def _take(self, labels: list[int]) -> None:
        self.labels = labels
        self.refresh()

    def _forget(self) -> None:
        self._files.cancel(self)
        self._listed, self.labels = None, []
        self.model.show_layer(None, [])

    def _lay_out(self) -> None:
        table = self.table
        row_table(table, self.model, NAME, {SHOWN: "00", COLOR: "00", NUMBER: "00000", OPACITY: "Opacity"})
        table.setToolTip(
            "Click a colour to change it. Double-click a name or an opacity to edit it.\n"
            "Select labels to choose their look."
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(GAP // 2)
        layout.addLayout(tools := row(self.search, self.show_all, self.hide_all, stretched=self.search))
        tools.setSpacing(2)
        layout.addWidget(table)

    def _edit(self, label: int, column: int, value: Any) -> None:
        labels = self.selected if label in self.selected else [label]
        if column == SHOWN:
            self._show(labels, is_shown=Qt.CheckState(value) == Qt.CheckState.Checked)
        elif column == NAME and value != self._layer.name_of(label):
            self._document.edit_layer(names={**dict(self._layer.names), label: value.strip()})
        elif column == OPACITY:
            self._paint(labels, slice(3, 4), [min(max(value / 100, 0), 1)])
        elif column == COLOR:
            self._paint(labels, slice(0, 3), value.getRgbF()[:3])

    def _show(self, labels: list[int], is_shown: bool = True) -> None:
        hidden = set(self._layer.hidden)
        self._document.edit_layer(hidden=sorted(hidden - {*labels} if is_shown else hidden | {*labels}))

    def _paint(self, labels: list[int], channels: slice, values: Iterable[float]) -> None:
        self._document.edit_layer(colors=painted_colors(self._layer, self.labels, labels, channels, values))

    def _ask_for_color(self, index: QModelIndex) -> None:
        if index.column() == COLOR:
            label = self.model.labels[index.row()]
            present = index.data(Role.EditRole)
            ask_for_color(self, "Colour of the labels", present, lambda color: self._edit(label, COLOR, color))
