"""Pictures as files."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.files import written_whole

_DEEP = (".png", ".tif", ".tiff")
_SUFFIXES = (*_DEEP, ".jpg", ".jpeg", ".webp", ".exr")
_SETTINGS: dict[str, dict[str, Any]] = {
    ".png": {"compress_level": 1},  # level 6 takes five times as long
    ".jpg": {"quality": 95, "subsampling": 0},
    ".webp": {"lossless": True, "method": 0},
}


def check_output(path: Path, bits: int = 8) -> None:
    """Refuse a name that cannot be written, before a long render."""
    suffix = path.suffix.lower()
    if suffix not in _SUFFIXES:
        raise VolviewError(f"cannot write {path}: its name must end in one of {', '.join(_SUFFIXES)}")
    if bits != 8 and (bits != 16 or suffix not in (*_DEEP, ".exr")):
        raise VolviewError(f"cannot write {path} with {bits} bits: pictures have 8, or as PNG and TIFF 16")


def png_bytes(rgba: NDArray[Any]) -> bytes:
    import imagecodecs

    return bytes(imagecodecs.png_encode(rgba, level=1))


def write_image(path: Path, rgba: NDArray[Any]) -> None:
    suffix = path.suffix.lower().replace(".jpeg", ".jpg")
    with written_whole(path) as draft:
        if suffix == ".exr":
            import OpenEXR

            OpenEXR.File({"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}, {"RGBA": rgba}).write(
                str(draft)
            )
        elif suffix in (".tif", ".tiff"):
            import tifffile

            tifffile.imwrite(
                draft, rgba, photometric="rgb", extrasamples=["unassalpha"], compression="zlib", metadata=None
            )
        elif rgba.dtype == np.uint16:
            import imagecodecs

            draft.write_bytes(imagecodecs.png_encode(rgba, level=1))
        else:
            from PIL import Image

            image = Image.fromarray(rgba)
            if suffix == ".jpg":  # which has no alpha
                image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
            image.save(draft, **_SETTINGS[suffix])
