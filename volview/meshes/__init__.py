"""Closed surfaces of a layer, as STL, PLY or GLB."""

from volview.meshes.extraction import mesh_of
from volview.meshes.mesh import Mesh, Surface

__all__ = ["Mesh", "Surface", "mesh_of"]
