"""Finding a centre line, and following it in the straightened view."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from volview.ui.dialogs.export import ExportDialog

import volview as vv


@pytest.fixture
def dock(user, tmp_path):
    """A slanted tube of radius 4 has been clicked at both ends."""
    x, y, z = np.indices((48, 32, 48)) - np.reshape((24, 16, 24), (3, 1, 1, 1))
    values = 400 * (0.5 - (np.hypot((x - z / 2) / np.hypot(1, 0.5), y) - 4) / 1.5).clip(0, 1)
    affine = np.eye(4)
    affine[:3, 3] = -24, -16, -24
    vv.scene_of(vv.Volume(values.astype("f4"), affine), window=(0, 400)).save(tmp_path / "tube.json")
    user.open(tmp_path / "tube.json")
    user.window.menus.actions["Centre line"].trigger()
    view = user.window.panes.slices["coronal"]
    for point in ((8, 0, 16), (-8, 0, -16)):
        user.click(view, user.place(view, point))
    dock = user.window.straightened
    user.until(lambda: dock.model.section)
    user.settle()
    return dock


def test_two_clicks_give_the_line_its_view_and_the_diameter(user, dock, tmp_path):
    (curve,) = user.document.scene.markups
    assert curve.length == pytest.approx(np.hypot(16, 32), rel=0.05)
    assert dock.model.section.diameter == pytest.approx(8, abs=0.2)
    assert "Diameter" in dock.caption.text()
    assert user.shade_at(dock.along, (0, 0, 5)) == 255 > user.shade_at(dock.along, (6, 0, 5))

    user.type_in(dock.distance.number, 5)
    assert_allclose(user.document.state.crosshair, (8 - 5**0.5, 0, 16 - 2 * 5**0.5), atol=0.8)
    user.type_in(dock.turn.number, 60)
    assert abs(dock.along.viewport.camera.axes[2, 1]) == pytest.approx(0.5)
    user.type_in(dock.width_across.number, 20)
    user.until(lambda: dock.model.straight.layer.volume.shape[0] < 25)
    assert (dock.model.distance, dock.model.turn) == pytest.approx((5, 60))

    volume = dock.model.straight.layer.volume
    user.document.edit_values(window=(0, 800))
    user.until(lambda: dock.model.straight.layer.window == (0, 800))
    assert dock.model.straight.layer.volume is volume

    user.click(dock.fly)
    user.until(lambda: dock.inside.viewport.frame)
    assert_allclose(dock.model.inside.camera.position, user.document.state.crosshair, atol=1e-6)

    user.click(dock.export)
    user.press(user.dialog(ExportDialog), "Export…")
    user.answer_file_dialog(tmp_path / "a.png")
    user.until((tmp_path / "a.png").exists)


def test_the_outline_is_kept_in_one_step_and_the_view_goes_with_its_curve(user, dock):
    user.click(dock.keep)
    outline = user.document.scene.markups[1]
    assert outline.area == pytest.approx(16 * np.pi, rel=0.05)
    assert abs(user.axial.viewport.camera.axes[2] @ outline.normal) == pytest.approx(1)
    user.document.undo()
    assert (len(user.document.scene.markups), user.document.scene.oblique, dock.isVisible()) == (1, None, True)

    user.click(dock.close_button)
    assert not dock.isVisible()
    user.document.select_markup(0)
    user.window.side.bring_forward(user.window.side.markups)
    user.click(user.window.side.markups.controls["Straighten"])
    user.until(lambda: dock.model.section)
    user.document.undo()
    assert not dock.isVisible()
