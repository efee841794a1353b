"""Time the viewer in headless Chromium, over loopback and through a slow link, and watch its memory. Prints two tables.

    uv run python benchmarks/web.py [SCAN] [--modes shaded cinematic]

`volview view SCAN --web` runs in a process of its own, and its 3D pane has 800² pixels by default. The mouse orbits it
for some seconds, and the pictures that the page draws are counted. The browser shares the machine with the server,
which in real use it would not. The slow link is a proxy in this process, which delays and paces the bytes both ways.
"""

import asyncio
import gc
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
from tables import SAMPLE, VOLVIEW, heading, parser_for, row
from yarl import URL

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from browser_driver import User, chromium, until

ORBIT_SECONDS, IDLE_SECONDS, VIEWS = 6, 5, 20
LINKS = {
    "loopback": None,
    "50 ms, 10 Mbit/s": (0.05, 10e6),
    "200 ms, 2 Mbit/s": (0.2, 2e6),
}  # the delay of a round trip
# The page moves the pointer at the screen's rate, which a driver could not. Each picture clears its canvas once.
ORBIT = """
const [pane, seconds, done] = arguments, context = pane.querySelector(".vv-picture").getContext("2d");
const box = pane.getBoundingClientRect(), start = performance.now(), heights = [];
context.drawImage = (image, ...place) => {
  heights.push(image.height);
  CanvasRenderingContext2D.prototype.drawImage.call(context, image, ...place);
};
(function move() {
  const elapsed = (performance.now() - start) / 1000;
  const place = { clientX: box.x + box.width / 2 + 200 * elapsed, clientY: box.y + box.height / 2 };
  pane.dispatchEvent(new PointerEvent("pointermove", { ...place, pointerType: "mouse", button: -1 }));
  if (elapsed < seconds) return requestAnimationFrame(move);
  delete context.drawImage;
  pane.dispatchEvent(new PointerEvent("pointerup", { ...place, pointerType: "mouse", pointerId: 1 }));
  done(heights);
})();
"""


async def relay(reader, writer, delay, bits_a_second):
    """Pass bytes on, each piece `delay` seconds after a line of this speed would have carried it."""
    loop, free_at = asyncio.get_running_loop(), 0.0
    while data := await reader.read(8192):
        free_at = max(free_at, loop.time()) + 8 * len(data) / bits_a_second
        loop.call_at(free_at + delay, writer.write, data)
    loop.call_at(max(free_at, loop.time()) + delay + 0.01, writer.close)


def through_proxy(address, round_trip, bits_a_second):
    """Return the address of a proxy to a server on loopback."""

    async def join(reader, writer):
        far_reader, far_writer = await asyncio.open_connection(address.host, address.port)
        ways = (reader, far_writer), (far_reader, writer)
        await asyncio.gather(*(relay(*way, round_trip / 2, bits_a_second) for way in ways), return_exceptions=True)

    loop = asyncio.new_event_loop()
    proxy = loop.run_until_complete(asyncio.start_server(join, address.host))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return address.with_port(proxy.sockets[0].getsockname()[1])


@contextmanager
def serving(scan, mode):
    command = [VOLVIEW, "view", scan, "--web", "--mode", mode]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield psutil.Process(server.pid), URL(next(line.strip() for line in server.stdout if "token=" in line))
        finally:
            server.kill()


def visit(user, address, side):
    """Open the page with a 3D pane of `side` pixels that fills it, and wait until nothing more is rendered."""
    user.set_screen(1200, 900)
    user.browser.get(str(address))
    user.press("Layer", ".vv-tabs")  # the presets' thumbnails would go on for seconds
    user.press("Fill", '[data-name="3D"]')
    user.find(".vv-maximised")
    for _ in range(4):
        size, (width, height) = user.pane("3D").size, user.browser.execute_script("return [innerWidth, innerHeight]")
        user.set_screen(width + side - size["width"], height + side - size["height"])
    canvas = user.find('[data-pane="3D"] .vv-picture')
    until(lambda: canvas.get_property("width") == canvas.get_property("height") == side)
    user.await_rest("3D")


def orbit(user):
    """Return the pictures a second, their mean height, and the seconds from letting go until the lossless one."""
    user.mouse_at("3D", (0.5, 0.5)).click_and_hold().perform()
    heights = user.browser.execute_async_script(ORBIT, user.pane("3D"), ORBIT_SECONDS)
    released = time.perf_counter()
    user.await_rest("3D")
    seconds = time.perf_counter() - released
    user.mouse_at("3D", (0.5, 0.5)).release().perform()
    return len(heights) / ORBIT_SECONDS, sum(heights) / len(heights), seconds


def idle_share(process):
    """Return the share of one core that a process uses."""
    time.sleep(3)
    process.cpu_percent()
    time.sleep(IDLE_SECONDS)
    return process.cpu_percent()


def notebook_memory(scan, side):
    """Return this process's memory in MiB after each of some views has loaded the scan, shown it and been closed."""
    import volview as vv

    sizes = []
    for _ in range(VIEWS + 2):
        view = vv.view(scan, mode="shaded", inline=True)
        resize = f'{{"type": "resize", "pane": "3D", "width": {side}, "height": {side}, "ratio": 1}}'
        for content in ({"open": True}, {"text": resize}):  # as the widget's script would say
            view._widget._handle_custom_msg({"page": "a", **content}, [])
        until(lambda viewer=view._viewer: viewer.pages and viewer.pages[0].volume.frame)
        view.close()
        del view
        gc.collect()
        sizes.append(psutil.Process().memory_info().rss / 2**20)
    return sizes


def main():
    parser = parser_for(__doc__)
    parser.set_defaults(size=800)
    parser.add_argument("scan", nargs="?", default=SAMPLE)
    parser.add_argument("--modes", nargs="+", default=["shaded", "cinematic"])
    options = parser.parse_args()
    heading(["Mode", "Link"], ["Pictures a second", "Their mean height", "Lossless after, s", "Idle, % of a core"])
    with chromium() as browser:
        user = User(browser)
        for mode in options.modes:
            with serving(options.scan, mode) as (server, address):
                for name, link in LINKS.items():
                    visit(user, through_proxy(address, *link) if link else address, options.size)
                    rate, height, seconds = orbit(user)
                    row(mode, name, f"{rate:.0f}", f"{height:.0f}", f"{seconds:.1f}", f"{idle_share(server):.1f}")
                browser.get("about:blank")  # or the page would go on looking for its server
        with serving(options.scan, "shaded") as (server, address):
            tabs = []
            for _ in range(VIEWS + 2):
                visit(user, address, options.size)
                tabs.append(server.memory_info().rss / 2**20)
    heading(["Opened and closed"], ["MiB after 2", f"MiB after {VIEWS} more"])
    for name, sizes in {
        "Tabs of one server": tabs,
        "Views in a notebook": notebook_memory(options.scan, options.size),
    }.items():
        row(name, f"{sizes[1]:.0f}", f"{sizes[-1]:.0f}")


if __name__ == "__main__":
    main()
