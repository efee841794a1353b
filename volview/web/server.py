"""Serving the viewer as a page, on loopback only."""

import asyncio
import getpass
import signal
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from aiohttp import WSCloseCode, WSMsgType, web
from aiohttp.typedefs import Handler
from yarl import URL

from volview.errors import VolviewError
from volview.interaction.state import State
from volview.leftovers import ENDING_SIGNALS
from volview.web.anonymity import Anonymizer
from volview.web.assets import asset, script
from volview.web.guard import Guard
from volview.web.messages import MOST_MESSAGE_BYTES, parse
from volview.web.saving import Saver
from volview.web.viewer import MOST_PAGES, Viewer

HOST = "127.0.0.1"
HEARTBEAT_SECONDS = 30


def serve(state: State, scene_file: Path | None, device: str | int | None, port: int) -> None:
    """Serve a scene until the process is interrupted, and print how to reach it.

    Args:
        state: What the page shows.
        scene_file: Where the page's Save button writes, if the scene has a file.
        device: The OpenCL device, as `Renderer` takes it.
        port: The port, or 0 for any that is free.
    """

    async def run() -> None:
        viewer = Viewer(state, device, Anonymizer(state.scene, *filter(None, [scene_file])))
        saver, ended = Saver(viewer, scene_file), asyncio.Event()
        viewer.save = saver.save
        if sys.platform != "win32":
            for number in ENDING_SIGNALS:
                if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                    asyncio.get_running_loop().add_signal_handler(number, ended.set)
        try:
            async with listening(viewer, port) as address:
                print(_directions(address), flush=True)
                await ended.wait()
        finally:
            saver.rescue()
            viewer.close()

    with suppress(KeyboardInterrupt):
        asyncio.run(run())


@asynccontextmanager
async def listening(viewer: Viewer, port: int = 0) -> AsyncIterator[URL]:
    """Serve a viewer while the context lasts, and yield its address, which holds the token."""
    guard, sockets = Guard(), set[web.WebSocketResponse]()

    async def converse(request: web.Request) -> web.StreamResponse:
        if len(sockets) >= MOST_PAGES:
            raise web.HTTPServiceUnavailable(text=f"volview shows a scene in at most {MOST_PAGES} tabs.")
        # The pictures are compressed already.
        sockets.add(
            connection := web.WebSocketResponse(
                max_msg_size=MOST_MESSAGE_BYTES, heartbeat=HEARTBEAT_SECONDS, compress=False
            )
        )
        try:
            await connection.prepare(request)
            await _converse(viewer, connection)
        finally:
            sockets.discard(connection)
        return connection

    async def hang_up(_: web.Application) -> None:
        await asyncio.gather(*(each.close(code=WSCloseCode.GOING_AWAY, drain=False) for each in sockets))

    application = web.Application(middlewares=[guard.check], client_max_size=MOST_MESSAGE_BYTES)
    application.on_response_prepare.append(guard.add_headers)
    application.on_shutdown.append(hang_up)
    application.router.add_get(f"{guard.folder}socket", converse)
    for name, text, kind in (
        ("", asset("index.html"), "text/html"),
        ("viewer.css", asset("viewer.css"), "text/css"),
        ("page.js", script("page.js"), "text/javascript"),
    ):
        application.router.add_get(guard.folder + name, _file(text, kind))
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, HOST, port).start()
        except (OSError, OverflowError) as error:
            raise VolviewError(f"cannot listen on port {port}; give another --port, or none") from error
        yield URL.build(scheme="http", host=HOST, port=runner.addresses[0][1], path="/", query={"token": guard.token})
    finally:
        await runner.cleanup()


async def _converse(viewer: Viewer, connection: web.WebSocketResponse) -> None:
    """Show the viewer over a socket, until the browser leaves or says something that no page would."""
    page = viewer.open_page(connection.send_bytes)
    try:
        async for message in connection:
            try:
                page.receive(parse(message.data if message.type is WSMsgType.TEXT else ""))
            except VolviewError as error:
                await connection.close(code=WSCloseCode.POLICY_VIOLATION, message=str(error).encode())
    finally:
        viewer.close_page(page)


def _file(text: str, kind: str) -> Handler:
    async def answer(_: web.Request) -> web.Response:
        return web.Response(text=text, content_type=kind)

    return answer


def _directions(address: URL) -> str:
    return (
        f"Open this address, and keep it to yourself:\n\n    {address}\n\n"
        f"From another computer, first run this there:\n\n"
        f"    ssh -N -L {address.port}:{HOST}:{address.port} {getpass.getuser()}@{socket.gethostname()}\n\n"
        "Ctrl+C ends volview."
    )
