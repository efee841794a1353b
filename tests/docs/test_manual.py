"""Every command and sample in the README and the manual, run on small stand-ins with less to render."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

import pytest
from budgets import budget
from doc_files import write_doc_files

import volview as vv
from volview.cli import main
from volview.progress import unwatched

ROOT = Path(__file__).parents[2]
LESS = {"render": "--size 32 --samples 1", "movie": "--size 32 --samples 1 --frames 2", "batch": "--size 32 --jobs 1"}
# What the samples take for granted.
GIVEN = """
import volview as vv
scene, renderer, show = vv.scene_of("scan/"), vv.Renderer(), print
layer = scene.layers[0]
"""
ONE_APPLICATION = """
from qtpy import QtCore, QtWidgets
application = QtWidgets.QApplication([])
QtWidgets.QApplication = type("Made", (QtWidgets.QApplication,), {"__new__": lambda *_: application})
QtCore.QTimer.singleShot(0, application.quit)
"""


class Block(NamedTuple):
    place: str
    text: str


def blocks(language):
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        text = page.read_text(encoding="utf-8")
        for found in re.finditer(rf"^```{language}\n(.*?)^```", text, re.M | re.S):
            yield Block(f"{page.name}:{text.count(chr(10), 0, found.start()) + 1}", found[1])


def each_of(chosen):
    return pytest.mark.parametrize("text", [pytest.param(block.text, id=block.place) for block in chosen])


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("manual")), pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(folder / "data"))
        write_doc_files()
        Path("list.csv").write_text(next(blocks("csv")).text, encoding="utf-8")
    return folder


@pytest.fixture(autouse=True)
def _among_the_stand_ins(stand_ins, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(stand_ins, tmp_path / "work", copy_function=os.link))
    monkeypatch.setenv("XDG_DATA_HOME", str(stand_ins / "data"))
    with budget(None):  # which restores it after a sample that sets it
        yield


@pytest.mark.filterwarnings("ignore::volview.errors.VolviewWarning")
@each_of(block for block in blocks("sh") if re.search("^volview", block.text, re.M) and "--scheduler" not in block.text)
def test_a_command_succeeds_and_writes_its_output(text, monkeypatch):
    """For the window, the scene that it would show is made."""
    monkeypatch.setattr("volview.ui.why_no_window", lambda: None)
    monkeypatch.setattr("volview.ui.run", lambda given, _: given and given.make_scene(given.inputs, 1, unwatched))
    monkeypatch.setattr("volview.web.server.serve", lambda *_: None)
    for program, *words in filter(None, (shlex.split(line, comments=True) for line in text.splitlines())):
        if program == "volview":
            less = LESS.get("".join(words[:1]), "") + " --size 300" * ("--mosaic" in words)  # which is of the whole
            assert main([*words, *less.split()]) == 0, words
            assert "-o" not in words or Path(words[words.index("-o") + 1]).exists()


@pytest.mark.filterwarnings("ignore:.*holds 3 volumes", "ignore:.*not a DICOM PET", "ignore:.*holds 4 volumes")
@each_of(block for block in blocks("python") if not re.search("volview.ui|SLURM", block.text))
def test_a_script_runs(text, monkeypatch):
    render, refine, save_movie = vv.Renderer.render, vv.Renderer.refine, vv.save_movie
    monkeypatch.setattr(
        vv.Renderer, "render", lambda self, scene, size=(32, 32), *_, **__: render(self, scene, size, 1)
    )
    monkeypatch.setattr(vv.Renderer, "refine", lambda *given, **named: refine(*given, **named | {"samples": 1}))
    monkeypatch.setattr(vv, "save_movie", lambda scenes, *given, **named: save_movie(scenes[:2], *given, **named))
    exec(GIVEN + text, {})


@each_of(block for block in blocks("python") if "volview.ui" in block.text)
def test_a_qt_program_runs(text, display):
    done = subprocess.run([sys.executable, "-c", ONE_APPLICATION + GIVEN + text], capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr.decode()


@each_of(blocks("json"))
def test_a_scene_file_opens(text):
    Path("scans").mkdir()
    shutil.copy("sample_data/head_pet.nii.gz", "scans/head.nii.gz")
    Path("written.json").write_text(text, encoding="utf-8")
    assert vv.load_scene("written.json").layers
