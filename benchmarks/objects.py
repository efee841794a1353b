"""Time a scan with many triangles, tracts and spheres in it, beside its plain frame. Prints one table.

    uv run python benchmarks/objects.py [SCAN] [--modes shaded cinematic]

The objects are generated, and fill the scan's box. A frame is the mean of an orbit, from the scene to its pixels, with
one sample, and the quickest of `--repeats` rounds. Preparing is what the first frame takes beyond that, with the
kernels compiled: it builds the objects' hierarchy and normals, and uploads them.
"""

import time

import numpy as np
from tables import SAMPLE, heading, parser_for, row

import volview as vv

VIEWS = 8


def folded_surface(triangles):
    """Return the vertices and faces of a ball with folds like a cortex's, within -1 to 1."""
    rows = round((triangles / 4) ** 0.5)
    down, around = np.meshgrid(np.linspace(0, np.pi, rows + 1), np.arange(2 * rows) * np.pi / rows, indexing="ij")
    ball = np.stack([np.sin(down) * np.cos(around), np.sin(down) * np.sin(around), np.cos(down)], axis=-1)
    folds = np.sin(ball @ np.random.default_rng(0).normal(0, 12, (3, 8))).mean(axis=-1, keepdims=True)
    a = np.arange(rows * 2 * rows).reshape(rows, -1)
    b, c, d = np.roll(a, -1, axis=1), a + 2 * rows, np.roll(a, -1, axis=1) + 2 * rows
    return (ball * (0.88 + 0.12 * folds)).reshape(-1, 3), np.stack([a, c, b, b, c, d], axis=-1).reshape(-1, 3)


def tracts(count, points=100, bundles=50):
    """Return lines `[count, points, 3]` in curved bundles that fan out at their ends, within -1 to 1."""
    random, along = np.random.default_rng(0), np.linspace(0, 1, points)[:, None]
    controls = random.uniform(-0.85, 0.85, (bundles, 4, 3))[np.arange(count) % bundles]
    controls += random.normal(size=(count, 4, 3)) * np.array([0.08, 0.04, 0.04, 0.08])[:, None]
    weights = np.array([1, 3, 3, 1]) * along ** np.arange(4) * (1 - along) ** np.arange(3, -1, -1)
    return (weights @ controls).clip(-1, 1)


def cases(corners):
    """Return the objects of each row, in the box of these corners."""
    centre, reach = corners.mean(axis=0), 0.4 * np.ptp(corners, axis=0)
    (vertices, faces), lines = folded_surface(1_000_000), centre + reach * tracts(10_000)
    mesh = vv.Triangles(vertices=centre + reach * vertices, faces=faces)
    ways = abs(np.gradient(lines, axis=1)).reshape(-1, 3)
    centres = centre + reach * np.random.default_rng(0).uniform(-1, 1, (100_000, 3))
    return {
        "1,000,000 triangles": mesh,
        "the same, translucent": mesh.replace(opacity=0.4),
        "10,000 tracts of 100 points": vv.Tubes(lines=lines, color=ways / ways.max(axis=1, keepdims=True).clip(1e-9)),
        "100,000 spheres": vv.Spheres(centers=centres),
    }


def seconds_for(renderer, scenes, size):
    start = time.perf_counter()
    for scene in scenes:
        _ = renderer.render(scene, size, samples=1).pixels
    return (time.perf_counter() - start) / len(scenes)


def main():
    parser = parser_for(__doc__)
    parser.add_argument("scan", nargs="?", default=SAMPLE)
    parser.add_argument("--modes", nargs="+", default=["shaded"])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    opened, size = vv.scene_of(options.scan), (options.size, options.size)
    camera, objects = opened.camera_for(1), cases(opened.layers[0].corners())
    heading(["Mode", "Objects"], ["Frame, ms", "Per plain frame", "Preparing, s"])
    for mode in options.modes:
        orbit = [opened.replace(mode=mode, camera=camera.orbited(10 + 360 * n / VIEWS)) for n in range(VIEWS)]
        renderer = vv.Renderer()
        plain = min(seconds_for(renderer, orbit, size) for _ in range(options.repeats + 1))
        row(mode, "none", f"{1000 * plain:.0f}", 1, "")
        for name, each in objects.items():
            renderer = vv.Renderer()  # which has no hierarchy yet
            seconds_for(renderer, [orbit[0].replace(objects=[vv.Spheres(centers=[camera.target])])], size)
            scenes = [scene.replace(objects=[each]) for scene in orbit]
            first = seconds_for(renderer, scenes[:1], size)
            frame = min(seconds_for(renderer, scenes, size) for _ in range(options.repeats))
            row(mode, name, f"{1000 * frame:.0f}", f"{frame / plain:.2f}", f"{first - frame:.2f}")


if __name__ == "__main__":
    main()
