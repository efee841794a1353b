"""Where slices go: through an overlay's clusters, or where two segmentations disagree."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.fitting.thresholds import clear_span
from volview.measuring.agreement import paired_labels
from volview.measuring.grids import Floats, Grid, Index
from volview.progress import unwatched
from volview.scene.label_layer import LabelLayer
from volview.scene.scene import Scene
from volview.volume.statistics import statistics_of

MOST_POINTS = 50_000  # from one piece of a grid
Marks = tuple[Floats, Floats]  # world points `[n, 3]`, and how much each matters


def marks_of(scene: Scene) -> Marks:
    """Return what slices should show, which may be nothing.

    That is where outlined segmentations differ, or else the topmost overlay's labels or what its threshold leaves.
    """
    overlays = [layer for layer in scene.layers[1:] if layer.visible]
    outlines = [each for each in scene.layers if isinstance(each, LabelLayer) and each.visible and not each.opacity]
    if len(outlines) > 1 and len((marks := _disagreement(outlines))[1]):
        return marks
    for layer in overlays[::-1]:
        if isinstance(layer, LabelLayer):
            grid, shown = Grid(layer), shown_labels(layer)
            boxes = grid.pieces(*grid.box_of(grid), unwatched)
            marks = _gathered((grid, box[0], np.isin(grid.labels(*box), shown)) for box in boxes)
        elif clear := clear_span(layer):
            data = statistics_of(layer.volume, layer.frame)
            shows = (data.values <= clear[0]) | (data.values >= clear[1])
            marks = Grid(layer).points(data.indices[shows]), abs(data.values[shows])
        else:
            continue
        if marks[1].any():
            return marks
    return _gathered([])


def shown_labels(layer: LabelLayer, *, of_all_frames: bool = False) -> list[int]:
    """Return the labels of a layer that are neither hidden nor clear."""
    labels = layer.labels(of_all_frames=of_all_frames)
    return list(itertools.compress(labels, layer.rgba(labels)[:, 3]))


def busiest_point(marks: Marks) -> Floats:
    """Return one of some marks that lies in the thick of them, and not on the thin rim of a border that is just off."""
    from scipy.ndimage import gaussian_filter

    points, weights = marks
    low, side = points.min(axis=0), np.ptp(points, axis=0).max() / 63 or 1
    cells, sums = np.rint((points - low) / side).astype(np.intp), np.zeros((64,) * 3)
    np.add.at(sums, tuple(cells.T), weights)
    density = gaussian_filter(sums, 1.5, mode="constant")[tuple(cells.T)]
    best = points[density >= 0.999 * density.max()]
    return np.asarray(best[np.linalg.norm(best - np.median(best, axis=0), axis=1).argmin()])


def spread_over(weights: Floats, count: int) -> list[int]:
    """Return the numbers of up to `count` slices, in rising order, given how much each has to show.

    Each cluster gets its fullest slice first. The others go where there is much to show, far from those chosen.
    """
    from scipy.ndimage import gaussian_filter1d, label

    clusters, found = label(weights > 0)
    scores = np.where(weights > 0, gaussian_filter1d(weights / weights.max(), 1, mode="constant"), 0)
    peaks = [int(np.where(clusters == number, scores, 0).argmax()) for number in range(1, found + 1)]
    reach, numbers = max(np.count_nonzero(weights) / count, 1), np.arange(len(weights))
    chosen: list[int] = []
    for peak in sorted(peaks, key=lambda each: -scores[each]):
        if len(chosen) < count and all(abs(peak - other) >= reach for other in chosen):
            chosen.append(peak)
    while len(chosen) < min(count, len(weights)):
        apart = abs(numbers[:, None] - chosen).min(axis=1)
        gains = scores**0.25 * np.minimum(apart, 1.5 * reach)
        chosen.append(int(gains.argmax() if gains.any() else np.where(apart, apart, np.inf).argmin()))
    return sorted(chosen)


def _disagreement(layers: list[LabelLayer]) -> Marks:
    """Return where the first layer and any other differ in the labels that are shown."""
    shown = sorted({label for layer in layers for label in shown_labels(layer)})
    pieces = (piece for layer in layers[1:] for piece in paired_labels(Grid(layers[0]), Grid(layer)))

    def where_shown(one: NDArray[Any], other: NDArray[Any]) -> NDArray[np.bool]:
        differs = np.asarray(one != other)
        differs[differs] = np.isin(one[differs], shown) | np.isin(other[differs], shown)
        return differs

    return _gathered((grid, start, where_shown(one, other)) for grid, start, one, other in pieces)


def _gathered(pieces: Iterable[tuple[Grid, Index, NDArray[np.bool]]]) -> Marks:
    """Return some of the chosen voxels of boxes `[k, j, i]`, each weighed by the volume that it stands for."""
    points, weights = [np.empty((0, 3))], [np.empty(0)]
    for grid, start, chosen in pieces:
        places = np.flatnonzero(chosen)
        stride = len(places) // MOST_POINTS + 1
        indices = np.column_stack(np.unravel_index(places[::stride], chosen.shape)[::-1])
        points.append(grid.points(start + indices))
        weights.append(np.full(len(indices), stride * grid.voxel_volume))
    return np.concatenate(points), np.concatenate(weights)
