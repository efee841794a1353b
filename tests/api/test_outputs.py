"""No output replaces what it was made from, and a scene replaces only a scene."""

import os
import pickle
import sys

import numpy as np
import pytest
import tifffile
from PIL import Image
from small_scenes import ball

import volview as vv
from volview.cli import main

BALL = (ball() * 255).astype("u1")


@pytest.fixture
def slices(tmp_path):
    for number, plane in enumerate(BALL):
        Image.fromarray(plane).save(tmp_path / f"s_{number:04}.png")
    return tmp_path


def contents(folder):
    return {file: file.read_bytes() for file in folder.iterdir()}


def test_no_picture_sheet_or_movie_replaces_a_slice(renderer, slices):
    scene, plain, before = vv.scene_of(slices), vv.scene_of(BALL), contents(slices)
    masked = plain.with_layer(masks=[vv.Mask(volume=scene.layers[0].volume)])
    saves = [
        lambda: renderer.render(masked, (8, 8)).save(slices / "s_0003.png"),
        lambda: pickle.loads(pickle.dumps(renderer.render(scene, (8, 8)))).save(slices / "s_0003.png"),
        lambda: vv.render_sheet(renderer, plain, ["left", scene], (64, 64)).save(slices / "s_0003.png"),
        lambda: vv.save_movie([plain, scene], slices / "s.png", (8, 8)),
        lambda: vv.save_movie(vv.keyframes([plain, scene, plain], 5)[1:], slices / "s.png", (8, 8)),
    ]
    for save in saves:
        with pytest.raises(vv.VolviewError, match="is the input"):
            save()
    assert contents(slices) == before


@pytest.mark.parametrize("link", [os.link] if sys.platform == "win32" else [os.link, os.symlink])
def test_another_name_for_the_scan_is_refused_too(tmp_path, link):
    tifffile.imwrite(tmp_path / "a.tif", BALL)
    link(tmp_path / "a.tif", tmp_path / "b.stl")
    with pytest.raises(vv.VolviewError, match="is the input"):
        vv.mesh_of(vv.scene_of(tmp_path / "a.tif").layers[0]).save(tmp_path / "b.stl")


@pytest.mark.parametrize("text", ['{"RepetitionTime": 2}', '{"version": 1, "format": "volview-preset"}', "[1]", "{"])
def test_a_scene_replaces_only_a_scene(tmp_path, text):
    path, scene = tmp_path / "a.json", vv.scene_of(BALL)
    path.write_text(text)
    with pytest.raises(vv.VolviewError, match="not a volview scene"):
        scene.save(path)
    assert contents(tmp_path) == {path: text.encode()}
    path.unlink()
    scene.save(path)
    scene.replace(mode="mip").save(path)
    assert vv.load_scene(path).mode == "mip"


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such permissions")
def test_frames_of_a_movie_keep_their_permissions(tmp_path):
    files = vv.save_movie([vv.scene_of(BALL)] * 2, tmp_path / "a.png", (8, 8))
    for file in files:
        file.chmod(0o640)
    vv.save_movie([vv.scene_of(BALL)] * 2, tmp_path / "a.png", (8, 8))
    assert {file: file.stat().st_mode & 0o777 for file in tmp_path.iterdir()} == dict.fromkeys(files, 0o640)


@pytest.mark.skipif(sys.platform != "linux", reason="names are text elsewhere")
def test_a_scene_finds_a_scan_whose_name_is_not_utf_8(tmp_path):
    np.save(path := tmp_path / os.fsdecode(b"M\xfcller.npy"), BALL)
    vv.scene_of(path).save(tmp_path / "a.json")
    assert vv.load_scene(tmp_path / "a.json").layers[0].volume.origin.path == path


def test_a_built_in_preset_is_no_input_so_a_picture_can_be_made_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("scan.npy", np.indices((8, 8, 8)).sum(axis=0))
    (tmp_path / "mr").mkdir()
    for output in ("a.png", "mr/a.png"):
        (tmp_path / output).write_bytes(b"old")
        assert not main(["render", "scan.npy", "--preset", "mr", "--size", "8", "-o", output])
        assert (tmp_path / output).read_bytes().startswith(b"\x89PNG")
