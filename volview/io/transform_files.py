"""Reading the affine transforms of registration programs as a `Layer.transform`."""

import io
import re
from collections.abc import Callable
from functools import reduce
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.files import found_at, read_text
from volview.mistakes import explains_mistakes
from volview.scene.layer import BaseLayer
from volview.volume import Volume
from volview.volume.library_images import takes_images
from volview.volume.volume import checked_affine

Matrix = NDArray[np.float64]
MOST_BYTES = 2**20  # a larger file holds a warp
_LPS = np.diag([-1.0, -1, 1, 1])
_HDF5 = b"\x89HDF"


class _ItkTransform(NamedTuple):
    kind: str  # such as "AffineTransform_double_3_3"
    parameters: NDArray[np.float64]
    fixed: NDArray[np.float64]  # the centre, and for Euler angles their order


@takes_images
@explains_mistakes
def load_transform(
    path: str | PathLike[str], moving: Volume | BaseLayer | None = None, reference: Volume | BaseLayer | None = None
) -> NDArray[np.float64]:
    """Return the 4 x 4 matrix that lays a moving image on its reference, for the moving one's `Layer.transform`.

    Args:
        path: A linear transform of ITK, ANTs or 3D Slicer (`.tfm`, `.txt`, `.mat` or `.h5`), a matrix of FSL's FLIRT
            (`.mat`), or any other text with a shift or a matrix by rows, in RAS millimetres.
        moving: The image that was registered. Only FSL's matrices need it.
        reference: The image that it was registered to, which FSL's matrices need too. If it is a layer that has been
            moved, the result of a registration follows it.
    """
    path = Path(path).expanduser()
    with found_at(str(path)):
        try:
            matrix, is_registration = _read(path, moving, reference)
        except OSError as error:
            raise VolviewError(error.strerror or "it cannot be read") from None
    moved = reference.transform if isinstance(reference, BaseLayer) and is_registration else None
    return matrix if moved is None else np.asarray(moved @ matrix)


def matrix_in(text: str) -> Matrix:
    """Return the matrix that a text gives as a shift of 3 numbers, or by 3 or 4 rows."""
    numbers, matrix = _numbers(re.sub("#.*", "", text)), np.eye(4)
    if len(numbers) not in (3, 12, 16):
        raise VolviewError(f"expected a shift of 3 numbers or a matrix of 12 or 16, not {len(numbers)}")
    if len(numbers) == 3:
        matrix[:3, 3] = numbers
    else:
        matrix.flat[: len(numbers)] = numbers
    return checked_affine(matrix)


def _read(path: Path, moving: Volume | BaseLayer | None, reference: Volume | BaseLayer | None) -> tuple[Matrix, bool]:
    """Return the matrix, and whether it is relative to the reference."""
    with path.open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise VolviewError("it is too large for a linear transform, and warps cannot place a layer")
    if content.startswith(_HDF5):
        return _from_itk(_in_hdf5(content)), True
    if re.search(rb"Transform(Base)?_(double|float)_\d_\d\0", content[:100]):
        return _from_itk(_in_matlab(content)), True
    text = read_text(path)
    if re.search(r"^\s*Transform\s*:", text, re.MULTILINE):
        return _from_itk(_in_text(text)), True
    if path.suffix.lower() == ".mat":
        if moving is None or reference is None:
            raise VolviewError("FSL's matrices need both the moving image and the reference")
        return np.asarray(np.linalg.inv(_fsl_from_world(reference)) @ matrix_in(text) @ _fsl_from_world(moving)), True
    return matrix_in(text), False


def _numbers(text: str) -> NDArray[np.float64]:
    try:  # newer versions of FSL write hexadecimal floats
        return np.array([float.fromhex(word) if "x" in word else float(word) for word in re.findall(r"[^\s,]+", text)])
    except ValueError as error:
        raise VolviewError(f"it should hold only numbers: {str(error)[:80]}") from None


def _fsl_from_world(image: Volume | BaseLayer) -> Matrix:
    """Return the matrix to FSL's own space: voxel indices times their size, with the first axis toward the left."""
    volume = image if isinstance(image, Volume) else image.volume
    if volume.origin and not re.search(r"\.(nii|hdr|img)(\.gz)?$", volume.origin.path.name, re.IGNORECASE):
        raise VolviewError(
            "FSL's matrices count the voxels of the NIfTI files that were registered; "
            f"open those instead of {volume.origin.path.name}"
        )
    fsl_from_voxel = np.diag([*volume.spacing, 1])
    if np.linalg.det(volume.affine) > 0:
        fsl_from_voxel[0] = -volume.spacing[0], 0, 0, (volume.shape[0] - 1) * volume.spacing[0]
    return np.asarray(fsl_from_voxel @ np.linalg.inv(volume.affine))


