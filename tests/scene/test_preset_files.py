import json
import sys

import numpy as np
import pytest
from encoded_files import ENCODED

import volview as vv
from volview.scene.preset_files import delete_preset, export_preset, read_presets, save_preset, saved_presets

VOLUME = vv.Volume(np.linspace(-100, 900, 512).reshape(8, 8, 8), np.diag([1, 2, 3, 1]))
VP = "1\n1\n0.8\n0.15\n0.3\n12\n8 0 0 100 0.2 100 0.6 300 1\n4 0 0 50 1\n8 -50 1 0 0 350 0 0 1\n"
XML = """<?xml version="1.0" encoding="UTF-8"?>
<MRML>
<VolumeProperty name="Flat" shade="0" scalarOpacity="4 0 0 10 1" colorTransfer="4 0 1 1 0"/>
<VolumeProperty name="A: b" shade="1" ambient="0.3" scalarOpacity="4 0 0 20 0.5" colorTransfer="4 0 0 1 0"/>
</MRML>
"""
CLUT = """[FLT]
min=100
max=355
[INT]
numnodes=2
[BYT]
nodeintensity0=0
nodeintensity1=255
[RGBA255]
nodergba0=0|0|0|0
nodergba1=255|51|0|102
"""
PARAVIEW = """[{
"Name": "Ramp",
"RGBPoints": [0, 0, 0, 0, 1, 1, 0.5, 0]
}, {"Name": "Categories", "IndexedColors": [1, 0, 0]}]
"""
VP_JSON = """{"volumeProperties": [{"components": [{
"shade": true, "lighting": {"specularPower": 0}, "scalarOpacityUnitDistance": 4,
"rgbTransferFunction": {"points": [{"x": 0, "color": [1, 0, 0]}]},
"scalarOpacity": {"points": [{"x": 0, "y": 0}, {"x": 5, "y": 0},
  {"x": 5.00000000001, "y": 0.5}]}
}]}]}
"""
TEXTS = {"a.vp": VP, "a.xml": XML, "a.clut": CLUT, "a.json": PARAVIEW, "a.vp.json": VP_JSON}
RICH = vv.Layer(
    volume=VOLUME,
    ambient=0.4,
    shininess=7,
    level=3,
    transfer=vv.TransferFunction(
        points=[(0, 1, 0, 0, 0), (0.4, 0, 1, 0, 0.2), (0.4, 0, 0, 1, 0.6), (1, 1, 1, 1, 0.8)],
        unit=2.5,
        gradient_opacity=[(0, 0), (5, 1)],
        emission=[(0, 1)],
    ),
)


@pytest.fixture
def layer_from(tmp_path):
    def read(name, text, suffix=""):
        (tmp_path / name).write_text(text)
        return vv.Layer.from_preset(VOLUME, f"{tmp_path / name}{suffix}")

    return read


def test_vp(layer_from):
    layer = layer_from("a.vp", VP)
    assert (layer.diffuse, layer.ambient, layer.specular, layer.shininess) == (0.8, 0.15, 0.3, 12)
    expected = [(0.75, 0, 0.25, 0.1), (0.375, 0, 0.625, 0.8)]
    np.testing.assert_allclose(layer.transfer.rgba([50, 200]), expected)
    assert [point[4] for point in layer.transfer.points if point[0] == 100] == [0.2, 0.6]
    assert (layer.transfer.unit, layer.transfer.gradient_opacity) == (1, ((0, 0), (25, 1)))


def test_one_of_several_is_chosen_by_name(layer_from):
    flat = layer_from("a.xml", XML, ":Flat")
    assert (flat.ambient, flat.diffuse, flat.specular, flat.transfer.gradient_opacity) == (1, 0, 0, ())
    assert layer_from("a.xml" if sys.platform == "win32" else "a:b.xml", XML, ":A: b").transfer.rgba(10).tolist() == [
        0,
        1,
        0,
        0.25,
    ]
    with pytest.raises(vv.VolviewError, match="holds 2 presets; add :NAME, one of Flat, A: b"):
        layer_from("a.xml", XML)
    with pytest.raises(vv.VolviewError, match="no preset 'Round'; it has Flat"):
        layer_from("a.xml", XML, ":Round")


