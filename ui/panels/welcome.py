"""The page that an empty window shows."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QGridLayout, QPushButton, QVBoxLayout, QWidget

from volview.interaction.overlay import ACCENT
from volview.sample_data import SAMPLES

from ..controls import label, row
from ..theme import GAP, icon

COLUMNS = 3
_TITLES = {"head": "Head CT", "head-cinematic": "Head CT, cinematic", "face": "Head CT, skin", "pet": "PET"}


def sample_title(name: str) -> str:
    """Return the title under which a sample is offered."""
    return _TITLES.get(name, name.replace("-", " ").capitalize())


class Welcome(QWidget):
    """The page with buttons that open a file, a folder or a sample."""

    def __init__(
        self, open_file: Callable[[], object], open_folder: Callable[[], object], open_path: Callable[[Path], object]
    ) -> None:
        super().__init__()
        emblem = label()
        emblem.setPixmap(icon("cube-scan", ACCENT).pixmap(72))
        file, folder = _button("Open a file…", open_file), _button("Open a folder…", open_folder)
        file.setIcon(icon("file-eye-outline"))
        folder.setIcon(icon("folder-open-outline"))
        self.samples = {name: _button(sample_title(name), partial(open_path, path)) for name, path in SAMPLES.items()}
        grid = QGridLayout()
        for number, button in enumerate(self.samples.values()):
            grid.addWidget(button, *divmod(number, COLUMNS))
            grid.setColumnMinimumWidth(number % COLUMNS, 150)

        column, centred = QVBoxLayout(), Qt.AlignmentFlag.AlignHCenter
        column.setSpacing(GAP)
        column.addWidget(emblem, 0, centred)
        column.addWidget(label("Drop a scan here", "title"), 0, centred)
        column.addWidget(
            label("A DICOM folder, NIfTI, NRRD, TIFF, OME-Zarr, HDF5, NetCDF, VTK, VDB or a saved scene", "quiet"),
            0,
            centred,
        )
        column.addSpacing(2 * GAP)
        column.addLayout(row(file, folder))
        column.addSpacing(4 * GAP)
        column.addWidget(label("Or try a generated sample", "quiet"), 0, centred)
        column.addLayout(grid)
        QGridLayout(self).addLayout(column, 0, 0, Qt.AlignmentFlag.AlignCenter)


def _button(text: str, act: Callable[[], object]) -> QPushButton:
    button = QPushButton(text)
    button.setMinimumHeight(34)
    button.clicked.connect(lambda: act())
    return button
