"""Every option of `volview batch` changes what is drawn, or is refused."""

import argparse
import shlex
from pathlib import Path

import nibabel
import numpy as np
import pytest
from batch_tasks import report_in, write_ball
from pydantic import BaseModel

import volview as vv
from volview.batch import drawing, run
from volview.cli import batch, main
from volview.figures.sheets import Figure, panel_scenes

PARSER = argparse.ArgumentParser(add_help=False)
batch.add_arguments(PARSER)
OF_THE_RUN = ("output", "jobs", "scheduler", "device", "timeout", "memory")  # they have tests of their own
OPTIONS = {action.dest: action for action in PARSER._actions if action.option_strings and action.dest not in OF_THE_RUN}
BOX = "2 9 2 9 2 9"
# For the options that need more than their last choice, or than 0.6.
VALUES = {
    "template": "look.json", "columns": "1", "size": "40", "samples": "3", "preset": "ct-bone", "frame": "1",
    "window": "5 50", "colormap": "viridis", "background": "red", "lights": "studio", "bounces": "1", "title": "Title",
    "overlay_select": "2", "overlay_transform": "1 2 3", "overlay_preset": "ct-bone", "overlay_colormap": "viridis",
    "overlay_window": "5 50", "label_table": "table.txt", "labels": "2", "mask": "labels.nii", "mask_out": "labels.nii",
    "crop": BOX, "clip": "left", "erase": f"box {BOX}", "keep": f"box {BOX}", "select": "2", "shape": "4 4 4",
    "dtype": "uint8", "offset": "8", "spacing": "1 2 3", "annotate": "marker", "up": "y",
    "finish": "50 0.2 2", "label_look": "2 wet", "sun": "20 30", "sky": "soft", "focus": "1 2 3",
    "centerline": "6 6 6 9 9 9", "level_colors": "red", "integral_window": "0 3",
    "overlays": "more", "truth": "more", "prediction": "more", "slices": "2", "positions": "6 9", "outlines": "A B",
}  # fmt: skip
NEEDS = {"spare_overlays": "--clip left", "outlines": "--truth more"}  # what an option only modifies


def plain(value):
    """Return a scene as lists and numbers, which can be compared."""
    if isinstance(value, vv.Volume):
        return value.affine.tolist(), value.to_numpy().tobytes(), value.about
    if isinstance(value, BaseModel | tuple | list):
        return [*map(plain, value)]
    return value.tolist() if isinstance(value, np.ndarray) else value


@pytest.fixture
def drawn(tmp_path, monkeypatch, capsys):
    """Run a batch in this process, and return what it would have rendered, or else its message."""
    monkeypatch.chdir(tmp_path)
    write_ball("a.nii")
    write_ball("hot.nii", radius=3)
    nibabel.save(nibabel.Nifti1Image(np.pad(np.arange(8, dtype="u1").reshape(2, 2, 2), 7), np.eye(4)), "labels.nii")
    Path("more").mkdir()
    Path("more/a.nii").write_bytes(Path("labels.nii").read_bytes())
    Path("table.txt").write_text("".join(f"{n} part 1 2 3 255\n" for n in range(8)))
    Path("list.csv").write_text("scan,overlay\na.nii,hot.nii\na.nii,labels.nii\n")
    Path("titled.csv").write_text("scan,title,select\na.nii,Mine,1\n")
    vv.scene_of("a.nii", background=(0, 0, 1, 1)).save("look.json")
    sheets = []

    def render_sheet(renderer, scene, panels, size, *layout):
        sheets.append(plain([panel_scenes(scene, panels, size), size, layout]))
        return Figure(np.zeros((4, 4, 4), np.uint8))

    def render_mosaic(renderer, scene, *layout, neurological):
        sheets.append(plain([scene, layout, neurological]))
        return Figure(np.zeros((4, 4, 4), np.uint8))

    def run_tasks(function, items, **workers):
        yield from enumerate(function(None, item) for item in items)

    def outcome(words):
        sheets.clear()
        status = main(["batch", "-o", "qc", *shlex.split(words)])
        if status:
            return capsys.readouterr().err
        return [*sheets], [(row["output"][-3:], row["warnings"]) for row in report_in("qc")]

    monkeypatch.setattr(drawing, "render_sheet", render_sheet)
    monkeypatch.setattr(drawing, "render_mosaic", render_mosaic)
    monkeypatch.setattr(run, "run_tasks", run_tasks)
    return outcome


