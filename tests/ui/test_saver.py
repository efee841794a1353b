import runpy
import shlex

import numpy as np
import pytest
import tifffile
from phantom_scan import AFFINE, phantom
from PIL import Image
from qtpy.QtCore import QPoint, Qt
from qtpy.QtWidgets import QApplication, QFileDialog, QMessageBox
from volview.ui.dialogs.export import ExportDialog
from window_driver import CTRL, SHIFT, rgba

import volview as vv
from volview.cli import main
from volview.interaction.opening import Opening
from volview.interaction.recipes import Export

Key = Qt.Key


def read(path):
    return np.asarray(Image.open(path))


@pytest.mark.parametrize("transparent", [False, True])
def test_an_export_equals_the_render_of_the_saved_scene(user, tmp_path, transparent):
    user.drag_by(user.volume, 50, 20)
    user.key(Key.Key_S, CTRL)
    user.answer_file_dialog(tmp_path / "mine")
    user.key(Key.Key_E, CTRL)
    dialog = user.dialog(ExportDialog)
    user.click(dialog.same_shape, QPoint(6, 8))
    user.type_in(dialog.columns, 333, Key.Key_Tab)
    user.type_in(dialog.rows, 222, Key.Key_Tab)
    if transparent:
        user.click(dialog.transparent, QPoint(6, 8))
    user.press(dialog, "Export…")
    user.answer_file_dialog(tmp_path / "exported")
    words = ["render", str(tmp_path / "mine.json"), "-o", str(tmp_path / "rendered.png"), "--size", "333x222"]
    assert main([*words, "--samples", "4", *["--background", "transparent"] * transparent]) == 0
    exported = read(tmp_path / "exported.png")
    np.testing.assert_array_equal(exported, read(tmp_path / "rendered.png"))
    assert (exported[0, 0, 3], exported[..., 0].max() > 150) == (0 if transparent else 255, True)


@pytest.mark.parametrize("source", ["file", "array", "slice"])
def test_the_copied_command_and_python_make_the_copied_picture(user, tmp_path, monkeypatch, source):
    monkeypatch.chdir(tmp_path)
    if source == "array":
        user.window.opener.open(Opening([vv.Volume(phantom(), AFFINE)]))
        user.settle()
    user.drag_by(user.volume, -70, 20)
    user.choose(user.control(user.window.side.look, "Lights"), "Soft")
    if source == "slice":
        user.double_click(user.axial, QPoint(30, 30))
    user.key(Key.Key_C, CTRL, user.window)
    copied = rgba(QApplication.clipboard().image())
    assert copied.shape[1::-1] == (user.axial if source == "slice" else user.volume).viewport.pixel_size

    user.key(Key.Key_C, CTRL | SHIFT, user.window)
    assert main(shlex.split(QApplication.clipboard().text())[1:]) == 0
    np.testing.assert_array_equal(read("picture.png"), copied)
    (tmp_path / "picture.png").unlink()

    user.key(Key.Key_P, CTRL | SHIFT, user.window)
    (tmp_path / "script.py").write_text(QApplication.clipboard().text())
    runpy.run_path("script.py")
    np.testing.assert_array_equal(read("picture.png"), copied)


def test_closing_asks_and_the_saved_scene_opens_as_it_was(user, new_window, tmp_path):
    user.key(Key.Key_Right)
    pixels = rgba(user.volume.image)
    user.key(Key.Key_Q, CTRL)
    user.press(user.dialog(QMessageBox), "Save")
    user.press(user.dialog(QFileDialog), "Cancel")
    assert user.window.isVisible()
    user.key(Key.Key_Q, CTRL)
    user.press(user.dialog(QMessageBox), "Save")
    user.answer_file_dialog(tmp_path / "kept.json")
    assert not user.window.isVisible()

    again = new_window()
    again.open(tmp_path / "kept.json")
    np.testing.assert_array_equal(rgba(again.volume.image), pixels)
    again.drag_by(again.volume, 30, 0)
    assert again.window.isWindowModified()
    again.key(Key.Key_S, CTRL)
    assert vv.load_scene(tmp_path / "kept.json").camera == again.document.camera
    assert not again.window.isWindowModified()


def test_a_failed_save_keeps_the_window_and_the_work(user, tmp_path):
    user.key(Key.Key_Right)
    user.key(Key.Key_Q, CTRL)
    user.press(user.dialog(QMessageBox), "Save")
    user.answer_file_dialog(tmp_path / "scene.txt")
    assert "ends in .json" in user.message
    assert user.window.isVisible()
    assert user.document.is_modified


def test_a_long_export_holds_up_quitting_and_leaves_no_file_when_cancelled(user, tmp_path):
    user.window.saver.write(Export(user.document.scene, (200, 200), 2**20), tmp_path / "long.png")
    assert not user.window.close()
    user.dialog(QMessageBox).reject()
    user.axial.viewport.step(1)
    user.until(lambda: user.axial.viewport.frame.scene.camera.target[2] > 2)  # slices do not wait for it
    user.click(user.window.task.cancel_button)
    assert not list(tmp_path.iterdir())


def test_an_export_never_replaces_the_scan(empty, tmp_path):
    tifffile.imwrite(path := tmp_path / "stack.tif", phantom().T)
    before = path.read_bytes()
    empty.open(path)
    empty.window.saver.write(Export(empty.document.scene, (20, 20), 1), path)
    empty.settle()
    assert ("is the input" in empty.message, path.read_bytes()) == (True, before)


def test_no_export_replaces_a_mask_or_the_scene_file(empty, scan, tmp_path, monkeypatch):
    tifffile.imwrite(mask := tmp_path / "mask.tif", np.ones((5, 6, 7), np.uint8), photometric="minisblack")
    vv.scene_of(scan, masks=[vv.Mask(volume=vv.load(mask), keeps=False)]).save(scene := tmp_path / "scene.json")
    (mesh := tmp_path / "link.stl").symlink_to(mask)
    before = mask.read_bytes(), scene.read_bytes()
    empty.open(scene)
    empty.double_click(empty.axial, QPoint(30, 30))  # the slices leave the mask out
    saver, gallery = empty.window.saver, empty.window.side.gallery
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(scene), "ParaView (*.json)"))
    for export in (
        lambda: saver.write(saver.as_shown, mask),
        lambda: saver.write_mesh(empty.document.layer, mesh),
        gallery.export_button.click,
    ):
        empty.window.message.hide()
        export()
        empty.settle()
        assert ("is the input" in empty.message, (mask.read_bytes(), scene.read_bytes())) == (True, before)


def test_a_saved_scene_is_saved_again_unasked_or_under_another_name_and_exported_in_16_bits(user, tmp_path):
    for name, modifier, exposure in (("first", CTRL, 1), ("second", CTRL | SHIFT, 2), (None, CTRL, 3)):
        user.document.edit_scene(exposure=exposure)
        user.key(Key.Key_S, modifier)
        if name:
            user.answer_file_dialog(tmp_path / name)
    assert [vv.scene_of(tmp_path / f"{name}.json").exposure for name in ("first", "second")] == [1, 3]
    user.key(Key.Key_E, CTRL)
    dialog = user.dialog(ExportDialog)
    user.click(dialog.deep, QPoint(6, 8))
    user.type_in(dialog.columns, 100)
    user.answer_file_dialog(tmp_path / "deep.tif")
    deep, height = tifffile.imread(tmp_path / "deep.tif"), round(100 * user.volume.height() / user.volume.width())
    assert (deep.dtype, deep.shape[:2], len(np.unique(deep)) > 256) == (np.uint16, (height, 100), True)
