"""RT structure sets, against the areas and centres of their contours."""

import numpy as np
import pydicom
import pytest
from dicom_files import decimals, item, load_noted, noise, save, slices
from nibabel.affines import apply_affine
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import volview as vv
from volview.readers.dicom.contours import overlap

LPS = np.array([-1, -1, 1])
LEVEL, TILTED = Rotation.identity(), Rotation.from_euler("xyz", (25, -15, 40), degrees=True)
HEIGHTS = np.arange(-10, 11, 2.5)


def rings(radius, heights=HEIGHTS, at=(0, 0), turn=LEVEL):
    angles = np.linspace(0, 2 * np.pi, 120, endpoint=False)
    flat = at + radius * np.column_stack([np.cos(angles), np.sin(angles)])
    return [turn.apply(np.column_stack([flat, np.full(len(flat), height)])) for height in heights]


def write(path, structures, first_number=1, **attributes):
    def contour(points):
        kind = "POINT" if len(points) == 1 else "CLOSED_PLANAR"
        numbers = decimals(np.round(points, 3).ravel())
        return item(ContourGeometricType=kind, NumberOfContourPoints=len(points), ContourData=numbers)

    numbered = [*enumerate(structures.items(), first_number)]
    dataset = item(
        SOPClassUID=pydicom.uid.RTStructureSetStorage,
        SOPInstanceUID="1.2.3.4",
        SeriesInstanceUID="1.2.3",
        Modality="RTSTRUCT",
        StructureSetROISequence=[item(ROINumber=number, ROIName=name) for number, (name, _) in numbered],
        ROIContourSequence=[
            item(ReferencedROINumber=number, ROIDisplayColor=[255, 0, 51], ContourSequence=[*map(contour, contours)])
            for number, (_, contours) in numbered
        ],
        RTROIObservationsSequence=[],
        **attributes,
    )
    dataset.file_meta = pydicom.dataset.FileMetaDataset()
    dataset.save_as(path, implicit_vr=True, little_endian=True, enforce_file_format=True)
    return path


def measured(path):
    """For each name, the volume in mm³ and the centre in LPS."""
    found = {}
    for volume in (source.read(lambda _: None) for source in vv.find_volumes(path)):
        for number, label in volume.about.labels.items():
            inside = apply_affine(volume.affine, np.argwhere(volume.to_numpy() == number)) * LPS
            found[label.name] = len(inside) * abs(np.linalg.det(volume.affine)), inside.mean(axis=0)
    return found


@pytest.mark.parametrize("turn", [LEVEL, TILTED, Rotation.from_euler("y", 90, degrees=True)])
def test_a_tube_has_its_hole_and_its_place(tmp_path, turn):
    tube = [*rings(20, at=(30, -8), turn=turn), *rings(12, at=(30, -8), turn=turn)]
    volume, centre = measured(write(tmp_path / "a.dcm", {"Tube": [*tube, tube[0]]}, first_number=0))["Tube"]
    assert volume == pytest.approx(np.pi * (20**2 - 12**2) * 22.5, rel=0.003)
    assert_allclose(centre, turn.apply((30, -8, 0)), atol=0.02)


@pytest.mark.parametrize(
    ("heights", "length"), [([0, 2, 4, 50, 52], 10), ([0, 2, 4, 9, 14, 19], 22.5), ([0, 3], 6), ([0], 1)]
)
def test_a_slab_reaches_halfway_to_the_next_plane_but_not_over_a_gap(tmp_path, heights, length):
    volume, _ = measured(write(tmp_path / "a.dcm", {"Rod": rings(10, heights)}))["Rod"]
    assert volume == pytest.approx(np.pi * 100 * length, rel=0.015)


def test_structures_that_overlap_open_together_and_the_outer_is_seen_through(tmp_path):
    structures = {
        "Left": rings(5, HEIGHTS[2:-2], (10, 0)),
        "Body": rings(40),
        "Right": rings(5, HEIGHTS[2:-2], (-10, 0)),
        "Slanted": rings(3, HEIGHTS[3:-3], turn=TILTED),
        "Empty": [],
    }
    scene = vv.scene_of(write(tmp_path / "a.dcm", structures))
    names = [[label.name for label in layer.volume.about.labels.values()] for layer in scene.layers]
    assert names == [["Left", "Right"], ["Body"], ["Slanted"]]
    assert scene.layers[0].volume.about.labels[3].color == (1, 0, 0.2)
    assert [layer.colors is None for layer in scene.layers] == [True, False, True]
    scene.save(tmp_path / "a.json")
    again = vv.load_scene(tmp_path / "a.json")
    assert [layer.volume.about.labels for layer in again.layers] == [each.volume.about.labels for each in scene.layers]


def test_beside_its_scan_it_is_listed_and_the_scan_opens(tmp_path):
    save(tmp_path, slices(noise()))
    write(tmp_path / "set.dcm", {"Rod": rings(3)})
    assert len(vv.find_volumes(tmp_path)) == 2
    assert load_noted(tmp_path).shape == noise().shape


def test_points_are_named_as_left_out_and_the_patient_is_not(tmp_path):
    structures = {"Kowalczyk PTV": rings(3), "Isocentre": [np.zeros((1, 3))]}
    path = write(tmp_path / "a.dcm", structures, PatientName="Kowalczyk^Anna", StructureSetLabel="Kowalczyk")
    with pytest.warns(vv.VolviewWarning, match="Isocentre"):
        volume = vv.load(path)
    assert "Kowalczyk" not in repr(volume.about)


def test_a_cut_file_is_never_read_in_silence(tmp_path):
    content = write(tmp_path / "a.dcm", {"Rod": rings(3)}).read_bytes()
    for size in np.linspace(0.02, 0.999, 25) * len(content):
        (tmp_path / "a.dcm").write_bytes(content[: int(size)])
        with pytest.raises((vv.VolviewError, vv.DamageWarning)):
            vv.load(tmp_path / "a.dcm")


def test_contours_that_leave_their_planes_are_refused(tmp_path):
    with pytest.raises(vv.VolviewError, match="'Fan' do not lie in parallel planes"):
        vv.load(write(tmp_path / "a.dcm", {"Fan": [*rings(5, [0]), *rings(5, [4], turn=TILTED)]}))


def test_runs_overlap_as_their_voxels_do():
    random = np.random.default_rng(0)
    for _ in range(200):
        first, second = (np.sort(random.choice(40, 4, replace=False)).reshape(2, 2) for _ in range(2))
        voxels = [{each for run in runs for each in range(*run)} for runs in (first, second)]
        assert overlap(first, second) == bool(voxels[0] & voxels[1])
