"""The light volume: ambient occlusion and soft shadows on a coarse grid, for the modes with Blinn-Phong shading.

Both are traced as cones through a pyramid of opacities (Crassin et al., 2011). Each is rebuilt only when it must be.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from volview.caching import LruCache
from volview.opencl.device import Defines, Device
from volview.opencl.sources import constant, struct
from volview.rendering.device_scene.geometry import Matrix, as_matrix
from volview.rendering.device_scene.layers import MediumSpec
from volview.rendering.half_spaces import HalfSpace
from volview.rendering.plan import RenderPlan
from volview.scene.regions import Plane

MOST_NODES = 400_000
MOST_NODES_ALONG = 256
RIM = 2  # nodes around the volume, where light is read above its outermost surfaces
_PROGRAM = "precompute/light_volume.cl"


@dataclass(frozen=True)
class LightGrid:
    """Evenly spaced nodes around all layers and objects, along the first layer's axes and no finer than the voxels.

    `spacing` is that of the nodes, and `length` the kernels' unit of length, both in the world.
    """

    world_from_node: Matrix
    counts: tuple[int, ...]
    spacing: float
    length: float

    @classmethod
    def of(cls, plan: RenderPlan) -> "LightGrid":
        edges, (corners, length, *_) = plan.layers[0].layer.affine[:3, :3], plan.extent
        axes = edges / np.linalg.norm(edges, axis=0)
        along = np.linalg.solve(axes, corners.T)
        extent = np.ptp(along, axis=1)
        spacing = max(np.cbrt(extent.prod() / MOST_NODES), extent.max() / MOST_NODES_ALONG, length)
        counts = np.ceil(extent / spacing - 1e-6).astype(int) + 2 * RIM
        world_from_node = np.eye(4)
        world_from_node[:3] = np.column_stack([axes * spacing, axes @ (along.min(axis=1) + (0.5 - RIM) * spacing)])
        return cls(as_matrix(world_from_node), tuple(counts.tolist()), float(spacing), length)

    @cached_property
    def levels(self) -> list[tuple[int, int, int, int]]:
        """For each level of the pyramid, its nodes along x, y and z, and where it starts."""
        levels: list[tuple[int, int, int, int]] = []
        counts, start = np.array(self.counts), 0
        while len(levels) < constant("MAX_PYRAMID_LEVELS") and counts.max() > 2:
            x, y, z = (counts + 2).tolist()  # one that holds nothing, and the spare
            levels.append((x + -x % 16, y, z, start))
            start += levels[-1][0] * y * z
            counts = (counts + 1) // 2
        return levels

    def place(self, setup: NDArray[np.void], affine: NDArray[np.float64], anchor: NDArray[np.float64]) -> None:
        """Write into a layer's setup where the nodes are among its voxels."""
        voxel_from_node = np.linalg.solve(affine, self.world_from_node)
        voxel_from_node[:3, 3] -= anchor
        setup["voxel_from_node"], setup["node_from_voxel"] = voxel_from_node[:3], np.linalg.inv(voxel_from_node)[:3]

    def region(self, halves: Sequence[HalfSpace]) -> NDArray[np.void]:
        """Return a Region struct in the coordinates of the nodes."""
        region = struct("Region", count=len(halves))
        for plane, half in zip(region["planes"], halves, strict=False):
            row = half.normal @ self.world_from_node[:3] / self.spacing
            plane["normal"], plane["distance"][0] = (*row[:3], half.side), row[3] - half.offset / self.spacing
        return region

    def struct(self, occlusion: float = 0, shadows: float = 0) -> NDArray[np.void]:
        """Return the LightGrid struct, with these strengths of the two effects."""
        return struct(
            "LightGrid",
            levels=self.levels,
            level_count=len(self.levels),
            node_from_world=np.linalg.inv(np.array(self.world_from_node)[:3, :3]) * self.length,
            node_spacing=self.spacing / self.length,
            occlusion=occlusion,
            shadows=shadows,
        )

    def zeros(self, device: Device, level_count: int = 1) -> cl.Buffer:
        """Return a buffer with a word for each node of so many levels."""
        x, y, z, start = self.levels[level_count - 1]
        return device.zeros(4 * (start + x * y * (z + 1) + x + 8))

    def work_items(self, device: Device, level: int = 0) -> tuple[int, int, int]:
        x, y, z, _ = self.levels[level]
        return x // device.lanes, y, z


@dataclass(frozen=True, eq=False)
class BoundMedia:
    """The layers' media within one region, as a kernel's arguments and defines."""

    arguments: list[Any]
    defines: Defines
    region: NDArray[np.void]


