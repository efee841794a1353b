"""Statistics of regions and labels against plain numpy over the position of every voxel."""

import math

import numpy as np
import pytest
from nibabel.affines import apply_affine
from scipy.spatial.transform import Rotation

import volview as vv
from volview.measuring import grids
from volview.volume import DenseVoxels, Level, StreamedVoxels

SHAPE = (36, 40, 22)
TURN = Rotation.from_euler("xyz", (20, -35, 50), degrees=True).as_matrix()
GRIDS = {
    "plain": np.diag([0.8, 0.7, 1.5]),
    "oblique": TURN * (0.8, 0.7, 1.5),
    "mirrored": TURN * (-0.8, 0.7, 1.5),
    "sheared": np.array([[0.8, 0, 0], [0, -0.7, 0.6], [0, 0, 1.5]]),
}
CENTRE = (1.3, -2.1, 0.7)


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(grids, "PIECE_VOXELS", 16**3)


def centred(matrix, shape=SHAPE):
    affine = np.eye(4)
    affine[:3] = np.c_[matrix, -matrix @ np.subtract(shape, 1) / 2]
    return affine


def centres(affine, shape=SHAPE):
    return apply_affine(affine, np.moveaxis(np.indices(shape), 0, -1))


def noise():
    values = np.random.default_rng(0).normal(100, 20, SHAPE)
    values[::7, ::5, ::3] = np.nan
    return values


def assert_measures(got, values, affine):
    values = values[~np.isnan(values)]
    assert (got.count, got.volume) == pytest.approx((values.size, values.size * abs(np.linalg.det(affine))))
    assert (got.mean, got.std, got.min, got.max) == pytest.approx(
        (values.mean(), values.std(ddof=1), values.min(), values.max())
    )


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("how", ["held", "streamed", "moved"])
def test_solid_regions_take_the_voxels_whose_centres_are_inside(grid, how):
    affine, values = centred(GRIDS[grid]), noise()
    source = vv.Volume(StreamedVoxels.of(values, (1, 1, 1)) if how == "streamed" else values, affine)
    if how == "moved":
        move = np.r_[np.c_[1.2 * TURN.T, (2, 0, -1)], [(0, 0, 0, 1)]]
        source, affine = vv.Layer(volume=source, transform=move, smooth=3), move @ affine
    own = (centres(affine) - CENTRE) @ TURN.T
    for region, inside in [
        (vv.Sphere(center=CENTRE, radius=15), np.linalg.norm(own, axis=-1) <= 15),
        (vv.Ellipsoid(center=CENTRE, radii=(12, 4, 7), axes=TURN), np.linalg.norm(own / (12, 4, 7), axis=-1) <= 1),
        (vv.Box(center=CENTRE, size=(50, 6, 9), axes=TURN), (abs(own) <= (25, 3, 4.5)).all(axis=-1)),
    ]:
        assert_measures(vv.measure(source, region), values[inside], affine)


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("normal", [(0, 0, 1), (1, 0, 0), (1, 1, 1), (0.2, -1, 0.7)])
def test_flat_regions_are_one_voxel_thick(grid, normal):
    affine, unit = centred(GRIDS[grid]), np.divide(normal, np.linalg.norm(normal))
    heights = vv.Volume((centres(affine) - CENTRE) @ unit, affine)
    circle, thickness = vv.Circle(center=CENTRE, radius=8, normal=normal), abs(unit @ GRIDS[grid]).max()
    for region in (circle, vv.Polygon(points=circle.path()[:-1:16])):
        got = vv.measure(heights, region)
        assert got.area == region.area
        assert got.volume / thickness == pytest.approx(region.area, rel=0.05)
        assert max(-got.min, got.max) <= thickness / 2 + 1e-5


