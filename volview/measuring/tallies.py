"""Counts, means and extremes for each label, which can be gathered in pieces without losing precision."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from volview.measuring.grids import Floats
from volview.volume.labels import as_labels


class Tally(NamedTuple):
    """The statistics of groups of values. `squares` are the sums of squared deviations from the means."""

    labels: NDArray[Any]
    counts: NDArray[np.int64]
    means: Floats
    squares: Floats
    least: Floats
    greatest: Floats
    peaks: Floats


def run_starts(labels: NDArray[Any]) -> NDArray[np.intp]:
    """Return where each run of equal labels starts. Neighbours mostly share a label, so runs are few."""
    return np.append(0, np.flatnonzero(labels[1:] != labels[:-1]) + 1)


def label_counts(labels: NDArray[Any]) -> dict[int, int]:
    """Return how often each label but 0 occurs."""
    if not (labels := labels.ravel()).any():
        return {}
    starts = run_starts(labels)
    distinct, runs = np.unique(as_labels(labels[starts]), return_inverse=True)
    sums = np.bincount(runs, np.diff(starts, append=len(labels))).astype(np.int64)
    return {label: count for label, count in zip(distinct.tolist(), sums.tolist(), strict=True) if label}


@np.errstate(over="ignore", invalid="ignore")
def tally_of(labels: NDArray[Any], values: Floats, peaks: Floats | None) -> Tally:
    """Return the statistics of each run of equal labels. It overwrites `values`, of which there must be some."""
    starts = run_starts(labels)
    counts = np.diff(starts, append=len(labels))
    least, greatest = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
    means = np.add.reduceat(values, starts) / counts
    values -= means if len(starts) == 1 else np.repeat(means, counts)
    squares = np.add.reduceat(np.square(values, out=values), starts)
    highest = np.full(len(starts), np.nan) if peaks is None else np.maximum.reduceat(peaks, starts)
    return Tally(labels[starts], counts, means, squares, least, greatest, highest)


@np.errstate(over="ignore", invalid="ignore")
def merged(*tallies: Tally) -> Tally:
    """Return one group for each label, in rising order."""
    order = np.argsort(np.concatenate([each.labels for each in tallies]), kind="stable")
    parts = Tally(*(np.concatenate(column)[order] for column in zip(*tallies, strict=True)))
    starts = run_starts(parts.labels)
    counts = np.add.reduceat(parts.counts, starts)
    least, greatest = np.minimum.reduceat(parts.least, starts), np.maximum.reduceat(parts.greatest, starts)
    means = (np.add.reduceat(parts.means * parts.counts, starts) / counts).clip(least, greatest)
    between = parts.counts * (parts.means - np.repeat(means, np.diff(starts, append=len(order)))) ** 2
    squares = np.where(least < greatest, np.add.reduceat(parts.squares + between, starts), 0)
    return Tally(
        parts.labels[starts], counts, means, squares, least, greatest, np.maximum.reduceat(parts.peaks, starts)
    )
