"""Finding the volumes in what a script holds: the images of other libraries, and arrays with stated axes.

Each library has a module with a `find` function, as each format of file has. None of them imports its library.
"""

from importlib import import_module
from os import PathLike
from typing import Any

from volview.readers.source import Source
from volview.volume.library_images import library_of


def find(image: Any) -> list[Source]:
    """Return the sources of an image of nibabel, SimpleITK, xarray, VTK or PyVista."""
    sources: list[Source] = import_module(f"{__name__}.{library_of(image)}_images").find(image)
    return sources


def file_or_image(given: Any) -> Any:
    """Return the path of a nibabel image that is still just its file, and anything else as it is.

    The file has more to say, such as the names of labels, and a saved scene can refer to it.
    """
    if library_of(given) != "nibabel":
        return given
    from volview.readers.in_memory.nibabel_images import unchanged_file

    return unchanged_file(given) or given


def title_of(given: Any) -> object:
    """Return what messages call a path or an image. An image's own text may hold a patient's name."""
    return given if isinstance(given, str | PathLike) else f"the {type(given).__name__}"