@dataclass(frozen=True, eq=False)
class _Resources:
    """What builds a light volume. `parts` hold the media that the specs name, and can be gone through once."""

    device: Device
    kernels: dict[str, cl.Kernel]
    parts: Iterable[BoundMedia]
    pyramids: LruCache[cl.Buffer]
    occlusions: LruCache[cl.Buffer]

    def setup(self, grid: LightGrid, sun_cones: Matrix = ()) -> cl.Buffer:
        setup = struct("SceneSetup", light_grid=grid.struct(), lighting=struct("Lighting", sun_count=len(sun_cones)))
        setup["lighting"]["suns"]["toward"][: len(sun_cones)] = np.reshape(sun_cones, (-1, 4))
        return self.device.upload(setup)


@dataclass(frozen=True)
class ObjectsSpec:
    """All that decides the light which a plan's objects stop and scatter."""

    looks: tuple[Any, ...]
    planes: tuple[Plane, ...]

    @classmethod
    def of(cls, plan: RenderPlan) -> "ObjectsSpec | None":
        looks = tuple((each.shape_key, each.color_key, each.opacity) for each in plan.objects)
        return cls(looks, tuple(plan.planes)) if looks else None


@dataclass(frozen=True)
class PyramidSpec:
    """The opacity of all media and objects at each node, with coarser levels of it."""

    media: tuple[MediumSpec, ...]
    objects: ObjectsSpec | None
    grid: LightGrid

    def build(self, resources: _Resources) -> cl.Buffer:
        device, grid, setup = resources.device, self.grid, resources.setup(self.grid)
        pyramid = grid.zeros(device, len(grid.levels))
        for part in resources.parts:
            add_extinction = device.kernels(_PROGRAM, part.defines)["add_extinction"]
            device.launch(add_extinction, grid.work_items(device), *part.arguments, device.upload(part.region), pyramid)
            device.finish()  # a block's memory may go once the next is asked for
        if self.objects:  # each part has all of them
            add_objects = device.kernels(_PROGRAM, part.defines)["add_objects"]
            device.launch(add_objects, grid.work_items(device), *part.arguments, pyramid)
        device.launch(resources.kernels["finest_level"], grid.work_items(device), setup, pyramid)
        for level in range(1, len(grid.levels)):
            device.launch(resources.kernels["coarser_level"], grid.work_items(device, level), setup, level, pyramid)
        return pyramid


@dataclass(frozen=True)
class OcclusionSpec:
    """A light volume with ambient occlusion alone, or an empty one."""

    pyramid: PyramidSpec
    is_traced: bool

    def build(self, resources: _Resources) -> cl.Buffer:
        device, grid = resources.device, self.pyramid.grid
        built = grid.zeros(device)
        if self.is_traced:
            pyramid = resources.pyramids.get(self.pyramid, resources)
            device.launch(
                resources.kernels["occlusion"], grid.work_items(device), resources.setup(grid), pyramid, built
            )
        return built


@dataclass(frozen=True)
class ShadowSpec:
    """A light volume with shadows too. Each row of `sun_cones` is a direction and the cosine of an angular radius."""

    occlusion: OcclusionSpec
    sun_cones: Matrix

    def build(self, resources: _Resources) -> cl.Buffer:
        device, grid = resources.device, self.occlusion.pyramid.grid
        pyramid = resources.pyramids.get(self.occlusion.pyramid, resources)
        occluded, built = resources.occlusions.get(self.occlusion, resources), grid.zeros(device)
        setup = resources.setup(grid, self.sun_cones)
        device.launch(resources.kernels["shadows"], grid.work_items(device), setup, pyramid, occluded, built)
        return built


class LightVolumeCache:
    """The last light volume and its parts. No buffer is written twice, as a render may still be reading it."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._pyramids, self._occlusions, self._shadows = (LruCache[cl.Buffer](1) for _ in range(3))

    def get(
        self, pyramid: PyramidSpec, setup: NDArray[np.void], defines: Defines, parts: Iterable[BoundMedia]
    ) -> cl.Buffer:
        """Return the light volume for the lights of a SceneSetup. `parts` are read only if `pyramid` is new."""
        kernels, strengths, lighting = self._device.kernels(_PROGRAM, defines), setup["light_grid"], setup["lighting"]
        resources = _Resources(self._device, kernels, parts, self._pyramids, self._occlusions)
        occlusion = OcclusionSpec(pyramid, bool(strengths["occlusion"]))
        if not strengths["shadows"]:
            return self._occlusions.get(occlusion, resources)
        sun_cones = as_matrix(lighting["suns"]["toward"][: lighting["sun_count"]])
        return self._shadows.get(ShadowSpec(occlusion, sun_cones), resources)
