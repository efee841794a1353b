"""Voxel sizes and channels, which each family of TIFF writers keeps in its own place."""

import re
from contextlib import suppress
from itertools import zip_longest
from typing import Any
from xml.etree import ElementTree

import numpy as np

from volview.choices import CHANNEL_COLORS
from volview.readers.channels import StatedChannel, colormap_from, display_range
from volview.readers.placement import MILLIMETRES, even_times, millimetres

Spacing = list[float | None]  # along x, y and z, in millimetres
CENTIMETRES = 3  # a ResolutionUnit; inches, the default, are a size to print at and say nothing of the specimen
ALPHAS = {1, 2}  # the ExtraSamples that are opacities
_IMAGEJ_COLORS = (
    "#ff0000",
    "#00ff00",
    "#0000ff",
    *map(CHANNEL_COLORS.__getitem__, ("white", "cyan", "magenta", "yellow")),
)


def spacing_of(tiff: Any, number: int, series: Any) -> Spacing:
    """Return the voxel size of the file's image with this number."""
    if series.kind == "ome":
        pixels = _ome_pixels(tiff, number)
        return [_length(pixels.get(f"PhysicalSize{a}"), pixels.get(f"PhysicalSize{a}Unit", "um")) for a in "XYZ"]
    if tiff.is_lsm:
        return [tiff.lsm_metadata[f"VoxelSize{axis}"] * MILLIMETRES["m"] for axis in "XYZ"]
    page = series.keyframe
    pixel = [1 / each if each else None for each in page.resolution] if "XResolution" in page.tags else [None, None]
    stated = tiff.imagej_metadata or (series.kind == "shaped" and tiff.shaped_metadata[number]) or {}
    if "unit" in stated and (stated["unit"] != "inch" or "spacing" in stated):
        units = [_unescaped(str(stated.get(key, stated["unit"]))) for key in ("unit", "yunit", "zunit")]
        if page.resolutionunit == CENTIMETRES and units[0] == "um":  # ImageJ then takes the pixels to be in cm
            units[:2] = "cm", "cm"
        # ImageJ leaves out a spacing of 1.
        depth = stated.get("spacing", 1 if "slices" in stated else None)
        return list(map(_length, [*pixel, depth], units))
    return [_length(size, "cm") for size in pixel] if page.resolutionunit == CENTIMETRES else []


def times_of(tiff: Any, number: int, series: Any) -> tuple[float, ...]:
    """Return `About.times` for the file's image with this number."""
    if series.kind == "ome":
        pixels = _ome_pixels(tiff, number)
        return even_times(pixels.get("TimeIncrement"), pixels.get("TimeIncrementUnit", "s"))
    stated = tiff.imagej_metadata or {}
    return even_times(stated.get("finterval"), _unescaped(str(stated.get("tunit", "s"))))


def channels_of(tiff: Any, number: int, series: Any) -> list[StatedChannel] | None:
    """Return what is said of each channel of the file's image with this number, or None if it is grey with alpha."""
    if series.kind != "ome" and ALPHAS & {*series.keyframe.extrasamples}:
        return None
    if series.kind == "ome":
        return [_ome_channel(each.attrib) for each in _ome_pixels(tiff, number).findall("{*}Channel")]
    if tiff.is_lsm:
        colors = (tiff.lsm_metadata.get("ChannelColors") or {}).get("Colors", ())
        return [StatedChannel(colormap=colormap_from(color[:3])) for color in colors]
    return _imagej_channels(tiff.imagej_metadata, series.keyframe.colormap) if tiff.is_imagej else []


def _ome_pixels(tiff: Any, number: int) -> ElementTree.Element:
    return ElementTree.fromstring(tiff.ome_metadata).findall("{*}Image/{*}Pixels")[number]


def _ome_channel(stated: dict[str, str]) -> StatedChannel:
    colormap, wavelength = "", 0.0
    with suppress(KeyError, ValueError):  # RGBA, as a signed integer
        colormap = colormap_from([*(int(stated["Color"]) % 2**32).to_bytes(4)[:3]])
    with suppress(ValueError):
        length = _length(stated.get("EmissionWavelength"), stated.get("EmissionWavelengthUnit", "nm"))
        wavelength = (length or 0) / MILLIMETRES["nm"]
    method = " ".join(stated.get(key, "") for key in ("Fluor", "IlluminationType", "ContrastMethod"))
    return StatedChannel(stated.get("Name", ""), colormap, wavelength=wavelength, method=method)


def _imagej_channels(stated: dict[str, Any], palette: Any) -> list[StatedChannel]:
    """Return the channels of a composite, or the one of a plain stack, whose table is the TIFF's palette."""
    if "LUTs" in stated:
        colors = [colormap_from(table.T) for table in np.reshape(stated["LUTs"], (-1, 3, 256))]
    elif stated.get("mode") in ("composite", "color"):
        colors = [*_IMAGEJ_COLORS]
    else:
        colors = [colormap_from(palette.T >> 8)] if palette is not None else []
    ends = stated.get("Ranges") or [stated.get("min"), stated.get("max")]
    if "cf" in stated or not all(isinstance(end, int | float) for end in ends):  # they are not calibrated
        ends = []
    windows = map(display_range, ends[::2], ends[1::2])
    return [StatedChannel(colormap=color or "", window=window) for color, window in zip_longest(colors, windows)]


def _length(size: float | str | None, unit: str) -> float | None:
    scale = millimetres(unit)
    return abs(float(size)) * scale if size and scale else None


def _unescaped(text: str) -> str:
    r"""Decode escaped characters: ImageJ writes µm as \u00B5m."""
    return re.sub(r"\\u([0-9A-Fa-f]{4})", lambda match: chr(int(match[1], 16)), text)
