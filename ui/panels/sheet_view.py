"""A small table of numbers, with notes under it."""

import html
from typing import Any

from qtpy.QtCore import QAbstractTableModel, QEvent, QModelIndex, QObject, Qt
from qtpy.QtWidgets import QHeaderView, QTableView, QVBoxLayout, QWidget

from volview.interaction.measures.wording import Sheet

from ..controls import fit_rows, label, row_table
from ..theme import GAP
from .label_list import Index, Role

SIZED_ROWS = 200  # that are looked at to find a column's width
_ROOT = QModelIndex()
_EMPTY = Sheet([""], [])


class SheetModel(QAbstractTableModel):
    """The table model of a `Sheet`."""

    sheet = _EMPTY

    def show_sheet(self, sheet: Sheet) -> None:
        """Take another sheet. One of the same size keeps the view's place."""
        if (len(sheet.rows), sheet.headings) == (len(self.sheet.rows), self.sheet.headings):
            self.sheet = sheet
            self.dataChanged.emit(self.index(0, 0), self.index(len(sheet.rows) - 1, len(sheet.headings) - 1))
        else:
            self.beginResetModel()
            self.sheet = sheet
            self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.sheet.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.sheet.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return None
        tip = self.sheet.tips[section] if section < len(self.sheet.tips) else ""
        return _shown(self.sheet.headings[section], tip, section, role)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        text = self.sheet.rows[index.row()][index.column()]
        return _shown(text, "" if index.column() else text, index.column(), role)


def _shown(text: str, tip: str, column: int, role: int) -> Any:
    if role == Role.TextAlignmentRole:
        return (Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft) | Qt.AlignmentFlag.AlignVCenter
    if role == Role.ToolTipRole and tip:
        return f"<nobr>{html.escape(tip)}</nobr>"
    return text if role == Role.DisplayRole else None


class SheetView(QWidget):
    """A table that cannot be edited, and its notes."""

    def __init__(self) -> None:
        super().__init__()
        self.model, self.table, self.notes = SheetModel(self), QTableView(), label(role="quiet")
        row_table(self.table, self.model, 0, {})
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.table.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.table.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.table.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.table.viewport().installEventFilter(self)
        self.notes.setWordWrap(True)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(GAP // 2)
        layout.addWidget(self.table)
        layout.addWidget(self.notes)

    def show_sheet(self, sheet: Sheet | None, note: str) -> None:
        """Show a sheet, or else a note on why there is none."""
        if (sheet := sheet or _EMPTY) is not self.model.sheet:
            self.model.show_sheet(sheet)
            self._fit()
        self.table.setVisible(bool(sheet.rows))
        self.notes.setText("\n".join(filter(None, [*sheet.notes, note])))
        self.notes.setVisible(bool(self.notes.text()))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._fit()
        return False

    def _fit(self) -> None:
        """Give each number its room, and the names the rest. If that is too little, the table scrolls sideways."""
        table, sheet, width_of = self.table, self.model.sheet, self.fontMetrics().horizontalAdvance
        room, columns = table.viewport().width(), [*zip(sheet.headings, *sheet.rows[:SIZED_ROWS], strict=True)]
        widths = [max([min(width_of(heading), room // 3), *map(width_of, cells)]) + GAP for heading, *cells in columns]
        spare = max(room - sum(widths), 0) // len(widths)
        widths = [width + spare for width in widths]
        widths[0] = max(room - sum(widths[1:]), min(widths[0], room // 4))
        for column, width in enumerate(widths):
            table.setColumnWidth(column, width)
        fit_rows(table, len(sheet.rows), table.horizontalScrollBar().sizeHint().height() * (sum(widths) > room))
