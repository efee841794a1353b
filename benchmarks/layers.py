"""PET on CT against the two apart, and how soon a scalpel's cut shows. Prints a Markdown table.

    uv run python benchmarks/layers.py [CT PET]

A figure is the mean `shaded` frame of the quickest of three orbits, after one that compiles the kernels.
"""

import time

import numpy as np
from tables import SAMPLE, heading, parser_for, row

import volview as vv

VIEWS = 8


def milliseconds(renderer, size, scene_at):
    orbits = []
    for orbit in range(4):
        scenes = [scene_at(orbit * VIEWS + view) for view in range(VIEWS)]
        started = time.perf_counter()
        for scene in scenes:
            renderer.render(scene, (size, size))
        orbits.append((time.perf_counter() - started) / VIEWS)
    return 1000 * min(orbits[1:])


def main():
    parser = parser_for(__doc__)
    parser.add_argument("scans", nargs="*", default=[SAMPLE, SAMPLE.with_name("head_pet.nii.gz")], metavar="SCAN")
    options = parser.parse_args()
    ct, pet = map(vv.Layer.from_preset, map(vv.load, options.scans), ("ct-bone", "pet"))
    renderer, camera = vv.Renderer(), vv.framed_camera(ct)

    def orbiting(*layers):
        return lambda view: vv.Scene(layers=layers, camera=camera.orbited(10 + 360 * view / VIEWS, 15))

    def cutting(view):
        turns = np.linspace(0, 2 * np.pi, 100, endpoint=False)
        outline = np.column_stack([np.cos(turns), np.sin(turns)]) * (0.15 + 0.03 * np.sin(5 * turns + view))[:, None]
        return orbiting(ct.replace(cuts=[vv.Cut(shape=vv.Lasso(camera=camera, points=outline))]))(view)

    rows = {"CT": orbiting(ct), "PET": orbiting(pet), "PET on CT": orbiting(ct, pet), "CT, after a new lasso": cutting}
    heading(["Frame"], ["ms"])
    for name, scene_at in rows.items():
        row(name, f"{milliseconds(renderer, options.size, scene_at):.0f}")


if __name__ == "__main__":
    main()
