"""The numbers, plots and exports of the Measure tab, and PET's switch of units."""

from pathlib import Path

import dicom_files
import numpy as np
import pytest
from qtpy.QtCore import QPoint
from window_driver import on_screen

import volview as vv
from volview.cli import main

HOT = np.pad(np.full((3, 3, 3), 30000, "i2"), 5, constant_values=2000) + dicom_files.noise((13, 13, 13), high=500)


def texts(view):
    model = view.table.model()
    return [[model.index(row, n).data() for n in range(model.columnCount())] for row in range(model.rowCount())]


def test_the_tab_shows_and_exports_a_regions_numbers_and_a_profile(user, tmp_path):
    document, panel, layer = user.document, user.window.side.markups, user.document.layer
    middle = layer.corners().mean(axis=0)
    ball, line = vv.Sphere(center=middle, radius=9), vv.Ruler(points=[middle - 12, middle + 12])
    document.edit_scene(markups=[ball, line])
    document.select_markup(0)
    user.window.side.bring_forward(panel)
    user.settle()
    assert ["Voxels", f"{vv.measure(layer, ball).count:,}"] in texts(user.control(panel, "Region"))

    user.click(user.control(panel, "Export table"))
    user.answer_file_dialog(tmp_path / "window.csv")
    document.scene.save(tmp_path / "scene.json")
    assert main(["measure", str(tmp_path / "scene.json"), "-o", str(tmp_path / "command.csv")]) == 0
    assert (tmp_path / "window.csv").read_bytes() == (tmp_path / "command.csv").read_bytes()

    document.select_markup(1)
    user.settle()
    plot = user.control(panel, "Plot")
    assert not panel.controls["Region"].isVisible()
    user.click(plot, QPoint(plot.width() - 1, plot.height() // 2))
    assert document.state.crosshair == pytest.approx(middle + 12)
    assert (np.ptp(on_screen(plot)[..., :3], axis=-1) > 100).any(axis=0).mean() > 0.8  # a coloured line spans it
    user.click(user.control(panel, "Export plot"))
    user.answer_file_dialog(tmp_path / "plot.csv")
    written = np.genfromtxt(tmp_path / "plot.csv", delimiter=",", skip_header=1)
    assert written[:, 1] == pytest.approx(vv.profile(layer, line).y, nan_ok=True)


def test_labels_are_listed_with_their_volumes(user):
    scan = user.document.layer.volume
    labels = vv.Volume((scan.to_numpy() > 500).astype("u1"), scan.affine)
    user.document.add_layers([vv.LabelLayer(volume=labels, names={1: "<b>Bone"})])
    user.window.side.bring_forward(user.window.side.markups)
    user.settle()
    ((name, volume, mean, *_),) = texts(user.control(user.window.side.markups, "Labels"))
    found = vv.measure_labels(labels, scan)[1]
    assert (name, (float(volume), float(mean))) == ("<b>Bone", pytest.approx((found.volume / 1e3, found.mean), 1e-3))


def test_pet_is_added_in_suv_and_its_switch_keeps_the_look(user, tmp_path):
    dicom_files.save(tmp_path / "pet", dicom_files.pet_slices(HOT))
    user.add(tmp_path / "pet")
    document = user.document
    document.edit_layer(threshold=1.0)
    in_suv, switch = document.layer, user.control(user.window.side.layer, "In SUV")
    assert (switch.isChecked(), in_suv.volume.to_numpy().max()) == (True, pytest.approx(HOT.max() / 5000))
    document.scene.save(tmp_path / "suv.json")

    user.click(switch, QPoint(6, switch.height() // 2))
    plain = document.layer
    assert (switch.isChecked(), plain.volume.about.units, plain.threshold) == (False, "Bq/ml", pytest.approx(5000))
    for mode in ("slice", "shaded"):
        scenes = [vv.Scene(layers=[each], mode=mode) for each in (in_suv, plain)]
        pictures = [user.window.render_thread.renderer.render(each, (32, 32)).pixels for each in scenes]
        assert abs(np.subtract(*pictures, dtype=int)).max() <= 2
    document.scene.save(tmp_path / "plain.json")
    document.undo()
    assert (document.layer, switch.isChecked()) == (in_suv, True)

    for name, units in (("suv.json", "SUV"), ("plain.json", "Bq/ml")):
        document.mark_saved(document.scene, Path(name))
        user.open(tmp_path / name)
        assert document.scene.layers[1].volume.about.units == units


def test_pet_without_a_weight_keeps_its_units_and_says_why(empty, tmp_path):
    dicom_files.save(tmp_path, dicom_files.pet_slices(HOT, PatientWeight=None))
    empty.open(tmp_path)
    assert (empty.document.layer.volume.about.units, empty.message) == ("Bq/ml", "")
    assert not empty.control(empty.window.side.layer, "In SUV").isEnabled()
    assert "PatientWeight" in empty.control(empty.window.side.layer, "Fixed units").text()
