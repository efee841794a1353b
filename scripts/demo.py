"""Install volview into .venv and show the sample: in a window, or without a display as a PNG."""

import os
import sys

from environment import install, installed, run
from system_packages import FOR_THE_WINDOW, install_packages

if __name__ == "__main__":
    install("--no-dev")
    if os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        install_packages(FOR_THE_WINDOW)
    run(installed("volview"), "--sample", *sys.argv[1:])
