"""The markups of the scene, each with its visibility, colour, name and measure."""

from typing import Any

from qtpy.QtCore import QAbstractTableModel, QItemSelection, QModelIndex, Qt
from qtpy.QtGui import QColor, QKeySequence, QShortcut
from qtpy.QtWidgets import QTableView, QWidget

from volview.annotations.markup_text import markup_title, measure_text
from volview.interaction.document import Document
from volview.interaction.markup_edits import jump_to_markup, put_markup, remove_markup
from volview.interaction.overlay import QUIET
from volview.interaction.sides import length_unit
from volview.scene.markups import MAX_NAME, Markup

from ..controls import fit_rows, row_table
from ..dialogs.questions import ask_for_color
from ..images import swatch
from .label_list import Index, Role

SHOWN, COLOR, NAME, MEASURE = range(4)
_ROOT = QModelIndex()


class MarkupTable(QAbstractTableModel):
    """The table model of a document's markups, which measures only the rows that are in view."""

    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self._document, self._unit = document, ""
        self._markups: tuple[Markup, ...] = ()

    def refresh(self) -> None:
        """List the markups that the document has now."""
        markups, self._unit = self._document.scene.markups, length_unit(self._document)
        if len(markups) != len(self._markups):
            self.beginResetModel()
            self._markups = markups
            self.endResetModel()
        elif markups != self._markups:
            self._markups = markups
            self.dataChanged.emit(self.index(0, 0), self.index(len(markups) - 1, MEASURE))

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self._markups)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return MEASURE + 1

    def flags(self, index: Index) -> Qt.ItemFlag:
        more = {SHOWN: Qt.ItemFlag.ItemIsUserCheckable, NAME: Qt.ItemFlag.ItemIsEditable}
        return super().flags(index) | more.get(index.column(), Qt.ItemFlag.NoItemFlags)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        markup, asked = self._markups[index.row()], (index.column(), role)
        if asked == (SHOWN, Role.CheckStateRole):
            return Qt.CheckState.Checked if markup.visible else Qt.CheckState.Unchecked
        if asked == (COLOR, Role.DecorationRole):
            return swatch(QColor.fromRgbF(*markup.color))
        if asked == (COLOR, Role.EditRole):
            return QColor.fromRgbF(*markup.color)
        if asked == (NAME, Role.DisplayRole):
            return markup_title(markup, index.row())
        if asked == (NAME, Role.EditRole):
            return markup.name
        if asked == (NAME, Role.ForegroundRole):
            return None if markup.name else QColor(QUIET)
        if asked == (MEASURE, Role.TextAlignmentRole):
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        return measure_text(markup, self._unit) if asked == (MEASURE, Role.DisplayRole) else None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        markup = self._markups[index.row()]
        if index.column() == SHOWN:
            markup = markup.replace(visible=Qt.CheckState(value) == Qt.CheckState.Checked)
        elif index.column() == COLOR:
            markup = markup.replace(color=[round(part, 4) for part in value.getRgbF()[:3]])
        else:
            markup = markup.replace(name=value.strip()[:MAX_NAME])
        put_markup(self._document, index.row(), markup)
        return True


class MarkupList(QTableView):
    """The list that selects, hides, colours, renames, deletes and jumps to markups."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._is_following = document, False
        self._table = MarkupTable(document, self)
        row_table(self, self._table, NAME, {SHOWN: "00", COLOR: "00", MEASURE: "000000 mm²"})
        self.horizontalHeader().hide()
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setEditTriggers(QTableView.EditTrigger.DoubleClicked | QTableView.EditTrigger.EditKeyPressed)
        self.setToolTip("Click a markup to go to it, or its colour to change that. Double-click a name to edit it.")
        self.clicked.connect(self._act_on)
        delete = QShortcut(QKeySequence.StandardKey.Delete, self)
        delete.setContext(Qt.ShortcutContext.WidgetShortcut)
        delete.activated.connect(lambda: remove_markup(document))

    def refresh(self) -> None:
        """Show the document's markups, and which is selected."""
        self._is_following = True
        self._table.refresh()
        fit_rows(self, self._table.rowCount())
        if (number := self._document.state.markup) is None:
            self.selectionModel().clear()
        elif not self.selectionModel().isRowSelected(number):
            self.doItemsLayout()  # or it would not yet scroll as far as a new row
            self.setCurrentIndex(self._table.index(number, NAME))
        self._is_following = False

    def rename(self) -> None:
        """Begin to edit the selected markup's name."""
        if (number := self._document.state.markup) is not None:
            self.edit(self._table.index(number, NAME))

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        if self._document.is_open and not self._is_following:
            self._document.select_markup(next((index.row() for index in self.selectedIndexes()), None))

    def _act_on(self, index: QModelIndex) -> None:
        if index.column() == COLOR:
            present = index.data(Role.EditRole)
            ask_for_color(self, "Colour of the markup", present, lambda color: self._table.setData(index, color))
        elif index.column() != SHOWN:
            jump_to_markup(self._document)
