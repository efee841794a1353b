import sys

import numpy as np
from phantom_scan import AFFINE, BONE, phantom, write_scan
from qtpy.QtCore import Qt

import volview as vv


def test_a_structure_is_clicked_adjusted_labelled_and_exported(user, tmp_path):
    panel = user.window.side.cutting.selecting
    user.window.side.bring_forward(user.window.side.cutting)
    assert not panel.isVisible()
    user.key(Qt.Key.Key_P)
    assert not user.control(panel, "Keep").isEnabled()
    user.click(user.axial, user.place(user.axial, BONE))
    one = phantom() == 1000
    one[:20] = False
    user.type_in(user.control(panel, "Lowest").number, 700)
    user.type_in(user.control(panel, "Bridges").number, 2)
    assert user.control(panel, "Size").text() == f"Volume: {one.sum() * 12 / 1000:.4g} ml"
    user.click(user.control(panel, "Make a label"))
    user.window.menus.actions["Export labels"].trigger()
    user.answer_file_dialog(tmp_path / "bone.seg.nrrd")
    saved = vv.load(tmp_path / "bone.seg.nrrd")
    assert np.array_equal(saved.to_numpy(), one)
    assert saved.about.labels[1].name == "Structure 1"

    user.choose(user.control(panel, "Take"), "Every voxel in the range")
    assert user.window.side.selection.size > 0
    user.click(user.control(panel, "Discard"))
    assert [layer.volume.about.name for layer in user.document.scene.layers[1:]] == ["Labels"]
    user.key(Qt.Key.Key_N)
    assert not panel.isVisible()


def test_one_click_removes_the_bone_as_a_listed_step(user):
    actions = user.window.menus.actions
    assert not actions["Show only the brain"].isEnabled()
    actions["Remove bone"].trigger()
    user.settle()
    assert user.control(user.window.side.cutting, "List").item(0).text() == "Hide Bone"
    assert not actions["Remove bone"].isEnabled()
    user.document.undo()
    assert (user.document.layer.masks, actions["Remove bone"].isEnabled()) == ((), True)


def test_without_the_extra_the_brain_says_what_to_install(empty, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "deepbet.bet", None)
    empty.open(write_scan(tmp_path / "mr.nii", (phantom() + 1000) // 8 + 1, AFFINE))
    assert empty.window.menus.actions["Show only the brain"].isEnabled()
    empty.window.menus.actions["Show only the brain"].trigger()
    empty.settle()
    assert "pip install '.[brain]'" in empty.message
