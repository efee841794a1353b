import runpy

import numpy as np
import pytest
import tifffile
from phantom_scan import IN_BONE, phantom, write_scan
from PIL import Image
from qtpy.QtCore import QPoint, Qt
from qtpy.QtGui import QColor
from qtpy.QtWidgets import QApplication, QColorDialog, QMessageBox
from volview.ui.dialogs.matrix import MatrixDialog
from volview.ui.dialogs.mesh import MeshDialog
from volview.ui.panels.label_list import COLOR, NAME, OPACITY, SHOWN
from window_driver import CTRL, SHIFT, on_screen, rgba

import volview as vv

Key = Qt.Key


@pytest.fixture
def labelled(user, tmp_path):
    labels = (phantom() == 1000).astype(np.uint8)
    labels[:20] *= 2
    user.key(Key.Key_L, CTRL)
    user.answer_file_dialog(write_scan(tmp_path / "labels.nii", labels))
    return user


def test_labels_are_added_hidden_moved_and_removed(labelled):
    user, panel = labelled, labelled.window.side.layer
    assert (user.document.layer.kind, panel.labels.labels) == ("labels", [1, 2])
    assert user.shade_at(user.axial, IN_BONE) < 255
    table = panel.labels.table
    user.click(table.viewport(), table.visualRect(table.model().index(0, SHOWN)).center() - QPoint(2, 0))
    assert user.document.layer.hidden == (1,)
    with user.window.showing_warnings():
        user.type_in(user.control(panel, "Move").numbers[0], 182)
        assert "100 mm apart" in user.message
        user.type_in(user.control(panel, "Move").numbers[0], 10**12)  # more slices than a slider can count
    assert user.window.panes.counts["sagittal"].text() == "21/41"
    user.keys("zz", CTRL)
    user.click(user.window.layers.up)
    assert [layer.kind for layer in user.document.scene.layers] == ["labels", "values"]
    user.click(user.window.layers.remove)
    assert [layer.kind for layer in user.document.scene.layers] == ["values"]


def test_a_mask_is_part_of_the_copied_python(labelled, tmp_path, monkeypatch):
    user, menu = labelled, labelled.window.side.layer.controls["Use as a mask"].menu()
    monkeypatch.chdir(tmp_path)
    menu.aboutToShow.emit()
    menu.actions()[1].trigger()
    user.document.edit_scene(clips_slices=True)
    user.key(Key.Key_C, CTRL, user.window)
    assert user.shade_at(user.axial, IN_BONE) == 0
    copied = rgba(QApplication.clipboard().image())
    user.key(Key.Key_P, CTRL | SHIFT, user.window)
    (tmp_path / "script.py").write_text(QApplication.clipboard().text())
    runpy.run_path("script.py")
    np.testing.assert_array_equal(Image.open("picture.png"), copied)


def test_a_mesh_is_exported(user, tmp_path):
    import trimesh

    user.key(Key.Key_E, CTRL | SHIFT)
    user.type_in(user.dialog(MeshDialog).level, 520)
    user.answer_file_dialog(tmp_path / "bones.stl")
    assert trimesh.load(tmp_path / "bones.stl").volume == pytest.approx(8 / 3 * np.pi * 9**3, rel=0.15)


def test_a_moved_file_is_found(empty, tmp_path):
    vv.scene_of(scan := write_scan(tmp_path / "old.nii")).save(tmp_path / "scene.json")
    scan.rename(tmp_path / "new.nii")
    empty.open(tmp_path / "scene.json")
    assert "old.nii" in empty.dialog(QMessageBox).text()
    empty.press(empty.dialog(QMessageBox), "Find the file…")
    empty.answer_file_dialog(tmp_path / "new.nii")
    assert (empty.document.layer.volume.origin.path.name, empty.document.is_modified) == ("new.nii", True)


def color_at(user, point):
    place = user.place(user.axial, point)
    return on_screen(user.axial)[place.y(), place.x(), :3].tolist()


def test_a_threshold_clears_what_is_near_zero(user):
    soft = (-10, -10, 0)
    assert user.shade_at(user.axial, soft) > 100
    user.type_in(user.control(user.window.side.layer, "Threshold").number, 100)
    assert (user.shade_at(user.axial, soft), user.shade_at(user.axial, IN_BONE)) == (0, 255)
    user.type_in(user.control(user.window.side.layer, "Threshold").number, 0)
    assert user.document.layer.threshold is None


