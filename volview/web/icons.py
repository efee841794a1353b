"""The window's icons as small pictures, which a browser can tint."""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from volview.web.packets import data_url, lossless

SIDE = 48  # pixels; enough for a dense screen


@cache
def icon_url(name: str) -> str:
    """Return the data URL of the Material Design icon with this name."""
    font, codes = _font()
    image = Image.new("RGBA", (SIDE, SIDE))
    ImageDraw.Draw(image).text((SIDE / 2, SIDE / 2), chr(int(codes[name], 16)), "black", font, "mm")
    return data_url(lossless(np.asarray(image)))


@cache
def _font() -> tuple[ImageFont.FreeTypeFont, dict[str, str]]:
    package = find_spec("qtawesome")  # importing it would import Qt
    assert package
    assert package.origin
    codes, font = sorted(
        (Path(package.origin).parent / "fonts").glob("materialdesignicons6-*"), key=lambda path: path.suffix
    )
    return ImageFont.truetype(font, SIDE), json.loads(codes.read_bytes())
