"""The masks that apply to a layer: its own, and those that its other fields stand for."""

from volview.modes import MODES, Mode
from volview.scene.layer import BaseLayer, Layer
from volview.scene.regions import Mask
from volview.volume.couch_removal import inner_patient_mask, patient_mask
from volview.volume.table_profile import has_head_rest, table_mask


def masks_of(layer: BaseLayer, mode: Mode) -> list[Mask]:
    """Return the masks that apply to a layer in a mode, each with the frame that it is read at."""
    masks = [
        mask.model_copy(update={"frame": min(layer.frame, mask.volume.frames - 1)}) if mask.frame is None else mask
        for mask in layer.masks
    ]
    if not isinstance(layer, Layer):
        return masks
    hides_air = MODES[mode].reduction == "min" and not layer.keeps_air
    if hides_air and (patient := inner_patient_mask(layer.volume, layer.frame)):
        return [Mask(volume=patient), *masks]  # which leaves out the couch too
    return [*filter(None, [table_removal(layer)]), *masks]


def table_removal(layer: Layer) -> Mask | None:
    """Return the mask that `remove_table` stands for, or None if it hides nothing."""
    if layer.remove_table == "auto":
        if table := table_mask(layer.volume, layer.frame):
            return Mask(volume=table, keeps=False)
        if not has_head_rest(layer.volume, layer.frame):
            return None
    return Mask(volume=patient_mask(layer.volume, layer.frame)) if layer.remove_table else None
