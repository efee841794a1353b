"""Running many small jobs on several threads, with progress and cancellation."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import copy_context
from typing import TypeVar

from volview.progress import Progress

THREADS = min(max(os.cpu_count() or 2, 2), 8)
PULSE_SECONDS = 0.03
Job = TypeVar("Job")
_this_thread = threading.local()


@contextmanager
def holding(lock: threading.Lock, progress: Progress) -> Iterator[None]:
    """Hold a lock for the length of a block. While it waits, `progress` is called and may cancel."""
    while not lock.acquire(timeout=PULSE_SECONDS):
        progress(0)
    try:
        yield
    finally:
        lock.release()


def in_threads(work: Callable[[Job], object], jobs: Sequence[Job], progress: Progress) -> None:
    """Call `work` for each job on several threads, starting them in order.

    No job is running when this returns or raises. Jobs within jobs get no more threads.
    """
    if len(jobs) < 2 or hasattr(_this_thread, "is_worker"):
        for number, job in enumerate(jobs):
            progress(number / len(jobs))
            work(job)
        return
    numbers, stopped, started = iter(range(len(jobs))), threading.Event(), 0

    def worker() -> None:
        nonlocal started
        _this_thread.is_worker = True
        for number in numbers:
            if stopped.is_set():
                return
            started = max(started, number)
            work(jobs[number])

    progress(0)
    with ThreadPoolExecutor(THREADS, "volview-read") as pool:
        try:
            running = {pool.submit(copy_context().run, worker) for _ in range(min(THREADS, len(jobs)))}
            while running:
                done, running = wait(running, PULSE_SECONDS, FIRST_EXCEPTION)
                for each in done:
                    each.result()
                progress(started / len(jobs))
        finally:
            stopped.set()
