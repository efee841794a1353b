import numpy as np
import pytest
from scipy import ndimage
from volview.sample_data.generator import cloud, shapes

import volview as vv
from volview.sample_data import FOLDER, SAMPLES


@pytest.fixture(scope="module")
def ct():
    return vv.load(FOLDER / "head_ct.nii.gz")


def world(volume, mask):
    return np.argwhere(mask) @ volume.affine[:3, :3].T + volume.affine[:3, 3]


def test_every_scene_is_listed_and_all_is_small():
    assert next(iter(SAMPLES)) == "head"
    assert set(SAMPLES.values()) == set(FOLDER.glob("*.json"))
    assert sum(path.stat().st_size for path in FOLDER.rglob("*") if "__pycache__" not in path.parts) < 5e6


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_fills_its_picture_without_touching_the_sides(renderer, name):
    raw = renderer.render(vv.load_scene(SAMPLES[name]), (64, 64), 2).raw
    lit = raw[..., :3].max(axis=2) > 0.1
    assert 0.08 < lit.mean() < 0.7
    assert not lit[:, [0, -1]].any()


def test_the_head_is_in_hounsfield_units_and_open_on_the_left(ct):
    air, ventricle, carotid = ct.sample([(85, 110, 120), (9, 10, 57), (27, 18, -110)])
    assert (air, ventricle, carotid) == (-1000, 6, 380)
    outward = np.linspace((30, 26, 72), (80, 26, 72), 100)
    assert ct.sample(outward).max() > 1000
    assert ct.sample(outward * (-1, 1, 1)).max() < 400


def test_the_three_grids_differ_and_line_up(ct):
    pet, labels = (vv.load(FOLDER / f"head_{name}.nii.gz") for name in ("pet", "labels"))
    assert labels.about.kind == "labels"
    assert len({tuple(np.sign(np.diag(volume.affine))) for volume in (ct, pet, labels)}) == 3
    tumour = world(labels, labels.to_numpy() == 5)
    assert tumour[:, 0].max() < 0
    np.testing.assert_allclose(world(pet, pet.to_numpy() > 11).mean(axis=0), tumour.mean(axis=0), atol=1.5)
    assert np.median(ct.sample(tumour)) == pytest.approx(96, abs=6)
    assert np.median(ct.sample(world(labels, labels.to_numpy() == 3))) == pytest.approx(6, abs=3)


def test_the_cloud_has_a_silver_lining(renderer):
    raw = renderer.render(vv.load_scene(SAMPLES["cloud"]), (96, 96), 16).raw
    body = raw[..., 3] > 0.6
    core = ndimage.binary_erosion(body, iterations=4)
    assert raw[body & ~core, 0].mean() > 2 * raw[core, 0].mean()


def test_shapes_have_their_volumes():
    ball = shapes.Solid(mirrored=False).add(shapes.ellipsoid((5, 0, 0), (20, 30, 15))).distance
    rods = shapes.Solid().add(shapes.tube((30, 0, 0, 8), (30, 30, 40, 8))).distance
    assert shapes.inside(ball).sum() == pytest.approx(4 / 3 * np.pi * 20 * 30 * 15, rel=0.01)
    assert shapes.inside(rods).sum() == pytest.approx(2 * np.pi * 64 * (50 + 4 / 3 * 8), rel=0.01)


def test_perlin_noise_is_zero_on_its_lattice_and_continuous():
    line = np.linspace((0, 0, 0), (4, 4, 4), 401)
    noise = cloud.perlin(line, np.random.default_rng(0))
    np.testing.assert_allclose(noise[::100], 0, atol=1e-12)
    assert 0 < abs(np.diff(noise)).max() < 0.05
