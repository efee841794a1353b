import pytest


@pytest.fixture(scope="session")
def scan(tmp_path_factory):
    from phantom_scan import write_scan

    return write_scan(tmp_path_factory.mktemp("scan") / "phantom.nii")


@pytest.fixture(autouse=True)
def _slow_device(monkeypatch):
    """Scans open in `shaded`, so that the tests do the same on every machine."""
    monkeypatch.setattr("volview.interaction.live.keeps_up", lambda device: False)


@pytest.fixture
def new_window(qapp, qtbot):
    """Makes windows, and fails the test if a thread of theirs outlives them."""
    import threading

    from qtpy.QtCore import QEvent, Qt
    from window_driver import Driver

    from volview.ui import Window

    qapp.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    windows = []

    def make(size=(1000, 640)):
        windows.append(window := Window())
        if size:
            window.resize(*size)
        window.side.bring_forward(window.side.slices)  # the gallery would render thumbnails
        with qtbot.waitExposed(window):
            window.show()
        return Driver(window, qtbot)

    yield make
    for window in windows:
        window.close_without_asking()
        window.deleteLater()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    for thread in threading.enumerate():
        if thread.name in ("Worker", "RenderThread"):
            thread.join(5)
            assert not thread.is_alive()


@pytest.fixture
def empty(new_window):
    return new_window()


@pytest.fixture
def user(empty, scan):
    """A window with the phantom in it."""
    empty.open(scan)
    assert not empty.message
    return empty
