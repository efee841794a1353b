"""A plan's objects on the device: what is cached of them, and what a kernel is given."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from volview.caching import LruCache
from volview.opencl.device import Device
from volview.opencl.sources import constant, struct, struct_type
from volview.rendering.device_scene.geometry import Grid, as_matrix, placement_struct
from volview.rendering.device_scene.light_volume import LightGrid
from volview.rendering.objects.primitives import Primitives, PrimitivesSpec
from volview.rendering.plan import RenderPlan
from volview.scene.layer import Layer
from volview.scene.objects import AnyObject

SPARE_SHAPES = 2  # are kept beside those in use, so that showing a hidden object again is quick
LIT = {name: Layer.model_fields[name].default for name in ("ambient", "diffuse", "specular", "shininess", "roughness")}
UNLIT = {"ambient": 1}


class ObjectBindings(NamedTuple):
    """The objects' LayerSetup struct, and the OBJECT_PARAMETERS of `shared/device_scene.h`."""

    setup: NDArray[np.void]
    buffers: list[cl.Buffer]


class _Shapes(NamedTuple):
    """The nodes and primitives of all objects in one buffer, with the rows at which each object's two parts begin."""

    buffer: cl.Buffer
    starts: NDArray[np.intp]
    each: list[Primitives]


@dataclass(frozen=True)
class _ShapesSpec:
    shapes: tuple[PrimitivesSpec, ...]

    def build(self, device: Device, cache: LruCache[Primitives]) -> _Shapes:
        cache.grow_to(len(self.shapes) + SPARE_SHAPES)
        each = [cache.get(spec) for spec in self.shapes]
        parts = [part for one in each for part in (one.nodes, one.rows)]
        starts = np.cumsum([0, *map(len, parts[:-1])]).reshape(-1, 2)
        return _Shapes(device.upload(np.concatenate(parts)), starts, each)


@dataclass(frozen=True)
class _ColorsSpec:
    """The colours at the corners of all primitives whose objects have one for each point, in a row of four words."""

    keys: tuple[Any, ...]
    sources: list[tuple[AnyObject, Primitives]] = field(compare=False)

    def build(self, device: Device) -> cl.Buffer:
        parts = []
        for source, primitives in self.sources:
            words = np.rint(source.colors() * 255).astype(np.uint8, order="C").view(np.uint32)[:, 0]
            parts.append(np.zeros((len(primitives.points), 4), np.uint32))
            parts[-1][:, : primitives.points.shape[1]] = words[primitives.points]
        return device.upload(np.concatenate(parts)) if parts else device.nothing


class ObjectCache:
    """Keeps the shapes and the colours of the last objects apart, so that a new look builds no BVH."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._primitives: LruCache[Primitives] = LruCache(1)
        self._shapes: LruCache[_Shapes] = LruCache(2)
        self._colors: LruCache[cl.Buffer] = LruCache(2)

    def bind(self, plan: RenderPlan, light_grid: LightGrid | None) -> ObjectBindings:
        """Upload what the device lacks of the plan's objects, and return what a kernel needs to draw them."""
        device, length = self._device, plan.extent.length
        specs = tuple(PrimitivesSpec(each.shape_key, each) for each in plan.objects)
        shapes = self._shapes.get(_ShapesSpec(specs), device, self._primitives)
        records, origin = np.zeros(len(specs), struct_type("Object")), plan.origin
        colored: list[tuple[AnyObject, Primitives]] = []
        for number, (source, primitives) in enumerate(zip(plan.objects, shapes.each, strict=True)):
            has_colors = isinstance(source.color, np.ndarray)
            records[number] = struct(
                "Object",
                own_from_world=np.append(origin - primitives.centre, length).clip(-1e30, 1e30) / primitives.size,
                reach=primitives.reach,
                color=np.multiply(1 if has_colors else source.color, (1, 1, 1, source.opacity)),
                kind=constant(f"{source.kind.upper()}_OBJECT"),
                nodes=shapes.starts[number, 0],
                primitives=shapes.starts[number, 1],
                colors=sum(len(each.points) for _, each in colored),
                has_colors=has_colors,
                is_opaque=source.is_opaque,
            )
            colored += [(source, primitives)] * has_colors
        keys = tuple((source.shape_key, source.color_key) for source, _ in colored)
        colors = self._colors.get(_ColorsSpec(keys, colored), device)
        return ObjectBindings(_setup(plan, light_grid), [device.upload(records), shapes.buffer, colors])


def _setup(plan: RenderPlan, light_grid: LightGrid | None) -> NDArray[np.void]:
    """Return the setup of a layer whose voxels are the kernels' world, with the objects' planes and material."""
    affine, anchor = np.diag([*[plan.extent.length] * 3, 1]), np.zeros(3)
    affine[:3, 3] = plan.origin
    placement = placement_struct(Grid(as_matrix(affine), (1, 1, 1), (0, 0, 0), plan.extent.length), anchor, plan.planes)
    placement["shape_count"] = len(plan.objects)
    is_lit = plan.mode.lighting != "none" or plan.mode.is_projection
    setup = struct("LayerSetup", placement=placement, material=struct("Material", **(LIT if is_lit else UNLIT)))
    if light_grid:
        light_grid.place(setup, affine, anchor)
    return setup
