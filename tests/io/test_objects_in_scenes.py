"""Objects beside scans and alone: in scenes, scene files, templates, movies and commands."""

import json
import pickle
import shutil
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from object_files import FACES, FLIP, LINES, VERTICES, write_mesh, write_tracts
from small_scenes import ball

import volview as vv
from volview.cli import main
from volview.interaction.recipes import Export, is_all_from_files, python_for


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    (folder := tmp_path / "study").mkdir()
    monkeypatch.chdir(folder)
    nib.save(nib.Nifti1Image((ball(5, 16) * 100).astype("f4"), np.eye(4)), "scan.nii")
    (folder / "points.csv").write_text("name,x,y,z\nA,1,2,3\nB,9,8,7\n")
    write_mesh(folder / "mesh.stl")
    write_tracts(folder / "tracts.tck")
    return folder


def saved_by_command(*words):
    assert main(["render", *words, "--slice", "axial", "--size", "16", "-o", "a.png", "--save-scene", "a.json"]) == 0
    return vv.load_scene("a.json")


def test_the_scan_is_the_first_input_wherever_it_stands_and_objects_get_colours_of_their_own():
    scene = vv.scene_of(["mesh.stl", "scan.nii", vv.Spheres(centers=VERTICES), "points.csv"], window=(1, 2))
    assert [(each.window, each.colormap) for each in scene.layers] == [((1, 2), "gray")]
    assert [each.name for each in scene.objects] == ["mesh", "", "points"]
    assert len({each.color for each in scene.objects}) == 3


def test_options_for_voxels_are_refused_where_there_are_none():
    for options in ({"window": (0, 1)}, {"spacing": (1, 2, 3)}, {"erase": ["box", 0, 1, 0, 1, 0, 1]}):
        with pytest.raises(vv.VolviewError, match=f"^{next(iter(options))} "):
            vv.render("mesh.stl", **options)


@pytest.mark.parametrize("view", ["anterior", "left", "three-quarter"])
def test_objects_alone_are_framed(view):
    scene = vv.scene_of(["mesh.stl", "tracts.tck"], view=view)
    places = np.asarray(scene.camera_for(1).project(np.concatenate([VERTICES, *LINES]), (100, 100)))
    assert 0 < places.min() < places.max() < 100
    assert np.ptp(places, axis=0).max() > 60


def test_a_scene_file_names_files_and_holds_other_arrays_beside_it(files):
    tracts = vv.load_object("tracts.tck", radius=np.arange(1, 6), transform=np.diag([2, 2, 2, 1]))
    made = [vv.Triangles(vertices=VERTICES, faces=FACES, color=np.eye(4)), vv.Tubes(lines=LINES)]
    at_vertices = vv.Spheres(centers=vv.load_object("mesh.stl").vertices)
    scene = vv.Scene(objects=[tracts, vv.load_object("points.csv", space="LPS"), *made, at_vertices])
    scene.save("a.json")
    saved = json.loads((files / "a.json").read_text())["objects"]
    assert [each.get("path") for each in saved] == ["tracts.tck", "points.csv", None, None, None]
    assert not {"points", "offsets", "color"} & {*saved[0]}
    moved = shutil.copytree(files, files.with_name("moved"))
    (files / "tracts.tck").unlink()
    assert vv.load_scene(moved / "a.json") == scene == pickle.loads(pickle.dumps(scene))
    with pytest.raises(vv.VolviewError, match=r"tracts\.tck"):
        vv.load_scene("a.json")


def test_a_scene_file_can_be_written_by_hand(files):
    objects = [{"path": "mesh.stl", "color": "red"}, {"kind": "tubes", "lines": [[[0, 0, 0], [1, 2, 3]]]}]
    (files / "a.json").write_text(json.dumps({"version": 2, "objects": objects}))
    mesh, tubes = vv.load_scene("a.json").objects
    assert (mesh, tubes.points.tolist()) == (vv.load_object("mesh.stl", color="red"), [[0, 0, 0], [1, 2, 3]])


