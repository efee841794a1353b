"""Time cone-beam radiographs of a CT beside Plastimatch's, and say how well the two agree. Prints one table.

    uv run python benchmarks/radiograph.py [CT] [--views 8]

It needs the program `plastimatch`, which Debian packages. Both get the same voxels, centred on the isocentre, with the
source 1000 mm from it and the detector 1500 mm from the source. volview converts from HU by itself. Plastimatch gets
attenuations that numpy has converted, as its own conversion leaves out all below -800 HU, and sums them exactly
(Siddon, 1985) on all cores.

A view is the mean of an orbit, and the quickest of `--repeats` rounds. volview's is from the scene to `pixels`, or to
`values`, which draws a second time. Plastimatch's is what each further view adds to one call, so it includes writing
the view but not reading the scan. Differences are over all views, as shares of Plastimatch's greatest line integral.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from tables import SAMPLE, heading, parser_for, row, run

import volview as vv

TO_ISOCENTRE, TO_DETECTOR = 1000, 1500  # mm from the source
WATER_PER_CM = 0.2  # Plastimatch counts lengths along rays in cm


def write_metaimage(path, values, spacing, origin):
    def words(numbers):
        return " ".join(map(str, numbers))

    header = (
        f"ObjectType = Image\nNDims = 3\nDimSize = {words(values.shape)}\nElementSpacing = {words(spacing)}\n"
        f"Offset = {words(origin)}\nElementType = MET_FLOAT\nElementDataFile = LOCAL\n"
    )
    path.write_bytes(header.encode() + values.astype("<f4").tobytes("F"))


def plastimatch_seconds(path, views, step, size, detector):
    """Write views that are `step` degrees apart beside the scan, and return the seconds of the whole call."""
    geometry = ["--sad", TO_ISOCENTRE, "--sid", TO_DETECTOR, "-r", f"{size} {size}", "-z", f"{detector} {detector}"]
    how = ["-i", "exact", "-P", "none", "-t", "raw", "-a", views, "-N", step]
    return run(["plastimatch", "drr", *geometry, *how, "-O", path.with_name("view"), "-I", path])[0]


def camera_at(degrees, detector):
    """Return the camera at Plastimatch's source for a gantry angle."""
    angle, fov = np.radians(degrees), np.degrees(2 * np.arctan(detector / 2 / TO_DETECTOR))
    source = TO_ISOCENTRE * np.array([np.cos(angle), -np.sin(angle), 0])
    return vv.Camera(position=source, target=(0, 0, 0), up=(0, 0, 1), fov=fov)


def volview_seconds(renderer, scenes, size, member):
    start = time.perf_counter()
    for scene in scenes:
        getattr(renderer.render(scene, (size, size)), member)
    return (time.perf_counter() - start) / len(scenes)


def main():
    parser = parser_for(__doc__)
    parser.add_argument("scan", nargs="?", default=SAMPLE)
    parser.add_argument("--views", type=int, default=8)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    if not shutil.which("plastimatch"):
        sys.exit("plastimatch is not on the path")
    scan, views, size, rounds = vv.load(options.scan), options.views, options.size, range(options.repeats)
    hounsfield, spacing, step = np.nan_to_num(scan.to_numpy(), nan=-1000), scan.spacing, 360 / views
    affine = np.diag([*spacing, 1])
    affine[:3, 3] = (1 - np.array(hounsfield.shape)) / 2 * spacing
    detector = (hounsfield.shape * spacing).max() * TO_DETECTOR / TO_ISOCENTRE

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "attenuation.mha")
        write_metaimage(path, np.maximum(hounsfield / np.float32(1000) + 1, 0) * WATER_PER_CM, spacing, affine[:3, 3])
        one, all_and_one = (
            min(plastimatch_seconds(path, n, step, size, detector) for _ in rounds) for n in (1, views + 1)
        )
        files = sorted(Path(folder).glob("view*.raw"))[:views]
        theirs = np.array([np.fromfile(each, "<f4").reshape(size, size) for each in files])
    their_seconds = (all_and_one - one) / views

    layer, renderer = vv.Layer(volume=vv.Volume(hounsfield, affine, vv.About(units="HU"))), vv.Renderer()
    scenes = [vv.Scene(layers=[layer], camera=camera_at(n * step, detector), mode="radiograph") for n in range(views)]
    ours = np.array([renderer.render(scene, (size, size)).values for scene in scenes])
    differences = 100 * abs(ours - theirs) / theirs.max()
    agreement = (
        f"{np.sqrt(np.mean(differences**2)):.3f}",
        f"{np.percentile(differences, 99.9):.2f}",
        f"{ours.mean() / theirs.mean():.4f}",
    )
    heading(
        ["Program"], ["View, ms", "Times as fast", "RMS difference, %", "99.9th percentile, %", "Ratio of the means"]
    )
    row("Plastimatch", f"{1000 * their_seconds:.0f}", 1, "", "", "")
    for member, figures in (("pixels", [""] * 3), ("values", agreement)):
        seconds = min(volview_seconds(renderer, scenes, size, member) for _ in rounds)
        row(f"volview, `{member}`", f"{1000 * seconds:.0f}", f"{their_seconds / seconds:.1f}", *figures)


if __name__ == "__main__":
    main()
