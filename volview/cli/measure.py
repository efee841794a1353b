"""Write the sizes and statistics of labels and markups as CSV."""

import argparse
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from volview.choices import BOUNDS
from volview.cli.inputs import add_input_options, given_options
from volview.cli.layer_options import add_label_options, add_overlay_options
from volview.cli.outputs import check_outputs
from volview.cli.progress_bar import progress_bar
from volview.errors import VolviewError, VolviewWarning

if TYPE_CHECKING:
    from volview.scene.markups import Markup


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `volview measure`."""
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="scans and label maps, or a scene (.json)")
    parser.add_argument("-o", "--output", type=Path, help="a .csv file (default: print it)")
    parser.add_argument("--frame", type=int, help="only this one, from 0 (default: all, which gives time curves)")
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--peak", action="store_true", help="the greatest mean in 1 ml, also if it is not marked as PET")
    what.add_argument("--profile", action="store_true", help="the values along each line and curve, and nothing else")
    group = parser.add_argument_group("what is measured", "Besides labels and a scene's markups. Places are in RAS mm.")
    group.add_argument("--markups", type=Path, action="append", default=[], metavar="FILE", help="of 3D Slicer")
    for name, numbers in {"sphere": (*"XYZ", "RADIUS"), "box": BOUNDS, "line": (*"XYZXYZ",)}.items():
        group.add_argument(f"--{name}", type=float, nargs=len(numbers), action="append", default=[], metavar=numbers)
    add_overlay_options(parser, with_look=False)
    add_label_options(parser, with_look=False)
    add_input_options(parser)


def run(options: argparse.Namespace) -> None:
    """Measure, and write or print the table."""
    from volview.files import check_not_inputs
    from volview.interaction.measures import tables
    from volview.io.markup_files import load_markups
    from volview.options.cuts import shape_within
    from volview.options.layers import layered_scene
    from volview.scene.markups import Ruler, Sphere
    from volview.scene.scene import check_has_layers
    from volview.spreadsheets import csv_text, write_csv

    if options.output and options.output.suffix.lower() != ".csv":
        raise VolviewError(f"{options.output}: measurements are written as .csv")
    from_files = [markup for path in options.markups for markup in load_markups(path)]
    markups = [*from_files, *(Sphere(center=numbers[:3], radius=numbers[3]) for numbers in options.sphere)]
    markups += [Ruler(points=[numbers[:3], numbers[3:]]) for numbers in options.line]
    boxes = [(f"Box {number}", shape_within("--box", "box", *bounds)) for number, bounds in enumerate(options.box, 1)]
    with progress_bar("Loading") as progress:
        given = given_options(options)
        scene = layered_scene(options.inputs, given, progress, **given.fields)
    if options.output:
        check_outputs([options.output], scene, options)
        check_not_inputs([options.output], options.markups)
    check_has_layers(scene)
    has_values = any(layer.kind == "values" for layer in scene.layers)
    for name in ("sphere", "box", "peak", "profile"):
        if getattr(options, name) and not has_values:
            raise VolviewError(f"--{name} needs a scan, and there are only labels; --kind values measures them as one")
    if options.profile:
        _check_for_profiles(options, from_files)
    subjects = [*tables.named_markups(scene.replace(markups=[*scene.markups, *markups])), *boxes]
    with progress_bar("Measuring") as progress:
        if options.profile:
            records = tables.profiles(scene, subjects, options.frame)
        else:
            records = tables.statistics(scene, subjects, options.frame, options.peak or None, progress)
    if not records:
        wanted = "--line, or --markups with a line" if options.profile else "labels, --markups, --sphere or --box"
        raise VolviewError(f"there is nothing to measure; give {wanted}")
    notes = dict.fromkeys(
        f"{each.get('label layer', each['name'])}: {each['note']}" for each in records if "note" in each
    )
    if all("note" in each and not each.get("count") for each in records):
        raise VolviewError(next(iter(notes)))
    for note in notes:
        warnings.warn(note, VolviewWarning, stacklevel=1)
    rows = tables.rows_of(scene, tables.PROFILES if options.profile else tables.STATISTICS, records)
    if options.output:
        write_csv(options.output, rows)
    else:
        print(csv_text(rows).replace("\r\n", "\n"), end="")


def _check_for_profiles(options: argparse.Namespace, from_files: "list[Markup]") -> None:
    """Refuse what a table of profiles would pass over."""
    if name := next((name for name in ("sphere", "box", "labels", "label_table") if getattr(options, name)), None):
        raise VolviewError(f"--profile follows lines and curves, so --{name.replace('_', '-')} has no use with it")
    if options.markups and not any(each.kind in ("ruler", "curve") for each in from_files):
        raise VolviewError("--profile follows lines and curves, and --markups gives none")
