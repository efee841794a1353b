"""Run volview's Windows wheels under Wine, on x86-64 Linux: python scripts/wine.py [tests|commands|window ...]

By default it runs all three: the quick tests, each command, and the window under Xvfb, of which it keeps a screenshot.
Anything else is given to the Windows Python, as in `python scripts/wine.py -m pytest tests/io`.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import conda_forge
from environment import ROOT, run, uv
from system_packages import install_packages

HOME = Path.home() / ".cache" / "volview-wine"
PYTHON, VERSION = HOME / "python", "3.11"  # later versions call a function that Wine 8 lacks
QT = "6.8.3"  # later versions need the Unicode library of Windows, which Wine 8 lacks
OUTPUT = ROOT / "build" / "wine"
SETTLING_SECONDS = 45  # the first picture compiles its programs
PACKAGES = ["binutils-mingw-w64-x86-64", "imagemagick", "wine", "wine64", "xauth", "xdotool", "xvfb"]
WINE = {
    "WINEPREFIX": str(HOME / "prefix"),
    "WINEDEBUG": "-all",
    "QT_QPA_PLATFORM": "windows:darkmode=0",
    # Microsoft's own C runtime; no offer to install .NET or a browser, and no debugger that waits after a crash.
    "WINEDLLOVERRIDES": "ucrtbase,msvcp140,msvcp140_1,msvcp140_2,vcruntime140,vcruntime140_1=n,b;"
    "mscoree,mshtml,winedbg.exe=",
}
# Qt would ask Windows for its theme, through an interface that Wine 8 lacks.
WINDOW = """
from PySide6.QtWidgets import QApplication
from volview.cli import main
QApplication.setDesktopSettingsAware(False)
raise SystemExit(main(["--sample"]))
"""
COMMANDS = [
    "devices",
    "info head_ct.nii.gz",
    "render head_ct.nii.gz head_pet.nii.gz --size 400 --annotate -o layers.png",
    "render head-cinematic.json --size 300 -o cinematic.png",
    "measure head_ct.nii.gz head_labels.nii.gz -o labels.csv",
    "mesh head_labels.nii.gz -o labels.glb",
    "movie head.json --frames 4 --size 200 -o turn.mp4",
    "batch head_ct.nii.gz head_pet.nii.gz -o report",
]


def start(*arguments: str, folder: Path = ROOT) -> "subprocess.Popen[str]":
    """Start the Windows Python. Under Wine, it needs pipes for its streams."""
    variables = {name: value for name, value in os.environ.items() if not name.startswith(("OCL_", "XDG_"))}
    command, pipes = (
        ["wine", PYTHON / "python.exe", "-P", *arguments],
        {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE},
    )
    return subprocess.Popen(command, cwd=folder, env=variables | WINE, stderr=subprocess.STDOUT, text=True, **pipes)


def python(*arguments: str, folder: Path = ROOT) -> bool:
    """Run the Windows Python, and return whether it succeeded."""
    with start(*arguments, folder=folder) as process:
        process.stdin.close()
        for line in process.stdout:
            print(line, end="", flush=True)
    return process.returncode == 0


def install() -> None:
    if not PYTHON.exists():
        conda_forge.create(PYTHON, f"python={VERSION}", "win-64")
        add_missing_library()
    locked = HOME / "requirements.txt"
    uv(
        "export",
        "-q",
        "--locked",
        "--all-extras",
        "--no-extra",
        "brain",
        "--no-emit-project",
        "--no-hashes",
        "-o",
        locked,
    )
    windows = ["--python-platform", "x86_64-pc-windows-msvc", "--python-version", VERSION]
    target = ["pip", "install", "-q", *windows, "--target", PYTHON / "Lib" / "site-packages", "--link-mode", "copy"]
    locked.write_text(re.sub(r"(?m)^(pyside6-essentials|shiboken6)==\S+", rf"\1=={QT}", locked.read_text()))
    uv(*target, "--no-deps", "--requirement", locked)
    uv(*target, "--no-deps", "--reinstall", ROOT)


def add_missing_library() -> None:
    """Wine 8 lacks the library from which Rust's extensions take random numbers."""
    exports = HOME / "bcryptprimitives.def"
    exports.write_text("LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
    run("x86_64-w64-mingw32-ld", "--shared", "--entry", "0", exports, "-o", PYTHON / "bcryptprimitives.dll")


def register_runtime() -> None:
    """Wine's user is an administrator, so this follows the advice that volview gives those."""
    told, _ = start("-m", "volview", "devices").communicate("")
    if advice := re.search("reg add .*", told):
        run("wine", *(word.strip('"') for word in shlex.split(advice[0], posix=False)), **WINE)


def tests() -> bool:
    """Run the quick tests, but for Qt's, and for Dask's, whose scheduler waits forever on Wine's clock."""
    return python(
        "-m", "pytest", "-q", "-m", "quick", "-k", "not cluster", "--ignore=tests/ui", "-p", "no:cacheprovider"
    )


def commands() -> bool:
    shutil.rmtree(OUTPUT, ignore_errors=True)
    shutil.copytree(ROOT / "sample_data", OUTPUT)
    return all([python("-m", "volview", *line.split(), folder=OUTPUT) for line in COMMANDS])  # noqa: C419


def window() -> bool:
    """Open the sample, drag in its 3D pane, keep a screenshot and quit."""
    OUTPUT.mkdir(exist_ok=True)
    with start("-c", WINDOW) as process:
        try:
            run("timeout", "120", "xdotool", "search", "--sync", "--onlyvisible", "--name", "volview")
            time.sleep(SETTLING_SECONDS)
            run("xdotool", *"mousemove 300 400 mousedown 1 sleep 1 mousemove 360 410 sleep 1 mouseup 1".split())  # noqa: SIM905
            time.sleep(SETTLING_SECONDS / 3)
            run("import", "-window", "root", OUTPUT / "window.png")
            run("xdotool", "key", "ctrl+q")
            print(process.communicate("", timeout=60)[0], end="")
        finally:
            process.kill()
    return process.returncode == 0


STEPS = {"tests": tests, "commands": commands, "window": window}

if __name__ == "__main__":
    os.chdir(ROOT)
    install_packages(PACKAGES)
    if not os.environ.get("DISPLAY"):
        os.execvp(
            "xvfb-run",
            ["xvfb-run", "-a", "-s", "-screen 0 1600x1000x24 -noreset", sys.executable, __file__, *sys.argv[1:]],
        )
    install()
    register_runtime()
    if not STEPS.keys() >= set(sys.argv[1:]):
        sys.exit(not python(*sys.argv[1:]))
    failed = [name for name in sys.argv[1:] or STEPS if not STEPS[name]()]
    print(f"The files are in {OUTPUT}.")
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
