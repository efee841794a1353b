"""Oclgrind checks each access of the build that GPUs run."""

import os
import subprocess
import sys

import numpy as np
import pytest
from prerequisites import program
from small_scenes import OBLIQUE, haze, lumps, lumpy_layer, parallel, placed, rainbow, scene, write_panorama
from some_shapes import scattered

import volview as vv
from volview.modes import view_modes
from volview.volume import DenseVoxels

RENDER = """
import sys, volview as vv
renderer = vv.Renderer("Oclgrind", lanes=1)
for path in sys.argv[1:]:
    print(renderer.render(vv.load_scene(path), (9, 7), samples=2).pixels[..., :3].max())
"""
# Every volume is streamed, in the smallest blocks, and shown as they are finished.
STREAMED = """
from volview.rendering.streaming import passes, streamer
streamer.fits, streamer.LARGEST_BLOCK_BYTES, passes.REVEAL_SECONDS = lambda *_: False, 1, 0
import sys, volview as vv
renderer = vv.Renderer("Oclgrind", lanes=1)
for path in sys.argv[1:]:
    scene = vv.load_scene(path)
    assert renderer.streams(scene)
    *_, picture = renderer.refine(scene, (9, 7), samples=2)
    print(picture.pixels[..., :3].max())
assert renderer.pick(scene, (9, 7), (4, 3))
"""
# The light has half of the resolution, and is carried from a picture of another size.
TIMED = """
import sys, volview as vv
renderer, scene = vv.Renderer("Oclgrind", lanes=1), vv.load_scene(sys.argv[1])
renderer.render(scene.replace(camera=scene.camera.orbited(5)), (13, 6), samples=1)
print(renderer.render(scene, (9, 7), seconds=1e-9).pixels[..., :3].max())
"""
# The depth channel is drawn too. The last scene is streamed.
BUFFERS = """
from volview.rendering.streaming import streamer
import sys, volview as vv
renderer = vv.Renderer("Oclgrind", lanes=1)
for number, path in enumerate(sys.argv[1:]):
    if number == len(sys.argv) - 2:
        streamer.fits, streamer.LARGEST_BLOCK_BYTES = lambda *_: False, 1
    picture = renderer.render(vv.load_scene(path), (9, 7), samples=1)
    print(picture.labels.max())
"""
OVERRUN = """
from volview import Renderer
device = Renderer("Oclgrind", lanes=1).device
device.launch(device.compile("kernel void run(global int *to) { to[1] = 0; }", {})["run"], (1,), device.empty(4))
"""
SMALL = lumps((17, 14, 9))
CLOSE = OBLIQUE.zoomed(3)


def under_oclgrind(folder, script, *arguments):
    """What the script printed, and what Oclgrind found."""
    log, environment = folder / "oclgrind.log", {**os.environ, "XDG_CACHE_HOME": str(folder)}
    command = [program("oclgrind"), "--log", log, "--max-errors", "3", sys.executable, "-c", script, *arguments]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout, log.read_text()


def assert_clean(folder, scenes, script=RENDER):
    paths = [folder / f"{number}.json" for number in range(len(scenes))]
    for each, path in zip(scenes, paths, strict=True):
        each.save(path)
    printed, found = under_oclgrind(folder, script, *paths)
    assert found == ""
    assert [int(brightest) > 0 for brightest in printed.split()] == [True] * len(scenes)


def test_oclgrind_sees_an_overrun(tmp_path):
    assert "Invalid write" in under_oclgrind(tmp_path, OVERRUN)[1]


def test_every_mode(tmp_path):
    assert_clean(tmp_path, [scene(lumpy_layer(SMALL), CLOSE, mode) for mode in view_modes()])


def test_the_plain_mean(tmp_path):
    assert_clean(tmp_path, [scene(lumpy_layer(SMALL), CLOSE, mode, denoise=False) for mode in ("lit", "cinematic")])


def test_reused_light(tmp_path):
    assert_clean(tmp_path, [scene(lumpy_layer(SMALL), CLOSE, "cinematic")], TIMED)


def test_every_kind_of_voxel(tmp_path):
    colors = (SMALL[..., None] * (255, 200, 90)).astype("u1")
    colored = vv.Volume(DenseVoxels.from_colors(colors), placed(SMALL).affine, vv.About(kind="rgb"))
    layers = [lumpy_layer((SMALL * 255).astype(dtype) * gain, 255 * gain) for dtype, gain in [("u1", 1), ("i2", 9)]]
    layers += [lumpy_layer(np.where(SMALL > 0.1, SMALL, np.nan)), layers[0].replace(volume=colored)]
    single = vv.Layer(volume=placed(np.ones((1, 1, 1), "u1")), transfer=haze(1))
    assert_clean(tmp_path, [*(scene(layer, CLOSE, "shaded") for layer in layers), scene(single, mode="shaded")])


