"""The images of SimpleITK, placed as their MetaImage files are."""

import re
import sys
from typing import Any

import numpy as np

from volview.errors import VolviewError
from volview.readers.axes import Layout
from volview.readers.in_memory.stores import store_of
from volview.readers.metaimage import axis_of_components
from volview.readers.placement import RAS_FROM_LPS, affine_from
from volview.readers.source import Source
from volview.volume import About

MODALITY = "0008|0060"  # the only DICOM tag that is read


def find(image: Any) -> list[Source]:
    """Return an image's source, or one for each channel."""
    try:
        array = sys.modules["SimpleITK"].GetArrayFromImage(image)  # a view would not outlive the image
    except (RuntimeError, TypeError) as error:
        raise VolviewError(f"an image of {image.GetPixelIDTypeAsString()} has no voxels; cast it first") from error
    count, components = image.GetDimension(), image.GetNumberOfComponentsPerPixel()
    axes = ("XYZ" + "T" * count)[:count][::-1]
    if array.ndim > count:
        axes += axis_of_components(array.dtype, components)
    directions = np.reshape(image.GetDirection(), (count, count))
    affine = affine_from(list((directions * image.GetSpacing()).T[:3]), image.GetOrigin(), RAS_FROM_LPS)
    modality = image.GetMetaData(MODALITY).strip() if image.HasMetaDataKey(MODALITY) else ""
    about = About(
        modality=modality if re.fullmatch("[A-Z]{2}", modality) else "",
        anatomical=count > 2,
        pages=count == 2 and np.array_equal(directions, np.eye(2)),
    )
    return Layout(axes, store_of(array), affine, about).sources()
