"""A bare array is placed by its `axes`, `spacing` and `unit`, or by the volume beside which it is given."""

import itertools
import pickle

import nibabel as nib
import numpy as np
import pytest
import tifffile
from pytest import approx  # noqa: PT013

import volview as vv

SIZES, STEPS = {"t": 2, "c": 3, "z": 4, "y": 5, "x": 6}, {"t": 0.25, "c": 1, "z": 5, "y": 2, "x": 1}
MOVIE = np.random.default_rng(0).random(tuple(SIZES.values()), "f4")
STACK = MOVIE[0, 0]


@pytest.mark.parametrize("order", [*map("".join, itertools.permutations(SIZES))][::13])
def test_any_order_of_axes_gives_the_same_volume(order):
    array = np.einsum(f"tczyx->{order}", MOVIE)
    for named in (order, order.replace("c", ""), order.replace("c", "").replace("t", "")):
        volume = vv.Volume(array, axes=order.upper(), spacing=[STEPS[each] for each in named], unit="um")
        assert volume.channels[2].sample([(4e-3, 6e-3, 10e-3)], 1) == approx(MOVIE[1, 2, 2, 3, 4])
        assert volume.about.times == ((0, 0.25) if "t" in named else ())


def test_a_stack_is_what_its_tiff_file_is(tmp_path):
    metadata = {"axes": "TZCYX", "spacing": 5, "unit": "um"}
    tifffile.imwrite(tmp_path / "a.tif", MOVIE.swapaxes(1, 2), imagej=True, resolution=(1, 0.5), metadata=metadata)
    theirs, stated = vv.scene_of(tmp_path / "a.tif"), {"axes": "tczyx", "spacing": (5, 2, 1), "unit": "um"}
    for ours in (vv.scene_of(MOVIE, **stated), vv.scene_of(pickle.loads(pickle.dumps(vv.Volume(MOVIE, **stated))))):
        assert (ours.mode, ours.camera_for(1)) == (theirs.mode, theirs.camera_for(1))
        for layer, other in zip(ours.layers, theirs.layers, strict=True):
            assert (layer.colormap, layer.window) == (other.colormap, other.window)
            assert (layer.volume.to_numpy(1) == other.volume.to_numpy(1)).all()


def test_one_channel_is_chosen_or_the_others_are_mentioned():
    volume = vv.Volume(MOVIE[0], axes="czyx")
    (layer,) = vv.scene_of(volume, select=2).layers
    assert layer.volume is volume.channels[1]
    with pytest.warns(vv.VolviewWarning, match="3 channels; this is the first"):
        assert vv.Layer(volume=volume).volume is volume.channels[0]
    with pytest.warns(vv.VolviewWarning, match="7 channels"):
        assert len(vv.scene_of(np.stack([STACK] * 7), axes="czyx").layers) == 6


def test_each_channel_takes_its_own_colour_map_and_window():
    layers = vv.scene_of(MOVIE[0], axes="czyx", colormap=["red", "C0", None], window=[(0, 9), None, (1, 2)]).layers
    usual = vv.scene_of(MOVIE[0], axes="czyx").layers
    assert [each.colormap for each in layers] == ["red", "#1f77b4", usual[2].colormap]
    assert [each.window for each in layers] == [(0, 9), usual[1].window, (1, 2)]
    assert layers[0].transfer.points[-1][:4] == (9, 1, 0, 0)
    with pytest.raises(vv.VolviewError, match="one for each channel, of which 3"):
        vv.scene_of(MOVIE[0], axes="czyx", colormap=["red", "blue"])


def test_channels_that_are_taken_for_x_get_a_hint():
    with pytest.warns(vv.VolviewWarning, match='9 frames.*axes="czyx"'):
        vv.scene_of(np.ones((2, 9, 9, 9)))


def test_a_unit_is_claimed_only_with_a_length():
    def placed(**stated):
        volume = vv.Volume(STACK, **stated)
        return volume.spacing.tolist(), volume.about.length_unit, volume.about.anatomical

    assert placed(axes="zyx") == ([1, 1, 1], "", False)
    assert placed(spacing=2) == ([2, 2, 2], "mm", False)
    assert placed(spacing=(5, 2, 1), axes="zyx", unit="") == ([1, 2, 5], "", False)
    assert placed(affine=np.diag([1, 2, 3, 1]), unit="m") == ([1e3, 2e3, 3e3], "mm", True)


def test_planes_colours_and_masked_values():
    plane = vv.Volume(STACK[:, 0], axes="zx", spacing=(5, 2))
    assert plane.sample([(2 * 4, 0, 5 * 3)]) == approx(STACK[3, 0, 4])
    colors = (np.moveaxis(MOVIE[0], 0, -1) * 255).astype("u1")
    assert (vv.Volume(colors, axes="zyxs").voxels().colors == colors.transpose(2, 1, 0, 3)).all()
    masked = vv.Volume(np.ma.masked_less(STACK, 0.5), axes="zyx")
    assert (np.isnan(masked.to_numpy().T) == (STACK < 0.5)).all()


def test_an_array_is_not_copied():
    assert np.shares_memory(vv.Volume(MOVIE, axes="tczyx").channels[1].voxels(1).stored, MOVIE)


def test_an_array_beside_another_input_lies_on_its_grid():
    cube, affine = MOVIE[0, :, :, :4, :4], np.diag([-2, 3, 4, 1])
    bright = cube[0] > 0.5
    for first, expected in (
        (vv.Volume(cube, axes="czyx", spacing=(5, 2, 1)), bright.T),
        (nib.Nifti1Image(cube[0], affine), bright),
    ):
        scan, *_, labels = vv.scene_of([first, bright], mask=bright).layers
        for volume in (labels.volume, scan.masks[0].volume):
            assert (volume.affine == scan.affine).all()
            assert (volume.to_numpy() == expected).all()
    volume = vv.Volume(STACK, axes="zyx")
    assert vv.scene_of([volume, volume.to_numpy()]).layers[1].volume.shape == volume.shape
    with pytest.raises(vv.VolviewError, match=r"shape \(4, 5, 6\) has no place beside .* \(4, 4, 4\)"):
        vv.scene_of([nib.Nifti1Image(cube[0], affine), STACK])


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ({"axes": "yx"}, "names 2 axes"),
        ({"axes": "zzx"}, "axes must be"),
        ({"axes": "tcx"}, "axes must be"),
        ({"axes": "yxs"}, "cannot be 6 long"),
        ({"spacing": (1, 0, 1)}, "positive length for each of x, y, z"),
        ({"spacing": (2, 1, 1), "axes": "cyx"}, "channels have no spacing"),
        ({"unit": "furlong"}, "unit must be"),
        ({"affine": np.eye(4), "spacing": 1}, "only one"),
        ({"affine": np.eye(4), "axes": "zyx"}, "transpose"),
    ],
)
def test_a_wrong_statement_is_refused(stated, message):
    with pytest.raises(vv.VolviewError, match=message):
        vv.Volume(STACK, **stated)
