"""Finding the volumes, paths and arrays in a scene's parts, which are together called its assets.

The search follows the types of the fields, so a new part needs no code here or in the scene files. It never enters a
field that cannot hold an asset, such as the points of a transfer function.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, get_args, get_origin

import numpy as np
from numpy.typing import NDArray

from volview.scene.held_arrays import known
from volview.scene.model import Part
from volview.volume import Volume

Asset = Volume | Path | NDArray[Any]
ASSET_TYPES = (Volume, Path, np.ndarray)
Resolve = Callable[[type, Any, str], Any]
"""Takes an asset's type, the JSON that refers to it and its place, as in "layers.0.volume". Returns the asset."""


def assets_in(value: Any) -> Iterator[Asset]:
    """Yield the assets in a part, or in a list of parts, at any depth."""
    if isinstance(value, ASSET_TYPES):
        yield value
    elif isinstance(value, Part):
        for name in _fields_with_assets(type(value)):
            yield from assets_in(getattr(value, name))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from assets_in(item)


def source_files(asset: Asset) -> tuple[Path, ...]:
    """Return the files that an asset is read from. What a script made has none."""
    if isinstance(asset, Volume):
        return asset.origin.files if asset.origin else ()
    if isinstance(asset, Path):
        return (asset,)
    return (held.file.path,) if (held := known(asset)) and held.file else ()


def resolve_assets(part: type[Part], saved: dict[str, Any], resolve: Resolve, place: str = "") -> None:
    """Replace each reference to an asset in a part's JSON, at any depth, by what `resolve` returns for it.

    What has the wrong shape is left as it is, for the part's validation to report.
    """
    for name, types in _fields_with_assets(part).items():
        if saved.get(name) is not None:
            saved[name] = _resolved(saved[name], types, resolve, f"{place}{name}")


def _resolved(saved: Any, types: Sequence[type], resolve: Resolve, place: str) -> Any:
    if isinstance(saved, list) and tuple in types:
        of_items = [each for each in types if each is not tuple]
        return [_resolved(item, of_items, resolve, f"{place}.{number}") for number, item in enumerate(saved)]
    if asset_type := next((each for each in types if each in ASSET_TYPES), None):
        return resolve(asset_type, saved, place)
    if isinstance(saved, dict) and (part := part_for(saved, types)):
        resolve_assets(part, saved, resolve, f"{place}.")
    return saved


def part_for(saved: dict[str, Any], types: Sequence[type]) -> type[Part] | None:
    """Return the part among `types` that a JSON object's "kind" names, or else the first."""
    parts = [each for each in types if issubclass(each, Part)]
    named = (each for each in parts if getattr(each.model_fields.get("kind"), "default", None) == saved.get("kind"))
    return next(named, next(iter(parts), None))


def types_in(hint: Any) -> list[type]:
    """Return the classes that a type annotation is made of, in order."""
    outer = get_origin(hint) or hint
    if hasattr(outer, "__value__"):  # an alias that was made by a `type` statement, as NumPy's may be
        return types_in(outer.__value__)
    inner = [each for argument in get_args(hint) for each in types_in(argument)]
    return [outer, *inner] if isinstance(outer, type) else inner


@cache
def _fields_with_assets(part: type[Part]) -> dict[str, list[type]]:
    """Return the types in each field that can hold an asset, itself or in a part within it."""
    fields = {name: types_in(field.annotation) for name, field in part.model_fields.items()}
    return {
        name: types
        for name, types in fields.items()
        if any(each in ASSET_TYPES or (issubclass(each, Part) and _fields_with_assets(each)) for each in types)
    }
