"""The first picture follows from what the data is."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from small_scenes import placed

import volview as vv
from volview.annotations.overlay import overlay, side_margins
from volview.cli import main
from volview.fitting.levels import surfaces_of
from volview.fitting.windows import colors_in_window
from volview.interaction.transfer.presets import built_in
from volview.scene.colormaps import colormap
from volview.scene.presets import fitting_preset
from volview.scene.transfer_edits import active_span

RANDOM = np.random.default_rng(0)
NOISE = RANDOM.normal(size=(40, 40, 40))
WAVES = gaussian_filter(NOISE, 3, mode="wrap") / gaussian_filter(NOISE, 3, mode="wrap").std()
X, Y, Z = 6 * (np.indices(NOISE.shape) - 19.5)  # in mm


def inside(across, deep, tall):
    return (X / across) ** 2 + (Y / deep) ** 2 + (Z / tall) ** 2 < 1


def scan(voxels, **about):
    return vv.Volume(voxels.astype("f4"), np.diag([6.0, 6, 6, 1]), vv.About(**about))


def molecule(voxels):
    return vv.Volume(voxels, np.diag([1e-7, 1e-7, 1e-7, 1]), vv.About(anatomical=False))


CEREBRUM = inside(68, 85, 60)
BRAIN = scan(CEREBRUM * (80 + 10 * NOISE))
MAP = scan(CEREBRUM * WAVES)
DECADES = vv.Volume(10 ** (1.2 * WAVES - 20))
KINDS = {
    "a field": (vv.Volume(300 + WAVES), "field", "three-quarter"),
    "a field with an affine": (scan(300 + WAVES), "field", "three-quarter"),
    "a field over decades": (DECADES, "field", "three-quarter"),
    "a field of both signs": (vv.Volume(WAVES), "flow", "three-quarter"),
    "a crop of a scan": (scan(np.rint(300 + 20 * WAVES + 20 * NOISE)), "mr", "anterior"),
    "a blob": (vv.Volume(np.exp(-(X**2 + Y**2 + Z**2) / 1500)), "generic", "anterior"),
    "a brain": (BRAIN, "brain", "three-quarter"),
    "a head": (scan(abs(inside(80, 100, 110) * 80 + 3 * NOISE)), "mr", "three-quarter"),
    "a trunk": (scan(abs(inside(118, 80, 300) * 80 + 3 * NOISE)), "mr", "anterior"),
    "vessels": (scan(inside(90, 70, 90) * (abs(WAVES) < 0.1) * (200 + 30 * NOISE)), "angio", "anterior"),
    "a map": (MAP, "signed", "three-quarter"),
    "clusters": (scan(CEREBRUM * (WAVES > 1) * 3 * WAVES), "signed", None),
    "a masked phase": (scan(np.where(CEREBRUM, 30 * Y, -3142), modality="MR"), "phase", "three-quarter"),
    "a molecule": (molecule(inside(40, 40, 40) + 0.05 * NOISE), "density", "anterior"),
    "an orbital": (molecule(X * np.exp(-(X**2 + Y**2 + Z**2) / 1500)), "signed", "anterior"),
}


@pytest.mark.parametrize("name", KINDS)
def test_each_kind_gets_its_look_and_view_and_leads_the_gallery(name):
    volume, preset, view = KINDS[name]
    scene = vv.scene_of(volume)
    assert fitting_preset(volume) == built_in(volume, 0)[0].name == preset
    assert view in (None, scene.view)
    assert bool(scene.annotations and scene.annotations.box) == name.startswith("a field")
    assert scene.layers[0].logarithmic == (volume is DECADES)


def test_a_head_is_projected_from_the_front_and_angles_count_from_there(tmp_path):
    assert vv.scene_of(BRAIN, mode="mip").view == "anterior"
    vv.scene_of(BRAIN).save(tmp_path / "a.json")
    outputs = ["-o", str(tmp_path / "a.png"), "--save-scene", str(tmp_path / "b.json")]
    assert main(["render", str(tmp_path / "a.json"), "--azimuth", "90", "--size", "8", *outputs]) == 0
    assert vv.load_scene(tmp_path / "b.json").camera.axes[2] == pytest.approx([-1, 0, 0], abs=1e-9)


@pytest.mark.parametrize("values", [300 + WAVES, 10 ** (1.2 * WAVES), np.tanh(Z / 10 + WAVES) + 2])
def test_a_field_is_translucent(renderer, values):
    opacity = renderer.render(vv.scene_of(values), (32, 32)).raw[10:22, 10:22, 3]
    assert 0.2 < opacity.mean() < 0.95


def test_a_dark_object_shows_and_its_bright_ground_does_not():
    layer = vv.Layer(volume=vv.Volume(128 - 60 * CEREBRUM + 6 * NOISE))
    transfer, (surface,) = layer.transfer, surfaces_of(layer)
    assert 68 < surface.level < 116
    assert surface.inside == -1
    assert transfer.rgba([68, 116, 128, 150])[:, 3] == pytest.approx([0.6, 0, 0, 0], abs=0.3)
    assert not transfer.rgba([116, 150])[:, 3].any()


def test_a_map_is_seen_through_its_brain_unless_that_has_a_look_of_its_own(renderer):
    deep = scan(inside(25, 25, 25) * (5 + 0.1 * NOISE) - inside(8, 8, 8) * 12)

    def redness(scene):
        red, _, blue, _ = renderer.render(scene, (24, 24)).pixels[12, 12].astype(int)
        return red - blue

    assert redness(vv.scene_of([BRAIN, deep])) > 100 > redness(vv.scene_of([BRAIN, deep], "brain"))
    opened = vv.scene_of([BRAIN, deep], clip=[vv.Plane(point=(117, 117, 117), normal=(1, 0, 0))]).layers[0]
    assert (opened.transfer, opened.cut_face) == (vv.Layer(volume=BRAIN).transfer, "scan")


def test_a_threshold_says_where_a_map_starts():
    fitted, given = (vv.scene_of(MAP, **fields).layers[0].transfer for fields in ({}, {"threshold": 0.5}))
    assert not fitted.rgba([-0.6, 0.6])[:, 3].any()
    assert given.rgba([-0.6, 0.6])[:, 3].all()


def test_a_logarithmic_window_has_its_middle_colour_at_the_geometric_mean():
    layer = vv.Layer(volume=DECADES, window=(1e-23, 1e-17), colormap="gray")
    values, grey, *_ = colors_in_window(layer, "slice").T
    assert np.interp([1e-22, 1e-20, 1e-18], values, grey) == pytest.approx([1 / 6, 1 / 2, 5 / 6], abs=0.002)
    with pytest.raises(vv.VolviewError, match="above zero"):
        layer.replace(window=(0, 1))


@pytest.mark.parametrize(("volume", "window", "middle"), [(BRAIN, (20, 100), 60), (DECADES, (1e-22, 1e-18), 1e-20)])
def test_a_colour_map_a_range_and_an_opacity_make_a_look(volume, window, middle):
    transfer = vv.scene_of(volume, colormap="magma", window=window, opacity=0.5).layers[0].transfer
    assert np.divide(active_span(transfer), window) == pytest.approx(1)
    assert transfer.rgba(middle)[:3] == pytest.approx(colormap("magma")[31:33].mean(axis=0), abs=0.03)
    assert transfer.rgba([window[0], middle, window[1]])[:, 3] == pytest.approx(np.array([0, 0.25, 1]) * 0.9 * 0.25)


def test_an_inverted_projection_has_a_white_background_unless_one_is_given():
    fields = {"mode": "mip", "colormap": "gray_r", "size": (64, 16)}
    assert vv.render(BRAIN, **fields).pixels[0, 0].tolist() == [255] * 4
    assert vv.render(BRAIN, **fields, background=(0, 0, 0, 1)).pixels[0, 0].tolist() == [0, 0, 0, 255]


def test_the_box_runs_between_the_projected_corners():
    scene, size = vv.scene_of(300 + WAVES), (300, 200)
    drawn = np.zeros(size[::-1])
    for x, y, pixels in overlay(scene, size):
        drawn[y : y + len(pixels), x : x + pixels.shape[1]] += pixels[..., 3]
    corners = scene.layers[0].corners()
    pairs = [(a, b) for a in range(8) for b in range(a) if (a ^ b).bit_count() == 1]
    middles = scene.camera_for(1.5).project([corners[[*pair]].mean(axis=0) for pair in pairs], size).astype(int)
    assert drawn[middles[:, 1], middles[:, 0]].all()
    assert np.mean(drawn > 0) < 0.06
    within = vv.Camera(position=(20, 20, 20), target=(30, 45, 35), fov=100)
    assert overlay(scene.replace(camera=within), size)
    assert not overlay(vv.slice_scene(scene, "axial"), size)


def test_the_subject_stands_between_the_legend_and_the_bar(renderer):
    labels = vv.LabelLayer(volume=scan(inside(110, 60, 60)), names={1: "A rather long name"})
    notes, size = vv.Annotations(legend=True, color_bar=True), (300, 200)
    scene = vv.Scene(layers=[vv.Layer(volume=BRAIN), labels], annotations=notes)
    left, right = side_margins(scene, size)
    shown = np.flatnonzero(renderer.render(scene, size).raw[..., 3].any(axis=0))
    assert 60 < left <= shown[0] + 3 < left + 20
    assert size[0] - right - 20 < shown[-1] - 3 <= size[0] - right < size[0] - 20


def test_instances_get_no_legend():
    cells = vv.LabelLayer(volume=placed(np.arange(1000).reshape(10, 10, 10)))
    assert not overlay(vv.Scene(layers=[cells], annotations=vv.Annotations(legend=True)), (400, 400))


def test_a_slab_shows_its_slice_until_something_is_laid_in_it(renderer):
    hounsfield = np.where(inside(110, 110, 900), np.where(X > 0, 145.0, -85), -1000)[..., :6]
    slab = scan(hounsfield, modality="CT", units="HU")
    row = renderer.render(vv.scene_of(slab), (32, 32)).pixels[16]
    assert row[[10, 22], :3] == pytest.approx(np.array([[191] * 3, [68] * 3]), abs=12)
    assert vv.scene_of([slab, scan(hounsfield > 0)]).layers[0].transfer == vv.Layer(volume=slab).transfer


def test_a_label_that_encloses_others_is_seen_through_and_one_beside_them_is_not():
    radii = np.linalg.norm(np.indices((40, 40, 40)) - 19.5, axis=0)
    nested = (radii < 18).astype("u1") + (radii < 8)
    beside = (radii < 18).astype("u1") * (1 + (np.arange(40) > 31))
    (outer, inner), solid = (vv.scene_of(each, kind="labels").layers[0].rgba([1, 2])[:, 3] for each in (nested, beside))
    assert outer < 0.05 < 0.8 < min(inner, *solid)


def test_a_preset_asks_for_no_blur_that_would_be_refused():
    sparse = vv.Volume(vv.SparseVoxels([(0, 0, 0)], [np.ones((8, 8, 8), "f4")]))
    assert vv.Layer.from_preset(sparse, "glass").smooth == 0


@pytest.mark.parametrize(("scalp", "preset"), [(0.45, "brain"), (1.0, "mr")])
def test_a_coarse_head_shows_its_brain_if_the_scalp_is_faint(scalp, preset):
    depth = np.linalg.norm((np.indices((64, 64, 48)).T - (32, 32, 24)) * 3.3 / (66, 84, 56), axis=-1).T
    voxels = np.select([depth < 1, depth < 1.12], [1, scalp]) + np.random.default_rng(0).uniform(0, 0.03, depth.shape)
    assert fitting_preset(vv.Volume((1000 * voxels).astype("i2"), np.diag([3.3, 3.3, 3.3, 1]))) == preset


def test_a_brain_within_a_mask_becomes_translucent_around_a_lesion():
    masks, lesion = [vv.Mask(volume=scan(CEREBRUM.astype("u1")))], scan(inside(9, 9, 9).astype("u1"))
    alone, around = (vv.scene_of(each, masks=masks).layers[0].transfer for each in (BRAIN, [BRAIN, lesion]))
    assert around.unit > 10 * alone.unit
    assert around.replace(unit=alone.unit) == alone
