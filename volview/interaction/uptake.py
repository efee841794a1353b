"""Switching a PET layer between SUV and the units of its files."""

import numpy as np

from volview.errors import VolviewError
from volview.fitting.refitting import stretched_layer
from volview.interaction.document import Document
from volview.interaction.facts import FactsCache
from volview.interaction.label_looks import scan_of
from volview.interaction.layer_edits import swap_layer
from volview.interaction.measures.wording import sentence
from volview.progress import Progress
from volview.readers import load
from volview.scene.label_layer import LabelLayer
from volview.scene.layer import Layer
from volview.scene.scene import AnyLayer
from volview.scene.transfer import TransferFunction
from volview.scene.transfer_edits import rescaled


def is_pet(layer: AnyLayer) -> bool:
    """Return whether a layer shows the values of a PET."""
    return isinstance(layer, Layer) and layer.volume.about.modality == "PT"


def is_in_suv(layer: AnyLayer) -> bool:
    """Return whether a layer's values are body-weight SUV."""
    return layer.volume.about.units == "SUV"


def why_units_are_fixed(layer: AnyLayer) -> str:
    """Return why a PET layer cannot be switched, if that is known without reading its files again."""
    origin = layer.volume.origin
    if is_in_suv(layer):
        return "" if origin and origin.options.get("suv") else "Its values came as SUV."
    if refusal := layer.volume.about.why_no_suv:
        return sentence(refusal)
    return "" if origin else "SUV needs the tags of DICOM files, and this came from an array."


def with_other_units(layer: Layer, facts: FactsCache, progress: Progress) -> tuple[Layer, float]:
    """Return a PET layer in SUV if it is not, or the reverse, with the same look; and the factor to its new values.

    This reads its files again, so call it on a worker thread.
    """
    old, origin = layer.volume, layer.volume.origin
    if reason := why_units_are_fixed(layer):
        raise VolviewError(reason)
    assert origin
    options = {**origin.options, "suv": False if is_in_suv(layer) else "auto"}
    new = load(origin.path, origin.select, progress=progress, **options)
    if new.about.units == old.about.units:
        lack = "its files hold SUV" if is_in_suv(layer) else "SUV needs the tags of DICOM files"
        raise VolviewError(f"{old.about.name}: {new.about.why_no_suv or lack}")
    if (new.shape, new.frames) != (old.shape, old.frames):
        raise VolviewError(f"the files of {old.about.name} have changed since it was opened")
    # Where each slice has its own decay, this is their mean factor.
    before, after = (float(abs(each.voxels(layer.frame).sampled()[1]).sum()) for each in (old, new))
    gain = after / before if before and after else 1
    changed = stretched_layer(layer, (0, 1), (0, gain), 1).replace(
        volume=new, threshold=None if layer.threshold is None else np.multiply(layer.threshold, gain)
    )
    window = np.multiply(facts.slice_window(layer), gain)
    is_kept = np.allclose(facts.slice_window(changed), window, rtol=0, atol=1e-3 * np.ptp(window))
    return changed if is_kept else changed.replace(window=window), gain


def switch_units(document: Document, before: Layer, after: Layer, gain: float) -> None:
    """Put the result of `with_other_units` in a layer's place. Labels that show its values keep their looks too."""
    if not (document.is_open and scan_of(document.scene) is before):
        swap_layer(document, before, after)
        return

    def converted(layer: AnyLayer) -> AnyLayer:
        if not isinstance(layer, LabelLayer):
            return after if layer is before else layer
        looks = {n: rescaled(look, gain, 0) if isinstance(look, TransferFunction) else look for n, look in layer.looks}
        return layer.replace(looks=looks)

    document.edit_scene(layers=[*map(converted, document.scene.layers)])
