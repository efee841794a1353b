"""The tables of `volview measure`."""

import csv
from pathlib import Path

import dicom_files
import nibabel
import numpy as np
import pytest

import volview as vv
from volview.cli import main

VALUES = np.indices((10, 10, 10))[0][..., None] * np.array([-1.5, 3], "f4")
AFFINE = np.diag([2.0, 2, 2, 1])


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scan = nibabel.Nifti1Image(VALUES, AFFINE)
    scan.header.set_xyzt_units("mm", "sec")
    scan.header["pixdim"][4] = 2.5
    scan.to_filename("scan.nii")
    labels = np.zeros((20, 20, 20), "u1")
    labels[3:7, 3:7, 3:7], labels[11:14, 3:7, 3:7] = 1, 2
    nibabel.Nifti1Image(labels, np.eye(4)).to_filename("labels.nii")


def table(line, capsys):
    assert main(["measure", *line.split()]) == 0
    return list(csv.DictReader(capsys.readouterr().out.splitlines()))


def column(rows, name):
    return [float(row[name]) if row[name] else None for row in rows]


def test_labels_keep_their_own_volume_in_each_frame_of_a_scan_on_another_grid(capsys):
    rows = table("scan.nii labels.nii", capsys)
    assert column(rows, "time (s)") == [0, 0, 2.5, 2.5]
    assert column(rows, "volume (mm3)") == [64, 48] * 2 == column(table("labels.nii", capsys), "volume (mm3)") * 2
    assert (column(rows, "count"), column(rows, "mean")) == ([8, 4] * 2, [-3.75, -9, 7.5, 18])
    assert column(table("scan.nii labels.nii --labels 2 --frame 1", capsys), "mean") == [18]


def test_a_scenes_markups_and_those_of_options_and_files(capsys):
    markups = [
        vv.Ruler(points=[(0, 0, 0), (3, 4, 0)], name="=1+1"),
        vv.Angle(points=[(1, 0, 0), (0, 0, 0), (0, 1, 0)]),
        vv.Note(points=[(0, 0, 0)], name="A note"),
        vv.Circle(center=(8, 8, 8), radius=2),
        vv.Sphere(center=(90, 0, 0), radius=2, name="Far"),
    ]
    vv.scene_of("scan.nii").replace(markups=markups).save("scene.json")
    vv.save_markups([vv.Landmark(points=[(6, 0, 0)], name="Tip")], "tip.mrk.json")
    line = "measure scene.json --frame 0 --markups tip.mrk.json --sphere 4 4 4 2 --box 1 5 1 3 1 3 -o a.csv"
    assert main(line.split()) == 0
    assert "Far: the region lies outside scan" in capsys.readouterr().err
    rows = list(csv.DictReader(Path("a.csv").read_text(encoding="utf-8").splitlines()))
    assert [row["name"] for row in rows] == ["'=1+1", "Angle 2", "Circle 4", "Far", "Tip", "Sphere 7", "Box 1"]
    assert (rows[0]["length (mm)"], rows[1]["angle (degrees)"], rows[3]["note"][:6]) == ("5", "90", "the re")
    assert (column(rows, "area (mm2)")[2], column(rows, "volume (mm3)")[2]) == (pytest.approx(4 * np.pi), None)
    assert column(rows, "count")[2:] == [5, 0, 1, 7, 2]
    assert column(rows, "mean")[2:] == [-6, None, -4.5, -3, -2.25]


def test_a_profile_in_each_frame(capsys):
    rows = table("scan.nii --line 2 2 2 6 2 2 --profile", capsys)
    assert column(rows, "distance (mm)") == [0, 1, 2, 3, 4] * 2
    assert column(rows, "value") == [-1.5, -2.25, -3, -3.75, -4.5, 3, 4.5, 6, 7.5, 9]


def test_pet_gives_suv_and_its_peak_but_not_its_patient(capsys):
    tags = {"PatientName": "Doe^Jane", "PatientID": "ID4711", "SeriesDescription": "Doe FDG"}
    dicom_files.save(Path("Doe_Jane"), dicom_files.pet_slices(np.full((6, 5, 4), 10000, "i2"), **tags))
    (row,) = table("Doe_Jane --suv --sphere 0 0 0 9999", capsys)
    assert (float(row["max"]), float(row["peak"]), row["units"]) == (pytest.approx(2), pytest.approx(2), "SUV")
    assert not any(word in str(row) for word in ("Doe", "Jane", "4711"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("scan.nii", "nothing to measure"),
        ("scan.nii --sphere 90 0 0 2", "Sphere 1: the region lies outside scan"),
        ("scan.nii --sphere 0 0 0 -2", "radius"),
        ("labels.nii --sphere 4 4 4 2", "--sphere needs a scan"),
        ("scan.nii labels.nii -o a.xlsx", "written as .csv"),
        ("scan.nii labels.nii --frame 2", "no frame 2"),
        ("scan.nii labels.nii --label-table names.csv -o names.csv", "is the input"),
    ],
)
def test_a_refusal_names_its_cause(line, cause, capsys):
    Path("names.csv").write_text("index,name\n1,liver\n")
    assert main(["measure", *line.split()]) == 1
    assert cause in capsys.readouterr().err


def test_a_table_says_that_cut_labels_are_measured_whole(capsys):
    vv.scene_of("labels.nii", cuts=[vv.Cut(shape=vv.Box(center=(3, 3, 3), size=(4, 4, 4)))]).save("cut.json")
    rows = table("cut.json", capsys)
    assert column(rows, "volume (mm3)") == [64, 48]
    assert "measured whole" in rows[0]["note"]
