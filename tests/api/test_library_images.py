"""Another library's image is what its file would be, and lies where that library says that it does."""

import inspect
import subprocess
import sys
from typing import get_args

import nibabel as nib
import numpy as np
import pytest
import pyvista as pv
import SimpleITK as sitk  # noqa: N813
import xarray as xr
from pytest import approx  # noqa: PT013
from scipy.spatial.transform import Rotation
from small_scenes import ball

import volview as vv
from volview.volume.library_images import takes_images

RANDOM = np.random.default_rng(0)
TURN = Rotation.from_rotvec((0.3, -0.5, 0.2)).as_matrix()
AFFINE = np.block([[TURN * (-1, 2, 3), np.array([[5], [-7], [9]])], [np.array([0, 0, 0, 1])]])
STACK = RANDOM.random((4, 5, 6), "f4")
RGB = [(color, "u1") for color in "RGB"]


def assert_same(ours, theirs):
    assert (ours.frames, ours.shape) == (theirs.frames, theirs.shape)
    assert ours.affine == approx(theirs.affine, abs=1e-4)
    for name in ("kind", "anatomical", "length_unit", "times", "window", "pages"):
        assert getattr(ours.about, name) == getattr(theirs.about, name), name
    for frame in range(ours.frames):
        np.testing.assert_allclose(ours.to_numpy(frame), theirs.to_numpy(frame), atol=1e-5)
        np.testing.assert_array_equal(ours.voxels(frame).colors, theirs.voxels(frame).colors)


def assert_same_as_file(image, path):
    for ours, theirs in zip(vv.find_volumes(image), vv.find_volumes(path), strict=True):
        assert_same(ours.load(), theirs.load())


def in_microns_and_milliseconds():
    image = nib.Nifti2Image(RANDOM.random((4, 5, 6, 3)), AFFINE)
    image.header.set_xyzt_units("micron", "msec")
    image.header["pixdim"][4], image.header["cal_max"] = 250, 0.5
    return image


def of_labels():
    image = nib.Nifti1Image((STACK * 4).astype(">i2"), AFFINE)
    image.header.set_intent("label")
    return image


def with_affine_changed_in_place():
    image = nib.Nifti1Image(STACK, AFFINE.copy())
    image.affine[:3, 3] = 40
    return image


NIBABEL = {
    "plain.nii": lambda: nib.Nifti1Image(STACK, AFFINE),
    "unplaced.nii": lambda: nib.Nifti1Image(STACK, None),
    "flat.nii": lambda: nib.Nifti1Image(STACK[0], AFFINE),
    "components.nii": lambda: nib.Nifti1Image(RANDOM.random((4, 5, 6, 2, 3)), AFFINE),
    "rgb.nii": lambda: nib.Nifti1Image(RANDOM.integers(0, 255, (4, 5, 18), "u1").view(RGB), AFFINE),
    "units.nii": in_microns_and_milliseconds,
    "intent.nii": of_labels,
    "moved.nii": with_affine_changed_in_place,
    "surfer.mgz": lambda: nib.MGHImage(STACK, AFFINE),
    "analyze.img": lambda: nib.Spm99AnalyzeImage(STACK, AFFINE),
}  # fmt: skip


@pytest.mark.parametrize("name", NIBABEL)
def test_a_nibabel_image_is_its_file(name, tmp_path):
    image = NIBABEL[name]()
    ours = [each.load() for each in vv.find_volumes(image)]
    nib.save(image, tmp_path / name)
    for volume, theirs in zip(ours, vv.find_volumes(tmp_path / name), strict=True):
        assert_same(volume, theirs.load())


