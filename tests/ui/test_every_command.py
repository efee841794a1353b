"""Works every entry of the menus and every tool. A new one fails here until it is accounted for."""

import re

import numpy as np
import pytest
from phantom_scan import BONE, phantom, write_scan
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication, QDialog, QMenu
from volview.ui.panels.welcome import sample_title
from window_driver import CTRL

import volview as vv
from volview.choices import VIEWS
from volview.fitting.windows import CT_WINDOWS
from volview.sample_data import SAMPLES

DIALOGS = {
    "Open": "Open a scan or a scene",
    "Open folder": "Open a folder",
    "Open a URL": "Open a URL",
    "Add a layer": "Add a layer",
    "Add a folder as a layer": "Add a folder as a layer",
    "Save scene": "Save the scene",
    "Save scene as": "Save the scene",
    "Export picture": "Export a picture",
    "Export the panes": "Export the panes",
    "Export movie": "Export a movie",
    "Export mesh": "Export a mesh",
    "Import markups": "Import markups",
    "Export markups": "Export the markups",
    "Mouse and keys": "Mouse and keys",
    "Quit": "Unsaved changes",
}
EDITS = {
    **dict.fromkeys(("Reset the views", *map(str.capitalize, VIEWS)), "camera"),
    **dict.fromkeys(("Automatic", *map(str.capitalize, CT_WINDOWS)), "window"),
    **dict.fromkeys(("Next mode", "Previous mode"), "mode"),
    **dict.fromkeys(("Next frame", "Previous frame"), "frame"),
    **dict.fromkeys(("Upright slices", "Slices as acquired"), "oblique"),
    "Remove table": "remove_table",
    "Delete the markup": "markups",
}
# What is seen after the first use, and no longer after the second.
SWITCHES = {
    "Side panel": lambda user: user.window.dock.isHidden(),
    "Fill the window with a pane": lambda user: len(user.window.panes.shown) == 1,
    "Crosshair": lambda user: not user.axial.viewport.shows_crosshair,
    "Neurological orientation": lambda user: user.place(user.axial, BONE).x() > user.axial.width() / 2,
    "Play or pause": lambda user: user.window.playback.player.is_playing,
}
# The view that a tool is dragged in, and the field that this edits.
DRAGS = {
    "Navigate": ("volume", "camera"),
    "Contrast": ("axial", "window"),
    "Measure": ("axial", "markups"),
    "Scalpel": ("axial", "cuts"),
    "Light": ("volume", "lights"),
}
# These have tests of their own, here or in this folder.
ELSEWHERE = {
    *("Choose another volume", "Undo", "Redo"),
    *("Copy picture", "Copy the panes", "Copy as command", "Copy as Python"),
    *("3D beside the slices", "Four equal panes", "Two scans side by side", "PET, CT and fusion"),
    *("Select", "Crop", "Focus", "Centre line"),
    *("Export labels", "Remove bone", "Show only the brain"),
}


@pytest.fixture
def user(empty, tmp_path):
    """An edited scene, to which every command of this file applies."""
    empty.open(write_scan(tmp_path / "frames.nii", np.stack([phantom()] * 3, axis=-1)))
    document = empty.document
    document.edit_values(window=(0, 7))
    document.set_crosshair((0, 0, 0), [(0.8, 0.6, 0), (-0.6, 0.8, 0), (0, 0, 1)])
    document.edit_scene(camera=document.camera.zoomed(2), markups=[vv.Landmark(points=[(0, 0, 40)])])
    document.select_markup(0)
    empty.settle()
    return empty


def ways_to(user, name):
    """Yields after the command has been given by each of its keys, and by the mouse."""
    action = user.window.menus.actions[name]
    for keys in action.shortcuts():
        user.key(keys[0].key(), keys[0].keyboardModifiers())
        yield keys.toString()
    user.pick(action)
    yield "its menu"


