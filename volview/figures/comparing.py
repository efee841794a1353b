"""Sharing a scene's layers out among panes: two scans side by side, or a PET, a CT and their fusion."""

from typing import Literal

from volview.choices import Comparison
from volview.modes import MODES
from volview.scene.annotations import Annotations
from volview.scene.layer import OVERLAY_COLORMAP, Layer, titles_of
from volview.scene.scene import AnyLayer, Scene

Share = Literal["first", "second", "uptake", "anatomy", "fusion"]
"""What one pane of a comparison shows."""
SHARES: dict[Comparison, tuple[Share, ...]] = {"scans": ("first", "second"), "fusion": ("uptake", "anatomy", "fusion")}


def can_compare(scene: Scene) -> bool:
    """Return whether two layers of values are shown."""
    return len(_scans(scene)) > 1


def layer_in(scene: Scene, share: Share) -> int | None:
    """Return the number of the scan that a pane shows, or None if there is nothing to compare.

    In a fusion it is the uptake: the first PET or SPECT, or else the second scan.
    """
    if len(scans := _scans(scene)) < 2:
        return None
    uptake = next((number for number in scans if _is_uptake(scene.layers[number])), scans[1])
    anatomy = next(number for number in scans if number != uptake)
    return {"first": scans[0], "second": scans[1], "anatomy": anatomy}.get(share, uptake)


def share_of(scene: Scene, share: Share, view: str = "") -> Scene:
    """Return the scene of one pane, whose title says what it shows, followed by the name of any `view`.

    Other scans are hidden and not removed, so that all panes have the same slices and axes. Labels stay.
    """
    if (own := layer_in(scene, share)) is None:
        return scene

    def shown(number: int, layer: AnyLayer) -> AnyLayer:
        if share == "fusion" or not isinstance(layer, Layer):
            return layer
        if number != own:
            return layer.model_copy(update={"visible": False})
        if not MODES[scene.mode].is_projection or layer.additive:
            return layer
        if share == "uptake" or _is_uptake(layer):
            is_signed = layer.colormap == "signed"
            return layer.replace(opacity=None, **{} if is_signed else {"colormap": "gray_r", "threshold": None})
        is_tinted = number > 0 and layer.colormap == OVERLAY_COLORMAP  # only to tell it from the scan under it
        return layer.replace(opacity=None, colormap="gray" if is_tinted else layer.colormap)

    name = "Fusion" if share == "fusion" else titles_of(scene.layers)[own]
    notes = (scene.annotations or Annotations()).replace(title=", ".join(filter(None, (name, view))))
    return scene.replace(layers=[shown(*each) for each in enumerate(scene.layers)], annotations=notes)


def _scans(scene: Scene) -> list[int]:
    return [number for number, layer in enumerate(scene.layers) if layer.visible and isinstance(layer, Layer)]


def _is_uptake(layer: AnyLayer) -> bool:
    return layer.volume.about.modality in ("PT", "NM")
