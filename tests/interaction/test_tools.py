import numpy as np
import pytest
from phantom_scan import BONE, BONE_RADIUS, IN_BONE

import volview as vv
from volview.interaction.cut_edits import add_plane
from volview.interaction.overlay import Dot, Line
from volview.interaction.pointer import Modifiers, Pixel
from volview.interaction.poses import rotation
from volview.interaction.removals import removals_in
from volview.interaction.tools import Crop, CutSettings, Scalpel, all_tools

AROUND_BONE = [BONE + np.array([x, 0, z]) for x, z in ((-30, -15), (30, -15), (0, 30))]


def drag_through(user, viewport, *points):
    user.drag(viewport, *map(viewport.project, points))


def test_each_tool_has_its_own_name_and_key():
    tools = all_tools(CutSettings())
    assert len({tool.name for tool in tools}) == len({tool.key for tool in tools}) == len(tools) == 9


@pytest.mark.parametrize("one_layer", [False, True])
def test_a_handle_moves_one_face_of_the_crop_box(user, one_layer):
    user.use(Crop(settings := CutSettings(one_layer)))
    drag_through(user, user.volume, (41, 0, 0), (5, 0, 0))
    box = settings.target(user.document).crop
    assert (*box.center, *box.size) == pytest.approx((-18, 0, 0, 46, 82, 93))
    assert (user.document.scene.crop is None, user.shade_at(IN_BONE)) == (one_layer, 0)


def test_the_crop_tool_shows_a_box_whose_handles_can_all_be_reached(user):
    cursors = []
    user.volume.cursor_changed.connect(cursors.append)
    user.volume.wheel(Pixel(0, 0), 6)
    user.use(Crop(CutSettings()))
    lines, dots = ([each for each in user.volume.overlay() if isinstance(each, kind)] for kind in (Line, Dot))
    assert (len(lines), len(dots)) == (12, 5)  # the two faces that point at the eye have no handle
    assert all(0 < dot.center.x < user.volume.width and 0 < dot.center.y < user.volume.height for dot in dots)
    for position in (dots[0].center, Pixel(1, 1)):
        user.volume.gestures.move(position)
    assert cursors == ["grab", "default"]


def test_a_plane_is_slid_along_its_normal_and_inverted(user):
    add_plane(user.document, settings := CutSettings(), "right")
    user.use(Crop(settings))
    drag_through(user, user.volume, (0, 0, 0), (5, 0, 0))
    (plane,) = user.document.scene.clip
    assert ((*plane.point, *plane.normal), user.shade_at(IN_BONE)) == (pytest.approx((5, 0, 0, -1, 0, 0)), 0)
    (removal,) = removals_in(user.document.scene)
    user.document.revise(lambda scene: removal.replaced(scene, removal.inverse))
    user.settle()
    assert user.shade_at(IN_BONE) == 255


def test_a_lasso_is_a_draft_until_it_is_released(user):
    user.use(Scalpel(CutSettings()))
    corners = [user.volume.project(point) for point in AROUND_BONE]
    user.hold(user.volume, *corners)
    user.settle()
    assert ([cut.is_draft for cut in user.document.layer.cuts], user.shade_at(IN_BONE)) == ([True], 255)
    assert [line.points for line in user.volume.overlay()] == [(*corners, corners[0])]
    user.volume.gestures.release(corners[-1])
    user.settle()
    assert ([cut.is_draft for cut in user.document.layer.cuts], user.shade_at(IN_BONE)) == ([False], 0)
    user.document.undo()
    assert (user.document.layer.cuts, user.document.can_undo, user.volume.overlay()) == ((), False, [])


def test_a_lasso_that_is_abandoned_or_has_no_area_cuts_nothing(user):
    user.use(Scalpel(CutSettings()))
    user.hold(user.volume, *map(user.volume.project, AROUND_BONE))
    assert [user.volume.gestures.abandon_drag() for _ in range(2)] == [True, False]
    user.volume.gestures.release(Pixel(0, 0))
    user.drag(user.volume, Pixel(10, 10), Pixel(50, 50), Pixel(90, 90))
    assert (user.document.layer.cuts, user.document.can_undo, user.volume.overlay()) == ((), False, [])


