"""Telling the user what goes on: long tasks and messages."""

from collections.abc import Callable, Hashable

from qtpy.QtCore import QEvent, QObject, Qt, QTimer
from qtpy.QtWidgets import QFrame, QProgressBar, QPushButton, QWidget

from volview.interaction.overlay import ACCENT, ERROR, RAISED, WARNING
from volview.interaction.scheduling.worker import Priority, Result, Worker
from volview.progress import Progress

from ..controls import icon_button, label, row
from ..theme import GAP

NOTE_MS, NOTE_MS_PER_LETTER = 2500, 50
WIDEST_MESSAGE = 640
ABOVE_FOOT = 6 * GAP  # clear of the frame slider


class Task(QWidget):
    """A progress bar for the newest long task, with a button that cancels it."""

    def __init__(self) -> None:
        super().__init__()
        self._title, self._bar, self.cancel_button = label(), QProgressBar(), QPushButton("Cancel")
        self._bar.setTextVisible(False)
        self._bar.setFixedWidth(160)
        self.cancel_button.setStyleSheet("padding: 0 8px")
        self.cancel_button.setToolTip("Cancel (Esc)")
        self.cancel_button.clicked.connect(self.cancel)
        self.setLayout(row(self._title, self._bar, self.cancel_button))
        self._running: dict[tuple[Worker, Hashable], str] = {}
        self.hide()

    @property
    def is_running(self) -> bool:
        """Whether any task is under way."""
        return bool(self._running)

    def is_doing(self, title: str) -> bool:
        """Return whether a task with this title is under way."""
        return title in self._running.values()

    def run(
        self,
        title: str,
        worker: Worker,
        channel: Hashable,
        work: Callable[[Progress], Result],
        answer: Callable[[Result], object],
    ) -> None:
        """Run a task in the background, and cancel earlier work on its channel.

        Args:
            title: What the status bar calls it.
            worker: The thread that runs it.
            channel: Its channel on that worker.
            work: The task, which reports its progress to its argument.
            answer: Called with the result, once the task no longer counts as running.
        """
        key, results = (worker, channel), list[Result]()

        def watch(fraction: float) -> None:
            if key == next(reversed(self._running)):
                self._bar.setMaximum(100)
                self._bar.setValue(max(self._bar.value(), round(fraction * 100)))

        def end() -> None:
            self._forget(key)
            if results:
                answer(results.pop())

        worker.cancel(channel)
        self._running.pop(key, None)
        self._running[key] = title
        worker.submit(channel, work, results.append, Priority.PICTURE, watch=watch, end=end)
        self._show_newest()

    def cancel(self) -> None:
        """Cancel the newest task."""
        if self._running:
            worker, channel = key = next(reversed(self._running))
            worker.cancel(channel)
            self._forget(key)

    def _forget(self, key: tuple[Worker, Hashable]) -> None:
        del self._running[key]
        self._show_newest()

    def _show_newest(self) -> None:
        self._title.setText(next(reversed(self._running.values()), ""))
        self._bar.setMaximum(0)  # which shows mere activity, until the work tells how far it is
        self._bar.setValue(0)
        self.setVisible(self.is_running)


class Message(QFrame):
    """A message that floats over the foot of its parent."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.label, self._area = label(), parent
        self.label.setWordWrap(True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setLayout(
            layout := row(self.label, icon_button("close", "Dismiss (Esc)", self.hide), stretched=self.label)
        )
        layout.setContentsMargins(GAP + GAP // 2, GAP, GAP, GAP)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.hide)
        parent.installEventFilter(self)
        self.hide()

    def show_error(self, text: str) -> None:
        """Show an error, until it is dismissed or the next message comes."""
        self._timer.stop()
        self._show(text, ERROR)

    def show_warning(self, text: str) -> None:
        """Show a warning, until it is dismissed or the next message comes."""
        self._timer.stop()
        self._show(text, WARNING)

    def show_note(self, text: str) -> None:
        """Show a note for about the time that it takes to read."""
        self._timer.start(NOTE_MS + NOTE_MS_PER_LETTER * len(text))
        self._show(text, ACCENT)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _show(self, text: str, color: str) -> None:
        self.setStyleSheet(f"Message {{ background: {RAISED}; border: 1px solid {color}; border-radius: 6px; }}")
        self.label.setText(text)
        self.show()
        self.raise_()
        self._place()

    def _place(self) -> None:
        text = self.fontMetrics().size(0, self.label.text()).width()
        width = min(text + 9 * GAP, WIDEST_MESSAGE, self._area.width() - 2 * GAP)
        height = self.heightForWidth(width)
        self.setGeometry((self._area.width() - width) // 2, self._area.height() - height - ABOVE_FOOT, width, height)
