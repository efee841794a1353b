"""From the raw picture to pixels and files."""

import os
import re

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from small_scenes import OBLIQUE, box, haze, lumpy_layer, scene

import volview as vv

SIZE = (71, 37)
HALF_ORANGE = box((40, 40, 8), haze(np.log(2) / 8, (1, 0.6, 0.2)))


@pytest.fixture(scope="module")
def picture(renderer):
    return renderer.render(scene(lumpy_layer(), OBLIQUE, background=(0, 0, 0, 0)), SIZE)


@pytest.mark.parametrize(
    ("background", "pixel"),
    [
        ((0, 0, 0, 0), (1, 0.6, 0.2, 0.5)),
        ((0, 0, 1, 1), (0.5, 0.3, 0.6, 1)),
        ((0, 0, 1, 0.5), (2 / 3, 0.4, 7 / 15, 0.75)),
    ],
)
def test_pixels_have_straight_alpha_over_the_background(each_renderer, background, pixel):
    picture = each_renderer.render(scene(HALF_ORANGE, background=background), SIZE)
    assert (picture.pixels.shape, picture.pixels.dtype, picture.raw.dtype) == ((37, 71, 4), np.uint8, np.float32)
    assert abs(picture.pixels - np.multiply(pixel, 255)).max() < 1
    assert abs(picture.raw - (0.5, 0.3, 0.1, 0.5)).max() < 0.002


def test_pixels_lie_where_raw_values_do(each_renderer):
    picture = each_renderer.render(scene(lumpy_layer(), OBLIQUE), SIZE)
    assert_allclose(picture.pixels[..., :3], picture.raw[..., :3] * 255, atol=0.51)


def glowing(renderer, strength, **fields):
    layer = box((8, 8, 8), haze(5, emission=[(0, strength)], gradient_opacity=[(0, 1)]), surface=0)
    return renderer.render(scene(layer, mode="lit", lights=[], **fields), (4, 4), 1)


def test_exposure_is_in_stops_and_leaves_raw_alone(renderer):
    picture = glowing(renderer, 0.05, exposure=2, tone_map="linear")
    assert picture.raw[..., :3] == pytest.approx(0.05, rel=0.005)
    assert picture.pixels[..., :3] == pytest.approx(255 * (1.055 * 0.2 ** (1 / 2.4) - 0.055), abs=1)


def test_the_filmic_curve_keeps_black_and_grey_and_spares_highlights(renderer):
    levels = [int(glowing(renderer, strength).pixels[0, 0, 0]) for strength in (0, 0.02, 0.18, 1, 2, 4, 1e9)]
    assert levels == sorted(set(levels))
    assert (levels[0], levels[2], levels[-1]) == (0, pytest.approx(118, abs=8), 255)


@pytest.mark.parametrize("name", ["a.png", "new folder/ä.b.PNG", "a.tif", "a.tiff", "a.webp"])
def test_lossless_files_hold_the_pixels(picture, tmp_path, name):
    picture.save(str(tmp_path / name))
    saved, seen = np.asarray(Image.open(tmp_path / name)), picture.pixels[..., 3] > 0
    assert_array_equal(saved[seen], picture.pixels[seen])
    assert not saved[~seen, 3].any()
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == [tmp_path / name]


@pytest.mark.parametrize("name", ["a.jpg", "a.JPEG"])
def test_jpeg_is_put_on_white(picture, tmp_path, name):
    picture.save(tmp_path / name)
    on_white = picture.raw[..., :3] + 1 - picture.raw[..., 3:]
    assert abs(np.asarray(Image.open(tmp_path / name)) / 255 - on_white).mean() < 0.01


@pytest.mark.parametrize(("name", "read"), [("a.png", imagecodecs.imread), ("a.tif", tifffile.imread)])
def test_16_bits_are_really_16(picture, tmp_path, name, read):
    picture.save(tmp_path / name, bits=16)
    saved = read(tmp_path / name) / 65535
    assert_allclose(np.dstack([saved[..., :3] * saved[..., 3:], saved[..., 3]]), picture.raw, atol=3e-5)


def test_exr_holds_exposed_linear_light_beyond_white(renderer, tmp_path):
    import OpenEXR

    glowing(renderer, 10, exposure=1).save(tmp_path / "a.exr")
    assert OpenEXR.File(str(tmp_path / "a.exr")).channels()["RGBA"].pixels[1, 2] == pytest.approx(
        (20, 20, 20, 1), rel=0.005
    )


@pytest.mark.parametrize(("name", "bits"), [("a.gif", 8), ("a", 8), ("a.jpg", 16), ("a.png", 12)])
def test_what_cannot_be_written_is_refused_and_nothing_is_lost(picture, tmp_path, name, bits):
    (tmp_path / name).write_text("precious")
    with pytest.raises(vv.VolviewError, match="cannot write"):
        picture.save(tmp_path / name, bits)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["precious"]


@pytest.mark.parametrize("name", ["folder.png", "file/a.png", "file/a.exr", "n" * 300 + ".tif"])
def test_a_place_that_cannot_be_written_is_named(picture, tmp_path, name):
    (tmp_path / "folder.png").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(vv.VolviewError, match=re.escape(os.path.normpath(name))):
        picture.save(tmp_path / name)
    assert len(list(tmp_path.rglob("*"))) == 2


def test_a_picture_too_wide_for_webp_is_refused(renderer, tmp_path):
    with pytest.raises(vv.VolviewError, match="cannot write"):
        renderer.render(scene(HALF_ORANGE), (16_384, 1)).save(tmp_path / "a.webp")


def test_pixels_stay_as_they_are_while_any_view_of_them_is_kept(renderer):
    """The memory of pictures that are gone is used again."""
    kept = []
    for level in range(10):
        shown = scene(box((2, 2, 2), haze(0)), background=(level / 255, 0, 0, 1))
        pixels = renderer.render(shown, (64, 64)).pixels
        kept += [pixels[5:, :, 0]] if level % 2 else []
    assert [np.unique(each).tolist() for each in kept] == [[1], [3], [5], [7], [9]]
