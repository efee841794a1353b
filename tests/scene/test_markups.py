"""The measures of markups, against closed forms."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import volview as vv

TURN = Rotation.from_euler("xyz", (20, -35, 50), degrees=True)


def test_lengths_and_angles():
    assert vv.Ruler(points=TURN.apply([(1, 1, 1), (4, 5, 1)])).length == pytest.approx(5)
    for degrees in (0, 1e-6, 45, 135, 180):
        arm = np.cos(np.radians(degrees)), np.sin(np.radians(degrees)), 0
        assert vv.Angle(points=[(3, 0, 0), (0, 0, 0), arm]).degrees == pytest.approx(degrees)
    assert np.isnan(vv.Angle(points=[(0, 0, 0), (0, 0, 0), (1, 0, 0)]).degrees)


def test_a_curve_through_points_of_a_circle_has_its_length():
    turns = np.linspace(0, np.pi, 9)
    points = TURN.apply(10 * np.stack([np.cos(turns), np.sin(turns), 0 * turns], -1))
    assert vv.Curve(points=points).length == pytest.approx(10 * np.pi, rel=1e-3)
    assert vv.Curve(points=points, is_smooth=False).length == pytest.approx(8 * 20 * np.sin(np.pi / 16))
    assert vv.Curve(points=np.repeat(points, 2, axis=0)).length == vv.Curve(points=points).length


def test_the_area_of_a_tilted_polygon_that_is_not_convex():
    corners = [(0, 0, 0), (4, 0, 0), (4, 1, 0), (1, 1, 0), (1, 3, 0), (0, 3, 0)]
    assert vv.Polygon(points=TURN.apply(corners) + 100).area == pytest.approx(6)


def test_a_circles_outline_lies_in_its_plane():
    outline = vv.Circle(center=(1, 2, 3), radius=4, normal=(1, 1, 2)).path() - (1, 2, 3)
    assert np.linalg.norm(outline, axis=1) == pytest.approx(4)
    assert outline @ (1, 1, 2) == pytest.approx(0, abs=1e-12)


def test_a_wrong_number_of_points_is_refused():
    with pytest.raises(vv.VolviewError, match="points"):
        vv.Angle(points=[(0, 0, 0), (1, 0, 0)])