def test_a_layer_is_turned_given_a_matrix_and_reset(user, tmp_path):
    panel = user.window.side.layer
    user.type_in(user.control(panel, "Turn").numbers[2], 90)
    assert user.shade_at(user.axial, (-13, 19, 0)) == 255 > user.shade_at(user.axial, IN_BONE)
    load, type_in, invert = panel.controls["Matrix"].menu().actions()
    type_in.trigger()
    dialog = user.dialog(MatrixDialog)
    np.testing.assert_allclose(np.loadtxt(dialog.text.toPlainText().splitlines())[:2, :2], [[0, -1], [1, 0]])
    for refused in ("", "1 0 0 0", "a b", "0 0 0 0\n" * 4):
        dialog.text.setPlainText(refused)
        user.press(dialog, "Apply")
        assert dialog.isVisible()
        assert "four rows" in dialog.complaint.text()
    dialog.text.setPlainText("-1, 0, 0, 4\n0 1 0 0\n0 0 1 0\n0 0 0 1\n")
    user.press(dialog, "Apply")
    user.type_in(user.control(panel, "Move").numbers[2], 3)  # which keeps the mirroring
    assert user.document.layer.transform == ((-1, 0, 0, 4), (0, 1, 0, 0), (0, 0, 1, 3), (0, 0, 0, 1))
    user.click(panel.controls["Reset"])
    assert user.document.layer.transform is None
    (path := tmp_path / "a.tfm").write_text("Transform: TranslationTransform_double_3_3\nParameters: 1 2 3\n")
    load.trigger()
    user.answer_file_dialog(path)
    user.until(lambda: user.document.layer.transform)
    invert.trigger()
    np.testing.assert_allclose(np.array(user.document.layer.transform)[:3, 3], (-1, -2, 3))


def test_labels_get_a_colour_an_opacity_and_a_name(labelled):
    user, panel = labelled, labelled.window.side.layer
    table, other = panel.labels.table, user.document.layer.rgba([2])
    user.type_in(user.control(panel, "Fill").number, 1)
    user.click(table.viewport(), table.visualRect(table.model().index(0, COLOR)).center())
    user.dialog(QColorDialog).setCurrentColor(QColor(0, 0, 255))
    user.press(user.dialog(QColorDialog), "OK")
    assert color_at(user, IN_BONE) == [0, 0, 255]
    table.model().setData(table.model().index(0, OPACITY), 25)
    table.model().setData(table.model().index(0, NAME), " Femur ")
    np.testing.assert_array_equal(user.document.layer.rgba([1, 2]), [(0, 0, 1, 0.25), *other])
    panel.labels.search.setText("fem")
    assert (panel.labels.model.labels, user.document.layer.name_of(1)) == ([1], "Femur")


def test_a_table_names_and_colours_the_labels_and_a_bad_one_changes_nothing(labelled, tmp_path):
    user, panel = labelled, labelled.window.side.layer
    user.type_in(user.control(panel, "Fill").number, 1)
    for name, text in {"good.ctbl": "1 femur 0 255 0 255\n2 rib 9 9 9 255\n", "bad.ctbl": "1 femur red\n"}.items():
        (tmp_path / name).write_text(text)
        user.click(panel.controls["Load names"])
        user.answer_file_dialog(tmp_path / name)
        assert (user.document.layer.name_of(2), color_at(user, IN_BONE)) == ("rib", [0, 255, 0])
    assert "bad.ctbl" in user.message


def test_labels_shown_as_values_are_not_grey_over_grey(labelled):
    labelled.choose(labelled.control(labelled.window.side.layer, "Show as"), "Values")
    assert (labelled.document.layer.kind, labelled.document.layer.colormap) == ("values", "inferno")


def test_showing_as_the_other_kind_and_back_loses_nothing(labelled):
    user, document = labelled, labelled.document
    kind = user.control(user.window.side.layer, "Show as")
    document.edit_layer(names={1: "Femur"}, colors={1: (0, 0, 1, 1)}, hidden=[2], outline=3, opacity=0.8, ambient=0.6)
    labels = document.layer
    user.choose(kind, "Values")
    values, plain = document.layer, vv.scene_of(labels.volume, kind="values").layers[0]
    assert (values.opacity, values.ambient, values.specular) == (0.8, 0.6, plain.specular)
    document.edit_layer(threshold=1.5, window=(0, 5), colormap="gray", ambient=0.25)
    user.type_in(user.control(user.window.side.layer, "Move").numbers[0], 4)
    values = document.layer
    user.choose(kind, "Labels")
    assert document.layer == labels.replace(ambient=0.25, transform=values.transform)
    user.choose(kind, "Values")
    assert document.layer == values


