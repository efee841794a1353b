"""Translating Qt's input events into the plain values of `volview.interaction`."""

from qtpy.QtCore import Qt
from qtpy.QtGui import QInputEvent, QKeyEvent, QMouseEvent, QSinglePointEvent

from volview.interaction.pointer import Button, Cursor, Modifiers, Pixel

NOTCH = 120  # Qt's units in one notch of a wheel
CURSORS: dict[Cursor, Qt.CursorShape] = {
    "default": Qt.CursorShape.ArrowCursor,
    "move": Qt.CursorShape.SizeAllCursor,
    "crosshair": Qt.CursorShape.CrossCursor,
    "pointer": Qt.CursorShape.PointingHandCursor,
    "grab": Qt.CursorShape.OpenHandCursor,
}
_BUTTONS = {
    Qt.MouseButton.LeftButton: Button.LEFT,
    Qt.MouseButton.MiddleButton: Button.MIDDLE,
    Qt.MouseButton.RightButton: Button.RIGHT,
}
_MODIFIERS = {
    Qt.KeyboardModifier.ShiftModifier: Modifiers.SHIFT,
    Qt.KeyboardModifier.ControlModifier: Modifiers.CTRL,
    Qt.KeyboardModifier.AltModifier: Modifiers.ALT,
}
_KEYS: dict[int, str] = {
    Qt.Key.Key_Left: "ArrowLeft",
    Qt.Key.Key_Right: "ArrowRight",
    Qt.Key.Key_Up: "ArrowUp",
    Qt.Key.Key_Down: "ArrowDown",
    Qt.Key.Key_PageUp: "PageUp",
    Qt.Key.Key_PageDown: "PageDown",
    Qt.Key.Key_Home: "Home",
    Qt.Key.Key_Delete: "Delete",
    Qt.Key.Key_Backspace: "Backspace",
    Qt.Key.Key_Return: "Enter",
    Qt.Key.Key_Enter: "Enter",
    Qt.Key.Key_Escape: "Escape",
    **{code: chr(code).lower() for code in range(Qt.Key.Key_A, Qt.Key.Key_Z + 1)},
}


def position_of(event: QSinglePointEvent) -> Pixel:
    """Return the pointer's position in the widget."""
    return Pixel(event.position().x(), event.position().y())


def button_of(event: QMouseEvent) -> Button:
    """Return the button that was pressed or released."""
    return _BUTTONS.get(event.button(), Button.OTHER)


def modifiers_of(event: QInputEvent) -> Modifiers:
    """Return the modifier keys that are held."""
    return Modifiers(sum(plain.value for own, plain in _MODIFIERS.items() if event.modifiers() & own))


def key_of(event: QKeyEvent) -> str:
    """Return the key's name, or an empty string for a key that no viewport or plot uses."""
    return _KEYS.get(event.key(), "")
