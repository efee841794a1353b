"""The migration of scene files from format version 1 to 2."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from volview.fitting.framing import framed_camera
from volview.fitting.levels import level_colors_of, levels_of
from volview.fitting.thresholds import hides_zeros
from volview.fitting.windows import fitted_window, follows_window_curve, plain_slice_window, window_of
from volview.modes import MODES, Mode
from volview.readers.restating import restated
from volview.scene.label_layer import LabelLayer
from volview.scene.layer import Layer
from volview.scene.model import SHORTEST
from volview.scene.regions import Mask
from volview.scene.scene import AnyLayer, Scene
from volview.scene.transfer_edits import rescaled
from volview.volume import SparseVoxels, Volume
from volview.volume.couch_removal import patient_mask
from volview.volume.statistics import statistics_of

_OPPOSITES: dict[Mode, Mode] = {"mip": "minip", "minip": "mip"}


def upgraded_document(document: dict[str, Any]) -> dict[str, Any]:
    """Return a scene file's JSON with the defaults that `denoise` and `background` had."""
    return {"denoise": False, "background": [0, 0, 0, 1], **document}


def upgraded_volume(volume: Volume) -> Volume:
    """Return a volume from a file, standing as it did when every grid had y up and everything else had z up."""
    about = volume.about
    if not volume.origin or about.anatomical:
        return volume
    up: Any = "y" if isinstance(volume.voxels(), SparseVoxels) else "z"
    return volume if (about.up, about.front, about.pages) == (up, None, False) else restated(volume, up=up)


def upgraded_scene(scene: Scene, document: dict[str, Any]) -> Scene:
    """Return the scene in the terms of version 2. `document` is the JSON that it was made from."""
    layers = [
        upgraded_layer(_in_own_greys(_calibrated(layer, keys)), keys, scene.mode)
        for layer, keys in zip(scene.layers, document["layers"], strict=True)
    ]
    if scene.mode == "slice":
        layers = [*map(_with_table_masked, layers)]
    scene = scene.replace(layers=layers)
    if scene.clip or scene.crop or any(each.clip or each.crop or each.cuts or each.masks for each in layers):
        scene = scene.replace(clips_slices=True)
    if scene.camera is None and (scene.crop or any(layer.crop for layer in layers)):
        whole = [layer.replace(crop=None) for layer in layers]  # which is what was framed
        scene = scene.replace(camera=framed_camera(whole, scene.view, mode=scene.mode))
    values = [layer for layer in layers if isinstance(layer, Layer)]
    if (
        scene.mode in _OPPOSITES
        and values
        and all(statistics_of(each.volume, each.frame).is_inverted for each in values)
    ):
        scene = scene.replace(mode=_OPPOSITES[scene.mode])  # `mip` took the greatest value, even if that was faint
    return scene


def upgraded_layer(layer: AnyLayer, stated: Collection[str], mode: Mode) -> AnyLayer:
    """Return a layer whose fields meant what they did in version 1, with fields that say the same in version 2."""
    masks = [mask.replace(frame=0) if layer.frame and mask.volume.frames > 1 else mask for mask in layer.masks]
    if isinstance(layer, LabelLayer):
        layer = _in_distinct_colors(layer)
        return layer.replace(masks=masks, unit=layer.unit if "unit" in stated else 1, lifelike=False)
    data, threshold, calibration = (
        statistics_of(layer.volume, layer.frame),
        layer.threshold,
        layer.volume.about.calibration,
    )
    changes: dict[str, Any] = {"masks": masks, "keeps_air": data.is_ct and mode == "minip", "cut_face": "open"}
    if isinstance(threshold, float) and (data.is_ct or hides_zeros(layer, MODES["slice"])):
        changes["threshold"] = (-threshold, threshold) if threshold else None
    level = max(levels_of(layer))
    if (
        (threshold or layer.colormap == "signed")
        and data.lowest < 0 <= level
        and (level or threshold)
        and not data.is_ct
    ):
        changes["level"] = (-level or -SHORTEST, level)  # there was a second surface, as far below zero
    if MODES[mode].classifies_by == "level" and layer.opacity not in (None, 1):  # which was for slices alone
        changes["level_colors"] = level_colors_of(layer.replace(**changes, opacity=1))
    if not layer.window and (data.is_inverted and MODES[mode].is_projection and mode != "slice"):
        changes["window"] = fitted_window(layer, mode, data)
    if not layer.window and follows_window_curve(layer, "slice"):
        is_slice = mode == "slice" or not MODES[mode].is_projection  # which the window shows beside any other mode
        linear = is_slice and calibration.window_before
        changes["window"] = linear or fitted_window(layer, "slice" if is_slice else mode, data)
    is_in_slices = mode == "slice" or not MODES[mode].is_projection
    if not layer.window and is_in_slices and window_of(layer, "slice") != (plain := plain_slice_window(layer, data)):
        changes["window"] = plain
    if calibration.is_newly_inverted and layer.colormap != "signed":
        changes["colormap"] = layer.colormap[:-2] if layer.colormap.endswith("_r") else f"{layer.colormap}_r"
    return layer.replace(**changes)


