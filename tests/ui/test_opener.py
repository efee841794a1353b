import gc
import threading
import warnings
import weakref

import dicom_files
import numpy as np
from encoded_files import ENCODED
from loopback_server import serving
from object_files import write_mesh
from phantom_scan import phantom, write_scan
from qtpy.QtCore import QMimeData, QPointF, Qt, QUrl
from qtpy.QtGui import QDragEnterEvent, QDropEvent
from qtpy.QtWidgets import QApplication, QLabel, QMessageBox
from volview.ui.dialogs.series import SeriesPicker
from volview.ui.dialogs.url import UrlDialog
from window_driver import CTRL, LEFT, PLAIN, on_screen, rgba

import volview as vv
from volview.errors import DamageWarning, VolviewWarning
from volview.interaction.opening import Opening
from volview.sample_data import SAMPLES

Key = Qt.Key


def test_an_empty_window_offers_the_samples(empty):
    assert list(empty.window.welcome.samples) == list(SAMPLES)
    assert not empty.window.menus.actions["Export picture"].isEnabled()
    empty.click(empty.window.welcome.samples["pet"])
    assert on_screen(empty.volume)[40:, :, :3].std() > 10
    assert empty.document.path is None  # saving must not replace the sample


def test_opening_by_menu_is_remembered(new_window, scan):
    first = new_window()
    first.key(Key.Key_O, CTRL, first.window)
    first.answer_file_dialog(scan)
    assert first.document.layer.volume.shape == (41, 41, 31)
    first.window.close()
    second = new_window()
    second.window.menus.recent.actions()[0].trigger()
    second.settle()
    assert second.document.layer.volume.origin.path == scan


def drop(user, *paths, on=None):
    """Drops files as a file manager does that offers to move them, and returns what it is told to do."""
    data, actions = QMimeData(), Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    place = QPointF(on.mapTo(user.window, on.rect().center())) if on else QPointF(50, 150)
    dropping = QDropEvent(place, actions, data, LEFT, Qt.KeyboardModifier.ShiftModifier)
    for event in (QDragEnterEvent(place, actions, data, LEFT, PLAIN), dropping):
        QApplication.sendEvent(user.window, event)
    user.settle()
    return dropping.dropAction()


def test_dropping_the_slices_of_a_series_opens_it_once_and_never_moves_them(empty, tmp_path):
    paths = dicom_files.save(tmp_path / "dicom", dicom_files.slices(phantom()[:, :, 12:18]))
    assert drop(empty, *paths) == Qt.DropAction.CopyAction
    assert empty.document.layer.volume.shape == (41, 41, 6)


def test_a_folder_or_a_drop_is_added_or_opened_instead(empty, scan, tmp_path):
    empty.window.panes.hide()  # which spares compiling a program for each number of layers
    dicom_files.save(folder := tmp_path / "dicom", dicom_files.slices(phantom()[:, :, 12:18]))
    empty.press(empty.window.welcome, "Open a folder…")
    empty.answer_file_dialog(folder)
    empty.pick_from(empty.window.layers.add_button, 1)
    empty.answer_file_dialog(folder)
    drop(empty, scan, on=empty.window.layers.list)
    drop(empty, scan)
    empty.press(empty.dialog(QMessageBox), "Add as a layer")
    assert [layer.volume.shape[2] for layer in empty.document.scene.layers] == [6, 6, 31, 31]
    drop(empty, scan)
    empty.press(empty.dialog(QMessageBox), "Open instead")
    empty.press(empty.dialog(QMessageBox), "Discard")
    assert (len(empty.document.scene.layers), empty.window.opener.recent) == (1, [scan, folder])
    empty.pick(empty.window.menus.recent.actions()[-1])
    assert (empty.window.opener.recent, empty.window.menus.recent.isEnabled()) == ([], False)


def test_the_picker_shows_each_series_and_nothing_names_the_patient(empty, tmp_path):
    folder, patient = tmp_path / "Secret Name", {"PatientName": "Secret^Name", "PatientID": "Secret-7"}
    for number, (name, count) in enumerate((("Thin", 9), ("<b>Thick</b>", 4)), 1):
        voxels = phantom()[:, :, 12 : 12 + count]
        dicom_files.save(folder, dicom_files.slices(voxels, series=number, SeriesDescription=name, **patient))
    empty.open(folder)
    choices = empty.dialog(SeriesPicker).list
    texts = [choices.item(row).text() for row in range(choices.count())]
    assert ["Thin" in texts[0], "<b>Thick</b>" in texts[1], choices.currentRow()] == [True, True, 0]
    for row in range(2):
        thumbnail = rgba(choices.item(row).icon().pixmap(80).toImage())
        assert thumbnail[..., 3].min() == 255
        assert np.ptp(thumbnail[..., 0]) > 200
    empty.click(choices.viewport(), choices.visualItemRect(choices.item(1)).center())
    empty.press(choices.window(), "Open")
    assert empty.document.layer.volume.shape[2] == 4
    texts += [empty.window.windowTitle(), *(label.text() for label in empty.window.findChildren(QLabel))]
    assert not any("Secret" in text for text in texts)

    empty.window.menus.actions["Choose another volume"].trigger()
    empty.press(empty.dialog(SeriesPicker), "Open")
    assert empty.document.layer.volume.shape[2] == 9


