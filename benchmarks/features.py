"""Time every feature through the API and through the command line, on a small and a large scan. Prints one table.

    uv run python benchmarks/features.py SMALL LARGE [--only mip mesh ...]

API: the quickest of `--repeats` rounds, with the scan loaded and the kernels compiled. Rows that show a
scene give the mean frame of an orbit, from the scene to its pixels, with one sample. Command: one whole process that
reads the scan and writes the file. Each scan has its default preset. Its labels are three ranges of its values, and its
overlay is a coarse copy unless `--overlays` names real ones. Movies and sheets have half the side.
"""

import itertools
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from tables import SAMPLE, VOLVIEW, heading, in_subprocess, parser_for, row, run

import volview as vv
from volview.modes import MODES, view_modes

VIEWS = 4
MOVIE_FRAMES = 12
BATCH_SCANS = 3


class LoadedScan:
    """A loaded scan, and the files that the commands need."""

    def __init__(self, path, overlay, folder, side):
        import nibabel
        import numpy as np

        self.path, self.folder, self.side, self.size = path, folder, side, (side, side)
        self.scene, self.renderer = vv.scene_of(path), vv.Renderer()
        self.camera, self.layer = self.scene.camera_for(1), self.scene.layers[0]
        self.labels, self.overlay = folder / "labels.nii", overlay or folder / "overlay.nii"
        values, affine = self.layer.volume.to_numpy()[::2, ::2, ::2], self.layer.affine @ np.diag([2, 2, 2, 1])
        levels = np.percentile(values[values > values.mean()], [80, 95, 99])
        labels = nibabel.Nifti1Image(np.digitize(values, levels, right=True).astype("u1"), affine)
        labels.header.set_intent("label")
        labels.to_filename(self.labels)
        coarse = (values[::2, ::2, ::2] - levels[0]).clip(0).astype("f4")
        nibabel.Nifti1Image(coarse, affine @ np.diag([2, 2, 2, 1])).to_filename(folder / "overlay.nii")


def one_plain_sample(mode):
    """`live.py` times the denoised pictures."""
    return ["--mode", mode, "--samples", 1, *["--no-denoise"] * MODES[mode].is_monte_carlo]


def render_rows(loaded):
    """Return, by row, a function from a step of the orbit to a scene, and the arguments of `volview render`.

    The arguments are None where the command needs a scene file.
    """
    import numpy as np

    from volview.scene.transfer_edits import active_span, shifted
    from volview.volume.statistics import statistics_of

    scene, camera, layer = loaded.scene.replace(mode="shaded"), loaded.camera, loaded.layer

    def orbiting(base=scene, **fields):
        return lambda step: base.replace(camera=camera.orbited(10 + 135 * step, 15), **fields)

    def changing(**changes):
        return lambda step: orbiting()(step).with_layer(**{name: make(step) for name, make in changes.items()})

    def edit(step):
        return shifted(layer.transfer, np.ptp(active_span(layer.transfer)) * (step + 1) / 10_000)

    def lasso(step):
        turns = np.linspace(0, 2 * np.pi, 100, endpoint=False)
        outline = np.column_stack([np.cos(turns), np.sin(turns)]) * (0.15 + 0.03 * np.sin(5 * turns + step))[:, None]
        return [vv.Cut(shape=vv.Lasso(camera=camera, points=outline))]

    def slicing(slab):
        return lambda step: vv.slice_scene(scene.replace(slab=slab), "axial", camera.panned(0, step % 8 / 100).target)

    rig = scene.replace(lights="studio").lights
    fixed = [light.replace(follows_camera=False) for light in rig]
    overlaid, labelled = (vv.scene_of([scene, path]) for path in (loaded.overlay, loaded.labels))
    notes = vv.Annotations(letters=True, marker=True, scale_bar=True, color_bar=True, legend=True)
    rows = {
        **{f"`{mode}`": (orbiting(mode=mode, denoise=False), one_plain_sample(mode)) for mode in view_modes()},
        "Occlusion and shadows, fixed lights": (orbiting(occlusion=1, shadows=1, lights=fixed), None),
        "Occlusion and shadows, lights that follow": (orbiting(occlusion=1, shadows=1), ["--occlusion", "--shadows"]),
        "Two layers": (orbiting(overlaid), [loaded.overlay]),
        "Labels in the scan": (orbiting(labelled), [loaded.labels]),
        "Slice": (slicing(0), ["--slice", "axial"]),
        "Slab of 20 mm": (slicing(20), ["--slice", "axial", "--slab", 20]),
        "Annotations": (orbiting(annotations=notes), ["--annotate"]),
        "After a transfer edit": (changing(transfer=edit), None),
        "After a lasso cut": (changing(cuts=lasso), None),
    }
    if statistics_of(layer.volume, layer.frame).is_ct:
        rows["The patient alone"] = orbiting(scene.with_layer(remove_table=True)), ["--remove-table"]
    return rows


