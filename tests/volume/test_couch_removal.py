"""Telling a patient from the table."""

import json

import nibabel
import numpy as np
import pytest

import volview as vv
from volview.cli import main
from volview.fitting.masking import table_removal
from volview.volume.couch_removal import patient_mask
from volview.volume.subject import is_head
from volview.volume.table_profile import table_mask

SPACING = np.array([2.0, 2.0, 4.0])
X, Y, Z = (np.indices((160, 128, 40)) - np.reshape((80, 64, 20), (3, 1, 1, 1))) * SPACING.reshape(3, 1, 1, 1)
TRUNK = np.hypot(X / 100, Y / 70) < 1
ARM = np.hypot(X - 130, Y) < 22
LUNG = np.hypot(X - 40, Y) < 30  # open to both ends of the scan
TABLE = (abs(X) < 140) & ((abs(Y + 78) < 2) | (abs(Y + 110) < 2))
VOXELS = np.select([LUNG, TRUNK | ARM, TABLE], [-800, 40, 400], -1000).astype("i2")


@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 0, 1)])
def test_the_table_goes_and_the_arm_and_the_lung_stay(axes):
    affine = np.eye(4)
    affine[:3, :3] = np.diag(SPACING)[:, axes]
    volume = vv.Volume(VOXELS.transpose(axes), affine, vv.About(modality="CT", units="HU"))
    mask = patient_mask(volume)
    kept = {
        name: mask.sample(np.argwhere(part)[::7] * SPACING) > 0.5
        for name, part in [("body", TRUNK | ARM), ("table", TABLE)]
    }
    assert kept["body"].all()
    assert not kept["table"].any()


@pytest.mark.parametrize("choice", [True, "auto"])
def test_it_changes_only_the_table(renderer, choice):
    volume = vv.Volume(VOXELS, np.diag([*SPACING, 1]), vv.About(modality="CT", units="HU"))
    camera = vv.Camera(position=(160, 128, 500), target=(160, 128, 80), up=(0, 1, 0), height=256)
    scene = vv.scene_of(volume, "ct-skin", camera=camera, mode="composite")
    whole, without = (
        renderer.render(scene.with_layer(remove_table=each), (160, 128)).raw[..., 3] for each in (False, choice)
    )
    assert whole[101:].max() > 0.9
    assert not without[101:].any()
    np.testing.assert_allclose(without[:100], whole[:100], atol=0.01)


def test_other_scans_are_refused():
    with pytest.raises(vv.VolviewError, match="only a CT"):
        patient_mask(vv.Volume(TRUNK * 300.0))


def ct(voxels=VOXELS):
    return vv.Volume(voxels.astype("i2"), np.diag([*SPACING, 1]))


@pytest.mark.parametrize("flip", [1, -1])
@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 0, 1), (1, 2, 0)])
def test_a_sure_table_is_found_however_the_scan_is_stored(axes, flip):
    affine = np.eye(4)
    affine[:3, :3] = np.diag(SPACING)[:, axes]
    socket = (abs(X) < 30) & (abs(Y + 94) < 12) & (Z > 60)  # thick, and only at one end
    voxels = np.where(socket, 100, VOXELS)[:, ::flip]
    mask = table_mask(vv.Volume(voxels.transpose(axes), affine))
    assert (mask.sample(np.argwhere((TABLE | socket)[:, ::flip])[::7] * SPACING) == 1).all()
    assert (mask.sample(np.argwhere((TRUNK | ARM)[:, ::flip])[::7] * SPACING) == 0).all()


@pytest.mark.parametrize(
    "other",
    [
        pytest.param(TABLE & (Z < 0), id="under half of the scan"),
        pytest.param((abs(X) < 140) & (abs(Y + 100 + Z / 4) < 2), id="sloping"),
        pytest.param(TABLE & (abs(X) < 90), id="as narrow as a head rest"),
        pytest.param((abs(X) < 140) & (abs(Y + 95) < 12), id="a thick slab"),
        pytest.param(abs(np.hypot(X / 158, Y / 120) - 1) < 0.015, id="the wall of a phantom"),
    ],
)
def test_what_may_be_no_table_stays(other):
    assert table_mask(ct(np.select([TRUNK, other], [40, 300], -1000))) is None


