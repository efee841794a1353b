"""GIFTI surfaces, through nibabel."""

from pathlib import Path

import nibabel as nib
import numpy as np
from nibabel.affines import apply_affine

from volview.errors import VolviewError
from volview.io.object_files.contents import Contents
from volview.io.object_files.freesurfer import scanner_from_surface
from volview.scene.objects import Triangles

_UNKNOWN, _SCANNER = 0, 1  # NIfTI's codes of spaces


def read(path: Path) -> Contents:
    """Return a surface in the space of the volume that it belongs to.

    Points that are in a named space stay. Others are moved by FreeSurfer's volume geometry, or else by the file's
    matrix. The first comes first, as FreeSurfer's own matrix leads to Talairach space, and away from the scan.
    """
    image = nib.GiftiImage.from_filename(path)  # type: ignore[no-untyped-call]
    found = [image.get_arrays_from_intent(intent) for intent in ("pointset", "triangle")]
    if not all(found):
        raise VolviewError("it holds no surface, but only values or labels for one; open the .surf.gii file")
    (vertices, *others), (faces, *_) = found
    system, meta, points = vertices.coordsys, vertices.meta, vertices.data
    data_space, target = (system.dataspace, system.xformspace) if system else (_UNKNOWN, _UNKNOWN)
    if data_space == _UNKNOWN and "VolGeomC_R" in meta:
        rows = {axis: [meta.get(f"VolGeom{axis}_{side}") for side in "RAS"] for axis in "XYZC"}
        axes = None if None in rows["X"] else np.array([rows[axis] for axis in "XYZ"], float)
        points = apply_affine(scanner_from_surface(axes, np.array(rows["C"], float)), points)  # type: ignore[no-untyped-call]
    elif system and (data_space == _UNKNOWN != target or data_space != _SCANNER == target):
        points = apply_affine(np.reshape(system.xform, (4, 4)), points)  # type: ignore[no-untyped-call]
    notes = [f"it holds {len(others) + 1} sets of points, of which the first is shown"] if others else []
    return Contents(Triangles, points, {"faces": faces.data}, "RAS", notes=notes)
