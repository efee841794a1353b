"""The times of the frames of a series."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from math import nan

from volview.readers.dicom.datetimes import acquisition_start, zone_in
from volview.readers.dicom.slices import Slice
from volview.readers.dicom.tags import UnreadableError

_PER_SECOND = {
    "FrameReferenceTime": 1000,
    "TemporalPositionTimeOffset": 1,
    "NominalCardiacTriggerDelayTime": 1000,
    "TriggerTime": 1000,
}


def times_of(frames: list[list[Slice]]) -> tuple[float, ...]:
    """Return the seconds of each frame's middle slice, by the first attribute that rises from frame to frame."""
    candidates = _candidates([frame[len(frame) // 2] for frame in frames]) if len(frames) > 1 else ()
    return next((times for times in candidates if all(early < late for early, late in pairwise(times))), ())


def _candidates(slices: list[Slice]) -> Iterator[tuple[float, ...]]:
    for keyword, per_second in _PER_SECOND.items():
        yield tuple(each.tags.lenient_number(keyword, nan) / per_second for each in slices)
    with suppress(UnreadableError):
        starts = [start for each in slices if (start := acquisition_start(each.tags, zone_in(each.tags)))]
        if len(starts) == len(slices):
            yield tuple((start - starts[0]).total_seconds() for start in starts)
