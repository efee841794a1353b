import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")

# Runs `start`, and closes the window at its first picture, after saying what that showed.
WATCHED = """
import sys
import numpy as np
from volview.ui.views.view import View

def report(view, shot):
    if shot.scene.mode != "slice":
        print(shot.scene.mode, shot.scene.layers[0].volume.shape, shot.scene.background)
        view.window().close()

View.show_shot = report
{start}
"""
MAIN = "import sys; from volview.cli import main; sys.exit(main())"


def python(code, *words, **changes):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in hidden} | changes
    command = [sys.executable, "-P", "-c", code, *map(str, words)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120, check=False)


def assert_refused(result, cause):
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert cause in result.stderr


def test_without_a_display_a_file_gets_one_line():
    assert_refused(python(MAIN, __file__), "there is no display")


def test_a_mistyped_name_opens_no_window():
    assert_refused(python(MAIN, "rendr", __file__), "rendr: there is no such file")


def test_a_display_that_qt_cannot_use_gets_one_line():
    assert_refused(python(MAIN, QT_QPA_PLATFORM="no-such-platform"), "cannot connect to the display")


def test_a_missing_system_library_is_named(tmp_path):
    (tmp_path / "PySide6.py").write_text("raise ImportError('libEGL.so.1: cannot open shared object file')")
    result = python(MAIN, QT_QPA_PLATFORM="offscreen", PYTHONPATH=str(tmp_path))
    assert_refused(result, "needs the system library libEGL.so.1")


def test_without_a_display_the_sample_is_a_picture(tmp_path):
    result = python(MAIN, "--sample", "--background", "white", TMPDIR=str(tmp_path))
    assert result.returncode == 0, result.stderr
    pixels = np.asarray(Image.open(result.stdout.strip()))
    assert (pixels[0, 0] == 255).all()
    assert 0.1 < (pixels[..., :3] < 250).any(axis=2).mean() < 0.9


def test_files_and_a_sample_together_are_refused():
    assert_refused(python(MAIN, "scan.nii", "--sample"), "not both")


def test_the_window_takes_the_options_of_render(display, tmp_path):
    np.arange(120, dtype="u1").tofile(tmp_path / "block.raw")
    words = [tmp_path / "block.raw", "--shape", 4, 5, 6, "--dtype", "uint8", "--mode", "mip", "--background", "red"]
    result = python(WATCHED.format(start=MAIN), *words, DISPLAY=display)
    assert (result.returncode, result.stdout) == (0, "mip (4, 5, 6) (1.0, 0.0, 0.0, 1.0)\n"), result.stderr


def test_view_returns_when_its_window_closes_and_can_be_called_again(display):
    start = (
        "import volview as vv\nfor side in (3, 4): vv.view(np.arange(side**3.0).reshape(side, side, side), mode='mip')"
    )
    result = python(WATCHED.format(start=start), DISPLAY=display)
    assert result.returncode == 0, result.stderr
    assert [line[:13] for line in result.stdout.splitlines()] == ["mip (3, 3, 3)", "mip (4, 4, 4)"]
