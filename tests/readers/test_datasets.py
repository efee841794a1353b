"""NetCDF and HDF5, against the netCDF4 library and h5py."""

import json
import sys

import h5py
import hdf5plugin
import netCDF4
import numpy as np
import pytest
import xarray
from science_files import PATIENT, write_hdf5, write_netcdf
from stored_files import RAMP, refusals_under_damage

import volview as vv
from volview.scene.presets import fitting_preset
from volview.volume import StreamedVoxels, budget

FORMS = ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA", "NETCDF4"]
FRAMES = np.stack([RAMP, RAMP + 1, -RAMP], -1)[:3, :, :3]  # an odd number of shorts, so that records are padded
PACKED = {"scale_factor": np.float32(0.5), "add_offset": np.float32(100)}


@pytest.fixture(params=["held", "streamed"])
def _each_way(request, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setattr(budget, "WITH_BRICKS", 1e30)


@pytest.mark.usefixtures("_each_way")
@pytest.mark.parametrize("form", FORMS[::3])
@pytest.mark.parametrize(
    ("dtype", "fill", "attributes"),
    [
        ("i2", None, PACKED),
        ("i2", 1, PACKED),
        ("i2", 1, {"scale_factor": -2.0}),
        ("f4", 4, {"missing_value": np.float32([7, 10])}),
        ("f8", np.nan, {}),
        ("i4", None, {"valid_range": np.int32([0, 200])}),
        ("f4", None, {"valid_min": np.float32(0)}),
        ("i1", -2, {"_Unsigned": "true"}),
    ],
)
def test_values_are_what_the_netcdf_library_reads(tmp_path, form, dtype, fill, attributes):
    path = write_netcdf(tmp_path / "a.nc", RAMP.astype(dtype), form, None, attributes | {"units": "K"}, fill_value=fill)
    with netCDF4.Dataset(path) as file:
        expected = np.ma.filled(file["field"][:].astype(float), np.nan).T
    volume = vv.load(path)
    np.testing.assert_allclose(volume.to_numpy(), expected, rtol=1e-6)
    assert (volume.about.name, volume.about.units, volume.about.anatomical) == ("field", "K", False)
    assert PATIENT not in repr(volume.about)


def test_a_valid_range_of_floats_is_in_the_unpacked_unit(tmp_path):
    path = write_netcdf(tmp_path / "a.nc", RAMP, attributes=PACKED | {"valid_range": np.float32([100, 150])})
    np.testing.assert_array_equal(vv.load(path).to_numpy(), np.where((RAMP < 0) | (RAMP > 100), np.nan, RAMP / 2 + 100))


@pytest.mark.parametrize("form", FORMS)
def test_floats_that_were_never_written_are_missing(tmp_path, form):
    with netCDF4.Dataset(write_netcdf(tmp_path / "a.nc", RAMP, form), "a") as file:
        file.createVariable("half", "f4", ("z", "y", "x"))[:3] = 1
    values = vv.load(tmp_path / "a.nc", "half").to_numpy()
    assert (values[..., :3] == 1).all()
    assert np.isnan(values[..., 3:]).all()


@pytest.mark.usefixtures("_each_way")
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("has_times", [False, True])
def test_records_are_frames(tmp_path, form, has_times):
    times = {"time": ([6, 12, 24], {"units": "hours since 2000-01-01"})} if has_times else {}
    volume = vv.load(write_netcdf(tmp_path / "a.nc", FRAMES, form, times))
    np.testing.assert_array_equal(np.stack([*map(volume.to_numpy, range(volume.frames))], -1), FRAMES)
    assert volume.about.times == (0, 6 * 3600, 18 * 3600) * has_times


@pytest.mark.usefixtures("_each_way")
@pytest.mark.parametrize("form", FORMS[::3])
def test_uneven_and_falling_axes_keep_each_value_in_its_place(tmp_path, form):
    x, y, z = np.arange(4.0), np.array([9.0, 7, 5]), np.array([0.0, 1, 3, 7, 8])
    field = x[:, None, None] + 10 * y[:, None] + 100 * z
    coordinates = {name: (each, {"units": "m"}) for name, each in zip("xyz", (x, y, z), strict=True)}
    with pytest.warns(vv.VolviewWarning, match="z is unevenly spaced"):
        volume = vv.load(write_netcdf(tmp_path / "a.nc", field, form, coordinates))
    points = np.random.default_rng(0).uniform((0, 5, 0), (3, 9, 8), (20, 3))
    np.testing.assert_allclose(volume.sample(points * 1000), points @ (1, 10, 100), rtol=1e-5)


@pytest.mark.parametrize("form", FORMS[::3])
def test_datasets_are_listed_and_chosen_without_those_that_describe_others(tmp_path, form):
    coordinates = {name: (range(n), {"bounds": "edges"}) for name, n in zip("xyz", RAMP.shape, strict=True)}
    path = write_netcdf(tmp_path / "a.nc", RAMP, form, coordinates, {"coordinates": "lat"})
    with netCDF4.Dataset(path, "a") as file:
        file.createDimension("two", 2)
        for name, dimensions in {"edges": ("x", "two"), "lat": "yx", "surface": "yx", "other": "xzy"}.items():
            file.createVariable(name, "i2", tuple(dimensions))
        file["other"][:] = -RAMP.transpose(0, 2, 1)
        file.createVariable("words", "S1", ("z", "y", "x"))
    assert sorted(source.name for source in vv.find_volumes(path)) == ["field", "other", "surface"]
    with pytest.warns(vv.VolviewWarning, match="holds 3 volumes; this is number 1, 'field'"):
        vv.load(path)
    np.testing.assert_array_equal(vv.load(path, "other").to_numpy(), -RAMP)
    assert vv.load(path, "surface").shape == (4, 5, 1)


def test_a_variable_in_a_group_finds_the_coordinates_above_it(tmp_path):
    coordinates = {name: (np.arange(n) * n, {"units": "mm"}) for name, n in zip("xyz", RAMP.shape, strict=True)}
    with netCDF4.Dataset(write_netcdf(tmp_path / "a.nc", RAMP, coordinates=coordinates), "a") as file:
        file.createVariable("run/field", "i2", ("z", "y", "x"))[:] = 7
    volume = vv.load(tmp_path / "a.nc", "run/field")
    assert (volume.spacing.tolist(), volume.to_numpy().max()) == ([4, 5, 6], 7)


def test_flags_are_labels(tmp_path):
    flags = {"flag_values": np.int16([0, 1, 2]), "flag_meanings": "clear ice_cloud rain"}
    volume = vv.load(write_netcdf(tmp_path / "a.nc", RAMP % 4, attributes=flags, fill_value=3))
    assert (volume.about.kind, volume.about.labels[1].name) == ("labels", "ice cloud")
    np.testing.assert_array_equal(volume.to_numpy(), RAMP % 4 % 3)


def test_what_cannot_be_placed_or_read_is_refused_by_name(tmp_path):
    with pytest.raises(vv.VolviewError, match="field: the coordinates of x neither rise nor fall"):
        vv.load(write_netcdf(tmp_path / "a.nc", RAMP, coordinates={"x": ([0, 2, 1, 3], {})}))
    with pytest.raises(vv.VolviewError, match="none of its datasets"):
        vv.load(write_hdf5(tmp_path / "c.h5", np.arange(9)))


@pytest.mark.usefixtures("_each_way")
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"dtype": ">f8"},
        {"dtype": "f2"},
        {"chunks": (2, 2, 3), "compression": "lzf", "shuffle": True},
        hdf5plugin.Zstd(),
    ],
)
def test_a_bare_dataset_has_x_last(tmp_path, options):
    volume = vv.load(write_hdf5(tmp_path / "a.h5", RAMP, **options))
    np.testing.assert_array_equal(volume.to_numpy(), RAMP)
    assert (volume.about.name, volume.about.length_unit, volume.about.pages) == ("scan/raw", "", True)


