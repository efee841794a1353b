import numpy as np
import pytest
from phantom_scan import AFFINE, BONE, write_scan

from volview.interaction.overlay import PLANE_COLORS
from volview.interaction.pointer import Modifiers, Pixel
from volview.interaction.readout import Readout
from volview.interaction.viewports.slice import Numbering

CENTRE = Pixel(120, 100)


def test_the_wheel_and_keys_step_by_whole_voxels(user):
    view, heights = user.axial, []
    for turns in ([2], [-0.1] * 9, [-0.1], [100]):
        for notches in turns:
            view.wheel(CENTRE, notches)
        heights.append(user.document.state.crosshair[2])
    assert heights == pytest.approx([6, 6, 3, 45])
    assert [view.press_key(key) for key in ("PageDown", "ArrowUp", "ArrowLeft")] == [True, True, False]
    user.settle()
    assert (view.numbering, view.frame.scene.camera.target[2]) == (Numbering(21, 31, 0, 30), pytest.approx(18))
    assert not user.document.can_undo


def test_zoom_belongs_to_the_slice_and_is_reset(user):
    scene, framed = user.document.scene, user.axial.camera
    user.axial.wheel(CENTRE, 2, Modifiers.CTRL)
    assert user.axial.camera.height == pytest.approx(framed.height / 1.15**2)
    user.axial.reset()
    user.settle()
    assert (user.axial.camera, user.document.scene) == (framed, scene)


def test_the_crosshair_follows_a_click_but_not_a_double_click(user):
    position = user.axial.project(BONE)
    user.drag(user.axial, position)
    assert user.document.state.crosshair == pytest.approx(BONE)
    arms = user.axial.overlay()
    assert [arm.color for arm in arms] == [PLANE_COLORS["coronal"]] * 2 + [PLANE_COLORS["sagittal"]] * 2
    assert [(arm.points[0] - position).length for arm in arms] == pytest.approx([9] * 4)
    user.axial.gestures.double_click(Pixel(0, 0))
    user.axial.show_crosshair(False)
    assert (user.document.state.crosshair, user.axial.overlay()) == ((0, 0, 0), [])


def test_the_readout_follows_the_pointer(user):
    readout, lines = Readout(user.document, user.thread), []
    readout.changed.connect(lines.append)
    user.axial.hovered.connect(readout.point_at)
    user.axial.gestures.move(user.axial.project(BONE))
    user.settle()
    user.axial.leave()
    assert [line.split("   ·   ")[-1] for line in lines] == ["voxel 28, 25, 15", "41 x 41 x 31 voxels of 2 x 2 x 3 mm"]


def test_the_count_of_a_tilted_scan_is_the_same_wherever_the_crosshair_is(drive, tmp_path):
    tilt = np.array([[1, 0, 0, 0], [0, 0.96, -0.28, 0], [0, 0.28, 0.96, 0], [0, 0, 0, 1]])
    user, counts = drive(write_scan(tmp_path / "tilted.nii", affine=tilt @ AFFINE)), set()
    for height in np.linspace(0, 3, 7):
        user.document.move_crosshair((0, 0, height))
        counts.add(user.axial.numbering.count)
    assert len(counts) == 1
