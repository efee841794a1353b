"""Writing pictures to files, which carry no metadata but their DPI."""

import itertools
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO, TextIOBase
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.files import check_not_inputs, written_whole

if TYPE_CHECKING:
    from PIL.Image import Image

_DEEP = (".png", ".tif", ".tiff")
_SUFFIXES = (*_DEEP, ".jpg", ".jpeg", ".webp", ".exr")
_SAME = {".jpeg": ".jpg", ".tiff": ".tif"}
_LONGEST_SIDE = {".webp": 16_383, ".jpg": 65_500, ".jpeg": 65_500}
_SETTINGS: dict[str, dict[str, Any]] = {
    ".jpg": {"format": "jpeg", "quality": 95, "subsampling": 0},
    ".webp": {"format": "webp", "lossless": True, "method": 0, "quality": 25},  # both are efforts, not losses
}
MAX_DPI = 65_535  # of a JPEG
STRIP_ROWS = 32  # compressed at a time; every tile but the last has a multiple of this
Tiles = Iterable[NDArray[Any]]
PixelType = int | Literal["linear"]  # the bits of straight sRGB, or premultiplied floats of linear light


class OpenFile(NamedTuple):
    """A binary file that is open for writing, and a name whose suffix says in which format."""

    stream: IO[bytes]
    name: Path


Target = Path | OpenFile


def target_of(file: str | PathLike[str] | IO[bytes], format: str | None, inputs: Iterable[Path]) -> Target:
    """Return where the `save` of a picture writes. A file object has the `format`, else that of its name, else PNG."""
    suffix = "" if format is None else f".{format.lower().lstrip('.')}"
    if suffix and suffix not in _SUFFIXES:
        raise VolviewError(f"format must be one of {', '.join(each[1:] for each in _SUFFIXES)}, not {format!r}")
    if isinstance(file, str | PathLike):
        path = Path(file)
        if suffix and _SAME.get(suffix, suffix) != _SAME.get(path.suffix.lower(), path.suffix.lower()):
            raise VolviewError(f"cannot write {path} as {format}: a path's suffix says its format")
        check_not_inputs([path], inputs)
        return path
    if isinstance(file, TextIOBase) or not hasattr(file, "write"):
        raise VolviewError("path must be a path, or a file that is open for writing bytes")
    own = Path(str(getattr(file, "name", ""))).suffix.lower()
    return OpenFile(file, Path(f"picture{suffix or (own if own in _SUFFIXES else '.png')}"))


def name_of(target: Target) -> Path:
    """Return the name whose suffix says the target's format."""
    return target.name if isinstance(target, OpenFile) else target


@contextmanager
def _stream_of(target: Target) -> Iterator[IO[bytes]]:
    """Yield a stream that can seek, whose bytes reach the target whole or not at all."""
    if isinstance(target, OpenFile):
        yield (encoded := BytesIO())
        target.stream.write(encoded.getvalue())
    else:
        with written_whole(target) as draft, draft.open("wb") as stream:
            yield stream


def check_output(path: Path, bits: int = 8, size: tuple[int, int] = (1, 1), dpi: float | None = None) -> None:
    """Refuse a name, bit depth, size in pixels or DPI that cannot be written, before a long render."""
    suffix = path.suffix.lower()
    if suffix not in _SUFFIXES:
        raise VolviewError(f"cannot write {path}: its name must end in one of {', '.join(_SUFFIXES)}")
    if bits != 8 and (bits != 16 or suffix not in (*_DEEP, ".exr")):
        raise VolviewError(f"cannot write {path} with {bits} bits: pictures have 8, or as PNG and TIFF 16")
    if max(size) > _LONGEST_SIDE.get(suffix, np.inf):
        raise VolviewError(f"cannot write {path}: that format holds at most {_LONGEST_SIDE[suffix]:,} pixels a side")
    if dpi is not None and not 1 <= dpi <= MAX_DPI:
        raise VolviewError(f"cannot write {path}: DPI must be from 1 to {MAX_DPI:,}, not {dpi:g}")


def png_bytes(rgba: NDArray[Any]) -> bytes:
    """Return straight RGBA pixels `[row, column, 4]` of 8 or 16 bits as the bytes of a PNG file."""
    return b"".join(_png_chunks(_strips([rgba]), rgba.shape, rgba.dtype, None))


def write_picture(
    target: Target, tiles_of: Callable[[PixelType], Tiles], size: tuple[int, int], bits: int, dpi: float | None
) -> None:
    """Write a picture of `size` pixels, asking `tiles_of` for the type of pixel that the file's format holds."""
    check_output(path := name_of(target), bits, size, dpi)
    write_tiles(target, tiles_of("linear" if path.suffix.lower() == ".exr" else bits), size[1], dpi)


def write_image(target: Target, rgba: NDArray[Any], dpi: float | None = None) -> None:
    """Write pixels `[row, column, 4]`: straight RGBA of 8 or 16 bits, or for EXR premultiplied floats."""
    write_tiles(target, [rgba], len(rgba), dpi)


