"""A picture to export, and the command and the Python code that make it again."""

import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from pprint import pformat
from textwrap import indent
from typing import Any

import numpy as np

from volview.scene.markups import Curve
from volview.scene.objects import AnyObject
from volview.scene.scene import AnyLayer, Scene
from volview.urls import Url
from volview.volume import Volume


@dataclass(frozen=True)
class Export:
    """A picture to export.

    Attributes:
        scene: What it shows.
        size: Its width and height in pixels.
        samples: The samples for each pixel.
        bits: The bits in each channel of the file.
    """

    scene: Scene
    size: tuple[int, int]
    samples: int
    bits: int = 8


@dataclass(frozen=True)
class MovieExport:
    """A movie to export.

    Attributes:
        picture: The scene from which it starts, and the size and samples of its frames.
        seconds: How long it plays.
        curve: The curve along which the camera flies, or None for a turntable.
        keeps_look: Whether a flight has the scene's look, instead of an endoscope's.
    """

    picture: Export
    seconds: float
    curve: Curve | None = None
    keeps_look: bool = False


def command_for(export: Export, scene_file: Path) -> str:
    """Return the `volview render` line for a picture whose scene is in a file, quoted for this system's shell."""
    size = "x".join(map(str, export.size))
    words = [
        "volview",
        "render",
        str(scene_file),
        "-o",
        "picture.png",
        "--size",
        size,
        "--samples",
        str(export.samples),
        *(word for url in _urls_of(export.scene) for word in ("--allow-url", url)),
    ]
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def python_for(export: Export, scene_file: Path | None = None) -> str:
    """Return a script that renders a picture. Without a scene file, the scene must be `is_all_from_files`."""
    if scene_file:
        allowed = f", allow_url={urls!r}" if (urls := _urls_of(export.scene)) else ""
        scene = f"vv.load_scene({str(scene_file)!r}{allowed})"
    else:
        layers = "".join(indent(_layer(layer), "    ") + ",\n" for layer in export.scene.layers)
        fields = export.scene.model_dump(mode="json", exclude={"layers", "objects"}, exclude_none=True)
        objects = "".join(indent(_object(each), "    ") + ",\n" for each in export.scene.objects)
        scene = _call("vv.Scene", f"layers=[\n{layers}]" + (f",\nobjects=[\n{objects}]" if objects else ""), fields)
    render = f"vv.Renderer().render(scene, size={export.size}, samples={export.samples})"
    return f'import volview as vv\n\nscene = {scene}\n{render}.save("picture.png")\n'


def is_all_from_files(scene: Scene) -> bool:
    """Return whether a script can read all of a scene's volumes and arrays from their own files."""
    looks = [value for each in scene.objects for value in each.fields_beside_file().values()]
    has_arrays = any(isinstance(value, np.ndarray) for value in looks)
    return not has_arrays and all(each.volume.origin for layer in scene.layers for each in (layer, *layer.masks))


def _urls_of(scene: Scene) -> list[str]:
    origins = (each.volume.origin for layer in scene.layers for each in (layer, *layer.masks))
    return sorted({str(each.path) for each in origins if each and isinstance(each.path, Url)})


def _object(shown: AnyObject) -> str:
    assert shown.file
    fields = {"space": shown.file.space, **shown.fields_beside_file(), "kind": None, "names": None}
    return _call("vv.load_object", repr(str(shown.file.path)), {k: v for k, v in fields.items() if v is not None})


def _layer(layer: AnyLayer) -> str:
    fields = layer.model_dump(mode="json", exclude={"volume", "masks", "kind"}, exclude_none=True)
    fields = {name: value for name, value in fields.items() if value != []}
    first = f"volume={_volume(layer.volume)}"
    if layer.masks:
        masks = (
            _call("vv.Mask", f"volume={_volume(mask.volume)}", mask.model_dump(exclude={"volume"}, exclude_none=True))
            for mask in layer.masks
        )
        first += f",\nmasks=[{', '.join(masks)}]"
    return _call(f"vv.{type(layer).__name__}", first, fields)


def _volume(volume: Volume) -> str:
    origin = volume.origin
    assert origin
    options = {"select": origin.select, **origin.options}
    arguments = [repr(str(origin.path)), *(f"{name}={value!r}" for name, value in options.items() if value is not None)]
    return f"vv.load({', '.join(arguments)})"


def _call(name: str, first: str, fields: dict[str, Any]) -> str:
    def argument(key: str, value: Any) -> str:
        return f"{key}=" + pformat(value, width=100, sort_dicts=False).replace("\n", "\n" + " " * (len(key) + 1))

    arguments = [first, *(argument(key, value) for key, value in fields.items())]
    return f"{name}(\n" + "".join(indent(each, "    ") + ",\n" for each in arguments) + ")"
