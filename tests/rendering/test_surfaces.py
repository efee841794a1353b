"""Translucent iso-surfaces, and surfaces that another volume colours."""

import numpy as np
import pytest
from budgets import budget
from layered_scenes import BLUE, GREEN, RED, across, block, seen
from numpy.testing import assert_allclose
from small_scenes import OBLIQUE, ball, parallel, placed, scene

import volview as vv
from volview.fitting.windows import window_of
from volview.scene.colormaps import colormap

UNLIT = {"ambient": 1, "diffuse": 0, "specular": 0}


def shells(**fields):
    """Its values fall from the centre, by one for each mm."""
    radius = np.linalg.norm(np.indices((32, 32, 32)) - 15.5, axis=0)
    return vv.Layer(volume=placed((30 - radius).astype("f4")), **UNLIT, **fields)


def blended(*colors):
    """Premultiplied RGBA of these straight colours, front to back."""
    total = np.zeros(4)
    for *color, opacity in colors:
        total += (1 - total[3]) * opacity * np.array([*color, 1])
    return total


@pytest.mark.parametrize("inner", [24, 18.02], ids=["apart", "in one step"])
def test_nested_levels_blend_in_the_order_of_their_crossings(renderer, inner):
    red, green = (*RED, 0.2), (*GREEN, 0.3)
    layer = shells(level=[inner, 18], level_colors=[green, "red"], opacity=0.2)
    picture = renderer.render(scene(layer, parallel(height=9), "iso"), (9, 9))
    assert_allclose(picture.raw[4, 4], blended(red, green, green, red), atol=0.01)
    assert picture.depth[4, 4] == pytest.approx(300 - (30 - inner), abs=0.1)


def test_a_translucent_cap_is_followed_by_what_is_inside(renderer):
    red, green = (*RED, 0.4), (*GREEN, 1)
    layer = shells(level=[18, 24], level_colors=[red, green], clip=[vv.Plane(point=(0, 0, 9), normal=(0, 0, -1))])
    assert_allclose(seen(renderer, [layer], mode="iso")[4, 4], blended(red, green), atol=0.01)


def test_the_surfaces_of_several_layers_blend_in_their_order(renderer):
    red, blue = (*RED, 0.5), (*BLUE, 0.25)
    behind = np.eye(4)
    behind[2, 3] = -6
    layers = [shells(level=20, level_colors=[blue], transform=behind), shells(level=20, level_colors=[red])]
    assert_allclose(seen(renderer, layers, mode="iso")[4, 4], blended(red, blue, red, blue), atol=0.01)


def test_a_second_volume_colours_a_surface_where_it_passes_its_threshold(renderer):
    height = np.broadcast_to(np.arange(0, 32, 2, dtype="f4") - 15, (16, 16, 16)).copy()
    tint = vv.Layer(volume=placed(height, (2, 2, 2)), tints=True, colormap="viridis", window=(5, 10), threshold=7)
    surface = vv.Layer(volume=placed(ball()), level=0.5, level_colors="white", **UNLIT)
    picture = seen(renderer, [surface, tint], parallel(height=16), "iso", (16, 16))
    z, colors = np.sqrt((100 - np.hypot(*across(16, 16)) ** 2).clip(0)), colormap("viridis")
    expected = np.dstack([np.interp(z, np.linspace(5, 10, len(colors)), channel) for channel in colors.T])
    assert_allclose(picture[z > 7.2, :3], expected[z > 7.2], atol=0.03)
    assert_allclose(picture[(z > 3) & (z < 6.8)], 1, atol=0.01)


def test_an_outer_surface_is_framed():
    core = vv.TransferFunction(points=[(24, 1, 1, 1, 0), (25, 1, 1, 1, 1)])
    layer = shells(transfer=core, level=[16, 25], opacity=0.3)
    assert vv.framed_camera(layer, mode="iso", orthographic=True).height == pytest.approx(31, abs=2)


def test_a_tint_with_nothing_to_colour_is_matter(renderer):
    assert_allclose(seen(renderer, [block((4, 4, 10), tints=True)])[..., 3], 0.5, atol=0.01)


def test_the_option_tint_takes_an_overlay_of_values_which_is_then_not_framed():
    wide = placed(np.linspace(-1, 1, 8**3, dtype="f4").reshape(8, 8, 8), (20, 20, 20))
    alone, tinted = vv.scene_of(placed(ball())), vv.scene_of([placed(ball()), wide], tint=True)
    assert [layer.tints for layer in tinted.layers] == [False, True]
    assert tinted.camera_for(1).target == pytest.approx(alone.camera_for(1).target)
    assert tinted.camera_for(1).distance == pytest.approx(alone.camera_for(1).distance, rel=0.1)


def test_a_files_window_leaves_zero_in_the_middle_of_the_signed_map():
    values = np.linspace(-3, 3, 8**3, dtype="f4").reshape(8, 8, 8)
    layer = vv.Layer(volume=vv.Volume(values, np.eye(4), vv.About(window=(-1, 2))), colormap="signed")
    assert (window_of(layer, "slice"), window_of(layer.replace(colormap="gray"), "slice")) == ((-2, 2), (-1, 2))


def test_streamed_surfaces_are_each_blended_once(renderer):
    radius = np.linalg.norm(np.indices((104, 104, 104), "f4") - 51.5, axis=0)
    layer = vv.Layer(volume=placed(100 - radius), level=[55, 80], opacity=0.2, **UNLIT)
    shown = scene(layer, OBLIQUE.zoomed(0.3), "iso")
    whole = renderer.render(shown, (40, 40)).raw[..., 3]
    with budget("8MB"):
        assert renderer.streams(shown)
        streamed = renderer.render(shown, (40, 40)).raw[..., 3]
    assert whole.max() == pytest.approx(1 - 0.8**4, abs=0.01)
    assert np.mean(abs(streamed - whole) > 0.01) < 0.02  # at the rims, where a coarser level decides otherwise
