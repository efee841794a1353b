"""Line integrals of attenuation, against closed forms and Siddon's exact sums."""

import numpy as np
import pytest
from budgets import budget
from numpy.testing import assert_allclose
from small_scenes import OBLIQUE, SKEWED, lumps, parallel, placed, scene

import volview as vv
from volview.fitting.windows import window_of
from volview.volume import About


def integrals(renderer, volume, camera, size=(24, 20), **fields):
    return renderer.render(scene(vv.Layer(volume=volume, **fields), camera, "radiograph"), size).values


def rays_of(camera, size):
    """The unit direction of each pixel of a perspective camera."""
    rows, columns = np.indices(size[::-1]) + 0.5
    ahead = np.full(rows.shape, -size[1] / 2 / np.tan(np.radians(camera.fov / 2)))
    rays = np.dstack([columns - size[0] / 2, size[1] / 2 - rows, ahead]) @ camera.axes
    return rays / np.linalg.norm(rays, axis=-1, keepdims=True)


def siddon(volume, source, ray):
    """The sum over the voxels that a ray crosses, of each one's value times the length inside it (Siddon, 1985)."""
    values, back = volume.to_numpy(), np.linalg.inv(volume.affine)
    start, speed = back[:3] @ (*source, 1), back[:3, :3] @ ray
    cuts = np.sort(np.concatenate([(np.arange(n + 1) - 0.5 - start[a]) / speed[a] for a, n in enumerate(values.shape)]))
    voxels = np.rint(start + np.outer(cuts[:-1] + np.diff(cuts) / 2, speed)).astype(int)
    inside = ((voxels >= 0) & (voxels < values.shape)).all(axis=1)
    return values[tuple(voxels[inside].T)] @ np.diff(cuts)[inside]


def ct(hounsfield, edges=(1, 1, 1)):
    return vv.Volume(hounsfield.astype("f4"), placed(hounsfield, edges).affine, About(units="HU"))


@pytest.mark.parametrize(("edges", "side"), [((1, 1, 1), 44), ((0.5, 0.7, 1), 70)])
def test_a_cone_beam_gives_the_chords_of_a_ball_whatever_the_voxels_and_the_air(renderer, edges, side):
    shape = np.divide(side, edges).astype(int)
    radius = np.linalg.norm((np.moveaxis(np.indices(shape), 0, -1) - (shape - 1) / 2) * edges, axis=-1)
    volume = placed((0.03 * np.clip(0.5 + (18 - radius) / 2, 0, 1)).astype("f4"), edges)
    missed_by = np.linalg.norm(np.cross(rays_of(OBLIQUE, (24, 20)), OBLIQUE.position), axis=-1)
    found, is_clear = integrals(renderer, volume, OBLIQUE), abs(missed_by - 18) > 3
    assert_allclose(found[is_clear], 0.06 * np.sqrt((18**2 - missed_by[is_clear] ** 2).clip(0)), rtol=0.012, atol=1e-6)


def test_a_skewed_volume_with_negative_values_has_siddons_sums(renderer):
    volume = placed((lumps() - 0.1).astype("f4"), SKEWED)
    exact = [[siddon(volume, OBLIQUE.position, ray) for ray in row] for row in rays_of(OBLIQUE, (24, 20))]
    error = integrals(renderer, volume, OBLIQUE) - exact
    assert np.min(exact) < -1
    assert np.sqrt(np.mean(error**2)) < 0.005 * np.max(exact)


def test_hounsfield_units_become_attenuation_and_a_threshold_leaves_the_bone(renderer):
    column = np.repeat([-3024, -1000, 0, 1000, -1000], 10)
    volume = ct(np.tile(column, (4, 4, 1)), (1, 1, 3))
    assert integrals(renderer, volume, parallel()) == pytest.approx(0.02 * 30 + 0.04 * 30, rel=1e-3)
    assert integrals(renderer, volume, parallel(), threshold=300) == pytest.approx(0.04 * 30, rel=1e-3)


def test_a_cut_takes_its_length_away(renderer):
    cut = vv.Cut(shape=vv.Box(center=(0, 0, 1.3), size=(9, 9, 12.5)))
    found = integrals(renderer, placed(np.full((8, 8, 40), 2, "f4")), parallel(), cuts=[cut])
    assert found == pytest.approx(2 * 27.5, rel=0.005)


def test_the_picture_has_a_window_of_its_own(renderer):
    layer = vv.Layer(volume=ct(np.pad(np.zeros((30, 40, 50)), 9, constant_values=-1000)), window=(-160, 240))
    assert window_of(layer, "radiograph") == pytest.approx((0, 0.8), rel=0.1)
    bone = np.pad(np.full((10, 20, 25), 1000), 15)
    assert window_of(vv.Layer(volume=ct(bone), threshold=300), "radiograph") == pytest.approx((0, 0.8), rel=0.1)
    picture = renderer.render(scene(layer.replace(integral_window=(0, 4)), mode="radiograph"), (2, 2))
    assert picture.raw[..., 0] == pytest.approx(0.25, abs=0.005)
    through_option = vv.render(layer.volume, mode="radiograph", window=(0, 4), camera=parallel(), size=(2, 2))
    assert_allclose(through_option.raw, picture.raw)


def test_a_streamed_volume_gives_the_same_integrals(renderer):
    volume, camera = placed(np.tile(lumps((26, 24, 22)), (4, 4, 4)), SKEWED), OBLIQUE.zoomed(0.3)
    whole = integrals(renderer, volume, camera)
    with budget("8MB"):
        assert renderer.streams(scene(vv.Layer(volume=volume)))
        assert_allclose(integrals(renderer, volume, camera), whole, atol=0.003 * whole.max())
