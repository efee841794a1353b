"""The scalpel, masks, and the faces that they and clip planes leave."""

import numpy as np
import pytest
from layered_scenes import SUNLIT_SIDE, across, block, mean_seen, seen, thickness
from scipy.spatial.transform import Rotation
from small_scenes import OBLIQUE, haze, lumpy_layer, parallel, placed

import volview as vv
from volview.modes import view_modes
from volview.rendering.device_scene.brickmap import DeviceBrickmap
from volview.rendering.device_scene.geometry import Grid, as_matrix
from volview.rendering.device_scene.masks import MaskCache, MaskSpec

SOLID = block((40, 40, 40), edges=(1, 0.8, 1.25))
ABOVE = parallel(height=32)
X, Y = across(16, 32)
TILTED = Rotation.from_euler("x", 30, degrees=True).as_matrix().T
NOTCHED = [(-0.25, -0.25), (0.25, -0.25), (0.25, 0), (0, 0), (0, 0.25), (-0.25, 0.25)]
CHORDS = {
    vv.Box(center=(2, 0, 1), size=(12, 100, 7), axes=TILTED): (abs(X - 2) < 6) * 7 / np.cos(np.radians(30)),
    vv.Ellipsoid(center=(0, 2, 0), radii=(14, 10, 8)): 16 * np.sqrt((1 - (X / 14) ** 2 - ((Y - 2) / 10) ** 2).clip(0)),
    vv.Lasso(camera=ABOVE, points=NOTCHED): 40.0 * ((abs(X) < 8) & (abs(Y) < 8) & ((X < 0) | (Y < 0))),
}
BALL = vv.Ellipsoid(center=(4, 3, 0), radii=(9, 9, 9))
LEFT = vv.Box(center=(-50, 0, 0), size=(100, 200, 200))


def left_of(renderer, camera=ABOVE, **fields):
    return thickness(seen(renderer, [SOLID.replace(**fields)], camera, size=(16, 16)))


@pytest.mark.parametrize("shape", CHORDS, ids=lambda shape: shape.kind)
@pytest.mark.parametrize("keeps", [False, True])
@pytest.mark.parametrize("is_draft", [False, True])
def test_each_shape(renderer, shape, keeps, is_draft):
    left = left_of(renderer, cuts=[vv.Cut(shape=shape, keeps=keeps, is_draft=is_draft)])
    assert left == pytest.approx(CHORDS[shape] if keeps else 40 - CHORDS[shape], abs=0.6)
    assert left.mean() == pytest.approx((CHORDS[shape] if keeps else 40 - CHORDS[shape]).mean(), abs=0.06)


@pytest.mark.parametrize("toward", [(0, 0, 1), (1, 1, 1), (-1, 0.4, 0.7)])
def test_a_small_cut_in_a_large_volume_is_met_from_every_side(renderer, toward):
    fine, camera, (x, y) = block((28, 28, 28), edges=(0.25,) * 3), parallel(toward, 8), across(16, 8)
    cut = fine.replace(cuts=[vv.Cut(shape=vv.Ellipsoid(center=(0, 0, 0), radii=(2.2,) * 3))])
    whole, left = (thickness(seen(renderer, [layer], camera, size=(16, 16))) for layer in (fine, cut))
    assert whole - left == pytest.approx(2 * np.sqrt((2.2**2 - x**2 - y**2).clip(0)), abs=0.15)


def test_committing_on_each_build(each_renderer):
    _, ellipsoid, lasso = CHORDS
    cuts = [vv.Cut(shape=lasso, keeps=True), vv.Cut(shape=ellipsoid, keeps=True, is_draft=True)]
    picture = seen(
        each_renderer, [SOLID.replace(cuts=cuts, masks=[vv.Mask(volume=SOLID.volume)])], ABOVE, "slice", (16, 16)
    )
    assert picture[..., 3] == pytest.approx(1.0 * (CHORDS[lasso] * CHORDS[ellipsoid] > 0), abs=0.002)


