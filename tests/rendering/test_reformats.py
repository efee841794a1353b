import numpy as np
import pytest
from budgets import budget
from phantom_scan import AFFINE, BONE, phantom
from PIL import Image
from ramps import GRADIENT, GRIDS, TURN, ramp, ramp_scene, seen_and_true

import volview as vv
from volview.annotations.number_format import window_text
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


def test_a_sheet_compares_a_pet_with_its_ct_and_keeps_the_labels(renderer, tmp_path):
    ct = vv.Volume(phantom(), AFFINE)
    pet = vv.Volume((phantom() > 500) * np.float32(9.5), AFFINE, about=vv.About(modality="PT"))
    labels = vv.LabelLayer(volume=vv.Volume((phantom() > 500).astype("u1"), AFFINE))
    scene = vv.scene_of([ct, pet]).with_layer(1, window=(0, 5))
    row = panel_scenes(scene.replace(layers=[*scene.layers, labels]), ["coronal"], (200, 200), "fusion")
    assert [[layer.visible for layer in each.layers] for each in row] == [[0, 1, 1], [1, 0, 1], [1, 1, 1]]
    assert len({each.camera for each in row}) == 1
    scene.replace(crosshair=BONE).save(path := tmp_path / "fused.json")
    words = ["render", str(path), "-o", str(tmp_path / "a.png"), "--size", "96", "--slice", "axial", "--compare"]
    assert main([*words, "fusion", "--annotate", "letters"]) == 0
    x, y = vv.slice_scene(scene, "axial", BONE).camera.project(BONE, (96, 96)).astype(int)
    pixels = np.asarray(Image.open(tmp_path / "a.png"))
    assert (pixels.shape[:2], *pixels[[y, -1, y, -1], [x, 0, x + 96, 96], 0]) == ((96, 288), 0, 255, 255, 0)
    with pytest.raises(vv.VolviewError, match="two scans"):
        vv.render_sheet(renderer, scene.replace(layers=[scene.layers[0], labels]), ["axial"], compare="scans")


@pytest.mark.parametrize(
    ("window", "has_level", "text"),
    [
        ((-160, 240), True, "W: 400  L: 40"),
        ((0.001, 0.004), True, "W: 0.003  L: 0.0025"),
        ((0, 5.2534), False, "0 to 5.25 SUV"),
    ],
)
def test_the_figures_of_a_window(window, has_level, text):
    assert window_text(window, "SUV", as_width_and_level=has_level) == text


def test_a_template_says_that_it_leaves_the_turn_out():
    with pytest.warns(vv.VolviewWarning, match="oblique slices belong to its own scan"):
        scene = vv.refitted(vv.Template.of(ramp_scene(**TURNED)), [ramp("sheared")])
    assert (scene.oblique, scene.crosshair) == (None, None)
