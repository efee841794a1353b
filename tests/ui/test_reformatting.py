import numpy as np
import pytest
from phantom_scan import AFFINE, BONE, IN_BONE, phantom
from PIL import Image
from qtpy.QtCore import QPoint, Qt
from qtpy.QtWidgets import QApplication, QFileDialog, QLineEdit, QProgressBar
from volview.ui.dialogs.export import MovieDialog, PanesDialog
from window_driver import CTRL, LEFT, MIDDLE, SHIFT, on_screen, rgba

import volview as vv
from volview.interaction.markup_edits import add_markups

Key, ALT = Qt.Key, Qt.KeyboardModifier.AltModifier
SOFT = (-10, -10, 0)
FUSION, SIDE_BY_SIDE = "PET, CT and fusion", "Two scans side by side"


def choose(user, name):
    action = user.window.menus.actions[name]
    assert action.isEnabled()
    action.trigger()
    user.settle()


@pytest.fixture
def pet_ct(user):
    """The PET is hot where the CT is soft tissue, and cold in its bone."""
    assert not user.window.menus.actions[FUSION].isEnabled()
    uptake = np.where(abs(phantom() - 40) < 100, 8, 0).astype("f4")
    about = vv.About(name="Uptake", modality="PT", anatomical=True)
    user.document.add_layers([vv.Layer(volume=vv.Volume(uptake, AFFINE, about=about), window=(0, 8))])
    user.settle()
    return user


def test_a_turn_is_dragged_saved_and_reset(user, new_window, tmp_path):
    view, centre = user.axial, user.place(user.axial, (0, 0, 0))
    user.drag(view, centre + QPoint(70, 0), centre + QPoint(60, -60))
    assert abs(user.slices["coronal"].viewport.camera.axes[2]) == pytest.approx([0.707, 0.707, 0], abs=0.02)
    user.wheel(user.slices["coronal"], 2)
    user.key(Key.Key_S, CTRL)
    user.answer_file_dialog(tmp_path / "turned.json")
    again = new_window()
    again.open(tmp_path / "turned.json")
    assert again.document.state.crosshair == user.document.state.crosshair != (0, 0, 0)
    assert again.document.scene.oblique == user.document.scene.oblique
    for modifier in (Qt.KeyboardModifier.NoModifier, SHIFT):
        again.key(Key.Key_O, modifier)
        assert abs(again.slices["coronal"].viewport.frame.scene.camera.axes[2, 1]) == 1
        again.key(Key.Key_Z, CTRL)
        assert again.document.scene.oblique


def test_windows_by_key_and_by_their_ends_have_their_figures_in_the_corner(user):
    panel, corners = user.window.side.slices, []
    for key, window in ((Key.Key_4, (-1350, 150)), (Key.Key_0, None), (Key.Key_1, (0, 80))):
        user.key(key, ALT)
        assert user.document.layer.window == window
        corners.append(on_screen(user.axial)[-22:, :60, 0])
    assert min(corner.max() for corner in corners) > 150
    assert (corners[0] != corners[2]).any()
    user.type_in(user.control(panel, "Upper").number, 160)
    user.type_in(user.control(panel, "Lower").number, -40)
    assert (user.document.layer.window, user.shade_at(user.axial, SOFT)) == ((-40, 160), pytest.approx(102, abs=1))
    user.type_in(user.control(panel, "Lower").number, 300)
    assert (user.document.layer.window[0], user.message) == (300, "")


def test_a_slab_of_the_least_value_loses_the_bone(user):
    panel = user.window.side.slices
    user.type_in(user.control(panel, "Thickness").number, 40)
    assert user.shade_at(user.axial, IN_BONE) == 255
    user.choose(user.control(panel, "Shows"), "Least value (MinIP)")
    assert user.shade_at(user.axial, IN_BONE) < 200


def test_pet_ct_and_fusion_are_linked_and_each_has_its_own_window(pet_ct):
    user, panes, document = pet_ct, pet_ct.window.panes, pet_ct.document
    choose(user, FUSION)
    pet, ct, fusion = panes.row
    assert [pane.view for pane in panes.shown] == panes.row
    assert [view.viewport.frame.scene.annotations.title for view in panes.row][::2] == ["Uptake", "Fusion"]
    assert [user.shade_at(pet, point) for point in (SOFT, IN_BONE)] == [0, 255]
    assert 0 < user.shade_at(ct, SOFT) < user.shade_at(fusion, SOFT) < user.shade_at(ct, IN_BONE)
    user.drag_by(ct, 30, 0, LEFT, CTRL)
    ct_window = document.scene.layers[0].window
    assert (ct_window is not None, document.scene.layers[1].window) == (True, (0, 8))
    user.drag_by(pet, 30, 0, LEFT, CTRL)
    assert (document.scene.layers[0].window, document.scene.layers[1].window[1] > 8) == (ct_window, True)
    user.choose(panes.plane_lists[1], "Coronal")
    user.wheel(fusion, 2, CTRL)
    user.drag_by(pet, 20, 10, MIDDLE)
    user.click(ct, user.place(ct, BONE))
    (camera,) = {view.viewport.frame.scene.camera for view in panes.row}
    assert (abs(camera.axes[2, 1]), document.state.crosshair[0]) == (1, pytest.approx(BONE[0], abs=0.5))
    user.key(Key.Key_M, widget=pet)
    user.drag(pet, user.place(pet, BONE), user.place(pet, np.add(BONE, (-20, 0, 15))))
    assert document.scene.markups[0].length == pytest.approx(25, abs=0.6)
    user.key(Key.Key_C, CTRL, pet)
    assert QApplication.clipboard().image().size() == panes.size()
    document.edit_layer(visible=False)
    assert (panes.volume.isVisible(), user.window.menus.actions["3D beside the slices"].isChecked()) == (True, True)


