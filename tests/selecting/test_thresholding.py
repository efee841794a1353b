import numpy as np
import pytest
from budgets import budget
from selecting_phantoms import GRIDS, on_grid_of, streamed

import volview as vv


def test_it_takes_the_range_with_its_ends_whole_or_streamed():
    values = np.pad(np.random.default_rng(0).integers(1, 9, (60, 50, 40)).astype("f4"), 9)
    values[20, 20, 20] = np.nan
    volume = vv.Volume(values, GRIDS["sheared"])
    assert np.array_equal(on_grid_of(volume, vv.thresholded(volume, 3, 5)), (values >= 3) & (values <= 5))
    with budget("8MB"):
        assert np.array_equal(on_grid_of(volume, vv.thresholded(streamed(volume), high=5)), values <= 5)


@pytest.mark.parametrize(("ends", "message"), [((), "needs a low value"), ((7, 9), "no voxel has a value from 7 to 9")])
def test_a_range_that_takes_nothing_is_refused(ends, message):
    with pytest.raises(vv.VolviewError, match=message):
        vv.thresholded(vv.Volume(np.ones((3, 3, 3))), *ends)
