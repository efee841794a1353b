"""Scenes as JSON files. Paths in one are relative to it."""

import json
import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from volview.errors import Cancelled, VolviewError
from volview.files import written_whole
from volview.progress import Progress, unwatched
from volview.readers import load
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


def save_scene(scene: Scene, path: Path) -> None:
    if path.suffix.lower() != ".json":
        raise VolviewError(f"cannot write {path}: the name of a scene ends in .json")
    fields = scene.model_dump(exclude_none=True, exclude={"layers": {"__all__": {"volume"}}})
    fields["layers"] = [
        {"volume": _reference(layer.volume, path), **rest}
        for layer, rest in zip(scene.layers, fields["layers"], strict=True)
    ]
    text = json.dumps(
        {"version": VERSION, **fields}, indent=2, ensure_ascii=False, default=lambda file: _relative(file, path)
    )
    # Rows of numbers read better on one line. A string cannot match, as it holds no raw line break.
    text = re.sub(r"\[\n\s+([-\d][^\[\]{}\"]*?)\s+\]", lambda row: f"[{' '.join(row[1].split())}]", text)
    with written_whole(path) as draft:
        draft.write_text(text + "\n", encoding="utf-8")


def load_scene(path: str | Path, progress: Progress = unwatched) -> Scene:
    """Read a scene, and the volumes that it names."""
    path = Path(path)
    try:
        fields = _read(path)
        for number, layer in enumerate(_objects_in(fields, "layers")):
            layer["volume"] = _volume(layer.get("volume"), path.parent, f"layers.{number}.volume", progress)
        for light in _objects_in(fields, "lights"):
            if isinstance(light.get("image"), str):
                light["image"] = (path.parent / light["image"]).absolute()
        return Scene.model_validate(fields)
    except ValidationError as error:
        raise VolviewError(f"{path}: {explained(error)}") from None
    except Cancelled:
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


def _objects_in(fields: dict[str, Any], key: str) -> list[dict[str, Any]]:
    """What is not shaped as it should be is left for `Scene` to complain of."""
    items = fields.get(key)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _volume(given: Any, folder: Path, place: str, progress: Progress) -> Volume:
    try:
        reference = _Reference.model_validate({"path": given} if isinstance(given, str) else given)
    except ValidationError as error:
        raise VolviewError(f"{place}: {explained(error)}") from None
    path = folder / reference.path.replace("\\", "/")
    if path.name.endswith(SUFFIX):
        return read_volume(path)
    return load(path, reference.select, progress=progress, **reference.options.model_dump())


def _reference(volume: Volume, scene_path: Path) -> dict[str, Any]:
    origin = volume.origin or Origin(write_volume(volume, scene_path))
    given = {"path": origin.path, "select": origin.select, "options": dict(origin.options) or None}
    return {key: value for key, value in given.items() if value is not None}


def _relative(file: Path, scene_path: Path) -> str:
    file, folder = file.parent.resolve() / file.name, scene_path.parent.resolve()
    return Path(os.path.relpath(file, folder) if file.drive == folder.drive else file).as_posix()
