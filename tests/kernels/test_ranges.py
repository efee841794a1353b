"""The macrocells' ranges of values, against numpy."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import volview as vv
from volview.rendering.device_scene.brickmap import DeviceBrickmap
from volview.rendering.device_scene.macrocells import Macrocells

SHAPE = (48, 32, 80)


@pytest.mark.parametrize(("shift", "has_holes"), [(1, True), (2, False), (3, False), (4, True)])
def test_a_cell_spans_the_values_that_can_be_sampled_in_it(each_renderer, shift, has_holes):
    random, voxels = np.random.default_rng(shift), np.full(SHAPE, 7, "i2")  # mostly in uniform bricks
    voxels[:, :, :13] = random.integers(-900, 900, (*SHAPE[:2], 13))
    is_hole = (random.random(SHAPE) < 0.1 * has_holes) & (voxels != 7)
    volume = vv.Volume(np.where(is_hole, np.nan, voxels) if has_holes else voxels)
    cells = Macrocells(DeviceBrickmap(each_renderer.device, volume.voxels(), volume.about), shift)
    brickmap = cells.bricks.brickmap
    assert not brickmap.is_full
    ranges = each_renderer.device.download(cells.ranges, (*cells.shape[::-1], 2), np.float32).T

    side, reach = 2**shift, int(has_holes)
    padded = np.pad(np.where(is_hole, np.nan, voxels), (reach, 1 + reach), "edge")
    around = sliding_window_view(padded, (side + 1 + 2 * reach,) * 3)[::side, ::side, ::side]
    low, high = ranges[:, : len(around)] * brickmap.scale + brickmap.offset
    np.testing.assert_array_equal(low, np.nanmin(around, axis=(3, 4, 5)))
    np.testing.assert_array_equal(high, np.nanmax(around, axis=(3, 4, 5)))
    assert (ranges[0, len(around) :] > ranges[1, len(around) :]).all()
