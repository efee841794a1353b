"""The Measure tab: the list of markups, and under it what is known of the selected one."""

from functools import partial

from qtpy.QtCore import QSize, Qt, Signal
from qtpy.QtWidgets import QToolButton, QWidget

from volview.interaction.document import Document
from volview.interaction.markup_edits import jump_to_markup, remove_markup
from volview.interaction.tools import CenterLine
from volview.interaction.tools.markup_kinds import KINDS
from volview.scene.markups import Curve

from ..controls import button, icon_button, label, row
from .form import Form
from .markup_list import MarkupList


class MarkupsPanel(Form):
    """The form with the list of markups. What `add` and `add_rows` are given comes under the list.

    Attributes:
        kind_chosen: Emitted with the kind of markup that the user wants to place.
        centerline_wanted: Emitted when the user asks for the tool that finds a centre line.
        straightening_wanted: Emitted when the user asks to see the scene along the selected curve.
    """

    kind_chosen = Signal(str)
    centerline_wanted = Signal()
    straightening_wanted = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.list, self.kinds, holder = MarkupList(document), dict[str, QToolButton](), QWidget()
        for name, kind in KINDS.items():
            self.kinds[name] = icon_button(kind.icon, name.capitalize(), partial(self.kind_chosen.emit, name))
            self.kinds[name].setToolTip(f"{name.capitalize()}\n{kind.hint}")
            self.kinds[name].setCheckable(True)
            self.kinds[name].setIconSize(QSize(20, 20))
            self.kinds[name].setFocusPolicy(Qt.FocusPolicy.TabFocus)
        finder = icon_button(
            CenterLine.icon, f"{CenterLine.name} ({CenterLine.key})\n{CenterLine.hint}", self.centerline_wanted.emit
        )
        holder.setLayout(kinds := row(*self.kinds.values(), finder))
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
        straighten = button(
            "Straighten", "Show the scan along this curve, and across it", self.straightening_wanted.emit
        )
        self.add("Straighten", straighten, lambda: None, self._has_curve, is_wide=True)

    @property
    def has_content(self) -> bool:
        """Whether the scene has anything to measure: a markup or a layer of labels."""
        scene = self.document.scene
        return bool(scene.markups) or any(layer.kind == "labels" for layer in scene.layers)

    def show_kind(self, chosen: str | None) -> None:
        """Show which kind of markup is being placed, or that the Measure tool is not chosen."""
        for name, each in self.kinds.items():
            each.setChecked(name == chosen)

    def _has_curve(self) -> bool:
        return isinstance(self.document.state.selected_markup, Curve)

    def _enable_buttons(self) -> None:
        for each in self._buttons.values():
            each.setEnabled(self.document.state.markup is not None)
