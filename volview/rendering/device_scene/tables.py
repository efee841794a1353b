"""A transfer function as the table that `volume/transfer.h` reads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.opencl.sources import constant, struct
from volview.rendering.device_scene.bins import Bins, fitting_bins
from volview.scene.colormaps import linear_from_srgb
from volview.scene.transfer import MAX_OPACITY, TransferFunction
from volview.volume.brickmap import Brickmap
from volview.volume.labels import Labels

MAX_TRACKED_EXTINCTION = 24  # per length; tracking slows with the extinction, and more would look no different
_FAR = 1e38
_GAUSS = np.polynomial.legendre.leggauss(3)
Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Table:
    """The optics of each bin of values, with their running integrals."""

    header: NDArray[np.void]  # a Transfer struct
    rows: NDArray[np.float32]  # [row, 4]
    glows: bool  # whether the rows of emission follow the others
    majorant_codes: NDArray[np.uint8]  # for each bin, the code of the greatest extinction in it
    width: float  # of the span of elements over which the function changes
    has_finishes: bool = False  # whether a row of each label's finish follows the others


def make_table(
    transfer: TransferFunction,
    brickmap: Brickmap,
    length: float,
    clear: tuple[float, float] | None = None,
    *,
    linear: bool = False,
) -> Table:
    """Return the pre-integrated table of a transfer function (Engel, Kraus and Ertl, 2001), for a brickmap's elements.

    `length` is the kernels' unit of length in the world. With `linear`, colours are decoded from sRGB. The values
    strictly between the two of `clear` have no opacity.
    """
    bins = _bins_for(transfer.cleared(clear), brickmap)
    if clear:  # it ends on edges, so that the bins which hold its ends show whole
        low, high = (end * brickmap.scale + brickmap.offset for end in bins.narrowed(*brickmap.elements(clear)))
        transfer = transfer.cleared((low, high))
    points = np.array(transfer.points)
    knots = np.unique(brickmap.elements([*points[:, 0], *(value for value, _ in transfer.emission)]))
    centres, edges = bins.element_at(np.arange(bins.count) + 0.5), bins.element_at(np.arange(bins.count + 1))
    # Between two cuts the function is smooth, so that quadrature is all but exact.
    cuts = np.unique([*centres, *edges, *knots[(knots > edges[0]) & (knots < edges[-1])]])
    halves = np.diff(cuts) / 2
    nodes = (cuts[:-1] + halves)[:, None] + halves[:, None] * _GAUSS[0]

    def real(elements: Floats) -> Floats:
        return elements * brickmap.scale + brickmap.offset

    def extinction(elements: Floats) -> Floats:
        return np.minimum(transfer.extinction(real(elements)) * length, MAX_TRACKED_EXTINCTION if linear else 1e6)

    def optics(elements: Floats, glowing: bool) -> Floats:
        rgba = transfer.rgba(real(elements))
        color = linear_from_srgb(rgba[..., :3]) if linear else rgba[..., :3]
        rgba[..., :3] = color * transfer.glow(real(elements))[..., None] if glowing else color
        rgba[..., 3] = 1
        return rgba * extinction(elements)[..., None]

    # Values at a cut and just inside each piece: a step has two values at one place.
    around = np.column_stack([extinction(cuts[:-1]), extinction(nodes), extinction(cuts[1:])])
    bin_starts = np.searchsorted(cuts, edges[:-1])
    majorants = np.maximum.reduceat(around.max(axis=1), bin_starts)
    # A background that lies exactly where the function starts must stay clear, whichever bin it falls in.
    touches_clear = np.minimum.reduceat(around[:, :-1].min(axis=1), bin_starts) == 0
    # A bin that holds the very end of a ramp counts as clear, and one that holds a whole peak does not.
    inset = np.diff(edges) * 1e-6
    is_clear = touches_clear & ((extinction(edges[:-1] + inset) == 0) != (extinction(edges[1:] - inset) == 0))
    if clear:
        is_hidden = (real(centres) > low) & (real(centres) < high)
        is_beside = np.convolve(is_hidden, [1, 1, 1], "same") > 0
        is_clear, majorants = np.where(is_beside, is_hidden, is_clear), np.where(is_hidden, 0, majorants)

    def rows(glowing: bool) -> NDArray[np.float32]:
        pieces = np.einsum("pnc,n,p->pc", optics(nodes, glowing), _GAUSS[1], halves / bins.step)
        sums = np.add.reduceat(pieces, bin_starts) * ~is_clear[:, None]
        # The integrals start where the bins are narrowest, or float32 would lose what those add.
        before, after = np.split(sums, [int(bins.origin_position)])
        integrals = [-np.cumsum(before[::-1], axis=0)[::-1], np.zeros((1, 4)), np.cumsum(after, axis=0)]
        return np.concatenate([sums / (np.diff(edges) / bins.step)[:, None], *integrals]).astype(np.float32)

    max_extinction = max(majorants.max(), 1e-30)
    visible_from, visible_to = _visible_span(brickmap.elements(points[:, 0]), points[:, 4])
    ramps = _gradient_ramps(transfer, length / brickmap.scale)
    header = struct(
        "Transfer", origin=bins.origin, origin_position=bins.origin_position, bins_per_value=1 / bins.step,
        bins=bins.count, visible_from=visible_from, visible_to=visible_to,
        has_no_gaps=(np.diff(np.flatnonzero(majorants)) == 1).all(), max_extinction=max_extinction,
        unit=transfer.unit / length, gradient_points=len(ramps), gradient_opacity=ramps,
    )  # fmt: skip
    both = np.concatenate([rows(False), rows(True)]) if transfer.emission else rows(False)
    width = float(np.ptp(edges[[0, -1]].clip(*brickmap.encoding.usual or (-np.inf, np.inf)))) or float(
        edges[-1] - edges[0]
    )
    return Table(header, both, bool(transfer.emission), _majorant_codes(majorants / max_extinction), width)


def label_table(rgba: Floats, unit: float, *, linear: bool) -> Table:
    """Return a table with a row for each label. `unit` is the length, in the kernels, over which opacities hold."""
    extinction = np.minimum(-np.log1p(-np.minimum(rgba[:, 3:], MAX_OPACITY)) / unit, MAX_TRACKED_EXTINCTION)
    rows = np.hstack([linear_from_srgb(rgba[:, :3]) if linear else rgba[:, :3], np.ones_like(extinction)]) * extinction
    visible, max_extinction = np.flatnonzero(extinction), max(extinction.max(), 1e-30)
    low, high = (visible[0] - 0.5, visible[-1] + 0.5) if len(visible) else (_FAR, -_FAR)
    header = struct(
        "Transfer", origin=-0.5, bins_per_value=1, bins=len(rows), visible_from=low, visible_to=high,
        max_extinction=max_extinction, unit=unit,
    )  # fmt: skip
    return Table(header, rows.astype(np.float32), False, _majorant_codes(extinction.ravel() / max_extinction), 1)


def with_numbers(table: Table, labels: Labels, in_scan: Sequence[int]) -> Table:
    """Return a table of labels with the rows that `volume/label_numbers.h` reads."""
    rows = np.zeros((len(labels), 4), np.float32)
    rows[:, :2], rows[:, 2] = np.ascontiguousarray(labels).view(np.float32).reshape(-1, 2), np.isin(labels, in_scan)
    return replace(table, rows=np.concatenate([table.rows, rows]))


def with_finishes(table: Table, finishes: Sequence[tuple[float, float] | None]) -> Table:
    """Return a table of labels with the rows that `volume/finish.h` reads, if any label has a roughness and a gloss."""
    if not any(finishes):
        return table
    rows = np.array([(*finish, 1, 0) if finish else (0, 0, 0, 0) for finish in finishes], np.float32)
    return replace(table, rows=np.concatenate([table.rows, rows]), has_finishes=True)


def _bins_for(transfer: TransferFunction, brickmap: Brickmap) -> Bins:
    points, glowing = np.array(transfer.points), [value for value, _ in transfer.emission]
    knots = brickmap.elements([*glowing, *(points[:, 0] if glowing else ())])
    return fitting_bins(brickmap.elements(points[:, 0]), points[:, 1:], knots, brickmap)


def _visible_span(at: Floats, opacity: Floats) -> tuple[float, float]:
    """Return the open interval of elements outside which all is clear."""
    visible = np.flatnonzero(opacity)
    if not len(visible):
        return _FAR, -_FAR
    before, after = visible[0] - 1, visible[-1] + 1
    low, high = (at[before] if before >= 0 else -_FAR), (at[after] if after < len(at) else _FAR)
    low, high = np.clip([low, high], -_FAR, _FAR).astype(np.float32)
    # At a step, the value itself takes the later point's opacity.
    return float(np.nextafter(low, -np.inf) if before >= 0 and at[before] == at[before + 1] else low), float(high)


def _gradient_ramps(transfer: TransferFunction, to_kernel: float) -> NDArray[Any]:
    """Return the gradient opacity as a sum of ramps; the first is its value at zero."""
    if not transfer.gradient_opacity:
        return np.zeros((0, 3))
    at, gain = np.array(transfer.gradient_opacity).T * [[to_kernel], [1]]
    return np.array([(-1, 1, gain[0]), *zip(at[:-1], 1 / np.diff(at).clip(1e-12), np.diff(gain), strict=True)])


def _majorant_codes(fractions: Floats) -> NDArray[np.uint8]:
    """Return the codes of fractions of the greatest extinction, rounded up, as `volume/majorant_codes.h` reads them."""
    below_one = (np.float32(1).view(np.int32) - fractions.astype(np.float32).view(np.int32)) >> constant("CODE_SHIFT")
    return np.where(fractions > 0, np.clip(constant("LARGEST_CODE") - below_one, 1, 255), 0).astype(np.uint8)