@pytest.mark.parametrize("is_draft", [False, True])
def test_a_perspective_lasso_cuts_a_cone_in_front_of_its_camera(renderer, is_draft):
    camera = vv.Camera(position=(0, 0, 12), target=(0, 0, 0), up=(0, 1, 0), fov=90)
    lasso = vv.Lasso.from_pixels(camera, (200, 100), [(100, 25), (125, 25), (125, 75), (100, 75)])
    left = left_of(renderer, parallel((0, 1, 0), 32), cuts=[vv.Cut(shape=lasso, keeps=True, is_draft=is_draft)])
    depth, x = 12 - Y, -X
    is_clear_of_walls = abs(x - depth / 2) > 0.9
    assert left[is_clear_of_walls] == pytest.approx((depth * ((x > 0) & (x < depth / 2)))[is_clear_of_walls], abs=0.3)


def test_strokes_add_up_and_undo_in_any_order(renderer):
    cuts = [vv.Cut(shape=vv.Box(center=(0, 0, 5 * n - 15), size=(99, 99, 3))) for n in range(7)]
    for count in (1, 2, 3, 7, 6, 2, 0, 5):
        assert left_of(renderer, cuts=cuts[:count]) == pytest.approx(40 - 3 * count, abs=0.25 * count + 0.05)
    assert left_of(renderer, cuts=cuts[::-3]) == pytest.approx(31, abs=0.8)


def test_several_lassos_keep_their_own_outlines(renderer):
    lasso = list(CHORDS)[2]
    cuts = [
        vv.Cut(shape=lasso.replace(points=-np.array(NOTCHED)), is_draft=True),
        vv.Cut(shape=BALL),
        vv.Cut(shape=lasso),
    ]
    assert left_of(renderer, cuts=cuts)[4:12, 4:12] == pytest.approx(0, abs=0.01)


def test_cuts_are_in_the_world(renderer):
    moved = np.eye(4)
    moved[0, 3] = 3
    assert left_of(renderer, cuts=[vv.Cut(shape=LEFT)]) == pytest.approx(40.0 * (X > 0), abs=0.1)
    assert left_of(renderer, cuts=[vv.Cut(shape=LEFT)], transform=moved) == pytest.approx(40.0 * (X > 0), abs=0.1)


def test_whole_bricks_cost_one_flag(renderer):
    layer = block((128, 128, 128), cuts=[vv.Cut(shape=LEFT.replace(center=(-42, 0, 0)))])
    bricks = DeviceBrickmap(renderer.device, layer.volume.voxels(), layer.volume.about)
    mask = MaskCache(bricks).baked(MaskSpec(Grid(as_matrix(layer.affine), bricks.shape, (0, 0, 0), 1), layer.cuts))
    assert mask.size < 4 * 8**3 + 8**2 * 17**3 + 64


@pytest.mark.parametrize("mode", view_modes())
def test_every_mode_leaves_out_what_is_cut(renderer, mode):
    layer = lumpy_layer(surface=0)
    given = {
        "camera": parallel(height=20),
        "mode": mode,
        "samples": 64,
        "lights": [vv.Sun(toward=(0, 0, 1))],
        "bounces": 1,
    }
    whole, cut = (seen(renderer, [layer.replace(cuts=cuts)], **given) for cuts in ([], [vv.Cut(shape=LEFT)]))
    assert cut[:, 5:].mean(axis=(0, 1)) == pytest.approx(whole[:, 5:].mean(axis=(0, 1)), abs=0.02)
    assert whole[:, :3, :3].max() > 0.01
    assert cut[:, :3, :3].max() < 0.005


def test_a_draft_looks_as_it_will_when_committed(renderer):
    draft, done = (
        seen(renderer, [lumpy_layer(cuts=[vv.Cut(shape=BALL, is_draft=is_draft)])], OBLIQUE, "shaded", (32, 32))
        for is_draft in (True, False)
    )
    assert abs(draft - done).mean() < 0.001


@pytest.mark.parametrize("mode", ["lit", "cinematic"])
def test_what_is_cut_casts_no_shadow(renderer, mode):
    top = vv.Box(center=(0, 0, 54), size=(100, 100, 100))
    given = {**SUNLIT_SIDE, "mode": mode}
    cut = mean_seen(renderer, [block((20, 20, 40), 0.2, cuts=[vv.Cut(shape=top)])], **given)
    assert cut == pytest.approx(mean_seen(renderer, [block((20, 20, 8), 0.2)], **given), rel=0.04)


