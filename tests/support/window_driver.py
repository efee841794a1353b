"""Works the window with mouse and key events, and reads what it shows."""

import numpy as np
from qtpy.QtCore import QEvent, QPoint, QPointF, Qt
from qtpy.QtGui import QImage, QWheelEvent
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLineEdit, QMenu

LEFT, MIDDLE, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton, Qt.MouseButton.RightButton
PLAIN, SHIFT, CTRL = (
    Qt.KeyboardModifier.NoModifier,
    Qt.KeyboardModifier.ShiftModifier,
    Qt.KeyboardModifier.ControlModifier,
)
PATIENCE = 60_000  # milliseconds; a program may have to be compiled


def rgba(image):
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4).copy()


def on_screen(widget):
    return rgba(widget.grab().toImage())


class Driver:
    def __init__(self, window, qtbot):
        self.window, self.qtbot, self.document = window, qtbot, window.document
        self.volume, self.slices = window.panes.volume, window.panes.slices
        self.axial = self.slices["axial"]

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def settle(self):
        QApplication.processEvents()
        workers = self.window.file_thread, self.window.render_thread, self.window.side.measures.worker
        self.until(lambda: all(each.is_idle for each in workers))

    def open(self, *paths):
        self.window.opener.open_paths(*paths)
        self.settle()

    def focus(self, window=None):
        """With no window manager, nothing hands the focus to a dialog, or back when that closes."""
        window = window or self.window

        def is_active():
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            window.activateWindow()
            QApplication.sync()
            return QApplication.activeWindow() is window

        self.until(is_active)

    def key(self, key, modifier=PLAIN, widget=None):
        self.focus()
        (widget or self.volume).setFocus()
        QTest.keyClick(widget or self.volume, key, modifier)
        self.settle()

    def keys(self, text, modifier=PLAIN):
        """Each goes to whatever has the focus then, as from a keyboard."""
        self.focus()
        for key in text:
            QTest.keyClick(QApplication.focusWidget(), key, modifier)
        self.settle()

    def add(self, *paths):
        self.window.opener.add_paths(*paths)
        self.settle()

    def place(self, view, point):
        position = view.viewport.project(point)
        return QPointF(position.x, position.y).toPoint()

    def shade_at(self, view, point):
        place = self.place(view, point)
        return int(on_screen(view)[place.y(), place.x(), 0])

    def click(self, widget, place=None):
        QTest.mouseClick(widget, LEFT, PLAIN, place or widget.rect().center())
        self.settle()

    def double_click(self, view, place):
        """Through the window, where Qt makes a first click of it as it does for a real mouse."""
        QTest.mouseDClick(self.window.windowHandle(), LEFT, PLAIN, view.mapTo(self.window, place))
        self.settle()

    def drag(self, widget, start, end, button=LEFT, modifier=PLAIN):
        QTest.mousePress(widget, button, modifier, start)
        for share in (0.3, 0.6, 1):
            QTest.mouseMove(widget, start + (end - start) * share)
            QApplication.processEvents()
        QTest.mouseRelease(widget, button, modifier, end)
        self.settle()

    def drag_by(self, widget, across, down, button=LEFT, modifier=PLAIN):
        start = widget.rect().center()
        self.drag(widget, start, start + QPoint(across, down), button, modifier)

    def wheel(self, view, notches, modifier=PLAIN):
        place, turn = QPointF(view.rect().center()), QPoint(0, round(120 * notches))
        phase = Qt.ScrollPhase.NoScrollPhase
        event = QWheelEvent(
            place, view.mapToGlobal(place), QPoint(), turn, Qt.MouseButton.NoButton, modifier, phase, False
        )
        QApplication.sendEvent(view, event)
        self.settle()

    def control(self, panel, name):
        self.window.side.bring_forward(panel)
        QApplication.processEvents()
        assert panel.controls[name].isVisible()
        return panel.controls[name]

    def choose(self, box, text):
        box.showPopup()
        item = box.view().visualRect(box.model().index(box.findText(text), 0))
        QTest.mouseMove(box.view().viewport(), item.center())
        box.view().setCurrentIndex(box.model().index(box.findText(text), 0))
        QTest.keyClick(box.view(), Qt.Key.Key_Return)
        self.settle()

    def pick(self, action):
        """Opens the menu that holds an action, and clicks it."""
        menu = next(each for each in action.associatedObjects() if isinstance(each, QMenu))
        if not menu.isVisible():
            menu.popup(self.window.mapToGlobal(QPoint(40, 40)))
        self.click(menu, menu.actionGeometry(action).center())

    def pick_from(self, button, number):
        """Opens a button's menu, which may be filled only then, and clicks one of its entries."""
        button.menu().popup(button.mapToGlobal(QPoint()))
        self.pick([each for each in button.menu().actions() if not each.isSeparator()][number])

    def type_in(self, field, text, key=Qt.Key.Key_Return):
        field.selectAll()
        QTest.keyClicks(field, str(text))
        QTest.keyClick(field, key)
        self.settle()

    def dialog(self, kind):
        def shown():
            return [each for each in self.window.findChildren(kind) if each.isVisible()]

        self.until(shown)
        return shown()[0]

    def press(self, parent, text):
        self.click(next(each for each in parent.findChildren(QAbstractButton) if each.text().replace("&", "") == text))

    def answer_file_dialog(self, path):
        """Pasted, as the list of completions that typing opens may take keys on a busy machine."""
        field = self.dialog(QFileDialog).findChild(QLineEdit, "fileNameEdit")
        self.focus(field.window())
        field.setFocus()  # or Qt cuts the path down to a name, and may add the file of that name in its own folder
        field.setText(str(path))
        QTest.keyClick(field, Qt.Key.Key_Return)
        self.settle()

    def changes_from(self, before):
        """The names of the fields that differ, of the scene, its annotations and its layers alike."""
        after, names = self.document.scene, set()
        parts = [(before, after), *zip(before.layers, after.layers, strict=False)]
        for old, new in [*parts, (before.annotations, after.annotations)]:
            names |= {name for name, value in old if value != getattr(new, name, value)}
        return names - {"annotations", "layers"}

    @property
    def message(self):
        return self.window.message.label.text() if self.window.message.isVisible() else ""
