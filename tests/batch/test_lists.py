"""CSV lists."""

import pytest

from volview.batch.lists import Request, read_list
from volview.errors import VolviewError

CLEAN = 'scan,overlay,title\na/one.nii,a/seg.nii,"Müller, left; 2"\ntwo.nii,,\n'
EXCEL = (
    ' Title ;SCAN;Overlay;Empty;\r\n;;;;\r\n"Müller, left; 2";a\\one.nii ;a\\seg.nii;;\r\n\r\n;two.nii;;;\r\n;;;;\r\n'
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", [CLEAN, EXCEL, "sep=;\r\n" + EXCEL, "My study\n\n" + CLEAN, CLEAN.replace("\n", "\r")], ids=range(5)
)
def test_a_spreadsheets_list_reads_as_a_clean_one(tmp_path, text, encoding):
    (tmp_path / "list.csv").write_bytes(text.encode(encoding))
    assert read_list(tmp_path / "list.csv") == [
        Request(tmp_path / "a/one.nii", (("overlay", tmp_path / "a/seg.nii"),), "Müller, left; 2"),
        Request(tmp_path / "two.nii"),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "column named scan"),
        ("one.nii\ntwo.nii\n", "column named scan"),
        ("scan,title\n", "lists no scans"),
        ("scan,title\none.nii,a\n,b\n", "line 3: it names no scan"),
        ("scan,title\none.nii,left, upper\n", "line 2: it has more cells"),
        ("scan,Scan\none.nii,two.nii\n", "more than one column"),
        ('scan,title\none.nii,"left\ntwo.nii,right\n', "line 2: a quote is not closed"),
        ("scan,Overlay Threshold\none.nii,3\n", "'Overlay Threshold' cannot set --overlay-threshold for each scan"),
    ],
)
def test_an_unclear_list_is_refused(tmp_path, text, cause):
    (tmp_path / "list.csv").write_text(text)
    with pytest.raises(VolviewError, match=cause):
        read_list(tmp_path / "list.csv", ["overlay_threshold"])


def test_other_columns_that_hold_something_are_carried_along(tmp_path):
    (tmp_path / "list.csv").write_text("Age,scan,,zoom,Site,Age\n61,one.nii,x,,,2\n,two.nii,,,Bern\n")
    one, two = read_list(tmp_path / "list.csv", ["zoom"])
    assert dict(one.columns) == {"Age": "61", "(column 3)": "x", "Site": "", "Age (column 6)": "2"}
    assert dict(two.columns) == {"Age": "", "(column 3)": "", "Site": "Bern", "Age (column 6)": ""}


def test_rows_that_differ_only_in_further_columns_stay_apart(tmp_path):
    (tmp_path / "list.csv").write_text("scan,rater\na.nii,A\na.nii,B\na.nii,A\n")
    first, second, third = read_list(tmp_path / "list.csv")
    assert first == third != second


def test_overlays_come_in_the_order_of_their_layers(tmp_path):
    (tmp_path / "list.csv").write_text("Prediction,Ground truth,Overlay 2,scan,overlay1\np,t,b,s,a\n")
    (request,) = read_list(tmp_path / "list.csv")
    found = [(role, path.name) for role, path in request.overlays]
    assert found == [("overlay", "a"), ("overlay_2", "b"), ("truth", "t"), ("prediction", "p")]


def test_a_number_with_a_point_selects_as_a_whole_one(tmp_path):
    (tmp_path / "list.csv").write_text("scan,select\na,2.0\nb,\nc,TE 2.0\n")
    assert [each.select for each in read_list(tmp_path / "list.csv")] == ["2", "", "TE 2.0"]
