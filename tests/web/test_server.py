"""Who may reach the server, what it refuses, and what it sends."""

import asyncio
import gc
import json
import os
import signal
import subprocess
import sys
import weakref
from contextlib import asynccontextmanager
from io import BytesIO
from pathlib import Path

import aiohttp
import numpy as np
import psutil
import pytest
from browser_driver import until
from PIL import Image
from served import Served
from yarl import URL

import volview as vv
from volview.annotations.overlay import overlay
from volview.cli import main
from volview.web.anonymity import Anonymizer
from volview.web.panes import MOST_PIXELS
from volview.web.viewer import MOST_PAGES

RESIZE = {"type": "resize", "pane": "3D", "width": 80, "height": 60, "ratio": 1}


class Client:
    """What a page does, without a browser."""

    def __init__(self, socket):
        self.socket, self.rows, self.heard = socket, {}, []

    async def send(self, **message):
        await self.socket.send_json(message)

    async def receive(self, acknowledges=True):
        data = await self.socket.receive_bytes(timeout=120)
        end = 4 + int.from_bytes(data[:4], "little")
        self.heard.append(data)
        header = json.loads(data[4:end])
        for group, rows in header.get("groups", {}).items():
            self.rows[group] = {key: row or self.rows[group][key] for key, row in rows.items()}
        if acknowledges:
            await self.send(type="ack", number=header["number"])
        return header, data[end : end + sum(header["images"][:1])]

    async def picture(self, acknowledges=True):
        while "picture" not in (packet := await self.receive(acknowledges))[0]:
            if not acknowledges:
                await self.send(type="ack", number=packet[0]["number"])
        return packet[0]["picture"], Image.open(BytesIO(packet[1]))

    async def catch_up(self):
        await self.send(type="ping")
        while "pong" not in (await self.receive())[0]:
            pass

    async def edit(self, group, name, value=None):
        await self.catch_up()
        key = next(key for key, row in self.rows[group].items() if row["name"] == name)
        await self.send(type="edit", key=key, value=value)
        await self.catch_up()


@asynccontextmanager
async def admitted(address):
    """Yield a session that has the cookie, and the page's address."""
    async with (
        aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as session,
        session.get(address) as page,
    ):
        assert page.status == 200
        yield session, page.url


@asynccontextmanager
async def connected(address):
    async with (
        admitted(address) as (session, page),
        session.ws_connect(page / "socket", origin=str(page.origin())) as socket,
    ):
        yield Client(socket)


def test_only_the_token_or_its_cookie_admits(served):
    async def check():
        async with admitted(served.address) as (session, page), aiohttp.ClientSession() as stranger:
            assert not page.query
            for url in (
                page,
                page / "page.js",
                page / "socket",
                page.origin(),
                page.origin().with_query(token="é"),
                page.with_query(token=""),
            ):
                assert (await stranger.get(url)).status == 403
                assert (
                    await stranger.get(url, headers={"Cookie": f"volview={served.address.query['token']}"})
                ).status == 403
            with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
                await stranger.ws_connect(page / "socket", origin=str(page.origin()))
            cookie = (await stranger.get(served.address, allow_redirects=False)).cookies["volview"]
            assert (cookie["httponly"], cookie["path"]) == (True, page.path)
            for name in ("page.js", "viewer.css"):
                answer = await session.get(page / name)
                assert "default-src 'self'" in answer.headers["Content-Security-Policy"]
                assert "//" not in "".join(line.partition("// ")[0] for line in (await answer.text()).splitlines())
            for name in ("server.py", "%2e%2e/server.py", "static/page.js"):
                assert (await session.get(URL(f"{page}{name}", encoded=True))).status in (403, 404)

    asyncio.run(check())


