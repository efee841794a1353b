import numpy as np
import pytest
from phantom_scan import AFFINE, BONE, write_scan
from qtpy.QtCore import QPoint, Qt
from qtpy.QtTest import QTest
from window_driver import CTRL, LEFT, on_screen

Key = Qt.Key
SOFT = (-10, -10, 0)


def bone_column(view):
    """From 0 at the left to 1 at the right. Only the middle is searched, as letters are white too."""
    pixels = on_screen(view)[25:-35, :, 0]
    pixels[:, :25] = pixels[:, -25:] = 0
    return np.argwhere(pixels > 250)[:, 1].mean() / view.width()


def test_the_patients_right_is_on_the_left_unless_neurological(user):
    assert bone_column(user.axial) < 0.45
    user.window.menus.actions["Neurological orientation"].trigger()
    user.settle()
    assert bone_column(user.axial) > 0.55
    assert user.shade_at(user.axial, BONE) == 255


def test_a_click_moves_the_other_slices(user):
    coronal, sagittal = user.slices["coronal"], user.slices["sagittal"]
    assert user.shade_at(sagittal, BONE + 3) < 200
    user.click(user.axial, user.place(user.axial, BONE))
    np.testing.assert_allclose(user.document.state.crosshair, BONE, atol=0.5)
    assert user.shade_at(sagittal, BONE + 3) == user.shade_at(coronal, BONE + 3) == 255


def test_the_wheel_keys_and_slider_step_by_whole_voxels(user):
    user.wheel(user.axial, 2)
    assert user.document.state.crosshair == pytest.approx((0, 0, 6))
    for _ in range(4):
        user.wheel(user.axial, -0.25)
    user.key(Key.Key_Up, widget=user.slices["sagittal"])
    assert user.document.state.crosshair == pytest.approx((2, 0, 3))
    user.wheel(user.axial, 100)
    slider = user.window.panes.sliders["axial"]
    assert (user.document.state.crosshair[2], slider.value(), slider.maximum()) == (pytest.approx(45), 30, 30)
    QTest.keyClick(slider, Key.Key_Home)
    user.settle()
    assert user.axial.viewport.frame.scene.camera.target[2] == pytest.approx(-45)


def test_windows_by_preset_number_and_drag(user):
    panel = user.window.side.slices
    user.choose(user.control(panel, "Preset"), "Soft tissue")
    assert user.document.layer.window == (-160, 240)
    assert user.shade_at(user.axial, SOFT) == pytest.approx(127.5, abs=1)
    user.type_in(user.control(panel, "Level").number, 140)
    assert user.shade_at(user.axial, SOFT) == pytest.approx(255 / 4, abs=1)
    user.drag_by(user.axial, 40, 0, LEFT, CTRL)
    low, high = user.document.layer.window
    assert ((low + high) / 2, high - low > 400) == (pytest.approx(140), True)
    user.key(Key.Key_W)
    user.drag_by(user.axial, 0, -30)
    assert np.ptp(user.document.layer.window) == pytest.approx(high - low)
    assert user.document.layer.window[0] < low
    for _ in range(2):
        user.key(Key.Key_Z, CTRL)
    assert user.document.layer.window == (-60, 340)
    assert user.document.is_modified


def test_a_thick_slab_shows_what_lies_beside_the_slice(user):
    above = (-14, 4, 18)
    assert user.shade_at(user.axial, above) < 200
    user.type_in(user.control(user.window.side.slices, "Thickness").number, 40)
    assert user.shade_at(user.axial, above) == 255


def test_the_readout_gives_the_value_and_the_place(user):
    user.double_click(user.axial, QPoint(20, 20))
    QTest.mouseMove(user.window.windowHandle(), user.axial.mapTo(user.window, user.place(user.axial, BONE * (1, 1, 0))))
    user.until(lambda: "voxel 28, 25, 15" in user.window.status.readout.text())
    value, place, _ = user.window.status.readout.text().split("·")
    assert "1000" in value
    assert place.split()[::2] == ["R", "A", "S", "mm"]
    assert [float(word) for word in place.split()[1::2]] == pytest.approx(BONE, abs=0.2)


def test_a_double_click_fills_the_window_and_leaves_the_crosshair(user):
    small = user.axial.size()
    user.double_click(user.axial, QPoint(30, 30))
    assert (user.axial.width(), user.volume.isVisible()) == (user.window.panes.width(), False)
    assert user.axial.viewport.frame.size == user.axial.viewport.pixel_size
    user.double_click(user.axial, QPoint(30, 30))
    assert (user.axial.size(), user.document.state.crosshair) == (small, (0, 0, 0))


def test_another_layer_changes_no_slice_number_and_can_be_reached(user, tmp_path):
    panes = user.window.panes

    def numbers():
        return [(panes.counts[plane].text(), panes.sliders[plane].value()) for plane in user.slices]

    assert (before := numbers()) == [("16/31", 15), ("21/41", 20), ("21/41", 20)]
    user.add(write_scan(tmp_path / "wider.nii", affine=np.diag([2, 2, 2, 1]) @ AFFINE))
    assert numbers() == before
    QTest.keyClick(panes.sliders["axial"], Key.Key_Home)
    user.settle()
    assert (user.document.state.crosshair[2], panes.counts["axial"].text()) == (pytest.approx(-90), "outside")
    user.wheel(user.axial, 15)
    assert panes.counts["axial"].text() == "1/31"