def test_a_concave_outline_between_two_slices_takes_one_of_them():
    values = noise()
    corners = [(x - 0.5, y - 0.5, 4.5) for x, y in [(2, 2), (30, 2), (30, 8), (9, 8), (9, 25), (2, 25)]]
    inside = np.r_[values[2:30, 2:8, 5].ravel(), values[2:9, 8:25, 5].ravel()]
    assert_measures(vv.measure(vv.Volume(values), vv.Polygon(points=corners)), inside, np.eye(4))


def test_padding_is_left_out_and_values_are_rescaled_for_the_layers_frame():
    stored = np.random.default_rng(1).integers(0, 9, (*SHAPE, 2)).astype("i2")
    volume = vv.Volume.on_demand(lambda frame: DenseVoxels(stored[..., frame], -2.5, 1e9, padding=3), 2, np.eye(4))
    got = vv.measure(vv.Layer(volume=volume, frame=1), vv.Box(center=(0, 0, 0), size=(200, 200, 200)))
    assert_measures(got, stored[..., 1][stored[..., 1] != 3] * -2.5 + 1e9, np.eye(4))


def test_a_volume_that_only_its_bricks_hold_measures_the_same(monkeypatch):
    monkeypatch.setattr("volview.volume.dense.LARGE_BYTES", 0)
    values = np.random.default_rng(3).integers(-1000, 3000, SHAPE, "i2")
    volume, ball = vv.Volume(values), vv.Sphere(center=(17, 19, 9), radius=12)
    before = vv.measure(volume, ball)
    assert volume.voxels().brickmap
    assert not volume.voxels().shares_memory(values)
    assert vv.measure(volume, ball) == before != vv.measure(volume, ball.moved((1, 0, 0)))


def test_only_the_regions_box_of_a_streamed_volume_is_read():
    boxes, fractions = [], []

    def fetch(box, progress):
        boxes.append([(each.start, each.stop) for each in box])
        return np.full([each.stop - each.start for each in box], 7, "u2")

    volume = vv.Volume(StreamedVoxels([Level((9000,) * 3, (16,) * 3, fetch)], "u2", (1, 1, 1)))
    got = vv.measure(volume, vv.Box(center=(500, 500, 500), size=(41, 41, 41)), progress=fractions.append)
    assert (got.count, got.mean, got.std) == (41**3, 7, 0)
    assert (np.min(boxes), np.max(boxes), np.ptp(boxes, axis=-1).max()) == (480, 521, 16)
    assert len(fractions) == len(boxes)


def test_a_sparse_grid_counts_its_tiles_and_its_endless_background():
    leaf = np.arange(512.0).reshape(1, 8, 8, 8)
    volume = vv.Volume(vv.SparseVoxels([(-8, 0, 8)], leaf, [vv.Tiles(16, np.array([(16, 0, 0)]), np.array([2.0]))]))
    got = vv.measure(volume, vv.Box(center=(0, 0, 0), size=(81, 81, 81)))
    assert (got.count, got.mean * got.count, got.max) == pytest.approx((81**3, leaf.sum() + 2 * 16**3, 511))
    assert vv.measure_labels(volume)[2].count == 16**3 + 1
    with pytest.raises(vv.VolviewError, match="limit"):
        vv.measure(volume, vv.Sphere(center=(0, 0, 0), radius=1e9))


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("labels_grid", [None, np.diag([-2.1, 1.9, 2.3]), TURN.T * 0.31])
def test_labels_and_masks_on_any_grid(grid, labels_grid):
    affine, values = centred(GRIDS[grid]), noise()
    shape = SHAPE if labels_grid is None else (np.array([20, 24, 22]) / np.linalg.norm(labels_grid, axis=0)).astype(int)
    placed = affine if labels_grid is None else centred(labels_grid, shape) + np.eye(4, k=3) * 0.013
    labels = np.random.default_rng(2).choice([0, 2, 2**62 + 1, -5], shape)
    index = np.rint(apply_affine(np.linalg.inv(placed), centres(affine))).astype(int)
    at = np.pad(labels, 1)[tuple(np.moveaxis(index.clip(-1, shape) + 1, -1, 0))]
    scan, volume = vv.Volume(values, affine), vv.Volume(labels, placed)
    found = vv.measure_labels(volume, scan)
    assert list(found) == [-5, 2, 2**62 + 1]
    for label, got in found.items():
        assert_measures(got, values[at == label], affine)
    assert_measures(vv.measure(scan, vv.Mask(volume=volume)), values[at > 0], affine)
    assert_measures(vv.measure(scan, vv.Mask(volume=volume, labels=[2], keeps=False)), values[at != 2], affine)
    assert vv.measure_labels(volume)[2].volume == pytest.approx((labels == 2).sum() * abs(np.linalg.det(placed)))