def test_a_loaded_image_refers_to_its_file_until_it_is_changed(tmp_path):
    nib.save(nib.Nifti1Image(STACK, AFFINE, dtype="i2"), path := tmp_path / "scaled.nii.gz")
    image = nib.load(path)
    assert vv.load(image).origin.path == path
    image.set_sform(np.diag([2, 2, 2, 1]))
    image.set_qform(np.diag([2, 2, 2, 1]))
    volume = vv.load(image)
    assert (volume.origin, volume.about.name, volume.spacing.tolist()) == (None, "scaled", [2, 2, 2])
    assert volume.to_numpy() == approx(image.get_fdata())


def test_complex_values_are_magnitudes():
    with pytest.warns(vv.VolviewWarning, match="magnitudes"):
        assert vv.load(nib.Nifti1Image(STACK * (3 + 4j), AFFINE)).to_numpy() == approx(5 * STACK)


@pytest.mark.parametrize(
    ("shape", "dtype", "is_vector"),
    [
        ((4, 5, 6), "i2", False),
        ((5, 6), "f4", False),
        ((2, 4, 5, 6), "f4", False),
        ((4, 5, 6, 3), "u1", True),
        ((4, 5, 6, 3), "f8", True),
        ((4, 5, 6, 2), "u2", True),
    ],
)
def test_a_simpleitk_image_is_its_file(shape, dtype, is_vector, tmp_path):
    image = sitk.GetImageFromArray((RANDOM.random(shape) * 200).astype(dtype), is_vector)
    count = image.GetDimension()
    direction = np.eye(count)
    if count > 2:
        direction[:3, :3] = TURN
    image.SetDirection(direction.ravel())
    image.SetSpacing((0.5, 2, 3, 4)[:count])
    image.SetOrigin((5, -7, 9, 0)[:count])
    sitk.WriteImage(image, tmp_path / "image.mha")
    if count == 4:  # ITK writes no anatomical orientation for these
        (file := tmp_path / "image.mha").write_bytes(file.read_bytes().replace(b"????", b"RAI"))
    assert_same_as_file(image, tmp_path / "image.mha")
    if count == 3:
        placed = vv.find_volumes(image)[0].load().affine @ (1, 2, 3, 1)
        assert placed[:3] * (-1, -1, 1) == approx(image.TransformIndexToPhysicalPoint((1, 2, 3)))


def linear(x, y, z):
    return 1 + x - 2 * y + 0.5 * z


@pytest.mark.filterwarnings("ignore:.*unevenly")
@pytest.mark.parametrize("order", ["zyx", "xyz", "ytzx"])
def test_an_xarray_lies_at_its_coordinates_in_any_order(order):
    places = {"x": [1.0, 2, 3], "y": [9.0, 6, 3, 0], "z": [0.0, 1, 3, 7]}
    x, y, z = (xr.DataArray(each, [(name, each, {"units": "cm"})]) for name, each in places.items())
    array = linear(x, y, z).assign_attrs(units="K").rename("heat")
    if "t" in order:
        array = array.expand_dims(t=np.array([0, 90], "m8[s]"))
    volume, points = vv.load(array.transpose(*order)), RANDOM.uniform((1, 0, 0), (3, 9, 7), (20, 3))
    assert volume.sample(10 * points) == approx(linear(*points.T))
    assert (volume.about.name, volume.about.units, volume.about.anatomical) == ("heat", "K", False)
    assert volume.about.times == ((0, 90) if "t" in order else ())


def test_a_dataset_offers_its_grids_and_undecoded_values_are_decoded():
    packed = xr.DataArray([[[1, -9], [3, 4]]] * 2, dims=[*"zyx"], attrs={"_FillValue": -9, "scale_factor": 0.5})
    dataset = xr.Dataset({"edges": ("z", [0, 1]), "ground": packed[0], "packed": packed})
    with pytest.warns(vv.VolviewWarning, match="the Dataset holds 2 volumes; this is number 2"):
        np.testing.assert_array_equal(vv.load(dataset).to_numpy().T, xr.decode_cf(dataset).packed)
    assert vv.load(dataset, "ground").shape == (2, 2, 1)


