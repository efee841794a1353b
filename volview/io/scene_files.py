"""Scenes as JSON files. Paths in one are relative to it."""

import json
import os
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import InstanceOf, ValidationError

from volview.choices import Axis
from volview.errors import Cancelled, MissingFile, UrlNotAllowed, VolviewError
from volview.files import read_text, written_whole
from volview.fitting.template_fit import summary_of
from volview.io.inputs import check_not_inputs
from volview.io.migrations import Document, current_version, migrations_from
from volview.io.object_files import load_object
from volview.io.saved_arrays import SUFFIX, read_array, read_volume, write_array, write_volume
from volview.mistakes import explains_mistakes
from volview.progress import Progress, unwatched
from volview.readers import load
from volview.readers.formats import ZARR_FILES
from volview.scene.assets import Asset, resolve_assets
from volview.scene.model import Part, explained
from volview.scene.objects import AnyObject
from volview.scene.scene import Scene
from volview.urls import Url, as_allowed, is_url
from volview.volume import Origin, Volume

MAX_BYTES = 2**25


class ReadingOptions(Part):
    """The keyword arguments of `load` that say how a file is read, as a scene file holds them."""

    suv: bool = False
    shape: tuple[int, ...] | None = None
    dtype: str | None = None
    spacing: tuple[float, float, float] | None = None
    offset: int = 0
    up: Axis | None = None


class _Reference(Part):
    """A volume as a scene file names it."""

    path: InstanceOf[str]  # pydantic's own check refuses a name that is not UTF-8
    select: int | InstanceOf[str] | None = None
    options: ReadingOptions = ReadingOptions()


def is_scene_file(path: str | os.PathLike[str]) -> bool:
    """Return whether a path has the name of a scene file."""
    return not is_url(path) and Path(path).suffix.lower() == ".json" and Path(path).name not in ZARR_FILES


def check_scene_output(path: Path) -> None:
    """Refuse a name that is no scene's, and a file that holds anything else, such as a scan's sidecar."""
    if not is_scene_file(path):
        raise VolviewError(f"cannot write {path}: the name of a scene ends in .json")
    if os.path.isfile(path) and path.stat().st_size:  # noqa: PTH113 (never raises)
        with suppress(VolviewError):
            if {"version", "layers"} <= _json_object(path).keys():
                return
        raise VolviewError(f"{path} exists and is not a volview scene; choose another name, or delete it")


def save_scene(scene: Scene, path: Path) -> None:
    """Write a scene as JSON, with the volumes and arrays that have no file of their own beside it."""
    check_scene_output(path)
    check_not_inputs([path], scene)
    references: dict[int, Any] = {}

    def written(asset: Asset) -> Any:
        if isinstance(asset, Path):
            return _relative(asset, path)
        if id(asset) not in references:  # several parts may share it
            references[id(asset)] = _reference(asset, path) if isinstance(asset, Volume) else write_array(asset, path)
        reference = references[id(asset)]
        return _relative(reference, path) if isinstance(reference, Path) else reference

    fields = _without_empty(scene.model_dump(exclude_none=True))
    fields["objects"] = [*map(_object_fields, scene.objects)]
    fields["measures"] = summary_of(scene).model_dump(exclude_none=True)
    text = json.dumps({"version": current_version(), **fields}, indent=2, ensure_ascii=False, default=written)
    # Rows of numbers read better on one line. A string cannot match, as it holds no raw line break.
    text = re.sub(r"\[\n\s+([-\d][^\[\]{}\"]*?)\s+\]", lambda row: f"[{' '.join(row[1].split())}]", text)
    with written_whole(path) as draft:
        draft.write_text(text + "\n", "utf-8", "backslashreplace")  # JSON's escape, for a name that is not UTF-8


def _object_fields(shown: AnyObject) -> Document:
    """Return an object's fields, with the path of its file in place of the arrays that came from it."""
    read = {"path": shown.file.path, "space": shown.file.space} if shown.file else {}
    return {"kind": shown.kind} | {name: value for name, value in read.items() if value} | shown.fields_beside_file()


def _without_empty(fields: Document) -> Document:
    """Return a scene's fields without the empty lists of the parts in its lists, which only lengthen the file."""

    def shortened(item: Any) -> Any:
        return {key: value for key, value in item.items() if not _is_empty(value)} if isinstance(item, dict) else item

    return {name: [*map(shortened, value)] if isinstance(value, tuple) else value for name, value in fields.items()}


def _is_empty(value: Any) -> bool:
    return isinstance(value, tuple) and not value


@explains_mistakes
def load_scene(
    path: str | Path,
    progress: Progress = unwatched,
    *,
    moved: Mapping[Path, Path] | None = None,
    allow_url: str | Sequence[str] = (),
) -> Scene:
    """Return the scene in a file, with the volumes that it names. An older file keeps the look that it had.

    Args:
        path: The scene's JSON file.
        progress: Called with the fraction of each volume that is loaded.
        moved: The new place of each file that has moved, by the `path` of its `MissingFile`.
        allow_url: A URL that the scene may fetch, with any credentials, or a list of them. Any other is refused.
    """
    return SceneReader(moved, allow_url).read(Path(path), progress)


