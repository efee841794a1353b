"""The light volume of `shaded` and `iso`, on a floor with a block that floats above it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.ndimage import uniform_filter
from small_scenes import haze, parallel, placed, scene

import volview as vv
from volview.opencl.device import Device

VOXELS = np.zeros((64, 64, 40), "f4")
VOXELS[:, :, :6] = VOXELS[24:40, 24:40, 18:28] = 1
FLOOR = vv.Layer(
    volume=placed(uniform_filter(VOXELS)), transfer=haze(4), level=0.5, ambient=0.2, diffuse=0.8, specular=0
)
FROM_ABOVE = scene(FLOOR, parallel(height=64), "shaded")
PLACES = {"-x": (32, 13), "+x": (32, 50), "+y": (13, 32), "-y": (50, 32), "top": (32, 32), "corner": (3, 3)}


def brightness(renderer, shown):
    picture = renderer.render(shown, (64, 64)).raw[..., 0]
    return {name: picture[place] for name, place in PLACES.items()}


def assert_shadow_falls(renderer, mode, toward, dark):
    seen = brightness(renderer, FROM_ABOVE.replace(mode=mode, shadows=1, lights=[vv.Sun(toward=toward)]))
    assert seen.pop(dark) == pytest.approx(0.2, abs=0.12)
    assert min(seen.values()) > 0.6


@pytest.mark.parametrize("mode", ["shaded", "iso"])
def test_an_open_surface_does_not_shade_itself(renderer, mode):
    sunny = FROM_ABOVE.replace(mode=mode, shadows=1, lights=[vv.Sun(toward=(1, 0, 1))])
    assert brightness(renderer, sunny)["top"] == pytest.approx(0.2 + 0.8 * np.sqrt(0.5), rel=0.1)
    assert brightness(renderer, FROM_ABOVE.replace(mode=mode, occlusion=1))["top"] == pytest.approx(1, rel=0.15)


@pytest.mark.parametrize("mode", ["shaded", "iso"])
@pytest.mark.parametrize(("toward", "dark"), [((1, 0, 1), "-x"), ((-1, 0, 1), "+x"), ((0, -1, 1), "+y")])
def test_a_shadow_falls_away_from_the_sun(renderer, mode, toward, dark):
    assert_shadow_falls(renderer, mode, toward, dark)


def test_every_build_casts_it(each_renderer):
    assert_shadow_falls(each_renderer, "shaded", (0, 1, 1), "-y")


def test_what_is_clipped_away_casts_none(renderer):
    shown = FROM_ABOVE.replace(shadows=1, lights=[vv.Sun(toward=(1, 0, 1))])
    seen = brightness(renderer, shown.replace(clip=[vv.Plane(point=(0, 0, -8), normal=(0, 0, -1))]))
    assert seen["-x"] == pytest.approx(seen["+x"], abs=0.02)


@pytest.mark.parametrize("mode", ["shaded", "iso"])
def test_occlusion_darkens_the_floor_by_the_block(renderer, mode):
    plain, half, full = (
        renderer.render(FROM_ABOVE.replace(mode=mode, occlusion=each), (64, 64)).raw for each in (0, 0.5, 1)
    )
    share = full[..., 0] / plain[..., 0]
    assert share[32, 21] < share[3, 3] - 0.05
    assert_allclose(half, (plain + full) / 2, atol=0.02)


def test_the_kept_light_follows_every_change(renderer):
    shown = FROM_ABOVE.replace(occlusion=1, lights=[vv.Sun(toward=(1, 0, 1))])
    for change in [
        {},
        {"shadows": 1},
        {"lights": "dramatic"},
        {"camera": parallel((0.5, 0.2, 0.8), 70, target=(20, -20, 0))},
        {"occlusion": 0, "layers": [FLOOR.replace(transfer=haze(0.1))]},
        {"occlusion": 0.7},
        {"clip": [vv.Plane(point=(0, 0, 0), normal=(1, 0, 0))]},
        {"mode": "iso"},
        {"layers": [FLOOR.replace(level=0.9)]},
    ]:
        shown = shown.replace(**change)
        assert_allclose(renderer.render(shown, (32, 32)).raw, vv.Renderer().render(shown, (32, 32)).raw, atol=0.005)


def test_light_is_rebuilt_only_when_it_must_be(renderer, monkeypatch):
    launched, launch = [], Device.launch

    def noted(device, kernel, *arguments, **options):
        launched.append(kernel.function_name)
        launch(device, kernel, *arguments, **options)

    def work_for(shown):
        launched.clear()
        renderer.render(shown, (8, 8))
        return set(launched)

    monkeypatch.setattr(Device, "launch", noted)
    shown = FROM_ABOVE.replace(occlusion=1, shadows=1, lights=[vv.Sun(toward=(1, 0, 1))])
    work_for(shown)
    drawing = work_for(shown)
    assert not drawing & {"occlusion", "shadows"}
    assert work_for(shown.replace(camera=shown.camera.orbited(40, -30), shadows=0.5).with_layer(ambient=1)) == drawing
    assert work_for(shown.replace(lights=[vv.Sun(toward=(0, 1, 1))])) - drawing == {"shadows"}
    assert work_for(shown.with_layer(transfer=haze(3.21))) >= {"occlusion", "shadows"}
