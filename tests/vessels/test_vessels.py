"""Centre lines, cross-sections and straightened volumes, against tubes whose shapes are known."""

import numpy as np
import pytest
from nibabel.affines import apply_affine
from numpy.testing import assert_allclose
from PIL import Image
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import volview as vv
from volview.cli import main
from volview.volume import StreamedVoxels
from volview.volume.paths import arc_lengths, frames_along

TURNED = Rotation.from_euler("xyz", (20, -35, 50), degrees=True).as_matrix() * (0.7, 0.8, 1.1)
GRIDS = {"oblique": TURNED, "mirrored": TURNED * (-1, 1, 1), "sheared": TURNED @ [(1, 0, 0.3), (0, 1, 0), (0, 0, 1)]}
SHAPE, RADIUS = (84, 74, 56), 3.5
TURNS = np.linspace(-3.3, 3.3, 661)
HELIX = np.column_stack([11 * np.cos(TURNS), 11 * np.sin(TURNS), 3.5 * TURNS])


def grid(name="oblique"):
    affine = np.eye(4)
    affine[:3, :3], affine[:3, 3] = GRIDS[name], -GRIDS[name] @ np.subtract(SHAPE, 1) / 2
    return apply_affine(affine, np.moveaxis(np.indices(SHAPE), 0, -1)), affine


def scan(distances, affine, inside=400, noise=12):
    """A blurred edge where the distance is 0, in noise."""
    values = 40 + (inside - 40) * (0.5 - distances / 1.6).clip(0, 1)
    return vv.Volume((values + np.random.default_rng(0).normal(0, noise, SHAPE)).astype("f4"), affine)


def helical(name="oblique", **how):
    at, affine = grid(name)
    return scan(KDTree(HELIX[::3]).query(at, distance_upper_bound=8)[0].clip(0, 8) - RADIUS, affine, **how)


@pytest.fixture(scope="module")
def vessel():
    return helical()


def assert_follows_the_helix(line):
    assert KDTree(HELIX).query(line)[0].max() < 0.6
    assert arc_lengths(line)[-1] == pytest.approx(arc_lengths(HELIX[60:601])[-1], rel=0.03)


@pytest.mark.parametrize(("name", "inside"), [("oblique", 400), ("mirrored", -900), ("sheared", 400)])
def test_a_centre_line_keeps_to_the_middle_from_points_near_the_wall(name, inside):
    assert_follows_the_helix(vv.centerline(helical(name, inside=inside), *(HELIX[[60, 600]] * (1.18, 1.18, 1))))


def test_labels_a_moved_layer_and_a_streamed_volume_give_the_same(vessel):
    moved = np.eye(4)
    moved[:3, 3] = 100, 0, -30
    labels = vv.Volume(7 * (vessel.to_numpy() > 220).astype("u1"), vessel.affine)
    layer = vv.LabelLayer(volume=labels, transform=moved)
    assert_follows_the_helix(vv.centerline(layer, *HELIX[[60, 600]] + moved[:3, 3]) - moved[:3, 3])
    streamed = vv.Volume(StreamedVoxels.of(vessel.to_numpy(), vessel.spacing), vessel.affine)
    assert_allclose(vv.centerline(streamed, *HELIX[[60, 600]]), vv.centerline(vessel, *HELIX[[60, 600]]))


def test_a_thin_short_cut_is_not_taken():
    at, affine = grid()
    bridge = KDTree(np.linspace(*HELIX[[60, 600]], 60)).query(at, distance_upper_bound=2)[0] < 1
    mask = (KDTree(HELIX[::3]).query(at, distance_upper_bound=4)[0] < RADIUS) | bridge
    assert KDTree(HELIX).query(vv.centerline(vv.Volume(mask.astype("u1"), affine), *HELIX[[60, 600]]))[0].max() < 1


def test_points_that_give_no_line_get_the_cause():
    mask = np.zeros((30, 12, 12), "u1")
    mask[2:10, 3:9, 3:9] = mask[20:28, 3:9, 3:9] = 1
    for end, cause in (
        ((24, 6, 6), "no way through the mask"),
        ((15, 6, 6), "outside the mask"),
        ((99, 6, 6), "outside the scan"),
        ((5, 6, 6), "same voxel"),
        ((5, 6), "three finite numbers"),
    ):
        with pytest.raises(vv.VolviewError, match=cause):
            vv.centerline(vv.Volume(mask, np.eye(4)), (5, 6, 6), end)


