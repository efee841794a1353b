"""The outlines of objects in slices lie where the closed forms put them."""

import numpy as np
import pytest
import trimesh

import volview as vv

SIDE, PER_MM = 200, 5
CENTRE = np.array([3.0, -2, 1])
NORMALS = [(0, 0, 1), (0.36, 0.48, 0.8)]


def ball_mesh(**fields):
    sphere = trimesh.creation.icosphere(4, 10)
    return vv.Triangles(vertices=sphere.vertices + CENTRE, faces=sphere.faces, **fields)


def outline(renderer, shown, normal=(0, 0, 1), offset=0, **fields):
    """Returns the world points of the pixels that are mostly covered, and their colours."""
    target = CENTRE + np.multiply(normal, offset)
    camera = vv.Camera(position=target + np.multiply(normal, 99), target=target, up=(0, 1, 0), height=SIDE / PER_MM)
    scene = vv.Scene(objects=[shown], mode="slice", camera=camera, background=(0, 0, 0, 0), **fields)
    pixels = renderer.render(scene, (SIDE, SIDE)).pixels
    rows, columns = np.nonzero(pixels[..., 3] > 127)
    across = np.column_stack([columns + 0.5 - SIDE / 2, SIDE / 2 - rows - 0.5]) / PER_MM
    return target + across @ camera.axes[:2], pixels[rows, columns, :3]


def assert_closed_at(points, distances, radius):
    assert distances == pytest.approx(radius, abs=1.8 / PER_MM)
    assert distances.mean() == pytest.approx(radius, abs=0.3 / PER_MM)
    angles = np.sort(np.arctan2(*(points - points.mean(axis=0)).T[:2]))
    assert np.diff(angles, append=angles[0] + 2 * np.pi).max() < 0.15


@pytest.mark.parametrize("normal", NORMALS)
@pytest.mark.parametrize("offset", [0, 6])
def test_a_ball_is_cut_in_a_circle(renderer, normal, offset):
    moved = vv.Spheres(centers=[CENTRE / 2], radius=5, transform=np.diag([2, 2, 2, 1]))
    for shown in (ball_mesh(), vv.Spheres(centers=[CENTRE], radius=10), moved):
        points, _ = outline(renderer, shown, normal, offset)
        assert_closed_at(points, np.linalg.norm(points - CENTRE, axis=1), 10)
        assert not len(outline(renderer, shown, normal, 10.5)[0])


@pytest.mark.parametrize("normal", NORMALS)
def test_a_tube_is_cut_in_an_ellipse(renderer, normal):
    points, _ = outline(renderer, vv.Tubes(lines=[CENTRE + np.outer([-50, 1, 50], (0, 0, 1))], radius=6), normal)
    assert_closed_at(points, np.linalg.norm((points - CENTRE)[:, :2], axis=1), 6)


def test_a_slab_shows_thin_tubes_as_lines_and_joins_no_two(renderer):
    lines = [CENTRE + np.array([(-10, y, -10), (10, y, 10)]) for y in (-5, 5)]
    points, _ = outline(renderer, vv.Tubes(lines=lines, radius=0.1), slab=8)
    x, y, _ = (points - CENTRE).T
    assert abs(y) == pytest.approx(5, abs=1 / PER_MM)
    assert (x.min(), x.max()) == pytest.approx((-4.1, 4.1), abs=1.5 / PER_MM)


def test_an_outline_takes_the_colours_of_the_vertices(renderer):
    mesh = ball_mesh()
    red = (mesh.vertices[:, 0] - CENTRE[0] + 10.001) / 20.002
    points, colors = outline(renderer, mesh.replace(color=np.column_stack([red, 0 * red, 1 - red]), opacity=0.2))
    assert colors[:, 0] / 255 == pytest.approx((points[:, 0] - CENTRE[0] + 10) / 20, abs=0.02)


def test_what_is_clipped_or_hidden_has_no_outline(renderer):
    points, _ = outline(renderer, ball_mesh(), clip=[vv.Plane(point=CENTRE, normal=(1, 0, 0))])
    assert (points[:, 0].min(), points[:, 0].max()) == pytest.approx((CENTRE[0], CENTRE[0] + 10), abs=1.5 / PER_MM)
    assert not len(outline(renderer, ball_mesh(visible=False))[0])
