"""A picture's depth, normals, labels and values, against closed forms."""

import gc
import os
import pickle
import weakref

import nibabel
import numpy as np
import pytest
from budgets import budget
from layered_scenes import HALF, RED, across, block, labelled
from numpy.testing import assert_allclose, assert_array_equal
from small_scenes import OBLIQUE, ball, lumpy_layer, parallel, placed, scene

import volview as vv
from volview.rendering import renderer as renderer_module

SOLID = vv.TransferFunction(points=[(0.49, 1, 1, 1, 0), (0.51, 1, 1, 1, 1)])


def half_way_into(thickness, extinction):
    return -np.log((1 + np.exp(-extinction * thickness)) / 2) / extinction


@pytest.mark.parametrize(("mode", "tolerance"), [("iso", 0.06), ("shaded", 0.6)])
def test_a_ball_in_perspective_has_its_depth_and_normals_in_every_tile(renderer, mode, tolerance, monkeypatch):
    monkeypatch.setattr(renderer_module, "TILE_PIXELS", 1)
    camera, size = vv.Camera(position=(20, 25, 12), target=(3, 0, 0), fov=50), (50, 70)
    picture = renderer.render(scene(vv.Layer(volume=placed(ball()), transfer=SOLID, level=0.5), camera, mode), size)
    rows, columns = np.indices(size[::-1]) + 0.5
    spread = 2 * np.tan(np.radians(25)) / 70
    rays = np.dstack([(columns - 25) * spread, (35 - rows) * spread, -np.ones_like(rows)]) @ camera.axes
    nearest = -(rays @ camera.position) / (rays**2).sum(-1)
    missed_by = np.linalg.norm(camera.position + nearest[..., None] * rays, axis=-1)
    depth = nearest - np.sqrt((100 - missed_by**2).clip(0) / (rays**2).sum(-1))
    hits = missed_by < 8
    assert picture.depth.dtype == picture.normal.dtype == np.float32
    assert_allclose(picture.depth[hits], depth[hits], atol=tolerance)
    assert_allclose(picture.normal[hits], (camera.position + depth[..., None] * rays)[hits] / 10, atol=0.06)
    assert np.isnan(picture.depth[missed_by > 10.5]).all()
    assert np.isnan(picture.normal[missed_by > 10.5]).all()


@pytest.mark.parametrize("mode", ["composite", "voxels"])
@pytest.mark.parametrize("extinction", [1e-4, HALF, 2])
def test_the_depth_of_fog_is_where_half_of_its_opacity_is_reached(renderer, mode, extinction):
    picture = renderer.render(scene(block((8, 8, 30), extinction), mode=mode), (4, 4))
    assert picture.depth == pytest.approx(300 - 15 + half_way_into(30, extinction), abs=0.05)
    assert_allclose(picture.normal, np.broadcast_to((0, 0, 1), (4, 4, 3)), atol=1e-4)


def test_fog_that_leaves_no_trace_has_no_depth(renderer):
    assert np.isnan(renderer.render(scene(block((8, 8, 30), 3e-5)), (4, 4)).depth).all()


def test_overlapping_layers_share_one_depth(renderer):
    layers = [block((8, 8, 30), 0.02), block((8, 8, 30), 0.03, edges=(2, 2, 2))]
    picture = renderer.render(vv.Scene(layers=layers, camera=parallel(), mode="composite"), (4, 4))
    assert picture.depth == pytest.approx(300 - 15 + half_way_into(30, 0.05), abs=0.02)


@pytest.mark.parametrize("mode", ["cinematic", "mip"])
def test_a_sphere_has_its_depth_and_normals(renderer, mode):
    sphere = vv.Spheres(centers=[(0, 0, 20)], radius=5)
    picture = renderer.render(scene(block((2, 2, 2), 0.01), parallel(height=6), mode, objects=[sphere]), (6, 6), 1)
    x, y = across(6, 6)
    z = np.sqrt(25 - x**2 - y**2)
    assert_allclose(picture.depth, 280 - z, atol=0.01)
    if mode == "cinematic":
        assert_allclose(picture.normal, np.dstack(np.broadcast_arrays(x, y, z)) / 5, atol=0.01)


@pytest.mark.parametrize("height", [10, -10])
def test_fog_and_a_translucent_plane_share_one_depth(renderer, height):
    """Together they let 1/16 through, so the depth is where 17/32 is left."""
    corners = [(-50, -50, height), (50, -50, height), (0, 50, height)]
    plane = vv.Triangles(vertices=corners, faces=[(0, 1, 2)], color=(1, 1, 1, 0.5))
    picture = renderer.render(scene(block((8, 8, 30), HALF), mode="cinematic", objects=[plane]), (4, 4), 1)
    assert picture.depth == pytest.approx(min(300 - height, 285 + np.log(32 / 17) / HALF), abs=0.05)


