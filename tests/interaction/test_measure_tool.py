"""Placing and dragging markups, in a slice and in 3D."""

import numpy as np
import pytest
from phantom_scan import BONE, BONE_RADIUS
from some_markups import EVERY_KIND

import volview as vv
from volview.fitting.slices import turned_in, with_oblique
from volview.interaction.markup_edits import add_markups
from volview.interaction.overlay import Dot, Line, Text
from volview.interaction.pointer import Button, Modifiers, Pixel
from volview.interaction.recipes import Export, python_for
from volview.interaction.tools import NAVIGATE, Measure

CORNERS = [(-15, -20, 0), (15, -20, 0), (15, 20, 0)]


@pytest.fixture
def user(user):
    user.document.move_crosshair((0, 0, 0))
    user.use(Measure())
    return user


def drag(user, *points, view=None):
    view = view or user.axial
    user.drag(view, *map(view.project, points))


def click(user, *points, view=None):
    for point in points:
        drag(user, point, view=view)


def double_click(user, point):
    click(user, point)
    assert user.axial.gestures.double_click(user.axial.project(point))


def texts(view):
    return [each.text for each in view.overlay() if isinstance(each, Text)]


def only(user):
    (markup,) = user.document.scene.markups
    return markup


@pytest.mark.parametrize(
    ("kind", "count", "caption"),
    [
        ("point", 1, []),
        ("text", 1, ["Text"]),
        ("ruler", 2, ["30.0 mm"]),
        ("arrow", 2, []),
        ("circle", 2, ["Ø 60.0 mm"]),
        ("sphere", 2, ["Ø 60.0 mm"]),
        ("angle", 3, ["90.0°"]),
        ("curve", 2, ["30.0 mm"]),
        ("polygon", 3, ["600.0 mm²"]),
    ],
)
def test_each_kind_is_placed_by_clicks_in_one_undo_step(user, kind, count, caption):
    user.use(Measure(kind))
    click(user, *CORNERS[: count - 1])
    assert not user.document.is_modified
    double_click(user, CORNERS[count - 1])
    np.testing.assert_allclose(only(user).handles, CORNERS[: len(only(user).handles)], atol=1e-4)
    assert (only(user).kind, texts(user.axial), texts(user.volume)) == (kind, caption, caption)
    user.document.undo()
    assert (user.document.scene.markups, user.document.can_undo) == ((), False)


def test_a_ruler_is_dragged_by_an_end_and_by_its_line_and_renders_nothing(user):
    frames = user.axial.frame, user.volume.frame
    drag(user, (-15, -20, 0), (15, 20, 0))
    drag(user, (15, 20, 0), (0, 0, 0), (15, -20, 0))
    drag(user, (0, -20, 0), (2, -10, 0))
    np.testing.assert_allclose(only(user).points, [(-13, -10, 0), (17, -10, 0)], atol=1e-4)
    assert (user.axial.frame, user.volume.frame, user.axial.scene.markups) == (*frames, (only(user),))
    user.document.markup_overlay.show_remarks({0: "mean 3"})
    assert texts(user.axial) == ["30.0 mm", "mean 3"]
    user.axial.step(1)
    user.settle()
    assert texts(user.axial) == []


def test_shift_and_the_right_button_still_pan_and_zoom(user):
    drag(user, (-15, -20, 0), (15, 20, 0))
    ruler, camera = only(user), user.axial.camera
    for how in {"modifiers": Modifiers.SHIFT}, {"button": Button.RIGHT}:
        user.drag(user.axial, end := user.axial.project((15, 20, 0)), end + Pixel(9, 9), **how)
        assert (only(user), user.axial.camera == camera) == (ruler, False)
        camera = user.axial.camera


def test_a_sphere_is_resized_by_its_circle_in_any_slice_and_moved_by_its_inside(user):
    add_markups(user.document, [vv.Sphere(center=(0, 0, 12), radius=20)])
    drag(user, (16, 0, 0), (9, 0, 0))
    assert only(user).radius == pytest.approx(15, abs=0.05)
    drag(user, (1, 0, 0), (1, 10, 0))
    assert only(user).center == pytest.approx((0, 10, 12))


def test_a_circle_lies_in_an_oblique_slice(user):
    user.document.revise(lambda scene: with_oblique(scene, turned_in(scene, "coronal", 30, np.array([0, 1, 0]))))
    user.use(Measure("circle"))
    user.drag(user.axial, Pixel(100, 100), Pixel(130, 100))
    assert abs(only(user).normal[2]) == pytest.approx(np.cos(np.pi / 6))
    outline = [each for each in user.axial.overlay() if isinstance(each, Line)][-1]
    assert [(point - Pixel(100, 100)).length for point in outline.points] == pytest.approx([30] * len(outline.points))


