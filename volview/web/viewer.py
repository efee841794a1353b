"""A document with its threads, which any number of pages show."""

import asyncio
import gc
from collections.abc import Callable

from volview.interaction.document import Document
from volview.interaction.measures.live import Measures
from volview.interaction.scheduling.worker import RenderThread, Worker
from volview.interaction.state import State
from volview.volume.about import DamageNote
from volview.web.page import Page, Send

FIRST_ASPECT = 0.9  # for which a scene is framed, before any browser has given a size
MOST_PAGES = 8


class Viewer:
    """The document of a notebook's view or of a server. It is made and used on the thread of a running asyncio loop.

    Args:
        state: What it opens with.
        device: The OpenCL device, as `Renderer` takes it.
        shown: Returns what may be sent of a text that can hold a file's name.

    Attributes:
        save: What a page's Save button does. Without it, there is no such button.
        worker: The thread for work that reads voxels but renders nothing.
        pages: The places in which it is shown.
    """

    def __init__(self, state: State, device: str | int | None, shown: Callable[[str], str] = str) -> None:
        loop = asyncio.get_running_loop()
        self.document, self.shown = Document(), shown
        self.save: Callable[[], object] | None = None
        self.render_thread, self.worker = RenderThread(loop, device), Worker(loop)
        self.pages: list[Page] = []
        self._measures = Measures(self.document, self.worker)  # writes the numbers beside regions
        for source in (self.document, self.render_thread, self.worker):
            source.failed.connect(self._tell_error)
        self.document.open(state)
        self.render_thread.prepare()

    def open_page(self, send: Send) -> Page:
        """Return a new page, whose packets go to `send`."""
        gc.collect()  # closed pages hold pictures in cycles, and Python's collector does not count bytes
        self.pages.append(page := Page(self, send))
        for layer in self.document.scene.layers:
            for note in layer.volume.about.notes:
                page.tell(note, is_error=isinstance(note, DamageNote))
        return page

    def close_page(self, page: Page) -> None:
        """End a page's work, unless that has been done."""
        if page in self.pages:
            self.pages.remove(page)
            page.close()

    def tell(self, text: str, is_error: bool = False) -> None:
        """Show a line on every page."""
        for page in self.pages:
            page.tell(text, is_error)

    def close(self) -> None:
        """Close every page, end the threads, and let go of the scene and of its memory on the device."""
        for page in [*self.pages]:
            self.close_page(page)
        for thread in (self.render_thread, self.worker):
            thread.stop()
        vars(self.render_thread).pop("renderer", None)
        self.document.open(None)

    def _tell_error(self, text: str) -> None:
        self.tell(text, is_error=True)
