"""`volview devices`."""

import os
import subprocess
import sys

import numpy as np
import pytest

from volview.cli import main

WITHOUT_THE_RUNTIME = """
import importlib.metadata as metadata, sys
everything = metadata.distributions
metadata.distributions = lambda **filters: () if "intel" in str(filters) else everything(**filters)
from volview.cli import main
sys.exit(main())
"""


def test_the_device_in_use_is_marked(capsys, each_renderer):
    info = each_renderer.device.info
    assert main(["devices", "--device", info.handle.platform.name]) == 0
    (marked,) = [line for line in capsys.readouterr().out.splitlines() if line.startswith("*")]
    assert info.handle.platform.name in marked


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a process hide the system's drivers")
@pytest.mark.parametrize("words", [["devices"], ["render", "scan.npy", "-o", "a.png"]])
def test_without_a_device_it_says_what_to_install(tmp_path, words):
    np.save(tmp_path / "scan.npy", np.ones((2, 2, 2)))
    environment = {**os.environ, "OCL_ICD_VENDORS": str(tmp_path), "OCL_ICD_FILENAMES": ""}
    command = [sys.executable, "-c", WITHOUT_THE_RUNTIME, *words]
    done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "pip install intel-opencl-rt" in done.stderr