def test_clut_holds_per_voxel_and_without_a_range_takes_the_datas(layer_from):
    transfer = layer_from("a.clut", CLUT).transfer
    assert (transfer.points, transfer.unit) == (((100, 0, 0, 0, 0), (355, 1, 0.2, 0, 0.4)), 2)
    free = layer_from("a.clut", CLUT.replace("=100", "=0").replace("=355", "=0")).transfer
    assert [point[0] for point in free.points] == pytest.approx([-100, 900], abs=2)


def test_paraview_from_0_to_1_is_laid_over_the_data(layer_from):
    transfer = layer_from("a.json", PARAVIEW).transfer
    assert transfer.points == ((-100, 0, 0, 0, 0), (900, 1, 0.5, 0, 1))
    assert transfer.unit == pytest.approx(2 * 3**0.5)


@pytest.mark.parametrize(
    ("opacities", "low", "high"), [("", -100, 900), (', "Points": [20, 0, 0.5, 0, 60, 1, 0.5, 0]', 20, 60)]
)
def test_paraview_is_in_data_units_only_if_it_has_opacities(layer_from, opacities, low, high):
    transfer = layer_from("a.json", f'{{"RGBPoints": [20, 0, 0, 0, 60, 1, 1, 1]{opacities}}}').transfer
    assert transfer.points == ((low, 0, 0, 0, 0), (high, 1, 1, 1, 1))


def test_paraview_may_have_comments_and_last_commas(tmp_path):
    text = '// "maps\n[{"Name": "a,] \\" // /*", /* two\npoints */ "RGBPoints": [0, 0, 0, 0, 1, 1, 0.5, 0,],},\n]'
    (tmp_path / "a.json").write_text(text)
    assert read_presets(tmp_path / "a.json")['a,] " // /*'].look(VOLUME)["transfer"].points[-1] == (900, 1, 0.5, 0, 1)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("255|51|0|102", "256|51|0|102|"),
        ("255|51|0|102", " 255, 51 0;102 ; orange 2"),
        ("[INT]", '"#7FFF7F", "yellow",\n[INT]'),
        ("max=355", "Max = 355,0"),
        ("nodeintensity1=255", "nodeintensity1=256"),
    ],
)
def test_clut_is_read_as_leniently_as_mricrogl_reads_it(layer_from, old, new):
    assert layer_from("a.clut", CLUT.replace(old, new)).transfer == layer_from("a.clut", CLUT).transfer


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_names_are_read_in_the_encodings_of_windows(tmp_path, encoding):
    (tmp_path / "a.xml").write_text(XML.replace("Flat", "Schädel"), encoding)
    assert list(read_presets(tmp_path / "a.xml")) == ["Schädel", "A: b"]


