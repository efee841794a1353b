"""The Measure tab and its tool, worked with the mouse and keys."""

import pytest
from qtpy.QtCore import Qt
from qtpy.QtGui import QColor
from qtpy.QtWidgets import QColorDialog, QLineEdit
from volview.ui.panels.markup_list import COLOR, MEASURE, NAME, SHOWN
from window_driver import CTRL, MIDDLE

import volview as vv
from volview.interaction.markup_edits import add_markups

Key = Qt.Key


def tabs(user):
    side = user.window.side
    return [side.tabText(number) for number in range(side.count()) if side.isTabVisible(number)]


def click_cell(user, row, column):
    table = user.control(user.window.side.markups, "List")
    user.click(table.viewport(), table.visualRect(table.model().index(row, column)).center())


def test_the_tab_appears_with_the_tool_and_stays_while_there_is_a_ruler(user):
    view = user.axial
    assert "Measure" not in tabs(user)
    user.wheel(view, 2, CTRL)
    user.drag_by(view, 9, 7, MIDDLE)
    user.key(Key.Key_M)
    assert user.window.side.markups.isVisible()
    user.drag(view, user.place(view, (-15, -20, 0)), user.place(view, (15, 20, 0)))
    assert [ruler.length for ruler in user.document.scene.markups] == [pytest.approx(50, abs=0.6)]
    user.key(Key.Key_N)
    assert ("Measure" in tabs(user), user.window.isWindowModified()) == (True, True)
    user.key(Key.Key_Delete, widget=view)
    assert (user.document.scene.markups, "Measure" in tabs(user)) == ((), False)


def test_the_list_jumps_to_hides_colours_names_and_deletes_a_markup(user):
    document, panel = user.document, user.window.side.markups
    ruler, sphere = vv.Ruler(points=[(0, 0, 4), (6, 8, 4)]), vv.Sphere(center=(1, 2, 3), radius=4, name="<b>")
    add_markups(document, [ruler, sphere])
    click_cell(user, 0, NAME)
    shown = [panel.list.model().index(row, column).data() for row in (0, 1) for column in (NAME, MEASURE)]
    assert shown == ["Ruler 1", "10.0 mm", "<b>", "Ø 8 mm"]
    assert (document.state.markup, document.state.crosshair) == (0, (3, 4, 4))
    document.undo()  # selecting was no step
    assert (document.scene.markups, document.state.markup) == ((), None)
    document.redo()

    click_cell(user, 1, SHOWN)
    click_cell(user, 1, COLOR)
    (dialog := user.dialog(QColorDialog)).setCurrentColor(QColor("red"))
    dialog.accept()
    user.focus()
    user.click(panel.controls["Rename"])
    user.type_in(panel.list.findChild(QLineEdit), "Node")
    assert document.scene.markups == (ruler, sphere.replace(visible=False, color=(1, 0, 0), name="Node"))
    user.click(panel.controls["Go to"])
    assert document.state.crosshair == sphere.center
    user.click(panel.controls["Delete"])
    assert document.scene.markups == (ruler,)
    click_cell(user, 0, MEASURE)
    user.key(Key.Key_Delete, widget=panel.list)
    assert document.scene.markups == ()
