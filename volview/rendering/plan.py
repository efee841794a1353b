"""The render plan: a scene resolved for one picture, which every later stage takes in place of the scene."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from volview.choices import CutFace
from volview.fitting.label_transfers import with_label_transfers
from volview.fitting.masking import masks_of
from volview.fitting.slices import has_sections
from volview.fitting.thresholds import hides_zeros
from volview.modes import (
    DEPTH_INTEGRATOR,
    GBUFFER_INTEGRATOR,
    MODES,
    SHORT_PATH_INTEGRATOR,
    SLICE_MODE,
    Integrator,
    ModeSpec,
    slab_mode,
)
from volview.rendering.device_scene.table_specs import TableSpec, reduction_of, table_spec
from volview.scene.camera import Camera
from volview.scene.fields import in_use
from volview.scene.label_layer import LabelLayer
from volview.scene.layer import Layer
from volview.scene.objects import AnyObject
from volview.scene.regions import Mask, Plane
from volview.scene.scene import AnyLayer, Scene
from volview.volume.downsample import Reduction

PLANE_LEEWAY_VOXELS = 2**-8
Channel = Literal["color", "depth", "denoised"]


@dataclass(frozen=True, eq=False)
class PlannedLayer:
    """One layer as a picture draws it.

    Attributes:
        layer: The layer, with only the fields that the mode uses.
        mode: The scene's mode, or that of slices for a layer of values that tints.
        planes: All planes that clip it: its own and the scene's, with those of crop boxes and of a slab.
        length: The kernels' unit of length, in the world.
        is_overlay: Whether a slice or projection lays it over another layer.
        adds: Whether a slice or projection adds it to another layer instead.
        tints: Whether it only colours the other layers.
        is_marched: Whether rays pass through it. In a thin slice they only sample it once.
        is_tracked: Whether rays cross it by delta tracking, which needs majorants.
        number: Its place among the scene's visible layers.
        is_exact: As in the plan.
    """

    layer: AnyLayer
    mode: ModeSpec
    planes: tuple[Plane, ...]
    length: float
    is_overlay: bool
    adds: bool
    tints: bool
    is_marched: bool
    is_tracked: bool
    number: int
    is_exact: bool

    @cached_property
    def table(self) -> TableSpec:
        """What classifies the layer's values."""
        return table_spec(
            self.layer,
            self.mode,
            self.length,
            is_overlay=self.is_overlay,
            has_masks=bool(self.masks),
            is_exact=self.is_exact,
        )

    @cached_property
    def masks(self) -> list[Mask]:
        """The layer's own masks, and those that remove a CT's table or the air around the patient."""
        return masks_of(self.layer, self.mode.name)

    @property
    def cut_face(self) -> CutFace:
        """What shows where the layer is opened. Labels always show their matter."""
        return self.layer.cut_face if isinstance(self.layer, Layer) else "matter"

    @property
    def smooth(self) -> float:
        """The standard deviation of the blur of its values, in the world."""
        return self.layer.smooth if isinstance(self.layer, Layer) and not self.mode.is_projection else 0

    @cached_property
    def reduction(self) -> Reduction:
        """What stands for several values: along a ray of a projection, or in a voxel of a coarser level."""
        return reduction_of(self.layer, self.mode)

    @cached_property
    def empty_is_zero(self) -> bool:
        """Whether zeros are drawn as empty space, as in a map that was thresholded before."""
        return hides_zeros(self.layer, self.mode)


class Extent(NamedTuple):
    """Where the layers and objects are, which sets how the kernels count lengths along rays.

    Attributes:
        corners: The corners of all layers and objects, in the world.
        length: The kernels' unit of length: the shortest edge of any layer's voxels.
        origin_depth: The depth from the eye of the plane on which rays start. It is near the volumes, however far
            away the eye or the target is.
        far_depth: The depth of the farthest corner.
    """

    corners: NDArray[np.float64]
    length: float
    origin_depth: float
    far_depth: float


