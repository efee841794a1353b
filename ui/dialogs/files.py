"""Asking for files, starting where the user last was."""

from collections.abc import Callable
from pathlib import Path

from qtpy.QtWidgets import QDialogButtonBox, QFileDialog, QLineEdit, QWidget

from volview.readers.formats import DICOM_SUFFIXES, OBJECT_READERS, READERS, ZARR_FILES

from ..settings import Settings

SCENES = ["Scene (*.json)"]
FIGURES = ["PNG (*.png)", "TIFF (*.tif *.tiff)", "JPEG (*.jpg *.jpeg)", "WebP (*.webp)"]
PICTURES = [*FIGURES, "OpenEXR (*.exr)"]
MOVIES = [
    "MP4 (*.mp4)",
    "WebP (*.webp)",
    "GIF (*.gif)",
    "A page to turn by dragging (*.html)",
    "A PNG for each frame (*.png)",
]
MESHES = ["STL (*.stl)", "PLY (*.ply)", "glTF (*.glb)"]
LABELS = ["Slicer segmentation (*.seg.nrrd)", "NIfTI (*.nii.gz)"]
PANORAMAS = ["Radiance panoramas (*.hdr *.pic)", "All files (*)"]
LABEL_TABLES = ["Label tables (*.ctbl *.txt *.csv *.tsv *.label *.lut)", "All files (*)"]
TRANSFORMS = ["Transforms (*.tfm *.mat *.txt *.h5)", "All files (*)"]
_VOLUMES = " ".join(f"*{suffix}" for suffix in (*DICOM_SUFFIXES, *READERS, ".zip"))
_OBJECTS = " ".join(f"*{suffix}" for suffix in (*OBJECT_READERS, ".pial", ".white", ".inflated"))
# DICOM files often have no suffix, so all files come first.
_OPENABLE = [
    "All files (*)",
    f"Volumes ({_VOLUMES} {ZARR_FILES[0]})",
    f"Meshes, tracts and points ({_OBJECTS})",
    *SCENES,
]


class FileDialogs:
    """The window's file dialogs. Each opens in the folder last used, and calls `use` unless it is cancelled."""

    def __init__(self, window: QWidget, settings: Settings) -> None:
        self._window, self._settings = window, settings

    def ask_for_files(self, use: Callable[..., object], title: str = "Open a scan or a scene") -> None:
        """Ask for scans or a scene, and call `use` with their paths."""
        dialog = self._dialog(title, _OPENABLE, use)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
        dialog.setOption(QFileDialog.Option.HideNameFilterDetails)

        def entered() -> None:
            """Take a Zarr folder that has been entered as the answer, as to the user it is one file."""
            if dialog.isVisible() and (folder := Path(dialog.directory().path())).suffix.lower() == ".zarr":
                dialog.reject()
                self._answer(use, folder)

        dialog.directoryEntered.connect(entered)
        dialog.open()
        # Qt's own dialog enters a folder without that signal if it is typed, or chosen with the button.
        for buttons in dialog.findChildren(QDialogButtonBox):
            buttons.accepted.connect(entered)
        for field in dialog.findChildren(QLineEdit):
            field.returnPressed.connect(entered)

    def ask_for_file(self, title: str, kinds: list[str], use: Callable[[Path], object]) -> None:
        """Ask for one existing file. `kinds` are Qt's name filters."""
        dialog = self._dialog(title, kinds, use)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.open()

    def ask_for_folder(self, use: Callable[[Path], object], title: str = "Open a folder") -> None:
        """Ask for an existing folder."""
        dialog = self._dialog(title, [], use)
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        dialog.setOption(QFileDialog.Option.ShowDirsOnly)
        dialog.open()

    def ask_to_write(self, title: str, kinds: list[str], name: Path, use: Callable[[Path], object]) -> None:
        """Ask for a file to write, and suggest `name`. `kinds` are Qt's name filters."""
        dialog = self._dialog(title, kinds, use)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(_suffix_of(kinds[0]))
        dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(_suffix_of(kind)))
        dialog.selectFile(str(name))
        dialog.open()

    def _dialog(self, title: str, kinds: list[str], use: Callable[..., object]) -> QFileDialog:
        dialog = QFileDialog(self._window, title, self._settings.text("folder"))
        dialog.setNameFilters(kinds)
        dialog.accepted.connect(lambda: self._answer(use, *map(Path, dialog.selectedFiles())))
        dialog.finished.connect(dialog.deleteLater)
        return dialog

    def _answer(self, use: Callable[..., object], *paths: Path) -> None:
        folder = paths[0].parent
        self._settings.keep({"folder": str(folder.parent if paths[0].name in ZARR_FILES else folder)})
        use(*paths)


def _suffix_of(kind: str) -> str:
    return kind.split("*")[1].strip(" )")
