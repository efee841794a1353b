"""A GPU whose driver fails costs no picture. PoCL plays the GPU."""

import numpy as np
import pytest
from prerequisites import missing
from small_scenes import OBLIQUE, lumpy_layer, scene

import volview as vv
from volview.cli import main
from volview.opencl import device, devices

SIZE = (24, 20)


class MadeUpGpu(devices.DeviceInfo):
    kind = "gpu"


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """Gives a function that replaces a piece of text in the GPU's programs, and the list of devices."""
    found = {"Portable" in str(each): each for each in devices.find_devices()}
    listed = [MadeUpGpu((found.get(True) or missing("PoCL")).handle), found[False]]
    edits, compile_as_given, usual_path = [], device.Device.compile, device.Device.cache_path

    def compile_edited(self, source, defines):
        source = device.with_includes(source)
        for old, new in edits if self.info.kind == "gpu" else ():
            source = source.replace(old, new)
        return compile_as_given(self, source, defines)

    def cache_path(self, source):
        return tmp_path / "passed" if source.startswith("the known picture") else usual_path(self, source)

    monkeypatch.delenv("VOLVIEW_DEVICE", raising=False)
    monkeypatch.setattr(devices, "find_devices", lambda: listed)
    monkeypatch.setattr(devices, "_failed", set())
    monkeypatch.setattr(device.Device, "compile", compile_edited)
    monkeypatch.setattr(device.Device, "cache_path", cache_path)
    monkeypatch.setattr("volview.rendering.renderer.open_device", device.Device)
    return lambda *edit: edits.append(edit), listed


def test_a_sound_driver_is_used_and_checked_once(machine):
    spoil, _ = machine
    assert vv.Renderer().device.info.kind == "gpu"
    spoil("void render", "nonsense")
    assert vv.Renderer().device.info.kind == "gpu"


@pytest.mark.parametrize(
    ("edit", "told"),
    [
        (("void render", "nonsense"), "cannot compile"),
        (("quantised(c.b, 255)", "quantised(c.c, 255)"), "wrongly"),
    ],
)
def test_the_cpu_takes_over_and_says_so_once(machine, renderer, edit, told):
    machine[0](*edit)
    shown = scene(lumpy_layer(), OBLIQUE, "shaded")
    with pytest.warns(vv.VolviewWarning, match=f"{told}.*the CPU renders") as warned:
        pictures = [vv.Renderer().render(shown, SIZE) for _ in range(2)]
    assert len(warned) == 1
    for picture in pictures:
        np.testing.assert_array_equal(picture.pixels, renderer.render(shown, SIZE).pixels)


@pytest.mark.parametrize(
    "work",
    [
        lambda renderer, shown: renderer.render(shown, SIZE).raw,
        lambda renderer, shown: [*renderer.refine(shown, SIZE)][-1].raw,
        lambda renderer, shown: renderer.pick(shown, SIZE, (12, 10)),
    ],
)
def test_a_program_that_fails_later_moves_the_renderer(machine, renderer, work):
    on_gpu, shown = vv.Renderer(), scene(lumpy_layer(), OBLIQUE, "mip")
    machine[0]("Extremum best_along", "nonsense")
    with pytest.warns(vv.VolviewWarning, match="cannot compile"):
        np.testing.assert_array_equal(work(on_gpu, shown), work(renderer, shown))
    assert on_gpu.device.info.kind == "cpu"


def test_the_list_marks_the_device_that_is_really_used(machine, capsys):
    machine[0]("void tonemap_8_bits", "nonsense")
    assert main(["devices"]) == 0
    printed = capsys.readouterr()
    assert "* 1: cpu" in printed.out
    assert "the CPU renders" in printed.err


def test_without_a_cpu_the_failure_is_told(machine):
    spoil, listed = machine
    spoil("void render", "nonsense")
    listed.pop()
    with (
        pytest.warns(vv.VolviewWarning, match="no CPU runtime"),
        pytest.raises(vv.VolviewError, match="cannot compile"),
    ):
        vv.Renderer().render(scene(lumpy_layer(), OBLIQUE, "shaded"), SIZE)