@dataclass(frozen=True)
class RenderPlan:
    """All that decides one picture. Equal plans give equal pictures, so a view redraws when its plan changes.

    A plan is cheap to make and to compare, as its properties are worked out when they are first used.

    Attributes:
        scene: The scene, in which each field that the mode does not use has its default.
        size: The picture's width and height in pixels.
        channels: The film's channels.
        painted: The scene as a slice shows it, if the picture has sections: slices on cut faces or on planes in 3D.
        is_exact: Whether a projection must also find the values that lie beyond its window.
    """

    scene: Scene
    size: tuple[int, int]
    channels: tuple[Channel, ...] = ("color",)
    painted: Scene | None = None
    is_exact: bool = False

    @property
    def mode(self) -> ModeSpec:
        return slab_mode(self.scene.slab_shows) if self.scene.slab else MODES[self.scene.mode]

    @property
    def integrator(self) -> Integrator:
        """The program that draws the picture."""
        own = self.mode.integrator
        if "depth" in self.channels and not own.writes_depth:
            return DEPTH_INTEGRATOR
        if self.mode.is_monte_carlo and self.scene.denoise:
            return GBUFFER_INTEGRATOR
        return SHORT_PATH_INTEGRATOR if self.mode.lighting == "single_scattering" and self.objects else own

    @property
    def is_denoised(self) -> bool:
        """Whether what the eye sees is marched, and multiplied by filtered light."""
        return self.integrator is GBUFFER_INTEGRATOR

    @property
    def is_monte_carlo(self) -> bool:
        """Whether the integrator traces light with random rays. That for a mode's depth alone does not."""
        return self.mode.is_monte_carlo and self.integrator is not DEPTH_INTEGRATOR

    @property
    def has_lens(self) -> bool:
        """Whether rays cross a lens, which blurs what is out of focus. Those that pick go through a pinhole."""
        return self.is_monte_carlo and self.scene.aperture > 0

    @property
    def is_thin_slice(self) -> bool:
        return self.mode.is_slice and not self.scene.slab

    @property
    def has_light_volume(self) -> bool:
        """Whether occlusion or shadows are read from a precomputed grid."""
        return self.mode.lighting == "blinn_phong" and bool(self.scene.occlusion or self.scene.shadows)

    @cached_property
    def camera(self) -> Camera:
        """The scene's own, or one that frames it beside its legend and colour bars."""
        if self.scene.camera or not self.scene.annotations:
            return self.scene.camera_for(self.size[0] / self.size[1])
        from volview.annotations.room import camera_beside_keys  # here, as fonts are slow to import

        return camera_beside_keys(self.scene, self.size)

    @cached_property
    def layers(self) -> tuple[PlannedLayer, ...]:
        """The layers that are drawn, in the order that the mode wants."""
        layers = with_label_transfers([layer for layer in self.scene.layers if layer.visible])
        planes = self.planes
        if not layers:  # one that is all clipped away gives the empty picture
            layers = [self.scene.reference_layer]
            planes = [Plane(point=layers[0].corners().max(axis=0) + np.ptp(layers[0].corners()), normal=(1, 1, 1))]
        numbers = list(range(len(layers)))
        if self.mode.is_projection:  # labels go on top
            numbers.sort(key=lambda number: isinstance(layers[number], LabelLayer))
        else:  # the light volume follows the axes of the first
            numbers.sort(key=lambda number: abs(np.linalg.det(layers[number].affine)))
        shown = [layers[number] for number in numbers]
        tints, length = (
            [layer.tints and not all(each.tints for each in shown) for layer in shown],
            min(map(shortest_edge, shown)),
        )
        paints = [tint and isinstance(layer, Layer) for tint, layer in zip(tints, shown, strict=True)]
        return tuple(
            PlannedLayer(
                layer,
                MODES[SLICE_MODE] if paints[place] else self.mode,
                self._planes_of(layer, planes),
                length,
                is_overlay=self.mode.is_projection and place > 0 and not _is_additive(layer),
                adds=place > 0 and _is_additive(layer),
                tints=tints[place],
                is_marched=not (self.is_thin_slice or paints[place]),
                is_tracked=self.is_monte_carlo and not paints[place],
                number=numbers[place],
                is_exact=self.is_exact,
            )
            for place, layer in enumerate(shown)
        )

    @cached_property
    def objects(self) -> tuple[AnyObject, ...]:
        """The objects that the kernels draw. In a slice they are outlines, which are laid over the picture."""
        return () if self.mode.is_slice else tuple(each for each in self.scene.objects if each.visible and each.opacity)

    @cached_property
    def extent(self) -> Extent:
        corners = np.concatenate([each.corners() for each in (*(one.layer for one in self.layers), *self.objects)])
        depths = ((self.camera.position - corners) @ self.camera.axes[2]).tolist()
        origin_depth = min(max(self.camera.distance, min(depths)), max(depths))
        return Extent(corners, self.layers[0].length, origin_depth, max(depths))

    @property
    def origin(self) -> NDArray[np.float64]:
        """The world point where the camera's axis meets the plane on which rays start. Kernels count from it."""
        camera = self.camera
        return np.asarray(camera.target + camera.axes[2] * (camera.distance - self.extent.origin_depth))

    @cached_property
    def painted_layers(self) -> tuple[PlannedLayer, ...]:
        """The layers as sections show them, from the lowest to the topmost."""
        return RenderPlan(self.painted, self.size).layers if self.painted else ()

    def planes_that_hide(self, planned: PlannedLayer) -> tuple[Plane, ...]:
        """Return the planes behind which the picture needs none of a layer's voxels."""
        if self.scene.slice_planes:
            return ()
        return tuple(self.planes) if self.painted else planned.planes

    @property
    def planes(self) -> list[Plane]:
        """The planes that clip all of the scene, with those of its crop box and of a slab."""
        scene, camera = self.scene, self.camera
        planes = [*scene.clip, *(scene.crop.planes() if scene.crop else ())]
        sides = camera.axes[2] * [[1], [-1]] if scene.slab else ()
        return planes + [Plane(point=camera.target - side * scene.slab / 2, normal=side) for side in sides]

    def _planes_of(self, layer: AnyLayer, of_scene: list[Plane]) -> tuple[Plane, ...]:
        planes = (*of_scene, *layer.clip, *(layer.crop.planes() if layer.crop else ()))
        if not (self.is_thin_slice and planes):
            return planes
        # A slice that lies in a plane is kept whole, where rounding would keep some of its pixels.
        leeway = PLANE_LEEWAY_VOXELS * shortest_edge(layer)
        return tuple(
            each.replace(point=each.point - np.multiply(each.normal, leeway / math.hypot(*each.normal)))
            for each in planes
        )


