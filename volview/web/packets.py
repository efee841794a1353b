"""What is sent to a browser: JSON, followed by the images that it refers to by their numbers."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic_core import to_json

from volview.interaction.overlay import Primitive, Raster
from volview.interaction.pointer import Pixel

Json = dict[str, Any]


def packet(number: int, header: Mapping[str, object], images: Sequence[bytes] = ()) -> bytes:
    """Return the length of the JSON in four bytes, the JSON, and the images, whose lengths it lists."""
    text = to_json({**header, "number": number, "images": [len(each) for each in images]}, inf_nan_mode="null")
    return b"".join([len(text).to_bytes(4, "little"), text, *images])


def lossless(rgba: NDArray[np.uint8]) -> bytes:
    """Return straight RGBA as a lossless WebP."""
    Image.fromarray(rgba).save(file := BytesIO(), "webp", lossless=True, method=0, quality=0)
    return file.getvalue()


def lossy(rgba: NDArray[np.uint8], quality: int, most_height: int | None = None) -> bytes:
    """Return straight RGBA as a JPEG, or as a WebP if it is not opaque. `quality` runs from 0 to 100."""
    height, width = rgba.shape[:2]
    is_opaque = rgba[..., 3].min() == 255
    image = Image.frombytes("RGBX" if is_opaque else "RGBA", (width, height), rgba.tobytes())
    if most_height and most_height < height:
        image = image.resize((max(round(width * most_height / height), 1), most_height), Image.Resampling.BILINEAR)
    image.save(file := BytesIO(), "jpeg" if is_opaque else "webp", quality=quality, method=0)
    return file.getvalue()


def data_url(image: bytes) -> str:
    """Return the URL that holds an image from `lossless` or `lossy`."""
    return f"data:image/{'webp' if image.startswith(b'RIFF') else 'jpeg'};base64,{base64.b64encode(image).decode()}"


def marks(primitives: Iterable[Primitive]) -> list[Json]:
    """Return primitives as JSON. Each has its class as its "kind", and a pixel is a list of x and y."""
    return [
        {"kind": type(each).__name__, **{name: _plain(value) for name, value in vars(each).items()}}
        | ({"rgba": data_url(lossless(each.rgba))} if isinstance(each, Raster) else {})
        for each in primitives
    ]


def _plain(value: object) -> object:
    if isinstance(value, Pixel):
        return [round(float(value.x), 2), round(float(value.y), 2)]
    if isinstance(value, tuple):
        return [_plain(each) for each in value]
    return value.item() if isinstance(value, np.generic) else value
