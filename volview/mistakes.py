"""Turning a caller's wrong argument into an error that names it."""

import difflib
import inspect
import numbers
import os
import reprlib
import types
import typing
from collections import abc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, TypeVar, Unpack, cast

from volview.errors import VolviewError

Function = TypeVar("Function", bound=Callable[..., Any])
_WAYS_TO_GET = {
    "Scene": "vv.scene_of(...) makes one",
    "Volume": "vv.load(path) or vv.Volume(array) makes one",
    "Layer": "scene.layers holds them, and vv.layer_of(volume) makes one",
    "LabelLayer": 'vv.layer_of(volume, kind="labels") makes one',
    "Template": "vv.load_template(path) or vv.Template.of(scene) makes one",
}
# What matplotlib, nilearn, napari and PyVista call some of our keywords.
_ELSEWHERE = {
    "cmap": "colormap", "clim": "window", "vmin": "window", "vmax": "window", "contrast_limits": "window",
    "alpha": "opacity", "scale": "spacing", "rendering": "mode", "iso_threshold": "level", "isosurfaces": "level",
    "scalars": "select", "log_scale": "logarithmic", "window_size": "size", "figsize": "size", "colorbar": "annotate",
    "display_mode": "slice", "cut_coords": "at", "channel_axis": "axes", "azim": "azimuth", "elev": "elevation",
}  # fmt: skip
_WAYS_INSTEAD = {
    "bg_img": "give a list of images, with the background first",
    "output_file": "call save on the picture",
    "screenshot": "call save on what vv.render returns",
    "ax": "give the picture to ax.imshow",
}
_WIDER: dict[Any, Any] = {int: numbers.Integral, float: numbers.Real, bool: object}


def suggestion(name: str, known: Iterable[str]) -> str:
    """Return the end of a message that offers the known names which are most like a wrong one, if any is."""
    if name in _WAYS_INSTEAD:
        return f"; {_WAYS_INSTEAD[name]}"
    names, ours = list(known), _ELSEWHERE.get(name)
    alike = [ours] if ours and ours in names else difflib.get_close_matches(name, names, 3, 0.7)
    return f"; did you mean {' or '.join(alike)}?" if alike else ""


def explains_mistakes(function: Function) -> Function:
    """Decorate a public function, so that a call which fails because of an argument's type raises a `VolviewError`.

    The arguments are looked at only after a failure, so a right call costs nothing and duck typing still works.
    """

    def call(*arguments: Any, **keywords: Any) -> Any:
        with _explaining(function, arguments, keywords):
            return function(*arguments, **keywords)

    def generate(*arguments: Any, **keywords: Any) -> Any:
        with _explaining(function, arguments, keywords):
            yield from function(*arguments, **keywords)

    return cast(Function, wraps(function)(generate if inspect.isgeneratorfunction(function) else call))


@contextmanager
def _explaining(function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Iterator[None]:
    try:
        yield
    except (TypeError, AttributeError, ValueError, LookupError) as error:
        if mistake := _mistake(function, arguments, keywords):
            raise VolviewError(f"{function.__qualname__.removesuffix('.__init__')}: {mistake}") from error
        raise


def _mistake(function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> str | None:
    signature = inspect.signature(function)
    try:
        given = signature.bind(*arguments, **keywords).arguments
    except TypeError as error:
        known = [name for name in signature.parameters if name != "self"]
        offered = next((suggestion(name, known) for name in keywords if name not in known), "")
        return f"{error}{offered or '; it takes ' + ', '.join(known)}"
    hints = {name: parameter.annotation for name, parameter in signature.parameters.items()}
    for name in [name for name in given if signature.parameters[name].kind == inspect.Parameter.VAR_KEYWORD]:
        typed = typing.get_args(hints[name])[0].__annotations__ if typing.get_origin(hints[name]) is Unpack else {}
        given |= {key: value for key, value in given.pop(name).items() if key in typed and value is not None}
        hints |= typed
    for name, value in given.items():
        if not _fits(value, hints[name]):
            wanted = _described(hints[name])
            way = next((f"; {_WAYS_TO_GET[word]}" for word in wanted.split() if word in _WAYS_TO_GET), "")
            shown = reprlib.repr(value) if isinstance(value, str | numbers.Real | tuple | None) else None
            return f"{name} must be {wanted}, not {shown or f'of type {type(value).__name__}'}{way}"
    return None


def _fits(value: Any, hint: Any) -> bool:
    """Return whether a value may be of an annotated type. What cannot be judged fits."""
    kind, parts = typing.get_origin(hint), typing.get_args(hint)
    if kind in (typing.Union, types.UnionType):
        return any(_fits(value, part) for part in parts)
    if kind is typing.Literal:
        return isinstance(value, str) and value in parts
    if kind in (tuple, abc.Sequence, abc.Iterable):
        items = value.tolist() if hasattr(value, "tolist") else value
        if not isinstance(items, list | tuple):
            return kind is not tuple and isinstance(value, kind) and not isinstance(value, str)
        return (kind is not tuple or len(items) == len(parts)) and all(_fits(item, parts[0]) for item in items)
    kind = kind or hint
    is_plain = isinstance(kind, type) and kind not in (Any, inspect.Parameter.empty)
    if getattr(kind, "_is_protocol", False):
        return all(hasattr(value, name) for name in vars(kind) if not name.startswith("_"))
    return not is_plain or isinstance(value, _WIDER.get(kind, kind))


def _described(hint: Any) -> str:
    kind, parts = typing.get_origin(hint), typing.get_args(hint)
    if kind in (typing.Union, types.UnionType):
        return " or ".join(dict.fromkeys(_described(part) for part in parts if part is not types.NoneType))
    if kind is typing.Literal:
        return f"one of {', '.join(parts)}"
    if kind in (tuple, abc.Sequence, abc.Iterable):
        return f"{len(parts) if kind is tuple else 'several'} items, each {_described(parts[0])}"
    kind = kind or hint
    if not isinstance(kind, type) or kind is Any:
        return "anything"
    if issubclass(kind, os.PathLike):
        return "a path"
    if kind.__module__.endswith("library_images"):
        return "an image"
    plain = {int: "a whole number", float: "a number", str: "text", abc.Callable: "a function"}
    return plain.get(kind) or f"a {kind.__name__}"
