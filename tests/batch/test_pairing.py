"""Pairing overlays with scans by their names. No voxel is read, so the files are empty."""

import warnings
from pathlib import Path

import numpy as np
import pytest

from volview.batch.finding import find_file_groups
from volview.batch.pairing import paired
from volview.errors import VolviewError, VolviewWarning


@pytest.fixture
def pairs(tmp_path):
    """Make files, and return each scan's overlay or else why it has none, and the overlays that are left over."""

    def pair(scans, overlays, places=("scans", "overlays")):
        for name in [*(f"scans/{each}" for each in scans), *(f"overlays/{each}" for each in overlays)]:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / (name if "." in name[-7:] else f"{name}.nii.gz")).touch()

        def short(path):
            return "/".join(Path(path).relative_to(tmp_path).parts[1:]).removesuffix(".nii.gz")

        with warnings.catch_warnings(action="ignore", category=VolviewWarning):
            groups, rows = paired(find_file_groups([tmp_path / places[0]]), {"truth": tmp_path / places[1]})
        found = {short(each.request.place): each.notes or short(each.overlays["truth"]) for each in groups}
        return found, [short(row.input) for row in rows]

    return pair


@pytest.mark.parametrize(
    "expected",
    [
        {"liver_1": "liver_1", "liver_10": "liver_10", "liver_01": "liver_01"},
        {"la_003_0000": "la_003", "la_003_0001": "la_003", "la_004_0000": "la_004"},
        {"case_0000": "case_0000", "case_0001": "case_0001"},
        {"case_0001_0000": "case_0001", "case_0002_0000": "case_0002"},
        {"a_1_0000": "fold_0/validation/a_1", "a_2_0000": "fold_1/validation/a_2"},
        {"img0001": "label0001", "volume-2": "segmentation-2", "P3.mha": "p3.seg.nrrd"},
        {"case_1/imaging": "case_1", "case_2/imaging": "case_2/segmentation", "case_3": "case_3/case_3_mask"},
        {"ann/t1": "ann/t1", "bob/t1": "bob/t1_seg"},
        {"a.1.nii.gz": "a.1.nii.gz", "a.2.nii.gz": "a.2.nii.gz", "x+": "x+", "x": "x"},
        {"sub-1/anat/sub-1_T1w": "sub-1/anat/sub-1_desc-brain_mask", "sub-10/anat/sub-10_T1w": "sub-10_dseg"},
        {"sub-1_T1w": "sub-1_T1w_label-lesion_seg", "sub-1_T2w": "sub-1_T2w_seg-manual"},
        {"sub-1_ses-a_T1w": "sub-1_ses-a_space-orig_dseg", "sub-1_ses-b_T1w": "sub-1_ses-b_dseg"},
        {"sub-1_desc-preproc_T1w": "sub-1_dseg", "sub-1_space-MNI_desc-preproc_T1w": "sub-1_space-MNI_dseg"},
        {"sub-1_T1w_0000": "sub-1_T1w", "sub-1_T2w_0000": "sub-1_T2w"},
    ],
    ids=lambda each: next(iter(each)),
)
def test_the_usual_names_are_paired(pairs, expected):
    plain = {scan.removesuffix(".nii.gz"): overlay.removesuffix(".nii.gz") for scan, overlay in expected.items()}
    assert pairs(expected, expected.values()) == (plain, [])


@pytest.mark.parametrize(
    ("scan", "overlay"),
    [
        ("liver_1", "liver_10"),
        ("liver_1", "liver_01"),
        ("p1_23", "p12_3"),
        ("liver_1", "lung_1"),
        ("liver_1", "1"),
        ("case_2019", "case"),
        ("ann/t1", "bob/t1"),
        ("image", "label"),
        ("sub-1_T1w", "sub-10_dseg"),
        ("sub-1_T1w", "sub-1_T2w_seg"),
        ("sub-1_T1w", "sub-1_space-MNI_dseg"),
        ("sub-1_ses-a_T1w", "sub-1_ses-b_dseg"),
        ("sub-1_run-2_T1w", "sub-1_dseg"),
        ("sub-1_visit-1_T1w", "sub-1_visit-2_dseg"),
    ],
)
def test_a_name_that_is_only_similar_is_reported(pairs, scan, overlay):
    found, left = pairs([scan, "other"], [overlay, "other"])
    assert (found[scan], left) == (("it has no truth, as none has its name",), [overlay])


@pytest.mark.parametrize(
    ("scans", "overlays", "cause"),
    [
        (["a"], ["a", "a_pred"], "several fit its name: a.nii.gz, a_pred.nii.gz"),
        (["sub-1_T1w"], ["sub-1_dseg", "sub-1_desc-brain_mask"], "several fit its name"),
        (["ann/t1", "bob/t1"], ["t1"], "t1.nii.gz fits several scans: ann/t1.nii.gz, bob/t1.nii.gz"),
        (["sub-1_T1w", "sub-1_T2w"], ["sub-1_dseg"], "fits several scans"),
    ],
)
def test_an_ambiguous_name_is_reported(pairs, scans, overlays, cause):
    found, left = pairs(scans, overlays)
    assert all(cause in found[scan][0] for scan in scans)
    assert sorted(left) == sorted(overlays)


def test_missing_cases_shift_no_other(pairs):
    random = np.random.default_rng(0)
    scans, overlays = ({f"c{number}" for number in random.choice(150, 100)} for _ in range(2))
    found, left = pairs([f"{name}_0000" for name in scans], overlays)
    assert {scan: overlay for scan, overlay in found.items() if isinstance(overlay, str)} == {
        f"{name}_0000": name for name in scans & overlays
    }
    assert {*left} == overlays - scans


def test_overlays_among_the_scans_are_not_scans(pairs):
    assert pairs(["a", "a_seg", "b", "b_seg"], [], ("scans", "scans/*_seg.nii.gz")) == (
        {"a": "a_seg", "b": "b_seg"},
        [],
    )


@pytest.mark.parametrize(
    ("places", "cause"),
    [
        (("scans", "overlays"), "no name in .* fits a scan's, such as b.nii.gz and a.nii.gz"),
        (("scans", "nowhere"), "there are no overlays in"),
        (("scans", "scans"), "every scan is among the overlays"),
    ],
)
def test_folders_that_give_no_pair_are_refused(pairs, places, cause):
    with pytest.raises(VolviewError, match=cause):
        pairs(["a"], ["b"], places)
