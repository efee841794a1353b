"""AFNI, against nibabel."""

import nibabel as nib
import numpy as np
import pytest
from science_files import NIBABEL_FILES, PATIENT, turned, write_afni
from stored_files import RAMP, refusals_under_damage

import volview as vv
from volview.batch.finding import find_file_groups

TWO = np.stack([RAMP, RAMP[::-1]], -1)


def assert_as_nibabel(path):
    ours, theirs = vv.load(path), nib.load(path)
    np.testing.assert_allclose(ours.affine, theirs.affine, atol=1e-6)
    np.testing.assert_allclose(np.stack([*map(ours.to_numpy, range(ours.frames))], -1), theirs.get_fdata(), rtol=1e-6)
    assert ours.about.anatomical
    return ours


@pytest.mark.parametrize("name", ["example4d+orig.HEAD", "example4d+orig.BRIK.gz", "scaled+tlrc.HEAD"])
def test_files_that_afni_wrote(name):
    assert_as_nibabel(NIBABEL_FILES / name)


@pytest.mark.parametrize("dtype", ["i2", "f4"])
def test_an_oblique_series_with_a_scale_for_each_frame(tmp_path, dtype):
    timing = {"TAXIS_NUMS": [2, 0, 77001], "TAXIS_FLOATS": [0.0, 2500.0]}
    volume = assert_as_nibabel(
        write_afni(tmp_path, TWO.astype(dtype), turned(1), BRICK_FLOAT_FACS=[0.0, 0.25], **timing)
    )
    assert volume.about.times == (0, 2.5)
    assert PATIENT not in repr(volume.about)


def test_big_endian_voxels(tmp_path):
    np.testing.assert_array_equal(vv.load(write_afni(tmp_path, RAMP, order=">")).to_numpy(), RAMP)


def test_an_old_header_is_placed_by_its_orientation(tmp_path):
    # The axes run from front to back, from top to bottom, and from left to right.
    stated = {"ORIENT_SPECIFIC": [3, 5, 1], "ORIGIN": [-10.0, 20.0, 30.0], "DELTA": [1.0, -2.0, -3.0]}
    volume = vv.load(write_afni(tmp_path, RAMP, IJK_TO_DICOM_REAL=None, **stated))
    np.testing.assert_allclose(volume.affine[:3], [[0, 0, 3, -30], [-1, 0, 0, 10], [0, -2, 0, 20]])


def test_the_statistics_of_a_bucket_are_chosen_by_name_and_may_differ_in_type(tmp_path):
    path = write_afni(tmp_path, TWO, BRICK_LABS="Coef~Tstat", BRICK_TYPES=[1, 3], BRICK_FLOAT_FACS=[0.5, 0.0])
    path.with_suffix(".BRIK").write_bytes(RAMP.tobytes("F") + (RAMP / 4).astype("<f4").tobytes("F"))
    np.testing.assert_array_equal(vv.load(path, "Coef").to_numpy(), RAMP / 2)
    np.testing.assert_array_equal(vv.load(path, "Tstat").to_numpy(), RAMP / 4)


def test_an_atlas_names_its_labels(tmp_path):
    table = '<VALUE_LABEL_DTABLE ni_type="2*String" >\n "1" "Left caudate"\n\n "2" "Pons"\n</VALUE_LABEL_DTABLE>'
    about = vv.load(write_afni(tmp_path, np.abs(RAMP) % 3, VALUE_LABEL_DTABLE=table)).about
    assert (about.kind, {n: each.name for n, each in about.labels.items()}) == (
        "labels",
        {1: "Left caudate", 2: "Pons"},
    )


def test_a_folder_lists_a_pair_once(tmp_path):
    write_afni(tmp_path, RAMP)
    assert [source.name for source in vv.find_volumes(tmp_path)] == ["a+orig.HEAD"]
    assert [len(group.files) for group in find_file_groups([tmp_path])] == [2]


@pytest.mark.parametrize(("gone", "given"), [(".HEAD", ".BRIK"), (".BRIK", ".HEAD")])
def test_the_missing_half_is_named(tmp_path, gone, given):
    path = write_afni(tmp_path, RAMP)
    path.with_suffix(gone).unlink()
    with pytest.raises(vv.VolviewError, match=f"orig{gone}, is missing"):
        vv.load(path.with_suffix(given))


def test_damage_is_refused_in_one_line(tmp_path):
    assert refusals_under_damage(write_afni(tmp_path, TWO), vv.find_volumes, 60) > 15
