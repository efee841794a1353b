import numpy as np
import platformdirs
import pytest
from qtpy.QtCore import QSettings, Qt
from qtpy.QtWidgets import QDockWidget, QMainWindow, QToolBar, QWidget


@pytest.fixture
def settings_file():
    path = platformdirs.user_config_path("volview") / "window.ini"
    path.parent.mkdir(parents=True)
    return path


def assert_is_whole(user, scan):
    user.open(scan)
    window, bar = user.window, user.window.findChild(QToolBar)
    assert window.toolBarArea(bar) == Qt.ToolBarArea.TopToolBarArea
    assert (bar.isVisible(), bar.width(), bar.y()) == (True, window.width(), window.menuBar().height())
    assert window.centralWidget().y() >= bar.y() + bar.height()
    assert all(view.isVisible() for view in window.panes.views)
    assert 200 < window.side.width() <= window.screen().size().width() / 2
    assert not user.message


def test_the_layout_is_remembered(new_window, scan):
    first = new_window((1010, 650))
    first.open(scan)
    for name in ("Four equal panes", "Neurological orientation", "Side panel"):
        first.window.menus.actions[name].trigger()
    first.window.close()
    second = new_window(None)
    second.open(scan)
    assert (second.window.width(), second.window.height(), second.window.side.isVisible()) == (1010, 650, False)
    assert abs(second.axial.width() - second.volume.width()) <= 1
    assert second.axial.viewport.neurological
    assert second.window.menus.actions["Four equal panes"].isChecked()


def test_the_side_panel_keeps_its_width_through_a_run_that_never_shows_it(new_window, scan):
    first = new_window()
    first.open(scan)
    first.window.resizeDocks([first.window.dock], [420], Qt.Orientation.Horizontal)
    first.settle()
    first.window.close()
    new_window().window.close()
    third = new_window()
    third.open(scan)
    assert third.window.dock.width() == 420


@pytest.mark.parametrize("state", [Qt.WindowState.WindowMaximized, Qt.WindowState.WindowFullScreen])
def test_quitting_from_a_filled_screen_keeps_the_tool_bar(new_window, scan, state):
    first = new_window()
    first.open(scan)
    first.window.setWindowState(state)
    first.window.resize(1800, 1100)  # as a window manager would
    first.window.panes.toggle(first.axial)
    first.settle()
    first.window.close()
    second = new_window(None)
    second.window.resize(1800, 1100)
    assert_is_whole(second, scan)


def test_a_layout_that_was_saved_without_the_tool_bar_does_no_harm(new_window, scan, settings_file, qtbot):
    qtbot.addWidget(old := QMainWindow())
    old.setCentralWidget(QWidget())
    old.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, QDockWidget(objectName="side"))
    old.resize(1800, 1100)
    with qtbot.waitExposed(old):
        old.show()
    settings = QSettings(str(settings_file), QSettings.Format.IniFormat)
    settings.setValue("docks", old.saveState())
    old.resize(900, 600)
    old.setWindowState(Qt.WindowState.WindowMaximized)
    settings.setValue("geometry", old.saveGeometry())
    settings.sync()
    old.close()
    user = new_window(None)
    user.window.resize(1800, 1100)
    assert_is_whole(user, scan)


@pytest.mark.parametrize(
    "value",
    ["", "-5", "9" * 30, "a, @Point(1 2), @ByteArray(b)", r"@ByteArray(\x1\xd9\xd0\xcb\0\x3)", r"@Variant(\0\0\0\x7f)"],
)
def test_damaged_values_count_as_never_set(new_window, scan, settings_file, value):
    keys = ("geometry", "docks", "side_width", "arrangement", "quality", "recent", "folder", r"switches\Side%20panel")
    settings_file.write_text("[General]\n" + "".join(f"{key}={value}\n" for key in keys))
    user = new_window(None)
    assert_is_whole(user, scan)
    assert user.window.opener.recent[0] == scan


def test_a_file_of_noise_is_replaced(new_window, scan, settings_file):
    settings_file.write_bytes(np.random.default_rng(1).bytes(4000))
    user = new_window(None)
    assert_is_whole(user, scan)
    user.window.close()
    assert scan.name.encode() in settings_file.read_bytes()


def test_settings_that_cannot_be_written_last_for_the_run(new_window, scan, settings_file):
    settings_file.mkdir()
    user = new_window(None)
    assert_is_whole(user, scan)
    assert user.window.opener.recent == [scan]
    assert user.window.close()
