"""Overlays, labels, cuts and meshes from the command line."""

import shlex
from pathlib import Path

import nibabel
import numpy as np
import pytest
import trimesh
from PIL import Image
from small_scenes import lumps

import volview as vv
from volview.cli import main


@pytest.fixture(autouse=True)
def _folder_with_scans(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labels = np.zeros((20, 20, 20), "u1")
    labels[2:8, 2:18, 2:18], labels[10:18, 4:14, 5:15] = 1, 7
    for name, voxels in {"scan": lumps(), "map": lumps(seed=1), "labels": labels}.items():
        nibabel.save(nibabel.Nifti1Image(voxels, np.diag([1, 1, 2, 1])), f"{name}.nii")
    Path("names.ctbl").write_text("1 wall 255 0 0 255\n7 core 0 0 255 255\n")


def scene_after(words):
    assert main(shlex.split(f"render {words} -o out.png --size 8 --save-scene out.json")) == 0
    return vv.load_scene("out.json")


def test_further_inputs_are_layers_with_their_own_options():
    scan, overlay, labels = scene_after(
        "scan.nii map.nii labels.nii --slice axial --overlay-threshold 0.4 --overlay-colormap viridis"
        " --overlay-transform 1 2 3 --label-table names.ctbl --labels core"
    ).layers
    assert (scan.threshold, scan.colormap, scan.transform) == (None, "gray", None)
    assert (overlay.threshold, overlay.colormap) == (0.4, "viridis")
    assert overlay.affine[:3, 3].tolist() == [1, 2, 3]
    assert labels.entries() == [("core", (0, 0, 1))]


def test_cuts_are_in_world_millimetres():
    scene = scene_after(
        "scan.nii --slice coronal --at 9 --crop 0 10 2 22 4 44 --clip superior 30"
        " --erase ellipsoid 0 4 0 6 0 8 --mask labels.nii 7"
    )
    assert scene.camera.target[1] == 9
    assert scene.crop == vv.Box(center=(5, 12, 24), size=(10, 20, 40))
    assert scene.clip == (vv.Plane(point=(0, 0, 30), normal=(0, 0, -1)),)
    assert scene.layers[0].cuts == (vv.Cut(shape=vv.Ellipsoid(center=(2, 3, 4), radii=(2, 3, 4))),)
    assert [(mask.labels, mask.keeps) for mask in scene.layers[0].masks] == [((7,), True)]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("render scan.nii --overlay-opacity 0.5 -o out.png", "no overlay"),
        ("render scan.nii labels.nii --labels liver -o out.png", "no label 'liver'"),
        ("render scan.nii --remove-table -o out.png", "needs a CT"),
        ("render scan.nii --crop 0 0 0 1 0 1 -o out.png", "encloses nothing"),
        ("scan.nii --slice axial", "three slices"),
        ("mesh labels.nii -o out.obj", ".stl"),
        ("mesh scan.nii --level 99 -o out.stl", "empty"),
    ],
)
def test_a_mistake_is_named_in_one_line(words, cause, capsys):
    assert main(shlex.split(words)) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not list(Path().glob("out.*"))


def test_a_blocky_label_is_its_box():
    assert main(shlex.split("mesh labels.nii --labels 7 --blocky -o core.stl")) == 0
    mesh = trimesh.load("core.stl")
    assert mesh.is_watertight
    assert mesh.volume == pytest.approx(8 * 10 * 20)
    assert mesh.bounds.tolist() == [[9.5, 3.5, 9], [17.5, 13.5, 29]]


def test_a_movie_does_not_write_over_its_own_slices(capsys):
    Path("stack").mkdir()
    for number in range(4):
        Image.new("L", (8, 8), 50 * number).save(f"stack/s_{number:04}.png")
    before = Path("stack/s_0001.png").read_bytes()
    assert main(shlex.split("movie stack -o stack/s.png --size 8 --frames 3")) == 1
    assert "is the input" in capsys.readouterr().err
    assert Path("stack/s_0001.png").read_bytes() == before
