"""A layer's cuts and masks on the device: the shapes themselves, and the sparse mask that they are baked into."""

import weakref
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from volview.caching import LruCache
from volview.errors import VolviewError
from volview.opencl.device import Device
from volview.opencl.sources import constant, struct
from volview.rendering.device_scene.brickmap import DeviceBrickmap
from volview.rendering.device_scene.geometry import Grid, Matrix
from volview.rendering.plan import PlannedLayer
from volview.scene.regions import Box, Cut, Ellipsoid, Lasso, Mask
from volview.volume import Volume
from volview.volume.brickmap import BRICK
from volview.volume.levels import scaling

REACH_VOXELS = 2  # a mask holds distances to a cut up to this, so that interpolating them finds it exactly
RASTERS_KEPT = 48
_KEPT_BRICK, _KEPT_AROUND_BRICK = -1, -3
Shapes = tuple[list[NDArray[np.void]], cl.Buffer]  # Shape structs, and a buffer of them with the data that they need


@dataclass(frozen=True)
class RasterSpec:
    """A lasso, as an image of the distances to its outline. `length` is the kernels' unit of length in the world."""

    lasso: Lasso
    length: float

    def build(self, device: Device) -> bytes:
        side, outline = constant("LASSO_SIDE"), _outline(self.lasso, self.length)
        kernel, raster = device.kernels("precompute/bake_mask.cl")["rasterise_lasso"], device.empty(4 * side**2)
        shape, points = struct("Shape", size=(*_raster_frame(outline), 1)), device.upload(outline.astype(np.float32))
        device.launch(kernel, (side // device.lanes, side), shape, len(outline), points, raster)
        return device.download(raster, (side, side), np.float32).tobytes()


@dataclass(frozen=True)
class ShapesSpec:
    """Cuts in a grid, as Shape structs followed by the lassos' rasters."""

    grid: Grid
    cuts: tuple[Cut, ...]

    def build(self, cache: "MaskCache") -> Shapes:
        structs, rasters = [_shape_struct(cut, self.grid) for cut in self.cuts], list[bytes]()
        for cut, shape in zip(self.cuts, structs, strict=True):
            if isinstance(cut.shape, Lasso):
                shape["raster"] = (len(structs) * shape.nbytes + sum(map(len, rasters))) // 4
                rasters.append(cache.rasters.get(RasterSpec(cut.shape, self.grid.length), cache.device))
        whole = b"".join([*(shape.tobytes() for shape in structs), *rasters, bytes(16)])
        return structs, cache.device.upload(np.frombuffer(whole, np.uint8))


@dataclass(frozen=True)
class VolumeMask:
    """A `Mask` that does not keep its volume alive, as that may be the very volume whose cache holds this record.

    A mask moves with its layer's `transform`, because it was made for that layer's volume.
    """

    volume: weakref.ref[Volume]
    other_fields: tuple[tuple[str, Any], ...]
    transform: Matrix | None

    @classmethod
    def of(cls, mask: Mask, transform: Matrix | None) -> "VolumeMask":
        return cls(weakref.ref(mask.volume), tuple(field for field in mask if field[0] != "volume"), transform)

    def shapes(self, device: Device, grid: Grid) -> Shapes:
        mask = Mask(volume=self.volume(), **dict(self.other_fields))
        untransformed = np.linalg.solve(self.transform or np.eye(4), grid.affine).astype(float)
        inside, affine = mask.inside(untransformed, grid.shape)
        padded = np.pad(inside.T, 1, "edge").view(np.uint8)
        rows = np.linalg.inv(affine) @ untransformed @ _shift(np.negative(grid.first))
        rows[:3, 3] += 1
        shape = struct(
            "Shape", rows=rows[:3], size=padded.shape[::-1], kind=constant("VOLUME_SHAPE"), sign=-1 if mask.keeps else 1
        )
        return [shape], device.upload(np.append(padded, np.zeros(16, np.uint8)))


@dataclass(frozen=True)
class MaskSpec:
    """A sparse mask of the signed distances to what all `steps` take away."""

    grid: Grid
    steps: tuple[VolumeMask | Cut, ...]

    def build(self, cache: "MaskCache", before_last: cl.Buffer | None) -> cl.Buffer:
        """Return the mask, given that of all steps but the last."""
        device, top, grid, last = cache.device, cache.top, self.grid, self.steps[-1]
        (shape,), data = ShapesSpec(grid, (last,)).build(cache) if isinstance(last, Cut) else last.shapes(device, grid)
        kernels, bricks, reach = device.kernels("precompute/bake_mask.cl"), int(top[3]), mask_reach(grid)
        old = before_last or device.upload(np.full(bricks, _KEPT_BRICK, np.int32))
        found, radius = device.empty(4 * bricks), float(grid.edges.sum()) * BRICK / 2
        device.launch(kernels["classify_bricks"], (bricks,), top, shape, data, reach, radius, old, found)
        entries = device.download(found, (bricks,), np.int32)
        mixed = np.flatnonzero(entries >= 0)
        entries[mixed] = np.arange(len(mixed))
        entries[_eroded((entries == _KEPT_BRICK).reshape(top[2::-1])).ravel()] = _KEPT_AROUND_BRICK
        mask = device.empty(entries.nbytes + max(len(mixed), 1) * constant("MASK_SIDE") ** 3 + 16)
        device.copy(device.upload(entries), mask)
        device.launch(kernels["fill_mixed"], (bricks,), top, shape, data, reach, old, mask)
        return mask


@dataclass(frozen=True)
class Cutting:
    """What is taken away from a layer.

    Attributes:
        shapes: All its cuts, with the drafts last.
        baked_cuts: How many of those are in the mask. Kernels evaluate the others at each sample.
        mask: The mask, if it has any steps.
    """

    shapes: ShapesSpec
    baked_cuts: int
    mask: MaskSpec | None

    @classmethod
    def of(cls, planned: PlannedLayer, grid: Grid, has_flat_index: bool) -> "Cutting":
        if planned.masks and not has_flat_index:
            raise VolviewError("a mask cannot be put on a sparse grid as large as this one")
        cuts = tuple(sorted(planned.layer.cuts, key=lambda cut: cut.is_draft))
        baked = sum(not cut.is_draft for cut in cuts) if has_flat_index else 0
        masks = tuple(VolumeMask.of(mask, planned.layer.transform) for mask in planned.masks)
        steps = masks + cuts[:baked]
        return cls(ShapesSpec(grid, cuts), baked, MaskSpec(grid, steps) if steps else None)


class MaskCache:
    """The shapes and masks of one brickmap."""

    def __init__(self, bricks: DeviceBrickmap) -> None:
        self.device, self.top = bricks.device, bricks.layout["top"]
        self.rasters: LruCache[bytes] = LruCache(RASTERS_KEPT)
        self._shapes: LruCache[Shapes] = LruCache(2)
        self._masks: LruCache[cl.Buffer] = LruCache(4)

    def share_among(self, layers: int) -> None:
        """Make room for the masks of so many layers, and for the one that they are baked on top of."""
        self._masks.grow_to(layers + 2)

    def shapes(self, spec: ShapesSpec) -> cl.Buffer:
        """Return the buffer of the cuts' shapes."""
        return self._shapes.get(spec, self)[1] if spec.cuts else self.device.nothing

    def baked(self, spec: MaskSpec) -> cl.Buffer:
        """Return the mask. Each step is baked on top of those before it, so a new cut costs the same after many."""
        counts, mask = range(len(spec.steps), 0, -1), None
        held = next((count for count in counts if MaskSpec(spec.grid, spec.steps[:count]) in self._masks), 1)
        for count in range(held, len(spec.steps) + 1):
            mask = self._masks.get(MaskSpec(spec.grid, spec.steps[:count]), self, mask)
        assert mask
        return mask


def mask_reach(grid: Grid) -> float:
    """Return the distance from a cut at which a mask's values end, in the kernels' lengths."""
    return REACH_VOXELS * float(grid.edges.max())


def _eroded(is_set: NDArray[np.bool]) -> NDArray[np.bool]:
    """Return where a cell and all its neighbours are set. Importing SciPy for this would delay a first picture."""
    padded = np.pad(is_set, 1, "edge")
    for _ in range(3):
        padded = np.moveaxis(padded[:-2] & padded[1:-1] & padded[2:], 0, -1)
    return padded


def _shift(by: NDArray[np.generic]) -> NDArray[np.float64]:
    return scaling((1, 1, 1), by)


def _outline(lasso: Lasso, length: float) -> NDArray[np.float64]:
    return lasso.outline() / (length if lasso.camera.height else 1)


def _raster_frame(outline: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the centre and the side of a square around an outline."""
    return np.append((outline.min(axis=0) + outline.max(axis=0)) / 2, 1.1 * np.ptp(outline, axis=0).max())


def _shape_struct(cut: Cut, grid: Grid) -> NDArray[np.void]:
    shape = cut.shape
    if isinstance(shape, Box | Ellipsoid):
        axes, origin = np.array(shape.axes), shape.center
        halves = np.array(shape.radii) if isinstance(shape, Ellipsoid) else np.divide(shape.size, 2)
        size = (halves / grid.length).clip(1e-9, 1e15)
    else:
        axes, origin = shape.camera.axes * [[1], [1], [-1]], shape.camera.position
        size = _raster_frame(_outline(shape, grid.length))
    rows = axes @ (_shift(-np.array(origin)) @ grid.affine @ _shift(np.negative(grid.first)))[:3] / grid.length
    return struct(
        "Shape",
        rows=rows.clip(-1e15, 1e15),
        size=(*size, 1),
        kind=constant(f"{shape.kind.upper()}_SHAPE"),
        sign=-1 if cut.keeps else 1,
        is_perspective=isinstance(shape, Lasso) and not shape.camera.height,
    )
