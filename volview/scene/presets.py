"""The built-in presets. Those for CT are in Hounsfield units; the others are scaled to the data's values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.choices import PRESETS, Preset
from volview.errors import VolviewError
from volview.scene.transfer import TransferFunction
from volview.volume import Volume, spans
from volview.volume.scales import Scale
from volview.volume.smoothing import is_quick_to_smooth
from volview.volume.spans import Span, span_from_floor
from volview.volume.statistics import Statistics, statistics_of, was_thresholded
from volview.volume.subject import BRAIN_LITRES, is_brain, is_field, is_head, is_molecular, spans_decades, subject_of

UNITS_ACROSS = 400  # opacities hold per this fraction of the data's extent
Row = tuple[float, float, float, float, float]


def _hounsfield(_: Statistics) -> Span:
    return 0, 1


def _from_floor(data: Statistics) -> Span:
    return data.span_by(span_from_floor)


def _outer_surface(data: Statistics) -> Span:
    """Return the background, and the value at the skin of a head or at the cortex of a brain without one."""
    low, tissue = spans.brain_span(data)
    has_scalp = data.percentile(99.9) - low > 2 * (tissue - low)  # its fat is far brighter than any brain
    return low, low + (0.3 if has_scalp else 0.6) * (tissue - low)


def _as_in_slices(data: Statistics) -> Span:
    if data.is_ct:
        return -200, 260  # soft tissue, with the fat
    return data.span_by(lambda data: (data.percentile(0.1), data.percentile(99.8)))


def _bytes(_: Statistics) -> Span:
    return 0, 255


def _signed_distance(data: Statistics) -> Span:
    return 0, abs(data.background or data.highest) / 3


def _shells(colors: Sequence[tuple[float, float, float]], opacities: Sequence[float]) -> list[Row]:
    """Return evenly spaced shells from 0 to 1, with a faint haze between them."""
    at = np.linspace(0, 1, 4 * len(colors) + 1)
    middles, weights = at[2::4], np.resize([0.03, 0.06, 1, 0.06], len(at))
    weights[0], weights[-2:] = 0, 1
    channels = [np.interp(at, middles, each) for each in (*np.transpose(colors), opacities)]
    return [
        (row[0], row[1], row[2], row[3], row[4]) for row in np.column_stack([at, *channels[:3], channels[3] * weights])
    ]


@dataclass(frozen=True)
class _Look:
    span: Callable[[Statistics], Span]  # the values that 0 and 1 stand for in the rows and the level
    rows: Sequence[Row]
    level: float
    emission: Sequence[Span] = ()
    gradient_opacity: Sequence[Span] = ()  # not scaled
    fields: dict[str, Any] = field(default_factory=dict)
    below_zero: Sequence[Row] = ()  # rows for the negated values, in a look that has two sides
    finish: Sequence[tuple[float, float, float]] = ()
    steepness: Sequence[Span] = ()  # in place of `gradient_opacity`, with gradients in spans for each extent
    blur: float = 0  # the layer's `smooth`, as a fraction of the data's extent
    is_balanced: bool = False  # whether common values are fainter than rare ones, so that none makes a wall


_GLOWING = {"ambient": .75, "diffuse": .4, "specular": .05, "surface": 0}  # fmt: skip
_LOOKS: dict[Preset, _Look] = {
    "ct-bone": _Look(_hounsfield, [
        (150, .66, .42, .30, 0), (235, .86, .72, .55, .35), (420, .93, .87, .74, .85), (1100, .98, .96, .90, .95),
    ], level=240),
    # Blood is thin enough that the rim of a bone, which passes through its values, hardly reddens.
    "ct-angio": _Look(spans.blood_span, [
        (.3, .55, .08, .07, 0), (.6, .72, .10, .09, .06), (.85, .80, .13, .11, .15), (1.14, .84, .18, .13, .18),
        (1.3, .93, .85, .72, .85), (1.9, .95, .90, .80, .95), (4, 1, .98, .94, .95),
    ], level=.55, finish=[(1.14, .27, 1.6), (1.3, .6, .5)], fields={"specular": .22, "roughness": .3}),
    "ct-tissue": _Look(_hounsfield, [
        (-900, .78, .48, .48, 0), (-780, .84, .54, .54, .025), (-560, .88, .58, .56, .05), (-380, .88, .62, .56, 0),
        (-190, .90, .72, .42, 0), (-110, .93, .76, .42, .3), (-45, .90, .66, .38, .4), (0, .70, .27, .19, .6),
        (55, .62, .17, .14, .8), (130, .74, .27, .21, .85), (230, .88, .74, .60, .9), (600, .97, .93, .84, .95),
    ], level=-150, finish=[(-400, .45, 1), (-110, .36, 1.4), (20, .24, 2), (140, .24, 2), (240, .65, .4)],
       fields={"ambient": .3, "specular": .06, "roughness": .35}),
    # Only the steep step from air to tissue shows: the walls of the airways and the bowel, and the skin.
    "ct-airways": _Look(_hounsfield, [
        (-940, .40, .62, .90, 0), (-860, .45, .70, .95, .24), (-740, .70, .88, 1, .24), (-620, .80, .92, 1, 0),
    ], level=-850, gradient_opacity=[(25, .015), (70, .05), (150, 1)], fields={"ambient": .4, "specular": .3}),
    "ct-muscle": _Look(_hounsfield, [
        (-25, .72, .40, .28, 0), (10, .70, .27, .20, .12), (45, .68, .22, .18, .55), (110, .80, .38, .30, .8),
        (240, .93, .85, .72, .9), (1000, .98, .96, .90, .95),
    ], level=10, finish=[(110, .26, 2), (240, .65, .5)], fields={"ambient": .3, "specular": .07, "roughness": .45}),
    # Skin and table pass through the same values as lung, but far more steeply.
    "ct-lung": _Look(_hounsfield, [
        (-900, .35, .50, .80, 0), (-800, .42, .60, .88, .012), (-680, .70, .76, .90, .035), (-560, .96, .68, .64, .14),
        (-420, .95, .50, .44, .2), (-300, .95, .50, .44, 0),
    ], level=-600, gradient_opacity=[(35, 1), (80, 0)], fields={"ambient": .45, "specular": .1, "surface": .3}),
    "ct-skin": _Look(_hounsfield, [
        (-520, .78, .56, .45, 0), (-300, .87, .67, .55, .75), (100, .88, .66, .55, .95), (500, .96, .92, .84, .95),
    ], level=-420, fields={"specular": .12, "roughness": .5}),
    "mr": _Look(_from_floor, [
        (.13, .60, .42, .36, 0), (.26, .80, .62, .52, .5), (.55, .90, .78, .68, .85), (1, .98, .94, .88, .95),
    ], level=.2, fields={"specular": .14, "roughness": .5, "cut_face": "scan"}),
    "mr-glass": _Look(_from_floor, [
        (.1, .15, .25, .55, 0), (.35, .25, .50, .75, .003), (.65, .60, .80, .85, .008), (.95, 1, .80, .45, .04),
        (1.3, 1, .95, .80, .4),
    ], level=.9, fields={"ambient": .5, "specular": .1}),
    "brain": _Look(spans.brain_span, [
        (.66, .66, .42, .38, 0), (.86, .90, .73, .67, .55), (1.1, .96, .85, .78, .9), (1.6, .99, .95, .90, .95),
    ], level=.8, fields={"specular": .22, "roughness": .35, "cut_face": "scan"}),
    "glass": _Look(_outer_surface, [
        (.4, .70, .76, .86, 0), (1, .86, .90, .96, .07), (1.25, .92, .94, .98, 0),
    ], level=1, steepness=[(15, 0), (70, 1)], blur=1 / 150,
       fields={"ambient": .5, "diffuse": .6, "specular": .3, "roughness": .3}),
    "block": _Look(_as_in_slices, [
        (.04, .10, .10, .10, 0), (.1, .12, .12, .12, .9), (1, 1, 1, 1, .999),
    ], level=.3, fields={"ambient": .7, "diffuse": .3, "specular": 0, "roughness": 1, "cut_face": "scan"}),
    "angio": _Look(_from_floor, [
        (.14, .55, .08, .06, 0), (.3, .78, .16, .11, .45), (.65, .92, .42, .28, .85), (1, .98, .80, .62, .95),
    ], level=.25, fields={"specular": .4, "roughness": .3}),
    "pet": _Look(spans.uptake_span, [
        (.03, .10, .12, .45, 0), (.12, .30, .20, .65, .004), (.3, .78, .20, .42, .02), (.55, .98, .50, .12, .12),
        (1, 1, .95, .60, .6),
    ], level=.5, fields={"ambient": .6, "diffuse": .5, "specular": .1, "surface": 0, "colormap": "inferno"}),
    "generic": _Look(spans.span_from_ground, [
        (.15, .25, .38, .62, 0), (.35, .45, .66, .78, .1), (.65, .88, .86, .74, .5), (1, 1, .96, .86, .9),
    ], level=.35),
    "signed": _Look(spans.signed_span, [(0, .80, .14, .08, 0), (.2, .92, .28, .10, .3), (1, 1, .90, .40, .8)],
                    below_zero=[(0, .14, .26, .82, 0), (.2, .15, .40, .92, .3), (1, .55, .90, 1, .8)],
                    level=.2, fields={"colormap": "signed", "ambient": .45, "diffuse": .65}),
    "phase": _Look(spans.masked_span, [
        (.002, .95, .90, .95, 0), (.04, .72, .82, .96, .008), (.25, .20, .48, .95, .012), (.5, .36, .20, .52, .012),
        (.75, .92, .36, .22, .012), (1, .98, .90, .86, .012),
    ], level=.1, fields={**_GLOWING, "colormap": "twilight"}),
    "field": _Look(lambda data: data.span_by(spans.whole_span), _shells(
        [(.30, .16, .52), (.22, .38, .66), (.13, .60, .62), (.36, .79, .42), (.78, .88, .20), (1, .93, .35)],
        [.009, .009, .01, .012, .015, .02],
    ), level=7 / 12, is_balanced=True, fields={**_GLOWING, "colormap": "viridis"}),
    "flow": _Look(spans.whole_span, [
        (0, .60, .92, 1, .07), (.12, .25, .60, 1, .022), (.27, .14, .30, .88, .004), (.42, .25, .24, .50, .0002),
        (.58, .50, .22, .24, .0002), (.73, .88, .20, .10, .004), (.88, 1, .52, .16, .022), (1, 1, .93, .45, .07),
    ], level=.8, fields={**_GLOWING, "colormap": "signed"}),
    "density": _Look(spans.density_span, [
        (.85, .42, .60, .82, 0), (1.05, .58, .74, .90, .8), (2.5, .92, .96, 1, .95),
    ], level=1, fields={"specular": .25, "roughness": .35}),
    "color": _Look(_bytes, [(.06, 1, 1, 1, 0), (.35, 1, 1, 1, .3), (1, 1, 1, 1, .8)], level=.2,
                   fields={"ambient": .55, "diffuse": .5, "specular": .1}),
    "smoke": _Look(_from_floor, [(0, .97, .97, .97, 0), (1, .97, .97, .97, .13), (4, .97, .97, .97, .43)], level=.3,
                   fields={"surface": 0, "anisotropy": .35, "ambient": .6, "diffuse": .4, "specular": 0}),
    "fire": _Look(_from_floor, [
        (.02, .40, .04, .01, 0), (.25, .85, .22, .03, .012), (.55, 1, .52, .10, .03), (1, 1, .84, .48, .05),
    ], level=.4, emission=[(0, .5), (.5, 1.4), (1, 3.2)], fields={"surface": 0, "colormap": "inferno"}),
    "surface": _Look(_signed_distance, [(-.25, .80, .78, .74, .999), (.25, .80, .78, .74, 0)], level=0),
}  # fmt: skip
_BY_KIND: dict[str, Preset] = {
    "labels": "generic",
    "rgb": "color",
    "fog": "smoke",
    "fire": "fire",
    "level-set": "surface",
}


def fitting_preset(volume: Volume, frame: int = 0) -> Preset:
    """Return the name of the preset for a frame of a volume that was opened with no options."""
    about = volume.about
    if about.kind in _BY_KIND:
        return _BY_KIND[about.kind]
    data = statistics_of(volume, frame)
    if data.is_ct:
        return "ct-skin" if data.highest < 400 else "ct-angio" if spans.contrast_peak(data) else "ct-bone"
    if about.modality in ("PT", "NM"):
        return "pet"
    if is_field(volume, frame):
        return "flow" if data.is_signed else "field"
    if spans.is_dark_object(data):
        return "generic"
    subject = subject_of(data.dense_is_high)
    if is_molecular(volume) and data.lowest < 0 and -data.percentile(0.1) < 0.8 * data.percentile(99.9):
        return "density"  # a difference map or an orbital is as strong on both sides of zero
    if data.is_signed:
        return "phase" if subject.mask_value else "signed"
    if is_brain(volume, frame) or _is_echo_planar(volume, frame):
        return "brain"
    kept = data.values[data.values > data.lowest]
    if about.anatomical and len(kept) < 0.1 * len(data.values) and len(np.unique(kept)) > 30:
        if _is_thresholded_map(volume, frame):
            return "signed"
        if subject.is_wiry:
            return "angio"  # all but the vessels was masked away
    return "mr" if about.modality == "MR" or about.anatomical or is_head(volume, frame) else "generic"


def _is_echo_planar(volume: Volume, frame: int) -> bool:
    """Return whether a frame looks like one of functional MR: coarse voxels, and a brain in a scalp that is faint."""
    about, data = volume.about, statistics_of(volume, frame)
    if not (about.anatomical and about.length_unit == "mm" and 2.5 <= volume.spacing.min() <= 5):
        return False
    low, tissue = spans.brain_span(data)
    bright, every = (np.mean(data.values > low + at * (tissue - low)) * data.extent**3 / 1e6 for at in (0.8, 0.3))
    # A whole head takes more litres, and a phantom has nothing faint around it.
    return bool(BRAIN_LITRES[0] < bright < every / 1.2 and every < BRAIN_LITRES[1])


def _is_thresholded_map(volume: Volume, frame: int) -> bool:
    """Return whether a frame holds clusters of a statistic, which has small numbers that are not whole."""
    data = statistics_of(volume, frame)
    is_statistic = data.highest < 100 and (data.values != np.rint(data.values)).any()
    return bool(not volume.about.modality and is_statistic and was_thresholded(volume, frame))


def look(volume: Volume, preset: Preset | None = None, frame: int = 0, faintest: float | None = None) -> dict[str, Any]:
    """Return the fields of a `Layer` that a built-in preset sets, scaled to a frame of a volume.

    `faintest` is the value at which the look starts, in place of the one that fits the data.
    """
    preset = preset or fitting_preset(volume, frame)
    if preset not in PRESETS:
        raise VolviewError(f"there is no preset {preset!r}; choose from {', '.join(PRESETS)}")
    data, chosen = statistics_of(volume, frame), _LOOKS[preset]
    is_logarithmic = preset == "field" and spans_decades(data)
    zero, one = spans.positive_span(data) if is_logarithmic else _distinct(chosen.span(data), data)
    if faintest is not None:
        zero, one = faintest, max(one, 1.3 * faintest)
    scale = Scale(zero, one, is_logarithmic)

    def placed(rows: Sequence[tuple[float, ...]], sign: int = 1) -> list[Any]:
        return [(sign * float(scale.value(at)), *rest) for at, *rest in rows]

    rows = _balanced(chosen.rows, scale.fraction(data.sorted_values)) if chosen.is_balanced else chosen.rows
    transfer = TransferFunction(
        points=placed(chosen.below_zero, -1) + placed(rows),
        finish=placed(chosen.finish),
        emission=placed(chosen.emission),
        gradient_opacity=chosen.gradient_opacity
        or [(slope * abs(one - zero) / data.extent, factor) for slope, factor in chosen.steepness],
        unit=data.extent / UNITS_ACROSS,
    )
    level = float(scale.value(chosen.level))
    levels = (-level, level) if chosen.below_zero else level
    blurred = {"smooth": chosen.blur * data.extent} if chosen.blur and is_quick_to_smooth(volume, frame) else {}
    fields = {"transfer": transfer, "level": levels, "logarithmic": is_logarithmic, **blurred, **chosen.fields}
    if preset == "signed" and (stated := volume.about.window) and stated[0] != -stated[1] and data.is_signed:
        reach = max(-data.lowest, data.highest)  # the file's window would move zero from the colour map's middle
        return fields | {"window": (-reach, reach)}
    return fields


def _balanced(rows: Sequence[Row], fractions: NDArray[np.float64]) -> list[Row]:
    """Return the rows with opacities that fall as the share of the voxels near them, at these `fractions`, rises."""
    at, reach, fractions = np.array(rows)[:, 0], 1 / 12, np.sort(fractions.clip(0, 1))
    near = np.searchsorted(fractions, at + reach) - np.searchsorted(fractions, at - reach)
    factors = (2 * reach * len(fractions) / np.maximum(near, 1)).clip(0, 6)
    factors *= np.minimum(factors, 1)  # so that two fluids are less seen than where they meet
    return [(*row[:4], row[4] * factor) for row, factor in zip(rows, factors.tolist(), strict=True)]


def _distinct(span: Span, data: Statistics) -> Span:
    """Return a span, or one that makes a block of constant data, unless that is zero."""
    if span[0] < span[1] or (span[0] > span[1] and (data.is_inverted or spans.is_dark_object(data))):
        return span
    return data.span_by(lambda data: (0, top) if (top := data.highest) > 0 else (top - 1, top) if top else (0, 1))
