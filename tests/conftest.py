"""What all tests share: a display, settings of their own, and renderers on each runtime."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from prerequisites import POCL_PREFIX, missing, program

TESTS = Path(__file__).parent
BUILDS = [("intel", 16), ("intel", 8), ("intel", 1), ("portable", 16), ("portable", 8), ("portable", 1)]
if os.environ.get("VOLVIEW_DEVICE"):
    BUILDS = [("chosen", None)]
# What `-m quick` runs: closed forms for the kernels, and the main paths through reading, scenes and interaction.
QUICK = (
    *("api", "figures", "io", "meshes", "movies", "readers/dicom", "readers/test_every_format", "scene", "volume"),
    *("interaction/test_document", "interaction/test_schedulers", "ui/test_opener"),
    *("rendering/test_absorption", "rendering/test_pictures", "rendering/test_scattering"),
)


def pytest_collection_modifyitems(items):
    for item in items:
        build = getattr(item, "callspec", None) and item.callspec.params.get("each_renderer")
        if item.path.relative_to(TESTS).as_posix().startswith(QUICK) and build in (None, BUILDS[0]):
            item.add_marker("quick")


def pytest_configure():
    # OpenCL reads this once, when it starts.
    known = os.environ.get("OCL_ICD_FILENAMES", "").split(os.pathsep)
    pocl = [icd.read_text().strip() for icd in POCL_PREFIX.glob("etc/OpenCL/vendors/pocl.icd")]
    if libraries := [name for name in dict.fromkeys(known + pocl) if name]:
        os.environ["OCL_ICD_FILENAMES"] = os.pathsep.join(libraries)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """A hook, because it must come before any fixture that starts Qt."""
    if item.path.is_relative_to(TESTS / "ui") or {"qapp", "display"} & set(item.fixturenames):
        _provide_display()


def _provide_display():
    if sys.platform != "linux" or os.environ.get("DISPLAY"):
        return
    command = [program("Xvfb"), "-displayfd", "1", "-screen", "0", "1920x1200x24", "-nolisten", "tcp", "-noreset"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    number = server.stdout.readline().strip()
    assert number, "Xvfb did not start"
    # Xlib ends a process whose server goes away, so the server must outlive this one.
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    watcher = subprocess.Popen(["sh", "-c", f"cat; kill {server.pid}"], stdin=subprocess.PIPE, **quiet)
    os.dup(watcher.stdin.fileno())  # so that the pipe closes only when this process is gone
    os.environ["DISPLAY"] = f":{number}"


@pytest.fixture(scope="session")
def display():
    """For tests outside tests/ui that open a window in another process."""
    return os.environ.get("DISPLAY")


@pytest.fixture(scope="module")
def browser():
    from browser_driver import chromium

    with chromium() as driver:
        yield driver


def _move_user_folders(patch, home):
    """The cache of compiled programs stays shared."""
    for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME"):
        patch.setenv(name, str(home / name.lower()))
    for kind in ("config", "state", "data") if sys.platform == "win32" else ():  # which has no such variables
        patch.setattr(f"platformdirs.user_{kind}_path", lambda name, *_, kind=kind, **__: home / kind / name)


@pytest.fixture(scope="session", autouse=True)
def _settings_of_the_session(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        _move_user_folders(patch, tmp_path_factory.mktemp("home"))
        yield


@pytest.fixture(autouse=True)
def _settings_of_the_test(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        _move_user_folders(patch, tmp_path_factory.mktemp("home"))
        yield


@cache
def _renderer(runtime, lanes):
    from volview import Renderer
    from volview.opencl.devices import find_devices

    if runtime == "chosen":
        return Renderer()
    for number, device in enumerate(find_devices()):
        if device.kind == "cpu" and runtime in device.handle.platform.name.lower():
            return Renderer(device=number, lanes=lanes)
    return missing("PoCL" if runtime == "portable" else "Intel's OpenCL runtime")


@pytest.fixture(scope="session")
def renderer():
    """The one that a user would get."""
    from volview import Renderer

    return Renderer()


@pytest.fixture(params=BUILDS, ids=lambda build: f"{build[0].replace('portable', 'pocl')}-{build[1]}")
def each_renderer(request):
    """Each CPU runtime with each number of lanes, so six builds of every kernel; or the one of VOLVIEW_DEVICE."""
    return _renderer(*request.param)
