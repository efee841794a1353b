"""One lopsided tetrahedron, written by hand or by nibabel in each format of meshes."""

import struct

import nibabel as nib
import numpy as np

VERTICES = np.array([(10, 20, 30), (18, 20, 30), (10, 26, 30), (10, 20, 34.5)])
FACES = np.array([(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)])
TRIANGLES = VERTICES[FACES]
COLORS = np.array([(255, 0, 0), (0, 255, 0), (0, 0, 255), (51, 102, 153)])
FLIP = np.array([-1, -1, 1])
LINES = [np.array([(1, 2, 3), (5, 2, 3), (9, 2, 3)], "f4"), np.array([(4, -6, 1), (4, -6, 8)], "f4")]


def _words(row):
    return " ".join(f"{each:g}" for each in row)


def binary_stl(comment):
    facets = b"".join(struct.pack("<12fH", 0, 0, 0, *each.ravel(), 0) for each in TRIANGLES)
    return comment.ljust(80).encode() + struct.pack("<I", len(FACES)) + facets


def text_stl(comment):
    loops = ("".join(f"vertex {_words(corner)}\n" for corner in each) for each in TRIANGLES)
    facets = "".join(f"facet normal 0 0 0\nouter loop\n{loop}endloop\nendfacet\n" for loop in loops)
    return f"solid {comment}\n{facets}endsolid\n".encode()


def text_ply(comment):
    columns = [
        *(f"property float {name}" for name in "xyz"),
        *(f"property uchar {name}" for name in ("red", "green", "blue")),
    ]
    header = ["ply", "format ascii 1.0", f"comment {comment}", "element vertex 4", *columns, "element face 4"]
    rows = [*map(_words, np.hstack([VERTICES, COLORS])), *(f"3 {_words(face)}" for face in FACES)]
    return "\n".join([*header, "property list uchar int vertex_indices", "end_header", *rows, ""]).encode()


def obj(comment):
    rows = [f"v {_words(row)}" for row in np.hstack([VERTICES, COLORS / 255])]
    return "\n".join([f"# {comment}", *rows, *(f"f {_words(face + 1)}" for face in FACES), ""]).encode()


MESHES = {"binary.stl": binary_stl, "text.stl": text_stl, "text.ply": text_ply, "text.obj": obj}


def write_mesh(path, comment="SPACE=RAS"):
    path.write_bytes(MESHES.get(path.name, MESHES.get(f"text{path.suffix}"))(comment))
    return path


def write_gifti(path, system=None, **meta):
    points = nib.gifti.GiftiDataArray(VERTICES.astype("f4"), "pointset", coordsys=system, meta=meta)
    nib.save(nib.GiftiImage(darrays=[points, nib.gifti.GiftiDataArray(FACES.astype("i4"), "triangle")]), path)
    return path


def write_tracts(path):
    nib.streamlines.save(nib.streamlines.Tractogram(LINES, affine_to_rasmm=np.eye(4)), path)
    return path
