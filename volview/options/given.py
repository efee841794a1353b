"""The options that a command or a one-liner was given, in one form for both."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from volview.errors import VolviewError
from volview.io.opening import READING
from volview.mistakes import suggestion
from volview.options.keywords import SceneOptions, SheetOptions
from volview.scene.label_layer import LabelLayer
from volview.scene.layer import Layer
from volview.scene.model import Part
from volview.scene.scene import Scene

_FIELDS = {*Scene.model_fields, *Layer.model_fields, *LabelLayer.model_fields, *READING, "preset"} - {"volume"}
OF_SCENES = _FIELDS | {*SceneOptions.__annotations__}
OF_PICTURES = OF_SCENES | {*SheetOptions.__annotations__}
# Fields that are also options which take plainer things than the parts of a scene, such as numbers and files.
_ALSO_PLAIN = ("clip", "crop", "markups", "slice_planes")
_APPLIED_LATER = ("slab", "remove_table")


class Options:
    """Options by their names. One that was not given is None.

    Attributes:
        given: The options that were given.
        fields: Those that set a field of the scene or of its first layer as they are, or say how that is read.
    """

    def __init__(self, given: Mapping[str, Any], known: Collection[str] = OF_PICTURES) -> None:
        for name in given:
            if name not in known:
                raise VolviewError(f"there is no keyword {name!r}{suggestion(name, known)}")
        self.given = dict(given)
        self.fields = {name: value for name, value in given.items() if _is_field(name, value)}

    def __getattr__(self, name: str) -> Any:
        if name not in OF_PICTURES:
            raise AttributeError(f"the option {name} lacks its keyword in SceneOptions")
        return self.given.get(name)

    def has_any(self, *names: str) -> bool:
        """Return whether one of these options was given something."""
        return any(getattr(self, name) is not False and listed(getattr(self, name)) for name in names)

    def plain(self, name: str) -> Any:
        """Return an option, unless it was given as parts of a scene, which `fields` holds."""
        value = None if name in self.fields else getattr(self, name)
        return value.tolist() if isinstance(value, np.ndarray) else value

    def repeated(self, name: str, *, of_several: bool = False) -> list[Any]:
        """Return the values of an option that may be repeated. If `of_several`, each is itself several words."""
        values = listed(self.plain(name))
        if not of_several:
            return values
        is_one = values and not any(each is None or isinstance(each, list | tuple | np.ndarray) for each in values)
        return [values] if is_one else [each if each is None else listed(each) for each in values]


def listed(value: Any) -> list[Any]:
    """Return the items of a list, a tuple or a row of numbers; no item for None; and anything else as the only one."""
    if isinstance(value, np.ndarray) and value.ndim == 1:
        return list(value.tolist())
    return [] if value is None else list(value) if isinstance(value, list | tuple | range | set) else [value]


def _is_field(name: str, value: Any) -> bool:
    if name in _ALSO_PLAIN:
        is_whole = value is None or isinstance(value, list | tuple) or name == "crop"
        return is_whole and all(isinstance(each, Part | dict) for each in listed(value))
    return name in _FIELDS and name not in _APPLIED_LATER


@contextmanager
def naming_keywords() -> Iterator[None]:
    """Return a context in which errors name options as a script writes them: `slab_shows` for `--slab-shows`."""

    def keyword(flag: re.Match[str]) -> str:
        return name if (name := flag[1].replace("-", "_")) in OF_PICTURES else flag[0]

    try:
        yield
    except VolviewError as error:
        error.args = (re.sub(r"(?<!\S)--([a-z][a-z-]*)", keyword, str(error)),)
        raise
