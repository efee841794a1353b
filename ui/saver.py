"""Saving, exporting and copying: scenes, pictures, movies, meshes and the code that makes them."""

import secrets
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from numpy.typing import NDArray
from qtpy.QtCore import QObject, Signal
from qtpy.QtGui import QImage
from qtpy.QtWidgets import QApplication

from volview.figures.sheets import check_sheet_output
from volview.interaction.pane_figure import PaneFigure
from volview.interaction.recipes import Export, MovieExport, command_for, is_all_from_files, python_for
from volview.interaction.scheduling.worker import Worker
from volview.io.image_files import check_output
from volview.io.label_files import save_labels, scan_under
from volview.progress import Progress
from volview.rendering.picture import Picture
from volview.scene.label_layer import LabelLayer
from volview.scene.markups import Curve
from volview.scene.scene import AnyLayer, Scene

from .dialogs.export import ExportDialog, MovieDialog, PanesDialog
from .dialogs.files import FIGURES, LABELS, MESHES, MOVIES, PICTURES, SCENES, FileDialogs
from .dialogs.mesh import MeshDialog
from .dialogs.questions import ask
from .images import as_image
from .panels.status import Task
from .views.panes import Panes
from .views.slice_view import SliceView
from .views.volume_view import VolumeView

EXPORTING = "Exporting"


