"""Reading the headers of many files, and keeping account of those that cannot be used."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from volview.progress import Progress
from volview.readers.dicom.image import DamagedError, Image, read_image
from volview.readers.dicom.privacy import unless_identifying
from volview.readers.dicom.slices import Slice, slices_of
from volview.readers.dicom.structures import structure_set_at
from volview.readers.dicom.tags import Tags, UnreadableError
from volview.readers.errors import FileError, blaming
from volview.volume.about import DamageNote

MOST_NAMED = 5  # damaged files


@dataclass(frozen=True, eq=False)
class Damage:
    """A file that cannot be used, and why."""

    path: Path
    tags: Tags  # as many as are left
    error: FileError

    @property
    def series(self) -> str:
        """The file's SeriesInstanceUID, which is empty if too little is left to tell."""
        return self.tags.text("SeriesInstanceUID")


@dataclass
class Headers:
    """What was read from a set of files: the slices of each image, and the files that cannot be used."""

    slices: dict[Image, list[Slice]] = field(default_factory=dict)  # none for an image that is `unreadable`
    unreadable: dict[Image, UnreadableError] = field(default_factory=dict)  # whose geometry makes no sense
    structure_sets: dict[Path, Tags] = field(default_factory=dict)
    damage: list[Damage] = field(default_factory=list)

    def add(self, image: Image) -> None:
        """Add an image with its slices."""
        try:
            self.slices[image] = slices_of(image)
        except UnreadableError as error:
            self.slices[image], self.unreadable[image] = [], error


def read_headers(paths: list[Path], progress: Progress, only: str | None = None) -> Headers:
    """Read the files' headers, and keep all series or `only` the one with that UID."""
    found = Headers()
    for done, path in enumerate(paths):
        progress(done / len(paths))
        image = None
        try:
            with blaming(path):
                image = read_image(path)
                if image and only in (None, image.tags.text("SeriesInstanceUID")):
                    found.add(image)
                elif not image and only is None and (tags := structure_set_at(path)):
                    found.structure_sets[path] = tags
        except FileError as error:
            left = error.__cause__.tags if isinstance(error.__cause__, DamagedError) else Tags()
            damage = Damage(path, image.tags if image else left, error)
            if only is None or damage.series in ("", only):
                found.damage.append(damage)
    return found


def damage_notes(damage: list[Damage], patients: Iterable[Tags]) -> list[str]:
    """Return a note for each damaged file, without any text that identifies one of the `patients`.

    Some scanners name files after the patient, and a library's error may quote a value.
    """
    notes, patients = list[str](), list(patients)
    for each in damage[:MOST_NAMED]:
        name, cause = each.path.name, str(each.error).removeprefix(f"{each.path}: ").replace(each.path.name, "it")
        for patient in (each.tags, *patients):
            name = unless_identifying(name, patient)
            cause = unless_identifying(cause, patient)
        notes.append(DamageNote(f"left out {name or 'a file named after the patient'}: {cause or 'it is damaged'}"))
    if len(damage) > MOST_NAMED:
        notes.append(DamageNote(f"left out {len(damage) - MOST_NAMED} more damaged files"))
    return notes
