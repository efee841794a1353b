"""Scenes as JSON files. Paths in one are relative to it."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from volview.errors import Cancelled, MissingFile, VolviewError
from volview.files import written_whole
from volview.progress import Progress, unwatched
from volview.readers import load
from volview.readers.formats import ZARR_FILES
from volview.scene.measures import measures_of
from volview.scene.model import Part, explained
from volview.scene.saved_arrays import SUFFIX, read_volume, write_volume
from volview.scene.scene import Scene
from volview.volume import Origin, Volume

VERSION = 1
MAX_BYTES = 2**25


class _Reading(Part):
    suv: bool = False
    shape: tuple[int, int, int] | None = None
    dtype: str | None = None
    spacing: tuple[float, float, float] | None = None
    offset: int = 0


class _Reference(Part):
    path: str
    select: int | str | None = None
    options: _Reading = _Reading()


def is_scene_file(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() == ".json" and Path(path).name not in ZARR_FILES


def save_scene(scene: Scene, path: Path) -> None:
    if not is_scene_file(path):
        raise VolviewError(f"cannot write {path}: the name of a scene ends in .json")
    written = cache(lambda part: _reference(part, path) if isinstance(part, Volume) else _relative(part, path))
    fields = _without_empty(scene.model_dump(exclude_none=True))
    fields["measures"] = measures_of(scene).model_dump(exclude_none=True)
    text = json.dumps({"version": VERSION, **fields}, indent=2, ensure_ascii=False, default=written)
    # Rows of numbers read better on one line. A string cannot match, as it holds no raw line break.
    text = re.sub(r"\[\n\s+([-\d][^\[\]{}\"]*?)\s+\]", lambda row: f"[{' '.join(row[1].split())}]", text)
    with written_whole(path) as draft:
        draft.write_text(text + "\n", encoding="utf-8")


def _without_empty(fields: dict[str, Any]) -> dict[str, Any]:
    layers = [{key: value for key, value in layer.items() if value != ()} for layer in fields["layers"]]
    return {**fields, "layers": layers}


def load_scene(path: str | Path, progress: Progress = unwatched, *, moved: Mapping[Path, Path] | None = None) -> Scene:
    """Read a scene, and the volumes that it names. `moved` says where each `MissingFile.path` is now."""
    return SceneReader(moved).read(Path(path), progress)


class SceneReader:
    """Reads each volume once, however many layers and scenes show it."""

    def __init__(self, moved: Mapping[Path, Path] | None = None) -> None:
        self._moved = moved or {}
        self._volumes: dict[_Reference, Volume] = {}

    def read(self, path: Path, progress: Progress = unwatched) -> Scene:
        with scene_fields(path) as fields:
            fields.pop("measures", None)  # only templates need them
            for number, layer in enumerate(objects_in(fields, "layers")):
                masks = {f"masks.{n}.": mask for n, mask in enumerate(objects_in(layer, "masks"))}
                for place, holder in {"": layer, **masks}.items():
                    reference = _checked(holder.get("volume"), f"layers.{number}.{place}volume")
                    holder["volume"] = self._volume(reference, path, progress)
            return Scene.model_validate(fields)

    def _volume(self, reference: _Reference, scene_path: Path, progress: Progress) -> Volume:
        path = scene_path.parent / reference.path.replace("\\", "/")
        path = self._moved.get(path, path)
        if not os.path.exists(path) and not any(sign in path.name for sign in "*?["):  # noqa: PTH110 (never raises)
            raise MissingFile(f"{scene_path} shows {path}, which does not exist; it may have been moved", path)
        key = reference.replace(path=str(path))
        if key not in self._volumes:
            self._volumes[key] = volume_from(Origin(path, reference.select, reference.options.model_dump()), progress)
        return self._volumes[key]


def volume_from(origin: Origin, progress: Progress = unwatched) -> Volume:
    if origin.path.name.endswith(SUFFIX):
        return read_volume(origin.path)
    return load(origin.path, origin.select, progress=progress, **origin.options)


@contextmanager
def scene_fields(path: Path) -> Iterator[dict[str, Any]]:
    """The file's JSON, with its panorama's whole path. Errors in the block are blamed on the file."""
    try:
        fields = _read(path)
        for light in objects_in(fields, "lights"):
            if isinstance(light.get("image"), str):
                light["image"] = (path.parent / light["image"]).absolute()
        yield fields
    except ValidationError as error:
        raise VolviewError(f"{path}: {explained(error)}") from None
    except (Cancelled, MissingFile):
        raise
    except VolviewError as error:
        raise VolviewError(f"{path}: {error}") from error


def _read(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise VolviewError(f"a scene file holds at most {MAX_BYTES >> 20} MB")
        fields = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
    except OSError as error:
        raise VolviewError(error.strerror) from error
    except (ValueError, RecursionError) as error:
        raise VolviewError(f"not valid JSON: {error}") from error
    if not isinstance(fields, dict) or "version" not in fields:
        raise VolviewError('not a volview scene: it has no "version"')
    if (version := fields.pop("version")) != VERSION:
        raise VolviewError(f"the scene has version {version!r}, and this volview reads version {VERSION}")
    return fields


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).most_common(1):
        if count > 1:
            raise VolviewError(f"the key {key!r} is given twice")
    return dict(pairs)


def objects_in(fields: dict[str, Any], key: str) -> list[dict[str, Any]]:
    """What is not shaped as it should be is left for `Scene` to complain of."""
    items = fields.get(key)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _checked(given: Any, place: str) -> _Reference:
    try:
        return _Reference.model_validate({"path": given} if isinstance(given, str) else given)
    except ValidationError as error:
        raise VolviewError(f"{place}: {explained(error)}") from None


def _reference(volume: Volume, scene_path: Path) -> dict[str, Any]:
    origin = volume.origin or Origin(write_volume(volume, scene_path))
    given = {"path": origin.path, "select": origin.select, "options": dict(origin.options) or None}
    return {key: value for key, value in given.items() if value is not None}


def _relative(file: Path, scene_path: Path) -> str:
    file, folder = file.parent.resolve() / file.name, scene_path.parent.resolve()
    return Path(os.path.relpath(file, folder) if file.drive == folder.drive else file).as_posix()
