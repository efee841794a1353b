"""Profiles and time curves against closed forms, and the times that each format states."""

import csv

import dicom_files
import nibabel
import numpy as np
import pytest
import tifffile
import zarr
from nibabel.affines import apply_affine

import volview as vv
from volview.volume import DenseVoxels, StreamedVoxels

AFFINE = np.array([[-0.8, 0.1, 0, 9], [0.2, 0.7, 0.6, -12], [0, -0.3, 1.5, -8], [0, 0, 0, 1]])
SLOPE = np.array([2.0, -3, 5])
FRAMES = np.arange(3, dtype="u2") * np.ones((6, 5, 4, 1), "u2")


@pytest.mark.parametrize("is_streamed", [False, True])
def test_the_profile_of_a_ramp_on_a_moved_sheared_grid(is_streamed):
    values = apply_affine(AFFINE, np.moveaxis(np.indices((24, 24, 16)), 0, -1)) @ SLOPE
    volume = vv.Volume(StreamedVoxels.of(values, (1, 1, 1)) if is_streamed else values, AFFINE, vv.About(units="HU"))
    layer = vv.Layer(volume=volume, transform=np.eye(4) + np.eye(4, k=3) * 100)
    got = vv.profile(layer, vv.Curve(points=[(100, 0, 0), (103, 4, 0), (103, 4, 2)], is_smooth=False))
    assert (got.x[0], got.x[-1], got.x_title, got.y_title) == (0, 7, "distance (mm)", "value (HU)")
    assert got.y == pytest.approx(np.interp(got.x, [0, 5, 7], [0, -6, 4]))
    assert np.diff(got.x).max() < 0.7  # which is less than a voxel's shortest edge


def test_a_profile_has_gaps_at_padding_and_outside_and_is_saved_with_them(tmp_path):
    stored = np.array([4, 6, -1, 8, 10], "i2")[:, None, None]
    volume = vv.Volume(DenseVoxels(stored, 0.1, -3, padding=-1))
    vv.profile(volume, vv.Ruler(points=[(0, 0, 0), (5, 0, 0)])).save(tmp_path / "a.csv")
    header, *rows = csv.reader((tmp_path / "a.csv").read_text().splitlines())
    assert (header, [float(x) for x, _ in rows]) == (["distance", "value"], [step / 2 for step in range(11)])
    assert [y and round(float(y), 5) for _, y in rows] == [-2.6, -2.5, -2.4, "", "", "", -2.2, -2.1, -2, -2, ""]


def test_what_misses_the_scan_is_refused():
    with pytest.raises(vv.VolviewError, match="line lies outside"):
        vv.profile(vv.Volume(FRAMES), vv.Ruler(points=[(50, 0, 0), (60, 0, 0)]))
    with pytest.raises(vv.VolviewError, match="limit"):
        vv.profile(vv.Volume(FRAMES), vv.Ruler(points=[(0, 0, 0), (1e20, 0, 0)]))
    with pytest.raises(vv.VolviewError, match="line must be a Ruler or a Curve"):
        vv.profile(vv.Volume(FRAMES), vv.Landmark(points=[(0, 0, 0)]))
    with pytest.raises(vv.VolviewError, match="region lies outside"):
        vv.time_curve(vv.Volume(FRAMES), vv.Landmark(points=[(50, 0, 0)]))


def test_the_time_curve_of_a_point_and_of_a_region():
    values = np.random.default_rng(0).random((6, 5, 4, 7))
    values[2, 2, 2, 3] = np.nan
    point = vv.time_curve(vv.Volume(values), vv.Landmark(points=[(2.4, 1.6, 2)]))
    assert (point.x_title, point.x.tolist()) == ("frame", [*range(7)])
    np.testing.assert_array_equal(point.y, values[2, 2, 2])
    box = vv.time_curve(vv.Volume(values), vv.Box(center=(2, 2, 2), size=(3, 3, 3)))
    assert box.y == pytest.approx(np.nanmean(values[1:4, 1:4, 1:4], axis=(0, 1, 2)))


def nifti(path, unit):
    image = nibabel.Nifti1Image(FRAMES, np.eye(4))
    image.header.set_xyzt_units("mm", unit)
    image.header["pixdim"][4], image.header["toffset"] = 800, 100
    image.to_filename(path / "a.nii")
    return path / "a.nii"


def tiff(path, **stated):
    kind = {"imagej" if "finterval" in stated else "ome": True}
    tifffile.imwrite(path / "a.tif", FRAMES.T, metadata={"axes": "TZYX", **stated}, photometric="minisblack", **kind)
    return path / "a.tif"


def ome_zarr(path, unit):
    axes = [{"name": "t", "type": "time", **unit}, *({"name": name, "type": "space"} for name in "zyx")]
    level = {"path": "0", "coordinateTransformations": [{"type": "scale", "scale": [2, 1, 1, 1]}]}
    ome = {"version": "0.5", "multiscales": [{"axes": axes, "datasets": [level]}]}
    zarr.create_group(path / "a.zarr", attributes={"ome": ome}).create_array("0", data=FRAMES.T)
    return path / "a.zarr"


def dicom(path, keyword, values):
    frames = [dicom_files.slices(FRAMES[..., n], **{keyword: value}) for n, value in enumerate(values)]
    dicom_files.save(path, [each for frame in frames for each in frame])
    return path


@pytest.mark.parametrize(
    ("write", "seconds"),
    [
        (lambda path: nifti(path, "msec"), [0.1, 0.9, 1.7]),
        (lambda path: nifti(path, "unknown"), None),
        (lambda path: nifti(path, "hz"), None),
        (lambda path: tiff(path, finterval=1.5), [0, 1.5, 3]),
        (lambda path: tiff(path, finterval=1.5, tunit="min"), [0, 90, 180]),
        (lambda path: tiff(path, TimeIncrement=40, TimeIncrementUnit="ms"), [0, 0.04, 0.08]),
        (lambda path: ome_zarr(path, {"unit": "hour"}), [0, 7200, 14400]),
        (lambda path: ome_zarr(path, {}), None),
        (lambda path: dicom(path, "FrameReferenceTime", [5000, 20000, 90000]), [5, 20, 90]),
        (lambda path: dicom(path, "TriggerTime", [0, 35, 70]), [0, 0.035, 0.07]),
        (lambda path: dicom(path, "AcquisitionTime", ["100000", "100002.5", "100100"]), [0, 2.5, 60]),
        (lambda path: dicom(path, "TemporalPositionIdentifier", [1, 2, 3]), None),
    ],
)
def test_times_are_those_that_the_file_states(tmp_path, write, seconds):
    volume = vv.load(write(tmp_path))
    got = vv.time_curve(volume, vv.Landmark(points=[volume.affine[:3, 3]]))
    assert (got.x_title, got.y.tolist()) == ("time (s)" if seconds else "frame", [0, 1, 2])
    assert got.x == pytest.approx(seconds or [0, 1, 2])
