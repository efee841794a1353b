"""The commands follow the declarations of the modes and the fields."""

from dataclasses import replace

import numpy as np
import pytest
from small_scenes import lumps

import volview as vv
from volview import cli
from volview.choices import ANNOTATIONS
from volview.modes import MODES


@pytest.fixture(autouse=True)
def _a_new_mode(monkeypatch, tmp_path):
    monkeypatch.setitem(MODES, "novel", replace(MODES["iso"], name="novel", default_for=()))
    monkeypatch.chdir(tmp_path)
    np.save("scan.npy", lumps())


@pytest.mark.parametrize("command", ["view", "render", "movie", "batch"])
def test_every_command_offers_a_new_mode(command, capsys):
    output = [] if command == "view" else ["-o", "out"]
    assert cli._parser().parse_args([command, "scan.npy", "--mode", "novel", *output]).mode == "novel"
    with pytest.raises(SystemExit):
        cli.main([command, "--help"])
    assert "surface in iso and novel" in " ".join(capsys.readouterr().out.split())


def test_a_new_mode_is_drawn_and_takes_the_options_that_its_declaration_implies(tmp_path, capsys):
    for mode in ("iso", "novel"):
        words = ["render", "scan.npy", "--mode", mode, "--level", "0.5", "--bounces", "3", "--size", "24"]
        assert cli.main([*words, "-o", f"{mode}.png"]) == 0
        assert (
            capsys.readouterr().err == f"volview: note: bounces has no effect in mode {mode}; it applies to cinematic\n"
        )
    assert (tmp_path / "novel.png").read_bytes() == (tmp_path / "iso.png").read_bytes()


def test_every_switch_of_the_annotations_is_offered():
    switches = {name for name, field in vv.Annotations.model_fields.items() if field.annotation is bool}
    assert {name.replace("-", "_") for name in ANNOTATIONS} == switches
