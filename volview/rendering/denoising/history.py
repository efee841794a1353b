"""Carrying light from one picture to the next, while only the camera moves."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from volview.opencl.sources import struct
from volview.rendering.denoising.light_buffers import LightBuffers
from volview.rendering.device_scene.layers import MediumSpec
from volview.rendering.device_scene.light_volume import ObjectsSpec
from volview.rendering.device_scene.sky import SkySpec
from volview.rendering.device_scene.uploader import SceneBindings
from volview.rendering.plan import RenderPlan
from volview.scene.lights import Sky, Sun

# Light fades to 1 / e when the camera turns so far. Shadows move with a sun that follows the camera.
SHADOW_DEGREES, AMBIENT_DEGREES = 10.0, 20.0
MOST_KEPT = 0.9  # so that light which no longer fits goes within some pictures, whatever the camera does


@dataclass(frozen=True)
class LightSpec:
    """All that the light in a scene depends on, but for the camera. Light is reused only under an equal spec."""

    media: tuple[MediumSpec, ...]
    objects: ObjectsSpec | None
    materials: tuple[bytes, ...]
    lights: tuple[Sun | Sky, ...]
    sky: SkySpec
    upright_axes: bytes
    bounces: int
    mode: str
    lens: tuple[object, ...]  # light is gathered through it

    @classmethod
    def of(cls, plan: RenderPlan, bound: SceneBindings) -> "LightSpec":
        scene = plan.scene
        return cls(
            tuple(layer.medium for layer in bound.layers),
            bound.objects,
            tuple(layer.setup["material"].tobytes() for layer in bound.layers),
            scene.lights_in_use(),
            bound.sky.spec,
            scene.reference_layer.volume.about.upright_axes.tobytes(),
            scene.bounces,
            scene.mode,
            (scene.aperture, scene.focus),
        )


@dataclass(eq=False)
class LightHistory:
    """The light that one picture gathered.

    Attributes:
        spec: What it is the light of.
        world_from_view: From (right, down, depth) in the kernels' lengths, counted from where the camera's rays start.
        buffers: The sums of its paths.
        next_round: The first round of paths that neither it nor the pictures before it have traced.
        paths: About how many paths the sums hold for each pixel of the picture.
    """

    spec: LightSpec
    world_from_view: NDArray[np.float64]
    buffers: LightBuffers
    next_round: int = 0
    paths: float = 0

    @classmethod
    def of(cls, plan: RenderPlan, spec: LightSpec, buffers: LightBuffers) -> "LightHistory":
        camera, world_from_view = plan.camera, np.eye(4)
        world_from_view[:3, :3] = camera.axes.T * (1, -1, -1) * plan.extent.length
        world_from_view[:3, 3] = plan.origin
        return cls(spec, world_from_view, buffers)

    def take_over(self, earlier: "LightHistory", new_paths: float) -> None:
        """Add an earlier picture's light, given how many paths a pixel this one will trace."""
        earlier_from_view = np.linalg.solve(earlier.world_from_view, self.world_from_view)
        degrees = math.degrees(math.acos(np.clip((earlier_from_view[:3, :3].trace() - 1) / 2, -1, 1)))
        shadows_move = any(isinstance(light, Sun) and light.follows_camera for light in self.spec.lights)
        sun_share, ambient_share = (
            _share(math.exp(-degrees / fading), earlier.paths, new_paths)
            for fading in (SHADOW_DEGREES if shadows_move else AMBIENT_DEGREES, AMBIENT_DEGREES)
        )
        if ambient_share < 1e-3:
            return
        own, device = self.buffers, self.buffers.device
        reprojection = struct(
            "Reprojection",
            earlier_from_view=earlier_from_view[:3].clip(-1e15, 1e15),
            sun_share=sun_share,
            ambient_share=ambient_share,
        )
        layouts = own.layout, earlier.buffers.layout, device.upload(reprojection)
        buffers = own.guides, earlier.buffers.guides, earlier.buffers.sums, own.sums
        device.launch(own.kernels["reproject"], own.work_items, *layouts, *buffers)
        self.paths += earlier.paths * ambient_share


def _share(fit: float, earlier_paths: float, new_paths: float) -> float:
    """Return how much earlier light is kept. A long exposure counts no more than a run of pictures like this would."""
    fit = min(fit, MOST_KEPT)
    return fit * min(2 * new_paths / (1 - fit) / max(earlier_paths, 1e-9), 1)