@pytest.mark.filterwarnings("ignore:.*unevenly", "ignore:.*unlike units")
def test_a_dataset_is_its_netcdf_file(tmp_path):
    days = np.array(["2020-01-01", "2020-01-03"], "M8[ns]")
    coords = {"time": days, "level": ("level", [900.0, 850, 700, 500], {"units": "hPa"}), "lat": [8.0, 6, 4, 2, 0]}
    values = np.where(STACK < 0.1, np.nan, [STACK, 2 * STACK])
    dataset = xr.Dataset({"heat": (("time", "level", "lat", "lon"), values)}, coords | {"lon": np.arange(6.0)})
    dataset.to_netcdf(tmp_path / "heat.nc", engine="scipy")
    assert_same_as_file(dataset, tmp_path / "heat.nc")


def test_the_channels_of_an_xarray_open_together():
    array = xr.DataArray(np.stack([STACK, 1 - STACK]), dims=[*"czyx"], coords={"c": ["DAPI", "GFP"]})
    assert [(each.volume.about.name, each.additive) for each in vv.scene_of(array).layers] == [
        ("DAPI", True),
        ("GFP", True),
    ]


def test_only_the_frame_that_is_asked_for_is_computed():
    import dask.array as da

    computed = []

    def frame(block, block_id):
        computed.append(block_id[0])
        return block + block_id[0]

    lazy = da.zeros((9, 4, 5, 6), chunks=(1, 4, 5, 6)).map_blocks(frame, meta=np.zeros(0))
    for volume in (vv.load(xr.DataArray(lazy, dims=[*"tzyx"])), vv.Volume(lazy, axes="tzyx")):
        assert volume.to_numpy(7).mean() == 7
    assert {*computed} == {0, 7}


@pytest.mark.filterwarnings("ignore:.*unevenly")
@pytest.mark.parametrize("kind", ["image", "rectilinear"])
def test_a_pyvista_grid_has_its_values_at_its_points_and_cells(kind):
    if kind == "image":
        grid = pv.ImageData(dimensions=(4, 5, 6), spacing=(0.5, 2, 3), origin=(5, -7, 9), direction_matrix=TURN)
        grid.offset = (2, -1, 3)
    else:
        grid = pv.RectilinearGrid([1.0, 2, 3], [9.0, 6, 3, 0], [0.0, 1, 3, 7])
    points, centers = np.array(grid.points), np.array(grid.cell_centers().points)
    grid["on points"], grid["on cells"], grid["flow"] = linear(*points.T), linear(*centers.T), points
    grid["words"] = np.full(grid.n_points, "a")
    assert vv.load(grid, "on points").sample(points) == approx(grid["on points"])
    assert vv.load(grid, "on cells").sample(centers) == approx(grid["on cells"])
    assert vv.load(grid, "flow").sample(points) == approx(np.linalg.norm(points, axis=1), rel=1e-5)
    grid.set_active_scalars("on cells")
    with pytest.warns(vv.VolviewWarning, match="holds 3 volumes"):
        assert vv.load(grid).about.name == "on cells"


def test_a_pyvista_mesh_is_triangles():
    (box,) = vv.scene_of(pv.Box((0, 1, 0, 2, 0, 3))).objects
    a, b, c = box.vertices[box.faces.T]
    assert np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2 == approx(2 * (2 + 3 + 6))


def test_a_pyvista_image_is_its_file(tmp_path):
    grid = pv.ImageData(dimensions=(4, 5, 6), spacing=(0.5, 2, 3), origin=(5, -7, 9), direction_matrix=TURN)
    grid["colours"], grid["stress"] = RANDOM.integers(0, 255, (120, 3), "u1"), RANDOM.random((60, 6))
    grid.save(tmp_path / "grid.vti")
    assert_same_as_file(grid, tmp_path / "grid.vti")


