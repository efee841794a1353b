"""Saving a served scene. The server chooses the file, as a browser may name none."""

import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import platformdirs

from volview.web.viewer import Viewer


class Saver:
    """The writer of one viewer's scene.

    Args:
        viewer: Whose scene is written.
        path: The scene's own file. Without one, the first save makes a new file in the working folder.
    """

    def __init__(self, viewer: Viewer, path: Path | None) -> None:
        self._viewer, self._path = viewer, path

    def save(self) -> None:
        """Write the scene in the background, and print where to."""
        document, scene = self._viewer.document, self._viewer.document.scene_to_save
        path = self._path = self._path or _new_file(Path.cwd(), "scene")

        def written(_: None) -> None:
            document.mark_saved(scene, path)
            self._viewer.tell("The scene is saved on the server. Its terminal says where.")
            _report(f"Saved {path}")

        self._viewer.worker.submit(self, lambda _: scene.save(path), written)

    def rescue(self) -> None:
        """Write unsaved changes to a new file among the user's own data, as nobody can be asked."""
        if (document := self._viewer.document).is_modified:
            folder = platformdirs.user_state_path("volview") / "unsaved"
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            document.scene_to_save.save(path := _new_file(folder, time.strftime("%Y-%m-%d-%H%M%S")))
            _report(f"The changes that were not saved are in {path}")


def _new_file(folder: Path, stem: str) -> Path:
    names = (f"{stem}-{number}.json" if number > 1 else f"{stem}.json" for number in count(1))
    return next(folder / name for name in names if not (folder / name).exists())


def _report(line: str) -> None:
    with suppress(OSError):  # the terminal is gone after a hang-up
        print(line, flush=True)