@pytest.mark.parametrize(("shape", "keeps"), [("ellipsoid", False), ("box", True)])
def test_in_3d_a_shape_grows_from_the_tissue_that_is_seen(user, shape, keeps):
    user.use(Scalpel(CutSettings(shape=shape, keeps=keeps)))
    front = BONE + np.array([0, BONE_RADIUS, 0])
    drag_through(user, user.volume, front, front + np.array([10, 0, 14]))
    (cut,) = user.document.layer.cuts
    radii = np.divide(cut.shape.size, 2) if shape == "box" else cut.shape.radii
    assert (*cut.shape.center, *radii) == pytest.approx((*front, 10, 14, 12), abs=1.5)
    assert [user.shade_at(point) > 0 for point in (IN_BONE, (-10, -10, 0))] == [keeps, not keeps]


def test_ctrl_drags_the_window_in_a_slice_and_the_function_in_3d(user):
    drags = []
    user.volume.transfer_dragged.connect(lambda *numbers: drags.append(numbers))
    user.document.edit_layer(window=(0, 100))
    for viewport in (user.axial, user.volume):
        user.drag(viewport, Pixel(0, 0), Pixel(80, 120), modifiers=Modifiers.CTRL)
    assert user.document.layer.window == pytest.approx((0, 200))
    assert drags == [(1 / 3, 0.6, False), (1 / 3, 0.6, True)]


def with_cut(user, shape):
    user.document.edit_layer(cuts=[vv.Cut(shape=shape)])
    user.use(Scalpel(CutSettings()))


@pytest.mark.parametrize("view", ["volume", "axial"])
@pytest.mark.parametrize(
    "shape", [vv.Box(center=BONE, size=(24, 24, 24)), vv.Ellipsoid(center=BONE, radii=(12, 12, 12))]
)
def test_a_shape_is_moved_and_resized_in_one_step_each(user, view, shape):
    with_cut(user, shape)
    viewport, left = getattr(user, view), BONE - (30, 0, 0)
    assert user.shade_at(IN_BONE) == 0
    drag_through(user, viewport, BONE, BONE - (10, 0, 0), left)
    assert user.document.layer.cuts[0].shape.center == pytest.approx(left)
    assert user.shade_at(IN_BONE) > 0
    drag_through(user, viewport, left - (12, 0, 0), left - (20, 0, 0))
    (cut,) = user.document.layer.cuts
    size = cut.shape.size if shape.kind == "box" else np.multiply(cut.shape.radii, 2)
    assert (*cut.shape.center, *size, cut.is_draft) == pytest.approx((*left - (4, 0, 0), 32, 24, 24, False))
    user.document.undo()
    user.document.undo()
    assert user.document.layer.cuts == (vv.Cut(shape=shape),)


def test_a_slice_outlines_the_section_of_a_turned_shape_and_shows_nothing_of_one_that_it_misses(user):
    axes, centre = rotation(np.array([20, 30, 40])), np.array([0, 0, 4])
    for shape, norm in ((vv.Ellipsoid(center=centre, radii=(9, 14, 20), axes=axes), 2),
                        (vv.Box(center=centre, size=(18, 28, 40), axes=axes), np.inf)):  # fmt: skip
        with_cut(user, shape)
        (line,) = (
            each for each in user.axial.tool.overlay_in_slice(user.axial, user.axial.camera) if isinstance(each, Line)
        )
        own = (np.array([user.axial.unproject(each) for each in line.points]) - centre) @ axes.T / (9, 14, 20)
        assert np.linalg.norm(own, norm, axis=1) == pytest.approx(1)
        with_cut(user, shape.replace(center=(0, 0, 40)))
        assert user.axial.tool.overlay_in_slice(user.axial, user.axial.camera) == []


def test_a_lasso_is_moved_by_its_middle(user):
    user.use(Scalpel(CutSettings()))
    drag_through(
        user, user.axial, *(BONE + np.array([x, y, 0]) for x, y in ((-12, -12), (12, -12), (12, 12), (-12, 12)))
    )
    assert user.shade_at(IN_BONE) == 0
    drag_through(user, user.axial, BONE, BONE - (30, 0, 0))
    assert len(user.document.layer.cuts) == 1
    assert (user.shade_at(IN_BONE) > 0, user.shade_at(IN_BONE - (30, 0, 0))) == (True, 0)
