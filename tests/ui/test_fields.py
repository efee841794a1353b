import numpy as np
import pytest
from phantom_scan import phantom, write_scan
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QApplication, QMessageBox
from window_driver import CTRL, SHIFT

import volview as vv

Key = Qt.Key


@pytest.fixture(params=["Thickness", "Density"])
def typed(request, user):
    """The scene from before a 7 was typed into each kind of field for numbers, where it still waits."""
    side = user.window.side
    if request.param == "Density":
        side.bring_forward(side.editor)
        user.until(side.editor.density_field.text)
    field = side.editor.density_field if request.param == "Density" else user.control(side.slices, "Thickness").number
    before = user.document.scene
    user.key(Key.Key_A, CTRL, field)
    user.keys("7")
    assert (QApplication.focusWidget(), user.document.scene) == (field, before)
    return before


@pytest.mark.parametrize("ending", [Key.Key_Return, Key.Key_Enter, Key.Key_Tab])
def test_undo_redo_and_tool_keys_work_after_typing(user, typed, ending):
    user.keys([ending])
    assert (edited := user.document.scene) != typed
    user.keys("z", CTRL)
    assert user.document.scene == typed
    user.keys("z", CTRL | SHIFT)
    user.keys("m")
    assert (user.document.scene, user.volume.viewport.tool.name) == (edited, "Measure")


def test_after_return_digits_turn_the_view(user, typed):
    user.keys([Key.Key_Return, "3"])
    np.testing.assert_allclose(user.document.camera.axes[2], (-1, 0, 0), atol=1e-9)


def test_a_tool_key_applies_what_was_typed(user, typed):
    user.keys("x")
    assert (user.document.scene != typed, user.volume.viewport.tool.name) == (True, "Scalpel")


def test_escape_drops_what_was_typed(user, typed):
    user.keys([Key.Key_Escape])
    assert (user.document.scene, QApplication.focusWidget(), user.message) == (typed, user.volume, "")


def test_saving_includes_what_was_typed(user, typed, tmp_path):
    user.document.mark_saved(typed, tmp_path / "scene.json")
    user.keys("s", CTRL)
    saved, shown = vv.load_scene(tmp_path / "scene.json"), user.document.scene
    assert shown != typed
    assert (saved.slab, saved.layers[0].transfer) == (shown.slab, shown.layers[0].transfer)


def test_closing_asks_about_what_was_typed(user, typed):
    assert not user.window.close()
    user.dialog(QMessageBox).reject()


def test_the_search_for_labels_keeps_its_letters_but_not_undo(user, tmp_path):
    user.add(write_scan(tmp_path / "labels.nii", (phantom() == 1000).astype(np.uint8)))
    search = user.window.side.layer.labels.search
    user.key(Key.Key_B, widget=search)
    assert (search.text(), user.volume.viewport.tool.name) == ("b", "Navigate")
    user.keys("z", CTRL)
    assert len(user.document.scene.layers) == 1


def test_a_field_that_shows_no_decimals_takes_them(user):
    field = user.control(user.window.side.layer, "Threshold").number
    assert field.text() == "0"
    user.type_in(field, "2.5")
    assert (user.document.layer.threshold, field.text()) == (2.5, "2.5")
    user.document.edit_layer(threshold=100 / 3)
    user.key(Key.Key_Return, widget=field)
    assert (user.document.layer.threshold, field.text()) == (100 / 3, "33")
