"""Markups in pictures, against the geometry of lines, circles and cameras."""

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation
from some_markups import EVERY_KIND

import volview as vv
from volview.annotations.captions import Captions, caption_rows
from volview.annotations.markup_shapes import shape_of
from volview.annotations.markup_text import measure_text
from volview.annotations.overlay import draw_on, overlay
from volview.annotations.sight import Sight
from volview.figures.sheets import panel_scenes

RED, SIZE = (1, 0, 0), (200, 160)
TURN = Rotation.from_euler("xyz", (20, -35, 50), degrees=True)
ABOVE = vv.Camera(position=(0, 0, 100), target=(0, 0, 0), up=(0, 1, 0), height=80)  # 2 pixels a mm
OBLIQUE = ABOVE.replace(position=TURN.apply(ABOVE.position), up=TURN.apply(ABOVE.up))
EYE = ABOVE.replace(height=None, fov=60)


def scene_with(*markups, **fields):
    volume = vv.Volume(np.zeros((4, 4, 4), "u1"), np.diag([1, 1, 2, 1]))
    return vv.Scene(layers=[vv.Layer(volume=volume)], markups=markups, **{"camera": ABOVE} | fields)


def drawn(scene, size=SIZE):
    pixels = np.zeros((size[1], size[0], 4), np.uint8)
    pixels[..., 3] = 255
    draw_on(pixels, overlay(scene, size))
    return pixels


@pytest.mark.parametrize("scale", [4, 8])
def test_a_line_is_smooth_and_in_its_place_and_its_width_follows_the_picture(scale):
    size = 200 * scale, 160 * scale
    red = drawn(scene_with(vv.Curve(points=[(-900, -300, 0), (900, 300, 0)], color=RED)), size)[..., 0] / 255
    columns = np.arange(60, 100) * scale
    cover = red[:, columns]
    middles = (np.arange(size[1]) + 0.5) @ cover / cover.sum(axis=0)
    np.testing.assert_allclose(middles, size[1] / 2 - (columns + 0.5 - size[0] / 2) / 3, atol=0.06)
    np.testing.assert_allclose(cover.sum(axis=0), size[1] / 42 / 8 * np.hypot(1, 1 / 3), rtol=0.06)


@pytest.mark.parametrize(("depth", "slab", "radius"), [(0, 0, 5), (3, 0, 4), (-6, 4, 3), (2, 10, 5), (5.1, 0, None)])
def test_an_oblique_slice_shows_a_sphere_as_its_widest_circle(depth, slab, radius):
    shape = shape_of(vv.Sphere(center=TURN.apply((10, 0, depth)), radius=5), Sight(OBLIQUE, SIZE, 1, slab), 12)
    if radius is None:
        assert shape is None
    else:
        np.testing.assert_allclose(np.hypot(*(shape.lines[0] - (120, 80)).T), 2 * radius)


def test_a_slice_shows_a_crossing_line_as_a_dot_and_a_slab_shows_its_part():
    ruler = vv.Ruler(points=TURN.apply([(0, 0, -10), (20, 0, 30)]))
    thin, slab = (shape_of(ruler, Sight(OBLIQUE, SIZE, 1, slab), 12) for slab in (0, 16))
    assert (thin.lines, len(thin.anchors)) == ([], 0)
    np.testing.assert_allclose(thin.dots[:, :2], [(110, 80)])
    np.testing.assert_allclose(slab.lines, [[(102, 80), (118, 80)]], atol=1e-3)
    upright = shape_of(vv.Circle(center=(0, 0, 3), radius=5, normal=(0, 1, 0)), Sight(ABOVE, SIZE, 0.2), 12)
    np.testing.assert_allclose(sorted(upright.dots[:, 0]), (92, 108), atol=0.05)


@pytest.mark.parametrize(("height", "is_shown"), [(0.9, True), (-0.9, True), (1.1, False)])
def test_a_slice_is_as_thick_as_a_voxel(height, is_shown):
    scene = scene_with(vv.Landmark(points=[(0, 0, height)]), mode="slice")
    assert drawn(scene)[..., :3].any() == is_shown