@pytest.mark.parametrize("name", GRIDS)
def test_the_diameters_of_an_elliptical_tube(name):
    at, affine = grid(name)
    radii = np.hypot(at[..., 0] / 9, at[..., 1] / 5)
    distances = (radii - 1) * radii / np.hypot(at[..., 0] / 81, at[..., 1] / 25).clip(1e-6)
    section = vv.cross_section(scan(np.where(radii < 0.5, -2, distances), affine), (3, 1, 2), (0, 0, 5))
    assert (section.diameter, section.narrowest, section.widest) == pytest.approx((2 * 45**0.5, 10, 18), abs=0.4)
    assert_allclose(section.outline.handles[:, 2], 2)


@pytest.mark.parametrize("name", GRIDS)
def test_a_straightened_volume_is_neither_mirrored_nor_stretched(name):
    at, affine = grid(name)
    # Each frame holds one coordinate, so each voxel of the result says where it came from.
    straight = vv.straightened(vv.Volume(at.astype("f4"), affine), HELIX[::30], width=6)
    came_from = np.stack([straight.to_numpy(frame) for frame in range(3)], axis=-1)
    middle = straight.shape[0] // 2
    assert KDTree(HELIX).query(came_from[middle, middle])[0].max() < 0.1
    steps = np.stack(np.gradient(came_from, axis=(0, 1, 2)), axis=-2)[middle, middle, 1:-1] / straight.spacing[0]
    assert_allclose(steps @ steps.swapaxes(1, 2), np.broadcast_to(np.eye(3), steps.shape), atol=5e-3)
    assert (np.linalg.det(steps) > 0).all()
    assert np.linalg.det(straight.affine) > 0


def test_frames_turn_against_frenets_by_the_torsion():
    frames = frames_along(HELIX, np.eye(3))
    inward = -np.column_stack([np.cos(TURNS), np.sin(TURNS), 0 * TURNS])
    angles = np.unwrap(np.arctan2(*(frames[:, :2] @ inward[..., None])[..., 0].T))
    assert abs(angles[-1] - angles[0]) == pytest.approx(3.5 / (11**2 + 3.5**2) * arc_lengths(HELIX)[-1], rel=1e-3)


def test_a_scene_is_straightened_with_its_labels_and_masks(vessel):
    labels = vv.Volume(9 * (vessel.to_numpy() > 220).astype("u1"), vessel.affine)
    scene = vv.scene_of([vessel, labels]).with_layer(masks=[vv.Mask(volume=labels, labels=[9])], window=(0, 500))
    first, second = vv.straightened(scene, vv.Curve(points=HELIX[::30]), 12).layers
    assert first.window == (0, 500)
    assert {*np.unique(second.volume.to_numpy())} == {0, 9}
    assert np.array_equal(first.masks[0].volume.to_numpy(), second.volume.to_numpy())
    for points, cause in ((HELIX + 500, "outside the scan"), ([(1, 1, 1)] * 3, "no length")):
        with pytest.raises(vv.VolviewError, match=cause):
            vv.straightened(vessel, points)


def test_a_flight_looks_along_the_lumen_at_its_wall(vessel, renderer):
    flight = vv.fly_through(vv.scene_of(vessel), HELIX[60:601:20], 3)
    assert_allclose([each.camera.position for each in flight], HELIX[[60, 330, 600]], atol=0.05)
    wall = renderer.pick(flight[1], (32, 32), (16, 16))
    assert KDTree(HELIX).query(wall)[0] == pytest.approx(RADIUS, abs=0.5)
    assert np.linalg.norm(wall - HELIX[330]) > 2 * RADIUS


def test_the_commands(vessel, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    vv.scene_of(vessel, window=(0, 400)).save("a.json")
    ends = " ".join(f"{each:.2f}" for each in HELIX[[60, 600]].ravel())
    assert main(f"render a.json --centerline {ends} --straighten 20 --slice coronal --size 64 -o a.png".split()) == 0
    is_bright = np.asarray(Image.open("a.png"))[4:-4, :, 0] > 150
    assert is_bright[:, 30:34].all()
    assert not is_bright[:, [26, 37]].any()
    assert main(f"movie a.json --centerline {ends} --fly --frames 2 --size 32 --jobs 1 -o a.gif".split()) == 0
    assert main(["render", "a.json", "--straighten", "-o", "b.png"]) == 1
    assert "no curve" in capsys.readouterr().err


def test_points_in_different_tissues_are_refused(vessel):
    values = vessel.to_numpy()
    values[:20, :20, :20] -= 1000
    with pytest.raises(vv.VolviewError, match="different tissues"):
        vv.centerline(vv.Volume(values, vessel.affine), HELIX[330], apply_affine(vessel.affine, (10, 10, 10)))
