"""Dice coefficients, against closed forms and SimpleITK."""

import math

import numpy as np
import pytest
import SimpleITK
from scipy.spatial.transform import Rotation

import volview as vv


def blobs(random, shape):
    coarse = random.integers(0, 5, np.add(shape, 2) // 3, np.uint8)
    return np.kron(coarse, np.ones((3, 3, 3), np.uint8))[: shape[0], : shape[1], : shape[2]]


def image_of(volume):
    image = SimpleITK.GetImageFromArray(volume.to_numpy().T)
    image.SetSpacing(volume.spacing.tolist())
    image.SetOrigin(volume.affine[:3, 3].tolist())
    image.SetDirection((volume.affine[:3, :3] / volume.spacing).ravel().tolist())
    return image


def simpleitk_dice(first, second):
    overlap = SimpleITK.LabelOverlapMeasuresImageFilter()
    overlap.Execute(first, second)
    by_label = {label: overlap.GetDiceCoefficient(label) for label in range(1, 5)}
    overlap.Execute(first > 0, second > 0)
    return overlap.GetDiceCoefficient(1), by_label


@pytest.mark.parametrize("seed", range(6))
def test_dice_is_simpleitks_after_resampling_to_the_finer_grid(seed):
    random, affine = np.random.default_rng(seed), np.eye(4)
    fine = vv.Volume(np.pad(blobs(random, (30, 28, 26)), 10), np.diag([0.7, 0.8, 0.9, 1]))
    if seed:
        affine[:3, :3] = Rotation.random(random_state=seed).as_matrix() * (1.3, -1.1, 1.6)
        affine[:3, 3] = 18 + random.random(3) - affine[:3, :3] @ (5, 5, 5)
        other = vv.Volume(blobs(random, (11, 11, 11)), affine)
    else:
        other = vv.Volume(np.roll(fine.to_numpy(), 1, 0), fine.affine)
    resampled = SimpleITK.Resample(image_of(other), image_of(fine), interpolator=SimpleITK.sitkNearestNeighbor)
    overall, by_label = simpleitk_dice(image_of(fine), resampled)
    assert 0.05 < overall < 1
    for pair in ((fine, other), (other, fine)):
        assert vv.dice(*pair) == pytest.approx(overall)
        assert vv.dice_by_label(*pair) == pytest.approx(by_label)


def test_what_lies_outside_the_other_grid_counts():
    cropped = vv.Volume(np.ones((8, 8, 8), "u1"), np.eye(4))
    affine = np.diag([2.0, 2, 2, 1])
    affine[:3, 3] = 0.5
    assert vv.dice(cropped, vv.Volume(np.ones((12, 4, 4), "u1"), affine)) == pytest.approx(2 * 1 / (1 + 3))


def test_the_order_of_voxels_plays_no_part_and_a_transform_does():
    labels, flipped = blobs(np.random.default_rng(0), (9, 9, 9)), np.diag([-1.0, 1, 1, 1])
    flipped[0, 3] = 8
    assert vv.dice(vv.Volume(labels, np.eye(4)), vv.Volume(labels[::-1], flipped)) == 1
    cube, shift = vv.LabelLayer(volume=vv.Volume(np.ones((8, 8, 8), "u1"), np.eye(4))), np.eye(4)
    shift[1, 3] = 2
    assert vv.dice(cube, cube.replace(transform=shift)) == 0.75


def test_swapped_empty_and_fractional_labels():
    labels = np.repeat([1, 2], 32).reshape(4, 4, 4).astype("u1")
    one, swapped, empty = (vv.Volume(each) for each in (labels, 3 - labels, 0 * labels))
    assert (vv.dice(one, swapped), vv.dice_by_label(one, swapped)) == (1, {1: 0, 2: 0})
    assert (vv.dice(one, empty), vv.dice_by_label(empty, empty)) == (0, {})
    assert math.isnan(vv.dice(empty, empty))
    with pytest.raises(vv.VolviewError, match="whole"):
        vv.dice(one, vv.Volume(labels / 3))
