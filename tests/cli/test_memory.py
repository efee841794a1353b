"""Where `--memory` cannot give a picture its detail, every command says so."""

import numpy as np
import pytest
import zarr
from batch_tasks import report_in
from PIL import Image

from volview.cli import main

TIGHT = ["--memory", "8MB", "--mode", "lit", "--samples", "1", "--size", "256"]


@pytest.fixture(autouse=True)
def _beside_a_large_scan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    line = np.linspace(-1, 1, 160) ** 2
    ball = 1000 * (1 - line[:, None, None] - line[:, None] - line).clip(0)
    zarr.create_array("scans/ball.zarr", data=ball.astype("u2"), chunks=(32, 32, 32))


@pytest.mark.parametrize(
    "command",
    ["render -o a.png", "render -o a.png --sheet", "movie -o a.gif --frames 3", "movie -o a.gif --frames 3 --jobs 2"],
)
def test_it_is_said_once(command, capfd):
    assert main([*command.split(), *TIGHT, "--", "scans/ball.zarr"]) == 0
    assert capfd.readouterr().err.count("raise --memory") == 1


def test_a_batch_reports_it_remembers_it_and_redoes_the_sheet_with_more_memory(capfd):
    batch = ["batch", "scans", "-o", "qc", "--panels", "scene", *TIGHT]
    for told in ("1 drawn, 1 with warnings", "0 drawn, 1 up to date, 1 with warnings"):
        assert main(batch) == 0
        assert told in capfd.readouterr().out
        (row,) = report_in("qc")
        assert "raise --memory" in row["warnings"]
    assert main([*batch, "--memory", "1GB"]) == 0
    assert "--memory" not in report_in("qc")[0]["warnings"]


def test_the_description_of_a_zarr_stands_for_it_and_is_no_scene():
    assert main(["render", "scans/ball.zarr/zarr.json", "--size", "16", "-o", "ball.png"]) == 0
    assert np.asarray(Image.open("ball.png"))[8, 8, :3].any()
