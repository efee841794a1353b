"""Run the kernels' tests on Arm's PoCL under qemu, or on Mesa's Rusticl: python scripts/other_runtimes.py arm|rusticl

Further arguments replace the choice of tests. It needs root on x86-64 Debian, and unpacks each system into a folder.
"""

import os
import sys
from pathlib import Path

from environment import ROOT, run, uv
from system_packages import install_packages

RELEASE, PYTHON = "trixie", "3.13"
TESTS = [
    "tests/kernels/test_lane_math.py",
    "tests/rendering/test_against_numpy.py::test_every_build_draws_the_mode_as_defined",
]
TEST_PACKAGES = ["hypothesis", "pytest"]


def unpacked_system(name: str, architecture: str, machine: str, runtime: str) -> Path:
    """Return a folder with Debian's Python and an OpenCL runtime, and with volview and pytest in `site`."""
    system = Path.home() / ".cache" / f"volview-{name}"
    if not system.exists():
        options = ["--variant=extract", f"--arch={architecture}", f"--include=python3,{runtime}"]
        run("mmdebstrap", "--quiet", *options, RELEASE, system)
    for folder in ("bin", "lib", "lib64"):
        if not (system / folder).is_symlink():
            (system / folder).symlink_to(f"usr/{folder}")
    platform = ["--python-platform", f"{machine}-manylinux_2_39", "--python-version", PYTHON]
    uv(
        "pip",
        "install",
        "-q",
        *platform,
        "--target",
        system / "site",
        "--reinstall-package",
        "volview",
        ROOT,
        *TEST_PACKAGES,
    )
    return system


def arm(pytest: list[str]) -> None:
    install_packages(["binutils-aarch64-linux-gnu", "libc6-dev-arm64-cross", "mmdebstrap", "qemu-user-static"])
    system = unpacked_system("arm", "arm64", "aarch64", "pocl-opencl-icd")
    libraries = ["/usr/aarch64-linux-gnu/lib", *system.glob("usr/lib/gcc/aarch64-linux-gnu/*")]
    variables = {"PYTHONHOME": "/usr", "PYTHONPATH": str(system / "site"), "VOLVIEW_DEVICE": "portable"}
    # PoCL starts a linker for each kernel. That must be a program for the host, as qemu runs only one process.
    variables |= {"COMPILER_PATH": "/usr/aarch64-linux-gnu/bin", "LIBRARY_PATH": ":".join(map(str, libraries))}
    qemu = [
        "qemu-aarch64-static",
        "-cpu",
        "neoverse-n1",
        "-L",
        system,
        "-E",
        f"LD_LIBRARY_PATH={system}/usr/lib/aarch64-linux-gnu",
    ]
    run(*qemu, system / "usr/bin/python3", *pytest, **variables)


def rusticl(pytest: list[str]) -> None:
    # Mesa looks for its libraries at fixed paths, so the process sees that system's /usr in place of the host's.
    install_packages(["bubblewrap", "mmdebstrap"])
    system = unpacked_system("rusticl", "amd64", "x86_64", "mesa-opencl-icd")
    variables = {"PYTHONPATH": str(system / "site"), "VOLVIEW_DEVICE": "rusticl", "RUSTICL_ENABLE": "llvmpipe"}
    variables |= {"OCL_ICD_FILENAMES": "libRusticlOpenCL.so.1"}
    run(
        "bwrap",
        "--die-with-parent",
        "--dev-bind",
        "/",
        "/",
        "--bind",
        system / "usr",
        "/usr",
        "/usr/bin/python3",
        *pytest,
        **variables,
    )


if __name__ == "__main__":
    os.chdir(ROOT)
    runtimes = {"arm": arm, "rusticl": rusticl}
    if len(sys.argv) < 2 or sys.argv[1] not in runtimes:
        sys.exit(__doc__)
    runtimes[sys.argv[1]](["-P", "-m", "pytest", "-q", *(sys.argv[2:] or TESTS)])
