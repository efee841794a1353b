import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import volview as vv
from volview.scene import transfer_edits as edits
from volview.scene.colormaps import colormap
from volview.scene.curves import joined, simplified, split

STEPPED = vv.TransferFunction(
    points=[(0, 1, 0, 0, 0), (10, 0, 1, 0, 0.2), (10, 0, 0, 1, 0.6), (30, 1, 1, 1, 0.8)],
    unit=2.5,
    emission=[(0, 0), (20, 3)],
    gradient_opacity=[(0, 0), (5, 1)],
)
VALUES = np.linspace(-20, 60, 321) + 0.01


def test_shift_moves_colour_opacity_and_glow_together():
    moved = edits.shifted(STEPPED, 7)
    np.testing.assert_allclose(moved.rgba(VALUES + 7), STEPPED.rgba(VALUES), atol=1e-12)
    np.testing.assert_allclose(moved.glow(VALUES + 7), STEPPED.glow(VALUES), atol=1e-12)
    assert (moved.unit, moved.gradient_opacity) == (2.5, STEPPED.gradient_opacity)


def test_stretch_keeps_its_pivot_and_the_step():
    assert [point[0] for point in edits.stretched(STEPPED, 2, about=10).points] == [-10, 10, 10, 50]
    assert edits.middle(STEPPED) == pytest.approx((5 * 0.2 + 10 * 0.4 + 20 * 0.2) / 0.8)
    assert edits.middle(edits.stretched(STEPPED, 3)) == pytest.approx(edits.middle(STEPPED))


def test_density_multiplies_the_extinction():
    np.testing.assert_allclose(edits.denser(STEPPED, 3).extinction(VALUES), 3 * STEPPED.extinction(VALUES))


@pytest.mark.parametrize("factor", [0, -1, np.nan, np.inf])
@pytest.mark.parametrize("edit", [edits.denser, edits.stretched])
def test_a_factor_must_be_positive(edit, factor):
    with pytest.raises(vv.VolviewError, match="above zero"):
        edit(STEPPED, factor)


def test_a_peak_changes_nothing_beyond_its_reach():
    peaked = edits.with_peak(STEPPED, 20, 4, (0, 0.5, 0.5))
    outside = VALUES[abs(VALUES - 20) > 4]
    np.testing.assert_allclose(peaked.rgba(outside), STEPPED.rgba(outside), atol=1e-12)
    np.testing.assert_allclose(peaked.rgba(20), (0, 0.5, 0.5, 1 - 0.5 * 0.3))
    assert peaked.replace(points=STEPPED.points) == STEPPED


def test_a_colour_map_leaves_the_opacity():
    coloured = edits.with_colormap(STEPPED, "viridis")
    np.testing.assert_allclose(coloured.rgba(VALUES)[:, 3], STEPPED.rgba(VALUES)[:, 3], atol=1e-12)
    np.testing.assert_allclose(coloured.rgba(np.linspace(0, 30, 64))[:, :3], colormap("viridis"), atol=0.016)
    assert len(split(coloured)[1]) < 12


def test_each_curve_has_only_its_own_points():
    opacity = np.array([[0, 0], [10, 0.5], [10, 0.1], [40, 1]])
    colors = np.array([[-5, 1, 0, 0], [25, 0, 1, 0], [90, 0, 0, 1]])
    again = split(vv.TransferFunction(points=joined(opacity, colors)))
    np.testing.assert_array_equal(again[0], opacity)
    np.testing.assert_array_equal(again[1], colors)


PLACES = st.sampled_from([0, 1, 1 + 1e-12, 2, 3, 5, 8])


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.lists(st.tuples(PLACES, *[st.sampled_from([0, 0.5, 1])] * 4), min_size=1, max_size=9))
def test_splitting_and_joining_keeps_any_function(points):
    transfer, values = vv.TransferFunction(points=points), np.arange(-1, 9, 0.25) + 0.1
    again = vv.TransferFunction(points=joined(*split(transfer)))
    np.testing.assert_allclose(again.rgba(values), transfer.rgba(values), atol=1e-6)


def test_simplifying_keeps_the_rows_that_matter_most():
    curve = np.array([[0, 0], [1, 0.51], [2, 1], [3, 0.5], [4, 0]])
    assert simplified(curve, 0.02)[:, 0].tolist() == simplified(curve, 0, most=3)[:, 0].tolist() == [0, 2, 4]
    assert simplified(curve, 0.001)[:, 0].tolist() == [0, 1, 2, 4]


def test_a_colour_map_that_several_collections_have_loads_in_silence():
    code = "from volview.scene.colormaps import colormap; colormap('coolwarm')"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stderr == b""
