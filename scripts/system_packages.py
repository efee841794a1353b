"""The programs and libraries that pip cannot bring, on Linux."""

import os
import shutil
import subprocess
import sys

# Debian's and Ubuntu's names.
FOR_THE_WINDOW = [
    "fonts-dejavu-core", "libdbus-1-3", "libegl1", "libfontconfig1", "libgl1", "libgl1-mesa-dri", "libglib2.0-0",
    "libglx-mesa0", "libxcb-cursor0", "libxcb-icccm4", "libxcb-image0", "libxcb-keysyms1", "libxcb-render-util0",
    "libxcb-shape0", "libxcb-xinerama0", "libxkbcommon-x11-0",
]  # fmt: skip
FOR_THE_TESTS = [*FOR_THE_WINDOW, "chromium", "chromium-driver", "oclgrind", "xdotool", "xvfb"]


def without(what: str, reason: str) -> None:
    """Go on without something, except in CI."""
    if os.environ.get("CI") == "true":
        sys.exit(f"cannot install {what}: {reason}")
    print(f"Going on without {what}: {reason}.", file=sys.stderr)


def install_packages(names: list[str]) -> None:
    if sys.platform != "linux":
        return
    if not shutil.which("apt-get"):
        without(", ".join(names), "this system has no apt, so install its own packages for any that are missing")
        return
    present = _present()
    if not (wanted := [name for name in names if name not in present]):
        return
    if os.geteuid() and not shutil.which("sudo"):
        without(", ".join(wanted), "that needs root or sudo")
        return
    print(f"Installing {', '.join(wanted)} with apt.", file=sys.stderr)
    apt = [*(["sudo"] if os.geteuid() else []), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    subprocess.run([*apt, "update"])  # one broken source need not stop the rest
    if subprocess.run([*apt, "install", "--yes", "--no-install-recommends", *wanted]).returncode:
        without(", ".join(wanted), "apt failed")


def _present() -> set[str]:
    """Packages are renamed between releases, and then provide their old names."""
    query = ["dpkg-query", "--show", "--showformat", "${db:Status-Status} ${Package} ${Provides}\n"]
    lines = subprocess.run(query, capture_output=True, text=True, check=True).stdout.splitlines()
    return {word.rstrip(",") for line in lines if line.startswith("installed ") for word in line.split()}
