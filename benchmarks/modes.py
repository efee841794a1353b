"""Time a frame of each mode while orbiting, from the scene to its pixels. Prints a Markdown table.

    uv run python benchmarks/modes.py [SCAN ...]

Each scan has its default preset. A figure is the mean frame of the quickest of several orbits, after one that compiles
the kernels. The rows take turns, so that a busy moment falls on all of them.
"""

import time
from pathlib import Path

from tables import SAMPLE, heading, parser_for, row

import volview as vv
from volview.choices import MODES, SCATTERING
from volview.scene.slices import slice_scene

VIEWS = 8


def orbits(scene):
    """The scenes of each row, by its name."""
    camera = scene.camera_for(1)
    turning = [scene.replace(camera=camera.orbited(10 + 360 * view / VIEWS, 15)) for view in range(VIEWS)]
    rig = scene.replace(mode="shaded", lights="studio").lights
    fixed = [light.replace(follows_camera=False) for light in rig]
    deep = {"mode": "shaded", "occlusion": 1, "shadows": 1}
    changes = {f"`{mode}`{', one sample' * (mode in SCATTERING)}": {"mode": mode} for mode in MODES} | {
        "`shaded` with occlusion and shadows, fixed lights": {**deep, "lights": fixed},
        "`shaded` with occlusion and shadows, a rig that follows the camera": {**deep, "lights": rig},
    }
    rows = {name: [each.replace(**fields) for each in turning] for name, fields in changes.items()}
    rows["`shaded`, after an edit of the transfer function"] = [
        edited(each.replace(mode="shaded"), view / 1000) for view, each in enumerate(turning, 1)
    ]
    rows["`slice`"] = [slice_scene(scene, "axial", camera.panned(0, view / 100).target) for view in range(VIEWS)]
    return rows


def edited(scene, fraction):
    """With the transfer function moved by a fraction of its range."""
    layer = scene.layers[0]
    points = layer.transfer.points
    shift = fraction * (points[-1][0] - points[0][0])
    transfer = layer.transfer.replace(points=[(value + shift, *rgba) for value, *rgba in points])
    return scene.replace(layers=[layer.replace(transfer=transfer)])


def seconds_a_frame(renderer, scenes, size):
    renderer.render(scenes[-1], size, 1)  # builds what a change of mode needs, and an orbit does not
    start = time.perf_counter()
    for scene in scenes:
        renderer.render(scene, size, 1)
    return (time.perf_counter() - start) / len(scenes)


def main():
    parser = parser_for(__doc__)
    parser.add_argument("scans", nargs="*", type=Path, default=[SAMPLE], metavar="SCAN")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    renderer, size = vv.Renderer(), (options.size, options.size)
    for scan in options.scans:
        rows = orbits(vv.scene_of(scan))
        rounds = [
            [seconds_a_frame(renderer, scenes, size) for scenes in rows.values()] for _ in range(options.repeats + 1)
        ]
        best = dict(zip(rows, map(min, zip(*rounds, strict=True)), strict=True))
        heading([f"{scan.name} at {options.size}²"], ["Frame, ms", "Times `shaded`"])
        for name, seconds in best.items():
            row(name, f"{seconds * 1e3:.1f}", f"{seconds / best['`shaded`']:.2f}")


if __name__ == "__main__":
    main()
