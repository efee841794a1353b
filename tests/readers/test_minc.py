"""MINC 1 and 2, against nibabel."""

import nibabel as nib
import numpy as np
import pytest
from science_files import NIBABEL_FILES, PATIENT, assert_same_in_the_world, gzipped, turned, write_minc
from stored_files import RAMP

import volview as vv

NAMES = "tiny minc1_1_scale minc1_4d minc1-no-att small minc2_1_scale minc2_4d minc2-4d-d minc2-no-att"


@pytest.mark.parametrize("name", NAMES.split())
def test_files_that_the_minc_tools_wrote(name):
    ours, theirs = vv.load(NIBABEL_FILES / f"{name}.mnc"), nib.load(NIBABEL_FILES / f"{name}.mnc")
    frames = theirs.get_fdata().reshape(-1, *theirs.shape[-3:])
    assert (ours.frames, ours.about.anatomical) == (len(frames), True)
    assert_same_in_the_world(ours, frames[-1], theirs.affine, len(frames) - 1)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("seed", range(3))
def test_oblique_axes_in_any_order(tmp_path, version, seed):
    names = tuple(np.random.default_rng(seed).permutation(["xspace", "yspace", "zspace"]).tolist())
    path = write_minc(tmp_path / "a.mnc", RAMP, turned(seed), version, names)
    ours, theirs = vv.load(path), nib.load(path)
    assert_same_in_the_world(ours, theirs.get_fdata(), theirs.affine)
    assert_same_in_the_world(ours, RAMP, turned(seed))
    assert PATIENT not in repr(ours.about)


def test_version_1_may_be_gzipped(tmp_path):
    assert_same_in_the_world(vv.load(gzipped(write_minc(tmp_path / "a.mnc", RAMP))), RAMP, np.eye(4))


@pytest.mark.parametrize("version", [1, 2])
def test_uneven_slices_are_resampled(tmp_path, version):
    places = np.array([10.0, 11, 13, 17])
    path = write_minc(tmp_path / "a.mnc", np.ones((3, 3, 1)) * places, version=version, places=places)
    with pytest.warns(vv.VolviewWarning, match="zspace is unevenly spaced"):
        volume = vv.load(path)
    np.testing.assert_allclose(volume.sample([(1, 1, z) for z in (10, 12, 15.5)]), (10, 12, 15.5), atol=1e-3)
