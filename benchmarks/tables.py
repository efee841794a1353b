"""What the benchmarks share: the default scan, and Markdown tables."""

import argparse

from volview.sample_data import FOLDER

SAMPLE = FOLDER / "head_ct.nii.gz"


def parser_for(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--size", type=int, default=1024, help="the pictures' side")
    return parser


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(words, numbers):
    """Columns of words, then columns of numbers."""
    print()
    row(*words, *numbers)
    print("|" + "---|" * len(words) + "--:|" * len(numbers))
