"""Asking for the URL of an image."""

from collections.abc import Callable

from qtpy.QtWidgets import QLineEdit, QWidget

from volview.urls import is_url

from .form import FormDialog


class UrlDialog(FormDialog):
    """A field for a URL. `use` is called with it, unless the dialog is cancelled."""

    def __init__(self, use: Callable[[str], object], parent: QWidget) -> None:
        super().__init__(parent)
        self._use, self.field = use, QLineEdit(self)
        self.field.setPlaceholderText("https://, s3:// or gs://")
        self.field.setMinimumWidth(480)
        self.lay_out("Open a URL", "Open", ("OME-Zarr at", self.field))

    def accept(self) -> None:
        """Open the URL. One without a scheme gets https, as in a browser."""
        if text := self.field.text().strip():
            super().accept()
            self._use(text if is_url(text) else f"https://{text}")
