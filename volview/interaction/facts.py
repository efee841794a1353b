"""What the viewer needs to know about each layer's voxels, computed once."""

import itertools
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from volview.fitting.windows import window_of
from volview.scene.layer import Layer
from volview.scene.scene import AnyLayer
from volview.volume import Volume
from volview.volume.spans import positive_span
from volview.volume.statistics import AIR_HU, statistics_of
from volview.volume.table_profile import table_mask

Span = tuple[float, float]
SLICE_MODE = "slice"


@dataclass(frozen=True, eq=False)
class Facts:
    """The statistics and geometry of a volume at the frame that was opened, which stay fixed while a sequence plays.

    Attributes:
        window: The window of slices, for a layer that has none of its own.
        logarithmic_window: The same on a logarithmic scale.
        values: The range of the data, which sliders offer.
        is_ct: Whether the values are Hounsfield units.
        has_table: Whether they surely show a CT's table.
        affine: The matrix from voxel indices to the world, before the layer's `transform`.
        shape: The number of voxels along each axis.
    """

    window: Span
    logarithmic_window: Span
    values: Span
    is_ct: bool
    has_table: bool
    affine: NDArray[np.float64]
    shape: tuple[int, int, int]


class FactsCache:
    """The `Facts` of one document's volumes. It does not keep a volume in memory."""

    def __init__(self) -> None:
        self._known: WeakKeyDictionary[Volume, dict[str, Facts]] = WeakKeyDictionary()

    def of(self, layer: AnyLayer) -> Facts:
        """Return a layer's facts. The first call for a volume reads its voxels, so make it on a worker thread."""
        by_kind = self._known.setdefault(layer.volume, {})
        if layer.kind not in by_kind:
            by_kind[layer.kind] = _measure(layer)
        return by_kind[layer.kind]

    def update(self, other: "FactsCache") -> None:
        """Add the facts that another cache holds and this one lacks."""
        for volume, by_kind in other._known.items():
            self._known[volume] = by_kind | self._known.get(volume, {})

    def slice_window(self, layer: Layer) -> Span:
        """Return the window through which slices show a layer."""
        facts = self.of(layer)
        return layer.window or (facts.logarithmic_window if layer.logarithmic else facts.window)

    def affine(self, layer: AnyLayer) -> NDArray[np.float64]:
        """Return the matrix from a layer's voxel indices to the world. Unlike `layer.affine`, this reads no frame."""
        return np.asarray((layer.transform or np.eye(4)) @ self.of(layer).affine)

    def corners(self, *layers: AnyLayer, margin: float = 0) -> NDArray[np.float64]:
        """Return the world corners of each layer's box of voxel centres, widened by `margin` voxels."""

        def of_layer(layer: AnyLayer) -> NDArray[np.float64]:
            ends = [(-margin, size - 1 + margin) for size in self.of(layer).shape]
            return np.asarray(np.array(list(itertools.product(*ends, [1]))) @ self.affine(layer)[:3].T)

        return np.concatenate([of_layer(layer) for layer in layers])


def _measure(layer: AnyLayer) -> Facts:
    volume, frame = layer.volume, layer.frame
    data = statistics_of(volume, frame)
    window = (
        window_of(layer.replace(window=None, logarithmic=False), SLICE_MODE) if isinstance(layer, Layer) else (0, 1)
    )
    values = min(max(data.lowest, AIR_HU) if data.is_ct else data.lowest, window[0]), max(data.highest, window[1])
    has_table, grid = table_mask(volume, frame) is not None, (volume.frame_affine(frame), volume.frame_shape(frame))
    return Facts(window, positive_span(data), values, data.is_ct, has_table, *grid)
