"""An open OpenCL device: its buffers, its compiled programs and its command queue."""

import atexit
import hashlib
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import platformdirs
import pyopencl as cl
from numpy.typing import NDArray

from volview.errors import Cancelled, VolviewError
from volview.files import written_whole
from volview.opencl.devices import DeviceInfo
from volview.opencl.sources import with_includes

BUILD_OPTIONS = ["-cl-std=CL1.2", "-cl-fast-relaxed-math", "-cl-denorms-are-zero", "-w"]
Defines = Mapping[str, int | str]
Shared = TypeVar("Shared")
_may_compile = ContextVar("may_compile", default=True)

# pyopencl keeps a database of small Python functions, and fails if that is damaged or cannot be written. Its variable
# PYOPENCL_NO_CACHE is read only on import, which the user's program may have done already.
cl._PYOPENCL_NO_CACHE = True


class CompileError(VolviewError):
    """A driver cannot compile a program."""


class NotCompiled(Cancelled):
    """A program is needed that would have to be compiled, within `without_compiling`."""


@contextmanager
def without_compiling() -> Iterator[None]:
    """End the block early, and silently, if it needs a program that is in no cache."""
    token = _may_compile.set(False)
    try:
        with suppress(NotCompiled):
            yield
    finally:
        _may_compile.reset(token)


