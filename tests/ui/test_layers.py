import runpy

import numpy as np
import pytest
from PIL import Image
from qtpy.QtCore import QPoint, Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication, QMessageBox
from volview.ui.dialogs.mesh import MeshDialog
from volview.ui.panels.label_list import SHOWN
from window_driver import BONE, CTRL, LEFT, PLAIN, SHIFT, phantom, rgba, write_scan

import volview as vv

Key = Qt.Key


@pytest.fixture
def labelled(user, tmp_path):
    labels = (phantom() == 1000).astype(np.uint8)
    labels[:20] *= 2
    user.key(Key.Key_L, CTRL)
    user.answer_file_dialog(write_scan(tmp_path / "labels.nii", labels))
    return user


def test_labels_are_added_hidden_moved_and_removed(labelled):
    user, panel = labelled, labelled.window.side.layer
    assert (user.document.layer.kind, panel.labels.labels) == ("labels", [1, 2])
    assert user.shade_at(user.axial, BONE + np.array([3, 3, 0])) < 255
    table = panel.labels.table
    user.click(table.viewport(), table.visualRect(table.model().index(0, SHOWN)).center() - QPoint(2, 0))
    assert user.document.layer.hidden == (1,)
    with user.window.showing_warnings():
        user.type_in(user.control(panel, "Move").numbers[0], 182)
    assert "100 mm apart" in user.message
    user.key(Key.Key_Z, CTRL)
    user.click(user.window.layers.up)
    assert [layer.kind for layer in user.document.scene.layers] == ["labels", "values"]
    user.click(user.window.layers.remove)
    assert [layer.kind for layer in user.document.scene.layers] == ["values"]


def test_a_mask_is_part_of_the_copied_python(labelled, tmp_path, monkeypatch):
    user, menu = labelled, labelled.window.side.layer.controls["Use as a mask"].menu()
    monkeypatch.chdir(tmp_path)
    menu.aboutToShow.emit()
    menu.actions()[1].trigger()
    user.key(Key.Key_C, CTRL, user.window)
    assert user.shade_at(user.axial, BONE + np.array([3, 3, 0])) == 0
    copied = rgba(QApplication.clipboard().image())
    user.key(Key.Key_P, CTRL | SHIFT, user.window)
    (tmp_path / "script.py").write_text(QApplication.clipboard().text())
    runpy.run_path("script.py")
    np.testing.assert_array_equal(Image.open("picture.png"), copied)


def test_a_handle_moves_one_face_of_the_crop_box(user):
    user.key(Key.Key_B)
    user.drag(user.volume, user.place(user.volume, (41, 0, 0)), user.place(user.volume, (5, 0, 0)))
    box = user.document.scene.crop
    assert (*box.center, *box.size) == pytest.approx((-18, 0, 0, 46, 82, 93), abs=0.6)


def test_the_scalpel_erases_in_one_step(user):
    user.choose(user.control(user.window.side.cutting, "Shape"), "Ellipsoid")
    user.drag(user.axial, user.place(user.axial, BONE), user.place(user.axial, BONE + np.array([12, 12, 0])))
    (cut,) = user.document.layer.cuts
    assert (cut.is_draft, cut.shape.radii) == (False, pytest.approx((12, 12, 12), abs=1))
    assert user.shade_at(user.axial, BONE + np.array([3, 3, 0])) == 0
    user.key(Key.Key_Z, CTRL)
    assert (user.document.layer.cuts, user.document.can_undo) == ((), False)


def test_a_mesh_is_exported(user, tmp_path):
    import trimesh

    user.key(Key.Key_E, CTRL | SHIFT)
    user.type_in(user.dialog(MeshDialog).level, 520)
    user.answer_file_dialog(tmp_path / "bones.stl")
    assert trimesh.load(tmp_path / "bones.stl").volume == pytest.approx(8 / 3 * np.pi * 9**3, rel=0.15)


def test_a_moved_file_is_found(empty, tmp_path):
    vv.scene_of(scan := write_scan(tmp_path / "old.nii")).save(tmp_path / "scene.json")
    scan.rename(tmp_path / "new.nii")
    empty.open(tmp_path / "scene.json")
    assert "old.nii" in empty.dialog(QMessageBox).text()
    empty.press(empty.dialog(QMessageBox), "Find the file…")
    empty.answer_file_dialog(tmp_path / "new.nii")
    assert (empty.document.layer.volume.origin.path.name, empty.document.is_modified) == ("new.nii", True)


def test_a_plane_is_added_and_slid(user):
    user.control(user.window.side.cutting, "Add a plane").menu().actions()[5].trigger()  # the right side goes
    user.drag(user.volume, user.place(user.volume, (0, 0, 0)), user.place(user.volume, (5, 0, 0)))
    (plane,) = user.document.scene.clip
    assert (*plane.point, *plane.normal) == pytest.approx((5, 0, 0, -1, 0, 0), abs=0.4)
    assert user.shade_at(user.axial, BONE + np.array([3, 3, 0])) == 0


def test_a_lasso_is_a_draft_until_it_is_let_go_and_escape_gives_it_up(user):
    user.key(Key.Key_X)
    first, *others = (user.place(user.volume, BONE + np.array([x, 0, z])) for x, z in ((-30, -15), (30, -15), (0, 30)))
    for is_given_up in (True, False):
        QTest.mousePress(user.volume, LEFT, PLAIN, first)
        for place in others:
            QTest.mouseMove(user.volume, place)
            QTest.qWait(40)
        user.until(lambda: [cut.is_draft for cut in user.document.layer.cuts] == [True])
        if is_given_up:
            user.key(Key.Key_Escape)
        QTest.mouseRelease(user.volume, LEFT, PLAIN, others[-1])
        user.settle()
        assert [cut.is_draft for cut in user.document.layer.cuts] == ([] if is_given_up else [False])
    assert user.shade_at(user.axial, BONE + np.array([3, 3, 0])) == 0
