"""Keeping the names of files out of a page, as files and folders are often named after the patient."""

import re
from collections.abc import Callable
from pathlib import Path

from volview.annotations.overlay import overlay
from volview.annotations.sprites import Sprite
from volview.interaction.scheduling.frames import Frame
from volview.scene.assets import Asset, assets_in, source_files
from volview.scene.scene import Scene
from volview.volume import Volume


class Anonymizer:
    """A function that replaces the paths and names of a scene's files in a text, each by "File" and a number."""

    def __init__(self, scene: Scene, *others: Path) -> None:
        paths = [path for asset in assets_in(scene) for path in _paths_of(asset)]
        self._aliases: dict[str, str] = {}
        for number, path in enumerate(dict.fromkeys([*paths, *others]), 1):
            stems = [path.name[: match.start()] for match in re.finditer(r"\.", path.name)]
            for name in filter(None, (str(path), path.name, *stems)):
                self._aliases.setdefault(name, f"File {number}")
        names = "|".join(map(re.escape, sorted(self._aliases, key=len, reverse=True))) or "(?!)"
        # Any other path, such as that of one slice of a series, goes too.
        self._pattern = re.compile(rf"(?<![\w-])(?:{names})(?![\w-])(?:[/\\]\S*)?|(?<!\w)(?:[A-Z]:\\|/)\S[^:]*")

    def __call__(self, text: str) -> str:
        return self._pattern.sub(lambda found: self._aliases.get(found[0], "a file"), text)


def _paths_of(asset: Asset) -> tuple[Path, ...]:
    given = [Path(asset.origin.path)] if isinstance(asset, Volume) and asset.origin else []
    return *given, *source_files(asset)[:1]


def shown_sprites(shown: Callable[[str], str], frame: Frame) -> list[Sprite]:
    """Return a frame's annotations, with what `shown` makes of the names in a legend, as those may be of files."""
    scene = frame.request.plan.scene
    if not (scene.annotations and scene.annotations.legend):
        return frame.sprites
    layers = [
        each.replace(names={label: shown(name) for label, name in each.names}) if each.kind == "labels" else each
        for each in scene.layers
    ]
    objects = [each.replace(name=shown(each.name)) for each in scene.objects]
    renamed = scene.model_copy(update={"layers": tuple(layers), "objects": tuple(objects)})
    return frame.sprites if renamed == scene else overlay(renamed, frame.size, frame.request.pixel_ratio)
