"""One layer on the device: what is cached for its frame, and what a kernel is given of it."""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from volview.caching import LruCache
from volview.fitting.attenuation import Attenuation
from volview.opencl.device import Device
from volview.opencl.sources import struct
from volview.rendering.device_scene.brickmap import DeviceBrickmap
from volview.rendering.device_scene.finish import finish_ramps
from volview.rendering.device_scene.geometry import Grid, placement_struct
from volview.rendering.device_scene.macrocells import (
    MARCHED_SHIFT,
    MOST_COUNTED_IN_FLOATS,
    SEARCHED_SHIFT,
    TRACKED_SHIFT,
    Macrocells,
)
from volview.rendering.device_scene.masks import Cutting, MaskCache, mask_reach
from volview.rendering.device_scene.skip_map import SkipMapSpec, cube_shape
from volview.rendering.device_scene.table_specs import LevelTableSpec, TableSpec, WindowTableSpec
from volview.rendering.device_scene.tables import Table
from volview.rendering.plan import PlannedLayer, shortest_edge
from volview.scene.label_layer import LabelLayer
from volview.scene.regions import Plane
from volview.volume import DenseVoxels, StreamedVoxels, Volume
from volview.volume.label_shares import LabelSharesSpec
from volview.volume.smoothing import smoothed

WEAK_GRADIENT, STRONG_GRADIENT = 0.001, 0.03  # in widths of the transfer function per voxel
_serial_numbers = itertools.count()


@dataclass(frozen=True)
class FrameSpec:
    """Which frame of a volume is on the device, and how it is bricked. `DeviceBrickmap` explains the options."""

    frame: int
    as_labels: bool
    empty_is_zero: bool
    smooth: float

    @classmethod
    def of(cls, planned: PlannedLayer) -> "FrameSpec":
        return cls(planned.layer.frame, isinstance(planned.layer, LabelLayer), planned.empty_is_zero, planned.smooth)

    def build(self, device: Device, volume: Volume) -> "LayerCache":
        voxels = smoothed(volume, self.frame, self.smooth)
        assert not isinstance(voxels, StreamedVoxels)
        voxels = voxels.without_zeros() if self.empty_is_zero and isinstance(voxels, DenseVoxels) else voxels
        return LayerCache(
            DeviceBrickmap(device, voxels, volume.about, as_labels=self.as_labels, empty_is_zero=self.empty_is_zero)
        )


class DeviceTable(NamedTuple):
    """A table, and its rows on the device."""

    table: Table
    rows: cl.Buffer


@dataclass(frozen=True)
class _DeviceTableSpec:
    table: TableSpec

    def build(self, bricks: DeviceBrickmap) -> DeviceTable:
        table = self.table.build(bricks)
        return DeviceTable(table, bricks.device.upload(table.rows))


@dataclass(frozen=True)
class _DeviceSharesSpec:
    shares: LabelSharesSpec

    def build(self, bricks: DeviceBrickmap) -> cl.Buffer:
        assert bricks.labels
        return bricks.device.upload(self.shares.build(bricks.labels, bricks.shape if bricks.is_dense else None))


@dataclass(frozen=True)
class MediumSpec:
    """All that decides a layer's extinction at each point. `bricks` is the serial number of its `LayerCache`."""

    bricks: int
    table: TableSpec
    grid: Grid
    planes: tuple[Plane, ...]
    cutting: Cutting
    tints: bool


@dataclass(frozen=True, eq=False)
class LayerBindings:
    """What a kernel is given of one layer.

    Attributes:
        medium: The record that the buffers were made from.
        kind: The kind of its voxels, as `shared/device_scene.h` names them.
        traits: The other constants of its program.
        setup: Its LayerSetup struct.
        buffers: The LAYER_PARAMETERS of `shared/device_scene.h`.
    """

    medium: MediumSpec
    kind: str
    traits: dict[str, int]
    setup: NDArray[np.void]
    buffers: list[cl.Buffer]

    def traits_in_c(self) -> str:
        """Return the initialiser of the layer's Traits struct."""
        others = "".join(f", .{name} = {int(value)}" for name, value in self.traits.items())
        return f"{{.voxels = {self.kind}_VOXELS{others}}}"


