"""Pictures as files."""

from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.files import written_whole

_DEEP = (".png", ".tif", ".tiff")
_SUFFIXES = (*_DEEP, ".jpg", ".jpeg", ".webp", ".exr")
_LONGEST_SIDE = {".webp": 16_383, ".jpg": 65_500, ".jpeg": 65_500}
_SETTINGS: dict[str, dict[str, Any]] = {
    ".png": {"format": "png", "compress_level": 1},  # level 6 takes five times as long
    ".jpg": {"format": "jpeg", "quality": 95, "subsampling": 0},
    ".webp": {"format": "webp", "lossless": True, "method": 0},
}


def check_output(path: Path, bits: int = 8, size: tuple[int, int] = (1, 1)) -> None:
    """Refuse a name that cannot be written, before a long render."""
    suffix = path.suffix.lower()
    if suffix not in _SUFFIXES:
        raise VolviewError(f"cannot write {path}: its name must end in one of {', '.join(_SUFFIXES)}")
    if bits != 8 and (bits != 16 or suffix not in (*_DEEP, ".exr")):
        raise VolviewError(f"cannot write {path} with {bits} bits: pictures have 8, or as PNG and TIFF 16")
    if max(size) > _LONGEST_SIDE.get(suffix, np.inf):
        raise VolviewError(f"cannot write {path}: that format holds at most {_LONGEST_SIDE[suffix]:,} pixels a side")


def png_bytes(rgba: NDArray[Any]) -> bytes:
    import imagecodecs

    return bytes(imagecodecs.png_encode(rgba, level=1))


def write_image(path: Path, rgba: NDArray[Any], dpi: float | None = None) -> None:
    """Straight RGBA of 8 or 16 bits, or for EXR premultiplied floats."""
    check_output(path, 16 if rgba.dtype == np.uint16 else 8, (rgba.shape[1], rgba.shape[0]))
    with written_whole(path) as draft:
        try:
            _encode(draft, np.ascontiguousarray(rgba), path.suffix.lower().replace(".jpeg", ".jpg"))
        except (RuntimeError, ValueError) as error:
            raise VolviewError(f"cannot write {path}: {' '.join(str(error).split())}") from error


def _encode(path: Path, rgba: NDArray[Any], suffix: str) -> None:
    if suffix == ".exr":
        import OpenEXR

        header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
        # Through Python's file, so that a full disk is an OSError.
        with path.open("wb") as stream:
            OpenEXR.File(header, {"RGBA": rgba}).write(stream)
    elif suffix in (".tif", ".tiff"):
        import tifffile

        tifffile.imwrite(path, rgba, photometric="rgb", extrasamples=["unassalpha"], compression="zlib", metadata=None)
    elif rgba.dtype == np.uint16:
        path.write_bytes(png_bytes(rgba))
    else:
        from PIL import Image

        image = Image.fromarray(rgba)
        if suffix == ".jpg":  # which has no alpha
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
        # Pillow's own writing of a JPEG does not notice a full disk.
        image.save(encoded := BytesIO(), **_SETTINGS[suffix])
        path.write_bytes(encoded.getbuffer())
