"""What holds for every format: its files are known and watched, its content counts, and its user has the last word."""

import gzip
import os
import time
from pathlib import Path

import numpy as np
import pytest
from encoded_files import DATA, ENCODED, VALUES
from stored_files import write_metaimage, write_nrrd

import volview as vv
from volview.errors import DamageWarning
from volview.volume import budget

pytestmark = pytest.mark.filterwarnings("ignore:Numcodecs codecs are not in")
# The DICOM reader has tests of its own for its files.
ARCHIVES = ("zip", "tar", "npz")


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


@pytest.mark.parametrize("name", ENCODED)
def test_a_volume_knows_every_file_that_it_was_read_from(tmp_path, name):
    write, _, options = ENCODED[name]
    known = vv.find_volumes(write(tmp_path), **options)[0].load().origin.files
    assert tmp_path not in known
    assert [path for path in files_in(tmp_path) if not any(map(path.is_relative_to, known))] == []


@pytest.mark.parametrize("name", [name for name in ENCODED if name.split()[0] not in ARCHIVES])
@pytest.mark.parametrize("is_streamed", [False, True])
def test_files_that_are_written_again_while_open_are_refused(tmp_path, monkeypatch, name, is_streamed):
    if is_streamed:
        monkeypatch.setattr(budget, "WITH_BRICKS", 1e30)
    write, _, options = ENCODED[name]
    source = vv.find_volumes(write(tmp_path), **options)[0]
    for path in files_in(tmp_path):
        os.utime(path, ns=(time.time_ns(),) * 2)
    with pytest.raises(vv.VolviewError, match="has changed since it was opened"):
        source.load().to_numpy()


@pytest.mark.filterwarnings("ignore:.*the given spacing replaces that")
@pytest.mark.parametrize("name", ENCODED)
def test_spacing_and_up_can_be_given(tmp_path, name):
    write, _, options = ENCODED[name]
    path = write(tmp_path)
    plain, given = (vv.load(path, 1, **options, **more) for more in ({}, {"spacing": (2, 3, 7)}))
    np.testing.assert_allclose(given.affine[:3, :3] / (2, 3, 7), plain.affine[:3, :3] / plain.spacing, atol=1e-9)
    np.testing.assert_array_equal(given.to_numpy(given.frames - 1), plain.to_numpy(plain.frames - 1))
    assert (given.about.length_unit, given.origin.options["spacing"]) == ("mm", [2, 3, 7])
    if plain.about.anatomical:
        with pytest.raises(vv.VolviewError, match="its up axis cannot be set"):
            vv.load(path, 1, up="-x", **options)
    else:
        assert vv.load(path, 1, up="-x", **options).about.upright_axes[2].tolist() == [-1, 0, 0]


def test_a_given_spacing_is_told_only_if_it_replaces_a_stated_one(tmp_path):
    assert not vv.load(write_nrrd(tmp_path / "a.nrrd"), spacing=(1, 2, 5)).about.notes
    with pytest.warns(vv.VolviewWarning, match="states voxels of 1 x 2 x 3 mm; the given spacing replaces that"):
        vv.load(write_nrrd(tmp_path / "a.nrrd", header="spacings: 1 2 3\n"), spacing=(1, 2, 5))


@pytest.mark.parametrize(
    "name",
    [
        "nifti",
        "nifti gzip",
        "nrrd gzip",
        "metaimage",
        "mrc",
        "mrc 4d gzip",
        "npy",
        "tiff",
        "zip",
        "tar gz",
        "hdf5",
        "netcdf 3",
        "vti",
        "vtk",
    ],
)
@pytest.mark.parametrize("called", ["b.nii", "b.nii.gz", "b.mgz", "b.nrrd", "b.tif", "b.dcm", "b.zip", "b.png", "b"])
def test_content_outranks_the_name(tmp_path, name, called):
    np.testing.assert_array_equal(vv.load(ENCODED[name].write(tmp_path).rename(tmp_path / called)).to_numpy(), VALUES)


@pytest.mark.parametrize(("name", "called"), [("blosc.vdb", "a.nvdb"), ("blosc.nvdb", "a.vdb"), ("blosc.vdb", "a.nii")])
def test_the_content_of_a_grid_outranks_its_name(tmp_path, name, called):
    assert vv.load(ENCODED[name].write(tmp_path).rename(tmp_path / called)).to_numpy().max() == 100


def test_a_format_that_cannot_be_gzipped_says_so(tmp_path):
    (tmp_path / "a.nrrd.gz").write_bytes(gzip.compress(write_nrrd(tmp_path / "a.nrrd").read_bytes()))
    with pytest.raises(vv.VolviewError, match="unpack it first"):
        vv.load(tmp_path / "a.nrrd.gz")


def _with_more(name, pack=bytes, unpack=bytes):
    def write(folder, more):
        path = Path(ENCODED[name].write(folder))
        path.write_bytes(pack(unpack(path.read_bytes()) + more))
        return path

    return write


@pytest.mark.parametrize(
    "write",
    [
        *map(_with_more, ["nifti", "nrrd", "metaimage", "mrc"]),
        _with_more("nifti gzip", gzip.compress, gzip.decompress),
        lambda folder, more: write_nrrd(folder / "a.nrrd", VALUES, encoding="gzip", data=gzip.compress(DATA + more)),
        lambda folder, more: write_metaimage(folder / "a.mha", data=DATA + more, sizes=VALUES.shape),
    ],
)
def test_a_slice_more_than_the_header_describes_is_told_but_padding_is_not(tmp_path_factory, write):
    np.testing.assert_array_equal(vv.load(write(tmp_path_factory.mktemp("a"), b"\r\n\0\0")).to_numpy(), VALUES)
    with pytest.warns(DamageWarning, match="but its header describes 2,856"):
        vv.load(write(tmp_path_factory.mktemp("b"), VALUES[0].tobytes()))
