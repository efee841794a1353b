"""One object with no symmetry, saved in every format, is in one place and renders to one picture."""

import shutil
from pathlib import Path
from typing import NamedTuple

import mrcfile
import nibabel as nib
import numpy as np
import pytest
import tifffile
from dicom_files import LPS, enhanced, groups, mosaic, save, slices
from PIL import Image
from science_files import write_afni, write_cube, write_hdf5, write_minc, write_netcdf, write_vtk
from stored_files import write_metaimage, write_nrrd

import volview as vv

# The fog that scripts/write_vdb_fixtures.cpp gives OpenVDB: a ramp, and a cube beside it.
GRIDS = Path(__file__).parent / "grids"
INDEX = np.moveaxis(np.mgrid[-20:14, -2:20, -2:12], 0, -1)
IN_RAMP, IN_CUBE = (
    ((low <= INDEX) & (high >= INDEX)).all(-1) for low, high in [((-3, 2, 5), (9, 6, 8)), ((-16, 8, 0), (-9, 15, 7))]
)
OBJECT = (IN_RAMP * (4 + INDEX @ (1, 3, 7)) + IN_CUBE * 100).astype(np.int16)
CORNER = INDEX[0, 0, 0] * 0.5
AFFINE = nib.affines.from_matvec(np.eye(3) * 0.5, CORNER)

# Formats that can say so store it with its axes exchanged and one reversed.
TURNED = OBJECT.transpose(2, 0, 1)[:, ::-1]
TURNED_AFFINE = AFFINE @ [[0, -1, 0, OBJECT.shape[0] - 1], [0, 0, 1, 0], [1, 0, 0, 0], [0, 0, 0, 1]]
*STEPS, START = (LPS @ TURNED_AFFINE)[:3].T


class Saved(NamedTuple):
    """A file that holds the object.

    Formats without an origin or a spacing move the object's corner to `corner`, and scale it by `scale`.
    """

    path: Path
    corner: tuple = tuple(CORNER)
    scale: float = 1
    options: dict = {}  # noqa: RUF012


def dicom(folder):
    save(folder, slices(TURNED, TURNED_AFFINE))
    return Saved(folder)


def dicom_zip(folder):
    return Saved(Path(shutil.make_archive(folder / "a", "zip", dicom(folder / "series").path)))


def dicom_enhanced(folder):
    per_frame = [groups(TURNED_AFFINE, k) for k in range(TURNED.shape[2])]
    return Saved(*save(folder, [enhanced(list(TURNED.T), TURNED_AFFINE, per_frame)]))


def dicom_mosaic(folder):
    return Saved(*save(folder, [mosaic(TURNED, TURNED_AFFINE)]))


def nifti(folder, name="a.nii.gz", kind=nib.Nifti1Image):
    nib.save(kind(TURNED, TURNED_AFFINE), folder / name)
    return Saved(folder / name)


def nifti2_pair(folder):
    return nifti(folder, "a.hdr", nib.Nifti2Pair)


def mgz(folder):
    return nifti(folder, "a.mgz", nib.MGHImage)


def analyze(folder):
    """Write the object as Analyze, which stores it from right to left, around its centre."""
    nib.save(nib.AnalyzeImage(OBJECT[::-1], np.diag([-0.5, 0.5, 0.5, 1])), folder / "a.hdr")
    return Saved(folder / "a.hdr", tuple(-(np.array(OBJECT.shape) - 1) / 4))


def nrrd(folder):
    *steps, start = ("({},{},{})".format(*vector) for vector in (*STEPS, START))
    header = f"space: left-posterior-superior\nspace directions: {' '.join(steps)}\nspace origin: {start}\n"
    return Saved(write_nrrd(folder / "a.nrrd", TURNED, header))


def metaimage(folder):
    matrix, offset = (" ".join(map(str, np.ravel(each))) for each in (np.multiply(STEPS, 2), START))
    header = f"TransformMatrix = {matrix}\nOffset = {offset}\nElementSpacing = 0.5 0.5 0.5\n"
    return Saved(write_metaimage(folder / "a.mha", header, data=TURNED.tobytes("F"), sizes=TURNED.shape))


def mrc(folder):
    with mrcfile.new(folder / "a.mrc", np.ascontiguousarray(OBJECT.T)) as file:
        file.voxel_size = 0.5
        file.nstart = tuple(INDEX[0, 0, 0])
    return Saved(folder / "a.mrc", tuple(CORNER * 1e-7), 1e-7)  # in ångströms


def imagej(folder):
    metadata = {"axes": "ZYX", "spacing": 0.5, "unit": "um"}
    tifffile.imwrite(folder / "a.tif", OBJECT.T, imagej=True, resolution=(2, 2), metadata=metadata)
    return Saved(folder / "a.tif", (0, 0, 0), 1e-3)