def test_a_slice_always_shows_the_table(renderer):
    scene = vv.slice_scene(vv.scene_of(ct()), "axial")
    whole, *others = (renderer.render(scene.with_layer(remove_table=each), (64, 64)) for each in (False, True, "auto"))
    for other in others:
        np.testing.assert_array_equal(other.pixels, whole.pixels)


def test_the_camera_frames_the_patient():
    target = vv.scene_of(ct(), "ct-skin").camera_for(1).target
    assert target[1] == pytest.approx(128, abs=4)


def test_the_user_is_told_and_can_refuse_and_a_saved_scene_remembers(tmp_path, capsys):
    nibabel.save(nibabel.Nifti1Image(VOXELS, np.diag([*SPACING, 1])), path := tmp_path / "ct.nii")
    with pytest.warns(vv.VolviewWarning, match="table is hidden"):
        vv.render(path, size=(8, 8))
    vv.render(path, size=(8, 8), remove_table=False)
    saved = tmp_path / "a.json"
    for options, choice in (([], "auto"), (["--no-remove-table"], False)):
        main(["render", str(path), "--size", "8", "-o", str(tmp_path / "a.png"), "--save-scene", str(saved), *options])
        assert ("table is hidden" in capsys.readouterr().err) == bool(choice)
        assert vv.load_scene(saved).layers[0].remove_table == choice


@pytest.mark.parametrize("stated", [{}, {"remove_table": True}])
def test_a_slice_of_version_1_keeps_its_window_and_its_table(tmp_path, stated):
    nibabel.save(nibabel.Nifti1Image(VOXELS, np.diag([*SPACING, 1])), tmp_path / "ct.nii")
    old = {"version": 1, "mode": "slice", "layers": [{"volume": "ct.nii", **stated}]}
    (tmp_path / "a.json").write_text(json.dumps(old))
    (layer,) = vv.load_scene(tmp_path / "a.json").layers
    assert (layer.window, layer.remove_table, len(layer.masks)) == ((-1000, 400), bool(stated), len(stated))


@pytest.mark.parametrize(
    ("is_hollow", "rest_ends", "is_hidden"), [(False, 99, True), (False, 0, False), (True, 99, False)]
)
def test_a_head_rest_is_hidden_only_if_it_is_sure(is_hollow, rest_ends, is_hidden):
    depth = np.sqrt((X / 75) ** 2 + (Y / 95) ** 2 + (Z / 110) ** 2)
    rest = (abs(np.hypot(X, Y + 10) - 98) < 1.2) & (Y < -75) & (rest_ends > Z)
    head = (depth < 1) & ~(is_hollow & (depth < 0.94) & (depth > 0.4))
    scan = vv.Volume(
        np.select([head, rest], [40, 300], -1000).astype("i2"), np.diag([*SPACING, 1]), vv.About(units="HU")
    )
    mask = table_removal(vv.Layer(volume=scan, remove_table="auto"))
    assert (mask is not None) == is_hidden
    if is_hidden:
        assert (mask.volume.sample(np.argwhere(head)[::7] * SPACING) > 0.5).all()
        assert (mask.volume.sample(np.argwhere(rest) * SPACING) < 0.5).all()


@pytest.mark.parametrize(("around", "expected"), [(-1000, True), (-850, False)])
def test_a_heart_between_lungs_is_no_head_though_it_has_the_size(around, expected):
    organ = (X / 75) ** 2 + (Y / 95) ** 2 + (Z / 110) ** 2 < 1
    scan = vv.Volume(np.where(organ, 40, around).astype("i2"), np.diag([*SPACING, 1]), vv.About(units="HU"))
    assert is_head(scan) == expected


def test_a_bare_head_is_not_searched_for_the_patient(monkeypatch):
    monkeypatch.setattr("volview.volume.couch_removal._patient", lambda *_: pytest.fail("it was segmented"))
    head = (X / 75) ** 2 + (Y / 95) ** 2 + (Z / 110) ** 2 < 1
    scan = vv.Volume(np.where(head, 40, -1000).astype("i2"), np.diag([*SPACING, 1]), vv.About(units="HU"))
    assert is_head(scan)
    assert table_removal(vv.Layer(volume=scan, remove_table="auto")) is None
