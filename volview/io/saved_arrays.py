"""The NumPy files, without pickles, that are written beside a scene for what has no file of its own."""

import hashlib
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from volview.errors import VolviewError
from volview.files import written_whole
from volview.volume import MAX_VOXELS, About, DenseVoxels, SparseVoxels, StreamedVoxels, Tiles, Volume, Voxels

SUFFIX = ".volume.npz"
ARRAY_SUFFIX = ".array.npy"


def write_volume(volume: Volume, scene_path: Path) -> Path:
    """Write all frames of a volume to an archive beside the scene's file, and return its path."""
    arrays = {
        "affine": volume.grid_affine,
        "frames": np.array(volume.frames),
        "about": np.array(TypeAdapter(About).dump_json(volume.about)),
    }
    for frame in range(volume.frames):
        arrays |= {f"{frame}/{name}": np.asarray(value) for name, value in _fields(volume.voxels(frame)).items()}
    path = _named_by_content(arrays, scene_path, SUFFIX)
    with written_whole(path) as draft:
        save = np.savez_compressed if volume.about.kind == "labels" else np.savez  # a scan gains too little
        save(draft, allow_pickle=False, **arrays)
    return path


def write_array(array: NDArray[Any], scene_path: Path) -> Path:
    """Write an array that a part of a scene holds beside the scene's file, and return its path."""
    path = _named_by_content({"array": array}, scene_path, ARRAY_SUFFIX)
    with written_whole(path) as draft:
        np.save(draft, array, allow_pickle=False)
    return path


def _named_by_content(arrays: Mapping[str, NDArray[Any]], scene_path: Path, suffix: str) -> Path:
    """Return a path with a hash of the arrays in it, so that saving one scene never changes what another shows."""
    digest = hashlib.sha256()
    for name, array in arrays.items():
        digest.update(f"{name}{array.dtype}{array.shape}{array.flags.f_contiguous}".encode())
        digest.update(array.ravel("F" if array.flags.f_contiguous else "C").view(np.uint8).data)
    return scene_path.with_name(f"{scene_path.stem}.{digest.hexdigest()[:10]}{suffix}")


def read_array(path: Path) -> NDArray[Any]:
    """Return the array that `write_array` wrote."""
    with _reading(path), path.open("rb") as file:
        return np.lib.format.read_array(file, allow_pickle=False)


def read_volume(path: Path) -> Volume:
    """Return the volume that `write_volume` wrote."""
    with _reading(path), np.load(path) as archive:
        frames = [_voxels(archive, f"{frame}/") for frame in range(archive["frames"])]
        about = TypeAdapter(About).validate_json(archive["about"].item())
        return Volume.on_demand(frames.__getitem__, len(frames), archive["affine"], about)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise VolviewError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error


def _fields(voxels: Voxels) -> dict[str, Any]:
    if isinstance(voxels, StreamedVoxels):
        if math.prod(voxels.shape) > MAX_VOXELS:
            raise VolviewError("this volume is too large to be saved beside a scene; load it from a file instead")
        voxels = voxels.dense(voxels.own_levels[0].read((0, 0, 0), voxels.shape))
    if isinstance(voxels, DenseVoxels):
        given = {name: getattr(voxels, name) for name in ("stored", "scale", "offset", "padding", "colors")}
        return {name: value for name, value in given.items() if value is not None}
    fields = {"corners": voxels.corners, "leaves": voxels.leaves, "background": voxels.background}
    for number, tiles in enumerate(voxels.tiles):
        fields |= {f"tiles{number}/{name}": value for name, value in vars(tiles).items()}
    return {**fields, "tiles": len(voxels.tiles)}


def _voxels(archive: Mapping[str, Any], prefix: str) -> Voxels:
    def under(start: str) -> dict[str, Any]:
        names = [key.removeprefix(start) for key in archive if key.startswith(start) and "/" not in key[len(start) :]]
        return {name: value if (value := archive[start + name]).ndim else value.item() for name in names}

    fields = under(prefix)
    if "stored" in fields:
        return DenseVoxels(**fields)
    fields["tiles"] = [Tiles(**under(f"{prefix}tiles{number}/")) for number in range(fields["tiles"])]
    return SparseVoxels(**fields)
