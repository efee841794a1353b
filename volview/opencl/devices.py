"""The OpenCL devices of this machine, and the choice among them."""

import os
import warnings
from dataclasses import dataclass
from functools import cache

import pyopencl as cl

from volview.errors import VolviewError, VolviewWarning
from volview.opencl.runtime import advice_for_administrators, register_bundled_runtime

NOTHING_FOUND = (
    "no OpenCL device was found. Install your GPU's driver, or a CPU runtime: "
    "`pip install intel-opencl-rt intel-cmplr-lib-rt` on x86-64 Linux and Windows, "
    "or PoCL (`apt install pocl-opencl-icd`, `conda install -c conda-forge pocl`) elsewhere"
)
_failed: set["DeviceInfo"] = set()


@dataclass(frozen=True)
class DeviceInfo:
    """An OpenCL device that was found, and need not be open."""

    handle: cl.Device

    @property
    def kind(self) -> str:
        """The kind of device: `gpu` or `cpu`."""
        return "gpu" if self.handle.type & cl.device_type.GPU else "cpu"

    @property
    def is_card(self) -> bool:
        """Whether it is a GPU with memory of its own."""
        return self.kind == "gpu" and not self.handle.host_unified_memory

    @property
    def lanes(self) -> int:
        """How many rays a work-item should hold."""
        # Oclgrind says that it is every kind. Rusticl makes vectors of work-items itself, and aborts on a packet.
        if self.kind == "gpu" or self.handle.platform.name == "rusticl":
            return 1
        return 16 if self.handle.native_vector_width_float >= 16 else 8

    def __str__(self) -> str:
        return f"{self.kind} {self.handle.name.strip()} ({self.handle.platform.name})"


@cache
def find_devices() -> tuple[DeviceInfo, ...]:
    """Return every usable device, the best first: GPUs with their own memory, other GPUs, then CPUs."""
    register_bundled_runtime()
    try:
        platforms = cl.get_platforms()
    except cl.Error:  # how the loader says that there is none
        platforms = []
    found = [DeviceInfo(handle) for platform in platforms for handle in _devices_of(platform)]
    return tuple(sorted(found, key=_rank))


def _devices_of(platform: cl.Platform) -> list[cl.Device]:
    try:
        handles = platform.get_devices(cl.device_type.GPU | cl.device_type.CPU)
    except cl.Error:  # a driver without its hardware
        return []
    return [each for each in handles if each.available and each.compiler_available and each.endian_little]


def _rank(device: DeviceInfo) -> tuple[bool, bool, bool, int]:
    handle = device.handle
    is_cpu = device.kind == "cpu"
    is_other_runtime = is_cpu and "Intel" not in handle.platform.name
    return is_cpu, is_other_runtime, bool(handle.host_unified_memory), -handle.max_compute_units


def choose_device(wanted: str | int | None = None) -> DeviceInfo:
    """Return the device that is `wanted`: by number, as `gpu` or `cpu`, or by part of its name.

    By default it is the one that VOLVIEW_DEVICE names, or else the best. The best CPU stands in for a GPU that has
    failed.
    """
    devices = find_devices()
    if not devices:
        raise VolviewError(advice_for_administrators() or NOTHING_FOUND)
    text = (os.environ.get("VOLVIEW_DEVICE", "") if wanted is None else str(wanted)).strip().lower()
    for number, device in enumerate(devices):
        is_exact = (text.isdecimal() and len(text) < 3) or text in ("gpu", "cpu")  # "4090" is part of a name
        if text in (str(number), device.kind) if is_exact else text in str(device).lower():
            return choose_device("cpu") if device in _failed else device
    listed = "; ".join(f"{number}: {device}" for number, device in enumerate(devices))
    raise VolviewError(f"no device matches {text!r}. There are {listed}")


def stand_in_for(device: DeviceInfo, failure: str) -> DeviceInfo | None:
    """Warn of a GPU's failure, and return the CPU that replaces it for the rest of this process, if there is one.

    `failure` says what the driver did, as in "cannot compile the kernels".
    """
    if device.kind == "cpu":
        return None
    cpu = next((each for each in find_devices() if each.kind == "cpu"), None)
    if device not in _failed:
        outcome = "so the CPU renders instead" if cpu else "and there is no CPU runtime, such as PoCL, to take over"
        warnings.warn(f"the driver of {device} {failure}, {outcome}; a newer driver may help", VolviewWarning, 2)
    if cpu:
        _failed.add(device)
    return cpu
