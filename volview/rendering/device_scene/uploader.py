"""From a render plan to a kernel with its arguments."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from volview.caching import LruCache
from volview.opencl.device import Defines, Device
from volview.opencl.sources import constant, struct
from volview.rendering.device_scene.geometry import Grid, as_matrix, camera_struct, ray_origins_struct
from volview.rendering.device_scene.layers import FrameSpec, LayerBindings, LayerCache
from volview.rendering.device_scene.light_volume import (
    BoundMedia,
    LightGrid,
    LightVolumeCache,
    ObjectsSpec,
    PyramidSpec,
)
from volview.rendering.device_scene.lighting import lighting_struct, sky_of
from volview.rendering.device_scene.sections import sections_struct, set_subject, with_sections
from volview.rendering.device_scene.sky import DeviceSky, SkySpec
from volview.rendering.half_spaces import HalfSpace
from volview.rendering.overlap import OverlapCheck
from volview.rendering.plan import PlannedLayer, RenderPlan
from volview.volume import Volume

if TYPE_CHECKING:
    from volview.rendering.objects.bindings import ObjectCache

FRAME_BYTES_KEPT = 2**29  # small frames stay on the device, so that playing them is quick
_TALLEST_BAND = 32  # in pixels
_BUFFERS_OF_A_LAYER, _LIGHT_VOLUME = 7, -2  # in SCENE_PARAMETERS: a count, and a place


@dataclass(frozen=True, eq=False)
class ProxyVolume:
    """What is drawn for a layer that does not fit: a block of it, or all of it coarsely."""

    cache: LayerCache
    finest_from_own: NDArray[np.float64]


Proxies = Mapping[int, ProxyVolume]  # by the layers' places in the plan
NO_PROXIES: Proxies = {}


@dataclass(frozen=True, eq=False)
class BoundKernel:
    """An integrator with its SCENE_PARAMETERS and its defines, and what those were made from."""

    kernel: cl.Kernel
    arguments: list[Any]
    defines: Defines
    bindings: "SceneBindings"


@dataclass(frozen=True, eq=False)
class SceneBindings:
    """The SCENE_PARAMETERS and the defines of a plan's layers, before the light volume and the beams are computed."""

    layers: list[LayerBindings]
    arguments: list[Any]
    defines: Defines
    setup: NDArray[np.void]
    light_grid: LightGrid | None
    sky: DeviceSky
    objects: ObjectsSpec | None

    def media_within(self, halves: Sequence[HalfSpace] = ()) -> BoundMedia:
        assert self.light_grid
        return BoundMedia(self.arguments, self.defines, self.light_grid.region(halves))


