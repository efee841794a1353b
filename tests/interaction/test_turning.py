import numpy as np
import pytest
from ramps import GRIDS, TURN, ramp_scene, seen_and_true

import volview as vv
from volview.fitting.slices import slice_axes, slice_planes_through
from volview.interaction.document import Document
from volview.interaction.overlay import Dot
from volview.interaction.pointer import Modifiers, Pixel
from volview.interaction.slice_edits import snap_to_acquisition
from volview.interaction.tools import CONTRAST
from volview.interaction.viewports.slice import SliceViewport

POINT = (4.0, -3.0, 3.0)


def opened(drive, grid="upright"):
    user = drive(ramp_scene(grid, crosshair=POINT))
    user.volume.hide()
    user.coronal = SliceViewport(user.document, "coronal", user.thread)
    user.coronal.resize(240, 200)
    user.coronal.show()
    user.settle()
    return user


def on_arm(view, degrees, lever=70):
    return view.project(POINT) + Pixel(np.cos(np.radians(degrees)), -np.sin(np.radians(degrees))) * lever


def turn(user, view, start, end):
    user.drag(view, on_arm(view, start), on_arm(view, (start + end) / 2), on_arm(view, end))


@pytest.mark.parametrize("is_neurological", [False, True])
def test_dragging_an_arm_turns_the_other_slices_and_leaves_this_one(drive, is_neurological):
    user = opened(drive, "oblique and mirrored")
    axial, coronal = user.axial, user.coronal
    for view in (axial, coronal):
        view.set_neurological(is_neurological)
    user.settle()
    coronal.wheel(Pixel(0, 0), 2, Modifiers.CTRL)
    for view, other in ((axial, coronal), (coronal, axial)):
        user.settle()
        still, place, height = view.frame, other.project(POINT), other.camera.height
        turn(user, view, 0, 30)
        assert view.frame is still
        assert ((other.project(POINT) - place).length, other.camera.height) == pytest.approx((0, height), abs=1e-4)
        # The other slice now passes through the point to which the arm was dragged.
        camera = other.frame.scene.camera
        assert camera.axes[2] @ (view.unproject(on_arm(view, 30)) - camera.target) == pytest.approx(0, abs=1e-4)
        np.testing.assert_allclose(*seen_and_true(other.frame.pixels, camera, POINT), atol=1)
    assert min(abs(axial.camera.axes[2])) > 0.2
    again = vv.slice_scene(user.document.scene_to_save, "axial", neurological=is_neurological).camera
    np.testing.assert_allclose(again.axes, axial.camera.axes, atol=1e-9)
    for _ in range(2):
        user.document.undo()
    user.settle()
    assert (user.document.scene.oblique, user.document.can_undo, user.document.state.crosshair) == (None, False, POINT)
    assert abs(axial.camera.axes[2, 2]) == pytest.approx(1)


def test_only_the_outer_part_of_a_shown_arm_turns_and_it_shows_a_handle(drive):
    user, cursors = opened(drive), []
    view, document = user.axial, user.document
    view.cursor_changed.connect(cursors.append)
    for position, handles in ((on_arm(view, 92), 2), (on_arm(view, 90, 30), 0), (on_arm(view, 80), 0)):
        view.gestures.move(position)
        assert sum(isinstance(each, Dot) for each in view.overlay()) == handles
    assert cursors == ["grab", "default"]
    user.drag(view, on_arm(view, 0, 30), on_arm(view, 40, 30))
    assert document.state.crosshair != POINT
    document.move_crosshair(POINT)
    view.show_crosshair(False)
    turn(user, view, 0, 30)
    assert (document.scene.oblique, document.can_undo, document.is_modified) == (None, False, False)
    document.move_crosshair(POINT)
    view.show_crosshair(True)
    user.use(CONTRAST)
    turn(user, view, 0, 30)
    assert document.scene.oblique is None


def test_a_turned_slice_steps_along_its_normal_and_slices_in_3d_follow(drive):
    user = opened(drive)
    document = user.document
    document.edit_scene(slice_planes=slice_planes_through(document.scene, POINT))
    document.set_crosshair((1, 2, 3), TURN)
    normals = np.array([plane.normal for plane in document.scene.slice_planes])
    np.testing.assert_allclose(abs(normals @ TURN[::-1].T), np.eye(3), atol=1e-9)
    here = user.axial.numbering.here
    user.axial.step(3)
    moved = TURN @ np.subtract(document.scene.slice_planes[0].point, (1, 2, 3))
    assert (*moved[:2], moved[2] > 3, user.axial.numbering.here) == pytest.approx((0, 0, True, here + 3))


@pytest.mark.parametrize("grid", GRIDS)
def test_snapping_shows_the_acquired_slices_one_by_one(drive, grid):
    user = opened(drive, grid)
    snap_to_acquisition(user.document)
    user.settle()
    assert (user.document.scene.oblique is None) == (grid == "upright")
    assert slice_axes(user.document.scene).diagonal().min() > 0.8
    user.axial.step(2 - user.axial.numbering.here)
    back = np.linalg.inv(user.document.layer.affine)
    seen = [back @ [*user.axial.unproject(pixel), 1] for pixel in (Pixel(0, 0), Pixel(200, 0), Pixel(70, 90))]
    assert ([voxel[2] for voxel in seen], user.axial.numbering.count) == (pytest.approx([2] * 3, abs=1e-4), 27)
    assert seen[0][1] == pytest.approx(seen[1][1])


def test_a_reformat_comes_back_and_moving_the_crosshair_is_no_change(tmp_path):
    document = Document(ramp_scene())
    document.set_crosshair(POINT, TURN)
    assert document.is_modified
    document.scene_to_save.save(path := tmp_path / "scene.json")
    document.mark_saved(document.scene_to_save, path)
    document.move_crosshair((0, 0, 1))
    assert not document.is_modified
    again = Document(path)
    assert (again.state.crosshair, again.scene.oblique) == (POINT, vv.Oblique(axes=TURN))
