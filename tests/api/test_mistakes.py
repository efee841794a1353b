"""A natural mistake, or a failure of the driver, is a `VolviewError` that names its cause."""

import os
import subprocess
import sys

import numpy as np
import pyopencl as cl
import pytest
from small_scenes import ball

import volview as vv

ARRAY = ball()
VOLUME = vv.Volume(ARRAY)
SCENE = vv.scene_of(VOLUME)
LAYER = SCENE.layers[0]
MISTAKES = [
    (lambda: vv.load(ARRAY), "path must be"),
    (lambda: vv.load("a.nii", spcing=(1, 1, 1)), "spcing.*did you mean spacing"),
    (lambda: vv.Volume(ARRAY, scale=2), "did you mean spacing"),
    (lambda: LAYER.replace(cmap="hot"), "did you mean colormap"),
    (lambda: vv.render(ARRAY, bg_img=ARRAY), "the background first"),
    (lambda: vv.Volume("scan.nii"), "vv.load"),
    (lambda: vv.Volume([ARRAY, ARRAY]), "np.stack"),
    (lambda: vv.Volume(ARRAY, (1, 1, 2)), "4 x 4"),
    (lambda: vv.Volume(ARRAY, spacing=(1, 2)), "spacing"),
    (lambda: VOLUME.to_numpy("1"), "frame must be a whole number"),
    (lambda: VOLUME.sample("here"), "points"),
    (lambda: vv.Layer(VOLUME), "by name"),
    (lambda: vv.Layer(volume=ARRAY), "volume"),
    (lambda: vv.Layer.from_preset(ARRAY), "vv.Volume"),
    (lambda: vv.layer_of("scan.nii"), "vv.load"),
    (lambda: vv.Scene(layers=[VOLUME]), "layers"),
    (lambda: vv.scene_of(None), "array"),
    (lambda: vv.scene_of(ARRAY, 3), "preset"),
    (lambda: vv.scene_of(ARRAY, frame="last"), "frame"),
    (lambda: vv.scene_of(ARRAY, mod="mip"), "mod"),
    (lambda: setattr(SCENE, "mode", "mip"), r"replace\(mode="),
    (lambda: SCENE.with_layer(1, visible=False), "no layer 1"),
    (lambda: SCENE.save(None), "path"),
    (lambda: SCENE.camera_for(0), "aspect"),
    (lambda: SCENE.camera_for(1).zoomed(0), "zoom"),
    (lambda: SCENE.camera_for(1).orbited("left"), "azimuth must be a number"),
    (lambda: vv.framed_camera(SCENE), "layers must be"),
    (lambda: vv.framed_camera(LAYER, "front"), "anterior"),
    (lambda: vv.slice_scene(VOLUME, "axial"), "vv.scene_of"),
    (lambda: vv.slice_scene(SCENE, "axial", 12), "through"),
    (lambda: vv.render(ARRAY, size=(512,)), "width and a height"),
    (lambda: vv.render(ARRAY, size=(8, 8), seed="a"), "seed"),
    (lambda: vv.render(ARRAY, size=(8, 8)).save(5), "path"),
    (lambda: vv.Renderer().render(VOLUME), "vv.scene_of"),
    (lambda: next(vv.Renderer().refine(LAYER)), "vv.scene_of"),
    (lambda: vv.Renderer().pick(SCENE, (8, 8), 3), "column and a row"),
    (lambda: vv.render_sheet(SCENE, vv.Renderer()), "renderer must be a Renderer"),
    (lambda: vv.mesh_of(SCENE), "scene.layers"),
    (lambda: vv.turntable(VOLUME), "vv.scene_of"),
    (lambda: vv.keyframes([SCENE, "b.json"]), "scenes must be"),
    (lambda: vv.save_movie(SCENE, "a.gif"), "scenes must be"),
    (lambda: vv.refitted(SCENE, [VOLUME]), "vv.load_template"),
    (lambda: vv.load_scene(SCENE), "path"),
    (lambda: vv.limit_memory("lots"), "2GB"),
]


@pytest.mark.parametrize(("call", "cause"), MISTAKES)
def test_a_mistake_is_named(call, cause):
    with pytest.raises(vv.VolviewError, match=cause):
        call()


@pytest.mark.parametrize("call", ["enqueue_nd_range_kernel", "enqueue_fill_buffer", "enqueue_copy", "Buffer"])
@pytest.mark.parametrize(("code", "advice"), [("OUT_OF_RESOURCES", "--memory"), ("INVALID_VALUE", "--device")])
def test_a_drivers_failure_names_the_way_out(monkeypatch, call, code, advice):
    def fail(*_, **__):
        raise cl.RuntimeError(cl._cl._ErrorRecord(msg="", code=getattr(cl.status_code, code), routine=call))

    renderer = vv.Renderer()
    monkeypatch.setattr(cl, call, fail)
    with pytest.raises(vv.VolviewError, match=f"{code}.*{advice}"):
        renderer.render(SCENE, (8, 8))


def test_a_picture_needs_no_writable_home_even_after_pyopencl_was_imported(tmp_path):
    (home := tmp_path / "not a folder").touch()
    script = "import pyopencl, numpy, volview; print(volview.render(numpy.eye(8), size=(8, 8), mode='slice').size)"
    folders = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(home))
    done = subprocess.run([sys.executable, "-Pc", script], env=os.environ | folders, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("(8, 8)\n", "")


def test_changing_what_to_numpy_gave_leaves_the_volume_alone():
    volume = vv.Volume(ARRAY.copy())
    volume.to_numpy()[:] = 0
    np.testing.assert_array_equal(volume.to_numpy(), ARRAY)
