"""What some tests need besides Python packages. `scripts/test.py` installs it."""

import os
import shutil
from pathlib import Path

import pytest

POCL_PREFIX = Path.home() / ".cache" / "volview-pocl"


def missing(what):
    """Skip the test, except in CI, where a skip would go unseen."""
    stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    stop(f"{what} is not installed; see docs/development.md")


def program(name):
    return shutil.which(name) or missing(name)
