"""Make a sheet of every scan in folders, patterns or CSV lists, with a report and a gallery."""

import argparse


def add_worker_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the workers")
    group.add_argument("-j", "--jobs", type=int, metavar="N", help="worker processes on this machine")
    group.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster instead; needs the dask extra")