def _in_text(text: str) -> list[_ItkTransform]:
    transforms = []
    for block in re.split(r"^\s*Transform\s*:", text, flags=re.MULTILINE)[1:]:
        found = (re.search(rf"^\s*{key}\s*:(.*)", block, re.MULTILINE) for key in ("Parameters", "FixedParameters"))
        transforms.append(
            _ItkTransform(block.partition("\n")[0].strip(), *(_numbers(each[1] if each else "") for each in found))
        )
    return transforms


def _in_matlab(content: bytes) -> list[_ItkTransform]:
    from scipy.io import loadmat

    if content.count(b"fixed\0") > 1:
        raise VolviewError("it holds several transforms; save them as one, or as a composite in a .tfm file")
    try:
        arrays = {name: np.ravel(values).astype(float) for name, values in loadmat(io.BytesIO(content)).items()}
        fixed = arrays.pop("fixed")
    except (KeyError, TypeError, ValueError, MemoryError):
        raise VolviewError("this ITK transform is damaged") from None
    return [_ItkTransform(kind, parameters, fixed) for kind, parameters in arrays.items()]


def _in_hdf5(content: bytes) -> list[_ItkTransform]:
    import h5py

    def numbers(group: h5py.Group, name: str) -> NDArray[np.float64]:
        # Early versions of ITK misspelt the name.
        found = group.get(f"Transform{name}", group.get(f"Tranform{name}", np.zeros(0)))
        return np.asarray(found[:MOST_BYTES], float)

    try:
        with h5py.File(io.BytesIO(content)) as file:
            groups = [file["TransformGroup"][key] for key in sorted(file["TransformGroup"], key=int)]
            return [
                _ItkTransform(
                    each["TransformType"][0].decode(), numbers(each, "Parameters"), numbers(each, "FixedParameters")
                )
                for each in groups
            ]
    except (KeyError, OSError, TypeError, ValueError):
        raise VolviewError("this HDF5 file holds no transform of ITK, or is damaged") from None


def _from_itk(transforms: list[_ItkTransform]) -> Matrix:
    """Return the inverse of ITK's transform, which takes the reference's points in LPS to the moving image's."""
    if transforms and transforms[0].kind.startswith("CompositeTransform"):
        transforms = transforms[1:]  # of which the last applies first
    elif len(transforms) != 1:
        raise VolviewError(f"it holds {len(transforms)} transforms that are not a composite")
    moving_from_reference = reduce(np.matmul, map(_matrix_of, transforms), np.eye(4))
    return np.asarray(_LPS @ np.linalg.inv(checked_affine(moving_from_reference)) @ _LPS)


def _matrix_of(transform: _ItkTransform) -> Matrix:
    kind, parameters, fixed = transform
    name = re.sub(r"(Transform(Base)?)?_(double|float)_3_3$", "", kind)
    if name not in _ITK_KINDS:
        raise VolviewError(f"a {kind[:60]!r} cannot place a layer; rigid, similarity and affine transforms in 3D can")
    count, shift_at, linear_part = _ITK_KINDS[name]
    if len(parameters) != count or (count > 3 and len(fixed) < 3) or not np.isfinite([*parameters, *fixed]).all():
        raise VolviewError(f"a {kind} needs {count} parameters{' and a centre' * (count > 3)}, all of them finite")
    matrix, centre = np.eye(4), np.append(fixed, np.zeros(3))[:3]
    matrix[:3, :3] = linear_part(parameters, fixed)
    matrix[:3, 3] = np.append(parameters, np.zeros(3))[shift_at : shift_at + 3] + centre - matrix[:3, :3] @ centre
    return matrix


def _euler(parameters: NDArray[np.float64], fixed: NDArray[np.float64]) -> Matrix:
    from scipy.spatial.transform import Rotation

    x, y, z = parameters[:3]
    order, angles = ("ZYX", (z, y, x)) if len(fixed) > 3 and fixed[3] else ("ZXY", (z, x, y))
    return np.asarray(Rotation.from_euler(order, angles).as_matrix())


def _versor(parameters: NDArray[np.float64], _: NDArray[np.float64]) -> Matrix:
    from scipy.spatial.transform import Rotation

    vector, scale = parameters[:3], np.append(parameters, 1)[6]
    return np.asarray(scale * Rotation.from_quat([*vector, max(1 - float(vector @ vector), 0) ** 0.5]).as_matrix())


# For each kind, the number of its parameters, where its shift is among them, and its 3 x 3 matrix.
_ITK_KINDS: dict[str, tuple[int, int, Callable[[NDArray[np.float64], NDArray[np.float64]], Matrix]]] = {
    **dict.fromkeys(("Affine", "MatrixOffset", "Rigid3D"), (12, 9, lambda each, _: each[:9].reshape(3, 3))),
    "Euler3D": (6, 3, _euler),
    "VersorRigid3D": (6, 3, _versor),
    "Similarity3D": (7, 3, _versor),
    "Translation": (3, 0, lambda *_: np.eye(3)),
    "Identity": (0, 0, lambda *_: np.eye(3)),
}
