"""A field that is given for one picture has an effect on it, or gets a warning."""

import pytest
from small_scenes import lumps

import volview as vv

LUMPS = lumps()


def pixels(source=LUMPS, **fields):
    return vv.render(source, size=(32, 32), **fields).pixels.astype(int)


def test_the_fields_of_slices_reshape_the_transfer_function():
    plain = pixels(background=(0, 0, 0, 0))
    red, green, blue, _ = pixels(colormap="Greens_r").sum(axis=(0, 1))
    assert green > 1.3 * max(red, blue)
    assert not pixels(window=(1.01, 2), background=(0, 0, 0, 0))[..., 3].any()
    for source, opacity in ((LUMPS, 0.03), (LUMPS > 0.5, 0.001)):
        assert 0 < pixels(source, opacity=opacity, background=(0, 0, 0, 0))[..., 3].max() < plain[..., 3].max() / 2


@pytest.mark.parametrize(
    "fields",
    [{"level": 0.5}, {"bounces": 2}, {"clips_slices": True}, {"integral_window": (0, 1), "mode": "iso"},
     {"specular": 1, "mode": "mip"}, {"window": (0, 1), "transfer": vv.TransferFunction(points=[(0, 1, 1, 1, 1)])}],
)  # fmt: skip
def test_a_field_that_the_mode_does_not_use_gets_a_warning(fields):
    with pytest.warns(vv.VolviewWarning, match=next(iter(fields))):
        pixels(**fields)
