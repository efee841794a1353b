"""`volview render`."""

import gzip
import shlex
import struct
from pathlib import Path

import nibabel
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from small_scenes import lumps

import volview as vv
from volview.cli import main


@pytest.fixture(autouse=True)
def _folder_with_a_scan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nibabel.save(nibabel.Nifti1Image(lumps(), np.diag([1, 1, 2, 1])), "scan.nii")


def render(words):
    try:
        return main(["render", "-o", "out.png", "--size", "40x30", *shlex.split(words)])
    except SystemExit as stop:
        return stop.code


def rendered(words):
    assert render(words) == 0
    return np.asarray(Image.open("out.png"))


@pytest.mark.parametrize(
    ("words", "fields"),
    [
        ("", {}),
        ("--preset pet --view left", {"preset": "pet", "view": "left"}),
        ("--mode mip --window -0.5 1 --colormap inferno", {"mode": "mip", "window": (-0.5, 1), "colormap": "inferno"}),
        ("--mode iso --level 0.7 --background transparent", {"mode": "iso", "level": 0.7, "background": (0, 0, 0, 0)}),
        ("--mode lit --samples 3 --seed 5 --lights soft", {"mode": "lit", "samples": 3, "seed": 5, "lights": "soft"}),
        ("--background '#ff003366' --occlusion", {"background": (1, 0, 0.2, 0.4), "occlusion": 1}),
    ],
)
def test_the_command_and_the_function_give_one_picture(words, fields, capsys):
    picture = rendered(f"scan.nii {words}")
    assert picture[..., :3].std() > 5
    assert_array_equal(picture, vv.render("scan.nii", size=(40, 30), **fields).pixels)
    assert capsys.readouterr().err == ""


def test_a_saved_scene_gives_the_picture_again():
    picture = rendered("scan.nii --azimuth 30 --elevation 10 --zoom 1.5 --slab 8 --orthographic --save-scene s/a.json")
    assert_array_equal(rendered("s/a.json"), picture)
    scene = vv.load_scene("s/a.json")
    assert scene.camera.axes[2] == pytest.approx((-0.4924, 0.8529, 0.1736), abs=1e-4)
    assert np.linalg.norm(np.subtract(scene.clip[0].point, scene.clip[1].point)) == pytest.approx(8)


def write_bad_files():
    whole = Path("scan.nii").read_bytes()
    files = {
        "empty.nii": b"",
        "cut.nii": whole[:2000],
        "cut.nii.gz": gzip.compress(whole)[:2000],
        "text.nii": b"Dear colleague, " * 99,
        "letter.docx": b"Dear colleague, " * 99,
        "huge.nii": whole[:42] + struct.pack("<3h", 30_000, 30_000, 30_000) + whole[48:],
        "none.nii": whole[:42] + struct.pack("<3h", 5, 0, 5) + whole[48:],
        "flat.nii": whole[:296] + whole[280:296] + whole[312:],
        "list.json": b"[1, 2]",
        "binary.json": whole,
        "deep.json": b"[" * 100_000,
        "bare.json": b'{"version": 1}',
        "key.json": b'{"version": 1, "layers": [{"volume": "scan.nii", "colour": 1}]}',
        "self.json": b'{"version": 1, "layers": [{"volume": "self.json"}]}',
        "sky.hdr": b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 90 +X 90\n",
    }
    for name, content in files.items():
        Path(name).write_bytes(content)
    Path("folder").mkdir()
    return [*files][:-1]


def assert_refused(words, cause, capfd):
    Path("out.png").write_text("an earlier picture")
    before = set(Path().iterdir())
    assert render(words) in (1, 2)
    (line,) = capfd.readouterr().err.splitlines()
    assert line.startswith("volview: error: ")
    assert cause in line
    assert (set(Path().iterdir()), Path("out.png").read_bytes()) == (before, b"an earlier picture")


def test_a_bad_input_is_named_in_one_line_and_nothing_is_lost(capfd):
    for name in [*write_bad_files(), "missing.nii", "missing.json", "folder"]:
        assert_refused(name, name, capfd)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--size 0x5", "size"), ("--size 99999x99999", "size"), ("--samples -1", "samples"), ("--seconds nan", "time"),
        ("--mode best", "mode"), ("--frame 4", "frame 4"), ("--frame -1", "frame"), ("--zoom 0", "zoom"),
        ("--zoom big", "--zoom"), ("--azimuth inf", "azimuth"), ("--level nan", "level"), ("--window 2 1", "window"),
        ("--mode mip --colormap plaid", "plaid"), ("--background plaid", "plaid"), ("--lights disco", "disco"),
        ("--mode lit --lights sky.hdr", "sky.hdr"), ("--mode lit --lights gone.hdr", "gone.hdr"),
        ("--anisotropy 1", "anisotropy"), ("--device abacus", "abacus"), ("--select 7", "7"), ("-o a.doc", "a.doc"),
        ("-o a.jpg --bits 16", "16"), ("-o scan.nii/a.png", "cannot write"), ("--save-scene a.txt", ".json"),
    ],
)  # fmt: skip
def test_a_bad_option_is_named_in_one_line_and_nothing_is_lost(words, cause, capfd):
    write_bad_files()
    assert_refused(f"scan.nii {words}", cause, capfd)


@pytest.mark.parametrize(("value", "is_seen"), [(0, False), (np.nan, False), (5, True)])
def test_a_constant_volume_gives_a_picture(value, is_seen):
    np.save("constant.npy", np.full((9, 9, 9), value, "f4"))
    assert rendered("constant.npy")[15, 20, :3].any() == is_seen


@pytest.mark.parametrize("source", ["stack.tif", "stack.json"])
def test_a_picture_never_replaces_the_volume_that_it_shows(source, capfd):
    pages = [Image.fromarray(page) for page in lumps()]
    pages[0].save("stack.tif", save_all=True, append_images=pages[1:])
    Path("stack.json").write_text('{"version": 1, "layers": [{"volume": "stack.tif"}]}')
    before = Path("stack.tif").read_bytes()
    render(f"{source} -o stack.tif")
    assert Path("stack.tif").read_bytes() == before
    assert "stack.tif is the input" in capfd.readouterr().err