def test_the_other_layouts_of_vtks_arrays_are_read():
    from vtkmodules.vtkCommonCore import vtkBitArray, vtkCharArray, vtkSOADataArrayTemplate
    from vtkmodules.vtkCommonDataModel import vtkImageData

    for array in (vtkBitArray(), vtkCharArray(), vtkSOADataArrayTemplate["float32"]()):
        array.SetNumberOfTuples(12)
        for number in range(12):
            array.SetTuple1(number, number % 3 == 1)
        image = vtkImageData(dimensions=(3, 2, 2))
        image.GetPointData().SetScalars(array)
        assert vv.load(image).to_numpy().tolist() == [[[each] * 2] * 2 for each in (0, 1, 0)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: vv.scene_of(pv.Line()), "vv.Tubes"),
        (lambda: vv.load(pv.ImageData(dimensions=(2, 2, 2))), "no numbers"),
        (lambda: vv.load(nib.GiftiImage()), "not a grid of voxels"),
        (lambda: vv.load(xr.DataArray([1, 2])), "two or three dimensions"),
        (lambda: vv.load(xr.Dataset()), "no variable"),
        (lambda: vv.load(sitk.Image(2, 2, 2, sitk.sitkLabelUInt8)), "cast it"),
        (lambda: vv.load(sitk.Image(2, 2, 2, sitk.sitkUInt8), suv=True), "suv does not apply to the Image"),
        (lambda: vv.load(nib.Nifti1Image(STACK, AFFINE), 2), "^the Nifti1Image has no volume 2"),
        (lambda: vv.scene_of(nib.Nifti1Image(STACK, AFFINE), axes="zyx"), "axes does not apply"),
    ],
)
def test_what_is_no_volume_is_refused(call, message):
    with pytest.raises(vv.VolviewError, match=message):
        call()


def test_an_image_goes_where_a_path_or_a_volume_does(tmp_path):
    values, inside = (ball(5, 16) * 100).astype("f4") + RANDOM.random((16,) * 3), ball(5, 16) > 0.5
    scan, mask = nib.Nifti1Image(values, AFFINE), nib.Nifti1Image(inside.astype("u1"), AFFINE)
    for region in (mask, vv.Mask(volume=mask)):
        assert vv.measure(scan, region).mean == approx(values[inside].mean())
    assert vv.mesh_of(scan, 50).vertices.mean(axis=0) == approx((AFFINE @ (7.5, 7.5, 7.5, 1))[:3], abs=0.3)
    assert vv.measure_labels(mask, of=scan)[1].volume == approx(6 * inside.sum())
    scene = vv.scene_of([scan, mask], mask=mask)
    for layer in (*scene.layers, vv.Layer(volume=scan), vv.Layer.from_preset(scan), vv.LabelLayer(volume=mask)):
        assert layer.affine == approx(AFFINE, abs=1e-5)
    scene.save(tmp_path / "scene.json")
    first = vv.load_scene(tmp_path / "scene.json").layers[0]
    assert (first.masks[0].volume.to_numpy() == inside).all()


def test_every_public_function_of_volumes_takes_images():
    def names_volume(function):
        hints = [each.annotation for each in inspect.signature(function).parameters.values()]
        return any(vv.Volume in (hint, *get_args(hint)) for hint in hints)

    functions = [each for name in vv.__all__ if inspect.isfunction(each := getattr(vv, name)) and names_volume(each)]
    bare = {each.__name__ for each in functions if each.__code__ is not takes_images(names_volume).__code__}
    assert bare == {"scene_of", "render", "view"}  # which open all that a file holds


def test_no_library_is_imported_to_recognise_its_images():
    script = """import sys, numpy, volview as vv
vv.scene_of([numpy.eye(9), vv.Volume(numpy.eye(9), axes="yx")], colormap="C0", background="tab:blue")
import volview.readers.in_memory.simpleitk_images, volview.readers.in_memory.vtk_images
import volview.readers.in_memory.xarray_images
print({"nibabel", "SimpleITK", "xarray", "pyvista", "vtkmodules", "matplotlib"} & {*sys.modules})"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"
