"""A side panel whose controls follow the document."""

import textwrap
from collections.abc import Callable
from typing import Any

import numpy as np
from qtpy.QtCore import Qt
from qtpy.QtGui import QShowEvent
from qtpy.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QPushButton, QSizePolicy, QWidget

from volview.interaction.document import Document
from volview.interaction.forms.rows import ChoiceRow, Condition, Row, SliderRow, SwitchRow, TextRow, VectorRow

from ..controls import Amount, Choice, Triple, label, row
from ..theme import GAP

TIP_COLUMNS = 80  # Qt does not wrap a plain tooltip
_Control = tuple[QWidget, Callable[[], object]]  # a widget, and what makes it show the document


class Form(QWidget):
    """A column of labelled controls, each of which is shown only while it applies.

    Attributes:
        document: What the controls show and edit.
        controls: The controls by their names.
    """

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self.controls: dict[str, Any] = {}
        self._form = QFormLayout(self)
        self._form.setContentsMargins(GAP + GAP // 2, GAP, GAP + GAP // 2, GAP)
        self._form.setSpacing(GAP)
        self._form.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._rows: list[tuple[QWidget, Callable[[], object], Condition]] = []
        self._camera: object = None
        document.changed.connect(self._follow)

    def add_rows(self, *rows: Row) -> None:
        """Add the control that each description asks for."""
        for each in rows:
            tip = textwrap.fill(each.tip, TIP_COLUMNS)
            if isinstance(each, ChoiceRow):
                self.add(each.name, *_choice(each, tip), each.applies)
            elif isinstance(each, SliderRow):
                self.add(each.name, *_slider(each, tip), each.applies)
            elif isinstance(each, SwitchRow):
                self.add(each.name, *_switch(each, tip), each.applies)
            elif isinstance(each, TextRow):
                self.add(each.name, *_text(each, tip), each.applies)
            elif isinstance(each, VectorRow):
                self.add(each.name, *_vector(each, tip), each.applies)
            else:
                self._form.addRow(heading := label(each.name, "heading"))
                self._rows.append((heading, lambda: None, each.applies))

    def add(
        self,
        name: str,
        widget: QWidget,
        show: Callable[[], object],
        applies: Condition = lambda: True,
        *,
        is_wide: bool = False,
    ) -> None:
        """Add any widget.

        Args:
            name: Its label, and its key in `controls`.
            widget: The widget.
            show: Makes it show the document.
            applies: Returns whether it is shown.
            is_wide: Whether it takes the label's room too.
        """
        if is_wide:
            self._form.addRow(widget)
        else:
            self._form.addRow("" if isinstance(widget, QCheckBox) else name, widget)
        self._rows.append((widget, show, applies))
        self.controls[name] = widget

    def add_buttons(self, *buttons: QPushButton) -> None:
        """Add buttons side by side. Each is kept in `controls` under its text."""
        holder = QWidget()
        holder.setLayout(row(*buttons))
        self._form.addRow(holder)
        self.controls |= {button.text().rstrip("…"): button for button in buttons}

    def refresh(self) -> None:
        """Make the controls show the document, if the form is visible."""
        if not (self.document.is_open and self.isVisible()):
            return
        for widget, show, applies in self._rows:
            if widget.isHidden() == (is_shown := applies()):
                self._form.setRowVisible(widget, is_shown)
            if is_shown:
                show()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def _follow(self, is_final: bool) -> None:
        # Orbiting changes nothing here, and must not wait for it.
        before, self._camera = self._camera, self.document.scene.camera
        if is_final or before is self._camera:
            self.refresh()


def _choice(spec: ChoiceRow, tip: str) -> _Control:
    def show() -> None:
        choice.offer(spec.options())
        choice.show_value(spec.value())

    choice = Choice({}, tip)
    choice.chosen.connect(spec.choose)
    return choice, show


def _slider(spec: SliderRow, tip: str) -> _Control:
    def show() -> None:
        if not amount.slider.isSliderDown():
            amount.span = spec.span()
        amount.show_value(spec.value(), spec.unit())

    amount = Amount(0, 1, tip)
    amount.edited.connect(spec.edit)
    return amount, show


def _switch(spec: SwitchRow, tip: str) -> _Control:
    box = QCheckBox(spec.name)
    box.setToolTip(tip)
    box.clicked.connect(lambda: spec.switch(box.isChecked()))
    return box, lambda: box.setChecked(spec.value())


def _text(spec: TextRow, tip: str) -> _Control:
    def show() -> None:
        if not field.isModified():
            field.setText(spec.value())

    def finish() -> None:
        if field.isModified():
            field.setModified(False)
            spec.edit(field.text())

    field = QLineEdit()
    field.setToolTip(tip)
    field.editingFinished.connect(finish)
    return field, show


def _vector(spec: VectorRow, tip: str) -> _Control:
    def typed(axis: int, value: float) -> None:
        changed = np.array(list(spec.values()), float)  # the other two keep the digits that are not shown
        changed[axis] = value
        spec.edit(changed)

    triple = Triple(tip)
    triple.edited.connect(typed)
    return triple, lambda: triple.show_values(spec.values(), spec.scale())
