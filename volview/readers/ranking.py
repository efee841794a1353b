"""Which of the volumes in a folder is the main one."""

import math
import re


def rank(
    voxels: int, *, derived: bool = False, labels: bool = False, flat: bool = False, localizer: bool = False
) -> float:
    """The largest wins, a derived one counting for an eighth. Then come labels, single slices and localizers."""
    return math.log2(max(voxels, 1)) - 3 * derived - 100 * labels - 200 * flat - 400 * localizer


def named_like_labels(name: str) -> bool:
    return bool(re.search(r"(?<![a-z])([ad]?seg|segmentations?|labels?|labelmap|mask)(?![a-z])", name.lower()))
