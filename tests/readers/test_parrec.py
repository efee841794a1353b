"""PAR/REC, against nibabel, on the headers from scanners that come with it."""

import re

import nibabel as nib
import numpy as np
import pytest
from science_files import copy_parrec

import volview as vv
from volview.errors import DamageWarning

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:nibabel")


@pytest.mark.parametrize(
    "name",
    [
        "phantom_EPI_asc_CLEAR_2_1",
        "phantom_varscale",
        "phantom_fake_v4",
        "Phantom_EPI_3mm_cor_20APtrans_15RLrot_SENSE_15_1",
        "Phantom_EPI_3mm_sag_15AP_SENSE_13_1",
        "Phantom_EPI_3mm_tra_-30AP_10RL_20FH_SENSE_14_1",
        "T2_-interleaved",
        "DTI",
        "DTIv40",
    ],
)
def test_it_is_what_nibabel_reads(tmp_path, name):
    path = copy_parrec(tmp_path, name)
    ours, theirs = vv.load(path), nib.parrec.load(path, strict_sort=name != "DTIv40")
    np.testing.assert_allclose(ours.affine, theirs.affine, atol=1e-3)
    frames = np.stack([*map(ours.to_numpy, range(ours.frames))], -1)
    np.testing.assert_allclose(frames, theirs.get_fdata().reshape(*theirs.shape[:3], -1), rtol=1e-5, atol=1e-3)
    assert (ours.about.modality, ours.about.anatomical) == ("MR", True)


def test_magnitude_and_phase_are_separate_volumes(tmp_path):
    path = copy_parrec(tmp_path, "fieldmap")
    theirs = nib.parrec.load(path, strict_sort=True).get_fdata()
    for number, kind in enumerate(["magnitude", "phase"]):
        np.testing.assert_allclose(vv.load(path, kind).to_numpy(), theirs[..., number], rtol=1e-5, atol=1e-3)


def test_a_scan_that_was_stopped_keeps_its_whole_frames(tmp_path):
    path = copy_parrec(tmp_path)
    lines = path.read_text().splitlines(keepends=True)
    del lines[max(n for n, line in enumerate(lines) if line.strip()[:1].isdigit())]
    path.write_text("".join(lines))
    path.with_suffix(".REC").write_bytes(path.with_suffix(".REC").read_bytes()[: -64 * 64 * 2])
    with pytest.warns(DamageWarning, match="8 slices of unfinished frames"):
        assert vv.load(path).frames == 2


def test_the_rec_file_opens_its_pair_and_a_folder_lists_it_once(tmp_path):
    path = copy_parrec(tmp_path)
    np.testing.assert_array_equal(vv.load(path.with_suffix(".REC")).to_numpy(), vv.load(path).to_numpy())
    assert len(vv.find_volumes(tmp_path)) == 1


def test_the_patient_is_named_neither_by_the_volume_nor_by_an_error(tmp_path):
    path = copy_parrec(tmp_path)
    text = re.sub(r"((Patient|Examination|Protocol) name *:).*", r"\1 Jane Roe", path.read_text())
    path.write_text(text)
    assert "Roe" not in repr(vv.load(path).about) + repr(vv.find_volumes(path)[0].name)
    for damaged in (text.replace("Patient name", "Patient nam"), text.replace(".    Patient name", "Patient name")):
        path.write_text(damaged)
        try:
            told = repr(vv.load(path).about)
        except vv.VolviewError as error:
            told = str(error)
        assert "Roe" not in told
