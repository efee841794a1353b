"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[float], None]
"""Called with the fraction done, from 0 to 1, on the caller's thread. It may raise `Cancelled`."""


def unwatched(fraction: float) -> None:
    """The `Progress` of work that nobody follows."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """The `Progress` of a stage that takes the whole from `start` to `end`."""
    return lambda fraction: progress(start + (end - start) * fraction)
