"""The stored values of a file's frames, in every common transfer syntax."""

import struct
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import Any

import numpy as np
import pydicom
from numpy.typing import NDArray
from pydicom import uid
from pydicom.encaps import generate_frames
from pydicom.pixels.processing import apply_color_lut, apply_modality_lut, convert_color_space

from volview.errors import VolviewError
from volview.readers.dicom.image import Image

Pixels = NDArray[Any]  # [row, column], or [row, column, 3] in uint8 sRGB


def frame_readers(image: Image, wanted: Collection[int]) -> Iterator[tuple[int, Callable[[], Pixels]]]:
    """For each wanted frame, a call that gives its pixels. The calls may run in other threads."""
    if image.encapsulated:
        left = len(wanted)
        with image.path.open("rb") as file:
            file.seek(image.start)
            for frame, encoded in enumerate(generate_frames(file, number_of_frames=image.frames)):
                if frame in wanted:
                    yield frame, partial(_decoded, image, encoded)
                    if not (left := left - 1):
                        return
        raise VolviewError(f"it holds fewer than the {image.frames} frames that its header says")
    deflated = image.syntax == uid.DeflatedExplicitVRLittleEndian
    inflated = pydicom.dcmread(image.path).PixelData if deflated else None
    for frame in wanted:
        yield frame, partial(_native, image, frame, inflated)


def is_plain(image: Image) -> bool:
    """Whether a frame lies in the file as it would in an array."""
    plain = image.syntax in (uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian) and not image.encapsulated
    grey = image.format.photometric.startswith("MONOCHROME") and image.format.samples == 1
    return plain and grey and image.format.bits >= 8 and "ModalityLUTSequence" not in image.tags


def read_plain(image: Image, frame: int, out: Pixels) -> None:
    """Straight into `out`, which spares a copy."""
    with image.path.open("rb") as file:
        file.seek(image.start + frame * out.nbytes)
        if file.readinto(out.data) < out.nbytes:
            raise VolviewError("truncated: its pixels end early")
    out[...] = within_bits(image, out)  # numpy skips an assignment to itself


def dtype_of(image: Image) -> np.dtype[Any]:
    return np.dtype(f"{image.format.kind}{max(image.format.bits // 8, 1)}")


def within_bits(image: Image, values: NDArray[Any]) -> NDArray[Any]:
    """Unused high bits may hold an overlay, and a decoder may leave out the sign."""
    spare = image.format.bits - int(image.tags.number("BitsStored") or image.format.bits)
    return (values << spare) >> spare if spare > 0 and values.dtype.kind != "f" else values


def _native(image: Image, frame: int, inflated: bytes | None) -> Pixels:
    form = image.format
    # Frames of single bits follow each other without padding.
    first, skipped = divmod(frame * form.frame_bits, 8)
    count = (skipped + form.frame_bits + 7) // 8
    big_endian = image.syntax == uid.ExplicitVRBigEndian
    if inflated is None:
        with image.path.open("rb", buffering=0) as file:
            file.seek(image.start + first // 2 * 2)
            inflated, first = file.read(count + 2), first % 2
    if big_endian and image.in_words and form.bits <= 8:
        inflated = np.frombuffer(inflated, np.uint16, len(inflated) // 2).byteswap().tobytes()
    content = np.frombuffer(inflated, np.uint8, count, first)
    if form.bits == 1:
        values = np.unpackbits(content, bitorder="little")[skipped : skipped + form.frame_bits]
    else:
        values = content.view(dtype_of(image).newbyteorder(">" if big_endian else "<"))
    if form.photometric == "YBR_FULL_422":  # two pixels are stored as Y Y Cb Cr
        values = values.reshape(-1, 4)[:, [0, 2, 3, 1, 2, 3]]
    elif form.samples == 3 and image.tags.number("PlanarConfiguration"):
        values = values.reshape(3, -1).T
    return _finished(image, values, luma_chroma=form.photometric.startswith("YBR"))


def _decoded(image: Image, encoded: bytes) -> Pixels:
    import imagecodecs  # only compressed files pay for the import

    form, syntax = image.format, image.syntax
    luma_chroma = form.photometric in ("YBR_FULL", "YBR_FULL_422")
    if syntax == uid.RLELossless:
        values = _run_length(image, encoded, imagecodecs.packbits_decode)
    elif syntax in uid.JPEG2000TransferSyntaxes:
        values = imagecodecs.jpeg2k_decode(encoded)
    elif syntax in uid.JPEGLSTransferSyntaxes:
        values = imagecodecs.jpegls_decode(encoded)
    elif syntax in uid.JPEGTransferSyntaxes:
        # libjpeg paints what is missing grey and carries on.
        if b"\xff\xd9" not in encoded[-64:]:
            raise VolviewError("truncated: its JPEG data ends early")
        # A JFIF marker means YCbCr, though some writers then call it RGB.
        luma_chroma |= syntax == uid.JPEGBaseline8Bit and b"JFIF" in encoded[:16]
        space = None if form.samples == 1 else "YCbCr" if luma_chroma else "RGB"
        values = imagecodecs.jpeg_decode(encoded, colorspace=space, outcolorspace=space)
    else:
        raise VolviewError(f"its pixels are compressed as {syntax.name}, which is not read")
    if values.shape[:2] != (form.rows, form.columns) or values.size != form.rows * form.columns * form.samples:
        raise VolviewError(f"its header says {form.columns} x {form.rows} pixels, and its compressed data differs")
    return _finished(image, values, luma_chroma)


def _run_length(image: Image, encoded: bytes, unpack: Callable[[bytes], Any]) -> NDArray[Any]:
    """A frame has a segment for each byte of each sample, the most significant first."""
    form, dtype = image.format, dtype_of(image)
    count, *starts = struct.unpack_from("<16I", encoded)
    if count != form.samples * dtype.itemsize:
        raise VolviewError(f"its run-length data has {count} segments, which does not fit its header")
    ends = [*starts[1:count], len(encoded)]
    planes = [
        np.frombuffer(unpack(encoded[start:end]), np.uint8, form.rows * form.columns)
        for start, end in zip(starts[:count], ends, strict=True)
    ]
    return np.stack(planes, -1).view(dtype.newbyteorder(">")).reshape(form.rows, form.columns, form.samples)


def _finished(image: Image, values: NDArray[Any], luma_chroma: bool) -> Pixels:
    form = image.format
    shape = (form.rows, form.columns) if form.samples == 1 else (form.rows, form.columns, 3)
    values = within_bits(image, values.astype(dtype_of(image), copy=False)).reshape(shape)
    if form.photometric == "PALETTE COLOR":
        values = apply_color_lut(values, _whole_header(image))[..., :3]
        return np.asarray(values >> 8 * (values.itemsize - 1), np.uint8)
    if form.samples == 3:
        values = (values >> max(int(image.tags.number("BitsStored", 8)) - 8, 0)).astype(np.uint8)
        return convert_color_space(values, "YBR_FULL", "RGB") if luma_chroma else values
    if image.tags.datasets("ModalityLUTSequence"):
        return apply_modality_lut(values, _whole_header(image))
    return values


def _whole_header(image: Image) -> pydicom.Dataset:
    return pydicom.dcmread(image.path, stop_before_pixels=True, force=True)
