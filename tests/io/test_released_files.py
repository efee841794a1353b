"""Files of format version 1, as volview 0.1.0 and 0.2.0 saved them. They are frozen: never save them again."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import volview as vv
from volview.opencl import device
from volview.scene.preset_files.saved import presets_folder
from volview.volume.about import Label

FOLDER = Path(__file__).parents[1] / "scene" / "version_1"
INDEX = np.indices((6, 5, 4))
RAMP = 100 * INDEX[0] + 10 * INDEX[1] + INDEX[2]
AFFINE = [[2, 0, 0, -5], [0, 0, -3, 7], [0, 1.5, 0, 11], [0, 0, 0, 1]]


def stated(name, *left_out):
    fields = json.loads((FOLDER / name).read_bytes())
    return {key: value for key, value in fields.items() if key not in left_out}


def assert_holds(part, fields, place=""):
    """Each value of the file is in the field of its name. The volumes have their own tests."""
    if isinstance(fields, dict) and isinstance(part, tuple):  # of labels
        assert_holds(part, [[int(label), value] for label, value in fields.items()], place)
    elif isinstance(fields, dict):
        for name in fields.keys() - {"volume"}:
            assert_holds(getattr(part, name), fields[name], f"{place}.{name}")
    elif isinstance(fields, list):
        for number, pair in enumerate(zip(part, fields, strict=True)):
            assert_holds(*pair, f"{place}.{number}")
    else:
        assert part == (FOLDER / fields if isinstance(part, Path) else fields), place


@pytest.mark.parametrize("name", ["layers.json", "arrays.json"])
def test_a_scene_holds_all_that_its_file_says(name):
    assert_holds(vv.load_scene(FOLDER / name), stated(name, "version", "measures"))


def test_files_are_read_with_their_options():
    nifti, labels, raw = vv.load_scene(FOLDER / "layers.json").layers
    np.testing.assert_array_equal(nifti.volume.to_numpy(nifti.frame), RAMP + 1000)
    np.testing.assert_array_equal(nifti.volume.affine, AFFINE)
    np.testing.assert_array_equal(raw.volume.to_numpy(), RAMP)
    assert raw.volume.spacing.tolist() == [1, 2, 3]
    np.testing.assert_array_equal(labels.volume.to_numpy(), INDEX[0] // 2)
    assert labels.volume.about.labels == {1: Label("Liver", (0.8, 0.4, 0.2)), 2: Label("Spleen")}
    assert nifti.masks[0].volume is labels.volume


def test_arrays_beside_a_scene_keep_their_values_places_and_facts():
    scaled, colored, series, sparse = (layer.volume for layer in vv.load_scene(FOLDER / "arrays.json").layers)
    np.testing.assert_array_equal(scaled.to_numpy(), RAMP / 2 - 100)
    np.testing.assert_array_equal(scaled.affine, AFFINE)
    assert scaled.voxels().padding == 543
    assert scaled.about == vv.About("Scaled", modality="CT", units="HU", window=(-50, 150), notes=("A note",))
    np.testing.assert_array_equal(colored.voxels().colors, np.moveaxis(INDEX, 0, -1) * [40, 50, 60])
    np.testing.assert_array_equal([series.to_numpy(frame) for frame in range(series.frames)], [RAMP / 4, -RAMP / 4])
    in_leaf, in_tile, outside = np.array([[-7, 2, 19], [3, 3, 20], [40, 0, 0]]) / 2
    assert sparse.sample([in_leaf, in_tile, outside]).tolist() == [(64 + 16 + 3) / 512, 0.75, 0]
    assert (sparse.about.kind, sparse.about.up) == ("fog", "y")


def test_a_scene_still_serves_as_a_template():
    assert_holds(vv.load_template(FOLDER / "layers.json").summary, stated("layers.json")["measures"])


@pytest.mark.parametrize(("name", "file"), [("Liver 1.5 / late", "Liver 1%2E5 %2F late"), ("Plain", "Plain")])
def test_a_saved_preset_is_found_by_its_name_and_sets_all_that_it_says(name, file, tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_, **__: tmp_path)
    shutil.copytree(FOLDER / "presets", presets_folder())
    layer = vv.Layer.from_preset(vv.Volume(RAMP), name)
    assert_holds(layer, stated(f"presets/{file}.json", "format", "version"))


def with_straight_steps(monkeypatch):
    """Return a renderer that takes the values between two samples as a straight line, as the release did."""
    expanded = device.with_includes
    monkeypatch.setattr("volview.rendering.renderer.open_device", device.Device)
    monkeypatch.setattr(
        device, "with_includes", lambda text: re.sub(r"(#define BENT_WEIGHT) \S+", r"\1 9.0f", expanded(text))
    )
    return vv.Renderer()


@pytest.mark.filterwarnings("ignore::volview.errors.VolviewWarning")
@pytest.mark.parametrize("name", sorted(path.stem for path in (FOLDER / "looks").glob("*.json")))
def test_a_scene_looks_as_the_release_drew_it_also_once_it_is_saved_again(renderer, tmp_path, monkeypatch, name):
    scene = vv.load_scene(FOLDER / "looks" / f"{name}.json")
    scene.save(tmp_path / "again.json")
    expected = np.asarray(Image.open(FOLDER / "looks" / f"{name}.png"), int)
    if name in ("imagej", "smoke"):  # a few voxels across, so the release's own sampling error shows at their edges
        assert abs(renderer.render(scene, (48, 48)).pixels - expected).mean() < 4
        renderer = with_straight_steps(monkeypatch)
    for each in (scene, vv.load_scene(tmp_path / "again.json")):
        errors = abs(renderer.render(each, (48, 48)).pixels - expected).max(axis=2)
        assert np.mean(errors > 4) < 0.01


def test_a_template_and_a_preset_keep_the_second_surface_of_a_signed_map(tmp_path):
    path = FOLDER / "looks" / "signed iso.json"
    layer = vv.load_scene(path).layers[0]
    assert vv.refitted(vv.load_template(path), [layer.volume]).layers[0].level == layer.level == (-2, 2)
    look = {name: stated("looks/signed iso.json")["layers"][0][name] for name in ("transfer", "level", "colormap")}
    (tmp_path / "a.json").write_text(json.dumps({"format": "volview-preset", "version": 1, **look}))
    assert vv.Layer.from_preset(layer.volume, tmp_path / "a.json").level == (-2, 2)