class SceneReader:
    """Reads scene files, and each volume only once, however many parts and scenes show it."""

    def __init__(self, moved: Mapping[Path, Path] | None = None, allow_url: str | Sequence[str] = ()) -> None:
        self._moved, self._urls = moved or {}, allow_url
        self._volumes: dict[tuple[_Reference, int], Volume] = {}
        self._objects: dict[str, AnyObject] = {}

    def read(self, path: Path, progress: Progress = unwatched) -> Scene:
        """Return the scene in a file, with its assets loaded and its format version brought up to date."""
        with scene_document(path) as (version, document):
            document.pop("measures", None)  # only templates need them
            if isinstance(objects := document.get("objects"), list):
                document["objects"] = [self._with_its_file(each, path) for each in objects]
            resolve_assets(Scene, document, partial(self.asset, path, version, progress))
            scene = Scene.model_validate(document)
            for migration in migrations_from(version):
                scene = migration.scene(scene, document)
            return scene

    def asset(self, scene_path: Path, version: int, progress: Progress, kind: type, saved: Any, place: str) -> Any:
        """Return the asset of type `kind` that the JSON `saved` refers to, at `place` in a scene file."""
        if kind is Path:
            return (scene_path.parent / saved).absolute() if isinstance(saved, str) else saved
        if kind is not Volume:  # an array, which may also be written out in the file
            is_file = isinstance(saved, str) and (saved.endswith(".npy") or not place.startswith("objects"))
            return read_array(self._found(saved, scene_path)) if is_file else saved
        reference = _checked(saved, place)
        path = (self._allowed if is_url(reference.path) else self._found)(reference.path, scene_path)
        key = reference.replace(path=str(path)), version
        if key not in self._volumes:
            volume = volume_from(Origin(path, reference.select, reference.options.model_dump()), progress)
            for migration in migrations_from(version):
                volume = migration.volume(volume)
            self._volumes[key] = volume
        return self._volumes[key]

    def _with_its_file(self, saved: Any, scene_path: Path) -> Any:
        """Return an object's JSON with the fields of the file that it names, if it names one."""
        if not (isinstance(saved, dict) and isinstance(saved.get("path"), str)):
            return saved
        key = self._found(saved.pop("path"), scene_path), saved.pop("space", None)
        if repr(key) not in self._objects:
            self._objects[repr(key)] = load_object(key[0], space=key[1])
        return dict(self._objects[repr(key)]) | saved

    def _allowed(self, name: str, scene_path: Path) -> Url:
        if allowed := as_allowed(url := Url.of(name), self._urls):
            return allowed
        raise UrlNotAllowed(
            f"{scene_path} shows a volume on a server, which is fetched only if you agree: give --allow-url "
            f"{shlex.quote(url)}, or in Python that URL as allow_url",
            str(url),
        )

    def _found(self, name: str, scene_path: Path) -> Path:
        path = scene_path.parent / name.replace("\\", "/")
        path = self._moved.get(path, path)
        if not os.path.exists(path) and not any(sign in path.name for sign in "*?["):  # noqa: PTH110 (never raises)
            raise MissingFile(f"{scene_path} shows {path}, which does not exist; it may have been moved", path)
        return path


def volume_from(origin: Origin, progress: Progress = unwatched) -> Volume:
    """Return the volume that is read from `origin`, which may be an archive that was saved beside a scene."""
    if isinstance(origin.path, Path) and origin.path.name.endswith(SUFFIX):
        return read_volume(origin.path)
    return load(origin.path, origin.select, progress=progress, **origin.options)


@contextmanager
def scene_document(path: Path) -> Iterator[tuple[int, Document]]:
    """Yield a scene file's format version, and its JSON with the current keys. Errors in the block name the file."""
    try:
        document, newest = _json_object(path), current_version()
        if "markups" in document and "layers" not in document:
            raise VolviewError("it holds markups, not a scene; add it to a scan with --markups or vv.load_markups")
        if "version" not in document:
            raise VolviewError('not a volview scene: it has no "version"')
        if (version := document.pop("version")) not in range(1, newest + 1):
            raise VolviewError(f"the scene has version {version!r}, and this volview reads versions 1 to {newest}")
        for migration in migrations_from(int(version)):
            document = migration.document(document)
        yield int(version), document
    except ValidationError as error:
        raise VolviewError(f"{path}: {explained(error)}") from None
    except (Cancelled, MissingFile, UrlNotAllowed):
        raise
    except VolviewError as error:
        raise VolviewError(f"{path}: {error}") from error


def _json_object(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise VolviewError(f"a scene file holds at most {MAX_BYTES >> 20} MB")
        fields = json.loads(read_text(path), object_pairs_hook=_without_repeats)
    except OSError as error:
        raise VolviewError(error.strerror) from error
    except (ValueError, RecursionError) as error:
        raise VolviewError(f"not valid JSON: {error}") from error
    return fields if isinstance(fields, dict) else {}


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).most_common(1):
        if count > 1:
            raise VolviewError(f"the key {key!r} is given twice")
    return dict(pairs)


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
