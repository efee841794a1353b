"""Letting the inside of a slab be seen, and a map or a lesion through the scan that it is laid on."""

import math

import numpy as np

from volview.choices import Preset
from volview.fitting.framing import FEW_SLICES, slab_normal
from volview.modes import MODES
from volview.scene.label_layer import DEFAULT_OPACITY, LabelLayer
from volview.scene.layer import Layer
from volview.scene.preset_files.saved import LOOK_FIELDS
from volview.scene.presets import fitting_preset, look
from volview.scene.scene import AnyLayer, Scene
from volview.scene.transfer_edits import denser
from volview.volume import DenseVoxels
from volview.volume.statistics import statistics_of
from volview.volume.subject import subject_of

_ENCLOSING_DEPTH = 1.2  # the optical depth of an enclosing label, across the volume
_MASKED_DENSITY = 0.005  # of the solid look's, which lets about half of the light through a brain
_SMALL = 0.02  # of the scan's box; labels that fill less lie inside it, and do not cover it as an atlas does


def revealed(scene: Scene) -> Scene:
    """Return the scene with another look for its first layer, if the default one would hide what there is to see.

    A slab or a crop that stands alone has no surface of its own, so it becomes a block with the scan on its faces.
    A solid MR or brain becomes glass around a map, small labels or objects, unless it is cut open; within a mask it
    becomes translucent. A look that is not a default stays.
    In any layer, a label that encloses others, as a body does its organs, becomes translucent.
    """
    scene = scene.replace(layers=[_seen_into(each, scene) if each.kind == "labels" else each for each in scene.layers])
    scan, *others = scene.layers_or_stand_in
    if not (scene.layers and isinstance(scan, Layer)):
        return scene
    fitting = fitting_preset(scan.volume, scan.frame)
    if fitting not in ("mr", "brain", "generic", "ct-bone", "ct-skin", "ct-angio"):
        return scene
    defaults: tuple[Preset, ...] = fitting, "block"
    present = next((name for name in defaults if _has_look(scan, name)), None)
    is_opened = scene.clip or scene.crop or scene.slice_planes or scan.clip or scan.crop or scan.cuts
    is_closed = not is_opened and all(mask.keeps for mask in scan.masks)
    holds_more = any(each.visible for each in scene.objects) or any(_lies_within(layer, scan) for layer in others)
    wanted: Preset = fitting
    if not (others or scene.objects) and MODES[scene.mode].classifies_by != "level" and _is_block(scan, fitting):
        wanted = "block"
    elif fitting in ("mr", "brain") and is_closed and holds_more:
        if scan.masks and present == fitting:  # glass shows the edges of values, and a mask's edge is none
            haze = _restyled(scan, fitting, "glass").replace(transfer=denser(scan.transfer, _MASKED_DENSITY))
            return scene.replace(layers=[haze, *others])
        wanted = fitting if scan.masks else "glass"
    return scene if present in (None, wanted) else scene.replace(layers=[_restyled(scan, present, wanted), *others])


def _seen_into(layer: LabelLayer, scene: Scene) -> LabelLayer:
    if layer.colors is not None or layer.tints or not isinstance(layer.volume.voxels(layer.frame), DenseVoxels):
        return layer
    data = statistics_of(layer.volume, layer.frame)
    others = [each for each in scene.layers if each.kind == "labels" and each.visible and each is not layer]
    around_others = {_label_around(other, layer) for other in others} - {None}
    outer = around_others | {subject_of(data).enclosing_label} - {None}
    colors = layer.colors_at_opacity(DEFAULT_OPACITY) if outer else {}
    faint = -math.expm1(-_ENCLOSING_DEPTH * layer.unit / data.extent)
    seen_through = {label: (*color[:3], faint) for label, color in colors.items() if label in outer}
    if around_others and len(colors) == 1:
        layer = layer.replace(opacity=0)  # its fill would tint all of a slice
    return layer.replace(colors=colors | seen_through) if seen_through else layer


def _label_around(inner: LabelLayer, outer: LabelLayer) -> float | None:
    """Return the label of `outer` that holds nearly all labels of `inner` and is far larger, if there is one."""
    own, other = (statistics_of(each.volume, each.frame) for each in (inner, outer))
    if not own.values.any():
        return None
    indices = own.indices[own.values != 0]
    indices = indices[:: len(indices) // 2000 + 1]
    outer_from_inner = np.linalg.solve(outer.affine, inner.affine)
    there = np.rint(indices @ outer_from_inner[:3, :3].T + outer_from_inner[:3, 3]).astype(np.int64)
    is_inside = ((there >= 0) & (there < outer.volume.frame_shape(outer.frame))).all(axis=1)
    labels, counts = np.unique(outer.volume.voxels(outer.frame).at(there) * is_inside, return_counts=True)
    label = float(labels[counts.argmax()])
    is_larger = np.mean(other.values == label) * other.extent**3 > 2 * np.mean(own.values != 0) * own.extent**3
    return label if label and counts.max() > 0.9 * len(there) and is_larger else None


def _has_look(layer: Layer, preset: Preset) -> bool:
    return bool(layer.transfer == look(layer.volume, preset, layer.frame)["transfer"])


def _restyled(layer: Layer, old: Preset, new: Preset) -> Layer:
    """Return the layer with another preset, but with its level and the fields that the user has set."""
    before, after = (Layer.from_preset(layer.volume, name, layer.frame) for name in (old, new))
    kept = [name for name in LOOK_FIELDS if name == "level" or getattr(layer, name) != getattr(before, name)]
    return layer.replace(**{name: getattr(after, name) for name in LOOK_FIELDS if name not in kept})


def _is_block(scan: Layer, fitting: Preset) -> bool:
    about, data = scan.volume.about, statistics_of(scan.volume, scan.frame)
    if about.kind != "scalar" or data.background is not None:
        return False
    if about.anatomical and slab_normal(scan) is not None:
        return fitting != "ct-angio" or min(scan.volume.shape) < FEW_SLICES  # vessels are worth seeing in a slab
    return (subject_of(data).fills_box or min(scan.volume.shape) == 1) and not data.is_ct


def _lies_within(layer: AnyLayer, scan: Layer) -> bool:
    if not layer.visible:
        return False
    if isinstance(layer, Layer):
        return not layer.tints and fitting_preset(layer.volume, layer.frame) in ("signed", "pet", "angio")
    data, around = statistics_of(layer.volume, layer.frame), statistics_of(scan.volume, scan.frame)
    filled = np.count_nonzero(data.values) / max(len(data.values), 1) * data.extent**3
    return bool(not layer.tints and 0 < filled < _SMALL * around.extent**3)