def _with_table_masked(layer: AnyLayer) -> AnyLayer:
    """Return the layer with a mask for the table that it hides, which slices now show."""
    if not (isinstance(layer, Layer) and layer.remove_table):
        return layer
    return layer.replace(masks=[Mask(volume=patient_mask(layer.volume, layer.frame)), *layer.masks])


def _in_distinct_colors(layer: LabelLayer) -> LabelLayer:
    """Return the layer in the colours that its labels had when its file's were not read."""
    about = layer.volume.about
    if layer.colors is not None or not about.calibration.has_new_label_colors:
        return layer
    plain = LabelLayer(volume=layer.volume.restated(replace(about, labels={})))
    labels = layer.labels(of_all_frames=True)
    return layer.replace(colors=dict(zip(labels, plain.rgba(labels).tolist(), strict=True)))


def _in_own_greys(layer: AnyLayer) -> AnyLayer:
    """Return a layer of grey voxels with the brightness that they had when they were read as colours."""
    white = layer.volume.about.calibration.white_before
    if not (white and isinstance(layer, Layer) and layer.volume.origin):
        return layer
    known = [point[0] for point in layer.transfer.points]
    between = np.setdiff1d(np.linspace(0, white, 17), known)
    points = np.vstack([layer.transfer.points, np.column_stack([between, layer.transfer.rgba(between)])])
    points[:, 1:4] *= (points[:, :1] / white).clip(0, 1)
    return layer.replace(transfer=layer.transfer.replace(points=points), window=(0, white), colormap="gray")


def _calibrated(layer: AnyLayer, stated: Collection[str]) -> AnyLayer:
    """Return the layer with its look moved to the units in which its file is now read, and in its old place."""
    calibration, volume = layer.volume.about.calibration, layer.volume
    before = calibration.affine_before
    if before and volume.origin and not np.allclose(before, volume.grid_affine, 1e-9, 0):
        moved = np.array(layer.transform or np.eye(4)) @ before @ np.linalg.inv(volume.grid_affine)
        layer = layer.replace(transform=moved)
    gain, offset = calibration.gain, calibration.offset
    if isinstance(layer, LabelLayer) or (gain, offset) == (1, 0) or not volume.origin:
        return layer
    changes: dict[str, Any] = {}
    if "transfer" in stated:
        slopes = [(slope * abs(gain), factor) for slope, factor in layer.transfer.gradient_opacity]
        changes["transfer"] = rescaled(layer.transfer, gain, offset).replace(gradient_opacity=slopes)
    if "level" in stated and isinstance(layer.level, float):
        changes["level"] = layer.level * gain + offset
    if "window" in stated and layer.window:
        changes["window"] = sorted(end * gain + offset for end in layer.window)
    if isinstance(layer.threshold, float) and layer.threshold:
        changes["threshold"] = sorted(side * layer.threshold * gain + offset for side in (-1, 1))
    return layer.replace(**changes)
