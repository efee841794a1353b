"""`volview batch`."""

import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import nibabel
import numpy as np
import psutil
import pytest
from batch_tasks import report_in, write_ball
from dicom_files import PATIENT, noise, save, slices
from PIL import Image

import volview as vv
from volview.cli import main
from volview.figures.sheets import render_sheet
from volview.scene.opening import scene_of

SMALL = "batch -o qc --size 48 --panels scene axial --jobs 1"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def batch(words):
    return main(shlex.split(f"{SMALL} {words}"))


def sheets():
    """When each was written, by its input's name."""
    rows = [row for row in report_in("qc") if row["output"]]
    return {Path(row["input"]).name: Path("qc", row["output"]).stat().st_mtime_ns for row in rows}


def pixels(row):
    return np.asarray(Image.open(Path("qc", row["output"])))


def test_every_scan_gets_a_sheet_and_bad_ones_a_reason(renderer, capfd):
    write_ball("study/a/t1.nii.gz", spacing=2)
    write_ball("study/b/t1.nii.gz", radius=4)
    Path("study/b/torn.nii").write_bytes(b"torn" * 200)
    described = {"SeriesDescription": "=Quixote <b>ID77123 19470929"}
    save(Path("study/ct"), slices(noise(), **described) + slices(noise((6, 5, 7)), series=2))
    save(Path("study/ct"), slices(noise((6, 5, 1)), series=3, ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"]))
    assert batch("study absent.nii") == 1

    rows = report_in("qc")
    assert [(Path(row["input"]).name, row["status"], row["shape"]) for row in rows] == [
        ("t1.nii.gz", "ok", "16 x 16 x 16"),
        ("t1.nii.gz", "ok", "16 x 16 x 16"),
        ("torn.nii", "failed", ""),
        ("ct", "ok", "6 x 5 x 4"),
        ("ct", "ok", "6 x 5 x 7"),
        ("ct", "skipped", "6 x 5 x 1"),
        ("absent.nii", "failed", ""),
    ]
    assert (rows[0]["spacing"], rows[0]["range"]) == ("2 x 2 x 2", "[0, 200]")
    assert "no such file" in rows[-1]["error"]
    for row in rows[:2]:
        alone = render_sheet(renderer, scene_of(row["input"]), ["scene", "axial"], (48, 48), title=row["title"])
        np.testing.assert_array_equal(pixels(row), alone.pixels)
    assert len(list(Path("qc/sheets").iterdir())) == 4
    told = "".join(capfd.readouterr())
    assert "2 of 6 scans failed" in told
    written = b"".join(bytes(path) + path.read_bytes() for path in Path("qc").rglob("*") if path.is_file())
    for secret in ("Quixote", PATIENT["PatientID"], PATIENT["PatientBirthDate"]):
        assert secret.encode() not in written + told.encode()


def test_only_what_is_outdated_is_done_again(capsys):
    for name in "abcd":
        write_ball(f"{name}.nii")
    assert batch("--title x .") == 0
    first = sheets()
    assert batch("--title x .") == 0
    assert "0 drawn, 4 up to date" in capsys.readouterr().out
    assert sheets() == first

    write_ball("a.nii", radius=3)
    Path("qc", report_in("qc")[1]["output"]).unlink()
    Path("c.nii").write_bytes(b"spoilt")
    with Path("qc/.volview-batch.jsonl").open("a") as journal:
        journal.write('{"key": "cut sh')
    assert batch("--title x .") == 1
    assert {name: time != first[name] for name, time in sheets().items()} == {
        "a.nii": True,
        "b.nii": True,
        "d.nii": False,
    }
    assert len(list(Path("qc/sheets").iterdir())) == 3


def test_a_template_is_refitted_needs_no_scan_and_outdates_the_sheets():
    write_ball("model.nii")
    write_ball("scans/large.nii", spacing=10)
    write_ball("scans/small.nii", spacing=0.1)
    scene = scene_of("model.nii")
    for channel, name in enumerate(["red.json", "green.json"]):
        color = np.eye(3)[channel]
        transfer = vv.TransferFunction(points=[(50, *color, 0), (100, *color, 0.9)])
        scene.with_layer(transfer=transfer, specular=0).replace(camera=scene.camera_for(1)).save(name)
    Path("model.nii").unlink()
    for channel, name in enumerate(["red.json", "green.json"]):
        Path(name).replace("look.json")
        assert batch("--template look.json --annotate none --title '' scans") == 0
        large, small = (pixels(row)[:, :48, :3].astype(int) for row in report_in("qc"))
        assert abs(large - small).max() <= 3
        assert (large[..., channel] - large[..., 2] > 50).mean() > 0.2


def test_a_list_gives_overlays_and_titles_and_a_changed_overlay_is_noticed():
    write_ball("data/t1.nii")
    write_ball("data/hot.nii", radius=3)
    rows = ["Scan;Overlay;Title", "t1.nii;;Same", ";;", "t1.nii;hot.nii;Same", "t1.nii;gone.nii;Lost"]
    Path("data/list.csv").write_text("\r\n".join(rows), encoding="utf-8-sig")
    assert batch("-- data/list.csv") == 1
    plain, overlaid, lost = report_in("qc")
    before = pixels(overlaid)
    assert (plain["title"], lost["status"]) == ("Same", "failed")
    assert "gone.nii" in lost["error"]
    assert (before != pixels(plain)).any()
    write_ball("data/hot.nii", radius=5)
    batch("-- data/list.csv")
    assert (before != pixels(overlaid)).any()


def test_overlay_options_pass_over_plain_scans_and_their_files_outdate_the_sheets():
    write_ball("t1.nii")
    write_ball("hot.nii", radius=3)
    Path("list.csv").write_text("scan,overlay\nt1.nii\nt1.nii,hot.nii\n")
    pictures = []
    for shift in ("0 0 0", "3 0 0"):
        Path("shift.txt").write_text(shift)
        assert batch("--overlay-transform shift.txt --label-opacity 0.5 list.csv") == 0
        pictures.append([pixels(row).tobytes() for row in report_in("qc")])
    assert [old == new for old, new in zip(*pictures, strict=True)] == [True, False]


def test_options_for_overlays_of_values_pass_over_labels():
    write_ball("a.nii")
    nibabel.save(nibabel.Nifti1Image(np.pad(np.ones((8, 8, 8), "u1"), 4), np.eye(4)), "a_labels.nii")
    Path("list.csv").write_text("scan,overlay\na.nii,a_labels.nii\na.nii,a.nii\n")
    assert batch("list.csv") == 0
    before = [pixels(row) for row in report_in("qc")]
    assert batch("list.csv --overlay-threshold 150 --overlay-colormap viridis") == 0
    assert [(pixels(row) == old).all() for row, old in zip(report_in("qc"), before, strict=True)] == [True, False]


def test_select_keeps_the_series_that_have_a_word_in_their_names():
    save(Path("a"), slices(noise(), SeriesDescription="Arterial") + slices(noise(), series=2))
    save(Path("b"), slices(noise(), series=3))
    assert batch("--select arterial a b") == 0
    assert [row["status"] for row in report_in("qc")] == ["ok", "skipped", "skipped"]
    assert report_in("qc")[0]["series"] == "CT series 1 Arterial"


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize(("name", "status"), [("SIGTERM", 130), ("SIGKILL", -9)])
def test_a_stopped_run_leaves_no_worker_and_goes_on(name, status):
    for number in range(40):
        write_ball(f"scans/{number}.nii")
    journal = Path("qc/.volview-batch.jsonl")
    with subprocess.Popen([Path(sys.executable).with_name("volview"), *SMALL.split(), "scans"]) as process:
        while process.poll() is None and not (journal.exists() and journal.read_text().count("\n") >= 2):
            time.sleep(0.002)
        workers = psutil.Process(process.pid).children()
        process.send_signal(getattr(signal, name))
    assert process.returncode == status
    _, left = psutil.wait_procs(workers, timeout=2)
    assert workers
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in left)
    if status == 130:
        assert {row["status"] for row in report_in("qc")} == {"ok", "pending"}
    first = min(Path("qc/sheets").glob("[!.]*"), key=lambda path: path.stat().st_mtime_ns)
    written = first.stat().st_mtime_ns
    assert batch("scans") == 0
    assert len(sheets()) == len(list(Path("qc/sheets").iterdir())) == 40
    assert first.stat().st_mtime_ns == written


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("qc/report.csv", "is an input"),
        ("a.nii", "was not written by a batch"),
        ("a.nii --preset nonesuch", "no preset"),
        ("a.nii --template absent.json", "absent.json"),
        ("absent.csv", "cannot read"),
    ],
)
def test_a_refusal_is_one_line_and_touches_nothing(words, cause, capsys):
    write_ball("a.nii")
    Path("qc").mkdir()
    Path("qc/report.csv").write_text("scan\n../a.nii\n")
    assert batch(words) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert [path.read_text() for path in Path("qc").iterdir()] == ["scan\n../a.nii\n"]