@pytest.mark.parametrize(("mode", "how"), [("shaded", "plane"), ("shaded", "cut"), ("voxels", "plane")])
def test_a_cut_face_is_evenly_lit(renderer, mode, how):
    noisy = placed(np.random.default_rng(0).uniform(1, 1.5, (30, 30, 30)).astype("f4"))
    layer = vv.Layer(volume=noisy, transfer=haze(3), ambient=0, diffuse=1, specular=0)
    box = vv.Box(center=-20 * TILTED[2], size=(99, 99, 40), axes=TILTED)
    layer = layer.replace(crop=box) if how == "plane" else layer.replace(cuts=[vv.Cut(shape=box, keeps=True)])
    picture = seen(renderer, [layer], parallel(height=10), mode, (16, 16))
    assert picture[..., 0] == pytest.approx(np.cos(np.radians(30)), abs=0.04)


def test_a_sparse_tree_is_cut_without_a_mask(renderer):
    volume = vv.Volume(vv.SparseVoxels([(0, 0, 0), (9000, 9000, 9000)], np.ones((2, 8, 8, 8), "f4")))
    layer = SOLID.replace(volume=volume, cuts=[vv.Cut(shape=vv.Box(center=(4, 4, 4), size=(9, 9, 3)))])
    camera = parallel(target=(4, 4, 4))
    whole, cut = (thickness(seen(renderer, [each], camera)) for each in (layer.replace(cuts=[]), layer))
    assert whole - cut == pytest.approx(3, abs=0.3)
    with pytest.raises(vv.VolviewError, match="mask"):
        seen(renderer, [layer.replace(masks=[vv.Mask(volume=volume)])])


@pytest.mark.parametrize("edges", [(1, 0.8, 1.25), (4, 4, 5), (-0.5, 0.5, -0.5)])
@pytest.mark.parametrize("keeps", [False, True])
def test_a_mask_on_any_grid_ends_where_its_voxels_do(renderer, edges, keeps):
    mask = placed(
        np.ones(np.rint(np.divide((16, 16, 10), np.abs(edges))).astype(int), "u1"), edges, np.array([4, 0, 0])
    )
    inside = 10 * ((abs(X - 4) < 8) & (abs(Y) < 8))
    assert left_of(renderer, masks=[vv.Mask(volume=mask, keeps=keeps)]) == pytest.approx(
        inside if keeps else 40 - inside, abs=0.7
    )


def test_a_full_mask_shaves_nothing(renderer):
    coarse = placed(np.ones((5, 5, 5), "u1"), (8, 8, 8))
    assert left_of(renderer, parallel(height=41), masks=[vv.Mask(volume=coarse)]) == pytest.approx(40, abs=0.05)


def test_a_mask_of_chosen_labels_or_of_probabilities(renderer):
    steps = np.broadcast_to(np.arange(4), (4, 4, 4))
    labels, chances = placed(steps, (10, 10, 10)), placed(steps / 3, (10, 10, 10))
    for mask, length in [
        (vv.Mask(volume=labels), 30),
        (vv.Mask(volume=labels, labels=[2]), 10),
        (vv.Mask(volume=chances), 20),
    ]:
        assert left_of(renderer, masks=[mask]) == pytest.approx(length, abs=0.1)


def test_what_a_mask_hides_leaves_no_ghost(renderer):
    distances = np.linalg.norm(np.indices((40, 40, 40)) - 19.5, axis=0)
    mask = vv.Mask(volume=placed((distances < 9.2).astype("u1"), (1, 0.8, 1.25)), keeps=False)
    dense = vv.TransferFunction(points=[(0.45, 1, 1, 1, 0), (0.5, 1, 1, 1, 0.9)])
    layer = SOLID.replace(volume=placed((distances < 8).astype("f4"), (1, 0.8, 1.25)), transfer=dense, masks=[mask])
    assert seen(renderer, [layer], OBLIQUE, size=(64, 64))[..., 3].max() < 0.01