def test_vp_json_makes_a_step_of_points_that_all_but_coincide(layer_from):
    layer = layer_from("a.vp.json", VP_JSON)
    assert [(point[0], point[4]) for point in layer.transfer.points] == [(0, 0), (5, 0), (5, 0.5)]
    assert (layer.transfer.unit, layer.shininess) == (4, 1)


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_bom_crlf_and_blank_lines_change_nothing(tmp_path, name, encoding):
    looks = []
    for text in (TEXTS[name], "\ufeff\r\n" + TEXTS[name].replace("\n", " \r\n\r\n")):
        (tmp_path / name).write_bytes(text.encode(encoding if looks else "ascii"))
        looks.append({key: each.look(VOLUME) for key, each in read_presets(tmp_path / name).items()})
    assert looks[0] == looks[1]


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("a.vp", "0.15", "0,15", "line 5: ambient: expected a number, not '0,15'"),
        ("a.vp", "300 1", "300", "line 8: scalarOpacity: the list announces 8 numbers but has 7"),
        ("a.vp", "0.6", "60", "line 8: scalarOpacity: .* but one is 60"),
        ("a.vp", "0.6", "nan", "line 8: .*not finite"),
        ("a.vp", "8 -50 1 0 0 350 0 0 1", "", "line 9: the file ends after 8 of its 9 lines"),
        ("a.xml", "4 0 0 20", "6 0 0 20", "line 5: scalarOpacity"),
        ("a.xml", "</MRML>", "</MRM>", "line 6: mismatched tag"),
        ("a.clut", "|102", "", "line 12: nodergba1: expected 4"),
        ("a.clut", "|102", "|0.4", "line 12: nodergba1: expected whole numbers from 0 to 255"),
        ("a.clut", "numnodes=2", "numnodes=3", "line 6: the table has no nodeintensity2"),
        ("a.clut", "max=", "max ", "line 4: expected NAME=VALUE"),
        ("a.json", '"Ramp",', '"Ramp"', "line 4: Expecting ','"),
        ("a.json", ", 0.5, 0]", "]", "line 4: RGBPoints: expected points of 4 numbers"),
        ("a.json", '"Ramp"', '"Ramp", "ColorSpace": "Odd"', "unknown colour space 'Odd'"),
        ("a.vp.json", '"y": 0.5', '"y": "half"', r"line 6: .*points\.2\.y"),
        ("a.vp.json", '"y": 0.5', '"y": 5', "line 5: scalarOpacity: .* but one is 5"),
        ("a.vp.json", '"volumeProperties"', '"layers"', "not a preset of"),
    ],
)
def test_a_broken_file_names_its_line(layer_from, name, old, new, message):
    with pytest.raises(vv.VolviewError, match=message) as caught:
        layer_from(name, "\n" + TEXTS[name].replace(old, new))
    assert name in str(caught.value)


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("text", ["", "[]", "7", "\0\1\2"])
def test_a_file_with_no_preset_is_refused(layer_from, name, text):
    with pytest.raises(vv.VolviewError):
        layer_from(name, text)


@pytest.mark.parametrize("name", ["out.vp.json", "out.json"])
def test_an_export_comes_back_as_it_was(tmp_path, name):
    export_preset(RICH, tmp_path / name)
    back, values = vv.Layer.from_preset(VOLUME, tmp_path / name), np.linspace(-0.2, 1.2, 100)
    np.testing.assert_allclose(back.transfer.rgba(values)[:, :3], RICH.transfer.rgba(values)[:, :3], atol=1e-6)
    np.testing.assert_allclose(back.transfer.extinction(values), RICH.transfer.extinction(values), atol=0.005)
    if name == "out.vp.json":
        assert (back.ambient, back.shininess, back.transfer.gradient_opacity) == (0.4, 7, ((0, 0), (5, 1)))
    with pytest.raises(vv.VolviewError, match="for Slicer"):
        export_preset(RICH, tmp_path / "out.clut")


def test_an_export_does_not_replace_the_description_of_its_own_scan(tmp_path):
    path = ENCODED["zarr 3"].write(tmp_path)
    with pytest.raises(vv.VolviewError, match="is the input"):
        export_preset(vv.layer_of(vv.load(path)), path / "0" / "zarr.json")
    assert vv.load(path).shape == (17, 14, 6)


@pytest.mark.parametrize("name", ["Liver", "../up/Leber ä: <b>", ".hidden"])
def test_a_saved_preset_is_found_by_name_until_deleted(name):
    path = save_preset(RICH, name)
    assert (path.parent.name, saved_presets()) == ("presets", {name: path})
    assert dict(vv.scene_of(VOLUME, name).layers[0]) == dict(RICH)
    delete_preset(name)
    with pytest.raises(vv.VolviewError, match=r"no preset or file .* choose from ct-bone"):
        vv.Layer.from_preset(VOLUME, name)


@pytest.mark.parametrize(
    ("change", "message"), [({"ambiant": 1}, "unknown key 'ambiant'"), ({"version": 99}, "version")]
)
def test_a_saved_preset_refuses_what_it_does_not_know(change, message):
    path = save_preset(RICH, "mine")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(vv.VolviewError, match=message):
        vv.Layer.from_preset(VOLUME, "mine")


@pytest.mark.parametrize("name", ["ct-bone", " ", "x" * 400])
def test_a_name_that_cannot_be_saved_is_refused(name):
    with pytest.raises(vv.VolviewError):
        save_preset(RICH, name)
    assert not saved_presets()
