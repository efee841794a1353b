from dataclasses import replace

import numpy as np
import pytest
from phantom_scan import IN_BONE, phantom, write_scan
from qtpy.QtCore import QPoint, Qt
from qtpy.QtGui import QColor
from qtpy.QtWidgets import QColorDialog, QLabel
from small_scenes import write_panorama
from volview.ui.dialogs.shortcuts import ShortcutsDialog
from volview.ui.views.screens import opengl_renderer
from window_driver import CTRL, LEFT, MIDDLE, PATIENCE, PLAIN, RIGHT, SHIFT, on_screen, rgba

import volview as vv
from volview.modes import MODES, view_modes
from volview.scene.fields import describe
from volview.ui import Document, VolumeView

Key = Qt.Key


def assert_shows(view, renderer):
    scene = view.document.scene
    asked = scene, view.viewport.pixel_size, view.viewport.quality.samples(scene)
    expected = renderer.render(*asked).pixels
    assert expected[..., :3].max() > 100
    assert abs(on_screen(view).astype(int) - expected).max() <= 2  # sprites are blended by Qt


def test_at_rest_the_view_shows_the_render_of_its_scene(user, renderer):
    assert user.document.scene.annotations.marker
    assert_shows(user.volume, renderer)


def test_a_drag_orbits_as_one_undo_step(user, renderer):
    before = user.document.camera
    user.drag_by(user.volume, round(user.volume.height() * 90 / 220) // 2 * 2, 0)
    after = user.document.camera
    # Dragging the front to the right brings the patient's right side into view.
    np.testing.assert_allclose(after.axes[2], (1, 0, 0), atol=0.02)
    assert after.target == before.target
    assert_shows(user.volume, renderer)
    user.key(Key.Key_Z, CTRL)
    assert (user.document.camera, user.document.can_undo) == (before, False)
    user.key(Key.Key_Z, CTRL | SHIFT)
    assert user.document.camera == after


@pytest.mark.parametrize(("button", "modifier"), [(MIDDLE, PLAIN), (LEFT, SHIFT)])
def test_panning_keeps_the_target_under_the_mouse(user, button, modifier):
    target = user.document.camera.target
    before = user.place(user.volume, target)
    user.drag_by(user.volume, 40, -30, button, modifier)
    assert (user.place(user.volume, target) - before - QPoint(40, -30)).manhattanLength() <= 2


def test_zooming_and_resetting(user):
    user.key(Key.Key_R)
    framed = user.document.camera
    user.wheel(user.volume, 2)
    assert user.document.camera.distance == pytest.approx(framed.distance / 1.15**2)
    user.drag_by(user.volume, 0, 80, RIGHT)
    assert user.document.camera.distance > framed.distance
    user.wheel(user.volume, 500)
    assert user.document.camera.height_at_target == pytest.approx(2)  # one voxel
    user.key(Key.Key_R)
    assert user.document.camera == framed


def test_standard_views_by_keypad_and_button(user):
    keypad = Qt.KeyboardModifier.KeypadModifier
    for key, side in ((Key.Key_3, (-1, 0, 0)), (Key.Key_7, (0, 0, 1)), (Key.Key_1, (0, 1, 0))):
        for modifier, sign in ((keypad, 1), (keypad | SHIFT, -1)):
            user.key(key, modifier)
            np.testing.assert_allclose(user.document.camera.axes[2], np.multiply(side, sign), atol=1e-9)
    user.press(user.window.panes, "R")
    np.testing.assert_allclose(user.document.camera.axes[2], (1, 0, 0), atol=1e-9)


def test_arrows_step_through_the_modes(user, renderer):
    user.key(Key.Key_Right)
    assert user.document.scene.mode == view_modes()[view_modes().index("shaded") + 1] == "mip"
    assert user.window.panes.modes.currentText() == "MIP"
    assert_shows(user.volume, renderer)
    user.key(Key.Key_Right, widget=user.window.panes.sliders["axial"])
    assert (user.document.scene.mode, user.document.state.crosshair[2]) == ("mip", pytest.approx(3))
    user.key(Key.Key_Left, widget=user.axial)
    assert user.document.scene.mode == "shaded"


def test_a_contrast_drag_shifts_the_function_or_a_projections_window(user):
    before = user.document.layer.transfer
    user.drag_by(user.volume, 60, 0, LEFT, CTRL)
    shifts = np.subtract(user.document.layer.transfer.points, before.points)[:, 0]
    assert shifts.min() == pytest.approx(shifts.max())
    assert shifts.min() > 0
    user.key(Key.Key_Z, CTRL)
    assert user.document.layer.transfer == before
    user.key(Key.Key_Right)
    user.drag_by(user.volume, 60, 0, LEFT, CTRL)
    low, high = user.document.layer.window
    assert ((low + high) / 2, user.document.layer.transfer) == (pytest.approx(700), before)
    assert high - low > 1600


def test_the_look_panel_edits_the_scene(user, renderer):
    look = user.window.side.look
    user.choose(user.control(look, "Background"), "White")
    user.choose(user.control(look, "Lights"), "Dramatic")
    user.choose(user.control(look, "Quality"), "Draft")
    height = user.document.camera.height_at_target
    user.choose(user.control(look, "Camera"), "Orthographic")
    user.type_in(user.control(look, "Ambient").number, "0.6")
    user.click(user.control(look, "Scale bar"), QPoint(6, 8))
    scene = user.document.scene
    assert (scene.background, scene.layers[0].ambient, scene.annotations.scale_bar) == ((1, 1, 1, 1), 0.6, True)
    assert (scene.camera.height, len(scene.lights), user.volume.viewport.frame.samples) == (height, 3, 1)
    assert_shows(user.volume, renderer)
    assert not look.controls["Exposure"].isVisible()

    user.type_in(user.control(look, "Ambient").number, "-1")
    assert "ambient" in user.message
    assert (user.document.scene, look.controls["Ambient"].number.value()) == (scene, 0.6)


def test_iso_is_redrawn_when_only_the_colour_map_changes(user, renderer):
    user.document.edit_layer(level=None)  # the colour map decides only the default levels
    user.choose(user.window.panes.modes, "Isosurface")
    before = on_screen(user.volume)
    user.document.edit_layer(colormap="signed")
    user.settle()
    assert (on_screen(user.volume) != before).any()
    assert_shows(user.volume, renderer)


def test_a_new_mode_is_offered_with_its_own_words_and_rows(new_window, scan, renderer, monkeypatch):
    monkeypatch.setitem(MODES, "new", replace(MODES["voxels"], name="new", title="Cubes", summary="Little cubes."))
    user = new_window()
    user.open(scan)
    modes, look = user.window.panes.modes, user.window.side.look
    user.choose(modes, "Cubes")
    assert (user.document.scene.mode, modes.currentData(Qt.ItemDataRole.ToolTipRole)) == ("new", "Little cubes.")
    assert user.control(look, "Ambient").slider.toolTip() == describe(vv.Layer, "ambient").meaning
    assert not look.controls["Exposure"].isVisible()
    assert_shows(user.volume, renderer)
    user.key(Key.Key_Right)
    assert user.document.scene.mode == view_modes()[0]


def test_a_slider_drag_is_one_undo_step(user):
    slider = user.control(user.window.side.look, "Diffuse").slider
    user.drag_by(slider, -30, 0)
    assert user.document.layer.diffuse < 0.6
    user.key(Key.Key_Z, CTRL)
    assert (user.document.layer.diffuse, user.document.can_undo) == (0.75, False)


def test_a_preset_from_the_gallery_changes_the_picture(user, renderer):
    gallery, before = user.window.side.gallery, user.document.layer.transfer
    with user.qtbot.waitSignal(gallery.thumbnail_wanted, timeout=PATIENCE):
        user.window.side.setCurrentIndex(0)
    user.click(gallery.tiles.viewport(), gallery.tiles.visualItemRect(gallery.tiles.item(2)).center())
    user.until(lambda: user.document.layer.transfer != before)
    user.settle()
    assert_shows(user.volume, renderer)


def test_frames_step_and_play_in_order(empty, tmp_path):
    empty.open(write_scan(tmp_path / "4d.nii", np.stack([phantom() + 100 * frame for frame in range(3)], axis=-1)))
    shades = [empty.shade_at(empty.axial, (-10, -10, 0))]
    empty.key(Key.Key_Period)
    assert (empty.document.layer.frame, empty.window.playback.slider.value()) == (1, 1)
    assert empty.shade_at(empty.axial, (-10, -10, 0)) - shades[0] == pytest.approx(255 * 100 / 400, abs=1)
    frames = []
    empty.axial.shown.connect(lambda: frames.append(empty.axial.viewport.frame.scene.layers[0].frame))
    empty.key(Key.Key_Space)
    empty.until(lambda: len(frames) >= 4)
    empty.click(empty.window.playback.button)
    assert frames[:4] == [2, 0, 1, 2]
    assert not empty.window.playback.player.is_playing
    assert not empty.document.is_modified


@pytest.mark.parametrize("opengl", ["0", "1"])
def test_the_view_embeds_alone_with_and_without_opengl(qtbot, scan, renderer, monkeypatch, opengl):
    monkeypatch.setenv("VOLVIEW_OPENGL", opengl)
    view = VolumeView(Document(vv.scene_of(scan)))
    qtbot.addWidget(view)
    view.resize(301, 200)
    with qtbot.waitExposed(view):
        view.show()
    qtbot.waitUntil(lambda: view.viewport.frame is not None and view.render_thread.is_idle, timeout=PATIENCE)
    has_canvas = any(type(child).__module__.startswith("vispy") for child in view.findChildren(object))
    assert has_canvas == (opengl == "1" and opengl_renderer() is not None)
    assert rgba(view.image).shape == (200, 301, 4)
    assert_shows(view, renderer)


def test_another_background_colour_is_chosen_or_given_up(user):
    choice = user.control(user.window.side.look, "Background")
    for answer, shown, color in (("Cancel", "Automatic", None), ("OK", "", (1, 0, 0, 1))):
        user.choose(choice, "Other colour…")
        user.dialog(QColorDialog).setCurrentColor(QColor("red"))
        user.press(user.dialog(QColorDialog), answer)
        assert (choice.currentText(), user.document.scene.background) == (shown, color)


def test_f1_lists_the_gestures(user):
    user.key(Key.Key_F1)
    assert "Orbit" in [label.text() for label in user.dialog(ShortcutsDialog).findChildren(QLabel)]
    user.press(user.dialog(ShortcutsDialog), "Close")


def test_a_click_focuses_and_a_panorama_is_chosen_unless_it_is_broken(user, tmp_path):
    user.key(Key.Key_D)
    place = user.place(user.axial, IN_BONE)
    user.volume.viewport.hide()  # which spares compiling `cinematic` with a lens
    user.click(user.axial, place)
    scene = user.document.scene
    assert (scene.mode, scene.focus) == ("cinematic", pytest.approx(IN_BONE, abs=1))
    (ring,) = user.volume.viewport.tool.overlay_in_volume(user.volume.viewport, user.document.camera)
    assert ring.center == user.volume.viewport.project(scene.focus)
    (tmp_path / "broken.hdr").write_text("no")
    sky = user.control(user.window.side.look, "Sky")
    for path in (write_panorama(tmp_path / "room.hdr", np.ones((2, 4, 3))), tmp_path / "broken.hdr"):
        user.choose(sky, "Panorama…")
        user.answer_file_dialog(path)
        assert (user.document.scene.lights[-1].image.name, sky.currentText()) == ("room.hdr", "room.hdr")
    assert "broken.hdr" in user.message
