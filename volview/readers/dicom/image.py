"""One DICOM file: the attributes that matter, and where its pixels lie."""

import os
from dataclasses import dataclass
from pathlib import Path

from pydicom import uid
from pydicom.filereader import read_partial
from pydicom.tag import BaseTag

from volview.errors import VolviewError
from volview.readers.dicom.skipping import UNDEFINED_LENGTH, skip_items
from volview.readers.dicom.tags import Tags, tag
from volview.volume import check_size

PIXEL_DATA, FLOAT_PIXELS, DOUBLE_PIXELS = 0x7FE00010, 0x7FE00008, 0x7FE00009
SIEMENS_GROUP = [0x00290010, 0x00290011, 0x00290012, 0x00291010, 0x00291110, 0x00291210]
UIH_SLICES_IN_MOSAIC = 0x00651050
GE_IMAGE_TYPE = 0x0043102F  # magnitude, phase, real or imaginary
PHILIPS_SUV_FACTOR = 0x70531000

_KEYWORDS = """
    SOPClassUID SOPInstanceUID SeriesInstanceUID SeriesNumber SeriesDescription Modality ImageType
    PatientName PatientID PatientBirthDate
    InstanceNumber AcquisitionNumber TemporalPositionIdentifier TriggerTime FrameReferenceTime
    EchoTime EchoNumbers ComplexImageComponent
    ImagePositionPatient ImageOrientationPatient PixelSpacing ImagerPixelSpacing SliceThickness SpacingBetweenSlices
    AnatomicalOrientationType GridFrameOffsetVector DetectorInformationSequence FrameIncrementPointer
    Rows Columns NumberOfFrames SamplesPerPixel PlanarConfiguration PhotometricInterpretation
    BitsAllocated BitsStored PixelRepresentation PixelPaddingValue PixelPaddingRangeLimit
    RescaleSlope RescaleIntercept RescaleType DoseGridScaling DoseUnits ModalityLUTSequence WindowCenter WindowWidth
    SharedFunctionalGroupsSequence PerFrameFunctionalGroupsSequence
    SegmentSequence SegmentationType SegmentsOverlap MaximumFractionalValue
    Units SUVType DecayCorrection PatientWeight RadiopharmaceuticalInformationSequence
    SeriesDate SeriesTime AcquisitionDate AcquisitionTime
"""
_WANTED = [
    BaseTag(tag(key))
    for key in (*_KEYWORDS.split(), *SIEMENS_GROUP, UIH_SLICES_IN_MOSAIC, GE_IMAGE_TYPE, PHILIPS_SUV_FACTOR)
]
_WANTED_NUMBERS = frozenset(map(int, _WANTED))


@dataclass(frozen=True)
class PixelFormat:
    rows: int
    columns: int
    samples: int
    bits: int
    kind: str  # numpy's: u, i or f
    photometric: str

    @property
    def frame_bits(self) -> int:
        samples = 2 if self.photometric == "YBR_FULL_422" else self.samples
        return self.rows * self.columns * samples * self.bits


@dataclass(frozen=True, eq=False)
class Image:
    path: Path
    tags: Tags
    syntax: uid.UID
    format: PixelFormat
    frames: int
    start: int  # of the pixel data in the file
    encapsulated: bool
    in_words: bool  # whether even single bytes are stored as 16-bit words


class DamagedError(VolviewError):
    """A file that cannot be used, and its series where enough of it is left to tell."""

    def __init__(self, cause: str, series: str = "") -> None:
        super().__init__(cause)
        self.series = series


def read_image(path: Path) -> Image | None:
    """None for DICOM that is not an image: a directory, a report, a plan."""
    found: list[tuple[int, str | None, int, int]] = []
    with path.open("rb") as file:

        def at_pixels(number: int, vr: str | None, length: int) -> bool:
            if FLOAT_PIXELS <= int(number) <= PIXEL_DATA:
                found.append((int(number), vr, length, file.tell()))
            elif length == UNDEFINED_LENGTH and vr in ("SQ", None) and int(number) not in _WANTED_NUMBERS:
                skip_items(file, is_implicit=vr is None)
            return bool(found)

        dataset = read_partial(file, at_pixels, force=True, specific_tags=_WANTED)  # type: ignore[arg-type]
        size = os.fstat(file.fileno()).st_size
    tags, meta = Tags(dataset), Tags(dataset.file_meta)
    series = tags.text("SeriesInstanceUID")
    if not found:
        kind = uid.UID(meta.text("MediaStorageSOPClassUID") or tags.text("SOPClassUID"))
        cut_short = not series and kind != uid.MediaStorageDirectoryStorage
        if cut_short or "Image Storage" in kind.name or kind == uid.SegmentationStorage:
            raise DamagedError("it ends before its pixels", series)
        return None
    number, vr, length, start = found[0]
    implicit, little_endian = dataset.original_encoding
    default = uid.ImplicitVRLittleEndian if implicit or little_endian else uid.ExplicitVRBigEndian
    syntax = uid.UID(meta.text("TransferSyntaxUID") or default)
    frames = int(tags.number("NumberOfFrames")) or 1
    image = Image(path, tags, syntax, _format(tags, number), frames, start, length == UNDEFINED_LENGTH, vr == "OW")
    try:
        _check(image, length, size)
    except VolviewError as error:
        raise DamagedError(str(error), series) from error
    return image


def _format(tags: Tags, element: int) -> PixelFormat:
    return PixelFormat(
        rows=int(tags.number("Rows")),
        columns=int(tags.number("Columns")),
        samples=int(tags.number("SamplesPerPixel", 1)),
        bits=int(tags.number("BitsAllocated")),
        kind="f" if element != PIXEL_DATA else "i" if tags.number("PixelRepresentation") else "u",
        photometric=tags.text("PhotometricInterpretation"),
    )


def _check(image: Image, length: int, size: int) -> None:
    form = image.format
    check_size((form.columns, form.rows, 1))
    if form.bits not in (1, 8, 16, 32, 64) or form.samples not in (1, 3) or image.frames < 1:
        raise VolviewError(f"it claims {image.frames} frames of {form.samples} samples of {form.bits} bits")
    if image.encapsulated:
        needed, held = 8 * (image.frames + 2), size - image.start  # an item for each frame, a table and an end
    else:
        needed = (form.frame_bits * image.frames + 7) // 8
        held = length if image.syntax == uid.DeflatedExplicitVRLittleEndian else min(length, size - image.start)
    if held < needed:
        raise VolviewError(f"truncated: its header calls for {needed:,} bytes of pixels, and it holds {held:,}")
    if image.encapsulated and not _is_closed(image, size):
        raise VolviewError("truncated: its compressed pixels end early")


def _is_closed(image: Image, size: int) -> bool:
    """Whether the items of compressed data lead to their delimiter."""
    with image.path.open("rb", buffering=0) as file:
        at = image.start
        while at + 4 <= size:
            file.seek(at)
            item = file.read(8)
            if item[:4] != b"\xfe\xff\x00\xe0":
                return item[:4] == b"\xfe\xff\xdd\xe0"
            at += 8 + int.from_bytes(item[4:], "little")
    return at == size  # some writers leave the delimiter out
