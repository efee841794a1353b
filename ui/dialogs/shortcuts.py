"""The list of what the mouse and the keys do. The menus show their own shortcuts."""

from qtpy.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QWidget

from ..controls import label
from ..theme import GAP

_GESTURES = {
    "In the 3D view": {
        "Drag": "Orbit",
        "Click": "Move the crosshair to the tissue that is seen",
        "Wheel": "Zoom",
        "Ctrl+drag": "Shift and stretch the transfer function",
        "Left, Right": "Step through the modes",
    },
    "In a slice": {
        "Click or drag": "Move the crosshair",
        "Drag the end of an arm": "Turn the other two slices; O makes them upright again",
        "Wheel, Up, Down": "Step through the slices",
        "Ctrl+wheel": "Zoom",
        "Ctrl+drag": "Window width across, level up and down",
    },
    "With the Crop and Scalpel tools": {
        "Drag a handle": "Move a face of the crop box, or slide or tilt a plane",
        "Drag with the scalpel": "Draw a lasso, or an ellipsoid or box from its centre",
        "Esc": "Give up the drag that is under way",
    },
    "With the Measure tool": {
        "Click": "Place a point of the kind that the Measure tab shows, or select a markup",
        "Drag": "Move a point or a markup, or resize a circle; in a slice, also draw",
        "Double click, Enter": "Finish a curve or a polygon",
        "Double click on one": "Add or remove a point",
        "Delete": "Delete the selected markup, or the last point of an unfinished one",
    },
    "In every view": {
        "Middle drag, Shift+drag": "Pan",
        "Right drag": "Zoom",
        "Double click": "Fill the window, and back",
        "R": "Reset the views",
    },
}


class ShortcutsDialog(QDialog):
    """The dialog that lists the gestures."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Mouse and keys")
        form = QFormLayout(self)
        form.setContentsMargins(2 * GAP, GAP, 2 * GAP, 2 * GAP)
        form.setHorizontalSpacing(3 * GAP)
        for heading, gestures in _GESTURES.items():
            form.addRow(label(heading, "heading"))
            for gesture, effect in gestures.items():
                form.addRow(label(gesture, "quiet"), label(effect))
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        form.addRow(buttons)
        self.finished.connect(self.deleteLater)
