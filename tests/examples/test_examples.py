"""The scripts in `examples/`, on the samples."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

EXAMPLES = Path(__file__).parents[2] / "examples"
# What only the second layer can have put into the picture.
TELLTALES = {
    "pet_on_ct": lambda red, green, blue: (red > 2 * blue) & (red > 150),
    "tumour_in_head": lambda red, green, blue: green > 1.5 * red + 20,
    "labels_in_cinematic": lambda red, green, blue: red > 1.8 * green + 20,
}


@pytest.mark.parametrize("script", sorted(EXAMPLES.glob("*.py")), ids=lambda script: script.stem)
def test_an_example_shows_both_its_layers(script, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.argv", [script.name, str(tmp_path / "out.png")])
    runpy.run_path(str(script))
    red, green, blue, _ = np.moveaxis(np.asarray(Image.open(tmp_path / "out.png"), int), 2, 0)
    assert np.mean((red > 100) & (red > green) & (green > blue) & (blue > 0.5 * red)) > 0.01  # bone or skin
    assert TELLTALES[script.stem](red, green, blue).mean() > 0.002
