"""Each file of objects lands where its own convention puts it, or is refused in one line."""

import contextlib
import json
import warnings

import nibabel as nib
import numpy as np
import pytest
from nibabel.affines import apply_affine, from_matvec
from object_files import COLORS, FACES, FLIP, LINES, MESHES, TRIANGLES, VERTICES, write_gifti, write_mesh, write_tracts
from scipy.spatial.transform import Rotation

import volview as vv

OBLIQUE = from_matvec(Rotation.from_rotvec((0.2, -0.3, 0.4)).as_matrix() * (-1, 1.5, 2), (30, -20, 7))


def triangles_of(mesh):
    return mesh.vertices[mesh.faces]


@pytest.mark.parametrize("name", MESHES)
def test_a_mesh_is_in_the_space_that_it_states_or_else_in_slicers(name, tmp_path):
    path = tmp_path / name
    assert triangles_of(vv.load_object(write_mesh(path, "SPACE=RAS"))) == pytest.approx(TRIANGLES)
    assert triangles_of(vv.load_object(write_mesh(path, "3D Slicer output. SPACE=LPS"))) == pytest.approx(
        TRIANGLES * FLIP
    )
    with pytest.warns(vv.VolviewWarning, match="RAS does not apply"):
        assert triangles_of(vv.load_object(path, space="RAS")) == pytest.approx(TRIANGLES * FLIP)
    with pytest.warns(vv.VolviewWarning, match="taken to be in LPS"):
        assert triangles_of(vv.load_object(write_mesh(path, "part"))) == pytest.approx(TRIANGLES * FLIP)
    mesh = vv.load_object(path, space="RAS")
    assert (triangles_of(mesh), len(mesh.vertices)) == (pytest.approx(TRIANGLES), 4)


@pytest.mark.parametrize("name", ["text.ply", "text.obj"])
def test_vertices_keep_their_colours(name, tmp_path):
    mesh = vv.load_object(write_mesh(tmp_path / name))
    assert mesh.color[mesh.faces][..., :3] * 255 == pytest.approx(COLORS[FACES], abs=0.01)


@pytest.mark.parametrize("name", MESHES)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_text_from_windows_gives_the_same_mesh(name, encoding, tmp_path):
    path = write_mesh(tmp_path / name.replace("binary", "other"))
    plain = vv.load_object(path)
    path.write_text(path.read_text().replace("\n", " \n"), encoding, newline="\r\n")
    assert vv.load_object(path) == plain


def test_polygons_parts_and_relative_indices_of_obj(tmp_path):
    square = "v 0 0 {0}\nv 2 0 {0}\nv 2 3 {0}\nv 0 3 {0}\n"
    text = f"o a\n{square.format(0)}vn 0 0 1\nf -4//1 -3//1 -2//1 -1//1\no b\n{square.format(5)}f -4 -3 -2 -1\n"
    (tmp_path / "a.obj").write_text(text)
    corners = triangles_of(vv.load_object(tmp_path / "a.obj", space="RAS"))
    areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, 2] / 2
    assert sorted(zip(corners[:, 0, 2], areas, strict=True)) == [(0, 3), (0, 3), (5, 3), (5, 3)]


def test_an_obj_without_faces_gives_tubes_or_spheres(tmp_path):
    (path := tmp_path / "a.obj").write_text(points := "# SPACE=RAS\nv 1 0 0\nv 2 0 0\nv 3 0 0\n")
    assert vv.load_object(path).centers[:, 0].tolist() == [1, 2, 3]
    path.write_text(points + "l 3 1\nl 1 2 3\n")
    assert [line[:, 0].tolist() for line in vv.load_object(path).lines] == [[3, 1], [1, 2, 3]]


def test_a_comment_in_a_binary_ply_may_have_any_encoding(tmp_path):
    header = "ply\nformat binary_big_endian 1.0\ncomment Müller SPACE=RAS\nelement vertex 4\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz") + "end_header\n"
    (tmp_path / "a.ply").write_bytes(header.encode("latin-1") + VERTICES.astype(">f4").tobytes())
    assert vv.load_object(tmp_path / "a.ply").centers == pytest.approx(VERTICES)


