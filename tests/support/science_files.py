"""Writers of AFNI, PAR/REC, MINC, NetCDF, HDF5, VTK and cube files. Arrays are `[i, j, k]` or `[i, j, k, t]`."""

import gzip
import shutil
from pathlib import Path

import h5py
import netCDF4
import nibabel as nib
import numpy as np
from scipy.io import netcdf_file

NIBABEL_FILES = Path(nib.__file__).parent / "tests" / "data"
IDENTITY = np.eye(4)
PATIENT = "Roe^Jane"


def write_afni(folder, values, affine=IDENTITY, suffix=".BRIK", order="<", **more):
    """Write a dataset of shorts or floats. An attribute that is None is left out."""
    count = values.shape[3] if values.ndim > 3 else 1
    attributes = {
        "HISTORY_NOTE": f"to3d {PATIENT}",
        "DATASET_RANK": [3, count],
        "DATASET_DIMENSIONS": [*values.shape[:3], 0, 0],
        "IJK_TO_DICOM_REAL": (np.diag([-1.0, -1, 1, 1]) @ affine)[:3].ravel().tolist(),
        "DELTA": nib.affines.voxel_sizes(affine).tolist(),
        "BRICK_FLOAT_FACS": [0.0] * count,
        "BRICK_TYPES": [3 if values.dtype.kind == "f" else 1] * count,
        "BYTEORDER_STRING": "LSB_FIRST" if order == "<" else "MSB_FIRST",
    } | more
    blocks = []
    for name, value in attributes.items():
        if isinstance(value, str):
            blocks.append(f"\ntype = string-attribute\nname = {name}\ncount = {len(value) + 1}\n'{value}~\n")
        elif value is not None:
            kind = "integer" if isinstance(value[0], int) else "float"
            numbers = " ".join(map(str, value))
            blocks.append(f"\ntype = {kind}-attribute\nname = {name}\ncount = {len(value)}\n {numbers}\n")
    (folder / "a+orig.HEAD").write_text("".join(blocks))
    data = values.astype(order + ("f4" if values.dtype.kind == "f" else "i2")).tobytes("F")
    (folder / f"a+orig{suffix}").write_bytes(gzip.compress(data) if suffix.endswith(".gz") else data)
    return folder / "a+orig.HEAD"


def copy_parrec(folder, name="phantom_EPI_asc_CLEAR_2_1"):
    """Copy one of nibabel's headers, with its REC file or with one of noise."""
    path = Path(shutil.copy(NIBABEL_FILES / f"{name}.PAR", folder / "a.PAR"))
    if (NIBABEL_FILES / f"{name}.REC").exists():
        shutil.copy(NIBABEL_FILES / f"{name}.REC", folder / "a.REC")
    else:
        with path.open() as file:
            images = nib.parrec.parse_PAR_header(file)[1]
        count = len(images) * np.prod(images["recon resolution"][0])
        (folder / "a.REC").write_bytes(np.random.default_rng(0).integers(4000, size=count, dtype="<u2").tobytes())
    return path


def write_minc(path, values, affine=IDENTITY, version=1, names=("xspace", "yspace", "zspace"), places=None):
    """Write shorts, each slice with a scale of its own. `places` makes the slices unevenly spaced."""
    steps = nib.affines.voxel_sizes(affine)
    cosines = affine[:3, :3] / steps
    starts = np.linalg.solve(cosines, affine[:3, 3])
    axes = {
        name: {"step": steps[n], "start": starts[n], "direction_cosines": cosines[:, n], "spacing": b"regular__"}
        for n, name in enumerate(names)
    }
    axes[names[2]]["spacing"] = b"regular__" if places is None else b"irregular"
    gains = 1 + np.arange(values.shape[2]) % 3
    stored, ranges = (values * gains).T.astype("i2"), {"image-min": -1000 / gains, "image-max": 3000 / gains}
    if version == 1:
        with netcdf_file(path, "w") as file:
            for name, size in zip(names[::-1], stored.shape, strict=True):
                file.createDimension(name, size)
                is_uneven = places is not None and name == names[2]
                along = file.createVariable(name, "d", (name,) * is_uneven)
                along.data[...] = places if is_uneven else 0
                for key, value in axes[name].items():
                    setattr(along, key, value)
            image = file.createVariable("image", "h", names[::-1])
            image[:], image.signtype, image.valid_range = stored, b"signed__", np.array([-1000.0, 3000])
            for name, limits in ranges.items():
                file.createVariable(name, "d", names[2:])[:] = limits
            file.createVariable("patient", "i", ()).full_name = file.history = PATIENT
        return path
    with h5py.File(path, "w") as file:
        for name, stated in axes.items():
            along = file.create_dataset(f"minc-2.0/dimensions/{name}", data=0 if places is None else places)
            along.attrs.update({key: np.bytes_(each) if key == "spacing" else each for key, each in stated.items()})
        image = file.create_dataset("minc-2.0/image/0/image", data=stored, compression="gzip")
        image.attrs.update(dimorder=np.bytes_(",".join(names[::-1])), valid_range=[-1000.0, 3000])
        for name, limits in ranges.items():
            file.create_dataset(f"minc-2.0/image/0/{name}", data=limits).attrs["dimorder"] = np.bytes_(names[2])
        file.create_dataset("minc-2.0/info/patient", data=0).attrs["full_name"] = PATIENT
    return path


