"""The Measure tab: the list of markups, and under it what is known of the selected one."""

from functools import partial

from qtpy.QtCore import QSize, Qt, Signal
from qtpy.QtWidgets import QToolButton, QWidget

from volview.interaction.document import Document
from volview.interaction.markup_edits import jump_to_markup, remove_markup
from volview.interaction.tools.markup_kinds import KINDS

from ..controls import icon_button, label, row
from .form import Form
from .markup_list import MarkupList


class MarkupsPanel(Form):
    """The form with the list of markups. What `add` and `add_rows` are given comes under the list.

    Attributes:
        kind_chosen: Emitted with the kind of markup that the user wants to place.
    """

    kind_chosen = Signal(str)

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.list, self.kinds, holder = MarkupList(document), dict[str, QToolButton](), QWidget()
        for name, kind in KINDS.items():
            self.kinds[name] = icon_button(kind.icon, name.capitalize(), partial(self.kind_chosen.emit, name))
            self.kinds[name].setToolTip(f"{name.capitalize()}\n{kind.hint}")
            self.kinds[name].setCheckable(True)
            self.kinds[name].setIconSize(QSize(20, 20))
            self.kinds[name].setFocusPolicy(Qt.FocusPolicy.TabFocus)
        holder.setLayout(kinds := row(*self.kinds.values()))
        kinds.setSpacing(0)
        self.add("Kinds", holder, lambda: None, is_wide=True)
        self._buttons = {
            "Rename": icon_button("pencil-outline", "Rename the selected markup", self.list.rename),
            "Go to": icon_button("crosshairs-gps", "Go to the selected markup", lambda: jump_to_markup(document)),
            "Delete": icon_button("trash-can-outline", "Delete the selected markup", lambda: remove_markup(document)),
        }
        self.controls |= self._buttons
        title, header = label("Markups", "quiet"), QWidget()
        header.setLayout(buttons := row(title, *self._buttons.values(), stretched=title))
        buttons.setSpacing(0)
        self.add("Buttons", header, self._enable_buttons, is_wide=True)
        self.add("List", self.list, self.list.refresh, lambda: bool(document.scene.markups), is_wide=True)

    @property
    def has_content(self) -> bool:
        """Whether the scene has anything to measure: a markup or a layer of labels."""
        scene = self.document.scene
        return bool(scene.markups) or any(layer.kind == "labels" for layer in scene.layers)

    def show_kind(self, chosen: str | None) -> None:
        """Show which kind of markup is being placed, or that the Measure tool is not chosen."""
        for name, button in self.kinds.items():
            button.setChecked(name == chosen)

    def _enable_buttons(self) -> None:
        for button in self._buttons.values():
            button.setEnabled(self.document.state.markup is not None)
