"""DICOM SEG as label volumes. Segments that overlap go into separate volumes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.progress import Progress
from volview.readers.dicom.describe import anonymous
from volview.readers.dicom.geometry import REGULAR, Grid, grid_of
from volview.readers.dicom.pixels import Pixels
from volview.readers.dicom.slices import Slice
from volview.readers.dicom.stacks import places_of, split
from volview.readers.dicom.tags import Tags
from volview.readers.dicom.voxels import read_slices
from volview.volume import About, DenseVoxels, Label, Volume

WHITE = np.array([0.95047, 1.0, 1.08883])  # D65
RGB_FROM_XYZ = np.array([[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]])


@dataclass(frozen=True)
class SegmentLayer:
    slices: list[Slice]
    labels: dict[int, Label]
    grid: Grid
    spans: dict[Slice, slice]  # the layers of the grid that each fills

    def read(self, name: str, progress: Progress) -> Volume:
        first = self.slices[0]
        stored = np.zeros(self.grid.shape[::-1], np.uint8 if max(self.labels, default=0) < 256 else np.uint16)
        for done, (each, pixels) in enumerate(read_slices(self.slices)):
            progress(done / len(self.slices))
            if _type(first) == "LABELMAP":
                stored[self.spans[each]] = pixels
            else:
                np.copyto(stored[self.spans[each]], _number(each), where=_inside(each, pixels))
        notes = (f"{name}: its fractions were cut at one half",) if _type(first) == "FRACTIONAL" else ()
        about = About(name, "labels", "SEG", labels=self.labels, notes=notes)
        return Volume(DenseVoxels(stored.T), self.grid.affine, about)


def layers_of(slices: list[Slice]) -> list[SegmentLayer]:
    """From the frames of one file. All its layers share one grid."""
    first = slices[0]
    if not all(each.placed and each.spacing and np.allclose(each.axes, first.axes, atol=2e-3) for each in slices):
        raise VolviewError("its segments are not on parallel slices with positions, a layout that cannot be placed")
    places = places_of(slices)
    slack = 0.5 * min(first.spacing)
    if any(abs(each.position - place[0].position).max() > slack for place in places for each in place):
        raise VolviewError("its frames are tiles side by side, a layout that cannot be placed")
    grid, spans = _grid(places)
    labels = _labels(first.tags)
    if _type(first) == "LABELMAP":
        return [SegmentLayer(slices, {number: label for number, label in labels.items() if number}, grid, spans)]
    layers = []
    for members in _apart(slices, places):
        numbers = sorted({_number(each) for each in members})
        named = {number: labels.get(number, Label(f"segment {number}")) for number in numbers}
        layers.append(SegmentLayer(members, named, grid, spans))
    return layers


def _type(each: Slice) -> str:
    return each.tags.text("SegmentationType")


def _number(each: Slice) -> int:
    return int(each.tags.number("ReferencedSegmentNumber", 1))


def _inside(each: Slice, pixels: Pixels) -> NDArray[np.bool_]:
    return pixels > (each.tags.number("MaximumFractionalValue", 255) / 2 if _type(each) == "FRACTIONAL" else 0)


def _grid(places: list[list[Slice]]) -> tuple[Grid, dict[Slice, slice]]:
    """Empty frames are left out of the file, so a gap is empty, and the stated spacing counts for more than it."""
    planes = [place[0] for place in places]
    gaps = np.diff([each.position @ planes[0].normal for each in planes])
    stated = (planes[0].thickness, *([gaps.min()] if gaps.size else []))
    step = next((s for s in stated if s > 0 and np.allclose(gaps / s, np.rint(gaps / s).clip(1), atol=REGULAR)), None)
    reach = 0.5 if step or not gaps.size else 0.5 * max(planes[0].thickness, float(np.median(gaps))) / gaps.min()
    grid = grid_of(planes, step or (float(gaps.min()) if gaps.size else None))
    # On uneven slices, each layer takes the nearest frame within reach.
    middles = (grid.heights[1:] + grid.heights[:-1]) / 2
    lows = np.ceil(np.maximum(grid.heights - reach, [0, *middles])).astype(int)
    highs = np.ceil(np.minimum(grid.heights + reach, [*middles, np.inf])).astype(int)
    return grid, {
        each: slice(low, high) for place, low, high in zip(places, lows, highs, strict=True) for each in place
    }


def _apart(slices: list[Slice], places: list[list[Slice]]) -> list[list[Slice]]:
    """Each segment joins the first layer in which it touches no other."""
    clashes: set[tuple[int, int]] = set()
    if slices[0].tags.text("SegmentsOverlap") != "NO":
        shared = {each: n for n, place in enumerate(places) for each in place if len(place) > 1}
        masks: dict[int, list[tuple[int, int]]] = {}
        for each, pixels in read_slices(list(shared)):
            mask = int.from_bytes(np.packbits(_inside(each, pixels)).tobytes())
            others = masks.setdefault(shared[each], [])
            clashes.update((_number(each), number) for number, other in others if mask & other)
            others.append((_number(each), mask))
    layers: list[dict[int, list[Slice]]] = []
    for segment in split(sorted(slices, key=_number), _number):
        number = _number(segment[0])
        free = (layer for layer in layers if not any({(number, n), (n, number)} & clashes for n in layer))
        if not (layer := next(free, {})):
            layers.append(layer)
        layer[number] = segment
    return [[each for segment in layer.values() for each in segment] for layer in layers]


def _labels(tags: Tags) -> dict[int, Label]:
    labels = {}
    for segment in map(Tags, tags.datasets("SegmentSequence")):
        number, lab = int(segment.number("SegmentNumber")), segment.numbers("RecommendedDisplayCIELabValue")
        name = anonymous(segment.prose("SegmentLabel"), tags) or f"segment {number}"
        labels[number] = Label(name, _srgb(lab) if len(lab) == 3 else None)
    return labels


def _srgb(scaled_lab: tuple[float, ...]) -> tuple[float, float, float]:
    lightness, a, b = np.array(scaled_lab) / 65535 * (100, 255, 255) - (0, 128, 128)
    root = (lightness + 16) / 116 + np.array([a / 500, 0, -b / 200])
    xyz = WHITE * np.where(root > 6 / 29, root**3, 3 * (6 / 29) ** 2 * (root - 4 / 29))
    linear = np.clip(RGB_FROM_XYZ @ xyz, 0, 1)
    red, green, blue = np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear).tolist()
    return red, green, blue