def write_netcdf(path, values, form="NETCDF4", coordinates=None, attributes=None, **options):
    """Write the variable `field`. `coordinates` has the values and the attributes of any of x, y, z and time."""
    names = ("x", "y", "z", "time")[: values.ndim]
    with netCDF4.Dataset(path, "w", format=form) as file:
        for name, size in zip(names[::-1], values.shape[::-1], strict=True):
            file.createDimension(name, None if name == "time" else size)
        for name, (places, stated) in (coordinates or {}).items():
            file.createVariable(name, "f8", (name,)).setncatts(stated)
            file[name][:] = places
        field = file.createVariable("field", values.dtype, names[::-1], **options)
        field.set_auto_maskandscale(False)
        field.setncatts(attributes or {})
        field[:] = values.T
        file.mode = file.history = PATIENT
    return path


def write_hdf5(path, values, attributes=None, **options):
    with h5py.File(path, "w") as file:
        file.create_dataset("scan/raw", data=values.T, **options).attrs.update(attributes or {})
    return path


def write_cube(path, values, affine=IDENTITY, orbitals=(), in_angstroms=False):
    """Write the values as Gaussian does: z fastest, six to a line, and a new line for each row."""
    lines = ["A title", "A comment", f"{-1 if orbitals else 1:5d}" + "".join(f"{x:12.6f}" for x in affine[:3, 3])]
    for size, edge in zip(values.shape, affine[:3, :3].T, strict=False):
        lines.append(f"{-size if in_angstroms else size:5d}" + "".join(f"{x:12.6f}" for x in edge))
    lines.append("    6    6.000000    0.000000    0.000000    0.000000")
    lines += ["".join(f"{n:5d}" for n in (len(orbitals), *orbitals))] if orbitals else []
    for row in values.reshape(values.shape[0] * values.shape[1], -1):
        lines += ["".join(f"{x:13.5E}" for x in row[n : n + 6]) for n in range(0, len(row), 6)]
    path.write_text("\n".join(lines) + "\n")
    return path


def write_vtk(path, points=None, affine=IDENTITY, cells=None, first=(0, 0, 0), **settings):
    """Have VTK write arrays by their names. The first is the active one, and `settings` go to the writer."""
    from vtkmodules import vtkCommonDataModel, vtkIOLegacy, vtkIOXML
    from vtkmodules.util.numpy_support import numpy_to_vtk

    image, spacing = vtkCommonDataModel.vtkImageData(), nib.affines.voxel_sizes(affine)
    shape = np.add(next(iter((points or cells).values())).shape[:3], not points)
    image.SetExtent(*np.column_stack([first, first + shape - 1]).ravel())
    image.SetSpacing(*spacing)
    image.SetOrigin(*affine[:3, 3])
    image.SetDirectionMatrix(*(affine[:3, :3] / spacing).ravel())
    for data, arrays in ((image.GetPointData(), points), (image.GetCellData(), cells)):
        for name, values in (arrays or {}).items():
            array = numpy_to_vtk(values.swapaxes(0, 2).reshape(np.prod(values.shape[:3]), -1), deep=True)
            array.SetName(name)
            (data.AddArray if data.GetNumberOfArrays() else data.SetScalars)(array)
    writer = vtkIOXML.vtkXMLImageDataWriter() if path.suffix == ".vti" else vtkIOLegacy.vtkStructuredPointsWriter()
    for name, value in settings.items():
        getattr(writer, f"Set{name}")(value)
    writer.SetInputData(image)
    writer.SetFileName(str(path))
    assert writer.Write()
    return path


def gzipped(path):
    packed = path.with_name(path.name + ".gz")
    packed.write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()
    return packed


def assert_same_in_the_world(volume, values, affine, frame=0, **tolerances):
    """Assert that a volume has these voxels at these places, in whatever order it keeps its axes."""
    ours, theirs = (
        nib.as_closest_canonical(nib.Nifti1Image(np.asarray(array, float), matrix))
        for array, matrix in ((volume.to_numpy(frame), volume.affine), (values, affine))
    )
    np.testing.assert_allclose(ours.affine, theirs.affine, atol=1e-3)
    np.testing.assert_allclose(ours.dataobj, theirs.dataobj, **{"rtol": 1e-5, "atol": 1e-4} | tolerances)


def turned(seed):
    """Return an affine that turns, mirrors, stretches and moves."""
    random = np.random.default_rng(seed)
    return nib.affines.from_matvec(np.linalg.qr(random.normal(size=(3, 3)))[0] * (1, 2, 3.5), random.normal(size=3) * 9)
