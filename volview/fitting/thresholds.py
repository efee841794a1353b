"""What a layer's threshold hides."""

import numpy as np

from volview.modes import ModeSpec
from volview.scene.layer import BaseLayer, Layer
from volview.volume.statistics import statistics_of, was_thresholded


def clear_span(layer: Layer) -> tuple[float, float] | None:
    """Return the two values between which the threshold makes all clear. They themselves show."""
    threshold = layer.threshold
    if threshold is None or isinstance(threshold, tuple):
        return threshold
    if threshold < 0 or statistics_of(layer.volume, layer.frame).is_ct:
        return -np.inf, threshold
    return (-threshold, threshold) if threshold else None


def hides_zeros(layer: BaseLayer, mode: ModeSpec) -> bool:
    """Return whether a layer's zeros are drawn as empty space in a mode.

    In a map that was thresholded before, zeros stand for values that are not known. Interpolating toward them would
    take each cluster's rim below the threshold. They do count in a mean, an integral and the least value along a ray.
    """
    if not (isinstance(layer, Layer) and isinstance(layer.threshold, float) and layer.threshold > 0):
        return False
    return mode.reduction not in ("mean", "min", "integral") and was_thresholded(layer.volume, layer.frame)
