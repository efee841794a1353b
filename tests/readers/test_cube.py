"""Gaussian cubes."""

import numpy as np
import pytest
from science_files import turned, write_cube
from scipy import constants
from stored_files import RAMP, refusals_under_damage

import volview as vv


@pytest.mark.parametrize(("in_angstroms", "metres"), [(False, constants.value("Bohr radius")), (True, 1e-10)])
def test_z_is_fastest_and_lengths_are_in_their_unit(tmp_path, in_angstroms, metres):
    volume = vv.load(write_cube(tmp_path / "a.cube", RAMP, turned(0), in_angstroms=in_angstroms))
    np.testing.assert_array_equal(volume.to_numpy(), RAMP)
    np.testing.assert_allclose(volume.affine[:3] / (metres * 1e3), turned(0)[:3], atol=1e-6)
    assert not volume.about.anatomical


def test_each_orbital_is_a_volume(tmp_path):
    path = write_cube(tmp_path / "a.cube", np.stack([RAMP, -RAMP], -1), orbitals=(21, 22))
    assert [source.name for source in vv.find_volumes(path)] == ["orbital 21", "orbital 22"]
    np.testing.assert_array_equal(vv.load(path, "orbital 22").to_numpy(), -RAMP)


def test_fortran_exponents_and_windows_line_ends_are_read(tmp_path):
    path = write_cube(tmp_path / "a.cube", RAMP)
    path.write_bytes(path.read_bytes().replace(b"E+", b"D+").replace(b"\n", b"\r\n"))
    np.testing.assert_array_equal(vv.load(path).to_numpy(), RAMP)


def test_a_missing_list_of_orbitals_is_refused(tmp_path):
    path = write_cube(tmp_path / "a.cube", RAMP, orbitals=(21,))
    path.write_text(path.read_text().replace("    1   21\n", ""))
    with pytest.raises(vv.VolviewError, match="no list of orbitals"):
        vv.load(path)


def test_damage_is_refused_in_one_line(tmp_path):
    assert refusals_under_damage(write_cube(tmp_path / "a.cube", RAMP), vv.find_volumes, 60) > 20
