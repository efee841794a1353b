"""The options for overlays and labels."""

import argparse
from pathlib import Path
from typing import Any

from volview.choices import FINISHES
from volview.cli.inputs import number_or_name
from volview.modes import listed_modes

KINDS = ("values", "labels")
THRESHOLD_HELP = "values nearer to zero are clear; in a CT, all lower values are"


class Levels(argparse.Action):
    """Keeps one value as a number, and those of an option that is given again as a tuple."""

    def __call__(self, parser: object, options: argparse.Namespace, value: Any, flag: object = None) -> None:
        before = getattr(options, self.dest)
        setattr(
            options,
            self.dest,
            value if before is None else (*(before if isinstance(before, tuple) else [before]), value),
        )


def level_modes_help() -> str:
    """Return the names of the modes that show iso-surfaces, for a help text."""
    return listed_modes(lambda mode: mode.classifies_by == "level")


def add_overlay_options(parser: argparse.ArgumentParser, *, with_look: bool = True) -> None:
    """Add the `--overlay-` options, for the inputs after the first, and if `with_look`, those for their look."""
    group = parser.add_argument_group(
        "overlays", "The inputs after the first. Give an option once for all of them, or once for each in turn."
    )

    def add(name: str, **how: Any) -> None:
        group.add_argument(f"--overlay-{name}", action="append", **how)

    add("select", type=number_or_name, metavar="NUMBER|NAME")
    group.add_argument("--overlay-suv", action="store_true", help="give PET overlays in body-weight SUV")
    add("kind", choices=KINDS, help="default: what the voxels look like")
    add(
        "transform",
        nargs="+",
        metavar="FILE|NUMBER",
        help="an affine of ITK, ANTs or FSL; or a shift X Y Z or a 4 x 4 matrix by rows, in RAS mm",
    )
    if not with_look:
        return
    add("preset", metavar="NAME")
    add("threshold", type=float, metavar="VALUE", help=THRESHOLD_HELP)
    add("level", type=float, metavar="VALUE", help=f"in {level_modes_help()}")
    add("colormap", metavar="NAME")
    add("window", type=float, nargs=2, metavar=("LOW", "HIGH"))
    add("opacity", type=float, metavar="0..1")


def add_object_options(parser: argparse.ArgumentParser) -> None:
    """Add the `--object-` options, for the inputs that are meshes, tracts or points."""
    group = parser.add_argument_group(
        "objects", "Inputs that are meshes, tracts or points. Give an option once for all of them, or once for each."
    )
    group.add_argument("--object-color", action="append", metavar="COLOR", help="default: the file's, or one each")
    group.add_argument("--object-opacity", type=float, action="append", metavar="0..1")
    group.add_argument("--object-radius", type=float, action="append", metavar="MM", help="of tracts and points")
    group.add_argument(
        "--object-space", choices=("RAS", "LPS"), help="of files that state none (default: LPS for meshes, else RAS)"
    )


def add_label_options(parser: argparse.ArgumentParser, *, with_look: bool = True) -> None:
    """Add the options that choose and name labels, and if `with_look`, those for their look."""
    group = parser.add_argument_group("labels")
    group.add_argument("--kind", choices=KINDS, help="of the first input (default: what the voxels look like)")
    group.add_argument(
        "--label-table", type=Path, action="append", metavar="FILE", help="of 3D Slicer, FreeSurfer, ITK-SNAP or BIDS"
    )
    group.add_argument("--labels", nargs="+", action="append", metavar="NUMBER|NAME", help="only these")
    if with_look:
        group.add_argument("--label-opacity", type=float, action="append", metavar="0..1", help="in 3D and in slices")
        group.add_argument(
            "--outlines",
            nargs="*",
            metavar="NAME",
            help="compare segmentations as outlines, each in one colour, and with these names in the legend",
        )
        group.add_argument(
            "--tint",
            action="store_true",
            help="colour the scan instead of standing in it; without labels, the overlays of values do",
        )
        group.add_argument(
            "--label-look",
            nargs=2,
            action="append",
            metavar=("LABEL", "LOOK"),
            help=f"a colour, a finish ({', '.join(FINISHES)}), or a preset that shows the scan inside the label; "
            "LABEL may be a pattern such as 'rib_*'",
        )
        group.add_argument(
            "--no-lifelike", action="store_true", help="distinct colours, not those that organs' names choose"
        )