class Saver(QObject):
    """The window's commands that write files or fill the clipboard. All of them work in the background.

    Attributes:
        noted: Emitted with a line that says what has been done.
        fell_short: Emitted instead of `noted` for a picture that has less detail than it needs.
    """

    noted = Signal(str)
    fell_short = Signal(str)

    def __init__(self, panes: Panes, files: Worker, task: Task, dialogs: FileDialogs) -> None:
        super().__init__(panes)
        self._panes, view = panes, panes.volume
        self._view, self._document, self._files, self._task, self._dialogs = view, view.document, files, task, dialogs

    @property
    def as_shown(self) -> Export:
        """The picture on the screen: that of the 3D view, or else of the first slice that is shown."""
        view = self._panes.main_view
        if isinstance(view, SliceView) and view.viewport.is_ready:
            return Export(view.viewport.titled_scene, view.viewport.pixel_size, 1)
        return _picture_of(view if isinstance(view, VolumeView) else self._view)

    @property
    def panes_as_shown(self) -> PaneFigure:
        """The figure of all panes that are on the screen."""
        boxes = {pane.view.viewport: pane.geometry() for pane in self._panes.shown}
        return PaneFigure.of({each: (b.x(), b.y(), b.x() + b.width(), b.y() + b.height()) for each, b in boxes.items()})

    def unless_work_is_lost(self, go_on: Callable[[], object]) -> None:
        """Call `go_on`, but if the scene has unsaved changes, first ask whether to save them."""
        if not self._document.is_modified:
            go_on()
            return
        text = "Save the changes to this scene?\n\nA scene keeps the look and the camera. The scan is never changed."
        ask(self._view, "Unsaved changes", text, {"Save": lambda: self.save(go_on), "Discard": go_on})

    @property
    def may_quit(self) -> bool:
        """Whether quitting would lose neither changes nor an export."""
        return not (self._document.is_modified or self._task.is_doing(EXPORTING))

    def ask_to_quit(self, leave: Callable[[], object]) -> None:
        """Ask about a running export and unsaved changes, and call `leave` if the user agrees."""
        if not self._task.is_doing(EXPORTING):
            self.unless_work_is_lost(leave)
            return
        answers = {"Quit anyway": lambda: self.unless_work_is_lost(leave)}
        ask(self._view, "Export under way", "An export is still being written.", answers, is_risky=True)

    def save(self, then: Callable[[], object] | None = None) -> None:
        """Save the scene to its file, or ask for one, and call `then` once it is written."""
        if self._document.path:
            self._write_scene(self._document.path, then)
        else:
            self.save_as(then)

    def save_as(self, then: Callable[[], object] | None = None) -> None:
        """Ask for a file, save the scene to it, and call `then` once it is written."""
        name = self._document.path or Path("scene.json")
        self._dialogs.ask_to_write("Save the scene", SCENES, name, lambda path: self._write_scene(path, then))

    def export(self) -> None:
        """Ask for a size and a file, and export the picture. That of a comparison has all of its panes."""
        if self._panes.is_comparing:
            self.export_panes()
        else:
            self.ask_to_write(self.as_shown)

    def ask_to_write(self, shown: Export) -> None:
        """Ask for a size and a file, and export a picture that is `shown`."""

        def choose_name(export: Export) -> None:
            name = Path("picture.png")
            self._dialogs.ask_to_write("Export the picture", PICTURES, name, lambda path: self.write(export, path))

        dialog = ExportDialog(shown, self._view.window())
        dialog.chosen.connect(choose_name)
        dialog.open()

    def write(self, export: Export, path: Path) -> None:
        """Render a picture and write it to a file."""

        def work(progress: Progress) -> bool:
            check_output(path, export.bits)
            picture = self._render(export, progress)
            picture.save(path, export.bits)
            return picture.is_sharp

        self._export(self._view.render_thread, path, work)

    def export_panes(self) -> None:
        """Ask for a size and a file, and export the panes as one figure."""

        def choose_name(figure: PaneFigure) -> None:
            self._dialogs.ask_to_write(
                "Export the panes", FIGURES, Path("figure.png"), partial(self.write_panes, figure)
            )

        dialog = PanesDialog(self.panes_as_shown, self._view.window())
        dialog.chosen.connect(choose_name)
        dialog.open()

    def write_panes(self, panes: PaneFigure, path: Path) -> None:
        """Render a figure of panes and write it to a file."""

        def work(progress: Progress) -> bool:
            check_sheet_output(path)
            check_output(path, size=panes.size)
            figure, is_sharp = panes.render(self._view.render_thread.renderer, progress)
            figure.save(path)
            return is_sharp

        self._export(self._view.render_thread, path, work)

    def export_movie(self) -> None:
        """Ask for a motion, a size and a file, and export a movie of the 3D view."""

        def choose_name(movie: MovieExport) -> None:
            kinds, name = (MOVIES, "movie.mp4") if find_spec("av") else (MOVIES[1:], "movie.webp")
            self._dialogs.ask_to_write("Export the movie", kinds, Path(name), partial(self.write_movie, movie))

        selected = self._document.state.selected_markup
        dialog = MovieDialog(
            _picture_of(self._view), selected if isinstance(selected, Curve) else None, self._view.window()
        )
        dialog.chosen.connect(choose_name)
        dialog.open()

    def write_movie(self, movie: MovieExport, path: Path) -> None:
        """Render a movie and write it to a file. The sides of an MP4 are rounded up to even numbers, as it needs."""
        picture, thread, is_mp4 = movie.picture, self._view.render_thread, path.suffix.lower() == ".mp4"
        width, height = (side + side % 2 * is_mp4 for side in picture.size)

        def work(progress: Progress) -> bool:
            from volview import fly_through, save_movie, turntable
            from volview.movies.sequence import DEFAULT_FPS

            frames = round(movie.seconds * DEFAULT_FPS)
            if movie.curve:
                scenes = fly_through(picture.scene, movie.curve, frames, keeps_look=movie.keeps_look)
            else:
                scenes = turntable(picture.scene, frames, aspect=width / height)
            save_movie(scenes, path, (width, height), picture.samples, device=thread.device, progress=progress)
            return True

        self._export(thread, path, work)

    def export_mesh(self) -> None:
        """Ask for options and a file, and export a mesh of the active layer."""
        layer = self._document.layer

        def choose_name(options: dict[str, Any]) -> None:
            write = partial(self.write_mesh, layer, **options)
            self._dialogs.ask_to_write("Export the mesh", MESHES, Path("mesh.stl"), write)

        dialog = MeshDialog(layer, self._document.facts.of(layer).values, self._view.window())
        dialog.chosen.connect(choose_name)
        dialog.open()

    def write_mesh(self, layer: AnyLayer, path: Path, **options: Any) -> None:
        """Write a layer's mesh to a file. `options` are those of `mesh_of`."""

        def work(progress: Progress) -> bool:
            from volview.meshes import mesh_of

            mesh_of(layer, **options, progress=progress).save(path)
            return True

        self._export(self._files, path, work)

    @property
    def labels(self) -> LabelLayer | None:
        """The layer that `export_labels` saves: the active one if it holds labels, or else the last that does."""
        layers = (self._document.layer, *self._document.scene.layers[::-1]) if self._document.is_open else ()
        return next((each for each in layers if isinstance(each, LabelLayer)), None)

    def export_labels(self) -> None:
        """Ask for a file, and save a layer of labels on the grid of its scan."""
        layer, scene = self.labels, self._document.scene
        assert layer

        def write(path: Path, _: Progress) -> bool:
            save_labels(layer, path, scan_under(layer, scene))
            return True

        def export(path: Path) -> None:
            self._export(self._files, path, partial(write, path))

        self._dialogs.ask_to_write("Export the labels", LABELS, Path("labels.seg.nrrd"), export)

    def copy_picture(self) -> None:
        """Put the picture on the clipboard. That of a comparison has all of its panes."""
        if self._panes.is_comparing:
            self.copy_panes()
            return
        export = self.as_shown

        def draw(progress: Progress) -> tuple[NDArray[np.uint8], bool]:
            picture = self._render(export, progress)
            return picture.pixels, picture.is_sharp

        self._copy_pixels(draw)

    def copy_panes(self) -> None:
        """Put the panes on the clipboard, as one figure."""
        panes = self.panes_as_shown

        def draw(progress: Progress) -> tuple[NDArray[np.uint8], bool]:
            figure, is_sharp = panes.render(self._view.render_thread.renderer, progress)
            return figure.pixels, is_sharp

        self._copy_pixels(draw)

    def copy_command(self) -> None:
        """Put the command that renders the picture on the clipboard."""
        export = self.as_shown
        self._with_file(export.scene, lambda path: self._copy(command_for(export, path), "command"))

    def copy_python(self) -> None:
        """Put a script that renders the picture on the clipboard."""
        export = self.as_shown
        if is_all_from_files(export.scene):
            self._copy(python_for(export), "Python code")
        else:
            self._with_file(export.scene, lambda path: self._copy(python_for(export, path), "Python code"))

    def _copy_pixels(self, draw: Callable[[Progress], tuple[NDArray[np.uint8], bool]]) -> None:
        """Copy the pixels that `draw` returns with whether they have full detail."""

        def work(progress: Progress) -> tuple[QImage, bool]:
            pixels, is_sharp = draw(progress)
            return as_image(pixels, QImage.Format.Format_ARGB32), is_sharp

        def copy(image: QImage, is_sharp: bool) -> None:
            QApplication.clipboard().setImage(image)
            self._tell(f"Copied the picture, {image.width()} by {image.height()} pixels", is_sharp)

        self._task.run("Copying", self._view.render_thread, "clipboard", work, lambda made: copy(*made))

    def _render(self, export: Export, progress: Progress) -> Picture:
        return self._view.render_thread.renderer.render(export.scene, export.size, export.samples, progress=progress)

    def _export(self, worker: Worker, path: Path, work: Callable[[Progress], bool]) -> None:
        """Run `work`, which writes `path` and returns whether its result has full detail."""
        check = self._document.output_check()  # of the whole scene, as a slice or a mesh shows only a part

        def checked(progress: Progress) -> bool:
            check(path)
            return work(progress)

        self._task.run(EXPORTING, worker, path, checked, partial(self._tell, f"Exported {path.name}"))

    def _tell(self, text: str, is_sharp: bool) -> None:
        (self.noted if is_sharp else self.fell_short).emit(text)

    def _copy(self, text: str, what: str) -> None:
        QApplication.clipboard().setText(text)
        self.noted.emit(f"Copied the {what} that makes this picture")

    def _with_file(self, scene: Scene, use: Callable[[Path], None]) -> None:
        """Call `use` with a file that holds `scene`: the user's if it is up to date, and otherwise a new snapshot."""
        if self._document.path and not self._document.is_modified and scene is self._document.scene:
            use(self._document.path)
            return
        path = platformdirs.user_data_path("volview") / "scenes" / f"{secrets.token_hex(5)}.json"
        self._task.run("Saving", self._files, path, lambda _: scene.save(path), lambda _: use(path))

    def _write_scene(self, path: Path, then: Callable[[], object] | None) -> None:
        scene, opened = self._document.scene_to_save, self._document.openings

        def written(_: None) -> None:
            if self._document.openings == opened:
                self._document.mark_saved(scene, path)
            self.noted.emit(f"Saved {path.name}")
            if then:
                then()

        self._task.run("Saving", self._files, path, lambda _: scene.save(path), written)


def _picture_of(view: VolumeView) -> Export:
    viewport = view.viewport
    return Export(viewport.scene, viewport.pixel_size, viewport.quality.samples(viewport.scene))
