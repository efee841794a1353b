"""Axes with ticks: what they say, and where."""

import numpy as np
import pytest

import volview as vv
from volview.annotations import axes, sprites
from volview.annotations.overlay import overlay
from volview.annotations.room import camera_beside_keys
from volview.volume.about import Coordinate

SIZE = (500, 400)


def scene_of(spacing=1.0, **about):
    """The box runs from -0.5 voxels to 39.5, 29.5 and 19.5."""
    volume = vv.Volume(np.ones((40, 30, 20), "f4"), np.diag([spacing] * 3 + [1]), vv.About(**about))
    return vv.Scene(layers=[vv.Layer(volume=volume)], annotations=vv.Annotations(axes=True))


@pytest.fixture
def drawn(monkeypatch):
    """Return a function that gives the pixel of each tick by its text, for each axis by its title."""
    found, texts = {}, axes._texts

    def noting(axis, marks, feet, *others):
        found[axis.coordinate.title] = {words: foot for (_, words), foot in zip(marks, feet, strict=True)}
        return texts(axis, marks, feet, *others)

    def ticks_of(scene, size=SIZE):
        found.clear()
        overlay(scene, size)
        return found

    monkeypatch.setattr(axes, "_texts", noting)
    return ticks_of


def number(words):
    return float(words.replace("\N{MINUS SIGN}", "-"))


@pytest.mark.parametrize(
    ("spacing", "about", "title", "last"),
    [
        (1, {}, "x (mm)", "30"),
        (0.001, {}, "x (µm)", "30"),
        (1e-7, {}, "x (Å)", "30"),
        (1000, {}, "x (m)", "30"),
        (0.001, {"length_unit": ""}, "x", "0.03"),
        (1e5, {"length_unit": ""}, "x", "3e6"),
        (1, {"coordinates": (Coordinate("lon", "°E", 2, 100), Coordinate("lat"), Coordinate("p"))}, "lon (°E)", "160"),
    ],
)
def test_ticks_are_in_the_unit_that_the_data_states(drawn, spacing, about, title, last):
    scene = vv.slice_scene(scene_of(spacing, **about), "axial")
    ticks = drawn(scene)[title]
    assert [*ticks][-1] == last
    column, _ = scene.camera_for(SIZE[0] / SIZE[1]).project([(30 * spacing, 0, 0)], SIZE)[0]
    assert ticks[last][0] == pytest.approx(column, abs=0.51)


@pytest.mark.parametrize("neurological", [False, True])
def test_a_slices_ticks_say_where_a_voxel_is_drawn(renderer, drawn, neurological):
    voxels = np.zeros((40, 30, 20), "f4")
    voxels[10, 20] = 1
    layer = vv.Layer(volume=vv.Volume(voxels, np.eye(4), vv.About(anatomical=True)), window=(0, 1))
    scene = vv.slice_scene(scene_of().replace(layers=[layer]), "axial", neurological=neurological)
    ticks = drawn(scene)
    rows, columns = np.nonzero(renderer.render(scene.replace(annotations=None), SIZE).pixels[..., 0] > 128)
    expected = ticks["x (mm)"]["10"][0], ticks["y (mm)"]["20"][1]
    assert (columns.mean() + 0.5, rows.mean() + 0.5) == pytest.approx(expected, abs=1)


@pytest.mark.parametrize("seed", range(12))
def test_ticks_in_3d_lie_on_the_box_at_their_values_and_all_text_is_in_the_picture(drawn, seed):
    random, scene = np.random.default_rng(seed), scene_of()
    size = [(300, 300), SIZE, (2400, 1800)][seed % 3]
    angles = {"azimuth": random.uniform(0, 360), "elevation": random.uniform(-60, 60)}
    scene = scene.replace(camera=scene.framed(size[0] / size[1], orthographic=bool(seed % 2), **angles))
    scene = scene.replace(camera=camera_beside_keys(scene, size))
    found = drawn(scene, size)
    assert len(found) >= 2
    for title, ticks in found.items():
        for words, foot in ticks.items():
            on_edges = scene.layers[0].corners().copy()
            on_edges[:, "xyz".index(title[0])] = number(words)
            assert np.linalg.norm(scene.camera.project(on_edges, size) - foot, axis=1).min() < 1e-6
    style = sprites.Style(max(round(size[1] / 40), 11))
    for x, y, pixels in axes.axis_sprites(scene, scene.camera, size, style, (0, 0, 0, 0), []):
        rows, columns = np.nonzero(pixels[..., 3])
        assert ((x + columns >= 0) & (x + columns < size[0]) & (y + rows >= 0) & (y + rows < size[1])).all()


def test_a_moved_layer_does_not_claim_its_files_coordinates(drawn):
    scene, shift = scene_of(coordinates=(Coordinate("lon", "°E"),) * 3, length_unit=""), np.eye(4)
    shift[0, 3] = 5
    assert [*drawn(vv.slice_scene(scene.with_layer(transform=shift), "axial"))] == ["x", "y"]


def test_axes_come_only_by_name():
    volume = scene_of().layers[0].volume
    assert vv.scene_of(volume, annotate="axes").annotations.axes
    assert not vv.scene_of(volume, annotate=True).annotations.axes
