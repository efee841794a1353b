"""Install all that the tests need, and run them: python scripts/test.py [pytest options]"""

import os
import sys
from pathlib import Path

import conda_forge
from environment import ROOT, install, installed, run
from system_packages import FOR_THE_TESTS, install_packages, without

POCL = "pocl-cpu>=7"
POCL_PREFIX = Path.home() / ".cache" / "volview-pocl"  # where tests/conftest.py looks


def install_pocl() -> None:
    """The second OpenCL runtime. Distributions' builds are too old for recent processors."""
    if sys.platform != "linux" or (POCL_PREFIX / "etc" / "OpenCL" / "vendors" / "pocl.icd").exists():
        return
    try:
        conda_forge.create(POCL_PREFIX, POCL)
    except SystemExit:
        without("PoCL", "it could not be had from conda-forge")


if __name__ == "__main__":
    os.chdir(ROOT)
    install("--all-extras", "--no-extra", "brain")  # PyTorch is several GB, and the tests stand in for the model
    install_packages(FOR_THE_TESTS)
    install_pocl()
    # Much of the time is spent in compiling kernels, on one core. A file stays in one process, to share its programs.
    run(installed("pytest"), "--numprocesses=logical", "--maxprocesses=4", "--dist=loadfile", *sys.argv[1:])
