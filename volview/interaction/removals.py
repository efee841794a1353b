"""Everything that takes a part of a scene away, as one list."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from volview.scene.layer import titles_of
from volview.scene.regions import Box, Cut, Mask, Plane
from volview.scene.scene import AnyLayer, Scene

Region = Box | Plane | Cut | Mask
_FIELDS = {Plane: "clip", Cut: "cuts", Mask: "masks"}


@dataclass(frozen=True)
class Removal:
    """One entry in the list of what has been taken away.

    Attributes:
        text: The entry's title.
        region: The box, plane, cut or mask.
        layers: The numbers of the layers that hold it, or none if the scene itself does.
    """

    text: str
    region: Region
    layers: tuple[int, ...]

    @property
    def inverse(self) -> Region | None:
        """The region that keeps what this one takes away, or None for a crop box."""
        region = self.region
        if isinstance(region, Plane):
            return region.replace(normal=np.negative(region.normal) + 0.0)
        return None if isinstance(region, Box) else region.replace(keeps=not region.keeps)

    def replaced(self, scene: Scene, by: Region | None) -> Scene:
        """Return the scene with another region in this one's place, or with none."""

        def changes(holder: Scene | AnyLayer) -> dict[str, Any]:
            if isinstance(self.region, Box):
                return {"crop": by}
            field = _FIELDS[type(self.region)]
            regions = list(getattr(holder, field))
            place = regions.index(self.region)
            regions[place : place + 1] = [by] if by else []
            return {field: regions}

        for number in self.layers:
            scene = scene.with_layer(number, **changes(scene.layers[number]))
        return scene if self.layers else scene.replace(**changes(scene))


def removals_in(scene: Scene) -> list[Removal]:
    """Return all that takes a part of a scene away. A cut through several layers is one entry."""
    titles, holders = titles_of(scene.layers), dict[Region, dict[int, None]]()
    for number, layer in enumerate(scene.layers):
        for region in (*_clipping(layer), *layer.masks, *(cut for cut in layer.cuts if not cut.is_draft)):
            holders.setdefault(region, {})[number] = None
    found = [Removal(_in_words(region), region, ()) for region in _clipping(scene)]
    for region, numbers in holders.items():
        where = "" if len(numbers) == len(titles) else " · " + ", ".join(titles[number] for number in numbers)
        found.append(Removal(_in_words(region) + where, region, tuple(numbers)))
    return found


def _clipping(holder: Scene | AnyLayer) -> Iterator[Box | Plane]:
    if holder.crop:
        yield holder.crop
    yield from holder.clip


def _in_words(region: Region) -> str:
    if isinstance(region, Box | Plane):
        return "Crop box" if isinstance(region, Box) else "Clip plane"
    if isinstance(region, Cut):
        return f"{'Keep' if region.keeps else 'Erase'} {region.shape.kind}"
    return f"{'Keep' if region.keeps else 'Hide'} {region.volume.about.name or 'mask'}"