def plan_scene(scene: Scene, size: tuple[int, int], channels: tuple[Channel, ...] = ("color",)) -> RenderPlan:
    """Return the plan for a picture of `scene` that is `size` pixels wide and high. No voxels are read."""
    mode = of_labels = MODES[scene.mode]
    if mode.is_projection and any(isinstance(layer, LabelLayer) for layer in scene.layers):
        of_labels = replace(mode, lighting="blinn_phong")  # projections show labels as shaded surfaces
    layers = tuple(
        in_use(layer, MODES[SLICE_MODE]).model_copy(update={"tints": True})
        if scene.is_tint(layer) and isinstance(layer, Layer)
        else in_use(layer, of_labels if isinstance(layer, LabelLayer) else mode)
        for layer in scene.layers
    )
    return RenderPlan(in_use(scene, of_labels).model_copy(update={"layers": layers}), size, channels, _painted(scene))


def _painted(scene: Scene) -> Scene | None:
    """Return the scene as an uncut slice, if it has sections."""
    if not has_sections(scene):
        return None
    whole = {"clip": (), "crop": None, "cuts": (), "masks": (), "remove_table": False}
    layers = tuple(
        in_use(each, MODES[SLICE_MODE]).model_copy(update={k: v for k, v in whole.items() if hasattr(each, k)})
        for each in scene.layers
    )
    return Scene.model_construct(
        layers=layers or scene.layers_or_stand_in, mode=SLICE_MODE, camera=scene.camera, view=scene.view
    )


def _is_additive(layer: AnyLayer) -> bool:
    return not isinstance(layer, LabelLayer) and layer.additive


def shortest_edge(layer: AnyLayer) -> float:
    """Return the length in the world of the shortest edge of the layer's voxels."""
    return float(np.linalg.norm(layer.affine[:3, :3], axis=0).min())
