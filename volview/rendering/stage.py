"""A scene made ready for the kernels: which program draws it, and with which arguments."""

from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pyopencl as cl

from volview.choices import PROJECTIONS, Mode
from volview.opencl.device import Defines, Device
from volview.opencl.sources import constant, struct
from volview.rendering.cast import cast_of, warn_if_apart
from volview.rendering.geometry import Grid, depths_of, view_struct
from volview.rendering.kept import Kept
from volview.rendering.light_volume import LightGrid, LightVolume
from volview.rendering.lighting import lighting_struct, sky_of
from volview.rendering.props import PropRoom
from volview.rendering.resident import Resident
from volview.rendering.sky import DeviceSky, sky_key
from volview.scene.label_layer import LabelLayer
from volview.scene.scene import AnyLayer, Scene
from volview.volume import Volume

FRAME_BYTES_KEPT = 2**29  # small frames stay on the device, so that playing them is quick
_TALLEST_BAND = 32  # in pixels

_PROGRAMS: dict[Mode, tuple[str, Defines]] = {
    "composite": ("composite.cl", {"SHADED": False}),
    "shaded": ("composite.cl", {"SHADED": True}),
    "mip": ("extreme.cl", {"SIGN": "1.0f"}),
    "minip": ("extreme.cl", {"SIGN": "-1.0f"}),
    "xray": ("xray.cl", {}),
    "slice": ("slice.cl", {}),
    "iso": ("iso.cl", {}),
    "voxels": ("voxels.cl", {}),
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


class Stagehand:
    """Sets stages, keeping on the device what the next scene is likely to share. A volume's part goes with it."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self._rooms: WeakKeyDictionary[Volume, Kept[PropRoom]] = WeakKeyDictionary()
        self._skies: Kept[DeviceSky] = Kept(2)
        self._light_volume = LightVolume(device)
        self._placements_checked: Kept[None] = Kept(8)

    def stage(self, scene: Scene, size: tuple[int, int], picks: bool = False) -> Stage:
        device, mode, camera = self.device, scene.mode, scene.camera_for(size[0] / size[1])
        cast = cast_of(scene, camera)
        affines, corners = [layer.affine for layer, _ in cast], np.array([layer.corners() for layer, _ in cast])
        self._placements_checked.get(corners.tobytes(), lambda: warn_if_apart([layer for layer, _ in cast]))
        length = min(float(np.linalg.norm(affine[:3, :3], axis=0).min()) for affine in affines)
        depths = depths_of(camera, corners.reshape(-1, 3))
        is_lit_by_volume = mode in ("shaded", "iso", "voxels") and bool(scene.occlusion or scene.shadows)
        light_grid = LightGrid(affines[0], corners.reshape(-1, 3), length) if is_lit_by_volume else None

        props = []
        for (layer, role), affine in zip(cast, affines, strict=True):
            room = self._room(layer)
            grid = Grid(affine, room.resident.shape, room.resident.brickmap.first, length)
            view, anchor = view_struct(grid, camera, size, depths)
            props.append(room.props(layer, role, grid, view, anchor))
            if light_grid:
                light_grid.place(props[-1].setup, affine, anchor)
        sky = self._skies.get(sky_key(sky_of(scene)), lambda: DeviceSky(device, sky_of(scene)))
        across = -(-size[0] // (16 * constant("BEAM_SIDE"))) * 16
        down = -(-size[1] // _TALLEST_BAND) * _TALLEST_BAND // constant("BEAM_SIDE")
        shared = struct("Shared", lighting=lighting_struct(scene, camera, sky.shape), beams_across=across)
        if light_grid:
            shared["light_grid"] = light_grid.struct(scene)

        of_layers: Defines = {
            "LAYERS": len(props),
            "EACH_LAYER(f)": " ".join(f"f({number})" for number in range(len(props))),
            **{f"TRAITS_{number}": each.traits_in_c() for number, each in enumerate(props)},
        }
        setups = device.upload(np.frombuffer(b"".join(each.setup.tobytes() for each in props), np.uint8))
        arguments = [setups, *(buffer for each in props for buffer in each.buffers), device.upload(shared)]
        arguments += [sky.cells, sky.aliases or device.nothing, device.nothing, device.empty(8 * across * down)]
        if light_grid:
            arguments[-2] = self._light_volume.updated(
                tuple(each.matter for each in props), shared, arguments, of_layers
            )
        if cast[0][1].skips:
            device.launch(
                device.kernels("beams.cl", of_layers)["bound_beams"], (across // device.lanes, down), *arguments
            )

        file, of_mode = _PROGRAMS["mip" if mode == "slice" and scene.slab else mode]
        if picks and mode not in (*PROJECTIONS, "iso"):
            file, of_mode = "pick.cl", {}
        of_scene = {
            "PICKS": picks,
            "LIGHT_VOLUME": is_lit_by_volume,
            "SKY_IMAGE": sky.aliases is not None,
            "SURFACES": any(each.traits["surfaces"] for each in props),
            "EMISSIVE": any(each.traits["emission"] for each in props),
            "TINTED": any(each.kind == "COLORED" or each.traits["tints"] for each in props),
        }
        kernel = device.kernels(file, {**of_layers, **of_scene, **of_mode})["render"]
        return Stage(kernel, arguments, length, float(view["target_depth"]))

    def _room(self, layer: AnyLayer) -> PropRoom:
        volume, as_labels = layer.volume, isinstance(layer, LabelLayer)
        kept = self._rooms.setdefault(volume, Kept(max(2, FRAME_BYTES_KEPT // (4 * volume.nbytes + 2**23))))
        return kept.get(
            (layer.frame, as_labels),
            lambda: PropRoom(Resident(self.device, volume.voxels(layer.frame), as_labels=as_labels)),
        )
