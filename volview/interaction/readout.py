"""The text that describes a layer, and what lies under the pointer."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from psygnal import Signal

from volview.interaction.document import Document
from volview.interaction.object_edits import selected_object
from volview.interaction.scheduling.worker import Worker
from volview.interaction.state import Point
from volview.interaction.viewports.viewport import Viewport
from volview.scene.label_layer import LabelLayer
from volview.scene.objects import description_of
from volview.scene.scene import AnyLayer

_APART = "   ·   "


class Readout:
    """The line that tells what is under the pointer, or else describes the active layer.

    Args:
        document: What is read.
        worker: The thread that samples the volumes, which may be on disk.

    Attributes:
        changed: Emitted with the new line.
    """

    changed = Signal(str)

    def __init__(self, document: Document, worker: Worker) -> None:
        self._document, self._worker = document, worker
        self._point: Point | None = None
        document.opened.connect(self._reset)
        document.changed.connect(self._follow)

    def point_at(self, point: Point | None) -> None:
        """Read out a world point, or none if the pointer has left the slices."""
        self._point, document = point, self._document
        if point and document.is_open:
            layers, active = document.scene.layers_or_stand_in, document.active_layer
            self._worker.submit(self, lambda _: _describe_point(layers, active, point), self.changed.emit)
        else:
            self._worker.cancel(self)
            shown = selected_object(document)
            about = description_of(shown) if shown else _describe_layer(document.layer) if document.is_open else ""
            self.changed.emit(about)

    def _reset(self) -> None:
        self.point_at(None)

    def _follow(self, is_final: bool) -> None:
        if is_final or (self._point and self._document.sequence):
            self.point_at(self._point)


def coarseness(viewports: Iterable[Viewport]) -> str:
    """Return a few words if a viewport shows a streamed volume without its detail, or else an empty string."""
    coarse = [each.scheduler for each in viewports if each.is_visible and each.frame and not each.frame.is_sharp]
    if fractions := [each.progress for each in coarse if each.progress is not None]:
        return f"Coarse picture, sharpening: {fractions[0]:.0%}"
    return "Coarse picture" if coarse else ""


def _describe_point(layers: tuple[AnyLayer, ...], active: int, point: Point) -> str:
    """Return a line with each shown layer's value at a world point, the position, and the active layer's voxel."""
    volume, about = layers[0].volume, layers[0].volume.about
    decimals = max(1, int(np.ceil(-np.log10(volume.spacing.min() / 2))))
    if about.anatomical:
        sides = zip(point, ("RL", "AP", "SI"), strict=True)
        place = "  ".join(f"{letters[length < 0]} {abs(length):.{decimals}f}" for length, letters in sides)
    else:
        place = "  ".join(f"{axis} {length:z.{decimals}f}" for axis, length in zip("xyz", point, strict=True))
    nearest = {n: _nearest(layer, point) for n, layer in enumerate(layers) if layer.visible or n == active}
    values = [_in_words(layers[number], value) for number, (_, value) in nearest.items()]
    index, value = nearest[active]
    voxel = "" if np.isnan(value) else "voxel " + ", ".join(f"{number:z.0f}" for number in index)
    return _APART.join(filter(None, (*values, f"{place} {about.length_unit}".strip(), voxel)))


def _describe_layer(layer: AnyLayer) -> str:
    """Return a line with a layer's modality, shape and voxel size."""
    volume = layer.volume
    spacing = " x ".join(f"{length:.3g}" for length in volume.spacing)
    size = f"{' x '.join(map(str, volume.shape))} voxels of {spacing} {volume.about.length_unit}".strip()
    return _APART.join(filter(None, (volume.about.modality, size)))


def _nearest(layer: AnyLayer, point: Point) -> tuple[NDArray[np.float64], float]:
    index = np.rint(np.linalg.solve(layer.affine, [*point, 1])[:3])
    return index, float(layer.volume.sample(layer.volume.frame_affine(layer.frame)[:3] @ [*index, 1], layer.frame))


def _in_words(layer: AnyLayer, value: float) -> str:
    if np.isnan(value):
        return ""
    if isinstance(layer, LabelLayer) and np.isfinite(value):
        number = round(value)
        name = layer.name_of(number) if number else ""
        return name if name in ("", f"Label {number}") else f"{name} ({number})"
    units = layer.volume.about.units
    return f"{value:.6g} {units}" if units else f"Value {value:.6g}"