def other_rows(loaded):
    """Return, for each row that is not a plain render, its API call and its command. Either may be None."""
    import numpy as np

    from volview.volume.couch_removal import patient_mask
    from volview.volume.statistics import statistics_of
    from volview.volume.table_profile import table_mask

    path, folder, scene, half = loaded.path, loaded.folder, loaded.scene, (loaded.side // 4 * 2,) * 2
    picture, volume = loaded.renderer.render(scene, loaded.size), loaded.layer.volume
    labels = vv.scene_of(loaded.labels).layers[0]

    def command(name, output, *words, side=loaded.side):
        return [VOLVIEW, name, *words, "-o", folder / output, *(["--size", side] * (name != "mesh"))]

    def export(name, bits=8):
        return partial(picture.save, folder / name, bits), command("render", name, path, "--bits", bits)

    def mesh(name, layer, source, *words):
        return lambda: vv.mesh_of(layer, blocky=bool(words)).save(folder / name), command("mesh", name, source, *words)

    def movie(name, motion=vv.turntable, *words):
        def save():
            vv.save_movie(motion(scene, frames=MOVIE_FRAMES), folder / name, half)

        return save, command("movie", name, path, "--frames", MOVIE_FRAMES, *words, side=half[0])

    def batch(name, *words):
        lines = [f'"{Path(path).absolute()}",{number}' for number in range(BATCH_SCANS)]
        (folder / "scans.csv").write_text("\n".join(["scan,title", *lines]), encoding="utf-8")
        return None, command("batch", name, folder / "scans.csv", *words, side=half[0])

    def sheet():
        vv.render_sheet(loaded.renderer, scene, size=half).save(folder / "sheet.png")

    def finding(mask_of):  # a new place each time, as a mask is kept for its voxels and their place
        return lambda: mask_of(vv.Volume(volume.voxels(), volume.affine + np.eye(4, k=3) * next(shifts), volume.about))

    masks, shifts = {"Finding the table": table_mask, "Finding the patient": patient_mask}, itertools.count(1)
    movies = ["mp4"] * bool(find_spec("av")) + ["webp", "gif", "png"]
    return {
        **({name: (finding(mask_of), None) for name, mask_of in masks.items()} if statistics_of(volume).is_ct else {}),
        **{f"Export as {suffix.upper()}": export(f"a.{suffix}") for suffix in ("png", "tif", "jpg", "webp", "exr")},
        "Export as PNG of 16 bits": export("a.png", 16),
        "Sheet of six panels": (sheet, command("render", "sheet.png", path, "--sheet", side=half[0])),
        "Mesh as STL": mesh("a.stl", loaded.layer, path),
        "Mesh of labels as GLB": mesh("a.glb", labels, loaded.labels),
        "Mesh of labels, blocky, as PLY": mesh("a.ply", labels, loaded.labels, "--blocky"),
        **{f"Movie of {MOVIE_FRAMES} frames as {suffix.upper()}": movie(f"a.{suffix}") for suffix in movies},
        f"Movie of {MOVIE_FRAMES} slices as GIF": movie("a.gif", vv.slice_sweep, "--sweep"),
        f"Batch of {BATCH_SCANS} scans": batch("qc"),
        f"Batch of {BATCH_SCANS} scans, one job": batch("qc-1", "--jobs", 1),
        "Loading, and `info`": (partial(vv.load, path), [VOLVIEW, "info", path]),
        "From the path to a PNG": (
            lambda: vv.render(path, size=loaded.size).save(folder / "a.png"),
            command("render", "a.png", path),
        ),
        "Start-up: `import volview`, and `--help`": (
            partial(subprocess.run, [sys.executable, "-c", "import volview"], check=True),
            [VOLVIEW, "--help"],
        ),
    }


def seconds_of(call):
    """Return the time that a call takes."""
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def through_the_api(path, overlay, folder, options):
    """Return each chosen row's seconds and command. The rows take turns, so that a busy moment falls on all."""
    warnings.simplefilter("ignore", vv.VolviewWarning)
    loaded, steps = LoadedScan(path, overlay, folder, options.size), itertools.count(0, 8)

    def is_chosen(name):
        return not options.only or any(word.lower() in name.lower() for word in options.only)

    def frame(scene_at):
        start = next(steps)  # the same views in each round, but new edits
        first, *scenes = (scene_at(start + view) for view in range(VIEWS + 1))
        loaded.renderer.render(first, loaded.size, 1)  # builds what a change of mode needs, and an orbit does not
        return sum(seconds_of(partial(loaded.renderer.render, scene, loaded.size, 1)) for scene in scenes) / VIEWS

    timers, commands = {}, {}
    for number, (name, (scene_at, words)) in enumerate(render_rows(loaded).items()):
        if is_chosen(name):
            if words is None:
                scene_at(0).save(folder / f"{number}.json")
            shown = [folder / f"{number}.json"] if words is None else [path, *words]
            timers[name] = partial(frame, scene_at)
            commands[name] = [VOLVIEW, "render", *shown, "-o", folder / "a.png", "--size", options.size]
    for name, (call, command) in other_rows(loaded).items():
        if is_chosen(name):
            timers[name], commands[name] = call and partial(seconds_of, call), command
    rounds = [{name: timer() for name, timer in timers.items() if timer} for _ in range(options.repeats)]
    return {name: (timers[name] and min(each[name] for each in rounds), commands[name]) for name in timers}


def cells_of(path, overlay, options):
    """Return one scan's cells for each row: the API's milliseconds, and the command's seconds and peak MiB."""
    with tempfile.TemporaryDirectory() as folder:
        cells = {}
        for name, (seconds, command) in in_subprocess(through_the_api, path, overlay, Path(folder), options).items():
            whole = map(format, run(command), (".2f", ".0f")) if command else ["", ""]
            cells[name] = [f"{seconds * 1e3:,.1f}" if seconds else "", *whole]
        return cells


def main():
    parser = parser_for(__doc__)
    parser.add_argument("scans", nargs="*", type=Path, default=[SAMPLE], metavar="SCAN")
    parser.add_argument("--overlays", nargs="+", type=Path, default=[], metavar="SCAN", help="one for each scan")
    parser.add_argument("--only", nargs="+", metavar="WORD", help="the rows that have one of these in their names")
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    columns = [cells_of(*pair, options) for pair in itertools.zip_longest(options.scans, options.overlays)]
    figures = ("API, ms", "command, s", "peak, MiB")
    heading([f"At {options.size}²"], [f"{scan.name}: {figure}" for scan in options.scans for figure in figures])
    for name in dict.fromkeys(itertools.chain(*sorted(columns, key=len, reverse=True))):
        row(name, *(cell for cells in columns for cell in cells.get(name, [""] * len(figures))))


if __name__ == "__main__":
    main()
