from dataclasses import replace

import pytest

import volview as vv
from volview.interaction.forms.cut import box_rows
from volview.interaction.forms.look import look_rows
from volview.interaction.forms.rows import ChoiceRow, Heading, SliderRow
from volview.interaction.tools import CutSettings
from volview.modes import MODES
from volview.scene.fields import describe

BLINN_PHONG = ["Occlusion", "Shadows", "Ambient", "Diffuse", "Specular", "Shininess"]
MONTE_CARLO = ["Sky light", "Aperture", "Exposure", "Bloom", "Anisotropy", "Surface", "Roughness"]


def shown(user, kind):
    return {row.name: row for row in look_rows(user.volume, print, print) if isinstance(row, kind) and row.applies()}


@pytest.mark.parametrize(
    ("mode", "headings", "sliders"),
    [
        ("composite", ["Picture"], []),
        ("shaded", ["Light", "Material", "Picture"], BLINN_PHONG),
        ("iso", ["Values", "Light", "Material", "Picture"], ["Surface at", "Opacity", *BLINN_PHONG]),
        ("radiograph", ["Values", "Picture"], ["Width", "Level", "Lower", "Upper"]),
        ("xray", ["Values", "Picture"], ["Width", "Level", "Lower", "Upper"]),
        ("cinematic", ["Light", "Material", "Picture"], MONTE_CARLO),
    ],
)
def test_a_mode_and_a_new_one_like_it_show_the_rows_that_they_use(user, monkeypatch, mode, headings, sliders):
    monkeypatch.setitem(MODES, "new", replace(MODES[mode], name="new"))
    user.volume.hide()
    for name in (mode, "new"):
        user.document.edit_scene(mode=name)
        assert ([*shown(user, Heading)], [*shown(user, SliderRow)]) == (headings, sliders)


def test_a_slider_has_the_meaning_unit_and_range_of_its_field(user):
    user.volume.hide()
    user.document.edit_scene(mode="lit")
    row, field = shown(user, SliderRow)["Exposure"], describe(vv.Scene, "exposure")
    assert (row.tip, row.span()) == (f"{field.meaning} It is in stops.", field.usual)
    row.edit(1.5, True)
    assert user.document.scene.exposure == row.value() == 1.5


def test_each_surface_has_rows_of_its_own(user):
    user.volume.hide()
    user.document.edit_scene(mode="iso")
    user.document.edit_values(level=100)
    shown(user, ChoiceRow)["Surfaces"].choose(3)
    sliders = shown(user, SliderRow)
    assert [sliders[name].value() for name in ("Opacity", "Opacity 2", "Opacity 3")] == [0.3, 0.3, 1]
    assert 100 < sliders["Surface 2 at"].value() < (third := sliders["Surface 3 at"].value())
    sliders["Surface 2 at"].edit(50, True)
    sliders["Opacity 2"].edit(0.6, True)
    shown(user, ChoiceRow)["Colour 2"].choose((0, 0, 1))
    layer = user.document.values_layer
    assert (layer.level, layer.level_colors[1]) == ((100, 50, third), (0, 0, 1, 0.6))
    shown(user, ChoiceRow)["Surfaces"].choose(1)
    assert "Opacity 2" not in shown(user, SliderRow)


def test_the_window_of_a_radiograph_leaves_that_of_the_slices(user):
    user.volume.hide()
    user.document.edit_scene(mode="radiograph")
    user.document.edit_values(window=(0, 500), integral_window=(0, 2))
    shown(user, SliderRow)["Upper"].edit(3, True)
    assert (user.document.values_layer.window, user.document.values_layer.integral_window) == ((0, 500), (0, 3))


def test_a_crop_box_without_a_size_is_refused(user):
    user.document.edit_scene(crop=(box := vv.Box(center=(0, 0, 0), size=(9, 9, 9))))
    size, _ = box_rows(user.document, CutSettings())
    size.edit((0, 9, 9))
    assert ("longer than 0" in user.errors.pop(), user.document.scene.crop) == (True, box)
