"""A transfer function as the table that `transfer.h` reads."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.opencl.sources import constant, struct
from volview.scene.colormaps import linear_from_srgb
from volview.scene.transfer import MAX_OPACITY, TransferFunction
from volview.volume.brickmap import Brickmap

FEWEST_BINS, MOST_BINS = 512, 32768
BINS_PER_RAMP = 128
DENSEST_TRACKED = 24  # per length; tracking slows with the extinction, and more would look no different
_FAR = 1e38
_GAUSS = np.polynomial.legendre.leggauss(3)
Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Table:
    header: NDArray[np.void]  # a Transfer struct
    rows: NDArray[np.float32]  # [row, 4]
    glows: bool  # whether the rows of emission follow the others
    codes: NDArray[np.uint8]  # for each bin, a bound on the extinction anywhere in it
    width: float  # of the span of elements over which the function changes


def make_table(transfer: TransferFunction, brickmap: Brickmap, length: float, *, linear: bool = False) -> Table:
    """`length` is the kernels' unit of length in the world; with `linear`, colours are decoded from sRGB."""
    points = np.array(transfer.points)
    knots = np.unique(brickmap.elements([*points[:, 0], *(value for value, _ in transfer.emission)]))
    first, step, count = _bins(brickmap.elements(points[:, 0]), points[:, 1:], knots, brickmap, bool(transfer.emission))
    centres = first + step * np.arange(count)
    walls = np.append(centres - step / 2, centres[-1] + step / 2)
    # Between two cuts the function is smooth, so that quadrature is all but exact.
    cuts = np.unique([*centres, *walls, *knots[(knots > walls[0]) & (knots < walls[-1])]])
    halves = np.diff(cuts) / 2
    nodes = (cuts[:-1] + halves)[:, None] + halves[:, None] * _GAUSS[0]

    def real(elements: Floats) -> Floats:
        return elements * brickmap.scale + brickmap.offset

    def extinction(elements: Floats) -> Floats:
        return np.minimum(transfer.extinction(real(elements)) * length, DENSEST_TRACKED if linear else 1e6)

    def optics(elements: Floats, glowing: bool) -> Floats:
        rgba = transfer.rgba(real(elements))
        color = linear_from_srgb(rgba[..., :3]) if linear else rgba[..., :3]
        rgba[..., :3] = color * transfer.glow(real(elements))[..., None] if glowing else color
        rgba[..., 3] = 1
        return rgba * extinction(elements)[..., None]

    # Values at a cut and just inside each piece: a step has two values at one place.
    around = np.column_stack([extinction(cuts[:-1]), extinction(nodes), extinction(cuts[1:])])
    bin_starts = np.searchsorted(cuts, walls[:-1])
    bounds = np.maximum.reduceat(around.max(axis=1), bin_starts)
    # A background that lies exactly where the function starts must stay clear, whichever bin it falls in.
    touches_clear = np.minimum.reduceat(around[:, :-1].min(axis=1), bin_starts) == 0
    # A bin that holds the very end of a ramp counts as clear, and one that holds a whole peak does not.
    is_clear = touches_clear & ((extinction(walls[:-1]) == 0) != (extinction(walls[1:]) == 0))

    def rows(glowing: bool) -> NDArray[np.float32]:
        pieces = np.einsum("pnc,n,p->pc", optics(nodes, glowing), _GAUSS[1], halves / step)
        means = np.add.reduceat(pieces, bin_starts) * ~is_clear[:, None]
        return np.concatenate([means, np.zeros((1, 4)), np.cumsum(means, axis=0)]).astype(np.float32)

    densest = max(bounds.max(), 1e-30)
    visible_from, visible_to = _visible_span(brickmap.elements(points[:, 0]), points[:, 4])
    ramps = _gradient_ramps(transfer, length / brickmap.scale)
    header = struct(
        "Transfer", first_value=walls[0], bins_per_value=1 / step, bins=count, visible_from=visible_from,
        visible_to=visible_to, has_no_gaps=(np.diff(np.flatnonzero(bounds)) == 1).all(), densest=densest,
        unit=transfer.unit / length, gradient_points=len(ramps), gradient_opacity=ramps,
    )  # fmt: skip
    both = np.concatenate([rows(False), rows(True)]) if transfer.emission else rows(False)
    width = float(np.ptp(walls[[0, -1]].clip(*brickmap.encoding.usual or (-np.inf, np.inf)))) or step * count
    return Table(header, both, bool(transfer.emission), _codes(bounds / densest), width)


