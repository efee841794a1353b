"""MINC 1 and 2, which are conventions for the variables of a NetCDF or an HDF5 file."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.readers.axes import Layout
from volview.readers.label_names import as_labels_if_they_can_be
from volview.readers.placement import affine_from, even_times, millimetres
from volview.readers.ranking import named_like_labels
from volview.readers.source import Source
from volview.readers.store import Store
from volview.readers.uneven import even_places, resampled
from volview.readers.variables import Variable, all_of
from volview.volume import About

SPACE = ("xspace", "yspace", "zspace")
MODALITIES = {"MRI": "MR", "PET": "PT", "CT": "CT"}
_GROUPS = ("minc-2.0/image/0/", "minc-2.0/dimensions/", "minc-2.0/info/")


def is_minc(variables: Mapping[str, Variable]) -> bool:
    """Return whether these are the variables of a MINC file."""
    return _GROUPS[0] + "image" in variables or ("image" in variables and SPACE[0] in variables["image"].dimensions)


def sources(found: Mapping[str, Variable], name: str) -> list[Source]:
    """Return the image's source, or one for each component. Its fastest axis in space is i."""
    variables = {key.removeprefix(group): each for key, each in found.items() for group in ("", *_GROUPS)}
    image = variables["image"]
    store, dimensions = image.store(), _dimensions(image)
    in_space = [each for each in dimensions[::-1] if each in SPACE]
    if len(in_space) < 2 or len(dimensions) != len(store.shape):
        raise VolviewError("its image does not have two or three of the dimensions xspace, yspace and zspace")
    store, rescale = _real(image, variables)
    edges, origin, notes = [], np.zeros(3), []
    for each in in_space:
        axis, along = dimensions.index(each), variables.get(each, Variable(each, image.store))
        places, step = _places(along, store.shape[axis])
        if (even := even_places(places)) is not places:
            store = resampled(store, axis, places, even, blends=not named_like_labels(name))
            notes.append(f"{each} is unevenly spaced, and was resampled to {len(even)} steps")
        direction = along.numbers("direction_cosines", *np.eye(3)[SPACE.index(each)]).astype(float)
        direction *= (millimetres(along.text("units")) or 1) / np.linalg.norm(direction)
        edges.append(direction * ((even[-1] - even[0]) / (len(even) - 1) if len(even) > 1 else step))
        origin += direction * even[0]
    letters = dict(zip(in_space, "XYZ", strict=False)) | {"time": "T"}
    if dimensions[-1] == "vector_dimension" and store.shape[-1] == 3:
        # Three bytes are a colour. Anything else, such as a displacement, gives a volume for each component.
        letters["vector_dimension"] = "S" if store.dtype == np.uint8 else "C"
    modality = MODALITIES.get(variables["study"].text("modality").rstrip("_"), "") if "study" in variables else ""
    about = About(name, modality=modality, notes=tuple(notes))
    if "time" in dimensions and "time" in variables:
        times, _ = _places(variables["time"], store.shape[dimensions.index("time")])
        seconds = even_times(1, variables["time"].text("units") or "s")
        about = replace(about, times=tuple((times * seconds[1]).tolist()) if seconds and len(times) > 1 else ())
    axes = "".join(letters.get(each, "C") for each in dimensions)
    found_sources = Layout(axes, store, affine_from(edges, origin), about, (1, 0) if "S" in axes else rescale).sources()
    return [*map(as_labels_if_they_can_be, found_sources)] if named_like_labels(name) else found_sources


def _dimensions(variable: Variable) -> list[str]:
    stated = variable.text("dimorder").split(",")[: len(variable.shape or ())]
    return list(variable.dimensions) if any(variable.dimensions) else stated


def _places(along: Variable, size: int) -> tuple[NDArray[np.float64], float]:
    """Return the coordinates along a dimension, and its stated step."""
    step = float(along.numbers("step", 1)[0]) or 1.0
    if along.text("spacing") != "irregular":
        return along.numbers("start", 0)[0] + step * np.arange(size, dtype=float), step
    places = all_of(along.store()).astype(float)
    if places.shape != (size,) or not ((np.diff(places) > 0).all() or (np.diff(places) < 0).all()):
        raise VolviewError(f"the coordinates of {along.name} are not {size} numbers that rise or fall throughout")
    return places, step


def _real(image: Variable, variables: Mapping[str, Variable]) -> tuple[Store, tuple[float, float]]:
    """Return the store and the `rescale`. Integers span `image-min` to `image-max`, which may differ by slice."""
    store = image.store()
    if store.dtype.kind == "f":
        return store, (1.0, 0.0)
    dtype = store.dtype.newbyteorder("=")
    if any(image.dimensions):  # NetCDF-3 has only signed integers
        is_unsigned = image.text("signtype").startswith("un") if image.text("signtype") else dtype.itemsize == 1
        dtype = np.dtype(f"{'u' if is_unsigned else 'i'}{dtype.itemsize}")
    whole = np.iinfo(dtype)
    stated = image.numbers(
        "valid_range", *image.numbers("valid_min", whole.min), *image.numbers("valid_max", whole.max)
    )
    low, high = np.sort(stated.astype(float)).clip(whole.min, whole.max)
    store = store.converted(lambda values: values.view(dtype).clip(int(low), int(high)), dtype)
    if not {"image-min", "image-max"} <= variables.keys():
        return store, (1.0, 0.0)
    least, most = (_spread(variables[key], _dimensions(image)) for key in ("image-min", "image-max"))
    slopes = (most - least) / (high - low or 1)
    return store.rescaled(slopes, least - low * slopes)


def _spread(variable: Variable, dimensions: list[str]) -> NDArray[Any]:
    """Return a variable that has some of the image's dimensions, shaped to broadcast against the image."""
    values, own = all_of(variable.store()).astype(float), _dimensions(variable)
    if values.size > 1 and own != [each for each in dimensions if each in own]:
        raise VolviewError(f"the dimensions of {variable.name} are not those of its image")
    return values.reshape([values.shape[own.index(each)] if each in own else 1 for each in dimensions])
