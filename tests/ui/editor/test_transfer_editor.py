import numpy as np
import pytest
from qtpy.QtCore import QPoint, QPointF, Qt
from qtpy.QtGui import QColor, QWheelEvent
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication, QColorDialog
from volview.ui.editor import TransferEditor

import volview as vv
from volview.scene.colormaps import colormap

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
Key, Held = Qt.Key, Qt.KeyboardModifier
VALUES = np.arange(-1000, 1200, 7.0)


@pytest.fixture
def editor(hosted, qtbot):
    editor = hosted(TransferEditor())
    qtbot.waitUntil(lambda: editor.model.values.histogram is not None)
    return editor


@pytest.fixture
def plot(editor):
    return editor.values.plot


def handle(plot, index, track=0):
    return QPointF(*plot.model.handles(track)[index]).toPoint()


def spot(plot, value, fraction):
    return QPointF(float(plot.model.axes.x(value)), float(plot.model.axes.y(fraction))).toPoint()


def drag(widget, start, dx, dy, button=LEFT, held=Held.NoModifier, release=True):
    QTest.mousePress(widget, button, held, start)
    for part in (0.5, 1):
        QTest.mouseMove(widget, start + QPoint(dx, dy) * part)
    if release:
        QTest.mouseRelease(widget, button, held, start + QPoint(dx, dy))


def double_click(widget, at):
    QTest.mouseClick(widget, LEFT, pos=at)
    QTest.mouseDClick(widget, LEFT, pos=at)
    QTest.mouseRelease(widget, LEFT, pos=at)


def enter(field, text):
    field.selectAll()
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Key.Key_Return)


def result(editor):
    """The function after the one undo step that the edits so far make."""
    assert [is_final for _, is_final in editor.edits].count(True) == 1
    assert editor.edits[-1][1]
    transfer = editor.edits[-1][0].transfer
    editor.edits.clear()
    return transfer


def test_showing_and_selecting_edit_nothing(editor, plot, layer):
    editor.set_layer(
        layer.replace(
            transfer=vv.TransferFunction(points=[(-940, 0, 0, 1, 0), (-600, 1, 1, 1, 0.2), (-360, 1, 0, 0, 0)])
        )
    )
    assert plot.model.span[0] < -940 < -360 < plot.model.span[1] < 0
    QTest.mouseClick(plot, LEFT, pos=handle(plot, 0))
    assert (editor.values.fields.place.text(), editor.values.fields.fraction.text()) == ("-940", "0")
    assert editor.edits == editor.errors == []


def test_escape_takes_a_drag_back(editor, plot, layer):
    drag(plot, handle(plot, 3), -30, 30, release=False)
    QTest.keyClick(plot, Key.Key_Escape)
    QTest.mouseRelease(plot, LEFT)
    np.testing.assert_allclose(result(editor).points, layer.transfer.points)


def test_points_are_added_by_a_click_on_the_line_or_a_double_click(editor, plot, layer):
    QTest.mouseClick(plot, LEFT, pos=spot(plot, 700, 0.75))
    np.testing.assert_allclose(result(editor).rgba(VALUES), layer.transfer.rgba(VALUES), atol=1e-12)
    assert len(plot.model.tracks[0].rows) == 5
    double_click(plot, spot(plot, 200, 0.8))
    assert max(result(editor).rgba([197, 198, 199, 200, 201, 202, 203])[:, 3]) == pytest.approx(0.8, abs=0.02)
    double_click(plot, QPoint(spot(plot, 700, 0).x(), handle(plot, 0, track=1).y()))
    assert plot.model.tracks[1].rows[3] == pytest.approx((700, 0.5, 0.5, 1, 0.4, 1), rel=0.02)


def test_ctrl_click_selects_several_and_the_last_point_stays(editor, plot):
    for index in (0, 3, 1, 0):
        QTest.mouseClick(plot, LEFT, Held.ControlModifier, handle(plot, index))
    assert plot.model.tracks[0].selected.tolist() == [False, True, False, True]
    QTest.keyClick(plot, Key.Key_A, Held.ControlModifier)
    QTest.mouseClick(editor.values.fields.delete, LEFT)
    assert result(editor).points == ((100, 1, 0, 0, 0),)
    QTest.keyClick(plot, Key.Key_Home)
    assert plot.model.span[0] < 100 < plot.model.span[1]


