"""Transforms of registration programs, against what SimpleITK does with them and against FSL's definition."""

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk  # noqa: N813
from nibabel.affines import apply_affine
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import volview as vv
from volview.cli import main

LPS = np.array([-1, -1, 1])
POINTS = np.random.default_rng(0).uniform(-80, 80, (5, 3))
CENTRE, SHIFT = (10, -20, 35), (4, 5, -6)
AFFINE = sitk.AffineTransform([1.1, 0.1, 0, -0.2, 0.9, 0.3, 0.05, 0, 1.2], SHIFT, CENTRE)
EULER = sitk.Euler3DTransform(CENTRE, 0.3, -0.5, 0.8, SHIFT)
(EULER_ZYX := sitk.Euler3DTransform(EULER)).SetComputeZYX(True)
TRANSFORMS = [
    AFFINE,
    EULER,
    EULER_ZYX,
    sitk.VersorRigid3DTransform((0.6, 0, 0.8), 0.7, SHIFT, CENTRE),
    sitk.Similarity3DTransform(1.3, (0.6, 0, 0.8), 0.7, SHIFT, CENTRE),
    sitk.TranslationTransform(3, SHIFT),
]
COMPOSITE = sitk.CompositeTransform([AFFINE, EULER])
CASES = [(each, suffix) for each in TRANSFORMS for suffix in (".tfm", ".mat", ".h5")]


@pytest.mark.parametrize(("transform", "suffix"), [*CASES, (COMPOSITE, ".txt"), (COMPOSITE, ".h5")])
def test_what_itk_would_resample_from_a_point_is_shown_there(tmp_path, transform, suffix):
    sitk.WriteTransform(transform, str(path := tmp_path / f"a{suffix}"))
    moving = np.array([transform.TransformPoint(point * LPS) for point in POINTS]) * LPS
    assert_allclose(apply_affine(vv.load_transform(path), moving), POINTS, atol=1e-8)


def placed(signs, shape, seed):
    affine = np.eye(4)
    affine[:3, :3] = Rotation.random(rng=seed).as_matrix() * (1, 2, 3) * signs
    affine[:3, 3] = 7 * seed
    return vv.Volume(np.zeros(shape, "u1"), affine)


@pytest.mark.parametrize("write", ["{:.10f}".format, float.hex])
def test_fsl_counts_scaled_voxels_from_the_right(tmp_path, write):
    moving, reference = placed((1, 1, 1), (10, 8, 6), 1), placed((-1, 1, 1), (20, 9, 7), 2)
    matrix = np.eye(4)
    matrix[:3, 3] = 5, 4, 6
    (path := tmp_path / "a.mat").write_text("\n".join("  ".join(map(write, row)) for row in matrix.tolist()))
    # The moving voxel (9, 1, 0) is at (0, 2, 0) in FSL's space, and so at (5, 6, 6) in the reference's.
    shown = apply_affine(vv.load_transform(path, moving, reference) @ moving.affine, (9, 1, 0))
    assert_allclose(shown, apply_affine(reference.affine, (5, 3, 2)))
    with pytest.raises(vv.VolviewError, match="both"):
        vv.load_transform(path)


def test_a_registration_follows_a_reference_that_was_moved(tmp_path):
    sitk.WriteTransform(AFFINE, str(path := tmp_path / "a.tfm"))
    moved = np.diag([2.0, 1, 1, 1])
    reference = vv.Layer(volume=placed(1, (2, 2, 2), 0), transform=moved)
    assert_allclose(vv.load_transform(path, reference=reference), moved @ vv.load_transform(path))


@pytest.mark.parametrize("suffix", [".tfm", ".mat", ".h5"])
def test_warps_flat_transforms_and_cut_files_are_refused(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    for transform, cause in ((sitk.BSplineTransform(3), "BSpline"), (sitk.AffineTransform(2), "2_2")):
        sitk.WriteTransform(transform, str(path))
        with pytest.raises(vv.VolviewError, match=cause):
            vv.load_transform(path)
    sitk.WriteTransform(AFFINE, str(path))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(vv.VolviewError, match=path.name):
        vv.load_transform(path)


def test_the_command_places_an_overlay(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nibabel.save(nibabel.Nifti1Image(np.indices((6, 6, 6), "f4")[0], np.eye(4)), "a.nii")
    sitk.WriteTransform(sitk.TranslationTransform(3, (1, 2, 3)), "a.mat")
    words = "render a.nii a.nii --overlay-transform a.mat --slice axial --size 8 -o a.png --save-scene a.json"
    assert main(words.split()) == 0
    assert_allclose(np.array(vv.load_scene("a.json").layers[1].transform)[:3, 3], (1, 2, -3))
