"""Warnings for pictures that are correct, but leave something out unasked or will not be useful."""

import warnings

import numpy as np

from volview.errors import VolviewWarning
from volview.fitting.masking import masks_of, table_removal
from volview.fitting.windows import lines_along, window_of
from volview.modes import MODES
from volview.scene.layer import Layer
from volview.scene.scene import Scene
from volview.volume.statistics import statistics_of

DARK = 0.1  # of the window
NEARLY_ALL = 0.95
TABLE_NOTE = "the CT's table is hidden in 3D; the key T, --no-remove-table or remove_table=False shows it"


def advise(scene: Scene) -> None:
    """Warn of what the user should know about a picture of the scene."""
    if hides_table_unasked(scene):
        warnings.warn(TABLE_NOTE, VolviewWarning, stacklevel=3)
    _warn_if_blank(scene)


def hides_table_unasked(scene: Scene) -> bool:
    """Return whether the scene's picture lacks a table that was found because `remove_table` is "auto"."""
    scans = [each for each in scene.layers if isinstance(each, Layer) and each.visible and each.remove_table == "auto"]
    return not MODES[scene.mode].is_slice and any(map(table_removal, scans))


def _warn_if_blank(scene: Scene) -> None:
    """Warn if a minimum intensity projection will show nothing but the background.

    The least value along a ray through a whole scan is that of the background, which only a CT can leave out.
    """
    layer = scene.reference_layer
    if MODES[scene.mode].reduction != "min" or not (scene.layers and isinstance(layer, Layer)):
        return
    data, (low, high) = statistics_of(layer.volume, layer.frame), window_of(layer, scene.mode)
    is_narrowed = scene.clip or scene.crop or layer.clip or layer.crop or layer.cuts or layer.threshold
    if is_narrowed or masks_of(layer, scene.mode) or data.is_inverted or not len(data.values):
        return
    axis = abs(np.linalg.solve(layer.affine[:3, :3], scene.camera_for(1).axes[2])).argmax()
    if np.mean(np.bincount(lines_along(data, int(axis)), data.values < low + DARK * (high - low)) > 0) > NEARLY_ALL:
        warnings.warn(
            f"{scene.mode} is blank here, as nearly every ray meets the air or background around the subject; "
            "show a slab (--slab 40), or clip or crop to the inside",
            VolviewWarning,
            stacklevel=4,
        )
