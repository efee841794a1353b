"""How quickly the window answers, with a 3D pane of 1000 by 1000 pixels.

    uv run python benchmarks/window.py SCAN
    xvfb-run -s "-screen 0 2560x1600x24" uv run python benchmarks/window.py SCAN    # without a display

Times run from an input event until the new picture has been painted. Memory is read from /proc, on Linux only.
"""

import argparse
import gc
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from qtpy.QtCore import QEventLoop, QPoint, Qt, QTimer
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication
from volview.ui.application import responsive
from volview.ui.dialogs.series import SeriesPicker
from volview.ui.theme import apply_theme
from volview.ui.views.screens import opengl_renderer, uses_opengl

from volview.ui import Opening, Window

SIDE = 1000
MOUSE_MS = 8  # an ordinary mouse reports 125 times a second
LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
CENTRE = QPoint(SIDE // 2, SIDE // 2)


def wait(condition, signal=None):
    """Sleeps in Qt's loop, as the program does, so that no core is spent on asking."""
    loop, timer = QEventLoop(), QTimer(interval=20)

    def check():
        if condition():
            loop.quit()

    timer.timeout.connect(check)
    timer.start()
    if signal:
        signal.connect(check)
    if not condition():
        loop.exec()
    if signal:
        signal.disconnect(check)


def pause(seconds):
    end = time.perf_counter() + seconds
    wait(lambda: time.perf_counter() > end)


class Heartbeat(QTimer):
    """Notes how long the UI thread goes without serving a timer."""

    def __init__(self):
        super().__init__(interval=4, timerType=Qt.TimerType.PreciseTimer)
        self.timeout.connect(self._beat)
        self._longest, self._last = 0, time.perf_counter()
        self.start()

    def longest_hold(self):
        """Since the last call."""
        longest, self._longest, self._last = self._longest, 0, time.perf_counter()
        return longest

    def _beat(self):
        now = time.perf_counter()
        self._longest, self._last = max(self._longest, now - self._last), now


class Bench:
    def __init__(self, scan, device, settings_file):
        self.scan, self.window = scan, Window(device, settings_file)
        self.view, self.axial = self.window.panes.volume, self.window.panes.slices["axial"]
        for thread in (self.window.file_thread, self.window.render_thread):
            thread.failed.connect(lambda line: (print(line, file=sys.stderr, flush=True), os._exit(1)))
        self.window.show()
        pause(0.3)

    def rest(self):
        for _ in range(2):  # the gallery asks for its thumbnails a moment later
            pause(0.1)
            wait(lambda: self.window.file_thread.is_idle and self.window.render_thread.is_idle)

    def open(self):
        self.window.opener.open(Opening([self.scan]))
        self.rest()
        if picker := self.window.findChild(SeriesPicker):
            picker.accept()
            self.rest()

    def size_the_pane(self):
        ratio = self.view.devicePixelRatioF()
        for _ in range(12):
            width, height = (round((SIDE - side) / ratio) for side in self.view.pixel_size)
            self.window.resize(self.window.width() + width, self.window.height() + height)
            pause(0.05)
        self.window.panes.reset()
        self.rest()

    def answer_time(self, view, act, is_answer):
        started, before = time.perf_counter(), view.shot
        act()
        wait(lambda: view.shot is not before and is_answer(view.shot), view.shown)
        QApplication.processEvents()  # which paints it
        return time.perf_counter() - started

    def is_current(self, shot):
        return shot.scene == self.window.document.scene

    def orbit(self, seconds):
        """Pictures a second, their lowest resolution, and the time from letting go to a sharp one."""
        scales, place, mouse = [], QPoint(CENTRE), QTimer(interval=MOUSE_MS, timerType=Qt.TimerType.PreciseTimer)

        def move():
            place.setX(place.x() + 3)
            QTest.mouseMove(self.view, place)

        def count():
            scales.append(self.view.shot.image.height() / self.view.shot.size[1])

        mouse.timeout.connect(move)
        QTest.mousePress(self.view, LEFT, PLAIN, place)
        mouse.start()
        pause(0.3)
        self.view.shown.connect(count)
        started = time.perf_counter()
        pause(seconds)
        rate = len(scales) / (time.perf_counter() - started)
        mouse.stop()
        self.view.shown.disconnect(count)
        sharp = self.answer_time(
            self.view,
            lambda: QTest.mouseRelease(self.view, LEFT, PLAIN, place),
            lambda shot: self.is_current(shot) and shot.samples > 0,
        )
        self.rest()
        return rate, min(scales, default=0), sharp

    def edit_function(self, number):
        editor = self.window.side.editor
        shift = 0.01 * (number + 1) * (-1) ** number  # never a function that the renderer has kept
        seconds = self.answer_time(self.view, lambda: editor.shift_and_stretch(shift, 0, True), self.is_current)
        self.rest()
        return seconds

    def cut(self, number):
        """From letting go of a lasso to the picture of the committed cut."""
        corner = CENTRE + QPoint(10 * number - 100, -100)
        QTest.mousePress(self.view, LEFT, PLAIN, corner)
        for step in (QPoint(150, 0), QPoint(150, 200), QPoint(0, 200)):
            QTest.mouseMove(self.view, corner + step)
            pause(0.05)
        wait(lambda: self.is_current(self.view.shot), self.view.shown)
        seconds = self.answer_time(
            self.view, lambda: QTest.mouseRelease(self.view, LEFT, PLAIN, corner), self.is_current
        )
        self.rest()
        self.window.document.undo()
        self.rest()
        return seconds

    def step_slice(self, number):
        key = Qt.Key.Key_Up if number % 8 < 4 else Qt.Key.Key_Down
        seconds = self.answer_time(self.axial, lambda: QTest.keyClick(self.axial, key), lambda _: True)
        pause(0.03)
        return seconds


def megabytes():
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def tell(what, figure, aim=""):
    print(f"{what:<44}{figure:<34}{aim}", flush=True)


def milliseconds(times):
    return f"{np.median(times) * 1000:.0f} ms (worst {max(times) * 1000:.0f})"


def measure(bench, repeats, opens):
    heart, document = Heartbeat(), bench.window.document
    bench.open()
    holds = {"the first load": heart.longest_hold()}
    bench.size_the_pane()
    tell("3D pane", "{} x {} pixels".format(*bench.view.pixel_size))
    tell("Shown by", "vispy" if uses_opengl() else "Qt's painter", f"OpenGL: {opengl_renderer()}")

    heart.longest_hold()
    rates, scales, sharp = zip(*(bench.orbit(1.5) for _ in range(repeats)), strict=True)
    tell("Orbiting in shaded", f"{np.median(rates):.0f} pictures/s (worst {min(rates):.0f})", "at least 30")
    tell("Lowest resolution while orbiting", f"{min(scales):.2f}", "at least 0.5")
    tell("Sharp picture after letting go", milliseconds(sharp), "within 300")
    tell("Slice step", milliseconds([bench.step_slice(number) for number in range(8 * repeats)]), "within 16")
    bench.window.side.bring_forward(bench.window.side.editor)
    bench.rest()
    edits = [bench.edit_function(number) for number in range(2 * repeats)]
    tell("First picture after a function edit", milliseconds(edits), "within 100")
    holds["orbits, steps and edits"] = heart.longest_hold()

    bench.window.menus.actions["Scalpel"].trigger()
    cuts = [bench.cut(number) for number in range(1 + repeats)][1:]  # the first compiles the programs
    tell("Scalpel cut shown after letting go", milliseconds(cuts), "within 200")

    document.edit_scene(mode="cinematic")
    wait(lambda: bench.view.shot.samples > 0 and bench.is_current(bench.view.shot))
    steps = [bench.step_slice(number) for number in range(8 * repeats)]
    tell("Slice step while cinematic refines", milliseconds(steps))
    while document.can_undo:
        document.undo()
    bench.rest()
    started = time.process_time()
    heart.stop()
    QTimer.singleShot(1000, (loop := QEventLoop()).quit)
    loop.exec()
    tell("Processor at rest", f"{time.process_time() - started:.1%} of a core", "idle")

    heart.start()
    memory, holds["later loads"] = [], 0
    for _ in range(opens):
        heart.longest_hold()
        bench.open()
        holds["later loads"] = max(holds["later loads"], heart.longest_hold())
        memory += [megabytes()] if sys.platform == "linux" else []
    for during, seconds in holds.items():
        tell(f"UI thread held in {during}", f"{seconds * 1000:.0f} ms", "under 50")
    tell("Memory after each opening, MiB", " ".join(f"{each:.0f}" for each in memory) + "  ", "no growth")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scan", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--opens", type=int, default=10, help="how often the scan is opened again")
    parser.add_argument("--device")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        apply_theme(QApplication([]))
        bench = Bench(options.scan, options.device, Path(folder) / "window.ini")
        with responsive():
            measure(bench, options.repeats, options.opens)
        bench.window.close_without_asking()


if __name__ == "__main__":
    main()
