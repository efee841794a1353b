"""The still picture that a saved notebook keeps of a view."""

import base64
import secrets
from functools import partial

import numpy as np
from IPython.display import display, update_display

from volview.interaction.event_loop import Timer
from volview.interaction.scheduling.worker import Priority
from volview.io.image_files import over_white
from volview.modes import MODES
from volview.progress import Progress, unwatched
from volview.rendering.renderer import Renderer
from volview.scene.scene import Scene
from volview.web.packets import data_url, lossy
from volview.web.viewer import Viewer

SIZE = 576, 640
REST_SECONDS = 1.0  # after the last change, before the picture is renewed
PATHS_SECONDS = 0.5


class Still:
    """An ordinary output beside the widget, which follows the scene. Notebooks do not save what a widget shows.

    Attributes:
        name: The output's display ID, and its CSS class.
    """

    def __init__(self, viewer: Viewer) -> None:
        self.name = f"volview-still-{secrets.token_hex(8)}"
        self._document, self._thread = viewer.document, viewer.render_thread
        self._drawn: Scene | None = None
        self._timer = Timer(self._thread.loop, REST_SECONDS, self._renew)
        self._document.changed.connect(self._follow)

    def display(self, scene: Scene) -> None:
        """Show a picture of the scene in the running cell. It is rendered at once, as no browser may be there."""
        self._drawn = scene.replace(crosshair=None)
        display(self._output(Renderer(self._thread.device), scene, unwatched), raw=True, display_id=self.name)

    def close(self) -> None:
        """Stop following the scene, after one last picture if that is due."""
        self._timer.stop()
        self._document.changed.disconnect(self._follow)
        self._thread.cancel(self)
        if self._drawn not in (None, scene := self._document.scene):
            self._update(scene, self._output(Renderer(self._thread.device), scene, unwatched))

    def _follow(self, is_final: bool) -> None:
        self._thread.cancel(self)
        self._timer.start() if is_final else self._timer.stop()

    def _renew(self) -> None:
        if self._drawn not in (None, scene := self._document.scene):
            thread = self._thread
            thread.submit(
                self,
                lambda progress: self._output(thread.renderer, scene, progress),
                partial(self._update, scene),
                Priority.THUMBNAIL,
            )

    def _update(self, scene: Scene, output: dict[str, str]) -> None:
        self._drawn = scene
        update_display(output, raw=True, display_id=self.name)

    def _output(self, renderer: Renderer, scene: Scene, progress: Progress) -> dict[str, str]:
        seconds = PATHS_SECONDS if MODES[scene.mode].is_monte_carlo else None
        pixels = renderer.render(scene, SIZE, seconds=seconds, progress=progress, coarse=True).pixels
        jpeg = lossy(np.asarray(over_white(pixels).convert("RGBA")), 90)
        return {
            "text/html": f'<img class="{self.name}" alt="A still picture of a volview scene" src="{data_url(jpeg)}">',
            "image/jpeg": base64.b64encode(jpeg).decode(),
            "text/plain": "A still picture of a volview scene",
        }
