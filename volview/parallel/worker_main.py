"""The program of a worker process. Pickled tasks come in on standard input, and answers leave on standard output."""

import _thread
import os
import pickle
import signal
import sys
import tempfile
import threading
import time
import warnings
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, BinaryIO

from volview import leftovers
from volview.errors import VolviewError, VolviewWarning
from volview.parallel.process import Answer, TaskFailure
from volview.volume.budget import limit_memory

if TYPE_CHECKING:
    from volview.rendering.renderer import Renderer

_SECONDS_TO_TIDY = 1


def serve(scratch: str, number: int, memory: int, device: str | None) -> None:
    """Answer tasks until standard input closes. `scratch` is a temporary folder, and the rest is as for `Worker`."""
    limit_memory(memory)
    tempfile.tempdir = str(leftovers.register(Path(scratch)))
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not come between the answers
    # On Windows, a library that is loaded looks at standard input, and would wait for the thread that is reading it.
    requests = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    warnings.simplefilter("ignore")  # those of readers' libraries may quote a header
    tasks: SimpleQueue[bytes] = SimpleQueue()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_listen, args=[requests, tasks], daemon=True).start()

    def send(answer: object) -> None:
        pickle.dump(answer, answers)
        answers.flush()

    try:
        renderer = _renderer(number, device)
    except VolviewError as error:
        send(str(error))
        return
    send(None)
    while task := tasks.get():
        send(_answer(renderer, task))


def _listen(requests: BinaryIO, tasks: SimpleQueue[bytes]) -> None:
    """Queue the tasks that arrive, and end the process when the pipe closes, so that it never outlives its parent."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            tasks.put(pickle.load(requests))
    _thread.interrupt_main()
    tasks.put(b"")
    time.sleep(_SECONDS_TO_TIDY)
    _leave()


def _leave() -> None:
    """Exit without the interpreter's shutdown, which would wait for the thread that reads standard input."""
    leftovers.remove_all()
    os._exit(0)


def _renderer(number: int, device: str | None) -> "Renderer":
    from volview.rendering.renderer import Renderer

    return Renderer(device_of_worker(number, device))


def device_of_worker(number: int, wanted: str | None) -> int:
    """Return the number of the device for the worker with this number.

    Workers take turns among the devices of the chosen one's kind and driver, unless `wanted` names one by its number.
    """
    from volview.opencl import devices

    found, chosen = devices.find_devices(), devices.choose_device(wanted)
    asked = (os.environ.get("VOLVIEW_DEVICE", "") if wanted is None else wanted).strip().lower()
    alike = [
        place
        for place, each in enumerate(found)
        if (each.kind, each.handle.platform.name) == (chosen.kind, chosen.handle.platform.name)
        and asked in str(each).lower()
    ]
    is_numbered = asked == str(found.index(chosen))
    return found.index(chosen) if is_numbered else alike[number % len(alike)]


def _answer(renderer: "Renderer", task: bytes) -> Answer:
    result: Any
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", VolviewWarning)
        try:
            folder, function, item = pickle.loads(task)
            with suppress(OSError):  # another machine may lack it, and then only relative paths fail
                os.chdir(folder)
            result = pickle.dumps(function(renderer, item))
        except Exception as error:
            result = TaskFailure.of(error)
    return Answer(result, tuple(str(each.message) for each in caught))


if __name__ == "__main__":
    with suppress(KeyboardInterrupt, BrokenPipeError):
        serve(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4] if len(sys.argv) > 4 else None)
    _leave()