@pytest.mark.parametrize("kind", ["curve", "polygon"])
def test_a_double_click_adds_and_removes_a_point(user, kind):
    user.use(Measure(kind))
    click(user, *CORNERS)
    user.axial.gestures.press_key("Enter")
    before = only(user)
    path = before.path()
    new = (15, 0, 0) if kind == "polygon" else path[len(path) * 3 // 4]
    double_click(user, new)
    np.testing.assert_allclose(only(user).points, [*CORNERS[:2], new, CORNERS[2]], atol=0.1)
    double_click(user, new)
    assert only(user) == before
    double_click(user, CORNERS[0])
    if kind == "polygon":
        assert "from 3 to" in user.errors.pop()


def test_an_outline_is_drawn_freehand_or_closed_at_its_first_corner(user):
    user.use(Measure("polygon"))
    drag(user, *(20 * np.array([np.cos(turn), np.sin(turn), 0]) for turn in np.linspace(0, 6.2, 90)))
    assert only(user).area == pytest.approx(400 * np.pi, rel=0.04)
    user.document.undo()
    click(user, *CORNERS, CORNERS[0])
    assert only(user).area == pytest.approx(600)


def test_a_draft_is_given_up_by_escape_and_kept_by_another_tool(user):
    user.use(Measure("curve"))
    plain = user.axial.overlay()
    click(user, *CORNERS)
    assert user.axial.gestures.press_key("Escape")
    assert (user.axial.overlay(), user.axial.gestures.press_key("Escape")) == (plain, False)
    click(user, *CORNERS)
    user.axial.gestures.press_key("Backspace")
    user.use(NAVIGATE)
    assert only(user).length == pytest.approx(30)


def test_points_in_3d_lie_on_the_tissue_and_stay_on_it_when_dragged(user):
    user.document.edit_scene(mode="iso")
    user.document.edit_layer(level=600)
    user.use(Measure("curve"))
    view = user.volume
    for offset in (-3, 0, 3):  # faster than they are answered
        view.gestures.press(position := view.project(np.add(BONE, (offset, 0, offset))))
        view.gestures.release(position)
    view.gestures.press_key("Enter")
    user.settle()
    placed = only(user)
    user.drag(view, view.project(placed.points[0]), view.project(np.add(BONE, (3, 0, -3))))
    assert only(user).points[0] != placed.points[0]
    np.testing.assert_allclose(np.linalg.norm(only(user).handles - BONE, axis=1), [BONE_RADIUS] * 3, atol=1.2)
    user.document.undo()
    assert only(user) == placed


def test_a_point_inside_keeps_its_depth_in_3d_and_a_drag_elsewhere_orbits(user):
    add_markups(user.document, [vv.Landmark(points=[(0, 0, 0)])])
    camera = user.volume.camera
    drag(user, (0, 0, 0), goal := 10 * camera.axes[0], view=user.volume)
    assert only(user).points[0] == pytest.approx(goal, abs=1e-6)
    user.drag(user.volume, Pixel(5, 5), Pixel(40, 5))
    assert user.volume.camera != camera


def test_a_centre_line_has_few_handles_and_bends_smoothly(user):
    add_markups(user.document, [vv.Curve(points=np.linspace((-25, 0, 0), (25, 0, 0), 600))])
    handles = [each.center for each in user.axial.overlay() if isinstance(each, Dot)]
    assert 3 < len(handles) < 12
    user.drag(user.axial, handles[2], handles[2] + Pixel(0, 12))
    rise = abs(only(user).handles[:, 1])
    assert abs(np.diff(rise)).max() < rise.max() / 50


def test_copied_python_makes_the_same_markups(user):
    add_markups(user.document, EVERY_KIND)
    exec(python_for(Export(user.document.scene, (8, 8), 1)).rsplit("vv.Renderer", 1)[0], made := {})
    assert made["scene"].markups == EVERY_KIND


def test_a_kind_that_was_just_chosen_is_placed_even_on_another_markup(user):
    add_markups(user.document, [sphere := vv.Sphere(center=(0, 0, 0), radius=10)])
    user.axial.tool.choose("arrow")
    drag(user, (10, 0, 0), (20, 10, 0))
    assert [each.kind for each in user.document.scene.markups] == ["sphere", "arrow"]
    assert user.document.scene.markups[0] == sphere
    drag(user, (-10, 0, 0), (-15, 0, 0))
    assert user.document.scene.markups[0].radius == pytest.approx(15)
