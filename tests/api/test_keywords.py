"""The one-liners take what the commands do, and make the same of it."""

# ruff: noqa: C408

import argparse
import inspect
import re

import nibabel as nib
import numpy as np
import pytest
from small_scenes import ball

import volview as vv
from volview.cli import COMMANDS
from volview.cli.scene_options import add_scene_options, scene_from
from volview.io.opening import READING
from volview.progress import unwatched

FIELDS = {*vv.Scene.model_fields, *vv.Layer.model_fields, *vv.LabelLayer.model_fields, *READING} - {"volume"}
INPUTS = ["scan.nii", "scan.nii", "labels.nii"]
SHIFT = np.array([[1, 0, 0, 1], [0, 1, 0, 2], [0, 0, 1, 3], [0, 0, 0, 1]])
SAME = {
    "--azimuth 30 --elevation -9 --zoom 2 --orthographic": dict(azimuth=30, elevation=-9, zoom=2, orthographic=True),
    "--slice axial --at 5 --neurological --slab 3": dict(slice="axial", at=5, neurological=True, slab=3),
    "--slab 3 --background white --title A": dict(slab=3, background="white", title="A"),
    "--annotate --slice-planes": dict(annotate=True, slice_planes=True),
    "--annotate color-bar --slice-planes 1 2 3": dict(annotate="color_bar", slice_planes=np.array([1, 2, 3])),
    "--annotate none --sun 20 30 --sky soft": dict(annotate=False, sun=(20, 30), sky="soft"),
    "--crop 0 9 0 9 0 9 --clip left": dict(crop=np.array([[0, 9]] * 3), clip="left"),
    "--clip left 3 --finish 50 0.2 2": dict(clip=("left", 3), finish=(50, 0.2, 2)),
    "--clip left --clip superior 4 --spare-overlays": dict(clip=["left", ("superior", 4)], spare_overlays=True),
    "--erase box 0 9 0 9 0 9 --mask labels.nii 1": dict(erase=("box", 0, 9, 0, 9, 0, 9), mask=("labels.nii", 1)),
    "--mask-out labels.nii --mask-out scan.nii": dict(mask_out=["labels.nii", "scan.nii"]),
    "--overlay-window 1 9 --overlay-colormap hot": dict(overlay_window=(1, 9), overlay_colormap="hot"),
    "--overlay-transform 1 2 3": dict(overlay_transform=SHIFT),
    "--overlay-transform 1 2 3 --overlay-transform 0 0 1": dict(overlay_transform=[SHIFT, (0, 0, 1)]),
    "--labels 1 --label-opacity 0.5 --tint": dict(labels=1, label_opacity=0.5, tint=True),
    "--labels 1 2 --label-look 1 red --label-look 2 wet": dict(labels=[1, 2], label_look={1: (1, 0, 0), 2: "wet"}),
    "--markups points.fcsv": dict(markups="points.fcsv"),
}


@pytest.fixture
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values = (ball(5, 16) * 100).astype("i2") + np.random.default_rng(0).integers(1, 9, (16,) * 3, "i2")
    nib.save(nib.Nifti1Image(values, np.eye(4)), "scan.nii")
    nib.save(nib.Nifti1Image((values > 50) * (1 + (np.arange(16) > 8)).astype("u1"), np.eye(4)), "labels.nii")
    (tmp_path / "points.fcsv").write_text("A,8,8,8\n")


@pytest.mark.parametrize(("command", "function"), [("render", vv.render), ("view", vv.view)])
def test_no_option_lacks_its_keyword(command, function):
    COMMANDS[command].add_arguments(parser := argparse.ArgumentParser(add_help=False))
    of_files = {"input", "inputs", "sample", "output", "save_scene", "bits", "dpi"}
    of_files |= {"web", "port"}  # a script has the notebook's view instead
    assert {each.dest for each in parser._actions} - of_files - {*inspect.signature(function).parameters} == set()


def test_every_field_is_typed_and_every_other_keyword_described():
    assert FIELDS - {*vv.SceneOptions.__annotations__} == set()
    text = vv.SceneOptions.__doc__ + vv.PictureOptions.__doc__ + vv.SheetOptions.__doc__
    described = ", ".join(re.findall(r"^ +([\w, ]+): ", text, re.M)).split(", ")
    assert {*vv.SheetOptions.__annotations__} - FIELDS - {*described} == set()


@pytest.mark.usefixtures("_files")
@pytest.mark.parametrize("line", SAME)
def test_keywords_make_the_commands_scene(line):
    add_scene_options(parser := argparse.ArgumentParser())
    theirs, ours = scene_from(INPUTS, parser.parse_args(line.split()), 1, unwatched), vv.scene_of(INPUTS, **SAME[line])
    assert repr(ours) == repr(theirs) != repr(vv.scene_of(INPUTS))


def test_parts_of_a_scene_are_taken_as_they_are():
    plane, box = vv.Plane(point=(1, 2, 3), normal=(0, 0, 1)), vv.Box(center=(4, 4, 4), size=(3, 3, 3))
    scene = vv.scene_of(ball(), clip=[plane], crop=box, slice_planes=plane, mode="slice", slab=2)
    assert (scene.clip, scene.crop, scene.slice_planes, scene.slab) == ((plane,), box, (plane,), 2)
    assert vv.scene_of(scene, clip=[], crop=None) == scene.replace(clip=(), crop=None)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"treshold": 3}, "did you mean threshold"),
        ({"cmap": "hot"}, "did you mean colormap"),
        ({"slab_shows": "min"}, "^slab_shows needs slab$"),
        ({"azimuth": "left"}, "azimuth must be a number"),
        ({"annotate": "colorbar"}, "did you mean color-bar"),
        ({"crop": (1, 2)}, "crop takes six numbers"),
        ({"zoom": 0}, "zoom"),
        ({"slab": -1}, "slab"),
        ({"slice": "top", "at": 1}, "axial"),
        ({"background": "whit"}, "background.*not a colour"),
    ],
)
def test_a_wrong_keyword_is_named(keywords, message):
    with pytest.raises(vv.VolviewError, match=message):
        vv.render(ball(), **keywords)


def test_one_number_is_a_square_and_a_sheet_is_a_figure():
    assert vv.render(ball(), slice="axial", size=24).size == (24, 24)
    assert isinstance(vv.render(ball(), sheet=["axial", "coronal"], size=32), vv.Figure)
