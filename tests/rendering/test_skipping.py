"""Skipping never changes a picture. The yardstick is a transfer function that leaves nothing quite clear."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from small_scenes import SKEWED, WHITE, exposed, haze, parallel, placed

import volview as vv


def specks(shape, count, seed=0):
    """Single voxels, half of them at the walls of cells and bricks, and a wire and a sheet one voxel thin."""
    random, voxels = np.random.default_rng(seed), np.zeros(shape, "f4")
    where = random.integers(0, shape, (count, 3))
    where[::2] = (where[::2] // 8 * 8 - random.integers(0, 2, where[::2].shape)).clip(0)
    voxels[tuple(where.T)] = 1
    voxels[:, shape[1] // 2, shape[2] // 3] = voxels[shape[0] // 3, : shape[1] // 4, : shape[2] // 4] = 1
    return voxels


SPECKS = placed(specks((130, 97, 70), 400), SKEWED)


def assert_nothing_is_lost(renderer, volume, camera, size=(96, 64), mode="composite", **fields):
    skipped, marched = (
        exposed(renderer, vv.Layer(volume=volume, transfer=transfer), camera, mode, size, **fields)
        for transfer in (vv.TransferFunction(points=[(0.05, *WHITE, clear), (1, *WHITE, 0.8)]) for clear in (0, 1e-12))
    )
    np.testing.assert_allclose(skipped[..., 3], marched[..., 3], atol=0.004)
    return marched[..., 3]


CAMERAS = {
    "close": parallel((0.3, 0.4, 0.8), 12, target=(3, 1, -16)),
    "whole": parallel((0.3, 0.4, 0.8), 160),
    "small": parallel((0.7, -0.1, 0.2), 700),
    "perspective": vv.Camera(position=(150, 110, 60), target=(0, 0, 0), fov=40),
    "wide": vv.Camera(position=(10, 80, 5), target=(0, 0, 0), fov=150),
    "inside": vv.Camera(position=(5, -7, 3), target=(0, 20, -9), fov=100),
    "inside and all around": vv.Camera(position=(-20, 3, -12), target=(900, 0, 0), fov=175),
    "parallel from inside": parallel((0, 1, 0), 120, distance=5),
    "looking past": vv.Camera(position=(0, 90, 0), target=(500, -100, 0), fov=120),
}


@pytest.mark.parametrize("camera", CAMERAS)
def test_any_camera(each_renderer, camera):
    assert assert_nothing_is_lost(each_renderer, SPECKS, CAMERAS[camera]).max() > 0.02


@pytest.mark.parametrize("camera", ["whole", "small", "inside"])
@pytest.mark.parametrize("mode", ["shaded", "lit"])
def test_jittered_samples(renderer, camera, mode):
    assert assert_nothing_is_lost(renderer, SPECKS, CAMERAS[camera], mode=mode, samples=4).max() > 0.02


@pytest.mark.parametrize("size", [(1, 1), (3, 200), (333, 5), (65, 33)])
def test_any_shape_of_picture(renderer, size):
    assert_nothing_is_lost(renderer, SPECKS, CAMERAS["perspective"], size)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(seed=st.integers(0, 2**32))
def test_random_volumes_and_cameras(renderer, seed):
    random = np.random.default_rng(seed)
    shape, edges = random.integers(1, 90, 3), 2 ** random.uniform(-2, 2, 3)
    volume = placed(specks(shape, 60, seed), Rotation.random(rng=random).as_matrix() * edges)
    reach = np.linalg.norm(shape * edges)
    camera = vv.Camera(
        position=random.normal(size=3) * reach * 10 ** random.uniform(-1.5, 0.7),
        target=random.normal(size=3) * reach / 8,
        up=random.normal(size=3),
        fov=random.uniform(5, 170),
        height=reach * 10 ** random.uniform(-1, 0.7) if random.random() < 0.3 else None,
    )
    assert_nothing_is_lost(renderer, volume, camera, tuple(random.integers(1, 80, 2)))


@pytest.mark.parametrize("camera", ["whole", "small", "wide", "inside"])
@pytest.mark.parametrize(("mode", "sign"), [("mip", 1), ("minip", -1)])
def test_projections_lose_nothing_beyond_their_window(renderer, camera, mode, sign):
    layer = vv.Layer(volume=placed(sign * SPECKS.to_numpy(), SKEWED), transfer=haze(1))
    narrow, wide = (
        exposed(renderer, layer.replace(window=sorted((sign * start, sign))), CAMERAS[camera], mode, (96, 64))
        for start in (0.2, -0.6)
    )
    hit = wide[..., 3] > 0
    if sign < 0:
        narrow, wide = 1 - narrow, 1 - wide
    np.testing.assert_allclose(narrow[hit, 0], (2 * wide[hit, 0] - 1).clip(0), atol=0.012)


@pytest.mark.parametrize("mode", ["composite", "iso", "xray", "cinematic"])
def test_each_voxel_at_a_wall_is_found(renderer, mode):
    voxels, places = np.zeros((66, 66, 66), "f4"), np.array([3, 8, 15, 24, 31, 39, 48, 56, 63])
    voxels[places, places[::-1], np.roll(places, 4)] = 1
    layer = vv.Layer(volume=placed(voxels), transfer=haze(0.01, unit=0.1), level=0.5, window=(0, 1 / 66), surface=0)
    samples = 64 if mode == "cinematic" else 1
    picture = exposed(renderer, layer, parallel(height=66), mode, (330, 330), samples)
    # A voxel's tent has a volume of 1, and is above a half over 2 - 2 ln 2 of a voxel's face.
    channel, area = {"iso": (3, 2 - 2 * np.log(2)), "xray": (0, 1)}.get(mode, (3, 0.098))
    for x, y in zip(places, 65 - places[::-1], strict=True):
        found = picture[5 * y - 5 : 5 * y + 10, 5 * x - 5 : 5 * x + 10, channel].sum() / 25
        assert found == pytest.approx(area, rel=0.2)


def test_a_wide_sheet_has_more_cells_than_a_float_can_count(renderer):
    """Its rows of cells are mostly margin. The matter is in the corner farthest from the camera's target."""
    sheet = np.zeros((1, 4800, 4800), "u1", order="F")
    sheet[:, -12:-4, -12:-4] = 1
    layer = vv.Layer(volume=vv.Volume(sheet), transfer=haze(1))
    camera = vv.Camera(position=(0, 5000, 5000), target=(0, 0, 0), up=(1, 0, 0), height=0.5)
    assert exposed(renderer, layer, camera, size=(4, 4))[..., 3] == pytest.approx(1, abs=0.005)
