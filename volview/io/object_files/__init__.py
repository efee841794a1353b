"""Reading meshes, surfaces, tracts and points as objects. Each reader is imported on demand."""

import importlib
import os
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from volview.choices import Space
from volview.errors import MissingFile, VolviewError, VolviewWarning
from volview.io.object_files.contents import Contents
from volview.mistakes import explains_mistakes
from volview.readers.errors import blaming
from volview.readers.formats import OBJECT_READERS, object_reader, stem, suffix
from volview.scene.held_arrays import ObjectFile, facts_of
from volview.scene.objects import AnyObject, BaseObject
from volview.urls import is_url
from volview.volume.about import printable

MAX_BYTES = 2**31


def is_object(source: Any) -> bool:
    """Return whether something to show is an object, or the path of a file that holds one."""
    if isinstance(source, str | os.PathLike) and not is_url(source):
        with suppress(OSError, ValueError):
            return object_reader(Path(source).expanduser()) is not None
    return isinstance(source, BaseObject)


@explains_mistakes
def load_object(path: str | os.PathLike[str], *, space: Space | None = None, **fields: Any) -> AnyObject:
    """Return the triangles, spheres or tubes in a file, in RAS+ world coordinates.

    Args:
        path: An STL, PLY, OBJ or GIFTI file, a FreeSurfer surface, a TRK or TCK file, or a CSV or TSV table of points.
        space: "RAS" or "LPS", for a mesh or a table that does not state which it is in. By default a table is taken to
            be in RAS, and a mesh to be in LPS, as 3D Slicer takes it, with a warning.
        **fields: Fields of the object, such as `color`, `opacity` and `radius`.
    """
    if is_url(path):
        raise VolviewError("only OME-Zarr is read from a URL; download the object's file")
    path = Path(path).expanduser().absolute()
    if space not in (None, "RAS", "LPS"):
        raise VolviewError(f"space is 'RAS' or 'LPS', not {space!r}")
    if not os.path.exists(path):  # noqa: PTH110 (never raises)
        raise MissingFile(f"{path}: there is no such file", path)
    with blaming(path):
        contents = _contents(path)
        assumed = None if contents.space else space or contents.usual_space
        if assumed == "LPS" and not space:
            contents.notes.append(
                "it does not say whether it is in LPS or RAS, and is taken to be in LPS, as 3D Slicer does; "
                "if it lies back to front, give --object-space RAS or space='RAS'"
            )
        if space and contents.space not in (None, space):
            contents.notes.append(f"it is in {contents.space} by its own account, so the space {space} does not apply")
        if (contents.space or assumed) == "LPS":
            contents.points = contents.points * np.array([-1, -1, 1], np.int8)
        name = printable(stem(path) if suffix(path) in OBJECT_READERS else path.name)
        made = contents.kind(name=name[:200], **{contents.kind.POINTS: contents.points}, **contents.fields)
    file = ObjectFile(path, contents.kind, assumed, is_anatomical=contents.space is not None)
    for _, value in made:
        if isinstance(value, np.ndarray):
            facts_of(value).file = file
    for note in contents.notes:
        warnings.warn(f"{path.name}: {note}", VolviewWarning, stacklevel=3)
    return made.replace(**fields)


def _contents(path: Path) -> Contents:
    if not path.is_file() or not (reader := object_reader(path)):
        raise VolviewError(f"objects are read from FreeSurfer surfaces and from {', '.join(OBJECT_READERS)} files")
    if not 0 < path.stat().st_size <= MAX_BYTES:
        size = path.stat().st_size
        raise VolviewError(f"an object's file holds at most {MAX_BYTES >> 30} GB" if size else "the file is empty")
    contents: Contents = importlib.import_module(f"{__name__}.{reader}").read(path)
    return contents
