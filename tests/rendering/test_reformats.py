import numpy as np
import pytest
from budgets import budget
from ramps import GRADIENT, GRIDS, TURN, ramp, ramp_scene, seen_and_true

import volview as vv
from volview.annotations.overlay import side_margins
from volview.cli import main
from volview.figures.sheets import panel_scenes

POINT = (3.0, -2.0, 4.0)
TURNED = {"crosshair": POINT, "oblique": vv.Oblique(axes=TURN)}


def assert_cuts(scene, normal, point=POINT):
    back = scene.camera.axes[2]
    assert (abs(back @ normal), back @ np.subtract(point, scene.camera.target)) == pytest.approx((1, 0), abs=1e-6)


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize(("shows", "side"), [("max", 1), ("min", -1), ("mean", 0)])
def test_an_oblique_slab_shows_its_greatest_least_or_mean_value(renderer, grid, shows, side):
    scene = vv.slice_scene(ramp_scene(grid, **TURNED, slab=14, slab_shows=shows), "coronal")
    assert_cuts(scene, TURN[1])
    seen, middle = seen_and_true(renderer.render(scene, (64, 64)).pixels, scene.camera, POINT)
    np.testing.assert_allclose(seen, middle + side * 7 * abs(GRADIENT @ TURN[1]), atol=1.5)


@pytest.mark.parametrize(("shows", "side"), [("min", -1), ("mean", 0)])
def test_a_slab_of_a_moved_and_streamed_volume(renderer, shows, side):
    shift = np.eye(4)
    shift[:3, 3] = (5, 0, 0)
    scene = ramp_scene(**TURNED, slab=14, slab_shows=shows).with_layer(transform=shift, volume=ramp(shape=(120,) * 3))
    scene = vv.slice_scene(scene, "axial")
    scene = scene.replace(camera=scene.camera.zoomed(6))
    with budget("8MB"):
        assert renderer.streams(scene)
        seen, middle = seen_and_true(renderer.render(scene, (64, 64)).pixels, scene.camera, POINT)
    np.testing.assert_allclose(seen, middle - 5 * GRADIENT[0] + side * 7 * abs(GRADIENT @ TURN[2]), atol=1.5)


def test_sheets_sweeps_and_the_command_follow_a_saved_turn(tmp_path):
    ramp_scene(**TURNED).save(path := tmp_path / "turned.json")
    scene = vv.load_scene(path)
    for panel, normal in zip(panel_scenes(scene, ["sagittal", "coronal", "axial"], (99, 99)), TURN, strict=True):
        assert_cuts(panel, normal)
    assert_cuts(vv.slice_sweep(scene, "axial", 3)[1], TURN[2], (0, 0, 0))
    words = ["render", str(path), "-o", str(tmp_path / "a.png"), "--size", "16", "--slice", "axial", "--save-scene"]
    assert main([*words, str(tmp_path / "b.json"), "--slab", "3", "--slab-shows", "min"]) == 0
    assert_cuts(saved := vv.load_scene(tmp_path / "b.json"), TURN[2])
    assert (saved.slab, saved.slab_shows) == (3, "min")
    assert main([*words, str(tmp_path / "c.json"), "--at", "7"]) == 0
    assert_cuts(vv.load_scene(tmp_path / "c.json"), TURN[2], 7 * TURN[2])


def test_a_slice_keeps_clear_of_its_colour_bar():
    scene = vv.slice_scene(ramp_scene(annotations=vv.Annotations(color_bar=True)), "axial")
    columns = scene.camera.project(scene.reference_layer.corners(), (600, 600))[:, 0]
    assert 0 < columns.min() < columns.max() <= 600.5 - side_margins(scene, (600, 600))[1] < 580