class LayerCache:
    """One brickmap on the device, with the tables, skip maps and masks of the ways in which it was last shown."""

    def __init__(self, bricks: DeviceBrickmap, skip_maps: int = 3) -> None:
        self.bricks, self.masks, self._number = bricks, MaskCache(bricks), next(_serial_numbers)
        tracked, searched, self.marched = (
            Macrocells(bricks, shift) for shift in (TRACKED_SHIFT, SEARCHED_SHIFT, MARCHED_SHIFT)
        )
        self.macrocells = {cells.shift: cells for cells in (tracked, searched, self.marched)}
        self._tables: LruCache[DeviceTable] = LruCache(6)
        self._shares: LruCache[cl.Buffer] = LruCache(1)
        self._skip_maps: LruCache[cl.Buffer] = LruCache(skip_maps)

    def share_among(self, layers: int) -> None:
        """Make room for so many layers that show these bricks in one picture."""
        for cache in (self._tables, self._skip_maps):
            cache.grow_to(layers)
        self.masks.share_among(layers)

    def table(self, spec: TableSpec) -> DeviceTable:
        """Return the table that `spec` describes, for these bricks."""
        return self._tables.get(_DeviceTableSpec(spec), self.bricks)

    def bind(
        self, planned: PlannedLayer, grid: Grid, ray_origins: NDArray[np.void], anchor: NDArray[np.float64]
    ) -> LayerBindings:
        """Return what a kernel needs to draw these bricks as `planned`, at `grid`, counting voxels from `anchor`."""
        bricks, nothing = self.bricks, self.bricks.device.nothing
        cutting = Cutting.of(planned, grid, has_flat_index=bricks.brickmap.depth == 0)
        medium = MediumSpec(self._number, planned.table, grid, planned.planes, cutting, planned.tints)
        (table, rows), mask = self.table(medium.table), cutting.mask and self.masks.baked(cutting.mask)
        skipping = self._skip_map_spec(planned, medium, table)
        cells = self.macrocells[skipping.cell_shift]
        auxiliary, skip_map = (
            (cells.ranges, self._skip_maps.get(skipping, self)) if planned.is_marched else [nothing] * 2
        )

        shares = LabelSharesSpec.for_voxels(grid.edges)
        if bricks.labels and planned.is_marched:
            auxiliary = self._shares.get(_DeviceSharesSpec(shares), bricks)

        layout, placement = cells.layout.copy(), placement_struct(grid, anchor, medium.planes)
        layout["cube_shape"][:3] = skipping.cube_shape
        placement["shape_count"], placement["first_live_shape"] = len(cutting.shapes.cuts), cutting.baked_cuts
        placement["label_nodes_per_voxel"][:3] = 0.5 ** np.array(shares.halvings)
        placement["mask_reach"] = mask_reach(grid)
        setup = struct(
            "LayerSetup",
            layout=layout,
            placement=placement,
            ray_origins=ray_origins,
            transfer=table.header,
            material=self._material(planned, table),
        )
        buffers = [
            bricks.index,
            bricks.pool,
            auxiliary,
            skip_map,
            rows,
            mask or nothing,
            self.masks.shapes(cutting.shapes),
        ]
        return LayerBindings(medium, bricks.kind, self._traits(planned, cutting, table, cells), setup, buffers)

    def _skip_map_spec(self, planned: PlannedLayer, medium: MediumSpec, table: Table) -> SkipMapSpec:
        edges, is_tracked, shift = medium.grid.edges, planned.is_tracked, self.marched.shift
        # In a thin medium a tighter majorant saves few collisions, and costs more steps.
        if is_tracked and float(table.header["max_extinction"]) * edges.min() * 2**shift > 1:
            shift = min(self.macrocells)
        if planned.mode.reduction in ("max", "min") and not self.bricks.labels:
            shift = max(self.macrocells)
        # Among holes, a ray that takes a mean must still pass through what is erased, to know that it is there.
        mask = None if self.bricks.has_holes and planned.mode.reduction == "mean" else medium.cutting.mask
        return SkipMapSpec(medium.table, mask, shift, cube_shape(edges), float(edges.min()) if is_tracked else None)

    def _traits(self, planned: PlannedLayer, cutting: Cutting, table: Table, cells: Macrocells) -> dict[str, int]:
        bricks, spec = self.bricks, planned.table
        return {
            "index_depth": bricks.brickmap.depth,
            "full": bricks.brickmap.is_full,
            "many_cells": cells.count > MOST_COUNTED_IN_FLOATS,
            "holes": bricks.has_holes,
            "gradient_opacity": bool(table.header["gradient_points"]),
            "emission": table.glows,
            "surfaces": planned.is_tracked and planned.layer.surface > 0,
            "finish": table.has_finishes or len(finish_ramps(planned, bricks.brickmap)) > 0,
            "signed_values": planned.is_marched and planned.reduction == "farthest",
            "logarithmic": bool(table.header["origin_position"]),
            "inverted": planned.is_marched and isinstance(spec, WindowTableSpec) and spec.values.is_inverted,
            "empty_is_zero": isinstance(spec, LevelTableSpec) and bricks.empty_is_zero,
            "levels": len(_levels(spec)),
            "translucent": isinstance(spec, LevelTableSpec) and any(color[3] < 1 for color in spec.colors),
            "wide_labels": bool(bricks.labels and bricks.labels.is_wide),
            "planes": bool(planned.planes),
            "cuts": bool(cutting.shapes.cuts),
            "live_cuts": cutting.baked_cuts < len(cutting.shapes.cuts),
            "mask": cutting.mask is not None,
            "tints": planned.tints,
            "volume_masks": bool(planned.layer.masks),  # that of a CT's table passes through air
            "even_faces": planned.cut_face != "open" and not planned.mode.is_projection,
            "adds": planned.adds,
        }

    def _material(self, planned: PlannedLayer, table: Table) -> NDArray[np.void]:
        layer, spec, brickmap = planned.layer, planned.table, self.bricks.brickmap
        named = ("ambient", "diffuse", "specular", "shininess", "anisotropy", "surface", "roughness")
        material = struct("Material", **{name: getattr(layer, name) for name in named})
        # This gradient crosses the whole transfer function in one voxel.
        steepest = np.clip(table.width * planned.length / shortest_edge(layer), 1e-9, 1e18)
        material["weak_gradient"], material["strong_gradient"] = steepest * WEAK_GRADIENT, steepest * STRONG_GRADIENT
        if isinstance(layer, LabelLayer):
            material["flat_opacity"], material["outline_pixels"] = layer.opacity, layer.outline
            return material
        material["zero"], *levels = brickmap.elements([0, *_levels(spec)]).clip(-1e37, 1e37)
        material["levels"][: len(levels)] = levels
        material["value_scale"], material["value_offset"] = brickmap.scale, brickmap.offset
        ramps = finish_ramps(planned, brickmap)
        material["finish"][: len(ramps)], material["finish_points"] = ramps, len(ramps)
        if isinstance(spec, LevelTableSpec):
            material["insides"][: len(levels)] = [surface.inside for surface in spec.surfaces]
            material["level_opacities"][: len(levels)] = [color[3] for color in spec.colors]
        if isinstance(spec, WindowTableSpec) and spec.reduction == "mean":
            material["floor_value"] = spec.values.floor_element(brickmap)
        if isinstance(spec, WindowTableSpec) and spec.reduction == "integral":
            floor, vacuum, per_value = Attenuation.of(is_ct=spec.values.is_ct)
            elements = brickmap.elements([floor, vacuum, *(spec.clear or (0, 0))]).clip(-1e37, 1e37)
            material["floor_value"], material["vacuum"], material["clear_from"], material["clear_until"] = elements
            material["value_scale"], material["value_offset"] = brickmap.scale * per_value * planned.length, 0
        return material


def _levels(spec: TableSpec) -> list[float]:
    return [surface.level for surface in spec.surfaces] if isinstance(spec, LevelTableSpec) else [0.0]