def label_table(rgba: Floats, unit: float, *, linear: bool) -> Table:
    """A row for each label. `unit` is the length, as kernels count it, over which the opacities hold."""
    extinction = np.minimum(-np.log1p(-np.minimum(rgba[:, 3:], MAX_OPACITY)) / unit, DENSEST_TRACKED)
    rows = np.hstack([linear_from_srgb(rgba[:, :3]) if linear else rgba[:, :3], np.ones_like(extinction)]) * extinction
    visible, densest = np.flatnonzero(extinction), max(extinction.max(), 1e-30)
    low, high = (visible[0] - 0.5, visible[-1] + 0.5) if len(visible) else (_FAR, -_FAR)
    header = struct(
        "Transfer", first_value=-0.5, bins_per_value=1, bins=len(rows), visible_from=low, visible_to=high,
        densest=densest, unit=unit,
    )  # fmt: skip
    return Table(header, rows.astype(np.float32), False, _codes(extinction.ravel() / densest), 1)


def _bins(at: Floats, rgba: Floats, knots: Floats, brickmap: Brickmap, glows: bool) -> tuple[float, float, int]:
    """The first bin's centre, the bins' width and their number. They span what changes and what the data has."""
    changes = (np.diff(rgba, axis=0) != 0).any(axis=1) & ((rgba[:-1, 3] > 0) | (rgba[1:, 3] > 0))
    ends = [*at[:-1][changes], *at[1:][changes], *(knots if glows else ())] or [at[0]]
    low, high = np.clip([min(ends), max(ends)], brickmap.encoding.lowest, brickmap.encoding.highest)
    magnitude = max(abs(low), abs(high))
    span = (high - low) or max(magnitude, 1) * 2.0**-8
    ramps = (np.diff(at) / np.abs(np.diff(rgba, axis=0)).max(axis=1, initial=0).clip(1 / 16))[changes]
    opacity_ramps = (np.diff(at) * max(rgba[:, 3]) / np.abs(np.diff(rgba[:, 3])).clip(1e-30))[changes]
    step = min(span / FEWEST_BINS, np.min([*ramps, *opacity_ramps], initial=np.inf) / BINS_PER_RAMP)
    # A power of two puts whole numbers and zero on the centres of bins.
    step = 2.0 ** np.floor(np.log2(max(step, 2 * span / MOST_BINS, magnitude * 2.0**-20, 1e-30)))
    first = (np.floor(low / step) - 1) * step
    return float(first), float(step), int(np.ceil((high - first) / step)) + 2


def _visible_span(at: Floats, opacity: Floats) -> tuple[float, float]:
    """The open interval of elements outside which all is clear."""
    visible = np.flatnonzero(opacity)
    if not len(visible):
        return _FAR, -_FAR
    before, after = visible[0] - 1, visible[-1] + 1
    low, high = (at[before] if before >= 0 else -_FAR), (at[after] if after < len(at) else _FAR)
    low, high = np.clip([low, high], -_FAR, _FAR).astype(np.float32)
    # At a step, the value itself takes the later point's opacity.
    return float(np.nextafter(low, -np.inf) if before >= 0 and at[before] == at[before + 1] else low), float(high)


def _gradient_ramps(transfer: TransferFunction, to_kernel: float) -> NDArray[Any]:
    """Gradient opacity as a sum of ramps; the first is its value at zero."""
    if not transfer.gradient_opacity:
        return np.zeros((0, 3))
    at, gain = np.array(transfer.gradient_opacity).T * [[to_kernel], [1]]
    return np.array([(-1, 1, gain[0]), *zip(at[:-1], 1 / np.diff(at).clip(1e-12), np.diff(gain), strict=True)])


def _codes(fractions: Floats) -> NDArray[np.uint8]:
    """As in `codes.h`, rounded up."""
    below_one = (np.float32(1).view(np.int32) - fractions.astype(np.float32).view(np.int32)) >> constant("CODE_SHIFT")
    return np.where(fractions > 0, np.clip(constant("LARGEST_CODE") - below_one, 1, 255), 0).astype(np.uint8)
