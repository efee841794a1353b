"""The images of nibabel, and so of nilearn and DIPY."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from nibabel.arrayproxy import ArrayProxy
from numpy.lib.recfunctions import structured_to_unstructured

from volview.errors import VolviewError
from volview.readers import nifti
from volview.readers.axes import Layout
from volview.readers.formats import stem
from volview.readers.in_memory.stores import store_of
from volview.readers.source import Source
from volview.volume import About


def find(image: Any) -> list[Source]:
    """Return an image's source, or one for each component along its fifth and later axes."""
    if not isinstance(image, nibabel.spatialimages.SpatialImage):
        raise VolviewError(f"a {type(image).__name__} is not a grid of voxels")
    name = stem(Path(image.get_filename() or ""))
    affine, about = _placement(image, name)
    array: Any = image.dataobj
    axes = ("XYZT" + "C" * array.ndim)[: array.ndim]
    if array.ndim < 2:
        raise VolviewError(f"a volume has two or more axes, and the image's shape is {array.shape}")
    if getattr(array, "is_proxy", False):
        array = _Scaled(array)
    if array.dtype.names:
        array, axes, about = structured_to_unstructured(array[...]), axes + "S", replace(about, window=None)
    return nifti.sources_of(Layout(axes, store_of(array), affine, replace(about, name=name)))


class _Scaled:
    """A proxy with the type of the values that it gives. Its own `dtype` is that of the file, before any scaling."""

    def __init__(self, proxy: Any) -> None:
        self.proxy, self.shape = proxy, proxy.shape
        self.dtype = np.asarray(proxy[(slice(0, 1),) * len(self.shape)]).dtype

    def __getitem__(self, index: Any) -> Any:
        return self.proxy[index]


def _placement(image: Any, name: str) -> tuple[Any, About]:
    """Return the affine in millimetres and the metadata that the image would have if it were saved and read."""
    header = image.header
    if not isinstance(header, nibabel.AnalyzeHeader):
        is_placed = image.affine is not None
        return image.affine if is_placed else header.get_best_affine(), About(anatomical=is_placed)
    header = header.copy()  # type: ignore[no-untyped-call]
    # Making an image writes its affine into the header, if they differ.
    saved = type(image)(image.dataobj, image.affine, header)
    affine = header.get_best_affine() if image.affine is None else image.affine
    return nifti.placement(saved.header, name or "the image", affine)


def unchanged_file(image: Any) -> Path | None:
    """Return the NIfTI or MGH file that an image was loaded from, unless its voxels or its header have changed."""
    proxy, path = getattr(image, "dataobj", None), image.get_filename()
    if not (isinstance(image, nibabel.AnalyzeImage | nibabel.MGHImage) and isinstance(proxy, ArrayProxy) and path):
        return None
    with suppress(OSError, nibabel.filebasedimages.ImageFileError):
        fresh: Any = type(image).from_filename(path)
        reads_it = all(
            getattr(proxy, name, None) == getattr(fresh.dataobj, name) for name in ("file_like", "slope", "inter")
        )
        if reads_it and image.header == fresh.header and np.array_equal(image.affine, fresh.affine):
            return Path(path)
    return None
