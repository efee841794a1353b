"""Typing or pasting a layer's matrix."""

import numpy as np
from numpy.typing import NDArray
from qtpy.QtCore import Signal
from qtpy.QtGui import QFontDatabase
from qtpy.QtWidgets import QPlainTextEdit, QWidget

from volview.errors import VolviewError
from volview.interaction.overlay import ERROR
from volview.io.transform_files import matrix_in

from ..controls import label
from .form import FormDialog


class MatrixDialog(FormDialog):
    """The dialog for a 4 x 4 matrix, which emits `chosen` with a valid one."""

    chosen = Signal(object)

    def __init__(self, matrix: NDArray[np.float64], parent: QWidget) -> None:
        super().__init__(parent)
        self.text = QPlainTextEdit("\n".join("".join(f" {value:z15.9g}" for value in line) for line in matrix))
        self.text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.text.setTabChangesFocus(True)
        letters = self.text.fontMetrics()
        self.text.setMinimumWidth(letters.horizontalAdvance("0" * 70))
        self.text.setFixedHeight(6 * letters.lineSpacing())
        self.complaint = label()
        self.complaint.setStyleSheet(f"color: {ERROR}")
        hint = label("Four rows of four numbers, which move points of the world (for a patient, RAS).", "quiet")
        self.lay_out("The layer's matrix", "Apply", ("", hint), ("", self.text), ("", self.complaint))

    def accept(self) -> None:
        """Emit the matrix and close. If the text is no valid matrix, say so and keep it."""
        try:
            matrix = matrix_in(self.text.toPlainText())
        except VolviewError:
            self.complaint.setText("This needs four rows that can be inverted, the last being 0 0 0 1.")
            return
        self.chosen.emit(matrix)
        super().accept()
