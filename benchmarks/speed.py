"""Time volview beside OSPRay, VTK's two mappers and vispy, on the same scans and cameras. Prints Markdown tables.

    micromamba create -p ~/.cache/volview-ospray -c conda-forge ospray=3.2
    uv run --group peers python benchmarks/speed.py [SCAN:LOOK ...]

LOOK is ct-bone or ct-soft for CT, else surface or glass. OSPRAY_PREFIX names another place for OSPRay. Each renderer
runs in a process of its own, and one that cannot run is reported as such. None needs a display on Linux.
Without a GPU, `vtk_gpu` and vispy run on software OpenGL. CL_CONFIG_CPU_TARGET_ARCH=core-avx2 holds volview to AVX2.

Accuracy is against a float64 reference, near an axis and along the diagonal. Each peer shades in its own way, so
`shaded` is judged on an unshaded picture and `iso` on its outline. OSPRay has no MIP, VTK's CPU mapper has no
iso-surfaces, and vispy's `shaded` is unshaded. Paths are traced under a white sky, at a quarter of the size.
"""

import argparse
import importlib
import os
import pickle
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from cases import DIAGONAL, LOOKS, SAMPLES, Case
from tables import SAMPLE, heading, parser_for, row

from volview.modes import MODES

RENDERERS = {
    "shaded": ("volview", "ospray", "vtk", "vtk_gpu", "vispy"),
    "mip": ("volview", "vtk", "vtk_gpu", "vispy"),
    "iso": ("volview", "ospray", "vtk_gpu", "vispy"),
    "cinematic": ("volview", "ospray"),
}
ORBIT = (130.0, 200.0, 290.0, 75.0)  # the last view is the one judged
SHORTEST_TIMING = 1.0
JUDGED_PIXELS = 2000


def time_renderer(name, case, mode):
    """Return the seconds a frame in the quickest orbit, its last picture, and further ones to judge by."""
    drawer = importlib.import_module(f"draw_{name}").drawer
    draw, views, orbits = drawer(case, mode), ORBIT[-1:] if MODES[mode].is_monte_carlo else ORBIT, []
    draw(0.0)
    while sum(orbits) < SHORTEST_TIMING:
        start = time.perf_counter()
        for azimuth in views:
            picture = draw(azimuth)
        orbits.append(time.perf_counter() - start)
    pictures = [np.array(picture)]
    if not MODES[mode].is_monte_carlo:
        judged = drawer(case, "composite") if mode == "shaded" and name != "vispy" else draw
        pictures += [np.array(judged(azimuth)) for azimuth in (ORBIT[-1], DIAGONAL)]
    else:
        pictures.append(draw(ORBIT[-1], upright=-1) if name == "ospray" else pictures[0])
    return min(orbits) / len(views), *(each / 255 if each.dtype == np.uint8 else each for each in pictures)


def measure(name, case, mode, timeout):
    """Return what `time_renderer` gives in a fresh process, or None. It is tried twice, as OSPRay sometimes hangs."""
    prefix = os.environ.get("OSPRAY_PREFIX", str(Path.home() / ".cache/volview-ospray"))
    environment = {"VTK_DEFAULT_OPENGL_WINDOW": "vtkEGLRenderWindow", **os.environ, "OSPRAY_PREFIX": prefix}
    if name == "vispy" and sys.platform == "linux" and not os.environ.get("DISPLAY"):
        environment |= {"PYOPENGL_PLATFORM": "egl", "EGL_PLATFORM": "surfaceless"}
    if name == "ospray":  # it needs a newer C++ library than numpy may have loaded
        environment["LD_PRELOAD"] = f"{prefix}/lib/libstdc++.so.6"
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder, "answer")
        command, job = [sys.executable, __file__, "--answer", answer], pickle.dumps((name, case, mode))
        for _ in range(2):
            try:
                subprocess.run(command, input=job, env=environment, timeout=timeout, check=True, capture_output=True)
                return pickle.loads(answer.read_bytes())
            except subprocess.SubprocessError as error:
                cause = (error.stderr or b"").decode(errors="replace").strip().splitlines()[-1:]
                print(f"{name}, {mode}: {type(error).__name__}", *cause, file=sys.stderr)
    return None


def milliseconds(seconds):
    """Format seconds as milliseconds."""
    return f"{seconds * 1e3:.{2 if seconds < 0.01 else 0}f}"


