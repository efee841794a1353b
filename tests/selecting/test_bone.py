import numpy as np
import pytest
from selecting_phantoms import GRIDS, phantom, streamed

import volview as vv
from volview.cli import main
from volview.volume.levels import scaling

CT = vv.About(modality="CT", units="HU")


def parts(x, y, z):
    """A hollow bone, an aorta that touches it, and a thin artery that runs into it."""
    across = np.hypot(x + 12, y)
    bone = (across < 13) & (abs(z) < 18)
    marrow = (across < 10.5) & (abs(z) < 15.5)
    aorta = np.hypot(x - 12, y) < 10.5
    artery = (np.hypot(x + 12, z) < 1.8) & (y > 12)
    return bone, marrow, aorta & ~bone, artery & ~bone


def angiogram(grid, blood=400, marrow_value=90):
    def formula(*at):
        bone, marrow, aorta, artery = parts(*at)
        return np.select([marrow, bone, aorta | artery], [marrow_value, 1100, blood], 30)

    return phantom(formula, grid, noise=12, blur=0.5, side=84, about=CT)


def is_labelled(labels, at):
    return labels.sample(np.moveaxis(at, 0, -1)) > 0.5


@pytest.mark.parametrize(("grid", "marrow_value"), list(zip(GRIDS, (90, 250, -30), strict=True)))
def test_bone_goes_with_its_marrow_and_rim_while_vessels_stay(grid, marrow_value):
    volume, at = angiogram(grid, marrow_value=marrow_value)
    bone, _, aorta, artery = parts(*at)
    found = is_labelled(vv.bone_of(volume), at)
    assert found[bone].mean() > 0.99
    assert not found[aorta & (at[0] > 5)].any()
    assert not found[artery & (at[1] > 24)].any()
    assert (volume.to_numpy()[(at[0] < -16) & ~found] < 200).all()


def test_a_slab_of_a_few_slices_loses_only_its_bone():
    volume, at = angiogram("plain")
    slab, at = (
        vv.Volume(volume.to_numpy()[..., 40:43], volume.affine @ scaling((1, 1, 1), (0, 0, 40)), CT),
        at[..., 40:43],
    )
    found = is_labelled(vv.bone_of(slab), at)
    assert found[parts(*at)[0]].all()
    assert not found[(at[0] > 5) | (at[0] < -30)].any()


def test_a_streamed_scan_gives_the_same():
    volume, _ = angiogram("oblique")
    assert np.array_equal(vv.bone_of(streamed(volume)).to_numpy(), vv.bone_of(volume).to_numpy())


def test_what_is_no_ct_or_has_no_bone_is_refused():
    with pytest.raises(vv.VolviewError, match="only in a CT"):
        vv.bone_of(vv.Volume(np.arange(512.0).reshape(8, 8, 8)))
    with pytest.raises(vv.VolviewError, match="no bone was found"):
        vv.bone_of(phantom(lambda *at: np.where(parts(*at)[2], 400, 30), "plain", noise=12, about=CT)[0])


def test_a_mesh_from_the_command_line_holds_the_vessels_alone(tmp_path):
    import trimesh

    vv.scene_of(angiogram("plain")[0], remove_table=False).save(tmp_path / "a.json")
    assert (
        main(["mesh", str(tmp_path / "a.json"), "--remove-bone", "--level", "215", "-o", str(tmp_path / "a.stl")]) == 0
    )
    assert -15 < trimesh.load(tmp_path / "a.stl").bounds[0, 0] < -12
