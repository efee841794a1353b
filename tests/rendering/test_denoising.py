"""The default picture of `lit` and `cinematic` is clean, keeps anatomy, and converges to the plain mean."""

import itertools
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from small_scenes import OBLIQUE, ball, box, haze, lumps, lumpy_layer, parallel, placed, rainbow, scene, write_panorama

import volview as vv
from volview.rendering.denoising.denoiser import Denoiser

SIZE = (96, 80)
INSTANT = 1e-9  # seconds; a picture then gets the least that there is, a sixteenth of a path for each pixel
BALL = vv.Layer(volume=placed(ball()), transfer=haze(2, (0.9, 0.7, 0.6)))
LUMPS = scene(lumpy_layer(), OBLIQUE.zoomed(1.4), "cinematic")


def grey(picture):
    return picture.pixels[..., :3].astype(float)


def exact(renderer, shown, size=SIZE, samples=256):
    return grey(renderer.render(shown.replace(denoise=False), size, samples, seed=1))


def error(picture, truth):
    return np.sqrt(np.mean((grey(picture) - truth) ** 2))


def kinds_of_scene(folder):
    sky = np.full((8, 16, 3), 0.25)
    sky[2, 3] = 32, 16, 8
    labels = vv.LabelLayer(volume=placed((lumps() * 4).astype("u1")))
    cut = vv.Cut(shape=vv.Ellipsoid(center=(6, 8, 4), radii=(9, 9, 9)))
    suns = [vv.Sun(toward=toward, irradiance=1) for toward in itertools.product((-1, 1), (-1, 1), (0.5, 2))]
    return {
        "scan": LUMPS,
        "lit": LUMPS.replace(mode="lit"),
        "smoke": LUMPS.with_layer(transfer=haze(0.4), surface=0, anisotropy=0.6).replace(lights="daylight"),
        "emission": LUMPS.with_layer(transfer=rainbow(emission=[(0.4, 0), (1, 3)])),
        "panorama": LUMPS.replace(lights=[vv.Sky(image=write_panorama(folder / "sky.hdr", sky))]),
        "eight suns": LUMPS.replace(lights=suns),
        "labels": LUMPS.replace(layers=[LUMPS.layers[0].replace(transfer=haze(0.03)), labels]),
        "cuts": LUMPS.with_layer(cuts=[cut]).replace(clip=[vv.Plane(point=(0, 0, 5), normal=(0, 0, -1))]),
    }


@pytest.mark.parametrize("kind", ["scan", "lit", "smoke", "emission", "panorama", "eight suns", "labels", "cuts"])
def test_one_sample_is_cleaner_than_eight_plain_ones_and_as_bright(renderer, tmp_path, kind):
    shown = kinds_of_scene(tmp_path)[kind]
    truth, picture = exact(renderer, shown), renderer.render(shown, SIZE, 1)
    plain = shown.replace(denoise=False, mode="cinematic", bounces=1 if kind == "lit" else shown.bounces)
    assert error(picture, truth) < error(renderer.render(plain, SIZE, 8), truth)
    # In so small a picture, the filter spreads an emitter's light into the dark, where the tone map makes more of it.
    assert grey(picture).mean() == pytest.approx(truth.mean(), rel=0.06 if kind == "emission" else 0.03)


def test_every_build_cleans_and_reuses_alike(each_renderer, renderer):
    truth = exact(renderer, LUMPS)
    assert error(each_renderer.render(LUMPS, SIZE, 2), truth) < 1.2 * error(renderer.render(LUMPS, SIZE, 2), truth)
    each_renderer.render(LUMPS.replace(camera=LUMPS.camera.orbited(2)), SIZE, seconds=INSTANT)
    assert grey(each_renderer.render(LUMPS, SIZE, seconds=INSTANT)).mean() == pytest.approx(truth.mean(), rel=0.05)


def test_the_picture_converges_to_the_plain_mean(renderer):
    shown, size = scene(BALL, OBLIQUE.zoomed(2), "cinematic"), (32, 32)
    truth = exact(renderer, shown, size, 8192)
    errors = [error(renderer.render(shown, size, samples), truth) for samples in (4, 64, 4096)]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 0.7


def test_raw_has_the_noise_of_its_samples_and_no_bias(renderer):
    raw, plain = (renderer.render(each, (256, 256), 1).raw for each in (LUMPS, LUMPS.replace(denoise=False)))
    assert set(np.unique(raw[..., 3].round(6))) == {0, 1}
    assert_allclose(raw.mean(axis=(0, 1)), plain.mean(axis=(0, 1)), rtol=0.03)


def contrast(pixels, feature, beside):
    return pixels[feature].mean(axis=(0, 1)) - pixels[beside].mean(axis=(0, 1))


