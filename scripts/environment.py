"""The locked environment in `.venv`, made with nothing but Python and pip."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
TOOLS = ROOT / "build" / "tools"
UV = "uv>=0.9,<1"


def run(*command: str | Path, **variables: str) -> None:
    """End this script as well if the command fails."""
    if status := subprocess.run(command, env={**os.environ, **variables}).returncode:
        sys.exit(status)


def uv(*arguments: str | Path) -> None:
    """Run uv, which pip installs into the checkout and so leaves the system's Python as it is."""
    if not (TOOLS / "uv").exists():
        run(sys.executable, "-m", "pip", "install", "--quiet", "--upgrade", "--target", TOOLS, UV)
    run(sys.executable, "-m", "uv", *arguments, PYTHONPATH=str(TOOLS), UV_PROJECT_ENVIRONMENT=str(ENVIRONMENT))


def install(*options: str) -> None:
    """What was added to the environment by hand stays."""
    uv("sync", "--project", ROOT, "--locked", "--inexact", *options)


def installed(program: str) -> Path:
    return Path(sysconfig.get_path("scripts", "venv", {"base": str(ENVIRONMENT)})) / program
