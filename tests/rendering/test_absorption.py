"""Marching against closed forms: lengths, placement, classification and empty space."""

import itertools

import numpy as np
import pytest
from scipy.integrate import quad
from small_scenes import MARCHED, OBLIQUE, WHITE, box, exposed, haze, lumps, lumpy_layer, parallel, placed

import volview as vv
from volview.volume import DenseVoxels

ALL_MODES = (*MARCHED, "lit", "cinematic")


def opacity(depth):
    return pytest.approx(1 - np.exp(-depth), abs=0.003)


def alpha_of(renderer, voxels, transfer, *args, **fields):
    return exposed(renderer, vv.Layer(volume=placed(voxels), transfer=transfer), *args, **fields)[..., 3]


@pytest.mark.parametrize("edges", [(1, 1, 1), (0.25, 3, 1.5), (6, 0.5, 2)])
@pytest.mark.parametrize("side", [(1, 0, 0), (0, -1, 0), (0, 0, 1), (0.1, 0.2, 0.9)])
def test_opacity_follows_the_length_in_the_world(each_renderer, edges, side):
    cube = box(np.divide(24, edges).astype(int), haze(0.06), edges)
    length = 24 * np.linalg.norm(side) / np.abs(side).max()
    assert exposed(each_renderer, cube, parallel(side))[..., 3] == opacity(0.06 * length)


@pytest.mark.parametrize("size", [1e-9, 1e-3, 1e6])
def test_the_unit_makes_a_picture_independent_of_scale(renderer, size):
    cube = box((10, 10, 10), haze(0.2, unit=2 * size), (size,) * 3)
    assert exposed(renderer, cube, parallel(height=size, distance=40 * size))[..., 3] == opacity(1)


@pytest.mark.parametrize("slices", [1, 2, 15, 16, 17, 33])
@pytest.mark.parametrize("side", [1, -1])
def test_n_slices_are_n_thick(renderer, slices, side):
    assert exposed(renderer, box((5, 5, slices), haze(0.07)), parallel((0, 0, side)))[..., 3] == opacity(0.07 * slices)


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 40, 1), (40, 3, 1)])
def test_the_outline_is_that_of_whole_voxels(renderer, shape):
    alpha = exposed(renderer, box(shape, haze(1)), parallel(height=48), size=(192, 192))[..., 3]
    assert (alpha > 0.5).sum() == 16 * shape[0] * shape[1]


def test_opacity_is_capped(renderer):
    assert exposed(renderer, box((4, 4, 4), haze(np.inf, unit=40)))[..., 3] == opacity(np.log(1000) / 10)


@pytest.mark.parametrize("fov", [20, 100, 170])
def test_from_inside_only_what_is_ahead_counts(renderer, fov):
    camera = vv.Camera(position=(0, 0, 10), target=(0, 0, 11), up=(0, 1, 0), fov=fov)
    slope = abs(np.indices((20, 20)) - 9.5) / 10 * np.tan(np.radians(fov / 2))
    length = np.minimum(20, 30 / slope.max(axis=0)) * np.sqrt(1 + (slope**2).sum(axis=0))
    assert exposed(renderer, box((60, 60, 60), haze(0.03)), camera, size=(20, 20))[..., 3] == opacity(0.03 * length)


@pytest.mark.parametrize("mode", ALL_MODES)
def test_nothing_behind_the_camera_or_clipped_away_is_drawn(renderer, mode):
    layer, away = lumpy_layer(), OBLIQUE.replace(target=np.multiply(OBLIQUE.position, 2))
    assert not exposed(renderer, layer, away, mode, samples=1).any()
    assert not exposed(
        renderer, layer, OBLIQUE, mode, samples=1, clip=[vv.Plane(point=(0, 0, 99), normal=(0, 0, 1))]
    ).any()


def test_a_plane_keeps_the_side_of_its_normal_even_edge_on(renderer):
    planes = [vv.Plane(point=(0, 0, 0), normal=(1, 0, 0)), vv.Plane(point=(0, 0, 2.3), normal=(0, 0, -5))]
    alpha = exposed(renderer, box((20, 20, 20), haze(0.1)), clip=planes)[..., 3]
    assert not alpha[:, :6].any()
    assert alpha[:, 6:] == opacity(1.23)


