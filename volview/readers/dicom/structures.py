"""RT structure sets as volumes of labels (PS3.3 C.8.8.5 and C.8.8.6). Structures that overlap go into separate ones."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pydicom
from numpy.typing import NDArray
from pydicom import uid
from pydicom.dataelem import RawDataElement
from pydicom.filereader import read_partial

from volview.errors import VolviewError
from volview.progress import Progress
from volview.readers.dicom.content import Content
from volview.readers.dicom.contours import LONE_PLANE_MM, Contour, Lattice, Runs, area_vector, lies_across, overlap
from volview.readers.dicom.geometry import RAS_FROM_LPS
from volview.readers.dicom.planes import as_voxels, empty_planes
from volview.readers.dicom.privacy import unless_identifying
from volview.readers.dicom.tags import Tags, UnreadableError, tag
from volview.volume import About, Label, Volume
from volview.volume.about import DamageNote
from volview.volume.budget import fits_beside_others
from volview.volume.levels import scaling

MOST_STRUCTURES = 2000
_CLOSED = ("CLOSED_PLANAR", "CLOSEDPLANAR_XOR")


@dataclass(frozen=True)
class _Structure:
    number: int
    label: Label
    contours: list[Contour]


@dataclass
class StructureLayer:
    """Structures that do not overlap, and so fit in one volume of labels."""

    lattice: Lattice
    labels: dict[int, Label] = field(default_factory=dict)
    runs: dict[int, Runs] = field(default_factory=dict)

    @property
    def shape(self) -> tuple[int, int, int]:
        """The size of its volume in voxels."""
        start, stop = self._box()
        i, j, k = (stop - start).tolist()
        return i, j, k

    def read(self, name: str, notes: list[str], progress: Progress) -> Volume:
        """Return the volume, in which each structure's voxels have its number."""
        (start, stop), (width, height, _) = self._box(), self.lattice.shape
        dtype = np.min_scalar_type(max(self.labels))
        blank = np.zeros(self.shape[1::-1], dtype)
        planes = empty_planes(self.shape[2], blank, fits_beside_others(self.shape, dtype.itemsize))
        for k in range(start[2] + 1, stop[2] - 1):
            progress((k - start[2]) / self.shape[2])
            steps = np.zeros(width * height, np.int64)
            for number, runs in self.runs.items():
                here = (
                    runs[slice(*np.searchsorted(runs[:, 0], [k * steps.size, (k + 1) * steps.size]))] - k * steps.size
                )
                steps[here[:, 0]] += number
                steps[here[:, 1]] -= number
            planes[k - start[2]] = steps.cumsum().reshape(height, width)[start[1] : stop[1], start[0] : stop[0]]
        affine = RAS_FROM_LPS @ self.lattice.affine @ scaling((1, 1, 1), start)
        named = tuple(type(note)(f"{name}: {note}") for note in notes)
        about = About(name, "labels", "RTSTRUCT", labels=dict(sorted(self.labels.items())), notes=named)
        return Volume(as_voxels(planes, affine), affine, about)

    def _box(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        return self.lattice.box_of(np.concatenate([*self.runs.values()]))


def structure_set_at(path: Path) -> Tags | None:
    """Return the attributes of a DICOM file, if it is an RT structure set."""
    with Content(path).open() as file:
        start = read_partial(file, lambda number, *_: number > tag("SOPClassUID"), force=True)
        if Tags(start).text("SOPClassUID") != uid.RTStructureSetStorage:
            return None
        file.seek(0)
        return Tags(pydicom.dcmread(file, force=True))


def layers_of_structures(tags: Tags) -> tuple[list[StructureLayer], list[str]]:
    """Return the layers of a structure set, those of the largest structures first, and notes on what is left out."""
    structures, unfilled = _structures(tags)
    layers: list[StructureLayer] = []
    notes: list[str] = []
    for normal, parallel in _by_orientation(structures):
        lattice = Lattice.around([contour for each in parallel for contour in each.contours], normal)
        own: list[StructureLayer] = []
        if len(lattice.heights) == 1:
            notes.append(f"contours that lie in one plane alone are taken to be {LONE_PLANE_MM:g} mm thick")
        filled = [(each, lattice.runs(each.contours)) for each in parallel]
        for structure, runs in sorted(filled, key=lambda pair: -np.diff(pair[1]).sum()):
            if not len(runs):
                unfilled.append(structure.label.name)
                continue
            layer = next((each for each in own if not any(overlap(runs, other) for other in each.runs.values())), None)
            if layer is None:
                own.append(layer := StructureLayer(lattice))
            layer.labels[structure.number], layer.runs[structure.number] = structure.label, runs
        layers += own
    if not layers:
        raise VolviewError("none of its structures has a closed contour")
    if unfilled:
        notes.append(f"points and open lines are left out: {', '.join(unfilled[:8])}{', ...' * (len(unfilled) > 8)}")
    if "RTROIObservationsSequence" not in tags:  # which must follow the contours
        notes.append(DamageNote("its file ends after or within the contours, so some may be missing"))
    return layers, notes


def _structures(tags: Tags) -> tuple[list[_Structure], list[str]]:
    """Return the structures that have closed contours, and the names of those that have points or open ones."""
    rois, items = ([*map(Tags, tags.datasets(key))] for key in ("StructureSetROISequence", "ROIContourSequence"))
    if len(items) > MOST_STRUCTURES:
        raise VolviewError(f"it has {len(items):,} structures, and the limit is {MOST_STRUCTURES:,}")
    names = {roi.number("ROINumber"): unless_identifying(roi.decoded_text("ROIName"), tags) for roi in rois}
    numbers = [int(item.number("ReferencedROINumber")) for item in items]
    # A label cannot be 0, which is the background, so a set that counts from there is counted anew.
    are_usable = len({*numbers}) == len(numbers) and all(0 < number < 2**16 for number in numbers)
    structures, unfilled = [], []
    for place, (number, item) in enumerate(zip(numbers, items, strict=True), 1):
        name, color = names.get(number) or f"structure {number}", item.lenient_numbers("ROIDisplayColor")
        red, green, blue = np.clip(np.divide(color, 255), 0, 1).tolist() if len(color) == 3 else [np.nan] * 3
        contours = item.datasets("ContourSequence")
        closed = [_corners(each) for each in contours if Tags(each).text("ContourGeometricType") in _CLOSED]
        # A contour that is repeated would be a hole in itself.
        distinct = {each.tobytes(): each for each in closed if len(each) > 2 and area_vector(each).any()}
        if distinct:
            label = Label(name, (red, green, blue))
            structures.append(_Structure(number if are_usable else place, label, [*distinct.values()]))
        if len(closed) < len(contours):
            unfilled.append(name)
    return structures, unfilled


def _corners(contour: pydicom.Dataset) -> Contour:
    tags, element = Tags(contour), contour.get_item(tag("ContourData"))
    text = element.value if isinstance(element, RawDataElement) else None
    try:  # pydicom would make an object of each number, and there are millions
        numbers = np.array((text or b"").rstrip(b"\0").split(b"\\"), float)
    except ValueError:
        numbers = np.array(tags.numbers("ContourData"))
    count = tags.number("NumberOfContourPoints", len(numbers) // 3)
    if len(numbers) != 3 * count or not (abs(numbers) < 1e6).all():
        raise UnreadableError("ContourData", f"it should hold {count:.0f} points, as three numbers each")
    return numbers.reshape(-1, 3)


def _by_orientation(structures: list[_Structure]) -> list[tuple[NDArray[np.float64], list[_Structure]]]:
    """Return the normals of the contours' planes, each with the structures that were drawn in such planes."""
    groups: list[tuple[NDArray[np.float64], list[_Structure]]] = []
    widest = [(max(map(area_vector, each.contours), key=np.linalg.norm), each) for each in structures]
    # The largest contour gives its normal best.
    for area, structure in sorted(widest, key=lambda pair: -np.linalg.norm(pair[0])):
        group = next((each for each in groups if lies_across(structure.contours, each[0])), None)
        if group is None:
            groups.append(group := (area / np.linalg.norm(area), []))
            if not lies_across(structure.contours, group[0]):
                raise VolviewError(f"the contours of {structure.label.name!r} do not lie in parallel planes")
        group[1].append(structure)
    return groups
