"""Colours and colour maps come as matplotlib takes them, and pictures go wherever an image does."""

import io

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image
from pytest import approx  # noqa: PT013
from small_scenes import ball

import volview as vv
from volview.cli import main
from volview.scene.colormaps import colormap

VOLUME = vv.Volume(ball())
RAMP = vv.Volume(np.broadcast_to(np.linspace(1, 100, 64)[:, None, None], (64, 64, 2)))


@pytest.mark.parametrize("color", ["C0", "C13", "tab:blue", "0.5", "k", "g", "navy", "#f80", "xkcd:teal", ("r", 0.5)])
def test_a_colour_is_matplotlibs(color):
    expected = mpl.colors.to_rgba(color)
    assert vv.scene_of(VOLUME, background=color).background == approx(expected)
    assert vv.Ruler(points=np.eye(3)[:2], color=color).color == approx(expected[:3])
    assert vv.LabelLayer(volume=VOLUME, colors={1: color}).colors[0][1][:3] == approx(expected[:3])
    assert vv.Spheres(centers=[(0, 0, 0)], radius=1, color=color).color == approx(expected)


def colors_of(given, places):
    rows = colormap(vv.Layer(volume=VOLUME, colormap=given).colormap)
    return np.column_stack([np.interp(places, np.linspace(0, 1, len(rows)), each) for each in rows.T])


def test_every_colour_map_of_matplotlib_is_taken_by_name_and_as_an_object():
    places = (np.arange(0, 256, 5) + 0.5) / 256
    for name, theirs in mpl.colormaps.items():
        # A name gets 64 stops, which the many stripes of these outrun.
        for given, limit in ((name, 0.05 if name.startswith(("flag", "prism")) else 0.01), (theirs, 0.01)):
            assert np.median(abs(colors_of(given, places) - theirs(places)[:, :3])) < limit, name


def test_a_colour_map_of_ones_own_keeps_its_colours_in_a_scene_file(tmp_path):
    own = mpl.colors.ListedColormap(["r", "lime", "b"], name="viridis")
    assert colors_of(own, [0.3, 0.36, 0.9]) == approx(np.eye(3))
    assert colors_of(["r", "lime", "b"], [0, 0.5, 1]) == approx(np.eye(3))
    assert colors_of("C1", [0, 1]) == approx(np.outer([0, 1], mpl.colors.to_rgb("C1")))
    assert vv.Layer(volume=VOLUME, colormap=mpl.colormaps["magma"]).colormap == "magma"
    mpl.colormaps.register(own, name="three steps")
    try:
        vv.scene_of(VOLUME, colormap="three steps").save(tmp_path / "scene.json")
    finally:
        mpl.colormaps.unregister("three steps")
    assert colors_of(vv.load_scene(tmp_path / "scene.json").layers[0].colormap, [0.3, 0.36, 0.9]) == approx(np.eye(3))


def test_what_a_colour_map_cannot_be_is_said():
    with pytest.warns(vv.VolviewWarning, match="opacities are not used"):
        colors_of(["none", "red"], [0])
    for given, message in (("virdis", "did you mean viridis"), (3, "a colour map is"), (["red", "x"], "not a colour")):
        with pytest.raises(vv.VolviewError, match=message):
            colors_of(given, [0])


@pytest.mark.parametrize("options", [{}, {"window": (20, 70)}, {"logarithmic": True}, {"threshold": 40}])
def test_the_colour_bar_has_the_colours_of_the_picture(options):
    picture = vv.render(RAMP, slice="axial", colormap="viridis_r", background="none", size=64, **options)
    mappable, row, values = picture.mappable(), picture.pixels[32, 8:-8], picture.values[32, 8:-8]
    theirs = mappable.to_rgba(values, bytes=True).astype(int)
    seen = row[:, 3] == 255
    assert abs(theirs[seen] - row[seen]).max() <= 3
    assert (theirs[:, 3] == 0).sum() == approx((~seen).sum(), abs=1)
    figure = Figure()
    assert figure.colorbar(mappable, ax=figure.add_subplot()).ax.get_yscale() == (
        "log" if "logarithmic" in options else "linear"
    )


def test_the_colour_bar_of_matter_is_the_transfer_function():
    transfer = vv.TransferFunction(points=[(0, 0, 0, 0, 0), (10, 1, 0, 0, 0), (30, 0, 0, 1, 0.5)])
    mappable = vv.Layer(volume=RAMP, transfer=transfer).mappable("shaded")
    assert mappable.get_clim() == (10, 30)
    assert mappable.to_rgba(15) == approx((0.75, 0, 0.25, 1), abs=0.01)
    with pytest.raises(vv.VolviewError, match="mode must be one of"):
        vv.Layer(volume=RAMP).mappable("3d")
    with pytest.raises(vv.VolviewError, match="no layer 1 of values"):
        vv.render(RAMP, slice="axial", size=8).mappable(1)


@pytest.fixture(scope="module", params=[{"slice": "axial"}, {"sheet": ["axial", "coronal"]}], ids=["picture", "figure"])
def picture(request):
    return vv.render(VOLUME, size=(40, 32), **request.param)


def test_a_picture_is_an_array_and_an_image(picture):
    shown = Figure().add_subplot().imshow(picture).get_array()
    for taken in (picture, shown, Image.fromarray(picture), Image.open(io.BytesIO(picture._repr_png_()))):
        np.testing.assert_array_equal(np.asarray(taken), picture.pixels, strict=True)


@pytest.mark.parametrize(("given", "kind"), [(None, "PNG"), ("tiff", "TIFF"), (".JPG", "JPEG"), ("webp", "WEBP")])
def test_a_picture_is_written_to_an_open_file(picture, given, kind, tmp_path):
    picture.save(file := io.BytesIO(), format=given)
    with (path := tmp_path / f"a.{kind}").open("wb") as named:
        picture.save(named)
    assert path.read_bytes() == file.getvalue()
    with Image.open(path) as image:
        assert image.format == kind
        assert abs(np.asarray(image.convert("RGBA"), int) - picture.pixels).mean() <= 2 * (kind == "JPEG")


def test_a_wrong_format_or_file_is_refused(picture, tmp_path):
    for file, given, message in (
        (io.StringIO(), None, "bytes"),
        (io.BytesIO(), "gif", "format must be"),
        (tmp_path / "a.png", "jpg", "suffix"),
    ):
        with pytest.raises(vv.VolviewError, match=message):
            picture.save(file, format=given)


def test_the_version_is_that_of_the_installed_package(capsys):
    from importlib.metadata import version

    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"volview {vv.__version__}\n" == f"volview {version('volview')}\n"