def write_tiles(target: Target, tiles: Tiles, height: int, dpi: float | None = None) -> None:
    """Write a picture `height` pixels tall from tiles of its full width, top first.

    The pixels are as for `write_image`. For PNG and TIFF, only one tile is in memory at a time.
    """
    strips, path = _strips(tiles), name_of(target)
    first = next(strips)
    shape, suffix = (height, *first.shape[1:]), path.suffix.lower().replace(".jpeg", ".jpg")
    check_output(path, 16 if first.dtype == np.uint16 else 8, (shape[1], height), dpi)
    with _stream_of(target) as stream:
        try:
            _encode(stream, itertools.chain([first], strips), shape, first.dtype, suffix, dpi)
        except (RuntimeError, ValueError) as error:
            raise VolviewError(f"cannot write {path}: {' '.join(str(error).split())}") from error


def over_white(rgba: NDArray[np.uint8]) -> "Image":
    """Return the pixels composited over white as an RGB image, for the formats that have no alpha."""
    from PIL import Image

    image = Image.fromarray(rgba)
    if not is_opaque(rgba):
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    return image.convert("RGB")


def is_opaque(rgba: NDArray[np.uint8]) -> bool:
    """Return whether every pixel has full alpha."""
    return bool(rgba[..., 3].min() == 255)


def _strips(tiles: Tiles) -> Iterator[NDArray[Any]]:
    for tile in tiles:
        for top in range(0, len(tile), STRIP_ROWS):
            yield np.ascontiguousarray(tile[top : top + STRIP_ROWS])


def _encode(
    stream: IO[bytes], strips: Tiles, shape: tuple[int, ...], dtype: np.dtype[Any], suffix: str, dpi: float | None
) -> None:
    if suffix == ".png":
        stream.writelines(_png_chunks(strips, shape, dtype, dpi))
    elif suffix in (".tif", ".tiff"):
        import tifffile
        from isal import isal_zlib

        tifffile.imwrite(
            stream,
            (isal_zlib.compress(strip.data.cast("B")) for strip in strips),
            shape=shape,
            dtype=dtype,
            rowsperstrip=STRIP_ROWS,
            photometric="rgb",
            extrasamples=["unassalpha"],
            compression="zlib",
            metadata=None,
            resolution=(dpi, dpi) if dpi else None,
            resolutionunit="inch" if dpi else None,
        )
    elif suffix == ".exr":
        import OpenEXR

        header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
        header |= {"xDensity": float(dpi)} if dpi else {}
        OpenEXR.File(header, {"RGBA": _joined(strips, shape, dtype)}).write(stream)
    else:
        from PIL import ExifTags, Image

        image, row = Image.new("RGB" if suffix == ".jpg" else "RGBA", (shape[1], shape[0])), 0
        for strip in strips:
            image.paste(over_white(strip) if suffix == ".jpg" else Image.fromarray(strip), (0, row))
            row += len(strip)
        exif, tags = Image.Exif(), ExifTags.Base  # WebP has no other place for a resolution
        exif.update({tags.XResolution: dpi, tags.YResolution: dpi, tags.ResolutionUnit: 2} if dpi else {})
        resolution: dict[str, Any] = {"dpi": (dpi, dpi), "exif": exif} if dpi else {}
        # Pillow's own writing of a JPEG does not notice a full disk.
        image.save(encoded := BytesIO(), **_SETTINGS[suffix], **resolution)
        stream.write(encoded.getvalue())


def _joined(strips: Tiles, shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    whole = np.empty(shape, dtype)
    for top, strip in zip(range(0, shape[0], STRIP_ROWS), strips, strict=True):
        whole[top : top + STRIP_ROWS] = strip
    return whole


def _png_chunks(strips: Tiles, shape: tuple[int, ...], dtype: np.dtype[Any], dpi: float | None) -> Iterator[bytes]:
    """Yield a PNG file in pieces. The libraries need the whole picture, and none writes 16 bits with a DPI."""
    from isal import isal_zlib

    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", isal_zlib.crc32(kind + data))

    yield b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">IIBBxxx", shape[1], shape[0], 8 * dtype.itemsize, 6))
    if dpi:
        yield chunk(b"pHYs", struct.pack(">IIB", *[round(dpi / 0.0254)] * 2, 1))
    packer, above = isal_zlib.compressobj(2), np.zeros(shape[1] * 4 * dtype.itemsize, np.uint8)
    for strip in strips:
        rows = strip.astype(dtype.newbyteorder(">"), copy=False).view(np.uint8).reshape(len(strip), -1)
        lines = np.full((len(rows), 1 + len(above)), 2, np.uint8)  # filter 2: the difference from the row above
        lines[0, 1:], lines[1:, 1:], above = rows[0] - above, rows[1:] - rows[:-1], rows[-1]
        if packed := packer.compress(lines.data.cast("B")):
            yield chunk(b"IDAT", packed)
    yield chunk(b"IDAT", packer.flush()) + chunk(b"IEND", b"")
