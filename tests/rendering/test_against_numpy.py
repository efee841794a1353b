"""The kernels against a plain float64 renderer."""

from functools import cache

import numpy as np
import pytest
from numpy_renderer import reference
from scipy import ndimage
from small_scenes import MARCHED, OBLIQUE, lumps, lumpy_layer, parallel, rainbow, scene

import volview as vv
from volview.volume import DenseVoxels, dense_bricks

SIZE = (45, 35)
LAYER = lumpy_layer()
CAMERAS = {
    "oblique": OBLIQUE,
    "parallel": parallel((-0.3, -0.5, 0.8), 50),
    "along an axis": parallel((-1, 0, 0), 45),
    "inside": vv.Camera(position=(-9, 8, 3), target=(0, 0, 0), up=(1, 0, 1), fov=110),
}
expected = cache(reference)


def assert_as_defined(renderer, shown):
    picture, wanted = renderer.render(shown, SIZE).raw, expected(shown, SIZE)
    assert wanted[..., :3].std() > 0.01, "the scene shows nothing"
    error = abs(picture - wanted).max(axis=2)
    assert error.mean() < 0.004
    # A ray that grazes a surface may hit or miss it, and `shaded` takes one normal for several faint steps.
    assert np.percentile(error, 99) < (0.05 if shown.mode == "shaded" else 0.03)


def layer_for(mode):
    return LAYER.replace(window=(0, 0.3)) if mode == "minip" else LAYER


@pytest.mark.parametrize("mode", MARCHED)
def test_every_build_draws_the_mode_as_defined(each_renderer, mode):
    assert_as_defined(each_renderer, scene(layer_for(mode), OBLIQUE, mode))


@pytest.mark.parametrize("mode", MARCHED)
@pytest.mark.parametrize("camera", list(CAMERAS)[1:])
def test_other_cameras(renderer, mode, camera):
    assert_as_defined(renderer, scene(layer_for(mode), CAMERAS[camera], mode))


@pytest.mark.parametrize(("toward", "most"), [((1, 1, 1), 0.025), ((1, -0.9, 0), 0.014), ((-0.5, 1, 0.8), 0.014)])
def test_fine_detail_is_right_from_every_side(renderer, toward, most):
    """Along a diagonal, one sample for each plane of voxels is off by twice as much as is allowed here."""
    grains = ndimage.gaussian_filter(np.random.default_rng(0).standard_normal((24,) * 3), 1.2)
    transfer = vv.TransferFunction(points=[(0.5, 1, 0.3, 0.1, 0), (2, 1, 1, 1, 0.6)])
    layer = vv.Layer(volume=vv.Volume(np.pad(grains / grains.std(), 1).astype("f4")), transfer=transfer)
    camera = vv.Camera(position=12.5 + 50 * np.array(toward), target=(12.5,) * 3, up=(0, 0, 1), height=24)
    shown = scene(layer, camera, "composite")
    assert np.sqrt(np.mean((renderer.render(shown, SIZE).raw - expected(shown, SIZE)) ** 2)) < most


@pytest.mark.parametrize("mode", MARCHED)
def test_clip_planes(renderer, mode):
    # Thin enough that a cut opens no face, which would be lit by the plane and not by the gradient.
    layer = layer_for(mode).replace(transfer=rainbow(unit=8)) if mode == "shaded" else layer_for(mode)
    layer = layer.replace(cut_face="open")  # the reference has no caps
    planes = [vv.Plane(point=(2, 3, 0), normal=(-1, -2, 0.5)), vv.Plane(point=(0, 0, -6), normal=(0, 0, 7))]
    assert_as_defined(renderer, scene(layer, OBLIQUE, mode, clip=planes))


@pytest.mark.parametrize("mode", ["shaded", "iso"])
def test_suns_and_materials(renderer, mode):
    suns = [vv.Sun(toward=(3, 1, 2), irradiance=(1, 0.8, 0.6)), vv.Sun(toward=(-1, 2, 0), irradiance=(0.1, 0.2, 0.5))]
    layer = LAYER.replace(ambient=0.1, diffuse=0.6, specular=0.4, shininess=10)
    assert_as_defined(renderer, scene(layer, OBLIQUE, mode, lights=suns))