@pytest.mark.parametrize("mode", ["shaded", "mip"])
def test_the_order_of_storage_does_not_show(renderer, mode):
    layer = lumpy_layer(lumps((19, 22, 17)))
    wanted = exposed(renderer, layer, OBLIQUE, mode, (32, 32))
    for axes, signs in itertools.product(itertools.permutations(range(3)), itertools.product((1, -1), repeat=3)):
        voxels = np.flip(layer.volume.to_numpy().transpose(axes), np.flatnonzero(np.less(signs, 0)))
        volume = placed(voxels, layer.volume.affine[:3, axes] * signs)
        assert exposed(renderer, layer.replace(volume=volume), OBLIQUE, mode, (32, 32)) == pytest.approx(
            wanted, abs=0.02
        )


@pytest.mark.parametrize("centre", [(2e7, -5e7, 1e7), (0, 1e11, 0)])
def test_far_from_the_origin_nothing_changes(renderer, centre):
    near = lumpy_layer()
    far = near.replace(volume=placed(lumps(), near.volume.affine[:3, :3], centre))
    camera = OBLIQUE.replace(position=np.add(OBLIQUE.position, centre), target=np.add(OBLIQUE.target, centre))
    assert exposed(renderer, far, camera, "shaded") == pytest.approx(
        exposed(renderer, near, OBLIQUE, "shaded"), abs=0.002
    )


def test_a_camera_far_away_sees_as_a_parallel_one(renderer):
    side = np.array([0.6, 0.64, 0.48])
    far = vv.Camera(position=side * 1e7, target=(0, 0, 0), fov=np.degrees(50 / 1e7))
    wanted = exposed(renderer, lumpy_layer(), parallel(side, 50), "shaded")
    assert exposed(renderer, lumpy_layer(), far, "shaded") == pytest.approx(wanted, abs=0.003)


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("axis", range(3))
def test_both_ends_of_a_very_long_axis(renderer, axis, side):
    voxels = np.zeros((30_000, 4, 4), "f4")
    voxels[:4] = voxels[-5:] = 1
    camera = parallel(np.eye(3)[axis] * side, distance=20_000)
    ramp = quad(lambda value: -np.log1p(value * np.expm1(-0.1)), 0, 1)[0]
    assert alpha_of(renderer, np.moveaxis(voxels, 0, axis), haze(0.1), camera) == opacity(0.8 + 2 * ramp)


def test_a_band_between_two_samples_is_integrated(each_renderer):
    x, y, z = np.indices((40, 40, 20))
    band = vv.TransferFunction(points=[(v, *WHITE, a) for v, a in [(402, 0), (403, 0.3), (405, 0)]], unit=0.02)
    depth = quad(lambda a: -np.log1p(-a), 0, 0.3)[0] / 0.3 * (3 / 40) / 0.02
    alpha = alpha_of(each_renderer, (40 * z + 1.3 * x - 0.7 * y).astype("f4"), band, parallel(height=36), size=(50, 50))
    assert alpha == pytest.approx(1 - np.exp(-depth), abs=0.01)


@pytest.mark.parametrize(("value", "seen"), [(39, 0), (40, 0), (41, 1), (50, 1), (51, 0), (2999, 0), (3000, 1)])
def test_narrow_ramps_in_a_wide_range(renderer, value, seen):
    voxels = np.full((24, 24, 10), value, "i2")
    voxels[0, 0, :2] = -32768, 32767
    rows = [(-3000, 1), (-2999, 0), (40, 0), (41, 1), (50, 1), (51, 0), (2999, 0), (3000, 1)]
    transfer = vv.TransferFunction(points=[(at, *WHITE, 0.1 * on) for at, on in rows])
    assert alpha_of(renderer, voxels, transfer) == pytest.approx(seen * (1 - 0.9**10), abs=0.02)


@pytest.mark.parametrize(("value", "color"), [(-5, (1, 0, 0)), (0.25, (0.75, 0, 0.25)), (9, (0, 0, 1))])
def test_colours_are_linear_between_points_and_constant_outside(renderer, value, color):
    transfer = vv.TransferFunction(points=[(1, 0, 0, 1, 0.1), (0, 1, 0, 0, 0.1)])
    layer = vv.Layer(volume=placed(np.full((4, 4, 8), value, "f4")), transfer=transfer)
    assert exposed(renderer, layer)[6, 6] == pytest.approx(np.multiply((*color, 1), 1 - 0.9**8), abs=0.003)


@pytest.mark.parametrize("value", [50, 3000, 1e6])
def test_values_far_beyond_the_last_point(renderer, value):
    voxels = np.full((24, 24, 10), value, "f4")
    voxels[0, 0, 0] = 0
    assert alpha_of(renderer, voxels, haze(0.05)) == opacity(0.5)