@pytest.mark.parametrize("mode", ["lit", "cinematic"])
@pytest.mark.parametrize("column", [30, 31])
def test_a_vessel_one_voxel_wide_keeps_its_contrast_at_the_smallest_budget(mode, column):
    """It is one pixel wide, and lies on a wall of another colour."""
    voxels = np.zeros((64, 64, 12), "f4")
    voxels[..., :4], voxels[column, :, 4] = 1, 2
    transfer = vv.TransferFunction(points=[(0.3, 1, 1, 1, 0), (1, 0.9, 0.9, 0.9, 0.9), (1.2, 0.8, 0.1, 0.1, 0.99)])
    shown, renderer = (
        scene(vv.Layer(volume=placed(voxels), transfer=transfer), parallel(height=64), mode),
        vv.Renderer(),
    )
    places = np.s_[8:56, column : column + 1], np.s_[8:56, column + 6 : column + 12]
    picture = grey(renderer.render(shown, (64, 64), seconds=INSTANT))
    kept, true = (contrast(each, *places)[1] for each in (picture, exact(renderer, shown, (64, 64))))
    assert true < -20
    assert kept / true > 0.85
    assert (picture[8:56, column - 3 : column + 4, 1].argmin(axis=1) == 3).all()


@pytest.mark.parametrize("mode", ["lit", "cinematic"])
def test_a_faint_lesion_keeps_its_contrast_at_the_smallest_budget(mode):
    """It lies in a wall, six pixels wide and a twentieth darker. The same paths without it show what it adds."""
    transfer = vv.TransferFunction(
        points=[(0.3, 0.8, 0.8, 0.8, 0), (1, 0.8, 0.8, 0.8, 0.9), (1.1, 0.76, 0.76, 0.76, 0.9)]
    )
    healthy = np.zeros((64, 64, 12), "f4")
    healthy[..., :8] = 1
    ill = healthy.copy()
    ill[29:35, 29:35] *= 1.1
    scenes = [
        scene(vv.Layer(volume=placed(each), transfer=transfer), parallel(height=64), mode) for each in (ill, healthy)
    ]
    kept = np.subtract(*(grey(vv.Renderer().render(each, (64, 64), seconds=INSTANT)) for each in scenes))
    true = np.subtract(*(exact(vv.Renderer(), each, (64, 64), 1024) for each in scenes))
    places = np.s_[30:34, 30:34], np.s_[24:40, 38:44]
    assert contrast(true, *places).mean() < -2.5
    assert 0.8 < contrast(kept, *places).mean() / contrast(true, *places).mean() < 1.4


def test_nothing_is_drawn_outside_the_outline():
    picture = vv.Renderer().render(
        scene(box((9, 9, 9), haze(3)), parallel(height=32), "cinematic"), (32, 32), seconds=INSTANT
    )
    assert picture.pixels[13:19, 13:19, :3].min() > 30
    picture = picture.pixels[..., :3].copy()
    picture[11:21, 11:21] = 0
    assert not picture.any()


def test_a_picture_without_a_limit_is_about_as_clean_as_64_plain_samples(renderer):
    picture, truth = renderer.render(LUMPS, SIZE), exact(renderer, LUMPS, samples=1024)
    assert picture.samples <= 16
    assert error(picture, truth) < 1.15 * error(renderer.render(LUMPS.replace(denoise=False), SIZE), truth)
    assert_array_equal(picture.pixels, vv.Renderer().render(LUMPS, SIZE).pixels)


@pytest.mark.parametrize("noise", [0.012, 0.006])
def test_a_noise_limit_gives_about_that_error(renderer, noise):
    picture, truth = renderer.render(LUMPS, SIZE, noise=noise), exact(renderer, LUMPS, samples=2048)
    shows = picture.raw[..., 3] > 0
    assert np.sqrt(np.mean((grey(picture) - truth)[shows] ** 2)) / 255 == pytest.approx(noise, rel=0.5)


@pytest.mark.parametrize("seconds", [0.4, 0.7, 3, 20])
def test_a_time_limit_is_used_and_kept_even_below_one_sample(monkeypatch, seconds):
    """On a clock that only the kernels move: by a second for a path in every pixel, and a tenth for a march."""
    now, ticks, march, trace = [0.0], itertools.count(), Denoiser.march, Denoiser.trace

    def timed_march(self, steps):
        now[0] += 0.1 if steps == 1 else 0.15
        yield from march(self, steps)

    def timed_trace(self, rounds):
        now[0] += rounds * self.paths_per_round
        yield from trace(self, rounds)

    monkeypatch.setattr(time, "perf_counter", lambda: now[0] + next(ticks) * 1e-7)
    monkeypatch.setattr(Denoiser, "march", timed_march)
    monkeypatch.setattr(Denoiser, "trace", timed_trace)
    vv.Renderer().render(LUMPS, SIZE, seconds=seconds)
    assert now[0] == pytest.approx(seconds, rel=0.1)


@pytest.mark.parametrize("size", [(1, 1), (1, 37), (37, 1), (33, 35)])
@pytest.mark.parametrize("limit", [{}, {"seconds": INSTANT}, {"samples": 3}], ids=str)
def test_the_smallest_pictures(renderer, size, limit):
    picture = renderer.render(scene(box((60, 60, 4), haze(3)), mode="cinematic"), size, **limit)
    assert np.isfinite(picture.raw).all()
    assert picture.pixels[size[1] // 2, size[0] // 2, :3].min() > 30
