"""Objects and volumes hide, shade and light each other."""

import numpy as np
import pytest
from budgets import budget
from numpy.testing import assert_allclose, assert_array_equal
from small_scenes import OBLIQUE, ONE_EVENT, box, haze, lumps, lumpy_layer, parallel, placed, scene
from some_shapes import scattered, square

import volview as vv
from volview.rendering.device_scene.uploader import SceneUploader
from volview.rendering.plan import plan_scene
from volview.rendering.streaming import streamer

HALF = np.log(2) / 10  # 10 mm of this lets half through
BLACK, SIZE = (0, 0, 0), (40, 32)
OVERHEAD = [vv.Sun(toward=(0, 0, 1))]
LUMPS = lumpy_layer()


def fog(color, extinction=HALF):
    """From -10 to 10 along z."""
    return box((40, 40, 20), haze(extinction, color), surface=0)


def mean_of(renderer, shown, samples=None):
    return renderer.render(shown, (12, 12), samples).raw.mean(axis=(0, 1))


@pytest.mark.parametrize("z", [25, 4.3, -10, -40])
@pytest.mark.parametrize("alpha", [1, 0.25])
def test_fog_dims_a_surface_which_hides_the_fog_behind(renderer, z, alpha):
    before = np.exp(-HALF * np.clip(10 - z, 0, 20))
    red, green = 1 - before + (1 - alpha) * (before - 0.25), alpha * before
    seen = mean_of(renderer, scene(fog((1, 0, 0)), objects=[square(z, (0, 1, 0, alpha))]))
    assert seen == pytest.approx((red, green, 0, red + green), abs=0.003)


def test_a_surface_divides_all_layers(renderer):
    shown = vv.Scene(layers=[fog((1, 0, 0)), fog((0, 0, 1))], objects=[square(0, (0, 1, 0))], camera=parallel())
    assert mean_of(renderer, shown.replace(mode="composite")) == pytest.approx((0.375, 0.25, 0.375, 1), abs=0.003)


@pytest.mark.parametrize("mode", ["shaded", "iso", "voxels"])
def test_nearly_clear_surfaces_leave_no_mark_and_an_opaque_one_hides_what_is_behind(renderer, mode):
    plain = scene(LUMPS.replace(opacity=0.6), OBLIQUE, mode)
    alone = renderer.render(plain, SIZE).raw
    faint = renderer.render(plain.replace(objects=[each.replace(opacity=1e-4) for each in scattered(0)]), SIZE).raw
    assert abs(faint - alone).mean() < 0.001
    assert abs(faint - alone).max() < 0.06
    above = plain.replace(camera=parallel(height=40))
    behind, hidden = (renderer.render(above.replace(objects=[square(z, (0, 0, 1))]), SIZE).raw for z in (-99, 99))
    assert_allclose(behind[..., 3], 1, atol=1e-5)
    assert np.ptp(behind[..., 0]) > 0.3
    assert np.ptp(hidden, axis=(0, 1)).max() < 1e-5


def test_objects_lie_over_a_projection(renderer):
    plain = scene(LUMPS, parallel(height=40), "mip")
    alone = renderer.render(plain, SIZE).raw
    veiled, opaque = (renderer.render(plain.replace(objects=[square(-99, opacity=a)]), SIZE).raw for a in (0.3, 1))
    assert np.ptp(alone[..., 0]) > 0.5
    assert_allclose(veiled, 0.3 * opaque + 0.7 * alone, atol=1e-3)


def test_a_sphere_is_shaded_by_the_cosine(renderer):
    ball, sun = vv.Spheres(centers=[(0, 0, 99)], radius=10, color=(1, 0, 0)), vv.Sun(toward=(0.6, 0, 0.8))
    seen = renderer.render(scene(LUMPS, parallel(height=1), "shaded", objects=[ball], lights=[sun]), (12, 1)).raw[0]
    x = (np.arange(12) - 5.5) / 10
    facing = 0.6 * x + 0.8 * np.sqrt(1 - x**2)
    assert np.corrcoef(seen[:, 0] - seen[:, 1], facing)[0, 1] > 0.9999  # the highlight is white


