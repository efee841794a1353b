"""Progress of a load that has several stages."""

from volview.progress import Progress


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """The `Progress` of a stage that takes the whole from `start` to `end`."""
    return lambda fraction: progress(start + (end - start) * fraction)
