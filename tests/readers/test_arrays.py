import numpy as np
import pytest
from stored_files import RAMP, refusals_under_damage

import volview as vv
from volview.errors import Cancelled

FRAMES = np.stack([RAMP, RAMP + 1], -1)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<i2", ">f4"])
def test_npy_is_indexed_as_a_volume_is(tmp_path, order, dtype):
    np.save(tmp_path / "a.npy", FRAMES.astype(dtype, order))
    volume = vv.load(tmp_path / "a.npy")
    np.testing.assert_array_equal(volume.to_numpy(1), RAMP + 1)
    assert volume.to_numpy().dtype.isnative
    assert not volume.about.anatomical


def test_npy_colours(tmp_path):
    colors = np.stack([RAMP % 7, RAMP % 11, RAMP % 13], -1).astype(np.uint8)
    np.save(tmp_path / "a.npy", colors)
    np.testing.assert_array_equal(vv.load(tmp_path / "a.npy").voxels().colors, colors)


@pytest.mark.parametrize("array", [RAMP.astype(object), RAMP * 1j, RAMP.ravel(), RAMP[:0]])
def test_npy_that_is_no_volume(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(vv.VolviewError, match=r"real numbers|three sizes|empty"):
        vv.load(tmp_path / "a.npy")


def test_damaged_npy_loads_or_is_refused(tmp_path):
    np.save(tmp_path / "a.npy", RAMP)
    assert refusals_under_damage(tmp_path / "a.npy", vv.find_volumes) >= 30


@pytest.fixture
def raw(tmp_path):
    (tmp_path / "a.raw").write_bytes(b"abc" + FRAMES.astype(">i2").tobytes("F"))
    return tmp_path / "a.raw"


def test_raw(raw):
    volume = vv.load(raw, shape=FRAMES.shape, dtype=">i2", spacing=(1, 2, 3), offset=3)
    np.testing.assert_array_equal(volume.to_numpy(1), RAMP + 1)
    assert (volume.spacing.tolist(), volume.about.length_unit) == ([1, 2, 3], "mm")


def test_raw_that_leaves_bytes_over_warns(raw):
    with pytest.warns(vv.VolviewWarning, match="take 240 bytes, but the file holds 483"):
        vv.load(raw, shape=RAMP.shape, dtype="int16")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shape": (900, 900, 900)}, "holds 483"),
        ({"dtype": "word"}, "'word' is not a type"),
        ({"spacing": (1, 0, 1)}, "three positive lengths"),
        ({"offset": -4}, "offset"),
    ],
)
def test_raw_refusals(raw, options, message):
    with pytest.raises(vv.VolviewError, match=message):
        vv.load(raw, **{"shape": RAMP.shape, "dtype": "int16"} | options)


def test_a_long_load_reports_progress_and_can_be_cancelled(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((256, 256, 200), np.uint8))
    seen = []

    def cancel_past_half(fraction):
        seen.append(fraction)
        if fraction > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        vv.find_volumes(tmp_path / "a.npy")[0].load(cancel_past_half)
    assert seen == sorted(seen)
    assert 0.5 < seen[-1] < 1