@pytest.mark.parametrize("tracer", ONE_EVENT)
def test_surfaces_shade_fog_by_their_opacity_until_they_are_clipped(renderer, tracer):
    shown = scene(fog((1, 1, 1)), parallel((1, 0, 0)), lights=OVERHEAD, **ONE_EVENT[tracer])

    def under(*roofs, **fields):
        return mean_of(renderer, shown.replace(objects=[square(-30, BLACK), *roofs], **fields), 256)[0]

    bare = under()
    assert bare > 0.01
    assert under(square(30, BLACK)) < 0.01 * bare
    assert under(square(30, (*BLACK, 0.5)), square(31, (*BLACK, 0.2))) == pytest.approx(0.4 * bare, rel=0.04)
    assert under(square(30, BLACK), crop=vv.Box(center=(0, 0, 0), size=(99, 99, 50))) == pytest.approx(bare, rel=0.02)


@pytest.mark.parametrize("tracer", ONE_EVENT)
def test_fog_shades_a_surface(renderer, tracer):
    """The sun crosses the fog, but the eye looks under it. The floor's coat adds a little to Lambert's law."""
    camera = parallel((0.96, 0, 0.28), target=(0, 0, -60))
    shown = scene(fog(BLACK), camera, lights=OVERHEAD, objects=[square(-60)], **ONE_EVENT[tracer])
    lit = mean_of(renderer, shown.with_layer(transfer=haze(1e-6, BLACK)), 64)[0]
    assert lit == pytest.approx(OVERHEAD[0].irradiance[0] / np.pi, rel=0.15)
    assert mean_of(renderer, shown, 256)[0] == pytest.approx(lit / 4, rel=0.03)


@pytest.mark.parametrize("distance", [50, 1e5])
def test_white_objects_vanish_under_a_white_sky(renderer, distance):
    """So no ray meets the surface that it leaves, or a joint within a tube."""
    ball = vv.Spheres(centers=[(0, 0, 0)], radius=9)
    tube = vv.Tubes(lines=[[(x, 0, 0) for x in (-20, 0, 1, 20)]], radius=9)
    shown = scene(fog(BLACK, 1e-6), parallel(height=10, distance=distance), "cinematic", denoise=False)
    for each in (ball, tube, square(0, side=1e4)):
        white = shown.replace(objects=[each.replace(color=(1, 1, 1))], lights=[vv.Sky(radiance=1)])
        assert mean_of(renderer, white, 64) == pytest.approx(1, abs=0.01)


def test_a_surface_throws_its_colour_onto_fog(renderer):
    shown = scene(fog((1, 1, 1), 0.01), parallel((1, 0, 0)), "cinematic", lights=OVERHEAD, denoise=False)
    red, green, *_ = mean_of(renderer, shown.replace(objects=[square(-12, (1, 0, 0), 400)]), 256)
    assert red > 2 * green > 0


def test_the_denoised_picture_is_as_bright_as_the_plain_mean(renderer):
    shown = scene(fog((1, 1, 1), 0.02), OBLIQUE.zoomed(1.5), "cinematic", objects=scattered(0))
    truth = renderer.render(shown.replace(denoise=False), (120, 96), 64).pixels[..., :3]
    for limit in ({"samples": 4}, {"seconds": 1e-9}):
        seen = vv.Renderer().render(shown, (120, 96), **limit).pixels[..., :3]
        assert seen.mean(axis=(0, 1)) == pytest.approx(truth.mean(axis=(0, 1)), rel=0.02)


