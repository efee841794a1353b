"""Mosaics, and outlines that compare segmentations."""

import nibabel
import numpy as np
import pytest
from PIL import Image

import volview as vv
from volview.annotations import sprites
from volview.cli import main
from volview.figures import mosaics
from volview.figures.places import spread_over
from volview.figures.sheets import figure_annotations
from volview.volume.about import Coordinate

AFFINE = nibabel.affines.from_matvec(np.diag([1.0, 1, 2]), (-8, -8, -10))
# Slice k lies at z = 2 k - 10, and its value is 10 k + 50.
RAMP = vv.Volume(np.broadcast_to(np.arange(50, 250, 10, "f4"), (16, 16, 20)).copy(), AFFINE, vv.About(anatomical=True))
SCENE = vv.Scene(layers=[vv.Layer(volume=RAMP, window=(0, 255), colormap="gray")])
SIZE = (400, 300)


def labels_at(*places):
    labels = np.zeros(RAMP.shape, "u1")
    for place in places:
        labels[place] = 1
    return vv.LabelLayer(volume=vv.Volume(labels, AFFINE))


@pytest.fixture
def captioned(renderer, monkeypatch):
    """Return a function that gives the pixels of a mosaic's panels by their captions."""
    found, captions = [], mosaics._captions

    def panels_of(scene, *arguments, **keywords):
        pixels = vv.render_mosaic(renderer, scene, *arguments, size=SIZE, **keywords).pixels
        assert pixels.shape[1] <= SIZE[0]
        assert pixels.shape[0] <= SIZE[1]
        texts, corners, (width, height), _ = found.pop()
        return {text: pixels[y : y + height, x : x + width] for text, (x, y) in zip(texts, corners, strict=True)}

    monkeypatch.setattr(mosaics, "_captions", lambda *arguments: found.append(arguments) or captions(*arguments))
    return panels_of


def position(caption):
    return float(caption.split()[2].replace("\N{MINUS SIGN}", "-"))


