"""The Measure tab and its tool, worked with the mouse and keys."""

import pytest
from qtpy.QtCore import QMimeData, QPointF, Qt, QUrl
from qtpy.QtGui import QColor, QDropEvent
from qtpy.QtWidgets import QColorDialog, QLineEdit
from some_markups import EVERY_KIND
from volview.ui.panels.markup_list import COLOR, MEASURE, NAME, SHOWN
from window_driver import CTRL, LEFT, MIDDLE, PLAIN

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


def test_text_is_placed_and_typed_and_a_polygon_ends_with_a_double_click(user):
    panel, view = user.window.side.markups, user.axial
    user.key(Key.Key_M)
    user.click(panel.kinds["text"])
    user.click(view, user.place(view, (0, 25, 0)))
    user.keys([*"Left rim", Key.Key_Return])
    user.click(panel.kinds["polygon"])
    assert [name for name, button in panel.kinds.items() if button.isChecked()] == ["polygon"]
    for corner in (-15, -20, 0), (15, -20, 0):
        user.click(view, user.place(view, corner))
    user.double_click(view, user.place(view, (15, 5, 0)))
    note, polygon = user.document.scene.markups
    assert (note.name, polygon.area, user.window.panes.maximised) == ("Left rim", pytest.approx(375, rel=0.05), None)
    user.click(view, user.place(view, (-20, 5, 0)))
    user.key(Key.Key_Escape, widget=view)
    assert (user.document.markup_overlay.draft, view.viewport.tool.name) == (None, "Measure")


def test_markups_are_exported_imported_and_dropped(user, tmp_path):
    actions, document = user.window.menus.actions, user.document
    add_markups(document, EVERY_KIND)
    actions["Export markups"].trigger()
    user.answer_file_dialog(tmp_path / "a")
    document.undo()
    actions["Import markups"].trigger()
    user.answer_file_dialog(tmp_path / "a.mrk.json")
    assert document.scene.markups == EVERY_KIND

    (broken := tmp_path / "b.fcsv").write_text("A,1,2,three")
    (dropped := QMimeData()).setUrls([QUrl.fromLocalFile(broken)])
    how = Qt.DropAction.CopyAction, dropped, LEFT, PLAIN
    user.window.dropEvent(QDropEvent(QPointF(99, 199), *how))
    user.settle()
    assert ("line 1: z is 'three'" in user.message, document.scene.markups) == (True, EVERY_KIND)
