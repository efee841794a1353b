"""Objects alone and unlit: where their surfaces are, and which colours they have."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose
from small_scenes import parallel
from some_shapes import scattered, seen_of, square

import volview as vv
from volview.opencl.sources import constant
from volview.rendering.objects.bvh import build_bvh
from volview.rendering.objects.normals import corner_normals

ASKEW = parallel((0.48, -0.6, 0.64), 22)
RED, GREEN = (1, 0, 0, 0.5), (0, 1, 0, 0.5)


def raw(renderer, objects, camera=ASKEW, side=24, **fields):
    return renderer.render(vv.Scene(objects=objects, camera=camera, mode="composite", **fields), (side, side)).raw


def share_that_differs(first, second):
    """A ray that grazes an edge may pass on either side of it."""
    return (abs(first - second).max(axis=-1) > 0.01).mean()


@cache
def reference(seed):
    return seen_of(scattered(seed), ASKEW, 24)


def test_every_build_sees_what_brute_force_does(each_renderer):
    for seed in range(2):
        assert (reference(seed)[..., 3] > 0).mean() > 0.4
        assert share_that_differs(raw(each_renderer, scattered(seed)), reference(seed)) < 0.005


@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1e6, 0), (1, 1e9)])
def test_size_and_distance_from_the_origin_change_nothing(renderer, scale, shift):
    matrix = np.diag([scale, scale, scale, 1.0])
    matrix[:3, 3] = shift
    camera = parallel(ASKEW.axes[2].tolist(), 22 * scale, np.full(3, shift), 300 * scale)
    seen = raw(renderer, [each.replace(transform=matrix) for each in scattered(0)], camera)
    assert share_that_differs(seen, reference(0)) < 0.005


def test_translucent_surfaces_blend_in_their_order_from_either_side(renderer):
    near, far = square(9, RED), square(-9, GREEN)
    for objects in ([near, far], [far, near]):
        assert_allclose(raw(renderer, objects, parallel())[..., :3] - (0.5, 0.25, 0), 0, atol=1e-5)
        assert_allclose(raw(renderer, objects, parallel((0, 0, -1)))[..., :3] - (0.25, 0.5, 0), 0, atol=1e-5)


def test_a_ray_through_an_edge_or_a_vertex_meets_a_mesh_once(renderer):
    x, y = np.indices((17, 17)).reshape(2, -1) - 8.0
    a = np.arange(17 * 17).reshape(17, 17)[:-1, :-1]
    faces = np.stack([a, a + 17, a + 18, a, a + 18, a + 1], axis=-1).reshape(-1, 3)
    mesh = vv.Triangles(vertices=np.stack([x, y, np.sin(x) + 0.3 * y], axis=1), faces=faces, color=RED)
    assert_allclose(raw(renderer, [mesh], parallel(height=12.5), 25)[..., 3], 0.5, atol=1e-5)


def test_a_translucent_tube_has_no_walls_at_its_joints(renderer):
    line = [(x, 0, 0) for x in (-30, -4, -3.9, -3.9, 0, 0.5, 6, 30)]
    alpha = raw(renderer, [vv.Tubes(lines=[line], radius=3, color=RED)], parallel((0.6, 0, 0.8), 5))[..., 3]
    assert_allclose(alpha, 0.75, atol=1e-5)


def test_a_tapering_tube_is_the_hull_of_its_ends_and_blends_their_colours(renderer):
    tube = vv.Tubes(lines=[[(-6, 0, 0), (6, 0, 0)]], radius=[4, 1], color=[(1, 0, 0), (0, 0, 1)])
    seen, lean = raw(renderer, [tube], parallel(height=24), 240), np.arcsin(3 / 12)
    area = 16 * (np.pi / 2 + lean) + (np.pi / 2 - lean) + 5 * 12 * np.cos(lean)
    assert seen[..., 3].sum() / 100 == pytest.approx(area, rel=0.005)
    assert_allclose(seen[120, [30, 188], :3], [(1, 0, 0), (0, 0, 1)], atol=0.01)
    assert (np.diff(seen[120, 75:175, 2]) > 0).all()


def test_a_sphere_in_perspective_fills_its_cone_and_surrounds_an_eye_inside(renderer):
    camera, ball = vv.Camera(position=(0, 10, 0), target=(0, 0, 0), fov=90), vv.Spheres(centers=[(0, 0, 0)], radius=6)
    assert raw(renderer, [ball], camera, 200)[..., 3].mean() == pytest.approx(np.pi * 0.75**2 / 4, rel=0.005)
    assert_allclose(raw(renderer, [ball.replace(radius=11, opacity=0.5)], camera)[..., 3], 0.5, atol=1e-5)
    assert not raw(renderer, [ball.replace(centers=[(0, 17, 0)])], camera).any()


def test_planes_and_the_crop_box_clip_objects(renderer):
    ball, camera = vv.Spheres(centers=[(0, 0, 0)], radius=10, color=RED), parallel(height=8)
    opened = raw(renderer, [ball], camera, clip=[vv.Plane(point=(0, 0, 0), normal=(0, 0, -1))])
    assert_allclose(opened[..., 3], 0.5, atol=1e-5)
    cropped = raw(renderer, [ball], camera, crop=vv.Box(center=(0, 0, 0), size=(4, 2, 30)))
    assert cropped[..., 3].mean() == pytest.approx(0.75 * 4 * 2 / 64, abs=1e-5)


def test_flat_repeated_and_hidden_primitives_do_no_harm(renderer):
    flat = vv.Triangles(vertices=[(0, 0, 0), (1, 1, 1), (2, 2, 2)], faces=[(0, 1, 2), (1, 1, 1)])
    point = vv.Triangles(vertices=[(0, 0, 0)], faces=[(0, 0, 0)])
    dot = vv.Tubes(lines=[[(0, 0, 0)] * 3], radius=5)
    same = vv.Spheres(centers=np.zeros((3000, 3)), radius=5)
    one = raw(renderer, [same.replace(centers=[(0, 0, 0)])])
    for objects in ([dot], [same], [flat, point, same, square(9, visible=False), square(8, opacity=0)]):
        assert_allclose(raw(renderer, objects), one, atol=1e-5)


@pytest.mark.parametrize("spread", [lambda u: u, lambda u: u**40, lambda u: 0 * u], ids=["even", "crowded", "same"])
def test_a_hierarchy_holds_each_box_once_within_its_parents(spread):
    low = spread(np.random.default_rng(0).uniform(0, 0.9, (3, 5000))).astype("f4")
    high, most = low + np.float32(0.01), constant("MOST_IN_LEAF")
    nodes, order = build_bvh(low, high)

    def held(number, depth):
        assert depth < constant("MAX_BVH_DEPTH")
        for sides, child in zip(nodes[number]["sides"].T, nodes[number]["children"], strict=True):
            if sides[0] <= sides[3]:
                own = [*held(child, depth + 1)] if child > 0 else order[~child // most :][: ~child % most + 1]
                assert (sides[:3, None] <= low[:, own]).all()
                assert (sides[3:, None] >= high[:, own]).all()
                yield from own

    assert sorted(held(0, 0)) == list(range(5000))


@pytest.mark.parametrize(("degrees", "is_smooth"), [(30, True), (90, False)])
def test_normals_are_shared_across_a_gentle_fold_but_not_a_crease(degrees, is_smooth):
    sine, cosine = np.sin(np.radians(degrees / 2)), np.cos(np.radians(degrees / 2))
    vertices = np.array([(0, -1, 0), (0, 1, 0), (cosine, 0, -sine), (-cosine, 0, -sine)], "f4")
    faces = np.array([(0, 2, 1), (0, 1, 3)]).T
    word = corner_normals(vertices.T[:, faces], faces)[0, 0]
    normal = [(word << shift >> 22) / 511 for shift in (22, 12, 2)]
    assert normal == pytest.approx((0, 0, 1) if is_smooth else (sine, 0, cosine), abs=0.002)
