"""What all commands share."""

import os
import subprocess
import sys

import pytest

import volview as vv
from volview import cli
from volview.volume.budget import memory_budget

HEAVY = {"numpy", "pyopencl", "pydantic", "PySide6", "vispy", "nibabel", "pydicom", "PIL"}


def python(script, *words, **options):
    return subprocess.run(
        [sys.executable, "-c", script, *words], stderr=subprocess.PIPE, text=True, timeout=60, **options
    )


def test_help_loads_nothing_heavy():
    script = (
        "import atexit, sys, volview.cli; atexit.register(lambda: print(*sys.modules)); volview.cli.main(['--help'])"
    )
    words = set(python(script, stdout=subprocess.PIPE).stdout.split())
    assert "render" in words
    assert not words & HEAVY


@pytest.mark.parametrize("command", cli.COMMANDS)
def test_every_command_has_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        cli.main([command, "--help"])
    assert capsys.readouterr().out.startswith("usage: volview")


@pytest.mark.parametrize(
    ("fault", "status", "told"),
    [(vv.VolviewError("two\nlines"), 1, "volview: error: two lines\n"), (KeyboardInterrupt(), 130, ""),
     (MemoryError(), 1, "volview: error: there is not enough memory for this\n")],
)  # fmt: skip
def test_faults_become_one_line_and_a_status(monkeypatch, capsys, fault, status, told):
    def fail(_):
        raise fault

    monkeypatch.setattr(cli.devices, "run", fail)
    assert (cli.main(["devices"]), capsys.readouterr().err) == (status, told)


@pytest.mark.parametrize("command", [name for name in cli.COMMANDS if name != "devices"])
def test_memory_limits_a_command_and_ends_with_it(monkeypatch, command):
    budgets = []
    monkeypatch.setenv("VOLVIEW_MEMORY", "3GB")
    monkeypatch.setattr(cli.COMMANDS[command], "run", lambda _: budgets.append(memory_budget()))
    output = [] if command in ("view", "info") else ["-o", "out"]
    assert cli.main([command, "scan", *output, "--memory", "64MiB"]) == 0
    assert [*budgets, memory_budget()] == [64 * 2**20, 3 * 10**9]


@pytest.mark.parametrize("size", ["lots", "2", ""])
def test_what_is_no_memory_size_is_refused_in_one_line(size, capsys):
    assert cli.main(["info", "scan", "--memory", size]) == 1
    assert capsys.readouterr().err.startswith("volview: error: the memory limit must be")


def test_a_reader_that_has_gone_away_causes_no_traceback():
    reading, writing = os.pipe()
    os.close(reading)
    done = python("import sys, volview.cli; sys.exit(volview.cli.main(['devices']))", stdout=writing)
    os.close(writing)
    assert done.stderr == ""


def test_every_public_name_exists():
    assert all(getattr(vv, name) for name in vv.__all__)