def ome(folder):
    metadata = {"axes": "ZYX"} | {f"PhysicalSize{axis}": 0.5 for axis in "XYZ"}
    tifffile.imwrite(folder / "a.ome.tif", OBJECT.T, metadata=metadata)
    return Saved(folder / "a.ome.tif", (0, 0, 0), 1e-3)


def pictures(folder):
    for k, picture in enumerate(OBJECT.T):
        Image.fromarray(picture.astype(np.uint8)).save(folder / f"slice{k}.png")
    return Saved(folder, (0, 0, 0), 2)


def npy(folder):
    np.save(folder / "a.npy", OBJECT)
    return Saved(folder / "a.npy", (0, 0, 0), 2)


def raw(folder):
    (folder / "a.raw").write_bytes(OBJECT.astype(">i2").tobytes("F"))
    return Saved(folder / "a.raw", (0, 0, 0), options={"shape": OBJECT.shape, "dtype": ">i2", "spacing": [0.5] * 3})


def afni(folder):
    return Saved(write_afni(folder, TURNED, TURNED_AFFINE))


def minc(folder, version=1):
    return Saved(write_minc(folder / "a.mnc", TURNED, TURNED_AFFINE, version, ("zspace", "xspace", "yspace")))


def minc2(folder):
    return minc(folder, 2)


def netcdf(folder, form="NETCDF4"):
    """Write the object with y falling, as latitudes often do."""
    x, y, z = (CORNER[n] + np.arange(size) / 2 for n, size in enumerate(OBJECT.shape))
    coordinates = {"x": (x, {"units": "mm"}), "y": (y[::-1] / 10, {"units": "cm"}), "z": (z, {"units": "mm"})}
    return Saved(write_netcdf(folder / "a.nc", OBJECT[:, ::-1], form, coordinates))


def netcdf3(folder):
    return netcdf(folder, "NETCDF3_CLASSIC")


def hdf5(folder):
    return Saved(write_hdf5(folder / "a.h5", OBJECT, {"element_size_um": [0.5] * 3}), (0, 0, 0), 1e-3)


def vti(folder):
    return Saved(write_vtk(folder / "a.vti", {"one": TURNED}, TURNED_AFFINE))


def vtk(folder):
    return Saved(write_vtk(folder / "a.vtk", {"one": OBJECT}, AFFINE))


def cube(folder):
    return Saved(write_cube(folder / "a.cube", TURNED, TURNED_AFFINE, in_angstroms=True), tuple(CORNER * 1e-7), 1e-7)


def vdb(folder):
    return Saved(GRIDS / "blosc.vdb")


def nvdb(folder):
    return Saved(GRIDS / "blosc.nvdb")


WRITERS = [dicom, dicom_zip, dicom_enhanced, dicom_mosaic, nifti, nifti2_pair, mgz, analyze, nrrd, metaimage]
WRITERS += [mrc, imagej, ome, pictures, npy, raw, vdb, nvdb]
WRITERS += [afni, minc, minc2, netcdf, netcdf3, hdf5, vti, vtk, cube]


@pytest.fixture(scope="module")
def draw():
    renderer = vv.Renderer()

    def picture(volume, corner=CORNER, scale=1):
        def at(point):
            return tuple(np.add(corner, np.subtract(point, CORNER) * scale).tolist())

        points = [(0, 0, 0, 1, 0), (60, 0, 1, 0, 0.3), (100, 1, 0, 0, 0.5)]
        layer = vv.Layer(volume=volume, transfer=vv.TransferFunction(points=points, unit=scale))
        camera = vv.Camera(position=at((9, -17, 22)), target=at((-2, 4, 2)), up=(0, 0, 1))
        return renderer.render(vv.Scene(layers=[layer], camera=camera, mode="composite"), size=(64, 64)).raw

    return picture


@pytest.mark.parametrize("write", WRITERS)
def test_it_is_in_one_place(tmp_path, write):
    path, corner, scale, options = write(tmp_path)
    points = corner + (INDEX * 0.5 - CORNER) * scale
    np.testing.assert_allclose(vv.load(path, **options).sample(points), OBJECT, atol=1e-3)


@pytest.mark.parametrize("write", WRITERS)
def test_it_renders_to_one_picture(tmp_path, draw, write):
    path, corner, scale, options = write(tmp_path)
    expected = draw(vv.Volume(OBJECT, AFFINE))
    np.testing.assert_allclose(draw(vv.load(path, **options), corner, scale), expected, atol=0.03)


@pytest.mark.parametrize("axis", range(3))
def test_the_picture_would_show_a_mirrored_axis(draw, axis):
    assert abs(draw(vv.Volume(np.flip(OBJECT, axis), AFFINE)) - draw(vv.Volume(OBJECT, AFFINE))).max() > 0.3