@pytest.mark.parametrize("mode", ["shaded", "cinematic"])
def test_every_option_at_once(tmp_path, mode):
    transfer = rainbow(gradient_opacity=[(0, 0.5), (1, 1)], emission=[(0, 1)], finish=[(0, 0.3, 2), (1, 0.8, 0)])
    layer = lumpy_layer(SMALL[::2, ::2, ::2], transfer=transfer)
    lights = [vv.Sun(toward=(1, 1, 1)), vv.Sky(image=write_panorama(tmp_path / "sky.hdr", np.ones((2, 4, 3))))]
    inside = vv.Camera(position=(1, 1, 0), target=(0, 0, 0), fov=150)
    clip = [vv.Plane(point=(0, 0, 2), normal=(0.1, 0, -1))]
    assert_clean(tmp_path, [scene(layer, inside, mode, lights=lights, occlusion=1, shadows=1, clip=clip, aperture=9)])


def test_a_tree_of_nodes(tmp_path):
    volume = vv.Volume(vv.SparseVoxels([(0, 0, 0), (20_000, 2000, 2000)], [SMALL[4:12, 4:12, :8]] * 2))
    layer, camera = vv.Layer(volume=volume, transfer=haze(1)), parallel((0.8, 0.08, 0.08), 10, (4, 4, 4), 30_000)
    assert_clean(tmp_path, [scene(layer, camera, mode) for mode in ("shaded", "cinematic")])


def test_layers_labels_cuts_and_masks(tmp_path):
    lasso = vv.Lasso(camera=OBLIQUE, points=[(0, 0), (0.5, 0), (0, 0.5)])
    cuts = [vv.Cut(shape=lasso), vv.Cut(shape=vv.Ellipsoid(center=(0, 0, 0), radii=(3, 2, 2)), is_draft=True)]
    scan = lumpy_layer(SMALL, cuts=cuts, masks=[vv.Mask(volume=placed(SMALL > 0.1, (1, 1, 2)))])
    labels = vv.LabelLayer(volume=placed((SMALL * 20).astype("u1"), (0.5, 0.5, 0.5)), looks={3: "wet"})
    crop = vv.Box(center=(0, 0, 0), size=(12, 12, 8))
    layered = vv.Scene(layers=[scan, labels], camera=CLOSE, crop=crop)
    tinted = layered.with_layer(1, tints=True).replace(mode="voxels")
    assert_clean(tmp_path, [*(layered.replace(mode=mode) for mode in ("shaded", "cinematic", "mip", "slice")), tinted])


def test_sections_and_caps(tmp_path):
    cuts, planes = (
        [vv.Cut(shape=vv.Box(center=(4, 4, 4), size=(8, 8, 8)))],
        [vv.Plane(point=(0, 0, -2), normal=(0, 1, 1))],
    )
    scan = lumpy_layer(SMALL, cuts=cuts, cut_face="scan", masks=[vv.Mask(volume=placed(SMALL > 0.1))])
    assert_clean(tmp_path, [scene(scan, CLOSE, "iso", slice_planes=planes)])


def test_objects(tmp_path):
    """The scene is tiny, as twelve rays cross each node of its light volume."""
    among = scene(lumpy_layer(SMALL[::5, ::5, ::4]), CLOSE.zoomed(3), "shaded", objects=scattered(0, 1), shadows=1)
    assert_clean(tmp_path, [among, among.replace(mode="cinematic")])


def test_translucent_surfaces_tints_and_the_depth_channel(tmp_path):
    rod = lumps((44, 5, 4))
    scan = lumpy_layer(rod, level=[0.2, 0.5], opacity=0.3)
    labels, tint = vv.LabelLayer(volume=placed((rod * 5).astype("u1"))), lumpy_layer(SMALL, tints=True)
    sphere = vv.Spheres(centers=[(0, 0, 0)], radius=2, opacity=0.3)
    layered = vv.Scene(layers=[scan, labels], camera=CLOSE, mode="radiograph")
    tinted = layered.replace(layers=[scan, labels, tint], mode="iso", objects=[sphere])
    assert_clean(tmp_path, [tinted, layered.replace(mode="voxels"), layered], BUFFERS)


def test_streamed_passes(tmp_path):
    """Two blocks each. The labels end early, so that they are absent from some regions."""
    rod = lumps((44, 5, 4))
    scan = lumpy_layer(rod)
    labels = vv.LabelLayer(volume=placed((rod[:36] * 5).astype("u1"), (0.3, 1, 1), (8, 0, 0)))
    alone = [scene(scan, CLOSE, mode) for mode in ("xray", "voxels", "slice")]
    alone.append(scene(scan, CLOSE, "iso", objects=scattered(0, 3)))
    layered = [vv.Scene(layers=[scan, labels], camera=CLOSE, mode=mode) for mode in ("mip", "composite")]
    assert_clean(tmp_path, [*alone, *layered, scene(scan, CLOSE, "shaded", shadows=1)], STREAMED)