def test_a_wrong_host_or_origin_is_refused(served):
    async def check():
        async with admitted(served.address) as (session, page):
            for host in (
                "example.test",
                f"example.test:{page.port}",
                "localhost.example.test",
                "127.0.0.1@example.test",
            ):
                for url in (page, served.address):
                    assert (await session.get(url, headers={"Host": host})).status == 403
            assert (await session.get(page, headers={"Host": "localhost:9"})).status == 200  # through a tunnel
            for origin in ("http://example.test", "null", f"http://127.0.0.1:{page.port + 1}", None):
                with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
                    await session.ws_connect(page / "socket", origin=origin)
            assert (await session.get(page, headers={"Origin": "http://example.test"})).status == 403
        assert served.viewer.pages == []

    asyncio.run(check())


def test_a_bad_message_ends_its_socket_and_no_other(served):
    wrong = [
        *(
            {**RESIZE, name: value}
            for name, value in [("width", 10**6), ("width", -1), ("ratio", 1e3), ("pane", "x"), ("path", "a.nii")]
        ),
        {"type": "open", "path": "a.nii"},
        {"type": "move", "pane": "3D", "x": float("nan")},
        {"type": "edit", "key": "tab:0", "value": {"path": "a.nii"}},
        {"type": "edit", "key": "tab:0", "value": "x" * 100_000},
        [],
    ]

    async def check():
        async with connected(served.address) as bystander:
            for message in (*map(json.dumps, wrong), "{", "", "[" * 4000, b"\xff"):
                async with connected(served.address) as client:
                    await (client.socket.send_bytes if isinstance(message, bytes) else client.socket.send_str)(message)
                    async for _ in client.socket:
                        pass
                    assert client.socket.close_code in (1008, 1009, 1006), message
            await bystander.send(**RESIZE)
            assert (await bystander.picture())[0]["size"] == [80, 60]

    before = served.scene
    asyncio.run(check())
    assert served.scene == before


def test_any_value_for_any_control_is_taken_or_refused_in_words(served, caplog):
    async def check():
        async with connected(served.address) as client:
            for tab in ("Transfer", "Layer", "Cut", "Look", "Slices", "Measure"):
                await client.edit("tabs", tab)
                await asyncio.to_thread(until, lambda: served.page._side.transfer.model.layer)
                await client.catch_up()
                for key in [key for group in ("tab", "3D", "axial", "layers") for key in client.rows[group]]:
                    for value in (None, True, 0, 1, -1e38, 1e38, "/etc/hostname", [0, 1e30, -1]):
                        await client.send(type="edit", key=key, value=value)
                    await client.catch_up()
                    served.call(lambda: [served.document.undo() for _ in range(8)])

    asyncio.run(check())
    assert [record.exc_info for record in caplog.records] == []


def test_pictures_and_tabs_are_capped(served):
    async def check():
        async with admitted(served.address) as (session, page):
            sockets = [await session.ws_connect(page / "socket", origin=str(page.origin())) for _ in range(MOST_PAGES)]
            with pytest.raises(aiohttp.WSServerHandshakeError, match="503"):
                await session.ws_connect(page / "socket", origin=str(page.origin()))
            client = Client(sockets[-1])
            await client.send(**RESIZE | {"pane": "axial", "width": 8192, "height": 8192, "ratio": 16})
            assert 0.99 * MOST_PIXELS < np.prod((await client.picture())[0]["size"]) < 1.01 * MOST_PIXELS

    asyncio.run(check())


def test_a_client_that_falls_behind_gets_the_newest_frame_and_none_between(served):
    async def check():
        async with connected(served.address) as client:
            await client.send(**RESIZE)
            await client.picture(acknowledges=False)
            viewport = served.page.volume
            for grey in range(10, 250, 20):
                served.call(served.document.edit_scene, False, background=(grey / 255,) * 3)
                until(lambda: viewport.frame.scene.background == served.scene.background)
            greys = []
            while not greys or abs(greys[-1] - grey) > 3:
                greys.append((await client.picture())[1].getpixel((0, 0))[0])
            assert len(greys) <= 8

    asyncio.run(check())