class SceneUploader:
    """Puts plans on a device, and keeps there what the next is likely to share. A volume's part goes when it does."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self._frames: WeakKeyDictionary[Volume, LruCache[LayerCache]] = WeakKeyDictionary()
        self._skies: LruCache[DeviceSky] = LruCache(2)
        self._light_volumes = LightVolumeCache(device)
        self._overlap_checks: LruCache[None] = LruCache(8)

    @cached_property
    def _objects(self) -> "ObjectCache":
        from volview.rendering.objects.bindings import ObjectCache  # here, as most scenes have none

        return ObjectCache(self.device)

    def bind(
        self,
        plan: RenderPlan,
        proxies: Proxies = NO_PROXIES,
        *,
        in_passes: bool = False,
        light_volume: cl.Buffer | None = None,
    ) -> BoundKernel:
        """Return the plan's integrator, ready to launch.

        Args:
            plan: What is drawn.
            proxies: What is drawn for the layers that do not fit.
            in_passes: Whether the kernel draws one region, and keeps each ray's state for the next.
            light_volume: The light volume of the whole scene, where the proxies are only a part of it.
        """
        device, bound = self.device, self.bindings(plan, proxies)
        arguments = bound.arguments.copy()
        if bound.light_grid:
            arguments[_LIGHT_VOLUME] = light_volume or self._light_volume(bound, [bound.media_within()])
        if not plan.is_thin_slice:
            across, down = beams_of(plan.size)
            bound_beams = device.kernels("precompute/beams.cl", bound.defines)["bound_beams"]
            device.launch(bound_beams, (across // device.lanes, down), *arguments)
        defines = {
            **bound.defines,
            **film_defines(plan),
            **dict(plan.integrator.defines),
            "INTEGRATOR": True,
            "IN_PASSES": in_passes,
            "LIGHT_VOLUME": bound.light_grid is not None,
            "SKY_IMAGE": bound.sky.aliases is not None,
            "SURFACES": bool(plan.objects) or any(each.traits["surfaces"] for each in bound.layers),
            "EMISSIVE": any(each.traits["emission"] for each in bound.layers),
            "TINTED": any(each.kind == "COLORED" or each.traits["tints"] for each in bound.layers),
        }
        return BoundKernel(
            device.kernels(f"integrators/{plan.integrator.file}", defines)["render"], arguments, defines, bound
        )

    def light_volume(
        self, plan: RenderPlan, proxies: Proxies, regions: Iterable[tuple[Proxies, Sequence[HalfSpace]]] | None = None
    ) -> cl.Buffer:
        """Return the light volume of a plan with streamed layers.

        With `regions`, `proxies` only identify the media, and each region gives its own proxies within its half-spaces.
        """
        bound = self.bindings(plan, proxies)
        if regions is None:
            return self._light_volume(bound, [bound.media_within()])
        return self._light_volume(bound, (self.bindings(plan, own).media_within(halves) for own, halves in regions))

    def bindings(self, plan: RenderPlan, proxies: Proxies) -> SceneBindings:
        """Upload what the device lacks of the plan's layers and lights, and return it as a kernel's arguments."""
        device, scene = self.device, plan.scene
        if len(plan.layers) > 1:
            self._overlap_checks.get(OverlapCheck.of(plan))
        light_grid = LightGrid.of(plan) if plan.has_light_volume else None
        layers = [self._bound_layer(plan, each, proxies.get(n), light_grid) for n, each in enumerate(plan.layers)]
        layers = [with_sections(plan, planned, bound) for planned, bound in zip(plan.layers, layers, strict=True)]
        places = {planned.number: place for place, planned in enumerate(plan.layers)}
        painted = [self._bound_layer(plan, each, proxies.get(places[each.number])) for each in plan.painted_layers]
        sky, (across, down) = self._skies.get(SkySpec.of(sky_of(plan)), device), beams_of(plan.size)
        setup = struct(
            "SceneSetup", camera=camera_struct(plan), lighting=lighting_struct(plan, sky), beams_across=across
        )
        if light_grid:
            setup["light_grid"] = light_grid.struct(scene.occlusion, scene.shadows)
        if painted:
            setup["sections"] = sections_struct(plan)
        objects = [self._objects.bind(plan, light_grid)] if plan.objects else []
        arguments = [_uploaded(device, [each.setup for each in layers + painted + objects])]
        arguments += [*(buffer for each in layers + painted + objects for buffer in each.buffers), device.upload(setup)]
        arguments += [sky.cells, sky.aliases or device.nothing, device.nothing, device.empty(8 * across * down)]
        defines = layer_defines([each.traits_in_c() for each in layers + painted], len(painted))
        if objects:
            defines = {**defines, "OBJECTS": True, "OBJECTS_ON_TOP": plan.mode.is_projection}
        return SceneBindings(layers, arguments, defines, setup, light_grid, sky, ObjectsSpec.of(plan))

    def _bound_layer(
        self, plan: RenderPlan, planned: PlannedLayer, proxy: ProxyVolume | None, light_grid: LightGrid | None = None
    ) -> LayerBindings:
        cache = proxy.cache if proxy else self._frame(planned)
        cache.share_among(sum(each.layer.volume is planned.layer.volume for each in plan.layers))
        affine = planned.layer.affine @ proxy.finest_from_own if proxy else planned.layer.affine
        grid = Grid(as_matrix(affine), cache.bricks.shape, tuple(cache.bricks.brickmap.first.tolist()), planned.length)
        ray_origins, anchor = ray_origins_struct(grid, plan)
        bound = cache.bind(planned, grid, ray_origins, anchor)
        # A block's own sides are no faces of the volume.
        own_from_finest = np.linalg.inv(proxy.finest_from_own) if proxy else np.eye(4)
        ends = np.array([(0, 0, 0), planned.layer.volume.frame_shape(planned.layer.frame)]) - 0.5
        bound.setup["placement"]["volume_ends"][:, :3] = (
            ends @ own_from_finest[:3, :3].T + own_from_finest[:3, 3] - anchor
        )
        if plan.painted and planned.mode.is_slice:
            set_subject(bound.setup, planned, cache.bricks.brickmap)
        if light_grid:
            light_grid.place(bound.setup, affine, anchor)
        return bound

    def _frame(self, planned: PlannedLayer) -> LayerCache:
        volume = planned.layer.volume
        frames = self._frames.setdefault(volume, LruCache(max(3, FRAME_BYTES_KEPT // (4 * volume.nbytes + 2**23))))
        return frames.get(FrameSpec.of(planned), self.device, volume)

    def _light_volume(self, bound: SceneBindings, parts: Iterable[BoundMedia]) -> cl.Buffer:
        assert bound.light_grid
        pyramid = PyramidSpec(tuple(each.medium for each in bound.layers), bound.objects, bound.light_grid)
        return self._light_volumes.get(pyramid, bound.setup, bound.defines, parts)


def beams_of(size: tuple[int, int]) -> tuple[int, int]:
    """Return how many beams a picture of this size has across and down."""
    side = constant("BEAM_SIDE")
    return -(-size[0] // (16 * side)) * 16, -(-size[1] // _TALLEST_BAND) * _TALLEST_BAND // side


def bare_arguments(device: Device, plan: RenderPlan, setups: Sequence[NDArray[np.void]]) -> list[cl.Buffer]:
    """Return SCENE_PARAMETERS for a kernel that reads no voxels and no light. One row of beams serves for all."""
    of_layers, of_light = [device.nothing] * (_BUFFERS_OF_A_LAYER * len(setups)), [device.nothing] * 3
    setup, beams = struct("SceneSetup", camera=camera_struct(plan)), device.zeros(8 * beams_of(plan.size)[0])
    return [_uploaded(device, setups), *of_layers, device.upload(setup), *of_light, beams]


def layer_defines(traits: list[str], painted: int = 0) -> Defines:
    """Return the defines that tell a program its layers, given each one's Traits. So many of the last are `painted`."""
    return {
        "LAYERS": len(traits) - painted,
        "PAINTED_LAYERS": painted,
        "EACH_LAYER(f)": " ".join(f"f({number})" for number in range(len(traits))),
        **{f"TRAITS_{number}": each for number, each in enumerate(traits)},
    }


def film_defines(plan: RenderPlan) -> Defines:
    """Return the defines that tell a program the film's channels and the size of a ray's state."""
    return {"DEPTH_CHANNEL": "depth" in plan.channels, "LAYER_STATE_FLOATS": plan.integrator.state_floats}


def _uploaded(device: Device, setups: Sequence[NDArray[np.void]]) -> cl.Buffer:
    return device.upload(np.frombuffer(b"".join(each.tobytes() for each in setups), np.uint8))
