import gzip

import nibabel
import nrrd
import numpy as np
import pytest
import SimpleITK as sitk  # noqa: N813
from scipy.spatial.transform import Rotation
from selecting_phantoms import GRIDS

import volview as vv
from volview.cli import main
from volview.volume import Label
from volview.volume.levels import scaling

SHAPE, FIRST = (20, 16, 12), (3, 4, 5)
NAME = "Läsion <1> & := 2"
MOVE = np.eye(4)
MOVE[:3] = np.c_[Rotation.from_euler("xz", (30, 70), degrees=True).as_matrix(), (5, -60, 9)]


def scan_and_labels(grid, transform=None):
    part = np.zeros((6, 5, 4), "u2")
    part[1:3, 1:4, 1], part[4, 2, 1:3] = 1, 300
    about = vv.About("Doe^Jane", "labels", labels={1: Label("liver", (0.2, 0.4, 0.6))})
    labels = vv.Volume(part, GRIDS[grid] @ scaling((1, 1, 1), FIRST), about)
    whole = np.zeros(SHAPE, "u2")
    whole[3:9, 4:9, 5:9] = part
    scan = vv.Layer(volume=vv.Volume(whole * 1.5, GRIDS[grid], vv.About("Doe^Jane")), transform=transform)
    return scan, vv.LabelLayer(volume=labels, transform=transform, names={300: NAME}, hidden=[300]), whole


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("transform", [None, MOVE], ids=["in place", "moved"])
@pytest.mark.parametrize("name", ["a.seg.nrrd", "a.nii.gz"])
def test_other_readers_place_every_voxel(tmp_path, grid, transform, name):
    scan, labels, whole = scan_and_labels(grid, transform)
    if (grid, name) == ("sheared", "a.nii.gz"):
        with pytest.warns(vv.VolviewWarning, match="sheared"):
            vv.save_labels(labels, tmp_path / name, scan)
        image = nibabel.load(tmp_path / name)
        values, affine = image.get_fdata(), image.affine
    else:
        vv.save_labels(labels, tmp_path / name, scan)
        image = sitk.ReadImage(tmp_path / name)
        origin, *ends = (np.array(image.TransformIndexToPhysicalPoint(each)) for each in np.eye(4, 3, -1, int).tolist())
        values, affine = sitk.GetArrayFromImage(image).T, np.c_[(ends - origin).T, origin] * [[-1], [-1], [1]]
    assert np.array_equal(values, whole)
    assert affine[:3] == pytest.approx(scan.affine[:3], abs=1e-4)
    again = vv.load(tmp_path / name)
    assert (again.about.kind, again.affine) == ("labels", pytest.approx(scan.affine, abs=1e-4))
    assert (again.about.labels[1], again.about.labels[300].name) == (Label("liver", (0.2, 0.4, 0.6)), NAME)
    assert again.about.labels[300].color == pytest.approx(labels.replace(hidden=()).rgba([300])[0, :3], abs=1e-5)
    content = (tmp_path / name).read_bytes()
    assert b"Doe" not in (gzip.decompress(content) if name.endswith(".gz") else content)


def test_a_segmentation_has_the_fields_that_slicer_reads(tmp_path):
    scan, labels, whole = scan_and_labels("oblique")
    vv.save_labels(labels.replace(names=()), tmp_path / "a.seg.nrrd", scan)
    values, header = nrrd.read(str(tmp_path / "a.seg.nrrd"))
    assert np.array_equal(values, whole)
    keys = "ID", "Name", "LabelValue", "Layer", "Extent"
    assert [[header[f"Segment{n}_{key}"] for key in keys] for n in (0, 1)] == [
        ["Segment_1", "liver", "1", "0", "4 5 5 7 6 6"],
        ["Segment_300", "Label 300", "300", "0", "7 7 6 6 6 7"],
    ]
    assert (header["space"], header["Segmentation_ReferenceImageExtentOffset"]) == ("left-posterior-superior", "0 0 0")


def test_coarse_labels_fill_the_voxels_of_a_finer_scan_and_loss_is_told(tmp_path):
    coarse = np.random.default_rng(0).integers(0, 4, (4, 5, 6), "u1")
    labels, path = vv.Volume(coarse, GRIDS["oblique"] @ scaling((2, 2, 1), (0.5, 0.5, 0))), tmp_path / "a.nii"
    vv.save_labels(labels, path, vv.Volume(np.zeros((8, 10, 6)), GRIDS["oblique"]))
    assert np.array_equal(vv.load(path).to_numpy(), coarse.repeat(2, 0).repeat(2, 1))
    with pytest.warns(vv.VolviewWarning, match="outside the scan"):
        vv.save_labels(labels, path, vv.Volume(np.zeros((4, 10, 6)), GRIDS["oblique"]))


def test_bad_requests_are_refused_and_write_nothing(tmp_path):
    scan, labels, _ = scan_and_labels("plain")
    vv.save_labels(labels, own := tmp_path / "own.nii")
    for given, path, like, message in [
        (labels, "a.png", None, "none of these"),
        (scan, "a.nii", None, "only labels"),
        (vv.Volume(np.full((2, 2, 2), -3)), "a.nii", None, "only labels from 0"),
        (vv.Volume(np.arange(8).reshape(2, 2, 2) / 3), "a.nii", None, "whole"),
        (labels, "a.nii", scan.replace(transform=MOVE), "outside the scan"),
        (labels, "own.nii", vv.load(own), "is the input"),
    ]:
        with pytest.raises(vv.VolviewError, match=message):
            vv.save_labels(given, tmp_path / path, like)
    assert [*tmp_path.glob("*.*")] == [own]


def test_the_command_grows_thresholds_and_converts(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    scan, labels, whole = scan_and_labels("oblique")
    nibabel.save(nibabel.Nifti1Image(scan.volume.to_numpy(), scan.affine), "scan.nii")
    vv.Scene(layers=[scan, labels]).save("scene.json")
    seed = " ".join(f"{each:.2f}" for each in (scan.affine @ (4, 6, 6, 1))[:3])
    for words, expected, name in [
        (f"scan.nii --seed {seed} --low 1 --bridge 0 --name A", whole == 1, "A"),
        ("scan.nii --low 1", whole > 0, "Threshold"),
        ("scene.json", whole, "liver"),
    ]:
        assert main(["select", *words.split(), "-o", "a.seg.nrrd"]) == 0
        saved = vv.load("a.seg.nrrd")
        assert (np.array_equal(saved.to_numpy(), expected), saved.about.labels[1].name) == (True, name)
    for words, message in [
        ("--low 1 -o scan.nii", "is the input"),
        ("--low 1 --bridge 2 -o b.nii", "--bridge needs --seed"),
        ("--bone --low 1 -o b.nii", "do not apply"),
        ("--seed 900 0 0 -o b.nii", "outside the scan"),
    ]:
        assert main(["select", "scan.nii", *words.split()]) == 1
        assert message in capsys.readouterr().err