@pytest.mark.parametrize("mode", ["composite", "iso", "mip", "slice"])
def test_labels_keep_their_own_numbers(renderer, mode):
    labels, large = np.zeros((12, 4, 9), "i8"), 2**53 + 1
    labels[:4, :, 2:7], labels[4:8, :, 2:7], labels[:, :, 8] = large, -3, 7
    layer = labelled(labels, {large: (RED, 1), -3: (RED, 5)})
    picture = renderer.render(scene(layer, parallel(height=2), mode), (12, 2))
    assert picture.labels.tolist() == [[large] * 4 + [-3] * 4 + [0] * 4] * 2


@pytest.mark.parametrize(
    ("mode", "fields", "reduce"),
    [
        ("mip", {}, np.max),
        ("minip", {}, np.min),
        ("xray", {}, np.mean),
        ("slice", {}, lambda values, axis: values[..., 4]),
        ("slice", {"slab": 2, "slab_shows": "min"}, lambda values, axis: values[..., 3:6].min(axis)),
    ],
)
@pytest.mark.parametrize("window", [(-900, -800), (800, 900)])
def test_values_are_those_of_the_data_whatever_the_window(renderer, mode, fields, reduce, window):
    values = np.random.default_rng(0).uniform(10, 90, (8, 8, 9)).astype("f4")
    layer = vv.Layer(volume=placed(values), window=window)
    found = renderer.render(scene(layer, parallel(height=10), mode, **fields), (10, 10)).values
    assert_allclose(found[1:-1, 1:-1], np.rot90(reduce(values, axis=2)), atol=0.2)
    assert np.isnan(found[0]).all()


def test_the_depth_of_a_projection_is_that_of_its_peak(renderer):
    values = np.zeros((4, 4, 21), "f4")
    values[..., 3] = 1
    picture = renderer.render(scene(vv.Layer(volume=placed(values)), mode="mip"), (2, 2))
    assert picture.depth == pytest.approx(307, abs=0.01)


@pytest.mark.parametrize(("mode", "name"), [("composite", "depth"), ("mip", "values")])
def test_a_streamed_volume_has_the_same_buffers(renderer, mode, name):
    rise = np.linspace(0.1, 0.4, 130, dtype="f4")[:, None, None]
    shown = scene(lumpy_layer((rise * np.full((130, 120, 110), 1000)).astype("i2"), 1000), OBLIQUE.zoomed(0.3), mode)
    whole = getattr(renderer.render(shown, (40, 40)), name)
    with budget("8MB"):
        assert renderer.streams(shown)
        assert_allclose(getattr(renderer.render(shown, (40, 40)), name), whole, atol=0.3)
    assert np.nanstd(whole) > 5


@pytest.mark.parametrize(
    ("mode", "name", "message"),
    [
        ("composite", "values", "mip, minip, xray, radiograph and slice do"),
        ("xray", "depth", "mode xray has no depth"),
        ("mip", "normal", "composite, shaded, iso"),
        ("composite", "labels", "no layer of labels"),
    ],
)
def test_a_buffer_that_means_nothing_is_refused(renderer, mode, name, message):
    with pytest.raises(vv.VolviewError, match=message):
        getattr(renderer.render(scene(block((2, 2, 2)), mode=mode), (2, 2)), name)


def test_a_pickled_picture_has_what_was_read(renderer):
    picture = renderer.render(scene(block((2, 2, 2)), mode="mip"), (2, 2))
    assert_array_equal(picture.values, pickle.loads(pickle.dumps(picture)).values)
    with pytest.raises(vv.VolviewError, match="read before"):
        _ = pickle.loads(pickle.dumps(picture)).depth


def test_a_picture_lets_a_scan_go_and_reads_its_file_again(tmp_path):
    x, _ = across(4, 4)
    nibabel.Nifti1Image(np.dstack([x.T, x.T]).astype("f4"), placed(np.zeros((4, 4, 2))).affine).to_filename(
        path := tmp_path / "a.nii"
    )
    shown = scene(vv.Layer(volume=vv.load(path)), parallel(height=4), "mip")
    first, second = (vv.Renderer().render(shown, (4, 4)) for _ in range(2))
    volume = weakref.ref(shown.layers[0].volume)
    del shown
    gc.collect()
    assert volume() is None
    assert_allclose(first.values, x, atol=0.01)
    os.utime(path, (0, 0))
    with pytest.raises(vv.VolviewError, match="has changed"):
        _ = second.values
