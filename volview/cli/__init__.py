"""The `volview` command. Each subcommand is a module with `add_arguments` and `run`, and imports lazily."""

import argparse
import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from functools import cache, partial
from typing import NoReturn

from volview import __version__
from volview.cli import batch, devices, info, measure, mesh, movie, render, select, view
from volview.cli.inputs import with_allowed_urls, within_memory
from volview.errors import VolviewError, VolviewWarning
from volview.leftovers import remove_on_signals

COMMANDS = {
    "view": view,
    "render": render,
    "movie": movie,
    "mesh": mesh,
    "measure": measure,
    "select": select,
    "batch": batch,
    "info": info,
    "devices": devices,
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"volview: error: {message} (see {self.prog} --help)\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="volview",
        description="Render CT, MRI and OpenVDB volumes. Without a command, `volview [FILE]` opens the window.",
    )
    parser.add_argument("--version", action="version", version=f"volview {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, module in COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def _tell(kind: str, message: object) -> None:
    print(f"volview: {kind}: {' '.join(str(message).split())}", file=sys.stderr)


def _own_the_process() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and the matrices here are tiny
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may hold letters that the terminal's encoding lacks
    remove_on_signals()
    atexit.register(gc.freeze)  # searching every module for garbage at the end frees nothing that matters


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command in `arguments`, or else in `sys.argv`, and return its exit status."""
    if arguments is None:
        _own_the_process()
    words = list(sys.argv[1:] if arguments is None else arguments)
    if not words or words[0] not in (*COMMANDS, "-h", "--help", "--version"):
        words.insert(0, "view")
    options = _parser().parse_args(words)
    try:
        with warnings.catch_warnings(), within_memory(getattr(options, "memory", None)), with_allowed_urls(options):
            warnings.simplefilter("ignore")
            warnings.simplefilter("default", VolviewWarning)
            note = cache(partial(_tell, "note"))  # once, though every frame of a movie gives it
            warnings.showwarning = lambda message, *_, **__: note(str(message))
            options.run(options)
            sys.stdout.flush()
    except VolviewError as error:
        _tell("error", error)
        return 1
    except MemoryError:
        _tell("error", "there is not enough memory for this")
        return 1
    except BrokenPipeError:  # as in `volview info | head`; Python flushes once more as it ends
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    return 0
