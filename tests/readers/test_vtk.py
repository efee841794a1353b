"""VTK's images, as VTK itself writes them."""

import numpy as np
import pytest
import SimpleITK as sitk  # noqa: N813
from science_files import turned, write_vtk
from stored_files import RAMP, refusals_under_damage

import volview as vv
from volview.batch.finding import files_at

XML = [
    {"DataMode": mode, "EncodeAppendedData": encodes, "CompressorType": compressor, "BlockSize": 64}
    for mode, encodes in ((1, True), (2, True), (2, False))
    for compressor in range(4)
]
WAYS = [
    *(("a.vti", each) for each in (*XML, {"DataMode": 0}, {"ByteOrder": 0, "HeaderType": 64})),
    *(("a.vtk", {"FileType": kind, "FileVersion": version}) for kind in (1, 2) for version in (42, 51)),
]
ALIGNED = np.array([[1.0, 0, 0, 5], [0, 2, 0, -6], [0, 0, 3, 7], [0, 0, 0, 1]])


@pytest.mark.parametrize(("name", "settings"), WAYS)
def test_every_array_in_every_encoding(tmp_path, name, settings):
    flow = np.stack([RAMP * 3, RAMP * 4, RAMP * 0], -1).astype("f4")
    points, cells = {"heat map": RAMP, "flow": flow, "fine": RAMP / 8}, {"zone": RAMP[1:, 1:, 1:].astype("i4")}
    path = write_vtk(tmp_path / name, points, ALIGNED, cells, **settings)
    expected = {"heat map": RAMP, "flow (length)": abs(RAMP) * 5, "fine": RAMP / 8, **cells}
    sources = vv.find_volumes(path)
    assert {source.name for source in sources} == {*expected}
    assert max(sources, key=lambda source: source.rank).name == "heat map"
    for source in sources:
        volume = source.load()
        np.testing.assert_allclose(volume.to_numpy(), expected[source.name], rtol=1e-6)
        np.testing.assert_allclose(volume.affine[:3, 3], (5.5, -5, 8.5) if source.name == "zone" else (5, -6, 7))
        assert (volume.spacing.tolist(), volume.about.anatomical) == ([1, 2, 3], False)


@pytest.mark.parametrize("name", ["a.vti", "a.vtk"])
def test_the_direction_and_the_extent_place_it_where_vtk_reads_it(tmp_path, name):
    from vtkmodules import vtkIOLegacy, vtkIOXML

    path = write_vtk(tmp_path / name, {"one": RAMP}, turned(2), first=(3, -2, 10))
    reader = vtkIOXML.vtkXMLImageDataReader() if name == "a.vti" else vtkIOLegacy.vtkStructuredPointsReader()
    reader.SetFileName(str(path))
    reader.Update()
    points = [reader.GetOutput().GetPoint(n) for n in range(RAMP.size)]
    np.testing.assert_allclose(vv.load(path).sample(points), RAMP.ravel("F"), atol=1e-2)


@pytest.mark.parametrize(("name", "settings"), [("a.vti", {}), ("a.vtk", {"FileType": 1}), ("a.vtk", {"FileType": 2})])
def test_bytes_are_values_and_three_of_them_are_colours(tmp_path, name, settings):
    colors = np.random.default_rng(0).integers(256, size=(4, 5, 6, 3), dtype=np.uint8)
    np.testing.assert_array_equal(
        vv.load(write_vtk(tmp_path / name, {"a": colors}, **settings)).voxels().colors, colors
    )
    np.testing.assert_array_equal(
        vv.load(write_vtk(tmp_path / name, {"a": colors[..., 0]}, **settings)).to_numpy(), colors[..., 0]
    )


def test_a_file_that_itk_wrote(tmp_path):
    image = sitk.GetImageFromArray(RAMP.T)
    image.SetSpacing((1, 2, 3))
    image.SetOrigin((5, -6, 7))
    sitk.WriteImage(image, tmp_path / "a.vtk")
    np.testing.assert_array_equal(vv.load(tmp_path / "a.vtk").to_numpy(), RAMP)
    np.testing.assert_array_equal(vv.load(tmp_path / "a.vtk").affine, ALIGNED)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("# vtk DataFile Version 3.0\nmesh\nASCII\nDATASET POLYDATA\n", "POLYDATA of VTK, and not an image"),
        ('<VTKFile type="UnstructuredGrid"></VTKFile>', "UnstructuredGrid of VTK, and not an image"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><VTKFile/>', "declares a document type"),
    ],
)
def test_what_is_no_image_is_refused(tmp_path, text, told):
    (tmp_path / "a.vti").write_text(text)
    with pytest.raises(vv.VolviewError, match=told):
        vv.load(tmp_path / "a.vti")


@pytest.mark.parametrize("name", ["a.vti", "a.vtk"])
def test_damage_is_refused_in_one_line(tmp_path, name):
    assert refusals_under_damage(write_vtk(tmp_path / name, {"one": RAMP}), vv.find_volumes, 60) > 15


def test_meshes_and_transforms_beside_a_scan_are_passed_over(tmp_path):
    path = write_vtk(tmp_path / "a.vtk", {"one": RAMP})
    (tmp_path / "mesh.vtk").write_text("# vtk DataFile Version 3.0\nmesh\nASCII\nDATASET POLYDATA\n")
    sitk.WriteTransform(sitk.AffineTransform(3), tmp_path / "xfm.h5")
    assert [source.name for source in vv.find_volumes(tmp_path)] == ["a.vtk"]
    assert files_at(tmp_path) == [str(path)]
