"""Choosing the size and quality of an exported picture, figure of the panes, or movie."""

from dataclasses import replace

from qtpy.QtCore import QSignalBlocker, Signal
from qtpy.QtWidgets import QCheckBox, QLayout, QSpinBox, QWidget

from volview.interaction.pane_figure import PaneFigure
from volview.interaction.recipes import Export, MovieExport
from volview.modes import MODES
from volview.rendering.renderer import MAX_SIDE
from volview.rendering.stopping import MAX_SAMPLES
from volview.scene.markups import Curve

from ..controls import Choice, label, row
from .form import FormDialog

PRINT_DPI = 300
MOVIE_SECONDS, LONGEST_MOVIE = 6, 3600


class _SizeDialog(FormDialog):
    """A dialog for a size and a number of samples. It starts from the `shown` size, some `times` as large."""

    chosen = Signal(object)

    def __init__(self, shown: tuple[int, int], times: int, samples: int, parent: QWidget) -> None:
        super().__init__(parent)
        self.columns, self.rows = (_count(min(times * side, MAX_SIDE), MAX_SIDE, " px") for side in shown)
        self.samples = _count(samples, MAX_SAMPLES, "")
        self.samples.setToolTip("More samples give smoother edges and less noise, and take longer")
        self.same_shape = QCheckBox("Keep the shape of the view")
        self.same_shape.setChecked(True)
        self._in_print = label(role="quiet")
        aspect = shown[0] / shown[1]
        self.columns.valueChanged.connect(lambda width: self._resized(self.rows, width / aspect))
        self.rows.valueChanged.connect(lambda height: self._resized(self.columns, height * aspect))
        self.same_shape.toggled.connect(lambda _: self._resized(self.rows, self.columns.value() / aspect))
        self._resized(self.rows, self.columns.value() / aspect)

    @property
    def _size(self) -> tuple[int, int]:
        return self.columns.value(), self.rows.value()

    def _size_rows(self, *, is_for_print: bool = True) -> list[tuple[str, QWidget | QLayout]]:
        return [
            ("Width, height", row(self.columns, self.rows)),
            *[("", self._in_print)] * is_for_print,
            ("", self.same_shape),
            ("Samples a pixel", self.samples),
        ]

    def _resized(self, other: QSpinBox, fitting: float) -> None:
        if self.same_shape.isChecked():
            with QSignalBlocker(other):
                other.setValue(round(fitting))
        width, height = (side / PRINT_DPI * 2.54 for side in self._size)
        self._in_print.setText(f"{width:.1f} by {height:.1f} cm at {PRINT_DPI} dpi")


class ExportDialog(_SizeDialog):
    """The dialog for a picture, which starts from `shown` at twice its size. `chosen` gives an `Export`."""

    def __init__(self, shown: Export, parent: QWidget) -> None:
        super().__init__(shown.size, 2, shown.samples, parent)
        self._shown = shown
        self.transparent = QCheckBox("Transparent background")
        self.transparent.setChecked(shown.scene.background_in_use()[3] == 0)
        self.transparent.setToolTip("JPEG has no transparency, and gets white")
        self.deep = QCheckBox("16 bits a channel (PNG and TIFF)")
        self.lay_out("Export a picture", "Export…", *self._size_rows(), ("", self.transparent), ("", self.deep))
        self.accepted.connect(self._report)

    def _report(self) -> None:
        *color, alpha = self._shown.scene.background_in_use()
        scene = self._shown.scene.replace(background=(*color, 0 if self.transparent.isChecked() else alpha or 1))
        self.chosen.emit(Export(scene, self._size, self.samples.value(), 16 if self.deep.isChecked() else 8))


class PanesDialog(_SizeDialog):
    """The dialog for a figure of the panes, which starts from `shown` at twice its size. `chosen` gives another."""

    def __init__(self, shown: PaneFigure, parent: QWidget) -> None:
        super().__init__(shown.size, 2, shown.samples, parent)
        self._shown = shown
        self.crosshair = QCheckBox("Crosshair")
        self.crosshair.setChecked(shown.shows_crosshair)
        self.samples.setEnabled(not all(MODES[pane.scene.mode].is_slice for pane in shown.panes))
        self.lay_out("Export the panes", "Export…", *self._size_rows(), ("", self.crosshair))
        self.accepted.connect(self._report)

    def _report(self) -> None:
        shows = self.crosshair.isChecked()
        self.chosen.emit(replace(self._shown, size=self._size, samples=self.samples.value(), shows_crosshair=shows))


class MovieDialog(_SizeDialog):
    """The dialog for a movie of the `shown` 3D view, which may fly along a `curve`. `chosen` gives a `MovieExport`."""

    def __init__(self, shown: Export, curve: Curve | None, parent: QWidget) -> None:
        super().__init__(shown.size, 1, shown.samples, parent)
        self._shown = shown
        flights = {
            "Fly along the curve, as an endoscope": (curve, False),
            "Fly along it, with this look": (curve, True),
        }
        self.motion = Choice({"Turntable": (None, False)} | (flights if curve else {}), "How the camera moves")
        self.motion.setCurrentIndex(0)
        self.seconds = _count(MOVIE_SECONDS, LONGEST_MOVIE, " s")
        hint = [] if curve else [("", label("To fly along a curve, first select it in the Measure tab.", "quiet"))]
        sizes = self._size_rows(is_for_print=False)
        self.lay_out("Export a movie", "Export…", ("Motion", self.motion), *hint, ("Length", self.seconds), *sizes)
        self.accepted.connect(self._report)

    def _report(self) -> None:
        picture = Export(self._shown.scene, self._size, self.samples.value())
        self.chosen.emit(MovieExport(picture, self.seconds.value(), *self.motion.value))


def _count(value: int, most: int, suffix: str) -> QSpinBox:
    box = QSpinBox()
    box.setRange(1, most)
    box.setValue(value)
    box.setSuffix(suffix)
    return box
