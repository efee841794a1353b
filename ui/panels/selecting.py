"""The controls of the Select tool."""

from functools import partial

from volview.interaction.document import Document
from volview.interaction.forms.selecting import selecting_rows, size_in_words
from volview.interaction.selection import Selection, Use

from ..controls import button, label
from .form import Form

_USES: dict[Use, tuple[str, str]] = {
    "keep": ("Keep", "Show only the selection"),
    "remove": ("Remove", "Hide the selection"),
    "label": ("Make a label", "Add the selection to a layer of labels, where it can be named, measured and saved"),
    "discard": ("Discard", "Drop the selection"),
}


class SelectingPanel(Form):
    """The form of a `Selection`."""

    def __init__(self, document: Document, selection: Selection) -> None:
        super().__init__(document)
        self._selection, self._size = selection, label()
        self._form.setContentsMargins(0, 0, 0, 0)
        self.add_rows(*selecting_rows(document, selection))
        self.add("Size", self._size, self._show_size, is_wide=True)
        self._buttons = [button(*words, partial(selection.use, use)) for use, words in _USES.items()]
        self.add_buttons(*self._buttons[:2])
        self.add_buttons(*self._buttons[2:])
        selection.changed.connect(self.refresh)

    def refresh(self) -> None:
        if self.document.has_values:
            super().refresh()

    def _show_size(self) -> None:
        selection = self._selection
        self._size.setText(size_in_words(selection))
        for each in self._buttons:
            each.setEnabled(selection.layer is not None and not selection.is_busy)
