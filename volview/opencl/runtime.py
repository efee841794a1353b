"""Making the CPU runtime that pip installed visible to OpenCL."""

import ctypes
import os
import sys
from importlib import metadata
from pathlib import Path

_PACKAGE = "intel-opencl-rt"
_LIBRARIES = ("libintelocl.so", "intelocl64.dll")
_REGISTRY_KEY = r"HKLM\SOFTWARE\Khronos\OpenCL\Vendors"


def register_bundled_runtime() -> None:
    """Add Intel's CPU runtime from pip to OCL_ICD_FILENAMES. The system's own drivers stay visible.

    This must run before the first OpenCL call.
    """
    known = [name for name in os.environ.get("OCL_ICD_FILENAMES", "").split(os.pathsep) if name]
    if (library := _bundled_library()) and not any(name.endswith(_LIBRARIES) for name in known):
        os.environ["OCL_ICD_FILENAMES"] = os.pathsep.join([*known, library])


def advice_for_administrators() -> str | None:
    """Return how to find the runtime in an administrator's shell on Windows, or None anywhere else.

    There, OpenCL ignores its variables, so that they cannot make a privileged program load a library.
    """
    if sys.platform == "win32" and ctypes.windll.shell32.IsUserAnAdmin() and (library := _bundled_library()):
        return (
            "no OpenCL device was found, because Windows hides the CPU runtime from an administrator's shell. Use an "
            f'ordinary shell, or register it once: reg add {_REGISTRY_KEY} /v "{library}" /t REG_DWORD /d 0 /f'
        )
    return None


def _bundled_library() -> str | None:
    # The package's .icd file holds a dead path, and sys.prefix is not always where it is installed.
    files = (file for package in metadata.distributions(name=_PACKAGE) for file in package.files or ())
    return next((str(Path(file.locate()).resolve()) for file in files if file.name in _LIBRARIES), None)
