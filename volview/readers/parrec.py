"""Philips' PAR and REC. nibabel parses the header and places the stack."""

import io
import re
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from nibabel import parrec
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.progress import Progress, part_of
from volview.readers.axes import Layout
from volview.readers.formats import beside, header_of, stem
from volview.readers.payload import Part, Payload
from volview.readers.source import Source
from volview.readers.store import ReadPart, Store
from volview.readers.text_header import whole_text
from volview.volume import About
from volview.volume.about import DamageNote
from volview.volume.chunked import Index

Images = NDArray[Any]  # a record for each of the header's lines about a picture
IMAGE_TYPES = {0: "magnitude", 1: "real", 2: "imaginary", 3: "phase"}
_TELL_VOLUMES_APART = ["image_type_mr", "echo number", "scanning sequence"]
_COUNT_FRAMES = (  # from the fastest to the slowest
    "cardiac phase number",
    "gradient orientation number",
    "diffusion b value number",
    "label type",
    "dynamic scan number",
)


def find(path: Path) -> list[Source]:
    """Return a source for each type of image and each echo. Dynamics, heart phases and diffusion are frames."""
    par = header_of(path) or path
    if not (rec := beside(par, [".rec"])):
        raise VolviewError(f"its data file, {stem(par)}.REC, is missing")
    general, images, header = _parsed(par)
    columns, rows, count = map(int, header.get_rec_shape())
    if sorted(images["index in REC file"]) != list(range(count)):
        raise VolviewError("it is truncated or damaged: its lines do not list each picture of the REC file once")
    pictures = Payload([Part(rec)], "raw", header.get_data_dtype(), (count, rows, columns)).store()
    pictures = replace(pictures, files=(par, rec))
    kinds, sources = np.unique(images[_TELL_VOLUMES_APART]), []
    for kind in kinds:
        table, notes = _table(images[images[_TELL_VOLUMES_APART] == kind], header.get_data_shape()[2])
        affine = _placed(header.get_affine(), table[0], (columns, rows))
        words = [IMAGE_TYPES.get(kind[0], f"type {kind[0]}"), f"TE {table['echo_time'][0, 0]:g}", f"sequence {kind[2]}"]
        telling = [word for word, key in zip(words, _TELL_VOLUMES_APART, strict=True) if np.ptp(kinds[key])]
        times = table["dyn_scan_begin_time"][:, 0]
        is_timed = len(times) > 1 and (np.diff(times) > 0).all()
        name = " ".join([_protocol(general), *telling])
        about = About(name, modality="MR", notes=notes, times=tuple(times.tolist()) if is_timed else ())
        store, rescale = _stacked(pictures, table["index in REC file"]).rescaled(
            table["rescale slope"][..., None, None], table["rescale intercept"][..., None, None]
        )
        sources += Layout("TZYX", store, affine, about, rescale).sources()
    return sources


def _parsed(par: Path) -> tuple[dict[str, Any], Images, Any]:
    """Return the general information, the pictures' lines, and nibabel's header of both."""
    text = whole_text(par)
    version = re.search(r"image export tool\s+(V[\d.]+)", text)
    if version and version[1] not in parrec.supported_versions:
        raise VolviewError(f"it is PAR {version[1]}, and volview reads {', '.join(parrec.supported_versions)}")
    with warnings.catch_warnings(action="ignore"):  # `_table` tells of missing slices
        try:
            general, images = parrec.parse_PAR_header(io.StringIO(text))  # type: ignore[no-untyped-call]
        except (parrec.PARRECError, KeyError, ValueError):  # its message may quote the patient's name
            raise VolviewError("it is truncated or damaged: its lines are not those of a PAR header") from None
        if not len(images):
            raise VolviewError("it is truncated: it lists no pictures")
        if np.ptp(images["slice orientation"]) or np.ptp(images["image angulation"], axis=0).max() > 0.1:
            raise VolviewError("its slices are not parallel, as in a survey, so they make no volume")
        return general, images, parrec.PARRECHeader(general, images, True)  # type: ignore[no-untyped-call]


def _table(images: Images, slices: int) -> tuple[Images, tuple[str, ...]]:
    """Return the lines of one volume as `[frame, slice]`, and a note if some belong to no whole frame."""
    keys = [images[key] for key in _COUNT_FRAMES if key in (images.dtype.names or ())]
    frames = []
    for frame in np.unique(numbers := np.column_stack(keys[::-1]), axis=0):
        lines = images[(numbers == frame).all(axis=1)]
        # Version 4 does not number the directions of diffusion, so a slice may come several times.
        repeats = [lines[lines["slice number"] == number] for number in np.unique(lines["slice number"])]
        if len(repeats) == slices:
            frames += [np.array([*each], images.dtype) for each in zip(*repeats, strict=False)]
    if not frames:
        raise VolviewError("it is truncated: no frame has all of its slices")
    spare = len(images) - len(frames) * slices
    return np.array(frames), (DamageNote(f"{spare} slices of unfinished frames are left out"),) if spare else ()


def _placed(affine: NDArray[np.float64], slices: Images, size: tuple[int, int]) -> NDArray[np.float64]:
    """Return nibabel's affine, mended where the slices' own positions say that they run otherwise."""
    centres = slices["image offcentre"] @ parrec.PSL_TO_RAS[:3, :3].T
    middle, steps = (np.array(size) - 1) / 2, np.arange(len(centres))[:, None]
    first, tolerance = affine[:3, 3] + affine[:3, :2] @ middle, 0.25 * np.linalg.norm(affine[:3, 2])
    if not np.ptp(centres, axis=0).any() or abs(first + steps * affine[:3, 2] - centres).max() < tolerance:
        return affine
    step = (centres[-1] - centres[0]) / (len(centres) - 1)
    if abs(centres[0] + steps * step - centres).max() > tolerance:
        raise VolviewError("its slices are not evenly spaced, as when it holds several stacks")
    mended = affine.copy()
    mended[:3, 2], mended[:3, 3] = step, centres[0] - affine[:3, :2] @ middle
    return mended


def _stacked(pictures: Store, numbers: NDArray[np.int64]) -> Store:
    """Return the array `[frame, slice, row, column]` of the pictures with these `numbers`."""

    def opened() -> ReadPart:
        read_picture = pictures.open()

        def read_part(index: Index, progress: Progress) -> NDArray[Any]:
            wanted = numbers[index[:2]].tolist()
            shares = (part_of(progress, n / len(wanted), (n + 1) / len(wanted)) for n in range(len(wanted)))
            return np.stack([read_picture((n, *index[2:]), share) for n, share in zip(wanted, shares, strict=True)])

        return read_part

    shape = (*numbers.shape, *pictures.shape[1:])
    return replace(pictures, shape=shape, chunk_shape=(1, 1, *shape[2:]), open=opened)


def _protocol(general: dict[str, Any]) -> str:
    """Return the protocol's name, unless it holds a part of the patient's. The scanner names the file after them."""
    protocol = general.get("protocol_name", "")
    names = re.findall(r"[^\W_]{2,}", general.get("patient_name", "").casefold())
    return "MR" if not protocol or any(name in protocol.casefold() for name in names) else str(protocol)
