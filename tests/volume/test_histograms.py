import numpy as np
import pytest

import volview as vv
from volview.volume.histograms import gradient_histogram, gradient_magnitudes, tissue_at, value_histogram


def test_whole_numbers_fill_their_bins_evenly():
    histogram = value_histogram(vv.Volume(np.arange(8000).reshape(20, 20, 20) % 100))
    for bins in (37, 64, 500):
        edges, counts = histogram.binned(10, 90, bins)
        assert edges[0] <= 10 < 90 <= edges[-1]
        assert set(counts) == {80 * round(edges[1] - edges[0])}


def test_the_span_of_a_ct_leaves_out_its_padding():
    values = np.resize([-3024, -1000, 40, 900], (8, 8, 8))
    assert value_histogram(vv.Volume(values, about=vv.About(units="HU"))).span == (-1000, 900)


def test_gradients_are_per_world_length_on_a_sheared_grid():
    affine = np.array([[0.5, 0.2, 0, 3], [0, 1, 0.4, -2], [0, 0, 3, 9], [0, 0, 0, 1]])
    world = np.moveaxis(np.mgrid[:12, :12, :12], 0, -1) @ affine[:3, :3].T + affine[:3, 3]
    volume = vv.Volume(world @ (2, 3, 6), affine)
    np.testing.assert_allclose(gradient_magnitudes(volume, world[3:6, 5, 5]), 7, rtol=1e-5)
    assert gradient_histogram(volume).steepest == pytest.approx(7, rel=1e-4)


@pytest.mark.parametrize("value", [0, 5, -5, np.nan])
def test_constant_data_has_a_range(value):
    histogram = gradient_histogram(vv.Volume(np.full((6, 6, 6), value, np.float32)))
    assert histogram.values[0] < histogram.values[1]
    assert histogram.steepest > 0


def test_a_tissue_is_not_swayed_by_its_neighbour():
    values = np.random.default_rng(0).normal(100, 5, (12, 12, 12))
    values[7:] = 2000
    typical, spread = tissue_at(vv.Volume(values), np.array([6.0, 6, 6]))
    assert typical == pytest.approx(100, abs=6)
    assert 2 < spread < 15
    with pytest.raises(vv.VolviewError, match="no data at that point"):
        tissue_at(vv.Volume(values), np.array([60.0, 6, 6]))