class Device:
    """An OpenCL context and queue on one device, which turns driver errors into `VolviewError`. It is thread-safe.

    Args:
        info: The device to open.
        lanes: The number of rays in a work-item, which every program gets as the define `LANES`.
    """

    def __init__(self, info: DeviceInfo, lanes: int) -> None:
        self.info, self.lanes = info, lanes
        self.memory, self.largest_allocation = info.handle.global_mem_size, info.handle.max_mem_alloc_size
        with self._driver():
            self._context = cl.Context([info.handle])
            self._queue = cl.CommandQueue(self._context)
        self._kernels: dict[object, dict[str, cl.Kernel]] = {}
        self._shared: dict[type, Any] = {}
        self._lock = threading.Lock()
        atexit.register(self._finish_at_exit)
        self.nothing = self.empty(64)  # for the arguments that a kernel's variant never reads

    def shared(self, kind: type[Shared]) -> Shared:
        """Return the one instance of a class that all renderers on this device share, such as a cache."""
        with self._lock:
            if kind not in self._shared:
                self._shared[kind] = kind()
            instance: Shared = self._shared[kind]
        return instance

    def empty(self, nbytes: int) -> cl.Buffer:
        """Return an uninitialised buffer."""
        with self._allocating(nbytes):
            return cl.Buffer(self._context, cl.mem_flags.READ_WRITE, nbytes)

    def zeros(self, nbytes: int) -> cl.Buffer:
        """Return a buffer that is filled with zeros."""
        return self.cleared(self.empty(nbytes))

    def cleared(self, buffer: cl.Buffer) -> cl.Buffer:
        """Fill a buffer with zeros, and return it."""
        with self._driver():
            cl.enqueue_fill_buffer(
                self._queue, buffer, np.zeros(1 if buffer.size % 64 else 64, np.uint8), 0, buffer.size
            )
        return buffer

    def upload(self, array: NDArray[Any], *, in_place: bool = False) -> cl.Buffer:
        """Return a read-only buffer of an array's bytes.

        With `in_place`, a CPU device reads the array itself instead of a copy, so the array must never change.
        """
        how = cl.mem_flags.USE_HOST_PTR if in_place and self.info.kind == "cpu" else cl.mem_flags.COPY_HOST_PTR
        with self._allocating(array.nbytes):
            data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
            return cl.Buffer(self._context, cl.mem_flags.READ_ONLY | how, hostbuf=data)

    def download(self, buffer: cl.Buffer, shape: tuple[int, ...], dtype: type[Any]) -> NDArray[Any]:
        """Return a buffer's contents as a new array, once the queued work is done."""
        return self.download_into(np.empty(shape, dtype), buffer)

    def download_into(self, array: NDArray[Any], buffer: cl.Buffer) -> NDArray[Any]:
        """Fill an array from a buffer once the queued work is done, and return the array."""
        with self._driver():
            cl.enqueue_copy(self._queue, array, buffer)
        return array

    def staging_array(self, nbytes: int) -> NDArray[np.uint8]:
        """Return host memory to download into often. For a card it is pinned: slow to get, but quick to fill."""
        if not self.info.is_card:
            return np.empty(nbytes, np.uint8)
        with self._allocating(nbytes):
            buffer = cl.Buffer(self._context, cl.mem_flags.ALLOC_HOST_PTR, nbytes)
            both_ways: Any = cl.map_flags.READ | cl.map_flags.WRITE
            mapped, _ = cl.enqueue_map_buffer(self._queue, buffer, both_ways, 0, (nbytes,), np.dtype(np.uint8))
        return np.asarray(mapped)

    def copy(self, source: cl.Buffer, target: cl.Buffer) -> None:
        """Queue a copy from one buffer to another."""
        with self._driver():
            cl.enqueue_copy(self._queue, target, source)

    def launch(
        self,
        kernel: cl.Kernel,
        size: tuple[int, ...],
        *arguments: Any,
        group: tuple[int, ...] | None = None,
    ) -> None:
        """Queue a kernel with the global work size `size` and the local size `group`.

        Its arguments are buffers, structs, `int` and `float`.
        """
        with self._lock, self._driver():
            for number, argument in enumerate(arguments):
                kernel.set_arg(number, _as_argument(argument))
            cl.enqueue_nd_range_kernel(self._queue, kernel, size, group)

    def finish(self) -> None:
        """Wait until all queued work is done."""
        with self._driver():
            self._queue.finish()

    def _finish_at_exit(self) -> None:
        """Drain the queue. After an error or Ctrl-C, a kernel may still be reading Python's memory."""
        with suppress(VolviewError):
            self.finish()

    def kernels(self, file: str, defines: Defines | None = None) -> dict[str, cl.Kernel]:
        """Return the kernels of a file in `kernels/` by name, compiling it once for each set of defines."""
        key = (file, *sorted((defines or {}).items()))
        if key not in self._kernels:
            self._kernels[key] = self.compile(f'#include "{file}"', defines or {})
        return self._kernels[key]

    def compile(self, source: str, defines: Defines) -> dict[str, cl.Kernel]:
        """Compile OpenCL C source with these defines, and return its kernels by name.

        Binaries are cached on disk between runs. pyopencl's own cache is off for some drivers, whose caches are slower.
        """
        named = {"LANES": self.lanes, **defines}.items()
        source = "".join(
            f"#define {name} {value if isinstance(value, str) else int(value)}\n" for name, value in named
        ) + with_includes(source)
        path = self.cache_path(source)
        with warnings.catch_warnings(), self._driver():
            warnings.simplefilter("ignore", cl.CompilerWarning)
            program = self._cached_program(path) or self._built_program(source, path)
            return {kernel.function_name: kernel for kernel in program.all_kernels()}

    def cache_path(self, source: str) -> Path:
        """Return the file in the user's cache for what this device and its driver make of a text."""
        handle = self.info.handle
        identity = (source, BUILD_OPTIONS, handle.name, handle.driver_version, handle.platform.version, _cpu_features())
        name = hashlib.sha256(repr(identity).encode()).hexdigest()
        return platformdirs.user_cache_path("volview") / "programs" / name

    def _cached_program(self, path: Path) -> cl.Program | None:
        """Return the program from a cache file, which is a SHA-256 digest and a binary; or None if that is unusable."""
        with suppress(OSError, cl.Error):
            cached = path.read_bytes()
            # A driver may crash on a damaged binary.
            if hashlib.sha256(cached[32:]).digest() == cached[:32]:
                program = cl.Program(self._context, [self.info.handle], [cached[32:]])
                program.build(BUILD_OPTIONS)
                return program
        return None

    def _built_program(self, source: str, path: Path) -> cl.Program:
        """Compile source, and try to cache its binary at `path`."""
        if not _may_compile.get():
            raise NotCompiled("the program is not compiled yet")
        program = cl.Program(self._context, source)
        try:
            program.build(BUILD_OPTIONS, cache_dir=False)  # type: ignore[arg-type]  # False turns its cache off
        except cl.Error as error:
            raise CompileError(
                f"the driver of {self.info} cannot compile the kernels; try another device: {error}"
            ) from error
        binary = program.binaries[0]
        with suppress(VolviewError), written_whole(path) as draft:  # without a cache, starting is only slower
            draft.write_bytes(hashlib.sha256(binary).digest() + binary)
        return program

    @contextmanager
    def _allocating(self, nbytes: int) -> Iterator[None]:
        limit = self.largest_allocation
        if nbytes > limit:
            raise VolviewError(
                f"this needs {nbytes >> 20:,} MB in one piece, and {self.info} allows {limit >> 20:,} MB"
            )
        with self._driver():
            yield

    @contextmanager
    def _driver(self) -> Iterator[None]:
        """Turn the block's OpenCL errors into `VolviewError`.

        Any call to a driver may fail, and most drivers report a lack of memory only when a buffer is first used.
        """
        try:
            yield
        except cl.Error as error:
            is_memory = isinstance(error, cl.MemoryError) or "OUT_OF" in str(error)
            cause = "ran out of memory or other resources" if is_memory else "failed"
            way_out = "lower --memory or the picture's size, or " * is_memory
            raise VolviewError(
                f"{self.info} {cause} ({' '.join(str(error).split())}); {way_out}"
                "choose another of `volview devices` with --device"
            ) from error


@cache
def open_device(info: DeviceInfo, lanes: int) -> Device:
    """Return the one `Device` that this process has for a device and a number of lanes."""
    return Device(info, lanes)


def _as_argument(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.tobytes()
    if isinstance(value, int):
        return np.int32(value)
    return np.float32(value) if isinstance(value, float) else value


def _cpu_features() -> list[str]:
    """Return the CPU's instruction set extensions, for the key of a cached program.

    Machines of a cluster share a home folder and often a device name, but not an instruction set.
    """
    from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found]

    return [name for name, present in __cpu_features__.items() if present]
