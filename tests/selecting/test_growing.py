import numpy as np
import pytest
from scipy import ndimage
from selecting_phantoms import GRIDS, dice, on_grid_of, phantom, streamed

import volview as vv
from volview.selecting import grids


def dumbbell(x, y, z):
    """Two balls of radius 14 and a bridge of radius 2 between them."""
    left, right = (np.hypot(np.hypot(x - at, y), z) < 14 for at in (-19, 19))
    return left, right, (np.hypot(y, z) < 2) & (abs(x) < 19)


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("held", [lambda volume: volume, streamed], ids=["whole", "streamed"])
def test_without_bridges_it_is_the_connected_component(grid, held):
    values = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=(130, 50, 40)), 2).astype("f4")
    volume, seed = vv.Volume(values, GRIDS[grid]), np.unravel_index(values[:20].argmax(), (20, 50, 40))
    pieces = ndimage.label(values >= 0.01)[0]
    found = vv.grown(held(volume), (volume.affine @ [*seed, 1])[:3], low=0.01, bridge=0)
    assert found.shape[0] > 100
    assert np.array_equal(on_grid_of(volume, found), pieces == pieces[seed])


@pytest.mark.parametrize("grid", GRIDS)
def test_it_stops_at_a_thin_bridge_unless_told_otherwise(grid):
    volume, at = phantom(lambda *at: 300 * np.any(dumbbell(*at), axis=0), grid, noise=25)
    left, right, bridge = dumbbell(*at)
    found = on_grid_of(volume, vv.grown(volume, (-25, 5, 0), 150, 450))
    assert found[left & ~bridge].all()
    assert not found[right].any()
    assert on_grid_of(volume, vv.grown(volume, (-25, 5, 0), 150, 450, bridge=0.5))[right].all()


def test_corners_and_thin_branches_come_back_whole():
    values = np.zeros((120, 40, 40), "u1")
    values[5:30, 5:35, 5:35] = values[30:115, 20, 20] = values[100, 2:20, 20] = 9
    volume = vv.Volume(values)
    assert np.array_equal(on_grid_of(volume, vv.grown(volume, (10, 10, 10), 9, 9)), values > 0)


def test_a_thin_vessel_survives_a_wide_bridge():
    volume, _ = phantom(lambda x, y, z: 300 * (np.hypot(np.hypot(x, y) - 18, z) < 2), "oblique")
    found = vv.grown(volume, (18, 0, 0), 100, bridge=20)
    assert np.array_equal(on_grid_of(volume, found), volume.to_numpy() > 0)


@pytest.mark.parametrize(("ground", "own", "noise"), [(40, 400, 20), (30, -1000, 20), (0, 1e-6, 0), (100, 160, 6)])
def test_the_range_that_is_found_ends_at_a_blurred_edge(ground, own, noise):
    def tube(x, y, z):
        return np.hypot(np.hypot(x, y) - 17, z) < 6

    volume, at = phantom(lambda *at: np.where(tube(*at), own, ground), "oblique", noise, blur=0.7)
    assert dice(on_grid_of(volume, vv.grown(volume, (18, 1, 1))), tube(*at)) > 0.9


def test_the_range_that_is_found_leaves_out_a_larger_neighbour_with_similar_values():
    def ball(x, y, z):
        return np.hypot(np.hypot(x + 17, y), z) < 11

    volume, at = phantom(lambda x, y, z: np.select([ball(x, y, z), x > -10], [20, 60], -100), "plain", noise=9)
    assert dice(on_grid_of(volume, vv.grown(volume, (-18, 0, 0))), ball(*at)) > 0.9


def test_a_wide_bridge_parts_a_small_body_from_a_large_one_that_it_touches_broadly():
    values = np.zeros((40, 30, 30), "u1")
    values[4:9, 12:17, 12:17] = values[9:13, 13:16, 13:16] = values[13:38, 2:28, 2:28] = 1
    volume = vv.Volume(values)
    assert on_grid_of(volume, vv.grown(volume, (6, 14, 14), 1))[20:].any()
    found = on_grid_of(volume, vv.grown(volume, (6, 14, 14), 1, bridge=8))
    assert (found[:9].sum(), found[13:].sum()) == (125, 0)


def test_padding_and_nan_are_never_taken():
    stored = np.full((9, 9, 9), 5, "i2")
    stored[4, 4, 4] = -2000
    padded = vv.Volume(vv.volume.DenseVoxels(stored, 2, 1, padding=-2000))
    for volume in (padded, vv.Volume(np.where(stored < 0, np.nan, 11))):
        assert vv.grown(volume, (1, 1, 1), high=11).to_numpy().sum() == 9**3 - 1
        assert vv.grown(volume, (1, 1, 1)).to_numpy().sum() == 9**3 - 1
        with pytest.raises(vv.VolviewError, match="no value at the seed"):
            vv.grown(volume, (4, 4, 4))


def test_a_single_slice_and_a_later_frame():
    values = np.zeros((20, 20, 1, 2), "f4")
    values[3:12, 4:11, 0, 1] = 7
    assert vv.grown(vv.Volume(values), (6, 6, 0), frame=1).to_numpy().sum() == 63


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seed": (0, 0, 90)}, r"point \(0, 0, 90\) is outside the scan"),
        ({"seed": (1, 2)}, "three finite numbers"),
        ({"low": 200, "high": 400}, "value at the seed, 40 HU, is outside the range from 200 to 400 HU"),
        ({"low": 50, "high": 30}, "a lower value and then a higher"),
        ({"bridge": -1}, "0 or more"),
    ],
)
def test_bad_input_is_named(arguments, message):
    volume = vv.Volume(np.full((9, 9, 9), 40), np.eye(4), vv.About(units="HU"))
    with pytest.raises(vv.VolviewError, match=message):
        vv.grown(volume, **{"seed": (4, 4, 4), **arguments})


def test_only_the_box_of_the_structure_counts_against_the_limit(monkeypatch):
    monkeypatch.setattr(grids, "MOST_VOXELS", 90**3)
    values = np.zeros((200, 100, 100), "u1")
    values[10:20, 10:20, 10:20] = 1
    assert vv.grown(vv.Volume(values), (15, 15, 15), 1).shape == (12, 12, 12)
    with pytest.raises(vv.VolviewError, match="the limit is"):
        vv.grown(vv.Volume(values), (150, 50, 50), 0, 0)
