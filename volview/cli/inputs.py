"""The options that say how an input is read, shared by every command that reads one."""

import argparse
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from volview.choices import AXES
from volview.errors import VolviewError

if TYPE_CHECKING:
    from volview.options.given import Options


def add_input_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that choose a volume and say how its file is read."""
    group = parser.add_argument_group("reading the input")
    group.add_argument(
        "--select",
        type=number_or_name,
        metavar="NUMBER|NAME",
        help="which of several volumes, as `volview info` lists them (default: the main one)",
    )
    group.add_argument(
        "--memory",
        metavar="SIZE",
        help="for voxels, such as 2GB; a volume that needs more is streamed (default: half of the machine's)",
    )
    group.add_argument(
        "--allow-url", action="append", metavar="URL", help="let a scene file fetch this URL; repeat it for more"
    )
    group.add_argument("--suv", action="store_true", help="give PET in body-weight SUV")
    group.add_argument("--shape", type=int, nargs=3, metavar=("X", "Y", "Z"), help="of a raw file; X varies fastest")
    group.add_argument("--dtype", help="of a raw file: uint8, int16, float32, '>u2' for big-endian, ...")
    group.add_argument(
        "--spacing", type=float, nargs=3, metavar=("X", "Y", "Z"), help="the voxel size in mm, in place of the file's"
    )
    group.add_argument(
        "--up", choices=AXES, help="the upright axis of data that has no anatomy; write --up=-y for a sign"
    )
    group.add_argument("--offset", type=int, default=0, metavar="BYTES", help="before a raw file's voxels")


def number_or_name(text: str) -> int | str:
    """Return an argument as an integer if it is all digits, and else as it is."""
    return int(text) if text.isdecimal() else text


def given_options(options: argparse.Namespace) -> "Options":
    """Return a command's options as the keywords of the one-liners."""
    from volview.options.given import OF_PICTURES, Options

    # An option that takes any number of words and was given none is a switch.
    given = {name: True if value == [] else value for name, value in vars(options).items() if name in OF_PICTURES}
    return Options({name: value for name, value in given.items() if value is not None})


def within_memory(size: str | None) -> AbstractContextManager[None]:
    """Return a context in which `--memory` holds. The limit ends with the command, as a program may run several."""
    if size is None:
        return nullcontext()
    from volview.volume.budget import memory_limited

    return memory_limited(size)


def with_allowed_urls(options: argparse.Namespace) -> AbstractContextManager[None]:
    """Return a context in which `--allow-url` holds."""
    if not (urls := getattr(options, "allow_url", None)):
        return nullcontext()
    from volview.io.scene_files import is_scene_file
    from volview.urls import allowing

    inputs = getattr(options, "inputs", None) or getattr(options, "input", [])
    if not any(map(is_scene_file, [inputs] if isinstance(inputs, str) else inputs)):
        raise VolviewError(
            "--allow-url is for a scene file that names a URL; one that you give as an input is fetched anyway"
        )
    return allowing(urls)


def reading_options(options: argparse.Namespace) -> dict[str, Any]:
    """Return the keyword arguments for `find_volumes` and `load`."""
    return {name: getattr(options, name) for name in ("suv", "shape", "dtype", "spacing", "offset", "up")}