@pytest.mark.parametrize("name", OPTIONS)
def test_an_option_changes_the_sheets_or_is_refused(drawn, name):
    action = OPTIONS[name]
    value = VALUES.get(name) or ("" if action.nargs == 0 else [*(action.choices or ["0.6"])][-1])
    base = f"list.csv --panels scene axial {NEEDS.get(name, '')}"
    flag = action.option_strings[-1 if name == "denoise" else 0]  # which is on by default
    before, after = drawn(base), drawn(f"{base} {flag} {value}")
    assert len(before[0]) == 2
    assert after != before
    assert "unexpected" not in after


@pytest.mark.parametrize(
    "words",
    ["--mosaic coronal", "--slices 2", "--positions 6 9", "--neurological", "--slab 3", "--size 99", "--columns 1"],
)
def test_an_option_changes_the_mosaics(drawn, words):
    before, after = drawn("list.csv --mosaic"), drawn(f"list.csv --mosaic {words}")
    assert len(before[0]) == len(after[0]) == 2
    assert after != before


def test_an_overlay_of_values_can_tint_its_scan(drawn):
    Path("hot.csv").write_text("scan,overlay\na.nii,hot.nii\n")
    (plain_sheet,), (tinted,) = drawn("hot.csv")[0], drawn("hot.csv --tint")[0]
    assert tinted != plain_sheet


def test_the_same_options_give_the_same_sheets(drawn):
    """Otherwise any option would pass for one that changes them."""
    assert drawn("list.csv --mask labels.nii") == drawn("list.csv --mask labels.nii -o other")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("a.nii --panels left --azimuth 30 --view left", "--view and --azimuth can change no sheet: add scene"),
        ("a.nii --panels axial --clip left", "--clip can change no sheet: every panel is a slice"),
        ("a.nii --overlay-threshold 3", "--overlay-threshold can change no sheet: no scan has an overlay"),
        ("a.nii --label-opacity 0.5", "--label-opacity can change no sheet: no scan has the labels"),
        ("titled.csv --title Other", "--title can change no sheet"),
        ("titled.csv --select 2", "--select can change no sheet"),
        ("list.csv --template look.json --overlay-kind labels", "--overlay-kind can change no sheet"),
        ("list.csv --overlay-select 1 --overlay-select 2", "give --overlay-select once"),
        ("a.nii --mosaic --panels left", "--panels can change no sheet: a mosaic"),
        ("a.nii --mosaic --lights soft", "--lights can change no sheet: every panel is a slice"),
        ("a.nii --slices 3", "--slices needs --mosaic"),
        ("list.csv --outlines", "--outlines can change no sheet"),
        ("a.nii --offset 8", "need both --shape and --dtype"),
        ("a.nii --spacing 0 1 1", "three positive lengths"),
    ],
)
def test_an_option_with_nothing_to_apply_to_is_refused_each_time(drawn, words, cause):
    assert cause in drawn(words)
    assert cause in drawn(words)


def test_a_lists_column_cannot_stand_for_an_option(drawn):
    Path("more.csv").write_text("scan,run,preset\na.nii,1,ct-bone\n")
    assert "the column 'preset' cannot set --preset" in drawn("more.csv")


def test_an_overlay_in_a_list_may_be_an_object(drawn):
    Path("points.csv").write_text("x,y,z\n8.25,8.5,8.75\n")
    Path("objects.csv").write_text("scan,overlay,overlay 2\na.nii,points.csv,labels.nii\nhot.nii,,\n")
    for words in ("", "--template look.json"):
        sheets, rows = drawn(f"objects.csv --panels axial --object-radius 4.125 {words}")
        assert ["[[8.25, 8.5, 8.75]]], ['radius', 4.125]" in repr(each) for each in sheets] == [True, False]
        assert rows == [("png", "")] * 2
