"""A question whose answers are actions."""

from collections.abc import Callable, Mapping

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QMessageBox, QWidget


def ask(parent: QWidget, title: str, text: str, answers: Mapping[str, Callable[[], object]]) -> None:
    """The first answer is the default, and Cancel is added."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, text, QMessageBox.StandardButton.Cancel, parent.window())
    box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = [box.addButton(name, QMessageBox.ButtonRole.AcceptRole) for name in answers]
    for button, act in zip(buttons, answers.values(), strict=True):
        button.clicked.connect(lambda _=False, act=act: act())
    box.setDefaultButton(buttons[0])
    box.finished.connect(box.deleteLater)
    box.open()