@pytest.mark.parametrize("mode", ["composite", "shaded"])
def test_gradient_opacity_and_emission(renderer, mode):
    transfer = rainbow(gradient_opacity=[(0.01, 0.1), (0.08, 1)], emission=[(0.3, 0), (0.8, 1.5)], unit=0.7)
    assert_as_defined(renderer, scene(LAYER.replace(transfer=transfer), OBLIQUE, mode))


TYPES = {
    "u1": (0, 255), "i1": (-128, 127), "i2": (-32768, 32767), "u2": (0, 65535), ">i2": (-200, 3000),
    "i4": (-(2**31), 2**31 - 1), "u4": (4e9, 4e9 + 500), "i8": (0, 200), "u8": (0, 2.0**63),
    "f2": (-2, 6), "f4": (0, 1e-12), ">f4": (-1e30, 1e30), "f8": (1e9, 1e9 + 0.01),
}  # fmt: skip


@pytest.mark.parametrize("mode", ["shaded", "mip"])
@pytest.mark.parametrize("dtype", TYPES)
def test_every_voxel_type_over_its_range(renderer, dtype, mode):
    zero, full = TYPES[dtype]
    voxels = (zero + lumps().astype(float) * (full - zero)).astype(dtype)
    assert_as_defined(renderer, scene(lumpy_layer(voxels, full, zero), OBLIQUE, mode))


@pytest.mark.parametrize("dtype", ["u1", "i2", "u2"])
def test_every_build_unpacks_narrow_voxels(each_renderer, dtype):
    assert_as_defined(each_renderer, narrow_scene(dtype))


@cache
def narrow_scene(dtype):
    zero, full = TYPES[dtype]
    return scene(lumpy_layer((zero + lumps().astype(float) * (full - zero)).astype(dtype), full, zero), OBLIQUE, "iso")


@pytest.mark.parametrize("mode", ["shaded", "mip", "xray", "iso"])
@pytest.mark.parametrize("scale", [0.25, -0.25])
def test_rescaled_voxels_are_shown_by_their_real_values(renderer, mode, scale):
    stored = np.rint((lumps() * 1000 - 300) / scale).astype("i2")
    volume = vv.Volume(DenseVoxels(stored, scale=scale, offset=5300), LAYER.volume.affine)
    assert_as_defined(renderer, scene(lumpy_layer(None, 6000, 5000).replace(volume=volume), OBLIQUE, mode))


@pytest.mark.parametrize(("mode", "window"), [("mip", (0.5, 1)), ("minip", (0, 0.5))])
def test_an_extreme_between_the_samples_is_found(renderer, mode, window):
    """In noise, seen along a diagonal, few of a ray's peaks lie where it is sampled."""
    layer = lumpy_layer(np.random.default_rng(0).random((9, 9, 9), "f4"), window=window)
    shown = scene(layer, parallel(layer.affine[:3, :3] @ (0.6, 0.55, 0.5), 9), mode)
    assert abs(renderer.render(shown, SIZE).raw - reference(shown, SIZE))[..., 0].mean() < 0.018


@pytest.mark.parametrize("mode", ["shaded", "mip"])
def test_bricks_with_and_without_an_index_look_the_same(renderer, mode, monkeypatch):
    voxels, pictures = np.pad(lumps(), [(40, 0), (0, 0), (0, 0)]), []
    for most in (0, 1):
        monkeypatch.setattr(dense_bricks, "MOST_UNIFORM", most)
        layer = lumpy_layer(voxels)
        brickmap = layer.volume.voxels().brickmap
        assert brickmap.is_full == (brickmap.bricks == len(brickmap.index)) == most
        pictures.append(renderer.render(scene(layer, OBLIQUE, mode), SIZE).raw)
    assert pictures[0][..., :3].std() > 0.01
    np.testing.assert_allclose(*pictures, atol=1e-5)