def test_two_scans_share_the_camera_and_go_back_to_one_view(pet_ct):
    user, panes = pet_ct, pet_ct.window.panes
    choose(user, SIDE_BY_SIDE)
    before = user.document.camera
    user.drag_by(panes.second_volume, 40, 10)
    scenes = [pane.view.viewport.frame.scene for pane in panes.shown]
    assert [[layer.visible for layer in scene.layers] for scene in scenes] == [[True, False], [False, True]] * 2
    assert scenes[0].camera == scenes[1].camera != before
    ct, pet = user.document.scene.layers
    user.drag_by(panes.second_volume, 40, 0, LEFT, CTRL)
    assert (user.document.scene.layers[0], user.document.scene.layers[1].transfer != pet.transfer) == (ct, True)
    choose(user, "Four equal panes")
    assert user.volume.viewport.frame.scene.layers == user.document.scene.layers


def test_the_exported_panes_are_those_on_the_screen_under_a_title(user, tmp_path):
    choose(user, "Four equal panes")
    user.document.set_crosshair((0, 0, 0), [(0.8, 0.6, 0), (-0.6, 0.8, 0), (0, 0, 1)])
    user.wheel(user.axial, 2, CTRL)
    user.key(Key.Key_C, CTRL | ALT)
    copied = rgba(QApplication.clipboard().image()).astype(int)
    for pane in user.window.panes.shown:
        # A pane's picture is centred in the room of its view and its header.
        top, shown = pane.y() + (pane.height() - pane.view.height()) // 2, on_screen(pane.view)
        own = copied[top:, pane.x() :][: len(shown), : shown.shape[1]]
        assert abs(own - shown)[30:-30, 30:-30].mean() < 2

    user.type_in(user.control(user.window.side.look, "Title"), "A phantom")
    user.key(Key.Key_E, CTRL | ALT)
    dialog = user.dialog(PanesDialog)
    user.click(dialog.same_shape, QPoint(6, 8))
    user.type_in(dialog.columns, 400, Key.Key_Tab)
    user.type_in(dialog.rows, 500, Key.Key_Tab)
    user.click(dialog.crosshair, QPoint(6, 8))
    user.press(dialog, "Export…")
    user.answer_file_dialog(tmp_path / "figure")
    figure = np.asarray(Image.open(tmp_path / "figure.png"))
    assert (figure.shape[:2], figure[:20, 150:250, 0].max() > 150, figure[:20, :100, 0].max()) == ((500, 400), True, 0)
    user.double_click(user.axial, QPoint(30, 30))
    assert user.window.saver.as_shown.scene.annotations.title == "A phantom"
    assert np.ptp(figure[-200:, :, :3], axis=2).max() < 20 < np.ptp(copied[-200:, :, :3], axis=2).max()  # the arms


def test_copied_panes_have_the_markups_with_their_figures(user):
    user.key(Key.Key_C)
    user.double_click(user.axial, QPoint(30, 30))
    add_markups(user.document, [vv.Sphere(center=(-10, -10, 0), radius=4, color=(0, 1, 0))])
    user.until(lambda: user.document.markup_overlay.remarks)
    green = []
    for copy in (user.window.saver.copy_picture, user.window.saver.copy_panes):
        copy()
        user.settle()
        pixels = rgba(QApplication.clipboard().image()).astype(int)
        green.append(np.ptp(np.argwhere(pixels[..., 1] - pixels[..., 0] > 60)[:, 1]))
    assert 40 < green[0] < green[1] - 15  # the row of figures is wider than that of the diameter


@pytest.mark.parametrize("motion", ["Turntable", "Fly along it, with this look"])
def test_a_movie_from_the_window(user, tmp_path, motion):
    add_markups(user.document, [vv.Curve(points=np.add(BONE, [(0, 30, 0), (0, 16, 0)]))])
    choose(user, "Export movie")
    dialog = user.dialog(MovieDialog)
    user.choose(dialog.motion, motion)
    for field, value in ((dialog.seconds, 1), (dialog.columns, 40), (dialog.samples, 1)):
        user.type_in(field, value, Key.Key_Tab)
    user.press(dialog, "Export…")
    user.answer_file_dialog(tmp_path / "movie.png")
    frames = [np.asarray(Image.open(path))[..., 0] for path in sorted(tmp_path.glob("movie_*.png"))]
    assert (len(frames), frames[0].shape[1], user.message) == (25, 40, "Exported movie.png")
    assert (frames[0] != frames[12]).any()
    assert ((frames[-1] > 0).mean() > 1.5 * (frames[0] > 0).mean()) == (motion != "Turntable")


def test_a_cancelled_movie_leaves_no_file(user, tmp_path):
    choose(user, "Export movie")
    user.press(user.dialog(MovieDialog), "Export…")
    user.dialog(QFileDialog).findChild(QLineEdit, "fileNameEdit").setText(str(tmp_path / "long.gif"))
    user.dialog(QFileDialog).accept()
    user.until(lambda: user.window.task.findChild(QProgressBar).value() > 0)
    user.window.task.cancel_button.click()
    user.window.render_thread.stop()
    assert not list(tmp_path.iterdir())
