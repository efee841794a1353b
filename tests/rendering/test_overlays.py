"""Thresholds, signed maps, and layers laid over others in slices and projections."""

import numpy as np
import pytest
from layered_scenes import BLUE, RED, block, mean_seen, seen
from small_scenes import parallel, placed

import volview as vv
from volview.modes import view_modes
from volview.scene.colormaps import colormap

SIGNED = vv.TransferFunction(points=[(-8, *BLUE, 0.9), (0, *BLUE, 0.9), (0, *RED, 0.9), (8, *RED, 0.9)])
COLUMNS = parallel(height=10)  # 4 x 1 pixels, one for each bar
FLAT = {"slice": {}, "slab": {"mode": "slice", "slab": 30}, "mip": {"mode": "mip"}}


def bars(**fields):
    """Four bars along x of -6, -2, 2 and 6, with zeros in front and behind."""
    values = np.zeros((40, 12, 12), "f4")
    values[..., 3:9] = np.repeat([-6, -2, 2, 6], 10)[:, None, None]
    given = {"transfer": SIGNED, "threshold": 3, "colormap": "signed", "window": (-6, 6), "surface": 0, "specular": 0}
    return vv.Layer(volume=placed(values), **{**given, "level": (-1, 1), **fields})


@pytest.mark.parametrize("mode", [mode for mode in view_modes() if mode not in ("xray", "minip", "radiograph")])
def test_a_threshold_leaves_both_signs(renderer, mode):
    low, slightly_low, slightly_high, high = seen(renderer, [bars()], parallel(height=1), mode, (40, 1), 16)[0, 5::10]
    assert min(low[3], high[3]) > 0.9
    assert slightly_low[3] == slightly_high[3] == 0
    assert low[2] > low[0]
    assert high[0] > high[2]


def test_a_threshold_applies_to_the_mean_and_to_the_least(renderer):
    assert seen(renderer, [bars(threshold=2)], COLUMNS, "xray", (4, 1))[0, :, 3] == pytest.approx(
        [1, 0, 0, 1], abs=0.01
    )
    assert seen(renderer, [bars()], COLUMNS, "minip", (4, 1))[0, :, 3] == pytest.approx([1, 0, 0, 0], abs=0.01)


@pytest.mark.parametrize("flat", FLAT)
def test_an_overlay_lets_the_scan_show_through(renderer, flat):
    scan = block((40, 12, 12), edges=(2, 2, 2), window=(0, 2))
    picture = seen(renderer, [scan, bars(opacity=0.6)], COLUMNS, size=(4, 1), **{"mode": "slice", **FLAT[flat]})[0]
    cold, *_, hot = 0.6 * np.array(colormap("signed"))
    assert picture[:, :3] == pytest.approx(np.array([cold + 0.2, [0.5] * 3, [0.5] * 3, hot + 0.2]), abs=0.02)
    assert picture[:, 3] == pytest.approx(1, abs=0.002)


@pytest.mark.parametrize("mode", ["slice", "mip", "xray"])
@pytest.mark.parametrize(("window", "grey"), [((1, 2), 0.5), ((0, 1), 0.875)])
def test_an_overlay_is_clear_at_the_foot_of_its_window(renderer, mode, window, grey):
    layers = [block((8, 8, 8), window=(0, 2)), block((8, 8, 8), window=window)]
    assert mean_seen(renderer, layers, mode=mode) == pytest.approx((grey, grey, grey, 1), abs=0.01)


def test_the_air_of_a_ct_is_not_a_negative_peak(renderer):
    values = np.full((4, 4, 12), -1000, "f4")
    values[..., 5:7] = 700
    volume = vv.Volume(values, placed(values).affine, vv.About(units="HU"))
    layer = vv.Layer(volume=volume, threshold=200, window=(-100, 1500))
    assert mean_seen(renderer, [layer], mode="mip") == pytest.approx((0.5, 0.5, 0.5, 1), abs=0.01)
