"""Short questions, whose answers are actions."""

from collections.abc import Callable, Mapping

from qtpy.QtCore import Qt
from qtpy.QtGui import QColor
from qtpy.QtWidgets import QColorDialog, QMessageBox, QWidget


def ask(
    parent: QWidget, title: str, text: str, answers: Mapping[str, Callable[[], object]], *, is_risky: bool = False
) -> None:
    """Cancel is added. It is the default where the answers are risky, and otherwise the first of them is."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, text, QMessageBox.StandardButton.Cancel, parent.window())
    box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = [box.addButton(name, QMessageBox.ButtonRole.AcceptRole) for name in answers]
    for button, act in zip(buttons, answers.values(), strict=True):
        button.clicked.connect(lambda _=False, act=act: act())
    if is_risky:
        box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    else:
        box.setDefaultButton(buttons[0])
    box.finished.connect(box.deleteLater)
    box.open()


def ask_for_color(parent: QWidget, title: str, color: QColor, use: Callable[[QColor], object]) -> None:
    dialog = QColorDialog(color, parent)
    dialog.setWindowTitle(title)
    dialog.colorSelected.connect(use)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
