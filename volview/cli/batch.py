"""Make a sheet of every scan in folders, patterns or CSV lists, with a report and a gallery."""

import argparse
import signal
import sys
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from volview.choices import MOSAIC_SIZE, OF_VALUES, PRESETS
from volview.cli.batch_options import check_panels, check_reading, check_requests, refuse
from volview.cli.devices import add_device_option
from volview.cli.info import details_of
from volview.cli.inputs import given_options, reading_options
from volview.cli.render import add_mosaic_options, default_samples_help, picture_size
from volview.cli.scene_options import add_scene_options, scene_from
from volview.errors import VolviewError
from volview.figures import PANELS
from volview.leftovers import ENDING_SIGNALS
from volview.progress import unwatched

if TYPE_CHECKING:
    from volview.batch.journal import Row
    from volview.batch.run import Summary, Watcher
    from volview.batch.tasks import Style
    from volview.io.templates import Template
    from volview.scene.scene import Scene
    from volview.volume import Volume

_TROUBLES: tuple[Literal["failed", "damaged"], ...] = ("failed", "damaged")
_WORKER_OPTIONS = ("jobs", "scheduler", "device", "timeout")
_PAIRING_OPTIONS = ("overlays", "truth", "prediction")
_PANEL_SIZE = (512, 512)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `volview batch`."""
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="folders, files, quoted patterns or CSV lists")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="the same one goes on later")
    parser.add_argument("--template", type=Path, metavar="SCENE.json", help="a saved scene whose look every scan gets")
    sheet = parser.add_argument_group("the sheet")
    sheet.add_argument("--panels", "--sheet", nargs="+", choices=PANELS, metavar="NAME", help=", ".join(PANELS))
    sheet.add_argument("--columns", type=_count, metavar="N")
    sheet.add_argument("--size", type=picture_size, metavar="WxH", help="of a panel (default: 512)")
    sheet.add_argument("--samples", type=_count, help=f"for each pixel (default: {default_samples_help()})")
    sheet.add_argument("--format", choices=("png", "jpg", "webp", "tif"), default="png")
    add_mosaic_options(parser)
    pairs = parser.add_argument_group(
        "overlays from folders", "Each is a folder or a quoted pattern, whose files are paired with the scans by name."
    )
    pairs.add_argument("--overlays", nargs="+", action="extend", metavar="DIR", help="labels or values")
    pairs.add_argument("--truth", action="append", metavar="DIR", help="labels, outlined in blue beside a prediction")
    pairs.add_argument("--prediction", action="append", metavar="DIR", help="in orange; the report gets their Dice")
    add_worker_options(parser).add_argument(
        "--timeout", type=_count, metavar="SECONDS", help="give up a scan that takes longer"
    )
    add_device_option(parser)
    add_scene_options(parser)


def add_worker_options(parser: argparse.ArgumentParser) -> "argparse._ArgumentGroup":
    """Add `--jobs` and `--scheduler`, and return their group."""
    group = parser.add_argument_group("the workers")
    where = group.add_mutually_exclusive_group()
    where.add_argument("-j", "--jobs", type=_count, metavar="N", help="worker processes on this machine")
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster instead; needs the dask extra")
    return group


def run(options: argparse.Namespace) -> None:
    """Draw the sheets that are missing or out of date, and write the report."""
    from volview.batch.finding import find_file_groups
    from volview.batch.lists import absolute
    from volview.batch.pairing import paired
    from volview.batch.run import check_apart, run_batch

    folder = absolute(options.output)
    places = _overlay_places(options)
    check_apart(folder, [*options.inputs, *places.values()])
    style, look = _style(options, folder)
    names = vars(options).keys() - {"run", "inputs"}
    groups = find_file_groups(options.inputs, raw=bool(options.shape or options.dtype), options=names)
    groups, unpaired = paired(groups, places) if places else (groups, [])
    check_requests(_given(options), groups)
    with _stopping_tidily(), _progress() as watch:
        workers = {name: getattr(options, name) for name in _WORKER_OPTIONS}
        summary = run_batch(groups, folder, style, look, watch, unpaired, **workers)
    _conclude(summary, options.output)


def _overlay_places(options: argparse.Namespace) -> dict[str, Path]:
    """Return the folder or pattern that the options give for each role of an overlay."""
    from volview.batch.lists import COMPARED, OVERLAYS, absolute

    places: dict[str, Path] = {}
    for name, roles in zip(_PAIRING_OPTIONS, (OVERLAYS, COMPARED[:1], COMPARED[1:]), strict=True):
        if len(given := getattr(options, name) or ()) > len(roles):
            raise VolviewError(f"--{name} takes at most {len(roles)}, not {len(given)}; put a pattern in quotes")
        places |= dict(zip(roles, map(absolute, given), strict=False))
    return places


def _conclude(summary: "Summary", output: Path) -> None:
    """Print the closing line, and raise an error unless every scan has a sheet that can be trusted."""
    from volview.batch.journal import GALLERY, REPORT

    counts, sheets = Counter(row.status for row in summary.rows), [row for row in summary.rows if row.output]
    tally = {"drawn": summary.drawn, "up to date": len(sheets) - summary.drawn, "skipped": counts["skipped"]}
    tally["with warnings"] = sum(row.status == "ok" and bool(row.warnings) for row in sheets)
    tally["damaged"] = counts["damaged"]
    told = ", ".join(f"{count} {word}" for word, count in tally.items() if count or word == "drawn")
    print(f"{told}: {output / GALLERY}")
    scans, verbs = len(sheets) + counts["failed"], {"failed": "failed", "damaged": "are damaged"}
    if troubles := [f"{counts[status]} of {scans} scans {verbs[status]}" for status in _TROUBLES if counts[status]]:
        raise VolviewError(f"{' and '.join(troubles)}; see {output / REPORT}")
    if not sheets:
        raise VolviewError(f"every scan was skipped; {output / REPORT} says why")
    unused = [name for name in sheets[0].unused if all(name in row.unused for row in sheets)]
    refuse(unused, "no scan has the labels, objects or overlay of values that this needs")


def _given(options: argparse.Namespace) -> list[str]:
    """Return the names of the options that do not have their default."""
    parser = argparse.ArgumentParser()
    add_arguments(parser)
    return [name for name, value in vars(options).items() if value != parser.get_default(name)]


def _style(options: argparse.Namespace, folder: Path) -> tuple["Style", str]:
    """Return how every sheet is drawn, and a digest of all that it depends on.

    What would be wrong for every scan is refused here, once.
    """
    import numpy as np

    from volview import __version__
    from volview.batch.finding import files_at
    from volview.batch.run import check_apart
    from volview.batch.stamps import digest, stamp_of
    from volview.batch.tasks import Style
    from volview.figures.sheets import DEFAULT_PANELS
    from volview.io.templates import load_template
    from volview.options.pictures import mosaic_in
    from volview.scene.colors import rgba_of
    from volview.scene.layer import Layer
    from volview.volume import Volume

    check_reading(options)
    mosaic = mosaic_in(given_options(options))
    check_panels(_given(options), options.panels or DEFAULT_PANELS)
    size = options.size or (MOSAIC_SIZE if mosaic else _PANEL_SIZE)
    template = options.template and load_template(options.template)
    colors = {"colormap": options.colormap} if options.colormap else {}
    rgba_of(options.background or "black")
    Layer.from_preset(Volume(np.arange(8.0).reshape(2, 2, 2)), options.preset, **colors)
    of_the_run = ("run", "inputs", "output", "template", "memory", *_WORKER_OPTIONS, *_PAIRING_OPTIONS)
    given = {name: value for name, value in sorted(vars(options).items()) if name not in of_the_run} | {"size": size}
    # The scans are read before their scenes are made.
    unread = dict.fromkeys([*reading_options(options), "select", "overlay_select", "overlay_suv", "title"])
    style = Style(
        scene_of=partial(_scene, argparse.Namespace(**given | unread), template),
        facts_of=details_of,
        reading=reading_options(options),
        overlay_reading={"select": next(iter(options.overlay_select or ()), None), "suv": options.overlay_suv},
        select="" if options.select is None else str(options.select),
        panels=options.panels or DEFAULT_PANELS,
        size=size,
        columns=options.columns,
        samples=options.samples,
        title=options.title,
        suffix=f".{options.format}",
        mosaic=mosaic,
    )
    files = [file for place in _files_of_the_look(options, template) for file in files_at(place)]
    check_apart(folder, [], [*files, *filter(None, [options.template])])
    saved = options.template and options.template.read_bytes()
    return style, digest(__version__, given, saved, stamp_of(files))


def _files_of_the_look(options: argparse.Namespace, template: "Template | None") -> list[str | Path]:
    from volview.scene.assets import assets_in, source_files
    from volview.scene.preset_files.choosing import file_and_name

    presets = [options.preset, *(options.overlay_preset or ())]
    assets = assets_in([*template.scene.values()] if template else [])
    files = [
        *(file_and_name(name)[0] for name in presets if name and name not in PRESETS),
        isinstance(options.lights, Path) and options.lights,
        *(file for asset in assets for file in source_files(asset)),
        *(words[0] for words in [*(options.mask or ()), *(options.mask_out or ())]),
        *(words[0] for words in options.overlay_transform or () if len(words) == 1),
        *(options.label_table or ()),
    ]
    return [file for file in files if file]


def _scene(
    options: argparse.Namespace, template: "Template | None", volumes: Sequence["Volume"], objects: Sequence[Path]
) -> "Scene":
    """Return the scene of one scan. Options for overlays, labels and objects are skipped for a scan that has none."""
    from volview.batch.tasks import UnusedOptions
    from volview.io.templates import refitted
    from volview.volume.statistics import is_plainly_labels

    aspect = options.size[0] / options.size[1]
    templated = refitted(template, volumes, aspect) if template else None
    stated = [options.kind, *(options.overlay_kind or [None]) * len(volumes)]
    kinds = [
        kind or ("labels" if is_plainly_labels(each) else "values") for kind, each in zip(stated, volumes, strict=False)
    ]
    kinds = [layer.kind for layer in templated.layers] if templated else kinds
    unused = [name for name in vars(options) if name.startswith("overlay_") and len(volumes) == 1]
    unused += [f"overlay_{name}" for name in OF_VALUES if "values" not in kinds[1:]]
    of_labels = "label_table", "labels", "label_opacity", "label_look", "no_lifelike"
    unused += [name for name in of_labels if "labels" not in kinds]
    unused += [name for name in vars(options) if name.startswith("object_") and not objects]
    unused += ["tint"] * (len(volumes) == 1)
    unused += ["outlines"] * (kinds.count("labels") < 2)
    given = given_options(options)
    warnings.warn(UnusedOptions(*(name for name in dict.fromkeys(unused) if given.given.get(name))), stacklevel=1)
    options = argparse.Namespace(**vars(options) | dict.fromkeys(unused))
    return scene_from([*([templated] if templated else volumes), *objects], options, aspect, unwatched)


@contextmanager
def _progress() -> Iterator["Watcher"]:
    """Yield the watcher that shows a progress bar, or writes a line now and then to a log file."""
    from tqdm import tqdm

    is_log = not sys.stderr.isatty()
    layout = "{n} of {total} |{bar}| {elapsed} gone, {remaining} left" + "\n" * is_log
    pace: dict[str, Any] = {"delay": 30, "mininterval": 30} if is_log else {}
    say = print if is_log else tqdm.write
    with tqdm(total=1, bar_format=layout, miniters=0, leave=False, smoothing=0, **pace) as bar:

        def watch(rows: Sequence["Row"], left: int) -> None:
            done = [row for row in rows if row.status != "skipped"]
            for row in done:
                if row.status in _TROUBLES:
                    cause = row.error or " | ".join(row.warnings)
                    line = f"volview: {row.status}: {cause if row.input in cause else f'{row.title}: {cause}'}"
                    say("".join(each if each.isprintable() else "?" for each in line), file=sys.stderr)
            bar.total = bar.n + len(done) + left
            bar.update(len(done))

        yield watch


@contextmanager
def _stopping_tidily() -> Iterator[None]:
    """Treat SIGTERM (a job's time limit) and SIGHUP (a closed terminal) as Ctrl-C, which leaves a report."""
    handled = [number for number in ENDING_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]  # as nohup sets it
    before = {number: signal.signal(number, signal.default_int_handler) for number in handled}
    try:
        yield
    except KeyboardInterrupt:
        with suppress(OSError):  # the terminal may be gone
            print("volview: stopped; the same command goes on from here", file=sys.stderr)
        raise
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _count(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 10**6):
        raise argparse.ArgumentTypeError(f"{text} is not a whole number from 1 to 999,999")
    return int(text)
