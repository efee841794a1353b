"""Time the answers that a user waits for: measuring, reformatting and selecting on one scan. Prints one table.

    uv run python benchmarks/answers.py SCAN [--only sphere ...]

The aims are for a CT of the body. The scan is loaded and has been drawn, as in the window. Each row is called once to
warm up, and its figure is the median of `--repeats` further calls.
"""

import itertools
import statistics
import time
from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage
from tables import SAMPLE, heading, parser_for, row

import volview as vv
from volview.fitting.slices import turned_in, with_oblique


class LoadedScan:
    """A scan that has been drawn once, with the point in its middle."""

    def __init__(self, path, side, vessel):
        self.vessel = vessel
        self.scene, self.renderer, self.size = vv.scene_of(path), vv.Renderer(), (side, side)
        self.layer = self.scene.layers[0]
        self.volume, self.middle = self.layer.volume, self.layer.corners().mean(axis=0)
        self.renderer.render(self.scene.replace(mode="mip"), (64, 64))


def dragged_sphere(scan, diameter):
    steps = itertools.count()
    return lambda: vv.measure(scan.layer, vv.Sphere(center=scan.middle + 0.7 * next(steps), radius=diameter / 2))


def labels_of_the_body(scan):
    values = scan.volume.to_numpy()
    cells = np.ravel_multi_index(np.ix_(*(np.arange(size) * 10 // size for size in values.shape)), (10, 10, 10))
    labels = vv.Volume(np.asfortranarray((cells.astype("u2") + 1) * (values > values.mean())), scan.volume.affine)
    return partial(vv.measure_labels, labels, scan.layer)


def turned_crosshair(scan):
    """A step of a drag in the axial slice, after a turn in the sagittal one, and the coronal slice that follows it."""
    tilted = with_oblique(scan.scene, turned_in(scan.scene, "sagittal", 25, np.array([1, 0, 0])))
    camera, steps = vv.slice_scene(scan.scene, "coronal").camera, itertools.count(20, 3)

    def step():
        scene = with_oblique(tilted, turned_in(tilted, "axial", next(steps), np.array([0, 0, 1])))
        scene = vv.slice_scene(scene, "coronal")
        scene = scene.replace(camera=scene.camera.replace(height=camera.height))  # a pane keeps its zoom
        return scan.renderer.render(scene, scan.size).pixels

    return step


def centre_line(scan):
    return partial(vv.centerline, scan.layer, scan.vessel[:3], scan.vessel[3:])


def straightening(scan):
    return partial(vv.straightened, scan.layer, centre_line(scan)())


def growing(scan, **settings):
    """From the middle of the thickest soft tissue, which in a body is the liver."""
    coarse = ndimage.uniform_filter(scan.volume.to_numpy()[::4, ::4, ::2].astype("f4"))
    depths = ndimage.distance_transform_edt(np.pad(abs(coarse - 60) < 40, 1), scan.volume.spacing * (4, 4, 2))
    index = (np.array(np.unravel_index(depths.argmax(), depths.shape)) - 1) * (4, 4, 2)
    return partial(vv.grown, scan.volume, scan.volume.affine[:3] @ [*index, 1], **settings)


# By name: the aim in milliseconds, and a function that prepares with a `LoadedScan` and returns the call to time.
ROWS = {
    "Statistics of a dragged sphere, 50 mm across": (50, partial(dragged_sphere, diameter=50)),
    "Statistics of a dragged sphere, 150 mm across": (50, partial(dragged_sphere, diameter=150)),
    "A double-oblique slice while the crosshair is turned": (16, turned_crosshair),
    "Statistics of up to 1,000 labels that fill the body": (None, labels_of_the_body),
    "Growing the liver, and finding its range": (1000, growing),
    "Growing the liver in a given range": (1000, partial(growing, low=20, high=100)),
    "Removing the bone": (5000, lambda scan: partial(vv.bone_of, scan.volume)),
    "A centre line": (1000, centre_line),
    "Straightening along it": (None, straightening),
}


def milliseconds_of(call):
    start = time.perf_counter()
    call()
    return 1e3 * (time.perf_counter() - start)


def main():
    parser = parser_for(__doc__)
    parser.add_argument("scan", nargs="?", type=Path, default=SAMPLE, metavar="SCAN")
    parser.add_argument("--only", nargs="+", metavar="WORD", help="the rows that have one of these in their names")
    parser.add_argument("--vessel", type=float, nargs=6, metavar="MM", help="two points X Y Z, for a centre line")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    scan = LoadedScan(options.scan, options.size, options.vessel)
    heading([options.scan.name], ["ms", "aim, ms"])
    for name, (aim, prepare) in ROWS.items():
        if prepare in (centre_line, straightening) and not options.vessel:
            continue
        if any(word.casefold() in name.casefold() for word in options.only or [""]):
            call = prepare(scan)
            _, *times = (milliseconds_of(call) for _ in range(options.repeats + 1))
            row(name, f"{statistics.median(times):,.1f}", f"{aim:,}" if aim else "")


if __name__ == "__main__":
    main()
