"""A viewer that is served on loopback by a thread of this process, so that a test can look at both ends."""

import asyncio
import threading
from contextlib import AsyncExitStack

from volview.interaction.state import first_state
from volview.web.anonymity import Anonymizer
from volview.web.server import listening
from volview.web.viewer import Viewer


class Served:
    def __init__(self, scene):
        self.loop, self._stack = asyncio.new_event_loop(), AsyncExitStack()
        self._thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self._thread.start()
        self.viewer = self.call(Viewer, first_state(scene, 1), None, Anonymizer(scene))
        self.document = self.viewer.document
        self.address = self.wait_for(self._stack.enter_async_context(listening(self.viewer)))

    @property
    def scene(self):
        return self.document.scene

    @property
    def page(self):
        return self.viewer.pages[-1]

    def wait_for(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result(120)

    def call(self, function, *arguments, **keywords):
        async def run():
            return function(*arguments, **keywords)

        return self.wait_for(run())

    def close(self):
        self.wait_for(self._stack.aclose())
        self.call(self.viewer.close)
        self.wait_for(self.loop.shutdown_default_executor())
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join()
        self.loop.close()
