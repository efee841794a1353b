"""A scene made ready for the kernels: which program draws it, and with which arguments."""

from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from volview.choices import SCATTERING, Mode
from volview.opencl.device import Defines, Device
from volview.opencl.sources import constant, struct
from volview.rendering.geometry import Grid, placement_struct, view_struct
from volview.rendering.kept import Kept
from volview.rendering.light_volume import light_grid_struct
from volview.rendering.lighting import lighting_struct, sky_of
from volview.rendering.mode_tables import floor_of, table_for, table_key
from volview.rendering.resident import Classified, Resident
from volview.rendering.sky import sky_table
from volview.scene.camera import Camera
from volview.scene.layer import Layer
from volview.scene.lights import Sky
from volview.scene.scene import Plane, Scene
from volview.scene.windows import level_of
from volview.volume import Volume

FRAME_BYTES_KEPT = 2**29  # small frames stay on the device, so that playing them is quick
WEAK_GRADIENT, STRONG_GRADIENT = 0.001, 0.03  # in widths of the transfer function per voxel
_TALLEST_BAND = 32  # in pixels

_PROGRAMS: dict[Mode, tuple[str, Defines]] = {
    "composite": ("composite.cl", {"SHADED": False}),
    "shaded": ("composite.cl", {"SHADED": True}),
    "mip": ("extreme.cl", {"SIGN": "1.0f"}),
    "minip": ("extreme.cl", {"SIGN": "-1.0f"}),
    "xray": ("xray.cl", {}),
    "slice": ("slice.cl", {}),
    "iso": ("iso.cl", {}),
    "lit": ("lit.cl", {}),
    "cinematic": ("cinematic.cl", {}),
}


@dataclass(frozen=True, eq=False)
class Stage:
    kernel: cl.Kernel
    arguments: list[Any]  # STAGE_PARAMETERS of stage.h
    length: float  # the kernels' unit of length in the world
    target_depth: float

    def past_target(self, t: float) -> float:
        """How far beyond the camera's target the point at `t` on its axis is, in the world."""
        return (t - self.target_depth) * self.length


@dataclass(frozen=True, eq=False)
class _DeviceSky:
    shape: tuple[int, ...]
    cells: cl.Buffer
    aliases: cl.Buffer | None


class Stagehand:
    """Sets stages, keeping on the device what the next scene is likely to share. A volume's part goes with it."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self._frames: WeakKeyDictionary[Volume, Kept[Resident]] = WeakKeyDictionary()
        self._skies: Kept[_DeviceSky] = Kept(2)

    def resident(self, volume: Volume, frame: int) -> Resident:
        kept = self._frames.setdefault(volume, Kept(max(1, FRAME_BYTES_KEPT // (4 * volume.nbytes + 2**23))))
        return kept.get(frame, lambda: Resident(self.device, volume.voxels(frame)))

    def stage(self, scene: Scene, size: tuple[int, int], picks: bool = False) -> Stage:
        device, layer, mode = self.device, scene.layers[0], scene.mode
        resident = self.resident(layer.volume, layer.frame)
        grid = Grid(layer.volume.frame_affine(layer.frame), resident.shape, resident.brickmap.first)
        is_thin = mode == "slice" and not scene.slab
        classified = (resident.windowed if is_thin else resident.classified).get(
            table_key(layer, mode),
            lambda: resident.classify(
                table_for(layer, mode, resident.brickmap, grid.length),
                for_tracking=mode in SCATTERING,
                skips=not is_thin,
            ),
        )
        camera = scene.camera_for(size[0] / size[1])
        view, anchor = view_struct(grid, camera, size)
        sky = self._sky(sky_of(scene))
        setup = struct(
            "Setup",
            layout=resident.layout,
            placement=placement_struct(grid, anchor, [*scene.clip, *_slab_planes(scene, camera)]),
            view=view,
            transfer=classified.table.header,
            material=_material_struct(layer, mode, resident, classified),
            lighting=lighting_struct(scene, camera, sky.shape),
        )
        has_light_volume = mode in ("shaded", "iso") and bool(scene.occlusion or scene.shadows)
        defines = {
            **resident.defines,
            "GRADIENT_OPACITY": bool(classified.table.header["gradient_points"]),
            "EMISSIVE": classified.table.emission_rows is not None,
            "LIGHT_VOLUME": has_light_volume,
            "SURFACES": mode in SCATTERING and layer.surface > 0,
            "SKY_IMAGE": sky.aliases is not None,
        }
        if has_light_volume:
            setup["light_grid"] = light_grid_struct(scene, grid, anchor)
        arguments = [device.upload(setup), resident.index, resident.pool, resident.ranges, classified.clearances]
        arguments += [classified.rows, classified.emission_rows, sky.cells, sky.aliases or device.nothing]
        light = device.nothing
        if has_light_volume:
            light = resident.light_volume.updated((table_key(layer, mode), scene.clip), setup, arguments, defines)
        file, of_mode = _PROGRAMS["mip" if mode == "slice" and scene.slab else mode]
        defines["PICKS"] = picks
        if picks and mode in ("composite", "shaded", *SCATTERING):
            file, of_mode = "pick.cl", {}
        across, down = int(view["beams_across"]), -(-size[1] // _TALLEST_BAND) * _TALLEST_BAND // constant("BEAM_SIDE")
        arguments += [light, device.empty(8 * across * down)]
        if not is_thin:
            device.launch(
                device.kernels("beams.cl", resident.defines)["bound_beams"], (across // device.lanes, down), *arguments
            )
        return Stage(
            device.kernels(file, {**defines, **of_mode})["render"], arguments, grid.length, float(view["target_depth"])
        )

    def _sky(self, sky: Sky | None) -> _DeviceSky:
        def uploaded() -> _DeviceSky:
            table = sky_table(sky)
            aliases = None if table.aliases is None else self.device.upload(table.aliases)
            return _DeviceSky(table.cells.shape, self.device.upload(table.cells), aliases)

        return self._skies.get(sky and (sky.radiance, sky.ground, sky.image), uploaded)


def _slab_planes(scene: Scene, camera: Camera) -> list[Plane]:
    sides = (camera.axes[2], -camera.axes[2]) if scene.mode == "slice" and scene.slab else ()
    return [Plane(point=camera.target - side * scene.slab / 2, normal=side) for side in sides]


def _material_struct(layer: Layer, mode: Mode, resident: Resident, classified: Classified) -> NDArray[np.void]:
    width = max(classified.table.width, 1e-9)
    return struct(
        "Material",
        **{
            name: getattr(layer, name)
            for name in ("ambient", "diffuse", "specular", "shininess", "anisotropy", "surface", "roughness")
        },
        weak_gradient=width * WEAK_GRADIENT,
        strong_gradient=width * STRONG_GRADIENT,
        level=resident.brickmap.elements(level_of(layer)).clip(-1e37, 1e37) if mode == "iso" else 0,
        floor_value=floor_of(layer, resident.brickmap) if mode == "xray" else 0,
    )
