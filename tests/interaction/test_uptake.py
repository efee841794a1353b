"""Switching PET between SUV and the units of its files."""

import dicom_files
import pytest

import volview as vv
from volview.interaction.document import Document
from volview.interaction.uptake import switch_units, with_other_units
from volview.progress import unwatched


def switched(document):
    before = document.scene.layers[0]
    switch_units(document, before, *with_other_units(before, document.facts, unwatched))
    return document.scene.layers


def test_every_value_of_the_look_is_converted_also_inside_labels(tmp_path):
    dicom_files.save(tmp_path, dicom_files.pet_slices(dicom_files.noise(high=30000)))
    pet = vv.Layer(volume=vv.load(tmp_path), window=(0, 20000), level=[5000, 10000], threshold=(500, 1000))
    labels = vv.Volume(pet.volume.to_numpy() > 9000, pet.affine)
    document = Document(vv.Scene(layers=[pet, vv.LabelLayer(volume=labels, looks={1: pet.transfer, 2: "wet"})]))
    in_suv, labelled = switched(document)
    assert (*in_suv.window, *in_suv.level, *in_suv.threshold) == pytest.approx((0, 4, 1, 2, 0.1, 0.2))
    assert dict(labelled.looks)[1].points == in_suv.transfer.points
    assert in_suv.transfer.points[-1][0] == pytest.approx(pet.transfer.points[-1][0] / 5000)
    assert switched(document)[0].window == pytest.approx(pet.window)


def test_tags_that_are_found_wanting_on_switching_are_named(tmp_path):
    dicom_files.save(tmp_path, dicom_files.pet_slices(dicom_files.noise(), CorrectedImage=["DECY"]))
    with pytest.raises(vv.VolviewError, match="corrected for attenuation"):
        switched(Document(tmp_path))