def test_no_name_of_a_file_is_sent(served, scan):
    async def check():
        async with connected(served.address) as client:
            await client.send(**RESIZE)
            mask = vv.Mask(volume=served.scene.layers[0].volume)
            served.call(served.document.edit_layer, masks=[mask])
            for tab in ("Presets", "Transfer", "Layer", "Cut", "Look", "Slices", "Measure"):
                await client.edit("tabs", tab)
            served.call(served.viewer.tell, f"{scan.parent / 'other.dcm'}: it is cut short; see {scan.name}", True)
            await client.catch_up()
            assert [row["name"] for row in client.rows["layers"].values()] == ["File 1"]
            assert b"cut short" in b"".join(client.heard)
            assert not [data for data in client.heard if b"Roe" in data or b"1980" in data[: data.find(b"data:")]]

    asyncio.run(check())


def test_a_legend_names_no_file(serve, scan, tmp_path):
    (points := tmp_path / "Roe_Jane_electrodes.csv").write_text("x,y,z\n0,0,0\n")
    served = serve(vv.scene_of([scan, points], annotate="legend"))

    async def check():
        async with connected(served.address) as client:
            await client.send(**RESIZE | {"width": 400, "height": 300})
            header, _ = await client.picture()
            return Image.open(BytesIO(client.heard[-1][client.heard[-1].rindex(b"RIFF") :])), header["sprites"][-1]

    legend, (*corner, _) = asyncio.run(check())
    scene = served.scene.replace(objects=[served.scene.objects[0].replace(name="File 2")])
    *wanted_corner, wanted = overlay(scene, (400, 300))[-1]
    assert corner == wanted_corner
    assert np.array_equal(np.asarray(legend)[..., 3], wanted[..., 3])


@pytest.mark.parametrize("text", ["12 Bq/ml", "ct-bone", "3/41", "R 1.5  A 2.0", "Roebuck"])
def test_other_words_stay(scan, text):
    assert Anonymizer(vv.scene_of(scan))(text) == text


def test_a_closed_viewer_lets_go_of_its_volume(scan):
    served = Served(vv.scene_of(scan))
    volume = weakref.ref(served.scene.layers[0].volume)

    async def look():
        async with connected(served.address) as client:
            await client.send(**RESIZE)
            await client.picture()

    asyncio.run(look())
    served.close()
    gc.collect()
    assert volume() is None


@pytest.mark.skipif(sys.platform == "win32", reason="it ends the server with a signal")
def test_the_command_serves_on_loopback_saves_and_loses_nothing(scan, tmp_path):
    command = [
        Path(sys.executable).with_name("volview"),
        "view",
        scan,
        "--web",
        "--mode",
        "shaded",
        "--background",
        "white",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=tmp_path) as server:
        try:
            lines = [server.stdout.readline().strip() for _ in range(9)]
            address = URL(lines[2])
            assert lines[6].startswith(f"ssh -N -L {address.port}:127.0.0.1:{address.port} ")
            listening = [each.laddr for each in psutil.Process(server.pid).net_connections() if each.status == "LISTEN"]
            assert listening == [("127.0.0.1", address.port)]

            async def work():
                async with connected(address) as client:
                    await client.edit("tools", "Save scene")
                    assert server.stdout.readline().strip() == f"Saved {tmp_path / 'scene.json'}"
                    await client.edit("tabs", "Slices")
                    await client.edit("tab", "Thickness", 9)

            asyncio.run(work())
        finally:
            server.send_signal(signal.SIGHUP)
        rescued = server.stdout.read().split()[-1]
    assert server.returncode == 0
    assert rescued.startswith(os.environ["XDG_STATE_HOME"]) or sys.platform != "linux"
    saved = [vv.load_scene(path) for path in (tmp_path / "scene.json", rescued)]
    assert [(each.slab, each.background) for each in saved] == [(0, (1, 1, 1, 1)), (9, (1, 1, 1, 1))]


def test_mistakes_in_the_command(served, scan, capsys, monkeypatch):
    from volview.ui.display import why_no_window  # noqa: TID251

    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    cases = [
        (["--web"], "needs a file"),
        ([scan, "--port", 1], "needs --web"),
        ([scan, "--web", "--port", served.address.port], "another --port"),
    ]
    for words, said in cases:
        assert main(["view", *map(str, words)]) == 1
        assert said in capsys.readouterr().err
    assert sys.platform != "linux" or "--web" in why_no_window.__wrapped__()