@pytest.mark.parametrize("suffix", [".stl", ".ply"])
def test_an_exported_mesh_lands_on_its_scan(suffix, tmp_path):
    labels = np.zeros((9, 9, 9), "u1")
    labels[1:4, 2:7, 5:8] = 1
    vv.mesh_of(vv.LabelLayer(volume=vv.Volume(labels, OBLIQUE)), blocky=True).save(path := tmp_path / f"a{suffix}")
    voxels = apply_affine(np.linalg.inv(OBLIQUE), vv.load_object(path).vertices)
    assert [*voxels.min(axis=0), *voxels.max(axis=0)] == pytest.approx([0.5, 1.5, 4.5, 3.5, 6.5, 7.5], abs=1e-3)


def test_freesurfer_surfaces_go_from_tkras_to_the_scanner(tmp_path):
    header = nib.MGHImage(np.zeros((8, 10, 12), "u1"), OBLIQUE).header
    expected = pytest.approx(apply_affine(OBLIQUE @ np.linalg.inv(header.get_vox2ras_tkr()), VERTICES), abs=1e-4)
    rows = dict(zip("xyzc", [*header["Mdc"], header["Pxyz_c"]], strict=True))
    footer = {"head": [2, 0, 20], "valid": "1  # volume info valid", "filename": "orig.mgz", "volume": [8, 10, 12]}
    footer |= {"voxelsize": header["delta"], **{f"{name}ras": row for name, row in rows.items()}}
    nib.freesurfer.write_geometry(tmp_path / "lh.pial", VERTICES, FACES, "created", footer)
    surface = vv.load_object(tmp_path / "lh.pial")
    assert (surface.name, surface.vertices) == ("lh.pial", expected)
    meta = {f"VolGeom{name.upper()}_{side}": str(row[n]) for name, row in rows.items() for n, side in enumerate("RAS")}
    to_talairach = nib.gifti.GiftiCoordSystem(0, 3, np.diag([2, 2, 2, 1]))
    assert vv.load_object(write_gifti(tmp_path / "lh.gii", to_talairach, **meta)).vertices == expected
    nib.freesurfer.write_geometry(tmp_path / "lh.white", VERTICES, FACES, "created")
    with pytest.warns(vv.VolviewWarning, match="stays in tkRAS"):
        assert vv.load_object(tmp_path / "lh.white").vertices == pytest.approx(VERTICES)


@pytest.mark.parametrize(("spaces", "moves"), [((0, 1), True), ((0, 3), True), ((3, 1), True), ((1, 3), False)])
def test_a_gifti_matrix_leads_into_a_named_space_and_never_out_of_the_scanners(spaces, moves, tmp_path):
    path = write_gifti(tmp_path / "a.surf.gii", nib.gifti.GiftiCoordSystem(*spaces, OBLIQUE))
    assert vv.load_object(path).vertices == pytest.approx(
        apply_affine(OBLIQUE, VERTICES) if moves else VERTICES, abs=1e-3
    )


def test_trackvis_counts_millimetres_from_the_corner_of_the_first_voxel(tmp_path):
    affine, voxels = from_matvec(np.diag([-2, 2, 3]), (90, -126, -72)), np.array([(0, 0, 0), (4, 5, 6)])
    header = np.zeros((), nib.streamlines.trk.header_2_dtype)
    stated = {"magic_number": "TRACK", "dimensions": 9, "voxel_sizes": (2, 2, 3), "voxel_to_rasmm": affine}
    for name, value in (stated | {"voxel_order": "LAS", "nb_streamlines": 1, "version": 2, "hdr_size": 1000}).items():
        header[name] = value
    line = np.int32(2).tobytes() + np.float32((voxels + 0.5) * (2, 2, 3)).tobytes()
    (tmp_path / "a.trk").write_bytes(header.tobytes() + line)
    assert vv.load_object(tmp_path / "a.trk").points == pytest.approx(apply_affine(affine, voxels))


@pytest.mark.parametrize("name", ["a.trk", "a.tck"])
def test_tracts_are_coloured_by_their_direction(name, tmp_path):
    tracts = vv.load_object(write_tracts(tmp_path / name))
    assert [line.tolist() for line in tracts.lines] == [line.tolist() for line in LINES]
    assert tracts.color == pytest.approx(np.array([(1, 0, 0, 1)] * 3 + [(0, 0, 1, 1)] * 2), abs=1e-6)
    assert vv.load_object(tmp_path / name, color="red", radius=2).color == (1, 0, 0, 1)