def test_shadows_fall_both_ways_in_shaded(renderer):
    slab = fog((1, 1, 1), 3).replace(ambient=0)
    shown = scene(slab, parallel((0.96, 0, 0.28), target=(0, 0, 10)), "shaded", lights=OVERHEAD, shadows=1)
    bare, roofed = (mean_of(renderer, shown.replace(objects=[square(z)]))[0] for z in (-40, 40))
    assert roofed < 0.1 * bare
    floor = shown.replace(camera=parallel((0.96, 0, 0.28), target=(0, 0, -40)), objects=[square(-40)])
    assert mean_of(renderer, floor)[0] < 0.5 * mean_of(renderer, floor.with_layer(transfer=haze(1e-6)))[0]


@pytest.mark.parametrize("mode", ["shaded", "mip"])
def test_objects_in_a_streamed_volume_look_as_in_a_whole_one(renderer, monkeypatch, mode):
    monkeypatch.setattr(streamer, "LARGEST_BLOCK_BYTES", 1)
    shown = scene(lumpy_layer(lumps((130, 120, 110))), OBLIQUE.zoomed(0.3), mode, objects=scattered(1, 70))
    whole = renderer.render(shown, SIZE).raw
    with budget("8MB"):
        assert renderer.streams(shown)
        streamed = renderer.render(shown, SIZE).raw
    assert abs(whole - renderer.render(shown.replace(objects=[]), SIZE).raw).mean() > 0.02
    assert abs(streamed - whole).max() < 0.05


def test_a_pick_finds_a_surface_unless_a_volume_hides_it(renderer):
    shown = scene(fog((1, 1, 1), 0.001), parallel(height=8), objects=[square(-3)])
    assert renderer.pick(shown, (8, 8), (5, 3)) == pytest.approx((1.5, 0.5, -3), abs=0.01)
    assert renderer.pick(shown.with_layer(transfer=haze(5)), (8, 8), (5, 3))[2] > 9
    assert renderer.pick(shown.replace(objects=[square(70)]), (8, 8), (5, 3))[2] == pytest.approx(70, abs=0.01)


def edits_of_objects(mesh, balls, tubes):
    yield from ([mesh.replace(**edit), balls, tubes] for edit in ({"color": (1, 0, 0)}, {"faces": mesh.faces[:40]}))
    for edit in ({"radius": 2}, {"color": balls.color[::-1]}, {"opacity": 0.3}, {"visible": False}):
        yield [mesh, balls.replace(**edit), tubes]
    for edit in ({"points": -tubes.points}, {"offsets": [0, 18]}, {"transform": np.diag([1, -1, 1, 1])}):
        yield [mesh, balls, tubes.replace(**edit)]
    yield [balls]


@pytest.mark.parametrize("look", [{"mode": "shaded", "shadows": 1}, {"mode": "cinematic"}])
def test_nothing_of_an_object_outlasts_its_edit(look):
    start, used = scene(fog((1, 1, 1), 0.02), OBLIQUE.zoomed(1.5), objects=scattered(0), **look), vv.Renderer()
    for objects in edits_of_objects(*start.objects):
        before, edited = used.render(start, SIZE, 1).pixels, start.replace(objects=objects)
        after = used.render(edited, SIZE, 1, reuses_light=True).pixels
        assert plan_scene(edited, SIZE) != plan_scene(start, SIZE)
        assert not np.array_equal(after, before)
        assert_array_equal(after, vv.Renderer().render(edited, SIZE, 1).pixels)


def test_a_scene_that_shows_no_objects_has_the_program_of_one_without(renderer):
    plain, uploader = scene(vv.Layer(volume=placed(lumps()))), SceneUploader(renderer.device)
    without, hidden, shown = (
        uploader.bindings(plan_scene(plain.replace(objects=objects), SIZE), {}).defines
        for objects in ([], [square(0, visible=False)], [square(0)])
    )
    assert without == hidden
    assert ("OBJECTS" in without, "OBJECTS" in shown) == (False, True)