def test_nothing_behind_the_camera_is_drawn():
    sight = Sight(EYE, SIZE)
    assert shape_of(vv.Ruler(points=[(0, 0, 101), (5, 5, 200)]), sight, 12) is None
    assert shape_of(vv.Sphere(center=(0, 0, 99), radius=5), sight, 12).lines == []
    (line,) = shape_of(vv.Ruler(points=[(10, 0, 0), (10, 0, 300)]), sight, 12).lines
    assert line[0] == pytest.approx((100 + 80 * 0.1 * 3**0.5, 80))
    assert 200 < line[1, 0] < 210  # it leaves by the right edge, and does not come back by the left


def test_a_sphere_in_perspective_is_its_silhouette():
    (line,) = shape_of(vv.Sphere(center=(0, 0, 50), radius=20), Sight(EYE, SIZE), 12).lines
    np.testing.assert_allclose(np.hypot(*(line - (100, 80)).T), 80 * 3**0.5 * np.tan(np.arcsin(0.4)))


def test_captions_keep_clear_of_each_other_and_inside_the_picture():
    captions, sight, covered = Captions(SIZE, 10, lambda row: 40), Sight(ABOVE, SIZE), np.zeros((160, 200))
    points = (0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0), (49, 39, 0), (-49, -39, 0)
    markups = [vv.Landmark(points=[point], name="A") for point in points]
    for _, x, y, _ in captions.place([(each, shape_of(each, sight, 12), caption_rows(each, "")) for each in markups]):
        covered[round(y) : round(y) + 10, round(x) : round(x) + 40] += 1
    assert (covered.max(), covered.sum()) == (1, 6 * 400)


def test_measures_have_the_unit_of_the_scene():
    ruler, square = vv.Ruler(points=[(0, 0, 0), (0.012, 0, 0)]), EVERY_KIND[8]
    assert [measure_text(ruler, unit) for unit in ("mm", "")] == ["12.0 µm", "0.012"]
    assert [measure_text(square, unit) for unit in ("mm", "")] == ["100.0 mm²", "100.0"]
    assert measure_text(vv.Angle(points=[(0, 0, 0)] * 3), "mm") == ""


@pytest.mark.parametrize("camera", [ABOVE, EYE, ABOVE.orbited(90)], ids=["flat", "perspective", "edge-on"])
def test_every_kind_is_drawn_unless_hidden(camera):
    for markup in (*EVERY_KIND, vv.Angle(points=[(0, 0, 0)] * 3), vv.Arrow(points=[(0, 0, 0)] * 2)):
        assert drawn(scene_with(markup.replace(visible=True), camera=camera))[..., :3].any(), markup
        assert overlay(scene_with(markup.replace(visible=False), camera=camera), SIZE) == []


def test_whole_tiled_and_deep_pictures_have_the_same_markups(renderer, monkeypatch, tmp_path):
    scene = scene_with(*EVERY_KIND, mode="mip")
    np.testing.assert_array_equal(whole := renderer.render(scene, SIZE).pixels, drawn(scene))
    monkeypatch.setattr("volview.rendering.renderer.MOST_UNTILED", 1)
    monkeypatch.setattr("volview.rendering.renderer.TILE_PIXELS", 1)
    np.testing.assert_array_equal((tiled := renderer.render(scene, SIZE)).pixels, whole)
    tiled.save(tmp_path / "deep.png", 16)
    np.testing.assert_allclose(np.asarray(Image.open(tmp_path / "deep.png").convert("RGBA")), whole, atol=1)


def test_a_sheets_slices_pass_through_the_first_markup_that_is_shown():
    hidden, sphere = vv.Landmark(points=[(0, 0, 0)], visible=False), vv.Sphere(center=(1, 2, 5), radius=0.5)
    panels = panel_scenes(scene_with(hidden, sphere), ["sagittal", "coronal", "axial"], SIZE)
    assert [panel.camera.target[axis] for axis, panel in enumerate(panels)] == pytest.approx(sphere.center)