@pytest.mark.parametrize(
    "text",
    [
        "name,x,y,z\nA,1.5,2,3\nB,-4,5,6\n",
        "Implanted in May\n\nZ (mm);Y (mm);X (mm);Name\n3;2;1,5;A\n6;5;-4;B\n",
        "label,l,p,s,selected\nA,-1.5,-2,3,1\nB,4,-5,6,1\n",
        "label\tr\ta\ts\nA\t1.5\t2\t3\nB\t-4\t5\t6\n",
    ],
)
def test_tables_of_points_as_people_write_them(text, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    points = vv.load_object(tmp_path / "a.csv")
    assert (points.centers.tolist(), points.names) == ([[1.5, 2, 3], [-4, 5, 6]], ("A", "B"))


def test_a_table_may_give_radii_and_colours(tmp_path):
    (tmp_path / "a.csv").write_text("x,y,z,radius,color\n1,2,3,4,red\n5,6,7,8,#0000ff\n")
    points = vv.load_object(tmp_path / "a.csv")
    assert (points.radius.tolist(), points.color.tolist()) == ([4, 8], [[1, 0, 0, 1], [0, 0, 1, 1]])


def test_bids_electrodes_take_their_unit_from_beside_them(tmp_path):
    path, sidecar = tmp_path / "sub-01_electrodes.tsv", tmp_path / "sub-01_coordsystem.json"
    path.write_text("name\tx\ty\tz\tsize\nA\t0.01\t0.02\t0.03\t4\nB\tn/a\tn/a\tn/a\t4\n")
    sidecar.write_text(json.dumps({"iEEGCoordinateUnits": "m", "iEEGCoordinateSystem": "ACPC"}))
    with pytest.warns(vv.VolviewWarning, match="1 of its 2 rows have no place"):
        assert vv.load_object(path).centers == pytest.approx(np.array([(10, 20, 30)]))
    sidecar.write_text(json.dumps({"iEEGCoordinateUnits": "pixels"}))
    with pytest.raises(vv.VolviewError, match="in pixels"):
        vv.load_object(path)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "1,2,3\n", "needs a header"),
        ("a.csv", "x,y,z\n1,2,3\n1,two,3\n", "line 3.*'two'"),
        ("a.csv", "x,y,z,radius\n1,2,3,0\n", "above 0"),
        ("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 9\n", "line 4: it names a vertex"),
        ("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 0 1 2\n", "line 4: it names a vertex"),
        ("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2", "line 4: f needs 3"),
        ("a.obj", "v 0 0 nan\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "finite"),
        ("a.obj", "Dear reader\n", "no triangles"),
        ("a.stl", "", "empty"),
        ("a.txt", "words", "objects are read from"),
    ],
)
def test_a_mistake_is_named(name, text, cause, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(vv.VolviewError, match=f"{name}.*({cause})"):
        vv.load_object(tmp_path / name, space="RAS")


def test_values_for_a_surface_are_no_surface_and_a_surface_is_no_volume(tmp_path):
    nib.save(nib.GiftiImage(darrays=[nib.gifti.GiftiDataArray(np.ones(4, "f4"))]), tmp_path / "a.func.gii")
    with pytest.raises(vv.VolviewError, match="holds no surface"):
        vv.load_object(tmp_path / "a.func.gii")
    with pytest.raises(vv.VolviewError, match="an object, not a volume"):
        vv.load(write_mesh(tmp_path / "a.stl"))


@pytest.mark.parametrize("name", ["binary.stl", "text.stl", "text.ply", "a.gii", "a.trk", "a.tck"])
def test_a_file_that_is_cut_short_is_refused_and_other_damage_raises_nothing_else(name, tmp_path):
    write = {".gii": write_gifti, ".trk": write_tracts, ".tck": write_tracts}.get(name[-4:], write_mesh)
    whole, random = (path := write(tmp_path / name)).read_bytes(), np.random.default_rng(0)
    for length in range(len(whole) - 4, 0, -7):
        path.write_bytes(whole[:length])
        with pytest.raises(vv.VolviewError, match=rf"\A.*{name}: .*\Z"):
            vv.load_object(path)
    for place in random.integers(len(whole), size=40):
        path.write_bytes(whole[:place] + random.bytes(1) + whole[place + 1 :])
        with warnings.catch_warnings(action="ignore"), contextlib.suppress(vv.VolviewError):
            assert np.isfinite(vv.load_object(path).own_points).all()
