from dataclasses import replace

import pytest

import volview as vv
from volview.interaction.forms.cut import box_rows
from volview.interaction.forms.look import look_rows
from volview.interaction.forms.rows import Heading, SliderRow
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
        ("iso", ["Values", "Light", "Material", "Picture"], ["Surface at", *BLINN_PHONG]),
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


def test_a_crop_box_without_a_size_is_refused(user):
    user.document.edit_scene(crop=(box := vv.Box(center=(0, 0, 0), size=(9, 9, 9))))
    size, _ = box_rows(user.document, CutSettings())
    size.edit((0, 9, 9))
    assert ("longer than 0" in user.errors.pop(), user.document.scene.crop) == (True, box)
