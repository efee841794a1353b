"""Meshes, tracts and points in the window."""

import numpy as np
import pytest
from object_files import FLIP, write_mesh, write_tracts
from qtpy.QtCore import QPoint, Qt
from qtpy.QtGui import QColor
from qtpy.QtWidgets import QColorDialog, QDialog
from volview.ui.panels.welcome import sample_title
from window_driver import CTRL, on_screen

from volview.sample_data import SAMPLES


@pytest.fixture
def points(tmp_path):
    (tmp_path / "points.csv").write_text("x,y,z,radius,color\n10,5,0,8,lime\n")
    return tmp_path / "points.csv"


def rows_of(user):
    rows = user.window.layers.list
    return [rows.item(number).text() for number in range(rows.count())]


def shows_green(view):
    pixels = on_screen(view).astype(int)
    return np.count_nonzero(pixels[..., 1] - pixels[..., 0] - pixels[..., 2] > 200) > 10


def test_an_object_gets_a_row_and_an_outline_and_is_hidden_removed_and_restored(user, points):
    user.volume.viewport.hide()  # which spares compiling a program
    user.add(points)
    user.document.move_crosshair((10, 5, 0))
    user.settle()
    rows = user.window.layers.list
    assert (rows_of(user), rows.currentRow(), user.message) == (["phantom", "points"], 1, "")
    assert shows_green(user.axial)
    rows.item(1).setCheckState(Qt.CheckState.Unchecked)
    user.settle()
    assert not shows_green(user.axial)
    user.click(user.window.layers.remove)
    assert (rows_of(user), user.window.side.object.isVisible()) == (["phantom"], False)
    for _ in range(2):
        user.key(Qt.Key.Key_Z, CTRL)
    assert shows_green(user.axial)


def test_each_control_edits_its_own_field_in_one_step(empty, points):
    user, panel = empty, empty.window.side.object
    user.window.panes.hide()
    user.open(points)
    before = user.document.scene

    def edited():
        (shown,) = user.document.scene.objects
        user.key(Qt.Key.Key_Z, CTRL, user.window)
        assert (user.document.scene, user.message) == (before, "")
        return shown

    (plain,) = before.objects
    user.type_in(user.control(panel, "Name"), "<b>Lead</b>")
    assert edited() == plain.replace(name="<b>Lead</b>")
    for name, value in (("Opacity", 0.25), ("Radius", 3)):
        user.type_in(user.control(panel, name).number, value)
        assert edited() == plain.replace(**{name.lower(): value})
    user.choose(user.control(panel, "File is in"), "LPS")
    assert edited().world_points().tolist() == (plain.centers * FLIP).tolist()
    user.click(user.control(panel, "Colour"))
    dialog = user.dialog(QColorDialog)
    dialog.setCurrentColor(QColor("blue"))
    dialog.accept()
    assert edited() == plain.replace(color="blue")
    user.click(user.control(panel, "Legend"), QPoint(6, 8))
    assert user.document.scene.annotations.legend
    assert {*panel.controls} == {"Name", "Opacity", "Radius", "File is in", "Colour", "Legend"}


def test_objects_alone_take_a_scan_later_and_come_back_from_their_scene_file(new_window, scan, tmp_path):
    user = new_window()
    user.window.panes.hide()
    user.open(write_mesh(tmp_path / "mesh.stl"), write_tracts(tmp_path / "tracts.trk"))
    assert (rows_of(user), user.message) == (["mesh", "tracts"], "")
    user.add(scan)
    assert (rows_of(user), user.document.layer.colormap) == (["phantom", "mesh", "tracts"], "gray")
    user.click(user.window.layers.remove)
    user.pick(user.window.menus.actions["Save scene"])
    user.answer_file_dialog(tmp_path / "a.json")
    later = new_window()
    later.window.panes.hide()
    later.open(later.window.opener.recent[0])
    assert (rows_of(later), later.document.scene) == (["mesh", "tracts"], user.document.scene)


def test_no_command_fails_on_objects_alone(empty, tmp_path):
    user = empty
    user.open(write_mesh(tmp_path / "mesh.stl"))
    for viewport in user.window.panes.viewports:
        viewport.hide()
    shown, actions = user.document.scene.objects, user.window.menus.actions
    for_voxels = ("Contrast", "Select", "Scalpel", "Centre line", "Show only the brain", "Export mesh")
    assert not [name for name in for_voxels if actions[name].isEnabled()]
    for name, action in actions.items():
        if action.isEnabled() and name not in ("Quit", *map(sample_title, SAMPLES)) and not name.startswith("Copy"):
            action.trigger()
            user.settle()
            for dialog in user.window.findChildren(QDialog):
                dialog.reject()
            assert (user.document.scene.objects, user.document.scene.layers, user.message) == (shown, (), ""), name
