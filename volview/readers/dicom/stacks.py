"""Which slices make one volume, and which of them make each of its frames."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from statistics import mode

import numpy as np

from volview.readers.dicom.image import GE_IMAGE_TYPE
from volview.readers.dicom.slices import Slice, is_film

SAME_PLACE = 0.01  # of a pixel's width
SAME_DIRECTION = 2e-3
_WHEN = ("TemporalPositionIndex", "TemporalPositionIdentifier", "FrameReferenceTime", "AcquisitionNumber")
_ORDER = (*_WHEN, "TriggerTime", "NominalCardiacTriggerDelayTime", "DimensionIndexValues", "InstanceNumber")


@dataclass(frozen=True)
class Stack:
    frames: list[list[Slice]]  # each in order along the normal
    notes: tuple[str, ...] = ()
    part: str = ""  # what sets it apart from an otherwise equal stack

    @property
    def first(self) -> Slice:
        return self.frames[0][0]


def stacks_of(series: list[Slice]) -> list[Stack]:
    """Split by picture format, image type, orientation and echo. Repeated positions become frames."""
    stacks = []
    for alike in split(_without_copies(series), _kind_of):
        for parallel in _parallel(alike):
            # Within one run of slices, the echo time and a vendor's own image types may change on the way.
            repeats = len(places_of(parallel)) < len(parallel)
            for echo in split(parallel, lambda each: (echo_of(each), *each.types)) if repeats else [parallel]:
                stacks += _framed(echo) if echo[0].placed else [_unplaced(echo)]
    return stacks


def split(slices: Iterable[Slice], key: Callable[[Slice], Hashable]) -> list[list[Slice]]:
    groups = defaultdict(list)
    for each in slices:
        groups[key(each)].append(each)
    return list(groups.values())


def _kind_of(each: Slice) -> Hashable:
    meaning = (*each.types[:3], "LOCALIZER" in each.types, component_of(each))
    return each.image.format, each.shape, each.placed, each.refusal, meaning


def component_of(each: Slice) -> str:
    """Phase, real or imaginary, where the image type does not say."""
    code = each.tags.values(GE_IMAGE_TYPE) if each.tags.text("Modality") == "MR" else ()
    # Without a stated VR, GE's number arrives as its two bytes.
    number = code[0][0] if code and isinstance(code[0], bytes) else code[0] if code else 0
    return each.tags.text("ComplexImageComponent") or {1: "PHASE", 2: "REAL", 3: "IMAGINARY"}.get(number, "")


def echo_of(each: Slice) -> float:
    tags = each.tags
    return round(tags.number("EffectiveEchoTime", tags.number("EchoTime", tags.number("EchoNumbers"))), 2)


def places_of(slices: list[Slice]) -> list[list[Slice]]:
    """Parallel slices by their height along the normal."""
    heights = np.array([each.position for each in slices]) @ slices[0].normal
    order = np.argsort(heights, kind="stable")
    apart = np.diff(heights[order]) > SAME_PLACE * min(slices[0].spacing or (1,))
    return [[slices[n] for n in run] for run in np.split(order, np.flatnonzero(apart) + 1)]


def _without_copies(slices: list[Slice]) -> list[Slice]:
    """The UID alone will not do, as some anonymisers give all files the same."""

    def identity(each: Slice) -> Hashable:
        instance = each.tags.text("SOPInstanceUID") or each.image.path
        return instance, each.position.tobytes(), each.axes, echo_of(each), each.tags.text("ImageType"), _order(each)

    return [copies[0] for copies in split(slices, identity)]


def _parallel(slices: list[Slice]) -> list[list[Slice]]:
    groups: list[tuple[np.ndarray, list[Slice]]] = []
    for equal in split(slices, lambda each: (each.axes, each.spacing)):
        form = np.array([*equal[0].axes, *np.log(equal[0].spacing or (1, 1))])
        near = next((group for other, group in groups if abs(other - form).max() < SAME_DIRECTION), None)
        if near is None:
            groups.append((form, equal))
        else:
            near += equal
    return [group for _, group in groups]


def _order(each: Slice) -> tuple[tuple[float, ...], ...]:
    return *map(each.tags.numbers, _ORDER), each.tags.numbers("AcquisitionTime"), (each.frame,)


def _framed(slices: list[Slice]) -> list[Stack]:
    places = places_of(slices)
    counts = [len(place) for place in places]
    if max(counts) == 1:
        return [Stack([[place[0] for place in places]])]
    places = [sorted(place, key=_order) for place in places]
    if min(counts) == max(counts):
        return _where_alike(_by_frame(places))
    for key in ("StackID", *_WHEN):
        parts = split(slices, lambda each, key=key: each.tags.text(key))  # type: ignore[misc]
        runs = [places_of(part) for part in sorted(parts, key=lambda part: part[0].tags.number(key))]
        if len(parts) <= max(counts) + 1 and all(len(place) == 1 for run in runs for place in run):
            stacks = _where_alike([[place[0] for place in run] for run in runs])
            note = f"its {len(parts)} acquisitions do not all cover the same slices; they make {len(stacks)} volumes"
            return [replace(stack, notes=(note,)) for stack in stacks]
    return [_trimmed(places)]


def _by_frame(places: list[list[Slice]]) -> list[list[Slice]]:
    return [list(frame) for frame in zip(*places, strict=False)]


def _where_alike(frames: list[list[Slice]]) -> list[Stack]:
    """Frames share a volume only if their slices lie in the same places."""
    groups: list[tuple[np.ndarray, list[list[Slice]]]] = []
    for frame in frames:
        at, slack = np.array([each.position for each in frame]), 0.1 * min(frame[0].spacing or (1,))
        same = next((group for other, group in groups if other.shape == at.shape and abs(other - at).max() < slack), [])
        if not same:
            groups.append((at, same))
        same.append(frame)
    return [Stack(group, part=f"part {n}" if n > 1 else "") for n, (_, group) in enumerate(groups, 1)]


def _trimmed(places: list[list[Slice]]) -> Stack:
    """Some positions occur more often than others, and no tag tells to which frame each slice belongs."""
    counts = [len(place) for place in places]
    numbers = sorted(each.tags.number("InstanceNumber") for place in places for each in place)
    last_kept = max(place[min(counts) - 1].tags.number("InstanceNumber") for place in places)
    stopped_early = last_kept - numbers[0] + 1 == min(counts) * len(places)
    if stopped_early or mode(sorted(counts, reverse=True)) == min(counts):
        extra = sum(counts) - min(counts) * len(places)
        return Stack(_by_frame(places), (f"{extra} slices that repeat a position but complete no frame were left out",))
    whole = [place for place in places if len(place) == mode(sorted(counts, reverse=True))]
    note = f"{len(places) - len(whole)} of its positions are not in every frame, and were left out of all"
    return Stack(_by_frame(whole), (note,))


def _unplaced(slices: list[Slice]) -> Stack:
    """Pictures without positions: slices in the order of their numbers if they have a thickness, else frames."""
    slices = sorted(slices, key=lambda each: (each.tags.number("InstanceNumber"), each.frame))
    first = slices[0]
    if len(slices) == 1 or not first.thickness or is_film(first):
        return Stack([[each] for each in slices])
    step = first.normal * first.thickness
    note = "its slices have no positions: they are stacked in the order of their numbers, and may be mirrored"
    return Stack([[replace(each, position=n * step) for n, each in enumerate(slices)]], (note,))
