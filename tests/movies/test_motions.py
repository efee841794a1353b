"""The scenes that each motion makes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from small_scenes import ball, haze, lumpy_layer, placed, rainbow

import volview as vv
from volview.annotations.overlay import side_margins

LAYER = lumpy_layer()
FRONT = vv.Camera(position=(0, 100, 0), target=(0, 0, 0))
SCENE = vv.Scene(layers=[LAYER], camera=FRONT)


def is_within_the_picture(picture):
    alpha = picture.raw[..., 3]
    return alpha.any() and not (alpha[[0, -1]].any() or alpha[:, [0, -1]].any())


def test_a_whole_turn_loops_and_a_part_ends_at_its_angle():
    close = SCENE.replace(camera=FRONT.zoomed(4))
    positions = [scene.camera.position for scene in vv.turntable(close, 4)]
    assert_allclose(positions, [(0, 25, 0), (-25, 0, 0), (0, -25, 0), (25, 0, 0)], atol=1e-9)
    assert_allclose(vv.turntable(close, 5, -90)[-1].camera.position, (25, 0, 0), atol=1e-9)
    assert len(vv.turntable(close, 10)[::3]) == 4


def test_a_long_thing_stays_in_the_picture_as_it_turns(renderer):
    rod = vv.Layer(volume=placed(np.ones((6, 60, 6), "f4")), transfer=haze(1))
    for scene in vv.turntable(vv.Scene(layers=[rod], mode="composite"), 8):
        assert is_within_the_picture(renderer.render(scene, (48, 48)))


@pytest.mark.parametrize(("plane", "axis"), [("axial", 2), ("coronal", 1), ("sagittal", 0)])
def test_a_sweep_meets_the_centre_of_each_layer_of_voxels(plane, axis):
    shape, edges = (4, 5, 6), (1, 2, 3)
    scene = vv.Scene(layers=[vv.Layer(volume=placed(np.ones(shape, "f4"), edges))])
    depths = sorted(each.camera.target[axis] for each in vv.slice_sweep(scene, plane))
    assert_allclose(depths, (np.arange(shape[axis]) - (shape[axis] - 1) / 2) * edges[axis], atol=1e-9)


def test_a_time_series_keeps_one_window_and_one_camera(renderer):
    voxels = np.stack([ball(5 + 3 * frame) * (frame + 1) for frame in range(4)], axis=-1)
    scenes = vv.time_series(vv.Scene(layers=[vv.Layer(volume=placed(voxels), frame=3)], mode="mip"))
    assert [scene.layers[0].frame for scene in scenes] == [0, 1, 2, 3]
    assert len({scene.camera for scene in scenes}) == 1
    grays = [renderer.render(scene, (33, 33)).raw[16, 16, 0] for scene in scenes]
    assert_allclose(grays, [0.25, 0.5, 0.75, 1], atol=0.01)


def test_a_time_series_holds_what_grows(renderer):
    voxels = np.stack([ball(3 + 4 * frame) for frame in range(3)], axis=-1)
    scenes = vv.time_series(vv.Scene(layers=[vv.Layer(volume=placed(voxels), transfer=haze(1))], mode="composite"))
    assert all(is_within_the_picture(renderer.render(scene, (48, 48))) for scene in scenes)


def test_keyframes_orbit_through_their_cameras_without_stopping():
    keys = [SCENE.replace(camera=FRONT.orbited(angle)) for angle in (0, 100, 200)]
    scenes = vv.keyframes(keys, 41)
    assert [scenes[0], scenes[20], scenes[40]] == keys
    positions = np.array([scene.camera.position for scene in scenes])
    assert_allclose(np.linalg.norm(positions[:, :2], axis=1), 100)
    assert_allclose([scene.camera.axes[1] for scene in scenes], [(0, 0, 1)] * 41, atol=1e-9)
    steps = np.diff(np.unwrap(np.arctan2(-positions[:, 0], positions[:, 1])))
    assert steps.min() > 0
    assert max(steps[0], steps[-1]) < steps[19] / 3


def test_a_repeated_key_holds_still_and_zoom_is_geometric():
    scenes = vv.keyframes([SCENE, SCENE, SCENE.replace(camera=FRONT.zoomed(4))], 5)
    assert_allclose([scene.camera.distance for scene in scenes], [100, 100, 100, 50, 25])


def test_looks_slide_or_fade():
    def middle(transfer):
        return vv.keyframes([SCENE, SCENE.with_layer(transfer=transfer)], 3)[1].layers[0].transfer

    assert_allclose(middle(rainbow(3, 2)).points, rainbow(2, 1).points)
    values = np.linspace(-1, 2, 50)
    assert_allclose(middle(haze(1)).rgba(values), (haze(1).rgba(values) + rainbow().rgba(values)) / 2, atol=1e-9)


def test_planes_and_crops_come_in_from_outside_and_turn():
    cut = SCENE.replace(
        clip=[vv.Plane(point=(0, 0, 0), normal=(1, 0, 0))], crop=vv.Box(center=(0, 0, 0), size=(4,) * 3)
    )
    middle = vv.keyframes([SCENE, cut], 3)[1]
    assert middle.clip[0].point[0] == pytest.approx(LAYER.corners()[:, 0].min() / 2)
    assert_allclose(middle.crop.size, (np.ptp(LAYER.corners(), axis=0) + 4) / 2)
    flipped = cut.replace(clip=[vv.Plane(point=(0, 0, 0), normal=(-1, 0, 0))], mode="mip", shadows=1)
    scenes = vv.keyframes([cut, flipped], 5)
    assert scenes[2].clip[0].normal[0] == pytest.approx(0, abs=1e-6)
    assert scenes[2].shadows == 0.5
    assert [scene.mode for scene in scenes] == ["shaded"] * 2 + ["mip"] * 3


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: vv.turntable(SCENE, 0), "frames"),
        (lambda: vv.turntable(SCENE, 5, float("nan")), "degrees"),
        (lambda: vv.time_series(SCENE), "4D"),
        (lambda: vv.keyframes([SCENE]), "two scenes"),
        (lambda: vv.slice_sweep(SCENE, "oblique"), "no plane"),
    ],
)
def test_mistakes_are_named(make, words):
    with pytest.raises(vv.VolviewError, match=words):
        make()


@pytest.mark.parametrize(
    "motion", [lambda scene: vv.turntable(scene, 8), lambda scene: vv.slice_sweep(scene, frames=2)]
)
def test_the_subject_stays_clear_of_the_legend(motion):
    labels = vv.LabelLayer(volume=placed(np.ones((40, 60, 10), "u1")), names={1: "A long name for a label"})
    for scene in motion(vv.Scene(layers=[labels], annotations=vv.Annotations(legend=True))):
        columns = scene.camera.project(labels.corners(), (600, 600))[:, 0]
        assert 100 < side_margins(scene, (600, 600))[0] <= columns.min() + 1
        assert columns.max() < 600
