"""FreeSurfer's surfaces, such as lh.pial, through nibabel."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from nibabel.affines import apply_affine, from_matvec
from nibabel.freesurfer.io import read_geometry
from numpy.typing import NDArray

from volview.io.object_files.contents import Contents
from volview.scene.objects import Triangles

_SURFACE_AXES = np.array([[-1, 0, 0], [0, 0, -1], [0, 1, 0]])  # where tkRAS takes the voxel axes to point: L, I, A
_IN_SCANNER_SPACE = np.array([2, 1, 20], ">i4").tobytes() + b"valid"  # the tag useRealRAS, before the volume's geometry


def read(path: Path) -> Contents:
    """Return a surface in the scanner's RAS."""
    with warnings.catch_warnings(action="ignore"):  # of a missing footer, which gets a note here
        vertices, faces, volume = read_geometry(path, read_metadata=True)  # type: ignore[no-untyped-call]
    notes = []
    if str(volume.get("valid", "")).startswith("1"):
        axes = np.array([volume[name] for name in ("xras", "yras", "zras")])
        vertices = apply_affine(scanner_from_surface(axes, volume["cras"]), vertices)  # type: ignore[no-untyped-call]
    elif _IN_SCANNER_SPACE not in path.read_bytes():
        notes.append("it does not say which volume it was made from, so it stays in tkRAS and may lie beside its scan")
    return Contents(Triangles, vertices, {"faces": faces}, "RAS", notes=notes)


def scanner_from_surface(axes: NDArray[Any] | None, centre: NDArray[Any]) -> NDArray[np.float64]:
    """Return the matrix from tkRAS to the scanner's RAS, for a volume with this c_ras and these rows as its axes."""
    turn = axes.T @ _SURFACE_AXES if axes is not None and axes.any() else np.eye(3)
    return np.asarray(from_matvec(turn.astype(float), centre))  # type: ignore[no-untyped-call]
