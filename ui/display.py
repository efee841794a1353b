"""Checking whether a window can open. Qt aborts the process when it cannot, so another process tries first."""

import os
import re
import subprocess
import sys
from functools import cache

_TRIAL = """
import ctypes, os, sys
from PySide6 import QtCore, QtWidgets

def leave_if_fatal(kind, context, text):
    if kind == QtCore.QtMsgType.QtFatalMsg:
        try:
            ctypes.CDLL(QtCore.QLibraryInfo.path(QtCore.QLibraryInfo.LibraryPath.PluginsPath) + "/platforms/libqxcb.so")
        except OSError as error:
            print(error, file=sys.stderr, flush=True)
        os._exit(1)

QtCore.qInstallMessageHandler(leave_if_fatal)
QtWidgets.QApplication([])
"""
_PACKAGES = "libegl1 libgl1 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxkbcommon-x11-0"


@cache
def why_no_window() -> str | None:
    """Return one line that says why no window can open, or None if one can."""
    if sys.platform in ("win32", "darwin"):
        return None
    display = next(filter(None, map(os.environ.get, ("QT_QPA_PLATFORM", "WAYLAND_DISPLAY", "DISPLAY"))), None)
    if display is None:
        return (
            "there is no display for a window; `volview view INPUT --web` serves the viewer to a browser, and "
            "`volview render INPUT -o picture.png` writes a picture"
        )
    trial = subprocess.run([sys.executable, "-P", "-c", _TRIAL], capture_output=True, text=True, check=False)
    if trial.returncode == 0:
        return None
    if library := re.search(r"([\w.+-]+): cannot open shared object", trial.stderr):
        return f"the window needs the system library {library[1]}; on Debian or Ubuntu: apt install {_PACKAGES}"
    cause = trial.stderr.strip().rpartition("\n")[2] or f"Qt cannot connect to the display {display}"
    return f"the window cannot open: {cause}"
