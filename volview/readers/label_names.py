"""The names of a NIfTI file's labels: from a BIDS table beside or above it, or from an extension of its header."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from volview.errors import VolviewError
from volview.files import found_at, read_text
from volview.progress import Progress
from volview.readers.formats import stem
from volview.readers.source import Source
from volview.spreadsheets import find_table
from volview.volume import Label, Volume
from volview.volume.statistics import could_be_labels

MAX_BYTES = 2**24
CARET_CODE, UNKNOWN_CODE = 30, 0  # of extensions. TotalSegmentator writes Caret's XML under the second.
_COLUMNS = {"index": "index", "name": "name", "color": "color", "colour": "color"}
_NOT_GIVEN = ("", "n/a")


def bids_labels(text: str) -> dict[int, Label] | None:
    """Return the labels but 0 of a BIDS table, or None if the text lacks the columns `index` and `name`."""
    if not (table := find_table(text, _COLUMNS, ("index", "name"))):
        return None
    labels: dict[int, Label] = {}
    for line, cells in table.rows:
        with found_at(f"line {line}"):
            row = table.named(cells)
            if not (number := re.fullmatch(r"([-+]?[0-9]{1,20})([.,]00?)?", row["index"])):
                raise VolviewError(f"the index {row['index'][:40]!r} is not a whole number")
            label = Label("" if row["name"] in _NOT_GIVEN else row["name"], _color(row.get("color", "")))
            if labels.setdefault(int(number[1]), label) != label:
                raise VolviewError(f"label {number[1]} is given twice")
    labels.pop(0, None)
    return labels


def _color(text: str) -> tuple[float, float, float] | None:
    if text.lower() in _NOT_GIVEN:
        return None
    if not (digits := re.fullmatch(r"#?([0-9a-fA-F]{6})([0-9a-fA-F]{2})?", text)):
        raise VolviewError(f"the colour {text[:40]!r} is not of the form #rrggbb")
    red, green, blue = (each / 255 for each in bytes.fromhex(digits[1]))
    return red, green, blue


def sidecar_of(path: Path) -> Path | None:
    """Return the table that names a volume's labels: its namesake, or one that it inherits as in BIDS.

    A table is inherited if its name has the volume's suffix, such as `dseg`, and no entity that the volume's lacks. The
    nearest applies, and of those the one with the most entities.
    """
    if (own := path.with_name(f"{stem(path)}.tsv")).is_file():
        return own
    *entities, kind = stem(path).split("_")
    for folder in _up_to_the_dataset(path.parent) if kind == "dseg" else ():
        tables = {each: each.stem.split("_") for each in sorted(folder.glob("*dseg.tsv"))}
        if fitting := [each for each, parts in tables.items() if {*parts} <= {*entities, kind}]:
            return max(fitting, key=lambda each: len(tables[each]))
    return None


def _up_to_the_dataset(folder: Path) -> Iterator[Path]:
    """Yield a folder, and if it is within a BIDS dataset, those above it up to the dataset's own."""
    folders = [folder, *folder.parents][:5]  # a datatype, a session, a subject, and a cohort or a template
    top = next((n for n, each in enumerate(folders) if (each / "dataset_description.json").is_file()), 0)
    yield from folders[: top + 1]


def labels_in_sidecar(table: Path) -> dict[int, Label]:
    """Return the labels of a table beside a volume. There are none if it is a table of something else."""
    if table.stat().st_size > MAX_BYTES:
        return {}
    labels = bids_labels(read_text(table))
    if labels is None and table.stem.endswith("dseg"):
        raise VolviewError("it needs the columns index and name")
    return labels or {}


def labels_in_extension(code: int, content: bytes) -> dict[int, Label]:
    """Return the labels of the first table in an extension that Connectome Workbench or TotalSegmentator wrote.

    The colours of the latter are left out, as they only repeat a dozen.
    """
    if not (table := re.search(rb"<LabelTable>.*?</LabelTable>", content, re.DOTALL)):
        return {}
    labels = {}
    try:
        for each in ElementTree.fromstring(table[0]).iter("Label"):
            red, green, blue = (min(max(float(each.get(name, "nan")), 0), 1) for name in ("Red", "Green", "Blue"))
            labels[int(each.attrib["Key"])] = Label(each.text or "", (red, green, blue) if code == CARET_CODE else None)
    except (ElementTree.ParseError, KeyError, ValueError):
        raise VolviewError("its table of labels is damaged") from None
    labels.pop(0, None)
    return labels


def as_labels_if_they_can_be(source: Source) -> Source:
    """Return a source whose name suggests labels, set to be read as labels if its values agree.

    A name such as `brain_mask` is only a hint, as `t1_no_mask` holds a scan.
    """

    def read(progress: Progress) -> Volume:
        volume = source.read(progress)
        return volume.restated(replace(volume.about, kind="labels")) if could_be_labels(volume) else volume

    return replace(source, read=read)
