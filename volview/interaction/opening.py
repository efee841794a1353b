"""What the viewer opens, and the two steps that load it: finding the volumes, and reading the chosen ones."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from volview.io.object_files import is_object
from volview.io.opening import Showable, scene_of
from volview.io.scene_files import is_scene_file, load_scene
from volview.progress import Progress, part_of
from volview.readers import find_volumes
from volview.readers.errors import blaming
from volview.readers.formats import ZARR_FILES, is_dicom
from volview.readers.loading import choose
from volview.readers.source import Source
from volview.readers.together import MOST_CHANNELS, is_shown, left_out, opened_with
from volview.scene.scene import MAX_LAYERS, Scene
from volview.urls import Url, is_url

Reading = Mapping[str, Any]  # the options of `load`
_IN_VALUES = ("preset", "transfer", "window", "threshold", "level", "finish", "label_look")


def states_values(options: Mapping[str, object]) -> bool:
    """Return whether options or fields may hold values in the files' own units, which SUV would change."""
    return any(value is not None and name.removeprefix("overlay_") in _IN_VALUES for name, value in options.items())


def _plain_scene(source: Showable, aspect: float, progress: Progress) -> Scene:
    return scene_of(source, progress=progress)


@dataclass(frozen=True)
class Found:
    """One input, with the volumes in it.

    Attributes:
        given: The input.
        sources: The volumes to choose among. There are none if the input leaves no choice.
        reading: The options of `load` for it.
    """

    given: Showable
    sources: Sequence[Source] = ()
    reading: Reading = field(default_factory=dict)

    def selected(self) -> "Found":
        """Return a copy with only the volume that the options select, if they select one."""
        if (select := self.reading.get("select")) is None or not self.sources:
            return self
        return replace(self, sources=[choose(self.sources, select, self.given)])

    @property
    def opens_whole(self) -> bool:
        """Whether the input leaves no doubt: all of its volumes open together, or it is one file of smoke and fire."""
        if {"fog", "fire"} <= {source.kind for source in self.sources}:
            return Path(str(self.given)).is_file()
        return not left_out(opened_with(choose(self.sources), self.sources), self.sources)

    def with_channels(self, source: Source) -> list[Source]:
        """Return the shown channels, or the structures, that a chosen source is among; or it alone if too many."""
        channels = [each for each in self.sources if each.group is source.group and is_shown(each)]
        is_one_of_several = source.channel or source.is_layer
        return channels if is_one_of_several and source in channels and len(channels) <= MOST_CHANNELS else [source]


@dataclass(frozen=True)
class Opening:
    """The inputs to open, with their options.

    Attributes:
        inputs: One of anything that can be shown, or several paths, which become layers.
        make_scene: Returns the scene for a loaded input or a list of them, given the view's aspect and a `Progress`.
        readings: Returns the options of `load` for each of some number of inputs.
        moved: The new paths of files that a scene names, by their old paths.
        allowed_urls: The URLs that the user has agreed to let a scene fetch.
        has_chosen_mode: Whether the user gave a mode, or a scene that has one, which the viewer must then keep.
        prefers_suv: Whether PET is in SUV where its tags allow, also if `readings` do not ask for that.
    """

    inputs: Sequence[Showable]
    make_scene: Callable[[Showable, float, Progress], Scene] = _plain_scene
    readings: Callable[[int], Sequence[Reading]] = lambda count: [{}] * count
    moved: Mapping[Path, Path] = field(default_factory=dict)
    allowed_urls: Sequence[str] = ()
    has_chosen_mode: bool = False
    prefers_suv: bool = True

    @property
    def paths(self) -> list[Path | Url]:
        """The inputs that are paths or URLs."""
        return [_place(each) for each in self.inputs if isinstance(each, str | PathLike)]

    @property
    def scene_file(self) -> Path | None:
        """The input, if it is a single scene file."""
        return next((Path(path) for path in self.paths if is_scene_file(path) and len(self.inputs) == 1), None)

    def find(self, progress: Progress) -> list[Found]:
        """Return each input with the volumes that it holds."""
        if not self.paths:
            return [Found(each) for each in self.inputs]
        objects = [Found(path) for path in self.paths if is_object(path)]
        if not (places := _with_slices_together([path for path in self.paths if not is_object(path)])):
            return [replace(objects[0], reading=self.readings(1)[0]), *objects[1:]]  # whose options are refused
        is_pooled = len(places) > MAX_LAYERS  # too many to be meant as layers
        readings = [*self.readings(1)] * len(places) if is_pooled else self.readings(len(places))
        found = [
            self._found(place, reading, part_of(progress, number / len(places), (number + 1) / len(places)))
            for number, (place, reading) in enumerate(zip(places, readings, strict=True))
        ]
        if is_pooled:
            pooled = [source for each in found for source in each.sources]
            found = [Found(places[0] if isinstance(places[0], Url) else places[0].parent, pooled, readings[0])]
        return [each.selected() for each in found] + objects

    def load(self, chosen: Sequence[Source | Found], aspect: float, progress: Progress) -> tuple[Scene, bool]:
        """Load what was chosen from each input. Return the scene, and whether it is just as its scene file has it."""
        loaded: list[Any] = []
        for number, each in enumerate(chosen):
            share = part_of(progress, 0.9 * number / len(chosen), 0.9 * (number + 1) / len(chosen))
            loaded.append(each.load(share) if isinstance(each, Source) else self._whole(each, share))
        scene = self.make_scene(loaded if len(loaded) > 1 else loaded[0], aspect, progress)
        return scene, isinstance(loaded[0], Scene) and scene == loaded[0] and not self.moved

    def _whole(self, found: Found, progress: Progress) -> Showable:
        given = found.given
        if isinstance(given, Path) and is_scene_file(given):
            given = load_scene(given, progress, moved=self.moved, allow_url=self.allowed_urls)
        return scene_of(given, progress=progress, **found.reading) if any(found.reading.values()) else given

    def _found(self, place: Path | Url, reading: Reading, progress: Progress) -> Found:
        options = {name: value for name, value in reading.items() if name != "select"}
        if self.prefers_suv and not options.get("suv"):
            options["suv"] = "auto"
        return Found(place, () if is_scene_file(place) else find_volumes(place, progress=progress, **options), reading)


def _place(given: str | PathLike[str]) -> Path | Url:
    """Return a URL or a path. A Zarr folder's own files stand for it, as dialogs cannot choose folders."""
    if is_url(given):
        return Url.of(given)
    path = Path(given).expanduser().absolute()
    return path.parent if path.name in ZARR_FILES else path


def _with_slices_together(paths: list[Path | Url]) -> list[Path | Url]:
    """Return the paths, with several DICOM files of one folder replaced by that folder."""
    slices = {path for path in paths if isinstance(path, Path) and _is_slice(path)} if len(paths) > 1 else set()
    counts, places = Counter(path.parent for path in slices), list[Path | Url]()
    for path in paths:
        if isinstance(path, Url) or path not in slices or counts[path.parent] == 1:
            places.append(path)
        elif path.parent not in places:
            places.append(path.parent)
    return places


def _is_slice(path: Path) -> bool:
    with blaming(path):
        return path.is_file() and is_dicom(path)