def test_every_command_is_accounted_for_and_no_two_share_a_name_a_key_or_a_letter(empty):
    menus = [each for each in empty.window.menuBar().findChildren(QMenu) if each is not empty.window.menus.recent]
    entries = [each for menu in menus for each in menu.actions() if each.text() and not each.menu()]
    known = [*DIALOGS, *EDITS, *SWITCHES, *DRAGS, *ELSEWHERE, *map(sample_title, SAMPLES)]
    assert (sorted(empty.window.menus.actions), len(entries)) == (sorted(known), len(known))
    keys = [key.toString() for each in entries for key in each.shortcuts()]
    assert sorted(keys) == sorted({*keys})
    for menu in menus:
        letters = re.findall("&(.)", " ".join(each.text() for each in menu.actions()).lower())
        assert sorted(letters) == sorted({*letters}), menu.title()


def test_each_dialog_opens_and_escape_leaves_all_as_it_was(user):
    state = user.document.state
    for name, title in DIALOGS.items():
        for way in ways_to(user, name):
            dialog = user.dialog(QDialog)
            assert dialog.windowTitle() == title, way
            QTest.keyClick(dialog, Qt.Key.Key_Escape)
            user.settle()
            assert (QApplication.activeModalWidget(), user.document.state, user.message) == (None, state, ""), name


def test_each_edit_changes_its_own_field_in_one_step(user):
    for viewport in user.window.panes.viewports:
        viewport.hide()  # which spares compiling a program for each mode
    before = user.document.scene
    for name, field in EDITS.items():
        for way in ways_to(user, name):
            assert (user.changes_from(before), user.message) == ({field}, ""), (name, way)
            user.key(Qt.Key.Key_Z, CTRL)
            assert user.document.scene == before


def test_each_switch_goes_on_by_its_key_and_off_by_its_menu(user):
    for name, is_on in SWITCHES.items():
        for number, _ in enumerate(ways_to(user, name)):
            assert is_on(user) == (number == 0), name


def test_each_tool_is_chosen_by_its_key_and_its_drag_is_undone_and_redone(user):
    user.choose(user.control(user.window.side.cutting, "Shape"), "Box")  # as a straight lasso cuts nothing
    for tool in user.window.tools:
        for _ in ways_to(user, tool.name):
            assert {each.tool for each in user.window.panes.viewports} == {tool}
            assert user.window.status.hint.text() == tool.hint
            user.key(Qt.Key.Key_Escape)
            assert user.volume.viewport.tool.name == "Navigate"
        if tool.name in DRAGS:
            (view, field), before = DRAGS[tool.name], user.document.scene
            user.pick(user.window.menus.actions[tool.name])
            user.drag_by(getattr(user, view), 30, 20)
            for _ in ways_to(user, "Redo"):
                assert user.changes_from(before) == {field}, tool.name
                user.pick(user.window.menus.actions["Undo"])
                assert user.document.scene == before, tool.name


def test_the_arrangements_share_out_the_width_and_a_button_gives_all_to_its_pane(user):
    panes = user.window.panes
    for name, share in (("Four equal panes", 1), ("3D beside the slices", 9 / 4)):
        user.pick(user.window.menus.actions[name])
        assert user.volume.width() / user.axial.width() == pytest.approx(share, rel=0.02)
    for pane in panes.shown:
        user.click(pane.button)
        assert (panes.shown, pane.width()) == ([pane], panes.width())
        user.click(pane.button)


def test_each_sample_opens_from_the_menu(empty):
    empty.window.panes.hide()  # the samples' pictures have their own tests
    for name, path in SAMPLES.items():
        empty.pick(empty.window.menus.actions[sample_title(name)])
        opened, saved = empty.document.scene, vv.scene_of(path)
        assert (opened.mode, [each.volume.origin for each in opened.layers], empty.message) == (
            (saved.mode, [each.volume.origin for each in saved.layers], "")
        )
