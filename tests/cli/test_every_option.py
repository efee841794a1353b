"""Each option of each command changes what the command does, or is refused. A new option must be added here."""

import argparse
from unittest import mock

import nibabel as nib
import numpy as np
import pytest
from small_scenes import ball

import volview as vv
from volview.cli import COMMANDS, main
from volview.volume.budget import memory_budget

VALUES = {
    "--select": "9", "--memory": "9MB", "--suv": "", "--shape": "4 4 4", "--dtype": "u1", "--spacing": "1 2 3",
    "--offset": "4", "--up": "y", "--json": "", "--allow-url": "http://127.0.0.1/a.zarr",
    "--output": "other.ply", "--save-scene": "a.json", "--size": "9", "--samples": "2", "--seconds": "1",
    "--noise": "0.1", "--seed": "1", "--device": "cpu", "--bits": "16", "--dpi": "300", "--sheet": "", "--columns": "1",
    "--preset": "angio", "--mode": "mip", "--frame": "1", "--level": "70", "--threshold": "5", "--window": "1 9",
    "--colormap": "hot", "--background": "red", "--view": "left", "--azimuth": "9", "--elevation": "9", "--zoom": "2",
    "--orthographic": "", "--slab": "3", "--slab-shows": "min", "--slice": "axial", "--at": "1", "--neurological": "",
    "--level-colors": "red", "--integral-window": "0 3",
    "--centerline": "0 0 0 1 1 1", "--straighten": "",
    "--overlay-select": "9", "--overlay-suv": "", "--overlay-kind": "values", "--overlay-transform": "1 0 0",
    "--overlay-preset": "angio", "--overlay-threshold": "5", "--overlay-level": "70", "--overlay-colormap": "hot",
    "--overlay-window": "1 9", "--overlay-opacity": "0.5",
    "--object-color": "red", "--object-opacity": "0.5", "--object-radius": "3", "--object-space": "LPS",
    "--kind": "labels", "--label-table": "table.txt", "--labels": "1", "--label-opacity": "0.5", "--tint": "",
    "--remove-bone": "", "--brain": "", "--bone": "", "--low": "60", "--high": "70", "--bridge": "2", "--name": "A",
    "--remove-table": "", "--mask": "labels.nii 1", "--mask-out": "labels.nii 1", "--crop": "0 9 0 9 0 9",
    "--clip": "left", "--erase": "box 0 9 0 9 0 9", "--keep": "box 0 9 0 9 0 9", "--spare-overlays": "",
    "--lights": "soft", "--occlusion": "", "--shadows": "", "--bounces": "2", "--anisotropy": "0.5", "--surface": "0.5",
    "--exposure": "1", "--tone-map": "linear", "--bloom": "0.5", "--no-denoise": "", "--annotate": "", "--title": "A",
    "--finish": "50 0.2 2", "--label-look": "1 wet", "--no-lifelike": "", "--markups": "points.fcsv",
    "--smooth": "3", "--cut-face": "open", "--slice-planes": "", "--opacity": "0.5", "--logarithmic": "",
    "--sun": "20 30", "--sky": "soft", "--aperture": "3", "--focus": "1 2 3",
    "--turntable": "90", "--keyframes": "", "--sweep": "", "--time": "", "--fly": "",
    "--frames": "3", "--fps": "3", "--jobs": "2",
    "--scheduler": "file.json", "--blocky": "", "--compare": "fusion", "--layer": "1",
    "--mosaic": "coronal", "--slices": "2", "--positions": "7 9", "--outlines": "",
    "--sphere": "8 8 8 3", "--box": "0 9 0 9 0 9", "--line": "0 0 0 9 9 9", "--peak": "", "--profile": "",
}  # fmt: skip
LINES = [
    "render scan.nii -o a.png",
    "render scan.nii scan.nii labels.nii -o a.png",
    "render scan.nii points.csv -o a.png",
    "render points.csv -o a.png",
    "movie points.csv -o a.gif --frames 2",
    "render scan.nii labels.nii -o a.png --slice coronal",
    "render scan.nii -o a.png --sheet axial left --size 64",
    "render scan.nii labels.nii labels.nii -o a.png --mosaic --size 300",
    "movie scan.nii labels.nii -o a.gif --frames 2",
    "movie scan.nii -o a.gif --frames 2 --sweep coronal",
    "mesh scan.nii -o a.stl",
    "mesh labels.nii -o a.stl",
    "measure scan.nii labels.nii",
    "measure scan.nii --line 1 2 3 9 9 9 --profile",
    "info scan.nii",
    "info points.csv",
]
# These ask for what the line gives already.
ALREADY_SO = {
    ("mesh labels.nii", "--kind"),
    ("--slice coronal", "--orthographic"),
    ("--sweep", "--orthographic"),
    ("--profile", "--profile"),
}


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values = (ball(5, 16) * 100).astype("i2") + np.random.default_rng(0).integers(1, 9, (16,) * 3, "i2")
    nib.save(nib.Nifti1Image(np.stack([values, values // 2], -1), np.eye(4)), "scan.nii")
    labels = (values > 50) * (1 + (np.arange(16) > 8)).astype("u1")
    nib.save(nib.Nifti1Image(np.stack([labels, labels[..., ::-1]], -1), np.eye(4)), "labels.nii")
    (tmp_path / "table.txt").write_text("1 Liver 1 2 3 255\n")
    (tmp_path / "points.fcsv").write_text("A,8,8,8\n")
    (tmp_path / "points.csv").write_text("x,y,z\n8,8,8\n-2,-3,-4\n")


def described(thing):
    if isinstance(thing, vv.Scene):
        return repr(thing), thing.objects, [(layer.affine.tolist(), layer.volume.about) for layer in thing.layers]
    if isinstance(thing, np.ndarray):
        return thing.shape
    if hasattr(thing, "surfaces"):
        return [(each.name, each.color, each.vertices.tobytes()) for each in thing.surfaces]
    return [described(each) for each in thing] if hasattr(thing, "fps") else repr(thing)


def outcome(words, capsys):
    """All that the command asks of the renderer and the writers, and what it prints."""
    calls = []

    def noting(result=None):
        def note(*arguments, progress=None, **keywords):
            calls.append([*map(described, arguments), keywords, memory_budget()])
            return result

        return note

    class Stand:
        pixels = np.zeros((1, 1, 4), np.uint8)
        save = staticmethod(noting())

    picture = Stand()
    with (
        mock.patch("volview.Renderer.for_scene", noting(mock.Mock(render=noting(picture)))),
        mock.patch("volview.figures.sheets.write_image", noting()),
        mock.patch("volview.movies.saving.save_movie", noting()),
        mock.patch("volview.meshes.mesh.Mesh.save", noting()),
        mock.patch("volview.spreadsheets.csv_text", noting("")),
        mock.patch("volview.Scene.save", noting()),
    ):
        try:
            status = main(words)
        except SystemExit as error:
            status = error.code
    return status, calls, capsys.readouterr()


@pytest.mark.parametrize("line", LINES)
def test_no_option_is_passed_over(line, capsys):
    words, parser = line.split(), argparse.ArgumentParser(add_help=False)
    COMMANDS[words[0]].add_arguments(parser)
    flags = [max(each.option_strings, key=VALUES.__contains__, default=None) for each in parser._actions]
    plain = outcome(words, capsys)
    assert plain[0] == 0
    idle = [
        flag
        for flag in filter(None, flags)
        if outcome([*words, flag, *VALUES[flag].split()], capsys) == plain
        and not any(part in line and flag == name for part, name in ALREADY_SO)
    ]
    assert idle == (["--memory"] if words[0] == "info" else [])  # which a scan this small fits
