"""The view in real JupyterLab, and in a notebook that runs with no browser."""

import base64
import json
import os
import secrets
import subprocess
import sys
import threading
from io import BytesIO
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import psutil
import pytest
from browser_driver import User, until
from PIL import Image
from selenium.webdriver import ActionChains

import volview as vv

EXAMPLE = Path(__file__).parents[2] / "examples" / "live_view.ipynb"


@pytest.fixture(autouse=True)
def _own_jupyter(tmp_path, monkeypatch):
    for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(name, str(tmp_path / name.lower()))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


def still_in(cell):
    (data,) = [output["data"]["image/jpeg"] for output in cell["outputs"] if "image/jpeg" in output.get("data", ())]
    return np.asarray(Image.open(BytesIO(base64.b64decode(data))), int)


def test_the_example_runs_and_keeps_a_still():
    notebook = nbformat.read(EXAMPLE, 4)
    nbclient.execute(notebook, cwd=EXAMPLE.parent)
    assert (still_in(notebook.cells[1]).max(axis=-1) > 80).mean() > 0.1
    assert "image/png" in notebook.cells[-1].outputs[0].data
    assert not [
        output for cell in notebook.cells for output in cell.get("outputs", ()) if output.output_type == "stream"
    ]


def test_a_scene_is_set_heard_of_and_outlives_its_view(scan):
    view, heard, slow = vv.view(scan, mode="shaded", inline=True), [], threading.Event()
    first = view.scene

    @view.on_change
    def listen(scene):
        heard.append(scene.exposure)
        slow.wait()

    view.scene = first.replace(exposure=1)
    until(lambda: heard)
    for exposure in (2, 3):
        view.scene = first.replace(exposure=exposure)
    assert view.scene == first.replace(exposure=3)
    slow.set()
    until(lambda: heard == [1, 3])
    view.scene = vv.scene_of(np.ones((8, 8, 8)))
    assert view.scene.crosshair == (3, 3, 3)
    with pytest.raises(vv.VolviewError, match="scene_of"):
        view.scene = scan
    view.close()
    assert view.scene.layers[0].volume.shape == (8, 8, 8)
    with pytest.raises(vv.VolviewError, match="closed"):
        view.scene = first


class Lab:
    """A notebook in JupyterLab, whose cells are run by Lab's own commands."""

    def __init__(self, browser):
        self.browser = browser

    def command(self, name):
        self.browser.execute_script("window.jupyterapp.commands.execute(arguments[0])", name)

    def start(self, number):
        self.browser.execute_script(
            "const notebook = window.jupyterapp.shell.currentWidget.content;"
            "notebook.activeCellIndex = arguments[0];"
            "notebook.widgets[arguments[0]].model.outputs.clear();",
            number,
        )
        self.command("notebook:run-cell")

    def output(self, number):
        script = "return window.jupyterapp.shell.currentWidget.content.widgets[arguments[0]].model.outputs.toJSON()"
        return self.browser.execute_script(script, number)

    def printed(self, number):
        self.start(number)
        (output,) = until(lambda: self.output(number))
        assert output["output_type"] == "stream", output
        return json.loads(output["text"])


@pytest.fixture
def lab(browser, scan, tmp_path):
    cells = [
        f"import json, os, volview as vv\nview, heard = vv.view({str(scan)!r}, mode='shaded'), []\n"
        "view.on_change(heard.append)\nview",
        "facts = view.scene.camera.axes.tolist(), len(view.scene.markups), heard[-1:] == [view.scene], os.getpid()\n"
        "print(json.dumps(facts), end='')",
        "view.scene = view.scene.replace(background='blue')",
        "view.close()",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(each) for each in cells])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, tmp_path / "a.ipynb")
    token = secrets.token_hex(16)
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--expose-app-in-browser",
        f"--IdentityProvider.token={token}",
    ]
    offline = [
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    with subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options, *offline], cwd=tmp_path, stderr=subprocess.DEVNULL
    ) as server:
        try:
            process = psutil.Process(server.pid)
            (port,) = until(lambda: [each.laddr.port for each in process.net_connections() if each.status == "LISTEN"])
            User(browser).set_screen(1400, 1000)
            browser.get(f"http://127.0.0.1:{port}/lab/tree/a.ipynb?token={token}")
            is_idle = (
                "return window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
            )
            until(lambda: browser.execute_script(is_idle))
            yield Lab(browser)
        finally:
            server.terminate()


def test_in_jupyterlab(lab, tmp_path):
    user = User(lab.browser)
    lab.start(0)
    user.await_rest()
    still = lab.browser.find_element("css selector", "img[class^=volview-still]")
    assert not still.is_displayed()
    before, pixels = lab.printed(1), user.pixels("3D")
    assert (pixels[..., :3] > 100).any()
    # The ports that the kernel listens on are those of Jupyter's own connection file, and of its pipe for subprocesses.
    (connection,) = (tmp_path / "jupyter_runtime_dir").glob("kernel-*.json")
    ports = {each.laddr.port for each in psutil.Process(before[-1]).net_connections() if each.status == "LISTEN"}
    assert len(ports - set(json.loads(connection.read_text()).values())) <= 1

    lab.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", user.pane("3D"))
    user.drag("3D", (0.3, 0.5), (0.7, 0.5))
    until(lambda: not np.array_equal(user.pixels("3D"), pixels))
    ActionChains(lab.browser).send_keys("m").perform()  # JupyterLab's own key would make the cell Markdown
    user.find('.vv-tools .vv-on[data-name="Measure"]')
    user.drag("axial", (0.3, 0.3), (0.7, 0.7))
    until(lambda: "Ruler 1" in user.text(".vv-tab"))
    user.await_rest()
    axes, markups, was_heard, _ = lab.printed(1)
    assert (axes[1], markups, was_heard) == (pytest.approx(before[0][1], abs=0.02), 1, True)
    assert np.dot(axes[2], before[0][2]) < 0.9

    lab.start(2)
    until(lambda: user.pixels("3D")[0, 0].tolist() == [0, 0, 255, 255])
    until(lambda: still_in({"outputs": lab.output(0)})[0, 0] == pytest.approx((0, 0, 255), abs=8))
    lab.command("docmanager:save")
    until(lambda: "image/jpeg" in (text := (tmp_path / "a.ipynb").read_text()) and text.endswith("}\n"))
    assert still_in(nbformat.read(tmp_path / "a.ipynb", 4).cells[0])[0, 0] == pytest.approx((0, 0, 255), abs=8)

    lab.start(3)
    until(lab.browser.find_element("css selector", "img[class^=volview-still]").is_displayed)
    assert not lab.browser.find_elements("css selector", ".volview")
    fetched = lab.browser.execute_script("return performance.getEntriesByType('resource').map((each) => each.name)")
    assert [url for url in fetched if not url.startswith(("http://127.0.0.1:", "blob:", "data:"))] == []