def test_thousands_of_labels_that_were_moved_partly_off_the_scan():
    labels = np.arange(1, 4001).reshape(40, 10, 10).repeat(2, axis=2)
    layer = vv.LabelLayer(volume=vv.Volume(labels), transform=np.eye(4) + np.eye(4, k=3) * 30)
    found = vv.measure_labels(layer, vv.Volume(np.indices((40, 10, 20))[0]))
    assert [found[label].mean for label in range(1, 1001)] == pytest.approx(np.arange(1000) // 100 + 30)
    assert (len(found), found[1000].count, found[1001].count) == (4000, 2, 0)


@pytest.mark.parametrize("grid", GRIDS)
def test_the_peak_of_pet_is_the_greatest_mean_in_a_millilitre(grid):
    affine, values = centred(2 * GRIDS[grid]), noise()
    at, centre = centres(affine), apply_affine(affine, (1, 17, 15))
    inside = (np.linalg.norm(at - centre, axis=-1) <= 5) & ~np.isnan(values)
    near = (4 / 3 * math.pi * np.linalg.norm(at - point, axis=-1) ** 3 <= 1000 for point in at[inside])
    expected = max(np.nanmean(values[each]) for each in near)
    pet, sphere = vv.Volume(values, affine, vv.About(modality="PT")), vv.Sphere(center=centre, radius=5)
    assert vv.measure(pet, sphere).peak == pytest.approx(expected)
    assert vv.measure_labels(vv.Volume(inside, affine), pet)[1].peak == pytest.approx(expected)
    assert math.isnan(vv.measure(vv.Volume(values, affine), sphere).peak)


def test_voxels_too_small_for_a_peak_give_the_rest_unless_it_is_asked_for():
    pet = vv.Volume(noise(), np.diag([1e-3, 1e-3, 1e-3, 1]), vv.About(modality="PT"))
    everything = vv.Sphere(center=(0, 0, 0), radius=1)
    assert math.isnan(vv.measure(pet, everything).peak)
    with pytest.raises(vv.VolviewError, match="too small for a peak"):
        vv.measure(pet, everything, peak=True)


@pytest.mark.parametrize(
    ("region", "cause"),
    [
        (vv.Sphere(center=(500, 0, 0), radius=5), "lies outside the volume"),
        (vv.Circle(center=(5, 5, -3), radius=5), "lies outside the volume"),
        (vv.Sphere(center=(3.5, 3.5, 3.5), radius=0.2), "so small"),
        (vv.Landmark(points=[(7.2, 5, 3)]), "only NaN and padding"),
        (vv.Mask(volume=vv.Volume(np.zeros((2, 2, 2)))), "mask holds no voxel"),
        (vv.Ruler(points=[(0, 0, 0), (1, 1, 1)]), "region must be a Box"),
    ],
)
def test_a_region_without_values_is_refused_with_the_cause(region, cause):
    with pytest.raises(vv.VolviewError, match=cause):
        vv.measure(vv.Volume(noise()), region)


def test_labels_that_cannot_be_measured_are_refused_with_the_cause():
    with pytest.raises(vv.VolviewError, match="whole"):
        vv.measure_labels(vv.Volume(noise()))
    with pytest.raises(vv.VolviewError, match="outside"):
        vv.measure_labels(vv.Volume(np.ones((2, 2, 2)), np.eye(4) + np.eye(4, k=3) * 99), vv.Volume(noise()))
