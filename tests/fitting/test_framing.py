"""The named views, and cameras that frame what is visible."""

import numpy as np
import pytest
from small_scenes import haze, placed

import volview as vv
from volview.volume import DenseVoxels


def marked_layer(about=None):
    """A grey middle, with red toward +x, green toward +y and blue toward +z, off centre in a larger box."""
    colors = np.zeros((60, 50, 44, 3), "u1")
    colors[10:22, 10:22, 10:22] = 255
    colors[22:34, 14:18, 14:18, 0] = colors[14:18, 22:34, 14:18, 1] = colors[14:18, 14:18, 22:34, 2] = 255
    volume = vv.Volume(DenseVoxels.from_colors(colors), placed(colors, centre=(500, -80, 9)).affine, about)
    return vv.Layer(volume=volume, transfer=haze(1, full=255))


def sides_of_marks(picture):
    """Where each mark is from the grey, in words."""

    def centre(color):
        where = np.argwhere(abs(picture[..., :3] - color).max(axis=2) < 0.3)
        return where.mean(axis=0) if len(where) else np.full(2, np.nan)

    sides = []
    for down, right in [centre(color) - centre(1) for color in np.eye(3)]:
        if np.isnan(down) or np.hypot(down, right) < 15:
            sides.append("hidden" if np.isnan(down) else "near")
        else:
            sides.append(["left", "right"][int(right > 0)] if abs(right) > abs(down) else ["up", "down"][int(down > 0)])
    return " ".join(sides)


@pytest.mark.parametrize(
    ("view", "right_anterior_superior"),
    [("anterior", "left near up"), ("posterior", "right hidden up"), ("left", "hidden left up"),
     ("right", "near right up"), ("superior", "right up near"), ("inferior", "left up hidden")],
)  # fmt: skip
def test_named_views(renderer, view, right_anterior_superior):
    picture = renderer.render(vv.Scene(layers=[marked_layer()], view=view, mode="composite"), (64, 64)).raw
    assert sides_of_marks(picture) == right_anterior_superior


def test_a_grid_with_y_up_stands_upright(renderer):
    scene = vv.Scene(layers=[marked_layer(vv.About(up="y"))], mode="composite")
    assert sides_of_marks(renderer.render(scene, (64, 64)).raw) == "right up near"


@pytest.mark.parametrize("size", [(64, 64), (160, 50), (50, 160)])
@pytest.mark.parametrize("options", [{}, {"azimuth": 50, "elevation": 25}, {"orthographic": True}], ids=str)
def test_framing_shows_all_and_fills_the_picture(renderer, size, options):
    layer = marked_layer()
    camera = vv.framed_camera(layer, aspect=size[0] / size[1], **options)
    shown = np.argwhere(
        renderer.render(vv.Scene(layers=[layer], camera=camera, mode="composite"), size).raw[..., 3] > 0.1
    )
    assert shown.min() > 0
    assert (shown.max(axis=0) < np.subtract(size[::-1], 1)).all()
    assert (np.ptp(shown, axis=0) / size[::-1]).max() > 0.7


def test_a_crop_is_framed_even_where_the_box_is_drawn():
    layer, crop = vv.Layer(volume=vv.Volume(np.ones((32, 32, 32), "f4"))), vv.Box(center=(24, 8, 20), size=(6, 6, 6))
    scene = vv.Scene(layers=[layer], crop=crop, annotations=vv.Annotations(box=True))
    assert scene.camera_for(1).target == pytest.approx(crop.center, abs=2)


def test_of_specks_that_are_far_apart_the_largest_is_framed():
    corners = [(0, 0, 0), (400_000, 0, 0), (400_008, 0, 0), (0, 800_000, 0)]
    layer = vv.Layer(volume=vv.Volume(vv.SparseVoxels(corners, np.ones((4, 8, 8, 8), "f4"))), transfer=haze(1))
    camera = vv.framed_camera(layer)
    assert camera.target == pytest.approx((400_007.5, 3.5, 3.5))
    assert camera.height_at_target < 40


def test_all_corners_of_a_tile_are_in_the_picture():
    tiles = [vv.Tiles(128, np.array([(0, 0, 0), (512, 0, 256)]), np.ones(2, "f4"))]
    voxels = vv.SparseVoxels(np.zeros((0, 3), int), np.zeros((0, 8, 8, 8), "f4"), tiles=tiles)
    camera = vv.framed_camera(vv.Layer(volume=vv.Volume(voxels), transfer=haze(1)), azimuth=40, elevation=25)
    corners = tiles[0].corners[:, None] + 127 * np.indices((2, 2, 2)).reshape(3, -1).T
    assert (abs(camera.project(corners.reshape(-1, 3), (100, 100)) - 50) < 50).all()