def test_a_frame_number_applies_to_every_layer_that_has_frames(user, tmp_path):
    def add(count):
        user.add(write_scan(tmp_path / f"{count}.nii", np.stack([phantom() + n for n in range(count)], axis=-1)))

    def frames():
        return [layer.frame for layer in user.document.scene.layers]

    add(5)
    user.window.playback.slider.setValue(3)
    add(7)
    add(2)
    slider = user.window.playback.slider
    assert (frames(), slider.value(), slider.maximum()) == (
        [0, 3, 3, 1],
        3,
        6,
    )
    for expected in ([0, 4, 4, 1], [0, 4, 5, 1], [0, 4, 6, 1], [0, 0, 0, 0], [0, 1, 1, 1]):
        user.key(Key.Key_Period)
        assert frames() == expected


def test_the_selected_labels_get_a_look(labelled, qtbot):
    panel = labelled.window.side.layer
    look = panel.controls["Look"]
    assert not look.isVisible()
    panel.labels.table.selectRow(1)
    qtbot.waitUntil(look.isVisible)
    look.setCurrentText("Wet")
    look.activated.emit(look.currentIndex())
    assert (dict(labelled.document.layer.looks), look.currentText()) == ({2: (0.28, 1.5)}, "Wet")
    look.setCurrentText("Automatic")
    look.activated.emit(look.currentIndex())
    assert labelled.document.layer.looks == ()


def test_channels_open_together_and_each_has_its_controls(empty, tmp_path):
    channels = np.stack([phantom().clip(0).T + np.random.default_rng(0).integers(0, 50, phantom().T.shape)] * 2)
    tifffile.imwrite(tmp_path / "a.ome.tif", channels.astype("u2"), metadata={"axes": "CZYX"})
    empty.open(tmp_path / "a.ome.tif")
    panel, before = empty.window.side.layer, empty.document.scene.layers
    assert (empty.document.scene.mode, empty.window.layers.list.count(), panel.isVisible()) == ("mip", 2, True)
    empty.window.layers.list.setCurrentRow(1)
    empty.choose(empty.control(panel, "Colour"), "Red")
    empty.type_in(empty.control(panel, "Full at").number, 2000)
    first, second = empty.document.scene.layers
    assert (first, second.colormap, second.window) == (before[0], "#ff0000", (before[1].window[0], 2000))
    assert second.transfer.points[-1][:4] == pytest.approx((2000, 1, 0, 0))


def test_the_list_selects_hides_and_orders_layers_and_all_labels_go_and_come(labelled):
    user, layers, labels = labelled, labelled.window.layers, labelled.window.side.layer.labels
    tinted, white = color_at(user, IN_BONE), [255] * 3
    for button, color in ((labels.hide_all, white), (labels.show_all, tinted)):
        user.click(button)
        assert color_at(user, IN_BONE) == color != (tinted if color is white else white)
    scan, overlay = (layers.list.visualItemRect(layers.list.item(number)) for number in range(2))
    user.click(layers.list.viewport(), QPoint(8, overlay.center().y()))
    assert (user.document.layer.visible, color_at(user, IN_BONE)) == (False, white)
    user.click(layers.list.viewport(), scan.center())
    user.click(layers.down)
    assert ([layer.kind for layer in user.document.scene.layers], user.document.active_layer) == (
        ["labels", "values"],
        1,
    )


def test_the_scalpel_and_the_box_work_on_one_layer_and_a_kept_box_is_inverted(labelled):
    user, panel = labelled, labelled.window.side.cutting
    user.volume.viewport.hide()  # which spares compiling cuts into two layers
    for name, text in (("Work on", "The selected layer"), ("Shape", "Box"), ("Inside", "Keep only it")):
        user.choose(user.control(panel, name), text)
    user.drag(user.axial, user.place(user.axial, (0, 0, 0)), user.place(user.axial, (10, 20, 0)))
    (cut,) = user.document.layer.cuts
    assert (cut.keeps, cut.shape.size) == (True, pytest.approx((20, 40, 30), abs=2))
    user.click(panel.controls["Invert"])
    user.click(panel.controls["Crop box"])
    scene = user.document.scene
    assert [panel.list.item(row).text() for row in range(2)] == ["Crop box · labels", "Erase box · labels"]
    assert (scene.crop, scene.layers[0].crop, scene.layers[0].cuts) == (None, None, ())
    user.click(panel.list.viewport(), QPoint(5, 5))
    user.click(panel.controls["Delete"])
    assert (user.document.layer.crop, len(user.document.layer.cuts)) == (None, 1)


def test_a_blocky_mesh_of_labels_has_the_volume_of_their_voxels(labelled, tmp_path):
    import trimesh

    labelled.key(Key.Key_E, CTRL | SHIFT)
    labelled.choose((dialog := labelled.dialog(MeshDialog)).style_box, "Blocky, as the voxels are")
    labelled.press(dialog, "Export…")
    labelled.answer_file_dialog(tmp_path / "bones.stl")
    assert trimesh.load(tmp_path / "bones.stl").volume == pytest.approx((phantom() == 1000).sum() * 12)
