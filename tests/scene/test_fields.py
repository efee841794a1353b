"""Every field of a public part describes itself, and `help` shows the descriptions."""

import pydoc
import subprocess
import sys

import pytest

import volview as vv
from volview.scene.field_help import field_texts
from volview.scene.fields import describe
from volview.scene.model import Part

PARTS = [each for name in vv.__all__ if isinstance(each := getattr(vv, name), type) and issubclass(each, Part)]


def test_the_public_parts_are_found():
    assert {vv.Scene, vv.Camera, vv.Mask, vv.Annotations} <= {*PARTS}


@pytest.mark.parametrize("part", PARTS)
def test_no_field_lacks_a_description(part):
    meanings = {name: describe(part, name).meaning for name in part.model_fields}
    assert not [name for name, meaning in meanings.items() if not (meaning[:1].isupper() and meaning.endswith("."))]


@pytest.mark.parametrize("part", PARTS)
def test_help_shows_every_field(part):
    shown = " ".join(pydoc.plain(pydoc.render_doc(part)).replace("|", " ").split())
    for each in field_texts(part):
        assert f"{each.name}: {each.meaning} Accepts: {each.accepts}." in shown


def test_help_has_the_unit_the_range_the_default_and_the_modes():
    facts = "Accepts: number from -40 to 40. Unit: stops. Default: 0. Modes: lit, cinematic."
    assert facts in vv.Scene.__doc__


@pytest.mark.parametrize(
    ("part", "name", "accepts"),
    [
        (vv.Camera, "height", "number above 0"),
        (vv.Mask, "frame", "integer from 0 up"),
        (vv.Scene, "tone_map", "one of filmic, linear"),
        (vv.Scene, "layers", "list of up to 8, each `Layer` or `LabelLayer`"),
        (vv.Layer, "threshold", "number or (2 x number)"),
        (vv.TransferFunction, "points", "list of 1 to 65536, each (number, 4 x number from 0 to 1)"),
    ],
)
def test_what_a_field_accepts_follows_from_its_type(part, name, accepts):
    assert {each.name: each.accepts for each in field_texts(part)}[name] == accepts


def test_a_first_scene_makes_no_help_text():
    script = "import sys, numpy, volview; volview.scene_of(numpy.ones((4, 4, 4))); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "volview.scene.fields" in modules
    assert "volview.scene.field_help" not in modules


def test_pydantic_has_the_description_of_every_public_field():
    parts = [each for name in vv.__all__ if hasattr(each := getattr(vv, name), "model_fields")]
    assert [(part, name) for part in parts for name, field in part.model_fields.items() if not field.description] == []
    assert vv.Layer.model_fields["visible"].description == "Whether the layer is drawn."