def test_a_bad_file_is_told_in_the_window_and_loses_nothing(user, tmp_path):
    user.key(Key.Key_Right)
    scene = user.document.scene
    (tmp_path / "broken.nii").write_bytes(b"no scan")
    user.open(tmp_path / "broken.nii")
    assert "broken.nii" in user.message
    assert (user.document.scene, user.window.task.isVisible()) == (scene, False)
    user.key(Key.Key_Escape)
    assert not user.message


def test_a_load_can_be_cancelled(user, scan):
    scene, begun = user.document.scene, threading.Event()

    def endless(source, aspect, progress):
        while True:
            progress(0.5)
            begun.set()
            threading.Event().wait(0.005)

    user.window.opener.open(Opening([scan], endless))
    user.until(begun.is_set)
    user.click(user.window.task.cancel_button)
    assert (user.document.scene, user.window.task.isVisible(), user.message) == (scene, False, "")


def test_opening_asks_before_edits_are_lost_but_not_after_looking_around(user, scan):
    user.drag_by(user.volume, 50, 0)
    user.open(scan)
    assert not user.document.can_undo
    user.key(Key.Key_Right)
    for answer, mode in (("Cancel", "mip"), ("Discard", "shaded")):
        user.open(scan)
        user.press(user.dialog(QMessageBox), answer)
        assert user.document.scene.mode == mode


def test_a_closed_scan_leaves_memory(user, tmp_path):
    user.drag_by(user.volume, 50, 0)
    volume = weakref.ref(user.document.layer.volume)
    user.open(write_scan(tmp_path / "other.nii"))
    user.until(lambda: gc.collect() >= 0 and volume() is None)


def test_every_warning_of_a_load_stays_until_it_is_dismissed(user, scan):
    def warn(source, aspect, progress):
        for number in range(9):
            warnings.warn(f"left out {number}", VolviewWarning, stacklevel=1)
        warnings.warn("a slice is missing", DamageWarning, stacklevel=1)
        return vv.scene_of(source)

    with user.window.showing_warnings():
        user.window.opener.open(Opening([scan], warn))
        user.settle()
        warnings.warn("a view's own", VolviewWarning, stacklevel=1)
        first, second, *_, more, last = user.message.splitlines()
        assert (first, second, "5 more" in more, last) == ("a slice is missing", "left out 0", True, "a view's own")
        user.key(Key.Key_Escape)
        warnings.warn("a view's own", VolviewWarning, stacklevel=1)
        assert not user.message


def test_a_dropped_mesh_joins_the_scan_and_says_what_was_assumed_of_it(user, tmp_path):
    user.window.panes.hide()  # which spares compiling a program
    with user.window.showing_warnings():
        drop(user, write_mesh(tmp_path / "implant.stl", "part"), on=user.window.layers)
        assert [each.name for each in user.document.scene.objects] == ["implant"]
        assert "taken to be in LPS" in user.message


def test_a_scene_that_options_have_changed_counts_as_unsaved(empty, scan, tmp_path):
    vv.scene_of(scan).save(path := tmp_path / "scene.json")
    for mode, is_modified in (("shaded", False), ("mip", True)):
        empty.window.opener.open(Opening([path], lambda scene, *_, mode=mode: scene.replace(mode=mode)))
        empty.settle()
        assert empty.document.is_modified == is_modified


def test_a_scan_opens_in_cinematic_where_the_device_keeps_up_and_a_scene_as_it_was_saved(
    empty, scan, tmp_path, monkeypatch
):
    monkeypatch.setattr("volview.interaction.live.keeps_up", lambda device: True)
    empty.open(scan)
    assert empty.document.scene.mode == "cinematic"
    vv.scene_of(scan).save(tmp_path / "saved.json")
    empty.open(tmp_path / "saved.json")
    assert empty.document.scene.mode == "shaded"


def test_a_url_opens_when_it_is_typed_and_from_a_scene_only_once_the_user_agrees(empty, tmp_path):
    ENCODED["zarr 3"].write(tmp_path)
    with serving(tmp_path) as server:
        url = f"{server.url}/a.zarr"
        empty.window.menus.actions["Open a URL"].trigger()
        empty.type_in(empty.dialog(UrlDialog).field, f"{url}?token=1")
        assert empty.document.layer.volume.shape == (17, 14, 6)
        assert empty.window.opener.recent == [url]
        empty.document.scene.save(tmp_path / "a.json")
        server.requests.clear()
        for answer in ("Cancel", "Fetch it"):
            assert server.requests == []
            empty.open(tmp_path / "a.json")
            question = empty.dialog(QMessageBox)
            assert url in question.text()
            empty.press(question, answer)
        assert server.requests
        assert empty.document.path == tmp_path / "a.json"