def test_exact_values_are_typed_and_arrows_nudge(editor, plot):
    fields = editor.values.fields
    QTest.mouseClick(plot, LEFT, pos=handle(plot, 3))
    enter(fields.place, "-12.345678")
    assert result(editor).points[0][::4] == (-12.345678, 0.9)
    enter(fields.fraction, "2.5e-4")
    assert result(editor).points[0][::4] == (-12.345678, 0.00025)
    QTest.keyClick(plot, Key.Key_Up)
    assert 0.00025 < result(editor).points[0][4] < 0.0005


@pytest.mark.parametrize("text", ["much", "1.5", "nan", "0,5"])
def test_a_wrong_number_is_refused(editor, plot, text):
    QTest.mouseClick(plot, LEFT, pos=handle(plot, 3))
    enter(editor.values.fields.fraction, text)
    assert (len(editor.errors), editor.edits, editor.values.fields.fraction.text()) == (1, [], "0.9")


@pytest.mark.parametrize("track", [0, 1])
def test_a_colour_is_chosen_for_a_stop_or_under_a_point(editor, plot, track):
    if track:
        double_click(plot, handle(plot, 3, track))
    else:
        QTest.mouseClick(plot, LEFT, pos=handle(plot, 3))
        QTest.mouseClick(editor.values.fields.color, LEFT)
    dialog = editor.findChild(QColorDialog)
    dialog.setCurrentColor(QColor("magenta"))
    QTest.keyClick(dialog, Key.Key_Return)
    assert result(editor).points[-1] == (900, 1, 0, 1, 0.9)
    assert plot.grab().toImage().pixelColor(handle(plot, 3, 1) + QPoint(15, 0)) == QColor("magenta")


def test_zoom_keeps_the_value_under_the_mouse_and_pan_follows_it(editor, plot):
    fitted, at = plot.model.span, QPointF(100, 50)
    value = plot.model.axes.value(at.x())
    phase = Qt.ScrollPhase.NoScrollPhase
    wheel = QWheelEvent(at, at, QPoint(), QPoint(0, 240), Qt.MouseButton.NoButton, Held.NoModifier, phase, False)
    QApplication.sendEvent(plot, wheel)
    assert np.ptp(plot.model.span) == pytest.approx(0.64 * np.ptp(fitted))
    drag(plot, at.toPoint(), 40, 0, RIGHT)
    assert plot.model.axes.value(140) == pytest.approx(value)
    QTest.mouseClick(editor.values.all_button, LEFT)
    assert plot.model.span[0] < -1000
    QTest.mouseClick(editor.values.fit_button, LEFT)
    assert (plot.model.span, editor.edits) == (fitted, [])


def test_the_histogram_stands_where_the_values_are(editor, plot):
    QTest.mouseClick(editor.values.all_button, LEFT)
    image = plot.grab().toImage()
    air, nothing = (image.pixelColor(spot(plot, value, 0.2)) for value in (-1000, -700))
    assert nothing == plot.palette().base().color() != air


