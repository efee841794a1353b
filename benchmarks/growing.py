"""Compare what one click grows with a scan's labels, from several seeds in each. Prints one table.

    uv run python benchmarks/growing.py SCAN LABELS [--only liver ...]

The seeds are drawn from the voxels that lie at least half as deep in the label as the deepest. No range is given.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy import ndimage
from tables import heading, row

import volview as vv

SEEDS = 5


def on_grid(labels, scan):
    matrix = np.linalg.solve(labels.affine, scan.affine)
    return ndimage.affine_transform(labels.to_numpy(), matrix, output_shape=scan.shape, order=0, mode="grid-constant")


def scores(scan, inside):
    depths = ndimage.distance_transform_edt(np.pad(inside, 1))[1:-1, 1:-1, 1:-1]
    deep = np.argwhere(depths >= min(max(depths.max() / 2, 1.5), depths.max()))
    for index in deep[np.random.default_rng(0).choice(len(deep), SEEDS)]:
        found = on_grid(vv.grown(scan, scan.affine[:3] @ [*index, 1]), scan) > 0
        yield 2 * (found & inside).sum() / (found.sum() + inside.sum())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scan", type=Path, metavar="SCAN")
    parser.add_argument("labels", type=Path, metavar="LABELS")
    parser.add_argument("--only", nargs="+", metavar="WORD", help="the labels that have one of these in their names")
    options = parser.parse_args()
    scan, layer = vv.load(options.scan), vv.LabelLayer(volume=vv.load(options.labels))
    labels = on_grid(layer.volume, scan)
    heading([options.scan.name], ["Median Dice", "Least", "Greatest"])
    for label in layer.labels():
        if any(word.casefold() in layer.name_of(label).casefold() for word in options.only or [""]):
            found = list(scores(scan, labels == label))
            row(layer.name_of(label), *(f"{each:.2f}" for each in np.quantile(found, (0.5, 0, 1))))


if __name__ == "__main__":
    main()
