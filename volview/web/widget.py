"""Carrying a viewer's pages over a Jupyter widget's channel."""

import asyncio
from contextlib import suppress
from functools import partial

import anywidget
import traitlets

from volview.errors import VolviewError
from volview.web.assets import asset, script
from volview.web.messages import parse
from volview.web.page import Page
from volview.web.viewer import MOST_PAGES, Viewer


class Widget(anywidget.AnyWidget):
    """The widget of one view. Each output that shows it is a page, which the browser names with a random word.

    Args:
        viewer: What is shown.
        loop: The loop on which the viewer is used.
        still: The CSS class of the still picture, which is hidden while the widget is shown.
        owner: What must live as long as the widget does.
    """

    _esm = script("widget.js")
    _css = asset("viewer.css")
    still = traitlets.Unicode().tag(sync=True)

    def __init__(self, viewer: Viewer, loop: asyncio.AbstractEventLoop, still: str, owner: object) -> None:
        super().__init__(still=still)
        self._viewer, self._owner = viewer, owner
        self._pages: dict[str, Page] = {}  # the one that spoke last comes last
        self.on_msg(lambda _, content, __: loop.call_soon_threadsafe(self._receive, content))

    def _receive(self, content: object) -> None:
        match content:
            case {"page": str(name), "open": bool(is_open)} if self.comm:
                self._close_page(name)
                if is_open:
                    if len(self._pages) >= MOST_PAGES:  # a browser that is reloaded does not say that it leaves
                        self._close_page(next(iter(self._pages)))
                    self._pages[name] = self._viewer.open_page(partial(self._send_packet, name))
            case {"page": str(name), "text": str(text)} if self.comm and name in self._pages:
                page = self._pages[name] = self._pages.pop(name)
                with suppress(VolviewError):
                    page.receive(parse(text))
            case {"page": str(name)}:
                self.send({"page": name})  # without a packet, this asks it to open again

    def _close_page(self, name: str) -> None:
        if page := self._pages.pop(name, None):
            self._viewer.close_page(page)

    async def _send_packet(self, name: str, packet: bytes) -> None:
        self.send({"page": name}, [packet])
