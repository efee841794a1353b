"""Volumes from arrays, dense and sparse."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import map_coordinates
from small_scenes import SKEWED, lumps, placed

import volview as vv

ONES = np.ones((1, 8, 8, 8), "f4")


def in_world(volume, indices):
    return indices @ volume.affine[:3, :3].T + volume.affine[:3, 3]


def test_sampling_is_trilinear_out_to_the_voxels_walls():
    volume = placed(lumps((9, 7, 5)), SKEWED, (100, -20, 3))
    indices = np.random.default_rng(0).uniform(-0.5, np.subtract(volume.shape, 0.5), (500, 3))
    wanted = map_coordinates(volume.to_numpy(), indices.T, order=1, mode="nearest")
    assert_allclose(volume.sample(in_world(volume, indices)), wanted, atol=1e-6)
    assert np.isnan(volume.sample(in_world(volume, np.array([(-0.51, 0, 0), (0, 0, 4.51), (1e30, 0, 0)])))).all()


def test_frames_slices_and_masks():
    series = vv.Volume(np.arange(48).reshape(2, 3, 4, 2))
    assert (series.shape, series.frames, series.to_numpy(1)[0, 0, 1]) == ((2, 3, 4), 2, 3)
    assert vv.Volume([[1, 2, 3], [4, 5, 6]]).shape == (2, 3, 1)
    assert_array_equal(vv.Volume(np.ma.masked_equal([[[1, 2]]], 2)).to_numpy(), [[[1, np.nan]]])
    with pytest.raises(vv.VolviewError, match="no frame 2"):
        series.to_numpy(2)


@pytest.mark.parametrize(
    ("array", "affine", "cause"),
    [
        (np.ones((0, 2, 2)), None, "empty"),
        (np.ones(5), None, "shape"),
        (np.ones((2,) * 5), None, "shape"),
        (np.ones((2, 2, 2), complex), None, "real numbers"),
        (np.full((2, 2, 2), "a"), None, "real numbers"),
        (np.broadcast_to(np.uint8(0), (40_000,) * 3), None, "limit"),
        (ONES[0], np.diag([1, 0, 1, 1]), "singular"),
        (ONES[0], [[1, 2, 0, 0], [2, 4, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]], "singular"),
        (ONES[0], np.eye(3), "4 x 4"),
        (ONES[0], np.diag([1, np.nan, 1, 1]), "finite"),
    ],
)
def test_what_is_no_volume_is_refused(array, affine, cause):
    with pytest.raises(vv.VolviewError, match=cause):
        vv.Volume(array, affine)


def test_a_sparse_volume_is_the_box_around_its_data_in_the_grids_place():
    leaf = np.full((1, 8, 8, 8), 2, "f4")
    leaf[0, 1, 2, 3] = 5
    tile = vv.Tiles(16, np.array([(16, 0, 0)]), np.array([7], "f4"))
    volume = vv.Volume(vv.SparseVoxels([(-8, -16, 0)], leaf, [tile], background=2), np.diag([2, 2, 2, 1]))
    assert volume.shape == (41, 32, 18)
    assert_allclose(
        volume.sample([(-14, -28, 6), (-13, -28, 6), (40, 10, 10), (0, 0, 0), (1e9, 0, 0)]), [5, 3.5, 7, 2, 2]
    )
    indices = np.indices(volume.shape).reshape(3, -1).T
    assert_array_equal(volume.sample(in_world(volume, indices)), volume.to_numpy().ravel())


def test_tiles_can_be_given_as_lists():
    volume = vv.Volume(vv.SparseVoxels([(0, 0, 0)], ONES, [vv.Tiles(8, [(8, 0, 0)], [4.0])]))
    assert volume.sample((12, 4, 4)) == 4


def test_a_background_of_nan_is_empty_space():
    leaf = np.full((1, 8, 8, 8), np.nan, "f4")
    leaf[0, 3, 3, 3] = 1
    assert vv.SparseVoxels([(0, 0, 0)], leaf, background=np.nan).shape == (3, 3, 3)


def test_a_grid_too_wide_to_be_dense_stays_small():
    volume = vv.Volume(vv.SparseVoxels([(0, 0, 0), (200_000,) * 3], [ONES[0]] * 2))
    assert volume.nbytes < 10_000
    with pytest.raises(vv.VolviewError, match="limit"):
        volume.to_numpy()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([(0, 0, 4)], ONES), "multiples"),
        (([(0, 0, 0), (8, 0, 0)], ONES), "as many"),
        (([(0, 0, 0)], ONES, [vv.Tiles(24, np.array([(24, 0, 0)]), np.ones(1))]), "power of two"),
        (([(0, 0, 0)], ONES, [vv.Tiles(8, np.array([(24, 0, 0)]), np.ones(2))]), "as many"),
        (([(0, 0, 0), (2**40, 0, 0)], [ONES[0]] * 2), "limit"),
        (([(0, 0, 0)], ONES.astype(complex)), "real numbers"),
    ],
)
def test_what_is_no_sparse_grid_is_refused(arguments, cause):
    with pytest.raises(vv.VolviewError, match=cause):
        vv.SparseVoxels(*arguments)
