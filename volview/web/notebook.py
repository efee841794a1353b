"""The viewer as the output of a notebook's cell. It speaks over the kernel's own channel, and opens no port."""

import asyncio
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TypeVar

from volview.errors import VolviewError
from volview.interaction.live import in_live_mode
from volview.interaction.scheduling.worker import in_one_line
from volview.interaction.state import first_state
from volview.opencl.devices import choose_device
from volview.scene.scene import Scene

if TYPE_CHECKING:
    from volview.web.viewer import Viewer

Result = TypeVar("Result")
Listener = TypeVar("Listener", bound=Callable[[Scene], object])


class View:
    """A live view in a notebook, as `view` returns it. It appears as the last value of a cell, or by `display`.

    It renders on threads of its own, so it keeps no cell waiting. The saved notebook keeps a still picture.
    """

    def __init__(self, scene: Scene, device: str | int | None = None, *, has_chosen_mode: bool = True) -> None:
        try:
            from volview.web.widget import Widget
        except ModuleNotFoundError as error:
            raise VolviewError(
                "a view in a notebook needs anywidget: pip install '.[notebook]' in volview's folder"
            ) from error
        from volview.web.still import Still
        from volview.web.viewer import FIRST_ASPECT, Viewer

        choose_device(device)  # so that a mistake raises in the cell
        state = first_state(scene if has_chosen_mode else in_live_mode(scene, device), FIRST_ASPECT)
        self._viewer: Viewer | None = (viewer := _on_loop(partial(Viewer, state, device)))
        self._still = _on_loop(partial(Still, viewer))
        self._widget = Widget(viewer, _loop(), self._still.name, owner=self)
        self._scene, self._heard = viewer.document.scene_to_save, viewer.document.scene_to_save
        self._listeners: list[Callable[[Scene], object]] = []
        self._caller = ThreadPoolExecutor(1, "volview callbacks")
        _on_loop(partial(viewer.document.changed.connect, self._follow))

    @property
    def scene(self) -> Scene:
        """The scene after the last drag or edit, with its crosshair. Setting it can be undone in the view."""
        return self._scene

    @scene.setter
    def scene(self, scene: Scene) -> None:
        from volview.web.viewer import FIRST_ASPECT

        if not isinstance(scene, Scene):
            raise VolviewError(f"a view's scene must be a Scene, not {type(scene).__name__}; `vv.scene_of` makes one")
        document, state = self._open().document, first_state(scene, FIRST_ASPECT, annotate=False)
        _on_loop(partial(document.show, state, keeps_crosshair=not (scene.crosshair or scene.slice_planes)))

    def on_change(self, callback: Listener) -> Listener:
        """Have `callback` called with the new `scene` after each change, and return it, so that this can decorate.

        Calls come in order on a thread of their own. While one takes long, only the newest scene waits for the next.
        """
        self._listeners.append(callback)
        return callback

    def close(self) -> None:
        """End the view and free its memory. Its still picture takes its place, and `scene` can still be read."""
        if viewer := self._viewer:
            self._viewer = None
            self._widget.close()
            _on_loop(self._still.close)
            _on_loop(viewer.close)
            self._caller.shutdown(wait=False)

    def _ipython_display_(self) -> None:
        from IPython.display import display

        if self._viewer:
            display(self._widget)
        self._still.display(self._scene)

    def _open(self) -> "Viewer":
        if self._viewer is None:
            raise VolviewError("this view has been closed")
        return self._viewer

    def _follow(self, is_final: bool) -> None:
        if is_final and self._viewer and (scene := self._viewer.document.scene_to_save) != self._scene:
            self._scene = scene
            if self._listeners:
                self._caller.submit(self._call_listeners, self._viewer)
            else:
                self._heard = scene

    def _call_listeners(self, viewer: "Viewer") -> None:
        if (scene := self._scene) is self._heard:
            return
        self._heard = scene
        for listener in self._listeners:
            try:
                listener(scene)
            except Exception as error:
                _loop().call_soon_threadsafe(viewer.tell, f"a callback failed: {in_one_line(error)}", True)


def is_in_notebook() -> bool:
    """Return whether this process is the kernel of a notebook. Spyder's console has one too, but shows no widgets."""
    shell: Any = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel") and not type(shell).__module__.startswith("spyder")


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """Return the loop of all views. The kernel's own would stop while a cell runs."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="volview views", daemon=True).start()
    return loop


def _on_loop(work: Callable[[], Result]) -> Result:
    async def run() -> Result:
        return work()

    return asyncio.run_coroutine_threadsafe(run(), _loop()).result()
