"""Slicer's files of markups. The samples follow its schema and its storage nodes."""

import json

import numpy as np
import pytest
from some_markups import EVERY_KIND

import volview as vv
from volview.cli import main
from volview.io.markup_files import markups_for

SQUARE = [(10, 0, 0), (0, 10, 0), (-10, 0, 0), (0, -10, 0)]
FCSV = '''# Markups fiducial file version = 5.6
# CoordinateSystem = LPS
# columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID
1,1.5,2,3,0,0,0,1,1,1,0,"Né, ""left""",,vtkMRMLScalarVolumeNode1,2,0
2,4,5,-6.25,0,0,0,1,0,1,0,F-2,,,2,0
'''
EXCEL = '''\ufeff# Markups fiducial file version = 4.10;;;;;;;;;;;;;\r
# CoordinateSystem = 1;;;;;;;;;;;;;\r
# columns = id;x;y;z;ow;ox;oy;oz;vis;sel;lock;label;desc;associatedNodeID\r
1;1,5;2;3;0;0;0;1;1;1;0;"Né, ""left""";;\r
;;;;;;;;;;;;;\r
2;4;5;-6,25;0;0;0;1;0;1;0;F-2;;\r
'''
SLICER_3 = '# Fiducial List file\n# name = L\n"Né, ""left""",-1.5,-2,3,1,1\nF-2,-4,-5,-6.25,1,0\n'


def entry(kind, points, **keys):
    return {"type": kind, "controlPoints": [{"position": point} for point in points], **keys}


@pytest.fixture
def load(tmp_path):
    def of(*entries, text=None, name="L.mrk.json"):
        (tmp_path / name).write_bytes((json.dumps({"markups": entries}) if text is None else text).encode())
        return vv.load_markups(tmp_path / name)

    return of


def test_every_kind_comes_back_as_it_was(tmp_path):
    vv.save_markups(EVERY_KIND, path := tmp_path / "a.mrk.json")
    assert tuple(vv.load_markups(path)) == EVERY_KIND


def test_slicer_sees_the_same_places_and_nearly_the_same_areas(tmp_path, load):
    vv.save_markups(EVERY_KIND, path := tmp_path / "a.mrk.json")
    entries = json.loads(path.read_text("utf-8"))["markups"]
    types = "Fiducial Fiducial Line Line Angle Curve Curve ClosedCurve ClosedCurve Fiducial"
    assert [each["type"] for each in entries] == types.split()
    assert [point["position"] for point in entries[3]["controlPoints"]] == [[15, 20, 0], [-15, 20, 0]]
    assert entries[-1]["display"]["glyphSize"] == 6
    *_, bent, square, circle, _ = load(*({key: each[key] for key in each.keys() - {"volview"}} for each in entries))
    assert (bent.length, square.area, circle.area) == pytest.approx((200**0.5, 100, 16 * np.pi), rel=0.01)


def test_what_another_program_changed_counts(tmp_path, load):
    vv.save_markups([EVERY_KIND[3]], path := tmp_path / "a.mrk.json")
    (arrow,) = json.loads(path.read_text())["markups"]
    assert load(arrow | {"name": "New"}) == [EVERY_KIND[3].replace(name="New")]
    arrow["controlPoints"][0]["position"] = [1, 2, 3]
    assert load(arrow)[0].points[0] == (-1, -2, 3)


@pytest.mark.parametrize(
    ("keys", "first"),
    [
        ({}, (-1, -2, 3)),
        ({"coordinateSystem": "RAS"}, (1, 2, 3)),
        ({"coordinateUnits": "um"}, (-0.001, -0.002, 0.003)),
        ({"coordinateUnits": ["cm", "UCUM", "centimeter"]}, (-10, -20, 30)),
    ],
)
def test_coordinates(load, keys, first):
    display = {"color": [0, 1, 1], "selectedColor": [1, 0.5, 0.5], "visibility": False}
    (ruler,) = load(entry("Line", [(1, 2, 3), (4, 6, 3)], display=display, **keys))
    assert ruler.points[0] == pytest.approx(first)
    assert (ruler.name, ruler.color, ruler.visible) == ("L", (1, 0.5, 0.5), False)


