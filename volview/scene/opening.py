"""The scene for something that is opened with few options or none."""

from os import PathLike
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from volview.choices import Mode
from volview.errors import VolviewError
from volview.progress import Progress, unwatched
from volview.readers import load
from volview.scene.file import load_scene
from volview.scene.layer import Layer
from volview.scene.preset_files import PresetChoice
from volview.scene.scene import Scene
from volview.volume import Volume
from volview.volume.survey import survey

Showable = Scene | Volume | str | PathLike[str] | ArrayLike
_MODES: dict[str, Mode] = {"fog": "cinematic", "fire": "lit", "level-set": "iso"}
_READING = ("select", "suv", "shape", "dtype", "spacing", "offset")


def scene_of(
    source: Showable, preset: PresetChoice | None = None, *, progress: Progress = unwatched, **fields: Any
) -> Scene:
    """A scene as it is, or for a volume a fitting one; then changed by `preset` and `fields`.

    `fields` are those of `Scene` and `Layer`, and the options of `load`.
    """
    reading = {name: fields.pop(name) for name in _READING if name in fields}
    of_layer = {name: fields.pop(name) for name in Layer.model_fields if name in fields}
    if isinstance(source, str | PathLike):
        is_scene = Path(source).suffix.lower() == ".json"
        source = load_scene(source, progress) if is_scene else load(Path(source), progress=progress, **reading)
    if isinstance(source, Scene):
        if any(reading.values()):
            raise VolviewError("a scene says itself which volume it shows and how that is read")
        layer = source.layers[0]
        if preset:
            layer = Layer.from_preset(layer.volume, preset, of_layer.get("frame", layer.frame))
        reframed = {"camera": None} if "view" in fields else {}
        return source.replace(**{"layers": [layer.replace(**of_layer)], **reframed, **fields})
    volume = source if isinstance(source, Volume) else Volume(source)
    if "frame" not in of_layer:
        of_layer["frame"] = _first_filled_frame(volume)
    layer = Layer.from_preset(volume, preset, **of_layer)
    return Scene(**{"layers": [layer], "mode": _MODES.get(volume.about.kind, "shaded"), **fields})


def _first_filled_frame(volume: Volume) -> int:
    """A simulation often starts with nothing."""
    return next((frame for frame in range(min(volume.frames, 8)) if len(survey(volume, frame).values)), 0)