def test_a_user_block_moves_no_voxel(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w", userblock_size=512) as file:
        file["raw"] = RAMP.T
    np.testing.assert_array_equal(vv.load(tmp_path / "a.h5").to_numpy(), RAMP)


def test_a_dataset_far_beyond_memory_is_streamed(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("raw", (8192,) * 3, "i2", chunks=(32,) * 3)[5000:5006, 300:305, 70:74] = RAMP.T
    volume = vv.load(tmp_path / "a.h5")
    assert isinstance(volume.voxels(), StreamedVoxels)
    assert volume.sample([(72, 303, 5001)]) == pytest.approx(RAMP[2, 3, 1])


def test_the_attributes_of_fiji_and_ilastik_name_the_axes(tmp_path):
    tags = json.dumps({"axes": [{"key": key} for key in "zyxc"]})
    stated = {"axistags": tags, "element_size_um": [3, 2, 1]}
    volume = vv.load(write_hdf5(tmp_path / "a.h5", np.stack([RAMP, -RAMP]), stated), 2)
    np.testing.assert_array_equal(volume.to_numpy(), -RAMP)
    np.testing.assert_allclose(volume.spacing, (1e-3, 2e-3, 3e-3))


def test_labels_beside_an_image_are_known_by_name_and_come_second(tmp_path):
    with h5py.File(write_hdf5(tmp_path / "a.h5", RAMP), "a") as file:
        file["label"] = RAMP.T > 50
    assert max(vv.find_volumes(tmp_path / "a.h5"), key=lambda source: source.rank).name == "scan/raw"
    assert vv.load(tmp_path / "a.h5", "label").about.kind == "labels"


def test_no_other_file_is_read(tmp_path):
    other = str(write_hdf5(tmp_path / "other.h5", RAMP))
    (tmp_path / "other.raw").write_bytes(RAMP.tobytes())
    with h5py.File(write_hdf5(tmp_path / "a.h5", -RAMP), "a") as file:
        file["link"], file["soft"] = h5py.ExternalLink(other, "scan"), h5py.SoftLink("/link/raw")
        layout = h5py.VirtualLayout(RAMP.T.shape, RAMP.dtype)
        layout[:] = h5py.VirtualSource(other, "scan/raw", RAMP.T.shape)
        file.create_virtual_dataset("virtual", layout)
        file.create_dataset("stored", RAMP.shape, RAMP.dtype, external=str(tmp_path / "other.raw"))
    assert {source.name for source in vv.find_volumes(tmp_path / "a.h5")} == {"scan/raw", "link", "virtual", "stored"}
    for name in ("link", "virtual", "stored"):
        with pytest.raises(vv.VolviewError, match=f"'{name}' lies in another file"):
            vv.load(tmp_path / "a.h5", name)
    with pytest.warns(vv.VolviewWarning, match="this is number 1, 'scan/raw'"):
        vv.load(tmp_path / "a.h5")


def test_a_missing_filter_names_the_extra(tmp_path, monkeypatch):
    path = write_hdf5(tmp_path / "a.h5", RAMP, **hdf5plugin.Zstd())
    monkeypatch.setitem(sys.modules, "hdf5plugin", None)
    monkeypatch.setattr(h5py.h5z, "filter_avail", lambda _: False)
    with pytest.raises(vv.VolviewError, match=r"filter 32015.*volview\[hdf5\]"):
        vv.load(path)


def test_the_file_is_not_held_open(tmp_path, monkeypatch):
    monkeypatch.setattr(budget, "WITH_BRICKS", 1e30)
    volume = vv.load(write_hdf5(tmp_path / "a.h5", FRAMES, compression="gzip"))
    write_hdf5(tmp_path / "a.h5", RAMP)
    with pytest.raises(vv.VolviewError, match="since it was opened"):
        volume.to_numpy(1)


def test_a_damaged_classic_header_is_refused_in_one_line(tmp_path):
    assert refusals_under_damage(write_netcdf(tmp_path / "a.nc", FRAMES, FORMS[0]), vv.find_volumes, 80) > 15


def test_a_grid_over_longitude_and_latitude_is_drawn_as_a_field(tmp_path):
    blob = np.exp(-(np.mgrid[-3:3:20j, -3:3:20j, -3:3:20j] ** 2).sum(0))
    units = {"x": "degrees_east", "y": "degrees_north", "z": "hPa"}
    coordinates = {name: (np.arange(20), {"units": unit}) for name, unit in units.items()}
    with pytest.warns(vv.VolviewWarning, match="z is not drawn to scale"):
        volume = vv.load(write_netcdf(tmp_path / "a.nc", blob.round(3), coordinates=coordinates))
    assert fitting_preset(volume) == "field"
    np.testing.assert_allclose(volume.affine.diagonal(), (1, 1, -0.5, 1))


@pytest.mark.filterwarnings("ignore::volview.errors.VolviewWarning")
@pytest.mark.parametrize("form", FORMS[::3])
@pytest.mark.parametrize("decodes", [True, False])
def test_a_file_and_its_xarray_are_one_volume(tmp_path, form, decodes):
    coordinates = {
        "x": ([178, 179, -180, -179], {"units": "degrees_east"}),
        "z": ([1000, 925, 850, 700, 500, 300], {"units": "hPa"}),
        "time": ([0, 6], {"units": "hours since 2000-01-01"}),
    }
    stated = PACKED | {"units": "K", "coordinates": "lat"}
    path = write_netcdf(tmp_path / "a.nc", np.stack([RAMP, -RAMP], -1), form, coordinates, stated, fill_value=-1)
    with netCDF4.Dataset(path, "a") as file:
        file.createVariable("lat", "f4", ("y",)).units = "degrees_north"
        file["lat"][:] = [8, 6, 4, 2, 0]
    with xarray.open_dataset(path, mask_and_scale=decodes) as dataset:
        ours, theirs = vv.load(path), vv.load(dataset["field"])
        np.testing.assert_allclose(ours.to_numpy(1), theirs.to_numpy(1), atol=1e-4)
    np.testing.assert_allclose(ours.affine, theirs.affine)
    assert (ours.about, ours.affine[1, 1]) == (theirs.about, -2)


def test_a_curved_grid_says_that_it_is_drawn_by_its_indices(tmp_path):
    with netCDF4.Dataset(write_netcdf(tmp_path / "a.nc", RAMP, attributes={"coordinates": "lat"}), "a") as file:
        file.createVariable("lat", "f4", ("y", "x"))[:] = RAMP[..., 0].T
    with pytest.warns(vv.VolviewWarning, match="lat vary along several dimensions"):
        np.testing.assert_array_equal(vv.load(tmp_path / "a.nc").affine, np.eye(4))
