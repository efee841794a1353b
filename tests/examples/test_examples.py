"""The scripts in `examples/`, on the samples."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import volview as vv

EXAMPLES = Path(__file__).parents[2] / "examples"


def is_bone(red, green, blue):
    return (red > 100) & (red > green) & (green > blue) & (blue > 0.5 * red)


def is_red(red, green, blue):
    return red > 1.8 * np.maximum(green, blue) + 20


def is_blue(red, green, blue):
    return (blue > 1.8 * red + 20) & (blue > green)


# For each thing that a picture should show, the colours that nothing else in it has.
TELLTALES = {
    "pet_on_ct": [is_bone, lambda red, green, blue: (red > 2 * blue) & (red > 150)],
    "tumour_in_head": [is_bone, lambda red, green, blue: green > 1.5 * red + 20],
    "labels_in_cinematic": [is_bone, lambda red, green, blue: red > 1.8 * green + 20],
    "map_with_tracts": [
        lambda red, green, blue: red > 2 * blue + 40,  # the positive spot
        lambda red, green, blue: (blue > 100) & (green > 2.5 * red),  # the tracts
        lambda red, green, blue: (red > 40) & (abs(blue - red) < 25),  # the glass
    ],
    "channels_with_labels": [
        lambda red, green, blue: (green > red + 60) & (blue > red + 60),
        lambda red, green, blue: (red > green + 40) & (blue > green + 40),
    ],
    "field_with_surfaces": [
        is_red,
        is_blue,
        lambda red, green, blue: (red > green + 40) & (green > 130),  # the outer surface over white
        lambda red, green, blue: (blue > red + 40) & (red > 110),
    ],
    "matplotlib_figure": [
        is_bone,
        lambda red, green, blue: green > 1.5 * red + 20,
        lambda red, green, blue: red > 2 * blue,
    ],
    "compare_segmentations": [
        lambda red, green, blue: blue > red + 80,  # the truth's outline
        lambda red, green, blue: red > blue + 120,
    ],
}
SCRIPTS = pytest.mark.parametrize("script", sorted(EXAMPLES.glob("*.py")), ids=lambda script: script.stem)


@SCRIPTS
def test_an_example_shows_all_its_parts(script, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.argv", [script.name, str(tmp_path / "out.png")])
    runpy.run_path(str(script))
    red, green, blue, _ = np.moveaxis(np.asarray(Image.open(tmp_path / "out.png"), int), 2, 0)
    least = 0.0004 if script.stem == "compare_segmentations" else 0.002  # outlines are thin
    shares = [telltale(red, green, blue).mean() for telltale in TELLTALES[script.stem]]
    assert min(shares) > least, shares


@SCRIPTS
def test_an_example_uses_only_public_names(script):
    text = script.read_text()
    assert re.findall(r".*\bvolview\b.*", text) == ["import volview as vv"]
    assert set(re.findall(r"\bvv\.(\w+)", text)) <= set(vv.__all__)
