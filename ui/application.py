"""Starting the window as a program of its own."""

import signal
import sys
import threading
from typing import TYPE_CHECKING

from volview.errors import VolviewError
from volview.opencl.devices import choose_device

from .display import why_no_window

if TYPE_CHECKING:
    from .opening import Opening

SWITCH_SECONDS = 0.0005  # each call from Qt into Python waits this long for a thread that is loading


def run(opening: "Opening | None" = None, device: str | int | None = None) -> None:
    """Show the window until it is closed."""
    if threading.current_thread() is not threading.main_thread():
        raise VolviewError("the window can be opened only from the main thread")
    if reason := why_no_window():
        raise VolviewError(reason)
    choose_device(device)

    from qtpy.QtCore import QEventLoop
    from qtpy.QtWidgets import QApplication

    from .theme import apply_theme
    from .window import Window

    if QApplication.instance() is None:
        apply_theme(QApplication(["volview"]))
    window, loop = Window(device), QEventLoop()
    window.closed.connect(loop.quit)
    window.show()
    if opening:
        window.opener.open(opening)
    interval, on_interrupt = sys.getswitchinterval(), signal.signal(signal.SIGINT, lambda *_: window.close())
    sys.setswitchinterval(SWITCH_SECONDS)
    try:
        loop.exec()
    finally:
        sys.setswitchinterval(interval)
        signal.signal(signal.SIGINT, on_interrupt)
        window.deleteLater()
