"""Batches that compare predictions with the truth, run in this process and without rendering."""

import csv
import shlex
from pathlib import Path

import nibabel
import numpy as np
import pytest
from batch_tasks import report_in, write_ball

from volview.batch import drawing, run
from volview.cli import main
from volview.figures.sheets import Figure

BOTH = "images --truth truth --prediction predicted"


def write_labels(path, boxes, spacing=1.0, dtype="u1"):
    """Write labels that fill ranges of x, and y and z from 3.5 to 11.5 mm, on a grid that fills the ball's box."""
    x, y, z = np.indices((round(16 / spacing),) * 3) * spacing + (spacing - 1) / 2
    labels = sum(label * (low < x) * (x < high) for label, (low, high) in boxes.items()) * (abs(y - 7.5) < 4)
    affine = nibabel.affines.from_matvec(np.eye(3) * spacing, [(spacing - 1) / 2] * 3)
    Path(path).parent.mkdir(exist_ok=True)
    nibabel.save(nibabel.Nifti1Image((labels * (abs(z - 7.5) < 4)).astype(dtype), affine), path)


@pytest.fixture
def batch(tmp_path, monkeypatch):
    """Return a function that runs a batch, and returns the scenes that it drew."""
    monkeypatch.chdir(tmp_path)
    for name in "ab":
        write_ball(f"images/{name}_0000.nii")
        write_labels(f"truth/{name}.nii", {1: (1.5, 7.5), 2: (7.5, 11.5)})
    write_labels("predicted/a.nii", {1: (3.5, 9.5), 3: (11.5, 13.5)}, spacing=2, dtype="f4")
    write_labels("predicted/b.nii", {})
    scenes = []

    def render_sheet(renderer, scene, *layout):
        scenes.append(scene)
        return Figure(np.zeros((4, 4, 4), np.uint8))

    def run_tasks(function, items, **workers):
        yield from enumerate(function(None, item) for item in items)

    def drawn(words, status=0):
        scenes.clear()
        assert main(["batch", "-o", "qc", *shlex.split(words)]) == status
        return scenes

    monkeypatch.setattr(drawing, "render_sheet", render_sheet)
    monkeypatch.setattr(run, "run_tasks", run_tasks)
    return drawn


def labels_in_report():
    with Path("qc/report-labels.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def numbers(row, *names):
    return [float(row[name]) for name in names]


def test_dice_and_volumes_are_reported_for_each_label_across_grids(batch):
    Path("names.txt").write_text("1 Liver 1 2 3 255\n2 =Spleen 1 2 3 255\n")
    batch(f"{BOTH} --label-table names.txt")
    row, columns = report_in("qc")[0], ("dice", "truth_volume", "prediction_volume")
    assert numbers(row, *columns, "mean_dice") == pytest.approx([2 * 6 / 18, 640, 512, 2 / 9])
    assert (row["volume_unit"], row["empty"]) == ("mm3", "")
    labels = labels_in_report()[:3]
    assert [(each["label"], each["name"]) for each in labels] == [("1", "Liver"), ("2", "'=Spleen"), ("3", "Label 3")]
    expected = [[2 / 3, 384, 384], [0, 256, 0], [0, 0, 128]]
    np.testing.assert_allclose([numbers(each, *columns) for each in labels], expected)


def test_truth_and_prediction_get_different_outlines_over_another_overlay(batch):
    _, other, truth, prediction = batch(f"{BOTH} --overlays truth")[0].layers
    assert other.opacity > truth.opacity == prediction.opacity == 0
    assert truth.outline > prediction.outline > 0
    (first,), (second,) = {*truth.entries()}, {*prediction.entries()}
    assert (first[0], second[0]) == ("Truth", "Prediction")
    assert first[1] != second[1]


def test_an_empty_overlay_is_flagged(batch):
    batch(f"{BOTH} --overlays predicted --labels 1")
    row = report_in("qc")[1]
    assert (row["status"], row["empty"], row["dice"]) == ("ok", "overlay prediction", "0")
    assert "the prediction is empty" in row["warnings"]


def test_two_empty_maps_have_no_dice(batch):
    write_labels("truth/b.nii", {})
    batch(BOTH)
    assert [report_in("qc")[1][name] for name in ("empty", "dice", "truth_volume")] == ["truth prediction", "", "0"]


def test_dice_follows_an_overlays_transform(batch):
    batch(f"{BOTH} --overlay-transform 0 0 0 --overlay-transform -2 0 0")
    assert labels_in_report()[0]["dice"] == "1"


def test_probabilities_are_not_taken_for_labels(batch):
    write_labels("predicted/a.nii", {0.7: (3.5, 9.5)}, dtype="f4")
    batch(BOTH, status=1)
    assert "holds values, such as probabilities" in report_in("qc")[0]["error"]


def test_resuming_redraws_only_the_scan_whose_overlay_changed_came_or_went(batch, capsys):
    assert len(batch(BOTH)) == 2
    before = report_in("qc"), labels_in_report()
    assert not batch(BOTH)
    assert (report_in("qc"), labels_in_report()) == before
    write_labels("predicted/b.nii", {1: (1.5, 7.5), 2: (7.5, 11.5)})
    assert len(batch(BOTH)) == 1
    assert report_in("qc")[1]["dice"] == "1"

    Path("predicted/b.nii").rename("predicted/c.nii")
    assert len(batch(BOTH)) == 1
    _, lacking, left = report_in("qc")
    assert (lacking["dice"], lacking["warnings"]) == ("", "it has no prediction, as none has its name")
    assert (left["title"], left["status"]) == ("c.nii", "skipped")
    assert "no prediction was paired with images/b_0000.nii" in capsys.readouterr().err
    Path("predicted/c.nii").rename("predicted/b.nii")
    assert len(batch(BOTH)) == 1
    assert len([*Path("qc/sheets").iterdir()]) == 2
    batch("images")
    assert not Path("qc/report-labels.csv").exists()


def test_further_columns_reach_the_report_and_change_it_without_a_new_sheet(batch):
    text = "scan,truth,prediction,ID,z,status,=note\nimages/a_0000.nii,truth/a.nii,predicted/a.nii,007,-2.50,{},@x\n"
    for status, count in (("new", 1), ("seen", 0)):
        Path("list.csv").write_text(text.format(status))
        assert len(batch("list.csv")) == count
        for row in (*report_in("qc"), *labels_in_report()):
            assert [row[name] for name in ("ID", "z", "status (list)", "'=note")] == ["007", "-2.50", status, "'@x"]
    assert report_in("qc")[0]["status"] == "ok"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (f"{BOTH} --truth predicted", "--truth takes at most 1"),
        (f"{BOTH} --label-opacity 0.5", "truth and prediction are drawn as outlines"),
        ("list.csv --truth truth", "both a list's column and"),
        ("images --truth qc/sheets", "is an input, and the batch would write there"),
    ],
)
def test_what_contradicts_itself_is_refused(batch, capsys, words, cause):
    Path("list.csv").write_text("scan,truth\nimages/a_0000.nii,truth/a.nii\n")
    batch(words, status=1)
    assert cause in capsys.readouterr().err
