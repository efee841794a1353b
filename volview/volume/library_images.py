"""Recognising the images of other libraries without importing those, and taking one wherever a volume goes."""

import inspect
import warnings
from functools import wraps
from typing import Any, Literal, Protocol, cast, get_args

from volview.errors import VolviewWarning
from volview.mistakes import Function
from volview.volume.volume import Volume

Library = Literal["nibabel", "simpleitk", "xarray", "vtk"]
_BASE_CLASSES: dict[tuple[str, str], Library] = {
    ("nibabel", "FileBasedImage"): "nibabel",
    ("SimpleITK", "Image"): "simpleitk",
    ("xarray", "DataArray"): "xarray",
    ("xarray", "Dataset"): "xarray",
    ("vtkmodules", "vtkDataObject"): "vtk",
}


class _OfNibabel(Protocol):
    def get_filename(self) -> Any: ...


class _OfSimpleItk(Protocol):
    def GetPixelID(self) -> Any: ...  # noqa: N802


class _OfXarray(Protocol):
    @property
    def coords(self) -> Any: ...


class _OfVtk(Protocol):
    def GetExtent(self) -> Any: ...  # noqa: N802


LibraryImage = _OfNibabel | _OfSimpleItk | _OfXarray | _OfVtk  # for type checkers


def library_of(image: object) -> Library | None:
    """Return the library whose image this is, or None for anything else. PyVista's are VTK's."""
    names = ((str(each.__module__).partition(".")[0], each.__name__) for each in type(image).__mro__)
    return next((_BASE_CLASSES[name] for name in names if name in _BASE_CLASSES), None)


def as_volume(given: Any) -> Any:
    """Return the volume of another library's image, or the first of several channels. Anything else is unchanged."""
    if isinstance(given, Volume) and given.channels:
        note = f"the volume has {len(given.channels)} channels; this is the first, and `channels` holds each"
        warnings.warn(note, VolviewWarning, stacklevel=3)
        return given.channels[0]
    if not library_of(given):
        return given
    import volview  # the readers lie above this module, and are reached through the public name

    return volview.load(given)


def takes_images(function: Function) -> Function:
    """Decorate a public function, so that each parameter whose type names `Volume` also takes what `as_volume` does."""
    parameters = inspect.signature(function).parameters
    names = {name for name, each in parameters.items() if Volume in (each.annotation, *get_args(each.annotation))}

    def converted(name: str, value: Any) -> Any:
        if name not in names:
            return value
        return [*map(as_volume, value)] if isinstance(value, list | tuple) else as_volume(value)

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        placed = *map(converted, parameters, arguments), *arguments[len(parameters) :]
        return function(*placed, **{name: converted(name, value) for name, value in keywords.items()})

    return cast(Function, call)
