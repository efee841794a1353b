"""The images and rectilinear grids of VTK and PyVista, placed as their files are."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.readers.in_memory.stores import store_of
from volview.readers.source import Source
from volview.readers.store import Store
from volview.readers.uneven import even_places, is_ordered, resampled
from volview.readers.vtk_arrays import Array, Grid

_WAYS = {
    "vtkPolyData": "vv.scene_of takes one that has only faces, and vv.Spheres and vv.Tubes take points and lines",
    "vtkCompositeDataSet": "give one of its blocks, or a list of them",
}


def find(image: Any) -> list[Source]:
    """Return a source for each array of numbers on the points or the cells. The active scalars are the main one."""
    if not (image.IsA("vtkImageData") or image.IsA("vtkRectilinearGrid")):
        way = next((way for kind, way in _WAYS.items() if image.IsA(kind)), "sample it onto an ImageData")
        raise VolviewError(f"a {type(image).__name__} is not a grid of voxels; {way}")
    if not (arrays := [*_arrays(image, on_cells=False), *_arrays(image, on_cells=True)]):
        raise VolviewError(f"the {type(image).__name__} has no numbers on its points or cells")
    if active := getattr(image, "active_scalars_info", None):  # PyVista chooses between the points and the cells
        chosen = active.name, active.association.name == "CELL"
        arrays = [replace(each, is_active=(each.name, each.on_cells) == chosen) for each in arrays]
    if image.IsA("vtkRectilinearGrid"):
        return [source for each in arrays for source in _on_even_grid(image, each)]
    direction = [[image.GetDirectionMatrix().GetElement(row, column) for column in range(3)] for row in range(3)]
    return Grid(image.GetExtent(), image.GetSpacing(), image.GetOrigin(), direction).sources(arrays, arrays[0].name)


def _on_even_grid(image: Any, array: Array) -> list[Source]:
    """Return the sources of a rectilinear grid's array, which is resampled along the axes that are uneven."""
    places = [_numbers(getattr(image, f"Get{axis}Coordinates")()).astype(float) for axis in "XYZ"]
    places = [(each[1:] + each[:-1]) / 2 if array.on_cells and len(each) > 1 else each for each in places]
    if not all(map(is_ordered, places)):
        raise VolviewError(f"the coordinates of the {type(image).__name__} neither rise nor fall throughout")
    store, evens = array.store([*map(len, places[::-1]), array.components]), [*map(even_places, places)]
    for axis, (stated, even) in enumerate(zip(places, evens, strict=True)):
        if even is not stated:
            store = resampled(store, 2 - axis, stated, even, blends=store.dtype.kind == "f")
            store.notes.append(f"{'xyz'[axis]} is unevenly spaced, and was resampled to {len(even)} steps")
    steps = [(each[-1] - each[0]) / (len(each) - 1) if len(each) > 1 else 1.0 for each in evens]
    grid = Grid([end for each in evens for end in (0, len(each) - 1)], steps, [each[0] for each in evens], np.eye(3))
    return grid.sources([replace(array, on_cells=False, store=lambda _: store)], array.name)


def _arrays(image: Any, *, on_cells: bool) -> list[Array]:
    data = image.GetCellData() if on_cells else image.GetPointData()
    numeric = [each for each in map(data.GetArray, range(data.GetNumberOfArrays())) if each is not None]
    return [
        Array(
            each.GetName() or "",
            on_cells,
            each.GetNumberOfComponents(),
            each is data.GetScalars(),
            partial(_store, each),
        )
        for each in numeric
    ]


def _store(array: Any, shape: Sequence[int]) -> Store:
    values = _numbers(array)
    if values.size != np.prod(shape):
        raise VolviewError(f"the array {array.GetName()!r} has {values.size:,} numbers, not {np.prod(shape):,}")
    # A copy is made when it is read, as a filter may reuse or free the array's memory.
    return replace(store_of(values.reshape(shape), np.array), is_array=False)  # the user's own is flat


def _numbers(array: Any) -> NDArray[Any]:
    """Return a view of an array's numbers, as one row."""
    if array.IsA("vtkBitArray"):
        return np.unpackbits(np.frombuffer(array, np.uint8), count=array.GetNumberOfValues())
    if not array.HasStandardMemoryLayout():
        array, given = array.CreateDataArray(array.GetDataType()), array
        array.DeepCopy(given)
    values = np.asarray(memoryview(array)).ravel()
    return values.view(np.int8) if values.dtype.kind == "S" else values


def triangles_in(mesh: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the vertices and the faces of a `PolyData`."""
    mesh = mesh.triangulate() if hasattr(mesh, "triangulate") else mesh  # as PyVista's can
    if mesh.GetNumberOfStrips() or mesh.GetPolys().IsHomogeneous() != 3:
        raise VolviewError("the mesh has faces that are not triangles; pass it through vtkTriangleFilter")
    vertices, faces = _numbers(mesh.GetPoints().GetData()), _numbers(mesh.GetPolys().GetConnectivityArray())
    return vertices.reshape(-1, 3).copy(), faces.reshape(-1, 3).copy()