def test_the_fine_scale_gives_low_opacities_room(editor, plot):
    assert spot(plot, 0, 0).y() - spot(plot, 0, 0.01).y() > 25
    QTest.mouseClick(editor.values.option, LEFT, pos=QPoint(6, editor.values.option.height() // 2))
    assert spot(plot, 0, 0).y() - spot(plot, 0, 0.01).y() < 4


def test_the_shift_and_stretch_sliders_spring_back(editor):
    drag(editor.shift, editor.shift.rect().center(), 40, 0)
    places = np.array(result(editor).points)[:, 0]
    assert (places[0] > 150, np.ptp(places), editor.shift.value()) == (True, pytest.approx(800), 0)
    QTest.keyClick(editor.stretch, Key.Key_Left)
    assert (700 < np.ptp(np.array(result(editor).points)[:, 0]) < 799, editor.stretch.value()) == (True, 0)


def test_density_changes_only_the_unit(editor, layer):
    assert editor.density_field.text() == "0.5"
    enter(editor.density_field, "1")
    assert result(editor).unit == pytest.approx(0.08)
    drag(editor.density, editor.density.rect().center(), 30, 0)
    denser = result(editor)
    assert denser.unit < 0.04
    assert denser.replace(unit=0.16) == layer.transfer


def test_a_colour_map_is_chosen_or_typed(editor, qtbot):
    with qtbot.waitSignal(editor.edited):
        enter(editor.colormaps.lineEdit(), "cividis_r")
    assert result(editor).rgba(100)[:3] == pytest.approx(colormap("cividis")[-1])
    with qtbot.waitSignal(editor.edited):
        QTest.keyClick(editor.colormaps, Key.Key_Down)
    assert result(editor).rgba([100, 900]).tolist() == [[0, 0, 0, 0], [1, 1, 1, 0.9]]
    with qtbot.waitSignal(editor.failed):
        enter(editor.colormaps.lineEdit(), "no-such-map")
    assert not editor.edits


def test_the_list_of_colour_maps_shows_their_colours(editor, qtbot):
    box = editor.colormaps
    QTest.mouseClick(box, LEFT, pos=QPoint(box.width() - 6, box.height() // 2))
    qtbot.waitUntil(lambda: box.itemIcon(box.findText("viridis")).pixmap(44, 12).toImage().pixelColor(0, 6).alpha() > 0)
    swatch = box.itemIcon(box.findText("viridis")).pixmap(44, 12).toImage()
    assert swatch.pixelColor(43, 6).getRgbF()[:3] == pytest.approx(colormap("viridis")[-1], abs=0.05)
    box.hidePopup()


def test_a_range_is_typed_and_filled_with_a_ramp_that_can_be_logarithmic(editor):
    for field, text in ((editor.high, "1100"), (editor.low, "200")):
        enter(field, text)
        result(editor)
    enter(editor.low, "2000")
    assert ("lower value" in editor.errors.pop(), editor.edits, float(editor.low.text())) == (True, [], 200)
    QTest.mouseClick(editor.ramp, LEFT)
    assert result(editor).rgba([200, 1100])[:, :3] == pytest.approx(np.array([[0, 0, 0], [1, 1, 1]]))
    for is_on in (True, False):
        QTest.mouseClick(editor.logarithmic, LEFT, pos=QPoint(6, 8))
        assert (editor.edits[-1][0].logarithmic, editor.logarithmic.isChecked()) == (is_on, is_on)


def test_a_picked_tissue_appears_in_the_picture(editor, layer, renderer, qtbot):
    with qtbot.waitSignal(editor.edited):
        editor.add_peak_at((16, 16, 25))
    peaked = result(editor)
    assert peaked.rgba([-100, 40, 100])[:, 3] == pytest.approx([0, 0.5, 0], abs=0.1)
    scene = vv.Scene(
        layers=[layer], camera=vv.Camera(position=(16, -99, 16), target=(16, 16, 16), up=(0, 0, 1), height=32)
    )
    before, after = (
        renderer.render(scene.replace(layers=[layer.replace(transfer=each)]), (32, 32)).raw[16, 25, 3]
        for each in (layer.transfer, peaked)
    )
    assert before < 0.01 < 0.95 < after
    with qtbot.waitSignal(editor.failed):
        editor.add_peak_at((500, 0, 0))
    assert (len(editor.errors), editor.edits) == (1, [])


def test_gradient_opacity_is_edited_and_switched(editor, layer, qtbot):
    page, plot = editor.gradients, editor.gradients.plot
    QTest.mouseClick(editor.tabs, LEFT, pos=editor.tabs.tabRect(1).center())
    qtbot.waitUntil(lambda: editor.model.gradients.histogram is not None)
    drag(plot, handle(plot, 0), -30, 300)
    assert result(editor) == layer.transfer.replace(gradient_opacity=[(0, 0), (100, 1)])
    for expected in ((), ((0, 0), (100, 1))):
        QTest.keyClick(page.option, Key.Key_Space)
        assert result(editor).gradient_opacity == expected
    full = layer.transfer.replace(gradient_opacity=[(at, at % 2) for at in range(16)])
    editor.set_layer(layer.replace(transfer=full))
    double_click(plot, spot(plot, 300, 0.5))
    assert (editor.errors, editor.edits) == (["this curve holds at most 16 points"], [])


@pytest.mark.parametrize(
    "values", [np.zeros((3, 3, 3)), np.full((3, 3, 3), np.nan), np.arange(27.0).reshape(3, 3, 3) * 1e-20]
)
def test_odd_data_can_be_shown_and_edited(editor, qtbot, values):
    with qtbot.waitSignal(editor.model.values.counted):
        editor.set_layer(vv.Layer(volume=vv.Volume(values)))
    editor.grab()
    drag(editor.values.plot, handle(editor.values.plot, 0), 0, -20)
    assert result(editor).points[0][4] > 0
    editor.tabs.setCurrentIndex(1)
    qtbot.waitUntil(lambda: editor.model.gradients.histogram is not None)
    editor.grab()