def test_no_output_replaces_an_objects_file(files, capsys):
    before = (files / "mesh.stl").read_bytes()
    vv.scene_of(["scan.nii", "mesh.stl"]).save("a.json")
    assert main(["mesh", "a.json", "-o", "mesh.stl"]) != 0
    assert ((files / "mesh.stl").read_bytes(), "mesh.stl" in capsys.readouterr().err) == (before, True)


def test_a_template_leaves_objects_out_and_needs_a_layer(files):
    scene = vv.scene_of(["scan.nii", "mesh.stl"])
    scene.save("a.json")
    scene.replace(layers=[]).save("alone.json")
    (files / "mesh.stl").unlink()
    with pytest.warns(vv.VolviewWarning, match="objects belong to its own scan"):
        assert vv.refitted(vv.load_template("a.json"), [vv.load("scan.nii")]).objects == ()
    with pytest.raises(vv.VolviewError, match="only objects"):
        vv.load_template("alone.json")
    with pytest.raises(vv.VolviewError, match="only objects"):
        vv.Template.of(scene.replace(layers=[]))


def test_keyframes_fade_and_grow_objects():
    tracts = vv.load_object("tracts.tck")
    keys = [vv.Scene(objects=[tracts.replace(opacity=opacity, radius=radius)]) for opacity, radius in ((0, 1), (1, 3))]
    (middle,) = vv.keyframes(keys, 3)[1].objects
    assert middle == tracts.replace(opacity=0.5, radius=2)


def test_a_copied_script_makes_the_same_objects():
    scene = vv.scene_of(["points.csv", vv.load_object("tracts.tck", radius=2), "mesh.stl"])
    script, names = python_for(Export(scene, (8, 8), 1)), {}
    exec(script.partition("vv.Renderer")[0], names)
    assert (is_all_from_files(scene), names["scene"]) == (True, scene)
    assert not is_all_from_files(vv.Scene(objects=[vv.Spheres(centers=VERTICES)]))


def test_options_are_given_once_or_once_for_each():
    words = "--object-color red --object-color lime --object-opacity 0.5 --object-radius 4 --object-space LPS"
    write_mesh(Path("mesh.stl"), "part")
    mesh, points = saved_by_command("mesh.stl", "scan.nii", "points.csv", *words.split()).objects
    assert (mesh.color, mesh.opacity) == ((1, 0, 0, 1), 0.5)
    assert (points.color, points.opacity, points.radius) == ((0, 1, 0, 1), 0.5, 4)
    assert points.centers[0] == pytest.approx(FLIP * (1, 2, 3))


@pytest.mark.parametrize("color", [(1, 0, 0), "red", ("red", 1.0), ["red", (1, 0, 0)], np.array([1.0, 0, 0])])
def test_a_one_liner_tells_one_colour_from_one_for_each(color):
    pixels = vv.render(
        [vv.Spheres(centers=[(1, 2, 3)]), "tracts.tck"], slice="axial", at=3, object_color=color, size=64
    ).pixels
    assert pixels[..., :3].max(axis=(0, 1)).tolist() == [255, 0, 0]


def test_info_counts_and_bounds(capsys):
    assert main(["info", "mesh.stl", "--json"]) == 0
    bounds = [[10, 18], [20, 26], [30, 34.5]]
    expected = {"name": "mesh", "kind": "triangles", "triangles": 4, "vertices": 4, "bounds": bounds}
    assert json.loads(capsys.readouterr().out)["objects"] == [expected]


@pytest.mark.parametrize(
    "line", ["mesh mesh.stl -o a.ply", "select mesh.stl --low 1 -o a.nii", "measure mesh.stl --sphere 0 0 0 1"]
)
def test_commands_for_voxels_say_that_there_are_none(line, capsys):
    assert main(line.split()) != 0
    assert "only objects" in capsys.readouterr().err
