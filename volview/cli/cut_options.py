"""The options that take parts of a scene away."""

import argparse
from typing import Any

from volview.choices import BOUNDS


def add_cut_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that crop, clip, cut and mask."""
    group = parser.add_argument_group(
        "cutting away", "Places are in RAS millimetres. A SHAPE is a box or an ellipsoid, given by its bounds."
    )
    group.add_argument(
        "--remove-table",
        action=argparse.BooleanOptionalAction,
        help="hide the table, head rest and blankets of a CT in 3D (default: only what is surely a table)",
    )
    group.add_argument("--remove-bone", action="store_true", help="hide the bone of a CT, and keep its vessels")
    group.add_argument("--brain", action="store_true", help="show only the brain of a head MR; needs the brain extra")
    mask: dict[str, Any] = {"nargs": "+", "action": "append", "metavar": ("FILE", "LABEL")}
    group.add_argument("--mask", **mask, help="show the first input only inside a mask, or some of its labels")
    group.add_argument("--mask-out", **mask, help="hide it there")
    group.add_argument("--crop", type=float, nargs=6, metavar=BOUNDS)
    group.add_argument(
        "--clip",
        nargs="+",
        action="append",
        metavar=("SIDE", "MM"),
        help="cut off a side, as --view names them, from MM or the middle on; or a point and the normal that is kept",
    )
    shape: dict[str, Any] = {"nargs": 7, "action": "append", "metavar": ("SHAPE", *BOUNDS)}
    group.add_argument("--erase", **shape, help="its inside")
    group.add_argument("--keep", **shape, help="only its inside")
    group.add_argument("--spare-overlays", action="store_true", help="crop, clip and erase only the first input")
