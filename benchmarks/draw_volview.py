"""volview's side of the speed benchmark. Each `draw_*.py` has a `drawer` like this one."""

import os

from cases import AMBIENT, ANISOTROPY, BOUNCES, DIFFUSE, FOV, SAMPLES
from numpy import diag

import volview as vv
from volview.modes import MODES


def drawer(case, mode):
    """Return a function from an azimuth in degrees to the case's picture: RGB rows, the top one first."""
    layer = vv.Layer(
        volume=vv.Volume(case.voxels, diag([*case.spacing, 1])),
        transfer=vv.TransferFunction(points=case.points),
        ambient=AMBIENT,
        diffuse=DIFFUSE,
        specular=0,
        anisotropy=ANISOTROPY,
        surface=0,
        level=case.level,
        window=case.window,
    )
    # A processor that has only AVX2 gets 8 lanes. The runtime goes on reporting this one's width.
    is_held = os.environ.get("CL_CONFIG_CPU_TARGET_ARCH") == "core-avx2"
    traced, renderer = MODES[mode].is_monte_carlo, vv.Renderer(lanes=8 if is_held else None)
    lights = [vv.Sky(radiance=1)] if traced else None
    scene = vv.Scene(layers=[layer], mode=mode, bounces=BOUNCES, lights=lights, denoise=False)

    def draw(azimuth):
        position, target, up = case.camera(azimuth)
        camera = vv.Camera(position=position, target=target, up=up, fov=FOV)
        picture = renderer.render(scene.replace(camera=camera), (case.size,) * 2, SAMPLES if traced else 1)
        return (picture.raw if traced else picture.pixels)[..., :3]

    return draw