def test_a_renderer_follows_each_change_of_a_layer(renderer):
    voxels = np.full((36, 36, 20, 2), 3, "f4")
    voxels[..., 1], voxels[0, 0, 0] = 6, 100
    volume = placed(voxels)
    for start, frame, depth in [(50, 0, 0), (1, 0, 1), (4, 0, 0), (4, 1, 1), (4, 0, 0), (50, 1, 0)]:
        transfer = vv.TransferFunction(points=[(start, *WHITE, 0), (start + 1, *WHITE, -np.expm1(-0.05))])
        assert exposed(renderer, vv.Layer(volume=volume, transfer=transfer, frame=frame))[..., 3] == opacity(depth)


def with_holes(kind):
    """A 12-voxel cube that runs from 200 to 400 along z, in empty space that would be opaque."""
    hole = {"nan": np.nan, "low padding": -2000, "padding among the values": 301}[kind]
    stored = np.full((40, 40, 40), hole, "f4" if kind == "nan" else "i2")
    stored[14:26, 14:26, 14:26] = np.linspace(200, 400, 12)
    voxels = DenseVoxels(stored, padding=None if kind == "nan" else hole)
    transfer = vv.TransferFunction(points=[(0, *WHITE, -np.expm1(-0.1))])
    return vv.Layer(volume=vv.Volume(voxels, placed(stored).affine), transfer=transfer, window=(0, 500), level=250)


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("nan", mode) for mode in ALL_MODES]
    + list(itertools.product(["low padding", "padding among the values"], ["composite", "minip"])),
)
def test_nan_and_padding_are_empty_space(renderer, kind, mode):
    picture = exposed(renderer, with_holes(kind), parallel(height=40), mode, (40, 40), 64 if mode == "cinematic" else 1)
    assert np.isfinite(picture).all()
    middle = picture[16:24, 16:24].mean(axis=(0, 1))
    picture[13:27, 13:27] = 0
    assert not picture.any()
    if grey := {"mip": 0.8, "minip": 0.4, "xray": 0.6}.get(mode):
        assert middle == pytest.approx((grey, grey, grey, 1), abs=0.01)
    else:
        assert middle[3] == pytest.approx(1 if mode == "iso" else 1 - np.exp(-1.2), abs=0.015)


def test_infinities_count_as_the_extremes(renderer):
    voxels = np.zeros((8, 8, 10), "f4")
    voxels[:4], voxels[4:], voxels[0, 0, :2] = -np.inf, np.inf, (0, 1)
    alpha = alpha_of(renderer, voxels, haze(0.1), parallel(height=4), size=(4, 4))
    assert not alpha[:, 0].any()
    assert alpha[:, 3] == opacity(1)


@pytest.mark.parametrize("mode", ["composite", "mip", "cinematic"])
def test_rgb_voxels_keep_their_colours(renderer, mode):
    colors = np.zeros((20, 8, 10, 3), "u1")
    colors[:10], colors[10:] = (255, 102, 0), (0, 51, 255)
    volume = vv.Volume(DenseVoxels.from_colors(colors), placed(colors).affine, vv.About(kind="rgb"))
    layer = vv.Layer(volume=volume, transfer=haze(0.2, full=255), surface=0)
    picture = exposed(renderer, layer, parallel(height=6), mode, lights=[vv.Sun(toward=(0, 0, 1))], bounces=1)
    for pixel, color in [(picture[6, 1, :3], (1, 0.4, 0)), (picture[6, 10, :3], (0, 0.2, 1))]:
        linear = np.where(color, ((np.array(color) + 0.055) / 1.055) ** 2.4, 0)
        assert pixel / pixel.max() == pytest.approx(linear if mode == "cinematic" else color, abs=0.005)


@pytest.mark.parametrize("mode", ["composite", "lit", "cinematic"])
@pytest.mark.parametrize(("slope", "gain"), [(0.1, 0.2), (0.75, 0.6), (4, 1)])
def test_gradient_opacity_is_in_values_per_length(renderer, mode, slope, gain):
    voxels = np.indices((12, 6, 10), "f4")[0] * 3 * slope
    transfer = vv.TransferFunction(points=[(0, *WHITE, 0.2)], gradient_opacity=[(0.5, 0.2), (1, 1)], emission=[(0, 0)])
    layer = vv.Layer(volume=placed(voxels, (3, 1, 0.5)), transfer=transfer, surface=0)
    alpha = exposed(renderer, layer, mode=mode, samples=256)[..., 3]
    assert alpha.mean() == pytest.approx(1 - (1 - 0.2 * gain) ** 5, abs=0.008)