@pytest.mark.parametrize("slices", [[8, -6, 1], 5, 12])
def test_each_panel_shows_the_slice_that_its_caption_names(captioned, slices):
    panels = captioned(SCENE, "axial", slices)
    if isinstance(slices, list):
        assert [*panels] == ["z = 8 mm", "z = \N{MINUS SIGN}6 mm", "z = 1 mm"]
    else:
        assert len(panels) == slices
    for caption, pixels in panels.items():
        assert pixels[len(pixels) // 2, pixels.shape[1] // 2, 0] == pytest.approx(5 * position(caption) + 100, abs=1)


@pytest.mark.parametrize("neurological", [False, True])
def test_the_patients_right_is_on_the_side_asked_for(captioned, neurological):
    scene = SCENE.replace(layers=[*SCENE.layers, labels_at(np.s_[12:15]).replace(colors={1: (1, 0, 0, 1)})])
    (pixels,) = captioned(scene, "axial", [0], neurological=neurological).values()
    _, columns = np.nonzero(pixels[..., 0] > pixels[..., 1].astype(int) + 30)
    assert (columns.mean() > pixels.shape[1] / 2) == neurological


def test_there_is_one_colour_bar(captioned, monkeypatch):
    bars, color_bar = [], sprites.color_bar
    monkeypatch.setattr(mosaics, "draw_on", lambda pixels, drawn: bars.extend(each for *_, each in drawn))
    monkeypatch.setattr(sprites, "color_bar", lambda *arguments: 0 * color_bar(*arguments) + 7)
    assert not any((pixels == 7).all(axis=-1).any() for pixels in captioned(SCENE).values())
    assert sum((each == 7).all() for each in bars) == 1


def test_data_with_coordinates_of_its_own_gets_those_and_no_scale_bar(captioned):
    coordinates = Coordinate("lon", "°E"), Coordinate("lat", "°N"), Coordinate("pressure", "hPa", -10, 900)
    volume = vv.Volume(RAMP.to_numpy(), AFFINE, vv.About(length_unit="", coordinates=coordinates))
    scene = SCENE.with_layer(volume=volume)
    assert [*captioned(scene, "axial", [4])] == ["pressure = 860 hPa"]
    assert figure_annotations(SCENE).scale_bar
    assert not figure_annotations(scene).scale_bar


def test_slices_find_small_clusters_and_then_disagreement(captioned):
    truth = labels_at(np.s_[2:14, 2:14, 2:7], np.s_[5, 5, 17])
    scene = SCENE.replace(layers=[*SCENE.layers, truth])
    assert [*map(position, captioned(scene, "axial", 2))] == [-2, 24]
    both = vv.outlined(scene.replace(layers=[*scene.layers, labels_at(np.s_[2:14, 2:14, 2:7])]))
    assert [*map(position, captioned(both, "axial", 1))] == [24]
    assert both.crosshair == (-3, -3, 24)


def test_spread_slices_are_distinct_and_have_something_to_show():
    random = np.random.default_rng(0)
    for _ in range(50):
        weights, count = random.random(40) * (random.random(40) < 0.3), random.integers(1, 50)
        chosen = spread_over(weights, count)
        assert chosen == sorted({*chosen})
        assert len(chosen) == min(count, 40)
        assert np.count_nonzero(weights[chosen]) == min(count, np.count_nonzero(weights))


def test_outlines_that_agree_both_show_and_fill_nothing(captioned):
    square = labels_at(np.s_[4:12, 4:12])
    (pixels,) = captioned(vv.outlined(SCENE.replace(layers=[*SCENE.layers, square, square])), "axial", [0]).values()
    row = pixels[len(pixels) // 2, :, :3].astype(int)
    for color in ("56b4e9", "e69f00"):
        assert (abs(row - [*bytes.fromhex(color)]).max(axis=1) < 30).any()
    assert row[len(row) // 2] == pytest.approx([100] * 3, abs=1)


def test_the_command_and_the_one_liner_draw_what_the_function_does(renderer, tmp_path):
    nibabel.save(nibabel.Nifti1Image(RAMP.to_numpy(), AFFINE), scan := str(tmp_path / "scan.nii"))
    expected = vv.render_mosaic(renderer, vv.scene_of(scan), "coronal", [-2, 3], SIZE, title="Two").pixels
    figure = vv.render(scan, mosaic="coronal", positions=np.array([-2, 3]), size=SIZE, title="Two")
    words = ["--mosaic", "coronal", "--positions", "-2", "3", "--size", "400x300", "--title", "Two"]
    assert main(["render", scan, "-o", str(tmp_path / "a.png"), *words]) == 0
    np.testing.assert_array_equal(figure.pixels, expected)
    np.testing.assert_array_equal(Image.open(tmp_path / "a.png").convert("RGBA"), expected)


def test_a_signed_maps_colour_bar_is_centred_whatever_its_file_says():
    values = np.random.default_rng(0).normal(size=(12, 12, 12)).astype("f4")
    layer = vv.Layer.from_preset(vv.Volume(values, np.eye(4), vv.About(window=(-1, 2))), "signed")
    assert layer.window == pytest.approx((-abs(values).max(), abs(values).max()))


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"positions": [0, 99]}, "99 is outside the slices, from -11 to 29"),
        ({"positions": [np.nan]}, "outside the slices"),
        ({"slices": 0}, "1 to 400 slices"),
        ({"slices": 2.5}, "a whole number or a list"),
        ({"slices": 2, "positions": [0]}, "cannot be combined"),
        ({"size": 20}, "no room for 12 slices"),
        ({"azimuth": 30}, "mosaic and azimuth cannot be combined"),
        ({"annotate": "axes"}, "a mosaic has no axes"),
        ({"mosaic": "oblique"}, "oblique"),
        ({"outlines": True}, "2 to 7 layers of labels"),
    ],
)
def test_what_a_mosaic_cannot_do_is_refused(keywords, cause):
    with pytest.raises(vv.VolviewError, match=cause):
        vv.render(SCENE, **{"mosaic": True} | keywords)