def decibels(picture, reference):
    """Format a picture's peak signal-to-noise ratio."""
    return f"{-10 * np.log10(np.mean((picture - reference) ** 2) + 1e-12):.1f} dB"


def agreement(picture, reference):
    """Format the share of pixels in which two outlines agree."""
    return f"{np.mean(picture.any(axis=1) == reference.any(axis=1)):.1%}"


def ray_marching_rows(case, mode, results):
    """Yield each renderer's time, its ratio to volview's, and its accuracy."""
    pixels = tuple(np.random.default_rng(0).integers(0, case.size, (2, JUDGED_PIXELS)))
    references = [case.reference(mode.replace("shaded", "composite"), each, *pixels) for each in (ORBIT[-1], DIAGONAL)]
    for name, (seconds, picture, *judged) in results.items():
        score = agreement if mode == "iso" else decibels
        accuracy = ", ".join(score(each[pixels], right) for each, right in zip(judged, references, strict=True))
        if (name, mode) == ("volview", "shaded"):
            accuracy += f" ({decibels(picture[pixels], case.reference(mode, ORBIT[-1], *pixels))} shaded)"
        yield name, milliseconds(seconds), f"{seconds / results['volview'][0]:.1f}", accuracy


def path_tracing_rows(results):
    """Yield each path tracer's time, error, mean, and time to equal error as a ratio to volview's."""
    if "ospray" not in results:
        yield "volview", milliseconds(results["volview"][0]), "", "", ""
        return
    (our_time, ours, _), (their_time, a, b) = results["volview"], results["ospray"]
    # As a and b are independent and unbiased, these are mean squared errors, our bias and blur included.
    their_error = np.mean((a - b) ** 2) / 2
    our_error = max(np.mean((ours - a) * (ours - b)), their_error / 50)  # below which the estimate is noise
    for name, seconds, error, picture in ("volview", our_time, our_error, ours), ("ospray", their_time, their_error, a):
        ratio = seconds * error / (our_time * our_error)
        yield name, milliseconds(seconds), f"{error**0.5:.4f}", f"{picture.mean():.4f}", f"{ratio:.1f}"


def scan_and_look(text):
    """Parse a SCAN:LOOK argument."""
    scan, _, look = text.rpartition(":")
    if look not in LOOKS:
        raise argparse.ArgumentTypeError(f"{text!r} does not end in a colon and one of {', '.join(LOOKS)}")
    return Path(scan), look


def main():
    parser = parser_for(__doc__)
    parser.add_argument("cases", nargs="*", type=scan_and_look, default=[(SAMPLE, "ct-bone")], metavar="SCAN:LOOK")
    parser.add_argument("--modes", nargs="+", choices=RENDERERS, default=list(RENDERERS))
    parser.add_argument("--peers", nargs="*", choices=RENDERERS["shaded"][1:], default=RENDERERS["shaded"][1:])
    parser.add_argument("--timeout", type=float, default=45, help="seconds for one renderer's process")
    parser.add_argument("--answer", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.answer:
        options.answer.write_bytes(pickle.dumps(time_renderer(*pickle.load(sys.stdin.buffer))))
        os._exit(0)  # some peers hang or crash while they shut down
    cases = [(f"{scan.name}, {look}", Case.read(scan, look, options.size)) for scan, look in options.cases]
    for mode in options.modes:
        traced = MODES[mode].is_monte_carlo
        marching = ["Frame, ms", "Times volview's", "Accuracy near an axis, and along the diagonal"]
        tracing = [f"{SAMPLES} samples, ms", "RMS error", "Mean", "Time to equal error, times volview's"]
        heading([f"`{mode}`", "Renderer"], tracing if traced else marching)
        for label, case in cases:
            sized = replace(case, size=case.size // 4) if traced else case
            names = [name for name in RENDERERS[mode] if name in ("volview", *options.peers)]
            results = {name: got for name in names if (got := measure(name, sized, mode, options.timeout))}
            if "volview" not in results:
                sys.exit("volview did not run")
            for cells in path_tracing_rows(results) if traced else ray_marching_rows(sized, mode, results):
                row(label, *cells)
            for name in sorted({*names} - {*results}):
                row(label, name, "did not run")


if __name__ == "__main__":
    main()