def test_curves_are_splines_unless_the_file_tells_otherwise(load):
    straight = {"measurements": [{"name": "length", "value": 3 * 200**0.5}]}
    curves = load(
        entry("Curve", SQUARE), entry("Curve", SQUARE, **straight), entry("Curve", SQUARE, curveType="linear")
    )
    assert [curve.is_smooth for curve in curves] == [True, False, False]
    round_one, square = load(entry("ClosedCurve", SQUARE), entry("ClosedCurve", SQUARE, curveType="linear"))
    assert (round_one.area, square.area) == pytest.approx((305, 200), rel=0.005)  # 3.05 r² under the periodic cubic


def test_what_cannot_be_shown_is_named(load):
    points = [{"label": "A", "position": "", "positionStatus": "undefined"}, {"label": "B", "position": [0, 0, 1]}]
    entries = (
        {"type": "Fiducial", "controlPoints": points},
        entry("ROI", SQUARE[:1], name="R"),
        entry("Angle", SQUARE[:2]),
    )
    with pytest.warns(vv.VolviewWarning, match="'A', which was never placed; the ROI 'R'.*2 of its 3 points"):
        assert load(*entries) == [vv.Landmark(points=[(0, 0, 1)], name="B")]


@pytest.mark.parametrize("text", [FCSV, EXCEL, SLICER_3], ids=["5", "Excel", "3"])
def test_point_lists(load, text):
    assert load(text=text, name="a.fcsv") == [
        vv.Landmark(points=[(-1.5, -2, 3)], name='Né, "left"'),
        vv.Landmark(points=[(-4, -5, -6.25)], name="F-2", visible=False),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"markups": [', "Invalid JSON.*line 1"),
        ('{"layers": []}', "no list of 'markups'"),
        ('{"@schema": "markups-schema-v2.0.0.json", "markups": []}', "version 2"),
        (entry("Plane", SQUARE[:1]), "nothing that volview can show: the Plane 'L'"),
        (entry("Line", SQUARE), "markups.0: Ruler: points"),
        (entry("Line", [(1, 2, 3), (1, "x", 3)]), r"controlPoints\.1\.position\.1: .*number"),
        (entry("Line", [(1, 2, 3), (1, np.nan, 3)]), r"controlPoints\.1\.position"),
        ({"type": "Fiducial", "controlPoints": [{}]}, "control point 0 has no position"),
        (entry("Line", SQUARE[:2], coordinateSystem="IJK"), "coordinateSystem"),
        (entry("Line", SQUARE[:2], coordinateUnits="in"), "coordinateUnits is 'in'"),
        (entry("Curve", SQUARE, curveType="polynomial"), "curveType is 'polynomial'"),
        (FCSV.replace("LPS", "2"), "CoordinateSystem is 2"),
        (FCSV.replace("# Coordinate", "# "), "no coordinate system"),
        (FCSV.replace("-6.25", "six"), "line 5: z is 'six'"),
        (FCSV + "3,1,2,3.", "line 6: .*cut short"),
        (FCSV + "3,1,2\n", "line 6: z is missing"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(load, content, cause):
    text = content if isinstance(content, str) else json.dumps({"markups": [content]})
    with pytest.raises(vv.VolviewError, match=rf"L\.(mrk\.json|fcsv): .*{cause}"):
        load(text=text, name="L.fcsv" if text.startswith("#") else "L.mrk.json")


def test_markups_replace_no_scene_and_those_outside_the_scan_are_pointed_out(tmp_path):
    with pytest.raises(vv.VolviewError, match=r"ends in \.mrk\.json"):
        vv.save_markups(EVERY_KIND, tmp_path / "scene.json")
    (path := tmp_path / "a.fcsv").write_text(FCSV, "utf-8")
    with pytest.warns(vv.VolviewWarning, match="outside the scan"):
        markups_for(vv.scene_of(vv.Volume(np.zeros((2, 2, 2), "u1"))), [path])


def test_the_command_adds_markups_to_the_scene(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    np.save("a.npy", np.arange(8**3, dtype="u1").reshape(8, 8, 8))
    vv.save_markups(EVERY_KIND, "a.mrk.json")
    main(
        [
            "render",
            "a.npy",
            *["--mode", "mip", "--size", "32", "-o", "a.png", "--markups", "a.mrk.json", "--save-scene", "a.json"],
        ]
    )
    assert vv.load_scene("a.json").markups == EVERY_KIND
    main(["render", "a.mrk.json", "-o", "b.png"])
    assert "--markups" in capsys.readouterr().err
