"""What `volview view` opens, for each of its options."""

import argparse
from dataclasses import replace

import dicom_files
import numpy as np
import pytest
from phantom_scan import phantom, write_scan

import volview.ui
from volview.cli import view
from volview.cli.scene_options import scene_from
from volview.errors import VolviewError
from volview.progress import unwatched
from volview.readers.loading import choose

pytestmark = pytest.mark.filterwarnings("ignore::volview.errors.VolviewWarning")

view.add_arguments(PARSER := argparse.ArgumentParser())
# These choose where the scene is shown, what draws it, how its voxels are held and whence they may come.
OPTIONS = {
    "--no-denoise" if action.dest == "denoise" else action.option_strings[0]: action
    for action in PARSER._actions
    if action.option_strings and action.dest not in ("help", "web", "port", "device", "memory", "allow_url")
}
BOUNDS = "-9 9 -9 9 -9 9"
# An option that is not here gets its last choice, or as many rising numbers as it takes.
VALUES = {
    "--preset": "ct-lung", "--colormap": "bone", "--background": "red", "--lights": "soft", "--frame": "1",
    "--select": "2", "--labels": "1", "--label-table": "names.ctbl", "--mask": "labels.nii",
    "--mask-out": "labels.nii",
    "--crop": BOUNDS, "--clip": "left", "--erase": f"box {BOUNDS}", "--keep": f"box {BOUNDS}", "--bounces": "3",
    "--transform": "1 2 3", "--shape": "4 4 2", "--dtype": "uint8", "--offset": "8", "--annotate": "legend",
    "--up": "y",
}  # fmt: skip
# The inputs, and other options, without which an option has nothing to act on.
SETTINGS = {
    "--frame": "4d.nii", "--suv": "pet", "--select": "pet", "--overlay-suv": "ct.nii pet", "--up": "block.npy",
    "--overlay-select": "pet pet", "--overlay-kind": "ct.nii ct.nii", "--spare-overlays": "ct.nii pet --clip left",
    "--tone-map": "ct.nii --mode lit", "--shape": "block.raw --shape 2 2 2 --dtype uint16",
    "--dtype": "block.raw --shape 2 2 2 --dtype uint16", "--offset": "block.raw --shape 2 2 2 --dtype uint16",
}  # fmt: skip


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    write_scan(folder / "ct.nii")
    write_scan(folder / "4d.nii", np.stack([phantom()] * 2, axis=-1))
    write_scan(folder / "labels.nii", np.digitize(phantom(), [0, 500]).astype(np.uint8))
    (folder / "names.ctbl").write_text("1 body 0 255 0 255\n2 bone 9 9 9 255\n")
    np.arange(64, dtype="u1").tofile(folder / "block.raw")
    np.save(folder / "block.npy", np.arange(125.0).reshape(5, 5, 5))
    for series, count in ((1, 6), (2, 4)):
        dicom_files.save(folder / "pet", dicom_files.pet_slices(dicom_files.noise((6, 5, count)), series=series))
    return folder


@pytest.fixture
def opened(folder, monkeypatch):
    """Gives the scene that the window gets for a command line, if its user takes the volumes that it suggests."""
    openings = []
    monkeypatch.chdir(folder)
    monkeypatch.setattr(volview.ui, "run", lambda opening, device: openings.append(opening))

    def opened(line, *, as_render_reads=True):
        view.run(PARSER.parse_args(line.split()))
        opening = replace(openings.pop(), prefers_suv=False) if as_render_reads else openings.pop()
        chosen = [choose(each.sources) if each.sources else each for each in opening.find(unwatched)]
        return opening.load(chosen, 1, unwatched)[0]

    return opened


def described(scene):
    """Volumes that were read twice are never equal, so they are replaced by what they hold."""

    def plain(part):
        if isinstance(part, volview.Volume):
            return part.about, part.affine.tolist(), part.to_numpy().tobytes()
        if isinstance(part, dict | tuple):
            return [plain(each) for each in (part.values() if isinstance(part, dict) else part)]
        return part

    return plain(scene.model_dump())


def outcome(make_scene, *arguments):
    try:
        return described(make_scene(*arguments))
    except VolviewError as refusal:
        return str(refusal)


@pytest.mark.parametrize("option", OPTIONS)
def test_an_option_changes_the_scene_as_in_render_or_is_refused(opened, option):
    action, setting = OPTIONS[option], SETTINGS.get(option, "ct.nii pet labels.nii")
    count = action.nargs if isinstance(action.nargs, int) else 1
    usual = [*action.choices][-1] if action.choices else " ".join(str(0.3 + n) for n in range(count))
    line = f"{setting} {option} {VALUES.get(option.replace('overlay-', ''), usual)}"
    if option in ("--sample", "--slice", "--at", "--neurological"):
        with pytest.raises(VolviewError, match=option):
            opened(line)
        return
    options = PARSER.parse_args(line.split())
    before = described(opened(setting))
    assert before != outcome(opened, line) == outcome(scene_from, options.inputs, options, 1, unwatched)


@pytest.mark.parametrize(
    ("line", "units"),
    [
        ("pet", "SUV"),
        ("ct.nii pet --mode mip", "SUV"),
        ("pet --window 0 900", "Bq/ml"),
        ("ct.nii pet --overlay-threshold 500", "Bq/ml"),
        ("pet --suv --window 0 5", "SUV"),
    ],
)
def test_pet_is_in_suv_unless_an_option_holds_values(opened, line, units):
    assert opened(line, as_render_reads=False).layers[-1].volume.about.units == units


def test_a_script_opens_the_window_on_pet_in_suv(folder, monkeypatch):
    scenes = []
    monkeypatch.setattr(volview.ui, "run", lambda opening, device: scenes.extend(opening.inputs))
    volview.view([phantom(), folder / "pet"])
    volview.view(folder / "pet", window=(0, 900))
    volview.view(folder / "pet", suv=False)
    assert [scene.layers[-1].volume.about.units for scene in scenes] == ["SUV", "Bq/ml", "Bq/ml"]


def test_each_input_is_read_with_its_own_options(opened):
    for line, units in (("--suv", ["SUV", "Bq/ml"]), ("--overlay-suv", ["Bq/ml", "SUV"])):
        layers = opened(f"pet pet --overlay-select 2 {line}").layers
        assert [each.volume.about.units for each in layers] == units
        assert [each.volume.shape[2] for each in layers] == [6, 4]


@pytest.mark.parametrize("line", ["--mode mip", "--suv", "ct.nii --overlay-suv", "ct.nii --overlay-select 1"])
def test_an_option_with_nothing_to_apply_to_is_refused(opened, line):
    with pytest.raises(VolviewError, match="to apply to"):
        opened(line)


def test_a_scene_file_refuses_the_options_for_reading(opened, tmp_path):
    opened("ct.nii").save(tmp_path / "scene.json")
    with pytest.raises(VolviewError, match="does not apply to a scene"):
        opened(f"{tmp_path / 'scene.json'} --suv")
