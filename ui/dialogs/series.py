"""Choosing among the volumes of a folder, each shown by its middle slice."""

from qtpy.QtCore import QSize, Qt, Signal
from qtpy.QtGui import QImage, QPixmap
from qtpy.QtWidgets import QDialog, QDialogButtonBox, QListWidget, QListWidgetItem, QVBoxLayout, QWidget

from volview.choices import SlicePlane
from volview.errors import Cancelled, VolviewError
from volview.fitting.slices import sliced
from volview.interaction.overlay import DISABLED
from volview.interaction.scheduling.worker import Priority, RenderThread, Worker
from volview.io.opening import scene_of
from volview.progress import Progress
from volview.readers.loading import choose
from volview.readers.source import Source
from volview.scene.scene import Scene

from ..controls import label
from ..images import as_image, untinted
from ..theme import GAP, icon

SIDE = 80
_ACROSS: tuple[SlicePlane, ...] = ("sagittal", "coronal", "axial")


class SeriesPicker(QDialog):
    """The dialog that lists volumes, and emits `chosen` with one of them."""

    chosen = Signal(object)  # a Source

    def __init__(self, sources: list[Source], files: Worker, thread: RenderThread, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Choose a volume")
        self._sources, self._files, self._thread = sources, files, thread
        self.list = QListWidget()
        self.list.setIconSize(QSize(SIDE, SIDE))
        self.list.setSpacing(2)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        waiting = untinted(icon("image-outline", DISABLED).pixmap(SIDE))
        for source in sources:
            self.list.addItem(QListWidgetItem(waiting, _described(source)))
        self.list.setCurrentRow(sources.index(choose(sources)))

        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Open | QDialogButtonBox.StandardButton.Cancel)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(*[2 * GAP] * 4)
        layout.setSpacing(GAP)
        for widget in (label(f"There are {len(sources)} volumes here. Which one should be shown?"), self.list, buttons):
            layout.addWidget(widget)
        self.resize(540, min(len(sources), 5) * (SIDE + GAP) + 130)
        self.list.itemDoubleClicked.connect(self.accept)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.finished.connect(self._close)
        self._load(0)

    def _close(self, result: int) -> None:
        self._files.cancel(self)
        self._thread.cancel(self)
        self.deleteLater()
        if result == QDialog.DialogCode.Accepted:
            self.chosen.emit(self._sources[self.list.currentRow()])

    def _load(self, number: int) -> None:
        """Load the thumbnail of one volume and then of the next, so that only one is in memory."""
        if number < len(self._sources):
            source = self._sources[number]
            self._files.submit(
                self, lambda progress: _middle_slice(source, progress), lambda scene: self._render(number, scene)
            )

    def _render(self, number: int, scene: Scene | str) -> None:
        item, side = self.list.item(number), round(SIDE * self.devicePixelRatioF())
        if isinstance(scene, str):
            item.setText(f"{item.text()}\nCannot be read: {scene}")
            self._load(number + 1)
            return

        def render(progress: Progress) -> QImage:
            picture = self._thread.renderer.render(scene, (side, side), progress=progress, coarse=True)
            return as_image(picture.pixels, QImage.Format.Format_RGB32)

        self._thread.submit(
            self,
            render,
            lambda image: item.setIcon(untinted(QPixmap.fromImage(image))),
            Priority.PREVIEW,
            end=lambda: self._load(number + 1),
        )


def _described(source: Source) -> str:
    facts = [" x ".join(map(str, source.shape)) + " voxels"] if source.shape else []
    facts += [f"{source.frames} frames"] if source.frames > 1 else []
    return f"{source.name}\n{', '.join(facts)}".strip()


def _middle_slice(source: Source, progress: Progress) -> Scene | str:
    """Return a slice in the plane nearest to that of the file's own, or the reason why the file cannot be read."""
    try:
        volume = source.read(progress)
        return sliced(scene_of(volume), _ACROSS[abs(volume.about.upright_axes @ volume.affine[:3, 2]).argmax()])
    except Cancelled:
        raise
    except VolviewError as error:
        return str(error).rpartition(": ")[2]
