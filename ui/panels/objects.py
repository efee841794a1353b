"""The form that takes the place of the layer's while triangles, spheres or tubes are selected."""

from qtpy.QtGui import QColor

from volview.interaction.document import Document
from volview.interaction.forms.objects import object_rows
from volview.interaction.object_edits import edit_object, selected_object

from ..controls import button
from ..dialogs.questions import ask_for_color
from .form import Form


class ObjectPanel(Form):
    """The form of the selected object."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.add_rows(*object_rows(document))
        self.add_buttons(button("Colour…", "Give all of it one colour", self._ask_for_color))

    def _ask_for_color(self) -> None:
        def use(color: QColor) -> None:
            edit_object(self.document, color=(color.redF(), color.greenF(), color.blueF()))

        if shown := selected_object(self.document):
            ask_for_color(self, "The object's colour", QColor.fromRgbF(*shown.main_color), use)
