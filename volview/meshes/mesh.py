"""Triangle meshes, and writing them as STL, PLY or GLB."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.files import check_not_inputs, written_whole
from volview.mistakes import explains_mistakes
from volview.scene.colormaps import linear_from_srgb
from volview.scene.label_layer import Color
from volview.volume import About

_SPACE = "SPACE=RAS"  # without this in the header, 3D Slicer takes a mesh to be LPS
_BLOCK = 2**14  # triangles worked on at a time, which stay in the cache
Pieces = Iterator[bytes]


@dataclass(frozen=True, eq=False)
class Surface:
    """One closed surface of a mesh.

    Attributes:
        name: The label's name, or the iso-level in words.
        color: Red, green and blue in sRGB, from 0 to 1.
        label: The label's value, or 0 for an iso-surface.
        vertices: Positions `[n, 3]` in world coordinates.
        faces: Triangles `[m, 3]` as indices into `vertices`, counter-clockwise when seen from outside.
    """

    name: str
    color: Color
    label: int
    vertices: NDArray[np.float64]
    faces: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Mesh:
    """The surfaces that `mesh_of` extracted from a layer.

    Attributes:
        surfaces: One surface for each iso-level or label.
        about: The volume's metadata, which gives the unit of length and the up axis.
        is_blocky: Whether the surfaces are voxel faces, which are shaded flat.
        inputs: The files that the mesh was made from, which `save` refuses to overwrite.
    """

    surfaces: tuple[Surface, ...]
    about: About
    is_blocky: bool = False
    inputs: tuple[Path, ...] = ()

    @property
    def vertices(self) -> NDArray[np.float64]:
        """The vertices `[n, 3]` of all surfaces, in world coordinates."""
        return np.concatenate([surface.vertices for surface in self.surfaces])

    @property
    def faces(self) -> NDArray[np.int64]:
        """The triangles `[m, 3]` of all surfaces, as indices into `vertices`."""
        starts = np.cumsum([0, *(len(surface.vertices) for surface in self.surfaces)])
        return np.concatenate([surface.faces + start for surface, start in zip(self.surfaces, starts, strict=False)])

    @explains_mistakes
    def save(self, path: str | Path) -> None:
        """Write the mesh to a file, whole or not at all.

        Args:
            path: The file, whose name ends in `.stl`, `.ply` or `.glb`. STL and PLY hold world coordinates. GLB has Y
                up, and millimetres become metres. STL has no colours or names.
        """
        pieces = encoder_for(Path(path))(self)
        check_not_inputs([Path(path)], self.inputs)
        with written_whole(Path(path)) as draft, draft.open("wb") as stream:
            stream.writelines(pieces)


def encoder_for(path: Path) -> Callable[[Mesh], Pieces]:
    """Return the function that yields a mesh's bytes in the format of the path's suffix."""
    encoders = {".stl": _stl, ".ply": _ply, ".glb": _glb}
    if path.suffix.lower() not in encoders:
        raise VolviewError(f"cannot write {path}: the name of a mesh ends in .stl, .ply or .glb")
    return encoders[path.suffix.lower()]


def _triangles(surface: Surface) -> Iterator[tuple[NDArray[np.float64], NDArray[np.float64]]]:
    """Yield blocks of triangles: their corners `[n, 3, 3]`, and normals whose length is twice their area."""
    for start in range(0, len(surface.faces), _BLOCK):
        corners = surface.vertices.take(surface.faces[start : start + _BLOCK], axis=0)
        yield corners, np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def _unit(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(vectors / np.sqrt(np.einsum("ij,ij->i", vectors, vectors)).clip(1e-300)[:, None])


def _stl(mesh: Mesh) -> Pieces:
    count = sum(len(surface.faces) for surface in mesh.surfaces)
    yield f"volview {_SPACE}".ljust(80).encode() + count.to_bytes(4, "little")
    for surface in mesh.surfaces:
        for corners, normals in _triangles(surface):
            rows = np.zeros(len(corners), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
            rows["normal"], rows["corners"] = _unit(normals), corners
            yield rows.tobytes()


def _ply(mesh: Mesh) -> Pieces:
    counts = [len(surface.vertices) for surface in mesh.surfaces]
    vertices = np.zeros(sum(counts), [("place", "<f4", 3), ("color", "u1", 3), ("label", "<i4")])
    vertices["place"] = mesh.vertices
    vertices["color"] = np.repeat(np.rint(np.multiply([each.color for each in mesh.surfaces], 255)), counts, axis=0)
    labels = [surface.label for surface in mesh.surfaces]
    # PLY has no integers of 64 bits. Such labels are numbered from 1, and their comments give the numbers they had.
    numbers = labels if max(map(abs, labels)) < 2**31 else range(1, len(labels) + 1)
    vertices["label"] = np.repeat(numbers, counts)
    faces = np.zeros(len(corners := mesh.faces), [("count", "u1"), ("corners", "<i4", 3)])
    faces["count"], faces["corners"] = 3, corners
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"comment {_SPACE}",
        *(
            f"comment label {number} {_comment(each.name)}" + f" (was {each.label})" * (number != each.label)
            for number, each in zip(numbers, mesh.surfaces, strict=True)
            if each.label
        ),
        f"element vertex {len(vertices)}",
        *(f"property float {axis}" for axis in "xyz"),
        *(f"property uchar {channel}" for channel in ("red", "green", "blue")),
        "property int label",
        f"element face {len(faces)}",
        "property list uchar int vertex_indices",
        "end_header\n",
    ]
    yield from ("\n".join(header).encode("ascii", "backslashreplace"), vertices.tobytes(), faces.tobytes())


def _comment(name: str) -> str:
    """Return a name as one line of a PLY comment, without the keywords that readers look for anywhere in a header."""
    return " ".join(name.replace("_", " ").replace("=", " ").split())[:200]


def _glb(mesh: Mesh) -> Pieces:
    """Yield a GLB file. The vertices stay as they are, and each node maps them to glTF's metres, Y up and front +Z."""
    import trimesh

    placed = np.eye(4)
    placed[:3, :3] = [[-1, 0, 0], [0, 0, 1], [0, 1, 0]] @ mesh.about.upright_axes
    placed[:3] *= 0.001 if mesh.about.length_unit == "mm" else 1
    scene, names = trimesh.Scene(base_frame="volview root"), [surface.name for surface in mesh.surfaces]
    for surface in mesh.surfaces:
        linear = linear_from_srgb(np.array(surface.color))
        material = trimesh.visual.material.PBRMaterial(
            baseColorFactor=[*linear, 1.0], metallicFactor=0.0, roughnessFactor=0.5
        )
        visual = trimesh.visual.TextureVisuals(material=material)
        name = surface.name if names.count(surface.name) == 1 else f"{surface.name} ({surface.label})"
        normals = None if mesh.is_blocky else _vertex_normals(surface)  # without them, each triangle is shaded flat
        part = trimesh.Trimesh(surface.vertices, surface.faces, vertex_normals=normals, visual=visual, process=False)
        scene.add_geometry(part, node_name=name, geom_name=name, transform=placed)
    yield bytes(trimesh.exchange.gltf.export_glb(scene, include_normals=not mesh.is_blocky))


def _vertex_normals(surface: Surface) -> NDArray[np.float64]:
    """Return area-weighted vertex normals. trimesh's own take far longer than extracting the mesh."""
    from scipy.sparse import csc_array

    of_faces = np.concatenate([normals for _, normals in _triangles(surface)])
    corners, shape = surface.faces.ravel(), (len(surface.vertices), len(of_faces))
    incidence = csc_array((np.ones(len(corners)), corners, np.arange(0, len(corners) + 1, 3)), shape=shape)
    return _unit(incidence @ of_faces)
